//! Finds victims: it removes candidates until the request fits, then restores those that were not
//! needed.

mod classic;
mod fair;

use std::collections::BTreeSet;

use berth_model::{
    admission::{
        EvictionReason, Reservation,
        queueing::{FairStrategy, InstallConfig, Reclaim, WithinQueue},
    },
    primitives::id::WorkloadId,
};

use crate::{
    borrowers::{BorrowerIter, Borrowers},
    ledger::{Charge, Ledger},
    ledgers::{Holder, HolderId, Holders, Ledgers},
    placement::{Gang, NodeChoice, Placer, View},
    tree::{AccountId, NodeId, QueueNode},
};

#[derive(Clone, Copy)]
pub enum PreemptionMethod<'a> {
    Classic,
    Fair {
        strategies: &'a [FairStrategy],
        /// Whether to recheck fairness after restoring spare victims. It is false only in the test
        /// that compares Berth with Kueue.
        rechecks_fairness: bool,
    },
}

#[derive(Clone, Copy)]
pub struct Preemptor<'s> {
    pub reservation: &'s Reservation,
    pub queue: &'s QueueNode<'s>,
    pub charges: &'s [Charge],
    /// The accounts on which the request does not fit.
    pub contested: &'s [AccountId],
    /// The workloads that evicted this one earlier. It must not evict them in return.
    pub protected: Option<&'s BTreeSet<WorkloadId>>,
}

pub type Victims = Vec<(HolderId, EvictionReason)>;

pub struct VictimSet {
    /// A minimal set: the request needs every one of them.
    pub victims: Victims,
    /// The request's borrow level after the victims are evicted.
    pub borrow_level: u32,
    /// Whether each eviction is still fair after the spare victims were restored.
    pub is_justified: bool,
    pub nodes: NodeChoice,
}

impl<'a> PreemptionMethod<'a> {
    pub fn of(config: &'a InstallConfig) -> Self {
        let strategies =
            config.configuration().and_then(|configuration| configuration.fair_strategies());
        strategies
            .map_or(Self::Classic, |strategies| Self::Fair { strategies, rechecks_fairness: true })
    }

    pub fn is_fair(self) -> bool {
        matches!(self, Self::Fair { .. })
    }

