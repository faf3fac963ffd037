//! Rates the flavors of one resource group in order, and chooses one.

use berth_model::admission::{
    Reservation,
    queueing::{Amount, Reclaim},
};

use super::{
    Assessor,
    obstacle::Obstacle,
    rating::{FitMode, Rating},
};
use crate::{ledger::Charge, options::FlavorOption, tree::Account};

/// A flavor that a request could take, perhaps by preemption.
#[derive(Clone)]
pub struct Choice<'m, 'a> {
    pub option: &'m FlavorOption<'a>,
    pub rating: Rating,
    /// Each resource's charge, with its own rating.
    pub parts: Vec<(Charge, Rating)>,
}

impl Choice<'_, '_> {
    pub fn is_free(&self) -> bool {
        self.parts.iter().all(|(_, rating)| rating.mode == FitMode::Fit)
    }

    pub fn needs_victims(&self) -> bool {
        self.parts.iter().any(|(_, rating)| rating.needs_victims())
    }
}

impl<'a> Assessor<'_, 'a> {
    pub(super) fn scan<'m>(
        &mut self,
        flavor_options: impl Iterator<Item = &'m FlavorOption<'a>>,
        pods: u32,
    ) -> Option<Choice<'m, 'a>> {
        let policy = &self.queue.spec.flavor_fungibility;
        let mut best: Option<Choice> = None;
        for option in flavor_options {
            match self.rate_flavor(option, pods) {
                Err(obstacle) => self.obstacles.push(obstacle),
                Ok(choice) if choice.rating.ends_scan(policy) => return Some(choice),
                Ok(choice)
                    if best.as_ref().is_some_and(|best| {
                        best.rating.rank(policy) <= choice.rating.rank(policy)
                    }) => {}
                Ok(choice) => best = Some(choice),
            }
        }
        best
    }

    /// Returns why the request could not use this flavor even if nothing else were running.
    pub(super) fn out_of_reach(
        &self,
        option: &FlavorOption<'a>,
        pods: u32,
    ) -> Option<Obstacle<'a>> {
        let (tree, cannot_borrow) =
            (self.catalog.tree, self.request.reservation.scheduling.cannot_borrow);
        let pinned = |charge: Charge| {
            self.request.pinned.as_ref()?.flavors.0.get(tree[charge.account].resource)
        };
        if let Some(other) =
            option.charges(pods).filter_map(pinned).find(|pinned| *pinned != option.name)
        {
            return Some(Obstacle::PinnedTo(other.clone()));
        }
        if let Some(obstacle) = self.unsuitability(option) {
            return Some(obstacle);
        }
        let pods = pods.max(self.request.reservation.grows_to.unwrap_or(0));
        let above = |limit: fn(&Account) -> Amount| {
            option.charges(pods).find(|charge| charge.amount > limit(&tree[charge.account]))
        };
        let borrowed = || {
            above(|account| account.total)
                .filter(|_| cannot_borrow)
                .map(Obstacle::RequiresBorrowing)
        };
        above(|account| account.ceiling).map(Obstacle::AboveCeiling).or_else(borrowed)
    }

    fn rate_flavor<'m>(
        &mut self,
        option: &'m FlavorOption<'a>,
        pods: u32,
    ) -> Result<Choice<'m, 'a>, Obstacle<'a>> {
        let (Reservation { workload, scheduling, .. }, charges) =
            (self.request.reservation, option.charges(pods));
        self.out_of_reach(option, pods).map_or(Ok(()), Err)?;
        self.usable.push(option.name);
        if let Some(blocked) = self.blocked_flavors.stops(*workload, option.name)
            && !charges.clone().all(|charge| self.is_inherited(charge))
        {
            return Err(Obstacle::Behind(blocked));
        }

        let parts = charges
            .map(|charge| Ok((charge, self.rate(charge)?)))
            .collect::<Result<Vec<_>, _>>()?;
        let part = |is_so: fn(Rating) -> bool| {
            parts.iter().find(|(_, rating)| is_so(*rating)).map(|(charge, _)| *charge)
        };
        let hopeless = part(|rating| rating.mode == FitMode::NoCandidates);
        let borrowed = part(Rating::borrows).filter(|_| scheduling.cannot_borrow);
        let preempted = part(|rating| rating.needs_victims());
        match (hopeless, borrowed, preempted) {
            (Some(charge), ..) if scheduling.cannot_preempt => {
                return Err(Obstacle::Shortage(charge));
            }
            (None, Some(charge), _) => return Err(Obstacle::RequiresBorrowing(charge)),
            (None, None, Some(charge)) if scheduling.cannot_preempt => {
                return Err(Obstacle::RequiresPreemption(charge));
            }
            // Record the shortage now, in case the search for the whole request finds no victims.
            _ => self.obstacles.extend(hopeless.or(preempted).map(Obstacle::Shortage)),
        }
        let policy = &self.queue.spec.flavor_fungibility;
        let rating = parts
            .iter()
            .fold(Rating::PLAIN_FIT, |worst, (_, rating)| worst.or_worse(*rating, policy));
        Ok(Choice { option, rating, parts })
    }

    /// Rates one resource on one flavor, ignoring the request's other resources.
    fn rate(&mut self, charge: Charge) -> Result<Rating, Obstacle<'a>> {
        let (present, settled) = (&self.ledgers.present, &self.ledgers.settled);
        let borrow_level = settled.lender(charge).level;
        if settled.fits(charge) {
            let may_borrow = !self.request.reservation.scheduling.cannot_borrow;
            return match present.fits(charge) && (may_borrow || present.holds(charge)) {
                true if self.ledgers.is_held_back(charge) && !self.is_inherited(charge) => {
                    Err(Obstacle::HeldBack(charge))
                }
                true => Ok(Rating { mode: FitMode::Fit, borrow_level }),
                false => Ok(Rating { mode: FitMode::Await, borrow_level }),
            };
        }
        if !self.may_preempt_for(charge) {
            return Err(Obstacle::Shortage(charge));
        }
        Ok(match self.find_victims(&[charge], &[charge.account], None) {
            None => Rating { mode: FitMode::NoCandidates, borrow_level },
            Some(found) => {
                let takes_own = found
                    .victims
                    .iter()
                    .any(|(id, _)| self.ledgers.holders[*id].queue.node == self.queue.node);
                Rating {
                    mode: if takes_own { FitMode::Preempt } else { FitMode::Reclaim },
                    borrow_level: found.borrow_level,
                }
            }
        })
    }

    /// Whether the pods being recreated already hold this much. Reusing their quota overtakes no
    /// other workload.
    fn is_inherited(&self, charge: Charge) -> bool {
        self.credit
            .iter()
            .any(|held| held.account == charge.account && held.amount >= charge.amount)
    }

    fn may_preempt_for(&self, charge: Charge) -> bool {
        let (tree, policy) = (self.catalog.tree, self.queue.spec.preemption);
        let is_within_nominal = charge.amount <= tree[charge.account].total;
        let is_within_a_subtree = tree[self.ledgers.settled.lender(charge).node].parent.is_some();
        let shares_fairly = self.method.is_fair() && policy.reclaim_within_cohort != Reclaim::Never;
        self.request.may_evict
            && (is_within_nominal
                || is_within_a_subtree
                || policy.borrow_within_cohort.is_on()
                || shares_fairly)
    }
}
