//! Converges one proton, and reports what became of it.

use std::time::Duration;

use berth_cluster::Live;
use berth_model::{
    admission::{Reason, ReasonCode},
    id::ProtonId,
    status::{Verdict, WorkloadStatus},
    text::excerpt,
};
use berth_store::{Goal, Next, Observation, ProtonState, Removal, Run};
use chrono::Utc;

use super::{
    converge::{Outcome, converge},
    gate, retry,
    verdict::{self, Facts, Finding, Wait},
};
use crate::{Error, Workers};

/// For pods that outlive their reservation; a watch usually reports their end first.
const LEFTOVER_INTERVAL: Duration = Duration::from_secs(60);

pub async fn reconcile(workers: &Workers, run: Run, id: ProtonId) -> Result<(), Error> {
    let store = &workers.store;
    let outcome = match store.proton_state(id).await? {
        Some(proton) => converge(workers, proton).await?,
        None => None,
    };
    let Some(outcome) = outcome else { return Ok(store.forget_run(run).await?) };
    let Outcome { proton, live, failure } = &outcome;
    let unless_failed = |next: Next| failure.as_ref().map_or(next, |error| retry(run, error));

    match (&proton.goal, live) {
        (Goal::Run { replicas, .. }, Some(live)) => {
            let (observation, next) =
                observe(workers, proton, *replicas, live, failure.as_ref()).await;
            store.report(run, proton, &observation, unless_failed(next)).await?;
        }
        // Not seeing the cluster says nothing about pods that were running, or failing.
        (Goal::Run { .. }, None)
            if matches!(proton.status, WorkloadStatus::Running | WorkloadStatus::Errored) =>
        {
            store.end_run(run, unless_failed(Next::WhenWoken)).await?;
        }
        (Goal::Run { .. }, None) => {
            let cause = failure.as_ref().map(ToString::to_string).unwrap_or_default();
            let verdict =
                wait(proton).unless_over(Verdict::new(proton.status, "ClusterUnavailable", cause));
            let observation =
                Observation { verdict, replicas: None, log_tail: None, service_address: None };
            store.report(run, proton, &observation, unless_failed(Next::WhenWoken)).await?;
        }
        (Goal::Release { .. } | Goal::Absent, _) => {
            let (removal, next) = judge_removal(workers, &outcome).await;
            store.report_removal(run, proton, &removal, unless_failed(next)).await?;
        }
    }
    Ok(())
}

fn wait(proton: &ProtonState) -> Wait {
    Wait { so_far: proton.unready_for, limit: proton.spec.startup_timeout() }
}

async fn observe(
    workers: &Workers,
    proton: &ProtonState,
    wanted: u32,
    live: &Live,
    failure: Option<&berth_cluster::Error>,
) -> (Observation, Next) {
    let (replicas, wait) = (live.replicas(), wait(proton));
    let failure = failure.map(ToString::to_string);
    let refusal = failure.as_deref().or(live.refusal());

    let finding =
        verdict::examine(&Facts { wanted, replicas: &replicas, refusal, now: Utc::now() });
    let (verdict, log_tail, next) = match finding {
        Finding::Ready(replica) => {
            let was_reached = proton.status == WorkloadStatus::Running;
            match if was_reached { Ok(()) } else { gate::knock(workers, proton, replica).await } {
                Ok(()) => (verdict::running(wanted), Some(Vec::new()), Next::WhenWoken),
                Err(cause) => {
                    let verdict = verdict::unreachable(proton.spec.port, &cause);
                    (wait.unless_over(verdict), None, Next::After(wait.until_next_knock()))
                }
            }
        }
        Finding::Starting(verdict) => (
            wait.unless_over(verdict),
            None,
            wait.until_over().map_or(Next::WhenWoken, Next::After),
        ),
        Finding::Broken(verdict) => (verdict, None, Next::WhenWoken),
        Finding::Crashing { verdict, pod, container, has_restarted } => {
            let log = workers.cluster.log_tail(&proton.site, pod, container, has_restarted).await;
            (verdict, log.ok(), Next::After(verdict::STEADY_AFTER))
        }
    };
    let service_address = live.service_address();
    (Observation { verdict, replicas: Some(replicas), log_tail, service_address }, next)
}

async fn judge_removal(
    workers: &Workers,
    Outcome { proton, live, failure }: &Outcome,
) -> (Removal, Next) {
    if live.as_ref().is_some_and(Live::is_gone) {
        return (Removal::Done, Next::WhenWoken);
    }
    let (code, obstacle) = match (failure, live.as_ref().map_or(0, Live::pods_remaining)) {
        (Some(error), _) => (ReasonCode::ClusterUnavailable, excerpt(&error.to_string(), 500)),
        (None, 0) => (ReasonCode::PodsTerminating, "A finalizer holds its objects".into()),
        (None, pods) => (ReasonCode::PodsTerminating, format!("{pods} of its pods have not ended")),
    };
    let reason = |sequel: &str| Reason { code, message: format!("{obstacle}. {sequel}") };
    let Goal::Release { since } = proton.goal else {
        return (Removal::Waiting(reason("")), Next::After(LEFTOVER_INTERVAL));
    };
    let limit = workers.settings.release_timeout;
    let seconds = limit.as_secs();
    if let Some(left) = (Wait { so_far: since, limit }).until_over() {
        let sequel = format!("The release is forced {seconds} s after the stop.");
        return (Removal::Waiting(reason(&sequel)), Next::After(left));
    }
    if let Some(live) = live
        && let Err(error) = workers.cluster.abandon_pods(&proton.site, live).await
    {
        tracing::warn!(%error, "cannot force the deletion of pods");
    }
    (
        Removal::Forced(reason(&format!("The release was forced after {seconds} s."))),
        Next::After(LEFTOVER_INTERVAL),
    )
}
