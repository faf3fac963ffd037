//! Chooses a replacement's next step from stored facts alone. Each step is one transaction, so a worker
//! may die between any two.

use std::time::Duration;

use berth_model::workload::{replacement::Regression, status::WorkloadStatus};

use super::handover::Split;
use crate::ReplacementPhase::{self, *};

#[derive(Clone, Copy, Debug)]
pub(super) struct Progress {
    pub phase: ReplacementPhase,
    /// How long it has been in that phase.
    pub elapsed: Duration,
    /// How long ago the candidate was admitted.
    pub age: Duration,
    pub warmup: Duration,
    pub startup_timeout: Duration,
    /// Whether the candidate is the workload's active proton.
    pub is_switched: bool,
    /// Whether the workload was stopped before, so that the previous proton is not to run again.
    pub was_stopped: bool,
    /// Whether the previous proton was waiting too, so that going back to it would start nothing sooner.
    pub was_waiting: bool,
    pub candidate: WorkloadStatus,
    pub previous: WorkloadStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    /// Wait until a proton's status changes, or until this time has passed.
    Wait(Option<Duration>),
    Enter(ReplacementPhase),
    Share(Split),
    AdvanceCanary,
    /// Give the candidate all of the traffic.
    Switch,
    /// Let the previous proton drain.
    RetirePrevious,
    Complete,
    Fail,
    /// Fail, and take the traffic back at once.
    Reject(Regression),
    /// Give the previous proton the traffic again.
    SwitchBack,
    DropCandidate,
    Cancel,
}

impl Step {
    /// Puts this step off until `limit` has elapsed.
    pub fn after(self, limit: Duration, elapsed: Duration) -> Self {
        limit
            .checked_sub(elapsed)
            .filter(|left| !left.is_zero())
            .map_or(self, |left| Self::Wait(Some(left)))
    }

    /// Gives `None` if the step waits for a change of status alone.
    pub fn due_in(self) -> Option<Duration> {
        match self {
            Self::Wait(time) => time,
            _ => Some(Duration::ZERO),
        }
    }
}

impl Progress {
    pub fn next_step(self) -> Step {
        use WorkloadStatus::{Errored, Interrupted, Running, Stopped, Suspended};
        let after = |limit, step: Step| step.after(limit, self.elapsed);
        match (self.phase, self.candidate, self.previous) {
            (Submitted, WorkloadStatus::Submitted | Suspended, _) if self.was_waiting => {
                Step::Wait(None)
            }
            (Submitted, WorkloadStatus::Submitted | Suspended, _) => {
                after(self.startup_timeout, Step::Fail)
            }
            (Submitted, Interrupted, _) => Step::Fail,
            (Submitted, ..) => Step::Enter(Initializing),
            (Initializing | Staged, Errored | Interrupted | Suspended, _) => Step::Fail,
            (Initializing, Running, _) => Step::Enter(Staged),
            // A restore of the database sends admitted protons back to their queues.
            (Initializing, WorkloadStatus::Submitted, _) => Step::Enter(Submitted),
            (Staged, Running, _) => after(self.warmup, Step::Switch),
            // Without this limit, a candidate that keeps losing its readiness would warm up for ever.
            (Staged, ..) if self.age >= self.startup_timeout + self.warmup => Step::Fail,
            (Staged, ..) => Step::Enter(Initializing),
            (Promoting, ..) => Step::RetirePrevious,
            (Finalizing, _, Stopped) => Step::Complete,
            (Canceling, Stopped, _) if self.is_switched => Step::SwitchBack,
            (Canceling, ..) if self.is_switched && self.was_stopped => Step::Wait(None),
            (Canceling, _, Running) if self.is_switched => Step::SwitchBack,
            // There is nothing to go back to, so the candidate stays.
            (Canceling, _, Errored) if self.is_switched => Step::RetirePrevious,
            (Canceling, ..) if self.is_switched => {
                after(self.startup_timeout, Step::RetirePrevious)
            }
            (Canceling, Stopped, _) => Step::Cancel,
            (Canceling, candidate, _) if candidate.is_wanted() => Step::DropCandidate,
            (Initializing | Finalizing | Canceling, ..) => Step::Wait(None),
        }
    }
}

#[cfg(test)]
mod tests {
    use WorkloadStatus::{Errored, Launching, Running, Stopped, Stopping};

    use super::{Step::*, *};

    fn step(
        phase: ReplacementPhase,
        seconds: u64,
        is_switched: bool,
        candidate: WorkloadStatus,
        previous: WorkloadStatus,
    ) -> Step {
        let [elapsed, warmup, startup_timeout] = [seconds, 60, 600].map(Duration::from_secs);
        Progress {
            phase,
            elapsed,
            age: elapsed,
            warmup,
            startup_timeout,
            is_switched,
            was_stopped: false,
            was_waiting: false,
            candidate,
            previous,
        }
        .next_step()
    }

    #[test]
    fn each_step_follows_from_the_facts() {
        let wait = |seconds| Wait(Some(Duration::from_secs(seconds)));
        let cases = [
            (Submitted, 100, false, WorkloadStatus::Submitted, Running, wait(500)),
            (Submitted, 600, false, WorkloadStatus::Submitted, Running, Fail),
            (Submitted, 600, false, WorkloadStatus::Suspended, Running, Fail),
            (Submitted, 0, false, Launching, Running, Enter(Initializing)),
            (Initializing, 0, false, Launching, Running, Wait(None)),
            (Initializing, 0, true, WorkloadStatus::Submitted, Stopped, Enter(Submitted)),
            (Initializing, 0, false, Errored, Running, Fail),
            (Initializing, 0, true, WorkloadStatus::Interrupted, Stopped, Fail),
            (Initializing, 0, false, Running, Errored, Enter(Staged)),
            (Staged, 20, false, Running, Running, wait(40)),
            (Staged, 20, false, Launching, Running, Enter(Initializing)),
            (Staged, 660, false, Launching, Running, Fail),
            (Staged, 60, false, Running, Running, Switch),
            (Promoting, 0, true, Running, Running, RetirePrevious),
            (Finalizing, 0, true, Running, Stopping, Wait(None)),
            (Finalizing, 0, true, Running, Stopped, Complete),
            (Canceling, 0, true, Running, Launching, wait(600)),
            (Canceling, 0, true, Running, Running, SwitchBack),
            (Canceling, 0, true, Running, Errored, RetirePrevious),
            (Canceling, 0, false, Launching, Running, DropCandidate),
            (Canceling, 0, false, Stopping, Running, Wait(None)),
            (Canceling, 0, false, Stopped, Running, Cancel),
        ];
        for (phase, seconds, is_switched, candidate, previous, expected) in cases {
            assert_eq!(
                step(phase, seconds, is_switched, candidate, previous),
                expected,
                "{phase:?} {candidate} {previous}"
            );
        }
    }

    #[test]
    fn traffic_only_ever_moves_to_a_running_proton_or_from_a_stopped_one() {
        let protons = [WorkloadStatus::Submitted, Launching, Running, Errored, Stopping, Stopped];
        for phase in [Submitted, Initializing, Staged, Promoting, Finalizing, Canceling] {
            for (candidate, previous) in
                protons.into_iter().flat_map(|one| protons.map(|other| (one, other)))
            {
                for step in [false, true]
                    .map(|is_switched| step(phase, 9_999, is_switched, candidate, previous))
                {
                    assert!(step != Switch || candidate == Running);
                    assert!(step != SwitchBack || previous == Running || candidate == Stopped);
                }
            }
        }
    }
}
