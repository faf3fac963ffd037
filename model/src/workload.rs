//! A workload is a lasting identity and address for something that runs.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    admission::Admission,
    artifact::{ArtifactInput, ArtifactStatus, ArtifactSummary, ArtifactType},
    decode::Ignored,
    fault::{Fault, Faults, Path},
    id::{ArtifactId, ProtonId, RepositoryId, WorkloadId},
    identity::{Permission, Tag, UserSummary},
    runtime::Runtime,
    status::{StatusSummary, WorkloadStatus},
    text::{Description, Name},
};

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type,
)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "importance", rename_all = "lowercase")]
pub enum Importance {
    #[default]
    Low,
    Moderate,
    High,
    Critical,
}

/// Its artifact, runtime and status are those of the active proton.
#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Workload {
    pub id: WorkloadId,
    pub name: Name,
    pub description: Description,
    #[serde(rename = "type")]
    pub kind: ArtifactType,
    pub importance: Importance,
    pub status: WorkloadStatus,
    pub status_details: StatusSummary,
    /// Null while it is stopped.
    pub admission: Option<Admission>,
    pub artifact_id: ArtifactId,
    pub artifact: ArtifactSummary,
    pub proton_id: ProtonId,
    /// Requests to this address and below it, with an API key, reach a ready replica.
    pub endpoint: String,
    pub runtime: Runtime,
    pub creator: Option<UserSummary>,
    pub owners: Vec<UserSummary>,
    pub permissions: Vec<Permission>,
    pub tags: Vec<Tag>,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
}

/// Give either `artifact` or `artifactId`.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorkloadInput {
    pub name: Name,
    #[serde(default)]
    pub description: Description,
    #[serde(default)]
    pub importance: Importance,
    pub artifact_id: Option<ArtifactId>,
    pub artifact: Option<ArtifactInput>,
    #[serde(default)]
    pub runtime: Runtime,
    /// Accepted and dropped: Berth has no use cases.
    #[serde(default)]
    #[schema(value_type = Option<String>)]
    pub use_case_id: Ignored,
}

#[derive(Clone, Copy, Debug)]
pub enum ArtifactChoice<'a> {
    Existing(ArtifactId),
    Inline(&'a ArtifactInput),
}

impl WorkloadInput {
    pub fn artifact_choice(&self) -> Result<ArtifactChoice<'_>, Fault> {
        let at = Path::of("artifactId");
        match (self.artifact_id, &self.artifact) {
            (Some(id), None) => Ok(ArtifactChoice::Existing(id)),
            (None, Some(artifact)) => Ok(ArtifactChoice::Inline(artifact)),
            (Some(_), Some(_)) => Err(Fault::invalid(at, "cannot be given together with artifact")),
            (None, None) => Err(Fault::missing(at, "is required unless artifact is given")),
        }
    }
}

/// What is omitted stays as it is. Nothing restarts.
#[derive(Debug, Deserialize, ToSchema)]
pub struct WorkloadPatch {
    pub name: Option<Name>,
    pub description: Option<Description>,
    pub importance: Option<Importance>,
}

/// The answer to a start or a stop.
#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Acknowledgement {
    /// What happened, in words.
    pub status: String,
    pub workload_id: WorkloadId,
    /// The address to poll.
    pub track_via: String,
}

/// A workload is listed if it passes every filter. A filter that repeats takes any of its values.
#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(rename_all = "camelCase", default)]
#[into_params(parameter_in = Query)]
pub struct WorkloadFilter {
    /// Part of the name or the description, in any case, or the whole id.
    #[param(max_length = 100)]
    pub search: Option<String>,
    /// The creator's id or username.
    pub created_by: Option<String>,
    pub ids: Vec<WorkloadId>,
    pub status: Vec<WorkloadStatus>,
    pub artifact_status: Vec<ArtifactStatus>,
    pub importance: Vec<Importance>,
    pub artifact_id: Option<ArtifactId>,
    pub repository_id: Option<RepositoryId>,
    /// Matches nothing, since workloads have no tags.
    pub tag_keys: Vec<String>,
    /// Matches nothing, since workloads have no tags.
    pub tag_values: Vec<String>,
    /// Matches nothing, since Berth has no enclaves.
    pub enclave: Option<String>,
    /// Accepted and dropped: Berth keeps no request statistics.
    pub service_stats: Option<bool>,
    #[param(inline)]
    pub order_by: WorkloadOrder,
}

impl WorkloadFilter {
    const MAX_SEARCH_CHARS: usize = 100;

    pub fn check(&self, faults: &mut Faults) {
        let length = self.search.as_ref().map_or(0, |search| search.chars().count());
        if length > Self::MAX_SEARCH_CHARS {
            let message =
                format!("has {length} characters; the limit is {}", Self::MAX_SEARCH_CHARS);
            faults.invalid(Path::of("search"), message);
        }
    }

    /// Whether it asks for something that no workload has.
    pub fn excludes_all(&self) -> bool {
        !self.tag_keys.is_empty() || !self.tag_values.is_empty() || self.enclave.is_some()
    }
}

/// A leading `-` descends. The default is newest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum WorkloadOrder {
    Name,
    CreatedAt,
    UpdatedAt,
    Status,
    Importance,
    #[serde(rename = "-name")]
    NameDescending,
    #[default]
    #[serde(rename = "-createdAt")]
    CreatedAtDescending,
    #[serde(rename = "-updatedAt")]
    UpdatedAtDescending,
    #[serde(rename = "-status")]
    StatusDescending,
    #[serde(rename = "-importance")]
    ImportanceDescending,
}

/// As on the wire.
impl std::fmt::Display for WorkloadOrder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// The scheme, host and port that the client called. Every link in an answer starts with it.
#[derive(Clone, Debug)]
pub struct Origin(pub String);

/// Below this path, the gateway answers.
pub const ENDPOINTS_PATH: &str = "/api/v2/endpoints/workloads";

impl Origin {
    pub fn endpoint(&self, workload: WorkloadId) -> String {
        format!("{}{ENDPOINTS_PATH}/{workload}/", self.0)
    }

    pub fn workload(&self, workload: WorkloadId) -> String {
        format!("{}/api/v2/workloads/{workload}/", self.0)
    }
}
