//! Turns the operator's settings into those of each crate. Every server command checks all of them.

mod access;
mod builds;
mod schema;
mod sources;

use std::{ffi::OsString, net::SocketAddr, num::NonZeroU32, path::Path, sync::Arc, time::Duration};

use berth_auth::IssuerSettings;
use berth_cluster::{ClientSettings, Egress, ProbeSettings};
use berth_model::{
    admission::AdmissionSettings,
    api::console::ConsoleHosts,
    artifact::build::check_image,
    cluster::DialMode,
    decode::{self, Dialect},
    identity::limits::InstallLimits,
    primitives::quantity::Memory,
    runtime::{
        bundle::{BundleSource, EnvironmentBundles},
        sizing::Bursting,
    },
};
use berth_store::{AutoscalerSettings, KeyHash, KeyId, Keyring, LogCaps, Objects, Retention};
use secrecy::{ExposeSecret, SecretString};
use url::Url;

pub use self::sources::{Error, invalid_setting};
use self::{
    schema::{Number, Schema},
    sources::Environment,
};

/// A gateway that was killed looks like one that lost Postgres, so it must not hold back scale-downs for hours.
const MAX_WAIT_FOR_SILENT_GATEWAY: Duration = Duration::from_mins(5);

pub struct Settings {
    pub database_url: SecretString,
    pub database_connections: u32,
    /// The limit of the server, as the chart was told it.
    pub database_max_connections: Option<u32>,
    pub database_wait: Duration,
    pub max_stored_resources: u32,
    pub keyring: Arc<Keyring>,
    pub objects: Objects,
    pub lost_keys: Vec<KeyId>,
    pub first_admin_key: Option<KeyHash>,
    pub issuer: Option<IssuerSettings>,
    pub max_sign_in_age_days: NonZeroU32,
    pub listen: SocketAddr,
    pub gateway_listen: Option<SocketAddr>,
    pub worker_listen: SocketAddr,
    pub metrics_listen: Option<SocketAddr>,
    pub shutdown_delay: Duration,
    pub shutdown_timeout: Duration,
    pub log: String,
    pub trace_collector: Option<Url>,
    pub kubernetes: ClientSettings,
    pub account_service: Option<AccountServiceSettings>,
    pub api: berth_api::Settings,
    pub gateway: berth_gateway::Settings,
    pub workers: berth_workers::WorkerSettings,
}

pub struct AccountServiceSettings {
    pub url: Url,
    pub token: Option<SecretString>,
    pub timeout: Duration,
}

impl Settings {
    /// Reads the file, if there is one, and the process's environment.
    pub fn load(file: Option<&Path>) -> Result<Self, Error> {
        Self::read(file, &Environment(std::env::vars_os().collect()))
    }

