//! The model of Postgres and of `berth_store::state`. Each commit is one transaction.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use std::sync::LazyLock;

use berth_lifecycle::{Command, Timers, Transition, WorkloadState, decide};
use berth_model::workload::replacement::Comparison;
use berth_model::{
    primitives::id::{OrganizationId, WorkloadId},
    workload::proton::Site,
};

use crate::{Guard, invariants::Checked, world::World};

#[derive(Clone, Default)]
pub struct Database {
    pub workloads: BTreeMap<WorkloadId, Rc<WorkloadState>>,
    /// The workloads whose objects may be deleted although they have no row.
    pub tombstones: BTreeSet<WorkloadId>,
    /// The workloads without a row that the last survey found, with their pods.
    pub unknown: BTreeMap<WorkloadId, (OrganizationId, u32)>,
}

impl Database {
    pub fn get(&self, id: WorkloadId) -> Option<Rc<WorkloadState>> {
        self.workloads.get(&id).cloned()
    }

    pub fn purge(&mut self, id: WorkloadId) {
        self.workloads.remove(&id);
        self.tombstones.insert(id);
    }

    /// Whether a proton wants these objects, or is still removing them.
    pub fn claims(&self, site: &Site) -> bool {
        let mut protons =
            self.workloads.get(&site.workload).into_iter().flat_map(|it| it.protons());
        protons.any(|it| it.deployment == site.deployment && (it.has_objects() || it.holds_quota()))
    }
}

/// Every artifact counts as a draft, but only some admissions give a draft a limited lifetime.
pub fn timers(context: &berth_lifecycle::Context) -> Timers<'_> {
    static NO_REQUESTS: LazyLock<Comparison> = LazyLock::new(Comparison::default);
    Timers { context, runs_draft: true, requests: Some(&NO_REQUESTS) }
}

impl World {
    /// Does nothing if the workload no longer exists, or if the command is refused.
    pub fn commit(&mut self, id: WorkloadId, command: Command) -> Checked {
        let Some(before) = self.database.get(id) else { return Ok(()) };
        let Ok(mut transition) = decide(&before, command, self.agenda.now) else { return Ok(()) };
        transition.effects.wakes_reconciler &= self.has_guard(Guard::WakeUp);
        transition.effects.invalidates_routes &= self.has_guard(Guard::RouteInvalidation);
        if transition.state != *before {
            self.trace.add_change(self.agenda.now, &before, &transition.state);
            self.check_transition(&before, &transition)?;
            self.save(transition);
        }
        Ok(())
    }

    pub fn save(&mut self, Transition { mut state, effects }: Transition) {
        self.coverage.count_states(&state, &effects);
        forget_retired_protons(&mut state);
        let id = state.id;
        let before = self.database.workloads.insert(id, Rc::new(state));
        // Triggers tell the scheduler of each change to a reservation.
        let after = &self.database.workloads[&id];
        let has_news = before.is_none_or(|before| {
            let [old, new] =
                [&before, after].map(|state| state.protons().flat_map(|it| &it.reservation));
            old.ne(new)
        });
        if has_news {
            self.notify_scheduler();
        }
        if effects.wakes_reconciler {
            self.wake(id);
        }
    }
}

/// The store does not load a proton that is only history.
fn forget_retired_protons(state: &mut WorkloadState) {
    let open = state.replacement.as_ref();
    state.others.retain(|proton| {
        open.is_some_and(|open| [open.candidate, open.previous].contains(&proton.id))
            || proton.reservation.is_some()
            || proton.has_objects()
            || proton.desired == 0
    });
}
