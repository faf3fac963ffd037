//! The two kinds of priority class that a workload can name.

use serde::{Deserialize, Serialize};

use crate::{decode::Ignored, primitives::text::Description};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorkloadPriorityClass {
    pub value: i32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<Description>,
}

/// Kubernetes' own class. As in Kueue, it counts where no WorkloadPriorityClass does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PriorityClass {
    pub value: i32,
    #[serde(default)]
    pub global_default: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<Description>,
    /// This is for kube-scheduler. A queue's own policy says what its workloads may preempt.
    #[serde(skip_serializing)]
    preemption_policy: Option<Ignored>,
}
