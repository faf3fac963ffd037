//! Queues messages for webhooks. A message commits together with the change that it tells of.

use berth_model::{oversight::webhook::Notice, primitives::id::OrganizationId};
use serde_json::json;

use crate::{Result, Transaction};

/// Tells the webhooks of each notice's organizations, and those of the platform.
pub(crate) async fn announce(
    tx: &mut Transaction,
    notices: &[(Vec<OrganizationId>, Notice)],
) -> Result<()> {
    if notices.is_empty() {
        return Ok(());
    }
    let topics = Vec::from_iter(notices.iter().map(|(_, notice)| notice.topic));
    let audiences = Vec::from_iter(notices.iter().map(|(organizations, _)| json!(organizations)));
    let [bodies, platform_bodies] = [false, true].map(|is_for_platform| {
        Vec::from_iter(notices.iter().map(|(_, notice)| notice.body(is_for_platform)))
    });
    // The lock passes over a webhook that is being deleted, whose foreign key would fail the whole transaction.
    sqlx::query!(
        "INSERT INTO webhook_deliveries (webhook_id, topic, body)
         SELECT w.id, topic, CASE WHEN w.organization_id IS NULL THEN platform_body ELSE body END
         FROM unnest($1::webhook_topic[], $2::jsonb[], $3::text[], $4::text[]) AS notice (topic, audience, body, platform_body)
         JOIN webhooks w ON (w.organization_id IS NULL OR audience ? w.organization_id) AND (w.topics = '{}' OR topic = ANY(w.topics))
         FOR KEY SHARE OF w",
        &topics as _,
        &audiences,
        &bodies,
        &platform_bodies,
    )
    .execute(&mut **tx)
    .await?;
    Ok(())
}
