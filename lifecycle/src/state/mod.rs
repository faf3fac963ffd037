//! Everything that Berth stores about the life of one workload.

mod allocation;
mod proton;
mod replacement;
mod reservation;

use std::iter;

use berth_model::{
    api::revision::Revision,
    identity::access::Shares,
    primitives::id::{OrganizationId, ProtonId, ReservationId, UserId, WorkloadId},
    workload::{
        WorkloadAttributes,
        status::{ForcedStop, WorkloadStatus},
    },
};
use chrono::{DateTime, Utc};

pub use self::{allocation::*, proton::*, replacement::*, reservation::*};

#[derive(Clone, Debug, PartialEq)]
pub struct WorkloadState {
    pub id: WorkloadId,
    pub organization: OrganizationId,
    pub creator: Option<UserId>,
    /// Set if the workload is a task of an array.
    pub task: Option<TaskOf>,
    pub attributes: WorkloadAttributes,
    pub shares: Shares,
    /// Counts the changes that people make. It is the workload's `ETag`.
    pub revision: Revision,
    /// Counts the changes to what should run. A report that was made for an older generation is dropped.
    pub generation: i64,
    /// The proton whose status the workload shows.
    pub active: ProtonState,
    /// The other protons that have quota or objects, or are part of the replacement.
    pub others: Vec<ProtonState>,
    pub replacement: Option<ReplacementState>,
    pub draining: DrainingPods,
    pub forced_stop: Option<ForcedStop>,
    /// Whether an API key has been issued for the workload's own pods.
    pub has_api_key: bool,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
    /// A deleted workload is hidden at once, but is stored until its pods are gone.
    pub deleted_at: Option<DateTime<Utc>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TaskOf {
    pub array: WorkloadId,
    pub index: u32,
}

/// The pods that a scale-down has chosen to remove. The gateways send them no new request.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DrainingPods {
    pub names: Vec<String>,
    /// Grows with each change of `names`, so that requests from before the change can be counted.
    pub round: i32,
}

impl WorkloadState {
    pub fn status(&self) -> WorkloadStatus {
        self.active.status
    }

    /// Whether the workload counts against its organization's `maxConcurrentWorkloads`.
    pub fn holds_slot(&self) -> bool {
        self.deleted_at.is_none()
            && (self.status().is_wanted() || self.status() == WorkloadStatus::Stopping)
    }

    /// Whether the workload is deleted and has nothing left in any queue or cluster.
    pub fn can_be_purged(&self) -> bool {
        self.deleted_at.is_some()
            && self.protons().all(|proton| proton.reservation.is_none() && !proton.has_objects())
    }

    /// Gives the active proton first.
    pub fn protons(&self) -> impl Iterator<Item = &ProtonState> + Clone {
        iter::once(&self.active).chain(&self.others)
    }

    pub(crate) fn protons_mut(&mut self) -> impl Iterator<Item = &mut ProtonState> {
        iter::once(&mut self.active).chain(&mut self.others)
    }

    pub fn proton(&self, id: ProtonId) -> Option<&ProtonState> {
        self.protons().find(|proton| proton.id == id)
    }

    pub(crate) fn proton_mut(&mut self, id: ProtonId) -> Option<&mut ProtonState> {
        self.protons_mut().find(|proton| proton.id == id)
    }

    /// Finds the proton that has this reservation, or this scale-up.
    pub fn proton_with(&self, id: ReservationId) -> Option<&ProtonState> {
        self.protons().find(|proton| {
            proton.reservation.as_ref().is_some_and(|reservation| {
                reservation.id == id || reservation.scale_up().is_some_and(|more| more.id == id)
            })
        })
    }

    /// Gives the protons that share the pods of one Deployment.
    pub(crate) fn protons_of<'a>(
        &'a self,
        deployment: &'a str,
    ) -> impl Iterator<Item = &'a ProtonState> + Clone {
        self.protons().filter(move |proton| proton.deployment == deployment)
    }

    /// Adds up the admitted slots of a Deployment's protons.
    pub fn admitted_replicas(&self, deployment: &str) -> u32 {
        self.protons_of(deployment)
            .filter_map(ProtonState::admitted)
            .map(Allocation::replicas)
            .sum()
    }

    /// Whether another proton has a reservation for the same pods, as it does while the count changes.
    pub fn shares_pods(&self, proton: &ProtonState) -> bool {
        self.protons_of(&proton.deployment)
            .any(|other| other.id != proton.id && other.reservation.is_some())
    }

    /// Gives the proton's share of the workload's requests. The active proton gets what the others do not.
    pub fn traffic_percent(&self, proton: &ProtonState) -> u8 {
        if proton.id != self.active.id {
            return proton.diverted_percent;
        }
        self.others.iter().fold(100, |rest: u8, other| rest.saturating_sub(other.diverted_percent))
    }
}
