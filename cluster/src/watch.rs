//! Watches that start over after any failure.

use std::{fmt::Debug, time::Duration};

use berth_model::id::{OrganizationId, WorkloadId};
use futures::{
    Stream, StreamExt,
    future::ready,
    stream::{self, BoxStream},
};
use k8s_openapi::api::{
    apps::v1::Deployment,
    batch::v1::Job,
    core::v1::{Namespace, Pod, Secret, Service},
    networking::v1::NetworkPolicy,
};
use kube::{
    Api, Resource,
    api::{ObjectMeta, PartialObjectMeta},
    runtime::watcher::{self, Event, watcher},
};
use serde::de::DeserializeOwned;

use crate::{Cluster, client::root_cause, labels};

/// A connection that has gone silent is noticed when it outlives this.
const WATCH_SECONDS: u32 = 30;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(8);

/// Whose object changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Owner {
    Workload(WorkloadId),
    Organization(OrganizationId),
}

impl Owner {
    pub(crate) fn of(metadata: &ObjectMeta) -> Option<Self> {
        match labels::get(metadata, labels::WORKLOAD) {
            Some(workload) => workload.parse().ok().map(Self::Workload),
            None => {
                labels::get(metadata, labels::ORGANIZATION)?.parse().ok().map(Self::Organization)
            }
        }
    }
}

impl Cluster {
    /// The owner of each of this install's objects as it changes. `None` says that a watch has
    /// started over and may have missed deletions, so that anything may have changed.
    pub fn changes(&self) -> impl Stream<Item = Option<Owner>> + use<> {
        stream::select_all([
            self.changes_of::<Pod>(),
            self.changes_of::<Deployment>(),
            self.changes_of::<Job>(),
            self.changes_of::<Service>(),
            self.changes_of::<Secret>(),
            self.changes_of::<NetworkPolicy>(),
            self.changes_of::<Namespace>(),
        ])
    }

    fn changes_of<K: Watched>(&self) -> BoxStream<'static, Option<Owner>> {
        let events = self.watch::<PartialObjectMeta<K>>(&labels::select_install(self.install));
        let owners = events.filter_map(|event| {
            ready(match event {
                Ok(Event::Apply(object) | Event::Delete(object) | Event::InitApply(object)) => {
                    Owner::of(&object.metadata).map(Some)
                }
                Ok(Event::InitDone) => Some(None),
                Ok(Event::Init) | Err(_) => None,
            })
        });
        owners.boxed()
    }

    /// Never ends. After an error it lists afresh, so `InitDone` tells that the watch is live again;
    /// kube alone would resume without a sign.
    pub(crate) fn watch<K: Watched>(
        &self,
        selector: &str,
    ) -> BoxStream<'static, Result<Event<K>, String>> {
        let api = Api::<K>::all(self.client.clone());
        let config = watcher::Config::default().labels(selector).timeout(WATCH_SECONDS);
        let start_after = move |pause: Duration| {
            let (api, config) = (api.clone(), config.clone());
            let started = async move {
                tokio::time::sleep(pause).await;
                watcher(api, config)
            };
            stream::once(started).flatten().boxed()
        };
        let state = (start_after(Duration::ZERO), start_after, FIRST_PAUSE);
        let events = stream::unfold(state, |(mut events, start_after, pause)| async move {
            Some(match events.next().await? {
                Ok(event @ (Event::Apply(_) | Event::Delete(_))) => {
                    (Ok(event), (events, start_after, FIRST_PAUSE))
                }
                Ok(event) => (Ok(event), (events, start_after, pause)),
                Err(error) => {
                    let cause = root_cause(&error);
                    tracing::warn!(kind = %K::kind(&()), cause, "a watch failed and starts over");
                    (Err(cause), (start_after(pause), start_after, (pause * 2).min(LONGEST_PAUSE)))
                }
            })
        });
        events.boxed()
    }
}

pub(crate) trait Watched:
    Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static
{
}

impl<K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static>
    Watched for K
{
}
