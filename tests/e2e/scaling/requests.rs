//! Scaling by requests, within quota, and to zero and back.

use crate::harness::*;

#[tokio::test]
async fn load_on_two_gateways_scales_a_service_from_zero_to_three_and_back_without_a_lost_request()
{
    let install = Install::new().await;
    let (_worker, other_api) = (install.worker().await, install.another_api(&[]).await);
    let gpus = Gpus::advertise(&install, 3).await;
    let team = install.tenant_owning("team", &gpus, 3).await;
    // Each gateway has two requests at most, so it takes both to need three replicas.
    let body = scaled_to_zero_after(4).with(&format!("{GROUP}/resourceBundles"), json!(["gpu"]));
    let workload = team.client.run(&body).await;
    let asleep = workload.until_scaled_to_zero().await;
    assert_eq!((asleep["status"].text(), &asleep["desiredReplicaCount"]), ("running", &json!(0)));
    assert_eq!(asleep.pointer(&format!("{GROUP}/replicaCount")), Some(&Value::Null));
    assert_eq!((team.gpus_in_use().await, team.pod_uids(&workload).await), ([0.0; 2], vec![]));

    let (steady, surge) = (
        Load::on(&[&workload]),
        Load::on(&[&workload.seen_by(&team.client.at(&other_api.origin))]),
    );
    workload.until_replicas(3).await;
    assert_eq!(team.gpus_in_use().await[0], 3.0);
    surge.assert_nothing_was_lost().await;
    until(async || team.gpus_in_use().await[0], |used| *used < 3.0).await;
    steady.assert_nothing_was_lost().await;
    workload.until_scaled_to_zero().await;
    assert_eq!((team.gpus_in_use().await, team.pod_uids(&workload).await), ([0.0; 2], vec![]));

    let events = json!(workload.events("Proton Scaled").await);
    let steps = json!(events.each("scaling"));
    let (from, to) = (steps.each("from"), steps.each("to"));
    assert_eq!(
        (from[1..].to_vec(), to[0], to[1]),
        (to[..to.len() - 1].to_vec(), &json!(0), &json!(1)),
        "{steps}"
    );
    let peak = steps.list().iter().find(|step| step["to"] == 3).unwrap();
    assert!(
        peak["metric"] == "httpRequestsConcurrency"
            && peak["value"].as_f64() > Some(2.0)
            && peak["target"] == 1.0,
        "{peak}"
    );
    assert_eq!(workload.event_count("Proton Not Ready").await, 0);
}

#[tokio::test]
async fn a_scale_up_passes_entitlements_and_quota_and_leaves_the_running_replicas_alone() {
    let install = Install::new().await;
    let (_worker, gpus) = (install.worker().await, Gpus::advertise(&install, 4).await);
    let team = install.tenant_owning("team", &gpus, 3).await;
    let entitle = async |replicas: u32| {
        install
            .admin
            .patch(&team.path, &json!({"limits": {"maxWorkloadReplicas": replicas}}))
            .await
            .is(200)
    };
    // With a shorter delay, one late report of the gateway would remove replicas.
    let body = scaled_to_zero_after(3_600)
        .with(&format!("{GROUP}/resourceBundles"), json!(["gpu"]))
        .with(&format!("{GROUP}/autoscaling/scaleDownDelaySeconds"), json!(15));
    let [body, on_gpu] = [body, on_gpus(1)].map(|body| body.with("/importance", json!("high")));
    let (workload, peer) = tokio::join!(team.client.run(&body), team.client.run(&on_gpu));
    let (pods, lesser) = (team.pod_uids(&workload).await, team.client.run(&on_gpus(1)).await);

    entitle(1).await;
    assert_mentions(&team.client.post("workloads", &body).await.refuses(403), &["3 replicas"]);
    let load = Load::on(&[&workload, &workload]);
    workload.until_event("Proton Scale-Up Held", "maxWorkloadReplicas is 1").await;
    assert_eq!(workload.read().await["desiredReplicaCount"], 1);

    entitle(3).await;
    lesser.until("interrupted").await;
    let held =
        workload.until_event("Proton Scale-Up Held", "from 2 to 3 replicas is waiting").await;
    assert_eq!(held["reason"], "InsufficientQuota");
    workload.until_replicas(2).await;
    let waiting = workload.until_waiting_for("InsufficientQuota").await;
    assert_eq!(
        (waiting["status"].text(), &waiting["admission"]["replicaCount"]),
        ("running", &json!(2))
    );
    assert_eq!(team.pod_uids(&workload).await.len(), 2);
    workload.until_blocked_at("queue", "InsufficientQuota").await;

    peer.stop().await.is(202);
    assert_eq!(workload.until_replicas(3).await["admission"]["reasons"], json!([]));
    assert!(team.pod_uids(&workload).await.contains(&pods[0]));
    load.assert_nothing_was_lost().await;
    lesser.until("running").await;
}

