//! A workload's move from one proton to the next.

use berth_model::{
    admission::Grant,
    primitives::id::{ProtonId, ReplacementId, UserId},
    workload::replacement::{
        CanaryStep, Comparison, ReplacementConfig, ReplacementKind, ReplacementStatus, Strategy,
        Thresholds,
    },
};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

/// A replacement that is in progress. One that has ended is only history.
#[derive(Clone, Debug, PartialEq)]
pub struct ReplacementState {
    pub id: ReplacementId,
    pub kind: ReplacementKind,
    pub strategy: Strategy,
    pub config: ReplacementConfig,
    pub requested_by: UserId,
    pub candidate: ProtonId,
    pub previous: ProtonId,
    /// If the workload was stopped, the candidate is active from the start.
    pub was_stopped: bool,
    /// The quota that `recreate` took from the previous proton, which a rollback claims again.
    pub previous_grant: Option<Grant>,
    pub phase: ReplacementPhase,
    pub rollout: Rollout,
    /// When it entered this phase, or last moved traffic or quota within it.
    pub since: DateTime<Utc>,
    pub message: String,
    pub switched_at: Option<DateTime<Utc>>,
    pub created_at: DateTime<Utc>,
}

/// How far the traffic, the replicas and the place in line have moved from one version to the other.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Rollout {
    /// The replicas that carried the load before. Together, the two versions keep that capacity.
    pub serving_replicas: u32,
    /// The candidate has warmed up, and has begun to get requests.
    pub is_shifting: bool,
    /// One version has had to give up replicas for the other.
    pub is_gradual: bool,
    /// The index of a canary's step.
    pub step: usize,
    /// The gateways' counts at the time when a canary's share last changed.
    pub compared_from: Option<Comparison>,
    /// Why it is going back, unless a user has asked for that.
    pub failure: Option<String>,
    /// The `queued_at` of a previous version that was waiting. It passes to the candidate, and back if that fails.
    pub place_in_line: Option<DateTime<Utc>>,
    pub admitted_at: Option<DateTime<Utc>>,
}

impl ReplacementState {
    /// Gives `None` after the last step, and for any other strategy.
    pub fn canary_step(&self) -> Option<CanaryStep> {
        self.config.steps.get(self.rollout.step).copied()
    }

    /// Whether the next step depends on the two versions' requests.
    pub fn compares_versions(&self) -> bool {
        self.strategy == Strategy::Canary && self.phase == ReplacementPhase::Staged
    }

    pub(crate) fn thresholds(&self) -> Thresholds {
        self.config.thresholds.unwrap_or_default()
    }
}

/// The values of [`ReplacementStatus`] that a replacement has before it ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReplacementPhase {
    Submitted,
    Initializing,
    Staged,
    Promoting,
    Finalizing,
    Canceling,
}

impl ReplacementPhase {
    /// Gives `None` for a replacement that has ended.
    pub fn of(status: ReplacementStatus) -> Option<Self> {
        match status {
            ReplacementStatus::Submitted => Some(Self::Submitted),
            ReplacementStatus::Initializing => Some(Self::Initializing),
            ReplacementStatus::Staged => Some(Self::Staged),
            ReplacementStatus::Promoting => Some(Self::Promoting),
            ReplacementStatus::Finalizing => Some(Self::Finalizing),
            ReplacementStatus::Canceling => Some(Self::Canceling),
            ReplacementStatus::Completed | ReplacementStatus::Failed => None,
        }
    }

    pub fn status(self) -> ReplacementStatus {
        match self {
            Self::Submitted => ReplacementStatus::Submitted,
            Self::Initializing => ReplacementStatus::Initializing,
            Self::Staged => ReplacementStatus::Staged,
            Self::Promoting => ReplacementStatus::Promoting,
            Self::Finalizing => ReplacementStatus::Finalizing,
            Self::Canceling => ReplacementStatus::Canceling,
        }
    }

    /// Whether the candidate has passed its warm-up and has been given the traffic.
    pub(crate) fn is_past_switch(self) -> bool {
        matches!(self, Self::Promoting | Self::Finalizing)
    }
}
