//! Starting, reading and removing the Job of a build.

mod cache;
mod containers;
mod exit;
mod render;
mod settings;

use berth_model::{
    identity::credential::{self, Logins},
    observability::logs::{ContainerLog, LogLine},
    primitives::id::BuildId,
    workload::replica::Replica,
};
use chrono::{DateTime, Utc};
use k8s_openapi::api::{
    batch::v1::Job,
    core::v1::{Namespace, Pod, Secret},
    networking::v1::NetworkPolicy,
};
use kube::{
    Api, Resource, ResourceExt,
    api::{DeleteParams, ListParams, ObjectMeta, PostParams},
};

pub use self::{
    cache::LayerCache,
    exit::BuildExit,
    render::{BuildRequest, Isolation},
    settings::*,
};
use crate::{
    AttemptState, Cluster, Error, Result, Tail, Warning, attempt,
    client::ignore_not_found,
    labels, logs,
    plan::{self, Write, is_terminating},
    pods,
    render::Egress,
};

/// The container that pulls, drives the build and pushes. Its output is the build's log.
pub const CLIENT_CONTAINER: &str = "build";
/// The container that runs the Dockerfile's steps.
pub const DAEMON_CONTAINER: &str = "buildkitd";
/// How much of each container's log is kept.
const LOG_LINES: usize = 10_000;
const LOG_BYTES: usize = 1 << 20;
/// How much of the log is searched for what a running build is doing.
const PROGRESS_LINES: usize = 200;

/// A build's objects, read from the API server.
#[derive(Debug)]
pub struct BuildJob {
    job: Option<Job>,
    pods: Vec<Pod>,
    /// The newest warning about the build's Job or pod.
    pub warning: Option<Warning>,
}

impl BuildJob {
    pub fn state(&self) -> Option<AttemptState> {
        self.job.as_ref().map(attempt::state)
    }

    pub fn replica(&self) -> Option<Replica> {
        self.pods.iter().find(|pod| !is_terminating(*pod)).map(pods::replica)
    }

    pub fn has_cache(&self) -> bool {
        let volumes = self
            .pods
            .iter()
            .flat_map(|pod| &pod.spec)
            .flat_map(|spec| spec.volumes.iter().flatten());
        { volumes }.any(|volume| volume.persistent_volume_claim.is_some())
    }

    pub fn is_gone(&self, now: DateTime<Utc>) -> bool {
        let is_lost = |pod| pods::is_overdue_by(pod, pods::LOST_POD_SECONDS, now);
        self.job.is_none() && self.pods.iter().all(is_lost)
    }
}

fn name_of(id: BuildId) -> String {
    format!("build-{id}")
}

/// Treats a create as successful if someone else created the object first.
pub(crate) fn ignore_conflict(created: Result<()>) -> Result<()> {
    created.or_else(|error| if matches!(error, Error::Stale) { Ok(()) } else { Err(error) })
}

impl Cluster {
    pub async fn read_build(&self, namespace: &str, id: BuildId) -> Result<BuildJob> {
        // Read the Job first, so that the pod's state is at least as new as the Job's.
        let job: Option<Job> = self.get(namespace, &name_of(id)).await?;
        let pods = self.build_pods(namespace, id).await?;
        let objects = job.iter().map(Resource::meta).chain(pods.iter().map(Resource::meta));
        let warning =
            self.warnings.about(objects.filter_map(|metadata| metadata.uid.as_deref())).pop();
        Ok(BuildJob { job, pods, warning })
    }

    /// Creates the build's Job. Its pod cannot start until [`Self::create_build_secret`] is called.
    pub async fn start_build(
        &self,
        request: BuildRequest<'_>,
        builder: &BuilderSettings,
        registry: &RegistrySettings,
    ) -> Result<()> {
        let (namespaces, name) = (Api::<Namespace>::all(self.client.clone()), request.namespace);
        if namespaces.get_opt(name).await?.is_none() {
            let created = namespaces.create(&PostParams::default(), &render::namespace(name)).await;
            ignore_conflict(created.map(drop).map_err(Error::from))?;
        }
        self.ensure_access(name).await?;
        ignore_conflict(self.write(name, Some(Write::Create(render::policy()))).await)?;
        self.ensure_build_egress(name, &builder.egress).await?;
        let cache = match request.cache {
            Some(cache) => self.claim_cache(name, cache, builder).await?,
            None => Err("its volume did not work, and the next build gets a new one".into()),
        };
        let job = render::job(self.install, request, cache, builder, registry);
        ignore_conflict(self.write(name, Some(Write::Create(job))).await)
    }

