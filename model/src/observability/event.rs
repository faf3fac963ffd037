//! Events, which record what has happened to a workload.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    primitives::id::{ArtifactId, EventId, ProtonId, ReplacementId, UserId, WorkloadId},
    runtime::autoscaling::Scaling,
    workload::replica::StatusDetails,
};

/// Something that happened to a workload.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Event {
    pub id: EventId,
    pub workload_id: WorkloadId,
    pub timestamp: DateTime<Utc>,
    pub event_type: EventType,
    /// The user who caused the event. Null if Berth acted by itself.
    pub actor_id: Option<UserId>,
    pub details: EventDetails,
}

/// The kind of event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[sqlx(type_name = "event_type", rename_all = "snake_case")]
pub enum EventType {
    #[serde(rename = "Workload Created")]
    Created,
    #[serde(rename = "Workload Updated")]
    Updated,
    #[serde(rename = "Workload Start Requested")]
    StartRequested,
    #[serde(rename = "Workload Stop Requested")]
    StopRequested,
    #[serde(rename = "Workload Deleted")]
    Deleted,
    #[serde(rename = "Proton Waiting")]
    Waiting,
    #[serde(rename = "Proton Admitted")]
    Admitted,
    #[serde(rename = "Proton Refused")]
    Refused,
    #[serde(rename = "Proton Running")]
    Running,
    #[serde(rename = "Proton Not Ready")]
    NotReady,
    #[serde(rename = "Proton Errored")]
    Errored,
    #[serde(rename = "Proton Stopped")]
    Stopped,
    #[serde(rename = "Proton Preempted")]
    Preempted,
    #[serde(rename = "Proton Requeued")]
    Requeued,
    #[serde(rename = "Proton Moved")]
    Moved,
    #[serde(rename = "Proton Move Held")]
    MoveHeld,
    #[serde(rename = "Proton Retried")]
    Retried,
    #[serde(rename = "Proton Scaled")]
    Scaled,
    #[serde(rename = "Proton Scale-Up Held")]
    ScaleUpHeld,
    #[serde(rename = "Proton Metric Missing")]
    MetricMissing,
    #[serde(rename = "Proton Succeeded")]
    Succeeded,
    #[serde(rename = "Proton Failed")]
    Failed,
    #[serde(rename = "Proton Release Forced")]
    ReleaseForced,
    #[serde(rename = "Workload Promoted")]
    Promoted,
    #[serde(rename = "Workload Expired")]
    Expired,
    #[serde(rename = "Workload Idle")]
    Idle,
    #[serde(rename = "Replacement Started")]
    ReplacementStarted,
    #[serde(rename = "Replacement Capped")]
    ReplacementCapped,
    #[serde(rename = "Replacement Completed")]
    ReplacementCompleted,
    #[serde(rename = "Replacement Failed")]
    ReplacementFailed,
    #[serde(rename = "Replacement Cancelled")]
    ReplacementCancelled,
}

/// An event's message, and the resources that it concerns.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct EventDetails {
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub proton_id: ProtonId,
    /// Set on autoscaling events.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scaling: Option<Scaling>,
    /// Set on replacement events, as are `artifactId`, `candidateProtonIds` and `protonStatuses`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replacement_id: Option<ReplacementId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub artifact_id: Option<ArtifactId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub candidate_proton_ids: Option<Vec<ProtonId>>,
    /// The candidate's replicas at the time of the event, keyed by proton id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proton_statuses: Option<BTreeMap<String, StatusDetails>>,
}
