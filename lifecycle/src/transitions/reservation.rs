//! Requesting quota, giving it back, and passing it from one proton to another.

use std::mem;

use berth_model::{
    admission::{Grant, Reason, ReasonCode},
    primitives::id::ProtonId,
    workload::status::{Verdict, WorkloadStatus},
};

use super::Editor;
use crate::{
    AfterRelease, Pending, Phase, ProtonState, ReservationState, StartOrder, WaitingPlace,
};

fn pods_are_terminating() -> Reason {
    ReasonCode::PodsTerminating.because("Waiting for its pods to end.")
}

impl Editor {
    /// Asks for the proton's replicas, less those that its Deployment already has quota for.
    pub(super) fn request(&mut self, id: ProtonId, order: StartOrder, priority: i32) {
        // Only the newest request may count on the quota of the others.
        for proton in self.state.protons_mut() {
            if let Some(Phase::Pending(pending)) = proton.phase_mut() {
                pending.order = StartOrder::BesideOthers;
            }
        }
        let Some(proton) = self.state.proton(id) else { return };
        let desired = proton.desired.max(1);
        let count =
            proton.wanted().max(1).saturating_sub(self.state.admitted_replicas(&proton.deployment));
        let reservation = ReservationState {
            id: self.new_id((id, "reservation")),
            version: 0,
            scheduling: self.state.attributes.scheduling.clone(),
            priority,
            queued_at: self.now,
            displacers: Default::default(),
            failed_starts: Default::default(),
            provisioning: None,
            awaited_since: None,
            grows_back_to: None,
            mobility: Default::default(),
            phase: Phase::Pending(Pending::new(count, order)),
            since: self.now,
        };
        let Some(proton) = self.state.proton_mut(id) else { return };
        (proton.desired, proton.reservation) = (desired, Some(reservation));
        // Nothing of an earlier run carries over.
        (proton.last_failure, proton.service_address, proton.requeues) = (None, None, 0);
        proton.log_tail.clear();
        (proton.retries, proton.exit_code) = (0, None);
        self.show_wait(id);
    }

    /// Stops a proton that is no longer wanted.
    pub(super) fn withdraw(&mut self, id: ProtonId) {
        // Shared pods may run on its quota, although it has not been dispatched itself.
        let covers_pods = self.state.proton(id).is_some_and(|proton| {
            proton.admitted().is_some_and(|held| held.count() > 0)
                && self.state.protons_of(&proton.deployment).any(ProtonState::has_objects)
        });
        if let Some(proton) = self.state.proton_mut(id).filter(|_| covers_pods) {
            proton.set_has_objects(true);
        }
        self.end_reservation(id, AfterRelease::Stop);
    }

    /// Gives the proton's quota back: at once if it has no objects, and otherwise when its pods are gone.
    pub(super) fn end_reservation(&mut self, id: ProtonId, next: AfterRelease) {
        let now = self.now;
        let Some(proton) = self.state.proton_mut(id) else { return };
        proton.diverted_percent = 0;
        let (has_objects, is_scaled_to_zero) = (proton.has_objects(), proton.is_scaled_to_zero());
        let Some(reservation) = &mut proton.reservation else {
            if is_scaled_to_zero {
                self.release(id, next);
            }
            return;
        };
        match &mut reservation.phase {
            Phase::Admitted { allocation, .. } if has_objects => {
                let (allocation, reason) = (allocation.clone(), pods_are_terminating());
                reservation.phase = Phase::Releasing { allocation, reason, then: next };
                reservation.since = now;
            }
            Phase::Admitted { .. } | Phase::Pending(_) => return self.release(id, next),
            Phase::Releasing { reason, then, .. } => {
                *reason = pods_are_terminating();
                *then = match (mem::take(then), next) {
                    // A job that has ended must never run again.
                    (ended @ AfterRelease::Finish(_), _) => ended,
                    (
                        AfterRelease::Requeue(eviction) | AfterRelease::StopEvicted(eviction),
                        AfterRelease::Stop,
                    ) => AfterRelease::StopEvicted(eviction),
                    (_, next) => next,
                };
            }
        }
        self.show_wait(id);
    }

    /// Frees the quota of a reservation that is releasing.
    pub(super) fn complete_release(&mut self, id: ProtonId) {
        if let Some(Phase::Releasing { allocation, then, .. }) =
            self.state.proton(id).and_then(ProtonState::phase).cloned()
        {
            if then == AfterRelease::Stop {
                self.pass_quota_on(
                    id,
                    Grant::unplaced(allocation.assignment.clone(), allocation.count()),
                );
            }
            self.release(id, then);
        }
    }

