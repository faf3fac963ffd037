//! Lists the flavors that a queue could ever give to a pod, regardless of what is running.

use berth_model::admission::{
    DisplayAmount, Flavors, PodDemand, Reason, ReasonCode, SchedulerInputs,
    queueing::{
        ClusterName, Flavor, FlavorName, FlavorQuotas, InstallConfig, ResourceGroup, ResourceName,
        Topology,
    },
};
use chrono::{DateTime, Utc};
use itertools::Itertools;

use crate::{
    Snapshot,
    ledger::Charge,
    node_fit::Nodes,
    tree::{CohortTree, QueueNode},
};

/// The flavors that a pod could use in one cluster.
pub struct ClusterOptions<'a> {
    pub cluster: &'a ClusterName,
    /// For each resource group that the pod uses, its flavors in order. An unusable flavor has the
    /// reason instead.
    pub groups: Vec<Vec<Result<FlavorOption<'a>, Reason>>>,
}

pub struct FlavorOption<'a> {
    pub name: &'a FlavorName,
    pub flavor: &'a Flavor,
    /// The flavor's index in its resource group, counting the flavors of all clusters.
    pub index: usize,
    pub topology: Option<&'a Topology>,
    /// Some of the group's flavors have a topology, and some have none.
    pub is_in_mixed_group: bool,
    /// The queue asks the cluster's autoscaler for the nodes.
    pub is_provisioned: bool,
    per_pod: Vec<Charge>,
}

impl FlavorOption<'_> {
    pub fn charges(&self, pods: u32) -> impl Iterator<Item = Charge> + Clone {
        self.per_pod.iter().map(move |charge| Charge { amount: charge.amount * pods, ..*charge })
    }
}

/// The flavors, nodes and clusters that options are made from.
pub struct FlavorCatalog<'a> {
    pub tree: &'a CohortTree<'a>,
    config: &'a InstallConfig,
    pub now: DateTime<Utc>,
    pub flavors: foldhash::HashMap<&'a str, &'a Flavor>,
    pub nodes: Nodes<'a>,
    /// The clusters that accept no new work, each with the reason.
    pub closed_clusters: foldhash::HashMap<&'a ClusterName, Reason>,
}

impl<'a> FlavorCatalog<'a> {
    pub fn new(snapshot: &Snapshot<'a>, tree: &'a CohortTree<'a>) -> Self {
        let SchedulerInputs { config, clusters, .. } = snapshot.inputs;
        let closed_clusters =
            clusters.iter().filter_map(|(name, facts)| Some((name, facts.closed_reason(name)?)));
        Self {
            tree,
            config,
            now: snapshot.now,
            flavors: config.flavors().collect(),
            nodes: Nodes::new(snapshot),
            closed_clusters: closed_clusters.collect(),
        }
    }

    pub fn flavors_of(&self, assigned: &'a Flavors) -> Vec<(&'a FlavorName, &'a Flavor)> {
        assigned.distinct().filter_map(|name| Some((name, *self.flavors.get(&**name)?))).collect()
    }

