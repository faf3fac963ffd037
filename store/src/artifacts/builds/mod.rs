//! Starting and cancelling builds. Every change of a build is made under its organization's lock.

mod images;
mod progress;
mod read;

use std::num::NonZeroU32;

use berth_model::{
    api::fault::{Fault, Path},
    artifact::{
        Artifact,
        build::{ProvidedDockerfile, Recipe},
    },
    identity::access::Access,
    observability::audit::{AuditAction, AuditSubject},
    primitives::id::{ArtifactId, BuildId, TreeId},
};
use serde_json::json;
use sqlx::types::Json;

pub use self::{
    progress::{BuildEnd, BuildGoal, BuildStart, BuilderChange, BuiltImage},
    read::BuildLog,
};
use crate::{
    Error, Result, Store, Transaction,
    access::caller::Caller,
    artifacts::{self, environments, source},
    db::{in_batches, objects::Objects},
    new_id,
    outbox::{
        audit::Audit,
        scheduler_row,
        wakeups::{self, JobSubject},
    },
};

const NOT_FOUND: Error = Error::NotFound("build");

struct BuildInputs {
    source: TreeId,
    recipe: Recipe,
    fingerprint: [u8; 32],
}

impl Store {
    /// Queues a build and cancels the artifact's earlier ones. A build that could never succeed is
    /// refused here.
    pub async fn start_build(
        &self,
        caller: &Caller,
        artifact: ArtifactId,
        may_reuse: bool,
    ) -> Result<BuildId> {
        let mut tx = self.begin_for(caller).await?;
        let artifact = draft_to_change(&mut tx, caller, artifact).await?;
        let inputs = resolve_inputs(&self.objects, &mut tx, caller, &artifact).await?;
        scheduler_row::require_live_worker(&mut tx).await?;
        let id: BuildId = new_id();
        let mut changed =
            cancel_open(&mut tx, artifact.id, &format!("Cancelled by the newer build {id}."))
                .await?;
        sqlx::query!(
            "INSERT INTO builds (id, organization_id, artifact_id, creator_id, source_id, recipe, fingerprint, may_reuse, pull_credentials, message)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, 'Waiting for a worker.')",
            id.as_str(),
            caller.organization.as_str(),
            artifact.id.as_str(),
            caller.user.as_str(),
            inputs.source.as_str(),
            Json(&inputs.recipe) as _,
            inputs.fingerprint.as_slice(),
            may_reuse,
            Json(&artifact.image_pull_credential_ids) as _,
        )
        .execute(&mut *tx)
        .await?;
        let details = json!({"artifactId": artifact.id, "catalogVersionId": inputs.source});
        Audit::new(AuditAction::Create, AuditSubject::Build, id)
            .details(details)
            .record(&mut tx, caller)
            .await?;
        changed.push(JobSubject::Build(id));
        wakeups::wake(&mut tx, &changed).await?;
        tx.commit().await?;
        Ok(id)
    }

    /// Cancels the build if it is unfinished, and removes it if it has ended.
    pub async fn delete_build(
        &self,
        caller: &Caller,
        artifact: ArtifactId,
        id: BuildId,
    ) -> Result<()> {
        let mut tx = self.begin_for(caller).await?;
        draft_to_change(&mut tx, caller, artifact).await?;
        let action = if read::load_one(&mut tx, caller, artifact, id).await?.status.is_final() {
            sqlx::query!("UPDATE builds SET artifact_id = NULL WHERE id = $1", id.as_str())
                .execute(&mut *tx)
                .await?;
            AuditAction::Delete
        } else {
            cancel_open(&mut tx, artifact, "Cancelled on request.").await?;
            AuditAction::CancelBuild
        };
        Audit::new(action, AuditSubject::Build, id).record(&mut tx, caller).await?;
        wakeups::wake(&mut tx, &[JobSubject::Build(id)]).await?;
        Ok(tx.commit().await?)
    }

