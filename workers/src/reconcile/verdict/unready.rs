//! Explains what pods that are not ready, but have not failed, are waiting for.

use berth_model::{
    observability::diagnosis::Cause,
    workload::{
        replica::{ContainerPhase, Replica},
        status::{Verdict, WorkloadStatus::*},
    },
};
use chrono::TimeDelta;

use super::{PodFacts, probe_in};

/// The kubelet repeats a warning at least this often while it holds.
const WARNING_LIFETIME: TimeDelta = TimeDelta::minutes(6);

/// Describes the earliest step of starting that some pod has not finished.
pub fn explain(facts: &PodFacts, alive: &[&Replica], finished: &[&Replica]) -> Verdict {
    if alive.len() < facts.wanted as usize {
        return pods_not_created(facts, finished);
    }
    let in_sandbox = || alive.iter().find_map(|replica| without_sandbox(facts, replica));
    let running = || alive.iter().find_map(|replica| failing_probe(facts, replica));
    alive
        .iter()
        .find_map(|replica| unscheduled(replica))
        .or_else(in_sandbox)
        .or_else(running)
        .or_else(|| alive.iter().find_map(|replica| restarting(replica)))
        .or_else(|| alive.iter().find_map(|replica| blocked_by_cluster(replica)))
        .unwrap_or_else(|| {
            Verdict::new(
                Launching,
                "ContainerCreating",
                "The node is pulling images and starting containers.",
            )
            .caused_by(Cause::Pulling)
        })
}

pub fn pods_not_created(facts: &PodFacts, finished: &[&Replica]) -> Verdict {
    match (&facts.refusal, finished.last()) {
        (Some((message, cause)), _) => {
            Verdict::new(Provisioning, "FailedCreate", message).caused_by(cause.clone())
        }
        (None, Some(Replica { reason: Some(reason), message, .. })) => {
            Verdict::new(Provisioning, reason, message.as_deref().unwrap_or_default())
                .caused_by(Cause::Evicted)
        }
        (None, _) => Verdict::new(Provisioning, "CreatingPods", "Kubernetes is creating pods."),
    }
}

fn unscheduled(replica: &Replica) -> Option<Verdict> {
    let choosing = "Kubernetes is choosing nodes.";
    match replica.condition("PodScheduled") {
        Some(scheduled) if scheduled.value => None,
        Some(gated) if gated.reason.as_deref() == Some("SchedulingGated") => Some(Verdict::new(
            Provisioning,
            "SchedulingGated",
            "Its pods are about to be sent to their nodes.",
        )),
        Some(refused) => {
            let reason = refused.reason.as_deref().unwrap_or("Scheduling");
            Some(
                Verdict::new(Provisioning, reason, refused.message.as_deref().unwrap_or(choosing))
                    .caused_by(Cause::Unschedulable),
            )
        }
        None => Some(Verdict::new(Provisioning, "Scheduling", choosing)),
    }
}

fn without_sandbox(facts: &PodFacts, replica: &Replica) -> Option<Verdict> {
    replica.condition("PodReadyToStartContainers").filter(|sandbox| !sandbox.value)?;
    let failures = [
        ("FailedCreatePodSandBox", Cause::Sandbox),
        ("NetworkNotReady", Cause::Sandbox),
        ("FailedMount", Cause::Unmounted),
        ("FailedAttachVolume", Cause::Unmounted),
    ];
    let failure = failures.into_iter().find_map(|(reason, cause)| {
        let warning = facts.warning((replica, None), reason, Some(facts.now - WARNING_LIFETIME))?;
        Some(Verdict::new(Launching, reason, &warning.message).caused_by(cause))
    });
    Some(failure.unwrap_or_else(|| {
        let summary = "The node has not yet set up the pod's sandbox, network and volumes, or is pulling its images.";
        Verdict::new(Launching, "ContainerCreating", summary).caused_by(Cause::Pulling)
    }))
}

fn failing_probe(facts: &PodFacts, replica: &Replica) -> Option<Verdict> {
    let container = replica
        .containers
        .iter()
        .find(|each| !each.ready && each.status == ContainerPhase::Running)?;
    let name = &container.name;
    let failure = facts.warning((replica, Some(name)), "Unhealthy", container.started_at);
    let summary = format!(
        "The container {name} runs, but its port or its probe does not answer. {}",
        failure.map_or("", |failure| &failure.message)
    );
    let cause = Cause::Probe { container: name.clone(), probe: failure.and_then(probe_in) };
    Some(Verdict::new(Launching, "NotReady", summary.trim_end()).caused_by(cause))
}

fn restarting(replica: &Replica) -> Option<Verdict> {
    let ended = replica.containers.iter().find(|each| each.status == ContainerPhase::Terminated)?;
    let (container, exit_code) = (ended.name.clone(), ended.exit_code);
    let summary = format!(
        "The container {container} exited with code {}, and is restarted.",
        exit_code.unwrap_or_default()
    );
    Some(Verdict::new(Launching, "Restarting", summary).caused_by(Cause::Crash {
        container,
        exit_code,
        is_oom: false,
    }))
}

/// If a pod's own containers are all ready, it is waiting for an injected container, or its node
/// has stopped reporting.
fn blocked_by_cluster(replica: &Replica) -> Option<Verdict> {
    let Replica { name, containers, .. } = replica;
    let ready = replica.condition("Ready").filter(|ready| !ready.value)?;
    if containers.is_empty() || containers.iter().any(|each| !each.ready) {
        return None;
    }
    Some(match &ready.message {
        Some(cause) => {
            let summary =
                format!("The pod {name} waits for something that the cluster added: {cause}");
            Verdict::new(Launching, "NotReady", summary).caused_by(Cause::Sandbox)
        }
        None => {
            let summary = format!(
                "The node of the pod {name} has stopped reporting. Unless it returns, Kubernetes deletes the pod, by default after 5 minutes, and it starts elsewhere."
            );
            Verdict::new(Launching, "NodeNotReady", summary).caused_by(Cause::Evicted)
        }
    })
}
