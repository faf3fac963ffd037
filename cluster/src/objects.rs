//! Reading and writing the objects of one proton.

use std::{any::TypeId, collections::BTreeSet, fmt::Debug, net::IpAddr};

use berth_model::workload::{
    proton::{ProtonSpec, Site},
    replica::Replica,
};
use chrono::{DateTime, Utc};
use futures::future::try_join_all;
use k8s_openapi::{
    NamespaceResourceScope,
    api::{
        apps::v1::{Deployment, ReplicaSet},
        batch::v1::Job,
        core::v1::{Pod, Secret, Service},
        networking::v1::NetworkPolicy,
    },
};
use kube::{
    Api, Resource, ResourceExt,
    api::{DeleteParams, ListParams, Patch, PatchParams, PostParams, Preconditions},
};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Cluster, Result, Warning,
    attempt::{ContainerStop, KubeletEviction},
    cache::Cache,
    client::{ignore_not_found, unless_forbidden},
    labels,
    plan::{Plan, Release, Write, deployment, is_terminating},
    pods,
    render::secrets,
};

/// Which of a proton's objects are read from the API server. The others come from the watches' cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Freshness {
    /// This can show that nothing needs doing, since any newer version will wake the job again.
    Cached,
    /// This is enough for a write. Its precondition covers the object that it changes, but not the pods
    /// that it was planned for.
    FreshPods,
    /// This is needed to conclude that something has ended or is gone.
    Fresh,
}

/// A proton's objects.
#[derive(Debug, Default)]
pub struct LiveObjects {
    pub deployment: Option<Deployment>,
    /// These are read only if a paused Deployment is missing pods of its current template.
    pub(crate) replica_sets: Vec<ReplicaSet>,
    pub job: Option<Job>,
    pub service: Option<Service>,
    pub policy: Option<NetworkPolicy>,
    pub(crate) secrets: Vec<Secret>,
    pub pods: Vec<Pod>,
    /// The nodes of terminating pods, if those nodes are not ready or no longer exist.
    pub lost_nodes: BTreeSet<String>,
    pub(crate) stops: Vec<ContainerStop>,
    pub(crate) evictions: Vec<KubeletEviction>,
    /// The warnings about the proton's Job and pods, oldest first.
    pub warnings: Vec<Warning>,
}

/// The kinds of object that a site may have. Reading skips the other kinds, to save API calls.
#[derive(Clone, Copy, Debug)]
pub struct ExpectedObjects {
    deployment: bool,
    job: bool,
    secrets: bool,
}

impl ExpectedObjects {
    pub const ANYTHING: Self = Self { deployment: true, job: true, secrets: true };

    pub fn of(spec: &ProtonSpec) -> Self {
        let job = spec.job().is_some();
        Self { deployment: !job, job, secrets: spec.needs_secrets() }
    }
}

impl LiveObjects {
    /// Returns the pods that are not terminating.
    pub fn replicas(&self) -> Vec<Replica> {
        self.pods.iter().filter(|pod| !is_terminating(*pod)).map(pods::replica).collect()
    }

    /// Counts the pods that use a node or may still be scheduled to one.
    pub fn pods_remaining(&self) -> usize {
        self.pods.iter().filter(|pod| pods::holds_node(pod)).count()
    }

    /// Counts the remaining pods whose grace period is over.
    pub fn pods_overdue(&self, now: DateTime<Utc>) -> usize {
        let is_overdue = |pod: &&Pod| pods::is_overdue_by(pod, 0, now);
        self.pods.iter().filter(|pod| pods::holds_node(pod)).filter(is_overdue).count()
    }

    pub fn is_gone(&self) -> bool {
        self.deployment.is_none()
            && self.job.is_none()
            && self.service.is_none()
            && self.policy.is_none()
            && self.secrets.is_empty()
            && self.pods_remaining() == 0
    }

    pub fn service_address(&self) -> Option<IpAddr> {
        self.service.as_ref()?.spec.as_ref()?.cluster_ip.as_ref()?.parse().ok()
    }

    /// Returns why Kubernetes refuses to create the pods, such as an admission policy. A Job has no
    /// condition for this, so its events are used.
    pub fn refusal(&self) -> Option<&str> {
        if self.job.is_some() {
            return self
                .warnings
                .iter()
                .rfind(|each| each.reason == "FailedCreate")
                .map(|each| each.message.as_str());
        }
        let present = self.deployment.as_ref()?;
        // A paused Deployment does not copy this condition from its ReplicaSet.
        if deployment::is_paused(present) {
            let statuses = self.replica_sets.iter().filter_map(|set| set.status.as_ref());
            let mut conditions = statuses.flat_map(|status| status.conditions.iter().flatten());
            return conditions.find(|each| each.type_ == "ReplicaFailure")?.message.as_deref();
        }
        let conditions = present.status.as_ref()?.conditions.as_ref()?;
        conditions
            .iter()
            .find(|each| each.type_ == "ReplicaFailure" && each.status == "True")?
            .message
            .as_deref()
    }