    /// Deletes old builds and old logs, but keeps each artifact's newest build.
    pub(crate) async fn prune_builds(&self, days: NonZeroU32, log_days: NonZeroU32) -> Result<()> {
        in_batches(&self.pool, |limit| { sqlx::query!(
            "DELETE FROM builds WHERE id IN (
                 SELECT id FROM builds b WHERE NOT is_open AND namespace IS NULL AND (artifact_id IS NULL
                     OR (ended_at < now() - make_interval(days => $1)
                         AND EXISTS (SELECT FROM builds WHERE artifact_id = b.artifact_id AND position > b.position)))
                 LIMIT $2 FOR UPDATE SKIP LOCKED
             )",
            days.get().cast_signed(),
            limit,
) })
        .await?;
        in_batches(&self.pool, |limit| { sqlx::query!(
            "UPDATE builds SET log = NULL WHERE id IN (
                 SELECT id FROM builds WHERE log IS NOT NULL AND ended_at < now() - make_interval(days => $1)
                 LIMIT $2 FOR UPDATE SKIP LOCKED
             )",
            log_days.get().cast_signed(),
            limit,
) })
        .await
    }
}

async fn draft_to_change(
    tx: &mut Transaction,
    caller: &Caller,
    id: ArtifactId,
) -> Result<Artifact> {
    let artifact = artifacts::load_one(tx, caller, id).await?;
    caller.require_access(Access::Edit, "artifact", &artifacts::shares(tx, id).await?)?;
    match artifact.version {
        Some(_) => Err(Error::Unprocessable(
            "The artifact is locked, and only a draft's builds can change. Clone it.".into(),
        )),
        None => Ok(artifact),
    }
}

async fn resolve_inputs(
    objects: &Objects,
    tx: &mut Transaction,
    caller: &Caller,
    artifact: &Artifact,
) -> Result<BuildInputs> {
    let no_config =
        || Error::Unprocessable("The artifact's primary container has no imageBuildConfig.".into());
    let (at, config) = artifact.spec.build_config(&Path::ROOT).ok_or_else(no_config)?;
    let no_code = || {
        Fault::missing(
            at.field("codeRef"),
            "is required for a build: upload the source, and name its version here",
        )
    };
    let source = config.version().ok_or_else(no_code)?.catalog_version_id;
    let tree = source::load_tree(tx, source).await?;

    let (dockerfile, refuse) =
        (&config.dockerfile, |cause| Fault::invalid(at.field("dockerfile"), cause));
    let recipe = match environments::base_image(tx, dockerfile, &at).await? {
        Some(base) => Recipe::generated(
            &tree,
            &base,
            dockerfile.entrypoint.as_deref().unwrap_or_default(),
            config.options.clone(),
            caller.organization,
        ),
        None => {
            let located = dockerfile
                .path()
                .and_then(|path| ProvidedDockerfile::find(&tree, &path))
                .map_err(refuse)?;
            let chunks = sqlx::query!(
                "SELECT content, object_key FROM blob_chunks WHERE organization_id = $1 AND sha256 = $2 ORDER BY start",
                caller.organization.as_str(),
                located.entry.hash.as_slice(),
            );
            let mut content = Vec::new();
            for chunk in chunks.fetch_all(&mut **tx).await? {
                content.extend(objects.content(chunk.content, chunk.object_key).await?);
            }
            Recipe::provided(located, &content, config.options.clone(), caller.organization)
        }
    };
    let recipe = recipe.map_err(refuse)?;
    Ok(BuildInputs { source, fingerprint: recipe.fingerprint(tree), recipe })
}

/// Returns the cancelled builds. Waking them stops their pods sooner than their next poll would.
pub(crate) async fn cancel_open(
    tx: &mut Transaction,
    artifact: ArtifactId,
    why: &str,
) -> Result<Vec<JobSubject>> {
    let cancelled = sqlx::query_scalar!(
        "UPDATE builds SET status = 'cancelled', message = $2, ended_at = now(), updated_at = now()
         WHERE artifact_id = $1 AND is_open RETURNING id",
        artifact.as_str(),
        why,
    );
    Ok(cancelled.fetch_all(&mut **tx).await?.into_iter().map(JobSubject::Build).collect())
}
