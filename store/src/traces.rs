//! Carries a request's trace to the jobs that follow from it, in whichever process they run.

use crate::{Result, Subject, Transaction};

tokio::task_local! {
    static PARENT: Option<String>;
}

/// The jobs of whatever `work` changes become children of the span that `parent` names.
pub fn within_trace<F: Future>(parent: Option<String>, work: F) -> impl Future<Output = F::Output> {
    PARENT.scope(parent, work)
}

pub(crate) fn parent() -> Option<String> {
    PARENT.try_get().ok()?
}

/// Costs nothing outside a trace. It queues no job, so it also serves what the scheduler will wake.
pub(crate) async fn pass_on(tx: &mut Transaction, subjects: &[Subject]) -> Result<()> {
    let Some(parent) = parent() else { return Ok(()) };
    let (ids, kinds) = Subject::columns(subjects);
    sqlx::query!(
        "INSERT INTO wakeups (subject, kind, trace, traced_at)
         SELECT DISTINCT *, $3, now() FROM unnest($1::text[], $2::wakeup_kind[])
         ON CONFLICT (subject) DO UPDATE SET trace = $3, traced_at = now()",
        &ids as &[&str],
        &kinds as _,
        parent,
    )
    .execute(&mut **tx)
    .await?;
    Ok(())
}
