//! Reads budgets, with what was last measured of them.

use berth_model::{
    oversight::budget::{BudgetState, SpendingBudget},
    primitives::id::{BudgetId, OrganizationId},
};
use sqlx::PgConnection;

use crate::Result;

pub(crate) enum Selection {
    All,
    One(BudgetId),
    /// The organization's own budgets, and those of its queues.
    SeenBy(OrganizationId),
}

/// Each budget comes with the state that webhooks were last told of.
pub(crate) async fn load(
    db: &mut PgConnection,
    selection: Selection,
) -> Result<Vec<(SpendingBudget, BudgetState)>> {
    let (id, organization) = match &selection {
        Selection::All => (None, None),
        Selection::One(id) => (Some(id.as_str()), None),
        Selection::SeenBy(organization) => (None, Some(organization.as_str())),
    };
    let rows = sqlx::query!(
        r#"SELECT b.id, b.organization_id, o.name AS "organization?", queue, period, terms, spending, announced, b.revision
           FROM budgets b LEFT JOIN organizations o ON o.id = b.organization_id
           WHERE o.deleted_at IS NULL AND ($1::text IS NULL OR b.id = $1) AND ($2::text IS NULL OR b.organization_id = $2 OR queue IN (
               SELECT spec ->> 'clusterQueue' FROM documents WHERE kind = 'LocalQueue' AND organization_id = $2
           ))
           ORDER BY o.name, queue, period"#,
        id,
        organization,
    );
    let budgets = rows.map(|row| {
        let (percent_spent, state) = row.terms.rate(&row.spending);
        let budget = SpendingBudget {
            id: row.id,
            organization_id: row.organization_id,
            organization_name: row.organization,
            queue: row.queue,
            period: row.period,
            terms: row.terms.0,
            spent: row.spending.0,
            percent_spent,
            state,
            revision: row.revision,
        };
        (budget, row.announced)
    });
    Ok(budgets.fetch_all(db).await?)
}
