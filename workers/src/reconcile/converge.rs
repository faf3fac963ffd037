//! Reads, plans and writes until a proton's objects are as its goal says.

use berth_cluster::{Error as ClusterError, Live, plan};
use berth_store::{Goal, ProtonState};

use crate::{Error, Workers};

/// Kubernetes' own controllers touch a new Deployment several times, and each touch voids a fence.
const MOST_ROUNDS: usize = 12;

/// Where converging got to.
pub struct Outcome {
    /// The goal that was last read.
    pub proton: ProtonState,
    /// `None` if the cluster could not be read.
    pub live: Option<Live>,
    pub failure: Option<ClusterError>,
}

enum Round {
    Settled,
    Again,
}

/// `None` if the proton was purged meanwhile.
pub async fn converge(
    workers: &Workers,
    mut proton: ProtonState,
) -> berth_store::Result<Option<Outcome>> {
    let mut rounds = 1..MOST_ROUNDS;
    loop {
        // The objects first and the goal after, or their versions would be no fence.
        let live = match workers.cluster.read(&proton.site).await {
            Ok(live) => live,
            Err(failure) => {
                return Ok(Some(Outcome { proton, live: None, failure: Some(failure) }));
            }
        };
        let Some(current) = workers.store.proton_state(proton.id).await? else { return Ok(None) };
        proton = current;

        let failure = match write(workers, &proton, &live).await {
            Ok(Round::Settled) => None,
            Ok(Round::Again) | Err(Error::Cluster(ClusterError::Stale)) => match rounds.next() {
                Some(_) => continue,
                None => Some(ClusterError::Stale),
            },
            Err(Error::Cluster(failure)) => Some(failure),
            Err(Error::Store(error)) => return Err(error),
        };
        return Ok(Some(Outcome { proton, live: Some(live), failure }));
    }
}

async fn write(workers: &Workers, proton: &ProtonState, live: &Live) -> Result<Round, Error> {
    let Workers { store, cluster, settings, .. } = workers;
    let site = &proton.site;
    let plan = match &proton.goal {
        Goal::Run { template, replicas } => {
            plan::to_run(cluster.install(), site, &proton.spec, template, *replicas, live)?
        }
        Goal::Release { .. } | Goal::Absent => plan::to_remove(live),
    };
    if plan.is_empty() {
        return Ok(Round::Settled);
    }
    match proton.goal {
        Goal::Run { .. } if !store.dispatch(proton).await? => return Ok(Round::Again),
        Goal::Run { .. } if plan.creates() => {
            cluster
                .ensure_namespace(
                    proton.organization,
                    &site.namespace,
                    &settings.network_policy_peer,
                )
                .await?;
        }
        // No pod is told to end while a gateway may still send it requests.
        Goal::Release { .. } => store.await_all_route_changes().await?,
        Goal::Run { .. } | Goal::Absent => {}
    }
    cluster.execute(site, plan).await?;
    Ok(Round::Again)
}
