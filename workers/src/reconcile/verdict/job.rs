//! A job's pods are meant to end, so only those that have not are judged as a service's are.

use berth_model::{
    diagnosis::Cause,
    replica::{ContainerPhase, Replica, ReplicaPhase},
    status::{Verdict, WorkloadStatus},
};

use super::{Facts, Finding, broken::OOM_KILLED, examine_among};

pub fn examine<'a>(facts: &Facts<'a>) -> Finding<'a> {
    let has_ended = |pod: &&Replica| {
        pod.is_finished()
            || pod
                .containers
                .first()
                .is_some_and(|primary| primary.status == ContainerPhase::Terminated)
    };
    let (ended, going): (Vec<_>, Vec<_>) = facts.replicas.iter().partition(has_ended);
    match (facts.wanted.saturating_sub(ended.len() as u32), ended.first()) {
        (0, Some(pod)) => Finding::Ready(pod),
        (wanted, _) => examine_among(&Facts { wanted, ..facts.clone() }, going, Vec::new()),
    }
}

pub fn running(pods: u32) -> Verdict {
    Verdict::new(WorkloadStatus::Running, "Running", format!("{pods} of {pods} pods have started."))
}

pub fn succeeded(pods: usize) -> Verdict {
    Verdict::new(
        WorkloadStatus::Succeeded,
        "Completed",
        format!("{pods} of {pods} pods ended with exit code 0."),
    )
}

/// The others may have failed only because it did.
pub fn first_failure(pods: &[Replica]) -> Option<&Replica> {
    let failed = pods.iter().filter(|pod| pod.status == ReplicaPhase::Failed);
    failed.min_by_key(|pod| pod.containers.first().and_then(|primary| primary.finished_at))
}

/// Without a pod, the one that failed has been deleted.
pub fn failed(pod: Option<&Replica>) -> Verdict {
    let verdict = |reason: &str, summary: String| {
        Verdict::new(WorkloadStatus::Failed, reason, summary.trim_end())
    };
    let Some(Replica { name, reason, message, containers, .. }) = pod else {
        return verdict(
            "PodDeleted",
            "One of its pods was deleted, as happens when a node is drained or lost.".into(),
        )
        .caused_by(Cause::Evicted);
    };
    let exit = containers.first().and_then(|primary| Some((primary.exit_code?, primary)));
    let (None, Some((code, primary))) = (reason, exit) else {
        let summary =
            format!("The node gave up the pod {name}. {}", message.as_deref().unwrap_or_default());
        return verdict(reason.as_deref().unwrap_or("Error"), summary).caused_by(Cause::Evicted);
    };
    let is_oom = primary.reason.as_deref() == Some(OOM_KILLED);
    let ended = match is_oom {
        true => verdict(
            OOM_KILLED,
            format!(
                "The pod {name} was killed for using more than its memory, with exit code {code}."
            ),
        ),
        false => verdict(
            "Error",
            format!(
                "The pod {name} ended with exit code {code}. {}",
                primary.message.as_deref().unwrap_or_default()
            ),
        ),
    };
    ended.caused_by(Cause::Crash { container: primary.name.clone(), exit_code: Some(code), is_oom })
}
