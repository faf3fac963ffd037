//! Jobs whose pods the cluster takes away, and jobs that end while no worker runs.

use chrono::{DateTime, Utc};

use crate::harness::*;

/// It works until it is told to finish, and answers SIGTERM with this exit code.
fn training(on_sigterm: u8) -> String {
    format!("trap 'exit {on_sigterm}' TERM; until test -e /tmp/done; do sleep 0.2; done")
}

/// Waits until the job runs for the second time, and gives the message of the event that says why.
async fn until_started_over(workload: &Workload) -> String {
    let is_decided = |history: &Vec<String>| {
        let has = |kind: &str| history.iter().filter(|each| *each == kind).count();
        has("Proton Running") == 2 || has("Proton Succeeded") + has("Proton Failed") > 0
    };
    until(async || workload.history().await, is_decided).await;
    let seen = workload.read().await;
    assert_eq!((seen["status"].text(), &seen["job"]["retries"]), ("running", &json!(0)), "{seen}");
    let events = workload.client.get(&workload.sub("events?limit=100")).await.is(200);
    let requeued =
        events["data"].list().iter().filter(|each| each["eventType"] == "Proton Requeued");
    let messages: Vec<_> = requeued.map(|event| event["details"]["message"].text()).collect();
    assert_eq!(messages.len(), 1, "{messages:?}");
    messages[0].to_owned()
}

#[tokio::test]
async fn a_job_that_is_drained_or_deleted_starts_over_whatever_it_exits_with() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let (clean, abrupt) = (job(&training(0), 1, json!({})), job(&training(143), 1, json!({})));
    let (drained, deleted) = tokio::join!(team.client.run(&clean), team.client.run(&abrupt));

    team.drain_pod(&team.pod_names(&drained).await[0]).await;
    team.kubectl(&["delete", "pod", &team.pod_names(&deleted).await[0], "--wait=false"]).await;
    assert_mentions(&until_started_over(&drained).await, &["evicted", "uses no retry"]);
    assert_mentions(&until_started_over(&deleted).await, &["deleted", "uses no retry"]);

    team.finish_job(&drained).await;
    assert_eq!(drained.until("succeeded").await["job"], json!({"retries": 0, "exitCode": 0}));
}

#[tokio::test]
async fn a_drain_while_no_worker_runs_is_not_blocked_and_is_told_from_a_finish() {
    let install = Install::new().await;
    let (team, worker) = (install.tenant("team").await, install.worker().await);
    // Rank 1 crashes when it loses rank 0, as the ranks of a distributed training do. It looks only after the drain, so
    // that a slow answer is not taken for a loss.
    let ranks = r#"
        if [ "$RANK" = 0 ]; then trap 'exit 0' TERM; httpd -p "$MASTER_PORT" -h /www; sleep 600 & wait; fi
        reach() { timeout 2 wget -qO- "$MASTER_ADDR:$MASTER_PORT" >/dev/null 2>&1; }
        until reach; do sleep 0.2; done; echo connected
        trap 'exit 1' TERM; until test -e /tmp/go; do sleep 0.2; done
        while reach || reach; do sleep 0.2; done; exit 1"#;
    let (alone, gang) = (job(&training(0), 1, json!({})), job(ranks, 2, json!({})));
    let (drained, pair, finished) =
        tokio::join!(team.client.run(&alone), team.client.run(&gang), team.client.run(&alone));
    until(async || pair.log_lines().await, |lines| lines.contains(&"connected".into())).await;
    assert!(worker.terminate().await);

    team.finish_job(&finished).await;
    until(async || team.live_objects("pods", &finished).await, Vec::is_empty).await;
    let second_rank = team.pod_names(&pair).await.remove(1);
    for workload in [&drained, &pair, &finished] {
        team.drain_pod(&team.pod_names(workload).await[0]).await;
    }
    team.end_container(&second_rank, &["touch", "/tmp/go"]).await;
    for workload in [&drained, &finished] {
        until(async || team.objects("pods", workload).await, Vec::is_empty).await;
    }
    until(async || team.live_objects("pods", &pair).await, Vec::is_empty).await;

    let _worker = install.worker().await;
    for workload in [&drained, &pair] {
        assert_mentions(&until_started_over(workload).await, &["uses no retry"]);
    }
    finished.until("succeeded").await;
    assert_eq!(finished.event_count("Proton Admitted").await, 1);
}

