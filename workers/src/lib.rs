//! The background work: any number of processes may run all of it at once.
//!
//! | Part | Job |
//! |---|---|
//! | `scheduler` | admits and preempts, in the one process that leads |
//! | `queue`, `reconcile` | apalis jobs that bring one workload or namespace in line, and report on it |
//! | `build` | apalis jobs, on a queue of their own, that take a build one step further |
//! | `gate`, `archivist` | what those jobs leave running: a first request to a pod, and reading its last lines |
//! | `observer` | watches the cluster and wakes those jobs |
//! | `sweep` | wakes them without cause, removes orphans, and enforces retention |

mod archivist;
mod backoff;
mod build;
mod gate;
mod observer;
mod queue;
mod reconcile;
mod scheduler;
mod sweep;

use std::{
    num::NonZeroU32,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use berth_cluster::{Cluster, DialMode, Dialer, Peer};
use berth_model::admission::AdmissionSettings;
use berth_store::{JobQueue, Retention, Store};
use tokio_util::sync::CancellationToken;

pub use self::build::BuildSettings;
use self::{archivist::Archivist, gate::Gate};

#[derive(Clone, Debug)]
pub struct Settings {
    pub max_concurrent_reconciles: NonZeroU32,
    pub dial_mode: DialMode,
    pub network_policy_peer: Peer,
    pub admission: AdmissionSettings,
    pub otlp_endpoint: Option<String>,
    pub draft_lifetime: Option<Duration>,
    pub drain_timeout: Duration,
    pub release_timeout: Duration,
    pub retention: Retention,
    pub builds: BuildSettings,
    pub sweep_interval: Duration,
}

pub struct Workers {
    store: Store,
    cluster: Cluster,
    gate: Gate,
    archivist: Archivist,
    settings: Settings,
    sees_cluster: AtomicBool,
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Store(#[from] berth_store::Error),
    #[error(transparent)]
    Cluster(#[from] berth_cluster::Error),
    #[error("the registry failed: {0}")]
    Registry(String),
}

impl Workers {
    pub fn new(store: Store, cluster: Cluster, settings: Settings) -> Arc<Self> {
        let gate = Gate::new(store.clone(), Dialer::new(&cluster), settings.dial_mode);
        let archivist = Archivist::new(store.clone(), cluster.clone());
        Arc::new(Self {
            store,
            cluster,
            gate,
            archivist,
            settings,
            sees_cluster: AtomicBool::new(false),
        })
    }

    /// Outlives any failure of Postgres or Kubernetes. On `shutdown` it lets running jobs finish.
    pub async fn run(self: Arc<Self>, shutdown: CancellationToken) {
        let loops = async {
            tokio::join!(
                observer::watch_objects(&self),
                observer::watch_nodes(&self),
                sweep::run(&self),
            )
        };
        let jobs = [JobQueue::Reconcile, JobQueue::Build]
            .map(|queue| tokio::spawn(queue::run(Arc::clone(&self), queue, shutdown.clone())));
        tokio::join!(scheduler::run(&self, &shutdown), shutdown.run_until_cancelled(loops));
        futures::future::join_all(jobs).await;
    }

    /// What keeps this process from working, if anything does.
    pub async fn obstacle(&self) -> Option<&'static str> {
        if self.store.install_id().await.is_err() {
            return Some("The database cannot be reached.");
        }
        (!self.sees_cluster.load(Ordering::Relaxed)).then_some("The cluster cannot be reached.")
    }
}
