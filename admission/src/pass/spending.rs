//! Keeps new work from spending a budget that is used up.

use berth_model::{
    admission::{
        PodDemand, QuotaState, Reason, Reservation,
        queueing::{Amount, ResourceName, quotas},
    },
    oversight::budget::ExhaustedBudget,
};

use super::Pass;
use crate::tree::QueueNode;

impl Pass<'_> {
    /// Work that is already running goes on: it may take back preempted replicas, and roll out a version that is
    /// no larger. A claim is honoured too, because its victims are already gone.
    pub(super) fn exhausted_budget(
        &self,
        reservation: &Reservation,
        queue: Option<&QueueNode>,
    ) -> Option<Reason> {
        if reservation.is_growing_back || matches!(reservation.quota_state, QuotaState::Claiming(_))
        {
            return None;
        }
        let applies = |budget: &&ExhaustedBudget| match &budget.queue {
            Some(name) => queue.is_some_and(|queue| queue.name == *name),
            None => budget.organization == Some(reservation.organization),
        };
        let pods = reservation.count.max(reservation.grows_to.unwrap_or(0));
        let would_spend_more = |budget: &&ExhaustedBudget| {
            reservation.sizes.iter().flat_map(PodDemand::requests).any(|(resource, amount)| {
                self.is_spent_by(resource, budget, queue)
                    && *amount * pods > self.held_by_other_versions(reservation, resource)
            })
        };
        let budget =
            self.snapshot.inputs.exhausted_budgets.iter().filter(applies).find(would_spend_more)?;
        Some(budget.reason.clone())
    }

    fn is_spent_by(
        &self,
        resource: &ResourceName,
        budget: &ExhaustedBudget,
        queue: Option<&QueueNode>,
    ) -> bool {
        let has_price = |queue: &QueueNode| {
            let covering =
                quotas(&queue.spec.resource_groups).filter(|(_, quota)| quota.name == *resource);
            let mut prices = covering
                .filter_map(|(name, _)| self.snapshot.inputs.config.flavor(name)?.price_per_hour);
            prices.any(|prices| !prices.of(resource).is_zero())
        };
        (budget.lacks_gpu_hours && resource.is_device())
            || (budget.lacks_money && queue.is_some_and(has_price))
    }

    fn held_by_other_versions(&self, reservation: &Reservation, resource: &str) -> Amount {
        if !self.holdings.admitted.contains_key(&reservation.workload) {
            return Amount::ZERO;
        }
        let others = (self.snapshot.reservations.iter()).filter(|other| {
            other.workload == reservation.workload && other.deployment != reservation.deployment
        });
        let held = others.filter_map(|other| match &other.quota_state {
            QuotaState::Admitted { assignment, .. } => {
                Some(other.sizes.get(assignment.size)?.of(resource)? * other.count)
            }
            _ => None,
        });
        held.sum()
    }
}
