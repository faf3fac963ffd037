//! The periodic sweep. It needs no event, so it catches whatever the watches missed.

use berth_cluster::{Expected, plan};
use berth_model::proton::Site;

use crate::{Error, Workers};

/// A few orphans are ordinary: a stale worker can leave an empty Deployment behind.
const ORDINARY_ORPHANS: usize = 10;
/// Scale down, then delete. Pods that take longer to end are seen to by the next sweep.
const REMOVAL_STEPS: usize = 2;

pub async fn run(workers: &Workers) {
    let interval = workers.settings.sweep_interval;
    loop {
        tokio::time::sleep(interval).await;
        let outcomes = [
            workers.store.prune(workers.settings.retention).await.map_err(Error::from),
            workers.store.wake_everything(interval).await.map_err(Error::from),
            remove_orphans(workers).await,
        ];
        for error in outcomes.into_iter().filter_map(Result::err) {
            tracing::warn!(%error, "a part of the sweep failed");
        }
    }
}

async fn remove_orphans(workers: &Workers) -> Result<(), Error> {
    // The cluster is read first: a workload is committed before any of its objects exist.
    let sites = workers.cluster.sites().await?;
    let unknown = workers.store.unclaimed(&sites.iter().collect::<Vec<_>>()).await?;
    if is_mass_deletion(unknown.len(), sites.len()) {
        tracing::error!(
            orphans = unknown.len(),
            "the database lacks most of this install's workloads, so none is removed; is it an old backup?"
        );
        return Ok(());
    }
    for site in unknown {
        tracing::info!(workload = %site.workload, namespace = site.namespace, "removing an orphan");
        if let Err(error) = remove(workers, site).await {
            tracing::warn!(%error, workload = %site.workload, "cannot remove an orphan");
        }
    }
    Ok(())
}

async fn remove(workers: &Workers, site: &Site) -> Result<(), Error> {
    for _ in 0..REMOVAL_STEPS {
        // The objects first and the database after, as in any reconcile: it may have been started again.
        let live = workers.cluster.read(site, Expected::ANYTHING).await?;
        if workers.store.unclaimed(&[site]).await?.is_empty() {
            break;
        }
        workers.cluster.execute(site, plan::to_remove(&live)).await?;
    }
    Ok(())
}

fn is_mass_deletion(orphans: usize, sites: usize) -> bool {
    orphans > ORDINARY_ORPHANS && orphans * 2 > sites
}

#[cfg(test)]
mod tests {
    #[test]
    fn many_orphans_are_removed_only_from_among_many_more_workloads() {
        let cases =
            [(1, 1, false), (10, 10, false), (11, 11, true), (11, 21, true), (11, 22, false)];
        for (orphans, sites, expected) in cases {
            assert_eq!(super::is_mass_deletion(orphans, sites), expected, "{orphans} of {sites}");
        }
    }
}
