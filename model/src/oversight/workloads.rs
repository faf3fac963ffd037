//! Any organization's workloads, as a platform admin sees them. Nothing here may carry a workload's logs,
//! variables or secrets.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    admission::queueing::HeldResources,
    api::{
        fault::{Faults, Path},
        filter::{Filter, check_search, trimmed},
    },
    artifact::ArtifactType,
    observability::metrics::ResourceSample,
    primitives::{
        id::{OrganizationId, WorkloadId},
        text::Name,
    },
    workload::status::{StatusFilter, WorkloadStatus},
};

const MAX_REASON_CHARS: usize = 500;

/// A workload's name, owners, size and use.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorkloadOverview {
    pub id: WorkloadId,
    pub name: Name,
    #[serde(rename = "type")]
    pub kind: ArtifactType,
    pub organization_id: OrganizationId,
    pub organization_name: Name,
    /// The usernames of its owners. With none, the organization's admins own it.
    pub owners: Vec<String>,
    pub status: WorkloadStatus,
    /// One word for why it has that status. The sentence is left out, because it can quote a container.
    pub reason: String,
    /// The queue that it is in, or else the one that it names.
    pub queue: Option<String>,
    pub cluster: Option<String>,
    pub nodes: Vec<String>,
    /// What it asks for. An array shows what one task asks for.
    pub requested: HeldResources,
    /// What it holds now. An array holds what its tasks do.
    pub held: HeldResources,
    /// What it used in the last few minutes, if that was measured.
    pub measured: Option<ResourceSample>,
    /// Its requests in the last five minutes.
    pub recent_requests: u64,
    /// How many of those got a status of 500 or above.
    pub recent_server_errors: u64,
    /// Since when it has held GPUs without using them. Null unless that was at least `idleMinutes` ago.
    pub idle_since: Option<DateTime<Utc>>,
    /// When the idle policy will stop it.
    pub idle_stop_at: Option<DateTime<Utc>>,
    pub created_at: DateTime<Utc>,
}

/// A workload is listed if it matches every filter.
#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(rename_all = "camelCase", default)]
#[into_params(parameter_in = Query)]
pub struct OverviewFilter {
    pub organization_id: Option<OrganizationId>,
    pub ids: Vec<WorkloadId>,
    /// Matches part of the name, ignoring case, or the whole id.
    #[param(max_length = 100)]
    #[serde(deserialize_with = "trimmed")]
    pub search: Option<String>,
    pub status: Vec<StatusFilter>,
    /// The id or username of an owner.
    pub owner: Option<String>,
    /// The queue that a workload is in, or else the one that it names.
    pub queue: Option<String>,
    /// A node on which the workload has a pod, or has been placed.
    pub node: Option<String>,
    pub holds_gpus: Option<bool>,
    /// Whether the workload has held GPUs without using them for `idleMinutes`.
    pub idle: Option<bool>,
    /// The default is 30, or the time after which the idle policy warns if that is shorter.
    pub idle_minutes: Option<u16>,
    /// Whether to list only the running services that have a high rate of server errors.
    pub failing_requests: bool,
    #[param(inline)]
    pub order_by: OverviewOrder,
}

impl Filter for OverviewFilter {
    fn check(&self, faults: &mut Faults) {
        check_search(self.search.as_deref(), faults);
    }
}

/// The sort order. A leading `-` means descending, and the default is newest first.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum OverviewOrder {
    Name,
    Status,
    Gpus,
    CreatedAt,
    #[serde(rename = "-name")]
    NameDescending,
    #[serde(rename = "-status")]
    StatusDescending,
    #[serde(rename = "-gpus")]
    GpusDescending,
    #[default]
    #[serde(rename = "-createdAt")]
    CreatedAtDescending,
}

impl std::fmt::Display for OverviewOrder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// A platform admin's stop of a workload.
#[derive(Debug, Deserialize, ToSchema)]
pub struct AdminStop {
    /// Why it is stopped. The workload's users see this, with the admin's name.
    #[schema(min_length = 1, max_length = 500)]
    pub reason: String,
}

impl AdminStop {
    pub fn check(&self, faults: &mut Faults) {
        match self.reason.trim().chars().count() {
            0 => faults.invalid(Path::of("reason"), "must not be empty"),
            length if length > MAX_REASON_CHARS => faults.invalid(
                Path::of("reason"),
                format!("has {length} characters; the limit is {MAX_REASON_CHARS}"),
            ),
            _ => {}
        }
    }
}
