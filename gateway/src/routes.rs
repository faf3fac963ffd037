//! Caches callers and routes. Entries have no expiry; Postgres reports which ones to invalidate.
//!
//! It also remembers for a short time which keys and addresses were not found, so that a client that
//! keeps retrying costs no query.

use std::{
    collections::{HashMap, HashSet},
    hash::Hash,
    sync::Arc,
    time::{Duration, Instant},
};

use berth_auth::{Authenticator, Denial};
use berth_store::{Address, Caller, KeyHash, Route, RouteChanges, RouteVersion, Signal, Store};
use parking_lot::RwLock;
use uuid::Uuid;

use crate::{error::GatewayError, traffic::Traffic};

/// This is well within a lease. It also bounds the delay of a change whose notification was lost.
const SYNC_INTERVAL: Duration = Duration::from_secs(1);
/// A query needs a timeout, because a connection to a database that has vanished may never fail.
const DATABASE_TIMEOUT: Duration = Duration::from_secs(10);
/// The most keys, and the most routes, to cache. Each entry takes a few hundred bytes.
const MAX_CACHE_ENTRIES: usize = 50_000;
/// Nothing announces a new key or workload, but neither can be guessed before it exists. The exception is
/// a first admin's key from the settings.
const MISS_LIFETIME: Duration = Duration::from_secs(5);

#[derive(PartialEq, Eq, Hash)]
enum Lookup {
    Key(KeyHash),
    Route(Address),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Freshness {
    Cached,
    Present,
}

#[derive(Default)]
struct Cache {
    callers: HashMap<KeyHash, Arc<Caller>>,
    routes: HashMap<Address, Arc<Route>>,
    misses: HashMap<Lookup, Instant>,
    /// The last change applied, and when Postgres last confirmed that there is no later one.
    synced: Option<(RouteVersion, Instant)>,
}

impl Cache {
    fn apply(&mut self, changes: RouteChanges) {
        if changes.subjects.as_ref().is_none_or(|subjects| !subjects.is_empty()) {
            // A miss does not say whose it is, and the change may be the end of a suspension.
            self.misses.clear();
            let changed: Option<HashSet<_>> = changes.subjects.map(HashSet::from_iter);
            let is_unchanged = |ids: &[&str]| {
                changed.as_ref().is_some_and(|changed| !ids.iter().any(|id| changed.contains(*id)))
            };
            self.callers.retain(|_, caller| {
                let own_workload = caller.workload.as_ref().map_or("", |id| id.as_str());
                is_unchanged(&[
                    caller.holder(),
                    caller.user.as_str(),
                    caller.organization.as_str(),
                    own_workload,
                ])
            });
            self.routes.retain(|_, route| {
                is_unchanged(&[route.site.workload.as_str(), route.organization.as_str()])
            });
        }
        self.synced = Some((changes.version, Instant::now()));
    }
}

fn insert_bounded<K: Eq + Hash, V>(known: &mut HashMap<K, V>, key: K, value: V) {
    if known.len() >= MAX_CACHE_ENTRIES {
        known.clear();
    }
    known.insert(key, value);
}

pub struct Routes {
    store: Store,
    pub lease: Uuid,
    stale_limit: Duration,
    cache: RwLock<Cache>,
}

impl Routes {
    pub fn new(store: Store, stale_limit: Duration) -> Self {
        Self { store, lease: Uuid::new_v4(), stale_limit, cache: RwLock::default() }
    }

    pub fn version(&self) -> Option<RouteVersion> {
        self.cache.read().synced.map(|(version, _)| version)
    }

