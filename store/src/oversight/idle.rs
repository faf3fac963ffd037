//! Loads what is known of the workloads that hold GPUs, and carries out the idle policy's steps.

use berth_lifecycle::Command;
use berth_model::{
    oversight::idle::{GpuHolder, IdlePolicy, IdleStep, IdleWarning},
    primitives::id::WorkloadId,
};
use chrono::{DateTime, Utc};
use itertools::Itertools;
use sqlx::PgConnection;

use super::policies;
use crate::{Result, Store, state::LockedWorkloads};

impl Store {
    /// Takes the idle policy's next step for each holder of GPUs.
    pub async fn enforce_idle_policy(&self) -> Result<()> {
        let policy: IdlePolicy = policies::load(&self.pool).await?;
        let (holders, now) = gpu_holders(&mut *self.pool.acquire().await?, None).await?;
        let steps = holders
            .iter()
            .filter_map(|holder| Some((holder.id, policy.step(holder, now)?)))
            .collect_vec();
        let busy = holders.iter().filter(|holder| holder.has_requests_in_flight);
        // The statistics have only the start of a request, which for a WebSocket may be hours before its end.
        sqlx::query!(
            "WITH withdrawn AS (DELETE FROM idle_warnings WHERE workload_id <> ALL($1))
             INSERT INTO workload_activity (workload_id, active_at) SELECT id, now() FROM workloads WHERE id = ANY($2) FOR KEY SHARE
             ON CONFLICT (workload_id) DO UPDATE SET active_at = now()",
            &steps.iter().map(|(id, _)| id.as_str()).collect_vec() as &[&str],
            &busy.map(|holder| holder.id.as_str()).collect_vec() as &[&str],
        )
        .execute(&self.pool)
        .await?;
        for (id, _) in steps.iter().filter(|(_, step)| *step != IdleStep::KeepWarning) {
            self.take_idle_step(*id).await?;
        }
        Ok(())
    }

    /// Decides again under the workload's lock, because it may have been used or restarted meanwhile.
    async fn take_idle_step(&self, id: WorkloadId) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        let mut locked = LockedWorkloads::lock(&mut tx, &[id]).await?;
        let policy: IdlePolicy = policies::load(&mut *tx).await?;
        let (holders, now) = gpu_holders(&mut tx, Some(id)).await?;
        match holders.first().and_then(|holder| policy.step(holder, now)) {
            Some(IdleStep::Warn(IdleWarning { warned_at, stop_at, message })) => {
                sqlx::query!(
                    "INSERT INTO idle_warnings VALUES ($1, $2, $3, $4)
                     ON CONFLICT (workload_id) DO UPDATE SET warned_at = $2, stop_at = $3, message = $4",
                    id.as_str(),
                    warned_at,
                    stop_at,
                    message,
                )
                .execute(&mut *tx)
                .await?;
                locked.apply_to_all(|| Command::WarnIdle(&message))?;
            }
            Some(IdleStep::Stop(stop)) => {
                locked.apply_to_all(|| Command::ForceStop { admin: None, stop: stop.clone() })?
            }
            Some(IdleStep::KeepWarning) | None => {}
        }
        locked.save(&mut tx).await?.commit(tx).await.map(drop)
    }
}

/// Gives the holders, or `only` that one, with the database's time.
pub(super) async fn gpu_holders(
    db: &mut PgConnection,
    only: Option<WorkloadId>,
) -> Result<(Vec<GpuHolder>, DateTime<Utc>)> {
    let rows = sqlx::query!(
        r#"SELECT w.id, w.organization_id, p.spec -> 'mode' ? 'job' AS "is_job!", h.gpus AS "gpus!", now() AS "now!",
                  greatest(h.since, p.running_since, p.unready_since) AS "since!", in_flight(w.id) > 0 AS "in_flight!",
                  greatest(a.active_at, (
                      SELECT last_request_at FROM request_statistics WHERE workload_id = w.id ORDER BY minute DESC LIMIT 1
                  )) AS active_at,
                  a.gpus_measured_at AS "gpus_measured_at?", i.warned_at AS "warned_at?", i.stop_at AS "stop_at?", i.message AS "message?"
           FROM (
               SELECT workload_id, sum(gpus)::integer, max(started_at) FROM holdings
               WHERE gpus > 0 AND ($1::text IS NULL OR workload_id = $1) GROUP BY workload_id
           ) AS h (id, gpus, since)
           JOIN workloads w ON w.id = h.id AND w.status IN ('running', 'errored') AND w.deleted_at IS NULL
           JOIN protons p ON p.id = w.proton_id
           LEFT JOIN workload_activity a ON a.workload_id = w.id LEFT JOIN idle_warnings i ON i.workload_id = w.id"#,
        only.as_ref().map(WorkloadId::as_str),
    );
    let rows = rows.fetch_all(db).await?;
    let now = rows.first().map(|row| row.now).unwrap_or_default();
    let holders = rows.into_iter().map(|row| GpuHolder {
        id: row.id,
        organization: row.organization_id,
        is_job: row.is_job,
        gpus: row.gpus.unsigned_abs(),
        since: row.since,
        has_requests_in_flight: row.in_flight,
        active_at: row.active_at,
        gpus_measured_at: row.gpus_measured_at,
        warning: row.warned_at.zip(row.message).map(|(warned_at, message)| IdleWarning {
            warned_at,
            stop_at: row.stop_at,
            message,
        }),
    });
    Ok((holders.collect(), now))
}
