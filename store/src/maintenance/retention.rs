//! Deletes rows that are older than their retention period, and bookkeeping that is no longer
//! needed.

use std::num::NonZeroU32;

use berth_model::observability::metrics::SAMPLE_LIFETIME;

use crate::{
    Result, Store,
    db::{PRUNE_BATCH, in_batches},
};

/// How many days each kind of record is kept.
#[derive(Clone, Copy, Debug)]
pub struct Retention {
    /// This also applies to finished replacements, finished builds, retired protons and deliveries to webhooks.
    pub events: NonZeroU32,
    /// This applies to builds and services.
    pub logs: NonZeroU32,
    pub job_logs: NonZeroU32,
    pub statistics: NonZeroU32,
    pub audit: NonZeroU32,
    /// This counts from the end of a usage record.
    pub usage: NonZeroU32,
    /// This applies to source versions that nothing refers to.
    pub source: NonZeroU32,
    /// This applies to built images and temporary drafts that nothing refers to, and to layer caches that no build uses.
    pub images: NonZeroU32,
}

impl Store {
    pub async fn prune(&self, retention: Retention) -> Result<()> {
        self.sequence_events().await?;
        while self.prune_records(retention).await? {}
        self.prune_logs(retention.logs, retention.job_logs).await?;
        self.prune_history(retention.events).await?;
        self.prune_temporary_drafts(retention.images).await?;
        self.prune_builds(retention.events, retention.logs).await?;
        self.prune_source(retention.source).await?;
        self.expire_images(retention.images).await?;
        self.prune_bookkeeping().await?;
        self.prune_jobs().await
    }

