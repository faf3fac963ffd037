use actix_web::{
    HttpResponse, get, post,
    web::{Data, Json, Path},
};
use berth_model::{
    api::{fault::Faults, page::Page},
    oversight::workloads::{AdminStop, OverviewFilter, WorkloadOverview},
    workload::Acknowledgement,
};
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{
    Api,
    error::Result,
    extract::{Admin, Body, Called, Listing, Paging},
    routes::workloads::{WorkloadPath, stop_outcome},
};

pub fn configure(config: &mut ServiceConfig) {
    config.service(list).service(stop);
}

/// List the workloads of all organizations
///
/// Each comes with its owners, size and use, and never with its logs, variables or secrets.
#[utoipa::path(tag = "Administration", operation_id = "listAllWorkloads", params(OverviewFilter, Paging),
    responses((status = OK, description = "One page.", body = Page<WorkloadOverview>)))]
#[get("/admin/workloads")]
async fn list(
    api: Data<Api>,
    Admin(admin): Admin,
    listing: Listing<OverviewFilter>,
) -> Result<Json<Page<WorkloadOverview>>> {
    Ok(listing.page(api.store.all_workloads(&admin, &listing.filter, listing.window).await?))
}

/// Stop a workload of any organization
///
/// The workload's users see the reason and the admin's name, and may start it again.
#[utoipa::path(tag = "Administration", operation_id = "stopAnyWorkload", params(WorkloadPath), request_body = AdminStop, responses(
    (status = ACCEPTED, description = "The workload is stopping.", body = Acknowledgement),
    (status = OK, description = "The workload was already stopping or stopped.", body = Acknowledgement),
))]
#[post("/admin/workloads/{workloadId}/stop")]
async fn stop(
    api: Data<Api>,
    Admin(admin): Admin,
    Called(origin): Called,
    path: Path<WorkloadPath>,
    Body(request): Body<AdminStop>,
) -> Result<HttpResponse> {
    Faults::collect(|faults| request.check(faults))?;
    let workload_id = path.workload_id;
    let (code, words) =
        stop_outcome(api.store.stop_any_workload(&admin, workload_id, &request).await?);
    let track_via = format!("{}/api/v2/admin/workloads/?ids={workload_id}", origin.called);
    Ok(HttpResponse::build(code).json(Acknowledgement {
        status: words.into(),
        workload_id,
        track_via,
    }))
}
