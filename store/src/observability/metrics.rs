//! Where to measure a workload, and what was measured.

use berth_model::{
    cluster::ClusterName,
    observability::metrics::{ContainerUse, PodGpuUse, ResourceHistory, ResourceSample},
    oversight::idle::{BUSY_GPU_PERCENT, MEASUREMENT_LIFETIME},
    primitives::id::WorkloadId,
    workload::proton::Site,
};
use chrono::TimeDelta;
use itertools::Itertools;

use crate::{
    Result, Store,
    access::{caller::Caller, roles},
    workloads,
};

impl Store {
    /// Gives the sites that may have pods, and the peak memory that has been recorded.
    pub async fn metric_sources(
        &self,
        caller: &Caller,
        id: WorkloadId,
    ) -> Result<(Vec<Site>, Option<u64>)> {
        let mut db = self.connect_for(caller).await?;
        roles::ensure_visible(&mut db, caller, id).await?;
        let sites = workloads::access::sites(&mut db, id).await?.into_iter().map(|(site, _)| site);
        let peak = sqlx::query_scalar!(
            "SELECT bytes FROM memory_peaks WHERE workload_id = $1",
            id.as_str()
        );
        Ok((sites.unique().collect(), peak.fetch_optional(&mut *db).await?.map(i64::unsigned_abs)))
    }

