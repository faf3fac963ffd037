use actix_web::{
    HttpResponse, delete, get,
    http::StatusCode,
    patch, post,
    web::{self, Data, Json, Path},
};

use berth_model::{
    admission::Preview,
    api::{fault, filter::WorkloadFilter, page::Page, problem::Problem},
    observability::diagnosis::Diagnosis,
    primitives::id::WorkloadId,
    workload::{
        Acknowledgement, ArtifactChoice, Origin, Related, Workload, WorkloadInput, WorkloadPatch,
    },
};

use berth_store::{Caller, CreateRequest};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_actix_web::service_config::ServiceConfig;

use super::{Tagged, artifacts};
use crate::{
    Api,
    error::{Error, Result},
    extract::{
        Authenticated, Body, Called, Creation, IdempotencyKey, IfMatch, Listing, Paging, Query,
    },
};

pub fn configure(config: &mut ServiceConfig) {
    config.service(read).service(create).service(list).service(update).service(remove);
    config.service(dry_run_create).service(start).service(stop).service(related).service(diagnose);
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
pub struct WorkloadPath {
    pub workload_id: WorkloadId,
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(rename_all = "camelCase", default)]
#[into_params(parameter_in = Query)]
struct CreateQuery {
    /// The document leaves this out, because a generated client has one type for an operation's answer.
    #[param(ignore)]
    dry_run: bool,
    /// Refuse with 409 if a workload of the organization has this name. By default, names may repeat.
    unique_name: bool,
}

/// Create and start a workload
///
/// The workload starts as `submitted`. Poll it until it is `running`, then call its `endpoint`.
/// With `?dryRun=true`, this is the same as `POST /workloads/dryRun`.
#[utoipa::path(tag = "Workloads", operation_id = "createWorkload", params(IdempotencyKey, CreateQuery), request_body = WorkloadInput, responses(
    (status = CREATED, description = "The workload.", body = Workload),
    (status = FORBIDDEN, description = "The workload would exceed one of the organization's limits.", body = Problem),
    (status = NOT_FOUND, description = "There is no such artifact repository.", body = Problem),
    (status = CONFLICT, description = "An active workload already runs the draft artifact, or `uniqueName` is set and the name is taken.", body = Problem),
))]
#[post("/workloads")]
async fn create(
    api: Data<Api>,
    Called(origin): Called,
    Query(query): Query<CreateQuery>,
    Creation { caller, input }: Creation<serde_json::Value>,
) -> Result<HttpResponse> {
    create_or_preview(api, origin, caller, input, query).await
}

/// Preview a workload
///
/// This runs every check of a create and says what admission would decide, but it stores nothing.
#[utoipa::path(tag = "Workloads", operation_id = "dryRunWorkload", params(CreateQuery), request_body = WorkloadInput, responses(
    (status = OK, description = "A preview of the workload and of its admission.", body = Preview),
    (status = FORBIDDEN, description = "The workload would exceed one of the organization's limits.", body = Problem),
    (status = NOT_FOUND, description = "There is no such artifact repository.", body = Problem),
    (status = CONFLICT, description = "An active workload already runs the draft artifact, or `uniqueName` is set and the name is taken.", body = Problem),
))]
#[post("/workloads/dryRun")]
async fn dry_run_create(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    Called(origin): Called,
    Query(query): Query<CreateQuery>,
    Body(input): Body<serde_json::Value>,
) -> Result<HttpResponse> {
    create_or_preview(api, origin, caller, input, CreateQuery { dry_run: true, ..query }).await
}

async fn create_or_preview(
    api: Data<Api>,
    origin: Origin,
    caller: Caller,
    input: serde_json::Value,
    CreateQuery { dry_run, unique_name }: CreateQuery,
) -> Result<HttpResponse> {
    let input =
        WorkloadInput { needs_unique_name: unique_name, ..read_input(&api, &caller, input)? };
    let (catalog, limits) = (api.catalog().await?, api.entitlements.of(&api.store, &caller).await?);
    let policy = api.install_policy(&catalog);
    let request = CreateRequest { caller: &caller, input: &input, policy, limits, origin: &origin };
    if dry_run {
        let snapshot = api.store.dry_run_create(request).await?;
        let preview = web::block(move || api.preview(&caller, snapshot)).await;
        return Ok(HttpResponse::Ok().json(preview.map_err(Error::internal)?));
    }
    let workload = api.store.create_workload(request).await?;
    Ok(HttpResponse::Created().tagged(workload.revision, &workload))
}

pub fn read_input(api: &Api, caller: &Caller, body: serde_json::Value) -> Result<WorkloadInput> {
    let input = WorkloadInput::read(body)?;
    if let ArtifactChoice::Inline(artifact) = input.artifact_choice()? {
        artifacts::check(api, caller, artifact.kind, &artifact.spec, &fault::Path::of("artifact"))?;
    }
    Ok(input)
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
) -> Result<HttpResponse> {
    let workload = api.store.workload(&caller, path.workload_id, &origin).await?;
    Ok(HttpResponse::Ok().tagged(workload.revision, &workload))
}

