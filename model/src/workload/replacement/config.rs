//! The options of a replacement.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Strategy;
use crate::api::fault::{Faults, Path};

const MAX_MINUTES: u32 = 1_440;
const MAX_STEPS: usize = 20;

/// How a replacement proceeds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ReplacementConfig {
    /// How long the candidate must stay ready before it gets any of the workload's traffic.
    #[schema(maximum = 1440)]
    pub warmup_duration_minutes: u32,
    /// How long the old version keeps running after the switch, so that going back is immediate.
    #[schema(maximum = 1440)]
    pub keep_old_version_minutes: u32,
    /// How many replicas may stop before their successors are ready, if quota is short.
    pub max_unavailable: u32,
    /// The steps of a canary. The default is 10% for 120 s, and then 50% for 180 s.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(max_items = 20)]
    pub steps: Vec<CanaryStep>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thresholds: Option<Thresholds>,
}

/// One step of a canary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct CanaryStep {
    /// The candidate's share of the requests.
    #[schema(minimum = 1, maximum = 100)]
    pub percent: u8,
    /// The shortest time that the step lasts. Without it, the step waits to be advanced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(maximum = 86400)]
    pub hold_seconds: Option<u32>,
}

/// How much worse than the old version a canary may be.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
#[schema(as = CanaryThresholds)]
pub struct Thresholds {
    /// The candidate's rate of server errors may be this many times the old version's.
    #[schema(minimum = 1, maximum = 1000)]
    pub max_error_ratio: f64,
    /// The candidate's response times may be this many times the old version's.
    #[schema(minimum = 1, maximum = 1000)]
    pub max_latency_ratio: f64,
    /// The requests that each version must answer in a step before that ends by itself.
    #[schema(minimum = 1, maximum = 1000000)]
    pub min_requests: u32,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self { max_error_ratio: 1.5, max_latency_ratio: 1.25, min_requests: 100 }
    }
}

impl ReplacementConfig {
    pub fn check(&self, faults: &mut Faults) {
        let at = Path::of("config");
        faults.within(
            at.field("warmupDurationMinutes"),
            self.warmup_duration_minutes,
            0..=MAX_MINUTES,
        );
        faults.within(
            at.field("keepOldVersionMinutes"),
            self.keep_old_version_minutes,
            0..=MAX_MINUTES,
        );
        if self.steps.len() > MAX_STEPS {
            return faults
                .invalid(at.field("steps"), format!("may have at most {MAX_STEPS} entries"));
        }
        let mut earlier = 0;
        for (index, CanaryStep { percent, hold_seconds }) in self.steps.iter().copied().enumerate()
        {
            let at = at.field("steps").index(index);
            if index > 0 && percent <= earlier {
                let message = format!("must be above the {earlier} of the step before");
                faults.invalid(at.field("percent"), message);
            } else {
                faults.within(at.field("percent"), percent, 1..=100);
            }
            faults.within(at.field("holdSeconds"), hold_seconds.unwrap_or(0), 0..=MAX_MINUTES * 60);
            earlier = percent;
        }
        if let Some(thresholds) = self.thresholds {
            let at = at.field("thresholds");
            faults.within(at.field("maxErrorRatio"), thresholds.max_error_ratio, 1.0..=1e3);
            faults.within(at.field("maxLatencyRatio"), thresholds.max_latency_ratio, 1.0..=1e3);
            faults.within(at.field("minRequests"), thresholds.min_requests, 1..=1_000_000);
        }
    }

    /// Names the options that are set, but that have no effect under the strategy.
    pub fn unused_by(&self, strategy: Strategy) -> Vec<Path> {
        let (is_canary, recreates) = (strategy == Strategy::Canary, strategy == Strategy::Recreate);
        let options = [
            ("steps", !self.steps.is_empty() && !is_canary),
            ("thresholds", self.thresholds.is_some() && !is_canary),
            ("maxUnavailable", self.max_unavailable > 0 && recreates),
            ("keepOldVersionMinutes", self.keep_old_version_minutes > 0 && recreates),
        ];
        let unused = options.into_iter().filter(|(_, is_unused)| *is_unused);
        unused.map(|(field, _)| Path::of("config").field(field)).collect()
    }

    /// Gives a canary its default steps and thresholds, and takes them from any other strategy.
    pub fn settled_for(self, strategy: Strategy) -> Self {
        if strategy != Strategy::Canary {
            return Self { steps: Vec::new(), thresholds: None, ..self };
        }
        let step = |(percent, seconds)| CanaryStep { percent, hold_seconds: Some(seconds) };
        let steps = if self.steps.is_empty() {
            [(10, 120), (50, 180)].map(step).into()
        } else {
            self.steps
        };
        Self { steps, thresholds: Some(self.thresholds.unwrap_or_default()), ..self }
    }
}
