//! What must hold whatever goes wrong. The checks compare the database with what is really in the cluster.

mod nodes;
mod quota;
mod settled;
mod status;
mod transition;

use berth_model::primitives::id::WorkloadId;

use crate::world::World;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Invariant {
    // After every step.
    /// The reservations of each queue, and of the cohort, fit its quota.
    ReservationsWithinQuota,
    /// So do their pods, with the terminating pods that Berth has removed and those of unknown workloads.
    PodsWithinQuota,
    /// The pods of a Deployment or Job, counted in the same way, fit its reservations.
    PodsWithinReservation,
    /// Nothing is in the cluster unless a proton has `has_objects`.
    ObjectsAreRecorded,
    /// A workload that waits says why, and its status agrees with its reservation.
    StatusIsExplained,
    SucceededMeansCompleted,
    /// A workload with work left to do has a job that is queued or running.
    WorkHasJob,
    /// A job has nodes for all of its pods or for none, except for as long as a worker needs to notice.
    GangsAreWhole,

    // At every pass.
    /// A pod is placed only where there is room, by all that the scheduler knows.
    NodesAreNotOverbooked,
    /// Once its victims are gone, every pod of a preemptor has room on its node.
    EvictionsMakeRoom,

    // At every commit.
    /// Quota is released only when its pods are gone, or when that is forced and audited.
    ReleaseFollowsPods,
    /// Quota is granted only for the replicas that a proton wants at that moment.
    GrantIsWanted,
    /// A route that a gateway may have cached is invalidated when it becomes wrong.
    RoutesAreInvalidated,

    // In the end.
    /// `Advance` runs out of steps that are due.
    AdvanceEnds,
    /// When users and faults stop, all work ends, and the cluster matches the database.
    Settles,
}

#[derive(Debug)]
pub struct Violation {
    pub invariant: Invariant,
    pub workload: Option<WorkloadId>,
    pub details: String,
}

pub type Checked<T = ()> = Result<T, Violation>;

impl Violation {
    pub(crate) fn new(
        invariant: Invariant,
        workload: impl Into<Option<WorkloadId>>,
        details: impl Into<String>,
    ) -> Self {
        Self { invariant, workload: workload.into(), details: details.into() }
    }
}

impl World {
    pub fn check_invariants(&mut self) -> Checked {
        self.check_quota()?;
        self.check_gangs()?;
        self.database.workloads.values().try_for_each(|state| self.check_status(state))
    }
}
