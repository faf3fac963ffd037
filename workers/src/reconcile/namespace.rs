use std::time::Duration;

use berth_cluster::NamespaceState;
use berth_model::{budget::Survey, id::OrganizationId, identity::Namespace};
use berth_store::{NamespaceGoal, Next, Run};

use crate::{Error, Workers};

pub async fn reconcile(
    workers: &Workers,
    run: Run,
    organization: OrganizationId,
) -> Result<(), Error> {
    let Workers { store, cluster, .. } = workers;
    let next = match store.namespace_goal(organization).await? {
        None => return Ok(store.forget_run(run).await?),
        Some(NamespaceGoal::Present(namespace)) => match keep(workers, run, &namespace).await {
            // A workload's job got there first, or Kubernetes has updated a quota's status.
            Err(Error::Cluster(berth_cluster::Error::Stale)) => Next::After(Duration::ZERO),
            kept => kept.map(|()| Next::WhenWoken)?,
        },
        Some(NamespaceGoal::Draining) => Next::WhenWoken,
        Some(NamespaceGoal::Absent(namespace)) => match cluster.remove_namespace(&namespace).await?
        {
            NamespaceState::Gone => return Ok(store.purge_organization(run, organization).await?),
            NamespaceState::Terminating => Next::WhenWoken,
        },
    };
    Ok(store.end_run(run, next).await?)
}

async fn keep(workers: &Workers, run: Run, namespace: &Namespace) -> Result<(), Error> {
    let (Workers { store, cluster, settings, .. }, organization) =
        (workers, namespace.organization);
    let Some(labels) = cluster.ensure_namespace(namespace, &settings.network_policy_peer).await?
    else {
        let survey = Survey { is_missing: true, ..Survey::default() };
        return Ok(store.report_namespace(run, organization, &Default::default(), &survey).await?);
    };
    // The objects first and the goal after, or their versions would be no fence.
    let live = cluster.read_policies(namespace).await?;
    let wanted = store.policies(organization).await?;
    // Admission waits for the survey, and holds to a policy even while Kubernetes refuses it.
    let enforced =
        if namespace.is_bound { Ok(()) } else { cluster.enforce(namespace, &wanted, &live).await };
    let survey = cluster.survey(namespace, &wanted, &live).await?;
    store.report_namespace(run, organization, &labels, &survey).await?;
    Ok(enforced?)
}
