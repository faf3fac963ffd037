//! Lists and stops the workloads of any organization.

use std::collections::HashMap;

use berth_lifecycle::Command;
use berth_model::{
    admission::queueing::HeldResources,
    api::page::{Slice, Window},
    observability::{
        diagnosis::{HIGH_ERROR_RATE, MIN_ERRORS, RECENT_MINUTES},
        metrics::ResourceSample,
    },
    oversight::{
        idle::{IdlePolicy, MEASUREMENT_LIFETIME},
        workloads::{AdminStop, OverviewFilter, WorkloadOverview},
    },
    primitives::id::{OrganizationId, WorkloadId},
    runtime::sizing::Resources,
    workload::status::{ForcedStop, StatusFilter},
};
use chrono::{DateTime, TimeDelta, Utc};
use itertools::Itertools;
use sqlx::{PgConnection, types::Json};

use super::{idle::gpu_holders, policies};
use crate::{
    Result, Store, access::caller::PlatformAdmin, state::LockedWorkloads, workloads::NOT_FOUND,
};

type IdleSince = HashMap<WorkloadId, DateTime<Utc>>;

impl Store {
    pub async fn all_workloads(
        &self,
        admin: &PlatformAdmin,
        filter: &OverviewFilter,
        window: Window,
    ) -> Result<Slice<WorkloadOverview>> {
        let mut db = self.connect_for(&admin.0).await?;
        let (holders, now) = gpu_holders(&mut db, None).await?;
        let idle_for = match filter.idle_minutes {
            Some(minutes) => TimeDelta::minutes(minutes.into()),
            None => policies::load::<IdlePolicy>(&mut *db).await?.listed_after(),
        };
        let latest = now - idle_for;
        let idle = holders.iter().filter_map(|holder| Some((holder.id, holder.idle_since(now)?)));
        let idle: IdleSince = idle.filter(|(_, since)| *since <= latest).collect();
        let Slice { items: ids, total } = matching(&mut db, filter, &idle, window).await?;
        Ok(Slice { items: load(&mut db, &ids, &idle).await?, total })
    }

    /// Returns whether it was wanted before.
    pub async fn stop_any_workload(
        &self,
        admin: &PlatformAdmin,
        id: WorkloadId,
        request: &AdminStop,
    ) -> Result<bool> {
        let mut tx = self.pool.begin().await?;
        let mut locked = LockedWorkloads::lock(&mut tx, &[id]).await?;
        if locked.get(id)?.deleted_at.is_some() {
            return Err(NOT_FOUND);
        }
        let actor = admin.0.actor();
        let stop = ForcedStop::by_admin(&actor.username, &request.reason);
        let was_wanted = locked.apply(id, Command::ForceStop { admin: Some(actor), stop })?;
        locked.save(&mut tx).await?.commit_and_await_invalidation(self, tx).await?;
        Ok(was_wanted)
    }
}

async fn matching(
    db: &mut PgConnection,
    filter: &OverviewFilter,
    idle: &IdleSince,
    window: Window,
) -> Result<Slice<String>> {
    let statuses = filter.status.iter().flat_map(StatusFilter::statuses).copied().collect_vec();
    let found = sqlx::query!(
        r#"WITH held AS (SELECT workload_id AS id, sum(gpus) AS gpus, array_agg(queue) AS queues FROM holdings GROUP BY 1),
           matching AS (
               SELECT id, w.name, w.status, w.created_at, coalesce(held.gpus, 0) AS gpus FROM workloads w LEFT JOIN held USING (id)
               WHERE w.deleted_at IS NULL AND w.parent_id IS NULL AND ($1::text IS NULL OR w.organization_id = $1)
                 AND (cardinality($2::text[]) = 0 OR id = ANY($2))
                 AND ($3::text IS NULL OR mentions($3, id, w.name, ''))
                 AND (cardinality($4::workload_status[]) = 0 OR w.status = ANY($4))
                 AND ($5::text IS NULL OR EXISTS (
                     SELECT FROM users u WHERE $5 IN (u.id, u.username) AND u.organization_id = w.organization_id
                       AND w.shares -> 'users' ->> u.id IN ('OWNER', 'ADMIN')
                 ))
                 AND ($6::text IS NULL OR $6 = ANY(held.queues)
                      OR coalesce((SELECT queue FROM reservations WHERE proton_id = w.proton_id), w.scheduling ->> 'queue') = $6)
                 AND ($7::text IS NULL OR id IN (SELECT workload_id FROM workload_nodes WHERE node = $7))
                 AND ($8::boolean IS NULL OR $8 = (coalesce(held.gpus, 0) > 0))
                 AND ($9::boolean IS NULL OR $9 = (id = ANY($10::text[])))
                 AND (NOT $11 OR w.status = 'running' AND (
                     SELECT server_errors >= greatest($13::bigint, requests * $14::float8) FROM recent_requests(w.id, $12)
                 ))
           )
           SELECT (SELECT count(*) FROM matching) AS "total!", ARRAY(
               SELECT id FROM matching
               ORDER BY CASE $15 WHEN 'name' THEN lower(name) WHEN 'status' THEN status::text END,
                        CASE $15 WHEN '-name' THEN lower(name) WHEN '-status' THEN status::text END DESC,
                        CASE $15 WHEN 'gpus' THEN gpus WHEN '-gpus' THEN -gpus END,
                        CASE $15 WHEN 'createdAt' THEN created_at END, created_at DESC, id DESC
               OFFSET $16 LIMIT $17
           ) AS "ids!""#,
        filter.organization_id.as_ref().map(OrganizationId::as_str),
        &filter.ids.iter().map(WorkloadId::as_str).collect_vec() as &[&str],
        filter.search,
        &statuses as _,
        filter.owner,
        filter.queue,
        filter.node,
        filter.holds_gpus,
        filter.idle,
        &idle.keys().map(WorkloadId::as_str).collect_vec() as &[&str],
        filter.failing_requests,
        i32::from(RECENT_MINUTES),
        MIN_ERRORS,
        HIGH_ERROR_RATE,
        filter.order_by.to_string(),
        i64::from(window.offset),
        i64::from(window.limit),
    );
    let found = found.fetch_one(db).await?;
    Ok(Slice { items: found.ids, total: found.total.unsigned_abs() })
}

