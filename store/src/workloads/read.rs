use berth_model::{
    access::Access,
    admission::{Admission, AdmissionState, Reason},
    artifact::{ArtifactSummary, ArtifactType},
    filter::WorkloadFilter,
    id::{ArtifactId, RepositoryId, UserId, WorkloadId},
    identity::{Role, UserSummary},
    job::JobProgress,
    page::{Slice, Window},
    replacement::ReplacementSummary,
    status::StatusSummary,
    tag::{EntityType, Tag},
    workload::{Origin, Workload},
};
use sqlx::{PgConnection, types::Json};

use super::NOT_FOUND;
use crate::{Caller, Result, Store, identity::creator, sharing, statistics};

impl Store {
    pub async fn workload(
        &self,
        caller: &Caller,
        id: WorkloadId,
        origin: &Origin,
    ) -> Result<Workload> {
        let mut db = self.pool.acquire().await?;
        let mut workload = load_one(&mut db, caller, id, origin).await?;
        statistics::attach(&mut db, std::slice::from_mut(&mut workload)).await?;
        Ok(workload)
    }

    /// Succeeds if the caller may see the workload.
    pub async fn ensure_workload(&self, caller: &Caller, id: WorkloadId) -> Result<()> {
        ensure_visible(&mut *self.pool.acquire().await?, caller, id).await
    }

    pub async fn workloads(
        &self,
        caller: &Caller,
        filter: &WorkloadFilter,
        window: Window,
        origin: &Origin,
    ) -> Result<Slice<Workload>> {
        let mut db = self.pool.acquire().await?;
        let Slice { items: ids, total } = matching(&mut db, caller, filter, window).await?;
        let mut items = load(&mut db, caller, &ids, origin).await?;
        if filter.service_stats {
            statistics::attach(&mut db, &mut items).await?;
        }
        Ok(Slice { items, total })
    }
}

/// The ids of the caller's workloads that pass `filter`.
pub(crate) async fn matching(
    db: &mut PgConnection,
    caller: &Caller,
    filter: &WorkloadFilter,
    window: Window,
) -> Result<Slice<String>> {
    if filter.enclave.is_some() {
        return Ok(window.cut(Vec::new()));
    }
    let found = sqlx::query!(
        r#"WITH matching AS NOT MATERIALIZED (
               SELECT w.* FROM workloads w
               LEFT JOIN protons p ON p.id = w.proton_id
               LEFT JOIN artifacts a ON a.id = p.artifact_id
               LEFT JOIN users u ON u.id = w.creator_id
               WHERE w.organization_id = $1 AND w.deleted_at IS NULL
                 AND ($2::text IS NULL OR mentions($2, w.id, w.name, w.description))
                 AND ($3::text IS NULL OR $3 IN (u.id, u.username))
                 AND (cardinality($4::text[]) = 0 OR w.id = ANY($4))
                 AND (cardinality($5::text[] || $6::text[]) = 0 OR has_tag(w.id, $5, $6))
                 AND (cardinality($7::workload_status[]) = 0 OR w.status = ANY($7))
                 AND (cardinality($8::artifact_status[]) = 0 OR a.status = ANY($8))
                 AND (cardinality($9::importance[]) = 0 OR w.importance = ANY($9))
                 AND ($10::text IS NULL OR a.id = $10)
                 AND ($11::text IS NULL OR a.repository_id = $11)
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
        &filter.status as _,
        &filter.artifact_status as _,
        &filter.importance as _,
        filter.artifact_id.as_ref().map(ArtifactId::as_str),
        filter.repository_id.as_ref().map(RepositoryId::as_str),
        filter.order_by.to_string(),
        i64::from(window.offset),
        i64::from(window.limit),
    )
    .fetch_one(db)
    .await?;
    Ok(Slice { items: found.ids, total: found.total.unsigned_abs() })
}

pub(crate) async fn ensure_visible(
    db: &mut PgConnection,
    caller: &Caller,
    id: WorkloadId,
) -> Result<()> {
    sharing::require(db, caller, EntityType::Workload, id.as_str(), Access::View).await.map(drop)
}