    /// Returns the victims to evict, or `None` if no set of victims makes the request fit. With `gang`,
    /// its pods must find nodes too. The ledgers are left unchanged.
    pub fn find_victims<'l>(
        self,
        ledgers: &mut Ledgers<'l>,
        preemptor: Preemptor,
        gang: Option<&Gang<'l>>,
    ) -> Option<VictimSet> {
        ledgers.borrowers.refresh(&mut ledgers.settled, &ledgers.holders);
        let Ledgers { settled: ledger, holders, borrowers, placer, .. } = ledgers;
        let mark = placer.ledger.changes.len();
        let mut search =
            Search { ledger, holders, borrowers, placer, gang, preemptor, victims: Victims::new() };
        let outcome = match self {
            Self::Classic => classic::search(&mut search).then_some(true),
            Self::Fair { strategies, rechecks_fairness } => fair::search(&mut search, strategies)
                .then(|| !rechecks_fairness || fair::is_still_fair(&mut search, strategies)),
        };
        let borrow_level = search.ledger.borrow_level(preemptor.charges);
        let nodes = outcome.and(gang).and_then(|gang| search.placer.place(gang, View::Settled));
        let victims = search.restore_all();
        if let Some(gang) = gang {
            placer.forget_trial(gang, mark);
        }
        let nodes = nodes.unwrap_or_default();
        outcome.map(|is_justified| VictimSet { victims, borrow_level, is_justified, nodes })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Borrowing {
    Allowed,
    Forbidden,
}

struct Search<'s, 'a> {
    /// The settled ledger, with the victims so far refunded.
    ledger: &'s mut Ledger<'a>,
    holders: &'s Holders<'a>,
    /// The index of borrowers as it was when the search began.
    borrowers: &'s Borrowers,
    placer: &'s mut Placer<'a>,
    gang: Option<&'s Gang<'a>>,
    preemptor: Preemptor<'s>,
    victims: Victims,
}

impl<'s> Search<'s, '_> {
    /// Returns the queue's next holder after `previous` that uses a contested resource and that the
    /// preemptor may evict.
    fn next_candidate(&self, queue: NodeId, previous: Option<HolderId>) -> Option<HolderId> {
        let (tree, all) = (self.ledger.tree, self.holders.of(queue));
        let Preemptor { reservation: own, contested, protected, .. } = self.preemptor;
        let is_own_queue = queue == self.preemptor.queue.node;
        let is_contested = |charge: &Charge| {
            contested.iter().any(|account| tree[*account].pair == tree[charge.account].pair)
        };
        let is_candidate = |id: &HolderId| {
            let Holder { reservation: other, charges, .. } = &self.holders[*id];
            let is_senior_peer = || {
                is_own_queue && other.priority == own.priority && other.queued_at <= own.queued_at
            };
            let is_protected = || {
                self.holders[*id].is_protected
                    || other.workload == own.workload
                    || protected.is_some_and(|workloads| workloads.contains(&other.workload))
            };
            charges.iter().any(is_contested) && !is_senior_peer() && !is_protected()
        };
        let later = all.iter().copied().skip(all.partition_point(|id| Some(*id) <= previous));
        later.take_while(|id| self.is_within_reach(*id, is_own_queue)).find(is_candidate)
    }

    /// Whether the policy allows evicting this holder, judged only by priority. Holders are sorted
    /// by priority, so a search can stop at the first that fails.
    fn is_within_reach(&self, id: HolderId, is_own_queue: bool) -> bool {
        let policy = self.preemptor.queue.spec.preemption;
        let (other, own) = (self.holders[id].priority, self.preemptor.reservation.priority);
        match (is_own_queue, policy.within_cluster_queue, policy.reclaim_within_cohort) {
            (true, WithinQueue::Never, _) | (false, _, Reclaim::Never) => false,
            (true, WithinQueue::LowerPriority, _) | (false, _, Reclaim::LowerPriority) => {
                other < own
            }
            (true, WithinQueue::LowerOrNewerEqualPriority, _) => other <= own,
            (false, _, Reclaim::Any) => true,
        }
    }

    /// Returns the cohort's queues that borrowed a contested resource when the search began.
    fn borrowers_in(&self, cohort: NodeId) -> BorrowerIter<'s> {
        self.borrowers.of(self.ledger.tree, cohort, self.preemptor.contested)
    }

    fn borrows_contested(&self, node: NodeId) -> bool {
        self.ledger.borrows_any(node, self.preemptor.contested.iter().copied())
    }

    fn remove(&mut self, id: HolderId, reason: EvictionReason) {
        self.refund(id);
        self.victims.push((id, reason));
    }

    fn refund(&mut self, id: HolderId) {
        let Holder { reservation, charges, .. } = &self.holders[id];
        self.ledger.refund(charges);
        if self.gang.is_some() {
            self.placer.ledger.lift(&reservation.deployment);
        }
    }

    fn charge(&mut self, id: HolderId) {
        let Holder { reservation, charges, .. } = &self.holders[id];
        self.ledger.charge(charges);
        if self.gang.is_some() {
            self.placer.ledger.put_back(&reservation.deployment);
        }
    }

    fn fits(&mut self, borrowing: Borrowing) -> bool {
        let fits = |charge: &Charge| {
            self.ledger.fits(*charge)
                && (borrowing == Borrowing::Allowed || self.ledger.holds(*charge))
        };
        self.preemptor.charges.iter().all(fits)
            && self.gang.is_none_or(|gang| self.placer.fits(gang, View::Settled))
    }

    /// Restores each victim that the request does not need, starting with the last one removed.
    fn restore_unneeded(&mut self, borrowing: Borrowing) {
        for index in (0..self.victims.len()).rev() {
            let (id, _) = self.victims[index];
            self.charge(id);
            if self.fits(borrowing) {
                self.victims.remove(index);
            } else {
                self.refund(id);
            }
        }
    }

    fn restore_all(&mut self) -> Victims {
        let victims = std::mem::take(&mut self.victims);
        victims.iter().for_each(|(id, _)| self.charge(*id));
        victims
    }
}
