use berth_model::{
    event::EventType,
    id::{OrganizationId, UserId, WorkloadId},
    limits::Limits,
    status::Effect,
    workload::{Origin, Workload, WorkloadPatch},
};

use super::{Locked, create::claim_slot, lock_for, read};
use crate::{
    Caller, Error, Result, Store, Subject, Transaction, admission, artifacts, events::NewEvent,
    identity::lock_organization, routes, wakeups,
};

impl Store {
    pub async fn update_workload(
        &self,
        caller: &Caller,
        id: WorkloadId,
        patch: &WorkloadPatch,
        origin: &Origin,
    ) -> Result<Workload> {
        let mut tx = self.pool.begin().await?;
        let locked = lock_for(&mut tx, caller, id).await?;
        let changed = sqlx::query!(
            "UPDATE workloads
             SET name = coalesce($2, name), description = coalesce($3, description),
                 importance = coalesce($4, importance), updated_at = now()
             WHERE id = $1 AND (name <> $2 OR description <> $3 OR importance <> $4)",
            id.as_str(),
            patch.name.as_ref().map(|name| name.as_str()),
            patch.description.as_ref().map(|description| description.as_str()),
            patch.importance,
        )
        .execute(&mut *tx)
        .await?;
        if changed.rows_affected() > 0 {
            let message = "Its name, description or importance was changed.";
            NewEvent::new(EventType::Updated, locked.proton, message)
                .by(caller.user)
                .record(&mut tx)
                .await?;
        }
        let workload = read::load_one(&mut tx, caller, id, origin).await?;
        tx.commit().await?;
        Ok(workload)
    }

    /// Returns whether it was stopped before.
    pub async fn start_workload(
        &self,
        caller: &Caller,
        id: WorkloadId,
        limits: Limits,
    ) -> Result<bool> {
        let mut tx = self.pool.begin().await?;
        lock_organization(&mut tx, caller.organization).await?;
        let locked = lock_for(&mut tx, caller, id).await?;
        if !changes(locked, locked.status.on_start())? {
            return Ok(false);
        }
        claim_slot(&mut tx, caller, limits).await?;
        let artifact = locked.artifact(&mut tx).await?;
        artifacts::refuse_busy_draft(&mut tx, artifact).await?;
        NewEvent::new(EventType::StartRequested, locked.proton, "A start was requested.")
            .by(caller.user)
            .record(&mut tx)
            .await?;
        admission::request(&mut tx, locked.proton).await?;
        tx.commit().await?;
        Ok(true)
    }

    /// Returns whether it was wanted before. Afterwards the gateways send it no new request.
    pub async fn stop_workload(&self, caller: &Caller, id: WorkloadId) -> Result<bool> {
        let mut tx = self.pool.begin().await?;
        let locked = lock_for(&mut tx, caller, id).await?;
        if !changes(locked, locked.status.on_stop())? {
            return Ok(false);
        }
        NewEvent::new(EventType::StopRequested, locked.proton, "A stop was requested.")
            .by(caller.user)
            .record(&mut tx)
            .await?;
        admission::withdraw(&mut tx, locked.proton).await?;
        let version = routes::forget(&mut tx, id.as_str()).await?;
        tx.commit().await?;
        self.await_gateways(version).await;
        Ok(true)
    }

    /// Hides it at once. Its row stays, as a tombstone, until Kubernetes confirms that nothing is left.
    pub async fn delete_workload(&self, caller: &Caller, id: WorkloadId) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        let locked = lock_for(&mut tx, caller, id).await?;
        delete(&mut tx, locked, caller.user).await?;
        let version = routes::forget(&mut tx, id.as_str()).await?;
        tx.commit().await?;
        self.await_gateways(version).await;
        Ok(())
    }
}

fn changes(workload: Locked, effect: Effect) -> Result<bool> {
    match effect {
        Effect::Changes => Ok(true),
        Effect::AlreadySo => Ok(false),
        Effect::Conflict(remedy) => {
            Err(Error::Conflict(format!("The workload is {}; {remedy}.", workload.status)))
        }
    }
}

async fn delete(tx: &mut Transaction, workload: Locked, actor: UserId) -> Result<()> {
    sqlx::query!("UPDATE workloads SET deleted_at = now() WHERE id = $1", workload.id.as_str())
        .execute(&mut **tx)
        .await?;
    NewEvent::new(EventType::Deleted, workload.proton, "The workload was deleted.")
        .by(actor)
        .record(tx)
        .await?;
    if workload.status.is_wanted() {
        admission::withdraw(tx, workload.proton).await?;
    }
    wakeups::wake(tx, &[Subject::Proton(workload.proton)]).await
}

pub(crate) async fn delete_all(
    tx: &mut Transaction,
    organization: OrganizationId,
    actor: UserId,
) -> Result<()> {
    let workloads = sqlx::query_as!(
        Locked,
        "SELECT id, proton_id AS proton, status FROM workloads
         WHERE organization_id = $1 AND deleted_at IS NULL ORDER BY id FOR NO KEY UPDATE",
        organization.as_str(),
    )
    .fetch_all(&mut **tx)
    .await?;
    for workload in workloads {
        delete(tx, workload, actor).await?;
    }
    Ok(())
}
