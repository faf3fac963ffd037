//! Request statistics. The gateways collect them per minute, and measure response time up to the
//! start of each response.

mod reset;
mod tally;

use chrono::{DateTime, Datelike, DurationRound, Months, NaiveTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

pub use self::{reset::*, tally::Tally};
use crate::{
    api::{
        fault::{Faults, Path},
        filter::Filter,
    },
    primitives::{
        id::{ApiKeyId, ProtonId},
        text::Name,
    },
};

#[derive(Clone, Debug, Deserialize, IntoParams)]
#[serde(rename_all = "camelCase", default)]
#[into_params(parameter_in = Query)]
pub struct StatisticsQuery {
    pub proton_id: Option<ProtonId>,
    /// The start of the period, rounded down to a minute. Defaults to the workload's creation.
    pub start_time: Option<DateTime<Utc>>,
    /// The end of the period. Defaults to now.
    pub end_time: Option<DateTime<Utc>>,
    #[param(default = 0.5, minimum = 0, maximum = 1)]
    pub response_time_quantile: f64,
    /// The response time in milliseconds above which a request counts as slow.
    #[param(default = 2000)]
    pub slow_requests_threshold: u32,
    /// The length of a series' buckets.
    pub resolution: Resolution,
}

impl Default for StatisticsQuery {
    fn default() -> Self {
        Self {
            proton_id: None,
            start_time: None,
            end_time: None,
            response_time_quantile: 0.5,
            slow_requests_threshold: 2_000,
            resolution: Resolution::P1D,
        }
    }
}

impl Filter for StatisticsQuery {
    fn check(&self, faults: &mut Faults) {
        faults.within(Path::of("responseTimeQuantile"), self.response_time_quantile, 0.0..=1.0);
        for (field, time) in [("startTime", self.start_time), ("endTime", self.end_time)] {
            if time.is_some_and(|time| !(1..=9_999).contains(&time.year())) {
                faults.invalid(Path::of(field), "must be in the years 1 to 9999");
            }
        }
    }
}

/// The length of a series' buckets, as an ISO 8601 duration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, ToSchema)]
pub enum Resolution {
    PT1M,
    PT5M,
    PT1H,
    P1D,
    P7D,
    P1M,
}

/// A span of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct Period {
    pub start: DateTime<Utc>,
    pub end: DateTime<Utc>,
}

impl Resolution {
    /// Returns the bucket that contains `time`. Buckets are aligned in UTC, and weeks begin on
    /// Monday.
    pub fn bucket(self, time: DateTime<Utc>) -> Period {
        let midnight = time.date_naive().and_time(NaiveTime::MIN).and_utc();
        let from = |start: DateTime<Utc>, length| Period { start, end: start + length };
        let every = |length| from(time.duration_trunc(length).unwrap_or(time), length);
        match self {
            Self::PT1M => every(TimeDelta::minutes(1)),
            Self::PT5M => every(TimeDelta::minutes(5)),
            Self::PT1H => every(TimeDelta::hours(1)),
            Self::P1D => from(midnight, TimeDelta::days(1)),
            Self::P7D => from(
                midnight - TimeDelta::days(time.weekday().num_days_from_monday().into()),
                TimeDelta::weeks(1),
            ),
            Self::P1M => {
                let start = midnight - TimeDelta::days(time.day0().into());
                Period { start, end: start + Months::new(1) }
            }
        }
    }
}

/// What was measured for one workload in one period.
#[derive(Debug)]
pub struct Measurements {
    pub period: Period,
    /// The buckets that had requests, oldest first.
    pub buckets: Vec<(Period, Tally)>,
    pub in_flight: i64,
    pub set_aside_replicas: usize,
}

/// A workload's requests in one period.
#[derive(Debug, Serialize, ToSchema)]
pub struct Statistics {
    pub period: Period,
    pub metrics: RequestMetrics,
}

