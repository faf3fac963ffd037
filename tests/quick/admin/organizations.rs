//! An organization's name, its use, and what its users are told when it is suspended.

use crate::harness::*;

#[tokio::test]
async fn a_name_must_be_visible_and_differ_by_more_than_case() {
    let install = Install::new().await;
    let (admin, team, other) =
        (&install.admin, install.tenant("Équipe").await, install.tenant("other").await);
    for (name, status) in [("  ", 422), ("\u{a0}", 422), ("équipe", 409), (" ÉQUIPE ", 409)] {
        admin.post("admin/organizations", &json!({"name": name})).await.is(status);
        admin.patch(&other.path, &json!({"name": name})).await.is(status);
    }
    admin.patch(&team.path, &json!({"name": "ÉQUIPE"})).await.is(200);
    admin
        .post(&format!("{}/users", team.path), &json!({"username": " "}))
        .await
        .rejects_field("username");
}

#[tokio::test]
async fn an_organization_shows_its_use_and_a_refused_key_says_why() {
    let install = Install::new().await;
    let team = install.tenant("team").await;
    let ann = install.member(&team, "ann").await;
    team.client.create(&sample()).await;
    team.client.create(&sample()).await.stop().await.is(202);
    assert_eq!(install.admin.get(&team.path).await.is(200)["inUse"]["activeWorkloads"], 1);

    team.client.delete(&format!("organization/apiKeys/{}", ann.key_id)).await.is(204);
    assert_mentions(&ann.client.get("version").await.refuses(401), &["revoked"]);
    install.admin.patch(&team.path, &json!({"suspended": true})).await.is(200);
    assert_mentions(&team.client.get("version").await.refuses(401), &["suspended"]);
}
