//! Feeds the admission function from Postgres and commits what it decides.

use std::time::Duration;

use berth_admission::{Decision, Request, Snapshot, schedule};
use berth_cluster::render::{self, PodOptions};
use berth_store::{Result, Ruling, Signal};

use crate::Workers;

/// In case a notification is lost.
const POLL_INTERVAL: Duration = Duration::from_secs(2);
/// Rulings per transaction; each holds its workload's lock until the commit.
const BATCH: usize = 100;

pub async fn run(workers: &Workers) {
    let signals = workers.store.subscribe(Signal::Admission);
    loop {
        signals.wait(POLL_INTERVAL).await;
        if let Err(error) = pass(workers).await {
            tracing::warn!(%error, "an admission pass failed");
        }
    }
}

async fn pass(workers: &Workers) -> Result<()> {
    let pending = workers.store.pending_reservations().await?;
    if pending.is_empty() {
        return Ok(());
    }
    let Some(cluster) = workers.store.cluster_state().await? else { return Ok(()) };
    let requests: Vec<_> = pending
        .iter()
        .map(|each| Request {
            reservation: each.reservation,
            shape: each.spec.shape.clone(),
            count: each.count,
        })
        .collect();
    let nodes_are_autoscaled = workers.settings.nodes_are_autoscaled;
    let decisions =
        schedule(&Snapshot { cluster: &cluster, nodes_are_autoscaled, pending: &requests });

    let install = workers.cluster.install();
    let rulings = pending.iter().filter_map(|each| match decisions.get(&each.reservation)? {
        Decision::Admit => {
            let options = PodOptions {
                allows_root_images: each.allows_root_images,
                otlp_endpoint: workers.settings.otlp_endpoint.as_deref(),
            };
            let template = render::pod_template(install, &each.site, &each.spec, options);
            Some((
                each,
                Ruling::Admit { template, draft_lifetime: workers.settings.draft_lifetime },
            ))
        }
        Decision::Wait(reason) if each.reasons.contains(reason) => None,
        Decision::Wait(reason) => Some((each, Ruling::Wait(reason.clone()))),
    });
    for batch in rulings.collect::<Vec<_>>().chunks(BATCH) {
        workers.store.record_rulings(batch).await?;
    }
    Ok(())
}
