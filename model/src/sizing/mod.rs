//! The one place where a bundle, allocations and defaults become what each container gets.

use std::{fmt, iter::Sum};

use serde::{Deserialize, Serialize};

use crate::{
    artifact::{Container, ContainerGroup},
    bundle::{Bundle, Catalog, WORKLOAD_USE_CASE},
    fault::{Fault, Path},
    quantity::{Cpu, Memory},
    runtime::{GroupRuntime, ResourceAllocation},
    text::Quoted,
};

/// What a container gets where nothing says otherwise.
const DEFAULT_PRIMARY: Resources =
    Resources { cpu: Cpu::from_millicores(500), memory: Memory::from_mebibytes(512), gpus: 0 };
const DEFAULT_SIDECAR: Resources =
    Resources { cpu: Cpu::from_millicores(100), memory: Memory::from_mebibytes(128), gpus: 0 };

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resources {
    pub cpu: Cpu,
    pub memory: Memory,
    pub gpus: u32,
}

impl Resources {
    pub fn fits_in(self, room: Self) -> bool {
        self.cpu <= room.cpu && self.memory <= room.memory && self.gpus <= room.gpus
    }

    /// What remains after `used`, if that leaves some CPU and some memory.
    fn remainder(self, used: Self) -> Option<Self> {
        let some_left = |have: u64, used| have.checked_sub(used).filter(|left| *left > 0);
        Some(Self {
            cpu: Cpu::from_millicores(some_left(self.cpu.millicores(), used.cpu.millicores())?),
            memory: Memory::from_bytes(some_left(self.memory.bytes(), used.memory.bytes())?),
            gpus: self.gpus.checked_sub(used.gpus)?,
        })
    }

    /// These resources, but no more than one of `parts` even shares of `whole`.
    fn at_most_a_share(self, whole: Self, parts: usize) -> Self {
        let share = |amount: u64| (amount / parts.max(1) as u64).max(1);
        Self {
            cpu: self.cpu.min(Cpu::from_millicores(share(whole.cpu.millicores()))),
            memory: self.memory.min(Memory::from_bytes(share(whole.memory.bytes()))),
            ..self
        }
    }

    fn overridden_by(self, allocation: ResourceAllocation) -> Self {
        Self {
            cpu: allocation.cpu.filter(|cpu| cpu.millicores() > 0).unwrap_or(self.cpu),
            memory: allocation.memory.filter(|memory| memory.bytes() > 0).unwrap_or(self.memory),
            gpus: allocation.gpu.unwrap_or(self.gpus),
        }
    }
}

impl Sum for Resources {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            cpu: Cpu::from_millicores(sum.cpu.millicores().saturating_add(part.cpu.millicores())),
            memory: Memory::from_bytes(sum.memory.bytes().saturating_add(part.memory.bytes())),
            gpus: sum.gpus.saturating_add(part.gpus),
        })
    }
}

impl fmt::Display for Resources {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} CPU, {} of memory", self.cpu, self.memory)?;
        match self.gpus {
            0 => Ok(()),
            gpus => write!(f, ", {gpus} GPU"),
        }
    }
}

#[derive(Debug)]
pub struct Sizing<'a> {
    /// In the order of the group's containers.
    pub containers: Vec<Resources>,
    /// The bundle that sized the pod or, failing that, the smallest that holds it.
    pub bundle: Option<&'a Bundle>,
}

/// Sizes the pod once for each bundle that the runtime names, or just once. `at` is where `runtime`
/// stands in the request.
pub fn alternatives<'a>(
    at: &Path,
    group: &ContainerGroup,
    runtime: &GroupRuntime,
    catalog: &'a Catalog,
) -> Result<Vec<Sizing<'a>>, Fault> {
    let allocated: Vec<_> = group
        .containers
        .iter()
        .map(|each| (each, runtime.allocation_for(each.name.as_ref())))
        .collect();
    let says_nothing = allocated.iter().all(|(_, given)| *given == ResourceAllocation::default());
    let default = || catalog.for_workloads().find(|bundle| says_nothing && bundle.is_default);

    let mut bundles = named_bundles(at, runtime, catalog)?;
    if bundles.is_empty() {
        bundles.extend(default());
    }
    if bundles.is_empty() {
        let sizing = add_up(&allocated, catalog)
            .map_err(|cause| Fault::invalid(at.field("containers"), cause))?;
        return Ok(vec![sizing]);
    }
    let sized = bundles.into_iter().enumerate().map(|(index, bundle)| {
        divide(bundle, &allocated)
            .map_err(|cause| Fault::invalid(at.field("resourceBundles").index(index), cause))
    });
    sized.collect()
}

