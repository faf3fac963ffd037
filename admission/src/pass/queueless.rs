//! Admits the reservations of organizations that have no queue. They have no flavors either, so they run
//! in the default cluster, and they preempt nobody.

use berth_model::{
    admission::{
        Assignment, Decision, Grant, PodDemand, QuotaState, Reason, ReasonCode, Reservation,
        WaitDetails,
    },
    cluster::ClusterName,
};

use super::{Pass, arrivals::after_own_pods};
use crate::{
    assess::QuotaRequest,
    moves::{Capacity, MovePlan},
    placement::{Gang, GangRequest, NodeChoice, View},
};

enum Fit<'a> {
    Now(u32, NodeChoice),
    /// The pods fit once terminating ones are gone.
    Soon(NodeChoice),
    NoRoom(Gang<'a>),
}

impl<'a> Pass<'a> {
    pub(super) fn admit_without_quota(&mut self, request: &QuotaRequest<'a>) {
        let (reservation, cluster) = (request.reservation, ClusterName::default_ref());
        let closed_reason = self.catalog.closed_clusters.get(cluster).cloned();
        let closed_reason =
            closed_reason.or_else(|| self.budgets.closed_reason(reservation, cluster));
        if let Some(closed_reason) =
            closed_reason.or_else(|| self.isolation.closed_reason(reservation, cluster))
        {
            return self.keep_waiting(reservation, None, closed_reason);
        }
        if let QuotaState::Claiming(claim) = &reservation.quota_state
            && self.awaits_own_pods(reservation)
        {
            return self.budgets.take(reservation, cluster, claim.assignment.size, claim.count);
        }
        self.ledgers.placer.ledger.drop_claim(reservation.id);
        let (mut reasons, mut crowded, mut is_soon) = (Vec::new(), Vec::new(), false);
        for (size, demand) in request.sizes() {
            let fit = self
                .without_predecessor(request, |pass| pass.fit_without_quota(request, size, demand));
            match fit {
                Ok(Fit::Now(count, nodes)) => {
                    return self.start_without_quota(request, size, count, &nodes);
                }
                Ok(Fit::Soon(nodes)) => {
                    self.awaited.rows.extend(nodes.rows());
                    if let Some(claim) = claim_of(reservation, size) {
                        self.take_without_quota(reservation, size, claim.count, &nodes);
                        return self.ledgers.placer.promise(&nodes);
                    }
                    is_soon = true;
                    reasons.push(ReasonCode::WaitingForRelease.because(
                        "The nodes will have room for the workload when terminating pods are gone.",
                    ));
                }
                Ok(Fit::NoRoom(gang)) => {
                    reasons.push(self.ledgers.placer.shortage(&gang, None));
                    crowded.push((size, gang));
                }
                Err(reason) => reasons.push(reason),
            }
        }
        for (size, gang) in crowded.into_iter().filter(|_| !is_soon && request.may_move_others()) {
            let capacity = Capacity {
                ledgers: &mut self.ledgers,
                budgets: &mut self.budgets,
                catalog: &self.catalog,
            };
            if let Some(MovePlan { moves, nodes }) =
                self.defragmenter.plan(capacity, reservation, cluster, &gang)
            {
                let claim = self.take_without_quota(reservation, size, gang.pods, &nodes);
                self.defragment(reservation, claim, &moves);
                return self.ledgers.placer.promise(&nodes);
            }
        }
        self.decide(reservation, Decision::Wait(WaitDetails { queue: None, reasons }.into()));
    }

    fn start_without_quota(
        &mut self,
        request: &QuotaRequest<'a>,
        size: usize,
        count: u32,
        nodes: &NodeChoice,
    ) {
        let grant = self.take_without_quota(request.reservation, size, count, nodes);
        let placer = &mut self.ledgers.placer;
        let decision = match self.holdings.predecessor(request) {
            Some(predecessor) => {
                placer.ledger.evict(predecessor);
                placer.promise(nodes);
                self.ledgers.disturbed.insert(predecessor);
                Decision::Preempt { claim: grant, victims: Vec::new(), reason: after_own_pods() }
            }
            None => {
                placer.admit(nodes);
                Decision::Admit(grant)
            }
        };
        self.decide(request.reservation, decision);
    }

    /// Takes the pods' share of everything but the nodes.
    fn take_without_quota(
        &mut self,
        reservation: &Reservation,
        size: usize,
        count: u32,
        nodes: &NodeChoice,
    ) -> Grant {
        let cluster = ClusterName::default_ref();
        self.budgets.take(reservation, cluster, size, count);
        self.isolation.enter(reservation, cluster);
        let assignment = Assignment { size, ..Assignment::default() };
        Grant { assignment, count, nodes: self.ledgers.placer.names(nodes) }
    }

    /// Returns how many pods of this size can start, and where.
    fn fit_without_quota(
        &mut self,
        request: &QuotaRequest<'a>,
        size: usize,
        demand: &'a PodDemand,
    ) -> Result<Fit<'a>, Reason> {
        let (reservation, cluster) = (request.reservation, ClusterName::default_ref());
        if let Some(home) = demand.cluster.as_ref().filter(|home| !home.is_default()) {
            return Err(ReasonCode::NoQueue.because(format!(
                "The workload's enclave or volumes tie it to the cluster {home}, which only queues can \
                 use, and the organization has no queue. Ask an admin for a LocalQueue."
            )));
        }
        let misfit = self.access.needs_queue(demand);
        misfit.or_else(|| self.catalog.nodes.misfit(demand, &[], &[])).map_or(Ok(()), Err)?;
        let pods = self
            .budgets
            .room(reservation, cluster, demand, request.min_pods)?
            .min(request.max_pods);
        let peers = request.peers(&self.ledgers.placer);
        let wanted = GangRequest {
            reservation,
            demand,
            cluster,
            flavors: &[],
            pods,
            peers: &peers,
            slice_peer: None,
            claimed: claim_of(reservation, size).map_or(&[], |claim| &claim.nodes),
        };
        let placer = &mut self.ledgers.placer;
        let gang = placer.gang(wanted);
        if !matches!(gang, Ok(None)) {
            self.outcome.waiting_for_room.insert(reservation.organization);
        }
        let Some(mut gang) = gang? else { return Ok(Fit::Now(pods, NodeChoice::default())) };
        let view = if request.has_predecessor() { View::Settled } else { View::Now };
        if !placer.fits(&gang, View::Settled) && self.catalog.nodes.may_add_for(wanted) {
            return Ok(Fit::Now(pods, NodeChoice::default()));
        }
        gang.pods = placer.room(&gang, view).min(pods).max(request.min_pods);
        if let Some(nodes) = placer.place(&gang, view) {
            return Ok(Fit::Now(gang.pods, nodes));
        }
        Ok(placer.place(&gang, View::Settled).map_or(Fit::NoRoom(gang), Fit::Soon))
    }
}

fn claim_of(reservation: &Reservation, size: usize) -> Option<&Grant> {
    match &reservation.quota_state {
        QuotaState::Claiming(claim) if claim.assignment.size == size => Some(claim),
        _ => None,
    }
}
