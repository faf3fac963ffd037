//! Artifacts, with their repositories, source and builds. This file creates, changes, locks and deletes them.

pub(crate) mod builds;
mod code;
mod environments;
mod insert;
mod read;
mod repositories;
pub(crate) mod source;
mod temporary;

use berth_model::{
    api::fault::{Fault, Faults, Path},
    artifact::{
        Allowances, Artifact, ArtifactInput, ArtifactLifetime, ArtifactPatch, ArtifactStatus,
    },
    identity::access::{Access, Shares},
    observability::audit::{AuditAction, AuditSubject},
    primitives::{
        id::{ArtifactId, WorkloadId},
        text::Name,
    },
};
use serde_json::json;
use sqlx::types::Json;

pub use self::read::ArtifactList;
pub(crate) use self::{
    code::apply_image,
    insert::{NewDraft, insert_drafts, is_self_contained},
    read::load_one,
    repositories::load_one as load_repository,
};
use crate::{
    Error, Result, Store, Transaction,
    access::{
        caller::Caller,
        idempotency::{Claim, claim},
    },
    credentials::check_references,
    outbox::audit::Audit,
};

const NOT_FOUND: Error = Error::NotFound("artifact");

impl Store {
    pub async fn create_artifact(
        &self,
        caller: &Caller,
        input: &ArtifactInput,
        lifetime: ArtifactLifetime,
    ) -> Result<Artifact> {
        let mut tx = self.begin_for(caller).await?;
        let id = match claim(&mut tx, caller).await? {
            Claim::Replayed(id) => id,
            Claim::New(id) => {
                self.insert_artifact(&mut tx, caller, id, input, &Path::ROOT).await?;
                if lifetime.temporary && input.status == ArtifactStatus::Draft {
                    temporary::mark(&mut tx, id).await?;
                }
                id
            }
        };
        finish(tx, caller, id).await
    }

    /// Copies an artifact as a new draft in the same repository.
    pub async fn clone_artifact(
        &self,
        caller: &Caller,
        id: ArtifactId,
        name: Name,
        allowances: Allowances,
    ) -> Result<Artifact> {
        let mut tx = self.begin_for(caller).await?;
        let original = load_one(&mut tx, caller, id).await?;
        Faults::collect(|faults| {
            original.spec.check(original.kind, &Path::ROOT, allowances, faults)
        })?;
        let input = ArtifactInput {
            name,
            description: original.description,
            kind: original.kind,
            status: ArtifactStatus::Draft,
            artifact_repository_id: Some(original.artifact_repository_id),
            spec: original.spec,
            image_pull_credential_ids: Some(original.image_pull_credential_ids),
        };
        let copy = match claim(&mut tx, caller).await? {
            Claim::Replayed(copy) => return finish(tx, caller, copy).await,
            Claim::New(copy) => copy,
        };
        self.insert_artifact(&mut tx, caller, copy, &input, &Path::ROOT).await?;
        sqlx::query!(
            "UPDATE artifacts SET is_image_outdated = (SELECT is_image_outdated FROM artifacts WHERE id = $2) WHERE id = $1",
            copy.as_str(),
            id.as_str(),
        )
        .execute(&mut *tx)
        .await?;
        finish(tx, caller, copy).await
    }

    pub async fn overwrite_artifact(
        &self,
        caller: &Caller,
        id: ArtifactId,
        input: ArtifactInput,
    ) -> Result<Artifact> {
        let current = self.artifact(caller, id).await?;
        Faults::collect(|faults| {
            if input.kind != current.kind {
                faults.invalid(Path::of("type"), "cannot differ from the type of its repository");
            }
            if input
                .artifact_repository_id
                .is_some_and(|given| given != current.artifact_repository_id)
            {
                faults.invalid(Path::of("artifactRepositoryId"), "cannot be changed");
            }
        })?;
        self.update_artifact(caller, id, input.into()).await
    }

    /// A running workload is not affected until its next replacement.
    pub async fn update_artifact(
        &self,
        caller: &Caller,
        id: ArtifactId,
        patch: ArtifactPatch,
    ) -> Result<Artifact> {
        let mut tx = self.begin_for(caller).await?;
        let current = load_one(&mut tx, caller, id).await?;
        caller.require_access(Access::Edit, "artifact", &shares(&mut tx, id).await?)?;
        if let Some(version) = current.version {
            let message = format!(
                "The artifact is locked, as version {version}, and cannot change. Clone it instead."
            );
            return Err(Error::Forbidden(message));
        }
        caller.check_if_match(current.revision)?;
        let details = json!({"name": patch.name, "status": patch.status, "specChanged": patch.spec.is_some()});
        let mut spec = match patch.spec {
            Some(spec) => spec.following(current.spec.clone()),
            None => current.spec.clone(),
        };
        spec.kind = current.kind;
        let pull = patch.image_pull_credential_ids.unwrap_or(current.image_pull_credential_ids);
        check_references(&mut tx, &self.keyring, caller, (&spec, &pull), &Path::ROOT).await?;
        sqlx::query!(
            "UPDATE artifacts
             SET name = $2, description = $3, spec = $4, pull_credentials = $5, is_temporary = false, revision = revision + 1, updated_at = now()
             WHERE id = $1",
            id.as_str(),
            patch.name.as_ref().unwrap_or(&current.name).as_str(),
            patch.description.as_ref().unwrap_or(&current.description).as_str(),
            Json(&spec) as _,
            Json(&pull) as _,
        )
        .execute(&mut *tx)
        .await?;
        code::link(&mut tx, caller, id, &spec, &Path::ROOT).await?;
        code::invalidate_builds(&mut tx, id, (&current.spec, &spec)).await?;
        if patch.status == Some(ArtifactStatus::Locked) {
            lock(&mut tx, id).await?;
        }
        audit(AuditAction::Update, id).details(details).record(&mut tx, caller).await?;
        finish(tx, caller, id).await
    }

