use berth_model::{
    event::{Event, EventDetails, EventType},
    id::{EventId, ProtonId, UserId, WorkloadId},
    page::{Slice, Window},
};
use sqlx::types::Json;

use crate::{Caller, Result, Store, Transaction, new_id, workloads};

impl Store {
    /// Newest first.
    pub async fn events(
        &self,
        caller: &Caller,
        workload: WorkloadId,
        window: Window,
    ) -> Result<Slice<Event>> {
        let mut db = self.pool.acquire().await?;
        workloads::ensure_visible(&mut db, caller, workload).await?;
        let total = sqlx::query_scalar!(
            r#"SELECT count(*) AS "total!" FROM events WHERE workload_id = $1"#,
            workload.as_str()
        )
        .fetch_one(&mut *db)
        .await?;
        let events = sqlx::query!(
            "SELECT id, type AS kind, actor_id, details, created_at FROM events
             WHERE workload_id = $1 ORDER BY position DESC OFFSET $2 LIMIT $3",
            workload.as_str(),
            i64::from(window.offset),
            i64::from(window.limit),
        )
        .map(|row| Event {
            id: row.id,
            workload_id: workload,
            timestamp: row.created_at,
            event_type: row.kind,
            actor_id: row.actor_id,
            details: row.details.0,
        });
        Ok(Slice { items: events.fetch_all(&mut *db).await?, total: total.unsigned_abs() })
    }
}

#[must_use]
pub(crate) struct NewEvent {
    kind: EventType,
    actor: Option<UserId>,
    details: EventDetails,
}

impl NewEvent {
    pub fn new(kind: EventType, proton: ProtonId, message: &str) -> Self {
        Self {
            kind,
            actor: None,
            details: EventDetails { message: message.into(), reason: None, proton_id: proton },
        }
    }

    pub fn by(self, actor: UserId) -> Self {
        Self { actor: Some(actor), ..self }
    }

    pub fn because(mut self, reason: &str) -> Self {
        self.details.reason = Some(reason.into());
        self
    }

    pub async fn record(self, tx: &mut Transaction) -> Result<()> {
        let id: EventId = new_id();
        sqlx::query!(
            "INSERT INTO events (id, workload_id, type, actor_id, details)
             SELECT $1, workload_id, $3, $4, $5 FROM protons WHERE id = $2",
            id.as_str(),
            self.details.proton_id.as_str(),
            self.kind,
            self.actor.as_ref().map(UserId::as_str),
            Json(&self.details) as _,
        )
        .execute(&mut **tx)
        .await?;
        Ok(())
    }
}
