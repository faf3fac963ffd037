//! Reads what a diagnosis is made from.

use berth_model::{
    admission::{AdmissionState, ClusterState, Reason},
    observability::diagnosis::{Diagnosis, ProtonFacts, Waiting, diagnose},
    primitives::id::WorkloadId,
    workload::status::Verdict,
};
use itertools::Itertools;
use sqlx::types::Json;

use crate::{
    Result, Store,
    access::{caller::Caller, roles},
    workloads,
};

impl Store {
    pub async fn diagnosis(&self, caller: &Caller, workload: WorkloadId) -> Result<Diagnosis> {
        let mut db = self.connect_for(caller).await?;
        roles::ensure_visible(&mut db, caller, workload).await?;
        let rows = sqlx::query!(
            r#"SELECT p.id, p.spec, p.runtime, p.status, p.reason, p.summary, p.hindrance, p.hindered_since, p.log_tail,
                      r.state AS "state?", r.returns AS "returns?", r.setback, r.queue, s.id IS NOT NULL AS "scales_up!",
                      coalesce(s.reasons, r.reasons) AS "reasons: Json<Vec<Reason>>",
                      c.observed AS cluster
               FROM workloads w
               JOIN protons p ON p.workload_id = w.id
               LEFT JOIN reservations r ON r.proton_id = p.id
               LEFT JOIN scale_ups s ON s.reservation_id = r.id
               LEFT JOIN clusters c ON c.name = p.cluster AND r.state <> 'pending'
               WHERE w.id = $1 AND (p.id = w.proton_id OR p.id IN (
                   SELECT candidate_id FROM replacements WHERE workload_id = $1 AND is_open AND status <> 'canceling'
               ))
               ORDER BY p.id <> w.proton_id"#,
            workload.as_str(),
        );
        let rows = rows.fetch_all(&mut *db).await?;
        let protons = rows.iter().map(|row| row.id).collect_vec();
        let positions = workloads::positions::load(&mut db, &protons).await?;
        let rows = rows
            .into_iter()
            .map(|mut row| {
                let is_waiting = row.state == Some(AdmissionState::Pending)
                    || row.returns == Some(true)
                    || row.scales_up;
                let facts = ProtonFacts {
                    proton: row.id,
                    spec: row.spec.0,
                    resources: row
                        .runtime
                        .0
                        .container_groups
                        .pop()
                        .and_then(|group| group.resolved_resources)
                        .unwrap_or_default(),
                    verdict: Verdict::new(row.status, &row.reason, row.summary),
                    last_failure: row.hindrance.map(|verdict| verdict.0).zip(row.hindered_since),
                    log_tail: row.log_tail,
                    waiting: is_waiting.then(|| Waiting {
                        eviction_reason: row.setback.map(|eviction_reason| eviction_reason.0),
                        reasons: row.reasons.unwrap_or_default().0,
                        queue: row.queue,
                        position: positions.get(&row.id).copied(),
                    }),
                };
                (facts, row.cluster)
            })
            .collect_vec();
        let (active, cluster) = rows.first().ok_or(workloads::NOT_FOUND)?;
        let outage = match cluster.as_deref() {
            Some(ClusterState::Unavailable { cause }) => Some(cause.as_str()),
            _ => None,
        };
        let found = diagnose(active, rows.get(1).map(|(candidate, _)| candidate), outage);
        let set_aside =
            sqlx::query_scalar!(r#"SELECT set_aside_pods($1) AS "pods!""#, workload.as_str());
        let found = found.with_set_aside(&set_aside.fetch_one(&mut *db).await?);
        let found = found.with_requests(&workloads::statistics::recent(&mut db, workload).await?);
        let idle = sqlx::query_scalar!(
            "SELECT message FROM idle_warnings WHERE workload_id = $1",
            workload.as_str()
        );
        let idle =
            idle.fetch_optional(&mut *db).await?.filter(|_| active.verdict.status.is_wanted());
        let found = found.with_idle_warning(idle.as_deref());
        let failure = sqlx::query_scalar!(
            "SELECT message FROM replacements WHERE workload_id = $1 AND status = 'failed' AND cleared_at IS NULL",
            workload.as_str(),
        );
        Ok(found.with_failed_rollout(failure.fetch_optional(&mut *db).await?.as_deref()))
    }
}
