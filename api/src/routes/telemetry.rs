use actix_web::{
    get,
    web::{Data, Json, Path},
};
use berth_cluster::Dialer;
use berth_model::observability::metrics::{MetricName, MetricValue, ResourceHistory};
use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_actix_web::service_config::ServiceConfig;

use super::workloads::WorkloadPath;
use crate::{
    Api,
    error::{Error, Result},
    extract::{Authenticated, Query},
};

pub fn configure(config: &mut ServiceConfig) {
    config.service(history).service(traces).service(metrics);
}

/// Berth collects no traces from workloads, so this is always empty.
#[derive(Default, Serialize, ToSchema)]
struct Telemetry {
    count: usize,
    next: Option<String>,
    previous: Option<String>,
    #[schema(value_type = Vec<Object>)]
    data: Vec<serde_json::Value>,
}

/// List a workload's traces
#[utoipa::path(tag = "Observability", operation_id = "listWorkloadTraces", params(WorkloadPath),
    responses((status = OK, description = "An empty list, because Berth collects no traces.", body = Telemetry)))]
#[get("/otel/workload/{workloadId}/traces")]
async fn traces(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    path: Path<WorkloadPath>,
) -> Result<Json<Telemetry>> {
    Ok(api
        .store
        .ensure_workload(&caller, path.workload_id)
        .await
        .map(|()| Json(Telemetry::default()))?)
}

/// The measurements of a workload.
#[derive(Serialize, ToSchema)]
struct MetricValues {
    count: usize,
    next: Option<String>,
    previous: Option<String>,
    data: Vec<MetricValue>,
}

/// List what a workload's containers use
///
/// CPU and memory come from the cluster's metrics-server, and the use of GPUs from its DCGM exporters. A job's peak
/// memory stays after it has ended.
#[utoipa::path(tag = "Observability", operation_id = "listWorkloadMetrics", params(WorkloadPath),
    responses((status = OK, description = "All measurements.", body = MetricValues)))]
#[get("/otel/workload/{workloadId}/metrics/autocollectedValues")]
async fn metrics(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    path: Path<WorkloadPath>,
) -> Result<Json<MetricValues>> {
    let (sites, peak) = api.store.metric_sources(&caller, path.workload_id).await?;
    let (dialer, mut data) = (Dialer::new(&api.fleet), Vec::new());
    for site in sites {
        let values =
            async { api.fleet.get(&site.cluster)?.container_metrics(&site, &dialer).await };
        data.extend(
            values.await.map_err(|error| {
                Error::Unavailable(format!("The metrics cannot be read. {error}"))
            })?,
        );
    }
    data.extend(peak.map(|bytes| MetricValue::new(MetricName::PeakMemory, bytes as f64)));
    Ok(Json(MetricValues { count: data.len(), next: None, previous: None, data }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct HistoryQuery {
    /// How many minutes to go back. Samples are kept for a day.
    #[param(default = 60)]
    minutes: Option<u16>,
}

/// Read a workload's CPU, memory and GPU use over time
///
/// There is one sample a minute, if the cluster has a metrics-server or a DCGM exporter.
#[utoipa::path(tag = "Observability", operation_id = "getWorkloadResourceHistory", params(WorkloadPath, HistoryQuery),
    responses((status = OK, description = "The samples, oldest first.", body = ResourceHistory)))]
#[get("/workloads/{workloadId}/resourceHistory")]
async fn history(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    path: Path<WorkloadPath>,
    Query(query): Query<HistoryQuery>,
) -> Result<Json<ResourceHistory>> {
    let length = TimeDelta::minutes(query.minutes.unwrap_or(60).into());
    Ok(Json(api.store.resource_history(&caller, path.workload_id, length).await?))
}
