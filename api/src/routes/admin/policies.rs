use actix_web::{HttpResponse, get, put, web::Data};
use berth_model::{
    api::revision::Revision,
    oversight::{Policy, idle::IdlePolicy, webhook::WebhookPolicy},
};
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{
    Api,
    error::Result,
    extract::{Admin, Body, IfMatch},
    routes::Tagged,
};

pub fn configure(config: &mut ServiceConfig) {
    config.service(read_idle).service(write_idle).service(read_webhooks).service(write_webhooks);
}

fn answer(policy: &impl Policy) -> HttpResponse {
    HttpResponse::Ok().tagged(Revision::of_content(policy), policy)
}

/// Read the policy for idle holders of GPUs
#[utoipa::path(tag = "Administration", operation_id = "getIdlePolicy",
    responses((status = OK, description = "The policy.", body = IdlePolicy)))]
#[get("/admin/policies/idle")]
async fn read_idle(api: Data<Api>, Admin(admin): Admin) -> Result<HttpResponse> {
    Ok(answer(&api.store.policy::<IdlePolicy>(&admin).await?))
}

/// Replace the policy for idle holders of GPUs
#[utoipa::path(tag = "Administration", operation_id = "putIdlePolicy", params(IfMatch), request_body = IdlePolicy,
    responses((status = OK, description = "The policy.", body = IdlePolicy)))]
#[put("/admin/policies/idle")]
async fn write_idle(
    api: Data<Api>,
    Admin(admin): Admin,
    Body(policy): Body<IdlePolicy>,
) -> Result<HttpResponse> {
    api.store.put_policy(&admin, &policy).await?;
    Ok(answer(&policy))
}

/// Read the addresses that webhooks may call
#[utoipa::path(tag = "Administration", operation_id = "getWebhookPolicy",
    responses((status = OK, description = "The policy.", body = WebhookPolicy)))]
#[get("/admin/policies/webhooks")]
async fn read_webhooks(api: Data<Api>, Admin(admin): Admin) -> Result<HttpResponse> {
    Ok(answer(&api.store.policy::<WebhookPolicy>(&admin).await?))
}

/// Replace the addresses that webhooks may call
///
/// A webhook whose address is no longer allowed stays, but its deliveries fail.
#[utoipa::path(tag = "Administration", operation_id = "putWebhookPolicy", params(IfMatch), request_body = WebhookPolicy,
    responses((status = OK, description = "The policy.", body = WebhookPolicy)))]
#[put("/admin/policies/webhooks")]
async fn write_webhooks(
    api: Data<Api>,
    Admin(admin): Admin,
    Body(policy): Body<WebhookPolicy>,
) -> Result<HttpResponse> {
    api.store.put_policy(&admin, &policy).await?;
    Ok(answer(&policy))
}
