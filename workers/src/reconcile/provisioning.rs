//! Decides what to report about a proton whose pods wait for their nodes to be added.

use std::time::Duration;

use berth_cluster::{LiveObjects, ProvisioningState};
use berth_lifecycle::{Observation, Report};
use berth_model::{
    admission::queueing::Provisioning,
    workload::status::{Verdict, WorkloadStatus},
};
use berth_store::NextRun;
use chrono::Utc;

use super::converge::Converged;
use crate::Workers;

/// No watch follows ProvisioningRequests, because most clusters do not have that API.
const POLL_INTERVAL: Duration = Duration::from_secs(2);
/// A new node offers its GPUs only some time after it is ready.
const BINDING_TIME: Duration = Duration::from_secs(60);

/// Fails a request whose nodes have no room for the pods after all, as when other pods came first.
pub fn confirm(
    outcome: &Converged,
    request: &Provisioning,
    (observed, next): (Option<Report>, NextRun),
) -> (Option<Report>, NextRun) {
    let refusal = outcome.live.as_ref().and_then(LiveObjects::why_unschedulable);
    let Some((cause, since)) = refusal.zip(request.provisioned_at) else { return (observed, next) };
    match BINDING_TIME.checked_sub((Utc::now() - since).to_std().unwrap_or_default()) {
        Some(left) => (observed, next.or_sooner(NextRun::After(left))),
        None => {
            let cause = format!("It was provisioned, but a pod found no room: {cause}");
            (Some(Report::ProvisioningFailed(cause)), NextRun::After(Duration::ZERO))
        }
    }
}

pub async fn check(
    workers: &Workers,
    outcome: &Converged,
    wanted: &Provisioning,
) -> (Option<Report>, NextRun) {
    let (site, next) = (&outcome.state.site, NextRun::After(POLL_INTERVAL));
    let Some((live, pods)) = outcome.live.as_ref().zip(outcome.state.pods()) else {
        return (None, next);
    };
    let ask = async {
        let cluster = workers.fleet.get(&site.cluster)?;
        cluster.provision(site, live, wanted, (pods.template, pods.replicas)).await
    };
    let progress = match Box::pin(ask).await {
        Ok(ProvisioningState::Provisioned) => return (Some(Report::Provisioned), next),
        Ok(ProvisioningState::Failed(cause)) => {
            return (Some(Report::ProvisioningFailed(cause)), next);
        }
        Ok(ProvisioningState::Pending(progress)) => progress,
        Err(error) => error.to_string(),
    };
    let summary = format!(
        "It holds its quota, and waits for the ProvisioningRequest {} to add nodes for {} pods. {progress}",
        wanted.name, pods.replicas
    );
    let verdict = Verdict::new(WorkloadStatus::Provisioning, "AwaitingNodes", summary.trim_end());
    (
        Some(Report::Observed(Observation {
            verdict,
            replicas: None,
            log_tail: None,
            service_address: None,
        })),
        next,
    )
}
