//! Placement across clusters, and what happens when one is slow, lost or drained.

use std::time::Duration;

use crate::harness::*;

async fn serve_through(install: &Install, team: &Tenant, flavors: &[(&str, u32)]) {
    install.apply(&[spanning_queue("team", flavors), grant(team, "default", "team")]).await;
}

#[tokio::test]
async fn the_cluster_that_fits_wins_in_any_order_however_slowly_it_answers() {
    let install = Install::new().await;
    let (_worker, team) = (install.worker().await, install.tenant("team").await);
    let (a, b) = (
        install.register("a", &SECOND, &team).await,
        install.register("b", &NODELESS, &team).await,
    );
    serve_through(&install, &team, &[("default", 1)]).await;
    install.apply(&[spanning_queue("lender", &[("b", 1)])]).await;
    let low = team.client.run(&sample().with("/importance", json!("low"))).await;
    let (pods, urgent) =
        (team.pod_uids(&low).await, sample().with("/importance", json!("critical")));

    a.relay.delay(Duration::from_millis(200));
    let mut flavors = [("default", 1), ("b", 0), ("a", 1)];
    for _ in 0..flavors.len() {
        serve_through(&install, &team, &flavors).await;
        assert_eq!(team.client.dry_run(&urgent).await.is(200)["cluster"], "a");
        let workload = team.client.create(&urgent).await;
        assert_mentions(
            workload.until_event("Proton Admitted", "").await["message"].text(),
            &["of the cluster a"],
        );
        workload.stop().await.is(202);
        workload.until("stopped").await;
        flavors.rotate_left(1);
    }
    assert_eq!(b.names("deployments", None).await, [""; 0]);

    a.relay.cut();
    install.until_cluster(&a, "unreachable").await;
    let modest =
        urgent.clone().with("/scheduling", json!({"cannotBorrow": true, "cannotPreempt": true}));
    let modest = team.client.create(&modest).await;
    let reasons =
        modest.until_waiting_for("RequiresPreemption").await["admission"]["reasons"].take();
    assert_eq!(
        reasons.each("code"),
        ["ClusterUnavailable", "RequiresBorrowing", "RequiresPreemption"]
    );
    assert_eq!(reasons.each("cluster"), ["a", "b", "default"]);
    let borrower = team.client.create(&urgent).await;
    borrower.until_in("b", "provisioning").await;
    until(async || b.names("pods", Some(&borrower)).await, |pods| pods.len() == 1).await;

    a.relay.delay(Duration::ZERO);
    a.relay.restore();
    modest.until_in("a", "running").await;
    modest.invoke("").await.served();
    until(async || modest.log_lines().await, |lines| lines.contains(&"GET / 200".into())).await;
    assert_eq!((team.pod_uids(&low).await, low.event_count("Proton Preempted").await), (pods, 0));
}

#[tokio::test]
async fn a_lost_clusters_workloads_move_and_their_stale_copies_go_when_it_returns() {
    let install = Install::new().await;
    let (_worker, team) = (install.worker().await, install.tenant("team").await);
    let far = install.register("far", &SECOND, &team).await;
    install.apply(&[cluster_document("far", json!({"lossSeconds": 1}))]).await;
    serve_through(&install, &team, &[("far", 3), ("default", 3)]).await;
    let job = as_job(running_script("trap exit TERM; sleep 600 & wait"));
    let (service, eager) =
        (sample(), job.clone().with("/runtime/job", json!({"requeueOnClusterLoss": true})));
    let (service, eager, careful) =
        tokio::join!(team.client.run(&service), team.client.run(&eager), team.client.run(&job));
    let stale = service.invoke("").await.served().replace("Hello from ", "pod/");
    assert_eq!(far.names("pods", Some(&service)).await, [stale.trim()]);
    let kept = far.names("pods", Some(&careful)).await;

    far.relay.cut();
    for moved in [&service, &eager] {
        moved.until_in("default", "running").await;
        assert_eq!(moved.events("Proton Requeued").await[0]["reason"], "ClusterLost");
    }
    let lost = install.until_cluster(&far, "lost").await;
    assert_eq!((&lost["workloadCount"], &lost["staleCopyCount"]), (&json!(1), &json!(2)));
    careful.until_blocked_at("cluster", "ClusterUnavailable").await;
    assert_eq!(far.names("pods", None).await.len(), 3);
    eager.delete().await.is(204);

    let greeting =
        format!("Hello from {}", team.object("pods", &service).await["metadata"]["name"].text());
    far.relay.restore();
    let left = async || {
        assert_eq!(service.invoke("").await.served().trim(), greeting);
        far.names("pods,deployments", None).await
    };
    until(left, |left| *left == kept).await;
    // The cluster gets new work only once Berth has seen that the stale copies are gone.
    let is_open = |far: &Value| far["health"] == "available" && far["staleCopyCount"] == 0;
    until(async || install.admin.get(&far.path).await.is(200), is_open).await;
    team.client.create(&sample()).await.until_in("far", "running").await;
    assert_eq!(careful.until_in("far", "running").await["job"]["retries"], 0);
    assert_eq!(far.names("deployments,services", Some(&service)).await, [""; 0]);
}

