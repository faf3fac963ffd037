//! Which webhooks may exist, and which messages are queued for them. tests/e2e/oversight has their delivery.

use crate::harness::*;

#[tokio::test]
async fn a_webhook_needs_an_allowed_address_and_hears_only_of_its_own_organization_and_topics() {
    let install = Install::new().await;
    let (admin, team, other) =
        (&install.admin, install.tenant("team").await, install.tenant("other").await);
    let body = json!({"name": "chat", "url": "https://hooks.example/berth/private-token"});
    team.client.post("webhooks", &body).await.rejects_field("url");
    admin
        .put("admin/policies/webhooks", &json!({"allowedAddresses": ["ftp://a"]}))
        .await
        .rejects_field("allowedAddresses[0]");
    admin
        .put(
            "admin/policies/webhooks",
            &json!({"allowedAddresses": ["https://hooks.example/berth"]}),
        )
        .await
        .is(200);
    let for_all = body.clone().with("/allOrganizations", json!(true));
    team.client.post("webhooks", &for_all).await.refuses(403);

    let for_budgets = body.clone().with("/topics", json!(["budget.warning"]));
    let mut webhooks = Vec::new();
    for (client, body, expected) in [
        (&team.client, &body, 1),
        (&team.client, &for_budgets, 0),
        (&other.client, &body, 0),
        (admin, &for_all, 1),
    ] {
        webhooks.push((client, client.post("webhooks", body).await.is(201), expected));
    }
    team.client.create(&sample()).await.stop().await.is(202);
    let workload = team.client.create(&sample()).await;
    admin
        .post(&format!("admin/workloads/{}/stop", workload.id), &json!({"reason": "Runaway."}))
        .await
        .is(202);

    for (client, webhook, expected) in webhooks {
        let deliveries =
            client.get(&format!("webhooks/{}/deliveries", webhook["id"].text())).await.is(200);
        assert_eq!(deliveries["data"].each("topic"), vec!["workload.stopped"; expected]);
        for shown in [client.get("webhooks").await.text, client.get("auditTrail").await.text] {
            assert!(
                !shown.contains("private-token") && !shown.contains(webhook["secret"].text()),
                "{shown}"
            );
        }
    }
    assert_eq!(install.database.count("webhooks w WHERE w::text LIKE '%private-token%' OR position('private-token' IN sealed) > 0").await, 0);
}
