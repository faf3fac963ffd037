//! What the reconciler reads about an organization's namespace.

use std::collections::BTreeMap;

use berth_model::id::OrganizationId;
use sqlx::types::Json;

use crate::{Result, Run, Store, admission, wakeups};

#[derive(Debug)]
pub enum NamespaceGoal {
    Present(String),
    /// The organization is deleted, but pods of its workloads may remain.
    Draining,
    Absent(String),
}

impl Store {
    /// `None` once the organization has been purged.
    pub async fn namespace_goal(
        &self,
        organization: OrganizationId,
    ) -> Result<Option<NamespaceGoal>> {
        let goal = sqlx::query!(
            r#"SELECT n.name, o.deleted_at IS NOT NULL AS "is_deleted!",
                      EXISTS (SELECT FROM workloads WHERE organization_id = o.id) AS "has_workloads!"
               FROM organizations o JOIN namespaces n ON n.organization_id = o.id WHERE o.id = $1"#,
            organization.as_str(),
        )
        .map(|row| match (row.is_deleted, row.has_workloads) {
            (false, _) => NamespaceGoal::Present(row.name),
            (true, true) => NamespaceGoal::Draining,
            (true, false) => NamespaceGoal::Absent(row.name),
        });
        Ok(goal.fetch_optional(&self.pool).await?)
    }

    /// For the `namespaceSelector` of queues.
    pub async fn set_namespace_labels(
        &self,
        organization: OrganizationId,
        labels: &BTreeMap<String, String>,
    ) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        let changed = sqlx::query!(
            "UPDATE namespaces SET labels = $2 WHERE organization_id = $1 AND labels <> $2",
            organization.as_str(),
            Json(labels) as _
        );
        if changed.execute(&mut *tx).await?.rows_affected() > 0 {
            admission::revise(&mut tx).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Erases a deleted organization whose namespace is gone, and ends the run.
    pub async fn purge_organization(&self, run: Run, id: OrganizationId) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        sqlx::query!(
            "WITH events AS (DELETE FROM events WHERE organization_id = $1)
             DELETE FROM organizations WHERE id = $1 AND deleted_at IS NOT NULL",
            id.as_str(),
        )
        .execute(&mut *tx)
        .await?;
        wakeups::forget(tx, run).await
    }
}
