use actix_web::{
    HttpResponse, delete, get, patch, post,
    web::{Data, Json, Path},
};
use berth_model::{
    api::{
        fault::{self, Faults},
        page::Page,
        problem::Problem,
    },
    primitives::id::WorkloadId,
    workload::{
        Workload,
        replacement::{
            Replacement, ReplacementInput, RollbackInput, SettingsInput, WorkloadSettings,
        },
    },
};
use berth_store::{Caller, ReplacementRequest};
use itertools::Itertools;
use utoipa_actix_web::service_config::ServiceConfig;

use super::{Tagged, workloads::WorkloadPath};
use crate::{
    Api,
    error::Result,
    extract::{
        Authenticated, Called, Creation, IdempotencyKey, IfMatch, LenientCreation, Listing,
        OptionalCreation, Paging,
    },
};

pub fn configure(config: &mut ServiceConfig) {
    config.service(begin).service(read).service(cancel).service(history).service(promote);
    config.service(advance).service(roll_back).service(read_settings).service(change_settings);
}

/// Replace a workload's artifact without downtime
///
/// The new version (the candidate) starts beside the old one, and gets the traffic once it is
/// ready. If it fails, the old version keeps serving. A stopped workload is started.
#[utoipa::path(tag = "Replacements", operation_id = "beginReplacement", params(WorkloadPath, IdempotencyKey, IfMatch),
    request_body = ReplacementInput, responses(
    (status = ACCEPTED, description = "The replacement has begun.", body = Replacement),
    (status = BAD_REQUEST, description = "One artifact is a draft and the other is locked.", body = Problem),
    (status = CONFLICT, description = "Another replacement is in progress, the workload is stopping, or another workload runs the draft.", body = Problem),
))]
#[post("/workloads/{workloadId}/replacement")]
async fn begin(
    api: Data<Api>,
    path: Path<WorkloadPath>,
    LenientCreation(Creation { caller, input }, unknown): LenientCreation<ReplacementInput>,
) -> Result<HttpResponse> {
    Faults::collect(|faults| input.check(faults))?;
    roll_out(&api, &caller, path.workload_id, ReplacementRequest::Artifact(&input), unknown).await
}

/// Change a workload's runtime
///
/// The change is rolled out as a replacement. Changing only `replicaCount` restarts no pod, and
/// sending an unchanged runtime restarts all of them. A stopped workload is started.
#[utoipa::path(tag = "Replacements", operation_id = "updateWorkloadSettings", params(WorkloadPath, IdempotencyKey, IfMatch),
    request_body = SettingsInput, responses(
    (status = ACCEPTED, description = "The replacement has begun.", body = Replacement),
    (status = CONFLICT, description = "A replacement is in progress, or the workload is stopping.", body = Problem),
))]
#[patch("/workloads/{workloadId}/settings")]
async fn change_settings(
    api: Data<Api>,
    path: Path<WorkloadPath>,
    Creation { caller, input }: Creation<SettingsInput>,
) -> Result<HttpResponse> {
    Faults::collect(|faults| input.config.check(faults))?;
    roll_out(&api, &caller, path.workload_id, ReplacementRequest::Settings(&input), Vec::new())
        .await
}

/// Return to an earlier version
///
/// The version is rolled out as a replacement, with the image digests and the runtime that it had. If it
/// is still running because of `keepOldVersionMinutes`, the replacement that kept it is cancelled instead.
#[utoipa::path(tag = "Replacements", operation_id = "rollBackWorkload", params(WorkloadPath, IdempotencyKey, IfMatch),
    request_body = Option<RollbackInput>, responses(
    (status = ACCEPTED, description = "The replacement has begun, or is being cancelled.", body = Replacement),
    (status = CONFLICT, description = "A replacement is in progress, or the workload is stopping.", body = Problem),
))]
#[post("/workloads/{workloadId}/rollback")]
async fn roll_back(
    api: Data<Api>,
    path: Path<WorkloadPath>,
    OptionalCreation(Creation { caller, input }): OptionalCreation<RollbackInput>,
) -> Result<HttpResponse> {
    Faults::collect(|faults| input.config.check(faults))?;
    roll_out(&api, &caller, path.workload_id, ReplacementRequest::Rollback(&input), Vec::new())
        .await
}

