//! Keeps the sample of usage current, for the queues that are ordered by usage.

use berth_model::admission::usage::UsagePolicy;
use berth_store::LeaderTerm;
use tokio::{sync::watch, time::timeout};

use crate::Workers;

/// Samples whenever the policy changes, and periodically while any queue needs it. The policy is `None` until
/// the scheduler has read the configuration. Returns when the sender is dropped.
pub async fn sample(
    workers: &Workers,
    term: LeaderTerm,
    mut policies: watch::Receiver<Option<UsagePolicy>>,
) {
    loop {
        let (policy, mut period) = (policies.borrow_and_update().clone(), None);
        if let Some(policy) = policy {
            let outcome = workers.store.sample_usage(term, &policy).await;
            if let Err(error) = &outcome {
                tracing::warn!(%error, "cannot sample the usage of LocalQueues");
            }
            period = (outcome.is_err() || !policy.is_unused()).then(|| policy.sample_period());
        }
        let changed = match period {
            Some(period) => timeout(period, policies.changed()).await.unwrap_or(Ok(())),
            None => policies.changed().await,
        };
        if changed.is_err() {
            return;
        }
    }
}
