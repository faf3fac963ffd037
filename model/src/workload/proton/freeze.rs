//! Combines an artifact and a runtime into a proton's spec. The spec is frozen: later changes to
//! the artifact, bundles or settings do not affect it.

use itertools::Itertools;

use super::{ProtonSpec, RunMode, Size};
use crate::{
    admission::{PodShape, budget::Policies},
    api::fault::{Fault, Faults, Path},
    artifact::{
        ArtifactSpec, ArtifactType, Container, ContainerGroup, EnvironmentVariable,
        build::{Architecture, architecture_of},
    },
    cluster::{ClusterName, placement::NodeGroups},
    primitives::quantity::Memory,
    primitives::{id::CredentialId, quantity::BurstFactor},
    runtime::{
        GroupRuntime, Runtime,
        autoscaling::Scaler,
        bundle::Catalog,
        job::ARRAY_INDEX_VARIABLE,
        sizing::{self, Bursting, Sizing, SizingRules},
        volume::{ClaimGrant, Volume},
    },
};

/// A NIM opens its port at once, but returns 503 on this path until its model has loaded.
const NIM_READINESS_PATH: &str = "/v1/health/ready";

/// The install's bundles, defaults and limits that apply to a new proton.
#[derive(Clone, Copy, Debug)]
pub struct InstallPolicy<'a> {
    pub catalog: &'a Catalog,
    pub node_groups: &'a NodeGroups,
    pub startup_timeout_seconds: u32,
    pub max_job_grace_seconds: u32,
    pub scale_to_zero_after_seconds: u32,
    pub bursting: Bursting,
}

/// The organization's settings that apply to a new proton.
#[derive(Clone, Debug, Default)]
pub struct OrganizationPolicy {
    /// This field and the next override the install's settings.
    pub max_burst_factor: Option<BurstFactor>,
    pub allows_unbounded_burst: Option<bool>,
    pub claims: Vec<ClaimGrant>,
    pub policies: Policies,
}

/// A new proton: what will run, and the runtime as clients will read it back.
#[derive(Clone, Debug)]
pub struct FrozenProton {
    pub spec: ProtonSpec,
    pub runtime: Runtime,
}

impl FrozenProton {
    /// Gives the plain job that one task of this array is.
    pub fn into_task(mut self, index: u32) -> Self {
        let (RunMode::Job(frozen), Some(shown)) = (&mut self.spec.mode, &mut self.runtime.job)
        else {
            return self;
        };
        for job in [frozen, shown] {
            (job.array, job.after) = (None, Vec::new());
        }
        for variables in self.spec.containers.iter_mut().map(|it| &mut it.environment_vars) {
            variables.retain(|variable| variable.name() != Some(ARRAY_INDEX_VARIABLE));
            variables
                .push(EnvironmentVariable::plain(ARRAY_INDEX_VARIABLE.into(), index.to_string()));
        }
        self
    }
}

fn group_path() -> Path {
    Path::of("runtime").field("containerGroups").index(0)
}

impl OrganizationPolicy {
    /// Checks the volumes against the organization's grants, and fills in `read_only`.
    pub fn grant(&self, volumes: &[Volume]) -> Result<Vec<Volume>, Fault> {
        let at = group_path().field("volumes");
        volumes
            .iter()
            .enumerate()
            .map(|(index, volume)| volume.granted(&at.index(index), &self.claims))
            .collect()
    }

    /// Returns the cluster that has the volumes, if any of them is in only one.
    fn cluster_of(&self, volumes: &[Volume]) -> Result<Option<ClusterName>, Fault> {
        let mounted = self
            .claims
            .iter()
            .filter(|grant| volumes.iter().any(|it| it.claim_name == grant.claim_name));
        let clusters = mounted.filter_map(|grant| grant.cluster.clone()).unique();
        clusters.at_most_one().map_err(|mut all| {
            Fault::invalid(
                group_path().field("volumes"),
                format!("are in different clusters: {}", all.join(", ")),
            )
        })
    }

