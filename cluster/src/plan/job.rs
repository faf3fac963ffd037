//! A Job is made suspended, and let run by a fenced write. Its pods cannot be changed, so one that is
//! not the present attempt is ended, and made anew when its pods are gone.

use k8s_openapi::api::batch::v1::{Job, JobSpec};
use kube::ResourceExt;

use super::{STAMP, Write, delete, is_terminating, relabelled};
use crate::{
    AttemptState, Live,
    attempt::{is_attempt, state},
    labels,
};

pub(super) fn to_run(
    mut wanted: Job,
    retries: u32,
    fingerprint: &str,
    live: &Live,
) -> Option<Write<Job>> {
    let is_vacant = live.pods_remaining() == 0;
    let Some(present) = &live.job else {
        wanted.annotations_mut().insert(STAMP.into(), fingerprint.into());
        return is_vacant.then(|| Write::Create(with(wanted, |spec| spec.suspend = Some(true))));
    };
    if !is_attempt(present, retries)
        || present.annotations().get(STAMP).is_none_or(|stamp| stamp != fingerprint)
    {
        return suspension(present).or_else(|| delete(Some(present).filter(|_| is_vacant)));
    }
    let changeable = |job: &Job| {
        job.spec.as_ref().map(|spec| (spec.suspend, spec.parallelism, spec.backoff_limit))
    };
    let is_in_line = changeable(present) == changeable(&wanted)
        && labels::are_kept(&wanted.metadata, &present.metadata);
    if is_in_line || is_terminating(present) || state(present) != AttemptState::Going {
        return None;
    }
    let repaired =
        Job { metadata: relabelled(&present.metadata, &wanted.metadata), ..present.clone() };
    let fields = changeable(&wanted)?;
    Some(Write::Replace(with(repaired, |spec| {
        (spec.suspend, spec.parallelism, spec.backoff_limit) = fields
    })))
}

/// Kubernetes ends a suspended Job's pods, and counts neither their failure nor their success.
pub(super) fn suspension(job: &Job) -> Option<Write<Job>> {
    let is_running = job.spec.as_ref().is_some_and(|spec| spec.suspend != Some(true))
        && state(job) == AttemptState::Going;
    (is_running && !is_terminating(job))
        .then(|| Write::Replace(with(job.clone(), |spec| spec.suspend = Some(true))))
}

fn with(mut job: Job, edit: impl FnOnce(&mut JobSpec)) -> Job {
    edit(job.spec.get_or_insert_default());
    job
}
