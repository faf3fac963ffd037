//! Bundles are the sizes that an install offers.

mod catalog;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::catalog::*;
use crate::{
    admission::{budget::Amounts, queueing::Amount},
    api::{
        fault::{Fault, Faults, Path},
        revision::Revision,
    },
    cluster::placement::{NodeGroups, Placement},
    primitives::{
        quantity::{BurstFactor, Cpu, Memory},
        text::{Description, Name, Quoted, is_label_value, is_qualified_name},
    },
    runtime::{MAX_GPUS, ResolvedBundle, sizing::Resources},
};

/// The use case that lets a bundle run workloads.
pub const WORKLOAD_USE_CASE: &str = "workload";
const DEFAULT_GPU_RESOURCE: &str = "nvidia.com/gpu";
const MAX_ID_BYTES: usize = 255;
const MAX_MEBIBYTES: u32 = 1 << 30;

/// A bundle in the configuration format, as admins write it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Bundle {
    /// The bundle's id. It may be omitted when the URL contains it.
    #[serde(default)]
    #[schema(examples("gpu.l4"))]
    pub id: String,
    pub name: Name,
    pub description: Option<Description>,
    pub cpu_count: Cpu,
    /// The memory, in units of 2^20 bytes.
    #[schema(minimum = 1)]
    pub memory_mb: u32,
    /// The CPU that the pod may burst to.
    pub cpu_limit: Option<Cpu>,
    /// The memory that the pod may burst to, in units of 2^20 bytes.
    pub memory_limit_mb: Option<u32>,
    /// Sets the CPU and memory limits to this multiple of their requests, unless a limit is given.
    pub burst_factor: Option<BurstFactor>,
    /// What the bundle can be used for. It must include `workload` to run workloads.
    pub use_cases: Vec<String>,
    /// The number of GPUs. Defaults to 1 if the bundle has a GPU maker, type label or resource
    /// name, and otherwise to 0.
    pub gpu_count: Option<u32>,
    pub gpu_maker: Option<String>,
    /// The GPU memory, in units of 2^20 bytes.
    pub gpu_memory_mb: Option<u32>,
    /// Selects the GPU nodes, through the `nodeGroups` setting.
    pub gpu_type_label: Option<String>,
    /// The Kubernetes resource that is requested; `nvidia.com/gpu` by default.
    pub gpu_resource_name: Option<String>,
    /// Further resources for the primary container, such as RDMA devices or huge pages.
    #[serde(default, skip_serializing_if = "Amounts::is_empty")]
    #[schema(value_type = HashMap<String, String>)]
    pub extra_resources: Amounts,
    /// Whether workloads that name neither a bundle nor an allocation get this bundle.
    #[serde(default)]
    pub is_default: bool,
    #[serde(default)]
    pub source: BundleSource,
}

/// Where a bundle is defined. Ignored on input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum BundleSource {
    BuiltIn,
    #[default]
    Api,
    #[serde(rename = "LRS_CPU_CONTAINER_SIZES")]
    CpuVariable,
    #[serde(rename = "LRS_GPU_CONTAINER_SIZES")]
    GpuVariable,
}

impl BundleSource {
    pub fn variable(self) -> Option<&'static str> {
        match self {
            Self::BuiltIn | Self::Api => None,
            Self::CpuVariable => Some("LRS_CPU_CONTAINER_SIZES"),
            Self::GpuVariable => Some("LRS_GPU_CONTAINER_SIZES"),
        }
    }
}

/// A bundle, as users see it.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ResourceBundle {
    pub id: String,
    pub name: Name,
    /// The admin's description, or else a summary of the bundle's size.
    pub description: String,
    pub cpu_count: Cpu,
    pub memory_bytes: Memory,
    /// The CPU that the pod may burst to. It equals `cpuCount` if the bundle does not burst.
    pub cpu_limit: Cpu,
    /// The memory that the pod may burst to. It equals `memoryBytes` if the bundle does not burst.
    pub memory_limit_bytes: Memory,
    pub has_gpu: bool,
    pub gpu_count: u32,
    pub gpu_maker: Option<String>,
    pub gpu_memory_bytes: Memory,
    /// Further resources that each replica gets, in Kubernetes' notation.
    #[serde(default, skip_serializing_if = "Amounts::is_empty")]
    #[schema(value_type = HashMap<String, String>)]
    pub extra_resources: Amounts,
    pub use_cases: Vec<String>,
    pub is_default: bool,
    /// Always false: a removed bundle is not listed.
    pub is_deleted: bool,
}

impl Bundle {
    pub fn resources(&self) -> Resources {
        let speaks_of_gpus = self.source == BundleSource::GpuVariable
            || self.gpu_type_label.is_some()
            || self.gpu_resource_name.is_some()
            || self.gpu_maker.is_some();
        Resources {
            cpu: self.cpu_count,
            memory: Memory::from_mebibytes(self.memory_mb),
            gpus: self.gpu_count.unwrap_or(speaks_of_gpus.into()),
        }
    }

    /// Returns the limits of the whole pod.
    pub fn ceilings(&self) -> Resources {
        let size = self.resources();
        Resources {
            cpu: self
                .cpu_limit
                .or(self.burst_factor.map(|factor| factor.of(size.cpu.into()).to()))
                .unwrap_or(size.cpu),
            memory: self
                .memory_limit_mb
                .map(Memory::from_mebibytes)
                .or(self.burst_factor.map(|factor| factor.of(size.memory.into()).to()))
                .unwrap_or(size.memory),
            gpus: size.gpus,
        }
    }

