//! Which replica gets a request.

use std::{collections::HashSet, time::Duration};

use futures::future::join_all;
use reqwest::{Method, RequestBuilder};

use crate::harness::*;

/// Gives the replicas that answered twelve such requests.
async fn greeters(request: impl Fn(usize) -> RequestBuilder) -> HashSet<String> {
    let mut found = HashSet::new();
    for number in 0..12 {
        found.insert(send(request(number)).await.served().to_owned());
    }
    found
}

async fn set_routing(workload: &Workload, routing: Value) {
    let begun = workload.settings(&json!({"routing": routing})).await.is(202);
    assert_eq!(workload.outcome_of(&begun).await["status"], "completed");
}

#[tokio::test]
async fn each_policy_has_its_effect_and_a_change_restarts_no_pod() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let workload = team.client.run(&sample_where("replicaCount", json!(2))).await;
    let (pods, get) = (team.pod_names(&workload).await, |_| workload.invocation(Method::GET, ""));
    until(async || greeters(get).await, |found| found.len() == 2).await;

    set_routing(&workload, json!({"policy": "session"})).await;
    assert_eq!(greeters(|number| get(number).header("x-session-id", "ann")).await.len(), 1);
    let first = workload.invoke("").await;
    let cookie = first.headers["set-cookie"].to_str().unwrap().split(';').next().unwrap();
    assert_eq!(
        greeters(|number| get(number).header("cookie", cookie)).await,
        [first.text.clone()].into()
    );
    until(async || greeters(get).await, |found| found.len() == 2).await;

    set_routing(&workload, json!({"policy": "prefix"})).await;
    let ask = |path, number| {
        let prompt = format!("{}{number}", "A long document. ".repeat(10_000));
        workload
            .invocation(Method::POST, path)
            .json(&json!({"max_tokens": number, "prompt": prompt}))
    };
    assert_eq!(greeters(|number| ask("", number)).await.len(), 1);
    assert_eq!(send(ask("echo", 7)).await.served().matches("A long document. ").count(), 10_000);
    assert_eq!(team.pod_names(&workload).await, pods);
}

#[tokio::test]
async fn requests_beyond_a_replicas_limit_wait_within_bounds() {
    let install = Install::with(&[("BERTH_MAX_HELD_REQUESTS", "2")]).await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let body = sample().with("/runtime/routing", json!({"maxConcurrentRequests": 1}));
    let workload = team.client.run(&body).await;
    let stream = Events::open(workload.invocation(Method::GET, "events/9999/100")).await;

    // Two wait for as long as the stream lasts, so the first answer is the third's refusal.
    let calls = (0..3).map(|_| Box::pin(workload.invoke("")));
    let (refusal, _, waiting) = futures::future::select_all(calls).await;
    assert_mentions(&refusal.refuses(503), &["maxConcurrentRequests", "maxHeldRequests (2)"]);
    drop(stream);
    assert!(join_all(waiting).await.iter().all(|answer| answer.status == 200));
}

#[tokio::test]
async fn a_frozen_replica_is_set_aside_and_reported_until_it_answers_again() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    // A container's first process cannot be stopped from inside, so the server runs below a shell.
    let body = running_script("sample & echo $! >/tmp/pid; trap exit TERM; wait");
    let workload = team.client.run(&body.with(&format!("{GROUP}/replicaCount"), json!(2))).await;
    let frozen = team.pod_names(&workload).await.remove(0).replace("pod/", "");
    let signal = async |name| {
        team.kubectl(&[
            "exec",
            &frozen,
            "--",
            "/bin/sh",
            "-c",
            &format!("kill -{name} $(cat /tmp/pid)"),
        ])
        .await
    };
    let get = |_| workload.invocation(Method::GET, "");
    until(async || greeters(get).await, |found| found.len() == 2).await;

    signal("STOP").await;
    let call_and_read = async || {
        get(0).timeout(Duration::from_secs(1)).send().await.ok();
        workload.read().await
    };
    let seen = until(call_and_read, |seen| seen["setAsideReplicas"] == json!([frozen])).await;
    assert_mentions(seen["statusDetails"]["summary"].text(), &[&frozen, "hangs or keeps failing"]);
    assert_eq!(workload.diagnosis().await["stage"], "requests");
    let metrics = async || team.client.get(&workload.sub("stats")).await.is(200)["metrics"].take();
    assert_eq!(
        until(metrics, |it| it["abandonedRequests"].as_u64() >= Some(3)).await["setAsideReplicas"],
        1
    );

    signal("CONT").await;
    until(call_and_read, |seen| seen["setAsideReplicas"] == json!([])).await;
}

#[tokio::test]
async fn a_client_that_stops_reading_loses_its_slot() {
    let install = Install::with(&[("BERTH_GATEWAY_IDLE_TIMEOUT_SECONDS", "2")]).await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let body = allocating(json!({"cpu": 0.05, "cpuLimit": 1, "memory": "64Mi"}));
    let workload =
        team.client.run(&body.with("/runtime/routing", json!({"maxConcurrentRequests": 1}))).await;
    let _unread = workload.invocation(Method::GET, "events/999999999/0").send().await.unwrap();
    workload.invoke("").await.served();
}
