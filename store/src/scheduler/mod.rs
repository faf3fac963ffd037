//! What the scheduler reads, and how its decisions are committed.

mod decisions;
mod dry_run;
mod leadership;
pub(crate) mod node_use;
mod snapshot;
mod unreadable;
mod usage;

pub(crate) use self::dry_run::dry_run;
pub use self::{
    decisions::{CommitOutcome, Launcher, PodTemplateInput},
    dry_run::DryRunSnapshot,
    leadership::LeaderTerm,
    snapshot::{ReservationPage, Revisions, SchedulerUpdate},
};
