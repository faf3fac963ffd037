//! Converts a Kubernetes pod into the small summary that Berth stores.

use berth_model::{
    artifact::WORKLOAD_ID_VARIABLE,
    primitives::text::excerpt,
    workload::replica::{
        ContainerExit, ContainerPhase, ContainerReport, Replica, ReplicaCondition, ReplicaPhase,
    },
};
use chrono::{DateTime, TimeDelta, Utc};
use k8s_openapi::{
    api::core::v1::{Container, ContainerStateTerminated, ContainerStatus, Pod, PodCondition},
    apimachinery::pkg::apis::meta::v1::Time,
};
use kube::ResourceExt;

use crate::images;

/// Limits the length of messages. Containers write their own termination messages, so those are
/// untrusted.
const MESSAGE_CHARS: usize = 1_000;
/// A pod that still exists this long after its grace period is considered stuck. Kubernetes notices
/// a dead node within 50 s.
pub const LOST_POD_SECONDS: i64 = 60;

/// Returns when the pod's deletion was requested. `deletionTimestamp` itself is the end of the
/// grace period.
pub(crate) fn deleted_at(pod: &Pod) -> Option<DateTime<Utc>> {
    let grace = TimeDelta::try_seconds(pod.metadata.deletion_grace_period_seconds.unwrap_or(0))?;
    time(pod.metadata.deletion_timestamp.clone())?.checked_sub_signed(grace)
}

pub(crate) fn node_of(pod: &Pod) -> Option<&str> {
    pod.spec.as_ref()?.node_name.as_deref()
}

/// Whether the pod uses a node or may still be scheduled to one. A force-deleted pod does not, even
/// if a finalizer keeps it listed.
pub(crate) fn holds_node(pod: &Pod) -> bool {
    !is_finished(pod) && pod.metadata.deletion_grace_period_seconds != Some(0)
}

/// Whether the pod still exists `seconds` after its grace period ended.
pub(crate) fn is_overdue_by(pod: &Pod, seconds: i64, now: DateTime<Utc>) -> bool {
    let end = pod.metadata.deletion_timestamp.as_ref();
    end.is_some_and(|end| end.0.as_second().saturating_add(seconds) < now.timestamp())
}

/// Returns the regular containers, then the init containers. A job's sidecars are init containers.
pub(crate) fn containers(pod: &Pod) -> impl Iterator<Item = &Container> {
    pod.spec
        .iter()
        .flat_map(|spec| spec.containers.iter().chain(spec.init_containers.iter().flatten()))
}

/// Finds a regular, an init or an ephemeral container.
pub(crate) fn status_of<'a>(pod: &'a Pod, name: &str) -> Option<&'a ContainerStatus> {
    let status = pod.status.as_ref()?;
    let lists = [
        &status.container_statuses,
        &status.init_container_statuses,
        &status.ephemeral_container_statuses,
    ];
    lists.into_iter().flatten().flatten().find(|each| each.name == name)
}

/// Whether a webhook added the container. Berth gives each of a workload's own containers `WORKLOAD_ID`.
pub(crate) fn is_injected(pod: &Pod, name: &str) -> bool {
    let is_own = |container: &Container| {
        container.env.iter().flatten().any(|variable| variable.name == WORKLOAD_ID_VARIABLE)
    };
    containers(pod).any(is_own) && containers(pod).any(|each| each.name == name && !is_own(each))
}

/// Summarizes the pod. Injected containers are left out, because they must not decide a workload's
/// status.
pub(crate) fn replica(pod: &Pod) -> Replica {
    let status = pod.status.clone().unwrap_or_default();
    let (injected, own): (Vec<_>, Vec<_>) =
        [status.container_statuses, status.init_container_statuses]
            .into_iter()
            .flatten()
            .flatten()
            .map(container)
            .partition(|report| is_injected(pod, &report.name));
    // An injected mesh proxy carries the traffic, so the pod is not ready while that proxy is still
    // starting.
    let can_serve = own.iter().all(|each| each.ready)
        && !injected.is_empty()
        && !injected.iter().any(is_starting);
    let conditions =
        status.conditions.into_iter().flatten().map(condition).map(|found| {
            match found.reason.as_deref() {
                Some("ContainersNotReady") if can_serve => ReplicaCondition {
                    value: true,
                    met: true,
                    reason: None,
                    message: None,
                    ..found
                },
                _ => found,
            }
        });
    Replica {
        name: pod.name_any(),
        status: phase(pod),
        address: status.pod_ip.unwrap_or_default(),
        node_address: status.host_ip.unwrap_or_default(),
        started_at: time(status.start_time),
        reason: status.reason,
        message: message(status.message),
        conditions: conditions.collect(),
        containers: own,
    }
}

fn is_starting(container: &ContainerReport) -> bool {
    let is_coming_up = container.status == ContainerPhase::Running
        || matches!(container.reason.as_deref(), Some("ContainerCreating" | "PodInitializing"));
    is_coming_up && !container.ready && container.restart_count == 0
}

pub(crate) fn is_finished(pod: &Pod) -> bool {
    matches!(phase(pod), ReplicaPhase::Succeeded | ReplicaPhase::Failed)
}

pub(crate) fn phase(pod: &Pod) -> ReplicaPhase {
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
    let awaits_user = images::refused_user(&status).is_some();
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
        // Berth resolves this refusal by choosing a user, so report it as a normal step of
        // starting.
        (_, Some(_), _) if awaits_user => ContainerReport {
            status: ContainerPhase::Waiting,
            reason: Some("ContainerCreating".into()),
            message: Some("Berth is finding out which user to run the image as.".into()),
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

pub(crate) fn time(time: Option<Time>) -> Option<DateTime<Utc>> {
    DateTime::from_timestamp(time?.0.as_second(), 0)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    #[test]
    fn an_injected_container_holds_readiness_back_only_while_it_first_starts() {
        let waiting = |reason| json!({"waiting": {"reason": reason}});
        let cases: [(Value, u32, bool); 5] = [
            (json!({"running": {}}), 0, false),
            (waiting("ContainerCreating"), 0, false),
            (json!({"running": {}}), 1, true),
            (waiting("CrashLoopBackOff"), 3, true),
            (waiting("ImagePullBackOff"), 0, true),
        ];
        for (state, restarts, is_ready) in cases {
            let status = |name, ready, restarts, state| json!({"name": name, "ready": ready, "restartCount": restarts, "state": state, "image": "", "imageID": ""});
            let pod = from_value(json!({
                "spec": {"containers": [{"name": "proxy"}, {"name": "web", "env": [{"name": "WORKLOAD_ID"}]}]},
                "status": {
                    "conditions": [{"type": "Ready", "status": "False", "reason": "ContainersNotReady"}],
                    "containerStatuses": [status("proxy", false, restarts, state.clone()), status("web", true, 0, json!({"running": {}}))],
                },
            }));
            let found = replica(&pod.unwrap());
            let names: Vec<_> = found.containers.iter().map(|each| each.name.as_str()).collect();
            assert_eq!((names, found.is_ready()), (vec!["web"], is_ready), "{state}");
        }
    }
}
