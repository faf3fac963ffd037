//! Connecting and migrating.

use std::{sync::Arc, time::Duration};

use apalis_postgres::PostgresStorage;
use berth_model::id::InstallId;
use sqlx::{
    ConnectOptions, Connection, Executor, PgPool,
    migrate::MigrateError,
    postgres::{PgConnectOptions, PgPoolOptions},
};

use crate::{Batches, Keyring, Result, Store};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a request waits for a connection before it is told that the database is unavailable.
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(5);
/// A process that freezes inside a transaction must not hold its row locks against the others. The rest
/// suits short queries on rows that are in memory.
const SESSION_SETTINGS: &str = "SET idle_in_transaction_session_timeout = '10s';
    SET statement_timeout = '30s'; SET jit = off; SET random_page_cost = 1.1;
    SELECT set_config(name, 'lz4', false) FROM pg_settings WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)";
/// Apart from the others, so that a flood of slow calls cannot keep its sender from being found out.
const KEY_CONNECTIONS: u32 = 2;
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
    /// Whether Postgres may just not be up yet.
    pub fn may_pass(&self) -> bool {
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
    /// Connects and brings the schema up to date. Any number of processes may do so at once.
    pub async fn open(
        url: &str,
        max_connections: u32,
        keyring: Arc<Keyring>,
    ) -> Result<Self, ConnectError> {
        let options = url.parse::<PgConnectOptions>()?.disable_statement_logging();
        migrate(&options).await?;
        let (for_keys, pool) =
            (pool(options.clone(), KEY_CONNECTIONS), pool(options, max_connections));
        Ok(Self {
            batches: Arc::new(Batches::new(&pool, &for_keys)),
            turns: Arc::default(),
            pool,
            keyring,
        })
    }

    /// Also serves to check that the database answers.
    pub async fn install_id(&self) -> Result<InstallId> {
        Ok(sqlx::query_scalar!("SELECT id FROM install").fetch_one(&self.pool).await?)
    }
}

fn pool(options: PgConnectOptions, max_connections: u32) -> PgPool {
    PgPoolOptions::new()
        .max_connections(max_connections)
        .acquire_timeout(ACQUIRE_TIMEOUT)
        .test_before_acquire(false)
        .before_acquire(|connection, state| {
            Box::pin(
                async move { Ok(state.idle_for < KNOWN_ALIVE || connection.ping().await.is_ok()) },
            )
        })
        .after_connect(|connection, _| {
            Box::pin(async { connection.execute(SESSION_SETTINGS).await.map(drop) })
        })
        .connect_lazy_with(options)
}

async fn migrate(options: &PgConnectOptions) -> Result<(), ConnectError> {
    let connecting = tokio::time::timeout(CONNECT_TIMEOUT, options.connect());
    let mut connection = connecting.await.map_err(|_| ConnectError::Timeout)??;
    let encoding =
        sqlx::query_scalar!(r#"SELECT current_setting('server_encoding') AS "encoding!""#)
            .fetch_one(&mut connection)
            .await?;
    if encoding != "UTF8" {
        return Err(ConnectError::Encoding(encoding));
    }
    for mut migrator in [PostgresStorage::migrations(), sqlx::migrate!("../migrations")] {
        // During an upgrade, a replica of the older release may restart on the newer schema.
        migrator.set_ignore_missing(true).run(&mut connection).await?;
    }
    Ok(connection.close().await?)
}
