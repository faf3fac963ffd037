//! Applies documents to a configuration atomically, and exports them again.

use std::{collections::HashSet, iter::successors};

use super::{
    Document, DocumentChange, DocumentKey, DocumentKind, DocumentSpec, InstallConfig, QueueName,
    ResourceGroup, ResourceName, quotas,
};
use crate::{
    api::fault::{Fault, Faults, Path},
    cluster::placement::NodeGroups,
    primitives::{
        id::OrganizationId,
        text::{Name, Quoted, is_dns_label},
    },
};

/// The maximum depth of a tree of cohorts.
pub const MAX_DEPTH: usize = 32;

/// An organization, with the names by which a document may refer to it.
#[derive(Clone, Debug)]
pub struct OrganizationRef {
    pub id: OrganizationId,
    pub name: Name,
    pub namespace: String,
    /// The organization uses an existing namespace that Berth does not manage.
    pub is_bound: bool,
}

#[derive(Debug)]
pub struct Applied {
    pub config: InstallConfig,
    /// One change for each document, in the order given.
    pub changes: Vec<(DocumentKey, DocumentChange)>,
}

impl InstallConfig {
    /// Returns the configuration with the documents applied. Each replaces the document with the
    /// same kind and name, and all other documents are kept.
    pub fn apply(
        &self,
        documents: &[Document],
        tenants: &[OrganizationRef],
        node_groups: &NodeGroups,
    ) -> Result<Applied, Faults> {
        let (mut config, mut changes, mut seen) = (self.clone(), Vec::new(), HashSet::new());
        Faults::collect(|faults| {
            for document in documents {
                document.check(node_groups, faults);
                match key_of(document, tenants) {
                    Err(fault) => faults.push(fault),
                    // Files that are applied together often repeat a flavor or a Namespace that each of them needs.
                    Ok(key)
                        if !seen.insert(key.clone())
                            && config.get(&key) != Some(&document.spec) =>
                    {
                        faults.invalid(document.path(), "is given twice, with different fields")
                    }
                    Ok(key) => {
                        changes.push((
                            key.clone(),
                            DocumentChange::between(config.get(&key), document),
                        ));
                        config.0.insert(key, document.spec.clone());
                    }
                }
            }
            documents.iter().for_each(|document| config.check_references(document, faults));
        })?;
        config.check_depth()?;
        Ok(Applied { config, changes })
    }

    /// Returns documents that recreate this configuration on an install with the same
    /// organizations.
    pub fn export(&self, tenants: &[OrganizationRef]) -> Vec<Document> {
        let name_of = |id| {
            let OrganizationRef { name, namespace, .. } =
                tenants.iter().find(|tenant| tenant.id == id)?;
            // Use the namespace if the organization's name is also another organization's
            // namespace.
            let is_clear =
                OrganizationRef::named(tenants, name.as_str()).is_some_and(|found| found.id == id);
            Some(if is_clear { name.as_str() } else { namespace }.into())
        };
        let document = |(key, spec): (&DocumentKey, &DocumentSpec)| {
            let (name, namespace) = match (key.kind, key.organization.and_then(name_of)) {
                (DocumentKind::Namespace, Some(organization)) => (organization, None),
                (_, organization) => (key.name.clone(), organization),
            };
            Document { name, namespace, spec: spec.clone() }
        };
        self.iter().map(document).collect()
    }

    /// Returns the documents that refer to `key`.
    pub fn dependents(&self, key: &DocumentKey) -> impl Iterator<Item = &DocumentKey> {
        let name = key.name.as_str();
        let names_it = move |spec: &DocumentSpec| match (key.kind, spec) {
            (DocumentKind::ResourceFlavor, spec) => {
                quotas(groups_of(spec)).any(|(flavor, _)| **flavor == *name)
            }
            (DocumentKind::Cluster, DocumentSpec::Flavor(flavor)) => *flavor.cluster == *name,
            (DocumentKind::Topology, DocumentSpec::Flavor(flavor)) => {
                flavor.topology_name.as_deref() == Some(name)
            }
            (DocumentKind::ProvisioningRequestConfig, DocumentSpec::AdmissionCheck(check)) => {
                check.config_name().is_some_and(|config| **config == *name)
            }
            (DocumentKind::AdmissionCheck, DocumentSpec::ClusterQueue(queue)) => queue
                .admission_checks_strategy
                .admission_checks
                .iter()
                .any(|rule| *rule.name == *name),
            (DocumentKind::Cohort, DocumentSpec::ClusterQueue(queue)) => {
                queue.cohort_name.as_deref() == Some(name)
            }
            (DocumentKind::Cohort, DocumentSpec::Cohort(cohort)) => {
                cohort.parent_name.as_deref() == Some(name)
            }
            (DocumentKind::ClusterQueue, DocumentSpec::LocalQueue(local)) => {
                *local.cluster_queue == *name
            }
            _ => false,
        };
        self.iter().filter(move |(_, spec)| names_it(spec)).map(|(key, _)| key)
    }