#[tokio::test]
async fn requests_are_held_within_bounds_while_it_wakes() {
    let install = Install::with(&[("BERTH_MAX_HELD_REQUESTS", "1")]).await;
    let (_worker, hasty) =
        (install.worker().await, install.another_api(&[("BERTH_WAKE_TIMEOUT_SECONDS", "1")]).await);
    let gpus = Gpus::advertise(&install, 1).await;
    let team = install.tenant_owning("team", &gpus, 1).await;
    let workload = team
        .client
        .run(&scaled_to_zero_after(1).with(&format!("{GROUP}/resourceBundles"), json!(["gpu"])))
        .await;
    let rival = team.client.run(&on_gpus(1)).await;
    workload.seen_by(&install.admin).invoke("").await.refuses(404);
    workload.until_scaled_to_zero().await;

    let held = tokio::spawn({
        let workload = workload.clone();
        async move { workload.invoke("").await }
    });
    workload.until_waiting_for("InsufficientQuota").await;
    let refusals = [
        ("maxHeldRequests (1)", &team.client),
        ("wakeTimeoutSeconds (1)", &team.client.at(&hasty.origin)),
    ];
    for (bound, client) in refusals {
        let answer = workload.seen_by(client).invoke("").await;
        assert_mentions(&answer.refuses(503), &[bound, "1 GPU"]);
        assert!(answer.headers.contains_key("retry-after"));
    }
    rival.stop().await.is(202);
    held.await.unwrap().served();

    workload.until_scaled_to_zero().await;
    assert_mentions(
        &install.admin.delete("admin/config/LocalQueue/default?namespace=team").await.refuses(409),
        &[&workload.id],
    );
    workload.stop().await.is(202);
    workload.until("stopped").await;
    assert_mentions(&workload.invoke("").await.refuses(503), &["stopped"]);
    until(async || team.everything_of(&workload).await, Vec::is_empty).await;
    workload.start().await.is(202);
    workload.invoke("").await.served();
}

#[tokio::test]
async fn a_change_of_scale_restarts_no_pod_and_a_replacement_carries_the_load() {
    let install = Install::new().await;
    let (_worker, team) = (install.worker().await, install.tenant("team").await);
    let workload = team.client.run(&sample()).await;
    let settle = async |body: Value| {
        let replacement = workload.settings(&body["runtime"]).await.is(202);
        assert_eq!(workload.outcome_of(&replacement).await["status"], "completed");
        workload.read().await
    };
    let both = scaled_to_zero_after(9).with(&format!("{GROUP}/replicaCount"), json!(1));
    workload
        .settings(&both["runtime"])
        .await
        .rejects_field("runtime.containerGroups[0].replicaCount");
    team.client
        .post("workloads", &as_job(scaled_to_zero_after(9)))
        .await
        .rejects_field("runtime.containerGroups[0].autoscaling");

    let (pods, load) = (team.pod_uids(&workload).await, Load::on(&[&workload, &workload]));
    settle(
        scaled_to_zero_after(3_600)
            .with(&format!("{GROUP}/autoscaling/scaleDownDelaySeconds"), json!(3_600)),
    )
    .await;
    workload.until_replicas(3).await;
    assert!(team.pod_uids(&workload).await.contains(&pods[0]));

    // As a client would send it that knows none of Berth's own fields.
    let vendors = json!({"maxReplicaCount": 2, "policies": [{"scalingMetric": "httpRequestsConcurrency", "target": 1}]});
    let (pods, narrowed) =
        (team.pod_uids(&workload).await, settle(sample_where("autoscaling", vendors)).await);
    assert_eq!(
        narrowed.pointer(&format!("{GROUP}/autoscaling/scaleToZeroAfterSeconds")),
        Some(&json!(3_600))
    );
    let left = team.pod_uids(&workload).await;
    assert!(left.len() == 2 && left.iter().all(|pod| pods.contains(pod)));

    let restarted = settle(narrowed).await;
    assert_eq!(summary(&restarted), "2 of 2 replicas are ready.");
    assert!(team.pod_uids(&workload).await.iter().all(|pod| !left.contains(pod)));
    load.assert_nothing_was_lost().await;

    settle(scaled_to_zero_after(1)).await;
    workload.until_scaled_to_zero().await;
    assert_eq!(settle(sample()).await["desiredReplicaCount"], Value::Null);
    workload.invoke("").await.served();
    team.object("deployments", &workload).await;
}

#[tokio::test]
async fn a_pod_that_is_ending_keeps_its_quota_from_the_one_that_would_follow_it() {
    let install = Install::new().await;
    let (_worker, team) = (install.worker().await, install.tenant("team").await);
    let lingering = "trap 'until [ -e /tmp/go ]; do sleep 0.1; done; exit' TERM; sample & wait";
    let body = scaled_to_zero_after(1)
        .with(&format!("{PRIMARY}/entrypoint"), json!(["sh", "-c", lingering]))
        .with(&format!("{GROUP}/autoscaling/maxReplicaCount"), json!(1));
    let workload = team.client.run(&body).await;
    let old = until(
        async || team.object("pods", &workload).await,
        |pod| !pod["metadata"]["deletionTimestamp"].is_null(),
    )
    .await;

    let meanwhile = async {
        workload.until_reason("CreatingPods").await;
        assert_eq!(team.object("deployments", &workload).await["spec"]["replicas"], 0);
        team.end_container(old["metadata"]["name"].text(), &["touch", "/tmp/go"]).await;
    };
    tokio::join!(workload.invoke(""), meanwhile).0.served();
}
