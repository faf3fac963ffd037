//! Berth may read Secrets only in its own namespaces, so each namespace has a watch of its own. It starts when a
//! Secret there is first asked for, and ends when it keeps failing, as it does once the namespace is gone.

use std::{collections::HashMap, sync::Arc};

use futures::{
    StreamExt,
    channel::mpsc::{UnboundedSender, unbounded},
    future::ready,
    stream::{self, BoxStream},
};
use k8s_openapi::api::core::v1::Secret;
use kube::runtime::watcher::Event;
use parking_lot::Mutex;

use crate::{
    Cluster, ClusterChange, Notice,
    cache::Cache,
    labels,
    watch::{cached, config, notices, watch},
};

const MAX_FAILURES_IN_A_ROW: u32 = 3;
/// Further Secrets of a namespace are read from the API server.
const MAX_CACHED_BYTES: usize = 4 << 20;

#[derive(Clone, Default)]
pub(crate) struct SecretWatches(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    caches: HashMap<String, Cache>,
    /// This is `None` in a process that watches nothing.
    starts: Option<UnboundedSender<(String, Cache)>>,
}

impl SecretWatches {
    pub fn cache_of(&self, namespace: &str) -> Cache {
        let State { caches, starts } = &mut *self.0.lock();
        let Some(starts) = starts else { return Cache::default() };
        let start = |namespace: &String| {
            let cache = Cache::default();
            starts.unbounded_send((namespace.clone(), cache.clone())).ok();
            cache
        };
        caches.entry(namespace.into()).or_insert_with_key(start).clone()
    }

    pub fn caches(&self) -> Vec<Cache> {
        self.0.lock().caches.values().cloned().collect()
    }
}

impl Cluster {
    pub(crate) fn secret_changes(&self) -> BoxStream<'static, Notice> {
        let (cluster, (starts, started)) = (self.clone(), unbounded());
        *self.secrets.0.lock() = State { caches: HashMap::new(), starts: Some(starts) };
        let follow = move |(namespace, cache)| cluster.secret_changes_in(namespace, cache);
        started.flat_map_unordered(None, follow).boxed()
    }

    fn secret_changes_in(&self, namespace: String, cache: Cache) -> BoxStream<'static, Notice> {
        let own = config(&labels::select_install(self.install));
        let mut failures = 0;
        let events = watch(self.api::<Secret>(&namespace), own).take_while(move |event| {
            match event {
                Err(_) => failures += 1,
                Ok(Event::InitDone) => failures = 0,
                Ok(_) => {}
            }
            ready(failures < MAX_FAILURES_IN_A_ROW)
        });
        let events = cached(events.boxed(), cache.writer().with_limit(MAX_CACHED_BYTES));
        let watches = self.secrets.clone();
        let forget = async move { drop(watches.0.lock().caches.remove(&namespace)) };
        notices(events, ClusterChange::of_owner)
            // The first list of one namespace says nothing about the rest of the cluster.
            .filter(|notice| ready(*notice != Notice::Listed(ClusterChange::Anything)))
            .chain(stream::once(forget).filter_map(|()| ready(None)))
            .boxed()
    }
}
