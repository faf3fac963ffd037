//! Creating workloads: [`prepare`] checks a request and freezes its first proton, and [`insert_all`]
//! stores any number of them. `create_batch` only takes the locks in another way.

use berth_lifecycle::{NewWorkload, Transition, create_task};
use berth_model::{
    api::fault::Path,
    artifact::{ArtifactInput, ArtifactSpec, ArtifactType},
    identity::limits::Limits,
    primitives::{
        id::{ArtifactId, CredentialId, WorkloadId},
        text::{Name, Quoted},
    },
    runtime::preset::{self, NamedPreset},
    workload::{
        ArtifactChoice, Origin, Workload, WorkloadInput,
        proton::{InstallPolicy, freeze},
    },
};
use itertools::Itertools;
use sqlx::PgExecutor;

use super::{
    NOT_FOUND, dependencies, enclaves, read,
    rules::{self, OrganizationRules},
    slots, tags,
};
use crate::{
    Error, Result, Store, Transaction,
    access::{
        caller::Caller,
        idempotency::{Claim, claim},
        resource_limit::ResourceKind,
    },
    artifacts,
    config::{presets, queues},
    credentials::check_references,
    new_id,
    outbox::{Outbox, traces, wakeups::JobSubject},
    scheduler::{self, DryRunSnapshot},
    state::{LockedWorkloads, load_context},
};

/// What a caller asks for, and what applies to them.
#[derive(Clone, Copy)]
pub struct CreateRequest<'a> {
    pub caller: &'a Caller,
    pub input: &'a WorkloadInput,
    pub policy: InstallPolicy<'a>,
    /// The organization's entitlements, from wherever this install keeps them.
    pub limits: Limits,
    pub origin: &'a Origin,
}

/// The artifact that a new workload runs.
pub(super) struct ChosenArtifact<'a> {
    pub id: ArtifactId,
    pub kind: ArtifactType,
    pub spec: &'a ArtifactSpec,
    pub pull_credentials: &'a [CredentialId],
}

impl<'a> ChosenArtifact<'a> {
    pub fn inline(input: &'a ArtifactInput) -> Self {
        let pull_credentials = input.image_pull_credential_ids.as_deref().unwrap_or_default();
        Self { id: new_id(), kind: input.kind, spec: &input.spec, pull_credentials }
    }
}

/// A workload that has passed every check but that of its entitlement slot.
pub(super) struct PreparedWorkload {
    pub created: Transition,
    pub caller: Caller,
    pub limits: Limits,
    origin: Origin,
    trace: Option<String>,
}

impl Store {
    /// Stores the workload, its inline artifact and its first proton, which waits for admission.
    pub async fn create_workload(&self, request: CreateRequest<'_>) -> Result<Workload> {
        if let Some(workload) = self.create_in_batch(request).await? {
            return Ok(workload);
        }
        let CreateRequest { caller, origin, .. } = request;
        let mut tx = self.begin_for(caller).await?;
        let id: WorkloadId = match claim(&mut tx, caller).await? {
            Claim::Replayed(id) => return read::load_one(&mut tx, caller, id, origin).await,
            Claim::New(id) => id,
        };
        let (workload, outbox) = self.create_in(&mut tx, id, request).await?;
        outbox.commit(tx).await?;
        Ok(workload)
    }

    /// Refuses as [`Self::create_workload`] would, and stores nothing.
    pub async fn dry_run_create(&self, request: CreateRequest<'_>) -> Result<DryRunSnapshot> {
        let turn = self.fair_shares.turn_for_dry_run(request.caller.organization).await?;
        let mut tx = self.begin_for(request.caller).await?;
        let (workload, _uncommitted) = self.create_in(&mut tx, new_id(), request).await?;
        let mut id = workload.id;
        // An array, or a job that waits for others, is previewed by the first request for quota that it will make.
        if workload.admission.is_none() {
            let mut locked = LockedWorkloads::lock(&mut tx, &[id]).await?;
            let context = &load_context(&mut tx, request.caller.organization).await?;
            let task = create_task(locked.get(id)?, 0, (new_id(), new_id()), context, locked.now());
            id = task.state.id;
            locked.add(task);
            let _uncommitted = locked.save(&mut tx).await?;
        }
        scheduler::dry_run(self, tx, id, turn).await
    }

