//! What the scheduler reads, and how its rulings are committed.

use std::time::Duration;

use berth_model::{
    admission::{ClusterState, Reason},
    event::EventType,
    id::{ProtonId, ReservationId, WorkloadId},
    proton::{ProtonSpec, Site},
    status::{Verdict, WorkloadStatus},
};
use sqlx::types::Json;

use crate::{
    Result, Signal, Store, Subject, Transaction,
    events::NewEvent,
    protons::set_status,
    reservations::{raise_generation, verdict},
    wakeups, workloads,
};

/// A reservation that waits for the scheduler.
#[derive(Debug)]
pub struct Pending {
    pub reservation: ReservationId,
    pub proton: ProtonId,
    pub site: Site,
    pub spec: ProtonSpec,
    pub count: u32,
    pub allows_root_images: bool,
    pub reasons: Vec<Reason>,
}

#[derive(Debug)]
pub enum Ruling {
    Admit {
        /// The proton keeps it until it is stopped, unless it joins a Deployment that already has one.
        template: serde_json::Value,
        /// How long it may run while its artifact is a draft.
        draft_lifetime: Option<Duration>,
    },
    Wait(Reason),
}

impl Store {
    pub async fn cluster_state(&self) -> Result<Option<ClusterState>> {
        let state = sqlx::query_scalar!("SELECT state FROM clusters").fetch_one(&self.pool).await?;
        Ok(state.map(|state| state.0))
    }

    pub async fn set_cluster_state(&self, state: &ClusterState) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        let changed = sqlx::query!(
            "UPDATE clusters SET state = $1 WHERE state IS DISTINCT FROM $1",
            Json(state) as _
        )
        .execute(&mut *tx)
        .await?;
        if changed.rows_affected() > 0 {
            Signal::Admission.send(&mut tx).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Oldest first.
    pub async fn pending_reservations(&self) -> Result<Vec<Pending>> {
        let pending = sqlx::query!(
            "SELECT r.id, r.proton_id, r.count, r.reasons, p.workload_id, p.deployment, p.spec,
                    n.name AS namespace, o.allow_root_images
             FROM reservations r
             JOIN protons p ON p.id = r.proton_id
             JOIN workloads w ON w.id = p.workload_id
             JOIN organizations o ON o.id = w.organization_id
             JOIN namespaces n ON n.organization_id = o.id AND n.cluster = r.cluster
             WHERE r.state = 'pending' ORDER BY r.created_at",
        )
        .map(|row| Pending {
            reservation: row.id,
            proton: row.proton_id,
            site: Site {
                workload: row.workload_id,
                namespace: row.namespace,
                deployment: row.deployment,
            },
            spec: row.spec.0,
            count: row.count.unsigned_abs(),
            allows_root_images: row.allow_root_images,
            reasons: row.reasons.0,
        });
        Ok(pending.fetch_all(&self.pool).await?)
    }

    /// Commits rulings together. One on a reservation that is no longer pending is dropped.
    pub async fn record_rulings(&self, rulings: &[(&Pending, Ruling)]) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        let ids: Vec<WorkloadId> =
            rulings.iter().map(|(pending, _)| pending.site.workload).collect();
        workloads::lock_all(&mut tx, &ids).await?;
        for (pending, ruling) in rulings {
            match ruling {
                Ruling::Admit { template, draft_lifetime } => {
                    admit(&mut tx, pending, template, *draft_lifetime).await?
                }
                Ruling::Wait(reason) => keep_waiting(&mut tx, pending, reason).await?,
            }
        }
        wakeups::wake(&mut tx, &ids.into_iter().map(Subject::Workload).collect::<Vec<_>>()).await?;
        Ok(tx.commit().await?)
    }
}

async fn admit(
    tx: &mut Transaction,
    pending: &Pending,
    template: &serde_json::Value,
    draft_lifetime: Option<Duration>,
) -> Result<()> {
    let admitted = sqlx::query!(
        "WITH reservation AS (
             UPDATE reservations SET state = 'admitted', state_since = now(), reasons = '[]'
             WHERE id = $1 AND state = 'pending' RETURNING proton_id
         )
         UPDATE protons p
         SET expires_at = now() + make_interval(secs => $3), template = coalesce((
             SELECT other.template FROM protons other JOIN reservations r ON r.proton_id = other.id
             WHERE other.workload_id = p.workload_id AND other.deployment = p.deployment AND r.state = 'admitted' LIMIT 1
         ), $2)
         WHERE id = (SELECT proton_id FROM reservation)",
        pending.reservation.as_str(),
        template,
        draft_lifetime.map(|lifetime| lifetime.as_secs_f64()),
    )
    .execute(&mut **tx)
    .await?;
    if admitted.rows_affected() == 0 {
        return Ok(());
    }
    raise_generation(tx, pending.proton).await?;
    let (count, size) = (pending.spec.replica_count, pending.spec.shape.resources);
    let summary = format!("Admitted for {count} × {size}.");
    NewEvent::new(EventType::Admitted, pending.proton, &summary).record(tx).await?;
    set_status(tx, pending.proton, &Verdict::new(WorkloadStatus::Provisioning, "Admitted", summary))
        .await
}

async fn keep_waiting(tx: &mut Transaction, pending: &Pending, reason: &Reason) -> Result<()> {
    let changed = sqlx::query!(
        "UPDATE reservations SET reasons = $2 WHERE id = $1 AND state = 'pending' AND reasons <> $2",
        pending.reservation.as_str(),
        Json([reason]) as _,
    )
    .execute(&mut **tx)
    .await?;
    if changed.rows_affected() > 0 {
        let verdict = verdict(WorkloadStatus::Submitted, reason);
        NewEvent::new(EventType::Waiting, pending.proton, &verdict.summary)
            .because(&verdict.reason)
            .record(tx)
            .await?;
        set_status(tx, pending.proton, &verdict).await?;
    }
    Ok(())
}
