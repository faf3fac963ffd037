//! Replacing one proton with another: what all of its steps share, and the ways in which it ends early.

mod canary;
mod handover;
mod next_step;
mod recreate;
mod relocation;
mod requests;
mod shifting;
mod steps;

use std::{mem, time::Duration};

use berth_model::{
    observability::event::EventType,
    primitives::id::ProtonId,
    workload::{
        replacement::ReplacementStatus,
        replica::{OverallStatus, StatusDetails},
    },
};

use super::Editor;
use crate::{EndedReplacement, NewEvent, ReplacementPhase, ReplacementState, time_after};

/// Some clients poll every five seconds, and wait for ever unless they have seen the replacement.
const SHOW_COMPLETED_FOR: Duration = Duration::from_secs(6);

#[derive(Clone, Copy)]
enum Ending {
    Completed,
    Failed,
    Cancelled,
}

impl Editor {
    /// Ends the replacement of a workload that is being stopped. Whichever proton is active stays so.
    pub(super) fn end_replacement_for_stop(&mut self) {
        match self.state.replacement.as_ref().map(|open| open.phase.is_past_switch()) {
            Some(true) => self.end_replacement(
                Ending::Completed,
                "The workload was stopped after it had switched to the new version.",
            ),
            Some(false) => self.end_replacement(Ending::Cancelled, "The workload was stopped."),
            None => {}
        }
    }

    /// Fails the replacement if `proton`, which is evicted while it is not active, is its candidate.
    pub(super) fn fail_replacement_of_evicted(&mut self, proton: ProtonId, cause: &str) {
        if let Some(open) = &self.state.replacement
            && open.candidate == proton
            && open.phase != ReplacementPhase::Canceling
        {
            let message = format!("The candidate lost its admission. {cause}");
            self.end_replacement(Ending::Failed, &message);
        }
    }

    /// Stops a proton that is not active and must never run again. The replacement ends at once, so
    /// that no switch, cancellation or rollback can bring that proton back.
    pub(super) fn drop_from_replacement(&mut self, proton: ProtonId, cause: &str) {
        // The previous proton of a workload that was stopped runs again only by a start, which is checked.
        let Some(open) = self.state.replacement.as_ref().filter(|open| !open.was_stopped) else {
            return;
        };
        let (ending, outcome) = if proton == open.candidate {
            (Ending::Failed, "The candidate was dropped")
        } else if open.phase.is_past_switch() {
            (Ending::Completed, "The workload runs the new version. The previous one was dropped")
        } else {
            (Ending::Failed, "The candidate stays. The previous version was dropped")
        };
        self.end_replacement(ending, &format!("{outcome}, since {cause}."));
        self.withdraw(proton);
        self.hurry(proton);
    }

    fn enter_phase(&mut self, phase: ReplacementPhase, message: &str) {
        if let Some(open) = &mut self.state.replacement {
            if (open.phase, phase) == (ReplacementPhase::Submitted, ReplacementPhase::Initializing)
            {
                open.rollout.admitted_at = Some(self.now);
            }
            (open.phase, open.since, open.message) = (phase, self.now, message.into());
        }
    }

    /// Begins the way back, on which the previous proton asks for all of its replicas again.
    fn turn_back(&mut self, message: &str) {
        self.enter_phase(ReplacementPhase::Canceling, message);
        let Some(previous) = self.state.replacement.as_ref().map(|open| open.previous) else {
            return;
        };
        // The load may have grown since the switch.
        if self.state.active.id != previous && self.state.runs_side_by_side() {
            let replicas = self.state.active.running_replicas();
            self.grow_beside_active(previous, replicas);
            self.note_serving_replicas();
        }
        self.set_replica_limit(previous, None);
    }

    fn end_replacement(&mut self, ending: Ending, message: &str) {
        let Some(open) = self.state.replacement.take() else { return };
        self.set_replica_limit(self.state.active.id, None);
        let (status, kind, shown_for) = match ending {
            Ending::Completed => (
                ReplacementStatus::Completed,
                EventType::ReplacementCompleted,
                Some(SHOW_COMPLETED_FOR),
            ),
            // Some clients take its disappearance for success, so a failure stays until the next one.
            Ending::Failed => (ReplacementStatus::Failed, EventType::ReplacementFailed, None),
            Ending::Cancelled => {
                (ReplacementStatus::Failed, EventType::ReplacementCancelled, Some(Duration::ZERO))
            }
        };
        self.record(self.replacement_event(&open, kind, message));
        self.effects.ended_replacements.push(EndedReplacement {
            replacement: ReplacementState { since: self.now, message: message.into(), ..open },
            status,
            shown_until: shown_for.map(|time| time_after(self.now, time)),
        });
    }

    /// Makes an event with the details that clients look for in the events of a replacement.
    fn replacement_event(
        &self,
        open: &ReplacementState,
        kind: EventType,
        message: &str,
    ) -> NewEvent {
        let candidate = self.state.proton(open.candidate);
        let status = candidate.and_then(|proton| {
            let overall_status = OverallStatus {
                state: proton.status,
                summary: proton.summary.clone(),
                last_updated: proton.updated_at,
            };
            let replicas = proton.replicas.as_deref()?.clone();
            Some((proton.id.to_string(), StatusDetails { overall_status, replicas }))
        });
        let mut event = NewEvent::new(kind, open.candidate, message);
        event.details.replacement_id = Some(open.id);
        event.details.artifact_id = candidate.map(|proton| proton.artifact);
        event.details.candidate_proton_ids = Some(vec![open.candidate]);
        event.details.proton_statuses = Some(status.into_iter().collect());
        event
    }

    /// Makes `id` the active proton, which gives it the workload's traffic.
    fn switch_to(&mut self, id: ProtonId) {
        let state = &mut self.state;
        if let Some(other) = state.others.iter_mut().find(|proton| proton.id == id) {
            mem::swap(&mut state.active, other);
        }
        state.protons_mut().for_each(|proton| proton.diverted_percent = 0);
        if let Some(open) = &mut state.replacement {
            open.switched_at = (open.candidate == id).then_some(self.now);
        }
        state.revision = state.revision.next();
    }
}
