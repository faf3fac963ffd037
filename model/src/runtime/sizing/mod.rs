//! The one place where a bundle, allocations, presets and defaults become requests and limits.

mod container;
mod resolved;
mod resources;

use self::container::ContainerRequest;
pub use self::{container::Bursting, resolved::*, resources::Resources};
use crate::{
    admission::budget::{Policies, Requirements},
    api::fault::{Fault, Faults, Path},
    artifact::{Container, ContainerGroup},
    primitives::{quantity::Memory, text::Quoted},
    runtime::{
        GroupRuntime, ResourceAllocation,
        bundle::{Bundle, Catalog, WORKLOAD_USE_CASE},
        preset::Attribution,
    },
};

const SEE_BUNDLES: &str = "see `berth bundles` or /mlops/compute/bundles";

/// The inputs to sizing other than the runtime.
#[derive(Clone, Copy, Debug)]
pub struct SizingRules<'a> {
    pub catalog: &'a Catalog,
    pub bursting: Bursting,
    /// The namespace's ResourceQuotas and LimitRanges.
    pub policies: &'a Policies,
    pub attribution: &'a Attribution,
}

#[derive(Debug)]
pub struct Sizing<'a> {
    pub resolved: ResolvedResources,
    /// The sum of the containers' requests.
    pub pod: Resources,
    /// The bundle that sized the pod, or else the smallest bundle that fits it.
    pub bundle: Option<&'a Bundle>,
}

/// Sizes the pod once for each bundle that the runtime names, or once if it names none. `at` is the
/// path of `runtime` in the request.
pub fn alternatives<'a>(
    at: &Path,
    group: &ContainerGroup,
    runtime: &GroupRuntime,
    rules: SizingRules<'a>,
) -> Result<Vec<Sizing<'a>>, Faults> {
    let container_requests: Vec<_> = group
        .containers
        .iter()
        .map(|each| ContainerRequest::new(at, each, runtime, rules))
        .collect();
    let requests_no_size = container_requests.iter().all(ContainerRequest::requests_nothing);
    let default =
        || rules.catalog.for_workloads().find(|bundle| requests_no_size && bundle.is_default);

    let mut bundles = named_bundles(at, runtime, rules.catalog)?;
    if bundles.is_empty() {
        bundles.extend(default());
    }
    if bundles.is_empty() {
        let (requests, bundle) = add_up(&container_requests, rules.catalog)
            .map_err(|cause| Fault::invalid(at.field("containers"), cause))?;
        return Ok(vec![Sizing {
            bundle,
            ..resolve(at, runtime, &container_requests, &requests, None)?
        }]);
    }
    let sized = bundles.into_iter().enumerate().map(|(index, bundle)| {
        let requests = divide(bundle, &container_requests)
            .map_err(|cause| Fault::invalid(at.field("resourceBundles").index(index), cause))?;
        resolve(at, runtime, &container_requests, &requests, Some(bundle))
    });
    sized.collect()
}

/// Sizes the container that runs a build's steps.
pub fn of_builder(allocation: ResourceAllocation, disk: Memory) -> Result<Requirements, Faults> {
    let rules = SizingRules {
        catalog: &Catalog::new(Vec::new(), &Default::default()),
        bursting: Bursting::default(),
        policies: &Policies::default(),
        attribution: &Attribution::default(),
    };
    let container = Container { primary: true, ..Container::default() };
    let request = ContainerRequest::standalone(&container, allocation, rules);
    let requests = request.defaults().overridden_by(request.given);
    if requests.gpus > 0 {
        return Err(Fault::invalid(Path::of("gpu"), "is not allowed for builds").into());
    }
    let resolved = ResolvedResources {
        containers: vec![request.resolve(requests, None)?],
        shared_memory: None,
        scratch_space: Some(disk),
    };
    Ok(resolved.requirements(None, &Default::default()).pop().unwrap_or_default())
}

/// Looks up the runtime's bundles, and fails if any of them cannot be used.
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
            Fault::not_found(at(), format!("there is no bundle {shown}; {SEE_BUNDLES}"))
        })?;
        if !bundle.serves(WORKLOAD_USE_CASE) {
            let message = format!("the bundle {shown} lacks the use case {WORKLOAD_USE_CASE:?}");
            return Err(Fault::invalid(at(), message));
        }
        bundles.push(bundle);
    }
    Ok(bundles)
}

