//! A runtime says how many replicas of an artifact run, and how large each is.

pub mod autoscaling;
pub mod bundle;
pub mod enclave;
pub mod job;
pub mod preset;
pub mod routing;
pub mod sizing;
pub mod volume;

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    api::fault::{Fault, Faults, Path},
    artifact::{ContainerGroup, default_group_name},
    cluster::ClusterName,
    primitives::{
        quantity::{BurstFactor, Cpu, Memory},
        text::{Name, Quoted},
    },
    runtime::{
        autoscaling::Autoscaling,
        enclave::EnclaveSelectionPolicy,
        job::JobRuntime,
        preset::Attribution,
        routing::Routing,
        sizing::{Qos, ResolvedResources},
        volume::Volume,
    },
};

pub const MAX_REPLICAS: u32 = 1_000;
const MIN_MEMORY: Memory = Memory::from_mebibytes(4);
const MIN_SPACE_BYTES: u64 = 1_000_000;

const MAX_BUNDLES: usize = 16;
pub const MAX_GPUS: u32 = 1_024;
pub const MAX_STARTUP_TIMEOUT_SECONDS: u32 = 86_400;

/// How an artifact runs: sizes, replicas and time limits.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Runtime {
    /// At most one group, with the same name as the artifact's group.
    pub container_groups: Vec<GroupRuntime>,
    /// How long replicas may take to become ready before the workload is `errored`. The install's
    /// default is 1,800.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(minimum = 1, maximum = 86400)]
    pub startup_timeout_seconds: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job: Option<JobRuntime>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub routing: Option<Routing>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enclave_selection_policy: Option<EnclaveSelectionPolicy>,
    /// The one cluster in which the workload may run. By default, the scheduler chooses.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(max_items = 1)]
    pub enclaves: Vec<ClusterName>,
    /// Which preset set each allocation field. It is known only while a create request is being
    /// handled.
    #[serde(skip)]
    pub(crate) attribution: Attribution,
}

/// The size and number of a container group's replicas.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct GroupRuntime {
    pub name: String,
    /// The number of replicas. Defaults to 1, and is null while `autoscaling` is enabled.
    #[schema(minimum = 1, maximum = 1000)]
    pub replica_count: Option<u32>,

    #[serde(skip_serializing_if = "Option::is_none")]
    pub autoscaling: Option<Autoscaling>,
    /// Bundle ids in order of preference. The pod gets the first bundle that can be admitted.
    #[schema(max_items = 16)]
    pub resource_bundles: Vec<String>,
    pub bundle_selection_policy: BundleSelectionPolicy,
    /// The bundle that was admitted or, if none was named, the smallest bundle that fits the pod.
    /// Ignored on input.
    pub resolved_bundle: Option<ResolvedBundle>,
    pub containers: Vec<ContainerRuntime>,
    /// The size of `/dev/shm`, which counts toward memory. For a pod with GPUs it defaults to a
    /// quarter of the memory. 0 uses the node's default, which is usually 64Mi.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shared_memory: Option<Memory>,
    /// The size of `/scratch`, a folder on the node's disk that lasts as long as the pod. 0 means
    /// no scratch space.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scratch_space: Option<Memory>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(max_items = 16)]
    pub volumes: Option<Vec<Volume>>,
    /// Each container's requests and limits, and where each value came from. Ignored on input.
    pub resolved_resources: Option<ResolvedResources>,
}

impl Default for GroupRuntime {
    fn default() -> Self {
        Self {
            name: default_group_name(),
            replica_count: None,
            autoscaling: None,
            resource_bundles: Vec::new(),
            bundle_selection_policy: BundleSelectionPolicy::Availability,
            resolved_bundle: None,
            containers: Vec::new(),
            shared_memory: None,
            scratch_space: None,
            volumes: None,
            resolved_resources: None,
        }
    }
}

/// How one of several bundles is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum BundleSelectionPolicy {
    Availability,
}

/// The bundle that sizes a replica.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ResolvedBundle {
    pub id: String,
    pub cpu_count: Cpu,
    pub memory_bytes: Memory,
    pub gpu_count: u32,
    pub gpu_maker: Option<String>,
    pub gpu_type_label: Option<String>,
}

/// The size of one container.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContainerRuntime {
    /// The name of one of the artifact's containers.
    pub name: Name,
    pub resource_allocation: Option<ResourceAllocation>,
}

/// One container's requests and limits. Zero is the same as omitting a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ResourceAllocation {
    pub cpu: Option<Cpu>,
    pub memory: Option<Memory>,
    pub gpu: Option<u32>,
    /// The least GPU memory that the pod's bundle must have.
    pub gpu_memory: Option<Memory>,
    /// The CPU limit. The container is throttled above it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu_limit: Option<Cpu>,
    /// The memory limit. The container is killed above it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_limit: Option<Memory>,
    /// Sets the CPU and memory limits to this multiple of their requests, unless a limit is given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub burst_factor: Option<BurstFactor>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub qos: Option<Qos>,
}

impl ResourceAllocation {
    /// Returns the allocation with each zero replaced by `None`.
    pub(crate) fn as_given(self) -> Self {
        let cpu = |cpu: Option<Cpu>| cpu.filter(|cpu| cpu.millicores() > 0);
        let memory = |memory: Option<Memory>| memory.filter(|memory| memory.bytes() > 0);
        Self {
            cpu: cpu(self.cpu),
            cpu_limit: cpu(self.cpu_limit),
            memory: memory(self.memory),
            memory_limit: memory(self.memory_limit),
            ..self
        }
    }

