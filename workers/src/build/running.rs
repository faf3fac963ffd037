//! One step of a build that has had its turn.

use berth_cluster::{
    AttemptState, BuildJob, BuildRequest, CLIENT_CONTAINER, Isolation, LayerCache, RegistrySettings,
};
use berth_model::{
    artifact::build::{BuildStatus, Recipe},
    primitives::{id::TreeId, text::Quoted},
};
use berth_store::{BuildEnd, BuildGoal, BuilderChange, BuiltImage};
use chrono::Utc;

use super::{
    LOG_TIMEOUT, layer, output,
    progress::{BuildProgress, Observation},
    read_log,
    registry::Registry,
};
use crate::{Error, Workers};

pub struct RunningBuild<'a> {
    pub workers: &'a Workers,
    pub build: &'a BuildGoal,
    pub source: TreeId,
    pub registry: &'a RegistrySettings,
    pub namespace: &'a str,
}

/// A step either ends the build or lets it go on.
type Step = Result<Option<BuildEnd>, Error>;

impl RunningBuild<'_> {
    /// Starts the build's Job if there is none, and reports its progress.
    pub async fn check(&self) -> Step {
        let Self { workers: Workers { store, fleet, settings, .. }, build, namespace, .. } = *self;
        let (cluster, timeout) = (fleet.default_cluster(), settings.builds.timeout);
        let mut live = cluster.read_build(namespace, build.id).await?;
        if live.is_gone(Utc::now()) && build.elapsed < timeout {
            if let Some(end) = self.start().await? {
                return Ok(Some(end));
            }
            live = cluster.read_build(namespace, build.id).await?;
        } else if live.state() == Some(AttemptState::Running) {
            // The build may have been started under other settings.
            cluster.ensure_build_egress(namespace, &settings.builds.builder.egress).await?;
        }
        let replica = live.replica();
        let observation = Observation {
            job: live.state(),
            pod: replica.as_ref(),
            warning: live.warning.as_ref(),
            architecture: build.architecture,
            has_cache: live.has_cache(),
            isolation: self.isolation(),
            elapsed: build.elapsed,
        };
        let (status, activity) = match observation.progress() {
            BuildProgress::Pushed { digest, bases } => {
                let reference = format!("{}@{digest}", self.destination());
                return Ok(Some(BuildEnd::Completed(BuiltImage {
                    reference,
                    bases,
                    is_reused: false,
                })));
            }
            BuildProgress::Reusable { bases } => return self.reuse(bases).await,
            BuildProgress::Failed { container, cause } => {
                return self.fail(container, &cause).await;
            }
            BuildProgress::Retry(change) => return self.retry(&live, change).await,
            BuildProgress::Waiting(why) => match self.deliver_secrets(&live).await? {
                Some(end) => return Ok(Some(end)),
                None => (BuildStatus::InProgress, why),
            },
            BuildProgress::Running => {
                // A node that does not answer must not keep the build from its timeout.
                let read =
                    tokio::time::timeout(LOG_TIMEOUT, cluster.latest_build_output(&live)).await;
                output::activity(&read.ok().and_then(Result::ok).unwrap_or_default())
            }
        };
        if build.elapsed >= timeout {
            let seconds = timeout.as_secs();
            let cause =
                format!("It did not end within buildTimeoutSeconds ({seconds}). {activity}");
            return self.fail(CLIENT_CONTAINER, &cause).await;
        }
        store.report_build(build.id, status, &activity).await?;
        Ok(None)
    }

    fn destination(&self) -> String {
        self.registry.location.image(
            self.build.organization,
            self.build.id,
            self.build.architecture,
        )
    }

    fn isolation(&self) -> Isolation {
        if self.build.needs_own_node { Isolation::OwnNode } else { Isolation::UserNamespace }
    }

    fn cache(&self) -> Option<LayerCache> {
        self.build.cache_slot.map(|slot| LayerCache { organization: self.build.organization, slot })
    }

    async fn start(&self) -> Step {
        let Self { workers: Workers { store, fleet, settings, .. }, build, registry, .. } = *self;
        let plan = match build.recipe.plan(build.architecture, build.organization) {
            Ok(plan) => plan,
            Err(cause) => {
                return Ok(Some(BuildEnd::Failed(format!(
                    "For linux/{}, {cause}.",
                    build.architecture
                ))));
            }
        };
        let time_left = settings.builds.timeout.saturating_sub(build.elapsed);
        let source_image = match &build.source_image {
            Some(image) => image.clone(),
            None => {
                let recipe = Recipe { dockerfile: plan.dockerfile.clone(), ..build.recipe.clone() };
                let sent = tokio::time::timeout(time_left, self.send_source(recipe)).await;
                sent.map_err(|_| Error::Registry("sending the source timed out".into()))??
            }
        };
        // Sending may have taken long enough for someone to cancel.
        if store.build_goal(build.id).await?.is_none_or(|build| build.status.is_final()) {
            return Ok(None);
        }
        let reusable =
            store.reusable_images(build.id, &registry.location.images(build.organization)).await?;
        let request = BuildRequest {
            id: build.id,
            namespace: self.namespace,
            source_image: &source_image,
            destination: &self.destination(),
            plan: &plan,
            options: &build.recipe.options,
            architecture: build.architecture,
            isolation: self.isolation(),
            cache: self.cache(),
            may_reuse: build.may_reuse,
            built_before: &reusable.into_keys().collect::<Vec<_>>(),
            time_left,
        };
        fleet.default_cluster().start_build(request, &settings.builds.builder, registry).await?;
        Ok(None)
    }

    async fn send_source(&self, recipe: Recipe) -> Result<String, Error> {
        let Self { workers: Workers { store, settings, .. }, build, registry, .. } = *self;
        let repository = registry.location.sources(build.organization);
        let name = format!("{repository}:{}", build.id);
        store.record_pushes(build, &[&name, &self.destination()]).await?;
        let source = store.source_tree(self.source).await?;
        let layer = layer::pack(store, build.organization, source, recipe).await?;
        let client = Registry::new(registry, settings.builds.registry_url.as_ref())?;
        let image = format!("{repository}@{}", client.push_source(&name, build.id, layer).await?);
        store.record_source_image(build.id, &image).await?;
        Ok(image)
    }

    async fn deliver_secrets(&self, live: &BuildJob) -> Step {
        let Self { workers: Workers { store, fleet, .. }, build, registry, namespace, .. } = *self;
        let (wanted, mut secrets) = (build.recipe.options.secrets(), Vec::new());
        for (secret, value) in
            wanted.iter().zip(store.build_secrets(build.organization, wanted).await?)
        {
            let Some(value) = value else {
                let cause = format!(
                    "The credential or the field of the secret {} no longer exists.",
                    Quoted(&secret.id)
                );
                return Ok(Some(BuildEnd::Failed(cause)));
            };
            secrets.push(value);
        }
        let logins = store.logins(build.organization, &build.pull_credentials).await?;
        fleet
            .default_cluster()
            .create_build_secret(namespace, live, logins, &secrets, registry)
            .await?;
        Ok(None)
    }

    /// Removes the Job. A later step finds none, and starts one of the other kind.
    async fn retry(&self, live: &BuildJob, change: BuilderChange) -> Step {
        let Self { workers: Workers { store, fleet, .. }, build, namespace, .. } = *self;
        tracing::info!(build = %build.id, ?change, "trying a build again");
        if let Some(cache) = self.cache().filter(|_| change == BuilderChange::WithoutCache) {
            fleet.default_cluster().delete_layer_cache(namespace, cache).await?;
        }
        store.change_builder(build.id, change).await?;
        fleet.default_cluster().remove_build(namespace, live).await?;
        Ok(None)
    }

    async fn reuse(&self, bases: String) -> Step {
        let repository = self.registry.location.images(self.build.organization);
        let image =
            self.workers.store.reusable_images(self.build.id, &repository).await?.remove(&bases);
        Ok(Some(match image {
            Some(reference) => {
                BuildEnd::Completed(BuiltImage { reference, bases, is_reused: true })
            }
            None => BuildEnd::Failed("The image to reuse is no longer known. Build again.".into()),
        }))
    }

    async fn fail(&self, container: &str, cause: &str) -> Step {
        let log = read_log(self.workers, self.namespace, self.build.id).await;
        let lines =
            log.iter().find(|log| log.container == container).map_or(&[][..], |it| &it.lines);
        Ok(Some(BuildEnd::Failed(output::explain(cause, lines))))
    }
}
