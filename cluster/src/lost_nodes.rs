//! Terminating pods whose nodes will not confirm that they have ended.

use std::collections::BTreeSet;

use chrono::{DateTime, TimeDelta, Utc};
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::{Api, ResourceExt, api::ListParams};

use crate::{
    Cluster, LiveObjects, Result,
    pods::{self, node_of},
};

/// Most pods terminate faster than this, so their nodes need not be checked.
const NORMAL_TERMINATION: TimeDelta = TimeDelta::seconds(4);

/// A terminating pod on a node that is not ready, or that no longer exists.
#[derive(Clone, Debug)]
pub struct LostPod {
    pub name: String,
    pub node: String,
    pub deleted_at: DateTime<Utc>,
    pub grace_ends_at: DateTime<Utc>,
}

impl LiveObjects {
    pub(crate) fn lost_node_of<'a>(&self, pod: &'a Pod) -> Option<&'a str> {
        node_of(pod).filter(|node| pods::holds_node(pod) && self.lost_nodes.contains(*node))
    }

    pub fn lost_pods(&self) -> Vec<LostPod> {
        let lost = |pod: &Pod| {
            Some(LostPod {
                name: pod.name_any(),
                node: self.lost_node_of(pod)?.into(),
                deleted_at: pods::deleted_at(pod)?,
                grace_ends_at: pods::time(pod.metadata.deletion_timestamp.clone())?,
            })
        };
        self.pods.iter().filter_map(lost).collect()
    }
}

impl Cluster {
    pub(crate) async fn read_lost_nodes(&self, pods: &[Pod]) -> Result<BTreeSet<String>> {
        let is_slow = |pod: &&Pod| {
            pods::holds_node(pod)
                && pods::deleted_at(pod).is_some_and(|at| Utc::now() - at > NORMAL_TERMINATION)
        };
        self.lost_among(pods.iter().filter(is_slow).filter_map(node_of).collect()).await
    }

    /// Returns those of the pods whose nodes are not ready or no longer exist.
    pub async fn on_lost_nodes<'a>(&self, pods: &[&'a Pod]) -> Result<Vec<&'a Pod>> {
        let lost = self.lost_among(pods.iter().copied().filter_map(node_of).collect()).await?;
        Ok(pods
            .iter()
            .copied()
            .filter(|pod| node_of(pod).is_some_and(|node| lost.contains(node)))
            .collect())
    }

    async fn lost_among(&self, nodes: BTreeSet<&str>) -> Result<BTreeSet<String>> {
        let mut lost = BTreeSet::new();
        for name in nodes {
            // The workers may list nodes, but not get one.
            let params = ListParams::default().fields(&format!("metadata.name={name}"));
            if !Api::<Node>::all(self.client.clone()).list(&params).await?.iter().any(is_ready) {
                lost.insert(name.to_owned());
            }
        }
        Ok(lost)
    }
}

fn is_ready(node: &Node) -> bool {
    let mut conditions = node.status.iter().flat_map(|status| status.conditions.iter().flatten());
    conditions.any(|each| each.type_ == "Ready" && each.status == "True")
}
