//! Explains why a workload is not running: the stage that blocks it, the details, and a remedy.

mod cause;
mod wait;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::cause::{Cause, ProbeKind};
use crate::{
    admission::{Reason, ReasonCode, Shortfall, queueing::QueueName},
    observability::statistics::Tally,
    primitives::{id::ProtonId, quantity::Memory},
    runtime::sizing::ResolvedResources,
    workload::{
        proton::ProtonSpec,
        status::{StopCause, Verdict, WorkloadStatus},
    },
};

/// Why a workload is not running, and what to do about it.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Diagnosis {
    pub stage: DiagnosisStage,
    pub summary: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
    pub details: Details,
}

/// The stage that blocks a workload, in the order in which a workload passes through them.
/// `cluster` can block it at any point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum DiagnosisStage {
    Queue,
    NamespaceQuota,
    NodeFit,
    Image,
    Crash,
    Probe,
    Network,
    Requests,
    Cluster,
    None,
}

/// The details of a diagnosis. Only the fields that are relevant to the stage are present.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = DiagnosisDetails)]
pub struct Details {
    /// The active proton, or a replacement's candidate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proton_id: Option<ProtonId>,
    /// A machine-readable reason, as in `statusDetails`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// When the problem was first seen. The pods that showed it may be gone by now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<DateTime<Utc>>,
    /// Every reason why the workload waits for admission.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasons: Option<Vec<Reason>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub queue: Option<QueueName>,
    /// The workload's position among those waiting in its queue; 1 is next.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shortfall: Option<Shortfall>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub oom_killed: Option<bool>,
    /// The memory limit of the container that was killed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_limit: Option<Memory>,
    /// The last lines that the container wrote.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log_tail: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probe: Option<ProbeKind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probe_port: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probe_path: Option<String>,
    /// The port that the artifact declares for the container.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
    /// The share of the latest requests that got a status of 500 or above.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server_error_rate: Option<f64>,
    /// True if the idle policy has warned the workload. The summary says when it will be stopped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub is_idle: Option<bool>,
}

/// A running service is judged by its requests in this many minutes.
pub const RECENT_MINUTES: u8 = 5;
pub const HIGH_ERROR_RATE: f64 = 0.05;
/// Fewer errors than this say little about their rate.
pub const MIN_ERRORS: i64 = 5;

/// Says which replicas the gateways avoid. The sentence follows a workload's summary.
pub fn describe_set_aside(pods: &[String]) -> String {
    match pods {
        [] => String::new(),
        [pod] => format!(" The gateway has set {pod} aside, because it hangs or keeps failing."),
        [pod, others @ ..] => format!(
            " The gateway has set {pod} and {} more aside, because they hang or keep failing.",
            others.len()
        ),
    }
}

impl Diagnosis {
    /// Reports the replicas that the gateways avoid, if nothing else is wrong.
    pub fn with_set_aside(self, pods: &[String]) -> Self {
        if self.stage != DiagnosisStage::None || pods.is_empty() {
            return self;
        }
        let remedy = "Read that replica's logs. It gets a request now and then, and returns when it answers one. \
             A livenessProbe would restart it.";
        Self {
            stage: DiagnosisStage::Requests,
            summary: self.summary + &describe_set_aside(pods),
            remedy: Some(remedy.into()),
            details: self.details,
        }
    }

    /// Adds why the last rollout failed, since the workload may not run what its user expects.
    pub fn with_failed_rollout(mut self, message: Option<&str>) -> Self {
        if let Some(message) = message {
            self.summary += &format!(" The last rollout did not complete. {message}");
        }
        self
    }

    pub fn with_idle_warning(mut self, message: Option<&str>) -> Self {
        if let Some(message) = message {
            self.summary += &format!(" {message}");
            self.details.is_idle = Some(true);
        }
        self
    }

    /// Reports a high error rate among the `recent` requests, if nothing else is wrong.
    pub fn with_requests(self, recent: &Tally) -> Self {
        let (Tally { requests, server_errors, .. }, rate) =
            (recent, recent.share(recent.server_errors));
        if self.stage != DiagnosisStage::None
            || *server_errors < MIN_ERRORS
            || rate < HIGH_ERROR_RATE
        {
            return self;
        }
        Self {
            stage: DiagnosisStage::Requests,
            summary: format!(
                "{} But {server_errors} of its {requests} requests in the last {RECENT_MINUTES} minutes ({:.0}%) got a server error.",
                self.summary,
                rate * 100.0
            ),
            remedy: Some(
                "Read its logs. If the errors began with a rollout, roll that back.".into(),
            ),
            details: Details { server_error_rate: Some(rate), ..self.details },
        }
    }
}

