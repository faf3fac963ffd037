//! Plans the writes to a job's Job.
//!
//! A Job is created suspended, and then resumed by a write with a precondition. Its pods are
//! immutable, so a Job from another attempt is ended, and a new one is created when its pods are
//! gone.

use chrono::{DateTime, Utc};
use itertools::Itertools;
use k8s_openapi::api::batch::v1::{Job, JobSpec};
use kube::ResourceExt;

use super::{APPLIED, DesiredObjects, Write, delete, is_terminating, with_labels};
use crate::{
    AttemptState, LiveObjects,
    attempt::{SUCCEEDED_RANKS, is_attempt, is_suspended, recorded_ranks, state},
    labels, pods,
};

pub(super) fn to_run(
    mut wanted: Job,
    DesiredObjects { retries, deadline, awaits_nodes, now, .. }: DesiredObjects,
    fingerprint: &str,
    live: &LiveObjects,
) -> Option<Write<Job>> {
    let is_vacant = live.pods_remaining() == 0;
    let Some(present) = &live.job else {
        wanted.annotations_mut().insert(APPLIED.into(), fingerprint.into());
        return is_vacant.then(|| Write::Create(with(wanted, |spec| spec.suspend = Some(true))));
    };
    // With fewer pods than completions, Kubernetes would run the ranks one after another.
    let size = |job: &Job| job.spec.as_ref().and_then(|spec| spec.completions);
    if !is_attempt(present, retries)
        || size(present) != size(&wanted)
        || present.annotations().get(APPLIED).is_none_or(|stamp| stamp != fingerprint)
    {
        return suspension(present).or_else(|| delete(Some(present).filter(|_| is_vacant)));
    }
    // A Job that is resumed replaces its terminating pods at once, although they still use its quota.
    if is_suspended(present) && (awaits_nodes || live.pods_remaining() > live.pods_overdue(now)) {
        return None;
    }
    let changeable = |job: &Job| {
        job.spec.as_ref().map(|spec| (spec.suspend, spec.parallelism, spec.backoff_limit))
    };
    let seconds = deadline.map(|deadline| active_deadline_seconds(present, deadline, now));
    let succeeded = live.attempt(retries, now).map(|each| each.succeeded_ranks).unwrap_or_default();
    let is_up_to_date = changeable(present) == changeable(&wanted)
        && present.spec.as_ref().and_then(|spec| spec.active_deadline_seconds) == seconds
        && recorded_ranks(present).eq(succeeded.iter().copied())
        && labels::contains_all(&wanted.metadata, &present.metadata);
    if is_up_to_date || is_terminating(present) || state(present) != AttemptState::Running {
        return None;
    }
    let mut repaired =
        Job { metadata: with_labels(&present.metadata, &wanted.metadata), ..present.clone() };
    repaired.annotations_mut().insert(SUCCEEDED_RANKS.into(), succeeded.iter().join(","));
    let fields = changeable(&wanted)?;
    Some(Write::Replace(with(repaired, |spec| {
        (spec.suspend, spec.parallelism, spec.backoff_limit) = fields;
        spec.active_deadline_seconds = seconds;
    })))
}

/// Returns the `activeDeadlineSeconds` that makes Kubernetes end the pods at the deadline, even if
/// no worker is running. It counts whole seconds from when the Job was resumed. It is rounded up,
/// because ending early would look like a disruption.
fn active_deadline_seconds(job: &Job, deadline: DateTime<Utc>, now: DateTime<Utc>) -> i64 {
    let start = job.status.as_ref().and_then(|status| pods::time(status.start_time.clone()));
    let from = |start: DateTime<Utc>| (deadline.timestamp() + 1 - start.timestamp()).max(1);
    match (is_suspended(job), job.spec.as_ref().and_then(|spec| spec.active_deadline_seconds)) {
        (true, _) => from(now),
        (false, Some(seconds)) => seconds,
        (false, None) => from(start.unwrap_or(now)),
    }
}

/// Returns the write that suspends a running Job. Kubernetes then ends its pods without counting
/// them as failed or succeeded.
pub(super) fn suspension(job: &Job) -> Option<Write<Job>> {
    let is_running = !is_suspended(job) && state(job) == AttemptState::Running;
    (is_running && !is_terminating(job))
        .then(|| Write::Replace(with(job.clone(), |spec| spec.suspend = Some(true))))
}

fn with(mut job: Job, edit: impl FnOnce(&mut JobSpec)) -> Job {
    edit(job.spec.get_or_insert_default());
    job
}