    pub async fn caller<Found: Future<Output = Result<Caller, berth_auth::Error>>>(
        &self,
        authenticator: &Authenticator,
        key: KeyHash,
        look_up: impl FnOnce() -> Found,
    ) -> Result<Option<Arc<Caller>>, GatewayError> {
        if let Some(caller) = self.cached(|cache| {
            cache.callers.get(&key).filter(|caller| authenticator.check_age(caller).is_ok())
        }) {
            return Ok(Some(caller));
        }
        // Rarely used futures are boxed, here and elsewhere, to keep the future of every request
        // small.
        let keep = |cache: &mut Cache, caller| insert_bounded(&mut cache.callers, key, caller);
        let query = async {
            match look_up().await {
                Err(berth_auth::Error::Denied(Denial::UnknownKey | Denial::Suspended)) => Ok(None),
                caller => caller.map(Some),
            }
        };
        Box::pin(self.query_and_cache(Lookup::Key(key), query, keep)).await
    }

    pub async fn route(
        &self,
        address: &Address,
        freshness: Freshness,
    ) -> Result<Option<Arc<Route>>, GatewayError> {
        if let Some(route) = self
            .cached(|cache| cache.routes.get(address).filter(|_| freshness == Freshness::Cached))
        {
            return Ok(Some(route));
        }
        // Cache only a complete route, because nothing invalidates a route when it becomes
        // complete.
        let keep = |cache: &mut Cache, route: Arc<Route>| {
            if route.status.is_wanted() && route.service_address.is_some() {
                insert_bounded(&mut cache.routes, address.clone(), route);
            }
        };
        Box::pin(self.query_and_cache(
            Lookup::Route(address.clone()),
            self.store.route(address),
            keep,
        ))
        .await
    }

    fn cached<T>(&self, find: impl FnOnce(&Cache) -> Option<&Arc<T>>) -> Option<Arc<T>> {
        let cache = self.cache.read();
        cache.synced.filter(|(_, at)| at.elapsed() < self.stale_limit)?;
        find(&cache).cloned()
    }

    /// Queries Postgres, and caches the result with `keep` unless the routes changed during the
    /// query.
    async fn query_and_cache<T>(
        &self,
        lookup: Lookup,
        query: impl Future<Output = Result<Option<T>, impl Into<GatewayError>>>,
        keep: impl FnOnce(&mut Cache, Arc<T>),
    ) -> Result<Option<Arc<T>>, GatewayError> {
        if self.cache.read().misses.get(&lookup).is_some_and(|at| at.elapsed() < MISS_LIFETIME) {
            return Ok(None);
        }
        let version = self.version();
        let answer = tokio::time::timeout(DATABASE_TIMEOUT, query)
            .await
            .map_err(|_| GatewayError::DatabaseUnavailable)?
            .map_err(Into::into)?;
        let (answer, mut cache) = (answer.map(Arc::new), self.cache.write());
        if cache.synced.map(|(version, _)| version) == version {
            match &answer {
                Some(found) => keep(&mut cache, Arc::clone(found)),
                None => insert_bounded(&mut cache.misses, lookup, Instant::now()),
            }
        }
        Ok(answer)
    }

    pub async fn follow_changes(&self, traffic: &Traffic) {
        let signals = self.store.subscribe(Signal::Routes);
        loop {
            let synced = tokio::time::timeout(DATABASE_TIMEOUT, self.sync(traffic)).await;
            if !matches!(synced, Ok(Ok(()))) {
                tracing::warn!(cause = ?synced, "the gateway cannot follow route changes");
            }
            signals.wait(SYNC_INTERVAL).await;
        }
    }

    async fn sync(&self, traffic: &Traffic) -> berth_store::Result<()> {
        let known = self.version();
        // Take a lease before caching anything. Until then, a change would not wait for this
        // gateway.
        if known.is_none() {
            self.store.renew_lease(self.lease, RouteVersion::NONE, &traffic.in_flight()).await?;
        }
        let changes = self.store.route_changes(known).await?;
        let version = changes.version;
        self.cache.write().apply(changes);
        self.store.renew_lease(self.lease, version, &traffic.in_flight()).await
    }

    /// Gives up the lease at shutdown, so that changes need not wait for it to expire.
    pub async fn end_lease(&self) {
        tokio::time::timeout(SYNC_INTERVAL, self.store.end_lease(self.lease)).await.ok();
    }
}
