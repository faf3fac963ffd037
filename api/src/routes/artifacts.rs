use actix_web::{
    Either, HttpResponse, delete, get, patch, post, put,
    web::{Data, Json, Path},
};
use berth_model::{
    api::{
        fault::{self, Faults},
        filter::ArtifactFilter,
        page::Page,
        problem::Problem,
    },
    artifact::{
        Allowances, Artifact, ArtifactInput, ArtifactLifetime, ArtifactPatch, ArtifactSpec,
        ArtifactType, CloneInput,
    },
    primitives::id::ArtifactId,
};
use berth_store::{ArtifactList, Caller};
use futures::{StreamExt, stream};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_actix_web::service_config::ServiceConfig;

use super::Tagged;
use crate::{
    Api,
    error::Result,
    extract::{Authenticated, Body, Creation, IdempotencyKey, IfMatch, Listing, Paging, Query},
    streamed_page,
};

pub fn configure(config: &mut ServiceConfig) {
    config
        .service(create)
        .service(list)
        .service(read)
        .service(overwrite)
        .service(update)
        .service(remove)
        .service(copy);
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
pub struct ArtifactPath {
    pub artifact_id: ArtifactId,
}

/// Create an artifact
#[utoipa::path(tag = "Artifacts", operation_id = "createArtifact", params(IdempotencyKey, ArtifactLifetime), request_body = ArtifactInput, responses(
    (status = CREATED, description = "The artifact.", body = Artifact),
    (status = NOT_FOUND, description = "There is no such repository.", body = Problem),
))]
#[post("/artifacts")]
async fn create(
    api: Data<Api>,
    Creation { caller, input }: Creation<ArtifactInput>,
    Query(lifetime): Query<ArtifactLifetime>,
) -> Result<HttpResponse> {
    check(&api, &caller, input.kind, &input.spec, &fault::Path::ROOT)?;
    let artifact = api.store.create_artifact(&caller, &input, lifetime).await?;
    Ok(HttpResponse::Created().tagged(artifact.revision, &artifact))
}

/// List the organization's artifacts
#[utoipa::path(tag = "Artifacts", operation_id = "listArtifacts", params(ArtifactFilter, Paging),
    responses((status = OK, description = "One page.", body = Page<Artifact>)))]
#[get("/artifacts")]
async fn list(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    listing: Listing<ArtifactFilter>,
) -> Result<Either<Json<Page<Artifact>>, HttpResponse>> {
    let page = match api.store.artifacts(&caller, &listing.filter, listing.window).await? {
        ArtifactList::Loaded(artifacts) => return Ok(Either::Left(listing.page(artifacts))),
        ArtifactList::TooLarge(ids) => listing.page(ids).0,
    };
    let artifacts = stream::iter(page.data.clone()).filter_map(move |id| {
        let (store, caller) = (api.store.clone(), caller.clone());
        async move {
            match store.artifact(&caller, id).await {
                Err(berth_store::Error::NotFound(_)) => None,
                found => Some(found.map_err(Into::into)),
            }
        }
    });
    Ok(Either::Right(streamed_page::respond(page, artifacts)))
}

/// Read an artifact
#[utoipa::path(tag = "Artifacts", operation_id = "getArtifact", params(ArtifactPath),
    responses((status = OK, description = "The artifact.", body = Artifact)))]
#[get("/artifacts/{artifactId}")]
async fn read(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    path: Path<ArtifactPath>,
) -> Result<HttpResponse> {
    Ok(ok(&api.store.artifact(&caller, path.artifact_id).await?))
}

/// Overwrite a draft
///
/// Its type and its repository cannot change. A locked artifact gives 403.
#[utoipa::path(tag = "Artifacts", operation_id = "overwriteArtifact", params(ArtifactPath, IfMatch), request_body = ArtifactInput,
    responses((status = OK, description = "The artifact.", body = Artifact)))]
#[put("/artifacts/{artifactId}")]
async fn overwrite(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    path: Path<ArtifactPath>,
    Body(input): Body<ArtifactInput>,
) -> Result<HttpResponse> {
    check(&api, &caller, input.kind, &input.spec, &fault::Path::ROOT)?;
    Ok(ok(&api.store.overwrite_artifact(&caller, path.artifact_id, input).await?))
}

/// Change or lock a draft
///
/// A workload that runs the draft gets the change at its next replacement. A locked artifact gives
/// 403.
#[utoipa::path(tag = "Artifacts", operation_id = "updateArtifact", params(ArtifactPath, IfMatch), request_body = ArtifactPatch,
    responses((status = OK, description = "The artifact.", body = Artifact)))]
#[patch("/artifacts/{artifactId}")]
async fn update(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    path: Path<ArtifactPath>,
    Body(changes): Body<ArtifactPatch>,
) -> Result<HttpResponse> {
    if let Some(spec) = &changes.spec {
        let kind = api.store.artifact(&caller, path.artifact_id).await?.kind;
        check(&api, &caller, kind, spec, &fault::Path::ROOT)?;
    }
    Ok(ok(&api.store.update_artifact(&caller, path.artifact_id, changes).await?))
}

/// Delete a draft
///
/// Deleting a repository's last artifact also deletes the repository. A caller who is not an owner
/// gets 404.
#[utoipa::path(tag = "Artifacts", operation_id = "deleteArtifact", params(ArtifactPath, IfMatch), responses(
    (status = NO_CONTENT, description = "The artifact is deleted."),
    (status = CONFLICT, description = "The artifact is locked, or workloads use it.", body = Problem),
))]
#[delete("/artifacts/{artifactId}")]
async fn remove(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    path: Path<ArtifactPath>,
) -> Result<HttpResponse> {
    api.store.delete_artifact(&caller, path.artifact_id).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Copy an artifact as a new draft in its repository
#[utoipa::path(tag = "Artifacts", operation_id = "cloneArtifact", params(ArtifactPath, IdempotencyKey), request_body = CloneInput,
    responses((status = OK, description = "The new draft.", body = Artifact)))]
#[post("/artifacts/{artifactId}/clone")]
async fn copy(
    api: Data<Api>,
    path: Path<ArtifactPath>,
    Creation { caller, input }: Creation<CloneInput>,
) -> Result<HttpResponse> {
    Ok(ok(&api
        .store
        .clone_artifact(&caller, path.artifact_id, input.name, allowances(&api, &caller))
        .await?))
}

fn ok(artifact: &Artifact) -> HttpResponse {
    HttpResponse::Ok().tagged(artifact.revision, artifact)
}

fn allowances(api: &Api, caller: &Caller) -> Allowances {
    Allowances {
        limits: api.settings.limits,
        organization: Some(caller.organization),
        privilege_escalation: caller.is_platform_admin || caller.allows_root_images,
        routes: api.settings.routes_enabled,
    }
}

/// Validates an artifact's spec. `at` is the artifact's path in the request.
pub fn check(
    api: &Api,
    caller: &Caller,
    kind: ArtifactType,
    spec: &ArtifactSpec,
    at: &fault::Path,
) -> Result<(), Faults> {
    Faults::collect(|faults| spec.check(kind, at, allowances(api, caller), faults))
}
