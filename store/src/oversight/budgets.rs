//! Creates, changes and deletes budgets.

use berth_model::{
    api::{
        fault::{Fault, Faults, Path},
        page::{Slice, Window},
    },
    observability::audit::{AuditAction, AuditSubject},
    oversight::budget::{BudgetInput, BudgetState, BudgetTerms, SpendingBudget},
    primitives::id::BudgetId,
};
use serde_json::json;
use sqlx::{PgConnection, types::Json};

use super::spending;
use crate::{
    Error, Result, Store, Transaction,
    access::{
        caller::{Caller, PlatformAdmin},
        idempotency::{Claim, claim},
    },
    config::budgets::{Selection, load},
    outbox::{audit::Audit, scheduler_row::bump_revision},
};

impl Store {
    /// Lists the budgets that bind the caller's organization. A platform admin sees all.
    pub async fn budgets(&self, caller: &Caller, window: Window) -> Result<Slice<SpendingBudget>> {
        let selection = if caller.is_platform_admin {
            Selection::All
        } else {
            Selection::SeenBy(caller.organization)
        };
        let budgets = load(&mut *self.connect_for(caller).await?, selection).await?;
        Ok(window.cut(budgets.into_iter().map(|(budget, _)| budget).collect()))
    }

    pub async fn budget(&self, _: &PlatformAdmin, id: BudgetId) -> Result<SpendingBudget> {
        Ok(load_one(&mut *self.pool.acquire().await?, id).await?.0)
    }

    /// The budget holds from the moment that this returns, with what has already been spent in its period.
    pub async fn create_budget(
        &self,
        admin: &PlatformAdmin,
        input: &BudgetInput,
    ) -> Result<SpendingBudget> {
        Faults::collect(|faults| input.check(faults))?;
        let BudgetInput { organization_id, queue, period, terms } = input;
        let spent =
            spending::measure(&self.pool, (*organization_id, queue.as_ref()), *period).await?;
        let mut tx = self.pool.begin().await?;
        let id: BudgetId = match claim(&mut tx, &admin.0).await? {
            Claim::Replayed(id) => return Ok(load_one(&mut tx, id).await?.0),
            Claim::New(id) => id,
        };
        bump_revision(&mut tx).await?;
        let inserted = sqlx::query!(
            "INSERT INTO budgets (id, organization_id, queue, period, terms, spending) SELECT $1, $2, $3, $4, $5, $6
             WHERE EXISTS (SELECT FROM organizations WHERE id = $2 AND deleted_at IS NULL)
                OR EXISTS (SELECT FROM documents WHERE kind = 'ClusterQueue' AND name = $3)",
            id.as_str(),
            organization_id.as_ref().map(|id| id.as_str()),
            queue.as_deref(),
            period,
            Json(terms) as _,
            Json(spent) as _,
        );
        let inserted = inserted.execute(&mut *tx).await.map_err(Error::conflict_if_taken(
            &format!("It already has a budget for each {period}. Change that one instead."),
        ))?;
        if inserted.rows_affected() == 0 {
            return Err(match queue {
                Some(queue) => {
                    Fault::not_found(Path::of("queue"), format!("there is no ClusterQueue {queue}"))
                }
                None => {
                    Fault::not_found(Path::of("organizationId"), "there is no such organization")
                }
            }
            .into());
        }
        let (budget, announced) = load_one(&mut tx, id).await?;
        spending::save(&mut tx, &budget, announced).await?;
        audit(&mut tx, admin, AuditAction::Create, &budget).await?;
        tx.commit().await?;
        Ok(budget)
    }

    pub async fn update_budget(
        &self,
        admin: &PlatformAdmin,
        id: BudgetId,
        terms: BudgetTerms,
    ) -> Result<SpendingBudget> {
        Faults::collect(|faults| terms.check(&Path::ROOT, faults))?;
        let spent = spending::measure_again(&self.pool, &self.budget(admin, id).await?).await?;
        let mut tx = self.pool.begin().await?;
        bump_revision(&mut tx).await?;
        let (before, announced) = load_one(&mut tx, id).await?;
        admin.0.check_if_match(before.revision)?;
        let announced = spending::still_announced(&before, announced, &spent);
        let budget =
            SpendingBudget { revision: before.revision.next(), ..before.with(terms, spent) };
        sqlx::query!(
            "UPDATE budgets SET terms = $2, revision = revision + 1 WHERE id = $1",
            id.as_str(),
            Json(terms) as _
        )
        .execute(&mut *tx)
        .await?;
        // A budget that was raised warns again when it is nearly spent.
        spending::save(&mut tx, &budget, announced.min(budget.state)).await?;
        audit(&mut tx, admin, AuditAction::Update, &budget).await?;
        tx.commit().await?;
        Ok(budget)
    }

    pub async fn delete_budget(&self, admin: &PlatformAdmin, id: BudgetId) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        bump_revision(&mut tx).await?;
        let (budget, _) = load_one(&mut tx, id).await?;
        admin.0.check_if_match(budget.revision)?;
        sqlx::query!("DELETE FROM budgets WHERE id = $1", id.as_str()).execute(&mut *tx).await?;
        audit(&mut tx, admin, AuditAction::Delete, &budget).await?;
        Ok(tx.commit().await?)
    }
}

async fn load_one(db: &mut PgConnection, id: BudgetId) -> Result<(SpendingBudget, BudgetState)> {
    load(db, Selection::One(id)).await?.pop().ok_or(Error::NotFound("budget"))
}

async fn audit(
    tx: &mut Transaction,
    admin: &PlatformAdmin,
    action: AuditAction,
    budget: &SpendingBudget,
) -> Result<()> {
    let details = json!({"queue": budget.queue, "period": budget.period, "terms": budget.terms});
    Audit::new(action, AuditSubject::Budget, budget.id)
        .details(details)
        .record_in(tx, budget.organization_id, Some(&admin.0))
        .await
}
