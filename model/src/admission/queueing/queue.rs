//! Queues, the cohorts that they borrow in, and the grants that let organizations use them.

use itertools::Itertools;
use serde::{Deserialize, Deserializer, Serialize, de};

use super::{
    CheckName, CheckRule, ChecksStrategy, CohortName, FairShare, FlavorName, Fungibility,
    Preemption, QueueName, QueueingStrategy, ResourceGroup, ResourceName, Selector, StopPolicy,
    quota::{self, Owner},
    unsupported,
};
use crate::{
    api::fault::{Faults, Path},
    decode::Ignored,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ClusterQueue {
    #[serde(
        alias = "cohort",
        deserialize_with = "cohort_or_empty",
        skip_serializing_if = "Option::is_none"
    )]
    pub cohort_name: Option<CohortName>,
    pub namespace_selector: Selector,
    pub resource_groups: Vec<ResourceGroup>,
    pub queueing_strategy: QueueingStrategy,
    /// Once a workload has waited this long, later workloads cannot take the flavors that it could
    /// use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_overtake_seconds: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_concurrent_workloads: Option<u32>,
    /// No workload is preempted for this long after its admission.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_runtime_seconds: Option<u32>,
    pub flavor_fungibility: Fungibility,
    pub preemption: Preemption,
    pub fair_sharing: FairShare,
    pub stop_policy: StopPolicy,
    /// Only `v1beta1` has this field. Reading a document moves it into the strategy.
    #[serde(skip_serializing)]
    admission_checks: Vec<CheckName>,
    #[serde(skip_serializing_if = "ChecksStrategy::is_empty")]
    pub admission_checks_strategy: ChecksStrategy,
    #[serde(skip_serializing_if = "AdmissionScope::is_off")]
    admission_scope: AdmissionScope,
    #[serde(skip_serializing)]
    concurrent_admission_policy: Option<ConcurrentAdmission>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct AdmissionScope {
    admission_mode: AdmissionMode,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
enum AdmissionMode {
    #[default]
    NoAdmissionFairSharing,
    UsageBasedAdmissionFairSharing,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
struct ConcurrentAdmission {
    migration: Migration,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
struct Migration {
    mode: MigrationMode,
    constraints: Option<Ignored>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
enum MigrationMode {
    #[default]
    TryPreferredFlavors,
    /// A workload stays on the first flavor that admits it, as it always does in Berth.
    RetainFirstAdmission,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Cohort {
    #[serde(
        alias = "parent",
        deserialize_with = "cohort_or_empty",
        skip_serializing_if = "Option::is_none"
    )]
    pub parent_name: Option<CohortName>,
    pub resource_groups: Vec<ResourceGroup>,
    pub fair_sharing: FairShare,
}

/// Grants an organization a queue.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LocalQueue {
    pub cluster_queue: QueueName,
    #[serde(default)]
    pub stop_policy: StopPolicy,
    /// The weight counts only in a queue that is ordered by usage.
    #[serde(default, skip_serializing_if = "FairShare::is_default")]
    pub fair_sharing: FairShare,
}

/// Kueue reads an empty name as no cohort, and Helm charts often write one.
fn cohort_or_empty<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<CohortName>, D::Error> {
    let name = Option::<String>::deserialize(deserializer)?.filter(|name| !name.is_empty());
    name.map(CohortName::try_from).transpose().map_err(de::Error::custom)
}

impl AdmissionScope {
    fn is_off(&self) -> bool {
        self.admission_mode == AdmissionMode::NoAdmissionFairSharing
    }
}

impl ClusterQueue {
    /// Whether the queue asks for admission fair sharing.
    pub fn is_ordered_by_usage(&self) -> bool {
        !self.admission_scope.is_off()
    }

    /// Such a queue charges nothing for CPU and memory.
    pub fn covers_only_devices(&self) -> bool {
        let mut covered = self.resource_groups.iter().flat_map(|group| &group.covered_resources);
        covered.clone().any(|resource| resource.is_device())
            && !covered
                .any(|resource| [ResourceName::CPU, ResourceName::MEMORY].contains(&&**resource))
    }

    pub(super) fn upgrade_checks(&mut self) {
        let rules =
            self.admission_checks.drain(..).map(|name| CheckRule { name, on_flavors: Vec::new() });
        self.admission_checks_strategy.admission_checks.extend(rules);
    }

    pub(super) fn checks_on(&self, flavor: &FlavorName) -> impl Iterator<Item = &CheckName> {
        let rules = self.admission_checks_strategy.admission_checks.iter();
        rules
            .filter(|rule| rule.on_flavors.is_empty() || rule.on_flavors.contains(flavor))
            .map(|rule| &rule.name)
    }

    pub(super) fn check(&self, at: &Path, faults: &mut Faults) {
        let owner = Owner { has_parent: self.cohort_name.is_some(), lends_only_its_own: true };
        quota::check(at, &self.resource_groups, owner, faults);
        self.namespace_selector.check(&at.field("namespaceSelector"), faults);
        self.flavor_fungibility.check(&at.field("flavorFungibility"), faults);
        self.preemption.check(&at.field("preemption"), faults);
        self.fair_sharing.check(at, faults);
        if self.max_concurrent_workloads == Some(0) {
            faults.invalid(
                at.field("maxConcurrentWorkloads"),
                "is 0. Omit it for no limit, or use stopPolicy: Hold",
            );
        }
        let migration =
            self.concurrent_admission_policy.as_ref().map(|policy| policy.migration.mode);
        if migration == Some(MigrationMode::TryPreferredFlavors) {
            faults.push(unsupported(
                at.field("concurrentAdmissionPolicy").field("migration").field("mode"),
                "moving a running workload to a better flavor. Use RetainFirstAdmission",
            ));
        }
        let checks_at = at.field("admissionChecksStrategy").field("admissionChecks");
        let flavors = self.resource_groups.iter().flat_map(|group| &group.flavors);
        let flavors = flavors.map(|listed| &listed.name);
        for (index, rule) in self.admission_checks_strategy.admission_checks.iter().enumerate() {
            if let Some(stray) = rule.on_flavors.iter().find(|name| !flavors.clone().contains(name))
            {
                let message = format!("names {stray}, which is not a flavor of this queue");
                faults.invalid(checks_at.index(index).field("onFlavors"), message);
            }
        }
        if let Some(flavor) = flavors.clone().find(|flavor| self.checks_on(flavor).count() > 1) {
            let message =
                format!("has several checks for the flavor {flavor}, which can have only one");
            faults.invalid(checks_at, message);
        }
    }
}

impl Cohort {
    pub(super) fn check(&self, at: &Path, faults: &mut Faults) {
        let owner = Owner { has_parent: self.parent_name.is_some(), lends_only_its_own: false };
        quota::check(at, &self.resource_groups, owner, faults);
        self.fair_sharing.check(at, faults);
    }
}

impl LocalQueue {
    pub fn to(cluster_queue: QueueName) -> Self {
        Self { cluster_queue, stop_policy: StopPolicy::None, fair_sharing: FairShare::default() }
    }

    pub(super) fn check(&self, at: &Path, faults: &mut Faults) {
        self.fair_sharing.check(at, faults);
    }
}
