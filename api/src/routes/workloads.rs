use actix_web::{
    HttpResponse, delete, get,
    http::StatusCode,
    patch, post,
    web::{Data, Json, Path},
};
use berth_model::{
    artifact::ArtifactSpec,
    event::Event,
    fault::{self, Fault, Faults},
    id::WorkloadId,
    page::Page,
    problem::Problem,
    proton::{Offer, freeze},
    workload::{
        Acknowledgement, ArtifactChoice, Origin, Workload, WorkloadFilter, WorkloadInput,
        WorkloadPatch,
    },
};
use berth_store::{Caller, NewWorkload};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_actix_web::service_config::ServiceConfig;

use super::artifacts;
use crate::{
    Api,
    error::{Error, Result},
    extract::{Authenticated, Body, Called, Listing, Paging},
};

pub fn configure(config: &mut ServiceConfig) {
    config.service(read).service(create).service(list).service(update).service(remove);
    config.service(start).service(stop).service(events);
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
pub struct WorkloadPath {
    pub workload_id: WorkloadId,
}

/// Create and start a workload
///
/// It is `submitted` at first. Poll it until it is `running`, then call its `endpoint`.
#[utoipa::path(tag = "Workloads", operation_id = "createWorkload", request_body = WorkloadInput, responses(
    (status = CREATED, description = "The workload.", body = Workload),
    (status = FORBIDDEN, description = "It would exceed one of the organization's limits.", body = Problem),
    (status = NOT_FOUND, description = "There is no such artifact repository.", body = Problem),
    (status = CONFLICT, description = "The draft artifact already backs an active workload.", body = Problem),
))]
#[post("/workloads")]
async fn create(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    Called(origin): Called,
    Body(input): Body<WorkloadInput>,
) -> Result<HttpResponse> {
    let spec = spec_to_run(&api, &caller, &input).await?;
    let offer = Offer {
        catalog: &api.store.catalog(&api.settings.bundles).await?,
        node_groups: &api.settings.node_groups,
        startup_timeout_seconds: api.settings.startup_timeout_seconds,
    };
    let proton = freeze(&spec, input.runtime.clone(), offer)?;
    let new =
        NewWorkload { input: &input, proton: &proton, limits: api.entitlements.of(&caller).await? };
    Ok(HttpResponse::Created().json(api.store.create_workload(&caller, new, &origin).await?))
}

async fn spec_to_run(api: &Api, caller: &Caller, input: &WorkloadInput) -> Result<ArtifactSpec> {
    match input.artifact_choice()? {
        ArtifactChoice::Inline(artifact) => {
            artifacts::check(api, caller, artifact, &fault::Path::of("artifact"))?;
            Ok(artifact.spec.clone())
        }
        ArtifactChoice::Existing(id) => match api.store.artifact(caller, id).await {
            Err(berth_store::Error::NotFound(_)) => Err(Fault::not_found(
                fault::Path::of("artifactId"),
                format!("there is no artifact {id}"),
            )
            .into()),
            found => Ok(found?.spec),
        },
    }
}

/// List the organization's workloads
#[utoipa::path(tag = "Workloads", operation_id = "listWorkloads", params(WorkloadFilter, Paging),
    responses((status = OK, description = "One page.", body = Page<Workload>)))]
#[get("/workloads")]
async fn list(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    Called(origin): Called,
    listing: Listing<WorkloadFilter>,
) -> Result<Json<Page<Workload>>> {
    Faults::collect(|faults| listing.filter.check(faults)).map_err(Error::in_query)?;
    Ok(listing.page(api.store.workloads(&caller, &listing.filter, listing.window, &origin).await?))
}

/// Read a workload
#[utoipa::path(tag = "Workloads", operation_id = "getWorkload", params(WorkloadPath),
    responses((status = OK, description = "The workload.", body = Workload)))]
#[get("/workloads/{workloadId}")]
async fn read(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    Called(origin): Called,
    path: Path<WorkloadPath>,
) -> Result<Json<Workload>> {
    Ok(Json(api.store.workload(&caller, path.workload_id, &origin).await?))
}

