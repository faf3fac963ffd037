use berth_model::{
    event::EventType,
    fault::Path,
    id::{ProtonId, WorkloadId},
    limits::Limits,
    proton::Frozen,
    workload::ArtifactChoice,
    workload::{Origin, Workload, WorkloadInput},
};
use sqlx::types::Json;

use super::read;
use crate::{
    Caller, Result, Store, Transaction, admission, artifacts, events::NewEvent,
    identity::lock_organization, new_id,
};

/// A request that has passed validation.
pub struct NewWorkload<'a> {
    pub input: &'a WorkloadInput,
    pub proton: &'a Frozen,
    /// The organization's entitlements, from wherever this install keeps them.
    pub limits: Limits,
}

impl Store {
    /// Stores the workload, its inline artifact and its first proton, and asks for admission.
    pub async fn create_workload(
        &self,
        caller: &Caller,
        new: NewWorkload<'_>,
        origin: &Origin,
    ) -> Result<Workload> {
        let NewWorkload { input, proton: frozen, limits } = new;
        limits.allow_replicas(frozen.spec.replica_count)?;

        let mut tx = self.pool.begin().await?;
        lock_organization(&mut tx, caller.organization).await?;
        claim_slot(&mut tx, caller, limits).await?;
        let artifact = match input.artifact_choice()? {
            ArtifactChoice::Inline(artifact) => {
                artifacts::insert(&mut tx, caller, artifact, &Path::of("artifact")).await?
            }
            ArtifactChoice::Existing(id) => {
                artifacts::load(&mut tx, caller, id).await?;
                artifacts::refuse_busy_draft(&mut tx, id).await?;
                id
            }
        };

        let (id, proton): (WorkloadId, ProtonId) = (new_id(), new_id());
        sqlx::query!(
            "WITH workload AS (
                 INSERT INTO workloads (id, proton_id, organization_id, creator_id, name, description, importance)
                 VALUES ($1, $2, $3, $4, $5, $6, $7)
             )
             INSERT INTO protons (id, workload_id, creator_id, artifact_id, spec, runtime, deployment)
             VALUES ($2, $1, $4, $8, $9, $10, 'proton-' || $2)",
            id.as_str(),
            proton.as_str(),
            caller.organization.as_str(),
            caller.user.as_str(),
            input.name.as_str(),
            input.description.as_str(),
            input.importance,
            artifact.as_str(),
            Json(&frozen.spec) as _,
            Json(&frozen.runtime) as _,
        )
        .execute(&mut *tx)
        .await?;
        NewEvent::new(EventType::Created, proton, "The workload was created.")
            .by(caller.user)
            .record(&mut tx)
            .await?;
        admission::request(&mut tx, proton).await?;

        let workload = read::load_one(&mut tx, caller, id, origin).await?;
        tx.commit().await?;
        Ok(workload)
    }
}

/// Refuses unless the organization has room for one more active workload.
///
/// The caller holds the organization's lock until it commits, and this statement starts after that
/// lock was taken, so it counts every workload that got in before.
pub(super) async fn claim_slot(
    tx: &mut Transaction,
    caller: &Caller,
    limits: Limits,
) -> Result<()> {
    if limits.max_concurrent_workloads.is_none() {
        return Ok(());
    }
    let used = sqlx::query_scalar!(
        r#"SELECT count(*) AS "used!" FROM workloads WHERE organization_id = $1 AND holds_slot"#,
        caller.organization.as_str(),
    )
    .fetch_one(&mut **tx)
    .await?;
    Ok(limits.allow_another_workload(used.unsigned_abs())?)
}
