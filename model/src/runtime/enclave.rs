//! An enclave is the vendor's word for a cluster.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Runtime;
use crate::{
    api::fault::{Faults, Path},
    cluster::ClusterName,
};

/// Who chooses a workload's cluster. With `availability` the scheduler does, and with `manual` the workload
/// runs only in the cluster that `enclaves` names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum EnclaveSelectionPolicy {
    Availability,
    Manual,
}

impl Runtime {
    /// The cluster to which the workload is pinned.
    pub fn enclave(&self) -> Option<&ClusterName> {
        self.enclaves.first()
    }

    /// Takes the enclave and its policy from `other`, if this runtime says nothing about either. The two are
    /// one setting, so they are never taken from different runtimes.
    pub fn inherit_enclave(&mut self, other: &Self) {
        if self.enclave_selection_policy.is_none() && self.enclaves.is_empty() {
            self.enclave_selection_policy = other.enclave_selection_policy;
            self.enclaves.clone_from(&other.enclaves);
        }
    }

    pub(super) fn check_enclave(&self, at: &Path, faults: &mut Faults) {
        use EnclaveSelectionPolicy::*;
        let at = at.field("enclaves");
        match (self.enclave_selection_policy, self.enclaves.len()) {
            (Some(Manual), 0) => {
                faults.missing(at, "must name a cluster if enclaveSelectionPolicy is manual")
            }
            (Some(Availability), 1..) => {
                faults.invalid(at, "must be empty if enclaveSelectionPolicy is availability")
            }
            (_, count @ 2..) => {
                faults.invalid(at, format!("names {count} clusters; the limit is 1"))
            }
            _ => {}
        }
    }
}
