//! One job: bring a subject in line with the database, whatever woke it.

mod converge;
mod job;
mod namespace;
mod observe;
mod removal;
mod verdict;
mod workload;

use berth_store::{Next, Result, Run, Subject, Wakeup};

use crate::{Workers, backoff, build};

#[tracing::instrument(name = "reconcile", skip_all, fields(subject = ?job.subject))]
pub async fn run(workers: &Workers, job: Wakeup) -> Result<()> {
    let Some(run) = workers.store.begin_run(job).await? else { return Ok(()) };
    // Kubernetes objects are large. Unboxed, the futures that hold them overflow a debug build's stack.
    let outcome = match job.subject {
        Subject::Workload(id) => Box::pin(workload::reconcile(workers, run, id)).await,
        Subject::Namespace(id) => Box::pin(namespace::reconcile(workers, run, id)).await,
        Subject::Build(id) => Box::pin(build::advance(workers, run, id)).await,
    };
    match outcome {
        Ok(()) => Ok(()),
        Err(error) => workers.store.end_run(run, retry(run, &error)).await,
    }
}

fn retry(run: Run, error: &dyn std::error::Error) -> Next {
    let delay = backoff::delay(run.failures);
    tracing::warn!(%error, retry_in_seconds = delay.as_secs(), "a reconcile failed");
    Next::Retry(delay)
}
