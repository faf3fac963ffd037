//! What an organization is entitled to, and what the install allows anyone.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::decode::present;

/// An upper limit, which is at least 1. An absent limit means unlimited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(try_from = "u32")]
#[schema(minimum = 1)]
#[sqlx(transparent)]
pub struct Limit(i32);

impl Limit {
    pub fn get(self) -> u32 {
        self.0.unsigned_abs()
    }

    /// Converts a limit from the vendor's format, in which zero means unlimited.
    pub fn unless_zero(limit: u32) -> Option<Self> {
        (limit > 0).then(|| Self(limit.try_into().unwrap_or(i32::MAX)))
    }
}

impl TryFrom<u32> for Limit {
    type Error = String;

    fn try_from(limit: u32) -> Result<Self, String> {
        match i32::try_from(limit) {
            Ok(0) => {
                Err("is 0; it must be at least 1. To allow nothing, suspend the organization. \
                 For no limit, use null"
                    .into())
            }
            Ok(limit) => Ok(Self(limit)),
            Err(_) => Err(format!("is {limit}; the maximum is {}", i32::MAX)),
        }
    }
}

/// An organization's entitlements. Null means no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Limits {
    /// The most workloads that may be active (neither stopped nor finished) across all of the
    /// organization's users.
    pub max_concurrent_workloads: Option<Limit>,
    /// The most replicas that one workload may have.
    pub max_workload_replicas: Option<Limit>,
}

/// A change of entitlements. An omitted limit is unchanged, and null removes the limit.
#[derive(Clone, Copy, Debug, Default, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct LimitsPatch {
    #[serde(deserialize_with = "present")]
    #[schema(value_type = Option<Limit>)]
    pub max_concurrent_workloads: Option<Option<Limit>>,
    #[serde(deserialize_with = "present")]
    #[schema(value_type = Option<Limit>)]
    pub max_workload_replicas: Option<Option<Limit>>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum LimitExceeded {
    #[error(
        "The organization's maxConcurrentWorkloads is {limit}, and it has {used} active \
         workloads. Stop or delete one, or ask an admin for a higher limit."
    )]
    ConcurrentWorkloads { limit: u32, used: u64 },
    #[error(
        "The organization's maxWorkloadReplicas is {limit}, and {requested} replicas were requested."
    )]
    Replicas { limit: u32, requested: u32 },
}

impl Limits {
    pub fn allow_replicas(self, requested: u32) -> Result<(), LimitExceeded> {
        match self.max_workload_replicas.map(Limit::get) {
            Some(limit) if requested > limit => Err(LimitExceeded::Replicas { limit, requested }),
            _ => Ok(()),
        }
    }

    pub fn allow_another_workload(self, used: u64) -> Result<(), LimitExceeded> {
        match self.max_concurrent_workloads.map(Limit::get) {
            Some(limit) if used >= limit.into() => {
                Err(LimitExceeded::ConcurrentWorkloads { limit, used })
            }
            _ => Ok(()),
        }
    }

    pub fn patched(self, patch: LimitsPatch) -> Self {
        Self {
            max_concurrent_workloads: patch
                .max_concurrent_workloads
                .unwrap_or(self.max_concurrent_workloads),
            max_workload_replicas: patch
                .max_workload_replicas
                .unwrap_or(self.max_workload_replicas),
        }
    }
}

/// Limits on every artifact of the install.
#[derive(Clone, Copy, Debug)]
pub struct InstallLimits {
    pub max_containers_per_group: u32,
    pub max_credentials_per_container: u32,
}

impl Default for InstallLimits {
    fn default() -> Self {
        Self { max_containers_per_group: 10, max_credentials_per_container: 10 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_admits_up_to_itself() {
        let five = Limit::unless_zero(5);
        let limits = Limits { max_concurrent_workloads: five, max_workload_replicas: five };
        assert_eq!(limits.allow_replicas(5), Ok(()));
        assert_eq!(
            limits.allow_replicas(6),
            Err(LimitExceeded::Replicas { limit: 5, requested: 6 })
        );
        assert_eq!(limits.allow_another_workload(4), Ok(()));
        for used in [5, 9] {
            let refusal = LimitExceeded::ConcurrentWorkloads { limit: 5, used };
            assert_eq!(limits.allow_another_workload(used), Err(refusal));
        }
    }

    #[test]
    fn no_limit_admits_anything() {
        assert_eq!(Limit::unless_zero(0), None);
        assert_eq!(Limits::default().allow_replicas(u32::MAX), Ok(()));
        assert_eq!(Limits::default().allow_another_workload(u64::MAX), Ok(()));
    }
}