    /// Returns warnings about settings that are valid but probably not intended.
    pub fn warnings(&self, tenants: &[OrganizationRef], requires_queue: bool) -> Vec<String> {
        let ineffective_quotas = self.iter().filter_map(|(key, spec)| {
            let DocumentSpec::ResourceQuota(quota) = spec else { return None };
            let (entry, meant) = quota.uncounted_entry()?;
            Some(format!(
                "The ResourceQuota {} has {entry}, which Kubernetes never counts. Use {meant}.",
                key.name
            ))
        });
        if self.queues().next().is_none() {
            return ineffective_quotas.collect();
        }
        let granted: HashSet<_> =
            self.local_queues().map(|(organization, ..)| organization).collect();
        let defaults = self.local_queues().filter(|(_, name, _)| *name == QueueName::DEFAULT);
        const NO_DEFAULT: &str =
            "has no LocalQueue named default, so its workloads wait unless they name a queue";
        let with_default: HashSet<_> = defaults.map(|(organization, ..)| organization).collect();
        let without_default_queue =
            tenants.iter().filter(|tenant| !with_default.contains(&tenant.id)).map(|tenant| {
                let consequence = match (granted.contains(&tenant.id), requires_queue) {
                    (true, _) => NO_DEFAULT,
                    (false, true) => "has no queue, so its workloads wait",
                    (false, false) => "has no queue, so no quota applies to it, and it gets no devices that a queue covers",
                };
                format!(
                    "The organization {} ({}) {consequence}.",
                    Quoted(tenant.name.as_str()),
                    tenant.id
                )
            });
        let unusable = self.queues().filter(|(_, queue)| !queue.covers_only_devices()).filter_map(|(name, queue)| {
            let is_covered = |resource: &str| quotas(&queue.resource_groups).any(|(_, quota)| *quota.name == *resource);
            let missing = [ResourceName::CPU, ResourceName::MEMORY].into_iter().find(|resource| !is_covered(resource))?;
            Some(format!("The ClusterQueue {name} does not cover {missing}, which every workload requests, so it admits none."))
        });
        ineffective_quotas.chain(without_default_queue).chain(unusable).collect()
    }

    fn check_references(&self, document: &Document, faults: &mut Faults) {
        let at = document.spec_path();
        let mut require = |kind, name: &str, at: Path| {
            if self.get(&DocumentKey::new(kind, name)).is_none() {
                faults.push(Fault::not_found(at, format!("there is no {kind} {name}")));
            }
        };
        for (index, group) in groups_of(&document.spec).iter().enumerate() {
            let at = at.field("resourceGroups").index(index).field("flavors");
            for (index, flavor) in group.flavors.iter().enumerate() {
                require(DocumentKind::ResourceFlavor, &flavor.name, at.index(index).field("name"));
            }
        }
        match &document.spec {
            DocumentSpec::LocalQueue(local) => {
                require(DocumentKind::ClusterQueue, &local.cluster_queue, at.field("clusterQueue"))
            }
            DocumentSpec::Flavor(flavor) => {
                if !flavor.cluster.is_default() {
                    require(DocumentKind::Cluster, &flavor.cluster, at.field("cluster"));
                }
                if let Some(topology) = &flavor.topology_name {
                    require(DocumentKind::Topology, topology, at.field("topologyName"));
                }
            }
            DocumentSpec::AdmissionCheck(check) => {
                if let Some(config) = check.config_name() {
                    let at = at.field("parameters").field("name");
                    require(DocumentKind::ProvisioningRequestConfig, config, at);
                }
            }
            DocumentSpec::ClusterQueue(queue) => {
                let at = at.field("admissionChecksStrategy").field("admissionChecks");
                for (index, rule) in
                    queue.admission_checks_strategy.admission_checks.iter().enumerate()
                {
                    require(
                        DocumentKind::AdmissionCheck,
                        &rule.name,
                        at.index(index).field("name"),
                    );
                }
            }
            DocumentSpec::Cohort(_) => {
                let line: Vec<_> = self.ancestry(&document.name).collect();
                if let Some(length) = line.iter().skip(1).position(|name| *name == document.name) {
                    let cycle = itertools::join(line.iter().take(length + 2), " → ");
                    faults.invalid(at.field("parentName"), format!("makes a cycle: {cycle}"));
                }
            }
            _ => {}
        }
    }

