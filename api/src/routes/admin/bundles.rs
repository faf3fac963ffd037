use actix_web::{
    HttpRequest, HttpResponse, delete, get,
    http::header,
    put,
    web::{Data, Json, Path},
};
use berth_model::{
    api::{
        fault::{self, Faults},
        page::Page,
        problem::Problem,
    },
    runtime::bundle::{Bundle, BundleSource},
};
use utoipa::IntoParams;
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{
    Api,
    error::{Error, Result},
    extract::{Admin, Body, IfMatch, Listing, Paging},
    routes::{
        Tagged,
        bundles::{BundlePath, find},
    },
};

pub fn configure(config: &mut ServiceConfig) {
    config.service(list).service(read).service(write).service(remove);
}

/// List bundles in the configuration format
#[utoipa::path(tag = "Administration", operation_id = "listBundleDefinitions", params(Paging),
    responses((status = OK, description = "All bundles, unless `limit` is given.", body = Page<Bundle>)))]
#[get("/admin/bundles")]
async fn list(api: Data<Api>, _: Admin, listing: Listing) -> Result<Json<Page<Bundle>>> {
    let catalog = api.catalog().await?;
    Ok(listing.whole_unless_limited(catalog.iter().cloned().collect()))
}

/// Read a bundle in the configuration format
#[utoipa::path(tag = "Administration", operation_id = "getBundleDefinition", params(BundlePath),
    responses((status = OK, description = "The bundle.", body = Bundle)))]
#[get("/admin/bundles/{bundleId}")]
async fn read(api: Data<Api>, _: Admin, path: Path<BundlePath>) -> Result<HttpResponse> {
    let bundle = find(&api, &path.bundle_id).await?;
    Ok(HttpResponse::Ok().tagged(bundle.revision(), &bundle))
}

#[derive(IntoParams)]
#[into_params(parameter_in = Header)]
#[expect(dead_code, reason = "it only describes")]
struct IfNoneMatch {
    /// With `*`, the answer is 412 if the bundle exists.
    #[param(rename = "If-None-Match")]
    tags: Option<String>,
}

/// Create or replace a bundle
///
/// The change applies at once to new workloads. Existing workloads keep their size.
#[utoipa::path(tag = "Administration", operation_id = "putBundleDefinition", params(BundlePath, IfMatch, IfNoneMatch), request_body = Bundle, responses(
    (status = OK, description = "The bundle.", body = Bundle),
    (status = BAD_REQUEST, description = "If-None-Match is not `*`.", body = Problem),
    (status = FORBIDDEN, description = "The caller is not a platform admin, or an environment variable sets the bundle.", body = Problem),
))]
#[put("/admin/bundles/{bundleId}")]
async fn write(
    api: Data<Api>,
    Admin(admin): Admin,
    path: Path<BundlePath>,
    request: HttpRequest,
    Body(given): Body<Bundle>,
) -> Result<HttpResponse> {
    let must_be_new = match request.headers().get(header::IF_NONE_MATCH) {
        Some(tags) if tags != "*" => return Err(Error::BadHeader("If-None-Match must be *.")),
        tags => tags.is_some(),
    };
    let contradicts_path = !given.id.is_empty() && given.id != path.bundle_id;
    let bundle = Bundle { id: path.into_inner().bundle_id, source: BundleSource::Api, ..given };
    Faults::collect(|faults| {
        if contradicts_path {
            faults.invalid(fault::Path::of("id"), "differs from the id in the path");
        }
        bundle.check(&fault::Path::ROOT, &api.settings.node_groups, faults);
    })?;
    let bundle = api.store.put_bundle(&admin, &api.settings.bundles, bundle, must_be_new).await?;
    Ok(HttpResponse::Ok().tagged(bundle.revision(), &bundle))
}

/// Remove a bundle
///
/// Workloads that use it keep their size, and can still be stopped and started.
#[utoipa::path(tag = "Administration", operation_id = "deleteBundleDefinition", params(BundlePath, IfMatch), responses(
    (status = NO_CONTENT, description = "The bundle is removed."),
    (status = FORBIDDEN, description = "The caller is not a platform admin, or an environment variable sets the bundle.", body = Problem),
))]
#[delete("/admin/bundles/{bundleId}")]
async fn remove(
    api: Data<Api>,
    Admin(admin): Admin,
    path: Path<BundlePath>,
) -> Result<HttpResponse> {
    api.store.remove_bundle(&admin, &api.settings.bundles, &path.bundle_id).await?;
    Ok(HttpResponse::NoContent().finish())
}
