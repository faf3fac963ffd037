//! What the reconciler reads about an organization's namespace.

use std::collections::BTreeMap;

use berth_model::{
    budget::{Policies, Survey},
    id::OrganizationId,
    identity::Namespace,
};
use sqlx::types::Json;

use crate::{Result, Run, Store, admission, wakeups};

#[derive(Debug)]
pub enum NamespaceGoal {
    Present(Namespace),
    /// The organization is deleted, but pods of its workloads may remain.
    Draining,
    Absent(Namespace),
}

impl Store {
    /// `None` once the organization has been purged.
    pub async fn namespace_goal(
        &self,
        organization: OrganizationId,
    ) -> Result<Option<NamespaceGoal>> {
        let goal = sqlx::query!(
            r#"SELECT n.name, n.is_bound, o.deleted_at IS NOT NULL AS "is_deleted!",
                      EXISTS (SELECT FROM workloads WHERE organization_id = o.id) AS "has_workloads!"
               FROM organizations o JOIN namespaces n ON n.organization_id = o.id WHERE o.id = $1"#,
            organization.as_str(),
        )
        .map(|row| {
 let namespace = Namespace { organization, name: row.name, is_bound: row.is_bound };
 match (row.is_deleted, row.has_workloads) {
  (false, _) => NamespaceGoal::Present(namespace),
  (true, true) => NamespaceGoal::Draining,
  (true, false) => NamespaceGoal::Absent(namespace),
 }
});
        Ok(goal.fetch_optional(&self.pool).await?)
    }

    /// Those that admins have applied.
    pub async fn policies(&self, organization: OrganizationId) -> Result<Policies> {
        let policies = sqlx::query_scalar!(
            r#"SELECT policies_of($1) AS "policies!: Json<Policies>""#,
            organization.as_str()
        );
        Ok(policies.fetch_one(&self.pool).await?.0)
    }

    /// For admission. The labels are for the `namespaceSelector` of queues. Dropped if a newer run has begun.
    pub async fn report_namespace(
        &self,
        run: Run,
        organization: OrganizationId,
        labels: &BTreeMap<String, String>,
        survey: &Survey,
    ) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        let changed = sqlx::query!(
            "UPDATE namespaces SET labels = $2, survey = $3 WHERE organization_id = $1 AND (labels, survey) IS DISTINCT FROM ($2, $3)",
            organization.as_str(),
            Json(labels) as _,
            Json(survey) as _
        );
        if changed.execute(&mut *tx).await?.rows_affected() == 0
            || !wakeups::is_newest(&mut tx, run).await?
        {
            return Ok(tx.rollback().await?);
        }
        admission::revise(&mut tx).await?;
        Ok(tx.commit().await?)
    }

    /// Erases a deleted organization whose namespace is gone, and ends the run.
    pub async fn purge_organization(&self, run: Run, id: OrganizationId) -> Result<()> {
        // In batches: the cascade would take them all in one statement.
        self.remove_unused_blobs(Some(id)).await?;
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
