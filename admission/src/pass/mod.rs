//! One scheduling pass. [`Pass::run`] lists its steps.

mod arrivals;
mod departures;
mod evacuation;
mod holdings;
mod lingering;
mod queueless;
mod repairs;
mod spending;
mod unknown_pods;
mod victims;

use std::{collections::BTreeMap, rc::Rc};

use berth_model::admission::{
    Decision, DisplayAmount, Reason, ReasonCode, Reservation, WaitDetails,
    queueing::{Amount, Reclaim},
    usage::UsagePolicy,
};
use chrono::{DateTime, Utc};
use foldhash::HashMap;
use itertools::Itertools;

use self::{
    evacuation::{CordonedPods, cordoned_pods},
    holdings::Holdings,
    lingering::Awaited,
};
use crate::{
    PassOutcome, Snapshot,
    access::QueueAccess,
    assess::{Assessor, Proposal, QuotaRequest, Rejection},
    budgets::Budgets,
    holders::HolderId,
    isolation::Isolation,
    ledger::Charge,
    ledgers::Ledgers,
    line::FairUsage,
    moves::Defragmenter,
    options::FlavorCatalog,
    preemption::PreemptionMethod,
    queue_order::{Bid, QueueOrder},
    tree::{CohortTree, NodeId, QueueNode},
    waitlist::{Nominee, Shape, Waiter, Waitlist},
};

pub struct Pass<'a> {
    snapshot: &'a Snapshot<'a>,
    method: PreemptionMethod<'a>,
    access: QueueAccess<'a>,
    catalog: FlavorCatalog<'a>,
    ledgers: Ledgers<'a>,
    budgets: Budgets<'a>,
    isolation: Isolation<'a>,
    holdings: Holdings<'a>,
    cordoned: CordonedPods<'a>,
    defragmenter: Defragmenter<'a>,
    awaited: Awaited,
    queue_order: QueueOrder,
    fair_usage: Option<FairUsage<'a>>,
    outcome: PassOutcome,
}

type Waitlists<'a> = HashMap<NodeId, Waitlist<'a>>;

impl<'a> Pass<'a> {
    pub fn new(
        snapshot: &'a Snapshot<'a>,
        tree: &'a CohortTree<'a>,
        usage_policy: &'a UsagePolicy,
        method: PreemptionMethod<'a>,
    ) -> Self {
        Self {
            snapshot,
            method,
            access: QueueAccess::new(snapshot, tree),
            catalog: FlavorCatalog::new(snapshot, tree),
            ledgers: Ledgers::new(snapshot, tree, method),
            budgets: Budgets::new(&snapshot.inputs.clusters),
            isolation: Isolation::new(snapshot),
            holdings: Holdings::default(),
            cordoned: cordoned_pods(snapshot.inputs),
            defragmenter: Defragmenter::new(snapshot),
            awaited: Awaited::default(),
            queue_order: QueueOrder::new(tree, method),
            fair_usage: FairUsage::new(snapshot, usage_policy),
            outcome: PassOutcome {
                decisions: Vec::with_capacity(snapshot.reservations.len()),
                ..PassOutcome::default()
            },
        }
    }

    pub fn run(mut self) -> PassOutcome {
        // 1. Charge the pods that run without a reservation.
        let unknown_charges = self.charge_unknown_pods();

        // 2. Charge the reservations that hold quota, evict those in drained queues or clusters, and move
        //    pods that have lost their node.
        self.charge_holdings();

        // 3. Start successors for the replicas on cordoned nodes.
        self.evacuate_cordoned_nodes();

        // 4. Put each pending reservation in its queue's waitlist.
        let mut waitlists = self.fill_waitlists();

        // 5. Serve the waitlists: each waiter is admitted, has room made for it, or gets its reasons to wait.
        //    Cohort trees that share no nodes are independent, and serving one at a time keeps it in the
        //    CPU's cache.
        let shares_nodes = !self.ledgers.placer.ledger.nodes.is_empty();
        let by_root = self.catalog.tree.queues.iter().sorted_by_key(|queue| queue.root);
        for (_, queues) in &by_root.chunk_by(|queue| (!shares_nodes).then_some(queue.root)) {
            self.serve(queues.filter_map(|queue| waitlists.remove_entry(&queue.node)).collect());
        }

        self.defragmenter.next_due.into_iter().for_each(|due| self.schedule_pass_at(due));

        // 6. Hurry the leaving pods that anybody now waits for.
        self.hurry_awaited_pods();

        // 7. Tell the waiters that lack quota how much of it unknown pods hold.
        self.mention_unknown_pods(&unknown_charges);
        self.outcome
    }

