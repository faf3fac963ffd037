//! What the observer and the periodic sweep need.

use std::time::Duration;

use berth_model::id::{OrganizationId, WorkloadId};

use crate::{Result, Store, Subject, wakeups};

/// Keeps a transaction short, and so its hold on the rows that requests also wake.
const WAKE_BATCH: usize = 500;

impl Store {
    /// Wakes what these workloads and organizations have in the cluster. Unknown ids are passed over.
    pub async fn wake_owners(
        &self,
        workloads: &[WorkloadId],
        organizations: &[OrganizationId],
    ) -> Result<()> {
        let workloads: Vec<_> = workloads.iter().map(WorkloadId::as_str).collect();
        let protons = sqlx::query_scalar!(
            "SELECT id FROM protons WHERE workload_id = ANY($1)",
            &workloads as &[&str]
        )
        .fetch_all(&self.pool)
        .await?;
        let namespaces = organizations.iter().copied().map(Subject::Namespace);
        self.wake_in_batches(
            protons.into_iter().map(Subject::Proton).chain(namespaces),
            Duration::ZERO,
        )
        .await
    }

    /// Wakes everything that has or should have objects in the cluster, spread over `period`.
    pub async fn wake_everything(&self, period: Duration) -> Result<()> {
        let protons = sqlx::query_scalar!(
            "SELECT p.id FROM protons p JOIN workloads w ON w.id = p.workload_id
             WHERE w.deleted_at IS NOT NULL
                OR EXISTS (SELECT FROM reservations WHERE proton_id = p.id AND state <> 'pending')",
        )
        .fetch_all(&self.pool)
        .await?;
        let organizations =
            sqlx::query_scalar!("SELECT id FROM organizations").fetch_all(&self.pool).await?;
        let namespaces = organizations.into_iter().map(Subject::Namespace);
        self.wake_in_batches(protons.into_iter().map(Subject::Proton).chain(namespaces), period)
            .await
    }

    /// Those of `ids` that the database does not know, not even as a tombstone.
    pub async fn unknown_workloads(&self, ids: &[WorkloadId]) -> Result<Vec<WorkloadId>> {
        let ids: Vec<_> = ids.iter().map(WorkloadId::as_str).collect();
        let unknown = sqlx::query_scalar!(
            r#"SELECT id AS "id!: WorkloadId" FROM unnest($1::text[]) AS given (id)
               WHERE NOT EXISTS (SELECT FROM workloads w WHERE w.id = given.id)"#,
            &ids as &[&str],
        );
        Ok(unknown.fetch_all(&self.pool).await?)
    }

    /// Deletes bookkeeping that has served its purpose. apalis deletes nothing by itself.
    pub async fn prune(&self) -> Result<()> {
        let mut db = self.pool.acquire().await?;
        sqlx::query!("DELETE FROM route_changes WHERE created_at < now() - interval '1 hour'")
            .execute(&mut *db)
            .await?;
        sqlx::query!("DELETE FROM gateway_leases WHERE expires_at < now() - interval '1 hour'")
            .execute(&mut *db)
            .await?;
        // Not checked at compile time, since apalis makes these tables.
        sqlx::raw_sql(
            "DELETE FROM apalis.jobs
             WHERE done_at < now() - interval '10 minutes'
               AND (status IN ('Done', 'Killed') OR (status = 'Failed' AND attempts >= max_attempts));
             DELETE FROM apalis.workers w
             WHERE last_seen < now() - interval '1 hour' AND NOT EXISTS (SELECT FROM apalis.jobs WHERE lock_by = w.id)",
        )
        .execute(&mut *db)
        .await?;
        Ok(())
    }

    async fn wake_in_batches(
        &self,
        subjects: impl Iterator<Item = Subject>,
        period: Duration,
    ) -> Result<()> {
        for batch in subjects.collect::<Vec<_>>().chunks(WAKE_BATCH) {
            let mut tx = self.pool.begin().await?;
            wakeups::wake_within(&mut tx, batch, Duration::ZERO..=period).await?;
            tx.commit().await?;
        }
        Ok(())
    }
}
