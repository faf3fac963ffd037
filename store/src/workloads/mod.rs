//! Workloads: making them, reading them, and moving them through their life.

mod create;
mod lifecycle;
mod read;

use berth_model::{
    id::{ArtifactId, ProtonId, WorkloadId},
    status::WorkloadStatus,
};

pub use self::create::NewWorkload;
pub(crate) use self::{lifecycle::delete_all, read::ensure_visible};
use crate::{Caller, Error, Result, Transaction};

pub(crate) const NOT_FOUND: Error = Error::NotFound("workload");

/// A workload whose row this transaction holds. Every change to its protons, reservations and
/// events happens under that lock.
#[derive(Clone, Copy)]
pub(crate) struct Locked {
    pub id: WorkloadId,
    pub proton: ProtonId,
    pub status: WorkloadStatus,
}

/// Locks a workload that the caller wants to change.
async fn lock_for(tx: &mut Transaction, caller: &Caller, id: WorkloadId) -> Result<Locked> {
    let row = sqlx::query!(
        "SELECT proton_id, status, creator_id FROM workloads
         WHERE id = $1 AND organization_id = $2 AND deleted_at IS NULL FOR NO KEY UPDATE",
        id.as_str(),
        caller.organization.as_str(),
    )
    .fetch_optional(&mut **tx)
    .await?
    .ok_or(NOT_FOUND)?;
    caller.must_manage("workload", row.creator_id)?;
    Ok(Locked { id, proton: row.proton_id, status: row.status })
}

/// Locks workloads for Berth's own purposes, deleted ones included.
pub(crate) async fn lock_all(tx: &mut Transaction, ids: &[WorkloadId]) -> Result<()> {
    let ids: Vec<_> = ids.iter().map(WorkloadId::as_str).collect();
    sqlx::query!(
        "SELECT FROM workloads WHERE id = ANY($1) ORDER BY id FOR NO KEY UPDATE",
        &ids as &[&str]
    )
    .execute(&mut **tx)
    .await?;
    Ok(())
}

impl Locked {
    async fn artifact(self, tx: &mut Transaction) -> Result<ArtifactId> {
        let artifact = sqlx::query_scalar!(
            "SELECT artifact_id FROM protons WHERE id = $1",
            self.proton.as_str()
        );
        Ok(artifact.fetch_one(&mut **tx).await?)
    }
}
