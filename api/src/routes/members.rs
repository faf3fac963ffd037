use actix_web::{
    get,
    web::{Data, Json},
};
use berth_model::{api::page::Page, identity::User};
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{
    Api,
    error::Result,
    extract::{Authenticated, Listing, Paging},
};

pub fn configure(config: &mut ServiceConfig) {
    config.service(list);
}

/// List the organization's users
#[utoipa::path(tag = "Account", operation_id = "listMembers", params(Paging),
    responses((status = OK, description = "One page, newest first.", body = Page<User>)))]
#[get("/organization/users")]
async fn list(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    listing: Listing,
) -> Result<Json<Page<User>>> {
    Ok(listing.page(api.store.members(&caller, listing.window).await?))
}
