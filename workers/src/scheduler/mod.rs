//! The scheduler's main loop. One worker at a time, the leader, reads from Postgres, runs
//! admission, and commits the decisions.

mod cache;
mod first_read;
mod launcher;
mod node_use;
mod usage;

use std::time::{Duration, Instant};

use berth_model::admission::{SizePool, usage::UsagePolicy};
use berth_store::{CommitOutcome, LeaderTerm, Result, Signal};
use berth_telemetry::metrics;
use tokio::{sync::watch, time::sleep};
use tokio_util::sync::CancellationToken;

use self::{
    cache::{Decisions, SchedulerCache},
    launcher::Renderer,
};
use crate::{Workers, autoscaler, oversight, resource_use, sweep, webhooks, wind_down};

const ELECTION_INTERVAL: Duration = Duration::from_millis(500);
const HEARTBEAT: Duration = Duration::from_secs(1);
/// The scheduler also polls, in case a notification is lost and for decisions that become due with
/// time.
const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// Decisions per transaction; each holds its workload's lock until the commit.
const COMMIT_BATCH: usize = 200;

/// Competes for leadership, and runs the scheduler, the autoscaler, wind-downs and the log collector while it leads. On
/// `shutdown` it gives up the lease, so that another worker need not wait for it to expire.
pub async fn run(workers: &Workers, shutdown: &CancellationToken) {
    while let Some(term) = shutdown.run_until_cancelled(become_leader(workers)).await {
        tracing::info!(?term, "leading the scheduler");
        metrics::set_leader(true);
        let (usage_policy, usage_policies) = watch::channel(None);
        let outcome = tokio::select! {
            outcome = schedule_loop(workers, term, &usage_policy) => outcome,
            () = usage::sample(workers, term, usage_policies) => Ok(()),
            () = renew_lease(workers, term) => Ok(()),
            () = node_use::record(workers, term) => Ok(()),
            () = autoscaler::run(workers) => Ok(()),
            () = wind_down::run(workers) => Ok(()),
            () = oversight::run(workers) => Ok(()),
            () = webhooks::run(workers) => Ok(()),
            () = workers.fleet.for_each(|cluster| workers.logs.run(cluster)) => Ok(()),
            () = workers.fleet.for_each(|cluster| resource_use::record(workers, cluster)) => Ok(()),
            () = sweep::offload(workers) => Ok(()),
            () = shutdown.cancelled() => Ok(()),
        };
        metrics::set_leader(false);
        match outcome {
            Ok(()) => tracing::info!(?term, "no longer leading the scheduler"),
            // Its cache may have missed a change, so the next term begins by reading everything.
            Err(error) => tracing::warn!(%error, "an admission pass failed"),
        }
        tokio::time::timeout(HEARTBEAT, workers.store.extend_term(term, Duration::ZERO)).await.ok();
        shutdown.run_until_cancelled(sleep(ELECTION_INTERVAL)).await;
    }
}

async fn become_leader(workers: &Workers) -> LeaderTerm {
    loop {
        match workers.store.try_become_leader().await {
            Ok(Some(term)) => return term,
            Ok(None) => {}
            Err(error) => tracing::warn!(%error, "cannot run for leader of the scheduler"),
        }
        sleep(ELECTION_INTERVAL).await;
    }
}

/// Returns when the term has ended. A failure does not end it, since that would start the first read over.
async fn renew_lease(workers: &Workers, term: LeaderTerm) {
    loop {
        sleep(HEARTBEAT).await;
        match workers.store.extend_term(term, LeaderTerm::LEASE).await {
            Ok(true) => {}
            Ok(false) => return,
            Err(error) => tracing::warn!(%error, "cannot renew the scheduler's lease"),
        }
    }
}

/// Returns when the term has ended. The cache is never updated from a decision directly: what is
/// committed comes back as a change in step 1, so the cache holds only what the database does.
async fn schedule_loop(
    workers: &Workers,
    term: LeaderTerm,
    usage_policy: &watch::Sender<Option<UsagePolicy>>,
) -> Result<()> {
    let (store, settings) = (&workers.store, workers.settings.admission);
    let signals = store.subscribe(Signal::Admission);
    let mut sizes = SizePool::default();
    let mut cache =
        SchedulerCache::new(settings, first_read::read_all(store, term, &mut sizes).await?);
    loop {
        // 1. Read what has changed since the last round.
        let update = store.take_scheduler_update(term, cache.revisions(), &mut sizes).await?;
        let Some(update) = update else { return Ok(()) };

        // 2. Apply the changes to the cache, and tell the sampler of usage about a new configuration.
        if let Some(policy) = update.inputs.as_ref().map(|inputs| UsagePolicy::of(&inputs.config)) {
            usage_policy.send_if_modified(|known| known.replace(policy) != *known);
        }
        cache.apply(update);

        if cache.needs_pass() {
            // 3. Decide which reservations are admitted, which are evicted, and why the rest wait.
            let Some((decisions, returned)) = run_pass(cache).await else {
                return Ok(());
            };
            cache = returned;

            // 4. Commit the decisions, which wakes the reconcile jobs that start and stop pods.
            commit(workers, term, &cache, &decisions).await?;
        }

        // 5. Wait for the next change.
        signals.wait(POLL_INTERVAL).await;
    }
}

/// Runs admission on a thread of its own, so that a long pass delays neither the lease nor any job.
/// Returns the cache with the decisions, or `None` if the pass panicked.
async fn run_pass(mut cache: SchedulerCache) -> Option<(Decisions, SchedulerCache)> {
    let start = Instant::now();
    let pass = tokio::task::spawn_blocking(move || (cache.decide(), cache)).await;
    let result =
        pass.inspect_err(|error| tracing::error!(%error, "an admission pass panicked")).ok()?;
    metrics::admission_pass(start.elapsed());
    Some(result)
}

/// Stops at the first batch that is refused, since the rest were decided on the same outdated inputs.
async fn commit(
    workers: &Workers,
    term: LeaderTerm,
    cache: &SchedulerCache,
    decisions: &Decisions,
) -> Result<()> {
    let (inputs, decisions) = (cache.scheduler_inputs(), cache.with_reservations(decisions));
    let renderer = Renderer { workers, config: &inputs.config };
    for batch in decisions.chunks(COMMIT_BATCH) {
        let outcome =
            workers.store.commit_decisions(term, inputs.revision, batch, &renderer).await?;
        if outcome == CommitOutcome::Refused {
            break;
        }
    }
    Ok(())
}