/// A period's requests, as the gateway measured them.
#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct RequestMetrics {
    pub total_requests: i64,
    /// Responses with status 500 or above, including the gateway's own 502, 503 and 504.
    pub server_errors: i64,
    pub user_errors: i64,
    /// Requests whose caller left before the response began. They count as user errors too.
    pub abandoned_requests: i64,
    /// How many replicas the gateways avoid now, because they hang or keep failing.
    pub set_aside_replicas: usize,
    pub slow_requests: i64,
    /// The response time in milliseconds, at `responseTimeQuantile`.
    pub response_time: i64,
    pub requests_per_minute: i64,
    /// The requests in flight now, across all gateways.
    pub concurrent_requests: i64,
    pub server_error_rate: f64,
    pub user_error_rate: f64,
    pub total_error_rate: f64,
}

/// The requests that one API key made to a workload in a period.
#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct KeyStatistics {
    pub api_key_id: ApiKeyId,
    /// The key's name. Null if the key has been revoked.
    pub name: Option<Name>,
    /// Null if the key has been revoked.
    pub username: Option<Name>,
    pub total_requests: i64,
    pub user_errors: i64,
    pub server_errors: i64,
    /// The mean response time, in milliseconds.
    pub response_time: i64,
}

/// A request metric. In a series, `concurrentRequests` is the peak on any one gateway.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum RequestMetric {
    TotalRequests,
    RequestsOverN,
    RequestsPerMinute,
    ConcurrentRequests,
    ResponseTime,
    TotalErrorRate,
}

/// One metric over time.
#[derive(Debug, Serialize, ToSchema)]
pub struct Series {
    pub metric: RequestMetric,
    pub summary: SeriesSummary,
    /// The buckets that had requests, oldest first.
    pub buckets: Vec<SeriesBucket>,
}

/// The period and the proton that a series covers.
#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SeriesSummary {
    pub period: Period,
    pub proton_id: Option<ProtonId>,
}

/// A metric's value in one period.
#[derive(Debug, Serialize, ToSchema)]
pub struct SeriesBucket {
    pub period: Period,
    pub value: f64,
}

impl Measurements {
    pub fn statistics(&self, query: &StatisticsQuery) -> Statistics {
        let mut all = Tally::default();
        self.buckets.iter().for_each(|(_, tally)| all.add(tally));
        let metrics = RequestMetrics {
            total_requests: all.requests,
            server_errors: all.server_errors,
            user_errors: all.user_errors,
            abandoned_requests: all.abandoned,
            set_aside_replicas: self.set_aside_replicas,
            slow_requests: all.slower_than(query.slow_requests_threshold),
            response_time: all.quantile_millis(query.response_time_quantile),
            requests_per_minute: self.per_minute(&all, self.period).round() as i64,
            concurrent_requests: self.in_flight,
            server_error_rate: all.share(all.server_errors),
            user_error_rate: all.share(all.user_errors),
            total_error_rate: all.share(all.errors()),
        };
        Statistics { period: self.period, metrics }
    }

    pub fn series(&self, metric: RequestMetric, query: &StatisticsQuery) -> Series {
        let bucket = |(period, tally): &(Period, Tally)| {
            let value = match metric {
                RequestMetric::TotalRequests => tally.requests as f64,
                RequestMetric::RequestsOverN => {
                    tally.slower_than(query.slow_requests_threshold) as f64
                }
                RequestMetric::RequestsPerMinute => self.per_minute(tally, *period),
                RequestMetric::ConcurrentRequests => tally.peak_concurrency as f64,
                RequestMetric::ResponseTime => {
                    tally.quantile_millis(query.response_time_quantile) as f64
                }
                RequestMetric::TotalErrorRate => tally.share(tally.errors()),
            };
            SeriesBucket { period: *period, value }
        };
        let summary = SeriesSummary { period: self.period, proton_id: query.proton_id };
        Series { metric, summary, buckets: self.buckets.iter().map(bucket).collect() }
    }

    /// Returns the request rate over the part of `period` that was queried, counted as at least one
    /// minute.
    fn per_minute(&self, tally: &Tally, period: Period) -> f64 {
        let covered = period.end.min(self.period.end) - period.start.max(self.period.start);
        tally.requests as f64 / (covered.as_seconds_f64() / 60.0).max(1.0)
    }
}

