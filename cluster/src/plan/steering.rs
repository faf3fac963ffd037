//! What a pod template says about nodes, so that pods land where Berth has placed them.
//!
//! New pods carry a scheduling gate, which [`super::seating`] lifts. Once all of a service's pods have their
//! nodes, its template drops the gate and names those nodes. A pod that dies then comes back even while no
//! worker runs, and never outside of the service's nodes.

use std::collections::BTreeSet;

use berth_model::admission::queueing::NodeName;
use itertools::Itertools;
use k8s_openapi::api::core::v1::{
    Affinity, NodeSelector, NodeSelectorRequirement, NodeSelectorTerm, PodSchedulingGate, PodSpec,
};
use sha2::{Digest, Sha256};

pub(super) const GATE: &str = "berth/placement";

#[derive(Debug, PartialEq)]
pub(super) enum Steering<'a> {
    /// kube-scheduler chooses.
    Free,
    Gated,
    Confined(BTreeSet<&'a NodeName>),
}

impl<'a> Steering<'a> {
    pub fn for_new_pods(nodes: &[Option<NodeName>]) -> Self {
        if nodes.iter().any(Option::is_some) { Self::Gated } else { Self::Free }
    }

    /// Tells this steering from any other, without comparing templates that a webhook may have changed.
    pub fn annotation(&self) -> Option<String> {
        match self {
            Self::Free => None,
            Self::Gated => Some("gated".into()),
            Self::Confined(nodes) => {
                Some(hex::encode(Sha256::digest(nodes.iter().join(",")).split_at(8).0))
            }
        }
    }

    pub fn apply(&self, pod: &mut PodSpec) {
        match self {
            Self::Free => {}
            Self::Gated => {
                pod.scheduling_gates = Some(vec![PodSchedulingGate { name: GATE.into() }])
            }
            Self::Confined(nodes) => {
                let term = |node: &&NodeName| NodeSelectorTerm {
                    match_fields: Some(vec![is_node(node)]),
                    match_expressions: None,
                };
                required_nodes(pod.affinity.get_or_insert_default()).node_selector_terms =
                    nodes.iter().map(term).collect();
            }
        }
    }
}

/// Returns the pod's affinity, narrowed to one node. Kubernetes lets a gated pod's terms only grow.
pub(super) fn narrowed(pod: &PodSpec, node: &NodeName) -> Affinity {
    let mut affinity = pod.affinity.clone().unwrap_or_default();
    let terms = &mut required_nodes(&mut affinity).node_selector_terms;
    terms.resize_with(terms.len().max(1), Default::default);
    terms.iter_mut().for_each(|term| term.match_fields.get_or_insert_default().push(is_node(node)));
    affinity
}

pub(super) fn is_gated(pod: &PodSpec) -> bool {
    pod.scheduling_gates.iter().flatten().any(|gate| gate.name == GATE)
}

pub(super) fn names_nodes(pod: &PodSpec) -> bool {
    let nodes = pod.affinity.iter().flat_map(|affinity| &affinity.node_affinity);
    let required =
        nodes.flat_map(|nodes| &nodes.required_during_scheduling_ignored_during_execution);
    required
        .flat_map(|selector| &selector.node_selector_terms)
        .any(|term| term.match_fields.is_some())
}

/// Makes one template steer its pods as another does.
pub(crate) fn copy(from: &PodSpec, to: &mut PodSpec) {
    if [from, to].into_iter().any(|pod| is_gated(pod) || names_nodes(pod)) {
        (to.scheduling_gates, to.affinity) = (from.scheduling_gates.clone(), from.affinity.clone());
    }
}

fn required_nodes(affinity: &mut Affinity) -> &mut NodeSelector {
    let nodes = affinity.node_affinity.get_or_insert_default();
    nodes.required_during_scheduling_ignored_during_execution.get_or_insert_default()
}

/// This matches the node's name, since its hostname label need not be the same, or unique.
fn is_node(node: &NodeName) -> NodeSelectorRequirement {
    NodeSelectorRequirement {
        key: "metadata.name".into(),
        operator: "In".into(),
        values: Some(vec![node.to_string()]),
    }
}
