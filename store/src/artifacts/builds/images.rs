//! Decides which images in the registry, and which layer caches, nothing needs any more.

use std::{collections::HashSet, num::NonZeroU32};

use berth_model::primitives::id::{BuildId, OrganizationId};

use super::BuildGoal;
use crate::{Result, Store};

/// The most organizations that one call checks, and the most images that it returns.
const BATCH: i64 = 100;

impl Store {
    /// Notes the names that a build is about to push to, so that nothing is left there whatever becomes of it.
    pub async fn record_pushes(&self, build: &BuildGoal, names: &[&str]) -> Result<()> {
        sqlx::query!(
            "INSERT INTO pushed_images (name, organization_id, build_id) SELECT unnest($1::text[]), $2, $3 ON CONFLICT DO NOTHING",
            names as &[&str],
            build.organization.as_str(),
            build.id.as_str(),
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Marks as unwanted the images that nothing has referred to for `days`. Each is checked every six hours.
    pub(crate) async fn expire_images(&self, days: NonZeroU32) -> Result<()> {
        let organizations = sqlx::query_scalar!(
            "SELECT organization_id FROM pushed_images WHERE delete_at IS NULL AND digest IS NOT NULL
             GROUP BY 1 HAVING min(checked_at) < now() - interval '6 hours' ORDER BY min(checked_at) LIMIT $1",
            BATCH,
        );
        for organization in organizations.fetch_all(&self.pool).await? {
            // The lock keeps out an artifact that names an image, and a build that reuses one.
            let mut tx = self.begin_for_builds_of(organization).await?;
            sqlx::query!(
                "WITH named (image) AS (
                     SELECT jsonb_path_query(spec, 'strict $.**.imageUri') #>> '{}' FROM artifacts WHERE organization_id = $1
                     UNION SELECT jsonb_path_query(p.spec, '$.containers[*].imageUri') #>> '{}'
                           FROM protons p JOIN workloads w ON w.id = p.workload_id WHERE w.organization_id = $1
                     UNION SELECT jsonb_path_query(workload, 'strict $.**.imageUri') #>> '{}' FROM schedules WHERE organization_id = $1
                     UNION SELECT jsonb_array_elements_text(recipe -> 'bases') FROM builds
                           WHERE organization_id = $1 AND artifact_id IS NOT NULL
                     UNION SELECT i.image FROM built_images i JOIN builds b USING (organization_id, fingerprint)
                           WHERE organization_id = $1 AND b.is_open
                 ), used (key) AS ( -- digests and tags, since a registry can have several names
                     SELECT split_part(image, '@', 2) FROM named UNION SELECT substring(image FROM ':([^:/@]+)$') FROM named
                 ), checked AS (
                     UPDATE pushed_images SET checked_at = now(), (used_at, delete_at) = (
                         SELECT seen, CASE WHEN seen < now() - make_interval(days => $2) THEN now() END FROM (
                             SELECT CASE WHEN digest IN (SELECT key FROM used)
                                           OR substring(name FROM ':([^:/@]+)$') IN (SELECT key FROM used)
                                         THEN now() ELSE used_at END AS seen
                         ) last)
                     WHERE organization_id = $1 AND delete_at IS NULL AND digest IS NOT NULL RETURNING digest, delete_at
                 )
                 DELETE FROM built_images WHERE organization_id = $1
                     AND split_part(image, '@', 2) IN (SELECT digest FROM checked WHERE delete_at IS NOT NULL)",
                organization.as_str(),
                days.get().cast_signed(),
            )
            .execute(&mut *tx)
            .await?;
            tx.commit().await?;
        }
        Ok(())
    }

    /// Returns images in `registry` that should be deleted: expired ones, and what ended builds have left.
    /// One that is not then forgotten is returned again after an hour.
    pub async fn claim_unwanted_images(
        &self,
        registry: &str,
        only_of: Option<BuildId>,
    ) -> Result<Vec<String>> {
        let names = sqlx::query_scalar!(
            "UPDATE pushed_images SET delete_at = now() + interval '1 hour' WHERE name IN (
                 SELECT name FROM pushed_images i
                 WHERE starts_with(name, $1 || '/') AND ($2::text IS NULL OR (build_id = $2 AND digest IS NULL))
                     AND coalesce(delete_at <= now(), digest IS NULL AND NOT EXISTS (
                         SELECT FROM builds WHERE id = i.build_id AND (is_open OR namespace IS NOT NULL)))
                 LIMIT $3 FOR UPDATE SKIP LOCKED
             ) RETURNING name",
            registry,
            only_of.as_ref().map(BuildId::as_str),
            BATCH,
        );
        Ok(names.fetch_all(&self.pool).await?)
    }

    pub async fn forget_image(&self, name: &str) -> Result<()> {
        sqlx::query!("DELETE FROM pushed_images WHERE name = $1", name).execute(&self.pool).await?;
        Ok(())
    }

    /// Returns the layer caches that a build has used in the last `days`.
    pub async fn caches_in_use(&self, days: NonZeroU32) -> Result<HashSet<(OrganizationId, u16)>> {
        let caches = sqlx::query!(
            r#"SELECT DISTINCT organization_id, cache_slot AS "slot!" FROM builds
               WHERE cache_slot IS NOT NULL AND (is_open OR started_at > now() - make_interval(days => $1))"#,
            days.get().cast_signed(),
        );
        let caches = caches.fetch_all(&self.pool).await?.into_iter();
        Ok(caches.map(|row| (row.organization_id, row.slot.cast_unsigned())).collect())
    }
}
