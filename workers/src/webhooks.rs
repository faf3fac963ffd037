//! Sends the queued messages to webhooks, signed as the Standard Webhooks specification describes.

use std::{collections::HashMap, time::Duration};

use aws_lc_rs::hmac;
use base64::{Engine, prelude::BASE64_STANDARD};
use berth_cluster::root_cause;
use berth_model::primitives::{id::WebhookId, text::excerpt};
use berth_store::{Destination, DueDelivery, Store};
use chrono::Utc;
use reqwest::{Client, header, redirect};
use tokio_util::task::AbortOnDropHandle;

use crate::Workers;

const POLL_INTERVAL: Duration = Duration::from_secs(1);
const TIMEOUT: Duration = Duration::from_secs(10);

/// Each webhook has a task of its own, so that a slow address delays no other. It never returns.
pub async fn run(Workers { store, .. }: &Workers) {
    let mut senders = HashMap::<WebhookId, AbortOnDropHandle<()>>::new();
    loop {
        tokio::time::sleep(POLL_INTERVAL).await;
        senders.retain(|_, task| !task.is_finished());
        let due = store.webhooks_with_due_deliveries().await.unwrap_or_else(|error| {
            tracing::warn!(%error, "cannot list the webhooks that have messages");
            Vec::new()
        });
        for webhook in due {
            senders.entry(webhook).or_insert_with(|| {
                let store = store.clone();
                AbortOnDropHandle::new(tokio::spawn(async move {
                    if let Err(error) = send_all_due(&store, webhook).await {
                        tracing::warn!(%error, %webhook, "cannot deliver a webhook's messages");
                    }
                }))
            });
        }
    }
}

async fn send_all_due(store: &Store, webhook: WebhookId) -> berth_store::Result<()> {
    // A redirect could lead to an address that is not allowed.
    let client = Client::builder().redirect(redirect::Policy::none()).timeout(TIMEOUT).build();
    while let Some(delivery) = store.next_delivery(webhook).await? {
        let outcome = match (&client, &delivery.destination) {
            (Ok(client), Ok(destination)) => send(client, &delivery, destination).await,
            (Err(error), _) => Err(root_cause(error)),
            (_, Err(cause)) => Err(cause.clone()),
        };
        store.record_attempt(&delivery, outcome.err().as_deref()).await?;
    }
    Ok(())
}

/// The answer's body is never read, so that a webhook cannot be used to fetch anything.
async fn send(
    client: &Client,
    delivery: &DueDelivery,
    destination: &Destination,
) -> Result<(), String> {
    let (id, timestamp) = (delivery.id.as_str(), Utc::now().timestamp());
    let request = (client.post(destination.url.clone()))
        .header(header::CONTENT_TYPE, "application/json")
        .header(header::USER_AGENT, "berth-webhooks")
        .header("webhook-id", id)
        .header("webhook-timestamp", timestamp)
        .header("webhook-signature", signature(&destination.key, id, timestamp, &delivery.body))
        .body(delivery.body.clone());
    match request.send().await {
        Ok(answer) if answer.status().is_success() => Ok(()),
        Ok(answer) => Err(format!("The address answered {}.", answer.status())),
        Err(error) => Err(format!(
            "The address did not answer: {}.",
            excerpt(&root_cause(&error.without_url()), 200)
        )),
    }
}

fn signature(key: &[u8], id: &str, timestamp: i64, body: &str) -> String {
    let tag = hmac::sign(
        &hmac::Key::new(hmac::HMAC_SHA256, key),
        format!("{id}.{timestamp}.{body}").as_bytes(),
    );
    format!("v1,{}", BASE64_STANDARD.encode(tag))
}

#[cfg(test)]
mod tests {
    /// The expected value is from `printf 'a.1.{}' | openssl dgst -sha256 -hmac key -binary | base64`.
    #[test]
    fn the_signature_covers_the_id_the_time_and_the_body() {
        assert_eq!(
            super::signature(b"key", "a", 1, "{}"),
            "v1,bL1jQXV9xdvhtjVTxMVmcec+7wicDeM5+UJZVhyrJw0="
        );
    }
}
