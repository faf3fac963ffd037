use berth_model::{
    api::page::{Slice, Window},
    primitives::id::{ReplacementId, WorkloadId},
    workload::replacement::Replacement,
};
use itertools::Itertools;
use sqlx::PgConnection;

use super::NOT_FOUND;
use crate::{
    Result, Store,
    access::{caller::Caller, roles},
};

impl Store {
    /// Gives the replacement that is in progress, has just completed, or was the last and failed.
    pub async fn replacement(&self, caller: &Caller, workload: WorkloadId) -> Result<Replacement> {
        let mut db = self.connect_for(caller).await?;
        roles::ensure_visible(&mut db, caller, workload).await?;
        let current = sqlx::query_scalar!(
            "SELECT id FROM replacements WHERE workload_id = $1 AND (cleared_at IS NULL OR cleared_at > clock_timestamp())
             ORDER BY created_at DESC LIMIT 1",
            workload.as_str(),
        );
        let current = current.fetch_optional(&mut *db).await?.ok_or(NOT_FOUND)?;
        load(&mut db, caller, workload, &[current]).await?.pop().ok_or(NOT_FOUND)
    }

    /// Lists finished replacements and promotions, newest first.
    pub async fn history(
        &self,
        caller: &Caller,
        workload: WorkloadId,
        window: Window,
    ) -> Result<Slice<Replacement>> {
        let mut db = self.connect_for(caller).await?;
        roles::ensure_visible(&mut db, caller, workload).await?;
        let found = sqlx::query!(
            r#"WITH finished AS (SELECT id, created_at FROM replacements WHERE workload_id = $1 AND status IN ('completed', 'failed'))
               SELECT (SELECT count(*) FROM finished) AS "total!",
                      ARRAY(SELECT id FROM finished ORDER BY created_at DESC OFFSET $2 LIMIT $3) AS "ids!: Vec<ReplacementId>""#,
            workload.as_str(),
            i64::from(window.offset),
            i64::from(window.limit),
        );
        let found = found.fetch_one(&mut *db).await?;
        let items = load(&mut db, caller, workload, &found.ids).await?;
        Ok(Slice { items, total: found.total.unsigned_abs() })
    }
}

pub(super) async fn load_one(
    db: &mut PgConnection,
    caller: &Caller,
    workload: WorkloadId,
    id: ReplacementId,
) -> Result<Replacement> {
    roles::ensure_visible(db, caller, workload).await?;
    load(db, caller, workload, &[id]).await?.pop().ok_or(NOT_FOUND)
}

async fn load(
    db: &mut PgConnection,
    caller: &Caller,
    workload: WorkloadId,
    ids: &[ReplacementId],
) -> Result<Vec<Replacement>> {
    let replacements = sqlx::query!(
        r#"SELECT s.id, w.name, s.kind, s.strategy, p.artifact_id, s.candidate_id, s.previous_id, s.status, s.config, p.runtime,
                s.message, s.switched_at, s.user_id, s.created_at, s.status_since,
                CASE WHEN s.switched_at IS NOT NULL THEN 100 WHEN s.is_open THEN p.diverted_percent ELSE 0 END AS "percent!",
                CASE WHEN s.is_open THEN (s.rollout ->> 'step')::integer END AS step,
                CASE WHEN s.cleared_at <= clock_timestamp() THEN s.cleared_at END AS deleted_at
         FROM replacements s JOIN workloads w ON w.id = s.workload_id JOIN protons p ON p.id = s.candidate_id
         WHERE s.workload_id = $1 AND s.id = ANY($2) ORDER BY s.created_at DESC"#,
        workload.as_str(),
        &ids.iter().map(ReplacementId::as_str).collect_vec() as &[&str],
    )
    .map(|row| Replacement {
        id: row.id,
        name: row.name,
        kind: row.kind,
        workload_id: workload,
        candidate_artifact_id: row.artifact_id,
        candidate_proton_ids: vec![row.candidate_id],
        previous_proton_ids: vec![row.previous_id],
        status: row.status,
        strategy: row.strategy,
        traffic_percent: row.percent.try_into().unwrap_or(0),
        step: row.step.map(|index| index.unsigned_abs() + 1).filter(|step| *step as usize <= row.config.steps.len()),
        config: row.config.0,
        runtime: row.runtime.0,
        message: row.message,
        switched_at: row.switched_at,
        user_id: row.user_id,
        tenant_id: caller.tenant,
        created_at: row.created_at,
        updated_at: row.status_since,
        is_deleted: row.deleted_at.is_some(),
        deleted_at: row.deleted_at,
    });
    Ok(replacements.fetch_all(db).await?)
}
