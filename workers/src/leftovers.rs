//! Removes what no proton wants from a cluster: the stale copies of workloads that have moved, and orphans.

use std::time::Duration;

use berth_cluster::{Cluster, Expected, plan};
use berth_model::proton::Site;
use chrono::{TimeDelta, Utc};
use futures::{StreamExt, TryStreamExt, stream};
use tokio::time::sleep;

use crate::{Error, Workers};

/// A few orphans are ordinary: a stale worker can leave an empty Deployment behind.
const ORDINARY_ORPHANS: usize = 10;
/// Scale down, then delete. Pods that take longer to end are seen to by the next sweep.
const REMOVAL_STEPS: usize = 2;
/// Their cluster gets no new work until they are gone.
const STALE_COPY_INTERVAL: Duration = Duration::from_secs(1);
const STALE_COPIES_AT_ONCE: usize = 8;
/// Past its grace period, after which a pod's node is taken for lost.
const LOST_POD: TimeDelta = TimeDelta::seconds(60);

pub async fn run(workers: &Workers, cluster: &Cluster) {
    let of_stale_copies = async {
        loop {
            sleep(STALE_COPY_INTERVAL).await;
            // Failure is the rule while the cluster is lost, and its watches tell of that.
            if let Err(error) = remove_stale_copies(workers, cluster).await {
                tracing::debug!(%error, cluster = %cluster.name(), "cannot remove stale copies");
            }
        }
    };
    let of_orphans = async {
        loop {
            sleep(workers.settings.sweep_interval).await;
            if let Err(error) = remove_orphans(workers, cluster).await {
                tracing::warn!(%error, cluster = %cluster.name(), "cannot look for orphans");
            }
        }
    };
    tokio::join!(of_stale_copies, of_orphans);
}

async fn remove_stale_copies(workers: &Workers, cluster: &Cluster) -> Result<(), Error> {
    let copies = stream::iter(workers.store.stale_copies(cluster.name()).await?).map(Ok);
    let remove = |site| async move {
        if Box::pin(remove(workers, cluster, &site)).await? {
            workers.store.forget_stale_copy(&site).await?;
        }
        Ok(())
    };
    copies.try_for_each_concurrent(STALE_COPIES_AT_ONCE, remove).await
}

async fn remove_orphans(workers: &Workers, cluster: &Cluster) -> Result<(), Error> {
    // The cluster is read first: a workload is committed before any of its objects exist.
    let mut sites = cluster.sites().await?;
    for copy in workers.store.stale_copies(cluster.name()).await? {
        sites.remove(&copy);
    }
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
        if let Err(error) = Box::pin(remove(workers, cluster, site)).await {
            tracing::warn!(%error, workload = %site.workload, "cannot remove an orphan");
        }
    }
    Ok(())
}

/// Returns whether there is no more to wait for.
async fn remove(workers: &Workers, cluster: &Cluster, site: &Site) -> Result<bool, Error> {
    for _ in 0..REMOVAL_STEPS {
        // The objects first and the database after, as in any reconcile: it may have been admitted here again.
        let live = cluster.read(site, Expected::ANYTHING).await?;
        if workers.store.unclaimed(&[site]).await?.is_empty() {
            return Ok(true);
        }
        let (plan, remaining) = (plan::to_remove(&live), live.pods_remaining());
        if plan.is_empty() {
            let is_over = live.pods_overdue(Utc::now() - LOST_POD) == remaining;
            if is_over {
                cluster.abandon_pods(site, &live).await?;
            }
            return Ok(is_over);
        }
        cluster.execute(site, plan).await?;
    }
    Ok(false)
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