    fn bursting(&self, fallback: Bursting) -> Bursting {
        Bursting {
            max_factor: self.max_burst_factor.or(fallback.max_factor),
            allows_unbounded: self.allows_unbounded_burst.unwrap_or(fallback.allows_unbounded),
        }
    }
}

/// Combines a valid artifact with the `runtime` of a request.
pub fn freeze(
    kind: ArtifactType,
    artifact: &ArtifactSpec,
    pull_credentials: &[CredentialId],
    mut runtime: Runtime,
    install: InstallPolicy,
    organization: &OrganizationPolicy,
) -> Result<FrozenProton, Faults> {
    let group = artifact.container_groups.first().ok_or_else(no_primary_port)?;
    Faults::collect(|faults| {
        runtime.check_against(&Path::of("runtime"), group, faults);
        runtime.check(&Path::of("runtime"), faults);
        if group.containers.iter().any(Container::awaits_build) {
            faults.invalid(
                Path::of("artifact"),
                "has no image yet: start a build, and wait until it is COMPLETED",
            );
        }
    })?;
    let mode = mode(kind, group, &mut runtime, install)?;

    let mut group_runtime = runtime.group_for(group);
    let (replica_count, scaler) = scale(kind, &mode, &mut group_runtime, install)?;
    let rules = SizingRules {
        catalog: install.catalog,
        bursting: organization.bursting(install.bursting),
        policies: &organization.policies,
        attribution: &runtime.attribution,
    };
    let sizings = sizing::alternatives(&group_path(), group, &group_runtime, rules)?;
    let volumes = organization.grant(group_runtime.volumes.as_deref().unwrap_or_default())?;
    let cluster = required_cluster(runtime.enclave(), organization.cluster_of(&volumes)?)?;
    let architectures = group.containers.iter().filter_map(|it| architecture_of(&it.image_uri));
    let architecture = architectures.dedup().at_most_one().map_err(|mut all| {
        let message = format!("has images for different processors: {}", all.join(", "));
        Fault::invalid(Path::of("artifact"), message)
    })?;
    let spec = ProtonSpec {
        containers: group.containers.iter().map(Container::as_defined).collect(),
        pull_credentials: pull_credentials.to_vec(),
        sizes: sizings
            .into_iter()
            .map(|sizing| size(sizing, cluster.clone(), architecture, install, organization))
            .collect::<Result<_, _>>()?,
        volumes,
        mode,
        replica_count,
        scaler,
        routing: runtime.routing.clone().unwrap_or_default(),
        startup_timeout_seconds: runtime
            .startup_timeout_seconds
            .unwrap_or(install.startup_timeout_seconds),
        default_readiness_path: (kind == ArtifactType::Nim).then(|| NIM_READINESS_PATH.into()),
    };
    runtime.container_groups = vec![group_runtime];
    spec.sizes.first().into_iter().for_each(|size| runtime.set_resolved_size(size));
    Ok(FrozenProton { spec, runtime })
}

/// Returns the initial replica count and the autoscaler, if any. Also fills in the runtime's
/// defaults.
pub(crate) fn scale(
    kind: ArtifactType,
    mode: &RunMode,
    group: &mut GroupRuntime,
    install: InstallPolicy,
) -> Result<(u32, Option<Scaler>), Faults> {
    let at = group_path().field("autoscaling");
    match (group.autoscaling.as_mut().filter(|autoscaling| autoscaling.enabled), mode) {
        (None, _) => Ok((*group.replica_count.get_or_insert(1), None)),
        (Some(_), RunMode::Job(_)) => Err(Fault::invalid(at, "is not allowed for a job").into()),
        (Some(autoscaling), &RunMode::Service { port }) => {
            let scaler =
                autoscaling.freeze(&at, (kind, port), install.scale_to_zero_after_seconds)?;
            Ok((scaler.floor(), Some(scaler)))
        }
    }
}

