//! The one place where a proton's status is set.

use berth_model::{
    admission::waiting,
    observability::{diagnosis::Cause, event::EventType},
    primitives::id::ProtonId,
    workload::status::{Verdict, WorkloadStatus},
};

use super::Editor;
use crate::{AfterRelease, LastFailure, NewEvent, Phase, ProtonState};

impl Editor {
    /// Sets the status together with its reason, and records an event if the change deserves one.
    pub(super) fn set_status(&mut self, id: ProtonId, mut verdict: Verdict) {
        use WorkloadStatus::{Errored, Launching, Provisioning, Running, Succeeded};
        if id == self.state.active.id {
            self.state.forced_stop.take_if(|_| verdict.status.is_wanted());
            if let Some(stop) = &self.state.forced_stop {
                verdict = stop.explain(verdict);
            }
        }
        let now = self.now;
        let Some(proton) = self.state.proton_mut(id) else { return };
        let Verdict { status, reason, summary, cause } = &verdict;
        if (&proton.status, &proton.reason, &proton.summary) == (status, reason, summary) {
            return;
        }
        let event = event_for(proton, &verdict)
            .map(|kind| NewEvent::new(kind, id, summary).because(reason));

        if cause.is_some() {
            let same = proton.last_failure.take().filter(|last| last.verdict.cause == *cause);
            let since = same.map_or(now, |last| last.since);
            proton.last_failure = Some(LastFailure { verdict: verdict.clone(), since });
        } else if matches!(status, Running | Succeeded) {
            proton.last_failure = None;
        }
        if *status == Running {
            (proton.reached_pod, proton.requeues) = (None, 0);
        }
        proton.running_since = (*status == Running).then(|| proton.running_since.unwrap_or(now));
        proton.unready_since = matches!(status, Provisioning | Launching | Errored)
            .then(|| proton.unready_since.unwrap_or(now));
        (proton.status, proton.reason, proton.summary) =
            (verdict.status, verdict.reason, verdict.summary);
        proton.updated_at = now;
        self.effects.events.extend(event);
    }

    /// Shows what a pending or releasing reservation waits for. An admitted one shows its pods instead.
    pub(super) fn show_wait(&mut self, id: ProtonId) {
        let verdict = match self.state.proton(id).and_then(ProtonState::phase) {
            Some(Phase::Pending(pending)) => {
                waiting(pending.eviction_reason.as_ref(), &pending.reasons)
            }
            Some(Phase::Releasing { reason, then, .. }) => match then {
                AfterRelease::Requeue(eviction) => {
                    waiting(Some(&eviction.reason), std::slice::from_ref(reason))
                }
                AfterRelease::Finish(outcome) => {
                    let summary = format!("{} {}", outcome.summary, reason.message);
                    Verdict::new(WorkloadStatus::Stopping, &outcome.reason, summary)
                        .caused_by(outcome.cause.clone())
                }
                AfterRelease::Stop | AfterRelease::StopEvicted(_) => {
                    reason.verdict(WorkloadStatus::Stopping)
                }
            },
            Some(Phase::Admitted { .. }) | None => return,
        };
        self.set_status(id, verdict);
    }
}

/// Gives the event, if any, for a proton that is about to get this verdict.
fn event_for(proton: &ProtonState, verdict: &Verdict) -> Option<EventType> {
    use WorkloadStatus::*;
    // Waking from zero has an event of its own, and so has an eviction.
    if proton.reason == Verdict::ASLEEP && verdict.status.is_wanted() {
        return None;
    }
    let of_status = match (proton.status, verdict.status) {
        (from, to) if from == to => None,
        (_, Running) => Some(EventType::Running),
        (_, Errored) => Some(EventType::Errored),
        (_, Stopped) => Some(EventType::Stopped),
        (_, Succeeded) => Some(EventType::Succeeded),
        (_, Failed) => Some(EventType::Failed),
        (_, Interrupted | Suspended) => None,
        (Running, to) if to.is_wanted() => Some(EventType::NotReady),
        _ => None,
    };
    let is_new_refusal = verdict.cause == Some(Cause::Refused) && verdict.reason != proton.reason;
    of_status.or(is_new_refusal.then_some(EventType::Refused))
}
