//! Checks that a pod fits on some node. A pod that is too large even for an empty node would never
//! start, so it is not admitted.

use berth_model::{
    admission::{
        ClusterState, DisplayAmount, Node, PodDemand, Reason, ReasonCode,
        queueing::{ClusterName, Flavor, FlavorName, ResourceName},
    },
    cluster::placement::Taint,
};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use crate::{Snapshot, placement::GangRequest};

pub struct Nodes<'a> {
    /// A cluster is absent if it has no nodes at all, and Kubernetes then decides what fits.
    by_cluster: HashMap<&'a ClusterName, &'a [Node]>,
    /// The clusters that add nodes on demand, unless a flavor says otherwise.
    autoscaled: HashSet<&'a ClusterName>,
    known: HashMap<(&'a PodDemand, &'a FlavorName), Option<Reason>>,
}

impl<'a> Nodes<'a> {
    pub fn new(snapshot: &Snapshot<'a>) -> Self {
        let (mut by_cluster, mut autoscaled) = (HashMap::default(), HashSet::default());
        for (name, facts) in &snapshot.inputs.clusters {
            let Some(ClusterState::Available { nodes, autoscaler }) = &facts.state else {
                continue;
            };
            by_cluster.extend((!nodes.is_empty()).then_some((name, nodes.as_slice())));
            let is_autoscaled =
                snapshot.settings.nodes_are_autoscaled.unwrap_or(autoscaler.is_some());
            autoscaled.extend(is_autoscaled.then_some(name));
        }
        Self { by_cluster, autoscaled, known: HashMap::default() }
    }

    /// Whether pods that fit no present node should start as pending pods, so that nodes are added. They
    /// should not if kube-scheduler would then split a slice, or leave the domain of their placed peers.
    pub fn may_add_for(
        &self,
        GangRequest { reservation, cluster, flavors, peers, .. }: GangRequest,
    ) -> bool {
        let asked = reservation.scheduling.topology.as_ref();
        asked.is_none_or(|it| {
            it.pods_per_slice() == 1 && (it.required.is_none() || peers.is_empty())
        }) && self.is_autoscaled(cluster, flavors.iter().map(|(_, flavor)| *flavor))
    }

    fn is_autoscaled<'f>(
        &self,
        cluster: &ClusterName,
        flavors: impl Iterator<Item = &'f Flavor>,
    ) -> bool {
        let stated = flavors.filter_map(|flavor| flavor.autoscaled).max();
        stated.unwrap_or_else(|| self.autoscaled.contains(cluster))
    }

    /// A cached form of [`Self::misfit`] for a single flavor, since many queues ask the same
    /// question.
    pub fn cached_misfit(
        &mut self,
        demand: &'a PodDemand,
        name: &'a FlavorName,
        flavor: &Flavor,
    ) -> Option<Reason> {
        if self.by_cluster.is_empty() {
            return None;
        }
        if let Some(known) = self.known.get(&(demand, name)) {
            return known.clone();
        }
        let misfit = self.misfit(demand, &[(name, flavor)], &[]);
        self.known.insert((demand, name), misfit.clone());
        misfit
    }

    /// Returns why no node fits the pod on the `chosen` flavors, whichever of the `undecided`
    /// flavors it also gets.
    pub fn misfit(
        &self,
        demand: &PodDemand,
        chosen: &[(&FlavorName, &Flavor)],
        undecided: &[&Flavor],
    ) -> Option<Reason> {
        let flavors = chosen.iter().map(|(_, flavor)| *flavor);
        let all_flavors = flavors.clone().chain(undecided.iter().copied());
        let cluster =
            chosen.first().map_or(ClusterName::default_ref(), |(_, flavor)| &flavor.cluster);
        let nodes = *self.by_cluster.get(cluster)?;
        if self.is_autoscaled(cluster, all_flavors.clone()) {
            return None;
        }
        let is_selected = |node: &&Node| {
            demand.placement.selects(&node.labels)
                && flavors.clone().all(|flavor| flavor.selects(&node.labels))
        };
        let is_tolerated = |taint: &Taint| {
            demand.tolerates(taint) || all_flavors.clone().any(|flavor| flavor.tolerates(taint))
        };
        let selected = nodes.iter().filter(is_selected);
        let usable = selected.clone().filter(|node| node.taints.iter().all(is_tolerated));
        let holds_it = |node: &Node| {
            demand.node_requests().all(|(resource, amount)| amount <= node.capacity(resource))
        };
        if usable.clone().any(holds_it) {
            return None;
        }

        let rooms = |node: &'a Node| {
            demand
                .node_requests()
                .map(move |(resource, _)| DisplayAmount(resource, node.capacity(resource)))
        };
        let size = |node: &&'a Node| {
            (
                rooms(node).filter(|room| room.0.is_device()).map(|room| room.1).max(),
                node.capacity(ResourceName::CPU),
                node.capacity(ResourceName::MEMORY),
            )
        };
        let cause = match (usable.max_by_key(size), selected.count()) {
            (Some(node), _) => format!(
                "the largest node that it may use, {}, has {}",
                node.name,
                rooms(node).join(", ")
            ),
            (None, 0) => {
                format!("none of the {} nodes has the labels that it must run on", nodes.len())
            }
            (None, count) => {
                format!("all {count} nodes that it may use have taints that it does not tolerate")
            }
        };
        let needs = demand
            .node_requests()
            .map(|(resource, amount)| DisplayAmount(resource, amount))
            .join(", ");
        let on: String = chosen.iter().map(|(name, _)| format!(" on the flavor {name}")).collect();
        Some(ReasonCode::NoNodeFits.because(format!("A replica needs {needs}{on}, and {cause}.")))
    }
}
