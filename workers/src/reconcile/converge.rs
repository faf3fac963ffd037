//! Reads, plans and writes until a Deployment and its companions are as the database says.

use std::time::Duration;

use berth_cluster::{
    Cluster, Error as ClusterError, ExpectedObjects, Freshness, LiveObjects, plan, with_users,
};
use berth_lifecycle::{DesiredDeployment, DesiredPods, DesiredProton, ProtonGoal};
use berth_model::workload::{replica::Replica, status::WorkloadStatus};
use berth_store::{DrainScope, Error as StoreError, JobRun};
use chrono::Utc;

use super::{job, placement};
use crate::{Error, Workers, build};

/// Kubernetes' controllers update a new Deployment several times, and each update makes our
/// conditional write fail.
const MAX_ROUNDS: usize = 16;
/// The cache cannot show an object that has lost Berth's labels, so later rounds read the API server.
const CACHED_ROUNDS: usize = 6;
/// How long the removal of pods waits for their logs. It is short, because others may wait for the quota.
const LOGS_TIMEOUT: Duration = Duration::from_secs(10);

/// The state in which converging left a Deployment.
pub struct Converged {
    /// The desired state, as it was last read from the database.
    pub state: DesiredDeployment,
    /// This is `None` if the cluster could not be read.
    pub live: Option<LiveObjects>,
    pub freshness: Freshness,
    pub failure: Option<Error>,
    /// The number of requests in flight that the removal of pods waits for.
    pub draining: i64,
}

pub enum Round {
    Settled,
    Draining(i64),
    Again,
    /// The next step may not rest on the cache.
    ReadAgain(Freshness),
}

/// Reads at least as freshly as `freshness` says. Returns `None` if the database no longer lists the Deployment.
pub async fn converge(
    workers: &Workers,
    run: JobRun,
    mut state: DesiredDeployment,
    mut freshness: Freshness,
) -> berth_store::Result<Option<Converged>> {
    let mut rounds = 1;
    loop {
        if rounds > CACHED_ROUNDS || !is_steady(&state) {
            freshness = Freshness::Fresh;
        }
        // Read the objects before the desired state. If another worker acts on a newer state, the
        // objects' versions then make our write fail.
        let (cluster, live) = match Box::pin(read(workers, &state, freshness)).await {
            Ok(read) => read,
            Err(failure) => return Ok(Some(Converged::unreadable(state, failure))),
        };
        let mut all = workers.store.deployments(state.site.workload).await?.into_iter();
        let Some(current) = all.find(|current| current.site == state.site) else { return Ok(None) };
        state = current;

        let round = Box::pin(write(workers, run, &cluster, &state, (&live, freshness))).await;
        let (failure, draining) = match round {
            Ok(Round::Settled) => (None, 0),
            Ok(Round::Draining(requests)) => (None, requests),
            Ok(Round::ReadAgain(needed)) => {
                freshness = needed;
                continue;
            }
            Ok(Round::Again) | Err(Error::Cluster(ClusterError::Stale)) if rounds < MAX_ROUNDS => {
                rounds += 1;
                continue;
            }
            Ok(Round::Again) => (Some(ClusterError::Stale.into()), 0),
            // The cache says nothing about a cluster that has stopped answering.
            Err(Error::Cluster(failure @ ClusterError::Unreachable(_)))
                if freshness == Freshness::Cached =>
            {
                return Ok(Some(Converged::unreadable(state, failure)));
            }
            Err(
                failure @ (Error::Cluster(_)
                | Error::Registry(_)
                | Error::File(_)
                | Error::Store(StoreError::Keyring(_))),
            ) => (Some(failure), 0),
            Err(Error::Store(error)) => return Err(error),
        };
        return Ok(Some(Converged { state, live: Some(live), freshness, failure, draining }));
    }
}

impl Converged {
    fn unreadable(state: DesiredDeployment, failure: ClusterError) -> Self {
        Self {
            state,
            live: None,
            freshness: Freshness::Fresh,
            failure: Some(failure.into()),
            draining: 0,
        }
    }
}

/// Whether the Deployment should keep all of its pods, so that no quota can be released.
fn is_steady(state: &DesiredDeployment) -> bool {
    let keeps_pods = |proton: &DesiredProton| {
        matches!(proton.goal, ProtonGoal::Run { .. }) && proton.shrinking_for.is_none()
    };
    state.pods().is_some() && state.protons.iter().all(keeps_pods) && state.draining_pods.is_empty()
}

async fn read(
    workers: &Workers,
    state: &DesiredDeployment,
    freshness: Freshness,
) -> Result<(Cluster, LiveObjects), ClusterError> {
    if state.is_skipped {
        return Err(ClusterError::Unreachable("its watches are failing".into()));
    }
    let expected = state
        .protons
        .first()
        .map_or(ExpectedObjects::ANYTHING, |proton| ExpectedObjects::of(&proton.spec));
    let cluster = workers.fleet.get(&state.site.cluster)?;
    let live = cluster.read(&state.site, expected, freshness).await?;
    Ok((cluster, live))
}

