//! Judges whether a canary is worse than the version that it is to replace.
//!
//! Requests are split at random. So if the candidate is no worse than allowed, the chance that a bad
//! request is the candidate's has a known upper bound. The evidence against that bound is an average of
//! likelihood ratios. By Ville's inequality, it ever reaches `1 / α` with a chance of at most `α`, however
//! often it is looked at.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Thresholds;
use crate::observability::statistics::Tally;

/// The `α` of each of the two tests, in each step.
const FALSE_ALARM_CHANCE: f64 = 0.001;
/// The evidence is averaged over candidates that are worse than allowed by these factors.
const ALTERNATIVES: [f64; 6] = [1.25, 1.5, 2.0, 4.0, 10.0, 50.0];
/// A smaller difference in response time does not count, whatever its ratio.
const LATENCY_SLACK_MILLIS: f64 = 5.0;
/// A few slow requests do not count either, since new pods have cold caches.
const MIN_SLOW_SHARE: f64 = 0.1;

/// The requests to both versions in the same time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub candidate: Tally,
    pub previous: Tally,
}

/// The way in which a candidate is worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Regression {
    Errors,
    Latency,
}

impl Comparison {
    /// Gives the requests that have come since `earlier` was counted.
    pub fn since(&self, earlier: &Self) -> Self {
        Self {
            candidate: self.candidate.since(&earlier.candidate),
            previous: self.previous.since(&earlier.previous),
        }
    }

    pub fn has_enough_requests(&self, thresholds: Thresholds) -> bool {
        self.candidate.requests.min(self.previous.requests) >= thresholds.min_requests.into()
    }

    pub fn regression(&self, thresholds: Thresholds) -> Option<Regression> {
        let errors = (self.candidate.server_errors, self.previous.server_errors);
        if self.evidence(errors, thresholds.max_error_ratio) * FALSE_ALARM_CHANCE >= 1.0 {
            return Some(Regression::Errors);
        }
        let is_slower =
            self.has_enough_requests(thresholds) && self.is_slower(thresholds.max_latency_ratio);
        is_slower.then_some(Regression::Latency)
    }

    /// Tests at each bound of the histogram, and shares `α` out among them.
    fn is_slower(&self, ratio: f64) -> bool {
        let [candidate, previous] =
            [&self.candidate, &self.previous].map(Tally::slower_than_each_bound);
        let chance = FALSE_ALARM_CHANCE / previous.len() as f64;
        previous.into_iter().any(|(millis, slow_before)| {
            let allowed = (millis * ratio).max(millis + LATENCY_SLACK_MILLIS);
            let slow =
                candidate.iter().find(|(bound, _)| *bound >= allowed).map_or(0, |(_, slow)| *slow);
            self.candidate.share(slow) >= MIN_SLOW_SHARE
                && self.evidence((slow, slow_before), 1.0) * chance >= 1.0
        })
    }

    /// Weighs the bad requests of the candidate and of the old version against the claim that the
    /// candidate's rate is at most `ratio` times the other.
    fn evidence(&self, (new, old): (i64, i64), ratio: f64) -> f64 {
        if self.candidate.requests == 0 || self.previous.requests == 0 {
            return 0.0;
        }
        let odds = ratio * self.candidate.requests as f64 / self.previous.requests as f64;
        let likelihood_ratio = |factor: f64| {
            let for_each = ((1.0 + odds) / (1.0 + odds * factor)).ln();
            (new as f64 * factor.ln() + (new + old) as f64 * for_each).exp()
        };
        ALTERNATIVES.into_iter().map(likelihood_ratio).sum::<f64>() / ALTERNATIVES.len() as f64
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let figures = |tally: &Tally| {
            let Tally { requests, server_errors, .. } = tally;
            if *requests == 0 {
                return "no requests".into();
            }
            let [median, high] = [0.5, 0.9].map(|quantile| tally.quantile_millis(quantile));
            format!(
                "{server_errors} server errors in {requests} requests (median {median} ms, p90 {high} ms)"
            )
        };
        write!(
            f,
            "The candidate had {}, and the previous version {}.",
            figures(&self.candidate),
            figures(&self.previous)
        )
    }
}

#[cfg(test)]
mod tests {
    use std::{f64::consts::TAU, time::Duration};

    use rand::{RngExt, SeedableRng, rngs::SmallRng};

    use super::*;
    use crate::workload::replacement::{ReplacementConfig, Strategy};

    const REQUESTS_PER_SECOND: u32 = 20;

    /// A version's rate of errors, and the median of its log-normal response times in milliseconds.
    type Version = (f64, f64);

    /// Runs the default steps, and looks at the figures every two seconds.
    fn trial(seed: u64, previous: Version, candidate: Version) -> Option<Regression> {
        let random = &mut SmallRng::seed_from_u64(seed);
        ReplacementConfig::default().settled_for(Strategy::Canary).steps.into_iter().find_map(
            |step| {
                let mut seen = Comparison::default();
                (0..step.hold_seconds.unwrap() / 2).find_map(|_| {
                    for _ in 0..2 * REQUESTS_PER_SECOND {
                        let (tally, (errors, median)) =
                            match random.random_ratio(step.percent.into(), 100) {
                                true => (&mut seen.candidate, candidate),
                                false => (&mut seen.previous, previous),
                            };
                        let (radius, angle): (f64, f64) = random.random();
                        let normal = (-2.0 * (1.0 - radius).ln()).sqrt() * (TAU * angle).cos();
                        let took = Duration::from_secs_f64(median * (0.8 * normal).exp() / 1e3);
                        tally.record(if random.random_bool(errors) { 500 } else { 200 }, took, 1);
                    }
                    seen.regression(Thresholds::default())
                })
            },
        )
    }

    #[test]
    fn a_worse_candidate_is_nearly_always_caught_and_an_equal_one_nearly_never() {
        let cases = [
            ((0.005, 80.0), (0.05, 80.0), Some(Regression::Errors), 95),
            ((0.005, 80.0), (0.005, 160.0), Some(Regression::Latency), 95),
            ((0.005, 80.0), (0.005, 80.0), None, 99),
            ((0.05, 160.0), (0.005, 80.0), None, 99),
            ((0.0, 0.4), (0.0, 0.8), None, 99),
        ];
        for (previous, candidate, expected, least) in cases {
            let right =
                (0..100).filter(|seed| trial(*seed, previous, candidate) == expected).count();
            println!("{previous:?} against {candidate:?}: {right} of 100");
            assert!(right >= least);
        }
    }
}