/// A workload's requests in the last seven days.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct RequestStats {
    pub total_requests: i64,
    pub concurrent_requests: i64,
    /// The mean response time, in milliseconds.
    pub response_time: i64,
    pub error_rate: f64,
    pub last_request_at: Option<DateTime<Utc>>,
    /// Requests in each 24 hours, oldest first.
    pub request_rates: Vec<i64>,
    /// Errors in each 24 hours, oldest first.
    pub error_rates: Vec<i64>,
}

/// Totals for many workloads over the last seven days. Each `trend` is the change from the previous
/// seven days as a fraction, or 0 if there is nothing to compare with.
#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = WorkloadsOverview)]
pub struct Overview {
    pub workloads: WorkloadCounts,
    pub requests: RequestCounts,
    pub error_rate: ErrorRateTrend,
    pub response_time: ResponseTimeTrend,
    pub concurrent_requests: ConcurrencyTrend,
}

/// How many workloads there are.
#[derive(Debug, Serialize, ToSchema)]
pub struct WorkloadCounts {
    pub total: i64,
    /// The number of workloads that are neither stopped nor finished.
    pub active: i64,
}

/// How many requests there were, by outcome.
#[derive(Debug, Serialize, ToSchema)]
pub struct RequestCounts {
    pub total: i64,
    pub succeeded: i64,
    pub failed: i64,
    pub trend: f64,
}

/// The share of requests that failed, and how that has changed.
#[derive(Debug, Serialize, ToSchema)]
pub struct ErrorRateTrend {
    pub rate: f64,
    pub trend: f64,
}

/// The response time, and how it has changed.
#[derive(Debug, Serialize, ToSchema)]
pub struct ResponseTimeTrend {
    /// The mean response time, in milliseconds.
    pub millis: i64,
    pub trend: f64,
}

/// Requests in flight, and how that has changed.
#[derive(Debug, Serialize, ToSchema)]
pub struct ConcurrencyTrend {
    /// The requests in flight now.
    pub count: i64,
    /// The change in peak concurrency.
    pub trend: f64,
}

impl Overview {
    pub fn new(
        workloads: WorkloadCounts,
        week: &Tally,
        week_before: &Tally,
        in_flight: i64,
    ) -> Self {
        let trend = |figure: fn(&Tally) -> f64| match figure(week_before) {
            0.0 => 0.0,
            before => figure(week) / before - 1.0,
        };
        Self {
            workloads,
            requests: RequestCounts {
                total: week.requests,
                succeeded: week.requests - week.errors(),
                failed: week.errors(),
                trend: trend(|tally| tally.requests as f64),
            },
            error_rate: ErrorRateTrend {
                rate: week.share(week.errors()),
                trend: trend(|tally| tally.share(tally.errors())),
            },
            response_time: ResponseTimeTrend {
                millis: week.mean_millis(),
                trend: trend(|tally| tally.share(tally.total_micros)),
            },
            concurrent_requests: ConcurrencyTrend {
                count: in_flight,
                trend: trend(|tally| tally.peak_concurrency as f64),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Resolution::*, *};

    #[test]
    fn buckets_are_aligned_to_the_calendar() {
        let cases = [
            (PT1M, "02-18 05:07", "02-18 05:08"),
            (PT5M, "02-18 05:05", "02-18 05:10"),
            (PT1H, "02-18 05:00", "02-18 06:00"),
            (P1D, "02-18 00:00", "02-19 00:00"),
            (P7D, "02-16 00:00", "02-23 00:00"),
            (P1M, "02-01 00:00", "03-01 00:00"),
        ];
        let at = |time: &str| format!("2026-{time}:00Z").parse().unwrap();
        for (resolution, start, end) in cases {
            assert_eq!(
                resolution.bucket(at("02-18 05:07")),
                Period { start: at(start), end: at(end) }
            );
        }
    }
}
