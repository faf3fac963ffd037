use actix_web::{
    HttpResponse, delete, get, patch, post,
    web::{Data, Json, Path},
};
use berth_model::{
    api::{page::Page, problem::Problem},
    identity::credential::{Credential, CredentialFilter, CredentialInput},
    primitives::id::CredentialId,
};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_actix_web::service_config::ServiceConfig;

use super::Tagged;
use crate::{
    Api,
    error::Result,
    extract::{Authenticated, Body, Creation, IdempotencyKey, IfMatch, Listing, Paging},
};

pub fn configure(config: &mut ServiceConfig) {
    config.service(create).service(list).service(read).service(update).service(remove);
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
struct CredentialPath {
    credential_id: CredentialId,
}

/// Store a credential
///
/// Every member of the organization can then give it to a container, and so read it.
#[utoipa::path(tag = "Credentials", operation_id = "createCredential", params(IdempotencyKey), request_body = CredentialInput, responses(
    (status = CREATED, description = "The credential, without its secrets.", body = Credential),
    (status = CONFLICT, description = "The name is taken.", body = Problem),
))]
#[post("/credentials")]
async fn create(
    api: Data<Api>,
    Creation { caller, input }: Creation<CredentialInput>,
) -> Result<HttpResponse> {
    input.refuse_config_id()?;
    let credential = api.store.create_credential(&caller, &input).await?;
    Ok(HttpResponse::Created().tagged(credential.revision, &credential))
}

/// List the organization's credentials
#[utoipa::path(tag = "Credentials", operation_id = "listCredentials", params(CredentialFilter, Paging),
    responses((status = OK, description = "One page, newest first.", body = Page<Credential>)))]
#[get("/credentials")]
async fn list(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    listing: Listing<CredentialFilter>,
) -> Result<Json<Page<Credential>>> {
    Ok(listing.page(api.store.credentials(&caller, &listing.filter, listing.window).await?))
}

/// Read a credential
#[utoipa::path(tag = "Credentials", operation_id = "getCredential", params(CredentialPath),
    responses((status = OK, description = "The credential, without its secrets.", body = Credential)))]
#[get("/credentials/{credentialId}")]
async fn read(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    path: Path<CredentialPath>,
) -> Result<HttpResponse> {
    let credential = api.store.credential(&caller, path.credential_id).await?;
    Ok(HttpResponse::Ok().tagged(credential.revision, &credential))
}

/// Change a credential
///
/// A changed secret reaches each container when it next starts.
#[utoipa::path(tag = "Credentials", operation_id = "updateCredential", params(CredentialPath, IfMatch), request_body = CredentialInput, responses(
    (status = OK, description = "The credential, without its secrets.", body = Credential),
    (status = CONFLICT, description = "The name is taken.", body = Problem),
))]
#[patch("/credentials/{credentialId}")]
async fn update(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    path: Path<CredentialPath>,
    Body(changes): Body<CredentialInput>,
) -> Result<HttpResponse> {
    changes.refuse_config_id()?;
    let credential = api.store.update_credential(&caller, path.credential_id, &changes).await?;
    Ok(HttpResponse::Ok().tagged(credential.revision, &credential))
}

/// Delete a credential
#[utoipa::path(tag = "Credentials", operation_id = "deleteCredential", params(CredentialPath, IfMatch), responses(
    (status = NO_CONTENT, description = "The credential is deleted."),
    (status = CONFLICT, description = "Workloads use the credential, even if they are stopped.", body = Problem),
))]
#[delete("/credentials/{credentialId}")]
async fn remove(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    path: Path<CredentialPath>,
) -> Result<HttpResponse> {
    api.store.delete_credential(&caller, path.credential_id).await?;
    Ok(HttpResponse::NoContent().finish())
}
