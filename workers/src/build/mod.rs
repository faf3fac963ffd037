//! The job that advances a build by one step. All of a build's state is in Postgres and in its
//! Kubernetes Job, so any worker can continue after another has died.

pub mod garbage;
mod layer;
mod output;
mod progress;
mod registry;
mod registry_client;
mod running;
mod settings;

use std::{collections::BTreeMap, ops::ControlFlow, time::Duration};

use berth_model::{
    artifact::build::Architecture,
    identity::{Namespace, credential::Logins},
    observability::logs::ContainerLog,
    primitives::{id::BuildId, text::excerpt},
};
use berth_store::{BuildEnd, BuildGoal, BuildStart, JobRun, NextRun};
use chrono::Utc;

use self::running::RunningBuild;
pub use self::{
    registry_client::RegistryClient,
    settings::{BuildSettings, RegistryFiles, UnusableFile},
};
use crate::{Error, Workers};

/// A change of its pod wakes a build, but a timeout, a warning or a deleted artifact does not, so
/// it also polls.
const POLL_AGAIN: NextRun = NextRun::After(Duration::from_secs(2));
const AT_ONCE: NextRun = NextRun::After(Duration::ZERO);
/// With the backoff, this many failures take about 15 s.
const MAX_REGISTRY_FAILURES: u32 = 4;
const LOG_RETRY_DELAY: Duration = Duration::from_secs(1);
const LOG_TIMEOUT: Duration = Duration::from_secs(20);

/// Gives the logins with which nodes pull an organization's built images. The install's login can
/// read every organization's images, so a bound namespace, whose Secrets others may read, gets only
/// the organization's own logins.
pub(crate) async fn pull_logins(workers: &Workers, namespace: &Namespace) -> Result<Logins, Error> {
    let Some(registry) = workers.settings.builds.current_registry().await? else {
        return Ok(Logins::new());
    };
    let folder = format!("{}/", registry.location.folder(namespace.organization));
    if !namespace.is_bound {
        return Ok(registry
            .pull_login
            .iter()
            .map(|login| (folder.clone(), login.clone()))
            .collect());
    }
    let mut own = workers.store.all_logins(namespace.organization).await?;
    own.retain(|server, _| {
        let address = server.split_once("://").map_or(server.as_str(), |(_, address)| address);
        folder.starts_with(&format!("{}/", address.trim_end_matches('/')))
    });
    Ok(own)
}

pub async fn advance(workers: &Workers, run: JobRun, id: BuildId) -> Result<(), Error> {
    let Workers { store, settings, .. } = workers;
    let next = match store.build_goal(id).await? {
        Some(build) if !build.status.is_final() => Some(proceed(workers, run, &build).await?),
        Some(build) => clean_up(workers, &build).await?,
        None if store.has_tombstone(id.as_str()).await? => {
            remove(workers, &settings.builds.builder.namespace, id).await?
        }
        // The build's row may have been lost in a restore or a failover. The survey lists its
        // objects for an admin.
        None => None,
    };
    Ok(match next {
        Some(next) => store.end_run(run, next).await,
        None => store.forget_run(run).await,
    }?)
}

async fn proceed(workers: &Workers, run: JobRun, build: &BuildGoal) -> Result<NextRun, Error> {
    let (store, settings) = (&workers.store, &workers.settings.builds);
    let end = match step(workers, build).await {
        Ok(ControlFlow::Continue(next)) => return Ok(next),
        Ok(ControlFlow::Break(end)) => end,
        Err(error @ Error::Store(berth_store::Error::Database(_))) => return Err(error),
        Err(error) => {
            let cause = excerpt(&error.to_string(), 1_000);
            let should_give_up = matches!(error, Error::Registry(_) | Error::File(_))
                && run.failures >= MAX_REGISTRY_FAILURES;
            if !should_give_up && build.elapsed < settings.timeout {
                store
                    .report_build(build.id, build.status, &format!("Trying again, since {cause}"))
                    .await?;
                return Err(error);
            }
            let limit =
                if should_give_up { "after several tries" } else { "at buildTimeoutSeconds" };
            BuildEnd::Failed(format!("The build was abandoned {limit}, since {cause}"))
        }
    };
    store.end_build(build, end).await?;
    Ok(AT_ONCE)
}

