//! What the reconciler reads about an organization's namespace.

use std::collections::BTreeMap;

use berth_model::{
    admission::budget::{Policies, Survey},
    cluster::{ClusterName, unknown_objects::VolumeClaims},
    identity::Namespace,
    primitives::id::{NamespaceId, OrganizationId},
};
use sqlx::types::Json;

use crate::{
    Result, Store, Transaction,
    outbox::{
        runs::{self, JobRun},
        scheduler_row,
        wakeups::{self, JobSubject},
    },
};

#[derive(Debug)]
pub enum NamespaceGoal {
    Present(Namespace),
    /// The organization is deleted, but its artifacts or the pods of its workloads may remain.
    Draining,
    Absent(Namespace, VolumeClaims),
}

impl Store {
    /// Returns `None` once the namespace's row has been purged.
    pub async fn namespace_goal(
        &self,
        id: NamespaceId,
    ) -> Result<Option<(ClusterName, NamespaceGoal)>> {
        let goal = sqlx::query!(
            r#"SELECT n.organization_id, n.cluster, n.name, n.is_bound, o.deletes_volume_claims, o.deleted_at IS NOT NULL AS "is_deleted!",
                      EXISTS (SELECT FROM workloads WHERE organization_id = o.id)
                      OR EXISTS (SELECT FROM wind_downs WHERE organization_id = o.id) AS "has_leftovers!"
               FROM organizations o JOIN namespaces n ON n.organization_id = o.id WHERE n.id = $1"#,
            id.as_str(),
        );
        let goal = goal.map(|row| {
            let namespace = Namespace {
                organization: row.organization_id,
                name: row.name,
                is_bound: row.is_bound,
            };
            let goal = match (row.is_deleted, row.has_leftovers) {
                (false, _) => NamespaceGoal::Present(namespace),
                (true, true) => NamespaceGoal::Draining,
                (true, false) => NamespaceGoal::Absent(
                    namespace,
                    VolumeClaims::deleted_if(row.deletes_volume_claims),
                ),
            };
            (row.cluster, goal)
        });
        Ok(goal.fetch_optional(&self.pool).await?)
    }

    /// Names the bound namespaces that the cluster lacks, or that are closed to Berth.
    pub async fn unusable_namespaces(&self, cluster: &ClusterName) -> Result<Vec<String>> {
        let names = sqlx::query_scalar!(
            "SELECT name FROM namespaces WHERE cluster = $1 AND survey -> 'isMissing' = 'true' ORDER BY name",
            &**cluster,
        );
        Ok(names.fetch_all(&self.pool).await?)
    }

    /// Loads the ResourceQuotas and LimitRanges that admins have applied for the organization.
    pub async fn policies(&self, organization: OrganizationId) -> Result<Policies> {
        let policies = sqlx::query_scalar!(
            r#"SELECT policies AS "policies!: Json<Policies>" FROM policies_of($1) AS policies"#,
            organization.as_str(),
        );
        Ok(policies.fetch_one(&self.pool).await?.0)
    }

    /// Stores what admission needs to know about a namespace. The labels are matched by the
    /// `namespaceSelector` of queues. The report is dropped if a newer run has begun.
    pub async fn report_namespace(
        &self,
        run: JobRun,
        id: NamespaceId,
        labels: &BTreeMap<String, String>,
        survey: &Survey,
    ) -> Result<()> {
        let has_changed = sqlx::query!(
            "SELECT FROM namespaces WHERE id = $1 AND (labels, survey) IS DISTINCT FROM ($2, $3)",
            id.as_str(),
            Json(labels) as _,
            Json(survey) as _,
        );
        if has_changed.fetch_optional(&self.pool).await?.is_none() {
            return Ok(());
        }
        let mut tx = self.pool.begin().await?;
        scheduler_row::bump_revision(&mut tx).await?;
        if !runs::is_newest(&mut tx, run).await? {
            return Ok(tx.rollback().await?);
        }
        sqlx::query!(
            "UPDATE namespaces SET labels = $2, survey = $3 WHERE id = $1",
            id.as_str(),
            Json(labels) as _,
            Json(survey) as _,
        )
        .execute(&mut *tx)
        .await?;
        Ok(tx.commit().await?)
    }
}

pub(crate) async fn purge_empty_organizations(tx: &mut Transaction) -> Result<()> {
    sqlx::query!(
        "WITH purged AS (
             DELETE FROM organizations o
             WHERE deleted_at IS NOT NULL AND NOT EXISTS (SELECT FROM namespaces WHERE organization_id = o.id) RETURNING id
         )
         DELETE FROM events WHERE organization_id IN (SELECT id FROM purged)",
    )
    .execute(&mut **tx)
    .await?;
    Ok(())
}

/// Lists these organizations' namespaces in every cluster.
pub(crate) async fn subjects(
    tx: &mut Transaction,
    organizations: &[OrganizationId],
) -> Result<Vec<JobSubject>> {
    let ids: Vec<_> = organizations.iter().map(OrganizationId::as_str).collect();
    let found = sqlx::query_scalar!(
        "SELECT id FROM namespaces WHERE organization_id = ANY($1)",
        &ids as &[&str],
    );
    Ok(found.fetch_all(&mut **tx).await?.into_iter().map(JobSubject::Namespace).collect())
}

pub(crate) async fn wake(tx: &mut Transaction, organizations: &[OrganizationId]) -> Result<()> {
    let subjects = subjects(tx, organizations).await?;
    wakeups::wake(tx, &subjects).await
}