#[tokio::test]
async fn a_job_that_is_evicted_for_its_own_excess_fails_although_it_exits_with_0() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let script = format!("dd if=/dev/zero of=/scratch/big bs=1M count=8; {}", training(0));
    let body = job(&script, 1, json!({})).with(&format!("{GROUP}/scratchSpace"), json!("1Mi"));
    let workload = team.client.run(&body).await;

    // The kubelet measures volumes only every minute or two, so the wait has two parts.
    let evicted = ["wait", "pods", "--all", "--for=condition=Ready=false", "--timeout=300s"];
    let mut wait = kubectl_command();
    wait.args(evicted).args(["--namespace", &team.namespace]);
    tokio::task::spawn_blocking(move || wait.output().unwrap()).await.unwrap();
    let has_ended = |seen: &Value| ["succeeded", "failed"].contains(&seen["status"].text());
    let ended = until(async || workload.read().await, has_ended).await;
    assert_eq!([&ended["status"], &ended["statusDetails"]["reason"]], ["failed", "Evicted"]);
    assert_eq!(workload.event_count("Proton Admitted").await, 1);
}

#[tokio::test]
async fn a_job_whose_node_dies_says_so_and_runs_on_another() {
    let install = Install::new().await;
    let gpus = Gpus::advertise(&install, 0).await;
    let _worker = install.worker_with(&[("BERTH_RELEASE_TIMEOUT_SECONDS", "30")]).await;
    let (team, node) =
        (install.tenant_owning("team", &gpus, 1).await, FakeNode::with_one_of(&gpus).await);
    // Its grace is longer than the release timeout, and must not be waited for.
    let body = job(&training(0), 1, json!({"gracePeriodSeconds": 300}))
        .with(&format!("{GROUP}/resourceBundles"), json!(["gpu"]));
    let workload = team.client.create(&body).await;
    let pod = node.run_pod(&team, &workload).await;
    workload.until("running").await;

    gpus.set_count(1).await;
    node.fail().await;
    // Kubernetes does this by itself after five minutes.
    team.kubectl(&["delete", "pod", &pod, "--wait=false"]).await;
    let names_node = |found: &Value| found["summary"].text().contains(&node.name);
    assert_ne!(until(async || workload.diagnosis().await, names_node).await["stage"], "none");

    until_started_over(&workload).await;
    assert_eq!(team.object("pods", &workload).await["spec"]["nodeName"], "testbed");
    assert_eq!(workload.event_count("Proton Release Forced").await, 1);
}

#[tokio::test]
async fn without_a_worker_the_deadline_holds_and_usage_ends_with_the_pods() {
    let install = Install::new().await;
    let (team, worker) = (install.tenant("team").await, install.worker().await);
    let (short, endless) =
        (job(&training(0), 1, json!({})), job(&training(0), 1, json!({"deadlineSeconds": 25})));
    let (short, endless) = (team.client.run(&short).await, team.client.create(&endless).await);
    team.object("pods", &endless).await;
    assert!(worker.terminate().await);

    team.finish_job(&short).await;
    let is_done = |pod: &Value| pod["status"]["phase"] == "Succeeded";
    let pod = until(async || team.object("pods", &short).await, is_done).await;
    until(async || team.live_objects("pods", &endless).await, Vec::is_empty).await;

    let _worker = install.worker().await;
    short.until("succeeded").await;
    assert_eq!(endless.until("failed").await["statusDetails"]["reason"], "DeadlineExceeded");
    assert_eq!(endless.status_details().await.is(200)["replicas"], json!([]));
    let exit = &pod["status"]["containerStatuses"][0]["state"]["terminated"]["finishedAt"];
    let exit: DateTime<Utc> = exit.text().parse().unwrap();
    let overcharged = format!(
        "usage_records WHERE workload_id = '{}' AND ended_at > '{exit}'::timestamptz + '1 s'",
        short.id
    );
    assert_eq!(install.database.count(&overcharged).await, 0);
    assert_eq!(install.database.count("usage_records WHERE ended_at > started_at").await, 2);
}
