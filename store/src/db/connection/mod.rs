//! Connecting and migrating.

mod examine;
mod primary;
mod relay;

use std::{sync::Arc, time::Duration};

use apalis_postgres::PostgresStorage;
use berth_model::primitives::id::InstallId;
use sqlx::{
    ConnectOptions, Connection, PgConnection, PgPool,
    migrate::{MigrateError, Migrator},
    postgres::{PgConnectOptions, PgPoolOptions},
};
use tokio::sync::watch;

pub(crate) use self::primary::Primary;
pub use self::{
    examine::{DatabaseFacts, examine},
    primary::Timeline,
};
use self::{
    primary::{join_timeline, read_only, takes_writes},
    relay::Relay,
};
use crate::{Result, Store};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a request waits for a connection before it is told that the database is unavailable.
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(5);
/// API keys are checked on connections of their own, so that a flood of slow calls cannot keep its
/// sender from being identified and rate limited.
pub(crate) const RESERVED_CONNECTIONS: u32 = 2;
/// A connection that has just been used is not checked again.
const KNOWN_ALIVE: Duration = Duration::from_millis(250);

/// The migrations define functions with `BEGIN ATOMIC`.
const OLDEST_VERSION: i32 = 14;
/// What a process that is shutting down keeps of its pool: one to listen, and two for queries. The chart counts on it.
const CONNECTIONS_WHILE_DRAINING: u32 = 3;
const SHRINK_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error("cannot connect to Postgres: {0}")]
    Connect(#[from] sqlx::Error),
    #[error("cannot connect to Postgres: no answer within {CONNECT_TIMEOUT:?}")]
    Timeout,
    #[error("the database's encoding is {0}; create it with ENCODING 'UTF8'")]
    Encoding(String),
    #[error("the server is Postgres {0}; upgrade it to {OLDEST_VERSION} or later")]
    TooOld(i32),
    #[error("cannot migrate the database: {0}")]
    Migrate(#[from] MigrateError),
}

impl ConnectError {
    /// Whether Postgres may simply be starting or full, so that trying again can help.
    pub fn is_transient(&self) -> bool {
        const STARTING_UP: &str = "57P03";
        const TOO_MANY_CONNECTIONS: &str = "53300";
        match self {
            Self::Timeout | Self::Connect(sqlx::Error::Io(_)) => true,
            Self::Connect(sqlx::Error::Database(error)) => {
                matches!(error.code().as_deref(), Some(STARTING_UP | TOO_MANY_CONNECTIONS))
            }
            _ => false,
        }
    }
}

impl Store {
    /// Fails unless the database answers and takes writes.
    pub async fn check_ready(&self) -> Result<()> {
        let is_ready = takes_writes(&mut *self.reserved_pool.acquire().await?).await?;
        is_ready.then_some(()).ok_or_else(|| read_only().into())
    }

    /// It changes when the database may have gone back in time, before anything is read from the new timeline.
    pub fn timeline(&self) -> watch::Receiver<Timeline> {
        self.primary.timeline.subscribe()
    }

    /// Call this after a Tokio runtime that has used the store ends. A connection works only while the runtime
    /// that opened it does.
    pub fn retire_connections(&self) {
        self.primary.relay.retire_connections();
    }

    /// Keeps closing idle connections, and never returns. A server that is shutting down may stay for an hour, while its
    /// successor needs the room.
    pub async fn shed_connections(&self) {
        loop {
            for (pool, kept) in [(&self.pool, CONNECTIONS_WHILE_DRAINING), (&self.reserved_pool, 0)]
            {
                while pool.size() > kept
                    && let Some(idle) = pool.try_acquire()
                {
                    idle.close().await.ok();
                }
            }
            tokio::time::sleep(SHRINK_INTERVAL).await;
        }
    }

    pub async fn install_id(&self) -> Result<InstallId> {
        Ok(sqlx::query_scalar!("SELECT id FROM install").fetch_one(&self.pool).await?)
    }
}

/// Migrates the database, and starts the task that watches the primary.
pub(crate) async fn connect(url: &str) -> Result<Arc<Primary>, ConnectError> {
    let options = options(url)?;
    let timeline = watch::Sender::new(migrate(&options).await?);
    let relay = Relay::start(options).map_err(sqlx::Error::Io)?;
    let primary = Arc::new(Primary { relay, timeline });
    let monitored = Arc::clone(&primary);
    tokio::spawn(async move { monitored.monitor().await });
    Ok(primary)
}

fn options(url: &str) -> sqlx::Result<PgConnectOptions> {
    let options = url.parse::<PgConnectOptions>()?.disable_statement_logging();
    // PgBouncer refuses this parameter. It affects only floats as text, and sqlx reads them as binary.
    Ok(options.extra_float_digits(None))
}

pub(crate) fn pool(primary: &Arc<Primary>, max_connections: u32) -> PgPool {
    let (on_acquire, on_connect) = (Arc::clone(primary), Arc::clone(primary));
    PgPoolOptions::new()
        .max_connections(max_connections)
        .acquire_timeout(ACQUIRE_TIMEOUT)
        .test_before_acquire(false)
        .before_acquire(move |connection, state| {
            let is_closed = on_acquire.relay.has_closed_connection_of_age(state.age);
            Box::pin(async move {
                Ok(!is_closed && (state.idle_for < KNOWN_ALIVE || connection.ping().await.is_ok()))
            })
        })
        .after_connect(move |connection, _| {
            let primary = Arc::clone(&on_connect);
            Box::pin(async move { primary.prepare(connection).await })
        })
        .connect_lazy_with(primary.relay.options.clone())
}

async fn migrate(options: &PgConnectOptions) -> Result<Timeline, ConnectError> {
    let mut connection = connect_if_suitable(options).await?;
    for mut migrator in migrators() {
        // During an upgrade, a replica of the older release may restart on the newer schema.
        migrator.set_ignore_missing(true).run(&mut connection).await?;
    }
    let timeline = join_timeline(&mut connection, Timeline(0)).await?;
    connection.close().await?;
    Ok(timeline)
}

fn migrators() -> [Migrator; 2] {
    [PostgresStorage::migrations(), sqlx::migrate!()]
}

async fn connect_if_suitable(options: &PgConnectOptions) -> Result<PgConnection, ConnectError> {
    let connecting = tokio::time::timeout(CONNECT_TIMEOUT, options.connect());
    let mut connection = connecting.await.map_err(|_| ConnectError::Timeout)??;
    if !takes_writes(&mut connection).await? {
        return Err(read_only().into());
    }
    let server = sqlx::query!(
        r#"SELECT current_setting('server_encoding') AS "encoding!", current_setting('server_version_num')::int / 10000 AS "version!""#
    );
    let server = server.fetch_one(&mut connection).await?;
    if server.version < OLDEST_VERSION {
        return Err(ConnectError::TooOld(server.version));
    }
    if server.encoding != "UTF8" {
        return Err(ConnectError::Encoding(server.encoding));
    }
    Ok(connection)
}
