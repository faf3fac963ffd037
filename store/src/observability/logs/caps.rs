//! Keeps logs within their caps and their retention periods.

use std::num::NonZeroU32;

use berth_model::primitives::id::{OrganizationId, WorkloadId};
use itertools::Itertools;

use crate::{Result, Store};

/// Deleting a run deletes its chunks, so this keeps a statement short.
const MAX_RUNS_PER_DELETE: i64 = 50;

/// The most bytes of text to keep.
#[derive(Clone, Copy, Debug)]
pub struct LogCaps {
    pub workload: u64,
    pub organization: u64,
}

impl LogCaps {
    /// Gives the size to cut each log to. The largest logs give way to the organization's cap, and no small one.
    fn limit_for(self, sizes: impl Iterator<Item = u64>) -> u64 {
        let (sizes, mut room) = (sizes.sorted(), self.organization);
        for (left, size) in (1..=sizes.len() as u64).rev().zip(sizes) {
            if size > room / left {
                return self.workload.min(room / left);
            }
            room -= size;
        }
        self.workload
    }
}

impl Store {
    pub async fn enforce_log_caps(
        &self,
        organization: OrganizationId,
        caps: LogCaps,
    ) -> Result<()> {
        let sizes = sqlx::query!(
            r#"SELECT workload_id, sum(kept_bytes)::bigint AS "bytes!" FROM log_runs WHERE organization_id = $1 GROUP BY 1"#,
            organization.as_str(),
        );
        let sizes = sizes
            .map(|row| (row.workload_id, row.bytes.unsigned_abs()))
            .fetch_all(&self.pool)
            .await?;
        let limit = caps.limit_for(sizes.iter().map(|(_, bytes)| caps.workload.min(*bytes)));
        for (workload, _) in sizes.into_iter().filter(|(_, bytes)| *bytes > limit) {
            self.cut_log(workload, limit.cast_signed()).await?;
        }
        Ok(())
    }

    /// A quarter of the limit is for the beginning, and the rest for the end. A reader marks the gap, which it
    /// finds in the numbers of the lines. A chunk after an earlier gap never joins the beginning, even if it would fit,
    /// because that would leave two gaps.
    async fn cut_log(&self, workload: WorkloadId, limit: i64) -> Result<()> {
        sqlx::query!(
            "WITH placed AS (
                 SELECT run_id, first_line, first_line < packed_until AS is_packed,
                        first_line + c.lines > sum(c.lines) OVER (PARTITION BY run_id ORDER BY first_line) AS follows_gap,
                        sum(bytes) OVER (ORDER BY c.first_at, run_id, first_line) AS from_start,
                        sum(bytes) OVER (ORDER BY c.first_at DESC, run_id DESC, first_line DESC) AS from_end
                 FROM log_runs r JOIN log_chunks c ON c.run_id = r.id WHERE r.workload_id = $1
             ), removed AS (
                 DELETE FROM log_chunks c USING placed p
                 WHERE (c.run_id, c.first_line) = (p.run_id, p.first_line) AND is_packed
                   AND (follows_gap OR from_start > $2::bigint / 4) AND from_end > $2 - $2 / 4
                 RETURNING c.run_id, lines, bytes
             )
             UPDATE log_runs SET kept_lines = kept_lines - lost.lines, kept_bytes = kept_bytes - lost.bytes
             FROM (SELECT run_id, sum(lines) AS lines, sum(bytes) AS bytes FROM removed GROUP BY run_id) AS lost WHERE id = lost.run_id",
            workload.as_str(),
            limit,
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// A job's days count from its end, so that a long one keeps its first attempts.
    pub(crate) async fn prune_logs(
        &self,
        of_services: NonZeroU32,
        of_jobs: NonZeroU32,
    ) -> Result<()> {
        let batch = || {
            sqlx::query!(
                "DELETE FROM log_runs WHERE id IN (
                     SELECT id FROM log_runs r WHERE CASE WHEN job_uid IS NULL
                         THEN is_complete AND updated_at < now() - make_interval(days => $1)
                         ELSE updated_at < now() - make_interval(days => $2) AND (
                             SELECT NOT holds_slot AND w.updated_at < now() - make_interval(days => $2) FROM workloads w WHERE id = r.workload_id
                         ) END
                     LIMIT $3 FOR UPDATE SKIP LOCKED
                 )",
                of_services.get().cast_signed(),
                of_jobs.get().cast_signed(),
                MAX_RUNS_PER_DELETE,
            )
        };
        while batch().execute(&self.pool).await?.rows_affected() > 0 {}
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::fixtures::{TestStore, stored_spec};

    #[tokio::test]
    async fn a_log_that_is_cut_again_still_has_one_gap() {
        let test = TestStore::new().await;
        let (workload, organization) = (test.create(stored_spec()).await, test.admin.organization);
        let run = format!(
            "INSERT INTO log_runs (workload_id, organization_id, cluster, deployment, pod, pod_uid, container, restarts, packed_until)
             VALUES ('{workload}', '{organization}', 'default', 'web', 'pod', 'uid', 'main', 0, 9)"
        );
        test.execute(run).await;
        // The first cut leaves room in the beginning for the small chunk, which the second pushes out of the end.
        for (line, bytes) in [20, 20, 20, 5, 70, 70].into_iter().enumerate() {
            let chunk = format!(
                "INSERT INTO log_chunks (run_id, first_line, lines, bytes, first_at, last_at, content)
                 SELECT id, {line}, 1, {bytes}, now(), now(), '' FROM log_runs"
            );
            test.execute(chunk).await;
            test.store.cut_log(workload, 100).await.unwrap();
        }
        let kept = sqlx::query_scalar("SELECT first_line FROM log_chunks ORDER BY 1");
        let kept: Vec<i64> = kept.fetch_all(&test.store.pool).await.unwrap();
        assert_eq!(kept, [0, 5]);
    }

    #[test]
    fn the_largest_logs_give_way_to_the_organizations_cap() {
        let caps = LogCaps { workload: 100, organization: 200 };
        for (sizes, limit) in
            [(&[][..], 100), (&[100, 100], 100), (&[100, 20, 100], 90), (&[60; 4], 50)]
        {
            assert_eq!(caps.limit_for(sizes.iter().copied()), limit, "{sizes:?}");
        }
    }
}