    /// `tx` holds the organization's lock.
    pub(super) async fn create_in(
        &self,
        tx: &mut Transaction,
        id: WorkloadId,
        request: CreateRequest<'_>,
    ) -> Result<(Workload, Outbox)> {
        let CreateRequest { caller, input, limits, .. } = request;
        if input.needs_unique_name {
            refuse_taken_name(tx, caller, &input.name).await?;
        }
        let (at, choice) = (Path::of("artifact"), input.artifact_choice()?);
        let stored;
        let artifact = match choice {
            ArtifactChoice::Inline(inline) => ChosenArtifact::inline(inline),
            ArtifactChoice::Existing(id) => {
                stored = artifacts::load_named(tx, caller, id).await?;
                let (spec, pull_credentials) = (&stored.spec, &*stored.image_pull_credential_ids);
                check_references(tx, &self.keyring, caller, (spec, pull_credentials), &at).await?;
                ChosenArtifact { id, kind: stored.kind, spec, pull_credentials }
            }
        };
        let presets = presets::named(tx, caller, &input.presets).await?;
        let rules = rules::load(tx, caller.organization).await?;
        let prepared = prepare(&mut **tx, id, request, &artifact, &rules, &presets).await?;
        enclaves::check(tx, caller, &prepared.created.state.active.runtime).await?;
        self.claim_room(tx, caller, ResourceKind::Workload).await?;
        if let ArtifactChoice::Inline(inline) = choice {
            self.insert_artifact(tx, caller, artifact.id, inline, &at).await?;
        }
        slots::claim_slot(tx, caller, limits).await?;
        let state = prepared.created.state.clone();
        let (mut created, outbox) = insert_all(tx, vec![prepared]).await?;
        dependencies::insert(tx, &state).await?;
        tags::insert_all(tx, caller, id, &input.tags).await?;
        if !input.tags.is_empty() {
            created = read::load(tx, &[(caller, id.as_str(), request.origin)]).await?;
        }
        let workload = created.pop().flatten().ok_or(NOT_FOUND)?;
        if let ArtifactChoice::Existing(artifact) = choice {
            artifacts::refuse_draft_in_use(tx, artifact, id).await?;
        }
        Ok((workload, outbox))
    }
}

/// Applies the presets, freezes the result, checks it against what the organization may do, and makes
/// the workload's first state.
pub(super) async fn prepare<'a>(
    db: impl PgExecutor<'a>,
    id: WorkloadId,
    CreateRequest { caller, input, policy, limits, origin }: CreateRequest<'_>,
    &ChosenArtifact { id: artifact, kind, spec, pull_credentials }: &ChosenArtifact<'_>,
    OrganizationRules { policy: own_policy, priorities, read_at, .. }: &OrganizationRules,
    presets: &[NamedPreset],
) -> Result<PreparedWorkload> {
    let (runtime, scheduling) = match spec.container_groups.first().filter(|_| !presets.is_empty())
    {
        Some(group) => preset::apply(&input.body, presets, kind, group)?,
        None => (input.runtime.clone(), input.scheduling.clone()),
    };
    let frozen = freeze(kind, spec, pull_credentials, runtime, policy, own_policy)?;
    queues::check_scheduling(db, caller, priorities, &scheduling, frozen.spec.replica_count)
        .await?;
    limits.allow_replicas(frozen.spec.max_replicas())?;
    let attributes = input.attributes(scheduling);
    let new = NewWorkload {
        id,
        organization: caller.organization,
        actor: caller.actor(),
        priority: priorities.priority_of(&attributes),
        attributes,
        proton: new_id(),
        artifact,
        frozen,
    };
    let (caller, origin, trace) = (caller.clone(), origin.clone(), traces::parent());
    Ok(PreparedWorkload {
        created: berth_lifecycle::create(new, *read_at),
        caller,
        limits,
        origin,
        trace,
    })
}

/// Stores workloads that have claimed their entitlement slots, and reads each back, in their order. One
/// whose artifact is gone reads as `None`. `tx` holds the locks of their organizations.
pub(super) async fn insert_all(
    tx: &mut Transaction,
    prepared: Vec<PreparedWorkload>,
) -> Result<(Vec<Option<Workload>>, Outbox)> {
    let (mut workloads, mut traces, mut requests) = (Vec::new(), Vec::new(), Vec::new());
    for PreparedWorkload { created, caller, origin, trace, .. } in prepared {
        let id = created.state.id;
        traces.extend(trace.map(|parent| (JobSubject::Workload(id), parent)));
        requests.push((caller, id, origin));
        workloads.push(created);
    }
    let outbox = LockedWorkloads::created(workloads).save(tx).await?.trace(traces);
    let wanted = requests.iter().map(|(caller, id, origin)| (caller, id.as_str(), origin));
    Ok((read::load(tx, &wanted.collect_vec()).await?, outbox))
}

/// Every create and every renaming holds the organization's lock, so a free name stays free until the commit.
async fn refuse_taken_name(tx: &mut Transaction, caller: &Caller, name: &Name) -> Result<()> {
    let holder = sqlx::query_scalar!(
        "SELECT id FROM workloads WHERE organization_id = $1 AND name = $2 AND deleted_at IS NULL AND parent_id IS NULL LIMIT 1",
        caller.organization.as_str(),
        name.as_str(),
    );
    match holder.fetch_optional(&mut **tx).await? {
        Some(id) => Err(Error::Conflict(format!(
            "The workload {id} is already called {}.",
            Quoted(name.as_str())
        ))),
        None => Ok(()),
    }
}
