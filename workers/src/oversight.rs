//! Enforces the rules that platform admins have set.

use std::time::{Duration, Instant};

use berth_store::Result;

use crate::Workers;

const MIN_INTERVAL: Duration = Duration::from_secs(2);
/// A check waits this many times as long as it took, so that a large install spends little of its database on it.
const PAUSE_FACTOR: u32 = 20;
const MAX_INTERVAL: Duration = Duration::from_secs(60);

/// Never returns.
pub async fn run(Workers { store, .. }: &Workers) {
    tokio::join!(
        repeat("the idle policy", || store.enforce_idle_policy()),
        repeat("the budgets", || store.enforce_budgets())
    );
}

async fn repeat<F: Future<Output = Result<()>>>(what: &str, enforce: impl Fn() -> F) {
    loop {
        let start = Instant::now();
        if let Err(error) = enforce().await {
            tracing::warn!(%error, "cannot enforce {what}");
        }
        tokio::time::sleep((start.elapsed() * PAUSE_FACTOR).clamp(MIN_INTERVAL, MAX_INTERVAL))
            .await;
    }
}
