//! Reads and writes the table of configuration documents.

use berth_model::{
    admission::queueing::{DocumentKey, DocumentKind, DocumentSpec, quotas},
    decode::Dialect,
    observability::audit::{AuditAction, AuditSubject},
    primitives::id::OrganizationId,
};
use serde_json::{Value, json};
use sqlx::{PgConnection, types::Json};

use crate::{Result, Transaction, access::caller::Caller, outbox::audit::Audit};

/// Loads all documents of these kinds. Bundles are in a table of their own.
pub(crate) async fn documents(
    db: &mut PgConnection,
    kinds: &[DocumentKind],
) -> Result<Vec<(DocumentKey, DocumentSpec)>> {
    let rows = sqlx::query!(
        "SELECT kind, organization_id, name, spec FROM documents WHERE kind = ANY($1)",
        kinds as _,
    );
    let documents = rows.try_map(|row| {
        // A newer release may have added fields.
        let spec = DocumentSpec::decode(row.kind, &row.spec, Dialect::FOREIGN)
            .map_err(|fault| sqlx::Error::Decode(fault.into()))?;
        Ok((
            DocumentKey { kind: row.kind, organization: row.organization_id, name: row.name },
            spec,
        ))
    });
    Ok(documents.fetch_all(db).await?)
}

pub(crate) async fn write(
    tx: &mut Transaction,
    author: &Caller,
    key: &DocumentKey,
    (before, after): (Option<&DocumentSpec>, Option<&DocumentSpec>),
    details: Value,
) -> Result<()> {
    let nominal = |spec: Option<&DocumentSpec>, sign: &str| {
        let Some(DocumentSpec::ClusterQueue(queue)) = spec else { return Vec::new() };
        let changes = quotas(&queue.resource_groups).map(|(flavor, quota)| {
            let change = format!("{sign}{}e-3", quota.nominal_quota.total().thousandths());
            json!({"flavor": flavor, "resource": quota.name, "change": change})
        });
        changes.collect()
    };
    sqlx::query!(
        "WITH history AS (
             INSERT INTO quota_changes (queue, flavor, resource, change)
             SELECT $3, flavor, resource, sum(change) FROM jsonb_to_recordset($5) AS q (flavor text, resource text, change numeric)
             GROUP BY flavor, resource HAVING sum(change) <> 0
         ), removed AS (
             DELETE FROM documents WHERE $4::jsonb IS NULL AND kind = $1 AND name = $3 AND organization_id IS NOT DISTINCT FROM $2
         )
         INSERT INTO documents (kind, organization_id, name, spec) SELECT $1, $2, $3, $4 WHERE $4 IS NOT NULL
         ON CONFLICT (kind, name, coalesce(organization_id, '')) DO UPDATE SET spec = excluded.spec",
        key.kind,
        key.organization.as_ref().map(OrganizationId::as_str),
        key.name,
        after.map(Json) as _,
        json!([nominal(before, "-"), nominal(after, "")].concat()),
    )
    .execute(&mut **tx)
    .await?;
    record_prices(tx, &key.name, (before, after)).await?;
    let (action, details) = match (before, after) {
        (None, _) => (AuditAction::Create, json!({"spec": after})),
        (_, None) => (AuditAction::Delete, details),
        _ => (AuditAction::Update, details),
    };
    Audit::new(action, AuditSubject::ConfigDocument, label(key))
        .details(details)
        .record_in(tx, key.organization, Some(author))
        .await
}

/// Keeps the history of a flavor's prices, from which the cost of past usage is computed.
async fn record_prices(
    tx: &mut Transaction,
    name: &str,
    (before, after): (Option<&DocumentSpec>, Option<&DocumentSpec>),
) -> Result<()> {
    let [before, after] = [before, after].map(|spec| match spec {
        Some(DocumentSpec::Flavor(flavor)) => flavor.price_per_hour,
        _ => None,
    });
    if before != after {
        sqlx::query!(
            "WITH ended AS (UPDATE flavor_prices SET until = statement_timestamp() WHERE flavor = $1 AND until = 'infinity')
             INSERT INTO flavor_prices (flavor, prices, since) SELECT $1, $2, statement_timestamp() WHERE $2::jsonb IS NOT NULL",
            name,
            after.map(Json) as _,
        )
        .execute(&mut **tx)
        .await?;
    }
    Ok(())
}

pub(crate) fn label(key: &DocumentKey) -> String {
    match key.organization {
        Some(organization) => format!("{}/{organization}/{}", key.kind, key.name),
        None => format!("{}/{}", key.kind, key.name),
    }
}
