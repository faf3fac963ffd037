//! Everything that knows Kubernetes. [`render`] and [`plan`] are pure; the rest talks to a cluster.

mod access;
mod attempt;
mod budget;
mod build;
mod cache;
mod client;
mod credential;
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
mod permissions;
pub mod plan;
mod pods;
mod provisioning;
pub mod render;
mod secret_watches;
mod surplus;
mod throttle;
mod tunnel;
mod uid_range;
mod versions;
mod volumes;
mod warnings;
mod watch;

use std::sync::Arc;

use berth_model::{
    cluster::{ClusterName, DialMode},
    primitives::id::InstallId,
};
use chrono::{DateTime, Utc};
use tokio::sync::OnceCell;

pub use self::client::root_cause;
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
    secrets: secret_watches::SecretWatches,
    warnings: warnings::Warnings,
    release: Arc<OnceCell<Option<access::Release>>>,
    credential_expires_at: Option<DateTime<Utc>>,
}

impl Cluster {
    pub fn name(&self) -> &ClusterName {
        &self.name
    }

    /// Gives `None` for a credential that lasts or is renewed.
    pub fn credential_expires_at(&self) -> Option<DateTime<Utc>> {
        self.credential_expires_at
    }

    pub fn install(&self) -> InstallId {
        self.install
    }
}