async fn step(
    workers: &Workers,
    build: &BuildGoal,
) -> Result<ControlFlow<BuildEnd, NextRun>, Error> {
    let (store, settings) = (&workers.store, &workers.settings.builds);
    let lacking =
        |setting| ControlFlow::Break(BuildEnd::Failed(format!("The workers have no {setting}.")));
    let Some(source) = build.source else { return Ok(ControlFlow::Break(BuildEnd::Abandoned)) };
    let Some(registry) = &settings.current_registry().await? else {
        return Ok(lacking("buildRegistry"));
    };
    if settings.builder.image.is_none() {
        return Ok(lacking("builderImage"));
    }
    if let Some(namespace) = &build.namespace {
        let end = RunningBuild { workers, build, source, registry, namespace }.check().await?;
        return Ok(end.map_or(ControlFlow::Continue(POLL_AGAIN), ControlFlow::Break));
    }
    let nodes = store.default_nodes().await?;
    let labels = nodes.iter().map(|node| &node.labels);
    let architecture = match choose_architecture(
        build.recipe.architecture(),
        &settings.builder.node_selector,
        labels,
    ) {
        Ok(architecture) => architecture,
        Err(cause) => return Ok(ControlFlow::Break(BuildEnd::Failed(cause))),
    };
    let (cap, place) = (settings.max_concurrent, (&*settings.builder.namespace, architecture));
    let requires_isolation = workers.settings.admission.requires_isolation;
    Ok(ControlFlow::Continue(
        match store.try_start_build(build, cap, place, requires_isolation).await? {
            BuildStart::Started => AT_ONCE,
            BuildStart::Waiting => NextRun::WhenWoken,
            BuildStart::NotIsolated => POLL_AGAIN,
        },
    ))
}

type Labels = BTreeMap<String, String>;

/// Nodes come and go, so a mixed cluster does not follow the majority. It builds for amd64, which GPU nodes mostly are.
fn choose_architecture<'a>(
    asked_for: Option<Architecture>,
    selector: &Labels,
    nodes: impl Iterator<Item = &'a Labels>,
) -> Result<Architecture, String> {
    let architecture = |labels: &Labels| labels.get(Architecture::NODE_LABEL)?.parse().ok();
    let selected =
        nodes.filter(|node| selector.iter().all(|(key, value)| node.get(key) == Some(value)));
    match (asked_for, architecture(selector)) {
        (Some(wanted), Some(only)) if wanted != only => Err(format!(
            "The build is for linux/{wanted}, but builderNodeSelector allows only {only} nodes."
        )),
        (Some(chosen), _) | (_, Some(chosen)) => Ok(chosen),
        (None, None) => Ok(selected.filter_map(architecture).min().unwrap_or_default()),
    }
}

/// Retries only for a limited time, since a node that does not answer must not hold the pod or the
/// build's slot.
async fn read_log(workers: &Workers, namespace: &str, id: BuildId) -> Vec<ContainerLog> {
    let read_with_retries = async {
        loop {
            match workers.fleet.default_cluster().build_log(namespace, id).await {
                Ok(log) => return log,
                Err(error) => tracing::warn!(%error, "cannot read a build's log"),
            }
            tokio::time::sleep(LOG_RETRY_DELAY).await;
        }
    };
    tokio::time::timeout(LOG_TIMEOUT, read_with_retries).await.unwrap_or_default()
}

/// Saves the log of a build that has ended, removes its pod and its copy of the source, and frees
/// its slot. Returns `None` when all that is done.
async fn clean_up(workers: &Workers, build: &BuildGoal) -> Result<Option<NextRun>, Error> {
    let Workers { store, settings, .. } = workers;
    if let Some(namespace) = build.namespace.as_ref().filter(|_| !build.has_log) {
        store.save_build_log(build.id, &read_log(workers, namespace, build.id).await).await?;
    }
    let namespace = build.namespace.as_ref().unwrap_or(&settings.builds.builder.namespace);
    if let Some(next) = remove(workers, namespace, build.id).await? {
        return Ok(Some(next));
    }
    store.release_build(build).await?;
    if let Err(error) = garbage::delete_images(workers, Some(build.id)).await {
        tracing::warn!(%error, "cannot delete a build's source from the registry");
    }
    Ok(None)
}

/// Gives `None` when nothing of the build is left in the cluster.
pub(crate) async fn remove(
    workers: &Workers,
    namespace: &str,
    id: BuildId,
) -> Result<Option<NextRun>, Error> {
    let live = workers.fleet.default_cluster().read_build(namespace, id).await?;
    if live.is_gone(Utc::now()) {
        return Ok(None);
    }
    workers.fleet.default_cluster().remove_build(namespace, &live).await?;
    Ok(Some(POLL_AGAIN))
}

#[cfg(test)]
mod tests {
    use super::{Architecture::*, *};

    #[test]
    fn a_build_is_for_what_it_asks_or_else_for_its_nodes() {
        let labels = |text: &str| -> Labels {
            let (architecture, pool) = text.split_once(' ').unwrap();
            let pairs = [(Architecture::NODE_LABEL, architecture), ("pool", pool)].into_iter();
            pairs
                .filter(|(_, value)| !value.is_empty())
                .map(|(key, value)| (key.into(), value.into()))
                .collect()
        };
        let nodes = ["arm64 builds", "arm64 other", "amd64 other"].map(labels);
        let cases = [
            (None, " ", Some(Amd64)),
            (None, " builds", Some(Arm64)),
            (None, "arm64 scaled-to-zero", Some(Arm64)),
            (Some(Arm64), " ", Some(Arm64)),
            (Some(Arm64), "amd64 ", None),
        ];
        for (asked_for, selector, expected) in cases {
            assert_eq!(
                choose_architecture(asked_for, &labels(selector), nodes.iter()).ok(),
                expected,
                "{selector}"
            );
        }
    }
}
