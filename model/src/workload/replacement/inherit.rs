//! Fills in a new runtime from the current one. Omitting a field must not reset it, because a
//! caller may send only what changes, or may not know Berth's extension fields.

use crate::{
    artifact::Artifact,
    primitives::text::Name,
    runtime::{GroupRuntime, ResourceAllocation, Runtime},
    workload::proton::FrozenProton,
};

pub(super) struct Inherited {
    pub runtime: Runtime,
    /// The containers that were copied from the current runtime, and not named in the request.
    added: Vec<Name>,
    /// The name of the current primary container.
    primary: Option<Name>,
}

pub(super) fn inherit_runtime(
    current: &FrozenProton,
    artifact: &Artifact,
    mut runtime: Runtime,
) -> Inherited {
    if runtime.container_groups.is_empty() {
        runtime.container_groups =
            artifact.spec.container_groups.iter().map(|group| runtime.group_for(group)).collect();
    }
    runtime.startup_timeout_seconds =
        runtime.startup_timeout_seconds.or(current.runtime.startup_timeout_seconds);
    runtime.routing = runtime.routing.take().or_else(|| current.runtime.routing.clone());
    runtime.inherit_enclave(&current.runtime);
    let mut added = Vec::new();
    for (group, present) in
        runtime.container_groups.iter_mut().zip(&current.runtime.container_groups)
    {
        keep_count(group, present);
        added.extend(keep_size(group, present));
        keep_own_fields(group, present);
    }
    let primary = current.spec.primary().and_then(|primary| primary.name.clone());
    Inherited { runtime, added, primary }
}

impl Inherited {
    /// Adapts the inherited sizes to a new artifact. A renamed primary container keeps its size,
    /// and the sizes of removed sidecars are dropped.
    pub fn renamed_for(mut self, artifact: &Artifact) -> Runtime {
        let exists =
            |name: &Name| artifact.spec.containers().any(|each| each.name.as_ref() == Some(name));
        let new_primary = artifact.spec.containers().find(|each| each.primary);
        for group in &mut self.runtime.container_groups {
            group.containers.retain_mut(|entry| {
                if exists(&entry.name) || !self.added.contains(&entry.name) {
                    return true;
                }
                let was_primary = self.primary.as_ref() == Some(&entry.name);
                // An unnamed primary container cannot be sized. Keeping the old name makes
                // validation refuse the request.
                if let Some(name) =
                    new_primary.and_then(|each| each.name.clone()).filter(|_| was_primary)
                {
                    entry.name = name;
                }
                was_primary
            });
        }
        self.runtime
    }
}

/// Inherits a fixed replica count. Autoscaling is not inherited, because the vendor's clients turn
/// it off by omitting it.
fn keep_count(group: &mut GroupRuntime, present: &GroupRuntime) {
    if group.replica_count.is_none() && group.autoscaling.is_none() {
        group.replica_count = present.replica_count;
    }
}

/// Inherits the current sizes, unless the group names a bundle or any request. Returns the
/// containers that it added to the group.
fn keep_size(group: &mut GroupRuntime, present: &GroupRuntime) -> Vec<Name> {
    let mut allocations = group.containers.iter().filter_map(|each| each.resource_allocation);
    if !group.resource_bundles.is_empty() || allocations.any(ResourceAllocation::has_request) {
        return Vec::new();
    }
    group.resource_bundles.clone_from(&present.resource_bundles);
    let mut added = Vec::new();
    for earlier in &present.containers {
        match group.containers.iter_mut().find(|each| each.name == earlier.name) {
            Some(listed) => {
                let given = listed.resource_allocation;
                let kept =
                    earlier.resource_allocation.map(|it| it.bursting_as(given.unwrap_or_default()));
                listed.resource_allocation = kept.or(given);
            }
            None => {
                added.push(earlier.name.clone());
                group.containers.push(earlier.clone());
            }
        }
    }
    added
}

fn keep_own_fields(group: &mut GroupRuntime, present: &GroupRuntime) {
    if let Some((given, present)) = group.autoscaling.as_mut().zip(present.autoscaling.as_ref()) {
        given.inherit(present);
    }
    group.shared_memory = group.shared_memory.or(present.shared_memory);
    group.scratch_space = group.scratch_space.or(present.scratch_space);
    group.volumes = group.volumes.take().or_else(|| present.volumes.clone());
    for container in &mut group.containers {
        let given = container.resource_allocation.unwrap_or_default();
        if let Some((_, earlier)) = present.allocation_for(Some(&container.name))
            && !given.has_ceiling()
            && given.qos.is_none()
        {
            container.resource_allocation = Some(given.bursting_as(earlier));
        }
    }
}
