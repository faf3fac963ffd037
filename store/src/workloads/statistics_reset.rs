//! Deleting request statistics, or setting some of their counters to zero.

use berth_model::{
    identity::access::Access,
    observability::{
        audit::{AuditAction, AuditSubject},
        statistics::{StatisticsQuery, ZeroedCounters},
    },
    primitives::id::{ProtonId, WorkloadId},
};

use super::statistics::check_range;
use crate::{
    Error, Result, Store, Transaction, access::caller::Caller, outbox::audit::Audit,
    state::LockedWorkloads,
};

impl Store {
    /// Without `counters`, the requests themselves are deleted.
    pub async fn reset_statistics(
        &self,
        caller: &Caller,
        id: WorkloadId,
        query: &StatisticsQuery,
        counters: Option<ZeroedCounters>,
    ) -> Result<()> {
        let mut tx = self.begin_for(caller).await?;
        let locked = LockedWorkloads::lock_for(&mut tx, caller, id, Access::Edit).await?;
        check_range(query)?;
        let is_compared =
            locked.get(id)?.replacement.as_ref().is_some_and(|it| it.compares_versions());
        match counters {
            None => delete(&mut tx, id, query).await?,
            Some(_) if is_compared => {
                return Err(Error::Conflict(
                    "A canary is being judged by these statistics. Reset one metric when it has ended.".into(),
                ));
            }
            Some(counters) => zero(&mut tx, id, query, counters).await?,
        }
        Audit::new(AuditAction::ResetStatistics, AuditSubject::Workload, id)
            .record(&mut tx, caller)
            .await?;
        Ok(tx.commit().await?)
    }
}

/// Keeps the gateways from adding to an hour while it is summed again.
async fn lock_out_gateways(tx: &mut Transaction, id: WorkloadId) -> Result<()> {
    sqlx::query!("SELECT FROM workloads WHERE id = $1 FOR UPDATE", id.as_str())
        .execute(&mut **tx)
        .await?;
    Ok(())
}

pub(super) async fn delete(
    tx: &mut Transaction,
    id: WorkloadId,
    query: &StatisticsQuery,
) -> Result<()> {
    lock_out_gateways(tx, id).await?;
    sqlx::query!(
        "WITH by_key AS (
             DELETE FROM key_statistics
             WHERE workload_id = $1 AND ($2::text IS NULL OR proton_id = $2)
               AND ($3::timestamptz IS NULL OR minute >= date_trunc('minute', $3)) AND ($4::timestamptz IS NULL OR minute < $4)
         )
         DELETE FROM request_statistics
         WHERE workload_id = $1 AND ($2::text IS NULL OR proton_id = $2)
           AND ($3::timestamptz IS NULL OR minute >= date_trunc('minute', $3)) AND ($4::timestamptz IS NULL OR minute < $4)",
        id.as_str(),
        query.proton_id.as_ref().map(ProtonId::as_str),
        query.start_time,
        query.end_time,
    )
    .execute(&mut **tx)
    .await?;
    Ok(())
}

async fn zero(
    tx: &mut Transaction,
    id: WorkloadId,
    query: &StatisticsQuery,
    counters: ZeroedCounters,
) -> Result<()> {
    lock_out_gateways(tx, id).await?;
    // The minutes are deleted and inserted, not updated, because only a deletion has their hours summed again.
    sqlx::query!(
        "WITH old AS (
             DELETE FROM request_statistics
             WHERE workload_id = $1 AND ($2::text IS NULL OR proton_id = $2)
               AND ($3::timestamptz IS NULL OR minute >= date_trunc('minute', $3)) AND ($4::timestamptz IS NULL OR minute < $4)
             RETURNING *
         ), by_key AS (
             UPDATE key_statistics
             SET user_errors = CASE WHEN $5 THEN 0 ELSE user_errors END, server_errors = CASE WHEN $6 THEN 0 ELSE server_errors END,
                 total_micros = CASE WHEN $7 THEN 0 ELSE total_micros END
             WHERE workload_id = $1 AND (minute, proton_id) IN (SELECT minute, proton_id FROM old)
         )
         INSERT INTO request_statistics (workload_id, proton_id, minute, last_request_at, requests,
             user_errors, abandoned, server_errors, total_micros, histogram, peak_concurrency)
         SELECT workload_id, proton_id, minute, last_request_at, requests,
                CASE WHEN $5 THEN 0 ELSE user_errors END, CASE WHEN $5 THEN 0 ELSE abandoned END,
                CASE WHEN $6 THEN 0 ELSE server_errors END,
                CASE WHEN $7 THEN 0 ELSE total_micros END, CASE WHEN $7 THEN '{}' ELSE histogram END,
                CASE WHEN $8 THEN 0 ELSE peak_concurrency END
         FROM old",
        id.as_str(),
        query.proton_id.as_ref().map(ProtonId::as_str),
        query.start_time,
        query.end_time,
        counters.user_errors,
        counters.server_errors,
        counters.response_times,
        counters.concurrency,
    )
    .execute(&mut **tx)
    .await?;
    Ok(())
}