    async fn prune_bookkeeping(&self) -> Result<()> {
        in_batches(&self.pool, |limit| {
            sqlx::query!(
                "DELETE FROM resource_samples WHERE ctid = ANY(ARRAY(
                     SELECT ctid FROM resource_samples WHERE minute < now() - $2::interval LIMIT $1
                 ))",
                limit,
                SAMPLE_LIFETIME as _,
            )
        })
        .await?;
        in_batches(&self.pool, |limit| {
            sqlx::query!(
                "DELETE FROM route_changes WHERE version = ANY(ARRAY(
                     SELECT version FROM route_changes WHERE created_at < now() - interval '1 hour' LIMIT $1
                 ))",
                limit,
            )
        })
        .await?;
        in_batches(&self.pool, |limit| {
            sqlx::query!(
                "DELETE FROM tombstones WHERE ctid = ANY(ARRAY(
                     SELECT ctid FROM tombstones
                     WHERE created_at < now() - interval '30 days' AND id NOT IN (SELECT id FROM unknown_objects) LIMIT $1
                 ))",
                limit,
            )
        })
        .await?;
        // These two tables grow only with the number of gateways that have come and gone.
        sqlx::query!(
            "WITH demand AS (
                 DELETE FROM demand d
                 WHERE measured_at < (SELECT max(measured_at) - interval '1 hour' FROM demand WHERE workload_id = d.workload_id)
             )
             DELETE FROM gateway_leases WHERE expires_at < now() - interval '1 day'",
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// apalis deletes nothing by itself. These queries are not checked at compile time, since it makes the tables.
    async fn prune_jobs(&self) -> Result<()> {
        let jobs = "DELETE FROM apalis.jobs WHERE ctid = ANY(ARRAY(
                 SELECT ctid FROM apalis.jobs
                 WHERE done_at < now() - interval '10 minutes'
                   AND (status IN ('Done', 'Killed') OR (status = 'Failed' AND attempts >= max_attempts))
                 LIMIT $1 FOR UPDATE SKIP LOCKED
             ))";
        in_batches(&self.pool, |limit| sqlx::query(jobs).bind(limit)).await?;
        let workers = "DELETE FROM apalis.workers w
             WHERE last_seen < now() - interval '1 hour' AND NOT EXISTS (SELECT FROM apalis.jobs WHERE lock_by = w.id)";
        sqlx::query(workers).execute(&self.pool).await?;
        Ok(())
    }

    /// Returns whether there may be more.
    async fn prune_records(&self, retention: Retention) -> Result<bool> {
        let days = |days: NonZeroU32| days.get().cast_signed();
        let most_deleted = sqlx::query_scalar!(
            r#"WITH events AS (
                   DELETE FROM events WHERE ctid = ANY(ARRAY(
                       SELECT ctid FROM events WHERE created_at < now() - make_interval(days => $1) AND sequence IS NOT NULL
                       LIMIT $5 FOR UPDATE SKIP LOCKED
                   )) RETURNING sequence
               ), stream AS (
                   UPDATE event_stream SET pruned = (SELECT max(sequence) FROM events) WHERE pruned < (SELECT max(sequence) FROM events)
               ), statistics AS (
                   DELETE FROM request_statistics WHERE ctid = ANY(ARRAY(
                       SELECT ctid FROM request_statistics WHERE minute < now() - make_interval(days => $3) LIMIT $5 FOR UPDATE SKIP LOCKED
                   )) RETURNING 1
               ), by_key AS (
                   DELETE FROM key_statistics WHERE ctid = ANY(ARRAY(
                       SELECT ctid FROM key_statistics WHERE minute < now() - make_interval(days => $3) LIMIT $5 FOR UPDATE SKIP LOCKED
                   )) RETURNING 1
               ), audit AS (
                   DELETE FROM audit_entries WHERE ctid = ANY(ARRAY(
                       SELECT ctid FROM audit_entries WHERE created_at < now() - make_interval(days => $4) LIMIT $5 FOR UPDATE SKIP LOCKED
                   )) RETURNING 1
               ), usage AS (
                   DELETE FROM usage_records WHERE ctid = ANY(ARRAY(
                       SELECT ctid FROM usage_records WHERE coalesce(ended_at, 'infinity') < now() - make_interval(days => $2)
                       LIMIT $5 FOR UPDATE SKIP LOCKED
                   )) RETURNING 1
               ), labels AS (
                   DELETE FROM deleted_workloads WHERE ctid = ANY(ARRAY(
                       SELECT ctid FROM deleted_workloads WHERE deleted_at < now() - make_interval(days => $2) LIMIT $5 FOR UPDATE SKIP LOCKED
                   )) RETURNING 1
               ), deliveries AS (
                   DELETE FROM webhook_deliveries WHERE ctid = ANY(ARRAY(
                       SELECT ctid FROM webhook_deliveries WHERE created_at < now() - make_interval(days => $1) LIMIT $5 FOR UPDATE SKIP LOCKED
                   )) RETURNING 1
               ), sessions AS (
                   DELETE FROM sessions WHERE ctid = ANY(ARRAY(
                       SELECT ctid FROM sessions WHERE coalesce(redeem_by, expires_at) < now() LIMIT $5 FOR UPDATE SKIP LOCKED
                   )) RETURNING 1
               ), keys AS (
                   DELETE FROM idempotency_keys WHERE ctid = ANY(ARRAY(
                       SELECT ctid FROM idempotency_keys WHERE created_at < now() - interval '24 hours' LIMIT $5 FOR UPDATE SKIP LOCKED
                   )) RETURNING 1
               )
               SELECT greatest((SELECT count(*) FROM events), (SELECT count(*) FROM statistics),
                               (SELECT count(*) FROM by_key), (SELECT count(*) FROM sessions), (SELECT count(*) FROM deliveries),
                               (SELECT count(*) FROM labels),
                               (SELECT count(*) FROM audit), (SELECT count(*) FROM usage), (SELECT count(*) FROM keys)) AS "most!""#,
            days(retention.events),
            days(retention.usage),
            days(retention.statistics),
            days(retention.audit),
            i64::from(PRUNE_BATCH),
        );
        Ok(most_deleted.fetch_one(&self.pool).await? == i64::from(PRUNE_BATCH))
    }

    /// Keeps a failed replacement that its workload still shows, and that replacement's candidate.
    async fn prune_history(&self, days: NonZeroU32) -> Result<()> {
        in_batches(&self.pool, |limit| {
            sqlx::query!(
                "DELETE FROM replacements WHERE id IN (
                 SELECT id FROM replacements WHERE cleared_at < now() - make_interval(days => $1)
                 LIMIT $2 FOR UPDATE SKIP LOCKED
             )",
                days.get().cast_signed(),
                limit,
            )
        })
        .await?;
        in_batches(&self.pool, |limit| { sqlx::query!(
            "DELETE FROM protons WHERE id IN (
                 SELECT id FROM protons p
                 WHERE status = 'stopped' AND NOT has_objects AND updated_at < now() - make_interval(days => $1)
                   AND NOT EXISTS (SELECT FROM current_protons WHERE id = p.id)
                   AND NOT EXISTS (SELECT FROM replacements WHERE candidate_id = p.id AND cleared_at IS NULL)
                 LIMIT $2 FOR UPDATE SKIP LOCKED
             )",
            days.get().cast_signed(),
            limit,
) })
        .await
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::fixtures::TestStore;

    #[tokio::test]
    async fn finished_jobs_are_deleted_in_batches_until_none_is_left() {
        let test = TestStore::new().await;
        let finished = format!(
            "INSERT INTO apalis.jobs (id, job, job_type, status, done_at)
             SELECT number, '', 'old', 'Done', now() - interval '1 hour' FROM generate_series(0, {PRUNE_BATCH}) AS number;
             CREATE TABLE batches (size bigint);
             CREATE FUNCTION count_batch() RETURNS trigger LANGUAGE plpgsql AS
                 'BEGIN INSERT INTO batches SELECT count(*) FROM deleted; RETURN NULL; END';
             CREATE TRIGGER count_batch AFTER DELETE ON apalis.jobs REFERENCING OLD TABLE AS deleted
                 FOR EACH STATEMENT EXECUTE FUNCTION count_batch()"
        );
        test.execute(finished).await;
        test.store.prune_jobs().await.unwrap();
        let batches = sqlx::query_scalar("SELECT size FROM batches").fetch_all(&test.store.pool);
        let batches: Vec<i64> = batches.await.unwrap();
        assert_eq!(batches, [i64::from(PRUNE_BATCH), 1]);
    }
}
