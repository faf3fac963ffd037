//! A workload's status, and the reason that always comes with it.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, de::value::StrDeserializer};
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{RefOr, Schema},
};

use crate::{
    observability::diagnosis::Cause,
    primitives::text::{Name, excerpt},
};

/// A workload goes `submitted`, `provisioning`, `launching`, `running`, `stopping`, `stopped`.
/// One that is `errored` keeps trying and may recover. One that is `interrupted` (preempted) or
/// `suspended` (its queue is held) returns by itself. Only jobs end `succeeded` or `failed`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "workload_status", rename_all = "lowercase")]
pub enum WorkloadStatus {
    Unknown,
    Submitted,
    Provisioning,
    Launching,
    Running,
    Errored,
    Suspended,
    Interrupted,
    Stopping,
    Stopped,
    Terminated,
    Succeeded,
    Failed,
}

impl WorkloadStatus {
    /// Whether its owner wants it to run.
    pub fn is_wanted(self) -> bool {
        !matches!(
            self,
            Self::Stopping | Self::Stopped | Self::Terminated | Self::Succeeded | Self::Failed
        )
    }
}

/// Shows the name that the API uses.
impl fmt::Display for WorkloadStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What a list can be filtered by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatusFilter {
    Is(WorkloadStatus),
    /// The vendor's tools use this word for a workload that is admitted, but not yet ready.
    Initializing,
}

impl StatusFilter {
    const INITIALIZING: &str = "initializing";

    pub fn statuses(&self) -> &[WorkloadStatus] {
        match self {
            Self::Is(status) => std::slice::from_ref(status),
            Self::Initializing => &[WorkloadStatus::Provisioning, WorkloadStatus::Launching],
        }
    }
}

impl<'de> Deserialize<'de> for StatusFilter {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match String::deserialize(deserializer)?.as_str() {
            Self::INITIALIZING => Ok(Self::Initializing),
            other => WorkloadStatus::deserialize(StrDeserializer::new(other)).map(Self::Is),
        }
    }
}

impl PartialSchema for StatusFilter {
    fn schema() -> RefOr<Schema> {
        let mut schema = WorkloadStatus::schema();
        if let RefOr::T(Schema::Object(statuses)) = &mut schema {
            statuses.enum_values.get_or_insert_default().push(Self::INITIALIZING.into());
            statuses.description = Some(
                "A workload's status, or `initializing` for both `provisioning` and `launching`."
                    .into(),
            );
        }
        schema
    }
}

impl ToSchema for StatusFilter {}

/// A status and why the workload has it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verdict {
    pub status: WorkloadStatus,
    /// This is one word, for programs. The set is open, since Kubernetes' own reasons pass through.
    pub reason: String,
    /// This is a sentence, for people.
    pub summary: String,
    /// What is wrong with its pods, if this verdict is about that.
    pub cause: Option<Cause>,
}

impl Verdict {
    /// The reason that a service gives while it is scaled to zero.
    pub const ASLEEP: &str = "ScaledToZero";

    pub fn new(status: WorkloadStatus, reason: &str, summary: impl AsRef<str>) -> Self {
        Self {
            status,
            reason: excerpt(reason, 100),
            summary: excerpt(summary.as_ref(), 2_000),
            cause: None,
        }
    }

    pub fn caused_by(self, cause: impl Into<Option<Cause>>) -> Self {
        Self { cause: cause.into(), ..self }
    }
}

/// A stop that the workload's users did not ask for. The workload shows it until it starts again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ForcedStop {
    pub cause: StopCause,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StopCause {
    StoppedByAdmin,
    Idle,
    BudgetExhausted,
}

impl fmt::Display for StopCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl ForcedStop {
    pub fn by_admin(admin: &Name, reason: &str) -> Self {
        let message = format!(
            "Stopped by the platform admin {}: {}",
            excerpt(admin.as_str(), 100),
            reason.trim()
        );
        Self { cause: StopCause::StoppedByAdmin, message }
    }

    /// Puts the cause into the verdict of a workload that is stopping or stopped.
    pub fn explain(&self, verdict: Verdict) -> Verdict {
        let Self { cause, message } = self;
        match verdict.status {
            WorkloadStatus::Stopped => Verdict::new(verdict.status, &cause.to_string(), message),
            WorkloadStatus::Stopping => {
                let full_stop = if message.ends_with(['.', '!', '?']) { "" } else { "." };
                Verdict { summary: format!("{message}{full_stop} {}", verdict.summary), ..verdict }
            }
            _ => verdict,
        }
    }
}

/// Why a workload or proton has its status.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct StatusSummary {
    #[schema(examples("CrashLoopBackOff"))]
    pub reason: String,
    pub summary: String,
    /// The last lines that a failing container wrote.
    pub log_tail: Vec<String>,
}