/// Returns the only cluster in which the proton can run, if its enclave or its volumes tie it to one.
fn required_cluster(
    enclave: Option<&ClusterName>,
    of_volumes: Option<ClusterName>,
) -> Result<Option<ClusterName>, Fault> {
    match (enclave, of_volumes) {
        (Some(enclave), Some(other)) if *enclave != other => Err(Fault::invalid(
            Path::of("runtime").field("enclaves"),
            format!("names {enclave}, but the workload's volumes are in the cluster {other}"),
        )),
        (enclave, of_volumes) => Ok(enclave.cloned().or(of_volumes)),
    }
}

fn no_primary_port() -> Fault {
    Fault::invalid(Path::of("artifact"), "has no primary container with a port")
}

/// Returns whether the proton is a service or a job. Also fills in a job's defaults.
fn mode(
    kind: ArtifactType,
    group: &ContainerGroup,
    runtime: &mut Runtime,
    install: InstallPolicy,
) -> Result<RunMode, Faults> {
    let at = Path::of("runtime").field("job");
    match (kind, runtime.job.clone()) {
        (ArtifactType::Job, _) if runtime.routing.is_some() => {
            let at = Path::of("runtime").field("routing");
            Err(Fault::invalid(at, "is not allowed for a job, which has no endpoint").into())
        }
        (ArtifactType::Job, given) => {
            let job = given.unwrap_or_default().settled(&at, install.max_job_grace_seconds)?;
            Ok(RunMode::Job(runtime.job.insert(job).clone()))
        }
        (_, Some(_)) => Err(Fault::invalid(at, "is only for an artifact of type job").into()),
        (_, None) => {
            let port = group.containers.iter().find_map(|container| container.port);
            Ok(RunMode::Service { port: port.ok_or_else(no_primary_port)? })
        }
    }
}

fn size(
    Sizing { resolved, pod, bundle }: Sizing,
    cluster: Option<ClusterName>,
    architecture: Option<Architecture>,
    install: InstallPolicy,
    organization: &OrganizationPolicy,
) -> Result<Size, Fault> {
    let gpu_resource = bundle.filter(|_| pod.gpus > 0).map(|bundle| bundle.gpu_resource());
    let placement = bundle
        .map(|bundle| bundle.placement(install.node_groups))
        .transpose()
        .map_err(|cause| Fault::invalid(group_path().field("resourceBundles"), cause))?
        .unwrap_or_default();
    let placement = match architecture {
        Some(architecture) => placement.on(architecture).ok_or_else(|| {
            let message = format!("has no nodes for the image, which was built for {architecture}");
            Fault::invalid(group_path().field("resourceBundles"), message)
        })?,
        None => placement,
    };
    let extra_resources = bundle.map(|bundle| bundle.extra_resources.clone()).unwrap_or_default();
    let mut containers = resolved.requirements(gpu_resource, &extra_resources);
    organization.policies.zero_default_devices(&mut containers);
    if let Some(cause) = organization.policies.violation(&containers) {
        return Err(Fault::invalid(group_path(), format!("can never run: {cause}")));
    }
    let shape = PodShape {
        resources: pod,
        gpu_resource: gpu_resource.map(Into::into),
        extra_resources: extra_resources
            .into_iter()
            .map(|(name, amount)| (name, amount.to::<Memory>().bytes()))
            .collect(),
        placement,
        cluster,
        containers,
    };
    Ok(Size { resolved, shape, bundle: bundle.map(Into::into) })
}

impl Runtime {
    /// Records in the runtime which size the proton has, so that responses show it.
    pub fn set_resolved_size(&mut self, size: &Size) {
        for group in &mut self.container_groups {
            group.resolved_bundle.clone_from(&size.bundle);
            group.resolved_resources = Some(size.resolved.clone());
        }
    }
}
