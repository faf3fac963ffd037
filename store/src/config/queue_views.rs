//! Queues as their users see them: quota, use, holders and waiters.

use std::slice;

use berth_model::{
    admission::{
        Reason,
        queueing::{
            ClusterQueue, DocumentKind, FlavorName, HeldResources, InstallConfig, Position, Queue,
            QueueHolder, QueueName, QueueUse, QuotaAmount, QuotaUse, ResourceName, StopPolicy,
            quotas,
        },
    },
    api::page::{Slice, Window},
};
use itertools::Itertools;
use sqlx::{PgConnection, types::Json};

use super::documents::documents;
use crate::{Error, Result, Store, access::caller::Caller};

/// The most waiters, and the most holders, that a queue lists.
const MAX_LISTED: i64 = 100;

impl Store {
    /// Lists the queues that the caller's organization may use. A platform admin sees all.
    pub async fn queues(&self, caller: &Caller, window: Window) -> Result<Slice<Queue>> {
        let mut db = self.connect_for(caller).await?;
        let Slice { mut items, total } = window.cut(visible(&mut db, caller).await?);
        add_usage(&mut db, caller, &mut items).await?;
        Ok(Slice { items, total })
    }

    /// Finds a queue by the name of one of the organization's LocalQueues, or else by the
    /// ClusterQueue's name.
    pub async fn queue(&self, caller: &Caller, name: &QueueName) -> Result<Queue> {
        let mut db = self.connect_for(caller).await?;
        let is_local = |queue: &Queue| queue.local_queues.iter().any(|local| *local == **name);
        let named = visible(&mut db, caller)
            .await?
            .into_iter()
            .filter(|queue| is_local(queue) || queue.name == *name);
        let mut queue = named.max_by_key(is_local).ok_or(Error::NotFound("queue"))?;
        add_usage(&mut db, caller, slice::from_mut(&mut queue)).await.map(|()| queue)
    }
}

/// Lists the queues without their usage, which `add_usage` fills in.
async fn visible(db: &mut PgConnection, caller: &Caller) -> Result<Vec<Queue>> {
    let queues = sqlx::query!(
        r#"SELECT q.name AS "name: QueueName", q.spec AS "spec: Json<ClusterQueue>",
                  array_remove(array_agg(l.name ORDER BY l.name), NULL) AS "local_queues!",
                  jsonb_agg(coalesce(l.spec -> 'stopPolicy', '"None"')) AS "policies!: Json<Vec<StopPolicy>>"
           FROM documents q
           LEFT JOIN documents l ON l.organization_id = $1 AND l.spec ->> 'clusterQueue' = q.name
           WHERE q.kind = 'ClusterQueue' AND ($2 OR l.name IS NOT NULL) GROUP BY q.name, q.spec ORDER BY q.name"#,
        caller.organization.as_str(),
        caller.is_platform_admin,
    );
    let shown = |amount: QuotaAmount| Some(amount.limit()?.as_f64());
    let queues = queues.map(|row| {
        let unused = quotas(&row.spec.resource_groups).map(|(flavor, quota)| QuotaUse {
            flavor: flavor.clone(),
            resource: quota.name.clone(),
            nominal_quota: shown(quota.nominal_quota),
            borrowing_limit: quota.borrowing_limit.and_then(shown),
            lending_limit: quota.lending_limit.and_then(shown),
            used: 0.0,
            borrowed: 0.0,
            lent: 0.0,
            price_per_hour: None,
        });
        Queue {
            name: row.name,
            is_default: row.local_queues.iter().any(|name| name == QueueName::DEFAULT),
            local_queues: row.local_queues,
            cohort: row.spec.cohort_name.clone(),
            queueing_strategy: row.spec.queueing_strategy,
            stop_policy: row
                .policies
                .iter()
                .copied()
                .min()
                .unwrap_or_default()
                .max(row.spec.stop_policy),
            max_concurrent_workloads: row.spec.max_concurrent_workloads,
            quotas: unused.collect(),
            admitted: 0,
            waiting: 0,
            positions: Vec::new(),
            holders: Vec::new(),
            cohort_total: None,
        }
    });
    Ok(queues.fetch_all(db).await?)
}