    /// Reads these `BERTH_*` variables, and neither a file nor the process's environment.
    pub fn from_variables(
        variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Result<Self, Error> {
        let variables = variables.into_iter().map(|(name, value)| (name.into(), value.into()));
        Self::read(None, &Environment(variables.collect()))
    }

    /// A server on loopback is reached at its own address, so it needs no `publicUrl`.
    pub(crate) fn assume_public_url(&mut self, address: SocketAddr) {
        let is_sandboxed =
            self.gateway.sandboxed_hosts.include(Some(address.to_string().as_bytes()));
        if self.api.public_url.is_none() && address.ip().is_loopback() && is_sandboxed {
            self.gateway.public_origin = Some(format!("http://{address}"));
            self.api.public_url = format!("http://{address}").parse().ok();
        }
    }

    fn read(file: Option<&Path>, environment: &Environment) -> Result<Self, Error> {
        let given = &sources::read(file, environment)?;
        Ok(Self {
            database_connections: given.database_connections.get(),
            database_max_connections: given.database_max_connections.map(Number::get),
            database_wait: given.database_wait_seconds.seconds(),
            max_stored_resources: given.max_stored_resources.get(),
            keyring: Arc::new(keyring(given)?),
            objects: objects(given)?,
            lost_keys: lost_keys(given)?,
            first_admin_key: access::first_admin_key(given)?,
            issuer: access::issuer(given)?,
            max_sign_in_age_days: given.oidc_max_sign_in_age_days.non_zero(),
            listen: given.listen.unwrap_or(([127, 0, 0, 1], 8080).into()),
            gateway_listen: given.gateway_listen,
            worker_listen: given.worker_listen.unwrap_or(([127, 0, 0, 1], 8081).into()),
            metrics_listen: given.metrics_listen,
            shutdown_delay: given.shutdown_delay_seconds.seconds(),
            shutdown_timeout: given.shutdown_timeout_seconds.seconds(),
            log: text_or(&given.log, "warn,berth=info"),
            trace_collector: http_url("otlpEndpoint", &given.otlp_endpoint)?,
            kubernetes: kubernetes(given),
            account_service: http_url("entitlementsUrl", &given.entitlements_url)?.map(|url| {
                AccountServiceSettings {
                    url,
                    token: given.entitlements_token.clone(),
                    timeout: given.entitlements_timeout_seconds.seconds(),
                }
            }),
            api: api(given, environment)?,
            gateway: gateway(given)?,
            workers: workers(given)?,
            database_url: (given.database_url.clone())
                .ok_or_else(|| invalid_setting("databaseUrl")("is required"))?,
        })
    }
}

fn kubernetes(given: &Schema) -> ClientSettings {
    // Pod addresses are routable from inside the cluster, and seldom from outside.
    let default_mode =
        if given.kubeconfig.is_some() { DialMode::PortForward } else { DialMode::Direct };
    ClientSettings {
        kubeconfig: given.kubeconfig.clone(),
        dial_mode: given.dial_mode.unwrap_or(default_mode),
        qps: given.kubernetes_client_config_qps.non_zero(),
        burst: given.kubernetes_client_config_burst.non_zero(),
    }
}

fn admission(given: &Schema) -> AdmissionSettings {
    AdmissionSettings {
        nodes_are_autoscaled: given.nodes_are_autoscaled,
        requires_queue: given.require_queue,
        requires_isolation: !given.allow_unisolated_tenants,
        move_timeout: given.move_timeout_seconds.seconds(),
        max_moves_per_hour: given.max_moves_per_hour.get(),
    }
}

fn api(given: &Schema, environment: &Environment) -> Result<berth_api::Settings, Error> {
    let defaults = InstallLimits::default();
    Ok(berth_api::Settings {
        limits: InstallLimits {
            max_containers_per_group: (given.max_containers_per_group)
                .map_or(defaults.max_containers_per_group, Number::get),
            max_credentials_per_container: (given.max_credentials_per_container)
                .map_or(defaults.max_credentials_per_container, Number::get),
        },
        bundles: bundles(given, environment)?,
        node_groups: given.node_groups.clone(),
        source: builds::source_limits(given),
        console: match given.console_enabled.unwrap_or(true) {
            true => access::console_hosts(given)?,
            false => ConsoleHosts::None,
        },
        workload_domain: access::workload_domain(given)?,
        public_url: access::public_url(given)?,
        rate: access::rate(given),
        max_requests: given.max_api_requests.non_zero(),
        has_build_registry: given.build_registry.is_some(),
        bursting: Bursting {
            max_factor: given.max_burst_factor,
            allows_unbounded: given.allow_unbounded_burst,
        },
        otlp_endpoint: given.workload_otlp_endpoint.clone(),
        routes_enabled: given.routes_enabled,
        admission: admission(given),
        max_job_grace_seconds: given.max_job_grace_period_seconds.get(),
        scale_to_zero_after_seconds: given.scale_to_zero_after_seconds.get(),
        startup_timeout_seconds: given.startup_timeout_seconds.get(),
    })
}

/// The vendor defines these two variables and their JSON. They have no key in the file.
fn bundles(given: &Schema, environment: &Environment) -> Result<EnvironmentBundles, Error> {
    let mut bundles = EnvironmentBundles::default();
    for source in [BundleSource::CpuVariable, BundleSource::GpuVariable] {
        let Some(variable) = source.variable() else { continue };
        let Some(json) = environment.get(variable)? else { continue };
        let listed = decode::from_json(json.as_bytes(), Dialect::FOREIGN)
            .map_err(|fault| Error::new(variable, fault))?;
        bundles
            .extend(source, listed, &given.node_groups)
            .map_err(|faults| Error::new(variable, faults))?;
    }
    Ok(bundles)
}

fn gateway(given: &Schema) -> Result<berth_gateway::Settings, Error> {
    Ok(berth_gateway::Settings {
        timeout: given.gateway_timeout_seconds.seconds(),
        routes_enabled: given.routes_enabled,
        idle_timeout: given.gateway_idle_timeout_seconds.seconds(),
        keep_alive: given.keep_alive_seconds.seconds(),
        workload_domain: access::workload_domain(given)?,
        public_origin: access::public_url(given)?.map(|url| url.origin().ascii_serialization()),
        stale_limit: given.gateway_stale_seconds.seconds(),
        wake_timeout: given.wake_timeout_seconds.seconds(),
        max_held_requests: given.max_held_requests.non_zero(),
        max_requests: given.max_gateway_requests.non_zero(),
        // The sandbox also keeps workloads' pages from each other, so it stays when the console is off.
        sandboxed_hosts: access::console_hosts(given)?,
        proxy_headers: access::proxy_headers(given)?,
    })
}

fn workers(given: &Schema) -> Result<berth_workers::WorkerSettings, Error> {
    if let Some(image) = &given.network_probe_image {
        check_image(image, None).map_err(invalid_setting("networkProbeImage"))?;
    }
    Ok(berth_workers::WorkerSettings {
        jobs_enabled: given.jobs_enabled.unwrap_or(true),
        max_concurrent_reconciles: given.max_concurrent_reconciles.non_zero(),
        cluster_loss: given.cluster_loss_seconds.seconds(),
        network_policy_peer: given.network_policy_peer.clone(),
        workload_egress: Egress {
            rules: given.workload_egress.clone(),
            metadata: given.metadata_cidrs.clone(),
        },
        network_probe: ProbeSettings {
            image: given.network_probe_image.clone(),
            pull_secrets: given.network_probe_pull_secrets.clone(),
            tolerations: given.network_probe_tolerations.clone(),
            interval: given.network_probe_interval_seconds.seconds(),
        },
        admission: admission(given),
        otlp_endpoint: given.workload_otlp_endpoint.clone(),
        draft_lifetime: given.draft_lifetime_seconds.map(Number::seconds),
        drain_limits: berth_workers::DrainLimits {
            awaited: given.drain_timeout_seconds.seconds(),
            unawaited: given.long_drain_timeout_seconds.seconds(),
        },
        release_timeout: given.release_timeout_seconds.seconds(),
        sweep_interval: given.sweep_interval_seconds.seconds(),
        log_caps: LogCaps {
            workload: given.max_workload_log_bytes.map_or(256 << 20, Memory::bytes),
            organization: given.max_organization_log_bytes.map_or(20 << 30, Memory::bytes),
        },
        retention: Retention {
            events: given.event_retention_days.non_zero(),
            logs: given.log_retention_days.non_zero(),
            job_logs: given.job_log_retention_days.non_zero(),
            statistics: given.statistics_retention_days.non_zero(),
            audit: given.audit_retention_days.non_zero(),
            usage: given.usage_retention_days.non_zero(),
            source: given.source_retention_days.non_zero(),
            images: given.image_retention_days.non_zero(),
        },
        autoscaler: AutoscalerSettings {
            gateway_stale_limit: given
                .gateway_stale_seconds
                .seconds()
                .min(MAX_WAIT_FOR_SILENT_GATEWAY),
            has_account_limits: given.entitlements_url.is_some(),
        },
        builds: builds::settings(given)?,
    })
}

fn keyring(given: &Schema) -> Result<Keyring, Error> {
    match &given.encryption_keys {
        Some(keys) => keys.expose_secret().parse().map_err(invalid_setting("encryptionKeys")),
        None => Ok(Keyring::default()),
    }
}

fn objects(given: &Schema) -> Result<Objects, Error> {
    let Some(url) = &given.object_store_url else { return Ok(Objects::default()) };
    match url.host_str().filter(|_| url.scheme() == "s3") {
        Some(bucket) => {
            Objects::in_bucket(bucket, url.path()).map_err(invalid_setting("objectStoreUrl"))
        }
        None => Err(invalid_setting("objectStoreUrl")("must be like s3://bucket/prefix")),
    }
}

fn lost_keys(given: &Schema) -> Result<Vec<KeyId>, Error> {
    let ids = given.lost_encryption_key_ids.iter().flat_map(|list| list.split(','));
    ids.map(str::parse).collect::<Result<_, _>>().map_err(invalid_setting("lostEncryptionKeyIds"))
}

fn http_url(key: &'static str, url: &Option<Url>) -> Result<Option<Url>, Error> {
    match url {
        Some(url) if !matches!(url.scheme(), "http" | "https") => {
            Err(invalid_setting(key)("must start with http:// or https://"))
        }
        url => Ok(url.clone()),
    }
}

fn text_or(given: &Option<String>, default: &str) -> String {
    given.as_deref().unwrap_or(default).to_owned()
}

#[cfg(test)]
mod tests;