    pub(crate) fn has_non_terminating_pod(&self) -> bool {
        self.pods.iter().any(|pod| !is_terminating(pod))
    }

    pub(crate) fn has_unowned_pod(&self) -> bool {
        self.pods.iter().any(is_stray)
    }
}

fn lacks_pods_while_paused(present: &Deployment) -> bool {
    let updated = present.status.as_ref().and_then(|status| status.updated_replicas);
    deployment::is_paused(present) && updated.unwrap_or(0) < deployment::replicas(present)
}

/// Keeps those of a workload's objects that are the site's, or that lost their owner when their labels were
/// edited.
fn of_site<K: Resource>(site: &Site, mut objects: Vec<K>) -> Vec<K> {
    objects.retain(|object| {
        labels::get(object.meta(), labels::DEPLOYMENT) == Some(&site.deployment)
            || object.owner_references().is_empty()
    });
    objects
}

fn is_secret<K: 'static>() -> bool {
    TypeId::of::<K>() == TypeId::of::<Secret>()
}

fn is_stray(object: &impl Resource) -> bool {
    object.owner_references().is_empty() && !is_terminating(object)
}

pub(crate) trait Namespaced:
    Resource<Scope = NamespaceResourceScope, DynamicType = ()>
    + Clone
    + Debug
    + Serialize
    + DeserializeOwned
    + 'static
{
}

impl<K> Namespaced for K where
    K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>
        + Clone
        + Debug
        + Serialize
        + DeserializeOwned
        + 'static
{
}

impl Cluster {
    pub(crate) fn api<K: Namespaced>(&self, namespace: &str) -> Api<K> {
        Api::namespaced(self.client.clone(), namespace)
    }

    pub async fn read(
        &self,
        site: &Site,
        expected: ExpectedObjects,
        freshness: Freshness,
    ) -> Result<LiveObjects> {
        let name = Some(site.deployment.as_str());
        let secret_names = [secrets::variables_name(site), secrets::pull_name(site)];
        let [variables, pull] =
            secret_names.each_ref().map(|name| expected.secrets.then_some(&**name));
        // Read the Job first, so that fresh pods are at least as new as the Job.
        let job_and_pods = async {
            let job = self.find(site, name.filter(|_| expected.job), freshness).await?;
            Ok((job, self.find_pods(site, freshness).await?))
        };
        let (deployment, (job, pods), service, policy, variables, pull) = tokio::try_join!(
            self.find(site, name.filter(|_| expected.deployment), freshness),
            job_and_pods,
            self.find(site, name, freshness),
            self.find(site, name, freshness),
            self.find(site, variables, freshness),
            self.find(site, pull, freshness),
        )?;
        let secrets = variables.into_iter().chain(pull).collect();
        let mut live = LiveObjects {
            deployment,
            job,
            service,
            policy,
            pods,
            secrets,
            ..LiveObjects::default()
        };
        if live.deployment.as_ref().is_some_and(lacks_pods_while_paused) {
            live.replica_sets = self.list(site).await?;
        }
        live.lost_nodes = self.read_lost_nodes(&live.pods).await?;
        live.evictions = self.read_evictions(site, &live).await?;
        live.stops = self.read_stops(site, &live).await?;
        let objects =
            live.pods.iter().map(Resource::meta).chain(live.job.iter().map(Resource::meta));
        Ok(LiveObjects {
            warnings: self.warnings.about(objects.filter_map(|metadata| metadata.uid.as_deref())),
            ..live
        })
    }

    /// Performs a plan's writes. The policy and the Secrets go first, so that no pod ever runs
    /// without them.
    pub async fn execute(&self, site: &Site, plan: Plan) -> Result<()> {
        let namespace = &site.namespace;
        self.write(namespace, plan.policy).await?;
        for secret in plan.secrets {
            self.write(namespace, Some(secret)).await?;
        }
        tokio::try_join!(
            self.write(namespace, plan.service),
            self.write(namespace, plan.deployment),
            self.write(namespace, plan.job)
        )?;
        for pod in plan.ended {
            self.write(namespace, Some(pod)).await?;
        }
        let (pods, params) = (self.api::<Pod>(namespace), PatchParams::default());
        let release = async |release: Release| {
            let patched =
                pods.patch(&release.pod.name_any(), &params, &Patch::Merge(release.patch())).await;
            ignore_not_found(patched.map(|pod| self.cache.note_write(&pod)))
        };
        try_join_all(plan.releases.into_iter().map(release)).await?;
        if plan.strays {
            self.delete_strays::<ReplicaSet>(site).await?;
            self.delete_strays::<Pod>(site).await?;
        }
        Ok(())
    }

