//! The scheduler's inputs other than reservations: configuration and cluster state. They seldom
//! change, so the scheduler reloads them only when their revision does.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    time::Duration,
};

use serde::{Deserialize, Serialize};

use super::{ClusterUse, Node, NodeAutoscaler, NodeCondition, OwnPods, Reason, ReasonCode};
use crate::{
    admission::{
        budget::Budget,
        queueing::{InstallConfig, NodeName, Selector},
        usage::UsageSample,
    },
    cluster::{
        ClusterMode, ClusterName, isolation::PolicyEnforcement, unknown_objects::UnknownPod,
    },
    oversight::budget::ExhaustedBudget,
    primitives::{id::OrganizationId, text::Name},
};

/// Kubernetes gives each namespace this label.
const NAME_LABEL: &str = "kubernetes.io/metadata.name";

#[derive(Clone, Debug, Default)]
pub struct SchedulerInputs {
    /// Increases whenever any other field changes, except `node_use` and `usage`.
    pub revision: i64,
    pub config: InstallConfig,
    /// The labels of each organization's namespace in the default cluster.
    pub labels: HashMap<OrganizationId, BTreeMap<String, String>>,
    pub organization_names: HashMap<OrganizationId, Name>,
    pub usage: UsageSample,
    pub clusters: BTreeMap<ClusterName, ClusterFacts>,
    /// A cluster is absent until its pods have been counted.
    pub node_use: BTreeMap<ClusterName, ClusterUse>,
    /// Pods that run without a reservation. Each is charged to the organization that owns its
    /// namespace.
    pub unknown_pods: Vec<(ClusterName, OrganizationId, UnknownPod)>,
    /// The organizations whose workloads are being stopped or deleted. Nothing is admitted for them.
    pub winding_down: HashSet<OrganizationId>,
    pub exhausted_budgets: Vec<ExhaustedBudget>,
}

impl SchedulerInputs {
    /// Whether a queue's `namespaceSelector` lets the organization in. Manifests call a namespace by its
    /// organization's name, and take its labels from its `Namespace` document, so those count too.
    pub fn is_selected(&self, organization: OrganizationId, selector: &Selector) -> bool {
        if selector.is_empty() {
            return true;
        }
        let declared = self.config.namespace(organization).map(|namespace| &namespace.labels);
        let (live, name) =
            (self.labels.get(&organization), self.organization_names.get(&organization));
        selector.matches(|key| {
            let value = [live, declared].into_iter().flatten().find_map(|labels| labels.get(key));
            let alias = name.filter(|_| key == NAME_LABEL).map(Name::as_str);
            value.map(String::as_str).into_iter().chain(alias)
        })
    }

    /// Returns Berth's pods on cordoned nodes, leaving out Deployments that have only terminating ones there.
    pub fn pods_on_cordoned_nodes(&self) -> impl Iterator<Item = (&NodeName, &OwnPods)> {
        self.node_use.iter().flat_map(|(cluster, uses)| {
            let nodes = match self.clusters.get(cluster).and_then(|facts| facts.state.as_ref()) {
                Some(ClusterState::Available { nodes, .. }) => nodes.as_slice(),
                _ => &[],
            };
            let cordoned = nodes.iter().filter(|node| node.condition == NodeCondition::Cordoned);
            cordoned.flat_map(|node| {
                let own = uses.get(&node.name).into_iter().flat_map(|used| &used.own);
                own.filter(|pods| pods.running > 0).map(|pods| (&node.name, pods))
            })
        })
    }
}

#[derive(Clone, Debug, Default)]
pub struct ClusterFacts {
    /// `None` until a worker has checked the cluster.
    pub state: Option<ClusterState>,
    pub mode: ClusterMode,
    pub is_lost: bool,
    /// How many workloads were requeued while the cluster was lost. Their old pods may still be
    /// running here, although their quota has been released.
    pub stale_copies: u64,
    /// The budget of each organization whose namespace in this cluster restricts its pods.
    pub budgets: HashMap<OrganizationId, Budget>,
    pub enforcement: PolicyEnforcement,
    /// The one organization that may use the cluster while it is not known to enforce
    /// NetworkPolicies.
    pub first_tenant: Option<OrganizationId>,
}

impl ClusterFacts {
    pub fn with_nodes(nodes: Vec<Node>) -> Self {
        Self { state: Some(ClusterState::Available { nodes, autoscaler: None }), ..Self::default() }
    }

    /// Returns why the cluster accepts no new work, or `None` if it does.
    pub fn closed_reason(&self, name: &ClusterName) -> Option<Reason> {
        use ReasonCode::{AwaitingScheduler, ClusterCordoned, ClusterUnavailable};
        let reason =
            match (self.mode, &self.state, self.stale_copies) {
                (ClusterMode::Cordoned | ClusterMode::Draining, ..) => {
                    ClusterCordoned.because(format!("An admin has cordoned the cluster {name}."))
                }
                (_, None, _) => AwaitingScheduler
                    .because(format!("No worker has checked the cluster {name} yet.")),
                (_, Some(ClusterState::Unavailable { cause }), _) => ClusterUnavailable
                    .because(format!("The cluster {name} cannot be reached: {cause}")),
                (.., copies @ 1..) => ClusterUnavailable.because(format!(
                    "The cluster {name} has {copies} stale copies of workloads that moved \
                 elsewhere. It accepts new work once they are removed."
                )),
                _ => return None,
            };
        Some(Reason { cluster: Some(name.clone()), ..reason })
    }
}

/// The install's settings that affect admission.
#[derive(Clone, Copy, Debug)]
pub struct AdmissionSettings {
    /// Whether nodes are added on demand. `None` goes by whether each cluster has an autoscaler.
    pub nodes_are_autoscaled: Option<bool>,
    /// Makes an organization that has no queue wait, instead of running without quota.
    pub requires_queue: bool,
    /// Lets organizations share a cluster only if it enforces NetworkPolicies.
    pub requires_isolation: bool,
    /// How long a drain waits for a service that finds no room to move to.
    pub move_timeout: Duration,
    /// How many replicas each cluster may move in an hour to make room for others.
    pub max_moves_per_hour: u32,
}

impl AdmissionSettings {
    pub const DEFAULT_MOVE_TIMEOUT_SECONDS: u32 = 300;
    pub const DEFAULT_MOVES_PER_HOUR: u32 = 30;
}

impl Default for AdmissionSettings {
    fn default() -> Self {
        Self {
            nodes_are_autoscaled: None,
            requires_queue: false,
            requires_isolation: false,
            move_timeout: Duration::from_secs(Self::DEFAULT_MOVE_TIMEOUT_SECONDS.into()),
            max_moves_per_hour: Self::DEFAULT_MOVES_PER_HOUR,
        }
    }
}

/// What the workers last learned about a cluster.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ClusterState {
    Unavailable { cause: String },
    Available { nodes: Vec<Node>, autoscaler: Option<NodeAutoscaler> },
}

impl ClusterState {
    pub fn autoscaler(&self) -> Option<NodeAutoscaler> {
        match self {
            Self::Available { autoscaler, .. } => *autoscaler,
            Self::Unavailable { .. } => None,
        }
    }
}
