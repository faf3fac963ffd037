//! Every setting, under the name that it has in the file.

use std::{collections::BTreeMap, net::SocketAddr, num::NonZeroU32, path::PathBuf, time::Duration};

use berth_auth::Membership;
use berth_cluster::{EgressRules, MetadataCidrs, Peer};
use berth_model::{
    admission::AdmissionSettings,
    api::fault::{Fault, Faults, Path},
    artifact::build::{BuildRegistry, RegistryLogin},
    cluster::{
        DialMode, MAX_LOSS_SECONDS,
        placement::{NodeGroups, check_labels},
    },
    decode::{self, Dialect},
    primitives::{
        quantity::{BurstFactor, Memory},
        text::is_dns_subdomain,
    },
    runtime::{MAX_STARTUP_TIMEOUT_SECONDS, ResourceAllocation, autoscaling::MAX_IDLE_SECONDS},
};
use k8s_openapi::api::core::v1::{SecurityContext, Toleration};
use secrecy::SecretString;
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, Error},
};
use serde_json::Value;
use url::Url;

const DAY: u32 = 86_400;
const YEAR: u32 = 365 * DAY;

/// The settings as the operator gave them. A field here is both a key of the file and a `BERTH_*` variable.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Schema {
    // Every process.
    pub database_url: Option<SecretString>,
    pub database_connections: Number<4, 1_000, 16>,
    pub database_max_connections: Option<Number<1, 1_000_000>>,
    pub database_wait_seconds: Number<0, 3_600, 0>,
    pub encryption_keys: Option<SecretString>,
    pub lost_encryption_key_ids: Option<String>,
    pub object_store_url: Option<Url>,
    pub kubeconfig: Option<PathBuf>,
    #[serde(rename = "kubernetesClientConfigQPS")]
    pub kubernetes_client_config_qps: Number<1, 100_000, 150>,
    pub kubernetes_client_config_burst: Number<1, 100_000, 250>,
    pub dial_mode: Option<DialMode>,
    pub nodes_are_autoscaled: Option<bool>,
    pub require_queue: bool,
    pub allow_unisolated_tenants: bool,
    pub move_timeout_seconds: Number<0, DAY, { AdmissionSettings::DEFAULT_MOVE_TIMEOUT_SECONDS }>,
    pub max_moves_per_hour: Number<0, 10_000, { AdmissionSettings::DEFAULT_MOVES_PER_HOUR }>,
    pub otlp_endpoint: Option<Url>,
    pub log: Option<String>,

    // `berth serve` and `berth gateway`.
    pub listen: Option<SocketAddr>,
    pub gateway_listen: Option<SocketAddr>,
    pub public_url: Option<Url>,
    pub workload_domain: Option<String>,
    pub keep_alive_seconds: Seconds<620>,
    pub metrics_listen: Option<SocketAddr>,
    pub shutdown_delay_seconds: Number<0, 3_600, 0>,
    pub shutdown_timeout_seconds: Seconds<3_600>,
    pub first_admin_key: Option<SecretString>,
    pub oidc_issuer: Option<String>,
    pub oidc_audience: Option<String>,
    pub oidc_client_id: Option<String>,
    pub oidc_client_secret: Option<SecretString>,
    pub oidc_scopes: Option<String>,
    pub oidc_username_claim: Option<String>,
    pub oidc_organization_claim: Option<String>,
    #[serde(deserialize_with = "structure")]
    pub oidc_organization_map: BTreeMap<String, Membership>,
    pub oidc_roles_claim: Option<String>,
    pub oidc_admin_role: Option<String>,
    pub oidc_platform_admin_role: Option<String>,
    pub oidc_max_sign_in_age_days: Days<30>,
    pub rate_limit_per_second: Option<Number<1, 1_000_000>>,
    pub rate_limit_burst: Option<Number<1, 1_000_000>>,
    pub console_enabled: Option<bool>,
    pub console_host: Option<String>,
    #[serde(deserialize_with = "structure")]
    pub gateway_removed_headers: Vec<String>,
    #[serde(deserialize_with = "structure")]
    pub gateway_passed_headers: Vec<String>,
    pub max_api_requests: Number<1, 1_000_000, 1_024>,
    pub max_gateway_requests: Number<1, 1_000_000, 8_192>,
    pub max_stored_resources: Number<1, 1_000_000_000, 500_000>,
    pub max_containers_per_group: Option<Number<1, 100>>,
    pub max_credentials_per_container: Option<Number<1, 1_000>>,
    pub startup_timeout_seconds: Number<1, MAX_STARTUP_TIMEOUT_SECONDS, 1_800>,
    pub max_job_grace_period_seconds: Seconds<300>,
    pub max_burst_factor: Option<BurstFactor>,
    pub allow_unbounded_burst: bool,
    #[serde(deserialize_with = "node_groups")]
    pub node_groups: NodeGroups,
    pub entitlements_url: Option<Url>,
    pub entitlements_token: Option<SecretString>,
    pub entitlements_timeout_seconds: Number<1, 60, 2>,
    pub gateway_timeout_seconds: Seconds<300>,
    pub gateway_idle_timeout_seconds: Seconds<300>,
    pub gateway_stale_seconds: Number<2, DAY, 21_600>,
    pub scale_to_zero_after_seconds: Number<1, MAX_IDLE_SECONDS, DAY>,
    pub wake_timeout_seconds: Seconds<120>,
    pub max_held_requests: Number<1, 100_000, 500>,
    pub routes_enabled: bool,

    // `berth work`.
    pub worker_listen: Option<SocketAddr>,
    pub jobs_enabled: Option<bool>,
    pub max_concurrent_reconciles: Number<1, 1_000, 10>,
    pub draft_lifetime_seconds: Option<Number<1, YEAR>>,
    pub workload_otlp_endpoint: Option<String>,
    pub drain_timeout_seconds: Seconds<120>,
    pub long_drain_timeout_seconds: Seconds<3_600>,
    pub event_retention_days: Days<30>,
    pub log_retention_days: Days<7>,
    pub job_log_retention_days: Days<30>,
    pub max_workload_log_bytes: Option<Memory>,
    pub max_organization_log_bytes: Option<Memory>,
    pub statistics_retention_days: Days<30>,
    pub audit_retention_days: Days<365>,
    pub usage_retention_days: Days<3_660>,
    pub release_timeout_seconds: Seconds<300>,
    pub cluster_loss_seconds: Number<1, MAX_LOSS_SECONDS, 300>,
    pub sweep_interval_seconds: Seconds<300>,
    #[serde(deserialize_with = "peer")]
    pub network_policy_peer: Peer,
    #[serde(deserialize_with = "structure")]
    pub metadata_cidrs: MetadataCidrs,
    #[serde(deserialize_with = "egress_rules")]
    pub workload_egress: EgressRules,
    #[serde(deserialize_with = "egress_rules")]
    pub build_egress: EgressRules,
    pub network_probe_image: Option<String>,
    #[serde(deserialize_with = "secret_names")]
    pub network_probe_pull_secrets: Vec<String>,
    #[serde(deserialize_with = "structure")]
    pub network_probe_tolerations: Vec<Toleration>,
    pub network_probe_interval_seconds: Seconds<3_600>,

    // Builds.
    pub build_registry: Option<BuildRegistry>,
    pub build_registry_url: Option<Url>,
    pub build_registry_insecure: bool,
    pub build_push_login: Option<RegistryLogin>,
    pub build_pull_login: Option<RegistryLogin>,
    pub build_push_login_file: Option<PathBuf>,
    pub build_pull_login_file: Option<PathBuf>,
    pub builder_ca_directory: Option<PathBuf>,
    pub builder_image: Option<String>,
    pub builder_namespace: Option<String>,
    #[serde(deserialize_with = "structure")]
    pub builder_resources: ResourceAllocation,
    pub builder_disk: Option<Memory>,
    #[serde(deserialize_with = "structure")]
    pub builder_security_context: SecurityContext,
    #[serde(deserialize_with = "labels")]
    pub builder_node_selector: BTreeMap<String, String>,
    pub builder_runtime_class_name: Option<String>,
    #[serde(deserialize_with = "structure")]
    pub builder_tolerations: Vec<Toleration>,
    pub builder_cache_enabled: Option<bool>,
    pub builder_cache_storage_class: Option<String>,
    pub build_timeout_seconds: Seconds<1_800>,
    pub max_concurrent_builds: Number<1, 1_000, 2>,
    pub max_source_bytes: Option<Memory>,
    pub max_source_files: Option<Number<1, 200_000>>,
    pub max_stored_source_bytes: Option<Memory>,
    pub source_retention_days: Days<7>,
    pub image_retention_days: Days<7>,
}

