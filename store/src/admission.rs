//! The life of a reservation: requested, admitted, withdrawn, released.
//!
//! Each step raises the proton's generation, which voids the report of any run that began before it.

use berth_model::{
    admission::{ClusterState, Reason, ReasonCode},
    event::EventType,
    id::{ProtonId, ReservationId, WorkloadId},
    proton::{ProtonSpec, Site},
    status::{Verdict, WorkloadStatus},
};
use sqlx::types::Json;

use crate::{
    Result, Signal, Store, Subject, Transaction, events::NewEvent, new_id, protons::set_status,
    wakeups, workloads,
};

/// A reservation that waits for the scheduler.
#[derive(Debug)]
pub struct Pending {
    pub reservation: ReservationId,
    pub proton: ProtonId,
    pub site: Site,
    pub spec: ProtonSpec,
    pub allows_root_images: bool,
    pub reasons: Vec<Reason>,
}

#[derive(Debug)]
pub enum Ruling {
    /// With the pod template that the proton keeps until it is stopped.
    Admit(serde_json::Value),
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
            "SELECT r.id, r.proton_id, r.reasons, p.workload_id, p.deployment, p.spec,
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
        let mut admitted = Vec::new();
        for (pending, ruling) in rulings {
            match ruling {
                Ruling::Admit(template) if admit(&mut tx, pending, template).await? => {
                    admitted.push(Subject::Proton(pending.proton));
                }
                Ruling::Admit(_) => {}
                Ruling::Wait(reason) => keep_waiting(&mut tx, pending, reason).await?,
            }
        }
        wakeups::wake(&mut tx, &admitted).await?;
        Ok(tx.commit().await?)
    }
}

fn verdict(status: WorkloadStatus, reason: &Reason) -> Verdict {
    Verdict::new(status, &reason.code.to_string(), &reason.message)
}

pub(crate) async fn request(tx: &mut Transaction, proton: ProtonId) -> Result<()> {
    let id: ReservationId = new_id();
    let message = "Waiting for a worker to decide on its admission.".into();
    let reason = Reason { code: ReasonCode::AwaitingScheduler, message };
    sqlx::query!(
        "WITH proton AS (
             UPDATE protons SET generation = generation + 1, log_tail = '{}' WHERE id = $2 RETURNING spec
         )
         INSERT INTO reservations (id, proton_id, count, reasons)
         SELECT $1, $2, (spec ->> 'replicaCount')::integer, $3 FROM proton",
        id.as_str(),
        proton.as_str(),
        Json([&reason]) as _,
    )
    .execute(&mut **tx)
    .await?;
    set_status(tx, proton, &verdict(WorkloadStatus::Submitted, &reason)).await?;
    Signal::Admission.send(tx).await
}

async fn admit(
    tx: &mut Transaction,
    pending: &Pending,
    template: &serde_json::Value,
) -> Result<bool> {
    let admitted = sqlx::query!(
        "WITH reservation AS (
             UPDATE reservations SET state = 'admitted', state_since = now(), reasons = '[]'
             WHERE id = $1 AND state = 'pending' RETURNING proton_id
         )
         UPDATE protons SET template = $2, generation = generation + 1
         WHERE id = (SELECT proton_id FROM reservation)",
        pending.reservation.as_str(),
        template,
    )
    .execute(&mut **tx)
    .await?;
    if admitted.rows_affected() == 0 {
        return Ok(false);
    }
    let (count, size) = (pending.spec.replica_count, pending.spec.shape.resources);
    let summary = format!("Admitted for {count} × {size}.");
    NewEvent::new(EventType::Admitted, pending.proton, &summary).record(tx).await?;
    set_status(
        tx,
        pending.proton,
        &Verdict::new(WorkloadStatus::Provisioning, "Admitted", summary),
    )
    .await?;
    Ok(true)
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

/// Gives the reservation up: at once if it never reached the cluster, otherwise when its pods are gone.
pub(crate) async fn withdraw(tx: &mut Transaction, proton: ProtonId) -> Result<()> {
    let reason = Reason {
        code: ReasonCode::PodsTerminating,
        message: "Waiting for its pods to end.".into(),
    };
    let releasing = sqlx::query!(
        "WITH proton AS (UPDATE protons SET generation = generation + 1 WHERE id = $1)
         UPDATE reservations SET state = 'releasing', state_since = now(), reasons = $2
         WHERE proton_id = $1 AND is_dispatched",
        proton.as_str(),
        Json([&reason]) as _,
    )
    .execute(&mut **tx)
    .await?;
    if releasing.rows_affected() == 0 {
        return release(tx, proton).await;
    }
    set_status(tx, proton, &verdict(WorkloadStatus::Stopping, &reason)).await?;
    wakeups::wake(tx, &[Subject::Proton(proton)]).await
}

/// Says why a release is not done yet.
pub(crate) async fn keep_releasing(
    tx: &mut Transaction,
    proton: ProtonId,
    reason: &Reason,
) -> Result<()> {
    sqlx::query!(
        "UPDATE reservations SET reasons = $2 WHERE proton_id = $1",
        proton.as_str(),
        Json([reason]) as _
    )
    .execute(&mut **tx)
    .await?;
    set_status(tx, proton, &verdict(WorkloadStatus::Stopping, reason)).await
}

/// Frees the capacity and the entitlement slot in one step.
pub(crate) async fn release(tx: &mut Transaction, proton: ProtonId) -> Result<()> {
    sqlx::query!(
        "WITH reservation AS (DELETE FROM reservations WHERE proton_id = $1)
         UPDATE protons
         SET generation = generation + 1, service_address = NULL,
             replicas = CASE WHEN replicas IS NOT NULL THEN '[]'::jsonb END
         WHERE id = $1",
        proton.as_str(),
    )
    .execute(&mut **tx)
    .await?;
    set_status(
        tx,
        proton,
        &Verdict::new(WorkloadStatus::Stopped, "Stopped", "No replica is running."),
    )
    .await
}
