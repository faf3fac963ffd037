//! Placement on many nodes, under the real kube-scheduler.

use crate::harness::*;

/// An organization with a queue on the flavors `a` and `b`, which are the racks of those names, or on `all`.
pub async fn team_on(install: &Install, pool: &FakePool, flavors: &[&str]) -> Tenant {
    let team = install.tenant("team").await;
    let levels = json!({"levels": [{"nodeLabel": RACK}, {"nodeLabel": HOSTNAME}]});
    let rack = |name| {
        pool.gpus
            .label()
            .as_object()
            .unwrap()
            .clone()
            .into_iter()
            .chain([(RACK.into(), json!(name))])
            .collect::<Value>()
    };
    install
        .apply(&[
            document("Topology", "racks", levels),
            document("ResourceFlavor", "all", json!({"nodeLabels": pool.gpus.label()})),
            document(
                "ResourceFlavor",
                "racks",
                json!({"nodeLabels": pool.gpus.label(), "topologyName": "racks"}),
            ),
            document("ResourceFlavor", "a", json!({"nodeLabels": rack("a")})),
            document("ResourceFlavor", "b", json!({"nodeLabels": rack("b")})),
            pool.gpus.only_queue(flavors),
            grant(&team, "default", "gpus"),
        ])
        .await;
    team
}

pub fn gpu_job(bundle: &str, pods: u32) -> Value {
    job("sleep 600", pods, json!({})).with(&format!("{GROUP}/resourceBundles"), json!([bundle]))
}

#[tokio::test]
async fn two_gangs_that_do_not_both_fit_run_one_after_the_other_on_tainted_nodes() {
    let install = Install::new().await;
    let (pool, _worker) = (FakePool::new(&install).await, install.worker().await);
    pool.add(&[("a", 3), ("b", 3), ("c", 3), ("d", 3)]).await;
    let team = team_on(&install, &pool, &["all"]).await;
    pool.until_known(&install, 4).await;

    let gang = gpu_job("gpu2", 3);
    let (first, second) = (team.client.create(&gang).await, team.client.create(&gang).await);
    team.until_on(&first, "a b c").await;
    let nodes = ["a", "b", "c"].map(|node| pool.name(node));
    assert_eq!(first.until("running").await["admission"]["nodes"], json!(nodes));
    assert_mentions(
        summary(&second.until_waiting_for("NoRoomOnNodes").await),
        &["3 pods", "room for 1"],
    );
    assert_eq!(team.everything_of(&second).await, [(); 0].map(|()| Value::Null));

    let forecast = team.client.dry_run(&gpu_job("gpu2", 1)).await.is(200);
    assert_eq!(forecast["nodes"], json!([pool.name("d")]), "{forecast}");
    let table = install.admin.terminal().stdout_of("berth admin nodes").await;
    let row = table.lines().find(|line| line.starts_with(&nodes[0])).unwrap();
    assert_mentions(row, &["ready", "2/3", "team/sample×1"]);

    first.stop().await.is(202);
    // Any three will do, since the nodes need not become free at the same moment.
    let is_placed = |nodes: &String| ["a b c", "a b d", "a c d", "b c d"].contains(&nodes.as_str());
    until(async || team.pod_nodes(&second).await, is_placed).await;
}

#[tokio::test]
async fn victims_are_chosen_only_where_that_makes_room() {
    let install = Install::new().await;
    let (pool, _worker) = (FakePool::new(&install).await, install.worker().await);
    pool.add(&[("a", 2), ("b", 2)]).await;
    let team = team_on(&install, &pool, &["all"]).await;
    pool.until_known(&install, 2).await;
    let mut running = Vec::new();
    for (importance, node) in [("critical", "a"), ("low", "a"), ("critical", "b"), ("low", "b")] {
        running.push(
            team.client.create(&gpu_job("gpu", 1).with("/importance", json!(importance))).await,
        );
        team.until_on(running.last().unwrap(), node).await;
    }

    let high = team.client.create(&gpu_job("gpu2", 1).with("/importance", json!("high"))).await;
    assert_mentions(
        summary(&high.until_waiting_for("NoRoomOnNodes").await),
        &["needs 2 GPUs on one node"],
    );
    assert_eq!(install.database.count("events WHERE type = 'preempted'").await, 0);

    running[2].stop().await.is(202);
    team.until_on(&high, "b").await;
    assert_eq!(
        [
            running[1].event_count("Proton Preempted").await,
            running[3].event_count("Proton Preempted").await
        ],
        [0, 1]
    );
}

#[tokio::test]
async fn other_peoples_pods_count_and_send_work_to_the_idle_flavor() {
    let install = Install::new().await;
    let (pool, _worker) = (FakePool::new(&install).await, install.worker().await);
    pool.add(&[("a", 2), ("b", 2)]).await;
    let team = team_on(&install, &pool, &["a", "b"]).await;
    pool.until_known(&install, 2).await;
    take_room(&pool, "a").await;
    let others = async || install.admin.get("admin/nodes?limit=100").await.is(200)["data"].take();
    until(others, |nodes| {
        nodes.list().iter().any(|node| node["usedByOthers"][&pool.gpus.resource] == 1.0)
    })
    .await;

    let work = team.client.create(&gpu_job("gpu2", 1)).await;
    team.until_on(&work, "b").await;
    assert_eq!(work.read().await["admission"]["flavor"], "b");
}

