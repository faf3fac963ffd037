//! How a job ends, or starts over.

use berth_model::{
    diagnosis::Cause,
    event::EventType,
    id::ProtonId,
    job::JobRuntime,
    replica::Replica,
    status::{Verdict, WorkloadStatus},
};
use sqlx::types::Json;

use crate::{Result, Transaction, events::NewEvent, protons::set_status, reservations};

/// The end of one attempt.
#[derive(Debug)]
pub struct JobEnd {
    /// `succeeded` or `failed`.
    pub verdict: Verdict,
    pub exit_code: Option<i32>,
    pub replicas: Vec<Replica>,
    pub log_tail: Vec<String>,
}

/// A retry keeps the reservation, so it waits in no line.
pub(crate) async fn end_attempt(
    tx: &mut Transaction,
    proton: ProtonId,
    job: JobRuntime,
    end: &JobEnd,
) -> Result<()> {
    let retries = sqlx::query_scalar!(
        "UPDATE protons SET exit_code = $2, replicas = $3, log_tail = $4, unready_since = NULL WHERE id = $1 RETURNING retries",
        proton.as_str(),
        end.exit_code,
        Json(&end.replicas) as _,
        &end.log_tail,
    )
    .fetch_one(&mut **tx)
    .await?;
    let retry = retries.unsigned_abs() + 1;
    if end.verdict.status == WorkloadStatus::Succeeded || retry > job.max_retries {
        return reservations::finish(tx, proton, &end.verdict).await;
    }
    sqlx::query!("UPDATE protons SET retries = retries + 1 WHERE id = $1", proton.as_str())
        .execute(&mut **tx)
        .await?;
    reservations::raise_generation(tx, proton).await?;
    let summary = format!(
        "{} All pods start over: retry {retry} of {}.",
        end.verdict.summary, job.max_retries
    );
    set_status(
        tx,
        proton,
        &Verdict::new(WorkloadStatus::Provisioning, "Retrying", &summary)
            .caused_by(end.verdict.cause.clone()),
    )
    .await?;
    NewEvent::new(EventType::Retried, proton, &summary)
        .because(&end.verdict.reason)
        .record(tx)
        .await
}

pub(crate) async fn end_at_deadline(
    tx: &mut Transaction,
    proton: ProtonId,
    seconds: u32,
) -> Result<()> {
    let summary = format!("It did not finish within its deadlineSeconds ({seconds}).");
    // What kept it from running, if anything did, is the better diagnosis.
    let is_hindered = sqlx::query_scalar!(
        r#"SELECT hindrance IS NOT NULL AS "is_hindered!" FROM protons WHERE id = $1"#,
        proton.as_str(),
    );
    let cause = (!is_hindered.fetch_one(&mut **tx).await?).then_some(Cause::Deadline);
    reservations::finish(
        tx,
        proton,
        &Verdict::new(WorkloadStatus::Failed, "DeadlineExceeded", summary).caused_by(cause),
    )
    .await
}
