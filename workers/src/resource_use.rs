//! Records what workloads use: a sample of each once a minute, and the most memory that each job was seen with.

use std::time::Duration;

use berth_cluster::{Cluster, Dialer};
use tokio::time::{Instant, sleep};

use crate::{Error, Workers};

/// A metrics-server measures this often by default.
const PEAK_INTERVAL: Duration = Duration::from_secs(15);
/// This is a little under a minute, so that no minute goes without a sample.
const SAMPLE_INTERVAL: Duration = Duration::from_secs(45);

/// Never returns.
pub async fn record(workers: &Workers, cluster: Cluster) {
    let (Workers { store, fleet, .. }, mut next_sample) = (workers, Instant::now());
    let dialer = Dialer::new(fleet);
    loop {
        sleep(PEAK_INTERVAL).await;
        let is_sample_due = Instant::now() >= next_sample;
        if is_sample_due {
            next_sample = Instant::now() + SAMPLE_INTERVAL;
            let gpus = cluster.gpu_usage(&dialer).await;
            if !gpus.is_empty()
                && let Err(error) = store.record_gpu_samples(&gpus).await
            {
                tracing::warn!(%error, cluster = %cluster.name(), "cannot record the use of GPUs");
            }
        }
        let containers = async {
            if is_sample_due || store.runs_jobs_in(cluster.name()).await? {
                let usage = cluster.container_usage().await?;
                store.record_memory(&usage).await?;
                if is_sample_due {
                    store.record_samples(&usage).await?;
                }
            }
            Ok::<_, Error>(())
        };
        // Many clusters have no metrics-server.
        if let Err(error) = containers.await {
            tracing::debug!(%error, cluster = %cluster.name(), "cannot measure the use of containers");
        }
    }
}
