//! Everything that knows Kubernetes. [`render`] and [`plan`] are pure; the rest talks to a cluster.

mod attempt;
mod budget;
mod build;
mod cache;
mod client;
mod dial;
mod disruptions;
mod endpoints;
mod fleet;
mod gpu_metrics;
mod images;
mod inspection;
mod install_secrets;
mod kubeconfig;
mod labels;
mod logs;
mod lost_nodes;
mod metrics;
mod namespace;
mod network_probe;
mod node_use;
mod nodes;
mod objects;
mod orphans;
pub mod plan;
mod pods;
mod provisioning;
pub mod render;
mod surplus;
mod throttle;
mod tunnel;
mod versions;
mod volumes;
mod warnings;
mod watch;

use berth_model::{
    cluster::{ClusterName, DialMode},
    primitives::id::InstallId,
};

pub use self::{
    attempt::{Attempt, AttemptOutcome, AttemptState, Disruption},
    build::{
        BuildExit, BuildJob, BuildRequest, BuilderSettings, CLIENT_CONTAINER, CacheStorage,
        DAEMON_CONTAINER, Isolation, LayerCache, RegistrySettings,
    },
    client::{ClientSettings, ClusterConnectError, Error, Result},
    dial::{CONNECTION_WINDOW_BYTES, DialError, Dialer, ProxyBody, STREAM_WINDOW_BYTES, Target},
    disruptions::Protection,
    endpoints::{Endpoint, Endpoints, Replicas},
    fleet::Fleet,
    images::with_users,
    install_secrets::InstallSecrets,
    logs::{ContainerRun, LogExcerpt, LogPosition, LogReader, RunChange, RunState, Tail},
    lost_nodes::LostPod,
    namespace::NamespaceState,
    network_probe::{ProbeSettings, protocol as probe_protocol},
    objects::{ExpectedObjects, Freshness, LiveObjects},
    orphans::Inventory,
    pods::LOST_POD_SECONDS,
    provisioning::ProvisioningState,
    render::{Egress, EgressRules, MetadataCidrs, Peer},
    tunnel::{Tunnel, TunnelKind},
    warnings::Warning,
    watch::{ClusterChange, Notice},
};

/// A connection to one cluster, for one install. Clones share the clients and their rate limits.
#[derive(Clone)]
pub struct Cluster {
    name: ClusterName,
    dial_mode: DialMode,
    client: kube::Client,
    /// Opens port-forwards, so that traffic to pods cannot use up the rate limit of `client`.
    dial_client: kube::Client,
    /// Reads logs, for the same reason.
    log_client: kube::Client,
    install: InstallId,
    cache: cache::Cache,
    /// Holds other owners' NetworkPolicies, which come from another watch than Berth's own.
    foreign_cache: cache::Cache,
    warnings: warnings::Warnings,
}

impl Cluster {
    pub fn name(&self) -> &ClusterName {
        &self.name
    }

    pub fn install(&self) -> InstallId {
        self.install
    }
}
