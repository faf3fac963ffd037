//! Copies of Berth's objects and of the namespaces around them, which the watches keep current.
//!
//! The cache has no answer while a watch is down, or for an object that it had no room for. The
//! caller then reads the API server.

use std::{any::TypeId, collections::HashMap, marker::PhantomData, time::Duration};

use berth_model::primitives::id::WorkloadId;
use kube::{
    Resource, ResourceExt,
    api::{ObjectMeta, PartialObjectMeta},
    runtime::watcher::Event,
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;
use tokio::sync::watch;

use crate::labels;

/// These two limits keep a tenant's large specs from filling a worker's memory.
const MAX_OBJECT_BYTES: usize = 32 << 10;
const MAX_KIND_BYTES: usize = 48 << 20;
/// How long a read waits for a watch to deliver this process's own writes.
const MAX_LAG: Duration = Duration::from_millis(500);

pub(crate) trait Cached:
    Resource<DynamicType = ()> + Serialize + DeserializeOwned + 'static
{
}

impl<K: Resource<DynamicType = ()> + Serialize + DeserializeOwned + 'static> Cached for K {}

/// Clones share the same copies.
#[derive(Clone, Default)]
pub(crate) struct Cache(watch::Sender<HashMap<TypeId, Copies>>);

/// The objects of one kind.
#[derive(Default)]
struct Copies {
    /// Objects by namespace, and then by name. A Namespace is itself under the empty name.
    objects: HashMap<String, HashMap<String, CachedObject>>,
    bytes: usize,
    is_listed: bool,
    /// The highest `resourceVersion` that the watch has delivered.
    seen: u64,
    /// The highest `resourceVersion` that this process has written.
    written: u64,
}

struct CachedObject {
    workload: Option<WorkloadId>,
    /// JSON takes a fraction of the decoded object's memory.
    json: Box<[u8]>,
    /// If there was no room for the whole object, `json` has only its metadata, without the annotations.
    is_whole: bool,
}

/// Applies a watch's events to the cache. Dropping it ends the cache's answers for that kind.
pub(crate) struct CacheWriter<K: Cached> {
    cache: Cache,
    max_bytes: usize,
    kind: PhantomData<K>,
}

impl Cache {
    pub fn writer<K: Cached>(&self) -> CacheWriter<K> {
        CacheWriter { cache: self.clone(), max_bytes: MAX_KIND_BYTES, kind: PhantomData }
    }

    /// Makes later reads wait until the watch has delivered this version of the object.
    pub fn note_write<K: Cached>(&self, written: &K) {
        // No watch would deliver an object without this label.
        if labels::get(written.meta(), labels::INSTALL).is_some() {
            self.edit::<K>(|copies| copies.written = copies.written.max(version_of(written)));
        }
    }

    /// Gives `Some(None)` if the object is known not to exist.
    pub async fn get<K: Cached>(&self, namespace: &str, name: &str) -> Option<Option<K>> {
        self.read::<K, _>(|copies| {
            let found = copies.objects.get(namespace).and_then(|objects| objects.get(name));
            found.map_or(Some(None), |object| object.decode().map(Some))
        })
        .await
    }

    /// Gives the namespace's objects whose workload label is selected, sorted by name.
    pub async fn list<K: Cached>(
        &self,
        namespace: &str,
        is_selected: impl Fn(Option<WorkloadId>) -> bool,
    ) -> Option<Vec<K>> {
        self.read::<K, _>(|copies| {
            let all = copies.objects.get(namespace).into_iter().flatten();
            let mut found = Vec::from_iter(all.filter(|(_, object)| is_selected(object.workload)));
            found.sort_unstable_by_key(|(name, _)| *name);
            found.into_iter().map(|(_, object)| object.decode()).collect()
        })
        .await
    }

    /// Gives the metadata of all objects of a kind, without the annotations.
    pub async fn all_metadata<K: Cached>(&self) -> Option<Vec<ObjectMeta>> {
        let metadata = |object: &CachedObject| {
            let object: PartialObjectMeta<K> = serde_json::from_slice(&object.json).ok()?;
            Some(ObjectMeta { annotations: None, ..object.metadata })
        };
        self.read::<K, _>(|copies| {
            copies.objects.values().flat_map(HashMap::values).map(metadata).collect()
        })
        .await
    }

    async fn read<K: Cached, T>(&self, look: impl FnOnce(&Copies) -> Option<T>) -> Option<T> {
        let (kind, mut kinds) = (TypeId::of::<K>(), self.0.subscribe());
        let written = kinds.borrow().get(&kind)?.written;
        let is_behind = |copies: &Copies| copies.is_listed && copies.seen < written;
        let caught_up = kinds.wait_for(|kinds| !kinds.get(&kind).is_some_and(is_behind));
        let kinds = tokio::time::timeout(MAX_LAG, caught_up).await.ok()?.ok()?;
        kinds.get(&kind).filter(|copies| copies.is_listed).and_then(look)
    }

    fn edit<K: Cached>(&self, change: impl FnOnce(&mut Copies)) {
        self.0.send_modify(|kinds| change(kinds.entry(TypeId::of::<K>()).or_default()));
    }
}

impl<K: Cached> CacheWriter<K> {
    pub fn with_limit(mut self, max_bytes: usize) -> Self {
        self.max_bytes = max_bytes;
        self
    }

    pub fn apply<E>(&self, event: &mut Result<Event<K>, E>) {
        self.cache.edit::<K>(|copies| match event {
            Ok(Event::Init) | Err(_) => *copies = Copies::default(),
            Ok(Event::InitApply(object) | Event::Apply(object)) => {
                copies.insert(object, self.max_bytes)
            }
            Ok(Event::Delete(object)) => copies.remove(object),
            Ok(Event::InitDone) => copies.is_listed = true,
        });
    }
}

impl<K: Cached> Drop for CacheWriter<K> {
    fn drop(&mut self) {
        self.cache.edit::<K>(|copies| *copies = Copies::default());
    }
}

impl Copies {
    fn insert(&mut self, object: &mut impl Cached, max_bytes: usize) {
        self.remove(object);
        // An update that leaves these out keeps them.
        object.meta_mut().managed_fields = None;
        let room = MAX_OBJECT_BYTES.min(max_bytes.saturating_sub(self.bytes));
        let whole = serde_json::to_vec(object).ok().filter(|json| json.len() <= room);
        let is_whole = whole.is_some();
        let json = whole.unwrap_or_else(|| {
            let metadata = ObjectMeta { annotations: None, ..object.meta().clone() };
            json!({"metadata": metadata}).to_string().into()
        });
        let cached = CachedObject { workload: workload_of(object), json: json.into(), is_whole };
        self.bytes += cached.json.len();
        let namespace = self.objects.entry(object.namespace().unwrap_or_default()).or_default();
        namespace.insert(object.name_any(), cached);
    }

    fn remove(&mut self, object: &impl Cached) {
        self.seen = self.seen.max(version_of(object));
        let namespace = object.namespace().unwrap_or_default();
        let Some(objects) = self.objects.get_mut(&namespace) else { return };
        self.bytes -= objects.remove(&object.name_any()).map_or(0, |old| old.json.len());
        if objects.is_empty() {
            self.objects.remove(&namespace);
        }
    }
}

impl CachedObject {
    fn decode<K: DeserializeOwned>(&self) -> Option<K> {
        self.is_whole.then(|| serde_json::from_slice(&self.json).ok())?
    }
}

fn workload_of(object: &impl Cached) -> Option<WorkloadId> {
    labels::get(object.meta(), labels::WORKLOAD)?.parse().ok()
}

/// The order of versions only saves calls. A write that rests on an old copy still fails its precondition.
fn version_of(object: &impl Cached) -> u64 {
    object.resource_version().and_then(|version| version.parse().ok()).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;
    use k8s_openapi::api::core::v1::{Pod, Secret};
    use serde_json::from_value;

    use super::*;

    fn pod(name: &str, version: u32, padding: usize) -> Pod {
        let metadata = json!({
            "namespace": "team", "name": name, "resourceVersion": version.to_string(),
            "labels": {labels::WORKLOAD: "0".repeat(24), labels::INSTALL: "a"},
            "annotations": {"padding": "x".repeat(padding)},
        });
        from_value(json!({"metadata": metadata})).unwrap()
    }

    fn send(writer: &CacheWriter<Pod>, events: impl IntoIterator<Item = Event<Pod>>) {
        events.into_iter().for_each(|event| writer.apply::<()>(&mut Ok(event)));
    }

    async fn names(cache: &Cache) -> Option<String> {
        let pods = cache.list::<Pod>("team", |_| true).await?;
        Some(pods.iter().map(Pod::name_any).collect())
    }

    #[tokio::test]
    async fn it_answers_only_while_its_watch_works() {
        let cache = Cache::default();
        let writer = cache.writer();
        send(&writer, [Event::Init, Event::InitApply(pod("b", 1, 0))]);
        assert_eq!(names(&cache).await, None);
        send(
            &writer,
            [Event::InitDone, Event::Apply(pod("a", 2, 0)), Event::Apply(pod("c", 3, 0))],
        );
        send(&writer, [Event::Delete(pod("c", 4, 0))]);
        assert_eq!(names(&cache).await.unwrap(), "ab");
        assert_eq!(cache.get::<Pod>("team", "a").await, Some(Some(pod("a", 2, 0))));
        assert_eq!(cache.get::<Pod>("other", "a").await, Some(None));
        assert_eq!(cache.get::<Secret>("team", "a").await, None);
        assert_eq!(cache.all_metadata::<Pod>().await.unwrap().len(), 2);

        writer.apply(&mut Err("the connection broke"));
        assert_eq!(names(&cache).await, None);
        send(&writer, [Event::Init, Event::InitApply(pod("b", 1, 0)), Event::InitDone]);
        assert_eq!(names(&cache).await.unwrap(), "b");
        drop(writer);
        assert_eq!(names(&cache).await, None);
    }

    #[tokio::test]
    async fn a_read_never_goes_back_behind_an_own_write() {
        let cache = Cache::default();
        let writer = cache.writer();
        send(&writer, [Event::Init, Event::InitApply(pod("a", 9, 0)), Event::InitDone]);
        cache.note_write(&pod("b", 10, 0));
        assert_eq!(names(&cache).await, None);

        let mut waiting = Box::pin(names(&cache));
        assert_eq!((&mut waiting).now_or_never(), None);
        send(&writer, [Event::Apply(pod("b", 10, 0))]);
        assert_eq!(waiting.await.unwrap(), "ab");
    }

    #[tokio::test]
    async fn an_object_without_room_is_unknown_and_not_missing() {
        let cache = Cache::default();
        let writer = cache.writer();
        send(&writer, [Event::InitDone, Event::Apply(pod("large", 1, MAX_OBJECT_BYTES))]);
        assert_eq!((cache.get::<Pod>("team", "large").await, names(&cache).await), (None, None));
        assert_eq!(cache.all_metadata::<Pod>().await.unwrap()[0].name.as_deref(), Some("large"));

        let padding = MAX_OBJECT_BYTES - 500;
        let filler = |number: usize| pod(&number.to_string(), 2, padding);
        send(&writer, (0..=MAX_KIND_BYTES / padding).map(|number| Event::Apply(filler(number))));
        let late = pod("late", 3, padding);
        send(&writer, [Event::Apply(late.clone())]);
        assert_eq!(cache.get::<Pod>("team", "late").await, None);
        send(&writer, [filler(0), filler(1)].map(Event::Delete));
        send(&writer, [Event::Apply(late.clone())]);
        assert_eq!(cache.get::<Pod>("team", "late").await, Some(Some(late)));
    }
}
