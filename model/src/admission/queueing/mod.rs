//! The configuration documents that admins apply, in Kueue's format. They decide who may use how
//! much.

mod amount;
mod apply;
mod changes;
mod checks;
mod configuration;
mod document;
mod duration;
mod flavor;
mod foreign;
mod lending;
mod names;
mod namespace;
mod policy;
mod priority;
mod queue;
mod quota;
mod scheduling;
mod selector;
mod topology;
mod view;

use std::{
    collections::{BTreeMap, BTreeSet},
    iter,
};

pub use self::{
    amount::{Amount, QuotaAmount},
    apply::{Applied, MAX_DEPTH, OrganizationRef},
    changes::*,
    checks::*,
    configuration::*,
    document::*,
    flavor::*,
    foreign::SkippedDocument,
    lending::QueueUse,
    names::*,
    namespace::NamespaceSpec,
    policy::*,
    priority::*,
    queue::*,
    quota::{FairShare, FlavorQuotas, Quota, ResourceGroup, quotas},
    scheduling::*,
    selector::Selector,
    topology::*,
    view::*,
};
use crate::{
    admission::{Flavors, PodDemand},
    api::fault::{Fault, Path},
    primitives::id::OrganizationId,
};

/// All configuration documents of an install. Each is valid, every reference resolves, and the
/// cohorts form trees.
#[derive(Clone, Debug, Default)]
pub struct InstallConfig(BTreeMap<DocumentKey, DocumentSpec>);

/// The key that a document is stored under.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DocumentKey {
    pub kind: DocumentKind,
    /// `None` for a document that applies to the whole install.
    pub organization: Option<OrganizationId>,
    pub name: String,
}

impl DocumentKey {
    pub fn new(kind: DocumentKind, name: &str) -> Self {
        Self { kind, organization: None, name: name.into() }
    }

    /// The key of a `Namespace` document has no name of its own, because its organization can be renamed.
    fn of_namespace(organization: OrganizationId) -> Self {
        Self {
            organization: Some(organization),
            ..Self::new(DocumentKind::Namespace, Document::SOLE_NAME)
        }
    }
}

/// Builds a configuration from stored documents, which were validated when they were applied.
impl FromIterator<(DocumentKey, DocumentSpec)> for InstallConfig {
    fn from_iter<I: IntoIterator<Item = (DocumentKey, DocumentSpec)>>(stored: I) -> Self {
        Self(stored.into_iter().collect())
    }
}

impl InstallConfig {
    pub fn get(&self, key: &DocumentKey) -> Option<&DocumentSpec> {
        self.0.get(key)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&DocumentKey, &DocumentSpec)> {
        self.0.iter()
    }

    pub fn configuration(&self) -> Option<&Configuration> {
        match self.get(&DocumentKey::new(DocumentKind::Configuration, Document::SOLE_NAME))? {
            DocumentSpec::Configuration(configuration) => Some(configuration),
            _ => None,
        }
    }

    pub fn flavors(&self) -> impl Iterator<Item = (&str, &Flavor)> {
        self.iter().filter_map(|(key, spec)| match spec {
            DocumentSpec::Flavor(flavor) => Some((key.name.as_str(), flavor)),
            _ => None,
        })
    }

    pub fn flavor(&self, name: &str) -> Option<&Flavor> {
        match self.get(&DocumentKey::new(DocumentKind::ResourceFlavor, name))? {
            DocumentSpec::Flavor(flavor) => Some(flavor),
            _ => None,
        }
    }

    pub fn flavors_of(&self, assigned: &Flavors) -> Vec<&Flavor> {
        assigned.distinct().filter_map(|name| self.flavor(name)).collect()
    }

    pub fn topology_of(&self, flavor: &Flavor) -> Option<&Topology> {
        match self.get(&DocumentKey::new(DocumentKind::Topology, flavor.topology_name.as_ref()?))? {
            DocumentSpec::Topology(topology) => Some(topology),
            _ => None,
        }
    }

    /// Returns the levels at which Kubernetes must keep the pods together, because Berth has not placed them.
    pub fn shared_levels(
        &self,
        scheduling: &Scheduling,
        flavors: &Flavors,
        nodes: &[NodeName],
    ) -> Vec<&LevelName> {
        let required = scheduling.topology.as_ref().and_then(|asked| asked.required.as_ref());
        let topology =
            self.flavors_of(flavors).into_iter().find_map(|flavor| self.topology_of(flavor));
        let levels =
            required.zip(topology).filter(|_| nodes.is_empty()).and_then(|(required, topology)| {
                Some(topology.labels().take(topology.position(required)? + 1).collect())
            });
        levels.unwrap_or_default()
    }

    pub fn queue(&self, name: &str) -> Option<&ClusterQueue> {
        match self.get(&DocumentKey::new(DocumentKind::ClusterQueue, name))? {
            DocumentSpec::ClusterQueue(queue) => Some(queue),
            _ => None,
        }
    }

