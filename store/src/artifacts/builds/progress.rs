//! What workers read about a build, and what they report. A build only moves forward, so a late or
//! repeated report changes nothing.

use std::{collections::BTreeMap, num::NonZeroU32, time::Duration};

use berth_model::{
    artifact::build::{Architecture, BuildStatus, Recipe},
    observability::logs::ContainerLog,
    primitives::id::{BuildId, CredentialId, OrganizationId, TreeId},
};
use sqlx::types::Json;

use crate::{
    Result, Store, Transaction, artifacts, clusters,
    outbox::wakeups::{self, JobSubject},
    seconds,
};

/// The most reusable images that a pod is told about, and the most waiting builds that are woken at
/// once.
const MAX_ROWS: i64 = 50;

#[derive(Debug)]
pub struct BuildGoal {
    pub id: BuildId,
    pub organization: OrganizationId,
    pub status: BuildStatus,
    /// This is `None` if the build's artifact is gone or its organization is suspended.
    pub source: Option<TreeId>,
    pub recipe: Recipe,
    pub pull_credentials: Vec<CredentialId>,
    /// This is set from the build's start until its pod is gone.
    pub namespace: Option<String>,
    pub source_image: Option<String>,
    pub architecture: Architecture,
    /// Which of the organization's layer caches the build has to itself.
    pub cache_slot: Option<u16>,
    /// The build's first node allowed no user namespace.
    pub needs_own_node: bool,
    pub may_reuse: bool,
    pub has_log: bool,
    /// The time since the build started.
    pub elapsed: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuildStart {
    Started,
    Waiting,
    /// The cluster might not isolate the build from another organization. Nothing wakes the build
    /// when that changes, so it must poll.
    NotIsolated,
}

/// How a build whose pod could not work is tried again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuilderChange {
    WithoutCache,
    OnOwnNode,
}

#[derive(Debug)]
pub struct BuiltImage {
    pub reference: String,
    /// A hash of the base images that it was made from.
    pub bases: String,
    pub is_reused: bool,
}

#[derive(Debug)]
pub enum BuildEnd {
    Completed(BuiltImage),
    Failed(String),
    Abandoned,
}

impl Store {
    pub async fn build_goal(&self, id: BuildId) -> Result<Option<BuildGoal>> {
        let goal = sqlx::query!(
            r#"SELECT b.organization_id, b.status, b.source_id, b.recipe, b.pull_credentials, b.namespace, b.source_image,
                      b.architecture, b.cache_slot, b.needs_own_node, b.may_reuse,
                      b.artifact_id IS NOT NULL AND NOT o.is_suspended AS "is_wanted!", b.log IS NOT NULL AS "has_log!",
                      coalesce(extract(epoch FROM now() - b.started_at), 0)::float8 AS "elapsed!"
               FROM builds b JOIN organizations o ON o.id = b.organization_id WHERE b.id = $1"#,
            id.as_str(),
        );
        let goal = goal.map(|row| BuildGoal {
            id,
            organization: row.organization_id,
            status: row.status,
            source: row.source_id.filter(|_| row.is_wanted),
            recipe: row.recipe.0,
            pull_credentials: row.pull_credentials.0,
            namespace: row.namespace,
            source_image: row.source_image,
            architecture: row.architecture.and_then(|name| name.parse().ok()).unwrap_or_default(),
            cache_slot: row.cache_slot.map(i16::cast_unsigned),
            needs_own_node: row.needs_own_node,
            may_reuse: row.may_reuse,
            has_log: row.has_log,
            elapsed: seconds(row.elapsed),
        });
        Ok(goal.fetch_optional(&self.pool).await?)
    }