    pub async fn delete_pods(&self, site: &Site, pods: &[&Pod]) -> Result<()> {
        for pod in pods {
            self.write(&site.namespace, Some(Write::Delete(Pod::clone(pod)))).await?;
        }
        Ok(())
    }

    /// Deletes the terminating pods without waiting for their node to confirm that they have ended.
    pub async fn abandon_pods(&self, site: &Site, live: &LiveObjects) -> Result<()> {
        for pod in live.pods.iter().filter(|pod| is_terminating(*pod)) {
            let at_once =
                DeleteParams { grace_period_seconds: Some(0), ..delete_preconditions(pod) };
            ignore_not_found(
                self.api::<Pod>(&site.namespace).delete(&pod.name_any(), &at_once).await,
            )?;
        }
        // A Job keeps its finalizer on a pod that has not ended, for as long as the Job exists.
        if let Some(job) = &live.job {
            let this_one = Preconditions { uid: job.uid(), resource_version: None };
            let params = DeleteParams::background().preconditions(this_one);
            ignore_not_found(
                self.api::<Job>(&site.namespace).delete(&job.name_any(), &params).await,
            )?;
        }
        Ok(())
    }

    pub(crate) async fn get<K: Namespaced>(
        &self,
        namespace: &str,
        name: &str,
    ) -> Result<Option<K>> {
        Ok(self.api(namespace).get_opt(name).await?)
    }

    /// `name` is `None` for an object that the site is not expected to have.
    async fn find<K: Namespaced>(
        &self,
        site: &Site,
        name: Option<&str>,
        freshness: Freshness,
    ) -> Result<Option<K>> {
        let Some(name) = name else { return Ok(None) };
        if freshness < Freshness::Fresh
            && let Some(cached) =
                self.cache_of::<K>(&site.namespace).get(&site.namespace, name).await
        {
            return Ok(cached);
        }
        let found = self.api(&site.namespace).get_opt(name).await;
        // A namespace that is missing forbids reading Secrets. One that only lacks Berth's binding gets it back before
        // the Secret is created.
        Ok(if is_secret::<K>() { unless_forbidden(found)?.flatten() } else { found? })
    }

    fn cache_of<K: Namespaced>(&self, namespace: &str) -> Cache {
        if is_secret::<K>() { self.secrets.cache_of(namespace) } else { self.cache.clone() }
    }

    async fn find_pods(&self, site: &Site, freshness: Freshness) -> Result<Vec<Pod>> {
        let is_own = |workload| workload == Some(site.workload);
        if freshness < Freshness::FreshPods
            && let Some(cached) = self.cache.list(&site.namespace, is_own).await
        {
            return Ok(of_site(site, cached));
        }
        self.list(site).await
    }

    pub(crate) async fn write<K: Namespaced>(
        &self,
        namespace: &str,
        write: Option<Write<K>>,
    ) -> Result<()> {
        let api = self.api::<K>(namespace);
        let params = PostParams { field_manager: Some("berth".into()), dry_run: false };
        let note = |written: K| self.cache_of::<K>(namespace).note_write(&written);
        match write {
            Some(Write::Create(object)) => Ok(api.create(&params, &object).await.map(note)?),
            Some(Write::Replace(object)) => {
                ignore_not_found(api.replace(&object.name_any(), &params, &object).await.map(note))
            }
            Some(Write::Delete(object)) => ignore_not_found(
                api.delete(&object.name_any(), &delete_preconditions(&object)).await,
            ),
            None => Ok(()),
        }
    }

    pub(crate) async fn list<K: Namespaced>(&self, site: &Site) -> Result<Vec<K>> {
        let params = ListParams::default().labels(&labels::select_workload(site.workload));
        Ok(of_site(site, self.api(&site.namespace).list(&params).await?.items))
    }

    async fn delete_strays<K: Namespaced>(&self, site: &Site) -> Result<()> {
        for stray in self.list::<K>(site).await?.into_iter().filter(is_stray) {
            self.write(&site.namespace, Some(Write::Delete(stray))).await?;
        }
        Ok(())
    }
}

/// Returns delete options with preconditions, so that the delete fails if the object changed after
/// it was read.
pub(crate) fn delete_preconditions(object: &impl Resource) -> DeleteParams {
    DeleteParams::background().preconditions(Preconditions {
        uid: object.uid(),
        resource_version: object.resource_version(),
    })
}
