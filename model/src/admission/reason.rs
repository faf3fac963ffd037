//! Why a reservation waits.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    cluster::{ClusterName, isolation::PolicyEnforcement},
    workload::status::{Verdict, WorkloadStatus},
};

/// Why a workload waits for admission.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = WaitReason)]
pub struct Reason {
    pub code: ReasonCode,
    pub message: String,
    /// The cluster that the reason applies to. Set if the cluster itself is the cause, or if the
    /// queue has flavors in several clusters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<ClusterName>,
    /// Set when `code` is `ExceedsNamespaceQuota`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shortfall: Option<Box<Shortfall>>,
    /// Set when `code` is `ClusterUnavailable` because the cluster may not isolate this
    /// organization from another one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub network_policies: Option<PolicyEnforcement>,
}

/// The entry of a ResourceQuota that has too little left. Amounts are in Kubernetes' notation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = QuotaShortfall)]
pub struct Shortfall {
    /// The ResourceQuota's name.
    pub quota: String,
    #[schema(examples("requests.nvidia.com/gpu"))]
    pub resource: String,
    pub requested: String,
    pub used: String,
    pub limit: String,
}

impl From<Shortfall> for Reason {
    fn from(shortfall: Shortfall) -> Self {
        let Shortfall { quota, resource, requested, used, limit } = &shortfall;
        let message = format!(
            "The namespace's ResourceQuota {quota} has too little {resource} left: requested {requested}, used {used}, limit {limit}."
        );
        Self {
            shortfall: Some(shortfall.into()),
            ..ReasonCode::ExceedsNamespaceQuota.because(message)
        }
    }
}

/// Identifies why a workload waits. Several reasons are listed in the order of their codes here.
/// Later releases may add codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[schema(as = WaitReasonCode)]
pub enum ReasonCode {
    Preempted,
    Disrupted,
    QueueDrained,
    ClusterDrained,
    ClusterLost,
    NotReadyInTime,
    ProvisioningFailed,
    AwaitingScheduler,
    ClusterUnavailable,
    BackingOff,
    NoQueue,
    NamespaceMissing,
    NamespaceNotSelected,
    QueueHeld,
    BudgetExhausted,
    QueueFull,
    WaitingForVictims,
    WaitingForMoves,
    WaitingForRelease,
    RequiresBorrowing,
    RequiresPreemption,
    BehindEarlierWorkload,
    VictimsProtected,
    InsufficientQuota,
    NoRoomOnNodes,
    ClusterCordoned,
    ExceedsMaximumQuota,
    ExceedsNamespaceQuota,
    RefusedByNamespace,
    NoNodeFits,
    ResourceNotCovered,
    FlavorMismatch,
    RequestsInFlight,
    LongAnswers,
    PodsTerminating,
}

impl ReasonCode {
    pub fn because(self, message: impl Into<String>) -> Reason {
        Reason {
            code: self,
            message: message.into(),
            cluster: None,
            shortfall: None,
            network_policies: None,
        }
    }
}

impl fmt::Display for ReasonCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Reason {
    /// Names the cluster in the reason, unless it already names one.
    pub fn on(self, cluster: &ClusterName) -> Self {
        match self.cluster {
            Some(_) => self,
            None => Self {
                message: format!("Cluster {cluster}: {}", self.message),
                cluster: Some(cluster.clone()),
                ..self
            },
        }
    }

    pub fn verdict(&self, status: WorkloadStatus) -> Verdict {
        Verdict::new(status, &self.code.to_string(), &self.message)
    }
}

/// Returns the status of a proton that should run but is not admitted. `eviction_reason` is why it
/// lost its last admission, if it did.
pub fn waiting(eviction_reason: Option<&Reason>, reasons: &[Reason]) -> Verdict {
    let mut all = eviction_reason.into_iter().chain(reasons);
    let summary = itertools::join(all.clone().map(|reason| &reason.message), " ");
    let is_held = reasons.iter().any(|reason| reason.code == ReasonCode::QueueHeld);
    let code = all.next().map_or(ReasonCode::AwaitingScheduler, |reason| reason.code);
    let status = match code {
        _ if is_held => WorkloadStatus::Suspended,
        ReasonCode::QueueDrained => WorkloadStatus::Suspended,
        ReasonCode::Preempted
        | ReasonCode::Disrupted
        | ReasonCode::ClusterDrained
        | ReasonCode::ClusterLost => WorkloadStatus::Interrupted,
        ReasonCode::NotReadyInTime => WorkloadStatus::Errored,
        _ => WorkloadStatus::Submitted,
    };
    Verdict::new(status, &code.to_string(), summary)
}

#[cfg(test)]
mod tests {
    use super::{ReasonCode::*, WorkloadStatus::*, *};

    #[test]
    fn a_wait_shows_as_one_of_the_vendors_statuses() {
        let cases = [
            (None, InsufficientQuota, Submitted, "InsufficientQuota"),
            (None, QueueHeld, Suspended, "QueueHeld"),
            (Some(Preempted), InsufficientQuota, Interrupted, "Preempted"),
            (Some(Preempted), QueueHeld, Suspended, "Preempted"),
            (Some(QueueDrained), PodsTerminating, Suspended, "QueueDrained"),
            (Some(NotReadyInTime), BackingOff, Errored, "NotReadyInTime"),
        ];
        for (eviction_reason, code, status, reason) in cases {
            let summary = if eviction_reason.is_some() { "Before. Now." } else { "Now." };
            let verdict = waiting(
                eviction_reason.map(|code| code.because("Before.")).as_ref(),
                &[code.because("Now.")],
            );
            assert_eq!(verdict, Verdict::new(status, reason, summary));
        }
    }
}
