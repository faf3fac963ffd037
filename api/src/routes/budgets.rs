use actix_web::{
    HttpResponse, delete, get, post, put,
    web::{Data, Json, Path},
};
use berth_model::{
    api::{page::Page, problem::Problem},
    oversight::budget::{BudgetInput, BudgetTerms, SpendingBudget},
    primitives::id::BudgetId,
};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_actix_web::service_config::ServiceConfig;

use super::Tagged;
use crate::{
    Api,
    error::Result,
    extract::{Admin, Authenticated, Body, Creation, IdempotencyKey, IfMatch, Listing, Paging},
};

pub fn configure(config: &mut ServiceConfig) {
    config.service(list).service(create).service(read).service(update).service(remove);
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
struct BudgetPath {
    budget_id: BudgetId,
}

/// List budgets, with what is spent of them
///
/// An organization sees its own and those of its queues. A platform admin sees all.
#[utoipa::path(tag = "Queues", operation_id = "listBudgets", params(Paging),
    responses((status = OK, description = "One page, by organization and then by queue.", body = Page<SpendingBudget>)))]
#[get("/budgets")]
async fn list(
    api: Data<Api>,
    Authenticated(caller): Authenticated,
    listing: Listing,
) -> Result<Json<Page<SpendingBudget>>> {
    Ok(listing.page(api.store.budgets(&caller, listing.window).await?))
}

/// Create a budget
///
/// What has already been spent in the present period counts against it.
#[utoipa::path(tag = "Administration", operation_id = "createBudget", params(IdempotencyKey), request_body = BudgetInput, responses(
    (status = CREATED, description = "The budget.", body = SpendingBudget),
    (status = CONFLICT, description = "The organization or the queue already has a budget for this kind of period.", body = Problem),
))]
#[post("/admin/budgets")]
async fn create(
    api: Data<Api>,
    _: Admin,
    Creation { caller, input }: Creation<BudgetInput>,
) -> Result<HttpResponse> {
    let budget = api.store.create_budget(&caller.into_platform_admin()?, &input).await?;
    Ok(HttpResponse::Created().tagged(budget.revision, &budget))
}

/// Read a budget
#[utoipa::path(tag = "Administration", operation_id = "getBudget", params(BudgetPath),
    responses((status = OK, description = "The budget.", body = SpendingBudget)))]
#[get("/admin/budgets/{budgetId}")]
async fn read(api: Data<Api>, Admin(admin): Admin, path: Path<BudgetPath>) -> Result<HttpResponse> {
    let budget = api.store.budget(&admin, path.budget_id).await?;
    Ok(HttpResponse::Ok().tagged(budget.revision, &budget))
}

/// Replace a budget's terms
#[utoipa::path(tag = "Administration", operation_id = "putBudgetTerms", params(BudgetPath, IfMatch), request_body = BudgetTerms,
    responses((status = OK, description = "The budget.", body = SpendingBudget)))]
#[put("/admin/budgets/{budgetId}/terms")]
async fn update(
    api: Data<Api>,
    Admin(admin): Admin,
    path: Path<BudgetPath>,
    Body(terms): Body<BudgetTerms>,
) -> Result<HttpResponse> {
    let budget = api.store.update_budget(&admin, path.budget_id, terms).await?;
    Ok(HttpResponse::Ok().tagged(budget.revision, &budget))
}

/// Delete a budget
#[utoipa::path(tag = "Administration", operation_id = "deleteBudget", params(BudgetPath, IfMatch),
    responses((status = NO_CONTENT, description = "The budget is deleted, and the work that waited for it may start.")))]
#[delete("/admin/budgets/{budgetId}")]
async fn remove(
    api: Data<Api>,
    Admin(admin): Admin,
    path: Path<BudgetPath>,
) -> Result<HttpResponse> {
    api.store.delete_budget(&admin, path.budget_id).await?;
    Ok(HttpResponse::NoContent().finish())
}