    /// Starts the build if the organization has room for it. Builds start in order, except that one
    /// waits for a running build of the same source, whose image it may then reuse.
    pub async fn try_start_build(
        &self,
        build: &BuildGoal,
        cap: NonZeroU32,
        (namespace, architecture): (&str, Architecture),
        requires_isolation: bool,
    ) -> Result<BuildStart> {
        let mut tx = self.begin_for_builds_of(build.organization).await?;
        let queue = sqlx::query!(
            r#"WITH active AS (
                   SELECT id, position, fingerprint, is_open, artifact_id, namespace IS NOT NULL AS runs FROM builds
                   WHERE organization_id = $1 AND (is_open OR namespace IS NOT NULL)
               ), waiting AS (
                   SELECT id, position, (SELECT min(id) FROM active WHERE runs AND is_open AND fingerprint = a.fingerprint) AS twin
                   FROM active a WHERE NOT runs AND artifact_id IS NOT NULL
               )
               SELECT twin, (SELECT count(*) FROM active WHERE runs) AS "running!",
                      (SELECT count(*) FROM waiting WHERE twin IS NULL AND position < own.position) AS "ahead!"
               FROM waiting own WHERE id = $2"#,
            build.organization.as_str(),
            build.id.as_str(),
        );
        let Some(queue) = queue.fetch_optional(&mut *tx).await? else {
            return Ok(BuildStart::Waiting);
        };
        let (running, ahead) = (queue.running, queue.ahead);
        let wait_reason = match queue.twin {
            Some(twin) => Some(format!("Waiting for the build {twin}, which has the same source.")),
            None => (running + ahead >= cap.get().into()).then(|| {
                format!("Waiting: the organization has {running} builds running and {ahead} ahead of this one; maxConcurrentBuilds is {cap}.")
            }),
        };
        if let Some(wait_reason) = wait_reason {
            report(&mut *tx, build.id, BuildStatus::Pending, &wait_reason).await?;
            return Ok(tx.commit().await.map(|()| BuildStart::Waiting)?);
        }
        if requires_isolation
            && let Some(reason) =
                clusters::claim_cluster_for_build(&mut tx, build.organization).await?
        {
            report(&mut *tx, build.id, BuildStatus::Pending, &reason.message).await?;
            return Ok(tx.commit().await.map(|()| BuildStart::NotIsolated)?);
        }
        sqlx::query!(
            "UPDATE builds SET namespace = $2, started_at = now(), architecture = $3, cache_slot = (
                 SELECT generate_series(0, $5) EXCEPT SELECT cache_slot FROM builds WHERE organization_id = $4 AND namespace IS NOT NULL
                 ORDER BY 1 LIMIT 1
             ) WHERE id = $1",
            build.id.as_str(),
            namespace,
            architecture.to_string(),
            build.organization.as_str(),
            cap.get().cast_signed(),
        )
        .execute(&mut *tx)
        .await?;
        report(&mut *tx, build.id, BuildStatus::InProgress, "Sending the source to the registry.")
            .await?;
        // Builds of the same source now wait for this one, so the builds behind them may be able to
        // start.
        wake_waiting(&mut tx, build.organization).await?;
        Ok(tx.commit().await.map(|()| BuildStart::Started)?)
    }

    pub async fn report_build(
        &self,
        id: BuildId,
        status: BuildStatus,
        message: &str,
    ) -> Result<()> {
        report(&self.pool, id, status, message).await
    }

    /// Changes how the build's next pod runs.
    pub async fn change_builder(&self, id: BuildId, change: BuilderChange) -> Result<()> {
        sqlx::query!(
            "UPDATE builds SET cache_slot = CASE WHEN NOT $2 THEN cache_slot END, needs_own_node = needs_own_node OR $3 WHERE id = $1",
            id.as_str(),
            change == BuilderChange::WithoutCache,
            change == BuilderChange::OnOwnNode,
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    pub async fn record_source_image(&self, id: BuildId, image: &str) -> Result<()> {
        sqlx::query!("UPDATE builds SET source_image = $2 WHERE id = $1", id.as_str(), image)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// Lists the images in `repository` that were built from the same source, keyed by the hash of
    /// their base images.
    pub async fn reusable_images(
        &self,
        id: BuildId,
        repository: &str,
    ) -> Result<BTreeMap<String, String>> {
        let images = sqlx::query!(
            "SELECT i.bases, i.image FROM builds b JOIN built_images i USING (organization_id, fingerprint)
             WHERE b.id = $1 AND b.may_reuse AND starts_with(i.image, $2) ORDER BY i.created_at DESC LIMIT $3",
            id.as_str(),
            repository,
            MAX_ROWS,
        );
        Ok(images
            .fetch_all(&self.pool)
            .await?
            .into_iter()
            .map(|row| (row.bases, row.image))
            .collect())
    }

    /// Records how a build has ended. The artifact gets its image in the same transaction.
    pub async fn end_build(&self, build: &BuildGoal, end: BuildEnd) -> Result<()> {
        let mut tx = self.begin_for_builds_of(build.organization).await?;
        let (status, message, image) = match &end {
            BuildEnd::Completed(image) if image.is_reused => (
                BuildStatus::Completed,
                "The same source and base images were built before, so that image is used.",
                Some(image),
            ),
            BuildEnd::Completed(image) => {
                (BuildStatus::Completed, "The image is built and pushed.", Some(image))
            }
            BuildEnd::Failed(reason) => (BuildStatus::Failed, reason.as_str(), None),
            BuildEnd::Abandoned => (
                BuildStatus::Cancelled,
                "Cancelled, since its artifact was deleted or its organization suspended.",
                None,
            ),
        };
        let artifact = sqlx::query_scalar!(
            "UPDATE builds SET status = $2, message = $3, ended_at = now(), updated_at = now() WHERE id = $1 AND is_open RETURNING artifact_id",
            build.id.as_str(),
            status,
            message,
        );
        if let Some((artifact, image)) =
            artifact.fetch_optional(&mut *tx).await?.flatten().zip(image)
        {
            let is_applied = artifacts::apply_image(&mut tx, artifact, &image.reference).await?;
            sqlx::query!(
                "WITH build AS (UPDATE builds SET image = $2, is_applied = $4, is_reused = $5 WHERE id = $1 RETURNING organization_id, fingerprint),
                 pushed AS (UPDATE pushed_images SET digest = split_part($2, '@', 2), used_at = now() WHERE name = split_part($2, '@', 1))
                 INSERT INTO built_images (organization_id, fingerprint, bases, image) SELECT *, $3, $2 FROM build
                 ON CONFLICT (organization_id, fingerprint, bases) DO UPDATE SET image = excluded.image, created_at = now()",
                build.id.as_str(),
                image.reference,
                image.bases,
                is_applied,
                image.is_reused,
            )
            .execute(&mut *tx)
            .await?;
        }
        Ok(tx.commit().await?)
    }

    /// Keeps only the first log that is saved, since a later reader may have found the pod partly
    /// removed.
    pub async fn save_build_log(&self, id: BuildId, log: &[ContainerLog]) -> Result<()> {
        sqlx::query!(
            "UPDATE builds SET log = $2 WHERE id = $1 AND log IS NULL",
            id.as_str(),
            Json(log) as _,
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Frees the slot of a build that has ended and whose pod is gone.
    pub async fn release_build(&self, build: &BuildGoal) -> Result<()> {
        let mut tx = self.begin_for_builds_of(build.organization).await?;
        sqlx::query!(
            "WITH removed AS (DELETE FROM builds WHERE id = $1 AND artifact_id IS NULL)
             UPDATE builds SET namespace = NULL, source_image = NULL WHERE id = $1 AND artifact_id IS NOT NULL",
            build.id.as_str(),
        )
        .execute(&mut *tx)
        .await?;
        wake_waiting(&mut tx, build.organization).await?;
        Ok(tx.commit().await?)
    }

    /// Takes the organization's lock, even if it is being deleted.
    pub(crate) async fn begin_for_builds_of(
        &self,
        organization: OrganizationId,
    ) -> Result<Transaction> {
        let mut tx = self.pool.begin().await?;
        sqlx::query!(
            "SELECT FROM organizations WHERE id = $1 FOR NO KEY UPDATE",
            organization.as_str(),
        )
        .execute(&mut *tx)
        .await?;
        Ok(tx)
    }
}

async fn report(
    db: impl sqlx::PgExecutor<'_>,
    id: BuildId,
    status: BuildStatus,
    message: &str,
) -> Result<()> {
    sqlx::query!(
        "UPDATE builds SET status = greatest(status, $2), message = $3, updated_at = now() WHERE id = $1 AND is_open AND message <> $3",
        id.as_str(),
        status,
        message,
    )
    .execute(db)
    .await?;
    Ok(())
}

async fn wake_waiting(tx: &mut Transaction, organization: OrganizationId) -> Result<()> {
    let waiting = sqlx::query_scalar!(
        "SELECT id FROM builds b WHERE organization_id = $1 AND is_open AND namespace IS NULL
         ORDER BY EXISTS (SELECT FROM builds WHERE organization_id = $1 AND is_open AND namespace IS NOT NULL AND fingerprint = b.fingerprint), position
         LIMIT $2",
        organization.as_str(),
        MAX_ROWS,
    );
    let waiting: Vec<_> =
        waiting.fetch_all(&mut **tx).await?.into_iter().map(JobSubject::Build).collect();
    wakeups::wake(tx, &waiting).await
}
