//! `Idempotency-Key` and `If-Match`.

use futures::future::join_all;
use reqwest::Method;

use crate::harness::*;

async fn once(client: &Client, key: &str, path: &str, body: &Value) -> Answer {
    send(client.request(Method::POST, path).header("idempotency-key", key).json(body)).await
}

#[tokio::test]
async fn a_create_that_is_sent_again_makes_one_workload() {
    let install = Install::new().await;
    let team =
        install.tenant_from(json!({"name": "team", "limits": {"maxConcurrentWorkloads": 1}})).await;
    let other_api = install.another_api(&[]).await;
    let (clients, body) = ([team.client.clone(), team.client.at(&other_api.origin)], sample());

    once(&team.client, "k", "workloads", &sample_where("resourceBundles", json!(["none"])))
        .await
        .is(422);
    let answers =
        join_all((0..16).map(|turn| once(&clients[turn % 2], "k", "workloads/", &body))).await;
    let id = answers[0].is(201)["id"].take();
    assert!(answers.iter().all(|answer| answer.is(201)["id"] == id));
    assert_eq!(
        (install.database.count("workloads").await, install.database.count("artifacts").await),
        (1, 1)
    );

    assert_mentions(
        &once(&team.client, "k", "workloads", &body.clone().with("/name", json!("other")))
            .await
            .refuses(422),
        &["different"],
    );
    once(&team.client, &"k".repeat(256), "workloads", &body).await.refuses(400);
    assert_ne!(once(&install.admin, "k", "workloads", &body).await.is(201)["id"], id);
}

#[tokio::test]
async fn a_create_that_would_now_be_refused_is_still_replayed() {
    let install = Install::new().await;
    let (team, body) = (install.tenant("team").await, sample_where("replicaCount", json!(2)));
    let first = once(&team.client, "k", "workloads", &body).await.is(201);
    install.admin.patch(&team.path, &json!({"limits": {"maxWorkloadReplicas": 1}})).await.is(200);
    once(&team.client, "other", "workloads", &body).await.refuses(403);
    assert_eq!(once(&team.client, "k", "workloads", &body).await.is(201)["id"], first["id"]);
}

#[tokio::test]
async fn concurrent_creates_keep_an_artifact_and_a_key_only_if_they_get_a_slot() {
    let install = Install::new().await;
    let limited = |name| json!({"name": name, "limits": {"maxConcurrentWorkloads": 5}});
    let teams = join_all(["a", "b", "c"].map(|name| install.tenant_from(limited(name)))).await;
    let create = async |number: usize| {
        let (client, name) = (&teams[number % teams.len()].client, format!("n{number}"));
        let body = sample().with("/artifact/name", json!(name));
        let answer = once(client, &name, "workloads", &body).await;
        if answer.status != 201 {
            answer.refuses(403);
            return;
        }
        let path = format!("artifacts/{}", answer.is(201)["artifactId"].text());
        let artifact = client.get(&path).await.is(200);
        assert_eq!((&artifact["name"], &artifact["status"]), (&json!(name), &json!("draft")));
    };
    join_all((0..24).map(create)).await;
    for rows in [
        "workloads",
        "artifacts",
        "artifact_repositories",
        "idempotency_keys",
        "audit_entries WHERE subject_type = 'artifact'",
    ] {
        assert_eq!(install.database.count(rows).await, 15, "{rows}");
    }
}

#[tokio::test]
async fn every_other_create_is_idempotent_too() {
    let install = Install::new().await;
    install.fake_live_worker().await;
    let (client, team) = (&install.admin, install.tenant("team").await);
    let workload = client.create(&sample()).await;
    let artifact = workload.read().await["artifactId"].take();
    let creates = [
        ("artifacts".to_owned(), sample_artifact(), 201),
        (format!("artifacts/{}/clone", artifact.text()), json!({"name": "copy"}), 200),
        (workload.sub("replacement"), json!({"artifactId": artifact}), 202),
        ("credentials".into(), json!({"name": "a", "credentialType": "bearer", "token": "t"}), 201),
        (
            "keyValues".into(),
            json!({"entityType": "artifact", "entityId": artifact, "name": "a"}),
            201,
        ),
        ("admin/organizations".into(), json!({"name": "new"}), 201),
        (format!("{}/users", team.path), json!({"username": "ann"}), 201),
    ];
    for (path, body, status) in creates {
        assert_eq!(
            once(client, &path, &path, &body).await.is(status),
            once(client, &path, &path, &body).await.is(status)
        );
    }
}

