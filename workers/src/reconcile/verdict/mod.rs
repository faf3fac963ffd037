//! Decides a proton's status from what its pods show. The worst replica decides, and sidecars count.

pub mod job;

use std::time::Duration;

use berth_model::{
    replica::{ContainerExit, ContainerPhase, ContainerReport, Replica},
    status::{Verdict, WorkloadStatus::*},
};
use chrono::{DateTime, TimeDelta, Utc};

/// A container that has crashed is trusted again when it has run this long and is ready.
pub const STEADY_AFTER: Duration = Duration::from_secs(10);
/// As the kubelet's back-off has it: after a run this long, a crash is no part of a loop.
const LOOP_BROKEN_AFTER: TimeDelta = TimeDelta::minutes(10);

/// The kubelet's reasons for a container that cannot be started at all.
const CANNOT_START: [&str; 9] = [
    "ErrImagePull",
    "ImagePullBackOff",
    "ErrImageNeverPull",
    "InvalidImageName",
    "ImageInspectError",
    "RegistryUnavailable",
    "CreateContainerConfigError",
    "CreateContainerError",
    "RunContainerError",
];
const OOM_KILLED: &str = "OOMKilled";
const CRASH_LOOP: &str = "CrashLoopBackOff";

pub struct Facts<'a> {
    pub wanted: u32,
    /// The pods that are not terminating.
    pub replicas: &'a [Replica],
    /// Why pods cannot be created, if something is known to prevent it.
    pub refusal: Option<&'a str>,
    pub now: DateTime<Utc>,
}

#[derive(Debug, PartialEq)]
pub enum Finding<'a> {
    /// Every replica is ready, this one among them.
    Ready(&'a Replica),
    /// Not ready, and nothing is wrong yet but the time it takes.
    Starting(Verdict),
    Broken(Verdict),
    /// Broken, with a log that may say why.
    Crashing {
        verdict: Verdict,
        pod: &'a str,
        container: &'a str,
    },
}

pub fn examine<'a>(facts: &Facts<'a>) -> Finding<'a> {
    let (finished, alive) = facts.replicas.iter().partition(|replica| replica.is_finished());
    examine_among(facts, alive, finished)
}

fn examine_among<'a>(
    facts: &Facts<'a>,
    mut alive: Vec<&'a Replica>,
    finished: Vec<&'a Replica>,
) -> Finding<'a> {
    let wanted = facts.wanted as usize;
    // While the count is being changed there are more pods than this proton wants, and the best are its.
    alive.sort_by_key(|replica| {
        (
            !replica.is_ready(),
            replica.containers.iter().map(|each| u64::from(each.restart_count)).sum::<u64>(),
        )
    });
    alive.truncate(wanted);
    let containers = alive
        .iter()
        .flat_map(|replica| replica.containers.iter().map(move |each| (*replica, each)));
    if let Some(finding) =
        containers.clone().find_map(|(replica, container)| trouble(replica, container, facts.now))
    {
        return finding;
    }
    let ready = alive.iter().filter(|replica| replica.is_ready()).count();
    if let Some(replica) = alive.first().filter(|_| ready == wanted) {
        return Finding::Ready(replica);
    }

    let starting = |status, reason: &str, cause: &str| {
        Finding::Starting(Verdict::new(
            status,
            reason,
            format!("{ready} of {wanted} replicas are ready. {cause}"),
        ))
    };
    if alive.len() < wanted {
        return match (facts.refusal, finished.last()) {
            (Some(refusal), _) => starting(Provisioning, "FailedCreate", refusal),
            (None, Some(Replica { reason: Some(reason), message, .. })) => {
                starting(Provisioning, reason, message.as_deref().unwrap_or_default())
            }
            (None, _) => starting(Provisioning, "CreatingPods", "Kubernetes is creating pods."),
        };
    }
    let mut scheduling = alive.iter().map(|replica| replica.condition("PodScheduled"));
    if let Some(unplaced) =
        scheduling.find(|condition| !condition.is_some_and(|scheduled| scheduled.value))
    {
        let reason = unplaced.and_then(|condition| condition.reason.as_deref());
        let message = unplaced.and_then(|condition| condition.message.as_deref());
        return starting(
            Provisioning,
            reason.unwrap_or("Scheduling"),
            message.unwrap_or("Kubernetes is choosing nodes."),
        );
    }
    if alive.iter().any(|replica| {
        replica.condition("PodReadyToStartContainers").is_some_and(|sandbox| !sandbox.value)
    }) {
        return starting(
            Launching,
            "ContainerCreating",
            "The node has not yet set up the pod's sandbox, network and volumes, or is pulling its images.",
        );
    }
    match containers.map(|(_, container)| container).find(|container| !container.ready) {
        Some(ContainerReport { name, status: ContainerPhase::Running, .. }) => starting(
            Launching,
            "NotReady",
            &format!("The container {name} runs, but its port or its probe does not answer."),
        ),
        _ => starting(
            Launching,
            "ContainerCreating",
            "The node is pulling images and starting containers.",
        ),
    }
}

