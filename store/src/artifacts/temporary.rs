//! Drafts that are deleted once nothing uses them. Each `berth deploy` makes one, which would otherwise
//! keep its image and its source for ever.

use std::num::NonZeroU32;

use berth_model::primitives::id::{ArtifactId, OrganizationId};

use crate::{Result, Store, Transaction};

/// The most drafts of one organization that a sweep deletes.
const BATCH: i64 = 500;

pub(super) async fn mark(tx: &mut Transaction, id: ArtifactId) -> Result<()> {
    sqlx::query!("UPDATE artifacts SET is_temporary = true WHERE id = $1", id.as_str())
        .execute(&mut **tx)
        .await?;
    Ok(())
}

impl Store {
    pub(crate) async fn prune_temporary_drafts(&self, days: NonZeroU32) -> Result<()> {
        let organizations = sqlx::query_scalar!(
            r#"SELECT DISTINCT organization_id AS "organization_id: OrganizationId" FROM artifacts a
             WHERE is_temporary AND version IS NULL AND updated_at < now() - make_interval(days => $1)
                 AND NOT EXISTS (SELECT FROM protons WHERE artifact_id = a.id)"#,
            days.get().cast_signed(),
        );
        for organization in organizations.fetch_all(&self.pool).await? {
            // The lock keeps out a workload that is being made from one of them.
            let mut tx = self.begin_for_builds_of(organization).await?;
            sqlx::query!(
                "WITH deleted AS (
                     DELETE FROM artifacts WHERE id IN (
                         SELECT id FROM artifacts a
                         WHERE organization_id = $1 AND is_temporary AND version IS NULL
                             AND updated_at < now() - make_interval(days => $2)
                             AND NOT EXISTS (SELECT FROM protons WHERE artifact_id = a.id)
                             AND NOT EXISTS (SELECT FROM builds WHERE artifact_id = a.id AND is_open)
                             AND NOT EXISTS (SELECT FROM schedules WHERE organization_id = $1 AND strpos(workload::text, a.id) > 0)
                         LIMIT $3
                     ) RETURNING id, repository_id
                 )
                 DELETE FROM artifact_repositories r WHERE id IN (SELECT repository_id FROM deleted)
                     AND NOT EXISTS (SELECT FROM artifacts WHERE repository_id = r.id AND id NOT IN (SELECT id FROM deleted))",
                organization.as_str(),
                days.get().cast_signed(),
                BATCH,
            )
            .execute(&mut *tx)
            .await?;
            tx.commit().await?;
        }
        Ok(())
    }
}
