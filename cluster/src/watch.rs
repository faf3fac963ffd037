//! Watches on Kubernetes objects, which restart after any failure.

use std::{fmt::Debug, mem, time::Duration};

use berth_model::primitives::id::{BuildId, OrganizationId, WorkloadId};
use futures::{
    FutureExt, Stream, StreamExt,
    future::ready,
    stream::{self, BoxStream},
};
use k8s_openapi::api::{
    apps::v1::Deployment,
    batch::v1::Job,
    core::v1::{LimitRange, Namespace, Pod, ResourceQuota, Service},
    networking::v1::NetworkPolicy,
    policy::v1::PodDisruptionBudget,
    rbac::v1::RoleBinding,
};
use kube::{
    Api, Resource,
    api::ObjectMeta,
    runtime::watcher::{Config, Event, watcher},
};
use serde::de::DeserializeOwned;

use crate::{
    Cluster,
    cache::{Cache, CacheWriter, Cached},
    client::root_cause,
    labels,
    versions::Versions,
};

/// Each watch request ends after this long, so that a dead connection is noticed.
const WATCH_SECONDS: u32 = 30;
/// A page is decoded as a whole, and one object can be as large as a tenant's spec.
const PAGE_SIZE: u32 = 50;
const MIN_BACKOFF: Duration = Duration::from_millis(500);
const MAX_BACKOFF: Duration = Duration::from_secs(8);

/// A quota's status changes just before the pod that it counts becomes readable, so each quota
/// change is reported again after this delay.
const REPEAT_DELAY: Duration = Duration::from_secs(2);

/// What has changed in the cluster.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ClusterChange {
    Workload(WorkloadId),
    Organization(OrganizationId),
    Build(BuildId),
    /// The namespace or one of its policies changed, whether or not Berth owns it.
    Namespace(String),
    /// There is a new warning about this Deployment or Job.
    Deployment(String),
    Anything,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notice {
    Changed(ClusterChange),
    /// A watch has made its first list, so it cannot tell whether this has changed.
    Listed(ClusterChange),
}

impl ClusterChange {
    pub(crate) fn of_owner(metadata: ObjectMeta) -> Option<Self> {
        let label = |key| labels::get(&metadata, key);
        match (label(labels::WORKLOAD), label(labels::BUILD)) {
            (Some(workload), _) => workload.parse().ok().map(Self::Workload),
            (_, Some(build)) => build.parse().ok().map(Self::Build),
            _ => label(labels::ORGANIZATION)?.parse().ok().map(Self::Organization),
        }
    }

    fn of_namespace(metadata: ObjectMeta) -> Option<Self> {
        metadata.namespace.or(metadata.name).map(Self::Namespace)
    }
}

impl Cluster {
    /// Returns an endless stream of the changes that may need reconciling. Polling it keeps the cache current.
    pub fn changes(&self) -> impl Stream<Item = Notice> + use<> {
        let (install, own) = (self.install, labels::select_install(self.install));
        let cache = &self.cache;
        let repeated = |change: Notice| {
            let repeat = matches!(change, Notice::Changed(_)).then(|| change.clone());
            let repeat = stream::iter(repeat)
                .then(|repeat| tokio::time::sleep(REPEAT_DELAY).map(|()| repeat));
            stream::once(ready(change)).chain(repeat).boxed()
        };
        stream::select_all([
            self.changes_of::<Pod>(cache, &own, ClusterChange::of_owner),
            self.changes_of::<Deployment>(cache, &own, ClusterChange::of_owner),
            self.changes_of::<Job>(cache, &own, ClusterChange::of_owner),
            self.changes_of::<Service>(cache, &own, ClusterChange::of_owner),
            self.secret_changes(),
            self.changes_of::<NetworkPolicy>(cache, &own, ClusterChange::of_owner),
            // Berth's egress policy depends on other owners' policies, so those are watched too.
            self.changes_of::<NetworkPolicy>(
                &self.foreign_cache,
                &labels::select_others(self.install),
                ClusterChange::of_namespace,
            ),
            // Berth's budget gives way to other owners' budgets, so those are cached too.
            self.changes_of::<PodDisruptionBudget>(cache, "", move |metadata| {
                let is_own = labels::get(&metadata, labels::INSTALL) == Some(install.as_str());
                ClusterChange::of_owner(metadata).filter(|_| is_own)
            }),
            self.changes_of::<Namespace>(cache, "", ClusterChange::of_namespace),
            self.changes_of::<RoleBinding>(cache, "", ClusterChange::of_namespace),
            self.changes_of::<LimitRange>(cache, "", ClusterChange::of_namespace),
            // A quota's status changes with every pod that it counts, so other owners' pods need no
            // watch.
            self.changes_of::<ResourceQuota>(cache, "", ClusterChange::of_namespace)
                .flat_map_unordered(None, repeated)
                .boxed(),
            self.follow_warnings().map(Notice::Changed).boxed(),
        ])
    }