/// Change a workload's name, description or importance
#[utoipa::path(tag = "Workloads", operation_id = "updateWorkload", params(WorkloadPath), request_body = WorkloadPatch, responses(
    (status = OK, description = "The workload.", body = Workload),
    (status = FORBIDDEN, description = "The caller may only read it.", body = Problem),
))]
#[patch("/workloads/{workloadId}")]
async fn update(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    Called(origin): Called,
    path: Path<WorkloadPath>,
    Body(changes): Body<WorkloadPatch>,
) -> Result<Json<Workload>> {
    Ok(Json(api.store.update_workload(&caller, path.workload_id, &changes, &origin).await?))
}

/// Delete a workload
///
/// It may be running. It is gone at once, and its pods follow. Its artifact stays.
#[utoipa::path(tag = "Workloads", operation_id = "deleteWorkload", params(WorkloadPath), responses(
    (status = NO_CONTENT, description = "It is deleted."),
    (status = FORBIDDEN, description = "The caller may only read it.", body = Problem),
))]
#[delete("/workloads/{workloadId}")]
async fn remove(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    path: Path<WorkloadPath>,
) -> Result<HttpResponse> {
    api.store.delete_workload(&caller, path.workload_id).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Start a stopped workload
#[utoipa::path(tag = "Workloads", operation_id = "startWorkload", params(WorkloadPath), responses(
    (status = ACCEPTED, description = "It is starting.", body = Acknowledgement),
    (status = OK, description = "It was already starting or running.", body = Acknowledgement),
    (status = FORBIDDEN, description = "The organization is at its limit, or the caller may only read it.", body = Problem),
    (status = CONFLICT, description = "It must stop first, or its draft artifact backs another workload.", body = Problem),
))]
#[post("/workloads/{workloadId}/start")]
async fn start(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    Called(origin): Called,
    path: Path<WorkloadPath>,
) -> Result<HttpResponse> {
    let limits = api.entitlements.of(&caller).await?;
    let outcome = match api.store.start_workload(&caller, path.workload_id, limits).await? {
        true => (StatusCode::ACCEPTED, "The workload is starting."),
        false => (StatusCode::OK, "The workload is already starting or running."),
    };
    Ok(acknowledge(outcome, path.workload_id, &origin))
}

/// Stop a workload
///
/// It gets no new request, and its containers have 30 seconds from SIGTERM to finish those they have.
#[utoipa::path(tag = "Workloads", operation_id = "stopWorkload", params(WorkloadPath), responses(
    (status = ACCEPTED, description = "It is stopping.", body = Acknowledgement),
    (status = OK, description = "It was already stopping or stopped.", body = Acknowledgement),
    (status = FORBIDDEN, description = "The caller may only read it.", body = Problem),
))]
#[post("/workloads/{workloadId}/stop")]
async fn stop(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    Called(origin): Called,
    path: Path<WorkloadPath>,
) -> Result<HttpResponse> {
    let outcome = match api.store.stop_workload(&caller, path.workload_id).await? {
        true => (StatusCode::ACCEPTED, "The workload is stopping."),
        false => (StatusCode::OK, "The workload is already stopping or stopped."),
    };
    Ok(acknowledge(outcome, path.workload_id, &origin))
}

fn acknowledge(
    (code, words): (StatusCode, &str),
    workload_id: WorkloadId,
    origin: &Origin,
) -> HttpResponse {
    HttpResponse::build(code).json(Acknowledgement {
        status: words.into(),
        workload_id,
        track_via: origin.workload(workload_id),
    })
}

/// List a workload's events
///
/// Newest first.
#[utoipa::path(tag = "Workloads", operation_id = "listWorkloadEvents", params(WorkloadPath, Paging),
    responses((status = OK, description = "One page.", body = Page<Event>)))]
#[get("/workloads/{workloadId}/events")]
async fn events(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    path: Path<WorkloadPath>,
    listing: Listing,
) -> Result<Json<Page<Event>>> {
    Ok(listing.page(api.store.events(&caller, path.workload_id, listing.window).await?))
}
