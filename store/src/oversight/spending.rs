//! Measures what has been spent of each budget, tells the scheduler and webhooks, and stops work if the admin chose that.

use berth_lifecycle::Command;
use berth_model::{
    admission::queueing::QueueName,
    oversight::budget::{BudgetPeriod, BudgetState, Spending, SpendingBudget},
    primitives::id::{OrganizationId, WorkloadId},
};
use sqlx::{PgPool, types::Json};

use crate::{
    Result, Store, Transaction,
    config::budgets::{Selection, load},
    outbox::{notices, scheduler_row::bump_revision},
    state::LockedWorkloads,
};

/// Workloads per transaction; each holds its lock until the commit.
const STOP_BATCH: usize = 200;

impl Store {
    pub async fn enforce_budgets(&self) -> Result<()> {
        let budgets = load(&mut *self.pool.acquire().await?, Selection::All).await?;
        for (before, announced) in budgets {
            let budget =
                before.clone().with(before.terms, measure_again(&self.pool, &before).await?);
            let mut tx = self.pool.begin().await?;
            if budget.exhaustion() != before.exhaustion() {
                bump_revision(&mut tx).await?;
            }
            // An admin or another leader may have written meanwhile, and their figures are as good.
            let is_unchanged = sqlx::query!(
                "SELECT id FROM budgets WHERE id = $1 AND revision = $2 AND (spending ->> 'measuredAt')::timestamptz = $3 FOR UPDATE",
                budget.id.as_str(),
                budget.revision as _,
                before.spent.measured_at,
            );
            if is_unchanged.fetch_optional(&mut *tx).await?.is_some() {
                save(&mut tx, &budget, still_announced(&before, announced, &budget.spent)).await?;
                tx.commit().await?;
                self.stop_spenders(&budget).await?;
            }
        }
        Ok(())
    }

    async fn stop_spenders(&self, budget: &SpendingBudget) -> Result<()> {
        let Some((stop, exhausted)) = budget.forced_stop().zip(budget.exhaustion()) else {
            return Ok(());
        };
        let spenders = sqlx::query_scalar!(
            r#"SELECT DISTINCT coalesce(w.parent_id, w.id) AS "id!: WorkloadId" FROM usage_by_resource u JOIN workloads w ON w.id = u.workload_id
               WHERE coalesce(ended_at, 'infinity') = 'infinity' AND (u.organization_id = $1 OR queue = $2) AND amount > 0
                 AND ($3 AND resource LIKE '%/%' OR $4 AND (SELECT * FROM unit_cost(flavor, resource, now(), now() + '1 hour')) > 0)"#,
            budget.organization_id.as_ref().map(OrganizationId::as_str),
            budget.queue.as_deref(),
            exhausted.lacks_gpu_hours,
            exhausted.lacks_money,
        );
        for batch in spenders.fetch_all(&self.pool).await?.chunks(STOP_BATCH) {
            let mut tx = self.pool.begin().await?;
            // The lock keeps the admin from raising the budget, and so from starting work, until these stops are done.
            let current = sqlx::query!(
                "SELECT id FROM budgets WHERE id = $1 AND revision = $2 FOR SHARE",
                budget.id.as_str(),
                budget.revision as _,
            );
            if current.fetch_optional(&mut *tx).await?.is_none() {
                break;
            }
            let mut locked = LockedWorkloads::lock_available(&mut tx, batch).await?;
            locked.apply_to_all(|| Command::ForceStop { admin: None, stop: stop.clone() })?;
            locked.save(&mut tx).await?.commit(tx).await?;
        }
        Ok(())
    }
}

/// Webhooks have been told nothing of a new period.
pub(super) fn still_announced(
    before: &SpendingBudget,
    announced: BudgetState,
    spent: &Spending,
) -> BudgetState {
    if spent.period_start == before.spent.period_start { announced } else { BudgetState::Ok }
}

/// Stores the measurement, and tells webhooks of a state that is higher than `announced`.
pub(super) async fn save(
    tx: &mut Transaction,
    budget: &SpendingBudget,
    announced: BudgetState,
) -> Result<()> {
    sqlx::query!(
        "UPDATE budgets SET spending = $2, announced = $3 WHERE id = $1",
        budget.id.as_str(),
        Json(budget.spent) as _,
        announced.max(budget.state),
    )
    .execute(&mut **tx)
    .await?;
    let Some(notice) = budget.notice(announced) else { return Ok(()) };
    let users_of_queue = sqlx::query_scalar!(
        r#"SELECT DISTINCT organization_id AS "id!" FROM documents WHERE kind = 'LocalQueue' AND spec ->> 'clusterQueue' = $1"#,
        budget.queue.as_deref(),
    );
    let mut organizations = users_of_queue.fetch_all(&mut **tx).await?;
    organizations.extend(budget.organization_id);
    notices::announce(tx, &[(organizations, notice)]).await
}

pub(super) async fn measure_again(pool: &PgPool, budget: &SpendingBudget) -> Result<Spending> {
    measure(pool, (budget.organization_id, budget.queue.as_ref()), budget.period).await
}

pub(super) async fn measure(
    pool: &PgPool,
    (organization, queue): (Option<OrganizationId>, Option<&QueueName>),
    period: BudgetPeriod,
) -> Result<Spending> {
    let now = sqlx::query_scalar!(r#"SELECT now() AS "now!""#).fetch_one(pool).await?;
    let period = period.around(now);
    // The row comparisons rule out the index on the period alone, which has everyone's records.
    let spent = sqlx::query!(
        r#"SELECT coalesce(sum(amount * extract(epoch FROM stop - start)) FILTER (WHERE resource LIKE '%/%') / 3600, 0)::float8 AS "gpu_hours!",
                  coalesce(sum(amount * (SELECT * FROM unit_cost(flavor, resource, start, stop))), 0)::float8 AS "cost!"
           FROM (
               SELECT * FROM usage_by_resource WHERE organization_id = $1 AND (organization_id, coalesce(ended_at, 'infinity')) > ($1, $3)
               UNION ALL SELECT * FROM usage_by_resource WHERE queue = $2 AND (queue, coalesce(ended_at, 'infinity')) > ($2, $3)
           ) AS records, LATERAL (VALUES (greatest(started_at, $3), least(ended_at, $4))) AS counted (start, stop)
           WHERE start < stop AND resource <> 'pods'"#,
        organization.as_ref().map(OrganizationId::as_str),
        queue.map(|queue| &**queue),
        period.start,
        now,
    );
    let spent = spent.fetch_one(pool).await?;
    Ok(Spending {
        period_start: period.start,
        resets_at: period.end,
        measured_at: now,
        gpu_hours: spent.gpu_hours,
        cost: spent.cost,
    })
}