/// Divides a bundle among the containers. Sidecars get their allocations, and the primary container
/// gets the rest.
fn divide(
    bundle: &Bundle,
    container_requests: &[ContainerRequest],
) -> Result<Vec<Resources>, String> {
    let (whole, shown) = (bundle.resources(), Quoted(&bundle.id));
    let (gpus, gpu_memory) = gpu_needs(container_requests);
    if gpus > whole.gpus || !has_gpu_memory(bundle, gpu_memory) {
        return Err(format!(
            "the bundle {shown} has {} GPU with {} of GPU memory; the containers ask for {gpus} with {gpu_memory}",
            whole.gpus,
            bundle.gpu_memory()
        ));
    }
    let as_sidecar = |request: &ContainerRequest| {
        request
            .defaults()
            .at_most_a_share(whole, container_requests.len())
            .overridden_by(request.given)
    };
    let sidecars: Vec<_> = container_requests
        .iter()
        .map(|request| (!request.container.primary).then(|| as_sidecar(request)))
        .collect();
    let taken: Resources = sidecars.iter().flatten().copied().sum();
    let primary = whole.remainder(taken).ok_or_else(|| {
        format!("the bundle {shown} has {whole}; the sidecars take {taken} and leave the primary container too little")
    })?;
    Ok(sidecars.into_iter().map(|sidecar| sidecar.unwrap_or(primary)).collect())
}

/// Sizes a pod without a bundle, by giving each container its allocation. Also returns the smallest
/// bundle that fits the pod.
fn add_up<'a>(
    container_requests: &[ContainerRequest],
    catalog: &'a Catalog,
) -> Result<(Vec<Resources>, Option<&'a Bundle>), String> {
    let containers: Vec<_> = container_requests
        .iter()
        .map(|request| request.defaults().overridden_by(request.given))
        .collect();
    let pod: Resources = containers.iter().copied().sum();
    if !pod.fits_in(Resources::MAX_VALUE) {
        let Resources { cpu, memory, .. } = Resources::MAX_VALUE;
        return Err(format!("request {pod} together; the maximum is {cpu} CPU and {memory}"));
    }
    let (gpus, gpu_memory) = gpu_needs(container_requests);
    if gpus == 0 && gpu_memory.bytes() > 0 {
        return Err("gpuMemory needs a gpu count beside it, or a named bundle".into());
    }
    let bundle = catalog.for_workloads().find(|bundle| {
        let room = bundle.resources();
        pod.fits_in(room) && (room.gpus > 0) == (gpus > 0) && has_gpu_memory(bundle, gpu_memory)
    });
    // A pod with GPUs needs a bundle, which supplies the GPU's resource name and nodes.
    if bundle.is_none() && gpus > 0 {
        return Err(format!("no GPU bundle holds {pod}; {SEE_BUNDLES}"));
    }
    Ok((containers, bundle))
}

/// Adds the limits, shared memory and scratch space. `bundle` is the bundle that set the requests.
fn resolve<'a>(
    at: &Path,
    runtime: &GroupRuntime,
    container_requests: &[ContainerRequest],
    requests: &[Resources],
    bundle: Option<&'a Bundle>,
) -> Result<Sizing<'a>, Faults> {
    let containers = container_requests
        .iter()
        .zip(requests)
        .map(|(request, requests)| request.resolve(*requests, bundle));
    let containers = containers.collect::<Result<Vec<_>, _>>()?;
    let pod: Resources = requests.iter().copied().sum();

    // Shared memory is charged to the container that writes it, which is usually the primary.
    let room = containers.iter().find(|each| each.primary).and_then(|primary| primary.memory_limit);
    if let Some((size, room)) = runtime.shared_memory.zip(room).filter(|(size, room)| size > room) {
        let message = format!(
            "is {size}, but it counts toward the primary container's memory, which is limited \
             to {room}"
        );
        return Err(Fault::invalid(at.field("sharedMemory"), message).into());
    }
    let quarter = Memory::from_bytes(pod.memory.bytes() / 4);
    let fallback = (pod.gpus > 0).then(|| room.map_or(quarter, |room| quarter.min(room)));
    let unless_zero = |size: Option<Memory>| size.filter(|size| size.bytes() > 0);
    let resolved = ResolvedResources {
        containers,
        shared_memory: unless_zero(runtime.shared_memory.or(fallback)),
        scratch_space: unless_zero(runtime.scratch_space),
    };
    Ok(Sizing { resolved, pod, bundle })
}

fn gpu_needs(container_requests: &[ContainerRequest]) -> (u32, Memory) {
    let gpus = container_requests
        .iter()
        .filter_map(|request| request.given.gpu)
        .fold(0, u32::saturating_add);
    let memory = container_requests.iter().filter_map(|request| request.given.gpu_memory).max();
    (gpus, memory.unwrap_or_default())
}

/// Whether the bundle has enough GPU memory. A GPU bundle that does not state its memory always
/// passes.
fn has_gpu_memory(bundle: &Bundle, wanted: Memory) -> bool {
    let is_unstated = bundle.gpu_memory_mb.is_none() && bundle.resources().gpus > 0;
    is_unstated || wanted <= bundle.gpu_memory()
}

#[cfg(test)]
mod tests;
