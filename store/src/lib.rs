//! Every SQL statement, transaction and access check.
//!
//! A method that acts for a user takes their [`Caller`] and checks it in the same query that finds
//! the row, so what they may not see is simply not found. One that acts for a platform admin takes
//! a [`PlatformAdmin`]. State, its event and the job that acts on it commit together.

mod admission;
mod artifacts;
mod bundles;
mod caller;
mod connection;
mod error;
mod events;
mod identity;
mod namespaces;
mod protons;
mod reconcile;
mod routes;
mod signals;
mod upkeep;
mod wakeups;
mod workloads;

use berth_model::id::RawId;
use sqlx::PgPool;

pub use self::{
    admission::{Pending, Ruling},
    caller::{Caller, KeyHash, PlatformAdmin},
    connection::ConnectError,
    error::{Error, Result},
    namespaces::NamespaceGoal,
    reconcile::{Goal, Observation, ProtonState, Removal},
    routes::{Route, RouteChanges, RouteVersion},
    signals::{Signal, Subscription},
    wakeups::{Next, Run, Subject, Wakeup},
    workloads::NewWorkload,
};

/// A handle to the database. Clones share one pool.
#[derive(Clone)]
pub struct Store {
    pool: PgPool,
}

type Transaction = sqlx::PgTransaction<'static>;

fn new_id<Id: From<RawId>>() -> Id {
    RawId::new(chrono::Utc::now().timestamp() as u32, rand::random()).into()
}
