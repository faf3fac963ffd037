//! Remembers which key may call which workload, and where that is, until Postgres says otherwise.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::{Duration, Instant},
};

use berth_model::id::WorkloadId;
use berth_store::{Caller, KeyHash, Route, RouteChanges, RouteVersion, Signal, Store};
use parking_lot::RwLock;
use uuid::Uuid;

use crate::refusal::Refusal;

/// Well within a lease, and the delay of a change whose notification was lost.
const SYNC_INTERVAL: Duration = Duration::from_secs(1);
/// A connection to a database that has vanished may never fail by itself.
const DATABASE_TIMEOUT: Duration = Duration::from_secs(10);
/// About 500 bytes each, with short usernames.
const MOST_GRANTS: usize = 50_000;

/// That a key may call a workload.
pub struct Grant {
    caller: Caller,
    pub route: Route,
}

impl Grant {
    fn depends_on(&self, subjects: &HashSet<String>) -> bool {
        let Caller { key, user, organization, .. } = &self.caller;
        let ids =
            [key.as_str(), user.as_str(), organization.as_str(), self.route.site.workload.as_str()];
        ids.iter().any(|id| subjects.contains(*id))
    }
}

#[derive(Default)]
struct Cache {
    grants: HashMap<(KeyHash, WorkloadId), Arc<Grant>>,
    /// The last change applied, and when Postgres last confirmed that there is no later one.
    synced: Option<(RouteVersion, Instant)>,
}

impl Cache {
    fn version(&self) -> Option<RouteVersion> {
        self.synced.map(|(version, _)| version)
    }

    fn apply(&mut self, changes: RouteChanges) {
        match changes.subjects.map(HashSet::from_iter) {
            Some(subjects) if subjects.is_empty() => {}
            Some(subjects) => self.grants.retain(|_, grant| !grant.depends_on(&subjects)),
            None => self.grants.clear(),
        }
        self.synced = Some((changes.version, Instant::now()));
    }
}

pub struct Routes {
    store: Store,
    lease: Uuid,
    stale_limit: Duration,
    cache: RwLock<Cache>,
}

impl Routes {
    pub fn new(store: Store, stale_limit: Duration) -> Self {
        Self { store, lease: Uuid::new_v4(), stale_limit, cache: RwLock::default() }
    }

    pub fn remembered(&self, key: KeyHash, workload: WorkloadId) -> Option<Arc<Grant>> {
        let cache = self.cache.read();
        cache.synced.filter(|(_, at)| at.elapsed() < self.stale_limit)?;
        cache.grants.get(&(key, workload)).cloned()
    }

    /// Asks Postgres. `workload` is `None` for a path that names none, which a stranger must not learn.
    pub async fn look_up(
        &self,
        key: KeyHash,
        workload: Option<WorkloadId>,
    ) -> Result<Arc<Grant>, Refusal> {
        let version = self.cache.read().version();
        let asking = async {
            let caller = self.store.authenticate(key).await?.ok_or(Refusal::Unauthenticated)?;
            let route = self.store.route(&caller, workload.ok_or(Refusal::NotFound)?).await?;
            Ok::<_, Refusal>(Arc::new(Grant { caller, route }))
        };
        let grant = tokio::time::timeout(DATABASE_TIMEOUT, asking)
            .await
            .map_err(|_| Refusal::DatabaseUnavailable)??;

        // Only a route that is complete is kept, as nothing announces that one has become so. Nor is
        // one that a change may have overtaken while it was being read.
        let mut cache = self.cache.write();
        if grant.route.status.is_wanted()
            && grant.route.service_address.is_some()
            && cache.version() == version
        {
            if cache.grants.len() >= MOST_GRANTS {
                cache.grants.clear();
            }
            cache.grants.insert((key, grant.route.site.workload), Arc::clone(&grant));
        }
        Ok(grant)
    }

    pub async fn follow_changes(&self) {
        let signals = self.store.subscribe(Signal::Routes);
        loop {
            match tokio::time::timeout(DATABASE_TIMEOUT, self.sync()).await {
                Ok(Ok(())) => {}
                Ok(Err(error)) => tracing::warn!(%error, "the gateway cannot follow route changes"),
                Err(error) => tracing::warn!(%error, "the gateway cannot follow route changes"),
            }
            signals.wait(SYNC_INTERVAL).await;
        }
    }

    async fn sync(&self) -> berth_store::Result<()> {
        let known = self.cache.read().version();
        // Until a first lease is held nobody waits for this gateway, so it takes one before it caches.
        if known.is_none() {
            self.store.renew_lease(self.lease, RouteVersion::NONE).await?;
        }
        let changes = self.store.route_changes(known).await?;
        let version = changes.version;
        self.cache.write().apply(changes);
        self.store.renew_lease(self.lease, version).await
    }

    /// Spares others the wait for a lease that will not be renewed.
    pub async fn end_lease(&self) {
        tokio::time::timeout(SYNC_INTERVAL, self.store.end_lease(self.lease)).await.ok();
    }
}
