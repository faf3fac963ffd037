//! What other transactions need from the scheduler's row: its revision and its lease.

use crate::{Error, Result, Store, Transaction, db::signals::Signal};

/// Call this before changing the scheduler's inputs. Decisions that were made without the change
/// can no longer commit, and new decisions and other such changes wait for this transaction.
pub(crate) async fn bump_revision(tx: &mut Transaction) -> Result<()> {
    sqlx::query!("UPDATE scheduler SET revision = revision + 1").execute(&mut **tx).await?;
    Signal::Admission.send(tx).await
}

/// Refuses work that needs a worker, unless one has led the scheduler recently. The margin allows
/// for a change of leader.
pub(crate) async fn require_live_worker(tx: &mut Transaction) -> Result<()> {
    let is_alive = sqlx::query_scalar!(
        r#"SELECT lease_ends_at > now() - interval '10 seconds' AS "is_alive!" FROM scheduler"#,
    );
    is_alive.fetch_one(&mut **tx).await?.then_some(()).ok_or(Error::NoWorker)
}

impl Store {
    /// Fails unless a worker has led the scheduler recently.
    pub async fn check_live_worker(&self) -> Result<()> {
        require_live_worker(&mut self.pool.begin().await?).await
    }
}
