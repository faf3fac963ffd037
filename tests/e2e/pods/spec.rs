//! What a workload's pods are like.

use crate::harness::*;

#[tokio::test]
async fn an_image_without_a_user_runs_unprivileged_unless_the_organization_may_be_root() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let trusted = install.tenant_from(json!({"name": "trusted", "allowRootImages": true})).await;
    let body = serving_files(&busybox());
    let (workload, as_root) = tokio::join!(team.client.run(&body), trusted.client.run(&body));

    workload.invoke("").await.served();
    let script = "id -u; touch $HOME/file && echo writable; test -e /var/run/secrets || echo no token; grep CapBnd /proc/1/status";
    assert_eq!(
        team.shell(&workload, script).await,
        "1000\nwritable\nno token\nCapBnd:\t0000000000000000\n"
    );
    assert_eq!(trusted.shell(&as_root, "id -u").await, "0\n");

    let escalating = sample_with(json!({"securityContext": {"allowPrivilegeEscalation": true}}));
    team.client.post("workloads", &escalating).await.is(422);
    trusted.client.create(&escalating).await;
}

#[tokio::test]
async fn sidecars_variables_and_probes_reach_the_pod() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let text = "$(HOME) $$ `id` 'a' \"b\"\n🚢";
    let probe = eager_probe("/echo").with("/port", json!(9000)).with("/host", json!("localhost"));
    let primary = json!({
        "port": 9000,
        "environmentVars": variables(&[("PORT", "9000"), ("TEXT", text)]),
        "readinessProbe": probe.with("/httpHeaders", json!({"X-Probe": "yes"})),
        "securityContext": {"readOnlyRootFilesystem": true},
    });
    let sidecar = json!({"name": "Log Shipper 🚢", "imageUri": sample_image()});
    let allocation =
        json!([{"name": "Log Shipper 🚢", "resourceAllocation": {"cpu": 0.02, "memory": "24Mi"}}]);
    let body = sample_with(primary)
        .with(&format!("{CONTAINERS}/-"), sidecar)
        .with(&format!("{GROUP}/containers"), allocation);
    let workload = team.client.run(&body).await;

    // The sidecar has no probe, so it need not be listening yet.
    let script = r#"printf '%s|%s|' "$WORKLOAD_ID" "$TEXT"
        for _ in $(seq 120); do wget -qO- 127.0.0.1:8080/status/200 && break; sleep 0.5; done"#;
    assert_eq!(team.shell(&workload, script).await, format!("{}|{text}|200\n", workload.id));
    let containers = team.object("pods", &workload).await["spec"]["containers"].take();
    let limits: Vec<_> =
        containers.each("resources").iter().map(|resources| resources["limits"].clone()).collect();
    assert_eq!(
        limits,
        [json!({"cpu": "30m", "memory": "40Mi"}), json!({"cpu": "20m", "memory": "24Mi"})]
    );
    let expected = json!({"path": "/echo", "port": 9000, "scheme": "HTTP", "httpHeaders": [{"name": "X-Probe", "value": "yes"}]});
    assert_eq!(containers[0]["readinessProbe"]["httpGet"], expected);
    let echoed = &workload.read().await["runtime"]["containerGroups"][0]["containers"][0]["resourceAllocation"];
    assert_eq!((&echoed["cpu"], &echoed["memory"]), (&json!(0.02), &json!(24 << 20)));
}

#[tokio::test]
async fn a_namespace_admits_only_berth_and_each_workloads_own_pods() {
    let install = Install::new().await;
    let peer =
        [("BERTH_NETWORK_POLICY_PEER", r#"{"namespace": "platform", "cidrs": ["192.0.2.0/24"]}"#)];
    let (team, _worker) = (install.tenant("team").await, install.worker_with(&peer).await);
    let workload = team.client.run(&sample()).await;

    let namespace = kubectl_json(&["get", "namespace", &team.namespace]).await;
    assert_eq!(namespace["metadata"]["labels"]["pod-security.kubernetes.io/enforce"], "baseline");
    let ingress = "--field-selector=metadata.name!=berth-egress";
    let policies =
        kubectl_json(&["get", "networkpolicies", ingress, "--namespace", &team.namespace]).await;
    let policy = |to: Value, from: Value| json!({"podSelector": to, "policyTypes": ["Ingress"], "ingress": [{"from": from}]});
    let having = |key: &str, value: &str| json!({"matchLabels": {key: value}});
    let berth = json!({
        "namespaceSelector": having("kubernetes.io/metadata.name", "platform"),
        "podSelector": having("app.kubernetes.io/name", "berth"),
    });
    let own = having("berth/workload", &workload.id);
    assert_eq!(
        policies["items"].each("spec"),
        [
            &policy(
                having("app.kubernetes.io/managed-by", "berth"),
                json!([berth, {"ipBlock": {"cidr": "192.0.2.0/24"}}])
            ),
            &policy(own.clone(), json!([{"podSelector": own}])),
        ]
    );
    let objects = team.everything_of(&workload).await;
    assert_eq!(objects.len(), 4);
    for object in objects.iter().chain([&namespace]) {
        assert_eq!(object["metadata"]["labels"]["app.kubernetes.io/managed-by"], "berth");
    }
}

#[tokio::test]
async fn liveness_waits_for_a_slow_model_to_answer() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let impatient = eager_probe("/").with("/failureThreshold", json!(1));
    let slow = json!({"livenessProbe": impatient, "environmentVars": variables(&[("START_DELAY_SECONDS", "8")])});
    let workload = team.client.run(&sample_with(slow)).await;

    assert_eq!(
        workload.status_details().await.is(200)["replicas"][0]["containers"][0]["restartCount"],
        0
    );
    assert!(!workload.history().await.contains(&"Proton Errored".into()));
    assert_eq!(
        team.object("deployments", &workload).await["spec"]["progressDeadlineSeconds"],
        1_800
    );
}
