//! Locks, loads and saves the state that `berth_lifecycle` decides on. Nothing else writes a workload's
//! life: every change is a [`Command`] applied to [`LockedWorkloads`], for one workload or for many.
//!
//! Each `*_row` module maps one table to the state and back. A row travels as JSON whose keys are the
//! table's columns, and a test holds the two to each other. Null columns are left out, to save Postgres
//! the parsing.

mod context;
mod effects;
mod followers;
mod load;
mod proton_row;
mod replacement_row;
mod reservation_row;
mod save;
mod workload_row;

use std::collections::BTreeMap;

use berth_lifecycle::{Command, Effects, Transition, WorkloadState};
use berth_model::{
    identity::access::Access,
    primitives::id::{OrganizationId, WorkloadId},
};
use chrono::{DateTime, Utc};
use itertools::Itertools;
use sqlx::types::Json;

pub(crate) use self::{
    context::{StoredClasses, load_context, load_contexts, priorities},
    load::{Loaded, load},
};
use crate::{
    Error, Result, Transaction,
    access::caller::Caller,
    outbox::{Outbox, wakeups::JobSubject},
};

const NOT_FOUND: Error = Error::NotFound("workload");

/// Workloads whose rows this transaction holds, and the changes that it has made to them in memory.
/// A workload's row lock also covers its protons, reservations and replacements.
pub(crate) struct LockedWorkloads {
    now: DateTime<Utc>,
    changes: BTreeMap<WorkloadId, WorkloadChange>,
    /// A workload that cannot be decoded fails the calls that concern it, and no other.
    unreadable: BTreeMap<WorkloadId, OrganizationId>,
}

struct WorkloadChange {
    /// `None` for a new workload.
    stored: Option<WorkloadState>,
    current: WorkloadState,
    effects: Effects,
}

/// The rows of one table that must be inserted, updated and deleted.
struct RowChanges<Row> {
    added: Vec<Json<Row>>,
    changed: Vec<Json<Row>>,
    removed: Vec<String>,
}

impl LockedWorkloads {
    /// Takes the results of [`berth_lifecycle::create`]. No other transaction can see these workloads yet.
    pub fn created(workloads: Vec<Transition>) -> Self {
        let now = workloads.iter().map(|it| it.state.created_at).max().unwrap_or_default();
        let changes = workloads.into_iter().map(|Transition { state, effects }| {
            (state.id, WorkloadChange { stored: None, current: state, effects })
        });
        Self { now, changes: changes.collect(), unreadable: BTreeMap::new() }
    }

    /// Adds a workload that this transaction has made.
    pub fn add(&mut self, Transition { state, effects }: Transition) {
        self.changes.insert(state.id, WorkloadChange { stored: None, current: state, effects });
    }

    /// Includes deleted workloads, and leaves out those that do not exist.
    pub async fn lock(tx: &mut Transaction, ids: &[WorkloadId]) -> Result<Self> {
        let locked = lock_rows(tx, ids, None).await?;
        Self::load(tx, &locked).await
    }

    /// Locks a workload that the caller wants to change, and refuses unless they may.
    pub async fn lock_for(
        tx: &mut Transaction,
        caller: &Caller,
        id: WorkloadId,
        needed: Access,
    ) -> Result<Self> {
        let locked = lock_rows(tx, &[id], Some(caller.organization)).await?;
        let workloads = Self::load(tx, &locked).await?;
        workloads.authorize(caller, id, needed)?;
        Ok(workloads)
    }

    /// Leaves out the workloads that another transaction holds, so that a batch waits for none.
    pub async fn lock_available(tx: &mut Transaction, ids: &[WorkloadId]) -> Result<Self> {
        let locked = sqlx::query_scalar!(
            "SELECT id FROM workloads WHERE id = ANY((SELECT $1::text[])::text[]) FOR NO KEY UPDATE SKIP LOCKED",
            &ids.iter().map(WorkloadId::as_str).collect_vec() as &[&str],
        );
        let locked = locked.fetch_all(&mut **tx).await?;
        Self::load(tx, &locked).await
    }

    /// This is a statement of its own, since one that waited for a lock reads the other tables as they
    /// were before the wait.
    async fn load(tx: &mut Transaction, ids: &[WorkloadId]) -> Result<Self> {
        let Loaded { now, states, unreadable } = load(tx, ids).await?;
        let changes = states.into_iter().map(|state| {
            let stored = Some(state.clone());
            (state.id, WorkloadChange { stored, current: state, effects: Effects::default() })
        });
        Ok(Self { now, changes: changes.collect(), unreadable })
    }