    /// Creates or repairs this install's egress policy for builds. Installs may share the
    /// namespace, so each has its own.
    pub async fn ensure_build_egress(&self, namespace: &str, egress: &Egress) -> Result<()> {
        let name = format!("berth-egress-{}", self.install);
        let policies = self.api::<NetworkPolicy>(namespace).list(&ListParams::default()).await?;
        let (own, others): (Vec<_>, Vec<_>) =
            policies.iter().partition(|policy| policy.name_any() == name);
        let labels = Some(labels::of_install(self.install));
        let metadata = ObjectMeta { name: Some(name), labels, ..Default::default() };
        let wanted = egress.policy(self.install, metadata, Vec::new(), others.into_iter());
        ignore_conflict(self.write(namespace, plan::policy(wanted, own.first().copied())).await)
    }

    /// Creates the Secret with the build's logins and secrets. `pull` holds the organization's own
    /// logins, for base images.
    pub async fn create_build_secret(
        &self,
        namespace: &str,
        live: &BuildJob,
        pull: Logins,
        own: &[credential::Secret],
        registry: &RegistrySettings,
    ) -> Result<()> {
        let Some(secret) =
            live.job.as_ref().and_then(|job| render::secret(job, pull, own, registry))
        else {
            return Ok(());
        };
        match self.get::<Secret>(namespace, &secret.name_any()).await? {
            Some(_) => Ok(()),
            None => ignore_conflict(self.write(namespace, Some(Write::Create(secret))).await),
        }
    }

    /// Deletes the build's Job and pod. The Job owns the Secret, so Kubernetes deletes that too.
    pub async fn remove_build(&self, namespace: &str, live: &BuildJob) -> Result<()> {
        let params = DeleteParams::background();
        if let Some(job) = &live.job {
            ignore_not_found(self.api::<Job>(namespace).delete(&job.name_any(), &params).await)?;
        }
        // Delete the pod directly. That is faster than garbage collection, and works if the pod has
        // lost its owner.
        for pod in live.pods.iter().filter(|pod| !is_terminating(*pod)) {
            ignore_not_found(self.api::<Pod>(namespace).delete(&pod.name_any(), &params).await)?;
        }
        Ok(())
    }

    /// The last lines of the build's output, after the daemon's own if that has failed.
    pub async fn build_log(&self, namespace: &str, id: BuildId) -> Result<Vec<ContainerLog>> {
        let mut log = Vec::new();
        for pod in self.build_pods(namespace, id).await? {
            let reports = pods::replica(&pod).containers;
            let has_failed = |name: &str| {
                reports
                    .iter()
                    .any(|it| it.name == name && it.exit_code.is_some_and(|code| code != 0))
            };
            let mut runs: Vec<_> = logs::runs(&pod).collect();
            runs.retain(|run| {
                run.container == CLIENT_CONTAINER
                    || (has_failed(&run.container) && !is_terminating(&pod))
            });
            runs.sort_by_key(|run| run.container == CLIENT_CONTAINER);
            for run in runs {
                let mut tail = Tail::new(LOG_LINES, LOG_BYTES);
                self.read_tail(&run, &mut tail).await?;
                log.push(ContainerLog {
                    pod: run.pod,
                    container: run.container,
                    lines: tail.into_lines(),
                });
            }
        }
        Ok(log)
    }

    /// The newest lines of a running build's output.
    pub async fn latest_build_output(&self, live: &BuildJob) -> Result<Vec<LogLine>> {
        let mut tail = Tail::new(PROGRESS_LINES, LOG_BYTES);
        let mut runs = live.pods.iter().filter(|pod| !is_terminating(*pod)).flat_map(logs::runs);
        if let Some(run) = runs.find(|run| run.container == CLIENT_CONTAINER) {
            self.read_tail(&run, &mut tail).await?;
        }
        Ok(tail.into_lines())
    }

    async fn build_pods(&self, namespace: &str, id: BuildId) -> Result<Vec<Pod>> {
        let params = ListParams::default().labels(&format!("{}={id}", labels::BUILD));
        Ok(self.api(namespace).list(&params).await?.items)
    }
}