    fn serve(&mut self, mut waitlists: Waitlists<'a>) {
        for waitlist in waitlists.values_mut() {
            let queue = waitlist.queue;
            waitlist.line.sort_by_rank();
            if let Some(usage) =
                self.fair_usage.as_mut().filter(|_| queue.spec.is_ordered_by_usage())
            {
                waitlist.line.sort_by_usage(&queue.name, usage);
            }
            self.submit_bid(waitlist);
        }
        while let Some(waitlist) =
            self.queue_order.next().and_then(|queue| waitlists.get_mut(&queue))
        {
            match waitlist.head.take() {
                Some(head) if head.ledgers_version == self.ledgers.version => {
                    self.take_turn(waitlist, head);
                    self.submit_bid(waitlist);
                }
                outdated => {
                    outdated.into_iter().for_each(|head| waitlist.line.put_back(head.waiter));
                    self.nominate(waitlist);
                }
            }
        }
    }

    /// Enters the queue in the order with the best bid that its first waiter could make. This
    /// defers the real assessment, which would often be outdated before the queue's turn. Fair
    /// sharing needs the real bid, because an optimistic one could hide a sibling's better bid.
    fn submit_bid(&mut self, waitlist: &mut Waitlist<'a>) {
        if self.method.is_fair() {
            return self.nominate(waitlist);
        }
        let bid = waitlist.line.first_rank().map(|rank| Bid {
            rank,
            borrow_level: 0,
            charges: Vec::new(),
        });
        self.queue_order.set_bid(&mut self.ledgers.settled, waitlist.queue.node, bid);
    }

    /// Finds the first waiter that needs a turn, and rejects the waiters before it.
    fn nominate(&mut self, waitlist: &mut Waitlist<'a>) {
        let mut bid = None;
        while let Some(waiter) = waitlist.next_waiter() {
            let reservation = waiter.request.reservation;
            if waiter.has_claim {
                self.block(waitlist, reservation, None);
                continue;
            }
            let plan = self.assess(waitlist, &waiter.request, waiter.shape);
            let wanted = match &plan {
                Ok(proposal) => proposal,
                Err(rejection) => {
                    match self.proposal_to_hold_back(waitlist, reservation, rejection) {
                        Some(unmet_proposal) => unmet_proposal,
                        None => {
                            self.reject(waitlist, &waiter, rejection);
                            continue;
                        }
                    }
                }
            };
            bid = Some(Bid {
                rank: waiter.rank,
                borrow_level: wanted.borrow_level,
                charges: wanted.charges.clone(),
            });
            waitlist.head = Some(Nominee { waiter, plan, ledgers_version: self.ledgers.version });
            break;
        }
        self.queue_order.set_bid(&mut self.ledgers.settled, waitlist.queue.node, bid);
    }

