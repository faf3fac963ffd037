//! Collects the logs of all workloads' containers while they run.

mod collection;
mod follow;
mod turns;

use std::{
    collections::{HashMap, HashSet},
    mem,
    pin::pin,
    sync::Arc,
    time::Duration,
};

use berth_cluster::{Cluster, ContainerRun, LiveObjects, RunChange};
use berth_model::{primitives::id::OrganizationId, workload::proton::Site};
use berth_store::Store;
use futures::{StreamExt, stream};
use parking_lot::Mutex;
use tokio::{
    sync::watch,
    task::JoinSet,
    time::{sleep, timeout},
};

use self::{collection::Collection, turns::Turns};
use crate::{Error, Workers};

const CAP_INTERVAL: Duration = Duration::from_secs(3);
const MAX_FINISHING_RUNS: usize = 8;

pub struct LogCollector {
    store: Store,
    turns: Turns,
    /// The organizations whose logs have grown since their caps were last enforced.
    grown: Mutex<HashSet<OrganizationId>>,
}

/// The task of each run, by its pod's uid, and then by its container and its number. Dropping a sender tells the
/// task that the run is gone.
type Followed = HashMap<String, HashMap<(String, u32), watch::Sender<ContainerRun>>>;

impl LogCollector {
    pub fn new(store: Store) -> Arc<Self> {
        Arc::new(Self { store, turns: Turns::default(), grown: Mutex::default() })
    }

    /// Follows the containers of one cluster. Only the leader does, since the others would read the same.
    pub async fn run(self: &Arc<Self>, cluster: Cluster) {
        let (mut changes, mut followed, mut tasks) =
            (pin!(cluster.run_changes()), Followed::new(), JoinSet::new());
        let mut has_listed = false;
        while let Some(change) = changes.next().await {
            while tasks.try_join_next().is_some() {}
            match change {
                RunChange::Pod { uid, site, runs } => {
                    let mut earlier = followed.remove(&uid).unwrap_or_default();
                    for run in runs {
                        let key = (run.container.clone(), run.number);
                        let sender = earlier.remove(&key).unwrap_or_else(|| {
                            let (sender, states) = watch::channel(run.clone());
                            tasks.spawn(follow::run(
                                Arc::clone(self),
                                cluster.clone(),
                                site.clone(),
                                states,
                            ));
                            sender
                        });
                        sender.send_if_modified(|known| mem::replace(known, run) != *known);
                        followed.entry(uid.clone()).or_default().insert(key, sender);
                    }
                }
                RunChange::Listed(pods) => {
                    followed.retain(|uid, _| pods.contains(uid));
                    if !mem::replace(&mut has_listed, true)
                        && let Err(error) = self.close_abandoned(&cluster, &pods).await
                    {
                        tracing::warn!(%error, "cannot close the logs of pods that are gone");
                    }
                }
            }
        }
    }

    /// Marks the end of each log whose pod went away while no worker led.
    async fn close_abandoned(
        &self,
        cluster: &Cluster,
        pods: &HashSet<String>,
    ) -> Result<(), Error> {
        let open = self.store.incomplete_log_runs(cluster.name()).await?;
        for run in open.into_iter().filter(|run| !pods.contains(&run.pod_uid)) {
            Collection::new(self, run).complete_with(None).await?;
        }
        Ok(())
    }

    /// Returns when the log of every container that has ended is complete or has failed to be, or after `limit`.
    pub async fn finish(
        &self,
        cluster: &Cluster,
        site: &Site,
        live: &LiveObjects,
        limit: Duration,
    ) {
        let finish = |run: ContainerRun| async move {
            loop {
                match follow::collect(self, cluster, site, &run).await {
                    Ok(()) => return,
                    // The leader has added lines meanwhile.
                    Err(Error::Cluster(berth_cluster::Error::Stale)) => {
                        sleep(follow::BUSY_INTERVAL).await
                    }
                    Err(error) => {
                        return tracing::warn!(%error, pod = run.pod, "cannot collect a log");
                    }
                }
            }
        };
        let ended = Vec::from_iter(live.runs().filter(ContainerRun::is_over));
        timeout(limit, stream::iter(ended).for_each_concurrent(MAX_FINISHING_RUNS, finish))
            .await
            .ok();
    }
}

pub async fn enforce_caps(Workers { store, settings, logs, .. }: &Workers) {
    loop {
        sleep(CAP_INTERVAL).await;
        let grown = mem::take(&mut *logs.grown.lock());
        for organization in grown {
            if let Err(error) = store.enforce_log_caps(organization, settings.log_caps).await {
                tracing::warn!(%error, "cannot enforce the caps on logs");
                logs.grown.lock().insert(organization);
            }
        }
    }
}