    pub(super) fn orders_any_queue_by_usage(&self) -> bool {
        let mut specs = self.0.values();
        specs.any(
            |spec| matches!(spec, DocumentSpec::ClusterQueue(queue) if queue.is_ordered_by_usage()),
        )
    }

    /// Returns how to ask for the nodes of such pods, if the queue has a check for them on this flavor.
    pub fn provisioning(
        &self,
        queue: &ClusterQueue,
        flavor: &FlavorName,
        demand: &PodDemand,
    ) -> Option<&ProvisioningConfig> {
        let config = |name: &CheckName| {
            let key = DocumentKey::new(DocumentKind::AdmissionCheck, name);
            let DocumentSpec::AdmissionCheck(check) = self.get(&key)? else { return None };
            let key =
                DocumentKey::new(DocumentKind::ProvisioningRequestConfig, check.config_name()?);
            let DocumentSpec::Provisioning(config) = self.get(&key)? else { return None };
            Some(config)
        };
        queue.checks_on(flavor).filter_map(config).find(|config| config.applies_to(demand))
    }

    /// Returns a declared cohort. A cohort that is referred to but not declared is valid and has no
    /// quota, but gives `None`.
    pub fn cohort(&self, name: &str) -> Option<&Cohort> {
        match self.get(&DocumentKey::new(DocumentKind::Cohort, name))? {
            DocumentSpec::Cohort(cohort) => Some(cohort),
            _ => None,
        }
    }

    pub fn cohort_names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().filter(|key| key.kind == DocumentKind::Cohort).map(|key| key.name.as_str())
    }

    pub fn queues(&self) -> impl Iterator<Item = (QueueName, &ClusterQueue)> {
        self.iter().filter_map(|(key, spec)| match spec {
            DocumentSpec::ClusterQueue(queue) => Some((key.name.clone().try_into().ok()?, queue)),
            _ => None,
        })
    }

    /// Returns the cohort at the top of this one's tree.
    pub fn root_cohort(&self, cohort: Option<&CohortName>) -> Option<CohortName> {
        let parent = |name: &CohortName| self.cohort(name)?.parent_name.clone();
        iter::successors(cohort.cloned(), parent).take(MAX_DEPTH + 1).last()
    }

    pub fn queues_below(
        &self,
        root: &CohortName,
    ) -> impl Iterator<Item = (QueueName, &ClusterQueue)> {
        self.queues().filter(move |(_, queue)| {
            self.root_cohort(queue.cohort_name.as_ref()).as_ref() == Some(root)
        })
    }

    /// Returns the queues that the organization may use, and all others in their cohort trees. No other
    /// queue can lend to it or borrow from it.
    pub fn queues_sharing_quota_with(&self, organization: OrganizationId) -> BTreeSet<QueueName> {
        let root_of = |queue: &ClusterQueue| self.root_cohort(queue.cohort_name.as_ref());
        let granted = self.local_queues().filter(|(owner, ..)| *owner == organization);
        let own: BTreeSet<_> = granted.map(|(.., local)| &local.cluster_queue).collect();
        let own_queues = self.queues().filter(|(name, _)| own.contains(name));
        let roots: BTreeSet<_> = own_queues.filter_map(|(_, queue)| root_of(queue)).collect();
        let shares_quota = |(name, queue): &(QueueName, &ClusterQueue)| {
            own.contains(name) || root_of(queue).is_some_and(|root| roots.contains(&root))
        };
        self.queues().filter(shares_quota).map(|(name, _)| name).collect()
    }

    /// Returns the resource groups of all queues and cohorts.
    pub fn resource_groups(&self) -> impl Iterator<Item = &ResourceGroup> {
        self.0.values().flat_map(|spec| match spec {
            DocumentSpec::ClusterQueue(queue) => queue.resource_groups.as_slice(),
            DocumentSpec::Cohort(cohort) => cohort.resource_groups.as_slice(),
            _ => &[],
        })
    }

    pub fn local_queues(&self) -> impl Iterator<Item = (OrganizationId, &str, &LocalQueue)> {
        self.iter().filter_map(|(key, spec)| match spec {
            DocumentSpec::LocalQueue(queue) => Some((key.organization?, key.name.as_str(), queue)),
            _ => None,
        })
    }

    /// Returns the organization's `Namespace` document.
    pub fn namespace(&self, organization: OrganizationId) -> Option<&NamespaceSpec> {
        match self.get(&DocumentKey::of_namespace(organization))? {
            DocumentSpec::Namespace(namespace) => Some(namespace),
            _ => None,
        }
    }
}

/// Refuses a Kueue feature that Berth lacks. Ignoring the field would admit workloads that the
/// admin did not expect.
fn unsupported(at: Path, feature: &str) -> Fault {
    Fault::invalid(at, format!("is not supported: Berth does not implement {feature}"))
}

fn multi_kueue_refusal(at: Path) -> Fault {
    Fault::invalid(
        at,
        "is part of MultiKueue, which Berth does not use: it runs workloads in other clusters itself. \
         Register each one with a Cluster document, and name it in a ResourceFlavor's spec.cluster. \
         See docs/clusters.md",
    )
}

#[cfg(test)]
mod tests;