type Allocated<'a> = [(&'a Container, ResourceAllocation)];

/// All of them must be usable.
fn named_bundles<'a>(
    at: &Path,
    runtime: &GroupRuntime,
    catalog: &'a Catalog,
) -> Result<Vec<&'a Bundle>, Fault> {
    let mut bundles = Vec::new();
    for (index, id) in runtime.resource_bundles.iter().enumerate() {
        let at = || at.field("resourceBundles").index(index);
        let shown = Quoted(id);
        let bundle = catalog.get(id).ok_or_else(|| {
            Fault::not_found(
                at(),
                format!("there is no bundle {shown}; see /mlops/compute/bundles"),
            )
        })?;
        if !bundle.serves(WORKLOAD_USE_CASE) {
            let message = format!("the bundle {shown} lacks the use case {WORKLOAD_USE_CASE:?}");
            return Err(Fault::invalid(at(), message));
        }
        bundles.push(bundle);
    }
    Ok(bundles)
}

/// Sidecars take their allocations, and the primary the rest.
fn divide<'a>(bundle: &'a Bundle, allocated: &Allocated) -> Result<Sizing<'a>, String> {
    let (whole, shown) = (bundle.resources(), Quoted(&bundle.id));
    let (gpus, gpu_memory) = gpu_needs(allocated);
    if gpus > whole.gpus || !has_gpu_memory(bundle, gpu_memory) {
        return Err(format!(
            "the bundle {shown} has {} GPU with {} of GPU memory; the containers ask for {gpus} with {gpu_memory}",
            whole.gpus,
            bundle.gpu_memory()
        ));
    }
    let unsized_sidecar = DEFAULT_SIDECAR.at_most_a_share(whole, allocated.len());
    let sidecars: Vec<_> = allocated
        .iter()
        .map(|(container, given)| {
            (!container.primary).then(|| unsized_sidecar.overridden_by(*given))
        })
        .collect();
    let taken: Resources = sidecars.iter().flatten().copied().sum();
    let primary = whole.remainder(taken).ok_or_else(|| {
        format!("the bundle {shown} has {whole}; the sidecars take {taken} and leave the primary container too little")
    })?;
    let containers = sidecars.into_iter().map(|sidecar| sidecar.unwrap_or(primary)).collect();
    Ok(Sizing { containers, bundle: Some(bundle) })
}

/// Every container takes its allocation.
fn add_up<'a>(allocated: &Allocated, catalog: &'a Catalog) -> Result<Sizing<'a>, String> {
    let size_of = |(container, given): &(&Container, ResourceAllocation)| {
        if container.primary { DEFAULT_PRIMARY } else { DEFAULT_SIDECAR }.overridden_by(*given)
    };
    let containers: Vec<_> = allocated.iter().map(size_of).collect();
    let pod: Resources = containers.iter().copied().sum();
    let (gpus, gpu_memory) = gpu_needs(allocated);
    if gpus == 0 && gpu_memory.bytes() > 0 {
        return Err("gpuMemory needs a gpu count beside it, or a named bundle".into());
    }
    let bundle = catalog.for_workloads().find(|bundle| {
        let room = bundle.resources();
        pod.fits_in(room) && (room.gpus > 0) == (gpus > 0) && has_gpu_memory(bundle, gpu_memory)
    });
    // Only a bundle says which resource a GPU is, and which nodes have it.
    if bundle.is_none() && gpus > 0 {
        return Err(format!("no GPU bundle holds {pod}; see /mlops/compute/bundles"));
    }
    Ok(Sizing { containers, bundle })
}

fn gpu_needs(allocated: &Allocated) -> (u32, Memory) {
    let gpus = allocated.iter().filter_map(|(_, given)| given.gpu).fold(0, u32::saturating_add);
    let memory = allocated.iter().filter_map(|(_, given)| given.gpu_memory).max();
    (gpus, memory.unwrap_or_default())
}

/// A GPU bundle that states no memory is not held against the request.
fn has_gpu_memory(bundle: &Bundle, wanted: Memory) -> bool {
    let is_unstated = bundle.gpu_memory_mb.is_none() && bundle.resources().gpus > 0;
    is_unstated || wanted <= bundle.gpu_memory()
}

#[cfg(test)]
mod tests;
