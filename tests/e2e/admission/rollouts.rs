//! Replacements and scaling when quota is short.

use crate::harness::*;

async fn change(workload: &Workload, runtime: Value, strategy: &str) {
    workload
        .client
        .patch(&workload.sub("settings"), &json!({"runtime": runtime, "strategy": strategy}))
        .await
        .is(202);
}

fn runtime(replicas: u32, timeout: u32) -> Value {
    on_gpus(replicas)["runtime"].take().with("/startupTimeoutSeconds", json!(timeout))
}

async fn until_replacement(workload: &Workload, is_done: impl Fn(&Value) -> bool) -> Value {
    until(
        async || workload.read().await["replacement"].take(),
        |replacement| !replacement.is_null() && is_done(replacement),
    )
    .await
}

/// Lets the time for admission pass, once the scheduler has given this reason.
async fn time_out(install: &Install, team: &Tenant, workload: &Workload, reason: &str) {
    until_replacement(workload, |open| open["message"].text().contains(reason)).await;
    let ageing = "UPDATE replacements SET status_since = now() - interval '1 hour'";
    install.database.execute(ageing).await;
    // A change of its objects wakes the workload's job.
    team.kubectl(&["label", "deployments", "--all", "look=now"]).await;
}

async fn until_history(workload: &Workload, length: usize) -> Value {
    let history = async || workload.client.get(&workload.sub("history")).await.is(200);
    until(history, |page| page["count"] == length).await["data"][0].take()
}

#[tokio::test]
async fn at_full_quota_a_rollout_times_out_and_a_scale_up_waits_with_the_old_pod_serving() {
    let install = Install::new().await;
    let (gpus, _worker) = (Gpus::advertise(&install, 2).await, install.worker().await);
    let team = install.tenant_owning("team", &gpus, 1).await;
    let workload = team.client.run(&on_gpus(1).with("/runtime", runtime(1, 600))).await;
    let pods = team.pod_uids(&workload).await;

    change(&workload, runtime(1, 601), "rolling").await;
    time_out(&install, &team, &workload, "owns 1 and uses 1").await;
    let failed = until_history(&workload, 1).await;
    assert_eq!(failed["status"], "failed");
    assert_mentions(failed["message"].text(), &["not admitted", "1 GPU", "owns 1 and uses 1"]);

    change(&workload, runtime(2, 600), "rolling").await;
    let waiting = until_replacement(&workload, |replacement| {
        replacement["message"].text().contains("needs 1 GPU")
    })
    .await;
    assert_eq!(waiting["status"], "submitted");
    assert_eq!(team.pod_uids(&workload).await, pods);
    workload.invoke("").await.served();

    install.apply(&[gpus.queue("team", 2)]).await;
    assert_eq!(until_history(&workload, 2).await["status"], "completed");
    assert!(team.pod_uids(&workload).await.contains(&pods[0]));
    assert_eq!(
        (team.gpus_in_use().await, workload.event_count("Proton Preempted").await),
        ([2.0, 0.0], 0)
    );
}

#[tokio::test]
async fn recreate_hands_the_quota_to_the_candidate_and_back_if_that_fails() {
    let install = Install::new().await;
    let (gpus, _worker) = (Gpus::advertise(&install, 1).await, install.worker().await);
    let team = install.tenant_owning("team", &gpus, 1).await;
    let workload = team.client.run(&on_gpus(1)).await;
    let rival = team.client.create(&on_gpus(1)).await;
    let first = workload.read().await["protonId"].take();

    let pods = team.pod_uids(&workload).await;
    change(&workload, runtime(2, 600), "recreate").await;
    time_out(&install, &team, &workload, "never have more than 1").await;
    assert_mentions(
        until_history(&workload, 1).await["message"].text(),
        &["never have more than 1"],
    );
    assert_eq!(team.pod_uids(&workload).await, pods);

    change(&workload, runtime(1, 600), "recreate").await;
    let completed = until_history(&workload, 2).await;
    assert_eq!([&completed["status"], &completed["strategy"]], ["completed", "recreate"]);
    let second = workload.until("running").await["protonId"].take();
    assert_ne!(second, first);

    let broken = sample_with(json!({"entrypoint": ["/no/such/program"]}))["artifact"].take();
    let broken = team.client.post("artifacts", &broken).await.is(201);
    team.client
        .post(
            &workload.sub("replacement"),
            &json!({"artifactId": broken["id"], "strategy": "recreate"}),
        )
        .await
        .is(202);
    assert_eq!(until_history(&workload, 3).await["status"], "failed");
    assert_eq!(workload.until("running").await["protonId"], second);

    let artifact = workload.read().await["artifactId"].take();
    let slowly = json!({"artifactId": artifact, "strategy": "recreate", "config": {"warmupDurationMinutes": 60}});
    team.client.post(&workload.sub("replacement"), &slowly).await.is(202);
    until_replacement(&workload, |replacement| replacement["status"] == "staged").await;
    team.client.delete(&workload.sub("replacement")).await.is(202);
    until_history(&workload, 4).await;
    assert_eq!(workload.until("running").await["protonId"], second);
    workload.invoke("").await.served();
    assert_eq!(rival.event_count("Proton Admitted").await, 0);
}

#[tokio::test]
async fn a_preempted_candidate_fails_its_replacement_and_the_old_proton_serves_on() {
    let install = Install::new().await;
    let (gpus, _worker) = (Gpus::advertise(&install, 2).await, install.worker().await);
    let team = install.tenant_owning("team", &gpus, 2).await;
    let workload = team.client.run(&on_gpus(1)).await;
    let (pods, artifact) =
        (team.pod_uids(&workload).await, workload.read().await["artifactId"].take());
    let slowly = json!({"artifactId": artifact, "config": {"warmupDurationMinutes": 60}});
    team.client.post(&workload.sub("replacement"), &slowly).await.is(202);
    until_replacement(&workload, |replacement| replacement["status"] != "submitted").await;

    let urgent = team.client.run(&on_gpus(1).with("/importance", json!("critical"))).await;
    assert_mentions(
        until_history(&workload, 1).await["message"].text(),
        &["lost its admission", &urgent.id],
    );
    assert_eq!(
        (workload.read().await["status"].text(), team.pod_uids(&workload).await),
        ("running", pods)
    );
}

#[tokio::test]
async fn recreating_and_cancelling_gives_a_victim_neither_its_quota_nor_a_better_place() {
    let install = Install::new().await;
    let (gpus, _worker) = (Gpus::advertise(&install, 1).await, install.worker().await);
    let team = install.tenant_owning("team", &gpus, 1).await;
    let victim = team.client.run(&on_gpus(1)).await;
    let stream = victim.invocation(reqwest::Method::GET, "events/9999/100").send().await.unwrap();
    let urgent = team.client.create(&on_gpus(1).with("/importance", json!("high"))).await;
    victim.until_waiting_for("RequestsInFlight").await;

    change(&victim, runtime(1, 600), "recreate").await;
    team.client.delete(&victim.sub("replacement")).await.is(202);
    let seen = victim.read().await;
    assert_eq!([&seen["status"], &seen["admission"]["state"]], ["interrupted", "releasing"]);
    drop(stream);
    urgent.until("running").await;
    victim.until_waiting_for("InsufficientQuota").await;
    assert_eq!(victim.event_count("Proton Admitted").await, 1);
}
