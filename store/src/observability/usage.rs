//! Adds the usage records up over a period.

use berth_model::observability::{
    statistics::Period,
    usage::{Usage, UsageGroup, UsageQuery, UsageRow},
};
use chrono::{DateTime, Datelike, Utc};
use sqlx::Connection;

use crate::{Result, Store, access::caller::Caller};

impl Store {
    /// Gives the usage of the caller's organization or, for a platform admin, of all organizations,
    /// including deleted ones.
    pub async fn usage(
        &self,
        caller: &Caller,
        query: &UsageQuery,
        (start, end): (DateTime<Utc>, DateTime<Utc>),
    ) -> Result<Usage> {
        let mut data = Vec::new();
        for part in query.parts((start, end)) {
            data.extend(self.usage_rows(caller, query, part).await?);
        }
        Ok(Usage { start_time: start, end_time: end, data })
    }

    /// At each moment a queue has borrowed some fraction of what it uses of a flavor's resource.
    /// `so_far` sums that fraction over time, so a record's borrowed seconds are the difference
    /// between the sums at its two ends. That fraction depends on everyone who uses the queue, so
    /// their records from the time in which the caller used it are read too.
    async fn usage_rows(
        &self,
        caller: &Caller,
        query: &UsageQuery,
        Period { start, end }: Period,
    ) -> Result<Vec<UsageRow>> {
        let rows = sqlx::query!(
            // The row comparisons rule out the index on the period alone, which has everyone's records.
            r#"WITH own AS (
                   SELECT * FROM usage_by_resource WHERE $3::text IS NULL AND coalesce(ended_at, 'infinity') > $1
                   UNION ALL SELECT * FROM usage_by_resource
                   WHERE organization_id = $3 AND (organization_id, coalesce(ended_at, 'infinity')) > ($3, $1)
               ), in_same_queues AS (
                   SELECT other.* FROM (
                       SELECT queue, greatest(min(started_at), $1) AS since, max(coalesce(ended_at, 'infinity')) AS until
                       FROM own WHERE $3 IS NOT NULL AND started_at < $2 GROUP BY queue
                   ) AS used, LATERAL (
                       SELECT * FROM usage_by_resource
                       WHERE queue = used.queue AND (queue, coalesce(ended_at, 'infinity')) > (used.queue, since)
                         AND started_at < until AND organization_id <> $3
                       OFFSET 0
                   ) AS other
               ), steps AS (
                   -- Each record gives two steps: one where it begins to count, and one where it ends.
                   SELECT queue, flavor, resource, at, sign * amount AS used, 0 AS owned,
                          organization_id, organization_name, user_id, username, started_at, workload_id
                   FROM (TABLE own UNION ALL TABLE in_same_queues) AS records,
                        LATERAL (VALUES (greatest(started_at, $1), 1), (least(ended_at, $2, now()), -1)) AS ends (at, sign)
                   WHERE started_at < $2 AND $1 < now() AND resource <> 'pods'
                   UNION ALL SELECT queue, flavor, resource, changed_at, 0, change, NULL, NULL, NULL, NULL, NULL, NULL FROM quota_changes
               ), spans AS (
                   SELECT *, CASE WHEN queue IS NOT NULL AND flavor IS NOT NULL THEN extract(epoch FROM lead(at) OVER pair - at)
                             * greatest(1 - sum(owned) OVER pair / nullif(sum(used) OVER pair, 0), 0) END AS span
                   FROM steps WINDOW pair AS (PARTITION BY queue, flavor, resource ORDER BY at)
               ), integral AS (
                   SELECT *, sum(span) OVER (
                       PARTITION BY queue, flavor, resource ORDER BY at GROUPS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
                   ) AS so_far FROM spans
               ), seconds AS (
                   -- Adding the steps up first leaves few rows to convert, to label and to sort.
                   SELECT organization_id, organization_name, user_id, username, queue, flavor, resource,
                          CASE WHEN $8 OR $9::text IS NOT NULL THEN workload_id END AS workload_id, max(started_at) AS started_at,
                          -sum(used * extract(epoch FROM at - $1)) AS total, -sum(used * coalesce(so_far, 0)) AS borrowed,
                          -sum(used * (SELECT * FROM unit_cost(flavor, resource, $1, at)))
                              FILTER (WHERE flavor IN (SELECT flavor FROM flavor_prices)) AS cost
                   FROM integral WHERE organization_id = coalesce($3, organization_id) GROUP BY 1, 2, 3, 4, 5, 6, 7, 8
               )
               SELECT CASE WHEN $4 THEN organization_id END AS organization_id, CASE WHEN $5 THEN user_id END AS user_id,
                      CASE WHEN $6 THEN queue END AS queue, CASE WHEN $7 THEN flavor END AS flavor,
                      CASE WHEN $8 THEN coalesce(labels.id, workload_id) END AS workload_id, labels.tags ->> $9::text AS tag,
                      max(labels.name) FILTER (WHERE $8) AS workload_name, sum(cost)::float8 AS cost,
                      (array_agg(organization_name ORDER BY started_at DESC) FILTER (WHERE $4))[1] AS organization_name,
                      max(username) FILTER (WHERE $5) AS username,
                      sum(total / hour) FILTER (WHERE resource LIKE '%/%')::float8 AS gpu,
                      sum(borrowed / hour) FILTER (WHERE resource LIKE '%/%')::float8 AS gpu_borrowed,
                      sum(total / hour) FILTER (WHERE resource = 'cpu')::float8 AS cpu,
                      sum(borrowed / hour) FILTER (WHERE resource = 'cpu')::float8 AS cpu_borrowed,
                      sum(total / hour) FILTER (WHERE resource = 'memory')::float8 AS memory,
                      sum(borrowed / hour) FILTER (WHERE resource = 'memory')::float8 AS memory_borrowed
               FROM seconds CROSS JOIN LATERAL (SELECT 3600.0 * CASE resource WHEN 'memory' THEN 1 << 30 ELSE 1 END) AS unit (hour)
               LEFT JOIN LATERAL (
                   SELECT id, name, tags FROM workload_labels
                   WHERE id = (SELECT coalesce(parent_id, id) FROM workload_labels WHERE id = workload_id LIMIT 1)
                   LIMIT 1
               ) AS labels ON true
               GROUP BY 1, 2, 3, 4, 5, 6 ORDER BY 1, 2, 3, 4, 5, 6"#,
            start,
            end,
            (!caller.is_platform_admin).then_some(caller.organization.as_str()),
            query.groups_by(UsageGroup::Organization),
            query.groups_by(UsageGroup::User),
            query.groups_by(UsageGroup::Queue),
            query.groups_by(UsageGroup::Flavor),
            query.groups_by(UsageGroup::Workload),
            query.tag_key,
        );
        let rows = rows.map(|row| {
            let (gpu_hours, gpu_hours_owned, gpu_hours_borrowed) = split(row.gpu, row.gpu_borrowed);
            let (cpu_hours, cpu_hours_owned, cpu_hours_borrowed) = split(row.cpu, row.cpu_borrowed);
            let (memory_gib_hours, memory_gib_hours_owned, memory_gib_hours_borrowed) =
                split(row.memory, row.memory_borrowed);
            UsageRow {
                organization_id: row.organization_id,
                organization_name: row.organization_name,
                user_id: row.user_id,
                username: row.username,
                queue: row.queue,
                flavor: row.flavor,
                gpu_hours,
                gpu_hours_owned,
                gpu_hours_borrowed,
                cpu_hours,
                cpu_hours_owned,
                cpu_hours_borrowed,
                memory_gib_hours,
                memory_gib_hours_owned,
                memory_gib_hours_borrowed,
                cost: rounded(row.cost.unwrap_or(0.0)),
                workload_id: row.workload_id,
                workload_name: row.workload_name,
                tag: row.tag,
                month: query
                    .groups_by(UsageGroup::Month)
                    .then(|| format!("{}-{:02}", start.year(), start.month())),
            }
        });
        // Postgres expects every organization and queue to be as large as the average, which one large tenant
        // raises until it would read the whole table for a small one.
        let mut db = self.connect_for(caller).await?;
        let mut tx =
            db.begin_with("BEGIN; SET LOCAL enable_seqscan = off; SET LOCAL jit = off").await?;
        let data = rows.fetch_all(&mut *tx).await?;
        tx.commit().await?;
        Ok(data)
    }
}

/// Returns the total, owned and borrowed hours, each rounded to nine decimals.
fn split(total: Option<f64>, borrowed: Option<f64>) -> (f64, f64, f64) {
    let (total, borrowed) = (total.unwrap_or(0.0), borrowed.unwrap_or(0.0));
    (rounded(total), rounded(total - borrowed), rounded(borrowed))
}

fn rounded(amount: f64) -> f64 {
    (amount.max(0.0) * 1e9).round() / 1e9
}