    pub fn cluster_of(&self, listed: &FlavorQuotas) -> &'a ClusterName {
        self.flavors.get(&*listed.name).map_or(ClusterName::default_ref(), |flavor| &flavor.cluster)
    }

    /// Returns the pod's options in each cluster where the queue has flavors.
    pub fn cluster_options(
        &mut self,
        queue: &QueueNode<'a>,
        demand: &'a PodDemand,
    ) -> Result<Vec<ClusterOptions<'a>>, Reason> {
        let all = &queue.spec.resource_groups;
        let is_covered = |resource: &ResourceName| {
            all.iter().any(|group| group.covered_resources.contains(resource))
                || (!resource.is_device() && queue.spec.covers_only_devices())
        };
        if let Some((resource, amount)) =
            demand.requests().iter().find(|(resource, _)| !is_covered(resource))
        {
            let message = format!(
                "A replica needs {}, and the queue {} has no quota for {resource}.",
                DisplayAmount(resource, *amount),
                queue.name
            );
            return Err(ReasonCode::ResourceNotCovered.because(message));
        }
        let is_used = |group: &&ResourceGroup| {
            group.covered_resources.iter().any(|resource| demand.of(resource).is_some())
        };
        let used: Vec<_> = all.iter().filter(is_used).collect();
        // A pod that is charged nothing still runs where the queue's flavors are.
        let listed = all
            .iter()
            .filter(|group| used.is_empty() || is_used(group))
            .flat_map(|group| &group.flavors);
        // There are few clusters, so a scan is faster than a hash set.
        let mut clusters = Vec::new();
        for cluster in listed.map(|listed| self.cluster_of(listed)) {
            if !clusters.contains(&cluster) {
                clusters.push(cluster);
            }
        }
        if clusters.is_empty() {
            clusters.push(ClusterName::default_ref());
        }
        if let Some(home) = &demand.cluster {
            clusters.retain(|cluster| *cluster == home);
            if clusters.is_empty() {
                return Err(ReasonCode::FlavorMismatch.because(format!(
                    "The workload's enclave or volumes tie it to the cluster {home}, where the queue {} has no flavor.",
                    queue.name
                )));
            }
        }
        let options = |cluster| ClusterOptions {
            cluster,
            groups: used
                .iter()
                .map(|group| self.flavor_options(queue, demand, cluster, group, &used))
                .collect(),
        };
        Ok(clusters.into_iter().map(options).collect())
    }

    /// Returns the options in one resource group. `used` are all the groups that the pod uses,
    /// including `group`.
    fn flavor_options(
        &mut self,
        queue: &QueueNode,
        demand: &'a PodDemand,
        cluster: &ClusterName,
        group: &'a ResourceGroup,
        used: &[&ResourceGroup],
    ) -> Vec<Result<FlavorOption<'a>, Reason>> {
        let others = used
            .iter()
            .filter(|other| !std::ptr::eq(**other, group))
            .flat_map(|other| &other.flavors);
        let others = others.filter_map(|listed| self.flavors.get(&*listed.name).copied());
        let others: Vec<_> = others.filter(|flavor| flavor.cluster == *cluster).collect();
        let here: Vec<_> = group
            .flavors
            .iter()
            .enumerate()
            .filter(|(_, listed)| self.cluster_of(listed) == cluster)
            .collect();
        if here.is_empty() {
            let resources = group.covered_resources.iter().join(", ");
            return vec![Err(ReasonCode::FlavorMismatch.because(format!(
                "The queue {} has no flavor for {resources} there.",
                queue.name
            )))];
        }
        let flavors = here.iter().filter_map(|(_, listed)| self.flavors.get(&*listed.name));
        let is_mixed = !flavors.map(|flavor| flavor.topology_name.is_some()).all_equal();
        here.into_iter()
            .map(|listed| self.option(queue, demand, listed, &others, is_mixed))
            .collect()
    }

    /// Checks one flavor. `others` are the flavors of the pod's other resource groups.
    fn option(
        &mut self,
        queue: &QueueNode,
        demand: &'a PodDemand,
        (index, listed): (usize, &'a FlavorQuotas),
        others: &[&Flavor],
        is_in_mixed_group: bool,
    ) -> Result<FlavorOption<'a>, Reason> {
        let name = &listed.name;
        let mismatch =
            |cause: &str| ReasonCode::FlavorMismatch.because(format!("The flavor {name} {cause}."));
        let flavor = *self.flavors.get(&**name).ok_or_else(|| mismatch("does not exist"))?;
        if !flavor.matches(&demand.placement) {
            return Err(mismatch("does not include the nodes that have the bundle's GPUs"));
        }
        if let Some(taint) = flavor.untolerated_taint(demand) {
            return Err(mismatch(&format!(
                "has the taint {}, which the pod does not tolerate",
                taint.key
            )));
        }
        let is_provisioned = self.config.provisioning(queue.spec, name, demand).is_some();
        let misfit = match others {
            _ if is_provisioned => None,
            [] => self.nodes.cached_misfit(demand, name, flavor),
            _ => self.nodes.misfit(demand, &[(name, flavor)], others),
        };
        let per_pod = listed.resources.iter().filter_map(|quota| {
            Some(Charge {
                account: self.tree.account(queue.node, name, &quota.name)?,
                amount: demand.of(&quota.name)?,
            })
        });
        misfit.map_or(Ok(()), Err)?;
        let (topology, per_pod) = (self.config.topology_of(flavor), per_pod.collect());
        Ok(FlavorOption {
            name,
            flavor,
            index,
            topology,
            is_in_mixed_group,
            is_provisioned,
            per_pod,
        })
    }

    /// Returns why flavors from different resource groups cannot be combined, or `None` if they
    /// can.
    pub fn clash(&self, demand: &PodDemand, flavor_options: &[&FlavorOption]) -> Option<Reason> {
        if flavor_options.len() < 2 {
            return None;
        }
        let mut pairs = itertools::iproduct!(flavor_options, flavor_options);
        if let Some((one, other)) =
            pairs.find(|(one, other)| !one.flavor.agrees_with(&other.flavor.node_labels))
        {
            let message =
                format!("The flavors {} and {} are on different nodes.", one.name, other.name);
            return Some(ReasonCode::FlavorMismatch.because(message));
        }
        let chosen: Vec<_> =
            flavor_options.iter().map(|option| (option.name, option.flavor)).collect();
        let is_provisioned = flavor_options.iter().any(|option| option.is_provisioned);
        self.nodes.misfit(demand, &chosen, &[]).filter(|_| !is_provisioned)
    }
}