    fn changes_of<K: Watched + Cached>(
        &self,
        cache: &Cache,
        labels: &str,
        to_change: impl ToChange,
    ) -> BoxStream<'static, Notice> {
        notices(cached(self.watch::<K>(config(labels)), cache.writer()), to_change)
    }

    /// Watches all namespaces.
    pub(crate) fn watch<K: Watched>(&self, config: Config) -> Events<K> {
        watch(Api::all(self.client.clone()), config)
    }
}

type Events<K> = BoxStream<'static, Result<Event<K>, String>>;

pub(crate) fn config(labels: &str) -> Config {
    Config::default().labels(labels).page_size(PAGE_SIZE)
}

/// Each change is in the cache before it is reported, so the job that it wakes sees it.
pub(crate) fn cached<K: Watched + Cached>(events: Events<K>, cache: CacheWriter<K>) -> Events<K> {
    let apply = move |mut event| {
        cache.apply(&mut event);
        event
    };
    events.map(apply).boxed()
}

/// Returns an endless watch. After an error it lists again, so `InitDone` signals that the
/// watch has recovered. kube alone would resume silently.
pub(crate) fn watch<K: Watched>(api: Api<K>, config: Config) -> Events<K> {
    let config = config.timeout(WATCH_SECONDS);
    let start_after = move |backoff: Duration| {
        let (api, config) = (api.clone(), config.clone());
        let started = async move {
            tokio::time::sleep(backoff).await;
            watcher(api, config)
        };
        stream::once(started).flatten().boxed()
    };
    let state = (start_after(Duration::ZERO), start_after, MIN_BACKOFF);
    let events = stream::unfold(state, |(mut events, start_after, backoff)| async move {
        Some(match events.next().await? {
            Ok(event @ (Event::Apply(_) | Event::Delete(_))) => {
                (Ok(event), (events, start_after, MIN_BACKOFF))
            }
            Ok(event) => (Ok(event), (events, start_after, backoff)),
            Err(error) => {
                let cause = root_cause(&error);
                tracing::warn!(kind = %K::kind(&()), cause, "a watch failed and will restart");
                (Err(cause), (start_after(backoff), start_after, (backoff * 2).min(MAX_BACKOFF)))
            }
        })
    });
    events.boxed()
}

pub(crate) fn notices<K: Watched>(
    events: Events<K>,
    to_change: impl ToChange,
) -> BoxStream<'static, Notice> {
    let mut versions = Versions::new(to_change);
    let metadata = |mut object: K| mem::take(object.meta_mut());
    let events = events.filter_map(|event| ready(event.ok())).map(move |event| match event {
        Event::Apply(object) => Event::Apply(metadata(object)),
        Event::Delete(object) => Event::Delete(metadata(object)),
        Event::Init => Event::Init,
        Event::InitApply(object) => Event::InitApply(metadata(object)),
        Event::InitDone => Event::InitDone,
    });
    events.flat_map(move |event| stream::iter(versions.apply(event))).boxed()
}

/// Says whom a change of an object concerns.
pub(crate) trait ToChange:
    Fn(ObjectMeta) -> Option<ClusterChange> + Copy + Send + 'static
{
}

impl<F: Fn(ObjectMeta) -> Option<ClusterChange> + Copy + Send + 'static> ToChange for F {}

pub(crate) trait Watched:
    Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static
{
}

impl<K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static>
    Watched for K
{
}
