//! Hands the messages that are due to the worker that sends them, and records each attempt.

use berth_model::{
    oversight::webhook::{WebhookPolicy, retry_delay},
    primitives::id::{DeliveryId, WebhookId},
};
use serde::{Deserialize, Serialize};
use url::Url;

use super::policies;
use crate::{Result, Store};

/// Both fields are secret, so this type has no `Debug`.
#[derive(Serialize, Deserialize)]
pub struct Destination {
    pub url: Url,
    pub key: [u8; 32],
}

pub struct DueDelivery {
    pub id: DeliveryId,
    pub body: String,
    /// Where to send it, or why it cannot be sent now.
    pub destination: Result<Destination, String>,
    attempts: u32,
}

impl Store {
    pub async fn webhooks_with_due_deliveries(&self) -> Result<Vec<WebhookId>> {
        let due = sqlx::query_scalar!(
            "SELECT id FROM webhooks w WHERE (SELECT min(next_at) FROM webhook_deliveries WHERE webhook_id = w.id) <= now()",
        );
        Ok(due.fetch_all(&self.pool).await?)
    }

    pub async fn next_delivery(&self, webhook: WebhookId) -> Result<Option<DueDelivery>> {
        let row = sqlx::query!(
            "SELECT d.id, d.body, d.attempts, w.sealed FROM webhook_deliveries d JOIN webhooks w ON w.id = d.webhook_id
             WHERE w.id = $1 AND d.next_at <= now() ORDER BY d.next_at, d.created_at LIMIT 1",
            webhook.as_str(),
        );
        let Some(row) = row.fetch_optional(&self.pool).await? else { return Ok(None) };
        let policy: WebhookPolicy = policies::load(&self.pool).await?;
        let destination = match self.keyring.open::<Destination>(webhook.as_str(), &row.sealed) {
            Ok(destination) if policy.allows(&destination.url) => Ok(destination),
            Ok(_) => Err("A platform admin no longer allows the address.".into()),
            Err(error) => Err(error.to_string()),
        };
        Ok(Some(DueDelivery {
            id: row.id,
            body: row.body,
            destination,
            attempts: row.attempts.unsigned_abs(),
        }))
    }

    /// Does nothing if another worker has recorded this attempt, as can happen when the leader changes.
    pub async fn record_attempt(
        &self,
        delivery: &DueDelivery,
        failure: Option<&str>,
    ) -> Result<()> {
        sqlx::query!(
            "UPDATE webhook_deliveries SET attempts = attempts + 1, failure = $3, next_at = now() + make_interval(secs => $4)
             WHERE id = $1 AND attempts = $2",
            delivery.id.as_str(),
            delivery.attempts.cast_signed(),
            failure,
            failure.and(retry_delay(delivery.attempts)).map(|delay| delay.as_secs_f64()),
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }
}