    pub async fn runs_jobs_in(&self, cluster: &ClusterName) -> Result<bool> {
        let exists = sqlx::query_scalar!(
            r#"SELECT EXISTS (
                   SELECT FROM reservations r JOIN protons p ON p.id = r.proton_id
                   WHERE r.cluster = $1 AND r.state = 'admitted' AND p.spec -> 'mode' ? 'job'
               ) AS "exists!""#,
            &**cluster,
        );
        Ok(exists.fetch_one(&self.pool).await?)
    }

    pub async fn resource_history(
        &self,
        caller: &Caller,
        id: WorkloadId,
        length: TimeDelta,
    ) -> Result<ResourceHistory> {
        let mut db = self.connect_for(caller).await?;
        roles::ensure_visible(&mut db, caller, id).await?;
        let samples = sqlx::query_as!(
            ResourceSample,
            "SELECT minute AS time, cpu, memory_bytes, gpu_percent FROM resource_samples
             WHERE workload_id = $1 AND minute > now() - $2::interval ORDER BY minute",
            id.as_str(),
            length as _,
        );
        Ok(ResourceHistory { data: samples.fetch_all(&mut *db).await? })
    }

    /// Stores this minute's sample of each workload. A task also counts for its array.
    pub async fn record_samples(&self, usage: &[ContainerUse]) -> Result<()> {
        let (ids, cpu, bytes): (Vec<_>, Vec<_>, Vec<_>) = usage
            .iter()
            .map(|it| (it.workload.as_str(), it.cpu, it.memory_bytes as f64))
            .multiunzip();
        sqlx::query!(
            "INSERT INTO resource_samples (workload_id, minute, cpu, memory_bytes)
             SELECT owner, date_trunc('minute', now()), sum(cpu), sum(bytes)
             FROM unnest($1::text[], $2::float8[], $3::float8[]) AS used (id, cpu, bytes)
             JOIN workloads w ON w.id = used.id AND w.deleted_at IS NULL
             CROSS JOIN unnest(array_remove(ARRAY[w.id, w.parent_id], NULL)) AS owner GROUP BY owner
             ON CONFLICT (workload_id, minute) DO UPDATE SET cpu = excluded.cpu, memory_bytes = excluded.memory_bytes",
            &ids as &[&str],
            &cpu,
            &bytes,
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Adds the GPUs to this minute's samples, and notes which workloads are active. After a gap in the
    /// measurements a workload counts as active, because it may have been.
    pub async fn record_gpu_samples(&self, pods: &[PodGpuUse]) -> Result<()> {
        let gpus = (0..).zip(pods).flat_map(|(index, pod): (i32, _)| {
            pod.percents.iter().map(move |percent| (pod.workload.as_str(), index, *percent))
        });
        let (ids, indexes, percents): (Vec<_>, Vec<_>, Vec<_>) = gpus.multiunzip();
        sqlx::query!(
            "WITH measured AS (
                 SELECT owner, avg(percent) AS mean, max(percent) >= $4 AS is_busy, count(DISTINCT pod) AS pods
                 FROM unnest($1::text[], $2::integer[], $3::float8[]) AS used (id, pod, percent)
                 JOIN workloads w ON w.id = used.id AND w.deleted_at IS NULL
                 CROSS JOIN unnest(array_remove(ARRAY[w.id, w.parent_id], NULL)) AS owner GROUP BY owner
             ), samples AS (
                 INSERT INTO resource_samples (workload_id, minute, gpu_percent) SELECT owner, date_trunc('minute', now()), mean FROM measured
                 ON CONFLICT (workload_id, minute) DO UPDATE SET gpu_percent = excluded.gpu_percent
             )
             INSERT INTO workload_activity (workload_id, active_at, gpus_measured_at)
             SELECT owner, CASE WHEN NOT is_busy AND a.gpus_measured_at > now() - $5::interval THEN a.active_at ELSE now() END, now()
             FROM measured JOIN (SELECT workload_id, sum(pods) FROM holdings WHERE gpus > 0 GROUP BY 1) AS held (owner, pods) USING (owner)
             LEFT JOIN workload_activity a ON a.workload_id = owner WHERE is_busy OR measured.pods >= held.pods
             ON CONFLICT (workload_id) DO UPDATE
             SET active_at = greatest(workload_activity.active_at, excluded.active_at), gpus_measured_at = now()",
            &ids as &[&str],
            &indexes,
            &percents,
            BUSY_GPU_PERCENT,
            MEASUREMENT_LIFETIME as _,
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Ignores services. A task's memory also counts for its array.
    pub async fn record_memory(&self, usage: &[ContainerUse]) -> Result<()> {
        let (ids, bytes): (Vec<_>, Vec<_>) =
            usage.iter().map(|it| (it.workload.as_str(), it.memory_bytes.cast_signed())).unzip();
        sqlx::query!(
            "INSERT INTO memory_peaks AS kept
             SELECT job, max(bytes) FROM unnest($1::text[], $2::bigint[]) AS used (id, bytes)
             JOIN workloads w ON w.id = used.id AND w.deleted_at IS NULL JOIN protons p ON p.id = w.proton_id AND p.spec -> 'mode' ? 'job'
             CROSS JOIN unnest(ARRAY[w.id, coalesce(w.parent_id, w.id)]) AS job GROUP BY job
             ON CONFLICT (workload_id) DO UPDATE SET bytes = excluded.bytes WHERE excluded.bytes > kept.bytes",
            &ids as &[&str],
            &bytes,
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::fixtures::{TestStore, stored_spec};

    #[tokio::test]
    async fn only_an_unbroken_measurement_of_every_pod_shows_that_gpus_are_quiet() {
        let test = TestStore::new().await;
        let (store, workload) = (&test.store, test.create(stored_spec()).await);
        let two_pods = r#"INSERT INTO usage_records
            SELECT id, id, organization_id, '', NULL, NULL, 'default', NULL, '{}', 2, '{"nvidia.com/gpu": 1}', now() FROM workloads"#;
        sqlx::query(two_pods).execute(&store.pool).await.unwrap();
        // Each case is the minutes since the last measurement, each pod's GPU, and whether that counts as active and as measured.
        for (gap, percents, expected) in [
            (1, vec![0.0, 2.0], (false, true)),
            (1, vec![0.0, 90.0], (true, true)),
            (1, vec![0.0], (false, false)),
            (10, vec![0.0, 0.0], (true, true)),
        ] {
            let earlier = "INSERT INTO workload_activity SELECT id, now() - interval '1 hour', now() - make_interval(mins => $1) FROM workloads
                ON CONFLICT (workload_id) DO UPDATE SET active_at = excluded.active_at, gpus_measured_at = excluded.gpus_measured_at";
            sqlx::query(earlier).bind(gap).execute(&store.pool).await.unwrap();
            let pods =
                percents.iter().map(|percent| PodGpuUse { workload, percents: vec![*percent] });
            store.record_gpu_samples(&pods.collect_vec()).await.unwrap();
            let changes = "SELECT active_at > now() - interval '1 minute', gpus_measured_at > now() - interval '1 minute' FROM workload_activity";
            assert_eq!(
                sqlx::query_as::<_, (bool, bool)>(changes).fetch_one(&store.pool).await.unwrap(),
                expected,
                "{gap} {percents:?}"
            );
        }
    }
}
