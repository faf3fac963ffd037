//! The result of sizing, as the API shows it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    admission::{
        budget::{Amounts, Requirements},
        queueing::{Amount, ResourceName},
    },
    primitives::{
        quantity::{Cpu, Memory},
        text::Name,
    },
};

/// Added to the storage limit, because that limit also covers logs, the home folder and containers'
/// writable layers.
const DISK_OVERHEAD: Memory = Memory::from_mebibytes(256);

/// A container's quality of service. With `guaranteed`, limits equal requests; this is the default
/// unless a limit is given. With `burstable` and no limit, the container gets the namespace's
/// default limits, or no limits if an admin allows that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Qos {
    #[default]
    Guaranteed,
    Burstable,
}

/// The effective requests and limits of a replica.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ResolvedResources {
    /// One entry for each of the artifact's containers, in the same order.
    pub containers: Vec<ResolvedContainer>,
    /// The size of `/dev/shm`. Null if the node's default applies.
    pub shared_memory: Option<Memory>,
    pub scratch_space: Option<Memory>,
}

/// One container's requests and limits, and where each came from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ResolvedContainer {
    pub name: Option<Name>,
    pub primary: bool,
    pub qos: Qos,
    pub cpu: Cpu,
    /// The CPU limit. Null means unlimited.
    pub cpu_limit: Option<Cpu>,
    pub memory: Memory,
    /// The memory limit. Null means unlimited.
    pub memory_limit: Option<Memory>,
    pub gpu: u32,
    pub sources: ValueSources,
}

/// Where each of a container's requests and limits came from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
#[schema(as = FigureSources)]
pub struct ValueSources {
    pub cpu: ValueSource,
    pub cpu_limit: ValueSource,
    pub memory: ValueSource,
    pub memory_limit: ValueSource,
    pub gpu: ValueSource,
}

/// Where a request or a limit came from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
#[schema(as = FigureSource)]
pub struct ValueSource {
    pub kind: ValueSourceKind,
    /// The name of the bundle, preset or LimitRange.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

/// The kind of source. `allocation` is the runtime's own `resourceAllocation`, and `request` means
/// that a limit was set equal to its request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = FigureSourceKind)]
pub enum ValueSourceKind {
    Allocation,
    Preset,
    Bundle,
    LimitRange,
    #[default]
    Default,
    Request,
}

impl ValueSourceKind {
    pub(super) fn named(self, name: &str) -> ValueSource {
        ValueSource { kind: self, name: Some(name.into()) }
    }
}

impl From<ValueSourceKind> for ValueSource {
    fn from(kind: ValueSourceKind) -> Self {
        Self { kind, name: None }
    }
}

impl ResolvedResources {
    /// Converts to Kubernetes requests and limits. Scratch space and `extras` go to the primary
    /// container.
    pub(crate) fn requirements(
        &self,
        gpu_resource: Option<&str>,
        extras: &Amounts,
    ) -> Vec<Requirements> {
        let amounts = |listed: &[(&str, Option<Amount>)]| {
            listed
                .iter()
                .filter_map(|(name, amount)| Some((name.to_string().try_into().ok()?, (*amount)?)))
                .collect()
        };
        let of = |container: &ResolvedContainer| {
            let gpus = (
                gpu_resource.unwrap_or_default(),
                (container.gpu > 0).then(|| Amount::whole(container.gpu.into())),
            );
            let scratch = self.scratch_space.filter(|_| container.primary);
            Requirements {
                requests: amounts(&[
                    (ResourceName::CPU, Some(container.cpu.into())),
                    (ResourceName::MEMORY, Some(container.memory.into())),
                    (ResourceName::STORAGE, scratch.map(Into::into)),
                    gpus,
                ]),
                limits: amounts(&[
                    (ResourceName::CPU, container.cpu_limit.map(Into::into)),
                    (ResourceName::MEMORY, container.memory_limit.map(Into::into)),
                    (
                        ResourceName::STORAGE,
                        scratch.map(|size| Amount::from(size) + DISK_OVERHEAD.into()),
                    ),
                    gpus,
                ]),
            }
        };
        let extras = Requirements { requests: extras.clone(), limits: extras.clone() };
        let with_extras = |container: &ResolvedContainer| match container.primary {
            true => of(container).plus(&extras),
            false => of(container),
        };
        self.containers.iter().map(with_extras).collect()
    }
}
