//! Connecting and migrating.

mod primary;
mod relay;

use std::{sync::Arc, time::Duration};

use apalis_postgres::PostgresStorage;
use berth_model::primitives::id::InstallId;
use sqlx::{
    ConnectOptions, Connection, PgPool,
    migrate::MigrateError,
    postgres::{PgConnectOptions, PgPoolOptions},
};
use tokio::sync::watch;

pub(crate) use self::primary::Primary;
pub use self::primary::Timeline;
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

#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error("cannot connect to Postgres: {0}")]
    Connect(#[from] sqlx::Error),
    #[error("cannot connect to Postgres: no answer within {CONNECT_TIMEOUT:?}")]
    Timeout,
    #[error("the database's encoding is {0}; create it with ENCODING 'UTF8'")]
    Encoding(String),
    #[error("cannot migrate the database: {0}")]
    Migrate(#[from] MigrateError),
}

impl ConnectError {
    /// Whether Postgres may simply not be up yet, so that trying again can help.
    pub fn is_transient(&self) -> bool {
        const STARTING_UP: &str = "57P03";
        match self {
            Self::Timeout | Self::Connect(sqlx::Error::Io(_)) => true,
            Self::Connect(sqlx::Error::Database(error)) => {
                error.code().as_deref() == Some(STARTING_UP)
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

    pub async fn install_id(&self) -> Result<InstallId> {
        Ok(sqlx::query_scalar!("SELECT id FROM install").fetch_one(&self.pool).await?)
    }
}

/// Migrates the database, and starts the task that watches the primary.
pub(crate) async fn connect(url: &str) -> Result<Arc<Primary>, ConnectError> {
    let options = url.parse::<PgConnectOptions>()?.disable_statement_logging();
    // PgBouncer refuses this parameter. It affects only floats as text, and sqlx reads them as binary.
    let options = options.extra_float_digits(None);
    let timeline = watch::Sender::new(migrate(&options).await?);
    let relay = Relay::start(options).map_err(sqlx::Error::Io)?;
    let primary = Arc::new(Primary { relay, timeline });
    let monitored = Arc::clone(&primary);
    tokio::spawn(async move { monitored.monitor().await });
    Ok(primary)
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
    let connecting = tokio::time::timeout(CONNECT_TIMEOUT, options.connect());
    let mut connection = connecting.await.map_err(|_| ConnectError::Timeout)??;
    if !takes_writes(&mut connection).await? {
        return Err(read_only().into());
    }
    let encoding =
        sqlx::query_scalar!(r#"SELECT current_setting('server_encoding') AS "encoding!""#)
            .fetch_one(&mut connection)
            .await?;
    if encoding != "UTF8" {
        return Err(ConnectError::Encoding(encoding));
    }
    for mut migrator in [PostgresStorage::migrations(), sqlx::migrate!()] {
        // During an upgrade, a replica of the older release may restart on the newer schema.
        migrator.set_ignore_missing(true).run(&mut connection).await?;
    }
    let timeline = join_timeline(&mut connection, Timeline(0)).await?;
    connection.close().await?;
    Ok(timeline)
}
