//! A replacement moves a workload from one proton to the next without a gap.

mod candidate;
mod comparison;
mod config;
mod inherit;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

pub use self::{candidate::*, comparison::*, config::*};
use crate::{
    api::fault::{Faults, Path},
    decode::Ignored,
    primitives::{
        id::{ArtifactId, ProtonId, ReplacementId, UserId, WorkloadId},
        text::Name,
    },
    runtime::Runtime,
};

/// A rollout of a new version of a workload, and its progress.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Replacement {
    pub id: ReplacementId,
    /// The workload's name.
    pub name: Name,
    pub kind: ReplacementKind,
    pub workload_id: WorkloadId,
    pub candidate_artifact_id: ArtifactId,
    pub candidate_proton_ids: Vec<ProtonId>,
    pub previous_proton_ids: Vec<ProtonId>,
    pub status: ReplacementStatus,
    pub strategy: Strategy,
    pub config: ReplacementConfig,
    /// The candidate's runtime, with the replica count capped at the organization's limit.
    pub runtime: Runtime,
    /// What the replacement is waiting for, or how it ended.
    pub message: String,
    /// The candidate's share of the workload's requests.
    #[serde(default)]
    pub traffic_percent: u8,
    /// The step that a canary is at, counted from 1.
    pub step: Option<u32>,
    pub switched_at: Option<DateTime<Utc>>,
    /// The user who asked for it. It is all zeros for a move, which Berth begins by itself.
    pub user_id: UserId,
    pub tenant_id: Uuid,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
    /// Whether the replacement now appears only in the workload's history.
    pub is_deleted: bool,
    pub deleted_at: Option<DateTime<Utc>>,
}

/// The kind of request that started the replacement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "replacement_kind", rename_all = "lowercase")]
pub enum ReplacementKind {
    Replacement,
    Settings,
    Promotion,
    Rollback,
    /// Berth moves the service out of a cluster that is being drained.
    Move,
}

/// The status of a replacement. The order is `submitted`, `initializing` (the candidate starts),
/// `staged` (it warms up, or shares the traffic), `promoting` (it gets all traffic), `finalizing` (the old version drains),
/// `completed`. A cancelled replacement ends as `failed`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "replacement_status", rename_all = "lowercase")]
pub enum ReplacementStatus {
    Submitted,
    Initializing,
    Staged,
    Promoting,
    Finalizing,
    Canceling,
    Completed,
    Failed,
}

/// Formats the status as the API spells it.
impl std::fmt::Display for ReplacementStatus {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// How a new version is rolled out. `rolling` runs it beside the old version, a few replicas at a time
/// if quota is short. `recreate` stops the old version first and reuses its quota, which interrupts the
/// service. `canary` moves the traffic in steps, and goes back if the new version is worse.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type,
)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "replacement_strategy", rename_all = "lowercase")]
#[schema(as = ReplacementStrategy)]
pub enum Strategy {
    #[default]
    Rolling,
    Recreate,
    Canary,
}

/// A request to replace a workload's artifact. Unknown fields are ignored, but fields that belong
/// in `PATCH /workloads/{id}` are refused.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReplacementInput {
    pub artifact_id: ArtifactId,
    #[serde(default)]
    pub strategy: Strategy,
    #[serde(default)]
    pub config: ReplacementConfig,
    /// The new runtime. Omit it to keep the current one. A replica count above
    /// `maxWorkloadReplicas` is lowered to that limit.
    pub runtime: Option<Runtime>,
    #[serde(skip_serializing)]
    name: Option<Ignored>,
    #[serde(skip_serializing)]
    description: Option<Ignored>,
    #[serde(skip_serializing)]
    importance: Option<Ignored>,
    #[serde(skip_serializing)]
    scheduling: Option<Ignored>,
}

impl ReplacementInput {
    pub fn check(&self, faults: &mut Faults) {
        let misplaced = [
            ("name", self.name),
            ("description", self.description),
            ("importance", self.importance),
            ("scheduling", self.scheduling),
        ];
        for (field, _) in misplaced.into_iter().filter(|(_, given)| given.is_some()) {
            faults.invalid(
                Path::of(field),
                "is changed by PATCH /workloads/{id}, not by a replacement",
            );
        }
        self.config.check(faults);
    }
}

/// A request to return to an earlier version, with its image digests and its runtime.
#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct RollbackInput {
    /// The version. The default is the one before the last replacement that started new pods.
    pub proton_id: Option<ProtonId>,
    pub strategy: Strategy,
    pub config: ReplacementConfig,
}

/// A replacement, as shown on its workload.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReplacementSummary {
    pub status: ReplacementSummaryStatus,
    #[serde(deserialize_with = "crate::decode::or_default")]
    pub strategy: Strategy,
    pub candidate_proton_ids: Vec<ProtonId>,
    pub message: String,
}

/// A replacement's status, as shown on its workload. What the replacement itself calls `failed` is `errored`
/// here, which is the only failure that the vendor's Terraform provider knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum ReplacementSummaryStatus {
    Submitted,
    Initializing,
    Staged,
    Promoting,
    Finalizing,
    Canceling,
    Completed,
    Errored,
}

impl ReplacementSummaryStatus {
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Completed | Self::Errored)
    }
}

impl From<ReplacementStatus> for ReplacementSummaryStatus {
    fn from(status: ReplacementStatus) -> Self {
        match status {
            ReplacementStatus::Submitted => Self::Submitted,
            ReplacementStatus::Initializing => Self::Initializing,
            ReplacementStatus::Staged => Self::Staged,
            ReplacementStatus::Promoting => Self::Promoting,
            ReplacementStatus::Finalizing => Self::Finalizing,
            ReplacementStatus::Canceling => Self::Canceling,
            ReplacementStatus::Completed => Self::Completed,
            ReplacementStatus::Failed => Self::Errored,
        }
    }
}

/// A workload's runtime, and any replacement in progress.
#[derive(Debug, Serialize, ToSchema)]
pub struct WorkloadSettings {
    pub runtime: Runtime,
    pub replacement: Option<ReplacementSummary>,
}

/// A new runtime, and how to roll it out.
#[derive(Debug, Deserialize, ToSchema)]
pub struct SettingsInput {
    /// The new runtime. If it names no size, the current size is kept. If it has neither
    /// `replicaCount` nor `autoscaling`, the current fixed count is kept.
    pub runtime: Runtime,
    #[serde(default)]
    pub strategy: Strategy,
    #[serde(default)]
    pub config: ReplacementConfig,
    #[serde(default, skip_serializing)]
    #[expect(dead_code, reason = "sent back by clients that write what they read")]
    replacement: Ignored,
}
