//! What the scheduler reads, and how its rulings are committed.

mod leadership;
mod rulings;
mod snapshot;
mod waits;

use berth_model::admission::ClusterState;
use sqlx::types::Json;

pub(crate) use self::snapshot::rehearsal;
pub use self::{
    leadership::Term,
    rulings::{Commit, Launch, Launcher, Ruling},
    snapshot::{Filed, News, Rehearsal},
};
use crate::{Result, Signal, Store, Transaction};

impl Store {
    pub async fn set_cluster_state(&self, state: &ClusterState) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        let changed = sqlx::query!(
            "UPDATE clusters SET state = $1 WHERE state IS DISTINCT FROM $1",
            Json(state) as _
        )
        .execute(&mut *tx)
        .await?;
        if changed.rows_affected() > 0 {
            revise(&mut tx).await?;
        }
        Ok(tx.commit().await?)
    }
}

/// For a change of the circumstances. It voids the rulings that were made without it, and no ruling
/// or other such change commits until this transaction has.
pub(crate) async fn revise(tx: &mut Transaction) -> Result<()> {
    sqlx::query!("UPDATE scheduler SET revision = revision + 1").execute(&mut **tx).await?;
    Signal::Admission.send(tx).await
}
