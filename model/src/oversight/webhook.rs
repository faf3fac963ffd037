//! Webhooks: what they are told, where they may point, and when a failed delivery is tried again.

use std::time::Duration;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;
use utoipa::ToSchema;

use super::Policy;
use crate::{
    api::fault::{Faults, Path},
    primitives::{
        id::{DeliveryId, WebhookId},
        text::Name,
    },
};

/// The most webhooks of one organization, and the most that hear of all organizations.
pub const MAX_WEBHOOKS: i64 = 20;
const MAX_ALLOWED_ADDRESSES: usize = 100;
const MAX_URL_BYTES: usize = 2_000;
/// The seconds between attempts, which add up to about a day.
const RETRY_DELAYS: [u64; 9] = [5, 30, 120, 600, 1_800, 3_600, 10_800, 21_600, 43_200];

/// What a webhook can be told of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[sqlx(type_name = "webhook_topic", rename_all = "snake_case")]
pub enum WebhookTopic {
    #[serde(rename = "workload.failed")]
    WorkloadFailed,
    #[serde(rename = "workload.rolledBack")]
    WorkloadRolledBack,
    #[serde(rename = "workload.preempted")]
    WorkloadPreempted,
    #[serde(rename = "workload.idle")]
    WorkloadIdle,
    #[serde(rename = "workload.stopped")]
    WorkloadStopped,
    #[serde(rename = "budget.warning")]
    BudgetWarning,
    #[serde(rename = "budget.exhausted")]
    BudgetExhausted,
    #[serde(rename = "ping")]
    Ping,
}

/// One thing that webhooks are told.
#[derive(Debug)]
pub struct Notice {
    pub topic: WebhookTopic,
    pub time: DateTime<Utc>,
    /// A JSON object that says what the notice is about.
    pub subject: Value,
    pub message: String,
}

impl Notice {
    /// The message of a failure can quote a container, and a platform admin may not read a workload's output.
    pub fn body(&self, is_for_platform: bool) -> String {
        let may_quote_container =
            matches!(self.topic, WebhookTopic::WorkloadFailed | WebhookTopic::WorkloadRolledBack);
        let mut data = self.subject.clone();
        if let Some(fields) =
            data.as_object_mut().filter(|_| !(is_for_platform && may_quote_container))
        {
            fields.insert("message".into(), self.message.clone().into());
        }
        json!({"type": self.topic, "timestamp": self.time, "data": data}).to_string()
    }
}

/// The addresses that webhooks may call. By default there are none.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct WebhookPolicy {
    /// Each allows its own scheme, host and port, and its path with everything below that.
    #[schema(value_type = Vec<String>, max_items = 100, examples("https://hooks.example.com/berth"))]
    pub allowed_addresses: Vec<Url>,
}

impl Policy for WebhookPolicy {
    const NAME: &str = "webhooks";

    fn check(&self, faults: &mut Faults) {
        let (at, count) = (Path::of("allowedAddresses"), self.allowed_addresses.len());
        if count > MAX_ALLOWED_ADDRESSES {
            faults.invalid(
                at.clone(),
                format!("has {count} addresses; the limit is {MAX_ALLOWED_ADDRESSES}"),
            );
        }
        for (index, address) in self.allowed_addresses.iter().enumerate() {
            check_url(address, at.index(index), faults);
            if address.query().is_some() || address.as_str().contains('*') {
                faults.invalid(
                    at.index(index),
                    "must have no query and no *; it allows every path below its own",
                );
            }
        }
    }
}

impl WebhookPolicy {
    pub fn allows(&self, url: &Url) -> bool {
        // A server that decodes a separator before it resolves `..` would leave the allowed path.
        let stays_below = |rest: &str| {
            let rest = rest.to_ascii_lowercase();
            rest.is_empty()
                || rest.starts_with('/')
                    && !["%2f", "%5c", "..;"].iter().any(|trick| rest.contains(trick))
        };
        self.allowed_addresses.iter().any(|allowed| {
            allowed.origin() == url.origin()
                && url
                    .path()
                    .strip_prefix(allowed.path().trim_end_matches('/'))
                    .is_some_and(stays_below)
        })
    }
}

