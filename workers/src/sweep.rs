//! The periodic sweep. It needs no event, so it catches whatever the watches missed.

use std::time::Duration;

use crate::{Error, Workers, build::garbage};

const OFFLOAD_INTERVAL: Duration = Duration::from_secs(3);
const RETRY_DELAY: Duration = Duration::from_secs(1);

pub async fn run(workers: &Workers) {
    let Workers { store, settings, .. } = workers;
    loop {
        if let Err(error) = store.enforce_volume_grants().await {
            tracing::warn!(%error, "cannot look for mounts that are no longer granted");
        }
        tokio::time::sleep(settings.sweep_interval).await;
        let outcomes = [
            store.prune(settings.retention).await.map_err(Error::from),
            store.wake_everything(None, settings.sweep_interval).await.map_err(Error::from),
            garbage::delete_images(workers, None).await,
            garbage::delete_caches(workers).await,
        ];
        for error in outcomes.into_iter().filter_map(Result::err) {
            tracing::warn!(%error, "a part of the sweep failed");
        }
    }
}

/// On a new timeline any status may be out of date, although no watch has anything to report. A worker
/// that starts wakes everything too, when its watches have listed the cluster.
pub async fn follow_timelines(workers: &Workers) {
    let mut timeline = workers.store.timeline();
    while timeline.changed().await.is_ok() {
        while let Err(error) = workers.store.wake_everything(None, Duration::ZERO).await {
            tracing::warn!(%error, "cannot wake the jobs after a restart or a failover of Postgres");
            tokio::time::sleep(RETRY_DELAY).await;
        }
    }
}

/// Moves what is new to the object store, if there is one. It never returns.
pub async fn offload(Workers { store, .. }: &Workers) {
    while store.has_object_store() {
        match store.offload().await {
            Ok(true) => continue,
            Ok(false) => {}
            Err(error) => tracing::warn!(%error, "cannot move chunks to the object store"),
        }
        tokio::time::sleep(OFFLOAD_INTERVAL).await;
    }
    std::future::pending().await
}
