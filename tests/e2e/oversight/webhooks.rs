//! The delivery of messages to webhooks.

use std::sync::{Arc, Mutex};

use actix_web::HttpResponse;
use aws_lc_rs::hmac;
use base64::{Engine, prelude::BASE64_STANDARD};

use crate::harness::*;

#[tokio::test]
async fn failures_rollbacks_preemptions_and_budgets_arrive_signed_and_are_retried() {
    let received = Arc::new(Mutex::new(Vec::<([String; 3], String)>::new()));
    let inbox = Arc::clone(&received);
    let receiver = MockServer::with_requests(move |request, body| {
        assert_eq!(request.path(), "/hooks/team");
        let headers = ["webhook-id", "webhook-timestamp", "webhook-signature"];
        let mut inbox = inbox.lock().unwrap();
        inbox.push((
            headers.map(|name| request.headers().get(name).unwrap().to_str().unwrap().into()),
            String::from_utf8(body.into()).unwrap(),
        ));
        match inbox.len() {
            1 => {
                HttpResponse::TemporaryRedirect().insert_header(("location", "/elsewhere")).finish()
            }
            _ => HttpResponse::NoContent().finish(),
        }
    });
    let install = Install::new().await;
    let (gpus, _worker) = (Gpus::advertise(&install, 1).await, install.worker().await);
    let team = install.tenant_owning("team", &gpus, 1).await;
    let (admin, user, address) =
        (install.admin.terminal(), team.client.terminal(), format!("{}/hooks", receiver.origin));
    admin.stdout_of(&format!("berth admin webhook-addresses --allow {address}")).await;
    let secret = user
        .stdout_of(&format!(
            "berth webhooks create chat {address}/team && berth webhooks ping chat >&2"
        ))
        .await;

    let service = team.client.run(&on_gpus(1)).await;
    team.client.create(&on_gpus(1).with("/importance", json!("high"))).await;
    team.client.create(&job("exit 3", 1, json!({"maxRetries": 0}))).await;
    let rolled = team.client.run(&sample()).await;
    rolled
        .replace(&replacement_request(&team.client, running_script("exit 1")).await)
        .await
        .is(202);
    admin.stdout_of("berth admin budgets set --queue team --gpu-hours 0").await;

    let deliveries = async || user.json("berth webhooks deliveries chat").await;
    let delivered = until(deliveries, |all| all.each("status") == ["delivered"; 5]).await;
    assert_eq!((&delivered[4]["topic"], &delivered[4]["attempts"]), (&json!("ping"), &json!(2)));
    let key = hmac::Key::new(
        hmac::HMAC_SHA256,
        &BASE64_STANDARD.decode(secret.trim().strip_prefix("whsec_").unwrap()).unwrap(),
    );
    let mut by_topic = json!({});
    for ([id, time, signature], body) in received.lock().unwrap().iter() {
        let signature = BASE64_STANDARD.decode(signature.strip_prefix("v1,").unwrap()).unwrap();
        hmac::verify(&key, format!("{id}.{time}.{body}").as_bytes(), &signature).unwrap();
        let body: Value = serde_json::from_str(body).unwrap();
        by_topic[body["type"].text()] = body["data"].clone();
    }
    assert_eq!(by_topic["workload.preempted"]["workloadId"], service.id.as_str());
    assert_eq!(by_topic["workload.rolledBack"]["workloadId"], rolled.id.as_str());
    assert_eq!(by_topic["budget.exhausted"]["budget"]["queue"], "team");
    assert_mentions(by_topic["workload.failed"]["message"].text(), &["3"]);

    admin.stdout_of(&format!("berth admin webhook-addresses --remove {address}")).await;
    user.stdout_of("berth webhooks ping chat").await;
    until(deliveries, |all| {
        all[0]["failure"].as_str().is_some_and(|cause| cause.contains("no longer allows"))
    })
    .await;
    assert_eq!(received.lock().unwrap().len(), 6);
}
