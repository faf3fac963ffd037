//! Everything that knows Kubernetes. [`render`] and [`plan`] are pure; the rest talks to a cluster.

mod attempt;
mod budget;
mod build;
mod client;
mod dial;
mod endpoints;
mod labels;
mod logs;
mod namespace;
mod nodes;
mod objects;
mod orphans;
pub mod plan;
mod pods;
pub mod render;
mod surplus;
mod warnings;
mod watch;

use berth_model::id::InstallId;

pub use self::{
    attempt::{Attempt, AttemptState},
    build::{
        BuildJob, BuildOrder, BuilderSettings, REUSE_EXIT_CODE, RegistrySettings, StorageDriver,
    },
    client::{ClientSettings, ConnectError, Error, Result},
    dial::{Body, DialError, DialMode, Dialer, Target},
    endpoints::Endpoints,
    logs::{Run, RunState, Tail},
    namespace::NamespaceState,
    objects::{Expected, Live},
    render::Peer,
    warnings::Warning,
    watch::Change,
};

/// One cluster, as one install sees it. Clones share a client and its rate limit.
#[derive(Clone)]
pub struct Cluster {
    client: kube::Client,
    install: InstallId,
    warnings: warnings::Warnings,
}

impl Cluster {
    pub fn install(&self) -> InstallId {
        self.install
    }
}
