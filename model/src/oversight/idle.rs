//! Decides which holders of GPUs are idle, and what the idle policy does about them.

use chrono::{DateTime, SecondsFormat, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Policy;
use crate::{
    api::fault::{Faults, Path},
    primitives::id::{OrganizationId, WorkloadId},
    workload::status::{ForcedStop, StopCause},
};

/// A GPU that only keeps a model in memory shows 0 to 2%.
pub const BUSY_GPU_PERCENT: f64 = 5.0;
/// An older measurement says nothing about the present. Measurements come once a minute.
pub const MEASUREMENT_LIFETIME: TimeDelta = TimeDelta::minutes(5);
const LISTED_AFTER: TimeDelta = TimeDelta::minutes(30);
const MAX_SECONDS: u32 = 365 * 86_400;
const MAX_EXEMPTIONS: usize = 1_000;

/// What Berth does about workloads that hold GPUs without using them. By default it does nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct IdlePolicy {
    /// How long a workload may be idle before its users are warned. Null turns the policy off.
    #[schema(minimum = 1)]
    pub warn_after_seconds: Option<u32>,
    /// How long after the warning it is stopped, if it is still idle. Null means that it is only warned.
    #[schema(minimum = 1)]
    pub stop_after_warning_seconds: Option<u32>,
    #[schema(max_items = 1000)]
    pub exempt_organization_ids: Vec<OrganizationId>,
    #[schema(max_items = 1000)]
    pub exempt_workload_ids: Vec<WorkloadId>,
}

impl Policy for IdlePolicy {
    const NAME: &str = "idle";

    fn check(&self, faults: &mut Faults) {
        let (warn, stop) = (self.warn_after_seconds, self.stop_after_warning_seconds);
        for (field, seconds) in [("warnAfterSeconds", warn), ("stopAfterWarningSeconds", stop)] {
            faults.within(Path::of(field), seconds.unwrap_or(1), 1..=MAX_SECONDS);
        }
        if warn.is_none() && stop.is_some() {
            faults.missing(
                Path::of("warnAfterSeconds"),
                "is required, because a stop follows a warning",
            );
        }
        let counts = [self.exempt_organization_ids.len(), self.exempt_workload_ids.len()];
        for (field, count) in ["exemptOrganizationIds", "exemptWorkloadIds"].into_iter().zip(counts)
        {
            if count > MAX_EXEMPTIONS {
                faults.invalid(
                    Path::of(field),
                    format!("has {count} ids; the limit is {MAX_EXEMPTIONS}"),
                );
            }
        }
    }
}

/// What is known of a workload that holds GPUs, and is `running` or `errored`.
#[derive(Clone, Debug)]
pub struct GpuHolder {
    pub id: WorkloadId,
    pub organization: OrganizationId,
    pub is_job: bool,
    pub gpus: u32,
    /// When it got its present status, or its present replicas if that was later.
    pub since: DateTime<Utc>,
    pub has_requests_in_flight: bool,
    /// The last time that it had a request or a busy GPU.
    pub active_at: Option<DateTime<Utc>>,
    pub gpus_measured_at: Option<DateTime<Utc>>,
    pub warning: Option<IdleWarning>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct IdleWarning {
    pub warned_at: DateTime<Utc>,
    pub stop_at: Option<DateTime<Utc>>,
    pub message: String,
}

#[derive(Debug, PartialEq)]
pub enum IdleStep {
    Warn(IdleWarning),
    KeepWarning,
    Stop(ForcedStop),
}

impl GpuHolder {
    /// A service whose GPUs nothing measures is judged by its requests alone. A job has no requests, and a
    /// service whose measurements have ceased may be busy without any, so neither is called idle.
    pub fn idle_since(&self, now: DateTime<Utc>) -> Option<DateTime<Utc>> {
        let is_known = match self.gpus_measured_at {
            Some(at) if now - at <= MEASUREMENT_LIFETIME => true,
            Some(at) if at >= self.since => false,
            _ => !self.is_job,
        };
        (is_known && !self.has_requests_in_flight)
            .then(|| self.since.max(self.active_at.unwrap_or(self.since)))
    }

    fn describe(&self, idle_since: DateTime<Utc>) -> String {
        let evidence = match (self.is_job, self.gpus_measured_at.is_some_and(|at| at >= self.since))
        {
            (true, _) => "no GPU use",
            (false, true) => "no request and no GPU use",
            (false, false) => "no request",
        };
        let plural = if self.gpus == 1 { "" } else { "s" };
        format!("{} GPU{plural} with {evidence} since {}", self.gpus, shown(idle_since))
    }
}

fn shown(time: DateTime<Utc>) -> String {
    time.to_rfc3339_opts(SecondsFormat::Secs, true)
}

impl IdlePolicy {
    /// How long a holder must be idle to be listed as such. Every holder with a warning is.
    pub fn listed_after(&self) -> TimeDelta {
        let warning = self.warn_after_seconds.map(|seconds| TimeDelta::seconds(seconds.into()));
        warning.unwrap_or(LISTED_AFTER).min(LISTED_AFTER)
    }