    pub fn gpu_memory(&self) -> Memory {
        Memory::from_mebibytes(self.gpu_memory_mb.unwrap_or(0))
    }

    pub fn gpu_resource(&self) -> &str {
        self.gpu_resource_name.as_deref().unwrap_or(DEFAULT_GPU_RESOURCE)
    }

    pub fn serves(&self, use_case: &str) -> bool {
        self.use_cases.iter().any(|own| own == use_case)
    }

    pub fn placement(&self, node_groups: &NodeGroups) -> Result<Placement, String> {
        let label = self.gpu_type_label.as_deref();
        node_groups.placement(label).ok_or_else(|| {
            let shown = Quoted(label.unwrap_or_default());
            format!("the nodeGroups setting maps no nodes to the GPU type {shown}")
        })
    }

    pub fn revision(&self) -> Revision {
        Revision::of_content(self)
    }

    /// Gives the bundle to store in place of `present`. A new id must be easy to type in a shell and a URL,
    /// but an existing one stays usable. A built-in description names the size, so it goes when that changes.
    pub fn replacing(mut self, present: Option<&Self>) -> Result<Self, Fault> {
        match present {
            None if !is_label_value(&self.id) => {
                let message = format!(
                    "is {}; it must have at most 63 letters, digits, dots, dashes and underscores, \
                     and begin and end with a letter or a digit",
                    Quoted(&self.id)
                );
                return Err(Fault::invalid(Path::of("id"), message));
            }
            Some(present) if present.resources() != self.resources() => {
                let outdated = catalog::describe(present.cpu_count, present.memory_mb);
                self.description.take_if(|description| description.as_str() == outdated);
            }
            _ => {}
        }
        Ok(self)
    }

    pub fn check(&self, at: &Path, node_groups: &NodeGroups, faults: &mut Faults) {
        if self.id.is_empty() {
            faults.missing(at.field("id"), "is required");
        } else if self.id.len() > MAX_ID_BYTES
            || self.id.contains(|c: char| c.is_control() || c == '/')
        {
            let rule =
                format!("must have at most {MAX_ID_BYTES} bytes, and no / or control character");
            faults.invalid(at.field("id"), rule);
        }
        if self.cpu_count == Cpu::default() {
            faults.invalid(at.field("cpu_count"), "must be more than 0");
        }
        faults.within(at.field("memory_mb"), self.memory_mb, 1..=MAX_MEBIBYTES);
        if let Some(limit) = self.cpu_limit.filter(|limit| *limit < self.cpu_count) {
            faults.invalid(
                at.field("cpu_limit"),
                format!("is {limit}, below the cpu_count of {}", self.cpu_count),
            );
        }
        if let Some(limit) = self.memory_limit_mb {
            faults.within(at.field("memory_limit_mb"), limit, self.memory_mb..=MAX_MEBIBYTES);
        }
        faults.within(
            at.field("gpu_memory_mb"),
            self.gpu_memory_mb.unwrap_or(0),
            0..=MAX_MEBIBYTES,
        );
        faults.within(at.field("gpu_count"), self.gpu_count.unwrap_or(0), 0..=MAX_GPUS);
        let resource = self.gpu_resource();
        if !is_extended_resource(resource) {
            let message =
                format!("is {}; it must look like {DEFAULT_GPU_RESOURCE}", Quoted(resource));
            faults.invalid(at.field("gpu_resource_name"), message);
        }
        for (name, amount) in &self.extra_resources {
            let at = at.field("extra_resources").field(name);
            if !(is_extended_resource(name) || name.is_huge_pages()) || **name == *resource {
                faults.invalid(at, "must be huge pages, or a device other than the bundle's GPU");
            } else if !amount.is_whole() || *amount == Amount::ZERO {
                faults.invalid(at, format!("is {amount}; it must be a whole number above 0"));
            }
        }
        if let Err(cause) = self.placement(node_groups) {
            faults.push(Fault::not_found(at.field("gpu_type_label"), cause));
        }
    }
}

fn is_extended_resource(name: &str) -> bool {
    is_qualified_name(name) && name.contains('/') && !name.contains("kubernetes.io/")
}

impl From<&Bundle> for ResourceBundle {
    fn from(bundle: &Bundle) -> Self {
        let Resources { cpu, memory, gpus } = bundle.resources();
        Self {
            id: bundle.id.clone(),
            name: bundle.name.clone(),
            // The vendor's Python client fails on a null or empty description.
            description: match bundle.description.as_ref().map(Description::as_str) {
                None | Some("") => bundle.resources().to_string(),
                Some(given) => given.into(),
            },
            cpu_count: cpu,
            memory_bytes: memory,
            cpu_limit: bundle.ceilings().cpu,
            memory_limit_bytes: bundle.ceilings().memory,
            has_gpu: gpus > 0,
            gpu_count: gpus,
            gpu_maker: bundle.gpu_maker.clone(),
            gpu_memory_bytes: bundle.gpu_memory(),
            extra_resources: bundle.extra_resources.clone(),
            use_cases: bundle.use_cases.clone(),
            is_default: bundle.is_default,
            is_deleted: false,
        }
    }
}

impl From<&Bundle> for ResolvedBundle {
    fn from(bundle: &Bundle) -> Self {
        let Resources { cpu, memory, gpus } = bundle.resources();
        Self {
            id: bundle.id.clone(),
            cpu_count: cpu,
            memory_bytes: memory,
            gpu_count: gpus,
            gpu_maker: bundle.gpu_maker.clone(),
            gpu_type_label: bundle.gpu_type_label.clone(),
        }
    }
}