/// Binds somebody else's pod with one GPU to the node.
async fn take_room(pool: &FakePool, node: &str) {
    let container = json!({"name": "other", "image": "none", "resources": {"limits": {&pool.gpus.resource: "1"}}});
    let pod = json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": {"name": fresh_name("other"), "namespace": "default"},
        "spec": {"nodeName": pool.name(node), "containers": [container], "automountServiceAccountToken": false},
    });
    kubectl_create(&[pod]).await;
}

#[tokio::test]
async fn ranks_follow_the_topology_and_a_gang_whose_room_is_taken_moves_whole() {
    let install = Install::new().await;
    let pool = FakePool::new(&install).await;
    let scheduler = install.worker_with(&[("BERTH_JOBS_ENABLED", "false")]).await;
    pool.add(&[("a1", 2), ("a2", 1), ("b1", 2), ("b2", 2)]).await;
    let team = team_on(&install, &pool, &["racks"]).await;
    pool.until_known(&install, 4).await;
    let in_one_rack =
        |pods| gpu_job("gpu", pods).with("/scheduling", json!({"topology": {"required": RACK}}));

    let gang = team.client.create(&in_one_rack(3)).await;
    let placed = gang.until("provisioning").await;
    assert_eq!(placed["admission"]["nodes"], json!(["a1", "a1", "a2"].map(|node| pool.name(node))));
    take_room(&pool, "a2").await;
    let _workers = (scheduler, install.worker().await);
    team.until_on(&gang, "b1 b1 b2").await;
    assert_eq!(gang.until("running").await["job"]["retries"], 0);

    let too_large = team.client.create(&in_one_rack(5)).await;
    assert_mentions(
        summary(&too_large.until_waiting_for("NoNodeFits").await),
        &["at most 4 in any one"],
    );
}

#[tokio::test]
async fn a_service_is_spread_comes_back_without_a_worker_and_grows_where_it_is_placed() {
    let install = Install::new().await;
    let (pool, worker) = (FakePool::new(&install).await, install.worker().await);
    pool.add(&[("a", 2), ("b", 1), ("c", 4)]).await;
    let team = team_on(&install, &pool, &["all"]).await;
    pool.until_known(&install, 3).await;
    let service = team.client.create(&on_gpus(2)).await;
    team.until_on(&service, "a b").await;
    let is_confined = |set: &Value| set["spec"]["template"]["spec"]["schedulingGates"].is_null();
    until(async || team.object("replicasets", &service).await, is_confined).await;

    assert!(worker.terminate().await);
    team.kubectl(&[
        "delete",
        "pods",
        "--field-selector",
        &format!("spec.nodeName={}", pool.name("b")),
    ])
    .await;
    until(async || team.pod_nodes(&service).await, |nodes| nodes == "a b" || nodes == "a a").await;

    let (_worker, before) = (install.worker().await, team.pod_uids(&service).await);
    service.settings(&runtime_with_count(6)).await.is(202);
    until(async || team.pod_nodes(&service).await, |nodes| nodes.ends_with(" c c c c")).await;
    let after = team.pod_uids(&service).await;
    assert!(before.iter().all(|uid| after.contains(uid)), "a pod was restarted");
}

#[tokio::test]
async fn a_bundles_further_resources_are_requested_placed_and_charged() {
    let install = Install::new().await;
    let (pool, _worker) = (FakePool::new(&install).await, install.worker().await);
    pool.add(&[("a", 2), ("b", 2)]).await;
    let team = team_on(&install, &pool, &["all"]).await;
    let (gpu, rdma) = (&pool.gpus.resource, "example.com/rdma");
    let bundle = json!({"name": "RDMA", "cpu_count": 0.05, "memory_mb": 64, "use_cases": ["workload"], "gpu_resource_name": gpu, "extra_resources": {rdma: 1}});
    install.admin.put("admin/bundles/rdma", &bundle).await.is(200);
    let quotas = json!([{"name": gpu, "nominalQuota": 4}, {"name": rdma, "nominalQuota": 2}]);
    let group =
        json!({"coveredResources": [gpu, rdma], "flavors": [{"name": "all", "resources": quotas}]});
    install.apply(&[document("ClusterQueue", "gpus", json!({"resourceGroups": [group]}))]).await;
    pool.until_known(&install, 2).await;

    let gang = team.client.create(&gpu_job("rdma", 2)).await;
    team.until_on(&gang, "a b").await;
    assert_eq!(
        team.objects("pods", &gang).await[0]["spec"]["containers"][0]["resources"]["limits"][rdma],
        "1"
    );
    assert_eq!(team.client.get("queues/default").await.is(200)["quotas"].each("used"), [2.0, 2.0]);
    let next = team.client.create(&gpu_job("rdma", 1)).await;
    assert_mentions(
        summary(&next.until_waiting_for("InsufficientQuota").await),
        &["1 of example.com/rdma"],
    );
}
