//! The background work: any number of processes may run all of it at once.
//!
//! | Part | Job |
//! |---|---|
//! | `scheduler` | admits, places and preempts, and counts the pods on each node, in the one process that leads |
//! | `autoscaler` | sets the desired count of replicas, in that same process |
//! | `wind_down` | stops or deletes the workloads of suspended and deleted organizations, in that same process |
//! | `logs`, `resource_use` | collect the logs of containers and what they use, in that same process |
//! | `oversight`, `webhooks` | enforce the idle policy and budgets, and send messages to webhooks, in that same process |
//! | `queue`, `reconcile` | apalis jobs that make a cluster match the database for one workload or namespace |
//! | `build` | apalis jobs, on a queue of their own, that advance a build by one step |
//! | `reachability` | a background task of those jobs: the first request to a pod |
//! | `observer` | watches each cluster and wakes those jobs |
//! | `isolation` | probes whether each cluster enforces NetworkPolicies |
//! | `sweep` | wakes every job periodically, and enforces retention |
//! | `leftovers` | removes stale copies from each cluster |
//! | `survey` | compares each cluster with the database: removes orphans, and lists unknown objects |

mod autoscaler;
mod backoff;
mod build;
mod isolation;
mod leftovers;
mod logs;
mod observer;
mod oversight;
mod queue;
mod reachability;
mod reconcile;
mod resource_use;
mod scheduler;
mod survey;
mod sweep;
mod webhooks;
mod wind_down;

use std::{
    num::NonZeroU32,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use berth_cluster::{Cluster, Egress, Fleet, Peer, ProbeSettings};
pub use berth_lifecycle::DrainLimits;
use berth_model::admission::AdmissionSettings;
use berth_store::{AutoscalerSettings, InstallMetrics, JobQueue, LogCaps, Retention, Store};
use berth_telemetry::metrics::{self, Scrape};
use tokio::sync::watch;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

pub use self::build::{BuildSettings, RegistryClient, RegistryFiles, UnusableFile};
use self::{logs::LogCollector, reachability::ReachabilityChecker};

#[derive(Clone, Debug)]
pub struct WorkerSettings {
    /// If this is false, the process runs no reconcile or build jobs.
    pub jobs_enabled: bool,
    pub max_concurrent_reconciles: NonZeroU32,
    /// How long a cluster may be unreachable before its workloads are requeued.
    pub cluster_loss: Duration,
    pub network_policy_peer: Peer,
    pub workload_egress: Egress,
    pub network_probe: ProbeSettings,
    pub admission: AdmissionSettings,
    pub otlp_endpoint: Option<String>,
    pub draft_lifetime: Option<Duration>,
    pub drain_limits: DrainLimits,
    pub release_timeout: Duration,
    pub retention: Retention,
    pub log_caps: LogCaps,
    pub autoscaler: AutoscalerSettings,
    pub builds: BuildSettings,
    pub sweep_interval: Duration,
}

pub struct Workers {
    store: Store,
    fleet: Fleet,
    reachability: ReachabilityChecker,
    logs: Arc<LogCollector>,
    settings: WorkerSettings,
    /// Changes when a job may be due, on any queue.
    job_notifications: watch::Sender<()>,
    sees_default_cluster: AtomicBool,
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Store(#[from] berth_store::Error),
    #[error(transparent)]
    Cluster(#[from] berth_cluster::Error),
    #[error("the registry failed: {0}")]
    Registry(String),
    #[error(transparent)]
    File(#[from] UnusableFile),
}

impl Workers {
    pub fn new(store: Store, fleet: Fleet, settings: WorkerSettings) -> Arc<Self> {
        let reachability = ReachabilityChecker::new(store.clone(), fleet.clone());
        let logs = LogCollector::new(store.clone());
        Arc::new(Self {
            store,
            fleet,
            reachability,
            logs,
            settings,
            job_notifications: watch::Sender::new(()),
            sees_default_cluster: AtomicBool::new(false),
        })
    }

    /// Keeps running through any failure of Postgres or Kubernetes. On `shutdown` it lets running
    /// jobs finish.
    pub async fn run(self: Arc<Self>, shutdown: CancellationToken) {
        let jobs = TaskTracker::new();
        let start_job_worker = |queue, until| {
            if self.settings.jobs_enabled {
                jobs.spawn(queue::run(Arc::clone(&self), queue, until));
            }
        };
        start_job_worker(JobQueue::Build, shutdown.clone());
        let run_for_cluster = |cluster: Cluster| {
            let (workers, until) = (&*self, shutdown.child_token());
            start_job_worker(JobQueue::Reconcile(cluster.name().clone()), until.clone());
            async move {
                let _ends_jobs = until.drop_guard();
                tokio::join!(
                    observer::watch_objects(workers, &cluster),
                    observer::watch_nodes(workers, &cluster),
                    isolation::run(workers, &cluster),
                    leftovers::run(workers, &cluster),
                    survey::run(workers, &cluster)
                );
            }
        };
        let loops = async {
            tokio::join!(
                self.fleet.for_each(run_for_cluster),
                queue::relay_notifications(&self),
                logs::enforce_caps(&self),
                sweep::run(&self),
                sweep::follow_timelines(&self),
                observer::record_default_identity(&self)
            )
        };
        tokio::join!(scheduler::run(&self, &shutdown), shutdown.run_until_cancelled(loops));
        jobs.close();
        jobs.wait().await;
    }

    /// Only the leader reports the install-wide metrics, so that nothing is counted twice.
    pub async fn metrics(&self) -> Scrape {
        let mut scrape = Scrape::of_worker();
        if metrics::is_leader() {
            match self.store.install_metrics().await {
                Ok(install_metrics) => add_install_metrics(&install_metrics, &mut scrape),
                Err(error) => tracing::warn!(%error, "cannot count workloads for the metrics"),
            }
            let expiries = self.fleet.all().into_iter().filter_map(|cluster| {
                Some((cluster.name().clone(), cluster.credential_expires_at()?.timestamp()))
            });
            scrape.add(
                "cluster_credential_expiry_timestamp_seconds",
                "When its token or client certificate expires",
                "cluster",
                expiries,
            );
        }
        scrape
    }

    /// Says why this process cannot work, if it cannot.
    pub async fn unready_reason(&self) -> Option<&'static str> {
        if self.store.check_ready().await.is_err() {
            return Some("The database cannot be reached, or is read-only.");
        }
        (!self.sees_default_cluster.load(Ordering::Relaxed))
            .then_some("The default cluster cannot be reached.")
    }
}

fn add_install_metrics(
    InstallMetrics { workloads, waiting, clusters }: &InstallMetrics,
    scrape: &mut Scrape,
) {
    scrape.add("workloads", "Workloads that exist", "status", workloads.iter().copied());
    scrape.add("queue_waiting", "Reservations that wait", "queue", waiting.iter().cloned());
    let reachable = clusters.iter().map(|cluster| (&cluster.name, cluster.is_reachable.into()));
    scrape.add("cluster_reachable", "Whether its API answers", "cluster", reachable);
    let lags = clusters.iter().map(|cluster| (&cluster.name, cluster.lag_seconds));
    scrape.add("job_lag_seconds", "How long the most overdue job has waited", "cluster", lags);
    let unknown = clusters.iter().map(|cluster| (&cluster.name, cluster.unknown_objects));
    scrape.add(
        "unknown_objects",
        "Owners of objects that the database does not know",
        "cluster",
        unknown,
    );
}
