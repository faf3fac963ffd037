//! Converts a pod, at the edge, into the little that Berth keeps of it.

use berth_model::{
    replica::{
        ContainerExit, ContainerPhase, ContainerReport, Replica, ReplicaCondition, ReplicaPhase,
    },
    text::excerpt,
};
use chrono::{DateTime, Utc};
use k8s_openapi::{
    api::core::v1::{ContainerStateTerminated, ContainerStatus, Pod, PodCondition},
    apimachinery::pkg::apis::meta::v1::Time,
};
use kube::ResourceExt;

/// Containers write their own termination messages, so these may hold anything.
const MESSAGE_CHARS: usize = 1_000;

/// Whether it is still there so many seconds after its grace period ended.
pub(crate) fn is_overdue_by(pod: &Pod, seconds: i64, now: DateTime<Utc>) -> bool {
    let end = pod.metadata.deletion_timestamp.as_ref();
    end.is_some_and(|end| end.0.as_second().saturating_add(seconds) < now.timestamp())
}

pub(crate) fn replica(pod: &Pod) -> Replica {
    let status = pod.status.clone().unwrap_or_default();
    Replica {
        name: pod.name_any(),
        status: phase(pod),
        address: status.pod_ip.unwrap_or_default(),
        node_address: status.host_ip.unwrap_or_default(),
        started_at: time(status.start_time),
        reason: status.reason,
        message: message(status.message),
        conditions: status.conditions.into_iter().flatten().map(condition).collect(),
        // A job's sidecars are init containers.
        containers: [status.container_statuses, status.init_container_statuses]
            .into_iter()
            .flatten()
            .flatten()
            .map(container)
            .collect(),
    }
}

pub(crate) fn is_finished(pod: &Pod) -> bool {
    matches!(phase(pod), ReplicaPhase::Succeeded | ReplicaPhase::Failed)
}

fn phase(pod: &Pod) -> ReplicaPhase {
    match pod.status.as_ref().and_then(|status| status.phase.as_deref()) {
        None | Some("Pending") => ReplicaPhase::Pending,
        Some("Running") => ReplicaPhase::Running,
        Some("Succeeded") => ReplicaPhase::Succeeded,
        Some("Failed") => ReplicaPhase::Failed,
        Some(_) => ReplicaPhase::Unknown,
    }
}

fn condition(condition: PodCondition) -> ReplicaCondition {
    let (value, since) = (condition.status == "True", time(condition.last_transition_time));
    ReplicaCondition {
        kind: condition.type_,
        value,
        met: value,
        last_transition_time: since,
        since,
        reason: condition.reason,
        message: message(condition.message),
    }
}

fn container(status: ContainerStatus) -> ContainerReport {
    let report = ContainerReport {
        name: status.name,
        image: status.image,
        ready: status.ready,
        restart_count: status.restart_count.unsigned_abs(),
        last_state: status.last_state.and_then(|state| state.terminated).map(exit),
        ..ContainerReport::default()
    };
    let state = status.state.unwrap_or_default();
    match (state.running, state.waiting, state.terminated) {
        (Some(running), ..) => ContainerReport {
            status: ContainerPhase::Running,
            started_at: time(running.started_at),
            ..report
        },
        (_, Some(waiting), _) => ContainerReport {
            status: ContainerPhase::Waiting,
            reason: waiting.reason,
            message: message(waiting.message),
            ..report
        },
        (_, _, Some(ended)) => ContainerReport {
            status: ContainerPhase::Terminated,
            started_at: time(ended.started_at),
            finished_at: time(ended.finished_at),
            reason: ended.reason,
            message: message(ended.message),
            exit_code: Some(ended.exit_code),
            ..report
        },
        (None, None, None) => report,
    }
}

fn exit(ended: ContainerStateTerminated) -> ContainerExit {
    ContainerExit {
        status: ContainerPhase::Terminated,
        reason: ended.reason.unwrap_or_default(),
        message: message(ended.message).unwrap_or_default(),
        exit_code: Some(ended.exit_code),
        started_at: time(ended.started_at),
        finished_at: time(ended.finished_at),
    }
}

fn message(text: Option<String>) -> Option<String> {
    text.map(|text| excerpt(&text, MESSAGE_CHARS))
}

fn time(time: Option<Time>) -> Option<DateTime<Utc>> {
    DateTime::from_timestamp(time?.0.as_second(), 0)
}
