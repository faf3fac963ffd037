//! The periodic sweep. It needs no event, so it catches whatever the watches missed.

use crate::Workers;

pub async fn run(workers: &Workers) {
    let Workers { store, settings, .. } = workers;
    loop {
        tokio::time::sleep(settings.sweep_interval).await;
        let outcomes = [
            store.prune(settings.retention).await,
            store.wake_everything(None, settings.sweep_interval).await,
        ];
        for error in outcomes.into_iter().filter_map(Result::err) {
            tracing::warn!(%error, "a part of the sweep failed");
        }
    }
}
