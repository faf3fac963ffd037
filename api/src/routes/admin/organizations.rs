use actix_web::{
    HttpResponse, delete, get, patch, post,
    web::{Data, Json, Path},
};
use berth_model::{
    api::{fault::Faults, page::Page, problem::Problem},
    identity::{Organization, OrganizationInput, OrganizationPatch},
    primitives::id::OrganizationId,
    runtime::volume::ClaimGrant,
};
use berth_store::PlatformAdmin;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_actix_web::service_config::ServiceConfig;

use super::claims;
use crate::{
    Api,
    error::Result,
    extract::{Admin, Creation, IdempotencyKey, IfMatch, Listing, MergePatch, Paging, Query},
    routes::Tagged,
};

const MAX_CLAIMS_NAMED: usize = 10;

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
    Creation { caller, mut input }: Creation<OrganizationInput>,
) -> Result<HttpResponse> {
    Faults::collect(|faults| input.check(faults))?;
    let admin = caller.into_platform_admin()?;
    claims::locate(&api, &admin, input.namespace.as_deref(), &[], &mut input.volume_claims).await?;
    let organization = api.store.create_organization(&admin, &input).await?;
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
/// A new limit applies from the next request. Lowering a limit stops no running workload.
#[utoipa::path(tag = "Administration", operation_id = "updateOrganization", params(OrganizationPath, IfMatch), request_body = OrganizationPatch, responses(
    (status = OK, description = "The organization.", body = Organization),
    (status = CONFLICT, description = "The name is taken.", body = Problem),
))]
#[patch("/admin/organizations/{organizationId}")]
async fn update(
    api: Data<Api>,
    Admin(admin): Admin,
    path: Path<OrganizationPath>,
    MergePatch(mut changes): MergePatch<OrganizationPatch>,
) -> Result<HttpResponse> {
    if let Some(grants) = &mut changes.volume_claims {
        Faults::collect(|faults| ClaimGrant::check_all(grants, faults))?;
        let present = api.store.organization(&admin, path.organization_id).await?;
        claims::locate(&api, &admin, Some(&present.namespace), &present.volume_claims, grants)
            .await?;
    }
    let organization =
        api.store.update_organization(&admin, path.organization_id, &changes).await?;
    Ok(HttpResponse::Ok().tagged(organization.revision, &organization))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct DeleteOrganizationQuery {
    /// Also delete everything that the organization owns, including the volume claims in its
    /// namespace.
    #[serde(default)]
    cascade: bool,
}

/// Delete an organization
///
/// Its users, their keys and its namespace are deleted too.
#[utoipa::path(tag = "Administration", operation_id = "deleteOrganization", params(OrganizationPath, DeleteOrganizationQuery, IfMatch), responses(
    (status = NO_CONTENT, description = "The organization is deleted."),
    (status = CONFLICT, description = "The organization is not empty, has volume claims in its namespace, or is the caller's own.", body = Problem),
))]
#[delete("/admin/organizations/{organizationId}")]
async fn remove(
    api: Data<Api>,
    Admin(admin): Admin,
    path: Path<OrganizationPath>,
    Query(deletion): Query<DeleteOrganizationQuery>,
) -> Result<HttpResponse> {
    if !deletion.cascade {
        refuse_if_it_has_volume_claims(&api, &admin, path.organization_id).await?;
    }
    api.store.delete_organization(&admin, path.organization_id, deletion.cascade).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Refuses the deletion if the namespace has volume claims. An unreachable cluster is skipped, or a
/// lost cluster would block the deletion forever. That is safe, because the worker lists the claims
/// again and keeps a namespace that has any.
async fn refuse_if_it_has_volume_claims(
    api: &Api,
    admin: &PlatformAdmin,
    id: OrganizationId,
) -> Result<()> {
    let organization = api.store.organization(admin, id).await?;
    if organization.namespace_is_bound {
        return Ok(());
    }
    let (namespace, mut claims) = (&organization.namespace, Vec::new());
    for (cluster, names) in claims::list(api, admin, namespace).await? {
        claims
            .extend(names.iter().flatten().map(|name| format!("{name} in the cluster {cluster}")));
    }
    if claims.is_empty() {
        return Ok(());
    }
    let named: Vec<_> = claims.iter().take(MAX_CLAIMS_NAMED).map(String::as_str).collect();
    let message = format!(
        "The namespace {namespace} still has {} volume claims: {}. Delete them first, or add \
         ?cascade=true (--cascade in the CLI) to delete them along with everything else that the organization owns.",
        claims.len(),
        named.join(", ")
    );
    Err(berth_store::Error::Conflict(message).into())
}
