//! What a replacement's new proton will be.

use crate::{
    artifact::Artifact,
    fault::Faults,
    limits::{Limit, Limits},
    proton::{Frozen, Offer, ProtonSpec, Terms, freeze},
    runtime::{GroupRuntime, MAX_REPLICAS, Runtime},
    sizing::Sources,
};

#[derive(Debug)]
pub struct Candidate {
    pub frozen: Frozen,
    /// The count that was asked for, if it had to be lowered.
    pub capped_from: Option<u32>,
}

impl Candidate {
    /// For `POST .../replacement`, which reads the artifact afresh and caps the count.
    pub fn for_artifact(
        current: &Frozen,
        artifact: &Artifact,
        runtime: Option<Runtime>,
        offer: Offer,
        terms: &Terms,
        limits: Limits,
    ) -> Result<Self, Faults> {
        let runtime = runtime.map_or_else(
            || current.runtime.clone(),
            |runtime| inheriting(current, artifact, runtime),
        );
        let frozen = freeze(
            artifact.kind,
            &artifact.spec,
            &artifact.image_pull_credential_ids,
            runtime,
            offer,
            terms,
        )?;
        let requested = frozen.spec.replica_count;
        Ok(match limits.max_workload_replicas.map(Limit::get).filter(|limit| requested > *limit) {
            Some(limit) => Self { frozen: frozen.with_count(limit), capped_from: Some(requested) },
            None => Self { frozen, capped_from: None },
        })
    }

    /// For `PATCH .../settings`. A change of the count alone keeps the frozen spec, so that it restarts
    /// no pod even if the draft or the bundle has been edited since.
    pub fn for_settings(
        current: &Frozen,
        artifact: &Artifact,
        runtime: Runtime,
        offer: Offer,
        terms: &Terms,
    ) -> Result<Self, Faults> {
        let mut runtime = inheriting(current, artifact, runtime);
        for (group, present) in
            runtime.container_groups.iter_mut().zip(&current.runtime.container_groups)
        {
            group.resolved_bundle.clone_from(&present.resolved_bundle);
            group.resolved_resources.clone_from(&present.resolved_resources);
        }
        let count = runtime.container_groups.first().and_then(|group| group.replica_count);
        let rescaled = count
            .filter(|count| {
                *count != current.spec.replica_count && (1..=MAX_REPLICAS).contains(count)
            })
            .map(|count| current.clone().with_count(count))
            .filter(|rescaled| rescaled.runtime == runtime);
        let refrozen = || {
            freeze(
                artifact.kind,
                &artifact.spec,
                &artifact.image_pull_credential_ids,
                runtime.clone(),
                offer,
                terms,
            )
        };
        Ok(Self { frozen: rescaled.map_or_else(refrozen, Ok)?, capped_from: None })
    }

    /// Whether it differs from `current` in its count and nothing else, and so can take over its pods.
    /// One that differs in nothing is how people restart their pods.
    pub fn only_rescales(&self, current: &ProtonSpec) -> bool {
        let spec = &self.frozen.spec;
        spec.replica_count != current.replica_count && pod_of(spec) == pod_of(current)
    }
}

/// Without what makes no difference to a pod.
fn pod_of(spec: &ProtonSpec) -> ProtonSpec {
    let mut spec = ProtonSpec { replica_count: 1, ..spec.clone() };
    for container in spec.sizes.iter_mut().flat_map(|size| &mut size.resolved.containers) {
        container.sources = Sources::default();
    }
    spec
}

/// A client that does not know Berth's own fields must not erase them.
fn inheriting(current: &Frozen, artifact: &Artifact, mut runtime: Runtime) -> Runtime {
    if runtime.container_groups.is_empty() {
        runtime.container_groups =
            artifact.spec.container_groups.iter().map(|group| runtime.group_for(group)).collect();
    }
    runtime.startup_timeout_seconds =
        runtime.startup_timeout_seconds.or(current.runtime.startup_timeout_seconds);
    for (group, present) in
        runtime.container_groups.iter_mut().zip(&current.runtime.container_groups)
    {
        inherit_group(group, present);
    }
    runtime
}

fn inherit_group(group: &mut GroupRuntime, present: &GroupRuntime) {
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

impl Frozen {
    fn with_count(mut self, count: u32) -> Self {
        self.spec.replica_count = count;
        self.runtime
            .container_groups
            .iter_mut()
            .for_each(|group| group.replica_count = Some(count));
        self
    }
}
