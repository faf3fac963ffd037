//! A flavor is a kind of node.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{ClusterName, ResourceName, TopologyName};
use crate::{
    admission::PodDemand,
    api::fault::{Faults, Path},
    cluster::placement::{Placement, Taint, TaintEffect, check_labels, check_taints},
    primitives::{
        decimal::Decimal,
        text::{is_label_value, is_qualified_name},
    },
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Flavor {
    #[serde(skip_serializing_if = "ClusterName::is_default")]
    pub cluster: ClusterName,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub node_labels: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub node_taints: Vec<Taint>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tolerations: Vec<Toleration>,
    /// Whether the flavor's nodes are added on demand. `None` leaves that to the install's setting, or
    /// else to whether the cluster has an autoscaler.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub autoscaled: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub topology_name: Option<TopologyName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub price_per_hour: Option<Prices>,
}

/// What an hour of one GPU, one core and one GiB of memory costs, in the install's currency.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Prices {
    pub gpu: Decimal,
    pub cpu: Decimal,
    pub memory_gib: Decimal,
}

impl Prices {
    pub fn of(&self, resource: &ResourceName) -> Decimal {
        match &**resource {
            ResourceName::CPU => self.cpu,
            ResourceName::MEMORY => self.memory_gib,
            _ if resource.is_device() => self.gpu,
            _ => Decimal::default(),
        }
    }
}

/// A toleration, as in a Kubernetes pod.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Toleration {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub key: String,
    pub operator: TolerationOperator,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub value: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effect: Option<TaintEffect>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub toleration_seconds: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum TolerationOperator {
    #[default]
    Equal,
    Exists,
}

impl Flavor {
    /// Whether any of the pod's node groups is compatible with this flavor's node labels.
    pub fn matches(&self, placement: &Placement) -> bool {
        placement.groups.is_empty()
            || placement.groups.iter().any(|group| self.agrees_with(&group.labels))
    }

    pub fn agrees_with(&self, labels: &BTreeMap<String, String>) -> bool {
        self.node_labels.iter().all(|(key, own)| labels.get(key).is_none_or(|other| other == own))
    }

    pub fn selects(&self, node_labels: &BTreeMap<String, String>) -> bool {
        self.node_labels.iter().all(|(key, value)| node_labels.get(key) == Some(value))
    }

    pub fn tolerates(&self, taint: &Taint) -> bool {
        self.tolerations.iter().any(|toleration| toleration.covers(taint))
    }

    /// Returns a taint of the flavor's nodes that neither the flavor nor the pod tolerates.
    pub fn untolerated_taint(&self, demand: &PodDemand) -> Option<&Taint> {
        self.node_taints.iter().find(|taint| !demand.tolerates(taint) && !self.tolerates(taint))
    }

    pub(super) fn check(&self, at: &Path, faults: &mut Faults) {
        check_labels(&at.field("nodeLabels"), &self.node_labels, faults);
        check_taints(&at.field("nodeTaints"), &self.node_taints, faults);
        for (index, toleration) in self.tolerations.iter().enumerate() {
            if let Some(cause) = toleration.fault() {
                faults.invalid(at.field("tolerations").index(index), cause);
            }
        }
        if self.topology_name.is_some() && self.node_labels.is_empty() {
            faults.missing(at.field("nodeLabels"), "is required with topologyName");
        }
    }
}

impl Toleration {
    fn covers(&self, taint: &Taint) -> bool {
        (self.key.is_empty() || self.key == taint.key)
            && self.effect.is_none_or(|effect| effect == taint.effect)
            && (self.operator == TolerationOperator::Exists
                || self.value == taint.value.as_deref().unwrap_or_default())
    }

    /// Returns why Kubernetes would refuse a pod with this toleration, if it would.
    fn fault(&self) -> Option<&'static str> {
        use TolerationOperator::{Equal, Exists};
        match (self.operator, self.key.as_str(), self.value.as_str()) {
            (Equal, "", _) => Some("needs a key, or the operator Exists"),
            (Exists, _, value) if !value.is_empty() => {
                Some("cannot have a value with the operator Exists")
            }
            (_, key, value)
                if !(key.is_empty() || is_qualified_name(key)) || !is_label_value(value) =>
            {
                Some("is not a valid Kubernetes toleration")
            }
            _ if self.toleration_seconds.is_some()
                && self.effect != Some(TaintEffect::NoExecute) =>
            {
                Some("can have tolerationSeconds only with the effect NoExecute")
            }
            _ => None,
        }
    }
}