async fn write(
    workers: &Workers,
    run: JobRun,
    cluster: &Cluster,
    state: &DesiredDeployment,
    (live, freshness): (&LiveObjects, Freshness),
) -> Result<Round, Error> {
    let is_over = state.protons.iter().any(|proton| job::is_over(proton, live));
    if freshness < Freshness::Fresh && (is_over || !is_steady(state)) {
        return Ok(Round::ReadAgain(Freshness::Fresh));
    }
    // The readiness request would otherwise be sent twice: for the cached pods, and for the fresh ones.
    let awaits_readiness =
        state.protons.iter().any(|proton| proton.status != WorkloadStatus::Running);
    if freshness < Freshness::FreshPods
        && awaits_readiness
        && live.replicas().iter().any(Replica::is_ready)
    {
        return Ok(Round::ReadAgain(Freshness::FreshPods));
    }
    let wanted = state.pods();
    if let Some(wanted) = &wanted {
        let found =
            cluster.resolve_images(&state.site, live, wanted.template, &state.images).await?;
        if !found.is_empty() {
            let template = with_users(wanted.template, wanted.spec, &found)?;
            workers.store.record_images(state, &found, template).await?;
            return Ok(Round::Again);
        }
    }
    match wanted {
        _ if is_over => Ok(Round::Settled),
        Some(wanted) => {
            Box::pin(write_to_run(workers, run, cluster, state, wanted, (live, freshness))).await
        }
        None => Box::pin(write_to_remove(workers, cluster, state, live)).await,
    }
}

async fn write_to_run(
    workers: &Workers,
    run: JobRun,
    cluster: &Cluster,
    state: &DesiredDeployment,
    wanted: DesiredPods<'_>,
    (live, freshness): (&LiveObjects, Freshness),
) -> Result<Round, Error> {
    let Workers { store, settings, .. } = workers;
    let (site, DesiredPods { spec, template, replicas, charged, retries, deadline }) =
        (&state.site, wanted);
    let (images, now) = (&state.images, Utc::now());
    if let Some(round) = placement::follow_pods(workers, cluster, state, (live, freshness)).await? {
        return Ok(round);
    }
    // A drain can take an hour, so it holds back only the count, and no other write.
    let (replicas, rest) = match drain_surplus(workers, cluster, state, replicas, live).await? {
        0 => (replicas, Round::Settled),
        requests => {
            (live.count_while_draining(replicas, state.held_pods), Round::Draining(requests))
        }
    };
    let organization = state.namespace.organization;
    let mut secrets = store.secret_material(organization, site.workload, spec).await?;
    if spec.runs_built_image() {
        secrets.logins.extend(build::pull_logins(workers, &state.namespace).await?);
    }
    let template = &cluster.with_assigned_ids(&site.namespace, template, live).await?;
    let plan = plan::to_run(
        cluster.install(),
        site,
        plan::DesiredObjects {
            spec,
            template,
            images,
            replicas,
            charged,
            nodes: &state.nodes,
            awaits_nodes: state.awaits_nodes(),
            fence: state.fence.as_deref(),
            retries,
            deadline,
            now,
            secrets: &secrets,
        },
        live,
    )?;
    if plan.is_empty() {
        return Ok(rest);
    }
    if freshness < Freshness::FreshPods && plan.affects_pods() {
        return Ok(Round::ReadAgain(Freshness::FreshPods));
    }
    if store.dispatch(run, state).await? {
        if plan.creates() {
            cluster
                .ensure_namespace(
                    &state.namespace,
                    &settings.network_policy_peer,
                    &settings.workload_egress,
                )
                .await?;
        }
        cluster.execute(site, plan).await?;
    }
    Ok(Round::Again)
}

async fn write_to_remove(
    workers: &Workers,
    cluster: &Cluster,
    state: &DesiredDeployment,
    live: &LiveObjects,
) -> Result<Round, Error> {
    let plan = plan::to_release(live, state.fence.as_deref());
    if plan.is_empty() {
        return Ok(Round::Settled);
    }
    // No pod is terminated while a gateway has a request in flight to it, or may still send it one.
    if live.pods_remaining() > 0
        && state.may_drain(workers.settings.drain_limits)
        && let requests @ 1.. =
            workers.store.requests_in_flight(&state.site, DrainScope::All).await?
    {
        return Ok(Round::Draining(requests));
    }
    // The node deletes a crashed container's log at once with its pod, and that crash may be why the pod goes.
    Box::pin(workers.logs.finish(cluster, &state.site, live, LOGS_TIMEOUT)).await;
    cluster.execute(&state.site, plan).await?;
    Ok(Round::Again)
}

/// Takes the pods that a scale-down removes out of service, and says how many requests they may still have.
async fn drain_surplus(
    workers: &Workers,
    cluster: &Cluster,
    state: &DesiredDeployment,
    staying: u32,
    live: &LiveObjects,
) -> Result<i64, Error> {
    let site = &state.site;
    // The marks must outlast the time for draining, or Kubernetes would remove the newest pods instead.
    let leaving =
        if state.removes_pods() { live.surplus(staying, &state.leaving_nodes) } else { Vec::new() };
    if leaving != state.draining_pods {
        cluster.mark_surplus(site, live, &leaving).await?;
        workers.store.set_draining_pods(site, &leaving).await?;
    }
    if !(state.may_drain(workers.settings.drain_limits) && live.has_more_pods_than(staying)) {
        return Ok(0);
    }
    let others = live.replicas().into_iter().filter(|replica| !leaving.contains(&replica.name));
    let others = others.flat_map(|replica| [replica.name, replica.address]);
    let others = Vec::from_iter(others.filter(|name| !name.is_empty()));
    Ok(workers.store.requests_in_flight(site, DrainScope::AllExcept(&others)).await?)
}
