//! Carries out a replacement's next step.

use std::time::Duration;

use berth_model::{
    admission::ReasonCode,
    workload::{
        replacement::{Comparison, Regression, Strategy},
        status::WorkloadStatus,
    },
};
use chrono::{DateTime, SecondsFormat, Utc};

use super::{
    Ending,
    handover::Split,
    next_step::{Progress, Step},
    shifting::Shifting,
};
use crate::{
    Context, Phase, ProtonState, ReplacementPhase::*, ReplacementState, Timers, WorkloadState,
    time_after, time_between, transitions::Editor,
};

impl WorkloadState {
    pub(crate) fn next_replacement_step(&self, timers: Timers, now: DateTime<Utc>) -> Option<Step> {
        let open = self.replacement.as_ref()?;
        let (candidate, previous) = (self.proton(open.candidate)?, self.proton(open.previous)?);
        // Answers that take up to an hour must not keep the workload from its next change.
        let status = |proton: &ProtonState| match proton.phase() {
            Some(Phase::Releasing { reason, .. }) if reason.code == ReasonCode::LongAnswers => {
                WorkloadStatus::Stopped
            }
            _ => proton.status,
        };
        let progress = Progress {
            phase: open.phase,
            elapsed: time_between(open.since, now),
            age: time_between(open.rollout.admitted_at.unwrap_or(open.created_at), now),
            warmup: Duration::from_mins(open.config.warmup_duration_minutes.into()),
            startup_timeout: candidate.spec.startup_timeout(),
            is_switched: self.active.id == open.candidate,
            was_stopped: open.was_stopped,
            was_waiting: open.rollout.place_in_line.is_some(),
            candidate: status(candidate),
            previous: status(previous),
        };
        let step = progress.next_step();
        Some(self.shifting(timers.requests, now).map_or(step, |shifting| shifting.next_step(step)))
    }

    /// Whether the two versions of the replacement run next to each other, each on pods of its own.
    pub(crate) fn runs_side_by_side(&self) -> bool {
        let deployment = |id| self.proton(id).map(|proton| &proton.deployment);
        self.replacement.as_ref().is_some_and(|open| {
            open.strategy != Strategy::Recreate
                && !open.was_stopped
                && deployment(open.candidate) != deployment(open.previous)
        })
    }

    /// Whether the previous version has handed over all traffic, and runs on for `keepOldVersionMinutes`.
    pub fn keeps_previous_version(&self, now: DateTime<Utc>) -> bool {
        self.shifting(None, now).is_some_and(|shifting| shifting.keeps_previous())
    }

    pub(super) fn shifting(
        &self,
        requests: Option<&Comparison>,
        now: DateTime<Utc>,
    ) -> Option<Shifting<'_>> {
        let open = self.replacement.as_ref().filter(|_| self.runs_side_by_side())?;
        let (candidate, previous) = (self.proton(open.candidate)?, self.proton(open.previous)?);
        let comparison =
            requests.zip(open.rollout.compared_from.as_ref()).map(|(all, start)| all.since(start));
        Some(Shifting {
            open,
            candidate,
            previous,
            candidate_percent: self.traffic_percent(candidate),
            comparison,
            now,
        })
    }
}

impl Editor {
    pub(crate) fn advance_replacement(&mut self, timers: Timers) {
        self.note_serving_replicas();
        let Some(step) = self.state.next_replacement_step(timers, self.now) else { return };
        let Some(open) = self.state.replacement.clone() else { return };
        let Some(candidate) = self.state.proton(open.candidate) else { return };
        let (status, summary) = (candidate.status, candidate.summary.clone());
        let shifting = self.state.shifting(timers.requests, self.now);
        let progress = shifting.as_ref().and_then(Shifting::progress);
        match step {
            Step::Wait(_) => {
                // Until the candidate is ready, the replacement shows what that is waiting for.
                let message = if matches!(open.phase, Submitted | Initializing) {
                    Some(summary)
                } else {
                    progress
                };
                if let Some((open, message)) = self.state.replacement.as_mut().zip(message) {
                    open.message = message;
                }
            }
            Step::Enter(Staged) => {
                self.enter_phase(Staged, "The candidate is ready and is warming up.")
            }
            Step::Enter(phase) => self.enter_phase(phase, &summary),
            Step::Share(split) => self.share(&open, split, timers.requests),
            Step::AdvanceCanary => self.next_canary_step(),
            Step::Switch => self.switch_to_candidate(&open),
            Step::RetirePrevious => self.retire_previous(&open),
            Step::Complete => {
                self.end_replacement(Ending::Completed, "The workload runs the new version.")
            }
            Step::Fail => {
                let failure = match (open.phase, status) {
                    (_, WorkloadStatus::Interrupted) => "lost its admission",
                    (Submitted, _) => "was not admitted within its startupTimeoutSeconds",
                    (Staged, WorkloadStatus::Running) => {
                        "got no quota for more replicas within its startupTimeoutSeconds"
                    }
                    _ => "did not become ready",
                };
                let cause =
                    progress.filter(|_| status == WorkloadStatus::Running).unwrap_or(summary);
                self.fail(&open, format!("The candidate {failure}. {cause}"), timers.context);
            }
            Step::Reject(regression) => {
                let figures = shifting.and_then(|it| it.comparison).unwrap_or_default();
                let fault = match regression {
                    Regression::Errors => "fails more often",
                    Regression::Latency => "answers more slowly",
                };
                self.set_candidate_percent(&open, 0);
                let message = format!(
                    "The candidate was rolled back, since it {fault} than the previous version. {figures}"
                );
                self.fail(&open, message, timers.context);
            }
            Step::SwitchBack => self.switch_back(&open),
            Step::DropCandidate => self.hand_over(open.candidate, open.previous),
            Step::Cancel => match &open.rollout.failure {
                Some(failure) => self.end_replacement(Ending::Failed, failure),
                None => self.end_replacement(Ending::Cancelled, "The replacement was cancelled."),
            },
        }
    }

