//! Hands replicas over from one version to the other, a few at a time, when quota is short: the successor
//! starts, the traffic moves, the old replica drains, and its quota is passed on.
//!
//! The way back is the same, with the two versions in each other's roles.

use berth_model::{
    admission::{Grant, ReasonCode},
    primitives::id::ProtonId,
};

use crate::{
    Allocation, Pending, Phase, ProtonState, ReplacementState, WaitingPlace, transitions::Editor,
};

const CURED_BY_ROOM: [ReasonCode; 3] =
    [ReasonCode::InsufficientQuota, ReasonCode::NoRoomOnNodes, ReasonCode::ExceedsNamespaceQuota];

/// The two versions, as the one that takes replicas over and the one that gives them up.
pub(super) struct Sides<'a> {
    pub open: &'a ReplacementState,
    pub taker: &'a ProtonState,
    pub giver: &'a ProtonState,
}

/// How the two versions are to share the work from now on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Split {
    pub candidate_percent: u8,
    /// The most replicas that the giver keeps, if that is fewer than it has.
    pub giver_limit: Option<u32>,
}

impl Sides<'_> {
    /// Gives the number of this version's replicas that can carry the whole load.
    pub fn needed(&self, proton: &ProtonState) -> u32 {
        self.open.rollout.serving_replicas.min(proton.desired).max(1)
    }

    /// Gives the fewest replicas that the giver must keep beside the taker's ready ones.
    pub fn giver_needs(&self) -> u32 {
        let (theirs, own) = (self.needed(self.taker), self.needed(self.giver));
        let missing = theirs.saturating_sub(self.taker.ready_replicas());
        let unready = self.taker.wanted().saturating_sub(self.taker.ready_replicas());
        let unavailable = self.open.config.max_unavailable.min(unready);
        let needs = (missing * own).div_ceil(theirs).saturating_sub(unavailable);
        // `maxUnavailable` never takes the last replica that serves.
        let least = u32::from(self.taker.ready_replicas() == 0);
        needs.max(least).min(self.giver.running_replicas())
    }

    /// Whether the taker waits for quota of a kind that the giver could free.
    pub fn taker_needs_givers_quota(&self) -> bool {
        let Some(held) = self.giver.admitted().map(|it| &it.assignment) else { return false };
        let is_same_kind = match self.taker.phase() {
            Some(Phase::Admitted { allocation: Allocation { assignment: own, .. }, .. }) => {
                (&own.queue, &own.cluster) == (&held.queue, &held.cluster)
                    && own.flavors.distinct().eq(held.flavors.distinct())
            }
            Some(Phase::Pending(Pending {
                place: WaitingPlace::InQueue(queue), reasons, ..
            })) => {
                *queue == held.queue
                    && reasons.iter().any(|reason| CURED_BY_ROOM.contains(&reason.code))
            }
            _ => false,
        };
        is_same_kind && self.taker.is_short_of_quota()
    }

    /// Gives the taker's share of the requests that loads all replicas alike, if the giver keeps so many.
    pub fn taker_percent(&self, giver_keeps: u32) -> u8 {
        let taken = u64::from(self.taker.ready_replicas()) * u64::from(self.needed(self.giver));
        let kept = u64::from(giver_keeps) * u64::from(self.needed(self.taker));
        (100 * taken).checked_div(taken + kept).map_or(0, |percent| percent as u8)
    }

    /// Gives the limit for the giver, if it has more replicas than it must keep.
    pub fn lower_limit(&self, giver_keeps: u32) -> Option<u32> {
        (1..self.giver.running_replicas()).contains(&giver_keeps).then_some(giver_keeps)
    }
}

impl Editor {
    pub(super) fn set_replica_limit(&mut self, id: ProtonId, limit: Option<u32>) {
        let now = self.now;
        let Some(proton) = self.state.proton_mut(id) else { return };
        if proton.replica_limit != limit {
            (proton.replica_limit, proton.scaled_at) = (limit, now);
        }
        self.update_scale_up(id);
    }

    pub(super) fn set_candidate_percent(&mut self, open: &ReplacementState, percent: u8) {
        let (id, percent) = match self.state.active.id == open.candidate {
            true => (open.previous, 100 - percent),
            false => (open.candidate, percent),
        };
        if let Some(proton) = self.state.proton_mut(id) {
            proton.diverted_percent = percent;
        }
    }

    /// Claims the quota that one side of a rollout has just released for the other side, so that no other
    /// workload takes it in between.
    pub(crate) fn pass_quota_on(&mut self, giver: ProtonId, freed: Grant) {
        let now = self.now;
        let Some(open) = self
            .state
            .replacement
            .as_mut()
            .filter(|open| open.rollout.is_gradual && freed.count > 0)
        else {
            return;
        };
        let taker = if giver == open.previous { open.candidate } else { open.previous };
        open.since = now;
        let Some(taker) = self.state.proton_mut(taker) else { return };
        let last_size = taker.spec.sizes.len().saturating_sub(1);
        match taker.phase_mut() {
            Some(Phase::Admitted { scale_up: Some(scale_up), .. })
                if scale_up.claimed_nodes.is_empty() =>
            {
                scale_up.claimed =
                    Some(scale_up.count.min(scale_up.claimed.unwrap_or(0) + freed.count));
            }
            Some(Phase::Pending(Pending {
                place: place @ WaitingPlace::InQueue(_),
                count,
                ..
            })) => {
                let mut claim = Grant { count: freed.count.min(*count), ..freed };
                claim.assignment.size = claim.assignment.size.min(last_size);
                *place = WaitingPlace::Claiming(claim);
            }
            _ => {}
        }
    }

    /// Lets the candidate grow with the load that the autoscaler has measured on the active version.
    pub(crate) fn scale_rollout(&mut self, replicas: u32) {
        let Some(open) = &mut self.state.replacement else { return };
        open.rollout.serving_replicas = open.rollout.serving_replicas.min(replicas);
        let id = open.candidate;
        if self.state.proton(id).is_some_and(|it| it.admitted().is_some()) {
            self.grow_beside_active(id, replicas);
            self.size_canary();
        }
    }

    pub(super) fn grow_beside_active(&mut self, id: ProtonId, replicas: u32) {
        if let Some(proton) = self.state.others.iter_mut().find(|it| it.id == id) {
            proton.desired = proton.desired.max(proton.spec.replicas_after(replicas));
        }
    }

    /// The active version may have been admitted, or have grown, since the replacement began.
    pub(super) fn note_serving_replicas(&mut self) {
        let running = self.state.active.running_replicas();
        if let Some(open) = self.state.replacement.as_mut().filter(|open| !open.rollout.is_gradual)
        {
            open.rollout.serving_replicas = open.rollout.serving_replicas.max(running);
        }
    }
}