    /// Checks the depth of every cohort, because adding a parent also deepens existing cohorts.
    fn check_depth(&self) -> Result<(), Fault> {
        self.cohort_names().find(|name| self.ancestry(name).count() > MAX_DEPTH).map_or(
            Ok(()),
            |name| {
                let at = Path::of(&format!("Cohort/{name}")).field("spec").field("parentName");
                Err(Fault::invalid(
                    at,
                    format!("is in a cycle, or more than {MAX_DEPTH} cohorts deep"),
                ))
            },
        )
    }

    /// Returns a cohort and its ancestors. It stops one past the maximum depth, so a cycle cannot
    /// loop forever.
    fn ancestry<'a>(&'a self, cohort: &'a str) -> impl Iterator<Item = &'a str> {
        successors(Some(cohort), |name| self.cohort(name)?.parent_name.as_deref())
            .take(MAX_DEPTH + 1)
    }
}

impl OrganizationRef {
    /// Finds an organization by its namespace, or else by its name. The namespace wins because
    /// names can change.
    pub fn named<'a>(tenants: &'a [Self], name: &str) -> Option<&'a Self> {
        let by_name = || tenants.iter().find(|tenant| tenant.name.as_str() == name);
        tenants.iter().find(|tenant| tenant.namespace == name).or_else(by_name)
    }
}

impl DocumentKey {
    /// Returns the key of the `Namespace` document of this name, or `None` if it names no organization.
    pub fn of_namespace_named(tenants: &[OrganizationRef], name: &str) -> Option<Self> {
        OrganizationRef::named(tenants, name).map(|tenant| Self::of_namespace(tenant.id))
    }
}

fn key_of(document: &Document, tenants: &[OrganizationRef]) -> Result<DocumentKey, Fault> {
    let key = DocumentKey::new(document.spec.kind(), &document.name);
    if key.kind == DocumentKind::Namespace {
        return DocumentKey::of_namespace_named(tenants, &key.name).ok_or_else(|| {
            let rule = "must be at most 63 lowercase letters, digits and -, with a letter or digit at each end";
            Fault::invalid(document.spec_path().field("name"), rule)
        });
    }
    if !key.kind.needs_organization() && document.namespace.is_none() {
        return Ok(key);
    }
    let at = || document.path().field("metadata").field("namespace");
    let name = document.namespace.as_deref().ok_or_else(|| {
        Fault::missing(
            at(),
            "must name an organization. Add it, or use: berth apply -n ORGANIZATION",
        )
    })?;
    let unknown = || {
        // People paste the command into a shell, so it holds only a name that needs no quoting.
        let argument = if is_dns_label(name) { name } else { "NAME" };
        let message = format!(
            "no organization has the name or the namespace {}. Add a Namespace document, or run: \
             berth admin organizations create {argument}",
            Quoted(name)
        );
        Fault::not_found(at(), message)
    };
    let tenant = OrganizationRef::named(tenants, name).ok_or_else(unknown)?;
    if tenant.is_bound && key.kind.is_policy() {
        let message = format!(
            "the organization is bound to the namespace {}, whose policies Berth never changes. Apply it with kubectl",
            tenant.namespace
        );
        return Err(Fault::invalid(at(), message));
    }
    Ok(DocumentKey { organization: Some(tenant.id), ..key })
}

fn groups_of(spec: &DocumentSpec) -> &[ResourceGroup] {
    match spec {
        DocumentSpec::ClusterQueue(queue) => &queue.resource_groups,
        DocumentSpec::Cohort(cohort) => &cohort.resource_groups,
        _ => &[],
    }
}
