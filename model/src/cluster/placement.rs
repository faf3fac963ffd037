//! Node groups: which nodes a kind of GPU is on, and what keeps other pods off them.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{
    admission::queueing::RuntimeClassName,
    api::fault::{Fault, Faults, Path},
    artifact::build::Architecture,
    primitives::text::{Quoted, is_label_value, is_qualified_name},
};

/// The `nodeGroups` setting.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct NodeGroups {
    label_to_node_group_map: BTreeMap<String, GroupNames>,
    node_groups_by_name: BTreeMap<String, NodeGroup>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "must be a node group's name or a list of names")]
enum GroupNames {
    One(String),
    Several(Vec<String>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct NodeGroup {
    pub labels: BTreeMap<String, String>,
    pub taints: Vec<Taint>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runtime_class_name: Option<RuntimeClassName>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Taint {
    pub key: String,
    /// In a node group, a taint without a value matches that key with any value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    pub effect: TaintEffect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum TaintEffect {
    NoSchedule,
    PreferNoSchedule,
    NoExecute,
}

/// The node groups that a pod may run in. An empty list means any node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Placement {
    pub groups: Vec<NodeGroup>,
}

/// Formats the effect as Kubernetes spells it.
impl std::fmt::Display for TaintEffect {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

impl GroupNames {
    fn as_slice(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Several(names) => names,
        }
    }
}

impl NodeGroups {
    /// Returns the nodes that have a type of GPU, or `None` if the setting does not list that type.
    /// An install without node groups has one kind of GPU node, so any type may run on any node.
    pub fn placement(&self, gpu_type_label: Option<&str>) -> Option<Placement> {
        let Some(label) = gpu_type_label.filter(|_| !self.label_to_node_group_map.is_empty())
        else {
            return Some(Placement::default());
        };
        let names = self.label_to_node_group_map.get(label)?.as_slice();
        let groups = names.iter().filter_map(|name| self.node_groups_by_name.get(name)).cloned();
        Some(Placement { groups: groups.collect() })
    }

    pub fn check(&self, faults: &mut Faults) {
        for (label, names) in &self.label_to_node_group_map {
            let at = Path::of("labelToNodeGroupMap").field(label);
            if names.as_slice().is_empty() {
                faults.invalid(at.clone(), "must name at least one node group");
            }
            let groups =
                names.as_slice().iter().filter_map(|name| self.node_groups_by_name.get(name));
            if !groups.map(|group| &group.runtime_class_name).all_equal() {
                faults.invalid(
                    at.clone(),
                    "names groups with different runtimeClassNames, and a pod has only one",
                );
            }
            for name in names.as_slice() {
                if !self.node_groups_by_name.contains_key(name) {
                    let message =
                        format!("names {}, which is not in nodeGroupsByName", Quoted(name));
                    faults.push(Fault::not_found(at.clone(), message));
                }
            }
        }
        for (name, group) in &self.node_groups_by_name {
            group.check(&Path::of("nodeGroupsByName").field(name), faults);
        }
    }
}

impl NodeGroup {
    fn check(&self, at: &Path, faults: &mut Faults) {
        if self.labels.is_empty() {
            faults.missing(at.field("labels"), "must have a label that the group's nodes carry");
        }
        check_labels(&at.field("labels"), &self.labels, faults);
        check_taints(&at.field("taints"), &self.taints, faults);
    }
}

pub fn check_labels(at: &Path, labels: &BTreeMap<String, String>, faults: &mut Faults) {
    for (key, value) in labels {
        if value.contains('$') {
            let rule = "is not a valid Kubernetes label. If its $ marks a variable, fill that in first, as envsubst does";
            faults.invalid(at.field(key), rule);
        } else if !is_qualified_name(key) || !is_label_value(value) {
            faults.invalid(at.field(key), "is not a valid Kubernetes label");
        }
    }
}

pub(crate) fn check_taints(at: &Path, taints: &[Taint], faults: &mut Faults) {
    for (index, taint) in taints.iter().enumerate() {
        if !is_qualified_name(&taint.key) || !taint.value.as_deref().is_none_or(is_label_value) {
            faults.invalid(at.index(index), "is not a valid Kubernetes taint");
        }
    }
}

impl Placement {
    /// Narrows the placement to nodes of one architecture. Returns `None` if every group has another.
    pub fn on(mut self, architecture: Architecture) -> Option<Self> {
        if self.groups.is_empty() {
            self.groups.push(NodeGroup::default());
        }
        let name = architecture.to_string();
        self.groups.retain_mut(|group| {
            *group.labels.entry(Architecture::NODE_LABEL.into()).or_insert(name.clone()) == name
        });
        (!self.groups.is_empty()).then_some(self)
    }

    /// Returns the pod's RuntimeClass. Validation ensures that all groups of a GPU type have the
    /// same one.
    pub fn runtime_class(&self) -> Option<&str> {
        self.groups.first()?.runtime_class_name.as_deref()
    }

    /// The taints that the pod tolerates.
    pub fn tolerated(&self) -> impl Iterator<Item = &Taint> {
        self.groups.iter().flat_map(|group| &group.taints)
    }

    pub fn selects(&self, node_labels: &BTreeMap<String, String>) -> bool {
        let has_node = |group: &NodeGroup| {
            group.labels.iter().all(|(key, value)| node_labels.get(key) == Some(value))
        };
        self.groups.is_empty() || self.groups.iter().any(has_node)
    }

    pub fn tolerates(&self, taint: &Taint) -> bool {
        let value = taint.value.as_deref().unwrap_or_default();
        taint.effect == TaintEffect::PreferNoSchedule
            || self.tolerated().any(|own| {
                (&own.key, own.effect) == (&taint.key, taint.effect)
                    && own.value.as_deref().is_none_or(|own| own == value)
            })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::decode::{Dialect, from_value};

    fn groups(map: Value, pool: Value) -> NodeGroups {
        let value =
            json!({"labelToNodeGroupMap": map, "nodeGroupsByName": {"pool": pool}, "other": 1});
        from_value(&value, Dialect::FOREIGN).unwrap()
    }

    #[test]
    fn a_label_maps_to_one_group_or_a_list() {
        let setting =
            groups(json!({"l4": "pool", "a100": ["pool", "pool"]}), json!({"labels": {"a": "b"}}));
        let count = |label| setting.placement(label).map(|placement| placement.groups.len());
        assert_eq!(
            [None, Some("l4"), Some("a100"), Some("h100")].map(count),
            [Some(0), Some(1), Some(2), None]
        );
        assert_eq!(NodeGroups::default().placement(Some("h100")), Some(Placement::default()));
    }

    #[test]
    fn what_kubernetes_would_refuse_is_refused() {
        let good = json!({"labels": {"a": "b"}});
        let cases = [
            (json!({"l4": "nowhere"}), good.clone(), "labelToNodeGroupMap.l4"),
            (json!({"l4": []}), good, "labelToNodeGroupMap.l4"),
            (json!({}), json!({}), "nodeGroupsByName.pool.labels"),
            (json!({}), json!({"labels": {"a": "b c"}}), "nodeGroupsByName.pool.labels.a"),
            (
                json!({}),
                json!({"labels": {"a": "b"}, "taints": [{"key": "", "effect": "NoSchedule"}]}),
                "nodeGroupsByName.pool.taints[0]",
            ),
        ];
        for (map, pool, path) in cases {
            let faults = Faults::collect(|faults| groups(map, pool).check(faults)).unwrap_err();
            assert_eq!(
                faults.iter().map(|fault| fault.path.to_string()).collect::<Vec<_>>(),
                [path]
            );
        }
    }
}
