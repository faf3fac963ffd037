use actix_web::{HttpRequest, HttpResponse, get, web::Data};
use berth_model::observability::usage::{Usage, UsageFormat, UsageQuery};
use chrono::Utc;
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{
    Api,
    error::{Error, Result},
    extract::{Authenticated, Query, prefers},
};

pub fn configure(config: &mut ServiceConfig) {
    config.service(report);
}

/// Report GPU-, CPU- and memory-hours, and their cost
///
/// Usage counts what was reserved, from admission until the pods were gone. An organization sees
/// its own usage. A platform admin sees all organizations, including deleted ones.
#[utoipa::path(tag = "Queues", operation_id = "getUsage", params(UsageQuery), responses(
    (status = OK, description = "One row for each group.", content((Usage = "application/json"), (String = "text/csv"))),
))]
#[get("/usage")]
async fn report(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    Query(query): Query<UsageQuery>,
    request: HttpRequest,
) -> Result<HttpResponse> {
    let period = query.period(Utc::now()).map_err(Error::in_query)?;
    let usage = api.store.usage(&caller, &query, period).await?;
    Ok(match query.format.or(prefers(&request, "text/csv").then_some(UsageFormat::Csv)) {
        Some(UsageFormat::Csv) => HttpResponse::Ok()
            .content_type("text/csv; charset=utf-8")
            .body(usage.into_csv().map_err(Error::internal)?),
        Some(UsageFormat::Json) | None => HttpResponse::Ok().json(usage),
    })
}
