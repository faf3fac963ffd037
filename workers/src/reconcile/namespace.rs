use std::time::Duration;

use berth_cluster::NamespaceState;
use berth_model::id::OrganizationId;
use berth_store::{NamespaceGoal, Next, Run};

use crate::{Error, Workers};

pub async fn reconcile(
    workers: &Workers,
    run: Run,
    organization: OrganizationId,
) -> Result<(), Error> {
    let Workers { store, cluster, settings, .. } = workers;
    let next = match store.namespace_goal(organization).await? {
        None => return Ok(store.forget_run(run).await?),
        Some(NamespaceGoal::Present(name)) => {
            match cluster.ensure_namespace(organization, &name, &settings.network_policy_peer).await
            {
                // A workload's job got there first.
                Err(berth_cluster::Error::Stale) => Next::After(Duration::ZERO),
                labels => store
                    .set_namespace_labels(organization, &labels?)
                    .await
                    .map(|()| Next::WhenWoken)?,
            }
        }
        Some(NamespaceGoal::Draining) => Next::WhenWoken,
        Some(NamespaceGoal::Absent(name)) => match cluster.remove_namespace(&name).await? {
            NamespaceState::Gone => return Ok(store.purge_organization(run, organization).await?),
            NamespaceState::Terminating => Next::WhenWoken,
        },
    };
    Ok(store.end_run(run, next).await?)
}
