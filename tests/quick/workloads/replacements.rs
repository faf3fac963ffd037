//! Replacements that are refused or capped when they are requested.

use crate::harness::*;

#[tokio::test]
async fn a_replacement_is_capped_where_settings_are_refused() {
    let install = Install::new().await;
    install.fake_live_worker().await;
    let team =
        install.tenant_from(json!({"name": "team", "limits": {"maxWorkloadReplicas": 2}})).await;
    let workload = team.client.create(&sample()).await;
    let five = sample_where("replicaCount", json!(5))["runtime"].take();
    assert_mentions(&workload.settings(&five).await.refuses(403), &["is 2", "5 replicas"]);

    let capped = workload
        .replace(&replacement_request(&team.client, sample()).await.with("/runtime", five))
        .await
        .is(202);
    assert_eq!(capped["runtime"]["containerGroups"][0]["replicaCount"], 2);
    let events = workload.events("Replacement Capped").await;
    assert_mentions(events[0]["message"].text(), &["5 replicas", "at 2"]);
}

#[tokio::test]
async fn a_replacement_that_cannot_work_is_refused_and_changes_nothing() {
    let install = Install::new().await;
    install.fake_live_worker().await;
    let client = &install.admin;
    let locked = sample().with("/artifact/status", json!("locked"));
    let (on_draft, on_locked, neighbour) = (
        client.create(&sample()).await,
        client.create(&locked).await,
        client.create(&sample()).await,
    );
    let its_own =
        async |workload: &Workload| json!({"artifactId": workload.read().await["artifactId"]});
    let (before, draft) = (on_draft.read().await, replacement_request(client, sample()).await);

    on_draft.replace(&its_own(&on_locked).await).await.refuses(400);
    on_locked.replace(&draft).await.refuses(400);
    on_locked.replace(&its_own(&on_locked).await).await.refuses(422);
    assert_mentions(
        &on_draft.replace(&its_own(&neighbour).await).await.refuses(409),
        &[&neighbour.id],
    );
    on_draft.replace(&json!({"artifactId": "0".repeat(24)})).await.rejects_field("artifactId");
    on_draft.replace(&draft.clone().with("/name", json!("new"))).await.rejects_field("name");
    on_draft
        .replace(&draft.clone().with("/scheduling", json!({})))
        .await
        .rejects_field("scheduling");
    on_draft.replace(&draft.with("/strategy", json!("blueGreen"))).await.rejects_field("strategy");
    on_draft.settings(&sample_where("resourceBundles", json!(["none"]))["runtime"]).await.is(422);
    on_draft.settings(&sample_where("replicaCount", json!(0))["runtime"]).await.is(422);
    assert_eq!((on_draft.read().await, install.database.count("protons").await), (before, 3));
}

#[tokio::test]
async fn a_draft_that_was_edited_and_then_locked_can_be_rolled_out() {
    let install = Install::new().await;
    install.fake_live_worker().await;
    let workload = install.admin.create(&sample()).await;
    let id = workload.read().await["artifactId"].take();
    let edit = json!({"spec": abrupt()["artifact"]["spec"], "status": "locked"});
    install.admin.patch(&format!("artifacts/{}", id.text()), &edit).await.is(200);
    workload.replace(&json!({"artifactId": id})).await.is(202);
}

#[tokio::test]
async fn a_canarys_options_are_checked_and_those_without_effect_are_named() {
    let install = Install::new().await;
    install.fake_live_worker().await;
    let (client, workload) = (&install.admin, install.admin.create(&sample()).await);
    let request = replacement_request(client, sample()).await;
    let canary = request.clone().with("/strategy", json!("canary"));
    for (config, field) in [
        (json!({"steps": [{"percent": 50}, {"percent": 50}]}), "config.steps[1].percent"),
        (json!({"steps": [{"percent": 0}]}), "config.steps[0].percent"),
        (json!({"thresholds": {"maxErrorRatio": 0.5}}), "config.thresholds.maxErrorRatio"),
    ] {
        workload.replace(&canary.clone().with("/config", config)).await.rejects_field(field);
    }
    let advance = async || client.post(&workload.sub("replacement/advance"), &json!({})).await;
    advance().await.refuses(404);
    assert_eq!(
        workload.replace(&canary).await.is(202)["config"]["steps"][0],
        json!({"percent": 10, "holdSeconds": 120})
    );
    assert_mentions(&advance().await.refuses(409), &["is submitted"]);

    let config = json!({"steps": [{"percent": 5}], "maxSurge": 1});
    let other = client.create(&sample()).await;
    let request = replacement_request(client, sample())
        .await
        .with("/config", config)
        .with("/colour", json!("blue"));
    assert_mentions(
        other.replace(&request).await.is(202)["message"].text(),
        &["ignored", "colour", "config.maxSurge", "config.steps"],
    );
}

#[tokio::test]
async fn a_change_to_a_waiting_workload_takes_its_place_in_line() {
    let install = Install::new().await;
    install.fake_live_worker().await;
    let workload = install.admin.create(&sample()).await;
    install.database.execute("UPDATE reservations SET queued_at = '2020-01-01'").await;
    let request = replacement_request(&install.admin, sample()).await;
    let request = request.with("/config", json!({"keepOldVersionMinutes": 5}));
    let begun = workload.replace(&request).await.is(202);
    assert_eq!(begun["strategy"], "recreate");
    assert_mentions(begun["message"].text(), &["ignored", "config.keepOldVersionMinutes"]);
    assert_eq!(workload.read().await["artifactId"], request["artifactId"]);
    for rows in ["reservations", "reservations WHERE queued_at = '2020-01-01'"] {
        assert_eq!(install.database.count(rows).await, 1, "{rows}");
    }
}

#[tokio::test]
async fn a_rollback_needs_another_version_of_the_same_workload() {
    let install = Install::new().await;
    install.fake_live_worker().await;
    let (workload, other) =
        (install.admin.create(&sample()).await, install.admin.create(&sample()).await);
    for owner in [&workload, &other] {
        let body = json!({"protonId": owner.read().await["protonId"]});
        install.admin.post(&workload.sub("rollback"), &body).await.rejects_field("protonId");
    }
    assert_mentions(
        &install.admin.post(&workload.sub("rollback"), &json!({})).await.refuses(422),
        &["no earlier version"],
    );
}