    pub(crate) fn has_request(self) -> bool {
        self.as_given().bursting_as(Self::default()) != Self::default()
    }

    pub(crate) fn has_ceiling(self) -> bool {
        self.cpu_limit.is_some() || self.memory_limit.is_some() || self.burst_factor.is_some()
    }

    /// Returns these requests combined with the limits and QoS of `other`.
    pub(crate) fn bursting_as(self, other: Self) -> Self {
        let Self { cpu, memory, gpu, gpu_memory, .. } = self;
        Self { cpu, memory, gpu, gpu_memory, ..other }
    }

    fn check(self, at: &Path, faults: &mut Faults) {
        let given = self.as_given();
        for (field, memory) in [("memory", given.memory), ("memoryLimit", given.memory_limit)] {
            if let Some(memory) = memory.filter(|memory| *memory < MIN_MEMORY) {
                let message = format!(
                    r#"is {} bytes, and no container starts with less than {MIN_MEMORY}. Give a unit, as in "512MB""#,
                    memory.bytes()
                );
                faults.invalid(at.field(field), message);
            }
        }
        faults.within(at.field("gpu"), self.gpu.unwrap_or(0), 0..=MAX_GPUS);
    }
}

impl Runtime {
    /// Returns the runtime of the artifact's only group, or the defaults if there is none.
    pub(crate) fn group_for(&self, group: &ContainerGroup) -> GroupRuntime {
        let unspecified = || GroupRuntime { name: group.name.clone(), ..GroupRuntime::default() };
        self.container_groups.first().cloned().unwrap_or_else(unspecified)
    }

    /// Runs the checks that do not depend on the artifact.
    pub fn check(&self, at: &Path, faults: &mut Faults) {
        self.check_enclave(at, faults);
        if let Some(seconds) = self.startup_timeout_seconds {
            faults.within(
                at.field("startupTimeoutSeconds"),
                seconds,
                1..=MAX_STARTUP_TIMEOUT_SECONDS,
            );
        }
        if let Some(routing) = &self.routing {
            routing.check(&at.field("routing"), faults);
        }
        let at = at.field("containerGroups");
        match self.container_groups.as_slice() {
            [] => {}
            [runtime] => runtime.check(&at.index(0), faults),
            several => {
                faults.invalid(at, format!("has {} groups; the artifact has one", several.len()))
            }
        }
    }

    /// Checks that the group and container names exist in the artifact.
    pub(crate) fn check_against(&self, at: &Path, group: &ContainerGroup, faults: &mut Faults) {
        let [runtime] = self.container_groups.as_slice() else { return };
        let at = at.field("containerGroups").index(0);
        if runtime.name != group.name {
            let (given, actual) = (Quoted(&runtime.name), Quoted(&group.name));
            let message = format!("is {given}, but the artifact's group is {actual}");
            faults.push(Fault::not_found(at.field("name"), message));
        }
        for (index, container) in runtime.containers.iter().enumerate() {
            if !group.containers.iter().any(|each| each.name.as_ref() == Some(&container.name)) {
                let message = format!(
                    "is {}, but the artifact has no such container",
                    Quoted(container.name.as_str())
                );
                faults.push(Fault::not_found(
                    at.field("containers").index(index).field("name"),
                    message,
                ));
            }
        }
    }
}

impl GroupRuntime {
    /// Returns a container's allocation, with its index in `containers`.
    pub(crate) fn allocation_for(
        &self,
        container: Option<&Name>,
    ) -> Option<(usize, ResourceAllocation)> {
        let (index, named) =
            self.containers.iter().enumerate().find(|(_, each)| Some(&each.name) == container)?;
        Some((index, named.resource_allocation?))
    }

    fn check(&self, at: &Path, faults: &mut Faults) {
        if let Some(count) = self.replica_count {
            faults.within(at.field("replicaCount"), count, 1..=MAX_REPLICAS);
        }
        if let Some(autoscaling) = &self.autoscaling {
            autoscaling.check(&at.field("autoscaling"), faults);
            if autoscaling.enabled && self.replica_count.is_some() {
                faults.invalid(
                    at.field("replicaCount"),
                    "cannot be given while autoscaling is enabled",
                );
            }
        }
        if self.resource_bundles.len() > MAX_BUNDLES {
            faults.invalid(
                at.field("resourceBundles"),
                format!("has {} bundles; the limit is {MAX_BUNDLES}", self.resource_bundles.len()),
            );
        }
        for (field, size) in
            [("sharedMemory", self.shared_memory), ("scratchSpace", self.scratch_space)]
        {
            if let Some(bytes @ 1..MIN_SPACE_BYTES) = size.map(Memory::bytes) {
                faults.invalid(
                    at.field(field),
                    format!(r#"is {bytes} bytes; the least is 1MB. Give a unit, as in "2Gi""#),
                );
            }
        }
        volume::check(&at.field("volumes"), self.volumes.as_deref().unwrap_or_default(), faults);
        let mut names = HashSet::new();
        for (index, container) in self.containers.iter().enumerate() {
            let at = at.field("containers").index(index);
            if !names.insert(container.name.as_str()) {
                faults.invalid(at.field("name"), "is also the name of an earlier entry");
            }
            container
                .resource_allocation
                .unwrap_or_default()
                .check(&at.field("resourceAllocation"), faults);
        }
    }
}