    fn release(&mut self, id: ProtonId, then: AfterRelease) {
        // The pods of another proton may still be using the workload's key.
        if !self.state.protons().any(|other| other.id != id && other.holds_quota()) {
            self.state.has_api_key = false;
        }
        let (now, scheduling) = (self.now, self.state.attributes.scheduling.clone());
        let summary = match id != self.state.active.id && self.state.status().is_wanted() {
            true => {
                "A version that is no longer needed has ended. The workload goes on with its present version."
            }
            false => "No replica is running.",
        };
        let Some(proton) = self.state.proton_mut(id) else { return };
        (proton.service_address, proton.expires_at) = (None, None);
        (proton.desired, proton.replica_limit) = (proton.spec.replica_count, None);
        // A job that has ended keeps showing how its pods ended.
        if !matches!(then, AfterRelease::Finish(_)) && proton.replicas.is_some() {
            proton.replicas = Some(Default::default());
        }
        match (then, proton.reservation.take()) {
            (AfterRelease::Requeue(eviction), Some(released)) => {
                let phase = Phase::Pending(Pending {
                    not_before: Some(eviction.not_before),
                    place: WaitingPlace::InQueue(released.queue().cloned()),
                    eviction_reason: Some(eviction.reason),
                    ..Pending::new(proton.desired, StartOrder::BesideOthers)
                });
                proton.reservation = Some(ReservationState {
                    scheduling,
                    phase,
                    provisioning: None,
                    mobility: Default::default(),
                    since: now,
                    ..released
                });
                self.show_wait(id);
            }
            (AfterRelease::Finish(verdict), _) => self.set_status(id, verdict),
            _ => self.set_status(id, Verdict::new(WorkloadStatus::Stopped, "Stopped", summary)),
        }
    }

    /// Makes a withdrawn proton wanted again. If it still holds its quota, and was not evicted, it needs
    /// no new admission.
    pub(super) fn reinstate(&mut self, id: ProtonId, order: StartOrder, priority: i32) {
        let now = self.now;
        let Some(proton) = self.state.proton_mut(id) else { return };
        let Some(reservation) = &mut proton.reservation else {
            return self.request(id, order, priority);
        };
        let Phase::Releasing { allocation, reason, then } = &mut reservation.phase else { return };
        if let Some(eviction) = then.eviction() {
            (*reason, *then) = (pods_are_terminating(), AfterRelease::Requeue(eviction.clone()));
            return self.show_wait(id);
        }
        reservation.phase = Phase::Admitted { allocation: allocation.clone(), scale_up: None };
        reservation.since = now;
        self.update_scale_up(id);
        let summary = "This version is wanted again, and still has its quota.";
        self.set_status(id, Verdict::new(WorkloadStatus::Provisioning, "Admitted", summary));
    }

    /// Ends `from` in favour of `to`. If they share a Deployment, `to` takes over as many slots as it
    /// needs, so that those pods keep running and only the surplus is released.
    pub(super) fn hand_over(&mut self, from: ProtonId, to: ProtonId) {
        if let Some((giver, taker)) = self.state.proton(from).zip(self.state.proton(to))
            && giver.deployment == taker.deployment
            && let Some((given, own)) = giver.admitted().zip(taker.admitted())
        {
            let mut kept = [given.slots.as_slice(), &own.slots].concat();
            let surplus = kept.split_off(kept.len().min(taker.desired as usize));
            let handovers = [given.handovers.as_slice(), &own.handovers].concat();
            let mobility =
                giver.reservation.as_ref().map(|it| it.mobility.clone()).unwrap_or_default();
            // The pods are as old as before, so a queue's `minRuntimeSeconds` does not start over.
            let since =
                [giver, taker].iter().filter_map(|it| Some(it.reservation.as_ref()?.since)).min();
            let shares =
                [(from, !surplus.is_empty(), surplus, Vec::new()), (to, true, kept, handovers)];
            for (id, has_objects, slots, handovers) in shares {
                let Some(proton) = self.state.proton_mut(id) else { continue };
                proton.set_has_objects(has_objects);
                if let Some((reservation, since)) = proton.reservation.as_mut().zip(since) {
                    (reservation.since, reservation.mobility) = (since, mobility.clone());
                }
                if let Some(allocation) = proton.phase_mut().and_then(Phase::allocation_mut) {
                    (allocation.slots, allocation.handovers) = (slots, handovers);
                }
            }
        }
        self.withdraw(from);
        self.update_scale_up(to);
    }
}
