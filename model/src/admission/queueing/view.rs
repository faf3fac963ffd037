//! A queue, as its users see it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Amount, CohortName, FlavorName, QueueName, QueueingStrategy, ResourceName, StopPolicy,
};
use crate::{
    admission::Reason,
    primitives::{
        decimal::Decimal,
        id::{OrganizationId, WorkloadId},
        text::Name,
    },
    runtime::sizing::Resources,
};

/// A ClusterQueue. Its counts cover every organization that shares it.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Queue {
    pub name: QueueName,
    /// The LocalQueues through which the caller's organization uses this queue.
    pub local_queues: Vec<String>,
    /// Whether the organization's workloads use this queue unless they name another.
    pub is_default: bool,
    pub cohort: Option<CohortName>,
    pub queueing_strategy: QueueingStrategy,
    pub stop_policy: StopPolicy,
    pub max_concurrent_workloads: Option<u32>,
    pub quotas: Vec<QuotaUse>,
    /// The number of workloads that hold the queue's quota, including those whose pods are
    /// terminating.
    pub admitted: u64,
    /// The number of reservations that are waiting in the queue.
    pub waiting: u64,
    /// The organization's first 100 waiting workloads. A platform admin sees those of all
    /// organizations.
    pub positions: Vec<Position>,
    /// The organization's 100 workloads that hold the most GPUs, and then the most CPU. A platform admin
    /// sees those of all organizations.
    #[serde(default)]
    pub holders: Vec<QueueHolder>,
    /// The totals of the cohort at the top of the queue's tree. Null for a queue without a cohort.
    pub cohort_total: Option<CohortTotal>,
}

/// The quota and usage of one resource on one flavor, in cores, bytes or devices. A null quota
/// or limit means unlimited.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct QuotaUse {
    pub flavor: FlavorName,
    pub resource: ResourceName,
    pub nominal_quota: Option<f64>,
    pub borrowing_limit: Option<f64>,
    pub lending_limit: Option<f64>,
    pub used: f64,
    /// The part of `used` that is above `nominalQuota`.
    pub borrowed: f64,
    /// The part of `nominalQuota` that other queues use. What a cohort's queues have borrowed is counted
    /// against its lenders in proportion to what each can spare.
    #[serde(default)]
    pub lent: f64,
    /// What an hour of one device, core or GiB costs. Null if the flavor has no prices.
    pub price_per_hour: Option<Decimal>,
}

/// What a cohort and all the cohorts and queues below it own and use.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct CohortTotal {
    pub name: CohortName,
    pub quotas: Vec<CohortQuota>,
}

/// A cohort's total of one resource on one flavor. A null quota means unlimited.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct CohortQuota {
    pub flavor: FlavorName,
    pub resource: ResourceName,
    pub nominal_quota: Option<f64>,
    pub used: f64,
}

/// A workload that holds some of a queue's quota. An array holds what its tasks do.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct QueueHolder {
    pub workload_id: WorkloadId,
    pub workload_name: Name,
    pub organization_id: OrganizationId,
    pub organization_name: Name,
    /// The user who created the workload.
    pub username: Option<Name>,
    pub held: HeldResources,
}

/// What all the replicas of a workload have reserved.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct HeldResources {
    pub replicas: u32,
    pub gpus: u32,
    /// The CPU, in cores.
    pub cpu: f64,
    pub memory_bytes: f64,
}

impl HeldResources {
    pub fn of(replica: Resources, replicas: u32) -> Self {
        Self {
            replicas,
            gpus: replica.gpus.saturating_mul(replicas),
            cpu: (Amount::from(replica.cpu) * replicas).as_f64(),
            memory_bytes: (Amount::from(replica.memory) * replicas).as_f64(),
        }
    }
}

/// A waiting workload, with its position in the queue and the reasons why it waits.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = QueuePosition)]
pub struct Position {
    pub workload_id: WorkloadId,
    pub workload_name: Name,
    pub organization_id: OrganizationId,
    pub organization_name: Name,
    /// The position in the queue; 1 is next.
    pub position: u64,
    #[serde(deserialize_with = "crate::decode::or_default")]
    pub reasons: Vec<Reason>,
}