/// The stored facts about one proton that a diagnosis is made from.
#[derive(Clone, Debug)]
pub struct ProtonFacts {
    pub proton: ProtonId,
    pub spec: ProtonSpec,
    /// The resources that the proton was last admitted with.
    pub resources: ResolvedResources,
    pub verdict: Verdict,
    /// The most recent verdict that had a cause since the proton last ran well, and when that cause
    /// was first seen.
    pub last_failure: Option<(Verdict, DateTime<Utc>)>,
    pub log_tail: Vec<String>,
    pub waiting: Option<Waiting>,
}

/// A proton, or its scale-up, that waits for admission.
#[derive(Clone, Debug, Default)]
pub struct Waiting {
    pub eviction_reason: Option<Reason>,
    pub reasons: Vec<Reason>,
    pub queue: Option<QueueName>,
    pub position: Option<u64>,
}

/// Diagnoses a workload. `candidate` is the new proton of a replacement in progress, and `outage`
/// is why the cluster cannot be reached.
pub fn diagnose(
    active: &ProtonFacts,
    candidate: Option<&ProtonFacts>,
    outage: Option<&str>,
) -> Diagnosis {
    let status = active.verdict.status;
    if let Some(cause) = outage.filter(|_| status.is_wanted() || status == WorkloadStatus::Stopping)
    {
        let summary =
            format!("The cluster cannot be reached: {cause}. The workload was last seen {status}.");
        return active.explain(
            &ReasonCode::ClusterUnavailable.because(summary).verdict(status),
            &Cause::Cluster,
        );
    }
    // Report on the candidate first: the user is waiting for the replacement, which may be the fix
    // for the active proton.
    let of_candidate = candidate
        .map(|it| it.diagnose(Role::Candidate))
        .filter(|found| found.stage != DiagnosisStage::None);
    match of_candidate {
        Some(found) => Diagnosis {
            summary: format!(
                "The workload is {status}, and its new version is blocked. {}",
                found.summary
            ),
            ..found
        },
        None => active.diagnose(Role::Active),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Active,
    Candidate,
}

impl ProtonFacts {
    fn diagnose(&self, role: Role) -> Diagnosis {
        let last_failure = self
            .last_failure
            .as_ref()
            .and_then(|(verdict, since)| Some((verdict, verdict.cause.as_ref()?, *since)));
        // A workload that was stopped during a healthy start has no failure to report.
        let last_failure = last_failure.filter(|(verdict, cause, _)| {
            let Details { probe_port, port, .. } = self.explain(verdict, cause).details;
            let is_healthy = cause.is_part_of_any_start()
                && verdict.status != WorkloadStatus::Errored
                && probe_port.is_none_or(|aim| Some(aim) == port);
            self.verdict.status != WorkloadStatus::Stopped || !is_healthy
        });
        // During a back-off, report the failure that caused the back-off instead of the wait.
        let waiting = self
            .waiting
            .as_ref()
            .filter(|waiting| last_failure.is_none() || !waiting.is_backing_off());
        match (waiting, last_failure) {
            (Some(waiting), _) => waiting.diagnose(self, role),
            (None, Some((verdict, cause, since))) => {
                let mut found = self.explain(verdict, cause);
                if verdict.summary != self.verdict.summary {
                    found.summary = format!(
                        "The workload is {} now. Before that: {}",
                        self.verdict.status, found.summary
                    );
                }
                found.details.since = Some(since);
                found
            }
            (None, None) => Diagnosis {
                stage: match self.verdict.status {
                    // An array, or a job that waits for others, has no request for quota of its own.
                    WorkloadStatus::Submitted if self.spec.job().is_some() => DiagnosisStage::Queue,
                    _ => DiagnosisStage::None,
                },
                summary: self.verdict.summary.clone(),
                remedy: match self.verdict.status {
                    WorkloadStatus::Stopped
                        if self.verdict.reason == StopCause::BudgetExhausted.to_string() =>
                    {
                        Some(
                            "Start the workload. It waits until the budget resets or is raised."
                                .into(),
                        )
                    }
                    WorkloadStatus::Stopped => Some("Start the workload.".into()),
                    _ => None,
                },
                details: self.details(&self.verdict),
            },
        }
    }

    fn details(&self, verdict: &Verdict) -> Details {
        Details {
            proton_id: Some(self.proton),
            reason: Some(verdict.reason.clone()),
            ..Details::default()
        }
    }
}

#[cfg(test)]
mod tests;
