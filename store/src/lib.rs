//! Every SQL statement, transaction and access check.
//!
//! A method that acts for a user takes their [`Caller`] and checks it in the query that finds the
//! row, so a row that they may not see is not found. A method for a platform admin takes a
//! [`PlatformAdmin`]. A change of state commits together with its event and the job that acts on
//! it.
//!
//! The modules are layers, listed here from the bottom. Each uses only those that come before it, and
//! `tests/layers.rs` fails if one does not. This file puts them together as a [`Store`].
//!
//! | Layer | Subject |
//! |---|---|
//! | `db` | connections, errors, notifications and batched queries |
//! | `access` | callers, roles, idempotency keys, and the organization's lock and limit on resources |
//! | `outbox` | what commits with a change: wake-ups, route invalidations, audit entries and notices for webhooks |
//! | `config` | documents, bundles, budgets, presets and queues |
//! | `state` | locks, loads and saves the state of workloads |
//! | `credentials` | secrets and their encryption |
//! | `clusters` | clusters, namespaces and unknown objects |
//! | `artifacts` | artifacts, repositories, source and builds |
//! | `scheduler` | the scheduler's lease, its inputs and its decisions |
//! | `workloads` | what users, the reconciler and the autoscaler do to workloads |
//! | `admin` | organizations, users, API keys, the list of nodes, and applying configuration |
//! | `oversight` | all organizations' workloads, policies, budgets and webhooks |
//! | `observability` | events, logs, diagnoses, usage and the audit trail |
//! | `gateway` | routes and the gateways' leases |
//! | `maintenance` | retention, the object store, and the last rows of deleted organizations |

mod access;
mod admin;
mod artifacts;
mod clusters;
mod config;
mod credentials;
mod db;
mod gateway;
mod maintenance;
mod observability;
mod outbox;
mod oversight;
mod scheduler;
mod state;
#[cfg(test)]
mod tests;
mod workloads;

use std::{sync::Arc, time::Duration};

use berth_model::{primitives::id::RawId, runtime::bundle::BundleEdit, workload::Workload};
use sqlx::PgPool;

use self::{
    access::caller,
    config::bundles,
    db::{
        batch::{Batch, Lanes},
        connection,
        fair_share::FairShares,
    },
    observability::events,
};
pub use self::{
    access::{
        caller::{AuthMethod, Caller, KEY_PREFIX, KeyHash, KeyLookup, KeyRefusal, PlatformAdmin},
        idempotency::Idempotency,
    },
    admin::{
        config::{ConfigContext, DocumentName},
        sessions::{Audience, SESSION_PREFIX},
        wind_down::WindDown,
    },
    artifacts::{
        ArtifactList,
        builds::{BuildEnd, BuildGoal, BuildLog, BuildStart, BuilderChange, BuiltImage},
        source::{Content, Upload},
    },
    clusters::{
        InspectedCluster,
        namespaces::NamespaceGoal,
        unknown_objects::{OwnerState, SurveyResult, SurveyStatus},
    },
    credentials::{KeyId, Keyring, MissingKey},
    db::{
        connection::{ConnectError, DatabaseFacts, Timeline, examine},
        error::{Error, Result},
        objects::Objects,
        signals::{Signal, Subscription},
    },
    gateway::{
        leases::{DrainScope, InFlight, LimitUse, SetAside},
        routes::{Address, Route, RouteChanges, ScalingState},
    },
    maintenance::retention::Retention,
    observability::{
        events::EventPage,
        install_metrics::InstallMetrics,
        logs::{LogCaps, LogReader, LogRun, NewLogRun},
    },
    outbox::{
        invalidation::RouteVersion,
        priority::Urgency,
        runs::{JobRun, NextRun},
        traces::within_trace,
        wakeups::{JobQueue, JobSubject, Wakeup},
    },
    oversight::deliveries::{Destination, DueDelivery},
    scheduler::{
        CommitOutcome, DryRunSnapshot, Launcher, LeaderTerm, PodTemplateInput, ReservationPage,
        Revisions, SchedulerUpdate,
    },
    workloads::{
        CreateRequest,
        autoscaling::{AutoscaledProton, AutoscalerSettings},
        reconcile::Advance,
        replacements::ReplacementRequest,
        schedules::DueSchedule,
        statistics::RequestSample,
    },
};

/// A handle to the database. Clones share one pool.
#[derive(Clone)]
pub struct Store {
    pool: PgPool,
    /// Checks keys and readiness, so that both still work while the main pool is busy.
    reserved_pool: PgPool,
    primary: Arc<connection::Primary>,
    keyring: Arc<Keyring>,
    objects: Objects,
    batches: Arc<Batches>,
    fair_shares: Arc<FairShares>,
    /// How many resources of each kind an organization may store.
    max_resources: u32,
}

impl Store {
    /// Connects and brings the schema up to date. Any number of processes may do so at once.
    pub async fn open(
        url: &str,
        max_connections: u32,
        max_resources: u32,
        keyring: Arc<Keyring>,
    ) -> Result<Self, ConnectError> {
        let primary = connection::connect(url).await?;
        let reserved_pool = connection::pool(&primary, connection::RESERVED_CONNECTIONS);
        let pool = connection::pool(&primary, max_connections);
        let batches = Arc::new(Batches::new(&pool, &reserved_pool));
        let fair_shares = Arc::new(FairShares::new(max_connections));
        let objects = Objects::default();
        Ok(Self {
            pool,
            reserved_pool,
            primary,
            keyring,
            objects,
            batches,
            fair_shares,
            max_resources,
        })
    }

    pub fn with_objects(self, objects: Objects) -> Self {
        Self { objects, ..self }
    }
}

/// The calls that are frequent enough to share their queries.
struct Batches {
    callers: Batch<KeyHash, KeyLookup>,
    bundle_edits: Batch<(), Vec<BundleEdit>>,
    reads: Lanes<workloads::Lookup, Option<Workload>>,
    create_rules: Batch<workloads::RulesKey, Option<Arc<workloads::RulesAndArtifact>>>,
    creates: Lanes<workloads::BatchedCreate, Option<Workload>>,
    stops: Batch<workloads::StopRequest, Result<workloads::StopOutcome>>,
    events: Batch<events::Cursor, EventPage>,
}

impl Batches {
    fn new(pool: &PgPool, reserved_pool: &PgPool) -> Self {
        Self {
            callers: Batch::new(reserved_pool, caller::load_callers),
            bundle_edits: Batch::new(pool, bundles::edits),
            reads: Lanes::new(|| Batch::new(pool, workloads::read_together)),
            create_rules: Batch::new(pool, workloads::load_rules_together),
            creates: Lanes::new(|| Batch::new(pool, workloads::create_together)),
            stops: Batch::new(pool, workloads::stop_together),
            events: Batch::new(pool, events::read_together),
        }
    }
}

type Transaction = sqlx::PgTransaction<'static>;

fn new_id<Id: From<RawId>>() -> Id {
    RawId::new(chrono::Utc::now().timestamp() as u32, rand::random()).into()
}

/// Converts an interval that Postgres gave in seconds. A negative one becomes zero.
fn seconds(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}