#[tokio::test]
async fn of_two_updates_from_one_reading_the_second_is_refused() {
    let install = Install::new().await;
    install.fake_live_worker().await;
    let (client, team) = (&install.admin, install.tenant("team").await);
    let (workload, rolling) = (client.create(&sample()).await, client.create(&sample()).await);
    let artifact = client.post("artifacts", &sample_artifact()).await.is(201);
    let credential = client
        .post("credentials", &json!({"name": "a", "credentialType": "bearer", "token": "t"}))
        .await
        .is(201);
    let conditionally = async |method: Method, path: &str, tag: &str, body: &Value| {
        send(client.request(method, path).header("if-match", tag).json(body)).await
    };
    let tag_of =
        async |path: &str| client.get(path).await.headers["etag"].to_str().unwrap().to_owned();

    let paths = [
        workload.path.clone(),
        format!("artifacts/{}", artifact["id"].text()),
        format!("credentials/{}", credential["credentialId"].text()),
        team.path.clone(),
    ];
    for path in &paths {
        let (read, renamings) =
            (tag_of(path).await, ["one", "two"].map(|name| json!({"name": name})));
        let mut answers =
            join_all(renamings.iter().map(|body| conditionally(Method::PATCH, path, &read, body)))
                .await;
        answers.sort_by_key(|answer| answer.status);
        let (name, now) = (answers[0].is(200)["name"].take(), tag_of(path).await);
        assert_mentions(&answers[1].refuses(412), &[&now]);
        assert_eq!(
            (&client.get(path).await.is(200)["name"], answers[0].headers["etag"].to_str().unwrap()),
            (&name, now.as_str())
        );
        conditionally(Method::DELETE, path, &read, &json!({})).await.refuses(412);
        conditionally(Method::DELETE, path, &now, &json!({})).await.is(204);
    }

    let (settings, body) = (rolling.sub("settings"), json!({"runtime": sample()["runtime"]}));
    let read = tag_of(&settings).await;
    conditionally(Method::PATCH, &settings, &read, &body).await.is(202);
    conditionally(Method::PATCH, &settings, &read, &body).await.refuses(412);
}

#[tokio::test]
async fn a_stop_and_a_start_change_the_etag() {
    let install = Install::new().await;
    install.fake_live_worker().await;
    let (client, body) = (&install.admin, json!({"runtime": sample()["runtime"]}));
    let workload = client.create(&sample()).await;
    for action in ["stop", "start"] {
        let read = client.get(&workload.sub("settings")).await.headers["etag"].clone();
        client.post_empty(&workload.sub(action)).await.is(202);
        let change = client.request(Method::PATCH, &workload.sub("settings"));
        send(change.header("if-match", read).json(&body)).await.refuses(412);
    }
}

#[tokio::test]
async fn every_operation_honours_if_match_or_refuses_it() {
    let install = Install::new().await;
    install.fake_live_worker().await;
    let (client, team) = (&install.admin, install.tenant("team").await);
    let workload = client.create(&sample()).await;
    let artifact = client.post("artifacts", &sample_artifact()).await.is(201);
    let credential = json!({"name": "a", "credentialType": "bearer", "token": "t"});
    let credential = client.post("credentials", &credential).await.is(201);
    let budget = json!({"organizationId": team.id, "terms": {"gpuHours": 1}});
    let budget = client.post("admin/budgets", &budget).await.is(201);
    let fill = |step| match step {
        "{budgetId}" => budget["id"].text(),
        "{bundleId}" => "tiny",
        "{workloadId}" => workload.id.as_str(),
        "{artifactId}" => artifact["id"].text(),
        "{credentialId}" => credential["credentialId"].text(),
        "{organizationId}" => team.id.as_str(),
        _ if str::starts_with(step, '{') => "000000000000000000000000",
        _ => step,
    };
    let document = client.get("openapi.json").await.is(200);
    let (changes, mut honoured) = (install.database.count("audit_entries").await, 0);

    for (template, operations) in document["paths"].as_object().unwrap() {
        let path = template.split('/').map(fill).collect::<Vec<_>>().join("/");
        for (method, operation) in operations.as_object().unwrap() {
            let name = operation["operationId"].text();
            let body = match name {
                "overwriteArtifact" => sample_artifact(),
                "beginReplacement" => json!({"artifactId": artifact["id"]}),
                "rollBackWorkload" | "putIdlePolicy" | "putWebhookPolicy" => json!({}),
                "putBudgetTerms" => budget["terms"].clone(),
                "putBundleDefinition" => {
                    json!({"name": "a", "cpu_count": 1, "memory_mb": 1, "use_cases": []})
                }
                "updateWorkloadSettings" => json!({"runtime": {}}),
                _ => json!({"name": "changed"}),
            };
            let url = format!("{}{path}", client.origin);
            let request = anonymous(method.to_uppercase().parse().unwrap(), &url);
            let request = request.bearer_auth(&client.key).header("if-match", "\"0\"").json(&body);
            let answer = request.send().await.unwrap();
            let mut parameters = operation["parameters"].as_array().into_iter().flatten();
            if parameters.any(|each| each["name"] == "If-Match") {
                assert_eq!(answer.status(), 412, "{name}");
                honoured += 1;
            } else {
                assert_eq!(answer.status(), 400, "{name}");
                assert_mentions(&answer.text().await.unwrap(), &["If-Match"]);
            }
        }
    }
    assert!(honoured > 0);
    assert_eq!(install.database.count("audit_entries").await, changes);
}
