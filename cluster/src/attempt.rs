//! Each attempt of a job is one Kubernetes Job, which itself never retries.

use berth_model::replica::Replica;
use k8s_openapi::api::{batch::v1::Job, core::v1::Pod};
use kube::ResourceExt;

use crate::{Live, plan::is_terminating, pods};

/// How many retries came before the attempt that a Job is.
pub(crate) const RETRIES: &str = "berth/retries";

#[derive(Debug)]
pub struct Attempt {
    pub state: AttemptState,
    /// Its own pods, without those that are being removed. A pod's primary container is its first.
    pub replicas: Vec<Replica>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AttemptState {
    Going,
    Succeeded,
    Failed,
}

impl Live {
    /// `None` while its Job does not exist, or that of an earlier attempt still does.
    pub fn attempt(&self, retries: u32) -> Option<Attempt> {
        let job =
            self.job.as_ref().filter(|job| is_attempt(job, retries) && !is_terminating(*job))?;
        let is_own = |pod: &&Pod| {
            pod.owner_references().iter().any(|owner| Some(&owner.uid) == job.metadata.uid.as_ref())
        };
        let replicas = self
            .pods
            .iter()
            .filter(is_own)
            .filter(|pod| !is_terminating(*pod))
            .map(pods::replica)
            .collect();
        Some(Attempt { state: state(job), replicas })
    }
}

pub(crate) fn is_attempt(job: &Job, retries: u32) -> bool {
    job.annotations().get(RETRIES) == Some(&retries.to_string())
}

/// `FailureTarget` comes at the first failure, and `Failed` only when the other pods have ended too.
pub(crate) fn state(job: &Job) -> AttemptState {
    let conditions = job.status.iter().flat_map(|status| status.conditions.iter().flatten());
    let mut met = conditions.filter(|condition| condition.status == "True");
    let ending = met.find_map(|condition| match condition.type_.as_str() {
        "Complete" => Some(AttemptState::Succeeded),
        "Failed" | "FailureTarget" => Some(AttemptState::Failed),
        _ => None,
    });
    ending.unwrap_or(AttemptState::Going)
}