/// A whole number from `MIN` to `MAX`.
#[derive(Clone, Copy)]
pub struct Number<const MIN: u32, const MAX: u32, const DEFAULT: u32 = MIN>(u32);

type Seconds<const DEFAULT: u32> = Number<1, DAY, DEFAULT>;
type Days<const DEFAULT: u32> = Number<1, 36_500, DEFAULT>;

impl<const MIN: u32, const MAX: u32, const DEFAULT: u32> Number<MIN, MAX, DEFAULT> {
    pub fn get(self) -> u32 {
        self.0
    }

    pub fn non_zero(self) -> NonZeroU32 {
        const { assert!(MIN > 0) };
        NonZeroU32::new(self.0).unwrap_or(NonZeroU32::MIN)
    }

    pub fn seconds(self) -> Duration {
        Duration::from_secs(self.0.into())
    }
}

impl<const MIN: u32, const MAX: u32, const DEFAULT: u32> Default for Number<MIN, MAX, DEFAULT> {
    fn default() -> Self {
        const { assert!(MIN <= DEFAULT && DEFAULT <= MAX) };
        Self(DEFAULT)
    }
}

impl<'de, const MIN: u32, const MAX: u32, const DEFAULT: u32> Deserialize<'de>
    for Number<MIN, MAX, DEFAULT>
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let given = Value::deserialize(deserializer)?;
        match decode::from_value(&given, Dialect::TEXT) {
            Ok(number) if (MIN..=MAX).contains(&number) => Ok(Self(number)),
            _ => Err(Error::custom(format_args!(
                "is {given}; it must be a whole number from {MIN} to {MAX}"
            ))),
        }
    }
}

