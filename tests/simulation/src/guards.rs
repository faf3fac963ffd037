//! The protections that a test can remove. The models defeat each one from outside, so the real code
//! has no switch for it.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guard {
    /// Without it, a run passes the workload's present generation in place of the one that it read.
    Generation,
    /// Without it, the scheduler's decisions are committed without a call to `is_unchanged`.
    ReservationVersion,
    /// Without it, the API server ignores the `resourceVersion` of a write.
    ResourceVersion,
    /// Without it, a run writes to the cluster without a `Dispatch`.
    Dispatch,
    /// Without it, a run does not see terminating pods, and so reports `Removed` too early.
    WaitForTerminatingPods,
    /// Without it, a run does not see that a job's pod was being deleted when it exited.
    PodDeletionTime,
    /// Without it, work resumes at once after the database has gone back in time.
    Survey,
    /// Without it, the scheduler is told nothing about nodes.
    Placement,
    /// Without it, `wakes_reconciler` is ignored.
    WakeUp,
    /// Without it, `invalidates_routes` is ignored.
    RouteInvalidation,
}
