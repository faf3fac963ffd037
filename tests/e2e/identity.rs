use reqwest::Method;

use crate::harness::*;

#[tokio::test]
async fn a_key_is_shown_once_stored_hashed_and_revocable() {
    let install = Install::new().await;
    let team = install.tenant("team").await;
    let ann = install.member(&team, "ann").await;
    let key = &ann.client.key;
    let with = async |authorization: &str| {
        send(
            anonymous(Method::GET, &ann.client.url("version/"))
                .header("authorization", authorization),
        )
        .await
    };

    for scheme in ["Bearer", "Token", "bearer"] {
        assert_eq!(
            with(&format!("{scheme} {key}")).await.is(200),
            json!({"major": 2, "minor": 51, "versionString": "2.51.0"})
        );
    }
    for bad in ["", key, &format!("Basic {key}"), &format!("Bearer {key}0")] {
        let refused = with(bad).await;
        assert!(
            refused.is(401)["message"].is_string() && refused.headers.contains_key("x-request-id")
        );
    }
    let account = ann.client.get("account/info/").await.is(200);
    assert_eq!([&account["uid"], &account["orgId"]], [&ann.id, &team.id].map(String::as_str));

    let keys = format!("admin/users/{}/apiKeys", ann.id);
    let listed = install.admin.get(&keys).await;
    assert_eq!(listed.is(200)["data"].each("id"), [ann.key_id.as_str()]);
    let stored = install.database.scalar("SELECT json_agg(api_keys) FROM api_keys").await;
    let secret = key.trim_start_matches("berth_");
    assert!(!listed.text.contains(secret) && !stored.contains(secret));
    assert_eq!(
        install.database.count(&format!("api_keys WHERE sha256 = sha256('{key}')")).await,
        1
    );

    install.admin.delete(&format!("{keys}/{}", ann.key_id)).await.is(204);
    ann.client.get("version").await.is(401);
    install.admin.get(&format!("{keys}/{}", ann.key_id)).await.refuses(404);
}

#[tokio::test]
async fn organizations_and_users_are_listed_renamed_and_kept_distinct() {
    let install = Install::new().await;
    let admin = &install.admin;
    let team = install.tenant("team").await;
    admin.post("admin/organizations", &json!({"name": "team"})).await.refuses(409);
    admin.patch(&team.path, &json!({"name": "platform"})).await.refuses(409);
    let renamed = admin.patch(&team.path, &json!({"name": "crew"})).await.is(200);
    assert_eq!(renamed["namespace"], team.namespace.as_str());
    assert_eq!(
        admin.get("admin/organizations").await.is(200)["data"].each("name"),
        ["crew", "platform"]
    );

    let users = format!("{}/users", team.path);
    admin.post(&users, &json!({"username": "boss"})).await.refuses(409);
    admin.post(&users, &json!({"username": "ann", "role": "king"})).await.blames("role");
    assert_eq!(admin.get(&users).await.is(200)["data"].each("role"), ["admin"]);

    let me = admin.get("account/info").await.is(200);
    admin.delete(&format!("admin/users/{}", me["uid"].text())).await.refuses(409);
    admin.delete(&format!("admin/organizations/{}", me["orgId"].text())).await.refuses(409);
    let recovered = Client { key: install.database.bootstrap(), ..admin.clone() };
    assert_eq!(recovered.get("account/info").await.is(200)["uid"], me["uid"]);
}

#[tokio::test]
async fn an_organization_that_is_not_empty_goes_only_by_cascade() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let workload = team.client.run(&sample()).await;
    assert_mentions(
        &install.admin.delete(&team.path).await.refuses(409),
        &["1 workloads", "1 artifacts", "cascade"],
    );
    workload.invoke("").await.served();

    install.admin.delete(&format!("{}?cascade=true", team.path)).await.is(204);
    workload.invoke("").await.refuses(401);
    install.admin.get(&team.path).await.refuses(404);
    let successor = install.tenant("team").await;
    install.admin.delete(&successor.path).await.is(204);

    until(async || install.database.count("organizations").await, |rows| *rows == 1).await;
    assert_eq!(kubectl(&["get", "namespace", &team.namespace, "--ignore-not-found"]).await, "");
}
