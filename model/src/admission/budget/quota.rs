//! Kubernetes' ResourceQuota: how much a namespace's pods may have together.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize};

use super::{Amounts, Requirements, pod::POD_OBJECTS};
use crate::{
    admission::queueing::{Amount, QuotaAmount, ResourceName},
    api::fault::{Faults, Path},
};

/// The standard quota entries that count what pods request.
const POD_ENTRIES: [&str; 7] =
    ["pods", "cpu", "memory", "requests.cpu", "requests.memory", "limits.cpu", "limits.memory"];
const STORAGE_ENTRIES: [&str; 4] = [
    "ephemeral-storage",
    "requests.ephemeral-storage",
    "limits.ephemeral-storage",
    "requests.storage",
];
const OBJECT_COUNT_ENTRIES: [&str; 8] = [
    "configmaps",
    "persistentvolumeclaims",
    "replicationcontrollers",
    "resourcequotas",
    "secrets",
    "services",
    "services.loadbalancers",
    "services.nodeports",
];

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ResourceQuota {
    #[serde(deserialize_with = "capped")]
    pub hard: Amounts,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub scopes: Vec<QuotaScope>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope_selector: Option<ScopeSelector>,
}

fn capped<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Amounts, D::Error> {
    let given = BTreeMap::<ResourceName, QuotaAmount>::deserialize(deserializer)?;
    Ok(given.into_iter().map(|(entry, amount)| (entry, amount.capped())).collect())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum QuotaScope {
    Terminating,
    NotTerminating,
    BestEffort,
    NotBestEffort,
    PriorityClass,
    CrossNamespacePodAffinity,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ScopeSelector {
    match_expressions: Vec<ScopeRequirement>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ScopeRequirement {
    scope_name: QuotaScope,
    operator: ScopeOperator,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    values: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum ScopeOperator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

/// The properties of a pod that a quota's scopes select on. The default describes Berth's pods.
#[derive(Clone, Debug, Default)]
pub struct PodTraits {
    pub has_deadline: bool,
    pub is_best_effort: bool,
    pub priority_class: Option<String>,
}

/// A pod in the namespace that is not Berth's.
#[derive(Clone, Debug)]
pub struct OtherPod {
    pub traits: PodTraits,
    /// `None` if the pod has finished.
    pub needs: Option<Requirements>,
}

impl QuotaScope {
    fn covers(self, pod: &PodTraits) -> bool {
        match self {
            Self::Terminating => pod.has_deadline,
            Self::NotTerminating => !pod.has_deadline,
            Self::BestEffort => pod.is_best_effort,
            Self::NotBestEffort => !pod.is_best_effort,
            Self::PriorityClass => pod.priority_class.is_some(),
            // Berth's pods never have such an affinity, so a quota with this scope never limits
            // them.
            Self::CrossNamespacePodAffinity => false,
        }
    }
}

impl ScopeRequirement {
    fn covers(&self, pod: &PodTraits) -> bool {
        let is_listed =
            || pod.priority_class.as_ref().is_some_and(|class| self.values.contains(class));
        match self.operator {
            ScopeOperator::Exists => self.scope_name.covers(pod),
            ScopeOperator::DoesNotExist => !self.scope_name.covers(pod),
            ScopeOperator::In => is_listed(),
            ScopeOperator::NotIn => !is_listed(),
        }
    }
}

impl ResourceQuota {
    fn requirements(&self) -> &[ScopeRequirement] {
        self.scope_selector.as_ref().map_or(&[], |selector| &selector.match_expressions)
    }

    pub fn covers(&self, pod: &PodTraits) -> bool {
        self.scopes.iter().all(|scope| scope.covers(pod))
            && self.requirements().iter().all(|each| each.covers(pod))
    }

    /// Returns how much these pods use of each entry.
    pub fn used_by(&self, pods: &[OtherPod]) -> Amounts {
        let covered = pods.iter().filter(|pod| self.covers(&pod.traits));
        let used = |entry: &str| {
            let charge = |pod: &OtherPod| match &pod.needs {
                Some(needs) => needs.charge(entry),
                None if entry == POD_OBJECTS => Amount::ONE,
                None => Amount::ZERO,
            };
            covered.clone().map(charge).sum::<Amount>().min(Amount::MAX_VALUE)
        };
        self.hard.keys().map(|entry| (entry.clone(), used(entry))).collect()
    }

    /// Finds an entry for a device that Kubernetes never counts. Returns it with the entry that the
    /// admin probably meant.
    pub(crate) fn uncounted_entry(&self) -> Option<(&ResourceName, String)> {
        let is_counted = |entry: &str| {
            entry.starts_with("requests.")
                || entry.starts_with("count/")
                || entry.contains(".k8s.io/")
        };
        let devices = self.hard.keys().filter(|entry| entry.is_device() && !is_counted(entry));
        devices
            .map(|entry| (entry, format!("requests.{}", entry.trim_start_matches("limits."))))
            .find(|(_, meant)| !self.hard.contains_key(meant.as_str()))
    }

    /// Returns a resource whose limits this quota counts but for which the container has no limit.
    /// Kubernetes refuses such a container.
    pub(super) fn missing_limit(&self, container: &Requirements) -> Option<&'static str> {
        let is_capped =
            |resource: &str| self.hard.contains_key(format!("limits.{resource}").as_str());
        [ResourceName::CPU, ResourceName::MEMORY]
            .into_iter()
            .find(|resource| !container.limits.contains_key(*resource) && is_capped(resource))
    }

    /// Validates the quota as the API server would.
    pub(crate) fn check(&self, at: &Path, faults: &mut Faults) {
        let selected = self.requirements().iter().map(|each| each.scope_name);
        let scopes: Vec<_> = self.scopes.iter().copied().chain(selected).collect();
        for (entry, amount) in &self.hard {
            let (at, is_qualified) = (at.field("hard").field(entry), entry.is_device());
            let is_standard = [&POD_ENTRIES[..], &STORAGE_ENTRIES, &OBJECT_COUNT_ENTRIES]
                .concat()
                .contains(&&**entry)
                || entry.trim_start_matches("requests.").starts_with("hugepages-");
            let is_count = **entry == *ResourceName::PODS
                || OBJECT_COUNT_ENTRIES.contains(&&**entry)
                || (is_qualified && !entry.starts_with("requests."));
            let in_scope = if scopes.contains(&QuotaScope::BestEffort) {
                &POD_ENTRIES[..1]
            } else {
                &POD_ENTRIES
            };
            if !is_standard && !is_qualified {
                faults.invalid(at, "is not something that a ResourceQuota counts, such as requests.cpu, limits.memory, pods or requests.nvidia.com/gpu");
            } else if is_count && !amount.is_whole() {
                faults.invalid(at, format!("is {amount}; it must be a whole number"));
            } else if is_standard && !scopes.is_empty() && !in_scope.contains(&&**entry) {
                faults.invalid(at, "cannot be counted under these scopes");
            }
        }
        for pair in [
            [QuotaScope::Terminating, QuotaScope::NotTerminating],
            [QuotaScope::BestEffort, QuotaScope::NotBestEffort],
        ] {
            if pair.iter().all(|scope| scopes.contains(scope)) {
                faults.invalid(at.field("scopes"), "contradict each other");
            }
        }
        for (index, each) in self.requirements().iter().enumerate() {
            let at = at.field("scopeSelector").field("matchExpressions").index(index);
            if each.scope_name != QuotaScope::PriorityClass
                && each.operator != ScopeOperator::Exists
            {
                faults.invalid(at.field("operator"), "must be Exists, except for PriorityClass");
            } else if each.values.is_empty()
                == matches!(each.operator, ScopeOperator::In | ScopeOperator::NotIn)
            {
                faults
                    .invalid(at.field("values"), "must be given with In and NotIn, and only there");
            }
        }
    }
}
