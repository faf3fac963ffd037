//! Decides what to report about a job whose attempt has ended.

use std::time::Duration;

use berth_cluster::{AttemptOutcome, Disruption, LiveObjects};
use berth_lifecycle::{DesiredProton, JobEnd, JobOutcome, ProtonGoal};
use berth_model::workload::status::WorkloadStatus;
use berth_store::NextRun;
use chrono::{DateTime, Utc};

use super::{converge::Converged, observe::crash_log_tail, verdict::job};
use crate::Workers;

/// A node that refuses a pod may refuse the next one too.
const REJECTION_BACKOFF: Duration = Duration::from_secs(30);
/// How long the end of a job waits for its logs.
const LOGS_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Debug, PartialEq)]
enum AttemptEnd {
    Attempt(AttemptOutcome),
    DeadlineExceeded,
}

/// An attempt that ended after the deadline, in whatever way, has missed it.
fn decide(
    outcome: Option<(AttemptOutcome, DateTime<Utc>)>,
    deadline: Option<DateTime<Utc>>,
    now: DateTime<Utc>,
) -> Option<AttemptEnd> {
    let (outcome, at) = outcome.unzip();
    match deadline.is_some_and(|deadline| at.unwrap_or(now) > deadline) {
        true => Some(AttemptEnd::DeadlineExceeded),
        false => outcome.map(AttemptEnd::Attempt),
    }
}

fn ending(proton: &DesiredProton, live: &LiveObjects, now: DateTime<Utc>) -> Option<AttemptEnd> {
    proton.spec.job()?;
    let outcome = match live.attempt(proton.retries, now) {
        Some(attempt) => attempt.outcome,
        // Someone has deleted the Job, or its namespace.
        None => (proton.status == WorkloadStatus::Running)
            .then_some((AttemptOutcome::Disrupted(Disruption::Unseen), now)),
    };
    let ending = decide(outcome, proton.deadline, now)?;
    match proton.goal {
        ProtonGoal::Run { .. } => Some(ending),
        // The job succeeded before its eviction took effect, so it must not run again.
        ProtonGoal::Release { requeues: true, .. } => {
            (ending == AttemptEnd::Attempt(AttemptOutcome::Succeeded)).then_some(ending)
        }
        ProtonGoal::Release { .. } | ProtonGoal::Absent => None,
    }
}

/// Whether the attempt has ended. If so, its objects must stay unchanged until that has been
/// recorded.
pub fn is_over(proton: &DesiredProton, live: &LiveObjects) -> bool {
    ending(proton, live, Utc::now()).is_some()
}

pub fn until_deadline(proton: &DesiredProton) -> NextRun {
    let left = proton.deadline.and_then(|deadline| (deadline - Utc::now()).to_std().ok());
    left.map_or(NextRun::WhenWoken, NextRun::After)
}

/// Gives the end of the job's attempt, if it has ended. The logs are saved first, since the pods
/// are removed once the end is reported.
pub async fn end_of(
    workers: &Workers,
    outcome: &Converged,
    proton: &DesiredProton,
) -> Option<JobEnd> {
    let (site, now) = (&outcome.state.site, Utc::now());
    let Some(live) = &outcome.live else {
        // The job may have finished in time, so its cluster is given as long to answer as it takes
        // to count as lost.
        let is_late = proton.deadline? + workers.settings.cluster_loss < now;
        return (is_late && matches!(proton.goal, ProtonGoal::Run { .. })).then_some(JobEnd {
            outcome: JobOutcome::DeadlineExceeded,
            replicas: Vec::new(),
            period: None,
        });
    };
    let outcome = match ending(proton, live, now)? {
        AttemptEnd::Attempt(AttemptOutcome::Failing(_)) => return None,
        AttemptEnd::DeadlineExceeded => JobOutcome::DeadlineExceeded,
        AttemptEnd::Attempt(AttemptOutcome::Disrupted(disruption)) => JobOutcome::Disrupted {
            cause: disruption.to_string(),
            backoff: match disruption {
                Disruption::Rejected { .. } => REJECTION_BACKOFF,
                _ => Duration::ZERO,
            },
        },
        AttemptEnd::Attempt(AttemptOutcome::Succeeded) => JobOutcome::Exited {
            verdict: job::succeeded(live.job_size()),
            exit_code: Some(0),
            log_tail: Vec::new(),
            has_stuck_pods: false,
        },
        AttemptEnd::Attempt(AttemptOutcome::Failed(pod)) => {
            let primary = pod.containers.first();
            let name = primary.map_or("", |primary| &primary.name);
            JobOutcome::Exited {
                verdict: job::failed(&pod),
                exit_code: primary.and_then(|primary| primary.exit_code),
                log_tail: crash_log_tail(workers, site, live, &pod.name, name)
                    .await
                    .unwrap_or_default(),
                has_stuck_pods: live.pods_overdue(now) > 0,
            }
        }
    };
    if let Ok(cluster) = workers.fleet.get(&site.cluster) {
        Box::pin(workers.logs.finish(&cluster, site, live, LOGS_TIMEOUT)).await;
    }
    let (replicas, period) = live
        .attempt(proton.retries, now)
        .map(|attempt| (attempt.replicas, attempt.period))
        .unwrap_or_default();
    Some(JobEnd { outcome, replicas, period })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pods_own_time_is_held_against_the_deadline() {
        let at = |seconds| DateTime::from_timestamp(seconds, 0).unwrap();
        let (done, drained) =
            (AttemptOutcome::Succeeded, AttemptOutcome::Disrupted(Disruption::Unseen));
        let cases = [
            (None, 49, None),
            (None, 51, Some(AttemptEnd::DeadlineExceeded)),
            (Some((done.clone(), at(20))), 90, Some(AttemptEnd::Attempt(done.clone()))),
            (Some((done, at(75))), 90, Some(AttemptEnd::DeadlineExceeded)),
            (Some((drained.clone(), at(20))), 90, Some(AttemptEnd::Attempt(drained.clone()))),
            (Some((drained, at(51))), 90, Some(AttemptEnd::DeadlineExceeded)),
        ];
        for (outcome, now, expected) in cases {
            assert_eq!(decide(outcome, Some(at(50)), at(now)), expected);
        }
    }
}