/// Change a workload's name, description, importance or scheduling
#[utoipa::path(tag = "Workloads", operation_id = "updateWorkload", params(WorkloadPath, IfMatch), request_body = WorkloadPatch, responses(
    (status = OK, description = "The workload.", body = Workload),
    (status = FORBIDDEN, description = "The caller has only read access to the workload.", body = Problem),
))]
#[patch("/workloads/{workloadId}")]
async fn update(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    Called(origin): Called,
    path: Path<WorkloadPath>,
    Body(changes): Body<WorkloadPatch>,
) -> Result<HttpResponse> {
    let workload = api.store.update_workload(&caller, path.workload_id, &changes, &origin).await?;
    Ok(HttpResponse::Ok().tagged(workload.revision, &workload))
}

/// Delete a workload
///
/// A running workload can be deleted. It disappears from the API at once, and its pods are removed
/// afterwards. Its artifact is kept.
#[utoipa::path(tag = "Workloads", operation_id = "deleteWorkload", params(WorkloadPath, IfMatch), responses(
    (status = NO_CONTENT, description = "The workload is deleted."),
    (status = FORBIDDEN, description = "The caller has only read access to the workload.", body = Problem),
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
#[utoipa::path(tag = "Workloads", operation_id = "startWorkload", params(WorkloadPath, IfMatch), responses(
    (status = ACCEPTED, description = "The workload is starting.", body = Acknowledgement),
    (status = OK, description = "The workload was already starting or running.", body = Acknowledgement),
    (status = FORBIDDEN, description = "The organization is at its limit, or the caller has only read access.", body = Problem),
    (status = CONFLICT, description = "The workload must stop first, or another workload runs its draft artifact.", body = Problem),
))]
#[post("/workloads/{workloadId}/start")]
async fn start(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    Called(origin): Called,
    path: Path<WorkloadPath>,
) -> Result<HttpResponse> {
    let limits = api.entitlements.of(&api.store, &caller).await?;
    let outcome = match api.store.start_workload(&caller, path.workload_id, limits).await? {
        true => (StatusCode::ACCEPTED, "The workload is starting."),
        false => (StatusCode::OK, "The workload is already starting or running."),
    };
    Ok(acknowledge(outcome, path.workload_id, &origin))
}

/// Stop a workload
///
/// The workload gets no new requests, and its pods end once the requests in flight have finished.
#[utoipa::path(tag = "Workloads", operation_id = "stopWorkload", params(WorkloadPath, IfMatch), responses(
    (status = ACCEPTED, description = "The workload is stopping.", body = Acknowledgement),
    (status = OK, description = "The workload was already stopping or stopped.", body = Acknowledgement),
    (status = FORBIDDEN, description = "The caller has only read access to the workload.", body = Problem),
))]
#[post("/workloads/{workloadId}/stop")]
async fn stop(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    Called(origin): Called,
    path: Path<WorkloadPath>,
) -> Result<HttpResponse> {
    let outcome = stop_outcome(api.store.stop_workload(&caller, path.workload_id).await?);
    Ok(acknowledge(outcome, path.workload_id, &origin))
}

pub fn stop_outcome(was_wanted: bool) -> (StatusCode, &'static str) {
    match was_wanted {
        true => (StatusCode::ACCEPTED, "The workload is stopping."),
        false => (StatusCode::OK, "The workload is already stopping or stopped."),
    }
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

/// List the resources that a workload is linked to
#[utoipa::path(tag = "Workloads", operation_id = "listRelatedEntities", params(WorkloadPath),
    responses((status = OK, description = "The workload's artifact, repository and current protons.", body = Related)))]
#[get("/workloads/{workloadId}/related")]
async fn related(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    Called(origin): Called,
    path: Path<WorkloadPath>,
) -> Result<Json<Related>> {
    Ok(Json(api.store.related(&caller, path.workload_id, &origin).await?))
}

/// Ask why a workload is not running
///
/// The diagnosis names the stage that blocks the workload, with details and a remedy, or the stage
/// `none`. A cause is kept after its pod is gone, until the workload runs well or is started again.
#[utoipa::path(tag = "Workloads", operation_id = "diagnoseWorkload", params(WorkloadPath),
    responses((status = OK, description = "The diagnosis.", body = Diagnosis)))]
#[get("/workloads/{workloadId}/diagnosis")]
async fn diagnose(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    path: Path<WorkloadPath>,
) -> Result<Json<Diagnosis>> {
    Ok(Json(api.store.diagnosis(&caller, path.workload_id).await?))
}
