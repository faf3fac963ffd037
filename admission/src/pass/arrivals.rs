//! Sorts pending reservations into their queues' waitlists, and decides at once on those that need
//! not compete for quota.

use std::rc::Rc;

use berth_model::admission::{Decision, Grant, QuotaState, Reason, ReasonCode, Reservation};
use chrono::SecondsFormat;

use super::{Pass, Waitlists};
use crate::{
    assess::QuotaRequest,
    tree::QueueNode,
    waitlist::{QueueRank, Shape, Waiter, Waitlist},
};

enum Routing<'a> {
    Answered,
    WithoutQuota,
    Through(&'a QueueNode<'a>),
}

impl<'a> Pass<'a> {
    pub(super) fn fill_waitlists(&mut self) -> Waitlists<'a> {
        let (mut waitlists, mut claimants, mut queueless) =
            (Waitlists::default(), Vec::new(), Vec::new());
        for reservation in self.snapshot.reservations.iter().copied() {
            let claim = match &reservation.quota_state {
                QuotaState::Pending { .. } => None,
                QuotaState::Claiming(claim) => Some(claim),
                QuotaState::Admitted { .. } | QuotaState::Releasing(_) => continue,
            };
            if self.snapshot.inputs.winding_down.contains(&reservation.organization) {
                continue;
            }
            let request = self.request(reservation);
            let queue = match self.route(&request) {
                Routing::Answered => continue,
                Routing::Through(queue) => queue,
                Routing::WithoutQuota => {
                    queueless.push((claim.is_none(), QueueRank::of(reservation), request));
                    continue;
                }
            };
            let waiter = Waiter {
                rank: QueueRank::of(reservation),
                shape: Shape::of(&request, self.budgets.id_for(reservation), &self.isolation),
                request,
                has_claim: false,
            };
            let waitlist = waitlists.entry(queue.node).or_insert_with(|| Waitlist::new(queue));
            match claim.filter(|claim| claim.assignment.queue.as_ref() == Some(&queue.name)) {
                Some(claim) => claimants.push((queue.node, waiter, claim)),
                None => waitlist.line.add(waiter),
            }
        }
        claimants.sort_by_key(|(_, waiter, _)| waiter.rank);
        for (queue, waiter, claim) in claimants {
            if let Some(waitlist) = waitlists.get_mut(&queue) {
                self.meet_claim(waitlist, waiter, claim);
            }
        }
        // Reservations without a queue may share a namespace's budget, so they too go in order,
        // starting with those that have a claim.
        queueless.sort_unstable_by_key(|(is_new, rank, _)| (*is_new, *rank));
        for (.., request) in queueless {
            self.admit_without_quota(&request);
        }
        waitlists
    }

    fn request(&self, reservation: &'a Reservation) -> QuotaRequest<'a> {
        let running = self.holdings.admitted.get(&reservation.workload).copied();
        let holds_quota = running.is_some();
        let sibling = holds_quota
            .then(|| self.holdings.by_deployment.get(reservation.deployment.as_str()))
            .flatten();
        // A rollout that cannot grow later never accepts fewer replicas than are already running.
        let least = reservation
            .scheduling
            .min_replica_count
            .filter(|_| sibling.is_none())
            .map(|least| least.max(running.unwrap_or(0)))
            .or(reservation.is_scale_up.then_some(1));
        let least = reservation.grows_to.map(|_| 1).or(least);
        QuotaRequest {
            reservation,
            pinned: sibling.map(|assignment| Rc::new(assignment.clone().into_owned())),
            max_pods: reservation.count,
            min_pods: least.map_or(reservation.count, |least| least.min(reservation.count)),
            may_evict: !reservation.is_growing_back,
            is_retry: !matches!(
                reservation.quota_state,
                QuotaState::Pending { is_retry: false, .. }
            ),
            holds_quota,
            adds_to_pods: sibling.is_some(),
            claimed_nodes: &[],
        }
    }

    fn route(&mut self, request: &QuotaRequest<'a>) -> Routing<'a> {
        let reservation = request.reservation;
        if let Some(assignment) = request.pinned.as_deref().filter(|_| reservation.count == 0) {
            self.decide(reservation, Decision::Admit(Grant::unplaced(assignment.clone(), 0)));
            return Routing::Answered;
        }
        // Added replicas are charged to the queue of the existing ones, even if the workload now
        // names another.
        let charged = request
            .pinned
            .as_ref()
            .and_then(|pinned| self.catalog.tree.queue(pinned.queue.as_ref()?));
        let accessible_queue = match charged {
            Some(queue) => Ok(Some(self.access.access_to(queue, reservation))),
            None => self.access.accessible_queue(reservation),
        };
        let queue = accessible_queue
            .as_ref()
            .ok()
            .and_then(|accessible_queue| Some(accessible_queue.as_ref()?.queue));
        if let Some(queue) = queue {
            self.ledgers.note_demand(queue, reservation);
        }
        let closed_reason = accessible_queue
            .map_or_else(Some, |accessible_queue| accessible_queue?.closed_reason());
        let closed_reason = closed_reason.or_else(|| self.exhausted_budget(reservation, queue));
        match closed_reason.or_else(|| uneven_slices(request)).or_else(|| self.delay(reservation)) {
            Some(reason) => {
                self.keep_waiting(reservation, queue, reason);
                Routing::Answered
            }
            None => queue.map_or(Routing::WithoutQuota, Routing::Through),
        }
    }

    fn delay(&mut self, reservation: &Reservation) -> Option<Reason> {
        for flavor in &reservation.failed_starts.unprovisioned_flavors {
            self.schedule_pass_at(flavor.retry_at);
        }
        match &reservation.quota_state {
            QuotaState::Pending { not_before: Some(time), .. } if *time > self.snapshot.now => {
                self.schedule_pass_at(*time);
                let time = time.to_rfc3339_opts(SecondsFormat::Secs, true);
                Some(
                    ReasonCode::BackingOff
                        .because(format!("The workload rejoins the queue at {time}.")),
                )
            }
            QuotaState::Pending { .. } if self.awaits_own_pods(reservation) => {
                Some(after_own_pods())
            }
            _ => None,
        }
    }

    /// Admits a reservation on the quota that it claimed, or keeps that quota set aside for it.
    /// This runs before the waitlists are served. If the claim can no longer be met, the
    /// reservation waits like any other.
    fn meet_claim(
        &mut self,
        waitlist: &mut Waitlist<'a>,
        mut waiter: Waiter<'a>,
        claim: &'a Grant,
    ) {
        let (queue, reservation) = (waitlist.queue, waiter.request.reservation);
        let request = QuotaRequest {
            pinned: Some(Rc::new(claim.assignment.clone())),
            max_pods: claim.count,
            min_pods: claim.count,
            may_evict: false,
            claimed_nodes: &claim.nodes,
            ..waiter.request.clone()
        };
        self.ledgers.placer.ledger.drop_claim(reservation.id);
        let awaits_own_pods = self.awaits_own_pods(reservation);
        match self.assess(waitlist, &request, None) {
            Ok(proposal) if proposal.is_ready && !awaits_own_pods => {
                return self.admit(queue, reservation, &proposal);
            }
            Ok(proposal) => {
                self.promise(queue, reservation, &proposal);
                waiter.has_claim = true;
            }
            Err(_) if awaits_own_pods => {
                return self.keep_waiting(reservation, Some(queue), after_own_pods());
            }
            Err(_) => {}
        }
        waitlist.line.add(waiter);
    }

    pub(super) fn awaits_own_pods(&self, reservation: &Reservation) -> bool {
        reservation.recreates && self.holdings.releasing.contains(&reservation.workload)
    }
}

/// A change of the replica count can leave a count that was never checked against the slices.
fn uneven_slices(request: &QuotaRequest) -> Option<Reason> {
    let (count, size) = (request.max_pods, request.pods_per_slice());
    (!count.is_multiple_of(size)).then(|| {
        ReasonCode::FlavorMismatch.because(format!(
            "The sliceSize of {size} does not divide the workload's {count} replicas."
        ))
    })
}

pub(super) fn after_own_pods() -> Reason {
    ReasonCode::WaitingForRelease
        .because("The new version starts when the pods of the old version are gone.")
}