fn check_url(url: &Url, at: Path, faults: &mut Faults) {
    if !matches!(url.scheme(), "http" | "https") {
        faults.invalid(at, "must begin with https:// or http://");
    } else if !url.username().is_empty() || url.password().is_some() {
        faults.invalid(at, "must not contain a username or a password");
    } else if url.as_str().len() > MAX_URL_BYTES {
        faults.invalid(at, format!("is longer than the limit of {MAX_URL_BYTES} bytes"));
    }
}

/// A new webhook.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct WebhookInput {
    pub name: Name,
    /// The address that gets a POST. A platform admin must have allowed it.
    #[schema(value_type = String, examples("https://hooks.example.com/berth/team"))]
    pub url: Url,
    /// What it is told of. By default it is told of everything.
    #[serde(default)]
    #[schema(max_items = 8)]
    pub topics: Vec<WebhookTopic>,
    /// Whether it is told of every organization, and not only the caller's. Only a platform admin can set this.
    #[serde(default)]
    pub all_organizations: bool,
}

impl WebhookInput {
    pub fn check(&self, policy: &WebhookPolicy, faults: &mut Faults) {
        self.name.check_not_blank(Path::of("name"), faults);
        check_url(&self.url, Path::of("url"), faults);
        if !policy.allows(&self.url) {
            faults.invalid(
                Path::of("url"),
                "is not an allowed address. Ask a platform admin to allow it",
            );
        }
        if self
            .topics
            .iter()
            .enumerate()
            .any(|(index, topic)| self.topics.iter().take(index).any(|earlier| earlier == topic))
        {
            faults.invalid(Path::of("topics"), "names a topic twice");
        }
    }
}

/// An address that Berth tells of failures, rollbacks, preemptions and budgets.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Webhook {
    pub id: WebhookId,
    pub name: Name,
    /// The scheme, host and port of its address. The rest is never shown, because it is often a secret.
    pub origin: String,
    /// What it is told of. An empty list means everything.
    pub topics: Vec<WebhookTopic>,
    pub all_organizations: bool,
    /// Why the last attempt at its newest delivery failed, if it did.
    pub failure: Option<String>,
    /// The secret that its messages are signed with. Only the response to its creation has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<String>,
    pub created_at: DateTime<Utc>,
}

/// One message to a webhook.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct WebhookDelivery {
    /// The message's `webhook-id` header.
    pub id: DeliveryId,
    pub topic: WebhookTopic,
    pub status: DeliveryStatus,
    pub attempts: u32,
    /// Why the last attempt failed, if it did.
    pub failure: Option<String>,
    pub next_attempt_at: Option<DateTime<Utc>>,
    pub created_at: DateTime<Utc>,
}

/// A delivery is `failed` once its last attempt has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum DeliveryStatus {
    Pending,
    Delivered,
    Failed,
}

/// Gives the pause after a failed attempt, or `None` to give up. `earlier` counts the attempts before that one.
pub fn retry_delay(earlier: u32) -> Option<Duration> {
    RETRY_DELAYS.get(earlier as usize).copied().map(Duration::from_secs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_allows_only_its_own_origin_and_what_is_below_its_path() {
        let allowed = ["https://hooks.example/berth", "http://pager.example:8080"];
        let policy =
            WebhookPolicy { allowed_addresses: allowed.map(|url| url.parse().unwrap()).into() };
        for (url, expected) in [
            ("https://hooks.example/berth", true),
            ("https://HOOKS.example:443/berth/team?token=1", true),
            ("http://pager.example:8080/any/path", true),
            ("https://hooks.example/berthold", false),
            ("https://hooks.example/berth/../admin", false),
            ("https://hooks.example/berth/%2e%2e/admin", false),
            ("https://hooks.example/berth/..%2Fadmin", false),
            ("https://hooks.example/berth/..;/admin", false),
            ("http://hooks.example/berth", false),
            ("https://hooks.example.test/berth", false),
            ("https://hooks.example@other.example/berth", false),
            ("http://pager.example/", false),
        ] {
            assert_eq!(policy.allows(&url.parse().unwrap()), expected, "{url}");
        }
    }

    #[test]
    fn the_platform_is_not_told_what_a_container_said() {
        let notice = |topic| Notice {
            topic,
            time: DateTime::UNIX_EPOCH,
            subject: json!({}),
            message: "said".into(),
        };
        assert!(notice(WebhookTopic::WorkloadFailed).body(false).contains("said"));
        assert!(!notice(WebhookTopic::WorkloadFailed).body(true).contains("said"));
        assert!(notice(WebhookTopic::BudgetWarning).body(true).contains("said"));
    }
}
