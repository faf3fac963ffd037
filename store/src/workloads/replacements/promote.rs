//! Promoting a workload: locking the draft that it runs.

use berth_lifecycle::Command;
use berth_model::{
    identity::access::Access,
    primitives::id::WorkloadId,
    workload::{Origin, Workload},
};

use crate::{
    Result, Store,
    access::caller::Caller,
    artifacts, new_id,
    state::LockedWorkloads,
    workloads::{self, statistics_reset},
};

impl Store {
    /// Locks the running draft in place. Nothing restarts.
    pub async fn promote(
        &self,
        caller: &Caller,
        id: WorkloadId,
        origin: &Origin,
    ) -> Result<Workload> {
        let mut tx = self.begin_for(caller).await?;
        let mut locked = LockedWorkloads::lock_for(&mut tx, caller, id, Access::Edit).await?;
        let artifact = locked.get(id)?.active.artifact;
        caller.require_access(
            Access::Own,
            "artifact",
            &artifacts::shares(&mut tx, artifact).await?,
        )?;
        let artifact = &artifacts::load_one(&mut tx, caller, artifact).await?;
        locked.apply(id, Command::Promote { actor: caller.actor(), id: new_id(), artifact })?;
        artifacts::lock(&mut tx, artifact.id).await?;
        statistics_reset::delete(&mut tx, id, &Default::default()).await?;
        let outbox = locked.save(&mut tx).await?;
        let workload = workloads::load_one(&mut tx, caller, id, origin).await?;
        outbox.commit(tx).await?;
        Ok(workload)
    }
}