fn trouble<'a>(
    replica: &'a Replica,
    container: &'a ContainerReport,
    now: DateTime<Utc>,
) -> Option<Finding<'a>> {
    let name = &container.name;
    let reason = container.reason.as_deref().unwrap_or_default();
    if CANNOT_START.contains(&reason) {
        let cause = container.message.as_deref().unwrap_or(reason);
        let summary = format!(
            "The container {name} cannot start from the image {}: {cause}",
            container.image
        );
        return Some(Finding::Broken(Verdict::new(Errored, reason, summary)));
    }

    let has_restarted = container.status != ContainerPhase::Terminated;
    let exit = if has_restarted { container.last_state.clone()? } else { present_exit(container) };
    let is_running = container.status == ContainerPhase::Running;
    let crashes = container.restart_count + u32::from(!is_running);
    let lasted = exit.finished_at.zip(exit.started_at).map(|(end, start)| end - start);
    let is_looping = reason == CRASH_LOOP
        || (crashes >= 2 && lasted.is_none_or(|lasted| lasted < LOOP_BROKEN_AFTER));
    let age =
        container.started_at.and_then(|start| (now - start).to_std().ok()).unwrap_or_default();
    if is_running && container.ready && age >= STEADY_AFTER {
        return None;
    }

    let verdict = if exit.reason == OOM_KILLED {
        let summary = format!(
            "The container {name} was killed for using more than its memory. Give it a larger bundle or allocation."
        );
        Verdict::new(Errored, OOM_KILLED, summary)
    } else if is_looping {
        let code = exit.exit_code.unwrap_or_default();
        let summary = format!(
            "The container {name} keeps exiting, last with exit code {code}. {}",
            exit.message
        );
        Verdict::new(Errored, CRASH_LOOP, summary.trim_end())
    } else {
        return None;
    };
    Some(Finding::Crashing { verdict, pod: &replica.name, container: name })
}

fn present_exit(container: &ContainerReport) -> ContainerExit {
    ContainerExit {
        status: ContainerPhase::Terminated,
        reason: container.reason.clone().unwrap_or_default(),
        message: container.message.clone().unwrap_or_default(),
        exit_code: container.exit_code,
        started_at: container.started_at,
        finished_at: container.finished_at,
    }
}

pub fn running(replicas: u32) -> Verdict {
    Verdict::new(Running, "Ready", format!("{replicas} of {replicas} replicas are ready."))
}

pub fn unreachable(port: u16, cause: &str) -> Verdict {
    Verdict::new(
        Launching,
        "Unreachable",
        format!("The pods are ready, but Berth cannot reach port {port}: {cause}"),
    )
}

/// A wait with a limit.
#[derive(Clone, Copy)]
pub struct Wait {
    pub so_far: Duration,
    pub limit: Duration,
}

impl Wait {
    pub fn until_over(self) -> Option<Duration> {
        self.limit.checked_sub(self.so_far).filter(|left| !left.is_zero())
    }

    /// Nothing announces that a path has opened, so it is tried, less often as the wait grows.
    pub fn until_next_knock(self) -> Duration {
        (self.so_far / 10).clamp(Duration::from_millis(100), Duration::from_secs(30))
    }

    /// The verdict on something that is not ready, or `errored` with the same cause once time is up.
    pub fn unless_over(self, verdict: Verdict) -> Verdict {
        if self.until_over().is_some() {
            return verdict;
        }
        let seconds = self.limit.as_secs();
        Verdict::new(
            Errored,
            "StartupTimeout",
            format!("Not ready within startupTimeoutSeconds ({seconds}). {}", verdict.summary),
        )
    }
}

#[cfg(test)]
mod tests;
