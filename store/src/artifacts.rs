//! Artifacts and the repositories that number them.

use berth_model::{
    artifact::{Artifact, ArtifactInput, ArtifactSpec, ArtifactStatus},
    fault::{Fault, Path},
    id::{ArtifactId, RepositoryId},
    identity::Permission,
};
use sqlx::{PgConnection, types::Json};

use crate::{
    Caller, Error, Result, Store, Transaction,
    identity::{creator, lock_organization},
    new_id,
};

const NOT_FOUND: Error = Error::NotFound("artifact");

impl Store {
    pub async fn create_artifact(
        &self,
        caller: &Caller,
        input: &ArtifactInput,
    ) -> Result<Artifact> {
        let mut tx = self.pool.begin().await?;
        lock_organization(&mut tx, caller.organization).await?;
        let id = insert(&mut tx, caller, input, &Path::ROOT).await?;
        let artifact = load(&mut tx, caller, id).await?;
        tx.commit().await?;
        Ok(artifact)
    }

    pub async fn artifact(&self, caller: &Caller, id: ArtifactId) -> Result<Artifact> {
        load(&mut *self.pool.acquire().await?, caller, id).await
    }
}

/// `at` is where `input` stands in the request.
pub(crate) async fn insert(
    tx: &mut Transaction,
    caller: &Caller,
    input: &ArtifactInput,
    at: &Path,
) -> Result<ArtifactId> {
    let repository = match input.artifact_repository_id {
        Some(id) => check_repository(tx, caller, id, input, at).await.map(|()| id)?,
        None => insert_repository(tx, caller, input).await?,
    };
    let version = match input.status {
        ArtifactStatus::Locked => Some(next_version(tx, repository).await?),
        ArtifactStatus::Draft => None,
    };
    let mut spec: ArtifactSpec = input.spec.clone();
    spec.kind = input.kind;
    let id: ArtifactId = new_id();
    sqlx::query!(
        "INSERT INTO artifacts (id, organization_id, repository_id, creator_id, name, description, type, status, version, spec)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
        id.as_str(),
        caller.organization.as_str(),
        repository.as_str(),
        caller.user.as_str(),
        input.name.as_str(),
        input.description.as_str(),
        input.kind,
        input.status,
        version,
        Json(spec) as _,
    )
    .execute(&mut **tx)
    .await?;
    Ok(id)
}

/// A draft backs one active workload at a time. The caller holds the organization's lock.
pub(crate) async fn refuse_busy_draft(tx: &mut Transaction, id: ArtifactId) -> Result<()> {
    let other = sqlx::query_scalar!(
        "SELECT w.id FROM artifacts a
         JOIN protons p ON p.artifact_id = a.id
         JOIN workloads w ON w.proton_id = p.id
         WHERE a.id = $1 AND a.status = 'draft' AND w.holds_slot
         LIMIT 1",
        id.as_str(),
    )
    .fetch_optional(&mut **tx)
    .await?;
    match other {
        Some(workload) => Err(Error::Conflict(format!(
            "The draft artifact {id} already backs the active workload {workload}. \
             Stop that one, or use a locked artifact, which backs any number."
        ))),
        None => Ok(()),
    }
}

async fn check_repository(
    tx: &mut Transaction,
    caller: &Caller,
    id: RepositoryId,
    input: &ArtifactInput,
    at: &Path,
) -> Result<()> {
    let repository = sqlx::query!(
        "SELECT type AS kind, creator_id FROM artifact_repositories WHERE id = $1 AND organization_id = $2",
        id.as_str(),
        caller.organization.as_str(),
    )
    .fetch_optional(&mut **tx)
    .await?
    .ok_or(Error::NotFound("artifact repository"))?;
    caller.must_manage("repository", repository.creator_id)?;
    if repository.kind != input.kind {
        let message = "names a repository of another type of artifact";
        return Err(Fault::invalid(at.field("artifactRepositoryId"), message).into());
    }
    Ok(())
}

async fn insert_repository(
    tx: &mut Transaction,
    caller: &Caller,
    input: &ArtifactInput,
) -> Result<RepositoryId> {
    let id: RepositoryId = new_id();
    sqlx::query!(
        "INSERT INTO artifact_repositories (id, organization_id, creator_id, name, type) VALUES ($1, $2, $3, $4, $5)",
        id.as_str(),
        caller.organization.as_str(),
        caller.user.as_str(),
        input.name.as_str(),
        input.kind,
    )
    .execute(&mut **tx)
    .await?;
    Ok(id)
}

async fn next_version(tx: &mut Transaction, repository: RepositoryId) -> Result<i32> {
    let version = sqlx::query_scalar!(
        "UPDATE artifact_repositories SET last_version = last_version + 1, updated_at = now()
         WHERE id = $1 RETURNING last_version",
        repository.as_str(),
    );
    Ok(version.fetch_one(&mut **tx).await?)
}

pub(crate) async fn load(
    db: &mut PgConnection,
    caller: &Caller,
    id: ArtifactId,
) -> Result<Artifact> {
    sqlx::query!(
        r#"SELECT a.id, a.name, a.description, a.type AS kind, a.status, a.version, a.repository_id, a.spec,
                  a.creator_id, u.username AS "username?", a.created_at, a.updated_at
           FROM artifacts a LEFT JOIN users u ON u.id = a.creator_id
           WHERE a.id = $1 AND a.organization_id = $2"#,
        id.as_str(),
        caller.organization.as_str(),
    )
    .map(|row| Artifact {
        id: row.id,
        name: row.name,
        description: row.description,
        kind: row.kind,
        status: row.status,
        version: row.version,
        artifact_repository_id: row.repository_id,
        spec: row.spec.0,
        creator: creator(row.creator_id, row.username),
        created_at: row.created_at,
        updated_at: row.updated_at,
        tags: Vec::new(),
        permissions: caller.permissions(row.creator_id, &[Permission::CanView]),
    })
    .fetch_optional(db)
    .await?
    .ok_or(NOT_FOUND)
}