#[tokio::test]
async fn a_cluster_that_hangs_holds_up_no_other() {
    let install = Install::new().await;
    let (team, other) = (install.tenant("team").await, install.tenant("other").await);
    let mute = install.register("mute", &NODELESS, &team).await;
    serve_through(&install, &team, &[("mute", 20)]).await;
    mute.relay.delay(Duration::from_secs(3_600));
    // One after the other, their calls would take longer to time out than a test waits.
    let stuck =
        futures::future::join_all((0..12).map(async |_| team.client.create(&sample()).await)).await;
    let _worker = install.worker_with(&[("BERTH_MAX_CONCURRENT_RECONCILES", "1")]).await;
    for workload in &stuck {
        workload.until_in("mute", "provisioning").await;
    }
    other.client.run(&sample()).await.invoke("").await.served();
}

#[tokio::test]
async fn a_cluster_has_its_own_budget_and_is_cordoned_drained_and_removed() {
    let install = Install::new().await;
    let (_worker, team, admin) =
        (install.worker().await, install.tenant("team").await, &install.admin);
    let far = install.register("far", &SECOND, &team).await;
    serve_through(&install, &team, &[("far", 9), ("default", 9)]).await;
    install.apply(&[team.manifest("ResourceQuota", "budget", json!({"hard": {"pods": 1}}))]).await;
    let (first, second) =
        (team.client.create(&sample()).await, team.client.create(&sample()).await);
    first.until_in("far", "running").await;
    second.until_in("default", "running").await;
    assert_eq!(far.names("resourcequotas", None).await, ["resourcequota/budget"]);

    let document = "admin/config/Cluster/far";
    assert_mentions(&admin.delete(document).await.refuses(409), &[&first.id]);
    admin
        .post(
            "admin/config",
            &json!([crate::harness::document("ResourceFlavor", "far", json!({}))]),
        )
        .await
        .refuses(409);
    assert_eq!(admin.post_empty(&format!("{}/cordon", far.path)).await.is(200)["mode"], "cordoned");
    let third = team.client.create(&sample()).await;
    let reasons = third.until_waiting_for("ClusterCordoned").await["admission"]["reasons"].take();
    assert_eq!(reasons.each("code"), ["ClusterCordoned", "ExceedsNamespaceQuota"]);
    first.invoke("").await.served();
    third.delete().await.is(204);

    let load = Load::on(&[&first]);
    admin.post_empty(&format!("{}/drain", far.path)).await.is(200);
    let is_held = |seen: &Value| {
        seen["replacement"]["message"].as_str().is_some_and(|it| it.contains("too little pods"))
    };
    until(async || first.read().await, is_held).await;
    second.delete().await.is(204);
    first.until_in("default", "running").await;
    until(async || far.names("deployments", None).await, Vec::is_empty).await;
    load.assert_nothing_was_lost().await;
    let history = async || first.client.get(&first.sub("history")).await.is(200)["data"].take();
    assert_eq!(until(history, |all| !all.list().is_empty()).await.each("kind"), ["move"]);
    assert_mentions(
        &first.client.post(&first.sub("rollback"), &json!({})).await.refuses(422),
        &["no earlier version"],
    );
    assert_eq!(
        admin.post_empty(&format!("{}/uncordon", far.path)).await.is(200)["workloadCount"],
        0
    );

    assert_mentions(&admin.delete(document).await.refuses(409), &["ResourceFlavor/far"]);
    serve_through(&install, &team, &[("default", 9)]).await;
    admin.delete("admin/config/ResourceFlavor/far").await.is(204);
    admin.delete(document).await.is(204);
    assert_eq!(admin.get("admin/clusters").await.is(200)["data"].each("name"), ["default"]);
}

