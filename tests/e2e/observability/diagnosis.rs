//! Each stage, provoked for real. `faults::outages` covers the stage `cluster`, and `admission::budgets` covers `namespaceQuota`.

use crate::harness::*;

#[tokio::test]
async fn queue_and_node_fit() {
    let install = Install::new().await;
    let gpus = Gpus::advertise(&install, 1).await;
    let (team, free) =
        (install.tenant_owning("team", &gpus, 1).await, install.tenant("free").await);
    let _worker = install.worker().await;
    let first = team.client.run(&on_gpus(1)).await;
    let well = first.diagnosis().await;
    assert_eq!((well["stage"].text(), well.get("remedy")), ("none", None));
    free.client.get(&first.sub("diagnosis")).await.refuses(404);

    let second = team.client.create(&on_gpus(1)).await;
    let queued = second.until_blocked_at("queue", "InsufficientQuota").await;
    assert_mentions(queued["summary"].text(), &["needs 1 GPU", "owns 1 and uses 1"]);
    assert_eq!(
        (&queued["details"]["queue"], &queued["details"]["position"]),
        (&json!("team"), &json!(1))
    );

    let huge = free.client.create(&allocating(json!({"cpu": 999}))).await;
    assert_mentions(
        huge.until_blocked_at("nodeFit", "NoNodeFits").await["summary"].text(),
        &["999 CPU", "testbed"],
    );
    // No quota holds it back, but the node's one GPU is taken.
    install.apply(&[gpus.queue("team", 2)]).await;
    let unplaced = second.until_blocked_at("nodeFit", "NoRoomOnNodes").await;
    assert_mentions(unplaced["summary"].text(), &["needs 1 GPU on one node", "none are free"]);
}

#[tokio::test]
async fn image_and_crash_outlive_the_pod() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let missing = format!("{}/no/such-image:1", open_registry());
    let failing = running_script("echo no model here; exit 3");
    let unpulled = team.client.create(&sample_with(json!({"imageUri": missing}))).await;
    let (crashing, job) =
        (team.client.create(&failing).await, team.client.create(&as_job(failing)).await);
    unpulled.until_blocked_at("image", "ImagePull").await;
    until(
        async || crashing.diagnosis().await,
        |found| found["details"]["logTail"] == json!(["no model here"]),
    )
    .await;

    for workload in [&unpulled, &crashing] {
        workload.stop().await.is(202);
    }
    for (workload, status) in [(&unpulled, "stopped"), (&crashing, "stopped"), (&job, "failed")] {
        workload.until(status).await;
        until(async || team.objects("pods", workload).await, Vec::is_empty).await;
    }
    let found = unpulled.diagnosis().await;
    assert_eq!([&found["stage"], &found["details"]["image"]], ["image", &missing]);
    for workload in [&crashing, &job] {
        let found = workload.diagnosis().await;
        let figures =
            ["container", "exitCode", "oomKilled", "logTail"].map(|field| &found["details"][field]);
        assert_eq!(
            (found["stage"].text(), json!(figures)),
            ("crash", json!(["web", 3, false, ["no model here"]]))
        );
    }
}

#[tokio::test]
async fn probes_that_are_aimed_wrongly_or_end_their_container() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let elsewhere = json!({"port": 9000, "environmentVars": variables(&[("PORT", "9000")]), "readinessProbe": eager_probe("/")});
    let misaimed = team.client.create(&sample_with(elsewhere)).await;
    let fatal = eager_probe("/status/500")
        .with("/failureThreshold", json!(1))
        .with("/initialDelaySeconds", json!(1));
    let killed = team.client.create(&sample_with(json!({"startupProbe": fatal}))).await;

    let is_explained = |found: &Value| found["summary"].text().contains("connection refused");
    let found = until(async || misaimed.diagnosis().await, is_explained).await;
    let figures = ["probe", "probePort", "port"].map(|field| &found["details"][field]);
    assert_eq!(
        (found["stage"].text(), json!(figures)),
        ("probe", json!(["readinessProbe", 8080, 9000]))
    );
    assert_mentions(found["remedy"].text(), &["port 8080", "9000"]);

    let found = killed.until_blocked_at("probe", "CrashLoopBackOff").await;
    assert_eq!(
        [&found["details"]["probe"], &found["details"]["probePath"]],
        ["startupProbe", "/status/500"]
    );
}

#[tokio::test]
async fn network_between_berth_and_the_pod_and_in_the_pods_sandbox() {
    let class = fresh_name("runtime");
    let groups = json!({"labelToNodeGroupMap": {"odd": "pool"}, "nodeGroupsByName": {"pool": {"labels": {"kubernetes.io/os": "linux"}, "runtimeClassName": class}}});
    let install = Install::with(&[("BERTH_NODE_GROUPS", &groups.to_string())]).await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    kubectl_create(&[json!({"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": class}, "handler": "absent"})]).await;
    let odd = install
        .admin
        .get("admin/bundles/tiny")
        .await
        .is(200)
        .with("/gpu_type_label", json!("odd"))
        .with("/gpu_count", json!(0));
    install.admin.put("admin/bundles/odd", &odd.with("/id", json!("odd"))).await.is(200);
    let unbuilt = team.client.create(&sample_where("resourceBundles", json!(["odd"]))).await;
    let unreached = team
        .client
        .create(&sample_with(json!({"port": 9000, "readinessProbe": eager_probe("/")})))
        .await;

    assert_eq!(unreached.until_blocked_at("network", "Unreachable").await["details"]["port"], 9000);
    team.shell(&unreached, "httpd -p 9000").await;
    unreached.until("running").await;
    assert_eq!(unreached.diagnosis().await["stage"], "none");

    assert_mentions(
        unbuilt.until_blocked_at("network", "FailedCreatePodSandBox").await["summary"].text(),
        &["absent"],
    );
    assert_eq!(team.object("pods", &unbuilt).await["spec"]["runtimeClassName"], class);
    kubectl(&["delete", "runtimeclass", &class]).await;
}
