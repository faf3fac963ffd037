//! The strategy `recreate`. The previous proton serves until the scheduler has promised the candidate
//! its quota. Then the candidate becomes active, and starts when the previous pods are gone.

use berth_model::{admission::Grant, primitives::id::ProtonId, workload::replacement::Strategy};
use chrono::{DateTime, Utc};

use crate::{
    AfterRelease, Context, Pending, Phase, ProtonState, ReplacementPhase, ReplacementState,
    StartOrder, WaitingPlace, WorkloadState, transitions::Editor,
};

impl WorkloadState {
    /// Whether the previous proton must end before the candidate starts. Protons that share their pods
    /// have nothing to recreate.
    pub(crate) fn recreates(&self, open: &ReplacementState) -> bool {
        let deployment = |id| self.proton(id).map(|proton| &proton.deployment);
        open.strategy == Strategy::Recreate
            && !open.was_stopped
            && deployment(open.candidate) != deployment(open.previous)
    }
}

impl ProtonState {
    /// Gives the time by which it is ordered in its queue, if it waits there or is on its way back there.
    pub(super) fn place_in_line(&self) -> Option<DateTime<Utc>> {
        let reservation = self.reservation.as_ref()?;
        let waits = matches!(
            reservation.phase,
            Phase::Pending(_) | Phase::Releasing { then: AfterRelease::Requeue(_), .. }
        );
        waits.then_some(reservation.queued_at)
    }
}

impl Editor {
    pub(super) fn take_place_in_line(&mut self, id: ProtonId, place: Option<DateTime<Utc>>) {
        let reservation = self.state.proton_mut(id).and_then(|proton| proton.reservation.as_mut());
        if let Some((reservation, queued_at)) = reservation.zip(place) {
            reservation.queued_at = queued_at;
        }
    }

    /// Stops the proton that `candidate` recreates, if that is still to be done.
    pub(crate) fn stop_previous_for_recreate(&mut self, candidate: ProtonId) {
        let is_due = |open: &&ReplacementState| {
            open.candidate == candidate
                && open.phase == ReplacementPhase::Submitted
                && open.switched_at.is_none()
                && self.state.recreates(open)
        };
        let Some(open) = self.state.replacement.as_ref().filter(is_due) else { return };
        let previous = open.previous;
        let grant = self
            .state
            .proton(previous)
            .and_then(ProtonState::admitted)
            .map(|held| Grant::unplaced(held.assignment.clone(), held.replicas()));
        if let Some(open) = &mut self.state.replacement {
            open.previous_grant = grant;
        }
        self.switch_to(candidate);
        self.withdraw(previous);
    }

    /// Goes back to the previous proton. It claims the quota that it had, unless the candidate has lost
    /// that quota meanwhile.
    pub(super) fn roll_back(&mut self, open: &ReplacementState, context: &Context) {
        let has_quota = matches!(
            self.state.proton(open.candidate).and_then(ProtonState::phase),
            Some(
                Phase::Admitted { .. }
                    | Phase::Pending(Pending { place: WaitingPlace::Claiming(_), .. })
            )
        );
        self.switch_to(open.previous);
        self.withdraw(open.candidate);
        self.reinstate(open.previous, StartOrder::AfterOthers, self.priority(context));
        self.take_place_in_line(open.previous, open.rollout.place_in_line);
        if let Some(grant) = &open.previous_grant
            && has_quota
            && context.clusters.contains_key(&grant.assignment.cluster)
            && let Some(Phase::Pending(pending)) = self.state.active.phase_mut()
        {
            // An autoscaled proton starts over with fewer replicas than it may have had.
            let count = grant.count.min(pending.count);
            pending.place = WaitingPlace::Claiming(Grant { count, ..grant.clone() });
        }
    }
}
