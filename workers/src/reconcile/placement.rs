//! Tells the database where pods are, when that is not where the scheduler placed them.

use berth_cluster::{Cluster, Freshness, LiveObjects, plan::Seating};
use berth_lifecycle::DesiredDeployment;
use chrono::Utc;

use super::converge::Round;
use crate::{Error, Workers};

/// Returns `None` if every pod is on its node, or on its way there.
pub async fn follow_pods(
    workers: &Workers,
    cluster: &Cluster,
    state: &DesiredDeployment,
    (live, freshness): (&LiveObjects, Freshness),
) -> Result<Option<Round>, Error> {
    let seating = live.deployment.is_some().then(|| Seating::new(&state.nodes, live));
    let (seating, refusal) =
        (seating.filter(|it| !it.strays.is_empty()), live.refusal_to_bind(Utc::now()));
    if (seating.is_some() || refusal.is_some()) && freshness < Freshness::FreshPods {
        return Ok(Some(Round::ReadAgain(Freshness::FreshPods)));
    }
    if let Some(refusal) = refusal {
        workers.store.record_refusal(state, &refusal.node, &refusal.cause).await?;
        // A released pod cannot be given another node. A job is requeued, which removes all of its pods.
        if live.job.is_none() {
            cluster.delete_pods(&state.site, &[refusal.pod]).await?;
        }
        return Ok(Some(Round::Again));
    }
    let Some(seating) = seating else { return Ok(None) };
    // Kubernetes would leave the pods of a failed node in place for five minutes.
    let stranded = cluster.on_lost_nodes(&seating.strays).await?;
    if !stranded.is_empty() {
        cluster.delete_pods(&state.site, &stranded).await?;
        return Ok(Some(Round::Again));
    }
    let Some(nodes) = seating.following_strays() else { return Ok(None) };
    workers.store.record_nodes(state, &nodes).await?;
    Ok(Some(Round::Again))
}
