//! Beginning, advancing and cancelling a replacement.

use berth_lifecycle::{Actor, Command, Context, NewReplacement};
use berth_model::{
    admission::{
        CanaryDemand,
        queueing::{DocumentKind, InstallConfig},
    },
    api::fault::{Fault, Faults, Path},
    identity::{access::Access, limits::Limits},
    oversight::webhook::WebhookTopic,
    primitives::id::{ReplacementId, WorkloadId},
    workload::{
        proton::InstallPolicy,
        replacement::{
            Replacement, ReplacementConfig, ReplacementInput, ReplacementKind, RollbackInput,
            SettingsInput, Strategy,
        },
    },
};

use super::{NOT_FOUND, candidate, read};
use crate::{
    Result, Store, Transaction,
    access::{
        caller::Caller,
        idempotency::{self, Claim, claim},
    },
    artifacts,
    config::documents::documents,
    credentials::check_references,
    new_id,
    outbox::{notices, scheduler_row},
    state::{LockedWorkloads, load_context},
    workloads,
};

/// What a replacement changes.
#[derive(Clone, Copy)]
pub enum ReplacementRequest<'a> {
    Artifact(&'a ReplacementInput),
    Settings(&'a SettingsInput),
    Rollback(&'a RollbackInput),
}

impl<'a> ReplacementRequest<'a> {
    pub fn options(self) -> (ReplacementKind, Strategy, &'a ReplacementConfig) {
        match self {
            Self::Artifact(input) => (ReplacementKind::Replacement, input.strategy, &input.config),
            Self::Settings(input) => (ReplacementKind::Settings, input.strategy, &input.config),
            Self::Rollback(input) => (ReplacementKind::Rollback, input.strategy, &input.config),
        }
    }
}

impl Store {
    /// Stores the candidate, which waits for admission.
    pub async fn begin_replacement(
        &self,
        caller: &Caller,
        workload: WorkloadId,
        request: ReplacementRequest<'_>,
        policy: InstallPolicy<'_>,
        limits: Limits,
        check_canary: fn(&InstallConfig, &CanaryDemand) -> Result<(), Fault>,
    ) -> Result<Replacement> {
        let mut tx = self.begin_for(caller).await?;
        let id: ReplacementId = match claim(&mut tx, caller).await? {
            Claim::Replayed(id) => return read::load_one(&mut tx, caller, workload, id).await,
            Claim::New(id) => id,
        };
        let mut locked = LockedWorkloads::lock_for(&mut tx, caller, workload, Access::Edit).await?;
        let state = locked.get(workload)?;
        // The notice commits only if the rollback does.
        if let ReplacementRequest::Rollback(_) = request {
            let message =
                format!("{} began a rollback to an earlier version.", caller.username.as_str());
            let notice = state.notice(
                WebhookTopic::WorkloadRolledBack,
                Some("Requested"),
                &message,
                locked.now(),
            );
            notices::announce(&mut tx, &[(vec![state.organization], notice)]).await?;
        }
        // A version that is still kept needs no new pods, so its replacement is cancelled instead.
        if let (ReplacementRequest::Rollback(input), Some(open)) = (request, &state.replacement)
            && state.keeps_previous_version(locked.now())
            && input.proton_id.is_none_or(|named| named == open.previous)
        {
            idempotency::point_to(&mut tx, caller, open.id.as_str()).await?;
            return self.steer((tx, locked), caller, workload, cancel).await;
        }
        state.check_replaceable()?;
        let (artifact, candidate) =
            candidate::resolve(&mut tx, caller, state, request, policy, limits).await?;
        if let Some(topology) = &state.attributes.scheduling.topology {
            let (at, count) =
                (Path::of("scheduling").field("topology"), candidate.frozen.spec.replica_count);
            Faults::collect(|faults| topology.check(&at, Some(count), faults))?;
        }
        if !state.would_share_pods(&candidate) {
            let uses = (&artifact.spec, artifact.image_pull_credential_ids.as_slice());
            check_references(&mut tx, &self.keyring, caller, uses, &Path::of("artifact")).await?;
        }
        let (kind, strategy, config) = request.options();
        let config = config.clone();
        let (proton, artifact) = (new_id(), artifact.id);
        let new = NewReplacement { id, kind, strategy, config, proton, artifact, candidate }.into();
        let context = &load_context(&mut tx, caller.organization).await?;
        locked.apply(workload, Command::Replace { actor: caller.actor(), new, context })?;
        if let Some(demand) = locked.get(workload)?.canary_demand() {
            let config =
                documents(&mut tx, &DocumentKind::OF_QUEUEING).await?.into_iter().collect();
            check_canary(&config, &demand)?;
        }
        if locked.needs_slot(workload) {
            workloads::claim_slot(&mut tx, caller, limits).await?;
        }
        artifacts::refuse_draft_in_use(&mut tx, artifact, workload).await?;
        scheduler_row::require_live_worker(&mut tx).await?;

        let outbox = locked.save(&mut tx).await?;
        let replacement = read::load_one(&mut tx, caller, workload, id).await?;
        outbox.commit(tx).await?;
        Ok(replacement)
    }

    pub async fn cancel_replacement(
        &self,
        caller: &Caller,
        workload: WorkloadId,
    ) -> Result<Replacement> {
        self.steer(self.lock_to_edit(caller, workload).await?, caller, workload, cancel).await
    }

    pub async fn advance_replacement(
        &self,
        caller: &Caller,
        workload: WorkloadId,
    ) -> Result<Replacement> {
        let locked = self.lock_to_edit(caller, workload).await?;
        self.steer(locked, caller, workload, |actor, _| Command::AdvanceReplacement { actor }).await
    }

    async fn lock_to_edit(
        &self,
        caller: &Caller,
        workload: WorkloadId,
    ) -> Result<(Transaction, LockedWorkloads)> {
        let mut tx = self.begin_for(caller).await?;
        let locked = LockedWorkloads::lock_for(&mut tx, caller, workload, Access::Edit).await?;
        Ok((tx, locked))
    }

    /// Gives a user's command to the open replacement.
    async fn steer(
        &self,
        (mut tx, mut locked): (Transaction, LockedWorkloads),
        caller: &Caller,
        workload: WorkloadId,
        command: fn(Actor, &Context) -> Command<'_>,
    ) -> Result<Replacement> {
        let id = locked.get(workload)?.replacement.as_ref().ok_or(NOT_FOUND)?.id;
        let context = &load_context(&mut tx, caller.organization).await?;
        locked.apply(workload, command(caller.actor(), context))?;
        let outbox = locked.save(&mut tx).await?;
        let replacement = read::load_one(&mut tx, caller, workload, id).await?;
        outbox.commit_and_await_invalidation(self, tx).await?;
        Ok(replacement)
    }
}

fn cancel(actor: Actor, context: &Context) -> Command<'_> {
    Command::CancelReplacement { actor, context }
}
