//! Diagnoses a proton that is not admitted.

use super::{
    Details, Diagnosis, DiagnosisStage, ProtonFacts, Role, Waiting, cause::CLUSTER_REMEDY,
};
use crate::{
    admission::{ReasonCode, queueing::Amount, waiting},
    primitives::quantity::Quantity,
    workload::status::WorkloadStatus,
};

impl Waiting {
    pub(super) fn is_backing_off(&self) -> bool {
        let has_other_reason = self.reasons.iter().any(|reason| {
            !matches!(
                reason.code,
                ReasonCode::BackingOff
                    | ReasonCode::AwaitingScheduler
                    | ReasonCode::PodsTerminating
                    | ReasonCode::RequestsInFlight
                    | ReasonCode::LongAnswers
            )
        });
        !has_other_reason
            && self
                .eviction_reason
                .as_ref()
                .is_some_and(|eviction_reason| eviction_reason.code == ReasonCode::NotReadyInTime)
    }

    pub(super) fn diagnose(&self, case: &ProtonFacts, role: Role) -> Diagnosis {
        let first = self.reasons.first();
        let code = first.map_or(ReasonCode::AwaitingScheduler, |reason| reason.code);
        let shortfall = first.and_then(|reason| reason.shortfall.as_deref());
        let is_short = code == ReasonCode::InsufficientQuota;
        let is_running = case.verdict.status == WorkloadStatus::Running;
        let (stage, remedy) = match shortfall {
            Some(short)
                if Amount::parse(&short.requested).ok() > Amount::parse(&short.limit).ok() =>
            {
                (
                    DiagnosisStage::NamespaceQuota,
                    "The workload needs more than the whole quota. Request less, or ask an \
                     admin to raise the quota.",
                )
            }
            _ if first.is_some_and(|reason| reason.network_policies.is_some()) => (
                DiagnosisStage::Cluster,
                "Ask an admin to check that the cluster enforces NetworkPolicies (see \
                 networkPolicies in /admin/clusters). The workload starts automatically once it \
                 does.",
            ),
            _ if is_short && role == Role::Candidate => (
                DiagnosisStage::Queue,
                "The rollout goes on when quota is free, and the old version keeps its own until \
                 then. To replace replicas in place, cancel the rollout and repeat it with \
                 config.maxUnavailable (--max-unavailable).",
            ),
            _ if is_short && is_running => (
                DiagnosisStage::Queue,
                "The missing replicas start automatically when quota is free.",
            ),
            _ => remedy_for(code),
        };
        let mut summary = waiting(self.eviction_reason.as_ref(), &self.reasons).summary;
        if is_running && role == Role::Active {
            summary = format!("{} More replicas wait. {summary}", case.verdict.summary);
        }
        Diagnosis {
            stage,
            summary,
            remedy: Some(remedy.into()),
            details: Details {
                reason: Some(code.to_string()),
                reasons: Some(self.eviction_reason.iter().chain(&self.reasons).cloned().collect()),
                queue: self.queue.clone(),
                position: self.position,
                shortfall: shortfall.cloned(),
                ..case.details(&case.verdict)
            },
        }
    }
}

fn remedy_for(code: ReasonCode) -> (DiagnosisStage, &'static str) {
    use ReasonCode::*;
    let in_queue = |remedy| (DiagnosisStage::Queue, remedy);
    match code {
        ClusterUnavailable | ClusterLost => (DiagnosisStage::Cluster, CLUSTER_REMEDY),
        ClusterCordoned | ClusterDrained => (
            DiagnosisStage::Cluster,
            "Ask an admin to uncordon the cluster, or choose a queue with flavors in another \
             cluster.",
        ),
        NoNodeFits => (
            DiagnosisStage::NodeFit,
            "Choose a smaller size, fewer replicas or a wider topology level, or ask an admin for \
             nodes that can hold it.",
        ),
        NoRoomOnNodes => (
            DiagnosisStage::NodeFit,
            "The workload starts automatically when the nodes have room. To start it sooner, stop \
             other workloads, request less, or raise its priority.",
        ),
        ProvisioningFailed => (
            DiagnosisStage::NodeFit,
            "Berth retries automatically. If this continues, ask an admin why the cluster's \
             autoscaler cannot add the nodes.",
        ),
        ExceedsNamespaceQuota => (
            DiagnosisStage::NamespaceQuota,
            "Stop another workload in the namespace, request less, or ask an admin to raise the \
             quota. The workload starts automatically when there is room.",
        ),
        RefusedByNamespace => (
            DiagnosisStage::NamespaceQuota,
            "Set requests and limits that the namespace accepts, or ask an admin to change its \
             policy.",
        ),
        NamespaceMissing => (
            DiagnosisStage::NamespaceQuota,
            "Ask an admin to create the namespace, and to add it to the chart's boundNamespaces.",
        ),
        AwaitingScheduler => {
            in_queue("If this continues, ask an admin whether the workers are running.")
        }
        NoQueue | NamespaceNotSelected => in_queue(
            "Set scheduling.queue to one of your organization's queues, or ask an admin for a \
             queue.",
        ),
        QueueHeld | QueueDrained => {
            in_queue("Ask an admin to remove the queue's stopPolicy, or choose another queue.")
        }
        BudgetExhausted => in_queue(
            "The workload starts automatically when the budget resets. To start it sooner, ask a \
             platform admin to raise the budget.",
        ),
        RequiresBorrowing | RequiresPreemption => in_queue(
            "Wait until the queue's own quota is free, or remove cannotBorrow or \
                 cannotPreempt from scheduling.",
        ),
        VictimsProtected => in_queue(
            "Berth looks for workloads to preempt again when their protection ends. To start \
             sooner, stop one of them.",
        ),
        InsufficientQuota | QueueFull | BehindEarlierWorkload | Preempted | Disrupted => in_queue(
            "The workload starts automatically when quota is free. To start it sooner, stop \
             other workloads, request less, or raise its priority.",
        ),
        ExceedsMaximumQuota | ResourceNotCovered | FlavorMismatch => in_queue(
            "The workload can never start as configured. Choose another size or queue, or ask \
             an admin to change the queue.",
        ),
        WaitingForVictims | WaitingForMoves | WaitingForRelease | RequestsInFlight
        | LongAnswers | PodsTerminating => in_queue(
            "No action is needed. The workload continues when the terminating pods are gone.",
        ),
        BackingOff | NotReadyInTime => in_queue(
            "Berth retries automatically. If the workload needs longer to start, raise \
             runtime.startupTimeoutSeconds.",
        ),
    }
}
