//! Creates, lists and deletes webhooks. An organization's admins manage its own, and platform admins those that hear
//! of all organizations.

use base64::{Engine, prelude::BASE64_STANDARD};
use berth_model::{
    api::{
        fault::Faults,
        page::{Slice, Window},
    },
    observability::audit::{AuditAction, AuditSubject},
    oversight::webhook::{
        DeliveryStatus, MAX_WEBHOOKS, Notice, Webhook, WebhookDelivery, WebhookInput, WebhookTopic,
    },
    primitives::id::{DeliveryId, WebhookId},
};
use serde_json::json;
use sqlx::PgConnection;

use super::{deliveries::Destination, policies};
use crate::{Error, Result, Store, access::caller::Caller, new_id, outbox::audit::Audit};

const NOT_FOUND: Error = Error::NotFound("webhook");
const ACTION: &str = "manage webhooks";

impl Store {
    pub async fn create_webhook(&self, caller: &Caller, input: &WebhookInput) -> Result<Webhook> {
        match input.all_organizations {
            true => drop(caller.clone().into_platform_admin()?),
            false => caller.require_admin(ACTION)?,
        }
        let mut tx = self.begin_for(caller).await?;
        let policy = policies::load(&mut *tx).await?;
        Faults::collect(|faults| input.check(&policy, faults))?;
        let (id, owner) =
            (new_id::<WebhookId>(), (!input.all_organizations).then_some(caller.organization));
        let destination = Destination { url: input.url.clone(), key: rand::random() };
        let inserted = sqlx::query!(
            "INSERT INTO webhooks (id, organization_id, name, origin, sealed, topics) SELECT $1, $2, $3, $4, $5, $6
             WHERE (SELECT count(*) FROM webhooks WHERE organization_id IS NOT DISTINCT FROM $2) < $7",
            id.as_str(),
            owner.as_ref().map(|owner| owner.as_str()),
            input.name.as_str(),
            input.url.origin().ascii_serialization(),
            self.keyring.seal(id.as_str(), &destination)?,
            &input.topics as _,
            MAX_WEBHOOKS,
        );
        if inserted.execute(&mut *tx).await?.rows_affected() == 0 {
            return Err(Error::Forbidden(format!(
                "There are already {MAX_WEBHOOKS} webhooks, which is the limit."
            )));
        }
        let webhook = load_one(&mut tx, caller, id).await?;
        let audit =
            Audit::new(AuditAction::Create, AuditSubject::Webhook, id).details(json!(webhook));
        audit.record_in(&mut tx, owner, Some(caller)).await?;
        tx.commit().await?;
        Ok(Webhook {
            secret: Some(format!("whsec_{}", BASE64_STANDARD.encode(destination.key))),
            ..webhook
        })
    }

    pub async fn webhooks(&self, caller: &Caller, window: Window) -> Result<Slice<Webhook>> {
        Ok(window.cut(load(&mut *self.connect_for(caller).await?, caller).await?))
    }

    pub async fn delete_webhook(&self, caller: &Caller, id: WebhookId) -> Result<()> {
        let mut tx = self.begin_for(caller).await?;
        let webhook = load_one(&mut tx, caller, id).await?;
        sqlx::query!("DELETE FROM webhooks WHERE id = $1", id.as_str()).execute(&mut *tx).await?;
        let audit = Audit::new(AuditAction::Delete, AuditSubject::Webhook, id)
            .details(json!({"name": webhook.name}));
        audit
            .record_in(
                &mut tx,
                (!webhook.all_organizations).then_some(caller.organization),
                Some(caller),
            )
            .await?;
        Ok(tx.commit().await?)
    }

    /// Queues a message for this webhook alone, whatever its topics are.
    pub async fn ping_webhook(&self, caller: &Caller, id: WebhookId) -> Result<WebhookDelivery> {
        let mut tx = self.begin_for(caller).await?;
        load_one(&mut tx, caller, id).await?;
        let (subject, message) =
            (json!({"webhookId": id}), "This is a test of the webhook.".into());
        let notice =
            Notice { topic: WebhookTopic::Ping, time: chrono::Utc::now(), subject, message };
        let delivery = sqlx::query_scalar!(
            "INSERT INTO webhook_deliveries (webhook_id, topic, body) VALUES ($1, 'ping', $2) RETURNING id",
            id.as_str(),
            notice.body(false),
        );
        let delivery = delivery.fetch_one(&mut *tx).await?;
        let delivery =
            deliveries(&mut tx, id, Some(delivery), Window::FIRST).await?.pop().ok_or(NOT_FOUND)?;
        tx.commit().await?;
        Ok(delivery)
    }

    /// Newest first.
    pub async fn webhook_deliveries(
        &self,
        caller: &Caller,
        id: WebhookId,
        window: Window,
    ) -> Result<Slice<WebhookDelivery>> {
        let mut db = self.connect_for(caller).await?;
        load_one(&mut db, caller, id).await?;
        let total = sqlx::query_scalar!(
            r#"SELECT count(*) AS "total!" FROM webhook_deliveries WHERE webhook_id = $1"#,
            id.as_str()
        );
        let total = total.fetch_one(&mut *db).await?.unsigned_abs();
        Ok(Slice { items: deliveries(&mut db, id, None, window).await?, total })
    }
}

async fn load_one(db: &mut PgConnection, caller: &Caller, id: WebhookId) -> Result<Webhook> {
    load(db, caller).await?.into_iter().find(|webhook| webhook.id == id).ok_or(NOT_FOUND)
}

async fn load(db: &mut PgConnection, caller: &Caller) -> Result<Vec<Webhook>> {
    let own = caller.require_admin(ACTION).map(|()| caller.organization.as_str());
    let own = if caller.is_platform_admin { own.ok() } else { Some(own?) };
    let webhooks = sqlx::query_as!(
        Webhook,
        r#"SELECT id, name, origin, topics AS "topics: Vec<WebhookTopic>", organization_id IS NULL AS "all_organizations!",
                  (SELECT failure FROM webhook_deliveries WHERE webhook_id = w.id ORDER BY created_at DESC LIMIT 1),
                  NULL AS secret, created_at
           FROM webhooks w WHERE organization_id = $1 OR (organization_id IS NULL AND $2) ORDER BY created_at DESC, id DESC"#,
        own,
        caller.is_platform_admin,
    );
    Ok(webhooks.fetch_all(db).await?)
}

async fn deliveries(
    db: &mut PgConnection,
    webhook: WebhookId,
    only: Option<DeliveryId>,
    window: Window,
) -> Result<Vec<WebhookDelivery>> {
    let rows = sqlx::query!(
        "SELECT id, topic, attempts, failure, next_at, created_at FROM webhook_deliveries
         WHERE webhook_id = $1 AND ($2::text IS NULL OR id = $2) ORDER BY created_at DESC OFFSET $3 LIMIT $4",
        webhook.as_str(),
        only.as_ref().map(DeliveryId::as_str),
        i64::from(window.offset),
        i64::from(window.limit),
    );
    let deliveries = rows.map(|row| WebhookDelivery {
        id: row.id,
        topic: row.topic,
        status: match (row.next_at, &row.failure) {
            (Some(_), _) => DeliveryStatus::Pending,
            (None, Some(_)) => DeliveryStatus::Failed,
            (None, None) => DeliveryStatus::Delivered,
        },
        attempts: row.attempts.unsigned_abs(),
        failure: row.failure,
        next_attempt_at: row.next_at,
        created_at: row.created_at,
    });
    Ok(deliveries.fetch_all(db).await?)
}