    fn assess(
        &mut self,
        waitlist: &mut Waitlist<'a>,
        request: &QuotaRequest<'a>,
        shape: Option<Shape<'a>>,
    ) -> Result<Proposal, Rc<Rejection<'a>>> {
        let shape = shape.filter(|_| !waitlist.blocked_flavors.is_by(request.reservation));
        if let Some(known) = shape.and_then(|shape| waitlist.cache.rejections.get(&shape)) {
            return Err(Rc::clone(known));
        }
        let predecessor = self.predecessor(waitlist.queue, request);
        let credit =
            predecessor.map(|id| self.ledgers.holders[id].charges.clone()).unwrap_or_default();
        self.ledgers.settled.refund(&credit);
        let plan = self.without_predecessor(request, |pass| {
            let assessor = Assessor {
                credit: &credit,
                ledgers: &mut pass.ledgers,
                budgets: &mut pass.budgets,
                isolation: &pass.isolation,
                defragmenter: &mut pass.defragmenter,
                catalog: &mut pass.catalog,
                cache: &mut waitlist.cache,
                blocked_flavors: &waitlist.blocked_flavors,
                method: pass.method,
                queue: waitlist.queue,
                request,
                has_asked_nodes: false,
                lacks_room: false,
                obstacles: Vec::new(),
                all_obstacles: Vec::new(),
                usable: Vec::new(),
                unmet_proposal: None,
            };
            assessor.assess()
        });
        self.ledgers.settled.charge(&credit);
        if let (Some(shape), Err(rejection)) = (shape, &plan) {
            waitlist.cache.rejections.insert(shape, Rc::clone(rejection));
        }
        plan
    }

    /// Runs `look` as if the pods that the request recreates were about to leave their nodes.
    fn without_predecessor<T>(
        &mut self,
        request: &QuotaRequest,
        look: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let Some(predecessor) = self.holdings.predecessor(request) else { return look(self) };
        self.ledgers.placer.ledger.lift(predecessor);
        let seen = look(self);
        self.ledgers.placer.ledger.put_back(predecessor);
        seen
    }

    /// Returns the holder in this queue whose pods the request recreates.
    fn predecessor(&self, queue: &QueueNode, request: &QuotaRequest) -> Option<HolderId> {
        let mut holders = self.ledgers.holders.of(queue.node).iter().copied();
        let is_own = |id: &HolderId| {
            self.ledgers.holders[*id].reservation.workload == request.reservation.workload
        };
        request.has_predecessor().then(|| holders.find(is_own))?
    }

    fn take_turn(
        &mut self,
        waitlist: &mut Waitlist<'a>,
        Nominee { waiter, plan, .. }: Nominee<'a>,
    ) {
        let (queue, reservation) = (waitlist.queue, waiter.request.reservation);
        if let Ok(proposal) = &plan {
            let tree = self.catalog.tree;
            let amounts = proposal.charges.iter().map(|it| (tree[it.account].resource, it.amount));
            waitlist.line.charge(reservation, amounts);
        }
        match plan {
            Ok(proposal) if waiter.request.has_predecessor() => {
                if let Some(predecessor) = self.predecessor(queue, &waiter.request) {
                    self.ledgers.evict(predecessor);
                }
                self.preempt(queue, reservation, &proposal);
            }
            Ok(proposal) if proposal.is_ready => self.admit(queue, reservation, &proposal),
            Ok(proposal) => {
                if !proposal.victims.is_empty() {
                    self.preempt(queue, reservation, &proposal);
                } else if proposal.moves.is_empty() {
                    self.await_release(queue, reservation, &proposal);
                } else {
                    let claim = proposal.grant(queue, &self.catalog, &self.ledgers.placer);
                    self.defragment(reservation, claim, &proposal.moves);
                    self.promise(queue, reservation, &proposal);
                }
                self.block(waitlist, reservation, None);
            }
            Err(rejection) => {
                rejection
                    .unmet_proposal
                    .iter()
                    .for_each(|unmet_proposal| self.hold_back(unmet_proposal));
                self.reject(waitlist, &waiter, &rejection);
            }
        }
    }

    fn admit(&mut self, queue: &QueueNode, reservation: &Reservation, proposal: &Proposal) {
        self.ledgers.admit(queue, reservation.workload, &proposal.charges);
        self.budgets.take(reservation, &proposal.cluster, proposal.size, proposal.pods);
        self.isolation.enter(reservation, &proposal.cluster);
        self.ledgers.placer.admit(&proposal.nodes);
        self.decide(
            reservation,
            Decision::Admit(proposal.grant(queue, &self.catalog, &self.ledgers.placer)),
        );
    }

    fn promise(&mut self, queue: &QueueNode, reservation: &Reservation, proposal: &Proposal) {
        self.note_awaited(reservation, proposal);
        self.ledgers.promise(queue, reservation.workload, &proposal.charges);
        if !proposal.nodes.is_empty() {
            self.ledgers.placer.promise(&proposal.nodes);
            self.outcome.waiting_for_room.insert(reservation.organization);
        }
        self.budgets.take(reservation, &proposal.cluster, proposal.size, proposal.pods);
        self.isolation.enter(reservation, &proposal.cluster);
    }

    fn await_release(&mut self, queue: &QueueNode, reservation: &Reservation, proposal: &Proposal) {
        self.promise(queue, reservation, proposal);
        let message = format!(
            "The workload needs {}, which will be free when terminating pods are gone.",
            self.describe(&proposal.charges)
        );
        self.keep_waiting(reservation, Some(queue), ReasonCode::WaitingForRelease.because(message));
    }

    /// Returns the quota to hold back for a rejected waiter that blocks its queue. If the queue
    /// could not reclaim that quota later, other queues must not borrow it now.
    fn proposal_to_hold_back<'r>(
        &self,
        waitlist: &Waitlist,
        reservation: &Reservation,
        rejection: &'r Rejection,
    ) -> Option<&'r Proposal> {
        let can_reclaim = waitlist.queue.spec.preemption.reclaim_within_cohort == Reclaim::Any;
        rejection.unmet_proposal.as_ref().filter(|_| {
            !can_reclaim && waitlist.is_blocked_by(reservation, rejection, self.snapshot.now)
        })
    }

    fn hold_back(&mut self, unmet_proposal: &Proposal) {
        let capped = unmet_proposal.charges.iter().map(|charge| {
            let (account, used) =
                (&self.catalog.tree[charge.account], self.ledgers.settled.used(charge.account));
            let most = if unmet_proposal.borrow_level == 0 {
                Some(account.total)
            } else {
                account.borrowing_limit.map(|limit| account.total + limit)
            };
            Charge {
                amount: most.map_or(charge.amount, |most| charge.amount.min(most.above(used))),
                ..*charge
            }
        });
        self.ledgers.hold_back(&capped.collect_vec());
    }

    fn reject(&mut self, waitlist: &mut Waitlist<'a>, waiter: &Waiter, rejection: &Rejection<'a>) {
        let reservation = waiter.request.reservation;
        if waitlist.is_blocked_by(reservation, rejection, self.snapshot.now) {
            self.block(waitlist, reservation, Some(rejection));
        }
        if rejection.depends_on_nodes {
            self.outcome.waiting_for_room.insert(reservation.organization);
        }
        self.outcome.decisions.push((waiter.rank.id(), Decision::Wait(rejection.wait.clone())));
    }

    /// Makes a waiting reservation block later ones. `rejection` is `None` if its quota is already
    /// promised, in which case no flavor needs to be kept free.
    fn block(
        &mut self,
        waitlist: &mut Waitlist<'a>,
        reservation: &Reservation,
        rejection: Option<&Rejection<'a>>,
    ) {
        waitlist.block(
            reservation,
            rejection.map_or(&[], |rejection| &rejection.usable),
            self.snapshot.now,
        );
        if let Some(overdue_at) = waitlist.overdue_at(reservation).filter(|_| waitlist.is_strict())
        {
            self.schedule_pass_at(overdue_at);
        }
    }

    fn schedule_pass_at(&mut self, time: DateTime<Utc>) {
        if time > self.snapshot.now && self.outcome.next_due.is_none_or(|due| time < due) {
            self.outcome.next_due = Some(time);
        }
    }

    fn keep_waiting(
        &mut self,
        reservation: &Reservation,
        queue: Option<&QueueNode>,
        reason: Reason,
    ) {
        let wait =
            WaitDetails { queue: queue.map(|queue| queue.name.clone()), reasons: vec![reason] };
        self.decide(reservation, Decision::Wait(wait.into()));
    }

    fn decide(&mut self, reservation: &Reservation, decision: Decision) {
        self.outcome.decisions.push((reservation.id, decision));
    }

    fn describe(&self, charges: &[Charge]) -> String {
        let mut sums = BTreeMap::<_, Amount>::new();
        for charge in charges {
            *sums.entry(self.catalog.tree[charge.account].resource).or_default() += charge.amount;
        }
        if sums.is_empty() {
            return "room on a node".into();
        }
        sums.into_iter().map(|(resource, amount)| DisplayAmount(resource, amount)).join(", ")
    }
}
