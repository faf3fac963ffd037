//! The calls that users make on workloads. Each checks access and leaves the transition to the lifecycle.

pub(crate) mod access;
mod arrays;
pub(crate) mod autoscaling;
mod commands;
mod create;
mod create_batch;
mod dependencies;
mod enclaves;
mod key_statistics;
mod list;
pub(crate) mod positions;
mod protons;
mod read;
pub(crate) mod reconcile;
mod related;
pub(crate) mod replacements;
mod rules;
pub(crate) mod schedules;
mod sharing;
mod slots;
pub(crate) mod statistics;
mod statistics_reset;
mod stop;
mod tags;
pub(crate) mod volume_grants;

pub use self::create::CreateRequest;
pub(crate) use self::{
    create_batch::{BatchedCreate, create_together, load_rules_together},
    list::matching,
    read::{Lookup, load_one, read_together},
    rules::{RulesAndArtifact, RulesKey},
    slots::claim_slot,
    stop::{StopOutcome, StopRequest, stop_together},
};
use crate::Error;

pub(crate) const NOT_FOUND: Error = Error::NotFound("workload");
