//! The life of a reservation: requested, admitted, withdrawn or handed over, released.
//!
//! A Deployment runs as many pods as its protons' admitted reservations add up to. Each step raises
//! the workload's generation, which voids the report of any run that read it before. The caller holds
//! the workload's lock, and wakes its job.

use berth_model::{
    admission::{AdmissionState, Reason, ReasonCode},
    id::{ProtonId, ReservationId},
    status::{Verdict, WorkloadStatus},
};
use sqlx::types::Json;

use crate::{Result, Signal, Transaction, new_id, protons::set_status};

pub(crate) fn verdict(status: WorkloadStatus, reason: &Reason) -> Verdict {
    Verdict::new(status, &reason.code.to_string(), &reason.message)
}

pub(crate) async fn raise_generation(tx: &mut Transaction, proton: ProtonId) -> Result<()> {
    sqlx::query!(
        "UPDATE workloads SET generation = generation + 1 WHERE id = (SELECT workload_id FROM protons WHERE id = $1)",
        proton.as_str(),
    )
    .execute(&mut **tx)
    .await?;
    Ok(())
}

/// Asks for the proton's replicas, less those that its Deployment already has admitted.
pub(crate) async fn request(tx: &mut Transaction, proton: ProtonId) -> Result<()> {
    let id: ReservationId = new_id();
    let message = "Waiting for a worker to decide on its admission.".into();
    let reason = Reason { code: ReasonCode::AwaitingScheduler, message };
    sqlx::query!(
        "WITH proton AS (UPDATE protons SET log_tail = '{}' WHERE id = $2 RETURNING *)
         INSERT INTO reservations (id, proton_id, count, reasons)
         SELECT $1, $2, greatest((spec ->> 'replicaCount')::integer - admitted_replicas(workload_id, deployment), 0), $3
         FROM proton",
        id.as_str(),
        proton.as_str(),
        Json([&reason]) as _,
    )
    .execute(&mut **tx)
    .await?;
    raise_generation(tx, proton).await?;
    set_status(tx, proton, &verdict(WorkloadStatus::Submitted, &reason)).await?;
    Signal::Admission.send(tx).await
}

/// Gives the reservation up: at once if it never reached the cluster, otherwise when its pods are gone.
pub(crate) async fn withdraw(tx: &mut Transaction, proton: ProtonId) -> Result<()> {
    match standing(tx, proton).await? {
        None | Some((AdmissionState::Releasing, _)) => Ok(()),
        Some((AdmissionState::Admitted, true)) => {
            let reason = Reason {
                code: ReasonCode::PodsTerminating,
                message: "Waiting for its pods to end.".into(),
            };
            set_state(tx, proton, AdmissionState::Releasing).await?;
            keep_releasing(tx, proton, &reason).await
        }
        Some(_) => release(tx, proton).await,
    }
}

/// Ends `from` in favour of `to`. If they share a Deployment, `to` takes as much of the reservation as
/// it needs, so that those pods stay, and only the surplus is withdrawn.
pub(crate) async fn hand_over(tx: &mut Transaction, from: ProtonId, to: ProtonId) -> Result<()> {
    sqlx::query!(
"WITH split AS (
               SELECT (t.spec ->> 'replicaCount')::integer AS kept, admitted_replicas(t.workload_id, t.deployment) AS total
               FROM protons f JOIN protons t ON t.deployment = f.deployment
               WHERE f.id = $1 AND t.id = $2
                 AND (SELECT count(*) FROM reservations WHERE proton_id IN ($1, $2) AND state = 'admitted') = 2
           ), objects AS (
               UPDATE protons SET has_objects = id = $2 OR total > kept FROM split WHERE id IN ($1, $2)
           )
           UPDATE reservations SET count = CASE proton_id WHEN $2 THEN least(kept, total) ELSE greatest(total - kept, 0) END
           FROM split WHERE proton_id IN ($1, $2)",
        from.as_str(),
        to.as_str(),
    )
    .execute(&mut **tx)
    .await?;
    withdraw(tx, from).await
}

/// Wants a proton again that was withdrawn. One that is still charged needs no new admission.
pub(crate) async fn reclaim(tx: &mut Transaction, proton: ProtonId) -> Result<()> {
    match standing(tx, proton).await? {
        None => request(tx, proton).await,
        Some((AdmissionState::Releasing, _)) => {
            set_state(tx, proton, AdmissionState::Admitted).await?;
            set_status(
                tx,
                proton,
                &Verdict::new(WorkloadStatus::Provisioning, "Admitted", "It is wanted again."),
            )
            .await
        }
        Some(_) => Ok(()),
    }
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

/// Frees the capacity and, for the active proton, the entitlement slot and the workload's own key.
pub(crate) async fn release(tx: &mut Transaction, proton: ProtonId) -> Result<()> {
    sqlx::query!(
        "WITH reservation AS (DELETE FROM reservations WHERE proton_id = $1),
              token AS (DELETE FROM api_keys WHERE workload_id = (SELECT id FROM workloads WHERE proton_id = $1))
         UPDATE protons
         SET service_address = NULL, expires_at = NULL, replicas = CASE WHEN replicas IS NOT NULL THEN '[]'::jsonb END
         WHERE id = $1",
        proton.as_str(),
    )
    .execute(&mut **tx)
    .await?;
    raise_generation(tx, proton).await?;
    set_status(
        tx,
        proton,
        &Verdict::new(WorkloadStatus::Stopped, "Stopped", "No replica is running."),
    )
    .await
}

/// Its reservation's state, and whether it may have objects in the cluster.
async fn standing(
    tx: &mut Transaction,
    proton: ProtonId,
) -> Result<Option<(AdmissionState, bool)>> {
    let row = sqlx::query!(
        "SELECT r.state, p.has_objects FROM reservations r JOIN protons p ON p.id = r.proton_id WHERE p.id = $1",
        proton.as_str(),
    );
    Ok(row.fetch_optional(&mut **tx).await?.map(|row| (row.state, row.has_objects)))
}

async fn set_state(tx: &mut Transaction, proton: ProtonId, state: AdmissionState) -> Result<()> {
    sqlx::query!(
        "UPDATE reservations SET state = $2, state_since = now(), reasons = '[]' WHERE proton_id = $1",
        proton.as_str(),
        state,
    )
    .execute(&mut **tx)
    .await?;
    raise_generation(tx, proton).await
}
