//! Wakes many subjects at once, for the observer and the periodic sweep.

use std::time::Duration;

use berth_model::{cluster::ClusterName, primitives::id::WorkloadId};

use crate::{
    Result, Store,
    outbox::{
        priority::Urgency,
        wakeups::{self, JobSubject},
    },
};

/// Subjects per transaction. Requests lock the same rows, so each transaction must be short.
const WAKE_BATCH: usize = 500;

impl Store {
    pub async fn wake(&self, subjects: Vec<JobSubject>, urgency: Urgency) -> Result<()> {
        self.wake_in_batches(subjects.into_iter(), Duration::ZERO, urgency).await
    }

    /// Wakes everything that has or should have objects in this cluster, or in any. The jobs are spread over
    /// `period`, and run in the background. A workload that only waits for quota has nothing to check.
    pub async fn wake_everything(
        &self,
        cluster: Option<&ClusterName>,
        period: Duration,
    ) -> Result<()> {
        let cluster = cluster.map(|cluster| &**cluster);
        let workloads = sqlx::query_scalar!(
            r#"SELECT id AS "id!: WorkloadId" FROM (
                   SELECT w.id FROM workloads w LEFT JOIN reservations r ON r.proton_id = w.proton_id
                   WHERE w.holds_slot AND r.state IS DISTINCT FROM 'pending' OR w.deleted_at IS NOT NULL
                   UNION SELECT workload_id FROM protons WHERE has_objects
                   UNION SELECT workload_id FROM replacements WHERE is_open
               ) AS w WHERE $1::text IS NULL OR EXISTS (SELECT FROM protons WHERE workload_id = w.id AND cluster = $1)"#,
            cluster,
        )
        .fetch_all(&self.pool)
        .await?;
        let namespaces = sqlx::query_scalar!(
            "SELECT id FROM namespaces WHERE $1::text IS NULL OR cluster = $1",
            cluster,
        )
        .fetch_all(&self.pool)
        .await?;
        let builds = sqlx::query_scalar!(
            "SELECT id FROM builds WHERE (is_open OR namespace IS NOT NULL) AND coalesce($1, 'default') = 'default'",
            cluster,
        )
        .fetch_all(&self.pool)
        .await?;
        let subjects = workloads
            .into_iter()
            .map(JobSubject::Workload)
            .chain(namespaces.into_iter().map(JobSubject::Namespace))
            .chain(builds.into_iter().map(JobSubject::Build));
        self.wake_in_batches(subjects, period, Urgency::Background).await
    }

    async fn wake_in_batches(
        &self,
        subjects: impl Iterator<Item = JobSubject>,
        period: Duration,
        urgency: Urgency,
    ) -> Result<()> {
        for batch in subjects.collect::<Vec<_>>().chunks(WAKE_BATCH) {
            let mut tx = self.pool.begin().await?;
            wakeups::wake_within(&mut tx, batch, Duration::ZERO..=period, urgency).await?;
            tx.commit().await?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use berth_model::primitives::id::WorkloadId;

    use super::*;
    use crate::{
        new_id,
        outbox::{priority::FAIR_BACKLOG, wakeups::Wakeup},
        tests::fixtures::{TestStore, stored_spec},
    };

    /// Runs the due jobs in the order in which apalis hands them out, and gives their workloads.
    async fn run_jobs(test: &TestStore) -> Vec<WorkloadId> {
        let (pool, mut workloads) = (&test.store.pool, Vec::new());
        let worker = "INSERT INTO apalis.workers (id, worker_type, storage_name) VALUES ('test', '', '') ON CONFLICT DO NOTHING";
        test.execute(worker).await;
        let next = || {
            sqlx::query_scalar::<_, Vec<u8>>(
                "SELECT job FROM apalis.get_jobs('test', 'reconcile-default', 1)",
            )
        };
        while let Some(job) = next().fetch_optional(pool).await.unwrap() {
            let job: Wakeup = serde_json::from_slice(&job).unwrap();
            if let (Some(_), JobSubject::Workload(id)) =
                (test.store.begin_run(job).await.unwrap(), job.subject)
            {
                workloads.push(id);
            }
        }
        workloads
    }

    async fn wake(test: &TestStore, workloads: &[WorkloadId], urgency: Urgency) {
        let subjects = workloads.iter().copied().map(JobSubject::Workload).collect();
        test.store.wake(subjects, urgency).await.unwrap();
    }

    async fn surveyed_store() -> TestStore {
        let test = TestStore::new().await;
        test.execute("UPDATE clusters SET surveyed_timeline = (SELECT timeline FROM install)")
            .await;
        test
    }

    #[tokio::test]
    async fn a_sweep_queues_nothing_for_a_workload_that_only_waits() {
        let test = surveyed_store().await;
        let (_waiting, with_objects) =
            (test.create(stored_spec()).await, test.create(stored_spec()).await);
        test.execute(format!(
            "UPDATE protons SET has_objects = true WHERE workload_id = '{with_objects}'"
        ))
        .await;
        test.store.wake_everything(None, Duration::ZERO).await.unwrap();
        assert_eq!(run_jobs(&test).await, [with_objects]);
    }

    #[tokio::test]
    async fn a_prompt_job_passes_background_jobs_and_another_organizations_backlog() {
        let test = surveyed_store().await;
        let mut own = test.create_many(stored_spec(), FAIR_BACKLOG as usize + 2).await;
        let (swept, other) = (own.remove(0), new_id());
        wake(&test, &[swept, other], Urgency::Background).await;
        let (first, backlogged) = own.split_at(FAIR_BACKLOG as usize);
        for workloads in [first, backlogged, &[other]] {
            wake(&test, workloads, Urgency::Prompt).await;
        }
        let order = run_jobs(&test).await;
        assert_eq!(order.len(), own.len() + 2);
        assert!(order.ends_with(&[backlogged[0], swept]), "{order:?}");
    }
}
