//! Finds the artifact that a replacement names, and freezes its candidate.

use berth_lifecycle::WorkloadState;
use berth_model::{
    api::fault::{Fault, Path},
    artifact::{Artifact, ArtifactStatus, ArtifactType},
    identity::limits::Limits,
    workload::{
        proton::{FrozenProton, InstallPolicy},
        replacement::Candidate,
    },
};

use super::{ReplacementRequest, rollback};
use crate::{
    Error, Result, Transaction,
    access::caller::Caller,
    artifacts,
    workloads::{enclaves, rules},
};

pub(super) async fn resolve(
    tx: &mut Transaction,
    caller: &Caller,
    state: &WorkloadState,
    request: ReplacementRequest<'_>,
    install: InstallPolicy<'_>,
    limits: Limits,
) -> Result<(Artifact, Candidate)> {
    let active = &state.active;
    let current = FrozenProton { spec: (*active.spec).clone(), runtime: (*active.runtime).clone() };
    let running = artifacts::load_one(tx, caller, active.artifact).await?;
    let policy = &rules::load(tx, caller.organization).await?.policy;
    let (artifact, candidate) = match request {
        ReplacementRequest::Settings(input) => {
            let runtime = input.runtime.clone();
            let candidate = Candidate::for_settings(&current, &running, runtime, install, policy)?;
            // Freezing normally checks these, but a proton is not frozen again when only its count
            // changes.
            policy.grant(&candidate.frozen.spec.volumes)?;
            limits.allow_replicas(candidate.frozen.spec.max_replicas())?;
            (running, candidate)
        }
        ReplacementRequest::Rollback(input) => {
            rollback::resolve(
                tx,
                caller,
                (state.id, active.id),
                input.proton_id,
                (install, policy, limits),
            )
            .await?
        }
        ReplacementRequest::Artifact(input) => {
            let artifact = artifacts::load_named(tx, caller, input.artifact_id).await?;
            check_successor(&current, &running, &artifact)?;
            let runtime = input.runtime.clone();
            let candidate =
                Candidate::for_artifact(&current, &artifact, runtime, install, policy, limits)?;
            (artifact, candidate)
        }
    };
    if candidate.frozen.runtime.enclave() != current.runtime.enclave() {
        enclaves::check(tx, caller, &candidate.frozen.runtime).await?;
    }
    Ok((artifact, candidate))
}

fn check_successor(current: &FrozenProton, running: &Artifact, next: &Artifact) -> Result<()> {
    if next.kind == ArtifactType::Job {
        let message = "is a job, which cannot replace a service";
        return Err(Fault::invalid(Path::of("artifactId"), message).into());
    }
    if next.status != running.status {
        return Err(Error::Rule(
            "Both artifacts must be drafts, or both locked. Lock the new one, or promote the workload.".into(),
        ));
    }
    if next.id == running.id && next.status == ArtifactStatus::Locked && current.spec.is_of(next) {
        return Err(Error::Unprocessable(
            "The workload already runs this locked artifact. To change its runtime, use its settings.".into(),
        ));
    }
    Ok(())
}
