//! ResourceQuotas and LimitRanges, in Berth's own namespaces and in others'.

use crate::harness::*;

fn defaults(team: &Tenant) -> Value {
    let bounds = json!({"type": "Container", "defaultRequest": {"cpu": "100m", "memory": "128Mi"}, "default": {"cpu": "1", "memory": "512Mi"}, "max": {"memory": "16Gi"}});
    team.manifest("LimitRange", "defaults", json!({"limits": [bounds]}))
}

async fn shortfall_of(workload: &Workload) -> Value {
    workload.until_blocked_at("namespaceQuota", "ExceedsNamespaceQuota").await["details"]["shortfall"]
        .take()
}

#[tokio::test]
async fn a_workload_waits_for_the_budget_without_quota_or_victims_and_starts_by_itself() {
    let install = Install::new().await;
    let gpus = Gpus::advertise(&install, 4).await;
    let (team, _worker) = (install.tenant_owning("team", &gpus, 4).await, install.worker().await);
    let entry = format!("requests.{}", gpus.resource);
    install
        .apply(&[team.manifest(
            "ResourceQuota",
            "budget",
            json!({"hard": {&entry: "4", "limits.memory": "64Gi"}}),
        )])
        .await;
    let body = on_gpus(1);
    let (first, second, third) =
        tokio::join!(team.client.run(&body), team.client.run(&body), team.client.run(&body));

    let urgent = team.client.create(&on_gpus(2).with("/importance", json!("critical"))).await;
    assert_eq!(
        shortfall_of(&urgent).await,
        json!({"quota": "budget", "resource": entry, "requested": "2", "used": "3", "limit": "4"})
    );
    let waiting = urgent.read().await;
    assert_eq!(waiting["status"], "submitted");
    assert_mentions(summary(&waiting), &["budget", "requested 2, used 3, limit 4"]);
    assert_eq!(
        (team.gpus_in_use().await, team.everything_of(&urgent).await),
        ([3.0, 0.0], Vec::new())
    );

    first.stop().await.is(202);
    urgent.until("running").await;
    for bystander in [first, second, third] {
        assert_eq!(bystander.event_count("Proton Preempted").await, 0);
    }
}

#[tokio::test]
async fn policies_become_objects_and_are_kept_from_drifting() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let quota = |spec| team.manifest("ResourceQuota", "budget", spec);
    let budget = json!({"hard": {"requests.cpu": "12", "requests.memory": "48Gi"}});
    install.apply(&[quota(budget.clone()), defaults(&team)]).await;
    let live = async || {
        kubectl_json(&["get", "resourcequotas,limitranges", "--namespace", &team.namespace]).await["items"].take()
    };
    let until_specs =
        async |specs: Value| until(live, |items| json!(items.each("spec")) == specs).await;
    let range = install.admin.get("admin/config/LimitRange/defaults?namespace=team").await.is(200)
        ["spec"]
        .take();
    let made = until_specs(json!([budget, range])).await;
    assert_eq!(made[0]["metadata"]["labels"]["app.kubernetes.io/managed-by"], "berth");

    team.kubectl(&[
        "patch",
        "quota",
        "budget",
        "--patch",
        r#"{"spec": {"hard": {"requests.cpu": "99", "pods": "1"}}}"#,
    ])
    .await;
    team.kubectl(&["delete", "limitrange", "defaults"]).await;
    until_specs(json!([budget, range])).await;

    // Kubernetes lets no update change the scopes.
    let scoped = budget.with("/scopes", json!(["NotTerminating"]));
    install.apply(&[quota(scoped.clone())]).await;
    install.admin.delete("admin/config/LimitRange/defaults?namespace=team").await.is(204);
    until_specs(json!([scoped])).await;
    install.admin.post("admin/config", &quota(json!({"hard": {"gpus": 1}}))).await.is(422);
}

#[tokio::test]
async fn what_a_limit_range_can_never_accept_is_refused_when_it_is_sent() {
    let install = Install::with(&[("BERTH_ALLOW_UNBOUNDED_BURST", "true")]).await;
    let team = install.tenant("team").await;
    install.apply(&[defaults(&team)]).await;
    let create = async |allocation| team.client.post("workloads", &allocating(allocation)).await;
    let collision = create(json!({"memory": "8Gi", "qos": "burstable"})).await;
    assert_mentions(
        &collision.rejects_field("runtime.containerGroups[0].containers[0].resourceAllocation.qos"),
        &["defaults", "512Mi", "8Gi"],
    );
    assert_mentions(
        &create(json!({"memory": "17Gi"})).await.rejects_field("runtime.containerGroups[0]"),
        &["defaults", "max of 16Gi", "17Gi"],
    );

    let _worker = install.worker().await;
    until(
        async || kubectl(&["get", "limitranges", "-n", &team.namespace, "-o=name"]).await,
        |all| !all.is_empty(),
    )
    .await;
    let large = team.client.run(&allocating(json!({"memory": "8Gi"}))).await;
    let pod = team.object("pods", &large).await;
    assert_eq!(
        [
            &pod["status"]["qosClass"],
            &pod["spec"]["containers"][0]["resources"]["limits"]["memory"]
        ],
        ["Guaranteed", "8Gi"]
    );

    large.stop().await.is(202);
    large.until("stopped").await;
    install.apply(&[defaults(&team).with("/spec/limits/0/max/memory", json!("4Gi"))]).await;
    large.start().await.is(202);
    assert_mentions(
        large.until_blocked_at("namespaceQuota", "RefusedByNamespace").await["summary"].text(),
        &["max of 4Gi"],
    );
}

