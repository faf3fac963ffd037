use berth_model::{
    api::{
        filter::WorkloadFilter,
        page::{Slice, Window},
    },
    observability::diagnosis::{HIGH_ERROR_RATE, MIN_ERRORS, RECENT_MINUTES},
    primitives::id::{ArtifactId, RepositoryId, WorkloadId},
    workload::{Origin, Workload, status::StatusFilter},
};
use sqlx::PgConnection;

use super::{positions, read::load};
use crate::{Result, Store, access::caller::Caller, workloads::statistics};

impl Store {
    pub async fn workloads(
        &self,
        caller: &Caller,
        filter: &WorkloadFilter,
        window: Window,
        origin: &Origin,
    ) -> Result<Slice<Workload>> {
        let mut db = self.connect_for(caller).await?;
        let Slice { items: ids, total } = matching(&mut db, caller, filter, window).await?;
        let wanted: Vec<_> = ids.iter().map(|id| (caller, id.as_str(), origin)).collect();
        let mut items: Vec<_> = load(&mut db, &wanted).await?.into_iter().flatten().collect();
        positions::attach(&mut db, &mut items).await?;
        if filter.service_stats {
            statistics::attach(&mut db, items.iter_mut().collect()).await?;
        }
        Ok(Slice { items, total })
    }
}

/// Lists the ids of the caller's workloads that match `filter`.
pub(crate) async fn matching(
    db: &mut PgConnection,
    caller: &Caller,
    filter: &WorkloadFilter,
    window: Window,
) -> Result<Slice<String>> {
    if *filter == (WorkloadFilter { service_stats: filter.service_stats, ..Default::default() }) {
        return newest(db, caller, window).await;
    }
    let statuses: Vec<_> = filter.status.iter().flat_map(StatusFilter::statuses).copied().collect();
    let found = sqlx::query!(
        r#"WITH matching AS NOT MATERIALIZED (
               SELECT w.* FROM workloads w
               WHERE w.organization_id = $1 AND w.deleted_at IS NULL AND w.parent_id IS NULL
                 AND ($2::text IS NULL OR mentions($2, w.id, w.name, w.description))
                 AND ($3::text IS NULL OR (SELECT $3 IN (id, username) FROM users WHERE id = w.creator_id))
                 AND (cardinality($4::text[]) = 0 OR w.id = ANY($4))
                 AND (cardinality($5::text[] || $6::text[]) = 0 OR has_tag(w.id, $5, $6))
                 AND (cardinality($7::workload_status[]) = 0 OR w.status = ANY($7))
                 AND ($15::text IS NULL OR coalesce((SELECT queue FROM reservations WHERE proton_id = w.proton_id), w.scheduling ->> 'queue') = $15)
                 AND ($16::text IS NULL OR (SELECT cluster FROM reservations WHERE proton_id = w.proton_id AND state <> 'pending') = $16)
                 AND ($17::text IS NULL OR w.shares -> 'users' ->> (
                     SELECT id FROM users WHERE organization_id = $1 AND $17 IN (id, username) LIMIT 1
                 ) IN ('OWNER', 'ADMIN'))
                 AND (NOT $18 OR w.status = 'running' AND (
                     SELECT server_errors >= greatest($20::bigint, requests * $21::float8) FROM recent_requests(w.id, $19)
                 ))
                 AND (cardinality($9::importance[]) = 0 OR w.importance = ANY($9))
                 AND (cardinality($8::artifact_status[]) = 0 AND $10::text IS NULL AND $11::text IS NULL OR (
                     SELECT (cardinality($8) = 0 OR a.status = ANY($8)) AND ($10 IS NULL OR a.id = $10) AND ($11 IS NULL OR a.repository_id = $11)
                     FROM protons p JOIN artifacts a ON a.id = p.artifact_id WHERE p.id = w.proton_id
                 ))
           )
           SELECT (SELECT count(*) FROM matching) AS "total!", ARRAY(
               SELECT id FROM matching
               ORDER BY CASE $12 WHEN 'name' THEN lower(name) WHEN 'status' THEN status::text END,
                        CASE $12 WHEN '-name' THEN lower(name) WHEN '-status' THEN status::text END DESC,
                        CASE $12 WHEN 'importance' THEN importance END,
                        CASE $12 WHEN '-importance' THEN importance END DESC,
                        CASE $12 WHEN 'createdAt' THEN created_at WHEN 'updatedAt' THEN updated_at END,
                        CASE $12 WHEN '-updatedAt' THEN updated_at END DESC,
                        created_at DESC, id DESC
               OFFSET $13 LIMIT $14
           ) AS "ids!""#,
        caller.organization.as_str(),
        filter.search,
        filter.created_by,
        &filter.ids.iter().map(WorkloadId::as_str).collect::<Vec<_>>() as &[&str],
        &filter.tag_keys,
        &filter.tag_values,
        &statuses as _,
        &filter.artifact_status as _,
        &filter.importance as _,
        filter.artifact_id.as_ref().map(ArtifactId::as_str),
        filter.repository_id.as_ref().map(RepositoryId::as_str),
        filter.order_by.to_string(),
        i64::from(window.offset),
        i64::from(window.limit),
        filter.queue,
        filter.enclave,
        filter.owner,
        filter.failing_requests,
        i32::from(RECENT_MINUTES),
        MIN_ERRORS,
        HIGH_ERROR_RATE,
    )
    .fetch_one(db)
    .await?;
    Ok(Slice { items: found.ids, total: found.total.unsigned_abs() })
}

/// Lists without a filter. Postgres caches this plan, whereas it plans the filtered query each
/// time, which costs more than running it.
async fn newest(db: &mut PgConnection, caller: &Caller, window: Window) -> Result<Slice<String>> {
    let found = sqlx::query!(
        r#"WITH own AS NOT MATERIALIZED (SELECT * FROM workloads WHERE organization_id = (SELECT $1::text) AND deleted_at IS NULL AND parent_id IS NULL)
           SELECT (SELECT count(*) FROM own) AS "total!", ARRAY(
               SELECT id FROM own ORDER BY created_at DESC, id DESC OFFSET (SELECT $2::bigint) LIMIT (SELECT $3::bigint)
           ) AS "ids!""#,
        caller.organization.as_str(),
        i64::from(window.offset),
        i64::from(window.limit),
    )
    .fetch_one(db)
    .await?;
    Ok(Slice { items: found.ids, total: found.total.unsigned_abs() })
}
