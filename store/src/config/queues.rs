//! Queues as their users see them, and the check of the queue and priority class that a workload
//! names.

use std::collections::HashMap;

use berth_lifecycle::Priorities;
use berth_model::{
    admission::{
        Reason,
        queueing::{
            ClusterQueue, Position, Queue, QueueName, QuotaAmount, QuotaUse, Scheduling,
            StopPolicy, Topology, quotas,
        },
    },
    api::{
        fault::{Fault, Faults, Path},
        page::{Slice, Window},
    },
};
use sqlx::{PgConnection, PgExecutor, types::Json};

use crate::{Error, Result, Store, access::caller::Caller};

const MAX_POSITIONS: i64 = 100;

impl Store {
    /// Lists the queues that the caller's organization may use. A platform admin sees all.
    pub async fn queues(&self, caller: &Caller, window: Window) -> Result<Slice<Queue>> {
        let mut db = self.connect_for(caller).await?;
        let Slice { mut items, total } = window.cut(visible(&mut db, caller).await?);
        for queue in &mut items {
            add_usage(&mut db, caller, queue).await?;
        }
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
        add_usage(&mut db, caller, &mut queue).await.map(|()| queue)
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
        }
    });
    Ok(queues.fetch_all(db).await?)
}

async fn add_usage(db: &mut PgConnection, caller: &Caller, queue: &mut Queue) -> Result<()> {
    let name = &*queue.name;
    let uses = sqlx::query!(
        r#"SELECT flavor AS "flavor!", resource AS "resource!", sum(amount)::float8 AS "used!",
                  greatest(sum(amount) - (
                      SELECT coalesce(sum(change), 0) FROM quota_changes q
                      WHERE (q.queue, q.flavor, q.resource) = ($1, u.flavor, u.resource)
                  ), 0)::float8 AS "borrowed!"
           FROM (
               SELECT flavors ->> resource AS flavor, resource, per_pod::numeric * pods AS amount
               FROM usage_records, jsonb_each(requests || coalesce(extra_requests, '{}') || '{"pods": 1}') AS request (resource, per_pod)
               WHERE coalesce(ended_at, 'infinity') = 'infinity' AND queue = $1
           ) AS u WHERE flavor IS NOT NULL GROUP BY flavor, resource"#,
        name,
    )
    .map(|row| ((row.flavor, row.resource), (row.used, row.borrowed)));
    let uses: HashMap<_, _> = uses.fetch_all(&mut *db).await?.into_iter().collect();
    for quota in &mut queue.quotas {
        (quota.used, quota.borrowed) = uses
            .get(&(quota.flavor.to_string(), quota.resource.to_string()))
            .copied()
            .unwrap_or_default();
    }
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
        MAX_POSITIONS,
    )
    .map(|row| Position { workload_id: row.id, workload_name: row.name, organization_id: row.organization_id, organization_name: row.organization, position: row.position.unsigned_abs(), reasons: row.reasons.0 })
    .fetch_all(db)
    .await?;
    Ok(())
}

/// Refuses a queue that the organization does not have, a level that no Topology has, and a priority
/// class that does not exist or that the organization may not use.
pub(crate) async fn check_scheduling<'a>(
    db: impl PgExecutor<'a>,
    caller: &Caller,
    priorities: &Priorities,
    scheduling: &Scheduling,
    replicas: u32,
) -> Result<()> {
    Faults::collect(|faults| scheduling.check(&Path::ROOT, Some(replicas), faults))?;
    let unknown = |field, message: String| {
        Err(Fault::not_found(Path::of("scheduling").field(field), message).into())
    };
    let topology = scheduling.topology.as_deref().filter(|asked| asked.levels().next().is_some());
    if scheduling.queue.is_some() || topology.is_some() {
        let found = sqlx::query!(
            r#"SELECT EXISTS (
                   SELECT FROM documents
                   WHERE kind = 'LocalQueue' AND organization_id = $1 AND (name = $2 OR (spec ->> 'clusterQueue' = $2 AND $2 <> $3))
               ) AS "has_queue!",
               (SELECT coalesce(jsonb_agg(spec), '[]') FROM documents WHERE kind = 'Topology') AS "topologies!: Json<Vec<Topology>>""#,
            caller.organization.as_str(),
            scheduling.queue.as_deref(),
            QueueName::DEFAULT,
        );
        let found = found.fetch_one(db).await?;
        if let Some(queue) = scheduling.queue.as_ref().filter(|_| !found.has_queue) {
            return unknown("queue", format!("the organization has no queue {queue}; see /queues"));
        }
        if let Some(cause) = topology.and_then(|asked| asked.mismatch_with_all(&found.topologies)) {
            return unknown("topology", cause);
        }
    }
    match scheduling.priority_class.as_deref() {
        Some(class) if !priorities.values.contains_key(class) => unknown(
            "priorityClass",
            format!("there is no WorkloadPriorityClass or PriorityClass {class}"),
        ),
        Some(class) if !priorities.allows(class) => Err(Error::Forbidden(format!(
            "The organization's priorityClasses do not include {class}."
        ))),
        _ => Ok(()),
    }
}