#[tokio::test]
async fn a_bound_namespace_is_respected_and_left_as_it_was() {
    let install = Install::new().await;
    let (team, _worker) = (install.bound_tenant(json!({})).await, install.worker().await);
    let half = [json!({"requests": {"cpu": "500m"}})];
    let policy = json!({"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": {"name": "berth", "namespace": team.namespace}, "spec": {"podSelector": {"matchLabels": {"a": "b"}}}});
    let quota =
        team.manifest("ResourceQuota", "theirs", json!({"hard": {"requests.cpu": "1020m"}}));
    kubectl_create(&[
        team.pending_pod("one", &half),
        team.pending_pod("two", &half),
        policy,
        quota.clone(),
    ])
    .await;
    let theirs = async || {
        let all = kubectl_json(&[
            "get",
            "-n",
            &team.namespace,
            "quota/theirs",
            "pod/one",
            "networkpolicy/berth",
            &format!("namespace/{}", team.namespace),
        ])
        .await;
        json!([
            all["items"].each("spec"),
            all["items"].each("metadata").iter().map(|each| &each["labels"]).collect::<Vec<_>>()
        ])
    };
    let before = theirs().await;
    assert_mentions(&install.admin.post("admin/config", &quota).await.text, &["never changes"]);
    install
        .admin
        .post("admin/organizations", &json!({"name": "twin", "namespace": team.namespace}))
        .await
        .refuses(409);
    install
        .admin
        .post("admin/organizations", &json!({"name": "root", "namespace": "kube-system"}))
        .await
        .rejects_field("namespace");
    let is_full = |preview: &Value| preview["reasons"][0]["shortfall"]["used"] == "1";
    until(async || team.client.dry_run(&sample()).await.is(200), is_full).await;

    let workload = team.client.create(&sample()).await;
    assert_eq!(shortfall_of(&workload).await["quota"], "theirs");
    team.finish_pod("two").await;
    workload.until("running").await;
    workload.invoke("").await.served();

    install.admin.delete(&format!("{}?cascade=true", team.path)).await.is(204);
    until(async || install.database.count("namespaces WHERE is_bound").await, |rows| *rows == 0)
        .await;
    assert_eq!(theirs().await, before);
    let ours = [
        "get",
        "networkpolicies,deployments,services",
        "--selector=berth/install",
        "--output=name",
    ];
    assert_eq!(team.kubectl(&ours).await, "");
}

#[tokio::test]
async fn a_bound_namespace_that_is_missing_is_waited_for_and_not_made() {
    let (install, name) = (Install::new().await, fresh_name("later"));
    let (team, _worker) = (
        install.tenant_from(json!({"name": "team", "namespace": name})).await,
        install.worker().await,
    );
    let workload = team.client.create(&sample()).await;
    assert_mentions(
        workload.until_blocked_at("namespaceQuota", "NamespaceMissing").await["summary"].text(),
        &[&name],
    );
    kubectl(&["create", "namespace", &name]).await;
    assert_mentions(&install.database.doctor(&[]).await.out, &[&name, "boundNamespaces"]);
    open_to_berth(&name).await;
    workload.until("running").await;
}

#[tokio::test]
async fn a_rollouts_surge_counts_unless_it_recreates() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    install.apply(&[team.manifest("ResourceQuota", "budget", json!({"hard": {"pods": 1}}))]).await;
    let workload = team.client.run(&sample()).await;
    let settings = json!({"runtime": sample()["runtime"]});

    let rolling = team.client.patch(&workload.sub("settings"), &settings).await.is(202);
    let shortfall = shortfall_of(&workload).await;
    assert_eq!(
        ["resource", "requested", "used"].map(|field| &shortfall[field]),
        ["pods", "1", "1"]
    );
    workload.invoke("").await.served();
    team.client.delete(&workload.sub("replacement")).await.is(202);
    workload.outcome_of(&rolling).await;

    let recreating = team
        .client
        .patch(&workload.sub("settings"), &settings.with("/strategy", json!("recreate")))
        .await
        .is(202);
    assert_eq!(workload.outcome_of(&recreating).await["status"], "completed");
}

#[tokio::test]
async fn a_quota_on_other_objects_is_kubernetes_to_enforce_and_its_refusal_shows() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let quota = team.manifest(
        "ResourceQuota",
        "budget",
        json!({"hard": {"services": 0, "nvidia.com/gpu": 1}}),
    );
    assert_mentions(
        install.apply(&[quota]).await["warnings"][0].text(),
        &["requests.nvidia.com/gpu"],
    );
    let enforced = ["get", "quota", "--output=jsonpath={..status.used.services}"];
    until(async || team.kubectl(&enforced).await, |used| used == "0").await;
    let workload = team.client.create(&sample()).await;
    let is_explained = |found: &Value| found["summary"].text().contains("services=1");
    assert_eq!(
        until(async || workload.diagnosis().await, is_explained).await["stage"],
        "namespaceQuota"
    );
    install.admin.delete("admin/config/ResourceQuota/budget?namespace=team").await.is(204);
    workload.until("running").await;
}
