//! Decides what to report about a proton whose pods wait for their nodes to be added.

use std::time::Duration;

use berth_cluster::{Error as ClusterError, ProvisioningState};
use berth_lifecycle::{Observation, Report};
use berth_model::{
    admission::queueing::Provisioning,
    workload::status::{Verdict, WorkloadStatus},
};
use berth_store::NextRun;

use super::converge::Converged;
use crate::Workers;

/// No watch follows ProvisioningRequests, because most clusters do not have that API.
const POLL_INTERVAL: Duration = Duration::from_secs(2);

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
        Err(error @ ClusterError::Refused(_)) => {
            return (Some(Report::ProvisioningFailed(error.to_string())), next);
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
