//! Each attempt of a job is one Kubernetes Job, which itself never retries.
//!
//! The Job's conditions do not say how the attempt ended: a pod that is evicted and exits with 0
//! can complete it. So the outcome is read from the pods, and for a pod that is gone from what it
//! left behind. Berth puts no finalizer on pods, since that would block a drain while no worker runs.

mod events;
mod pod_outcome;

use std::{collections::BTreeSet, ops::Range};

use berth_model::workload::replica::{Replica, ReplicaPhase};
use chrono::{DateTime, TimeDelta, Utc};
use itertools::Itertools;
use k8s_openapi::api::{batch::v1::Job, core::v1::Pod};
use kube::ResourceExt;

pub(crate) use self::events::{ContainerStop, KubeletEviction};
pub use self::pod_outcome::Disruption;
use self::pod_outcome::PodOutcome;
use crate::{LiveObjects, plan::is_terminating, pods};

/// An annotation on a Job: how many retries came before this attempt.
pub(crate) const RETRIES: &str = "berth/retries";
/// An annotation on a Job: the ranks that a worker saw succeed. It keeps their result if a drain
/// removes their pods.
pub(crate) const SUCCEEDED_RANKS: &str = "berth/succeeded-ranks";
const RANK: &str = "batch.kubernetes.io/job-completion-index";
/// Kubernetes keeps events for an hour by default. After this long, their absence proves nothing.
const EVENT_RETENTION: TimeDelta = TimeDelta::minutes(30);

#[derive(Debug)]
pub struct Attempt {
    /// How and when the attempt ended. `None` while it runs.
    pub outcome: Option<(AttemptOutcome, DateTime<Utc>)>,
    /// The attempt's pods, except terminating ones. Each pod's first container is its primary.
    pub replicas: Vec<Replica>,
    /// The time from the attempt's start until its last pod ended. `None` while any pod may still
    /// run.
    pub period: Option<Range<DateTime<Utc>>>,
    pub(crate) succeeded_ranks: BTreeSet<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum AttemptOutcome {
    Succeeded,
    /// This pod failed first, and the others are terminating. The outcome is not final: if one of
    /// them turns out to be on a lost node, that was the real cause.
    Failing(Box<Replica>),
    Failed(Box<Replica>),
    Disrupted(Disruption),
}

/// The state of a Job according to its conditions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttemptState {
    Running,
    Succeeded,
    Failed,
}

impl LiveObjects {
    /// Returns the current attempt, or `None` if its Job does not exist yet.
    pub fn attempt(&self, retries: u32, now: DateTime<Utc>) -> Option<Attempt> {
        let job =
            self.job.as_ref().filter(|job| is_attempt(job, retries) && !is_terminating(*job))?;
        let pods = self.pods_of(job).collect_vec();
        let outcomes = pods.iter().map(|pod| (*pod, self.outcome_of(pod, job))).collect_vec();
        let succeeded = outcomes
            .iter()
            .filter(|(_, pod_outcome)| matches!(pod_outcome, PodOutcome::Succeeded(_)));
        let succeeded_ranks =
            succeeded.filter_map(|(pod, _)| rank_of(pod)).chain(recorded_ranks(job)).collect();
        let last_exit = pods.iter().filter_map(|pod| pod_outcome::exit_time(pod)).max();
        let missing = self.missing_ranks(job);
        let end = match missing.is_empty() {
            true => last_exit,
            false => condition_time(job, &["Complete", "Failed"]),
        };
        let start = job.status.as_ref().and_then(|status| pods::time(status.start_time.clone()));
        let period = start.zip(end).filter(|_| !pods.iter().any(|pod| pods::holds_node(pod)));
        Some(Attempt {
            outcome: self.outcome(job, &outcomes, &missing, now),
            replicas: pods
                .iter()
                .filter(|pod| !is_terminating(**pod))
                .map(|pod| pods::replica(pod))
                .collect(),
            period: period.map(|(start, end)| start..end),
            succeeded_ranks,
        })
    }

