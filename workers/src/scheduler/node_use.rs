//! Keeps the database's count of the pods on each node current. Only the leader does this, since it takes a
//! watch of every pod in every cluster.

use std::{pin::pin, time::Duration};

use berth_cluster::Cluster;
use berth_store::LeaderTerm;
use futures::StreamExt;

use crate::Workers;

const RETRY_DELAY: Duration = Duration::from_secs(1);

/// Never returns.
pub async fn record(workers: &Workers, term: LeaderTerm) {
    let record_cluster = async |cluster: Cluster| {
        let mut reports = pin!(cluster.node_use());
        while let Some(changes) = reports.next().await {
            while let Err(error) =
                workers.store.record_node_use(term, cluster.name(), &changes).await
            {
                tracing::warn!(%error, cluster = %cluster.name(), "cannot record the pods on the nodes");
                tokio::time::sleep(RETRY_DELAY).await;
            }
        }
    };
    workers.fleet.for_each(record_cluster).await;
}
