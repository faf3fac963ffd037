//! The table `workloads`.

use berth_lifecycle::{DrainingPods, ProtonState, ReplacementState, TaskOf, WorkloadState};
use berth_model::{
    api::revision::Revision,
    identity::access::Shares,
    primitives::id::{OrganizationId, ProtonId, UserId, WorkloadId},
    workload::{
        WorkloadAttributes,
        status::{ForcedStop, WorkloadStatus},
    },
};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use sqlx::types::Json;

use super::{RowChanges, WorkloadChange};

#[skip_serializing_none]
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct WorkloadRow {
    id: WorkloadId,
    organization_id: OrganizationId,
    creator_id: Option<UserId>,
    parent_id: Option<WorkloadId>,
    task: Option<u32>,
    #[serde(flatten)]
    attributes: WorkloadAttributes,
    shares: Shares,
    revision: Revision,
    generation: i64,
    proton_id: ProtonId,
    /// A copy of the active proton's status, for filters and entitlement slots.
    status: WorkloadStatus,
    leaving_pods: Vec<String>,
    drain: i32,
    forced_stop: Option<ForcedStop>,
    created_at: DateTime<Utc>,
    updated_at: DateTime<Utc>,
    deleted_at: Option<DateTime<Utc>>,
}

impl WorkloadRow {
    pub fn of(state: &WorkloadState) -> Self {
        Self {
            id: state.id,
            organization_id: state.organization,
            creator_id: state.creator,
            parent_id: state.task.map(|task| task.array),
            task: state.task.map(|task| task.index),
            attributes: state.attributes.clone(),
            shares: state.shares.clone(),
            revision: state.revision,
            generation: state.generation,
            proton_id: state.active.id,
            status: state.status(),
            leaving_pods: state.draining.names.clone(),
            drain: state.draining.round,
            forced_stop: state.forced_stop.clone(),
            created_at: state.created_at,
            updated_at: state.updated_at,
            deleted_at: state.deleted_at,
        }
    }

    /// Gives `None` if the active proton is not among `protons`.
    pub fn into_state(
        self,
        mut protons: Vec<ProtonState>,
        replacement: Option<ReplacementState>,
        has_api_key: bool,
    ) -> Option<WorkloadState> {
        protons.sort_by_key(|proton| (proton.created_at, proton.id));
        let active = protons.iter().position(|proton| proton.id == self.proton_id)?;
        Some(WorkloadState {
            id: self.id,
            organization: self.organization_id,
            creator: self.creator_id,
            task: self.parent_id.zip(self.task).map(|(array, index)| TaskOf { array, index }),
            attributes: self.attributes,
            shares: self.shares,
            revision: self.revision,
            generation: self.generation,
            active: protons.remove(active),
            others: protons,
            replacement,
            draining: DrainingPods { names: self.leaving_pods, round: self.drain },
            forced_stop: self.forced_stop,
            has_api_key,
            created_at: self.created_at,
            updated_at: self.updated_at,
            deleted_at: self.deleted_at,
        })
    }
}

pub(super) fn changes(changes: &[WorkloadChange]) -> RowChanges<WorkloadRow> {
    let (mut added, mut changed) = (Vec::new(), Vec::new());
    for WorkloadChange { stored, current, .. } in changes {
        let row = WorkloadRow::of(current);
        match stored.as_ref().map(WorkloadRow::of) {
            None => added.push(Json(row)),
            Some(stored) if stored != row => changed.push(Json(row)),
            Some(_) => {}
        }
    }
    RowChanges { added, changed, removed: Vec::new() }
}