    /// Gives `None` if the holder deserves no warning, which also withdraws one that it has.
    pub fn step(&self, holder: &GpuHolder, now: DateTime<Utc>) -> Option<IdleStep> {
        let seconds = |seconds: u32| TimeDelta::seconds(seconds.into());
        let is_exempt = self.exempt_organization_ids.contains(&holder.organization)
            || self.exempt_workload_ids.contains(&holder.id);
        let idle_since = holder.idle_since(now).filter(|_| !is_exempt)?;
        if now - idle_since < seconds(self.warn_after_seconds?) {
            return None;
        }
        let (held, grace) =
            (holder.describe(idle_since), self.stop_after_warning_seconds.map(seconds));
        // A warning holds only for this stretch of idleness, and only while it tells the truth about the stop.
        let warning = holder.warning.as_ref().filter(|warning| {
            warning.warned_at >= idle_since
                && warning.stop_at == grace.map(|grace| warning.warned_at + grace)
        });
        Some(match warning.map(|warning| warning.stop_at) {
            Some(Some(stop_at)) if stop_at <= now => IdleStep::Stop(ForcedStop {
                cause: StopCause::Idle,
                message: format!("Stopped by the idle policy, because it held {held}."),
            }),
            Some(_) => IdleStep::KeepWarning,
            None => {
                let stop_at = grace.map(|grace| now + grace);
                let outlook = match stop_at {
                    Some(time) => {
                        format!("It will be stopped at {} unless it is used.", shown(time))
                    }
                    None => "Stop it if it is not needed.".into(),
                };
                IdleStep::Warn(IdleWarning {
                    warned_at: now,
                    stop_at,
                    message: format!("It holds {held}. {outlook}"),
                })
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::primitives::id::RawId;

    fn minute(minute: i64) -> DateTime<Utc> {
        DateTime::UNIX_EPOCH + TimeDelta::minutes(minute)
    }

    fn holder() -> GpuHolder {
        GpuHolder {
            id: RawId::new(1, 1).into(),
            organization: RawId::new(1, 2).into(),
            is_job: false,
            gpus: 2,
            since: minute(10),
            has_requests_in_flight: false,
            active_at: None,
            gpus_measured_at: None,
            warning: None,
        }
    }

    #[test]
    fn a_holder_is_idle_only_by_what_is_known() {
        // Each case is whether it is a job, when it was last active and measured, and since when it is idle at minute 100.
        let cases = [
            (false, None, None, Some(10)),
            (false, Some(5), None, Some(10)),
            (false, Some(60), Some(99), Some(60)),
            (false, Some(60), Some(80), None),
            (false, Some(3), Some(4), Some(10)),
            (true, None, None, None),
            (true, Some(60), Some(99), Some(60)),
            (true, Some(60), Some(80), None),
        ];
        for (is_job, active, measured, expected) in cases {
            let holder = GpuHolder {
                is_job,
                active_at: active.map(minute),
                gpus_measured_at: measured.map(minute),
                ..holder()
            };
            assert_eq!(holder.idle_since(minute(100)), expected.map(minute), "{holder:?}");
        }
        assert_eq!(
            GpuHolder { has_requests_in_flight: true, ..holder() }.idle_since(minute(100)),
            None
        );
    }

    #[test]
    fn a_stop_always_follows_a_warning_that_announced_it() {
        let warns = IdlePolicy { warn_after_seconds: Some(600), ..IdlePolicy::default() };
        let stops = IdlePolicy { stop_after_warning_seconds: Some(1_200), ..warns.clone() };
        let exempts = IdlePolicy { exempt_workload_ids: vec![holder().id], ..stops.clone() };
        // Each case is the policy, the last activity, the warning with its stop, and the step at minute 100.
        let cases = [
            (&IdlePolicy::default(), 20, Some((30, Some(50))), "none"),
            (&exempts, 20, Some((30, Some(50))), "none"),
            (&stops, 95, Some((30, Some(50))), "none"),
            (&stops, 20, None, "warn"),
            (&stops, 20, Some((90, Some(110))), "keep"),
            (&stops, 20, Some((80, Some(100))), "stop"),
            (&stops, 40, Some((30, Some(50))), "warn"),
            (&stops, 20, Some((30, None)), "warn"),
            (&stops, 20, Some((30, Some(31))), "warn"),
            (&warns, 20, Some((30, Some(50))), "warn"),
            (&warns, 20, Some((30, None)), "keep"),
        ];
        for (policy, active, warning, expected) in cases {
            let warning = warning.map(|(at, stop): (i64, Option<i64>)| IdleWarning {
                warned_at: minute(at),
                stop_at: stop.map(minute),
                message: String::new(),
            });
            let holder = GpuHolder { active_at: Some(minute(active)), warning, ..holder() };
            let step = match policy.step(&holder, minute(100)) {
                None => "none",
                Some(IdleStep::Warn(_)) => "warn",
                Some(IdleStep::KeepWarning) => "keep",
                Some(IdleStep::Stop(_)) => "stop",
            };
            assert_eq!(step, expected, "{policy:?} {holder:?}");
        }
    }
}
