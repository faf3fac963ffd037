//! What the scheduler reads, and how its rulings are committed.

mod grants;
mod leadership;
mod rehearsal;
mod rulings;
mod snapshot;
mod waits;

pub(crate) use self::leadership::need_worker;
pub(crate) use self::rehearsal::rehearsal;
pub use self::{
    grants::{Launch, Launcher},
    leadership::Term,
    rehearsal::Rehearsal,
    rulings::{Commit, Ruling},
    snapshot::{Filed, News},
};
use crate::{Result, Signal, Transaction};

/// For a change of the circumstances. It voids the rulings that were made without it, and no ruling
/// or other such change commits until this transaction has.
pub(crate) async fn revise(tx: &mut Transaction) -> Result<()> {
    sqlx::query!("UPDATE scheduler SET revision = revision + 1").execute(&mut **tx).await?;
    Signal::Admission.send(tx).await
}
