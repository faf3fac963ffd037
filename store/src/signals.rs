//! Notifications between processes. They carry nothing and may be lost, so listeners also poll.

use std::{sync::Arc, time::Duration};

use sqlx::{PgPool, postgres::PgListener};
use tokio::{sync::Notify, task::JoinHandle};

use crate::{Result, Store, Transaction};

const RECONNECT_DELAY: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug)]
pub enum Signal {
    /// The scheduler has news. A trigger on reservations sends it too.
    Admission,
    /// Gateways have something to forget.
    Routes,
}

impl Signal {
    fn channel(self) -> &'static str {
        match self {
            Self::Admission => "berth_admission",
            Self::Routes => "berth_routes",
        }
    }

    /// Delivered when the transaction commits.
    pub(crate) async fn send(self, tx: &mut Transaction) -> Result<()> {
        sqlx::query!("SELECT FROM pg_notify($1, '')", self.channel()).execute(&mut **tx).await?;
        Ok(())
    }
}

/// Holds one of the pool's connections until it is dropped.
pub struct Subscription {
    arrived: Arc<Notify>,
    listener: JoinHandle<()>,
}

impl Store {
    pub fn subscribe(&self, signal: Signal) -> Subscription {
        let (pool, arrived) = (self.pool.clone(), Arc::new(Notify::new()));
        let notify = Arc::clone(&arrived);
        let listener = tokio::spawn(async move {
            loop {
                if let Err(error) = listen(&pool, signal, &notify).await {
                    tracing::debug!(%error, ?signal, "cannot listen for notifications");
                }
                tokio::time::sleep(RECONNECT_DELAY).await;
            }
        });
        Subscription { arrived, listener }
    }
}

async fn listen(pool: &PgPool, signal: Signal, arrived: &Notify) -> sqlx::Result<()> {
    let mut listener = PgListener::connect_with(pool).await?;
    listener.listen(signal.channel()).await?;
    loop {
        // The first round stands for whatever was sent while nobody listened.
        arrived.notify_one();
        listener.try_recv().await?;
    }
}

impl Subscription {
    /// Returns when a signal has arrived since the last call, or after `patience`.
    pub async fn wait(&self, patience: Duration) {
        tokio::time::timeout(patience, self.arrived.notified()).await.ok();
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        self.listener.abort();
    }
}
