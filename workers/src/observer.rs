//! Turns what the cluster's watches see into wake-ups and into facts for admission.

use std::{future::ready, pin::pin, sync::atomic::Ordering, time::Duration};

use berth_cluster::{Cluster, ClusterChange, Notice};
use berth_model::{
    admission::{ClusterState, NodeAutoscaler},
    cluster::ClusterName,
};
use berth_store::{JobSubject, Result, Urgency};
use futures::{Stream, StreamExt, stream};
use itertools::{Either, Itertools};
use tokio::time::timeout;

use crate::{Error, Workers, backoff};

const BATCH: usize = 1_000;
const RETRY_DELAY: Duration = Duration::from_secs(1);
/// A worker that cannot reach the cluster may have overwritten its state, so those that can record
/// it again this often.
const REFRESH_INTERVAL: Duration = Duration::from_secs(5);
const DETECTION_INTERVAL: Duration = Duration::from_secs(14);

pub async fn watch_objects(workers: &Workers, cluster: &Cluster) {
    let mut batches = pin!(cluster.changes().ready_chunks(BATCH));
    while let Some(notices) = batches.next().await {
        let (changed, listed): (Vec<_>, Vec<_>) =
            notices.into_iter().partition_map(|notice| match notice {
                Notice::Changed(change) => Either::Left(change),
                Notice::Listed(change) => Either::Right(change),
            });
        for (changes, urgency) in [(changed, Urgency::Prompt), (listed, Urgency::Background)] {
            while let Err(error) = wake(workers, cluster.name(), &changes, urgency).await {
                tracing::warn!(%error, "cannot record what changed in the cluster");
                tokio::time::sleep(RETRY_DELAY).await;
            }
        }
    }
}

async fn wake(
    workers: &Workers,
    cluster: &ClusterName,
    changes: &[ClusterChange],
    urgency: Urgency,
) -> Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    let (mut subjects, mut namespaces, mut organizations, mut deployments) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for change in changes {
        match change {
            ClusterChange::Workload(id) => subjects.push(JobSubject::Workload(*id)),
            ClusterChange::Organization(id) => organizations.push(*id),
            ClusterChange::Build(id) => subjects.push(JobSubject::Build(*id)),
            ClusterChange::Namespace(name) => namespaces.push(name.clone()),
            ClusterChange::Deployment(name) => deployments.push(name.clone()),
            ClusterChange::Anything => {}
        }
    }
    subjects.extend(
        workers.store.subjects_owning(cluster, (&namespaces, &organizations), &deployments).await?,
    );
    workers.store.wake(subjects, urgency).await?;
    if changes.contains(&ClusterChange::Anything) {
        workers.store.wake_everything(Some(cluster), Duration::ZERO).await?;
    }
    Ok(())
}

pub async fn watch_nodes(workers: &Workers, cluster: &Cluster) {
    let mut states = pin!(cluster.states());
    let Some(mut state) = states.next().await else { return };
    let mut detections = pin!(detect_autoscaler(cluster));
    let (mut had_outage, mut detected) = (false, None);
    loop {
        let is_available = matches!(state, ClusterState::Available { .. });
        had_outage |= !is_available;
        if let ClusterState::Available { autoscaler, .. } = &mut state {
            if detected.is_none() {
                detected = timeout(REFRESH_INTERVAL, detections.next()).await.ok().flatten();
            }
            *autoscaler = detected.flatten();
        }
        let record = async {
            let (store, name) = (&workers.store, cluster.name());
            store.set_cluster_state(name, &state, workers.settings.cluster_loss).await?;
            // Jobs have backed off and timers have paused, whether or not any object has changed.
            if is_available && had_outage {
                store.wake_everything(Some(name), Duration::ZERO).await?;
                had_outage = false;
            }
            Result::<()>::Ok(())
        };
        if let Err(error) = record.await {
            tracing::warn!(%error, "cannot record the cluster's state");
        }
        if cluster.name().is_default() {
            workers.sees_default_cluster.store(is_available, Ordering::Relaxed);
        }
        tokio::select! {
            Some(next) = states.next() => state = next,
            next = detections.next(), if is_available => detected = next,
            () = tokio::time::sleep(REFRESH_INTERVAL), if is_available => {}
            else => return,
        }
    }
}

/// Yields each answer that the cluster gives in time.
fn detect_autoscaler(cluster: &Cluster) -> impl Stream<Item = Option<NodeAutoscaler>> {
    let answers = stream::unfold(Duration::ZERO, move |delay| async move {
        tokio::time::sleep(delay).await;
        match timeout(REFRESH_INTERVAL, cluster.autoscaler()).await {
            Ok(Ok(found)) => Some((Some(found), DETECTION_INTERVAL)),
            _ => Some((None, RETRY_DELAY)),
        }
    });
    answers.filter_map(ready)
}

/// Retries until the default cluster's identity is recorded.
pub async fn record_default_identity(workers: &Workers) {
    for failures in 0.. {
        let record = async {
            let identity = workers.fleet.default_cluster().identity().await?;
            Ok::<_, Error>(workers.store.set_default_cluster_identity(&identity).await?)
        };
        let Err(error) = record.await else { return };
        tracing::warn!(%error, "cannot record which cluster is the default one");
        tokio::time::sleep(backoff::delay(failures)).await;
    }
}