/// Advance a canary to its next step
///
/// After the switch, this ends the time for which `keepOldVersionMinutes` keeps the old version.
#[utoipa::path(tag = "Replacements", operation_id = "advanceReplacement", params(WorkloadPath, IfMatch), responses(
    (status = ACCEPTED, description = "The replacement goes on.", body = Replacement),
    (status = CONFLICT, description = "The replacement is at no step that can be advanced.", body = Problem),
))]
#[post("/workloads/{workloadId}/replacement/advance")]
async fn advance(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    path: Path<WorkloadPath>,
) -> Result<HttpResponse> {
    Ok(HttpResponse::Accepted()
        .json(api.store.advance_replacement(&caller, path.workload_id).await?))
}

async fn roll_out(
    api: &Api,
    caller: &Caller,
    workload: WorkloadId,
    change: ReplacementRequest<'_>,
    mut ignored: Vec<fault::Path>,
) -> Result<HttpResponse> {
    let (catalog, limits) = (api.catalog().await?, api.entitlements.of(&api.store, caller).await?);
    let mut replacement = api
        .store
        .begin_replacement(
            caller,
            workload,
            change,
            api.install_policy(&catalog),
            limits,
            berth_admission::check_canary,
        )
        .await?;
    let (_, _, config) = change.options();
    ignored.extend(config.unused_by(replacement.strategy));
    if !ignored.is_empty() {
        let fields = ignored.iter().join(", ");
        replacement.message += &format!(" These options are ignored: {fields}.");
    }
    Ok(HttpResponse::Accepted().json(replacement))
}

/// Read a workload's runtime
#[utoipa::path(tag = "Replacements", operation_id = "getWorkloadSettings", params(WorkloadPath),
    responses((status = OK, description = "The runtime of the active version.", body = WorkloadSettings)))]
#[get("/workloads/{workloadId}/settings")]
async fn read_settings(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    Called(origin): Called,
    path: Path<WorkloadPath>,
) -> Result<HttpResponse> {
    let Workload { runtime, replacement, revision, .. } =
        api.store.workload(&caller, path.workload_id, &origin).await?;
    Ok(HttpResponse::Ok().tagged(revision, &WorkloadSettings { runtime, replacement }))
}

/// Read a workload's replacement
///
/// A completed replacement is shown for six seconds, and a failed one until the next begins. If
/// there is none to show, the response is 404.
#[utoipa::path(tag = "Replacements", operation_id = "getReplacement", params(WorkloadPath),
    responses((status = OK, description = "The replacement.", body = Replacement)))]
#[get("/workloads/{workloadId}/replacement")]
async fn read(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    path: Path<WorkloadPath>,
) -> Result<Json<Replacement>> {
    Ok(Json(api.store.replacement(&caller, path.workload_id).await?))
}

/// Cancel a replacement
///
/// A replacement can be cancelled at any step. If traffic has already moved, it goes back once the
/// old version is ready again.
#[utoipa::path(tag = "Replacements", operation_id = "cancelReplacement", params(WorkloadPath, IfMatch), responses(
    (status = ACCEPTED, description = "The replacement is being cancelled.", body = Replacement),
    (status = CONFLICT, description = "The workload is stopping.", body = Problem),
))]
#[delete("/workloads/{workloadId}/replacement")]
async fn cancel(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    path: Path<WorkloadPath>,
) -> Result<HttpResponse> {
    Ok(HttpResponse::Accepted()
        .json(api.store.cancel_replacement(&caller, path.workload_id).await?))
}

/// List a workload's finished replacements and promotions
#[utoipa::path(tag = "Replacements", operation_id = "listWorkloadHistory", params(WorkloadPath, Paging),
    responses((status = OK, description = "One page, newest first.", body = Page<Replacement>)))]
#[get("/workloads/{workloadId}/history")]
async fn history(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    path: Path<WorkloadPath>,
    listing: Listing,
) -> Result<Json<Page<Replacement>>> {
    Ok(listing.page(api.store.history(&caller, path.workload_id, listing.window).await?))
}

/// Lock the draft that a workload runs
///
/// The artifact gets a version number, and the workload's statistics are reset. Nothing restarts.
/// The response is 422 unless the workload is running the draft's current content, with no
/// replacement in progress.
#[utoipa::path(tag = "Replacements", operation_id = "promoteWorkload", params(WorkloadPath, IfMatch),
    responses((status = ACCEPTED, description = "The workload.", body = Workload)))]
#[post("/workloads/{workloadId}/promote")]
async fn promote(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    Called(origin): Called,
    path: Path<WorkloadPath>,
) -> Result<HttpResponse> {
    let workload = api.store.promote(&caller, path.workload_id, &origin).await?;
    Ok(HttpResponse::Accepted().tagged(workload.revision, &workload))
}
