//! Adds up a cohort's quota and use, and works out whose quota the borrowers use.

use std::collections::{BTreeMap, HashMap};

use super::{
    CohortName, CohortQuota, CohortTotal, FlavorName, InstallConfig, Queue, QueueName, Quota,
    QuotaUse, ResourceName, quotas,
};

/// How much each queue uses of each resource on each flavor.
pub type QueueUse = HashMap<(QueueName, FlavorName, ResourceName), f64>;

/// One resource on one flavor, summed over a cohort tree.
#[derive(Default)]
struct Pool {
    nominal: f64,
    is_unlimited: bool,
    used: f64,
    borrowed: f64,
    spare: f64,
}

impl Pool {
    fn add(&mut self, quota: &Quota, used: f64) {
        let nominal = quota.nominal_quota.total().as_f64();
        self.nominal += nominal;
        self.is_unlimited |= quota.nominal_quota.limit().is_none();
        self.used += used;
        self.borrowed += (used - nominal).max(0.0);
        self.spare += spare(quota, used);
    }

    fn lent_of(&self, spare: f64) -> f64 {
        if spare > 0.0 { rounded(spare * (self.borrowed / self.spare).min(1.0)) } else { 0.0 }
    }
}

fn spare(quota: &Quota, used: f64) -> f64 {
    let unused = (quota.nominal_quota.total().as_f64() - used).max(0.0);
    quota.lending_limit.map_or(unused, |limit| unused.min(limit.total().as_f64()))
}

/// Quota is counted in thousandths, so anything finer is an error of the floats.
fn rounded(amount: f64) -> f64 {
    (amount * 1e3).round() / 1e3
}

impl QuotaUse {
    pub fn set_used(&mut self, used: f64) {
        self.used = used;
        self.borrowed =
            self.nominal_quota.map_or(0.0, |nominal| rounded((used - nominal).max(0.0)));
    }
}

impl InstallConfig {
    /// Fills in the queue's `cohortTotal` and what it has lent. `uses` covers [`Self::queues_below`] its root cohort.
    pub fn add_lending(&self, queue: &mut Queue, uses: &QueueUse) {
        let Some(spec) = self.queue(&queue.name) else { return };
        let Some(root) = self.root_cohort(spec.cohort_name.as_ref()) else { return };
        let pools = self.pools(&root, uses);
        for (view, (flavor, quota)) in queue.quotas.iter_mut().zip(quotas(&spec.resource_groups)) {
            let pool = pools.get(&(flavor, &quota.name));
            view.lent = pool.map_or(0.0, |pool| pool.lent_of(spare(quota, view.used)));
        }
        let quotas = pools.into_iter().map(|((flavor, resource), pool)| CohortQuota {
            flavor: flavor.clone(),
            resource: resource.clone(),
            nominal_quota: (!pool.is_unlimited).then_some(rounded(pool.nominal)),
            used: rounded(pool.used),
        });
        queue.cohort_total = Some(CohortTotal { quotas: quotas.collect(), name: root });
    }

    fn pools(
        &self,
        root: &CohortName,
        uses: &QueueUse,
    ) -> BTreeMap<(&FlavorName, &ResourceName), Pool> {
        let mut pools = BTreeMap::<_, Pool>::new();
        for (name, queue) in self.queues_below(root) {
            for (flavor, quota) in quotas(&queue.resource_groups) {
                let used = uses.get(&(name.clone(), flavor.clone(), quota.name.clone()));
                pools
                    .entry((flavor, &quota.name))
                    .or_default()
                    .add(quota, used.copied().unwrap_or_default());
            }
        }
        let is_below = |name: &&str| {
            self.root_cohort(CohortName::try_from(name.to_string()).ok().as_ref()).as_ref()
                == Some(root)
        };
        for cohort in self.cohort_names().filter(is_below).filter_map(|name| self.cohort(name)) {
            for (flavor, quota) in quotas(&cohort.resource_groups) {
                pools.entry((flavor, &quota.name)).or_default().add(quota, 0.0);
            }
        }
        pools
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn borrowed_quota_comes_from_the_lenders_in_proportion_to_what_they_can_spare() {
        // Each queue is its nominal quota, its lending limit and its use.
        let cases = [
            (vec![(2, None, 4.0), (4, None, 0.0)], vec![0.0, 2.0]),
            (vec![(2, None, 4.0), (4, None, 1.0), (4, Some(1), 0.0)], vec![0.0, 1.5, 0.5]),
            (vec![(2, None, 2.0), (4, None, 1.0)], vec![0.0, 0.0]),
            // An admin has lowered the quota below what is in use.
            (vec![(0, None, 8.0), (1, None, 0.0)], vec![0.0, 1.0]),
        ];
        for (queues, expected) in cases {
            let queues = Vec::from_iter(queues.into_iter().map(|(nominal, limit, used): (u32, Option<u32>, f64)| {
                let quota = json!({"name": "nvidia.com/gpu", "nominalQuota": nominal, "lendingLimit": limit});
                (serde_json::from_value::<Quota>(quota).unwrap(), used)
            }));
            let mut pool = Pool::default();
            queues.iter().for_each(|(quota, used)| pool.add(quota, *used));
            let lent = queues.iter().map(|(quota, used)| pool.lent_of(spare(quota, *used)));
            assert_eq!(Vec::from_iter(lent), expected);
        }
    }
}
