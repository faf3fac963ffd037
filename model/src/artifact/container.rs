use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;

use super::{
    Allowances, ArtifactType, EnvironmentVariable, PathRule, Probe, ProbeScheme, SecurityContext,
    environment, route,
};
use crate::{
    api::fault::{Faults, Path},
    artifact::build::{BuildSummary, ImageBuildConfig, check_image, is_built},
    decode::Ignored,
    primitives::text::{Description, Name, is_dns_label},
};

/// One container of a replica.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Container {
    /// The name by which the runtime refers to this container. Defaults to `primary` or
    /// `container-<index>`.
    pub name: Option<Name>,
    pub description: Description,
    /// The one container of the group that receives traffic.
    pub primary: bool,
    /// The port that the primary container listens on. Required for a service's primary container,
    /// and not allowed elsewhere.
    #[schema(minimum = 1, maximum = 65535)]
    pub port: Option<u16>,
    /// What the server speaks on `port`. Defaults to `http`. An update that omits it keeps the earlier value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub protocol: Option<Protocol>,
    /// The image to run. Required unless the image is built from source.
    #[serde(skip_serializing_if = "String::is_empty")]
    #[schema(examples("nginxinc/nginx-unprivileged:stable-alpine"))]
    pub image_uri: String,
    /// Replaces the image's entrypoint and command. No shell reads it, and nothing in it is expanded.
    pub entrypoint: Option<Vec<String>>,
    pub environment_vars: Vec<EnvironmentVariable>,
    /// The other two probes start only after this one passes.
    pub startup_probe: Option<Probe>,
    /// Decides whether a replica gets traffic. Without it, the primary's port must accept connections.
    pub readiness_probe: Option<Probe>,
    /// Restarts the container when the probe fails. It takes effect after the container's first
    /// successful response.
    pub liveness_probe: Option<Probe>,
    pub security_context: Option<SecurityContext>,
    /// Paths that need no API key. Allowed only on the primary container, and only if the install
    /// sets `routesEnabled`.
    pub routes: Option<Vec<PathRule>>,
    /// How to build the image from source. Allowed only on the primary container.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image_build_config: Option<ImageBuildConfig>,
    /// The artifact's newest build. Ignored on input.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "ignored")]
    pub build: Option<BuildSummary>,
}

/// What a server speaks: HTTP/1.1, HTTP/2 without TLS, or gRPC without TLS.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = ContainerProtocol)]
pub enum Protocol {
    #[default]
    Http,
    H2c,
    Grpc,
}

fn ignored<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<BuildSummary>, D::Error> {
    Ignored::deserialize(deserializer).map(|_| None)
}

const NUMBERED_PREFIX: &str = "container-";

impl Container {
    /// Returns the container's name in the pod: the user's name if it is a valid Kubernetes name
    /// that cannot collide with a generated one, and otherwise `container-<index>`.
    pub fn name_in_pod(&self, index: usize) -> String {
        match self.name.as_ref().map(Name::as_str) {
            Some(name) if is_dns_label(name) && !name.starts_with(NUMBERED_PREFIX) => name.into(),
            _ => format!("{NUMBERED_PREFIX}{index}"),
        }
    }

    /// Returns the container without its build summary, which changes even when nobody edits it.
    pub fn as_defined(&self) -> Self {
        Self { build: None, ..self.clone() }
    }

    /// Whether the probe goes to a gRPC server, and so is a gRPC health check.
    pub fn probes_with_grpc(&self, probe: &Probe) -> bool {
        self.protocol == Some(Protocol::Grpc) && self.port == Some(probe.port)
    }

    /// Whether the image is built from source and no build has produced it yet.
    pub fn awaits_build(&self) -> bool {
        self.image_build_config.is_some() && !is_built(&self.image_uri)
    }

    pub(super) fn check(
        &self,
        kind: ArtifactType,
        at: &Path,
        allowances: Allowances,
        faults: &mut Faults,
    ) {
        let is_job = kind == ArtifactType::Job;
        match (self.primary, self.port) {
            (_, Some(_)) if is_job => {
                faults.invalid(at.field("port"), "is not allowed in a job, which has no endpoint")
            }
            (_, None) if is_job => {}

            (true, None) => {
                faults.missing(at.field("port"), "is required on the primary container")
            }
            (true, Some(port)) => faults.within(at.field("port"), port, 1..=u16::MAX),
            (false, Some(_)) => {
                faults.invalid(at.field("port"), "is only for the primary container")
            }
            (false, None) => {}
        }
        if self.protocol.is_some() && self.port.is_none() {
            faults.invalid(at.field("protocol"), "is only for a container that has a port");
        }
        self.check_image(at, allowances, faults);
        match self.routes.as_deref().unwrap_or_default() {
            [] => {}
            _ if is_job => {
                faults.invalid(at.field("routes"), "is not allowed in a job, which has no endpoint")
            }
            _ if !allowances.routes => {
                faults.invalid(at.field("routes"), "needs the install's setting routesEnabled")
            }
            _ if !self.primary => {
                faults.invalid(at.field("routes"), "is only for the primary container")
            }
            rules => route::check(&at.field("routes"), rules, faults),
        }
        if self.entrypoint.iter().flatten().next().is_some_and(String::is_empty) {
            faults.invalid(at.field("entrypoint").index(0), "must name a program");
        }
        environment::check(
            &at.field("environmentVars"),
            &self.environment_vars,
            allowances.limits,
            faults,
        );
        self.check_probes(at, faults);
        if let Some(context) = &self.security_context {
            context.check(&at.field("securityContext"), allowances, faults);
        }
    }

    fn check_image(&self, at: &Path, allowances: Allowances, faults: &mut Faults) {
        match &self.image_build_config {
            Some(_) if !self.primary => {
                faults.invalid(at.field("imageBuildConfig"), "is only for the primary container")
            }
            Some(config) => {
                let at = at.field("imageBuildConfig");
                config.dockerfile.check(&at.field("dockerfile"), faults);
                config.options.check(&at.field("options"), faults);
            }
            None if self.image_uri.is_empty() => {
                faults.missing(at.field("imageUri"), "is required")
            }
            None => {}
        }
        // An image name that a build will replace never runs, so it is not validated.
        if !self.image_uri.is_empty()
            && !self.awaits_build()
            && let Err(cause) = check_image(&self.image_uri, allowances.organization)
        {
            faults.invalid(at.field("imageUri"), cause);
        }
    }

    fn check_probes(&self, at: &Path, faults: &mut Faults) {
        // Kubernetes lets only a readiness probe ask for several successes.
        let probes = [
            ("startupProbe", &self.startup_probe, 1),
            ("readinessProbe", &self.readiness_probe, Probe::MAX_THRESHOLD),
            ("livenessProbe", &self.liveness_probe, 1),
        ];
        for (field, probe, max_successes) in probes {
            if let Some(probe) = probe {
                probe.check(&at.field(field), max_successes, faults);
                let needs_http =
                    probe.scheme == ProbeScheme::Https || !probe.http_headers.is_empty();
                if needs_http && self.probes_with_grpc(probe) {
                    let message = "is a gRPC health check, which has neither HTTPS nor httpHeaders";
                    faults.invalid(at.field(field), message);
                }
            }
        }
    }
}