    /// Gives the start of the transaction, by the database's clock.
    pub fn now(&self) -> DateTime<Utc> {
        self.now
    }

    pub fn ids(&self) -> Vec<WorkloadId> {
        self.changes.keys().copied().collect()
    }

    /// Gives the state with the changes made so far.
    pub fn get(&self, id: WorkloadId) -> Result<&WorkloadState> {
        match self.changes.get(&id) {
            Some(change) => Ok(&change.current),
            None if self.unreadable.contains_key(&id) => Err(Error::Unreadable(id)),
            None => Err(NOT_FOUND),
        }
    }

    /// Gives the state as it was loaded.
    pub fn stored(&self, id: WorkloadId) -> Option<&WorkloadState> {
        self.changes.get(&id)?.stored.as_ref()
    }

    pub fn effects(&self, id: WorkloadId) -> Option<&Effects> {
        self.changes.get(&id).map(|change| &change.effects)
    }

    /// Refuses unless the caller can see the workload, has the `needed` role, and has its present `ETag`.
    pub fn authorize(&self, caller: &Caller, id: WorkloadId, needed: Access) -> Result<()> {
        if self.unreadable.get(&id).is_some_and(|owner| *owner != caller.organization) {
            return Err(NOT_FOUND);
        }
        let state = self.get(id)?;
        if state.organization != caller.organization || state.deleted_at.is_some() {
            return Err(NOT_FOUND);
        }
        caller.require_access(needed, "workload", &state.shares)?;
        caller.check_if_match(state.revision)
    }

    /// Returns whether the command changed the state.
    pub fn apply(&mut self, id: WorkloadId, command: Command) -> Result<bool> {
        let Transition { state, effects } =
            berth_lifecycle::decide(self.get(id)?, command, self.now)?;
        let change = self.changes.get_mut(&id).ok_or(NOT_FOUND)?;
        let has_changed = state != change.current;
        change.current = state;
        change.effects.append(effects);
        Ok(has_changed)
    }

    /// Refuses for a call that promises to reach every workload, and so must not skip one.
    pub fn require_readable(&self) -> Result<()> {
        match self.unreadable.keys().next() {
            Some(id) => Err(Error::Conflict(format!(
                "The stored rows of the workload {id} cannot be decoded, so it cannot be stopped. Repair them first."
            ))),
            None => Ok(()),
        }
    }

    /// Skips the workloads that cannot be decoded.
    pub fn apply_to_all<'a>(&mut self, command: impl Fn() -> Command<'a>) -> Result<()> {
        self.ids().into_iter().try_for_each(|id| self.apply(id, command()).map(drop))
    }

    /// Whether a stopped workload has been started, and so needs an entitlement slot.
    pub fn needs_slot(&self, id: WorkloadId) -> bool {
        self.get(id).is_ok_and(WorkloadState::holds_slot)
            && !self.stored(id).is_some_and(WorkloadState::holds_slot)
    }

    /// Writes the rows that have changed, with their events and audit entries. The new rows take
    /// one statement, and each table's changed rows another, however many workloads there are.
    pub async fn save(self, tx: &mut Transaction) -> Result<Outbox> {
        let changes = self.changes.into_values().collect_vec();
        // This comes first, since a change of the reservation closes its open usage record.
        effects::correct_usage(tx, &changes).await?;
        save::save(tx, &changes).await?;
        replacement_row::save(tx, &changes).await?;
        effects::record(tx, &changes, self.now).await?;

        let followers = followers::inform(tx, &changes).await?;

        let mut outbox = Outbox::default().wake(followers.into_iter().map(JobSubject::Workload));
        for WorkloadChange { current, effects, .. } in &changes {
            if effects.wakes_reconciler {
                outbox = outbox.wake([JobSubject::Workload(current.id)]);
            }
            if effects.invalidates_routes {
                outbox = outbox.invalidate(current.id);
            }
        }
        Ok(outbox)
    }
}

/// Locks in the order of the ids, so that two transactions cannot deadlock.
pub(crate) async fn lock_rows(
    tx: &mut Transaction,
    ids: &[WorkloadId],
    organization: Option<OrganizationId>,
) -> Result<Vec<WorkloadId>> {
    let locked = sqlx::query_scalar!(
        "SELECT id FROM workloads WHERE id = ANY((SELECT $1::text[])::text[]) AND coalesce(organization_id = $2, true)
         ORDER BY id FOR NO KEY UPDATE",
        &ids.iter().map(WorkloadId::as_str).collect_vec() as &[&str],
        organization.as_ref().map(OrganizationId::as_str),
    );
    Ok(locked.fetch_all(&mut **tx).await?)
}

#[cfg(test)]
mod tests;
