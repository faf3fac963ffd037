//! What a queue or a cohort owns, and how much of it may be borrowed and lent.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::{Amount, FlavorName, QuotaAmount, ResourceName};
use crate::api::fault::{Faults, Path};

// These are the same limits as Kueue's.
const MAX_GROUPS: usize = 16;
const MAX_PER_GROUP: usize = 64;
const MAX_WEIGHT: Amount = Amount::whole(1_000_000_000);

/// Resources that a pod must take from the same flavor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ResourceGroup {
    pub covered_resources: Vec<ResourceName>,
    /// The flavors, in the order in which they are tried.
    pub flavors: Vec<FlavorQuotas>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FlavorQuotas {
    pub name: FlavorName,
    pub resources: Vec<Quota>,
}

/// The quota for one resource on one flavor. An absent limit means unlimited.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Quota {
    pub name: ResourceName,
    pub nominal_quota: QuotaAmount,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub borrowing_limit: Option<QuotaAmount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lending_limit: Option<QuotaAmount>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FairShare {
    pub weight: Amount,
}

impl Default for FairShare {
    fn default() -> Self {
        Self { weight: Amount::ONE }
    }
}

impl FairShare {
    pub(super) fn is_default(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn check(self, at: &Path, faults: &mut Faults) {
        faults.within(
            at.field("fairSharing").field("weight"),
            self.weight,
            Amount::ZERO..=MAX_WEIGHT,
        );
    }
}

/// Every quota of these groups, with its flavor.
pub fn quotas(groups: &[ResourceGroup]) -> impl Iterator<Item = (&FlavorName, &Quota)> {
    let flavors = groups.iter().flat_map(|group| &group.flavors);
    flavors.flat_map(|flavor| flavor.resources.iter().map(|quota| (&flavor.name, quota)))
}

/// The queue or cohort whose quotas are being validated.
#[derive(Clone, Copy)]
pub(super) struct Owner {
    pub has_parent: bool,
    /// True for a queue. A cohort can also lend its children's quota.
    pub lends_only_its_own: bool,
}

pub(super) fn check(at: &Path, groups: &[ResourceGroup], owner: Owner, faults: &mut Faults) {
    let at = at.field("resourceGroups");
    if groups.len() > MAX_GROUPS {
        return faults
            .invalid(at, format!("has {} groups; the limit is {MAX_GROUPS}", groups.len()));
    }
    let (mut resources, mut flavors) = (HashSet::new(), HashSet::new());
    for (index, group) in groups.iter().enumerate() {
        let at = at.index(index);
        let sizes =
            [("coveredResources", group.covered_resources.len()), ("flavors", group.flavors.len())];
        if let Some((field, size)) =
            sizes.into_iter().find(|(_, size)| !(1..=MAX_PER_GROUP).contains(size))
        {
            faults.invalid(
                at.field(field),
                format!("has {size} entries; it must have 1 to {MAX_PER_GROUP}"),
            );
            continue;
        }
        for (index, resource) in group.covered_resources.iter().enumerate() {
            if !resources.insert(resource) {
                faults.invalid(
                    at.field("coveredResources").index(index),
                    format!("{resource} is already covered"),
                );
            }
        }
        for (index, flavor) in group.flavors.iter().enumerate() {
            let at = at.field("flavors").index(index);
            if !flavors.insert(&flavor.name) {
                faults.invalid(at.field("name"), format!("{} is already listed", flavor.name));
            }
            flavor.check(&at.field("resources"), &group.covered_resources, owner, faults);
        }
    }
}

impl FlavorQuotas {
    fn check(&self, at: &Path, covered: &[ResourceName], owner: Owner, faults: &mut Faults) {
        let is_listed =
            |resource: &ResourceName| self.resources.iter().any(|quota| quota.name == *resource);
        if self.resources.len() != covered.len() || !covered.iter().all(is_listed) {
            let message = format!(
                "must have one quota for each covered resource: {}",
                itertools::join(covered, ", ")
            );
            return faults.invalid(at.clone(), message);
        }
        for (index, quota) in self.resources.iter().enumerate() {
            let (at, nominal) = (at.index(index), quota.nominal_quota);
            for (field, limit) in
                [("borrowingLimit", quota.borrowing_limit), ("lendingLimit", quota.lending_limit)]
            {
                if limit.is_some() && !owner.has_parent {
                    faults.invalid(at.field(field), "needs a cohort to borrow from and lend to");
                }
            }
            if let Some(limit) =
                quota.lending_limit.filter(|limit| owner.lends_only_its_own && *limit > nominal)
            {
                faults.invalid(
                    at.field("lendingLimit"),
                    format!("is {limit}, more than the nominalQuota of {nominal}"),
                );
            }
        }
    }
}