async fn add_usage(db: &mut PgConnection, caller: &Caller, queues: &mut [Queue]) -> Result<()> {
    let kinds = [DocumentKind::ResourceFlavor, DocumentKind::Cohort, DocumentKind::ClusterQueue];
    let config: InstallConfig = documents(db, &kinds).await?.into_iter().collect();
    let roots = queues
        .iter()
        .filter_map(|queue| config.root_cohort(queue.cohort.as_ref()))
        .unique()
        .collect_vec();
    let in_cohorts =
        roots.iter().flat_map(|root| config.queues_below(root)).map(|(name, _)| name.to_string());
    let names =
        queues.iter().map(|queue| queue.name.to_string()).chain(in_cohorts).unique().collect_vec();
    let rows = sqlx::query!(
        r#"SELECT queue AS "queue!: QueueName", flavor AS "flavor!: Json<FlavorName>", resource AS "resource!: Json<ResourceName>", used AS "used!"
           FROM (
               SELECT queue, flavors -> resource, to_jsonb(resource), sum(per_pod::numeric * pods)::float8
               FROM usage_records, jsonb_each(requests || coalesce(extra_requests, '{}') || '{"pods": 1}') AS request (resource, per_pod)
               WHERE coalesce(ended_at, 'infinity') = 'infinity' AND queue = ANY($1) AND flavors ? resource GROUP BY 1, 2, 3
           ) AS u (queue, flavor, resource, used)"#,
        &names,
    );
    let uses = rows.map(|row| ((row.queue, row.flavor.0, row.resource.0), row.used));
    let uses: QueueUse = uses.fetch_all(&mut *db).await?.into_iter().collect();
    for queue in queues {
        for quota in &mut queue.quotas {
            let key = (queue.name.clone(), quota.flavor.clone(), quota.resource.clone());
            quota.set_used(uses.get(&key).copied().unwrap_or_default());
            let prices = config.flavor(&quota.flavor).and_then(|flavor| flavor.price_per_hour);
            quota.price_per_hour = prices.map(|prices| prices.of(&quota.resource));
        }
        config.add_lending(queue, &uses);
        add_waiters(db, caller, queue).await?;
        queue.holders = holders(db, caller, &queue.name).await?;
    }
    Ok(())
}

async fn holders(db: &mut PgConnection, caller: &Caller, queue: &str) -> Result<Vec<QueueHolder>> {
    let holders = sqlx::query!(
        r#"SELECT w.id, w.name, w.organization_id, o.name AS organization, u.username AS "username?",
                  h.pods AS "pods!", h.gpus AS "gpus!", h.cpu AS "cpu!", h.memory AS "memory!"
           FROM (
               SELECT workload_id, sum(pods)::integer, sum(gpus)::integer, sum(cpu)::float8, sum(memory)::float8
               FROM holdings WHERE queue = $1 AND (organization_id = $2 OR $3)
               GROUP BY workload_id ORDER BY 3 DESC, 4 DESC, 1 LIMIT $4
           ) AS h (id, pods, gpus, cpu, memory)
           CROSS JOIN LATERAL (SELECT * FROM workloads WHERE id = h.id LIMIT 1) AS w
           JOIN organizations o ON o.id = w.organization_id LEFT JOIN users u ON u.id = w.creator_id
           ORDER BY h.gpus DESC, h.cpu DESC, w.id"#,
        queue,
        caller.organization.as_str(),
        caller.is_platform_admin,
        MAX_LISTED,
    );
    let holders = holders.map(|row| QueueHolder {
        workload_id: row.id,
        workload_name: row.name,
        organization_id: row.organization_id,
        organization_name: row.organization,
        username: row.username,
        held: HeldResources {
            replicas: row.pods.unsigned_abs(),
            gpus: row.gpus.unsigned_abs(),
            cpu: row.cpu,
            memory_bytes: row.memory,
        },
    });
    Ok(holders.fetch_all(db).await?)
}

async fn add_waiters(db: &mut PgConnection, caller: &Caller, queue: &mut Queue) -> Result<()> {
    let name = &*queue.name;
    let counts = sqlx::query!(
        r#"SELECT (SELECT count(DISTINCT workload_id) FROM usage_records WHERE coalesce(ended_at, 'infinity') = 'infinity' AND queue = $1) AS "admitted!",
                  (SELECT count(*) FROM reservations WHERE state = 'pending' AND queue = $1) AS "waiting!""#,
        name,
    )
    .fetch_one(&mut *db)
    .await?;
    (queue.admitted, queue.waiting) =
        (counts.admitted.unsigned_abs(), counts.waiting.unsigned_abs());
    queue.positions = sqlx::query!(
        r#"SELECT w.id, w.name, w.organization_id, o.name AS organization, line.position AS "position!", line.reasons AS "reasons!: Json<Vec<Reason>>"
           FROM (
               SELECT proton_id, reasons, row_number() OVER (ORDER BY -priority::bigint, queued_at, id) AS position
               FROM reservations WHERE state = 'pending' AND queue = $1 AND NOT EXISTS (SELECT FROM local_queue_usage WHERE queue = $1)
               UNION ALL SELECT * FROM line_by_usage($1)
           ) AS line
           JOIN protons p ON p.id = line.proton_id JOIN workloads w ON w.id = p.workload_id
           JOIN organizations o ON o.id = w.organization_id
           WHERE w.organization_id = $2 OR $3 ORDER BY line.position LIMIT $4"#,
        name,
        caller.organization.as_str(),
        caller.is_platform_admin,
        MAX_LISTED,
    )
    .map(|row| Position { workload_id: row.id, workload_name: row.name, organization_id: row.organization_id, organization_name: row.organization, position: row.position.unsigned_abs(), reasons: row.reasons.0 })
    .fetch_all(db)
    .await?;
    Ok(())
}
