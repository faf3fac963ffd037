use actix_web::{
    get, post,
    web::{Data, Json},
};
use berth_model::{
    identity::{AccountInfo, Role},
    primitives::text::Name,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{
    Api,
    error::Result,
    extract::{Authenticated, Body},
};

pub fn configure(config: &mut ServiceConfig) {
    config.service(version).service(info).service(evaluate);
}

/// The version of the wire format, which clients check. It is not Berth's own.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = ApiVersion)]
struct Version {
    major: u32,
    minor: u32,
    version_string: &'static str,
}

/// Read the API's version
///
/// This route needs an API key, so clients also use it to test a key.
#[utoipa::path(tag = "Account", operation_id = "getVersion",
    responses((status = OK, description = "The version.", body = Version)))]
#[get("/version")]
async fn version() -> Json<Version> {
    Json(Version { major: 2, minor: 51, version_string: "2.51.0" })
}

/// Read who the caller is
#[utoipa::path(tag = "Account", operation_id = "getAccountInfo",
    responses((status = OK, description = "The caller and their organization's limits.", body = AccountInfo)))]
#[get("/account/info")]
async fn info(api: Data<Api>, Authenticated(caller): Authenticated) -> Result<Json<AccountInfo>> {
    let permissions = [
        ("PLATFORM_ADMIN", caller.is_platform_admin),
        ("ORGANIZATION_ADMIN", caller.role == Role::Admin),
    ];
    Ok(Json(AccountInfo {
        limits: api.entitlements.of(&api.store, &caller).await?,
        volume_claims: api.store.volume_claims(&caller).await?,
        org_name: api.store.organization_name(&caller).await?,
        uid: caller.user,
        email: caller.username.clone(),
        username: caller.username,
        first_name: String::new(),
        last_name: String::new(),
        org_id: caller.organization,
        tenant_id: caller.tenant,
        permissions: permissions.into_iter().map(|(flag, is_set)| (flag.into(), is_set)).collect(),
    }))
}

/// A list of feature flags.
#[derive(Serialize, Deserialize, ToSchema)]
struct FeatureFlags {
    entitlements: Vec<FeatureFlag>,
}

/// Whether one feature is on.
#[derive(Serialize, Deserialize, ToSchema)]
struct FeatureFlag {
    name: Name,
    /// Ignored on input.
    #[serde(default)]
    value: bool,
}

/// Ask which features are on
///
/// Berth has no feature flags. A name with `WORKLOAD` in it is on, and any other is off.
#[utoipa::path(tag = "Account", operation_id = "evaluateEntitlements", request_body = FeatureFlags,
    responses((status = OK, description = "The value of each requested flag.", body = FeatureFlags)))]
#[post("/entitlements/evaluate")]
async fn evaluate(Body(mut flags): Body<FeatureFlags>) -> Json<FeatureFlags> {
    for flag in &mut flags.entitlements {
        flag.value = flag.name.as_str().to_ascii_uppercase().contains("WORKLOAD");
    }
    Json(flags)
}
