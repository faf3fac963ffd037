use actix_web::{
    HttpResponse, delete, get, post,
    web::{Data, Json, Path},
};
use berth_model::{
    api::{page::Page, problem::Problem},
    oversight::webhook::{Webhook, WebhookDelivery, WebhookInput},
    primitives::id::WebhookId,
};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{
    Api,
    error::Result,
    extract::{Authenticated, Body, Listing, Paging},
};

pub fn configure(config: &mut ServiceConfig) {
    config.service(create).service(list).service(remove).service(ping).service(deliveries);
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
struct WebhookPath {
    webhook_id: WebhookId,
}

/// Create a webhook
///
/// Only the organization's admins can manage webhooks. This is the only response that has the secret.
#[utoipa::path(tag = "Webhooks", operation_id = "createWebhook", request_body = WebhookInput,
    responses((status = CREATED, description = "The webhook, with its secret.", body = Webhook)))]
#[post("/webhooks")]
async fn create(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    Body(input): Body<WebhookInput>,
) -> Result<HttpResponse> {
    Ok(HttpResponse::Created().json(api.store.create_webhook(&caller, &input).await?))
}

/// List webhooks
///
/// A platform admin also sees those that hear of all organizations.
#[utoipa::path(tag = "Webhooks", operation_id = "listWebhooks", params(Paging), responses(
    (status = OK, description = "One page, newest first.", body = Page<Webhook>),
    (status = FORBIDDEN, description = "The caller is not an admin of the organization.", body = Problem),
))]
#[get("/webhooks")]
async fn list(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    listing: Listing,
) -> Result<Json<Page<Webhook>>> {
    Ok(listing.page(api.store.webhooks(&caller, listing.window).await?))
}

/// Delete a webhook
#[utoipa::path(tag = "Webhooks", operation_id = "deleteWebhook", params(WebhookPath),
    responses((status = NO_CONTENT, description = "The webhook and its pending messages are deleted.")))]
#[delete("/webhooks/{webhookId}")]
async fn remove(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    path: Path<WebhookPath>,
) -> Result<HttpResponse> {
    api.store.delete_webhook(&caller, path.webhook_id).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Send a test message to a webhook
#[utoipa::path(tag = "Webhooks", operation_id = "pingWebhook", params(WebhookPath),
    responses((status = ACCEPTED, description = "The message is queued.", body = WebhookDelivery)))]
#[post("/webhooks/{webhookId}/ping")]
async fn ping(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    path: Path<WebhookPath>,
) -> Result<HttpResponse> {
    Ok(HttpResponse::Accepted().json(api.store.ping_webhook(&caller, path.webhook_id).await?))
}

/// List a webhook's deliveries
#[utoipa::path(tag = "Webhooks", operation_id = "listWebhookDeliveries", params(WebhookPath, Paging), responses(
    (status = OK, description = "One page, newest first.", body = Page<WebhookDelivery>),
    (status = FORBIDDEN, description = "The caller is not an admin of the organization.", body = Problem),
))]
#[get("/webhooks/{webhookId}/deliveries")]
async fn deliveries(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    path: Path<WebhookPath>,
    listing: Listing,
) -> Result<Json<Page<WebhookDelivery>>> {
    Ok(listing.page(api.store.webhook_deliveries(&caller, path.webhook_id, listing.window).await?))
}
