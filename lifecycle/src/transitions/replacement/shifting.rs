//! Chooses the steps of a replacement in which two versions, each with pods of its own, share the traffic.

use std::time::Duration;

use berth_model::workload::{
    replacement::{CanaryStep, Comparison},
    status::WorkloadStatus::{Errored, Interrupted, Running, Suspended},
};
use chrono::{DateTime, Utc};

use super::{
    handover::{Sides, Split},
    next_step::Step,
};
use crate::{ProtonState, ReplacementPhase::*, ReplacementState, time_between};

/// The gateways report their counts every second, and nothing announces them.
const COMPARISON_INTERVAL: Duration = Duration::from_secs(2);

pub(super) struct Shifting<'a> {
    pub open: &'a ReplacementState,
    pub candidate: &'a ProtonState,
    pub previous: &'a ProtonState,
    pub candidate_percent: u8,
    /// The requests since a canary's share last changed.
    pub comparison: Option<Comparison>,
    pub now: DateTime<Utc>,
}

impl Shifting<'_> {
    /// `plain` is the step that would come next if all traffic moved at once.
    pub fn next_step(&self, plain: Step) -> Step {
        let (rollout, sides) = (&self.open.rollout, self.sides());
        match (self.open.phase, plain) {
            (Submitted | Canceling, Step::Wait(_)) if sides.taker.is_pending() => {
                self.make_room().unwrap_or(plain)
            }
            (Staged, _) if rollout.is_shifting || plain == Step::Switch => self.forward(),
            (Promoting, _) if self.keeps_previous() => {
                Step::RetirePrevious.after(self.keeping_time(), self.elapsed())
            }
            (Canceling, Step::DropCandidate) if rollout.is_gradual => self.back(),
            (_, Step::Complete | Step::Cancel)
                if rollout.is_gradual
                    && sides.taker.ready_replicas() < sides.needed(sides.taker) =>
            {
                plain.after(sides.taker.spec.startup_timeout(), self.elapsed())
            }
            _ => plain,
        }
    }

    pub fn sides(&self) -> Sides<'_> {
        match self.open.phase {
            Canceling => Sides { open: self.open, taker: self.previous, giver: self.candidate },
            _ => Sides { open: self.open, taker: self.candidate, giver: self.previous },
        }
    }

    pub fn keeps_previous(&self) -> bool {
        self.open.phase == Promoting
            && !self.keeping_time().is_zero()
            && !self.open.rollout.is_gradual
            && self.previous.admitted().is_some()
            && !self.candidate.is_short_of_quota()
    }

    pub fn keeping_time(&self) -> Duration {
        Duration::from_mins(self.open.config.keep_old_version_minutes.into())
    }

    /// Gives the canary's step, once the candidate has that step's share.
    pub fn step_under_way(&self) -> Option<CanaryStep> {
        self.open
            .canary_step()
            .filter(|step| self.open.phase == Staged && step.percent == self.candidate_percent)
    }

    pub fn has_enough_requests(&self) -> bool {
        self.comparison
            .as_ref()
            .is_some_and(|seen| seen.has_enough_requests(self.open.thresholds()))
    }

    pub fn elapsed(&self) -> Duration {
        time_between(self.open.since, self.now)
    }

    /// Takes replicas down for a taker that has no quota at all.
    fn make_room(&self) -> Option<Step> {
        let sides = self.sides();
        let may_stop = sides.taker_needs_givers_quota()
            && self.open.config.max_unavailable > 0
            && sides.taker.may_start_in_part();
        let giver_limit = sides.lower_limit(sides.giver_needs()).filter(|_| may_stop);
        giver_limit
            .map(|_| Step::Share(Split { candidate_percent: self.candidate_percent, giver_limit }))
    }

    fn forward(&self) -> Step {
        let candidate = self.candidate;
        if matches!(candidate.status, Errored | Interrupted | Suspended) {
            return Step::Fail;
        }
        if let Some(regression) =
            self.comparison.as_ref().and_then(|seen| seen.regression(self.open.thresholds()))
        {
            return Step::Reject(regression);
        }
        let is_whole =
            candidate.status == Running && candidate.ready_replicas() >= candidate.wanted();
        let step = match (self.step_under_way(), self.open.canary_step()) {
            (Some(CanaryStep { hold_seconds: Some(seconds), .. }), _)
                if self.has_enough_requests() && candidate.status == Running =>
            {
                Step::AdvanceCanary.after(Duration::from_secs(seconds.into()), self.elapsed())
            }
            (Some(_), _) => Step::Wait(None),
            (None, Some(step)) if is_whole => {
                Step::Share(Split { candidate_percent: step.percent, giver_limit: None })
            }
            (None, None) if is_whole => Step::Switch,
            (None, step) => self.grow(step),
        };
        match step {
            Step::Wait(time) if self.comparison.is_some() => {
                Step::Wait(time.into_iter().chain([COMPARISON_INTERVAL]).min())
            }
            other => other,
        }
    }

    /// The previous version gives up replicas only while the candidate finds no other quota.
    fn grow(&self, canary_step: Option<CanaryStep>) -> Step {
        let (sides, is_short) = (self.sides(), self.candidate.is_short_of_quota());
        let keeps = if sides.taker_needs_givers_quota() {
            sides.giver_needs()
        } else {
            self.previous.running_replicas()
        };
        if keeps == 0 && is_short && self.candidate.status == Running {
            match canary_step {
                None => return Step::Switch,
                Some(step) => {
                    return Step::Share(Split {
                        candidate_percent: step.percent,
                        giver_limit: sides.lower_limit(1),
                    });
                }
            }
        }
        let giver_limit = sides.lower_limit(keeps);
        // The step's own share would start its clock, so that waits for all of the step's replicas.
        let most = canary_step.map_or(100, |step| step.percent - 1);
        let candidate_percent = sides.taker_percent(keeps).min(most).max(self.candidate_percent);
        if giver_limit.is_some()
            || (self.open.rollout.is_gradual && candidate_percent != self.candidate_percent)
        {
            return Step::Share(Split { candidate_percent, giver_limit });
        }
        match self.candidate.scale_up() {
            Some(scale_up) if !self.previous.is_shrinking() => {
                let waited = self.elapsed().min(time_between(scale_up.queued_at, self.now));
                Step::Fail.after(self.candidate.spec.startup_timeout(), waited)
            }
            // Replicas that do not become ready in time make the candidate `errored`.
            _ => Step::Wait(None),
        }
    }

    /// The candidate keeps only the ready replicas that stand in for those that the previous version lacks.
    fn back(&self) -> Step {
        let sides = self.sides();
        let keeps = sides.giver_needs().min(self.candidate.ready_replicas());
        let split = Split {
            candidate_percent: (100 - sides.taker_percent(keeps)).min(self.candidate_percent),
            giver_limit: sides.lower_limit(keeps),
        };
        match split {
            _ if keeps == 0 || self.candidate_percent == 0 => Step::DropCandidate,
            Split { giver_limit: None, candidate_percent }
                if candidate_percent == self.candidate_percent =>
            {
                // The candidate's quota helps only a previous version that works, and lacks nothing else.
                let works =
                    self.previous.ready_replicas() > 0 && self.previous.scale_up().is_some();
                let step = if works || self.open.rollout.failure.is_some() {
                    Step::DropCandidate
                } else {
                    Step::RetirePrevious
                };
                step.after(self.previous.spec.startup_timeout(), self.elapsed())
            }
            _ => Step::Share(split),
        }
    }

    /// Says what a replacement that has no step to take is waiting for.
    pub fn progress(&self) -> Option<String> {
        let (percent, steps) = (self.candidate_percent, self.open.config.steps.len());
        if let Some(step) = self.step_under_way() {
            let wait = match step.hold_seconds {
                None => "The step waits to be advanced.".into(),
                Some(seconds) if self.elapsed().as_secs() < seconds.into() => {
                    format!("The step lasts {seconds} s.")
                }
                Some(_) if self.has_enough_requests() => self.candidate.summary.clone(),
                Some(_) => format!(
                    "There is too little traffic to judge it: the step waits for {} requests to each version, or to be advanced.",
                    self.open.thresholds().min_requests
                ),
            };
            let (number, figures) =
                (self.open.rollout.step + 1, self.comparison.clone().unwrap_or_default());
            return Some(format!(
                "Step {number} of {steps}: the candidate gets {percent}% of the requests. {wait} {figures}"
            ));
        }
        let (ready, all) = (self.candidate.ready_replicas(), self.candidate.desired);
        let reasons = self
            .candidate
            .scale_up()
            .filter(|_| self.candidate.is_short_of_quota() && !self.previous.is_shrinking());
        let wait = reasons
            .and_then(|it| it.reasons.first())
            .map(|reason| format!(" The others wait: {}", reason.message));
        (self.open.phase == Staged && self.open.rollout.is_shifting).then(|| {
            format!(
                "{ready} of the candidate's {all} replicas are ready, and get {percent}% of the requests. The previous version keeps {}.{}",
                self.previous.running_replicas(),
                wait.unwrap_or_default()
            )
        })
    }
}
