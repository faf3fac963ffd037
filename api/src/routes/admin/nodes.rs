use actix_web::{
    get,
    web::{Data, Json},
};
use berth_model::{api::page::Page, cluster::nodes::NodeView};
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{
    Api,
    error::Result,
    extract::{Admin, Listing, Paging},
};

pub fn configure(config: &mut ServiceConfig) {
    config.service(list);
}

/// List nodes
///
/// Each node of each cluster comes with its use, and with the workloads that hold it.
#[utoipa::path(tag = "Administration", operation_id = "listNodes", params(Paging),
    responses((status = OK, description = "One page, by cluster and name.", body = Page<NodeView>)))]
#[get("/admin/nodes")]
async fn list(
    api: Data<Api>,
    Admin(admin): Admin,
    listing: Listing,
) -> Result<Json<Page<NodeView>>> {
    Ok(listing.page(api.store.nodes(&admin, listing.window).await?))
}
