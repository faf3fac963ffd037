use berth_model::{
    admission::Admission,
    artifact::ArtifactSummary,
    id::{ArtifactId, RepositoryId, WorkloadId},
    identity::{Permission, UserSummary},
    page::{Slice, Window},
    status::StatusSummary,
    workload::{Origin, Workload, WorkloadFilter},
};
use sqlx::PgConnection;

use super::NOT_FOUND;
use crate::{Caller, Result, Store, identity::creator};

impl Store {
    pub async fn workload(
        &self,
        caller: &Caller,
        id: WorkloadId,
        origin: &Origin,
    ) -> Result<Workload> {
        load_one(&mut *self.pool.acquire().await?, caller, id, origin).await
    }

    pub async fn workloads(
        &self,
        caller: &Caller,
        filter: &WorkloadFilter,
        window: Window,
        origin: &Origin,
    ) -> Result<Slice<Workload>> {
        if filter.excludes_all() {
            return Ok(window.cut(Vec::new()));
        }
        let mut db = self.pool.acquire().await?;
        let ids: Vec<_> = filter.ids.iter().map(WorkloadId::as_str).collect();
        let found = sqlx::query!(
            r#"WITH matching AS NOT MATERIALIZED (
                   SELECT w.* FROM workloads w
                   LEFT JOIN protons p ON p.id = w.proton_id
                   LEFT JOIN artifacts a ON a.id = p.artifact_id
                   LEFT JOIN users u ON u.id = w.creator_id
                   WHERE w.organization_id = $1 AND w.deleted_at IS NULL
                     AND ($2::text IS NULL OR w.id = $2
                          OR strpos(lower(w.name), lower($2)) > 0 OR strpos(lower(w.description), lower($2)) > 0)
                     AND ($3::text IS NULL OR $3 IN (u.id, u.username))
                     AND (cardinality($4::text[]) = 0 OR w.id = ANY($4))
                     AND (cardinality($5::workload_status[]) = 0 OR w.status = ANY($5))
                     AND (cardinality($6::artifact_status[]) = 0 OR a.status = ANY($6))
                     AND (cardinality($7::importance[]) = 0 OR w.importance = ANY($7))
                     AND ($8::text IS NULL OR a.id = $8)
                     AND ($9::text IS NULL OR a.repository_id = $9)
               )
               SELECT (SELECT count(*) FROM matching) AS "total!", ARRAY(
                   SELECT id FROM matching
                   ORDER BY CASE $10 WHEN 'name' THEN lower(name) WHEN 'status' THEN status::text END,
                            CASE $10 WHEN '-name' THEN lower(name) WHEN '-status' THEN status::text END DESC,
                            CASE $10 WHEN 'importance' THEN importance END,
                            CASE $10 WHEN '-importance' THEN importance END DESC,
                            CASE $10 WHEN 'createdAt' THEN created_at WHEN 'updatedAt' THEN updated_at END,
                            CASE $10 WHEN '-updatedAt' THEN updated_at END DESC,
                            created_at DESC, id DESC
                   OFFSET $11 LIMIT $12
               ) AS "ids!""#,
            caller.organization.as_str(),
            filter.search.as_deref(),
            filter.created_by.as_deref(),
            &ids as &[&str],
            &filter.status as _,
            &filter.artifact_status as _,
            &filter.importance as _,
            filter.artifact_id.as_ref().map(ArtifactId::as_str),
            filter.repository_id.as_ref().map(RepositoryId::as_str),
            filter.order_by.to_string(),
            i64::from(window.offset),
            i64::from(window.limit),
        )
        .fetch_one(&mut *db)
        .await?;
        let items = load(&mut db, caller, &found.ids, origin).await?;
        Ok(Slice { items, total: found.total.unsigned_abs() })
    }
}

pub(crate) async fn ensure_visible(
    db: &mut PgConnection,
    caller: &Caller,
    id: WorkloadId,
) -> Result<()> {
    sqlx::query!(
        "SELECT id FROM workloads WHERE id = $1 AND organization_id = $2 AND deleted_at IS NULL",
        id.as_str(),
        caller.organization.as_str(),
    )
    .fetch_optional(db)
    .await?
    .map(drop)
    .ok_or(NOT_FOUND)
}

pub(super) async fn load_one(
    db: &mut PgConnection,
    caller: &Caller,
    id: WorkloadId,
    origin: &Origin,
) -> Result<Workload> {
    load(db, caller, &[id.to_string()], origin).await?.pop().ok_or(NOT_FOUND)
}

/// Those of `ids` that the caller may see, in that order.
async fn load(
    db: &mut PgConnection,
    caller: &Caller,
    ids: &[String],
    origin: &Origin,
) -> Result<Vec<Workload>> {
    let mut workloads = sqlx::query!(
        r#"SELECT w.id, w.name, w.description, w.importance, w.status, w.proton_id, w.created_at, w.updated_at,
                  w.creator_id, u.username AS "username?", p.runtime, p.reason, p.summary, p.log_tail,
                  p.artifact_id, a.name AS artifact_name, a.type AS kind, a.status AS artifact_status,
                  a.version, a.repository_id, r.state AS "admission?", r.reasons AS "reasons?"
           FROM workloads w
           JOIN protons p ON p.id = w.proton_id
           JOIN artifacts a ON a.id = p.artifact_id
           LEFT JOIN reservations r ON r.proton_id = p.id
           LEFT JOIN users u ON u.id = w.creator_id
           WHERE w.id = ANY($1) AND w.organization_id = $2 AND w.deleted_at IS NULL
           ORDER BY array_position($1, w.id)"#,
        ids,
        caller.organization.as_str(),
    )
    .map(|row| Workload {
        id: row.id,
        name: row.name,
        description: row.description,
        kind: row.kind,
        importance: row.importance,
        status: row.status,
        status_details: StatusSummary { reason: row.reason, summary: row.summary, log_tail: row.log_tail },
        admission: row.admission.zip(row.reasons).map(|(state, reasons)| Admission { state, reasons: reasons.0 }),
        artifact_id: row.artifact_id,
        artifact: ArtifactSummary {
            id: row.artifact_id,
            name: row.artifact_name,
            kind: row.kind,
            status: row.artifact_status,
            version: row.version,
            artifact_repository_id: row.repository_id,
        },
        proton_id: row.proton_id,
        endpoint: origin.endpoint(row.id),
        runtime: row.runtime.0,
        creator: creator(row.creator_id, row.username.clone()),
        owners: creator(row.creator_id, row.username).into_iter().collect(),
        permissions: caller.permissions(row.creator_id, &[Permission::CanView, Permission::CanMakePredictions]),
        tags: Vec::new(),
        created_at: row.created_at,
        updated_at: row.updated_at,
    })
    .fetch_all(&mut *db)
    .await?;

    if workloads.iter().any(|workload| workload.owners.is_empty()) {
        let admins = sqlx::query_as!(
            UserSummary,
            "SELECT id, username FROM users WHERE organization_id = $1 AND role = 'admin' ORDER BY id",
            caller.organization.as_str(),
        )
        .fetch_all(db)
        .await?;
        for workload in workloads.iter_mut().filter(|workload| workload.owners.is_empty()) {
            workload.owners.clone_from(&admins);
        }
    }
    Ok(workloads)
}