#[tokio::test]
async fn a_deleted_organization_leaves_every_cluster() {
    let install = Install::new().await;
    let (_worker, team) = (install.worker().await, install.tenant("team").await);
    let far = install.register("far", &NODELESS, &team).await;
    until(async || far.names("networkpolicies", None).await, |found| found.len() == 2).await;
    install.admin.delete(&team.path).await.is(204);
    until(async || install.database.count("organizations").await, |count| *count == 1).await;
    assert_eq!(far.names("networkpolicies", None).await, [""; 0]);
}

#[tokio::test]
async fn a_replacement_leaves_a_cluster_that_is_down_and_ends_when_that_is_lost() {
    let install = Install::new().await;
    let (_worker, team) = (install.worker().await, install.tenant("team").await);
    let far = install.register("far", &SECOND, &team).await;
    serve_through(&install, &team, &[("far", 2), ("default", 2)]).await;
    let workload = team.client.run(&sample()).await;
    far.relay.cut();
    install.until_cluster(&far, "unreachable").await;
    let replacement = workload.settings(&sample()["runtime"]).await.is(202);
    workload.until_in("default", "running").await;
    until(
        async || workload.read().await,
        |workload| workload["replacement"]["status"] == "finalizing",
    )
    .await;
    workload.invoke("").await.served();

    install.apply(&[cluster_document("far", json!({"lossSeconds": 1}))]).await;
    assert_eq!(workload.outcome_of(&replacement).await["status"], "completed");
    assert_eq!(workload.events("Proton Release Forced").await[0]["reason"], "ClusterLost");
    far.relay.restore();
    until(async || far.names("pods,deployments", None).await, Vec::is_empty).await;
}

#[tokio::test]
async fn it_wakes_in_whichever_cluster_is_best_by_then() {
    let install = Install::new().await;
    let (_worker, team) = (install.worker().await, install.tenant("team").await);
    let far = install.register("far", &SECOND, &team).await;
    install
        .apply(&[
            spanning_queue("team", &[("far", 1), ("default", 1)]),
            grant(&team, "default", "team"),
        ])
        .await;
    let workload = team.client.create(&scaled_to_zero_after(1)).await;
    workload.until_scaled_to_zero().await;
    let answer = workload.invoke("").await;
    assert_eq!(far.names("deployments", Some(&workload)).await.len(), 1, "{}", answer.served());

    workload.until_scaled_to_zero().await;
    install.admin.post_empty(&format!("{}/cordon", far.path)).await.is(200);
    workload.invoke("").await.served();
    team.object("deployments", &workload).await;
    until(async || far.names("deployments,services", Some(&workload)).await, Vec::is_empty).await;
}

#[tokio::test]
async fn a_workload_runs_in_its_enclave_is_listed_by_it_and_follows_a_change_of_it() {
    let install = Install::new().await;
    let (_worker, team) = (install.worker().await, install.tenant("team").await);
    let _far = install.register("far", &SECOND, &team).await;
    serve_through(&install, &team, &[("default", 2), ("far", 2)]).await;
    let in_enclave = |name| json!({"enclaveSelectionPolicy": "manual", "enclaves": [name]});
    let listed_in = async |name| {
        team.client.get(&format!("workloads/?enclave={name}")).await.is(200)["totalCount"].take()
    };

    let workload = team.client.create(&sample().with("/runtime/enclaves", json!(["far"]))).await;
    workload.until_in("far", "running").await;
    assert_eq!([listed_in("far").await, listed_in("default").await], [1, 0]);
    let begun = workload.settings(&in_enclave("default")).await.is(202);
    assert_eq!(workload.outcome_of(&begun).await["status"], "completed");
    workload.until_in("default", "running").await;
    assert_eq!([listed_in("far").await, listed_in("default").await], [0, 1]);
}