    /// Decides how the attempt ended. The first thing that went wrong decides, since it causes the
    /// other pods to fail or be deleted.
    fn outcome(
        &self,
        job: &Job,
        outcomes: &[(&Pod, PodOutcome)],
        missing: &BTreeSet<u32>,
        now: DateTime<Utc>,
    ) -> Option<(AttemptOutcome, DateTime<Utc>)> {
        let failures = outcomes.iter().filter_map(|(pod, pod_outcome)| match pod_outcome {
            PodOutcome::Failed(at) => Some((*pod, *at)),
            _ => None,
        });
        let failure = failures.min_by_key(|(_, at)| *at);
        let seen = outcomes.iter().filter_map(|(_, pod_outcome)| match pod_outcome {
            PodOutcome::Disrupted(disruption, at) => Some((disruption.clone(), *at)),
            _ => None,
        });
        let stops = self.stops.iter().filter(|stop| missing.contains(&stop.rank));
        let unseen = stops.map(|stop| (Disruption::Deleted { pod: stop.pod.clone() }, stop.at));
        // After a failure, Kubernetes deletes the other pods, often within the same second. Those
        // deletions are not disruptions.
        let disruption = seen
            .chain(unseen)
            .filter(|(disruption, at)| {
                let is_deletion = matches!(disruption, Disruption::Deleted { .. });
                !is_deletion || failure.is_none_or(|(_, failed_at)| *at < failed_at)
            })
            .min_by_key(|(disruption, at)| (matches!(disruption, Disruption::Deleted { .. }), *at));
        if let Some((disruption, at)) = disruption {
            return Some((AttemptOutcome::Disrupted(disruption), at));
        }
        if let Some((pod, at)) = failure {
            let replica = Box::new(pods::replica(pod));
            let is_ending = |(other, _): &(&Pod, PodOutcome)| {
                pods::holds_node(other) && !pods::is_overdue_by(other, pods::LOST_POD_SECONDS, now)
            };
            // Kubernetes ends the other pods only if this one is in the phase `Failed`.
            return Some(
                match replica.status == ReplicaPhase::Failed && outcomes.iter().any(is_ending) {
                    true => (AttemptOutcome::Failing(replica), at),
                    false => (AttemptOutcome::Failed(replica), at),
                },
            );
        }

        let successes: Option<Vec<_>> = outcomes
            .iter()
            .map(
                |(_, pod_outcome)| {
                    if let PodOutcome::Succeeded(at) = pod_outcome { Some(*at) } else { None }
                },
            )
            .collect();
        let last_success = successes.and_then(|times| times.into_iter().max());
        if missing.is_empty()
            && let Some(at) = last_success
        {
            return Some((AttemptOutcome::Succeeded, at));
        }
        let at = condition_time(job, &["Complete", "FailureTarget", "Failed"])?;
        match state(job) {
            // If the kubelet had stopped a missing pod, there would still be an event about it.
            AttemptState::Succeeded if missing.is_empty() || now - at < EVENT_RETENTION => {
                Some((AttemptOutcome::Succeeded, at))
            }
            _ if missing.is_empty() => None,
            _ => Some((AttemptOutcome::Disrupted(Disruption::Unseen), at)),
        }
    }

    /// Returns how many pods the Job was created for.
    pub fn job_size(&self) -> u32 {
        self.job
            .as_ref()
            .and_then(|job| job.spec.as_ref()?.completions)
            .map_or(0, i32::unsigned_abs)
    }

    fn pods_of(&self, job: &Job) -> impl Iterator<Item = &Pod> {
        self.pods.iter().filter(|pod| {
            pod.owner_references().iter().any(|owner| Some(&owner.uid) == job.metadata.uid.as_ref())
        })
    }

    /// The ranks that have no pod, and that no worker saw succeed.
    pub(crate) fn missing_ranks(&self, job: &Job) -> BTreeSet<u32> {
        let known: BTreeSet<_> =
            self.pods_of(job).filter_map(rank_of).chain(recorded_ranks(job)).collect();
        (0..self.job_size()).filter(|rank| !known.contains(rank)).collect()
    }
}

pub(crate) fn rank_of(pod: &Pod) -> Option<u32> {
    pod.annotations().get(RANK)?.parse().ok()
}

pub(crate) fn recorded_ranks(job: &Job) -> impl Iterator<Item = u32> {
    let ranks = job.annotations().get(SUCCEEDED_RANKS);
    ranks.into_iter().flat_map(|ranks| ranks.split(',')).filter_map(|rank| rank.parse().ok())
}

pub(crate) fn is_attempt(job: &Job, retries: u32) -> bool {
    job.annotations().get(RETRIES) == Some(&retries.to_string())
}

pub(crate) fn is_suspended(job: &Job) -> bool {
    job.spec.as_ref().is_some_and(|spec| spec.suspend == Some(true))
}

/// Returns when the first of these conditions became true.
fn condition_time(job: &Job, types: &[&str]) -> Option<DateTime<Utc>> {
    let conditions = job.status.as_ref()?.conditions.iter().flatten();
    let met =
        conditions.filter(|each| each.status == "True" && types.contains(&each.type_.as_str()));
    met.filter_map(|each| pods::time(each.last_transition_time.clone())).min()
}

/// Reads a Job's conditions. `FailureTarget` is set at the first failure, and `Failed` only when
/// the other pods have ended too.
pub(crate) fn state(job: &Job) -> AttemptState {
    let conditions = job.status.iter().flat_map(|status| status.conditions.iter().flatten());
    let mut met = conditions.filter(|condition| condition.status == "True");
    let ending = met.find_map(|condition| match condition.type_.as_str() {
        "Complete" => Some(AttemptState::Succeeded),
        "Failed" | "FailureTarget" => Some(AttemptState::Failed),
        _ => None,
    });
    ending.unwrap_or(AttemptState::Running)
}

#[cfg(test)]
mod tests;
