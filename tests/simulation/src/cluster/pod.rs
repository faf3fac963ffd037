//! A pod as the model keeps it, and as the API server shows it.

use std::{collections::BTreeMap, time::Duration};

use k8s_openapi::{
    api::core::v1 as core,
    apimachinery::pkg::apis::meta::v1::{self as meta, ObjectMeta, OwnerReference},
    jiff::Timestamp,
};

use crate::agenda::Time;

pub const GRACE_PERIOD: Duration = Duration::from_secs(15);

pub struct Pod {
    pub number: u32,
    /// The uid of its Deployment or Job.
    pub owner: String,
    /// Only a job's pod has one.
    pub rank: Option<u32>,
    pub node: Option<usize>,
    /// It has only the template's gates and affinity.
    pub spec: Box<core::PodSpec>,
    pub annotations: BTreeMap<String, String>,
    pub is_unschedulable: bool,
    pub is_broken: bool,
    pub is_surplus: bool,
    pub created_at: Time,
    pub phase: PodPhase,
    pub deletion: Option<Deletion>,
    /// When its node next acts on it.
    pub next_change: Option<Time>,
    /// Berth has forced the release of its quota, and has audited that.
    pub is_written_off: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum PodPhase {
    Starting,
    Running,
    /// A pod that is told to end exits with 0, so its code does not prove that its work is done.
    Exited {
        code: i32,
        at: Time,
        has_done_its_work: bool,
    },
}

#[derive(Clone, Copy)]
pub struct Deletion {
    pub at: Time,
    pub by: Remover,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Remover {
    /// A controller acted on a write of Berth's.
    Berth,
    /// A drain or a lost node took the pod. A Deployment replaces such a pod without waiting for it.
    Cluster,
}

impl Pod {
    pub fn name(&self, deployment: &str) -> String {
        format!("{deployment}-{}", self.number)
    }

    pub fn holds_node(&self) -> bool {
        !matches!(self.phase, PodPhase::Exited { .. })
    }

    /// Whether it runs or is starting, and has not been told to end.
    pub fn is_active(&self) -> bool {
        self.holds_node() && self.deletion.is_none()
    }

    pub fn is_past_grace_period(&self, now: Time) -> bool {
        self.deletion.is_some_and(|deletion| deletion.at + GRACE_PERIOD < now)
    }

    /// It changes whenever a write that was planned for the pod would be wrong.
    pub(super) fn version(&self) -> String {
        format!(
            "{}/{}/{}/{}",
            self.number,
            self.is_gated(),
            self.node.is_some(),
            self.deletion.is_some()
        )
    }

    pub(super) fn render(&self, deployment: &str, is_reachable: bool) -> core::Pod {
        let rank =
            self.rank.map(|rank| ("batch.kubernetes.io/job-completion-index", rank.to_string()));
        let cost =
            self.is_surplus.then(|| ("controller.kubernetes.io/pod-deletion-cost", "-1".into()));
        let annotations = rank.into_iter().chain(cost).map(|(key, value)| (key.into(), value));
        let metadata = ObjectMeta {
            name: Some(self.name(deployment)),
            annotations: Some(annotations.chain(self.annotations.clone()).collect()),
            resource_version: Some(self.version()),
            owner_references: Some(vec![OwnerReference {
                uid: self.owner.clone(),
                ..Default::default()
            }]),
            creation_timestamp: Some(timestamp(self.created_at)),
            deletion_timestamp: self.deletion.map(|it| timestamp(it.at + GRACE_PERIOD)),
            deletion_grace_period_seconds: self.deletion.map(|_| GRACE_PERIOD.as_secs() as i64),
            ..Default::default()
        };
        let spec = core::PodSpec { node_name: self.node.map(node_name), ..*self.spec.clone() };
        core::Pod { metadata, spec: Some(spec), status: Some(self.status(is_reachable)) }
    }

    fn status(&self, is_reachable: bool) -> core::PodStatus {
        let status =
            |phase: &str| core::PodStatus { phase: Some(phase.into()), ..Default::default() };
        match self.phase {
            PodPhase::Starting if self.is_unschedulable => {
                let (type_, reason) = ("PodScheduled".into(), Some("Unschedulable".into()));
                let refusal = core::PodCondition {
                    type_,
                    status: "False".into(),
                    reason,
                    ..Default::default()
                };
                core::PodStatus { conditions: Some(vec![refusal]), ..status("Pending") }
            }
            PodPhase::Starting => status("Pending"),
            PodPhase::Running if self.is_broken || !is_reachable => status("Running"),
            PodPhase::Running => {
                let (type_, is_true) = ("Ready".into(), "True".into());
                let ready = core::PodCondition { type_, status: is_true, ..Default::default() };
                core::PodStatus { conditions: Some(vec![ready]), ..status("Running") }
            }
            PodPhase::Exited { code, at, .. } => {
                let exit = core::ContainerStateTerminated {
                    exit_code: code,
                    finished_at: Some(timestamp(at)),
                    ..Default::default()
                };
                let state = core::ContainerState { terminated: Some(exit), ..Default::default() };
                let container = core::ContainerStatus { state: Some(state), ..Default::default() };
                let phase = if code == 0 { "Succeeded" } else { "Failed" };
                core::PodStatus { container_statuses: Some(vec![container]), ..status(phase) }
            }
        }
    }
}

pub fn node_name(node: usize) -> String {
    format!("node-{node}")
}

pub fn node_number(name: &str) -> usize {
    name.trim_start_matches("node-").parse().unwrap()
}

/// Kubernetes keeps whole seconds.
pub fn timestamp(time: Time) -> meta::Time {
    meta::Time(Timestamp::from_second(time.timestamp()).unwrap())
}
