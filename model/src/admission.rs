//! Whether a proton may take capacity, and the facts that decide it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    placement::{Placement, Taint},
    quantity::{Cpu, Memory},
    sizing::Resources,
};

/// Where a workload stands with admission.
#[derive(Debug, Serialize, ToSchema)]
pub struct Admission {
    pub state: AdmissionState,
    /// Why it waits, to be admitted or to be released.
    pub reasons: Vec<Reason>,
}

/// The state of a reservation. One that is `releasing` stays charged until its pods are gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "admission_state", rename_all = "lowercase")]
pub enum AdmissionState {
    Pending,
    Admitted,
    Releasing,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Reason {
    pub code: ReasonCode,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub enum ReasonCode {
    AwaitingScheduler,
    ClusterUnavailable,
    NoNodeFits,
    RequestsInFlight,
    PodsTerminating,
}

impl std::fmt::Display for ReasonCode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// What one pod needs from a node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PodShape {
    pub resources: Resources,
    /// The Kubernetes resource that its GPUs are, if it has any.
    pub gpu_resource: Option<String>,
    pub placement: Placement,
}

/// What a node offers to pods when it is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Node {
    pub name: String,
    pub cpu: Cpu,
    pub memory: Memory,
    /// Extended resources, such as `nvidia.com/gpu`.
    pub devices: BTreeMap<String, u32>,
    pub labels: BTreeMap<String, String>,
    pub taints: Vec<Taint>,
}

/// What the workers last learned about a cluster.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ClusterState {
    Unavailable { cause: String },
    Available { nodes: Vec<Node> },
}
