//! The scheduler as a pure function: a snapshot in, decisions with reasons out.
//!
//! It performs no I/O, and reads neither a clock nor a random source. Start reading at `pass`, which
//! lists the steps. The other modules, from the lowest level up:
//!
//! | Module | Question that it answers |
//! |---|---|
//! | `tree`, `ledger` | How much quota does each queue own, and how much is free? |
//! | `share`, `borrowers` | Which queues borrow, and which has borrowed the most? |
//! | `ledgers` | What is charged now, and what will be once terminating pods are gone? |
//! | `holders` | Who holds that quota, and in which order would they give it up? |
//! | `access` | Which queue does a workload use? |
//! | `budgets` | How many more pods do the namespace's ResourceQuotas allow? |
//! | `isolation` | May the workload's organization share this cluster? |
//! | `node_fit`, `options` | Which flavors could a pod ever use? |
//! | `placement` | Which node does each pod take? |
//! | `assess` | Which flavors does it get now, in which cluster, and with how many pods? |
//! | `moves` | Which replicas could run on other nodes? |
//! | `preemption` | Which workloads must be evicted to make room? |
//! | `line`, `waitlist`, `queue_order` | Which workload is next, within a queue and among queues? |
//! | `competition` | Whose reservations does a pass need, when only some have changed? |

mod access;
mod assess;
mod borrowers;
mod budgets;
mod canary;
mod competition;
mod forecast;
mod holders;
mod isolation;
mod ledger;
mod ledgers;
mod line;
mod moves;
mod node_fit;
mod options;
mod pass;
mod placement;
mod preemption;
mod queue_order;
mod share;
pub mod simulation;
mod tree;
mod waitlist;

use berth_model::{
    admission::{AdmissionSettings, Decision, Reservation, SchedulerInputs, usage::UsagePolicy},
    primitives::id::{OrganizationId, ReservationId},
};
use chrono::{DateTime, Utc};
use foldhash::HashSet;

pub use self::{
    canary::check_canary, competition::Competition, forecast::forecast, placement::may_need_nodes,
};
use self::{pass::Pass, preemption::PreemptionMethod, tree::CohortTree};

/// Everything that one pass decides on.
#[derive(Clone, Copy, Debug)]
pub struct Snapshot<'a> {
    pub inputs: &'a SchedulerInputs,
    pub settings: AdmissionSettings,
    /// All reservations, pending or not, in any order. Those of organizations that do not compete with
    /// the others may be left out: see [`Competition`].
    pub reservations: &'a [&'a Reservation],
    /// The reservations that were left out and hold or claim quota. They only take room on nodes.
    pub bystanders: &'a [&'a Reservation],
    pub now: DateTime<Utc>,
}

#[derive(Debug, Default)]
pub struct PassOutcome {
    /// The decisions, in the order in which they were made. The limits still hold if the caller
    /// skips any of them. A reservation that keeps waiting for its claim gets no decision.
    pub decisions: Vec<(ReservationId, Decision)>,
    /// When to run another pass even if nothing changes, because a back-off or another timer ends.
    pub next_due: Option<DateTime<Utc>>,
    /// The organizations that need another pass when anyone's pods come or go.
    pub waiting_for_room: HashSet<OrganizationId>,
}

/// Admits everything that fits, and gives everything else its victims or its reasons.
pub fn schedule(snapshot: &Snapshot) -> PassOutcome {
    schedule_by(PreemptionMethod::of(&snapshot.inputs.config), snapshot)
}

fn schedule_by(method: PreemptionMethod, snapshot: &Snapshot) -> PassOutcome {
    let tree = CohortTree::new(&snapshot.inputs.config, snapshot.reservations);
    let usage_policy = UsagePolicy::of(&snapshot.inputs.config);
    Pass::new(snapshot, &tree, &usage_policy, method).run()
}

#[cfg(test)]
mod tests;
