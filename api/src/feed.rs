//! Tells open event streams when their organization has something new.

use std::{collections::HashSet, sync::Arc, time::Duration};

use berth_model::id::OrganizationId;
use berth_store::Store;
use tokio::sync::broadcast::{self, error::RecvError};

/// One cheap query per process, and only while a stream is open. A notification per event would
/// instead make every writer in the install queue for one lock when it commits.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
const RETRY_DELAY: Duration = Duration::from_secs(1);
const MOST_STREAMS: usize = 2_000;

pub struct Feed(broadcast::Sender<Arc<HashSet<OrganizationId>>>);

pub struct Listener(broadcast::Receiver<Arc<HashSet<OrganizationId>>>);

impl Feed {
    pub fn new() -> Self {
        Self(broadcast::Sender::new(16))
    }

    /// `None` if this process has as many streams as it takes.
    pub fn listen(&self) -> Option<Listener> {
        (self.0.receiver_count() < MOST_STREAMS).then(|| Listener(self.0.subscribe()))
    }

    pub async fn run(&self, store: &Store) {
        let mut announced = 0;
        loop {
            tokio::time::sleep(POLL_INTERVAL).await;
            if self.0.receiver_count() == 0 {
                continue;
            }
            match self.announce(store, announced).await {
                Ok(head) => announced = head,
                Err(error) => {
                    tracing::warn!(%error, "cannot look for new events");
                    tokio::time::sleep(RETRY_DELAY).await;
                }
            }
        }
    }

    async fn announce(&self, store: &Store, announced: i64) -> berth_store::Result<i64> {
        let head = store.sequence_events().await?;
        if head != announced {
            self.0
                .send(Arc::new(
                    store.organizations_with_events(announced).await?.into_iter().collect(),
                ))
                .ok();
        }
        Ok(head)
    }
}

impl Listener {
    /// Returns when the organization may have new events.
    pub async fn news_of(&mut self, organization: OrganizationId) {
        loop {
            match self.0.recv().await {
                Ok(organizations) if !organizations.contains(&organization) => {}
                Ok(_) | Err(RecvError::Lagged(_)) => return,
                Err(RecvError::Closed) => std::future::pending().await,
            }
        }
    }
}
