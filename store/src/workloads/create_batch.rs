//! Lets concurrent creates share a transaction. A locked or an inline artifact cannot change meanwhile, so
//! such a create can be prepared before any lock is taken. Any other create gets its own transaction.

use std::{collections::HashMap, sync::Arc};

use berth_model::{
    api::revision::Revision,
    artifact::ArtifactInput,
    primitives::id::WorkloadId,
    workload::{ArtifactChoice, Workload},
};
use itertools::Itertools;
use sqlx::PgPool;

use super::{
    create::{ChosenArtifact, CreateRequest, PreparedWorkload, insert_all, prepare},
    rules::{self, RulesAndArtifact, RulesKey},
    slots,
};
use crate::{
    Result, Store,
    access::idempotency,
    artifacts::{self, NewDraft},
    new_id,
};

/// A larger spec would slow the other organizations in its batch.
const MAX_SPEC_BYTES: usize = 32 << 10;

pub(crate) struct BatchedCreate {
    prepared: PreparedWorkload,
    inline_artifact: Option<ArtifactInput>,
    revision: Revision,
    max_resources: u32,
}

impl BatchedCreate {
    fn id(&self) -> WorkloadId {
        self.prepared.created.state.id
    }
}

impl Store {
    /// Gives `None` if nothing was made.
    pub(super) async fn create_in_batch(
        &self,
        request: CreateRequest<'_>,
    ) -> Result<Option<Workload>> {
        request.caller.require_person()?;
        let Some(create) = self.prepare_for_batch(request).await? else { return Ok(None) };
        match self.batches.creates.of(request.caller.organization).ask(create).await {
            Err(error) if error.is_refusal() => {
                tracing::debug!(%error, "a batch of creates was rolled back");
                Ok(None)
            }
            outcome => outcome,
        }
    }

    /// Gives `None` for a create that needs queries of its own under the organization's lock.
    async fn prepare_for_batch(&self, request: CreateRequest<'_>) -> Result<Option<BatchedCreate>> {
        let CreateRequest { caller, input, .. } = request;
        let has_dependencies = input.runtime.job.as_ref().is_some_and(|job| !job.after.is_empty());
        if !input.presets.is_empty()
            || !input.tags.is_empty()
            || input.needs_unique_name
            || has_dependencies
            || input.runtime.enclave().is_some()
        {
            return Ok(None);
        }
        let (stored, inline) = match input.artifact_choice()? {
            ArtifactChoice::Existing(id) => (Some(id), None),
            ArtifactChoice::Inline(it) if artifacts::is_self_contained(it) => (None, Some(it)),
            ArtifactChoice::Inline(_) => return Ok(None),
        };
        let shared = self.batches.create_rules.read((caller.organization, stored)).await?;
        let Some(shared) = shared else { return Ok(None) };
        let artifact = match (inline, stored.zip(shared.artifact.as_ref())) {
            (Some(inline), _) => ChosenArtifact::inline(inline),
            (None, Some((id, (kind, spec)))) => {
                ChosenArtifact { id, kind: *kind, spec, pull_credentials: &[] }
            }
            (None, None) => return Ok(None),
        };
        if !serde_json::to_vec(artifact.spec).is_ok_and(|spec| spec.len() <= MAX_SPEC_BYTES) {
            return Ok(None);
        }
        let prepared =
            match prepare(&self.pool, new_id(), request, &artifact, &shared.rules, &[]).await {
                // A create that is sent again gets its first answer, even if it would now be refused.
                Err(_) if caller.idempotency.is_some() => return Ok(None),
                prepared => prepared?,
            };
        let spec = &prepared.created.state.active.spec;
        if spec.needs_token() || !spec.credentials().is_empty() {
            return Ok(None);
        }
        let (inline_artifact, revision) = (inline.cloned(), shared.rules.revision);
        Ok(Some(BatchedCreate {
            prepared,
            inline_artifact,
            revision,
            max_resources: self.max_resources,
        }))
    }
}

pub(crate) async fn load_rules_together(
    pool: PgPool,
    wanted: Vec<RulesKey>,
) -> Result<Vec<Option<Arc<RulesAndArtifact>>>> {
    let found = rules::load_all(&pool, &wanted).await?.into_iter();
    let found: HashMap<_, _> = found.map(|(key, found)| (key, Arc::new(found))).collect();
    Ok(wanted.iter().map(|key| found.get(key).cloned()).collect())
}

/// Gives `None` for a create whose organization is busy, has changed or is near a limit, and for one
/// whose `Idempotency-Key` is already used.
pub(crate) async fn create_together(
    pool: PgPool,
    mut creates: Vec<BatchedCreate>,
) -> Result<Vec<Option<Workload>>> {
    let ids = creates.iter().map(BatchedCreate::id).collect_vec();
    let claims = creates.iter().map(|it| (it.prepared.caller.organization, it.prepared.limits));
    let max_resources = creates.iter().map(|it| it.max_resources).min().unwrap_or_default();
    let (mut tx, locked) =
        slots::begin_with_spare_slots(&pool, &claims.collect_vec(), max_resources).await?;
    creates.retain(|it| locked.contains(&(it.prepared.caller.organization, it.revision)));

    let keys = creates.iter().map(|it| (&it.prepared.caller, it.id()));
    let repeated = idempotency::claim_all(&mut tx, &keys.collect_vec()).await?;
    creates.retain(|it| !repeated.contains(&it.id()));

    let drafts =
        creates.iter().filter_map(|BatchedCreate { prepared, inline_artifact, .. }| {
            let input = inline_artifact.as_ref()?;
            Some(NewDraft {
                id: prepared.created.state.active.artifact,
                caller: &prepared.caller,
                input,
            })
        });
    artifacts::insert_drafts(&mut tx, &drafts.collect_vec()).await?;
    let prepared = creates.into_iter().map(|it| it.prepared).collect();
    let (created, outbox) = insert_all(&mut tx, prepared).await?;

    // An artifact is so rarely deleted just before the lock that a rollback is cheaper than a check.
    let mut committed = HashMap::new();
    if created.iter().all(Option::is_some) {
        outbox.commit(tx).await?;
        committed.extend(created.into_iter().flatten().map(|workload| (workload.id, workload)));
    } else {
        tx.rollback().await?;
    }
    Ok(ids.iter().map(|id| committed.remove(id)).collect())
}
