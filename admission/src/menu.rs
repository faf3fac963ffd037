//! The flavors that a queue could ever give a kind of pod, whatever is running.

use berth_model::{
    admission::{Demand, Reason, ReasonCode, Worded},
    queueing::{Config, Flavor, FlavorName, FlavorQuotas, ResourceGroup},
};

use crate::{
    ledger::Charge,
    node_fit::Nodes,
    tree::{Queue, Tree},
};

/// For each resource group that the pod takes anything from, its flavors in order.
pub struct Menu<'a> {
    pub groups: Vec<Vec<Result<Offer<'a>, Reason>>>,
}

pub struct Offer<'a> {
    pub name: &'a FlavorName,
    pub flavor: &'a Flavor,
    per_pod: Vec<Charge>,
}

impl Offer<'_> {
    pub fn charges(&self, pods: u32) -> impl Iterator<Item = Charge> + Clone {
        self.per_pod.iter().map(move |charge| Charge { amount: charge.amount * pods, ..*charge })
    }
}

/// What making a menu reads.
pub struct Stock<'a> {
    pub tree: &'a Tree<'a>,
    pub flavors: foldhash::HashMap<&'a str, &'a Flavor>,
    pub nodes: Nodes<'a>,
}

impl<'a> Stock<'a> {
    pub fn new(config: &'a Config, tree: &'a Tree<'a>, nodes: Nodes<'a>) -> Self {
        Self { tree, flavors: config.flavors().collect(), nodes }
    }

    pub fn menu(&mut self, queue: &Queue<'a>, demand: &'a Demand) -> Result<Menu<'a>, Reason> {
        let all = &queue.spec.resource_groups;
        let is_covered =
            |resource| all.iter().any(|group| group.covered_resources.contains(resource));
        if let Some((resource, amount)) =
            demand.requests().iter().find(|(resource, _)| !is_covered(resource))
        {
            let message = format!(
                "A replica needs {}, and the queue {} has no quota for {resource}.",
                Worded(resource, *amount),
                queue.name
            );
            return Err(ReasonCode::ResourceNotCovered.because(message));
        }
        let is_used = |group: &&ResourceGroup| {
            group.covered_resources.iter().any(|resource| demand.of(resource).is_some())
        };
        let used = all.iter().filter(is_used);
        let groups = used.clone().map(|group| {
            let others = used
                .clone()
                .filter(|other| !std::ptr::eq(*other, group))
                .flat_map(|other| &other.flavors);
            let others: Vec<_> =
                others.filter_map(|listed| self.flavors.get(&*listed.name).copied()).collect();
            group.flavors.iter().map(|listed| self.offer(queue, demand, listed, &others)).collect()
        });
        Ok(Menu { groups: groups.collect() })
    }

    /// `others` are the flavors of the pod's other groups.
    fn offer(
        &mut self,
        queue: &Queue,
        demand: &'a Demand,
        listed: &'a FlavorQuotas,
        others: &[&Flavor],
    ) -> Result<Offer<'a>, Reason> {
        let name = &listed.name;
        let mismatch =
            |cause: &str| ReasonCode::FlavorMismatch.because(format!("The flavor {name} {cause}."));
        let flavor = *self.flavors.get(&**name).ok_or_else(|| mismatch("does not exist"))?;
        if !flavor.matches(&demand.placement) {
            return Err(mismatch("is on other nodes than the bundle's GPUs are"));
        }
        if let Some(taint) = flavor.repels(&demand.placement) {
            return Err(mismatch(&format!(
                "has the taint {}, which the pod does not tolerate",
                taint.key
            )));
        }
        let misfit = match others {
            [] => self.nodes.misfit_on(demand, name, flavor),
            _ => self.nodes.misfit(demand, &[(name, flavor)], others),
        };
        let per_pod = listed.resources.iter().filter_map(|quota| {
            Some(Charge {
                account: self.tree.account(queue.node, name, &quota.name)?,
                amount: demand.of(&quota.name)?,
            })
        });
        misfit.map_or_else(|| Ok(Offer { name, flavor, per_pod: per_pod.collect() }), Err)
    }

    /// Why flavors of different groups cannot be taken together, if they cannot.
    pub fn clash(&self, demand: &Demand, offers: &[&Offer]) -> Option<Reason> {
        if offers.len() < 2 {
            return None;
        }
        let mut pairs = itertools::iproduct!(offers, offers);
        if let Some((one, other)) =
            pairs.find(|(one, other)| !one.flavor.agrees_with(&other.flavor.node_labels))
        {
            let message =
                format!("The flavors {} and {} are on different nodes.", one.name, other.name);
            return Some(ReasonCode::FlavorMismatch.because(message));
        }
        let chosen: Vec<_> = offers.iter().map(|offer| (offer.name, offer.flavor)).collect();
        self.nodes.misfit(demand, &chosen, &[])
    }
}
