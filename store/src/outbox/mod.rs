//! The last writes of a transaction: wake-ups for the workers, and invalidations for the gateways.
//!
//! They lock rows that every transaction shares, so they come last and in a fixed order. Code that
//! needs one returns an [`Outbox`], and committing that is the only way to finish its transaction.

pub(crate) mod audit;
mod bulk_wakeups;
pub(crate) mod invalidation;
pub(crate) mod notices;
pub(crate) mod priority;
pub(crate) mod runs;
pub(crate) mod scheduler_row;
pub(crate) mod traces;
pub(crate) mod wakeups;

use self::{invalidation::RouteVersion, wakeups::JobSubject};
use crate::{Result, Store, Transaction};

#[derive(Default)]
#[must_use = "commit the transaction through it"]
pub(crate) struct Outbox {
    woken: Vec<JobSubject>,
    forgotten: Vec<JobSubject>,
    traces: Vec<(JobSubject, String)>,
    invalidated: Vec<String>,
}

impl Outbox {
    pub fn wake(mut self, subjects: impl IntoIterator<Item = JobSubject>) -> Self {
        self.woken.extend(subjects);
        self
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.woken.extend(other.woken);
        self.forgotten.extend(other.forgotten);
        self.traces.extend(other.traces);
        self.invalidated.extend(other.invalidated);
        self
    }

    pub fn without_waking(mut self, subjects: &[JobSubject]) -> Self {
        self.woken.retain(|subject| !subjects.contains(subject));
        self
    }

    /// Drops the job bookkeeping of subjects that no longer exist. Their rows are locked after those of
    /// the woken subjects, so they must not be of an earlier kind.
    pub fn forget(mut self, subjects: impl IntoIterator<Item = JobSubject>) -> Self {
        self.forgotten.extend(subjects);
        self
    }

    /// Makes the next job of each subject a child of the span that its `traceparent` names.
    pub fn trace(mut self, parents: impl IntoIterator<Item = (JobSubject, String)>) -> Self {
        self.traces.extend(parents);
        self
    }

    /// Has the gateways drop what they cached for a key, a user, an organization or a workload.
    pub fn invalidate(mut self, id: impl ToString) -> Self {
        self.invalidated.push(id.to_string());
        self
    }

    /// Gives the version that the gateways must reach, if anything was invalidated.
    pub async fn commit(self, mut tx: Transaction) -> Result<Option<RouteVersion>> {
        wakeups::wake(&mut tx, &self.woken).await?;
        traces::record(&mut tx, &self.traces).await?;
        wakeups::delete(&mut tx, &self.forgotten).await?;
        let version = invalidation::invalidate(&mut tx, &self.invalidated).await?;
        tx.commit().await?;
        Ok(version)
    }

    /// Commits, and then waits until no gateway uses anything that was invalidated.
    pub async fn commit_and_await_invalidation(self, store: &Store, tx: Transaction) -> Result<()> {
        let timeline = store.timeline();
        let version = self.commit(tx).await?;
        store.await_invalidation(version, &timeline).await
    }
}
