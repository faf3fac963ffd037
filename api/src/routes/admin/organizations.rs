use actix_web::{
    HttpResponse, delete, get, patch, post,
    web::{Data, Json, Path},
};
use berth_model::{
    fault::Faults,
    id::OrganizationId,
    identity::{Organization, OrganizationInput, OrganizationPatch},
    page::Page,
    problem::Problem,
    volume::ClaimGrant,
};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{
    Api,
    error::Result,
    extract::{Admin, Creation, IdempotencyKey, IfMatch, Listing, MergePatch, Paging, Query},
    routes::Tagged,
};

pub fn configure(config: &mut ServiceConfig) {
    config.service(create).service(list).service(read).service(update).service(remove);
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
pub struct OrganizationPath {
    pub organization_id: OrganizationId,
}

/// Create an organization
#[utoipa::path(tag = "Administration", operation_id = "createOrganization", params(IdempotencyKey), request_body = OrganizationInput, responses(
    (status = CREATED, description = "The organization.", body = Organization),
    (status = CONFLICT, description = "The name or the namespace is taken.", body = Problem),
))]
#[post("/admin/organizations")]
async fn create(
    api: Data<Api>,
    _: Admin,
    Creation { caller, input }: Creation<OrganizationInput>,
) -> Result<HttpResponse> {
    Faults::collect(|faults| input.check(faults))?;
    let organization =
        api.store.create_organization(&caller.into_platform_admin()?, &input).await?;
    Ok(HttpResponse::Created().tagged(organization.revision, &organization))
}

/// List organizations
#[utoipa::path(tag = "Administration", operation_id = "listOrganizations", params(Paging),
    responses((status = OK, description = "One page, newest first.", body = Page<Organization>)))]
#[get("/admin/organizations")]
async fn list(
    api: Data<Api>,
    Admin(admin): Admin,
    listing: Listing,
) -> Result<Json<Page<Organization>>> {
    Ok(listing.page(api.store.organizations(&admin, listing.window).await?))
}

/// Read an organization
#[utoipa::path(tag = "Administration", operation_id = "getOrganization", params(OrganizationPath),
    responses((status = OK, description = "The organization.", body = Organization)))]
#[get("/admin/organizations/{organizationId}")]
async fn read(
    api: Data<Api>,
    Admin(admin): Admin,
    path: Path<OrganizationPath>,
) -> Result<HttpResponse> {
    let organization = api.store.organization(&admin, path.organization_id).await?;
    Ok(HttpResponse::Ok().tagged(organization.revision, &organization))
}

/// Change an organization
///
/// A new limit holds from the next request. Lowering one stops nothing that runs.
#[utoipa::path(tag = "Administration", operation_id = "updateOrganization", params(OrganizationPath, IfMatch), request_body = OrganizationPatch, responses(
    (status = OK, description = "The organization.", body = Organization),
    (status = CONFLICT, description = "The name is taken.", body = Problem),
))]
#[patch("/admin/organizations/{organizationId}")]
async fn update(
    api: Data<Api>,
    Admin(admin): Admin,
    path: Path<OrganizationPath>,
    MergePatch(changes): MergePatch<OrganizationPatch>,
) -> Result<HttpResponse> {
    let claims = changes.volume_claims.as_deref().unwrap_or_default();
    Faults::collect(|faults| ClaimGrant::check_all(claims, faults))?;
    let organization =
        api.store.update_organization(&admin, path.organization_id, &changes).await?;
    Ok(HttpResponse::Ok().tagged(organization.revision, &organization))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Deletion {
    /// Also delete all that it has.
    #[serde(default)]
    cascade: bool,
}

/// Delete an organization
///
/// Its users, their keys and its namespace go with it.
#[utoipa::path(tag = "Administration", operation_id = "deleteOrganization", params(OrganizationPath, Deletion, IfMatch), responses(
    (status = NO_CONTENT, description = "It is deleted."),
    (status = CONFLICT, description = "It is not empty, or it is the caller's own.", body = Problem),
))]
#[delete("/admin/organizations/{organizationId}")]
async fn remove(
    api: Data<Api>,
    Admin(admin): Admin,
    path: Path<OrganizationPath>,
    Query(deletion): Query<Deletion>,
) -> Result<HttpResponse> {
    api.store.delete_organization(&admin, path.organization_id, deletion.cascade).await?;
    Ok(HttpResponse::NoContent().finish())
}
