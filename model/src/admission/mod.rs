//! The types of admission, which decides whether and where a proton may use capacity.

pub mod budget;
mod decision;
mod demand;
mod forecast;
mod inputs;
mod node;
pub mod queueing;
mod reason;
mod reservation;
mod service;
pub mod usage;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::{
    decision::*, demand::*, forecast::*, inputs::*, node::*, reason::*, reservation::*, service::*,
};
use crate::admission::queueing::{ClusterName, FlavorName, NodeName, QueueName};

/// A workload's admission state.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Admission {
    pub state: AdmissionState,
    /// The ClusterQueue that the workload waits in or is charged to. Null if no quota applies.
    pub queue: Option<QueueName>,
    /// The flavor that the workload runs on. With several resource groups, this is the flavor of
    /// its GPUs.
    pub flavor: Option<FlavorName>,
    /// The flavor of each resource.
    pub flavors: Flavors,
    pub cluster: Option<ClusterName>,
    /// The workload's position among those waiting in its queue; 1 is next.
    pub position: Option<u64>,
    pub priority: i32,
    /// How many replicas were admitted. With `minReplicaCount`, it may be fewer than were asked for.
    pub replica_count: Option<u32>,
    /// The node of each replica that Berth has placed. A job's are in the order of its ranks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub nodes: Vec<NodeName>,
    /// Why the workload is waiting to be admitted, to scale up, or to release its quota.
    #[serde(deserialize_with = "crate::decode::or_default")]
    pub reasons: Vec<Reason>,
}

/// The state of a reservation. One that is `releasing` stays charged until its pods are gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "admission_state", rename_all = "lowercase")]
pub enum AdmissionState {
    Pending,
    Admitted,
    Releasing,
}
