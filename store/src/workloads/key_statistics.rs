//! Request statistics by API key: one row per proton, key and minute.

use berth_model::{
    api::page::{Slice, Window},
    observability::statistics::{KeyStatistics, StatisticsQuery, Tally},
    primitives::{
        id::{ApiKeyId, ProtonId, WorkloadId},
        text::Name,
    },
};

use super::statistics::{RequestSample, check_range};
use crate::{
    Result, Store, Transaction,
    access::{caller::Caller, roles},
};

impl Store {
    /// The key with the most requests comes first.
    pub async fn key_statistics(
        &self,
        caller: &Caller,
        id: WorkloadId,
        query: &StatisticsQuery,
        window: Window,
    ) -> Result<Slice<KeyStatistics>> {
        let mut db = self.connect_for(caller).await?;
        roles::ensure_visible(&mut db, caller, id).await?;
        check_range(query)?;
        let rows = sqlx::query!(
            r#"SELECT s.key_id AS "key: ApiKeyId", k.name AS "name?: Name", u.username AS "username?: Name",
                      sum(requests)::bigint AS "requests!", sum(user_errors)::bigint AS "user_errors!",
                      sum(server_errors)::bigint AS "server_errors!", sum(total_micros)::bigint AS "total_micros!"
               FROM key_statistics s LEFT JOIN api_keys k ON k.id = s.key_id LEFT JOIN users u ON u.id = k.user_id
               WHERE s.workload_id = $1 AND ($2::text IS NULL OR proton_id = $2)
                 AND ($3::timestamptz IS NULL OR minute >= date_trunc('minute', $3)) AND ($4::timestamptz IS NULL OR minute < $4)
               GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1"#,
            id.as_str(),
            query.proton_id.as_ref().map(ProtonId::as_str),
            query.start_time,
            query.end_time,
        );
        let rows = rows.map(|row| {
            let tally = Tally {
                requests: row.requests,
                total_micros: row.total_micros,
                ..Tally::default()
            };
            KeyStatistics {
                api_key_id: row.key,
                name: row.name,
                username: row.username,
                total_requests: row.requests,
                user_errors: row.user_errors,
                server_errors: row.server_errors,
                response_time: tally.mean_millis(),
            }
        });
        Ok(window.cut(rows.fetch_all(&mut *db).await?))
    }
}

pub(super) async fn add(tx: &mut Transaction, sample: &RequestSample) -> Result<()> {
    if sample.by_key.is_empty() {
        return Ok(());
    }
    let column = |figure: fn(&Tally) -> i64| Vec::from_iter(sample.by_key.values().map(figure));
    sqlx::query!(
        "INSERT INTO key_statistics AS kept
         SELECT id, date_trunc('minute', $3::timestamptz), $2, added.*
         FROM workloads, unnest($4::text[], $5::bigint[], $6::bigint[], $7::bigint[], $8::bigint[]) AS added WHERE id = $1
         ON CONFLICT (workload_id, minute, proton_id, key_id) DO UPDATE
         SET requests = kept.requests + excluded.requests, user_errors = kept.user_errors + excluded.user_errors,
             server_errors = kept.server_errors + excluded.server_errors, total_micros = kept.total_micros + excluded.total_micros",
        sample.workload.as_str(),
        sample.proton.as_str(),
        sample.last_request_at,
        &Vec::from_iter(sample.by_key.keys().map(ApiKeyId::as_str)) as &[&str],
        &column(|tally| tally.requests),
        &column(|tally| tally.user_errors),
        &column(|tally| tally.server_errors),
        &column(|tally| tally.total_micros),
    )
    .execute(&mut **tx)
    .await?;
    Ok(())
}
