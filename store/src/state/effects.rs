//! Writes the [`Effects`](berth_lifecycle::Effects) on the audit trail, webhooks, usage records, keys and stale copies.

use std::ops::Range;

use berth_lifecycle::UsageCorrection;
use berth_model::{observability::audit::AuditSubject, primitives::id::ReservationId};
use chrono::{DateTime, Utc};
use itertools::Itertools;

use super::WorkloadChange;
use crate::{
    Result, Transaction,
    outbox::{
        audit::{self, Audit, AuditRow},
        notices,
    },
};

pub(super) async fn record(
    tx: &mut Transaction,
    changes: &[WorkloadChange],
    now: DateTime<Utc>,
) -> Result<()> {
    insert_audit_entries(tx, changes).await?;
    announce_events(tx, changes, now).await?;
    insert_stale_copies(tx, changes).await?;
    revoke_api_keys(tx, changes).await
}

async fn insert_audit_entries(tx: &mut Transaction, changes: &[WorkloadChange]) -> Result<()> {
    let rows = changes.iter().flat_map(|WorkloadChange { current, effects, .. }| {
        effects.audit.iter().map(|entry| AuditRow {
            audit: Audit::new(entry.action, AuditSubject::Workload, current.id)
                .details(entry.details.clone()),
            organization: Some(current.organization),
            actor: entry.actor.clone(),
        })
    });
    audit::insert(tx, &rows.collect_vec()).await
}

async fn announce_events(
    tx: &mut Transaction,
    changes: &[WorkloadChange],
    now: DateTime<Utc>,
) -> Result<()> {
    let notices = changes.iter().flat_map(|WorkloadChange { current, effects, .. }| {
        effects.events.iter().filter_map(move |event| {
            Some((vec![current.organization], current.notice_of(event, now)?))
        })
    });
    notices::announce(tx, &notices.collect_vec()).await
}

async fn insert_stale_copies(tx: &mut Transaction, changes: &[WorkloadChange]) -> Result<()> {
    for WorkloadChange { current, effects, .. } in changes {
        for copy in &effects.stale_copies {
            sqlx::query!(
                "INSERT INTO stale_copies (cluster, workload_id, namespace, deployment, may_have_pods)
                 SELECT cluster, $3, name, $4, $5 FROM namespaces WHERE organization_id = $1 AND cluster = $2
                 ON CONFLICT (cluster, deployment) DO UPDATE SET may_have_pods = excluded.may_have_pods",
                current.organization.as_str(),
                &*copy.cluster,
                current.id.as_str(),
                copy.deployment,
                copy.may_have_pods,
            )
            .execute(&mut **tx)
            .await?;
        }
    }
    Ok(())
}

async fn revoke_api_keys(tx: &mut Transaction, changes: &[WorkloadChange]) -> Result<()> {
    let revoked = changes.iter().filter(|WorkloadChange { stored, current, .. }| {
        stored.as_ref().is_some_and(|stored| stored.has_api_key) && !current.has_api_key
    });
    let workloads = revoked.map(|change| change.current.id.as_str()).collect_vec();
    if !workloads.is_empty() {
        sqlx::query!("DELETE FROM api_keys WHERE workload_id = ANY($1)", &workloads as &[&str])
            .execute(&mut **tx)
            .await?;
    }
    Ok(())
}

pub(super) async fn correct_usage(tx: &mut Transaction, changes: &[WorkloadChange]) -> Result<()> {
    let corrections = changes.iter().flat_map(|change| &change.effects.usage).collect_vec();
    for correction in corrections {
        match correction {
            UsageCorrection::ChargeOnly(id, period) => charge_only(tx, *id, period).await?,
            UsageCorrection::Resume(id) => resume_charging(tx, *id).await?,
        }
    }
    Ok(())
}

/// Kubernetes rounds times down, so the last second counts whole.
async fn charge_only(
    tx: &mut Transaction,
    reservation: ReservationId,
    period: &Range<DateTime<Utc>>,
) -> Result<()> {
    sqlx::query!(
        "UPDATE usage_records
         SET started_at = least(greatest(started_at, $2), now()),
             ended_at = least(greatest(started_at, $2, $3::timestamptz + '1 s'), now())
         WHERE reservation_id = $1 AND ended_at IS NULL",
        reservation.as_str(),
        period.start,
        period.end,
    )
    .execute(&mut **tx)
    .await?;
    Ok(())
}

/// Copies the reservation's last usage record, unless that is still open.
async fn resume_charging(tx: &mut Transaction, reservation: ReservationId) -> Result<()> {
    sqlx::query!(
        "INSERT INTO usage_records
         SELECT reservation_id, workload_id, organization_id, organization_name, user_id, username, cluster, queue,
                flavors, pods, requests, now(), NULL, extra_requests, named_queue
         FROM usage_records
         WHERE reservation_id = $1 AND coalesce(ended_at, 'infinity') >= (SELECT state_since FROM reservations WHERE id = $1)
         ORDER BY started_at DESC LIMIT 1
         ON CONFLICT (reservation_id) WHERE ended_at IS NULL DO NOTHING",
        reservation.as_str(),
    )
    .execute(&mut **tx)
    .await?;
    Ok(())
}
