//! Which of a workload's events webhooks are told of.

use berth_model::{
    observability::event::EventType,
    oversight::webhook::{Notice, WebhookTopic},
};
use chrono::{DateTime, Utc};
use serde_json::json;

use crate::{NewEvent, WorkloadState};

impl WorkloadState {
    /// `self` is the state after the event.
    pub fn notice_of(&self, event: &NewEvent, time: DateTime<Utc>) -> Option<Notice> {
        let topic = match event.kind {
            // A failed candidate is told of as a rollback, and a failed task through its array.
            EventType::Errored | EventType::Failed
                if event.details.proton_id == self.active.id && self.task.is_none() =>
            {
                WebhookTopic::WorkloadFailed
            }
            // A workload that was stopped has no version to go back to, and keeps its candidate.
            EventType::ReplacementFailed if event.details.proton_id != self.active.id => {
                WebhookTopic::WorkloadRolledBack
            }
            EventType::Preempted => WebhookTopic::WorkloadPreempted,
            EventType::Idle => WebhookTopic::WorkloadIdle,
            // Only a stop that the workload's users did not ask for has a reason.
            EventType::StopRequested if event.details.reason.is_some() => {
                WebhookTopic::WorkloadStopped
            }
            _ => return None,
        };
        Some(self.notice(topic, event.details.reason.as_deref(), &event.details.message, time))
    }

    pub fn notice(
        &self,
        topic: WebhookTopic,
        reason: Option<&str>,
        message: &str,
        time: DateTime<Utc>,
    ) -> Notice {
        let subject = json!({
            "organizationId": self.organization,
            "workloadId": self.id,
            "workloadName": self.attributes.name,
            "reason": reason,
        });
        Notice { topic, time, subject, message: message.into() }
    }
}