    pub async fn delete_artifact(&self, caller: &Caller, id: ArtifactId) -> Result<()> {
        let mut tx = self.begin_for(caller).await?;
        let artifact = load_one(&mut tx, caller, id).await?;
        // The API contract answers 404, not 403, to a caller who is not an owner.
        caller
            .require_access(Access::Own, "artifact", &shares(&mut tx, id).await?)
            .map_err(|_| NOT_FOUND)?;
        caller.check_if_match(artifact.revision)?;
        Error::refuse_if_in_use("artifact", &workloads_using(&mut tx, id.as_str()).await?)?;
        if artifact.status == ArtifactStatus::Locked {
            return Err(Error::Conflict(
                "The artifact is locked, so it can only be deleted together with its repository."
                    .into(),
            ));
        }
        sqlx::query!(
            "WITH artifact AS (DELETE FROM artifacts WHERE id = $1)
             DELETE FROM artifact_repositories
             WHERE id = $2 AND NOT EXISTS (SELECT FROM artifacts WHERE repository_id = $2 AND id <> $1)",
            id.as_str(),
            artifact.artifact_repository_id.as_str(),
        )
        .execute(&mut *tx)
        .await?;
        audit(AuditAction::Delete, id)
            .details(json!({"name": artifact.name}))
            .record(&mut tx, caller)
            .await?;
        Ok(tx.commit().await?)
    }
}

fn audit(action: AuditAction, id: ArtifactId) -> Audit {
    Audit::new(action, AuditSubject::Artifact, id)
}

async fn finish(mut tx: Transaction, caller: &Caller, id: ArtifactId) -> Result<Artifact> {
    let artifact = load_one(&mut tx, caller, id).await?;
    tx.commit().await?;
    Ok(artifact)
}

pub(crate) async fn shares(tx: &mut Transaction, id: ArtifactId) -> Result<Shares> {
    Ok(sqlx::query_scalar!("SELECT shares FROM artifacts WHERE id = $1", id.as_str())
        .fetch_one(&mut **tx)
        .await?
        .0)
}

/// Gives a draft its repository's next version.
pub(crate) async fn lock(tx: &mut Transaction, id: ArtifactId) -> Result<()> {
    let locked = sqlx::query!(
        "WITH repository AS (
             UPDATE artifact_repositories SET last_version = last_version + 1, updated_at = now()
             WHERE id = (SELECT repository_id FROM artifacts WHERE id = $1) RETURNING last_version
         )
         UPDATE artifacts
         SET status = 'locked', version = (SELECT last_version FROM repository), revision = revision + 1, updated_at = now()
         WHERE id = $1 RETURNING spec, is_image_outdated",
        id.as_str(),
    )
    .fetch_one(&mut **tx)
    .await?;
    locked.spec.check_lockable()?;
    if locked.is_image_outdated {
        return Err(Fault::invalid(
            Path::of("status"),
            "cannot be locked while its image was built from an earlier imageBuildConfig; build it again",
        )
        .into());
    }
    builds::cancel_open(tx, id, "Cancelled, since the artifact was locked.").await.map(drop)
}

/// Loads the artifact that a request's `artifactId` names. A missing one is an error in that field.
pub(crate) async fn load_named(
    db: &mut sqlx::PgConnection,
    caller: &Caller,
    id: ArtifactId,
) -> Result<Artifact> {
    load_one(db, caller, id).await.map_err(|error| match error {
        Error::NotFound(_) => {
            Fault::not_found(Path::of("artifactId"), format!("there is no artifact {id}")).into()
        }
        other => other,
    })
}

/// Lists the workloads that use an artifact, or any artifact of a repository.
async fn workloads_using(
    tx: &mut Transaction,
    artifact_or_repository: &str,
) -> Result<Vec<WorkloadId>> {
    let workloads = sqlx::query_scalar!(
        "SELECT id FROM workloads WHERE deleted_at IS NULL AND id IN (
             SELECT p.workload_id FROM artifacts a JOIN current_protons p ON p.artifact_id = a.id
             WHERE a.id = $1 OR a.repository_id = $1
         ) ORDER BY id",
        artifact_or_repository,
    );
    Ok(workloads.fetch_all(&mut **tx).await?)
}

/// A draft may run in only one active service at a time, so this refuses if any but `workload` runs
/// it.
pub(crate) async fn refuse_draft_in_use(
    tx: &mut Transaction,
    id: ArtifactId,
    workload: WorkloadId,
) -> Result<()> {
    let other = sqlx::query_scalar!(
        "SELECT w.id FROM artifacts a
         JOIN current_protons p ON p.artifact_id = a.id
         JOIN workloads w ON w.id = p.workload_id
         WHERE a.id = $1 AND a.status = 'draft' AND a.type <> 'job' AND w.holds_slot AND w.id <> $2
         LIMIT 1",
        id.as_str(),
        workload.as_str(),
    )
    .fetch_optional(&mut **tx)
    .await?;
    match other {
        Some(workload) => Err(Error::Conflict(format!(
            "The draft artifact {id} is already used by the active workload {workload}. \
             Stop that workload, or use a locked artifact, which any number of workloads can share."
        ))),
        None => Ok(()),
    }
}
