//! The snapshot for a dry run: one reservation that is never committed, and those that it competes with.

use std::collections::{HashMap, HashSet};

use berth_model::{
    admission::{QuotaState, Reservation, SchedulerInputs, SizePool},
    cluster::ClusterName,
    primitives::id::{OrganizationId, WorkloadId},
    workload::proton::{FrozenProton, Site},
};
use chrono::{DateTime, Utc};
use itertools::Itertools;
use sqlx::PgConnection;

use super::{
    node_use,
    snapshot::{load, scheduler_inputs},
};
use crate::{
    Error, Result, Store, Transaction,
    db::fair_share::Turn,
    state::{self, load_context},
};

/// How many waiting reservations are read from the front of each queue. The scheduler has found that the
/// rest do not fit, and it is the first in line that block a newcomer.
const WAITERS_PER_QUEUE: i64 = 200;

/// Everything that admission needs to decide on a workload that is not stored.
pub struct DryRunSnapshot {
    pub now: DateTime<Utc>,
    pub inputs: SchedulerInputs,
    pub others: Vec<Reservation>,
    pub newcomer: Reservation,
    pub site: Site,
    pub frozen: FrozenProton,
    /// The organization's next dry run waits until this is dropped.
    pub turn: Turn,
}

/// Reads the workload that `tx` has just created, and rolls `tx` back.
pub(crate) async fn dry_run(
    store: &Store,
    mut tx: Transaction,
    id: WorkloadId,
    turn: Turn,
) -> Result<DryRunSnapshot> {
    let state = state::load(&mut tx, &[id]).await?.states.pop().ok_or(Error::Unreadable(id))?;
    let mut context = load_context(&mut tx, state.organization).await?;
    tx.rollback().await?;

    let mut sizes = SizePool::default();
    let own = state.reservations(&mut sizes).pop().ok_or(Error::NotFound("reservation"))?;
    // The scheduler's retry follows its first try at once, so the retry's answer is the one that counts.
    let quota_state = QuotaState::Pending { not_before: None, is_retry: true };
    let newcomer = Reservation { quota_state, ..own.reservation };

    let mut db = store.pool.acquire().await?;
    let mut inputs = scheduler_inputs(&mut db).await?;
    let competitors = competitors(&mut db, &inputs, state.organization).await?;
    let others = load(&mut db, &competitors, &mut sizes).await?;

    // The pods of workloads that were not read just take room where they are.
    let read: HashSet<_> = others.iter().map(|stored| stored.reservation.workload).collect();
    inputs.node_use = node_use::load(&mut db, None).await?;
    for used in inputs.node_use.values_mut().flat_map(HashMap::values_mut) {
        used.disown(|pods| !read.contains(&pods.workload));
    }

    let cluster = ClusterName::default();
    let namespace =
        context.clusters.remove(&cluster).ok_or(Error::NotFound("namespace"))?.namespace;
    let proton = state.active;
    Ok(DryRunSnapshot {
        now: state.created_at,
        inputs,
        others: others.into_iter().map(|stored| stored.reservation).collect(),
        newcomer,
        site: Site {
            workload: id,
            cluster,
            namespace: namespace.name,
            deployment: proton.deployment,
        },
        frozen: FrozenProton { spec: (*proton.spec).clone(), runtime: (*proton.runtime).clone() },
        turn,
    })
}

/// Lists the workloads that hold or wait for quota that the organization could use.
async fn competitors(
    db: &mut PgConnection,
    inputs: &SchedulerInputs,
    organization: OrganizationId,
) -> Result<Vec<WorkloadId>> {
    let queues = inputs.config.queues_sharing_quota_with(organization);
    // What an organization runs elsewhere counts against its budget, which may hold back its waiters here.
    let has_budget =
        |id: &OrganizationId| inputs.clusters.values().any(|facts| facts.budgets.contains_key(id));
    let sharing = inputs.config.local_queues();
    let sharing = sharing.filter(|(.., local)| queues.contains(&local.cluster_queue));
    let mut organizations = sharing.map(|(owner, ..)| owner).filter(has_budget).collect_vec();
    if queues.is_empty() && !has_budget(&organization) {
        return Ok(Vec::new());
    }
    organizations.push(organization);
    let workloads = sqlx::query_scalar!(
        r#"WITH queues AS (SELECT unnest($1::text[]) AS name), waiting AS (
               SELECT proton_id FROM queues, LATERAL (
                   SELECT proton_id FROM reservations WHERE state = 'pending' AND queue = queues.name
                   ORDER BY -priority::bigint, queued_at, id LIMIT $4
               ) AS first
               UNION ALL SELECT proton_id FROM reservations WHERE claimed_count IS NOT NULL AND queue = ANY($1)
           )
           SELECT (SELECT workload_id FROM protons WHERE id = proton_id) AS "id!: WorkloadId" FROM waiting
           UNION SELECT workload_id FROM usage_records
                 WHERE coalesce(ended_at, 'infinity') = 'infinity' AND (queue = ANY($1) OR organization_id = ANY($2))
           -- Its own newest workloads may not have been sorted into a queue yet.
           UNION (SELECT id FROM workloads WHERE organization_id = $3 ORDER BY created_at DESC, id DESC LIMIT $4)"#,
        &queues.iter().map(|name| &**name).collect_vec() as &[&str],
        &organizations.iter().map(OrganizationId::as_str).collect_vec() as &[&str],
        organization.as_str(),
        WAITERS_PER_QUEUE,
    );
    Ok(workloads.fetch_all(db).await?)
}
