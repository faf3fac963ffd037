//! Works out the update that `berth apply` makes from a workload's manifest.
//!
//! No field of a manifest may be skipped silently. `WorkloadInput::patch` and this file therefore destructure the
//! inputs without `..`, so a new field does not compile until it is handled. The blocks inside are merged key by key.

use berth_model::{
    api::fault::{Fault, Faults, Path},
    artifact::{Artifact, ArtifactInput},
    decode::{self, Dialect},
    primitives::id::ArtifactId,
    runtime::Runtime,
    workload::{ArtifactChoice, Workload, WorkloadInput},
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{NextArtifact, Update, copy_of, differences};
use crate::{Result, api::Received};

impl Update {
    /// What the manifest leaves out stays as it is. An artifact's spec is taken whole.
    pub async fn from_manifest(
        workload: Received<Workload>,
        input: &WorkloadInput,
        read_artifact: impl AsyncFnOnce(ArtifactId) -> Result<Artifact>,
    ) -> Result<Self> {
        let WorkloadInput {
            artifact_id, artifact: inline_artifact, runtime, presets, body, ..
        } = input;
        let is_given = |field: &str| !body[field].is_null();

        if is_given("presets") && *presets != workload.presets {
            let message = "apply only when a workload is created. Delete it first, or set their fields in its runtime.";
            return Err(Fault::invalid(Path::of("presets"), message).into());
        }
        // This refuses what a merge would drop, such as a second container group.
        Faults::collect(|faults| runtime.check(&Path::of("runtime"), faults))?;

        let mut update = Self::of(workload);
        update.merge_runtime(runtime, &body["runtime"])?;
        let (present, patch) = (json!(update.workload), json!(input.patch()));
        for (field, value) in patch.as_object().into_iter().flatten() {
            if !value.is_null() {
                update.patch_field(field, &present[field], value);
            }
        }
        // The typed block cannot tell an omitted field from a default, so the body is merged instead.
        update.set_scheduling(merged(&update.workload.scheduling, &body["scheduling"])?);
        if artifact_id.is_some() || inline_artifact.is_some() {
            match input.artifact_choice()? {
                ArtifactChoice::Existing(id) => update.set_artifact(id),
                ArtifactChoice::Inline(next) => {
                    let present = read_artifact(update.workload.artifact_id).await?;
                    update.set_inline_artifact(&present, next, &body["artifact"])?
                }
            }
        }
        Ok(update)
    }

    /// `given` is the JSON that `input` was read from.
    fn merge_runtime(&mut self, input: &Runtime, given: &Value) -> Result<(), Fault> {
        let present = &self.workload.runtime;
        let mut runtime = merged(present, given)?;
        runtime.enclave_selection_policy = input.enclave_selection_policy;
        runtime.enclaves.clone_from(&input.enclaves);
        runtime.inherit_enclave(present);
        if let Some(job) = &present.job {
            runtime.job = Some(merged(job, &given["job"])?);
        }
        runtime.container_groups.clone_from(&present.container_groups);
        for (group, wanted) in runtime.container_groups.iter_mut().zip(&input.container_groups) {
            let mut next = merged(group, &given["containerGroups"][0])?;
            // A fixed count and autoscaling exclude each other, so giving one removes the other.
            match &wanted.autoscaling {
                Some(autoscaling) if autoscaling.enabled => next.replica_count = None,
                None if wanted.replica_count.is_some() => {
                    next.autoscaling.take_if(|autoscaling| autoscaling.enabled);
                }
                _ => {}
            }
            // The server works these out, and ignores them on input.
            next.resolved_bundle = group.resolved_bundle.take();
            next.resolved_resources = group.resolved_resources.take();
            *group = next;
        }
        self.runtime = runtime;
        Ok(())
    }

    /// A difference makes a new artifact, so that a failed rollout leaves the running one as it was.
    fn set_inline_artifact(
        &mut self,
        present: &Artifact,
        input: &ArtifactInput,
        given: &Value,
    ) -> Result<(), Fault> {
        let ArtifactInput {
            name,
            description,
            kind,
            status,
            artifact_repository_id,
            spec,
            image_pull_credential_ids,
        } = input.clone();
        let is_given = |field: &str| !given[field].is_null();
        if is_given("status") && status != present.status {
            let (wanted, actual) = (json!(status), json!(present.status));
            let message = format!(
                "is {wanted}, but the workload's artifact is {actual}, and a rollout cannot change that. Remove this field, or promote the workload to lock its artifact."
            );
            return Err(Fault::invalid(Path::of("artifact").field("status"), message));
        }

        // The vendor's `storage` is read but never written, so it would be lost on the way to the server.
        if !given["spec"]["storage"].is_null() {
            let at = Path::of("artifact").field("spec").field("storage");
            return Err(Fault::invalid(at, "is not supported: Berth provisions no volumes"));
        }

        let before = copy_of(present);
        let mut after = ArtifactInput {
            name,
            description: if is_given("description") {
                description
            } else {
                before.description.clone()
            },
            kind: if is_given("type") { kind } else { before.kind },
            status: before.status,
            artifact_repository_id: artifact_repository_id.or(before.artifact_repository_id),
            spec,
            image_pull_credential_ids: Some(image_pull_credential_ids.unwrap_or_default()),
        };
        // The server ignores this copy of the artifact's type.
        after.spec.kind = before.spec.kind;
        let changes = differences("artifact", &before, &after);
        if !changes.is_empty() {
            self.changes.extend(changes);
            self.artifact = Some(NextArtifact::New(Box::new(after)));
        }
        Ok(())
    }
}

/// Returns `present` with each field that `given` sets to something other than null.
fn merged<T: Serialize + DeserializeOwned>(present: &T, given: &Value) -> Result<T, Fault> {
    let mut merged = json!(present);
    if let Some((fields, given)) = merged.as_object_mut().zip(given.as_object()) {
        fields.extend(given.clone().into_iter().filter(|(_, value)| !value.is_null()));
    }
    decode::from_value(&merged, Dialect::BODY)
}
