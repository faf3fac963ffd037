//! The answer to a dry run.

use serde::Serialize;
use utoipa::ToSchema;

use super::{EvictionReason, Flavors, Reason};
use crate::{
    id::WorkloadId,
    queueing::{FlavorName, QueueName},
};

/// What would become of a workload if it were created now. Nothing is reserved for it.
#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Forecast {
    /// At once, or as soon as those in `evictions` are gone.
    pub admitted: bool,
    pub queue: Option<QueueName>,
    pub flavor: Option<FlavorName>,
    pub flavors: Flavors,
    pub cluster: Option<String>,
    /// The id of the bundle that would size it.
    pub bundle: Option<String>,
    pub replica_count: Option<u32>,
    pub evictions: Vec<ForecastEviction>,
    /// What it would wait for.
    pub reasons: Vec<Reason>,
}

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ForecastEviction {
    /// Null for a workload of another organization.
    pub workload_id: Option<WorkloadId>,
    pub reason: EvictionReason,
}