    fn share(&mut self, open: &ReplacementState, split: Split, requests: Option<&Comparison>) {
        self.set_candidate_percent(open, split.candidate_percent);
        if split.giver_limit.is_some() {
            let giver = if open.phase == Canceling { open.candidate } else { open.previous };
            self.set_replica_limit(giver, split.giver_limit);
        }
        if let Some(counts) = requests.filter(|_| open.phase == Staged) {
            self.restart_comparison(counts, split.candidate_percent);
        }
        if let Some(open) = &mut self.state.replacement {
            open.since = self.now;
            open.rollout.is_shifting |= open.phase == Staged;
            open.rollout.is_gradual |= split.giver_limit.is_some();
        }
        let progress = self.state.shifting(requests, self.now).and_then(|it| it.progress());
        if let Some((open, message)) = self.state.replacement.as_mut().zip(progress) {
            open.message = message;
        }
    }

    fn switch_to_candidate(&mut self, open: &ReplacementState) {
        let is_short = self.state.proton(open.candidate).is_some_and(|it| it.is_short_of_quota());
        self.switch_to(open.candidate);
        self.enter_phase(Promoting, "Traffic is moving to the candidate.");
        let kept_for = self
            .state
            .shifting(None, self.now)
            .filter(Shifting::keeps_previous)
            .map(|it| it.keeping_time());
        let Some(open) = &mut self.state.replacement else { return };
        open.rollout.is_gradual |= is_short;
        if let Some(time) = kept_for {
            let end = time_after(self.now, time).to_rfc3339_opts(SecondsFormat::Secs, true);
            open.message = format!(
                "The candidate gets all requests. The previous version is kept until {end}."
            );
        }
    }

    pub(super) fn retire_previous(&mut self, open: &ReplacementState) {
        let message = match open.phase {
            Canceling => "The previous version did not come back, so the candidate stays.",
            _ => "The previous version is finishing its requests.",
        };
        if self.state.active.id != open.candidate {
            self.switch_to(open.candidate);
        }
        self.set_replica_limit(open.candidate, None);
        self.hand_over(open.previous, open.candidate);
        self.enter_phase(Finalizing, message);
    }

    /// If the previous version has come back only in part, the candidate keeps a share of the requests.
    fn switch_back(&mut self, open: &ReplacementState) {
        let percent = self.state.shifting(None, self.now).and_then(|shifting| {
            let sides = shifting.sides();
            let is_partial = sides.taker.running_replicas() < sides.needed(sides.taker)
                || open.rollout.is_gradual;
            let keeps = sides.giver_needs();
            (is_partial && keeps > 0).then(|| 100 - sides.taker_percent(keeps))
        });
        self.switch_to(open.previous);
        self.set_candidate_percent(open, percent.unwrap_or(0));
        if let Some(open) = &mut self.state.replacement {
            open.rollout.is_gradual |= percent.is_some();
        }
    }

    fn fail(&mut self, open: &ReplacementState, message: String, context: &Context) {
        if open.rollout.is_gradual {
            self.turn_back(&format!("{message} Going back to the previous version."));
            if let Some(open) = &mut self.state.replacement {
                open.rollout.failure = Some(message);
            }
            return;
        }
        let is_switched = self.state.active.id == open.candidate;
        self.end_replacement(Ending::Failed, &message);
        // A workload that was stopped has nothing to go back to, so its candidate keeps trying.
        if !is_switched {
            self.withdraw(open.candidate);
            self.update_scale_up(open.previous);
        } else if self.state.recreates(open) {
            self.roll_back(open, context);
        }
    }
}
