use actix_web::{
    HttpResponse, get, post,
    web::{Data, Json, Path},
};
use berth_model::{
    artifact::{Allowances, Artifact, ArtifactInput},
    fault::{self, Faults},
    id::ArtifactId,
    problem::Problem,
};
use berth_store::Caller;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{
    Api,
    error::Result,
    extract::{Authenticated, Body},
};

pub fn configure(config: &mut ServiceConfig) {
    config.service(create).service(read);
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
struct ArtifactPath {
    artifact_id: ArtifactId,
}

/// Create an artifact
#[utoipa::path(tag = "Artifacts", operation_id = "createArtifact", request_body = ArtifactInput, responses(
    (status = CREATED, description = "The artifact.", body = Artifact),
    (status = FORBIDDEN, description = "The repository is someone else's.", body = Problem),
    (status = NOT_FOUND, description = "There is no such repository.", body = Problem),
))]
#[post("/artifacts")]
async fn create(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    Body(input): Body<ArtifactInput>,
) -> Result<HttpResponse> {
    check(&api, &caller, &input, &fault::Path::ROOT)?;
    Ok(HttpResponse::Created().json(api.store.create_artifact(&caller, &input).await?))
}

/// Read an artifact
#[utoipa::path(tag = "Artifacts", operation_id = "getArtifact", params(ArtifactPath),
    responses((status = OK, description = "The artifact.", body = Artifact)))]
#[get("/artifacts/{artifactId}")]
async fn read(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    path: Path<ArtifactPath>,
) -> Result<Json<Artifact>> {
    Ok(Json(api.store.artifact(&caller, path.artifact_id).await?))
}

pub fn check(
    api: &Api,
    caller: &Caller,
    input: &ArtifactInput,
    at: &fault::Path,
) -> Result<(), Faults> {
    let privilege_escalation = caller.is_platform_admin || caller.allows_root_images;
    Faults::collect(|faults| {
        input.check(at, Allowances { limits: api.settings.limits, privilege_escalation }, faults)
    })
}
