//! All that admission depends on besides the reservations. It seldom changes.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use crate::{
    budget::Budget,
    id::OrganizationId,
    placement::Taint,
    quantity::{Cpu, Memory},
    queueing::Config,
};

#[derive(Clone, Debug, Default)]
pub struct Circumstances {
    /// Grows with each change of the rest.
    pub revision: i64,
    pub config: Config,
    /// Of each organization's namespace.
    pub labels: HashMap<OrganizationId, BTreeMap<String, String>>,
    /// Of the organizations whose namespace holds anything back.
    pub budgets: HashMap<OrganizationId, Budget>,
    /// `None` until a worker has looked.
    pub cluster: Option<ClusterState>,
}

/// The install's settings that bear on admission.
#[derive(Clone, Copy, Debug, Default)]
pub struct AdmissionSettings {
    /// The cluster adds nodes on demand, so the present ones say nothing about what can run.
    pub nodes_are_autoscaled: bool,
    /// An organization without a queue waits, rather than running without quota.
    pub requires_queue: bool,
}

/// What the workers last learned about a cluster.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ClusterState {
    Unavailable { cause: String },
    Available { nodes: Vec<Node> },
}

/// What a node offers to pods when it is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Node {
    pub name: String,
    pub cpu: Cpu,
    pub memory: Memory,
    #[serde(default)]
    pub storage: Memory,
    /// Extended resources, such as `nvidia.com/gpu`.
    pub devices: BTreeMap<String, u32>,
    pub labels: BTreeMap<String, String>,
    pub taints: Vec<Taint>,
}
