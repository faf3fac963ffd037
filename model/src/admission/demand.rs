//! The resources that a pod requests, in the forms that admission needs.

use std::{
    collections::{BTreeMap, HashSet},
    fmt,
    sync::Arc,
};

use serde::{Deserialize, Serialize};

use crate::{
    admission::{
        budget::{Amounts, Requirements},
        queueing::{Amount, ResourceName},
    },
    cluster::{
        ClusterName,
        placement::{Placement, Taint, TaintEffect},
    },
    runtime::sizing::Resources,
};

/// What one pod needs from a node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PodShape {
    pub resources: Resources,
    /// The Kubernetes resource name of the pod's GPUs, if it has any.
    pub gpu_resource: Option<String>,
    /// What the bundle requests beside CPU, memory and GPUs, in bytes or devices.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub extra_resources: BTreeMap<ResourceName, u64>,
    pub placement: Placement,
    /// The only cluster in which it can run, because of its enclave or its volumes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster: Option<ClusterName>,
    /// Each container's requests and limits as sent to Kubernetes, in the artifact's order.
    pub containers: Vec<Requirements>,
}

/// A pod as admission sees it: amounts of named resources, and the nodes that it may use.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PodDemand {
    /// Holds no zero amounts.
    requests: Vec<(ResourceName, Amount)>,
    /// Further resources, such as RDMA devices. A queue charges for those that it covers.
    extras: Vec<(ResourceName, Amount)>,
    pub placement: Placement,
    pub cluster: Option<ClusterName>,
    /// Each container's requests and limits, which a namespace's budget is checked against.
    pub containers: Vec<Requirements>,
}

impl PodDemand {
    pub fn new(
        requests: impl IntoIterator<Item = (ResourceName, Amount)>,
        placement: Placement,
    ) -> Self {
        let is_request = |(resource, amount): &(ResourceName, Amount)| {
            *amount > Amount::ZERO && **resource != *ResourceName::PODS
        };
        Self {
            requests: requests.into_iter().filter(is_request).collect(),
            extras: Vec::new(),
            placement,
            cluster: None,
            containers: Vec::new(),
        }
    }

    pub fn requests(&self) -> &[(ResourceName, Amount)] {
        &self.requests
    }

    /// Returns what the pod needs from its node: its requests, plus scratch space, which queues do
    /// not charge for.
    pub fn node_requests(&self) -> impl Iterator<Item = (&ResourceName, Amount)> + Clone {
        let scratch = self
            .containers
            .iter()
            .filter_map(|each| each.requests.get_key_value(ResourceName::STORAGE));
        self.requests
            .iter()
            .chain(&self.extras)
            .map(|(name, amount)| (name, amount))
            .chain(scratch)
            .map(|(name, amount)| (name, *amount))
    }

    /// Returns [`Self::node_requests`] with the pod's own place among the node's `pods`.
    pub fn node_amounts(&self) -> Amounts {
        let requests = self.node_requests().map(|(resource, amount)| (resource.clone(), amount));
        requests.chain([(ResourceName::pods(), Amount::ONE)]).collect()
    }

    pub fn devices(&self) -> impl Iterator<Item = &ResourceName> {
        let requested = self.requests.iter().chain(&self.extras).map(|(resource, _)| resource);
        requested.filter(|resource| resource.is_device())
    }

    /// A pod tolerates its node groups' taints and, as Kubernetes' ExtendedResourceToleration has it,
    /// those that are named after its devices.
    pub fn tolerates(&self, taint: &Taint) -> bool {
        self.placement.tolerates(taint)
            || (taint.effect == TaintEffect::NoSchedule
                && self.devices().any(|device| **device == *taint.key))
    }

    /// Returns how much of `resource` one pod is charged, if its queue covers that resource.
    pub fn of(&self, resource: &str) -> Option<Amount> {
        let requested =
            self.requests.iter().chain(&self.extras).find(|(name, _)| **name == *resource);
        requested
            .map(|(_, amount)| *amount)
            .or((resource == ResourceName::PODS).then_some(Amount::ONE))
    }
}

impl From<PodShape> for PodDemand {
    fn from(shape: PodShape) -> Self {
        let PodShape { resources, gpu_resource, extra_resources, placement, cluster, containers } =
            shape;
        let gpus = gpu_resource.map(|name| (name, Amount::whole(resources.gpus.into())));
        let plain = [
            (ResourceName::CPU.into(), resources.cpu.into()),
            (ResourceName::MEMORY.into(), resources.memory.into()),
        ];
        let named = plain
            .into_iter()
            .chain(gpus)
            .filter_map(|(name, amount)| Some((name.try_into().ok()?, amount)));
        let extras = extra_resources.into_iter().map(|(name, units)| (name, Amount::whole(units)));
        Self { containers, cluster, extras: extras.collect(), ..Self::new(named, placement) }
    }
}

/// Formats an amount for a message: `2 CPU`, `4Gi of memory`, `1 GPU (nvidia.com/gpu)`.
pub struct DisplayAmount<'a>(pub &'a ResourceName, pub Amount);

impl fmt::Display for DisplayAmount<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(resource, amount) = *self;
        match &**resource {
            ResourceName::CPU => write!(f, "{amount} CPU"),
            ResourceName::PODS => write!(f, "{amount} pods"),
            _ if resource.is_gpu() => write!(f, "{amount} GPU ({resource})"),
            _ => write!(f, "{amount} of {resource}"),
        }
    }
}

/// Interns lists of sizes, so that equal lists share one allocation. The scheduler can then compare
/// pointers to see that an identical request has already failed. This affects only speed.
#[derive(Debug, Default)]
pub struct SizePool {
    known: HashSet<Arc<[PodDemand]>>,
    prune_at: usize,
}

impl SizePool {
    pub fn share(&mut self, sizes: Vec<PodDemand>) -> Arc<[PodDemand]> {
        if let Some(known) = self.known.get(sizes.as_slice()) {
            return Arc::clone(known);
        }
        if self.known.len() >= self.prune_at {
            self.known.retain(|known| Arc::strong_count(known) > 1);
            self.prune_at = 2 * self.known.len();
        }
        let shared = Arc::from(sizes);
        self.known.insert(Arc::clone(&shared));
        shared
    }
}