async fn load(
    db: &mut PgConnection,
    ids: &[String],
    idle: &IdleSince,
) -> Result<Vec<WorkloadOverview>> {
    let rows = sqlx::query!(
        r#"WITH held AS (
               SELECT workload_id AS id, sum(pods)::integer AS pods, sum(gpus)::integer AS gpus, sum(cpu)::float8 AS cpu,
                      sum(memory)::float8 AS memory, min(queue) AS queue, min(cluster) AS cluster
               FROM holdings WHERE workload_id = ANY($1) GROUP BY 1
           ), nodes AS (
               SELECT workload_id AS id, array_agg(DISTINCT node) AS nodes FROM workload_nodes WHERE workload_id = ANY($1) GROUP BY 1
           )
           SELECT w.id, w.name, a.type AS kind, w.organization_id, o.name AS organization, w.status, p.reason, w.created_at, p.desired,
                  p.spec -> 'sizes' -> coalesce(r.size, 0) #> '{shape,resources}' AS "size!: Json<Resources>",
                  ARRAY(
                      SELECT username FROM jsonb_each_text(w.shares -> 'users') AS shared (id, role) JOIN users u ON u.id = shared.id COLLATE "C"
                      WHERE shared.role IN ('OWNER', 'ADMIN') ORDER BY username
                  ) AS "owners!",
                  coalesce(held.queue, r.queue, w.scheduling ->> 'queue') AS queue, held.cluster, nodes.nodes,
                  held.pods, held.gpus, held.cpu, held.memory, recent.requests AS "requests!", recent.server_errors AS "server_errors!",
                  s.minute AS "minute?", s.cpu AS "used_cpu?", s.memory_bytes AS "used_memory?", s.gpu_percent AS "gpu_percent?", i.stop_at AS "stop_at?"
           FROM unnest($1::text[]) WITH ORDINALITY AS sought (id, place)
           CROSS JOIN LATERAL (SELECT * FROM workloads WHERE id = sought.id LIMIT 1) AS w
           JOIN organizations o ON o.id = w.organization_id JOIN protons p ON p.id = w.proton_id JOIN artifacts a ON a.id = p.artifact_id
           CROSS JOIN recent_requests(w.id, $2) AS recent
           LEFT JOIN reservations r ON r.proton_id = p.id LEFT JOIN idle_warnings i ON i.workload_id = w.id
           LEFT JOIN held ON held.id = w.id LEFT JOIN nodes ON nodes.id = w.id
           LEFT JOIN LATERAL (
               SELECT * FROM resource_samples WHERE workload_id = w.id AND held.id IS NOT NULL AND minute > now() - $3::interval
               ORDER BY minute DESC LIMIT 1
           ) AS s ON true
           ORDER BY place"#,
        ids,
        i32::from(RECENT_MINUTES),
        MEASUREMENT_LIFETIME as _,
    );
    let workloads = rows.map(|row| WorkloadOverview {
        id: row.id,
        name: row.name,
        kind: row.kind,
        organization_id: row.organization_id,
        organization_name: row.organization,
        owners: row.owners,
        status: row.status,
        reason: row.reason,
        queue: row.queue,
        cluster: row.cluster,
        nodes: row.nodes.unwrap_or_default(),
        requested: HeldResources::of(row.size.0, row.desired.unsigned_abs()),
        held: HeldResources {
            replicas: row.pods.map_or(0, i32::unsigned_abs),
            gpus: row.gpus.map_or(0, i32::unsigned_abs),
            cpu: row.cpu.unwrap_or_default(),
            memory_bytes: row.memory.unwrap_or_default(),
        },
        measured: row.minute.map(|time| ResourceSample {
            time,
            cpu: row.used_cpu,
            memory_bytes: row.used_memory,
            gpu_percent: row.gpu_percent,
        }),
        recent_requests: row.requests.unsigned_abs(),
        recent_server_errors: row.server_errors.unsigned_abs(),
        idle_since: idle.get(&row.id).copied(),
        idle_stop_at: row.stop_at,
        created_at: row.created_at,
    });
    Ok(workloads.fetch_all(db).await?)
}
