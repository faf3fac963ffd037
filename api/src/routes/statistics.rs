use actix_web::{
    HttpResponse, delete, get,
    web::{Data, Json, Path},
};
use berth_model::{
    api::{
        fault::Faults,
        filter::{Filter, WorkloadFilter},
        page::Page,
        problem::Problem,
    },
    observability::statistics::{
        KeyStatistics, Overview, RequestMetric, ResetQuery, Series, Statistics, StatisticsQuery,
    },
    primitives::id::WorkloadId,
};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_actix_web::service_config::ServiceConfig;

use super::workloads::WorkloadPath;
use crate::{
    Api,
    error::{Error, Result},
    extract::{Authenticated, Listing, Paging, Query},
};

pub fn configure(config: &mut ServiceConfig) {
    config.service(read).service(by_key).service(series).service(reset);
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
struct SeriesPath {
    workload_id: WorkloadId,
    metric: RequestMetric,
}

fn checked(query: StatisticsQuery) -> Result<StatisticsQuery> {
    Faults::collect(|faults| query.check(faults)).map(|()| query).map_err(Error::in_query)
}

/// Summarize the organization's workloads
#[utoipa::path(tag = "Observability", operation_id = "getWorkloadsOverview", params(WorkloadFilter),
    responses((status = OK, description = "Totals for the last seven days, over the workloads that match the filters.", body = Overview)))]
#[get("/workloads/stats")]
pub async fn overview(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    Query(filter): Query<WorkloadFilter>,
) -> Result<Json<Overview>> {
    Faults::collect(|faults| filter.check(faults)).map_err(Error::in_query)?;
    Ok(Json(api.store.overview(&caller, &filter).await?))
}

/// Read a workload's request statistics
///
/// The gateway measures the statistics, which are about a second behind.
#[utoipa::path(tag = "Observability", operation_id = "getWorkloadStatistics", params(WorkloadPath, StatisticsQuery), responses(
    (status = OK, description = "The figures for the period.", body = Statistics),
    (status = BAD_REQUEST, description = "The period ends before it starts.", body = Problem),
))]
#[get("/workloads/{workloadId}/stats")]
async fn read(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    path: Path<WorkloadPath>,
    Query(query): Query<StatisticsQuery>,
) -> Result<Json<Statistics>> {
    let query = checked(query)?;
    Ok(Json(api.store.measurements(&caller, path.workload_id, &query).await?.statistics(&query)))
}

/// Read a workload's request statistics for each API key
///
/// Requests that came with no key, or with an identity provider's token, are left out.
#[utoipa::path(tag = "Observability", operation_id = "listWorkloadKeyStatistics", params(WorkloadPath, StatisticsQuery, Paging), responses(
    (status = OK, description = "One page, the key with the most requests first.", body = Page<KeyStatistics>),
    (status = BAD_REQUEST, description = "The period ends before it starts.", body = Problem),
))]
#[get("/workloads/{workloadId}/stats/apiKeys")]
async fn by_key(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    path: Path<WorkloadPath>,
    listing: Listing<StatisticsQuery>,
) -> Result<Json<Page<KeyStatistics>>> {
    let found =
        api.store.key_statistics(&caller, path.workload_id, &listing.filter, listing.window);
    Ok(listing.page(found.await?))
}

/// Read one metric over time
#[utoipa::path(tag = "Observability", operation_id = "getWorkloadSeries", params(SeriesPath, StatisticsQuery), responses(
    (status = OK, description = "The series.", body = Series),
    (status = BAD_REQUEST, description = "The period ends before it starts.", body = Problem),
))]
#[get("/workloads/{workloadId}/stats/{metric}")]
async fn series(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    path: Path<SeriesPath>,
    Query(query): Query<StatisticsQuery>,
) -> Result<Json<Series>> {
    let query = checked(query)?;
    Ok(Json(
        api.store
            .measurements(&caller, path.workload_id, &query)
            .await?
            .series(path.metric, &query),
    ))
}

/// Delete a workload's request statistics
///
/// By default all statistics are deleted. The query can restrict this to a period, a proton or a metric.
#[utoipa::path(tag = "Observability", operation_id = "resetWorkloadStatistics", params(WorkloadPath, ResetQuery), responses(
    (status = CONFLICT, description = "One metric cannot be reset while a canary is being judged.", body = Problem),
    (status = NO_CONTENT, description = "The statistics are deleted."),
    (status = BAD_REQUEST, description = "The period ends before it starts.", body = Problem),
))]
#[delete("/workloads/{workloadId}/stats")]
async fn reset(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    path: Path<WorkloadPath>,
    Query(query): Query<ResetQuery>,
) -> Result<HttpResponse> {
    let scope = checked(query.scope())?;
    api.store.reset_statistics(&caller, path.workload_id, &scope, query.counters()).await?;
    Ok(HttpResponse::NoContent().finish())
}
