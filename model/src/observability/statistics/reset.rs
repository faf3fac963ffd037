//! Which statistics a reset deletes.

use chrono::{DateTime, Utc};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::StatisticsQuery;
use crate::{decode::Ignored, primitives::id::ProtonId};

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(rename_all = "camelCase", default)]
#[into_params(parameter_in = Query)]
pub struct ResetQuery {
    proton_id: Option<ProtonId>,
    /// The start of the period, rounded down to a minute. Defaults to the workload's creation.
    start_time: Option<DateTime<Utc>>,
    /// The end of the period. Defaults to now.
    end_time: Option<DateTime<Utc>>,
    metric_name: Option<MetricName>,
    // The vendor's API has these three on every route of a workload's statistics.
    #[param(ignore, value_type = Option<String>)]
    response_time_quantile: Ignored,
    #[param(ignore, value_type = Option<String>)]
    slow_requests_threshold: Ignored,
    #[param(ignore, value_type = Option<String>)]
    resolution: Ignored,
}

/// The metric to set to zero, together with those that come from the same counter. All metrics describe
/// the counted requests, so `totalRequests` and `requestsPerMinute` take the others with them.
#[derive(Clone, Copy, Debug, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum MetricName {
    TotalRequests,
    RequestsPerMinute,
    ConcurrentRequests,
    ResponseTime,
    SlowRequests,
    RequestsOverN,
    UserErrors,
    UserErrorRate,
    ServerErrors,
    ServerErrorRate,
    TotalErrorRate,
}

/// The counters that a reset sets to zero, while the requests stay counted.
#[derive(Clone, Copy, Debug, Default)]
pub struct ZeroedCounters {
    pub user_errors: bool,
    pub server_errors: bool,
    pub response_times: bool,
    pub concurrency: bool,
}

impl ResetQuery {
    /// Gives the proton and the period.
    pub fn scope(&self) -> StatisticsQuery {
        let Self { proton_id, start_time, end_time, .. } = *self;
        StatisticsQuery { proton_id, start_time, end_time, ..StatisticsQuery::default() }
    }

    /// Gives `None` if the requests themselves are to be deleted.
    pub fn counters(&self) -> Option<ZeroedCounters> {
        use MetricName::*;
        let none = ZeroedCounters::default();
        Some(match self.metric_name? {
            TotalRequests | RequestsPerMinute => return None,
            ConcurrentRequests => ZeroedCounters { concurrency: true, ..none },
            ResponseTime | SlowRequests | RequestsOverN => {
                ZeroedCounters { response_times: true, ..none }
            }
            UserErrors | UserErrorRate => ZeroedCounters { user_errors: true, ..none },
            ServerErrors | ServerErrorRate => ZeroedCounters { server_errors: true, ..none },
            TotalErrorRate => ZeroedCounters { user_errors: true, server_errors: true, ..none },
        })
    }
}