/// Reads a list or an object. It may also be given as JSON text, which is all that a variable can hold.
fn checked<'de, T: DeserializeOwned, D: Deserializer<'de>>(
    deserializer: D,
    dialect: Dialect,
    check: impl FnOnce(&T, &mut Faults),
) -> Result<T, D::Error> {
    let decoded: Result<T, Fault> = match Value::deserialize(deserializer)? {
        Value::String(json) => decode::from_json(json.as_bytes(), dialect),
        value => decode::from_value(&value, dialect),
    };
    let decoded = decoded.map_err(Error::custom)?;
    Faults::collect(|faults| check(&decoded, faults)).map_err(Error::custom)?;
    Ok(decoded)
}

fn structure<'de, T: DeserializeOwned, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
    checked(from, Dialect::BODY, |_, _| {})
}

fn node_groups<'de, D: Deserializer<'de>>(from: D) -> Result<NodeGroups, D::Error> {
    checked(from, Dialect::FOREIGN, NodeGroups::check)
}

fn peer<'de, D: Deserializer<'de>>(from: D) -> Result<Peer, D::Error> {
    checked(from, Dialect::BODY, Peer::check)
}

fn egress_rules<'de, D: Deserializer<'de>>(from: D) -> Result<EgressRules, D::Error> {
    checked(from, Dialect::BODY, EgressRules::check)
}

fn labels<'de, D: Deserializer<'de>>(from: D) -> Result<BTreeMap<String, String>, D::Error> {
    checked(from, Dialect::BODY, |labels, faults| check_labels(&Path::ROOT, labels, faults))
}

fn secret_names<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    checked(from, Dialect::BODY, |names: &Vec<String>, faults| {
        if let Some(index) = names.iter().position(|name| !is_dns_subdomain(name)) {
            faults.invalid(Path::ROOT.index(index), "is not a valid name for a Secret");
        }
    })
}