pub(crate) async fn load_one(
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
    let rows = sqlx::query!(
        r#"SELECT w.id, w.name, w.description, w.importance, w.status, w.proton_id, w.created_at, w.updated_at,
                  w.shares, w.revision, w.creator_id, u.username AS "username?", tags_of(w.id) AS "tags!: Json<Vec<Tag>>",
                  p.runtime, p.reason, p.summary, p.log_tail, p.artifact_id,
                  p.retries, p.exit_code, w.scheduling, w.presets,
                  CASE WHEN a.status = 'draft' OR a.type = 'job' THEN p.expires_at END AS expires_at,
                  a.name AS artifact_name, a.type AS kind, a.status AS artifact_status, a.version, a.repository_id,
                  r.state AS "admission?", r.reasons AS "reasons?", r.setback, r.queue, r.flavors AS "flavors?",
                  (SELECT reasons FROM scale_ups WHERE reservation_id = r.id) AS "held_back: Json<Vec<Reason>>",
                  CASE WHEN p.is_autoscaled AND w.holds_slot THEN p.desired END AS desired,
                  r.cluster AS "cluster?", r.priority AS "priority?",
                  CASE WHEN r.state = 'pending' THEN position_in_line(r) END AS position,
                  CASE WHEN r.state = 'admitted' THEN
                      least(admitted_replicas(w.id, p.deployment), p.desired)
                  END AS admitted_replicas,
                  s.status AS "replacement?", s.strategy AS "strategy?", s.candidate_id AS "candidate?", s.message AS "message?"
           FROM workloads w
           JOIN protons p ON p.id = w.proton_id
           JOIN artifacts a ON a.id = p.artifact_id
           LEFT JOIN reservations r ON r.proton_id = p.id
           LEFT JOIN replacements s ON s.workload_id = w.id AND (s.cleared_at IS NULL OR s.cleared_at > clock_timestamp())
           LEFT JOIN users u ON u.id = w.creator_id
           WHERE w.id = ANY($1) AND w.organization_id = $2 AND w.deleted_at IS NULL
           ORDER BY array_position($1, w.id)"#,
        ids,
        caller.organization.as_str(),
    )
    .fetch_all(&mut *db)
    .await?;

    let named: Vec<UserId> = rows.iter().flat_map(|row| row.shares.owners()).collect();
    let people = sqlx::query!(
        "SELECT id, username, role FROM users WHERE organization_id = $1 AND (id = ANY($2) OR role = 'admin') ORDER BY id",
        caller.organization.as_str(),
        &named.iter().map(UserId::as_str).collect::<Vec<_>>() as &[&str],
    )
    .map(|user| (UserSummary { id: user.id, username: user.username }, user.role))
    .fetch_all(db)
    .await?;

    let workloads = rows.into_iter().map(|row| Workload {
        id: row.id,
        name: row.name,
        description: row.description,
        kind: row.kind,
        importance: row.importance,
        status: row.status,
        status_details: StatusSummary {
            reason: row.reason,
            summary: row.summary,
            log_tail: row.log_tail,
        },
        scheduling: row.scheduling.0,
        presets: row.presets.0,
        admission: row.admission.map(|state| {
            let is_placed = state != AdmissionState::Pending;
            let flavors = row.flavors.filter(|_| is_placed).unwrap_or_default().0;
            let setback = row.setback.map(|setback| setback.0);
            Admission {
                state,
                queue: row.queue,
                flavor: flavors.foremost().cloned(),
                flavors,
                cluster: row.cluster.filter(|_| is_placed),
                position: row.position.map(i64::unsigned_abs),
                priority: row.priority.unwrap_or_default(),
                replica_count: row.admitted_replicas.map(i32::unsigned_abs),
                reasons: setback
                    .into_iter()
                    .chain(
                        [row.reasons, row.held_back]
                            .into_iter()
                            .flatten()
                            .flat_map(|reasons| reasons.0),
                    )
                    .collect(),
            }
        }),
        job: (row.kind == ArtifactType::Job).then_some(JobProgress {
            retries: row.retries.unsigned_abs(),
            exit_code: row.exit_code,
        }),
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
        endpoint: (row.kind != ArtifactType::Job).then(|| origin.endpoint(row.id)),
        runtime: row.runtime.0,
        replacement: row.replacement.zip(row.message).map(|(status, message)| ReplacementSummary {
            status,
            strategy: row.strategy.unwrap_or_default(),
            candidate_proton_ids: row.candidate.into_iter().collect(),
            message,
        }),
        desired_replica_count: row.desired.map(i32::unsigned_abs),
        expires_at: row.expires_at,
        request_stats: None,
        last_response: None,
        creator: creator(row.creator_id, row.username),
        owners: owners(&row.shares.owners().collect::<Vec<_>>(), &people),
        permissions: caller.access(&row.shares).permissions(),
        tags: row.tags.0,
        created_at: row.created_at,
        updated_at: row.updated_at,
        revision: row.revision,
    });
    Ok(workloads.collect())
}

/// Those of `named` who still exist or, if none does, the organization's admins.
fn owners(named: &[UserId], people: &[(UserSummary, Role)]) -> Vec<UserSummary> {
    let is_orphaned = !people.iter().any(|(user, _)| named.contains(&user.id));
    let owns = |(user, role): &&(UserSummary, Role)| {
        if is_orphaned { *role == Role::Admin } else { named.contains(&user.id) }
    };
    people.iter().filter(owns).map(|(user, _)| user.clone()).collect()
}
