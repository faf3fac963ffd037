//! Tells open event streams when their organization has something new.

use std::{collections::HashSet, num::NonZeroU32, sync::Arc, time::Duration};

use berth_auth::{Capacity, Overload, Seat};
use berth_model::id::OrganizationId;
use berth_store::Store;
use tokio::sync::broadcast::{self, error::RecvError};

/// One cheap query per process, and only while a stream is open. A notification per event would
/// instead make every writer in the install queue for one lock when it commits.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// While events keep coming.
const BUSY_INTERVAL: Duration = Duration::from_millis(10);
const RETRY_DELAY: Duration = Duration::from_secs(1);
const MOST_STREAMS: NonZeroU32 = NonZeroU32::new(4_000).unwrap();

pub struct Feed {
    news: broadcast::Sender<Arc<HashSet<OrganizationId>>>,
    streams: Capacity,
}

pub struct Listener {
    news: broadcast::Receiver<Arc<HashSet<OrganizationId>>>,
    organization: OrganizationId,
    _seat: Seat,
}

impl Feed {
    pub fn new() -> Self {
        Self { news: broadcast::Sender::new(16), streams: Capacity::new(MOST_STREAMS) }
    }

    pub fn listen(&self, organization: OrganizationId) -> Result<Listener, Overload> {
        let mut seat = self.streams.enter()?;
        seat.charge(organization)?;
        Ok(Listener { news: self.news.subscribe(), organization, _seat: seat })
    }

    pub async fn run(&self, store: &Store) {
        let (mut announced, mut pause) = (0, POLL_INTERVAL);
        loop {
            tokio::time::sleep(pause).await;
            pause = POLL_INTERVAL.min(pause * 2);
            if self.news.receiver_count() == 0 {
                continue;
            }
            match self.announce(store, announced).await {
                Ok(head) if head == announced => {}
                Ok(head) => (announced, pause) = (head, BUSY_INTERVAL),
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
            self.news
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
    pub async fn news(&mut self) {
        loop {
            match self.news.recv().await {
                Ok(organizations) if !organizations.contains(&self.organization) => {}
                Ok(_) | Err(RecvError::Lagged(_)) => return,
                Err(RecvError::Closed) => std::future::pending().await,
            }
        }
    }
}
