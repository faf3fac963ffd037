//! Scaling by CPU and `berth top`, with a real metrics-server.

use std::{net::TcpListener, process::Command};

use tempfile::TempDir;

use crate::harness::*;

const NODE_ADDRESS: &str = "10.200.0.1";

/// Runs beside the node, where it reaches the kubelet and the API server reaches it.
struct MetricsServer {
    _process: Process,
    _certificates: TempDir,
}

impl MetricsServer {
    async fn start() -> Self {
        let (certificates, kubeconfig) =
            (TempDir::new().unwrap(), required_env("BERTH_TEST_KUBECONFIG"));
        let port = TcpListener::bind((NODE_ADDRESS, 0)).unwrap().local_addr().unwrap().port();
        let mut command = Command::new(tool("metrics-server", "metrics-server"));
        command.arg("--cert-dir").arg(certificates.path());
        command.args(
            ["", "authentication-", "authorization-"]
                .map(|use_| format!("--{use_}kubeconfig={kubeconfig}")),
        );
        command.args([format!("--bind-address={NODE_ADDRESS}"), format!("--secure-port={port}")]);
        command.args(["--kubelet-preferred-address-types=InternalIP", "--metric-resolution=15s"]);
        let is_serving = |line: &str| line.contains("Serving securely").then(String::new);
        let server = Self {
            _process: Process::start(&mut command, is_serving).await,
            _certificates: certificates,
        };

        let metadata = json!({"name": "metrics-server", "namespace": "kube-system", "labels": {"kubernetes.io/service-name": "metrics-server"}});
        let api = json!({
            "group": "metrics.k8s.io", "version": "v1beta1", "groupPriorityMinimum": 100, "versionPriority": 100,
            "service": {"name": "metrics-server", "namespace": "kube-system"}, "insecureSkipTLSVerify": true,
        });
        let objects = [
            json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": {"ports": [{"name": "https", "port": 443}]}}),
            json!({
                "apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "metadata": metadata, "addressType": "IPv4",
                "ports": [{"name": "https", "port": port}], "endpoints": [{"addresses": [NODE_ADDRESS], "conditions": {"ready": true}}],
            }),
            json!({"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": "v1beta1.metrics.k8s.io"}, "spec": api}),
        ];
        assert!(kubectl_on(&objects, &["apply"]).await.status.success());
        kubectl(&[
            "wait",
            "apiservice/v1beta1.metrics.k8s.io",
            "--for=condition=Available",
            "--timeout=2m",
        ])
        .await;
        server
    }
}

/// No namespace can be deleted while a registered API does not answer.
impl Drop for MetricsServer {
    fn drop(&mut self) {
        kubectl_command().args(["delete", "apiservice/v1beta1.metrics.k8s.io"]).output().ok();
    }
}

async fn a_service_is_measured_and_follows_its_cpu() {
    let install = Install::new().await;
    let (_worker, team) = (install.worker().await, install.tenant("team").await);
    let spin = "sample & while :; do [ -e /tmp/busy ] || sleep 5; done";
    let body =
        scaled_by("cpuAverageUtilization", 50, json!({"minReplicaCount": 1, "maxReplicaCount": 2}))
            .with(&format!("{PRIMARY}/entrypoint"), json!(["sh", "-c", spin]));
    let workload = team.client.run(&body).await;
    let first = team.pod_names(&workload).await.remove(0);
    let (shell, top) = (team.client.terminal(), format!("berth top {}", workload.id));
    let measured = until(async || shell.json(&top).await, |rows| rows.list().len() == 2).await;
    let [cpu, memory] = [0, 1].map(|row| measured[row]["currentValue"].as_f64().unwrap());
    assert!(cpu < 25e6 && (1e4..64e6).contains(&memory), "{measured}");
    assert_mentions(&shell.stdout_of(&top).await, &[&first, "0.05", "64Mi"]);
    assert_mentions(&install.database.doctor(&[]).await.out, &["serves the metrics API"]);

    team.kubectl(&["exec", &first, "--", "touch", "/tmp/busy"]).await;
    workload
        .until_event("Proton Scaled", "from 1 to 2 replicas, because cpuAverageUtilization")
        .await;
    workload.until_replicas(2).await;
    team.kubectl(&["exec", &first, "--", "rm", "/tmp/busy"]).await;
    workload.until_replicas(1).await;
}

async fn the_charts_api_scales_out_under_load() {
    let operator = Operator::new().await;
    let shell = &operator.shell;
    let values = "--values images.yaml --set postgres.enabled=true,taskWorkers.enabled=false \
        --set api.autoscaling.minReplicas=1,api.autoscaling.maxReplicas=2,api.resources.requests.cpu=10m";
    shell.stdout_of(&format!("helm install berth helm/berth {values} --wait")).await;
    let admin = operator.admin().await;
    let is_routed = async || admin.request(reqwest::Method::GET, "workloads").send().await.is_ok();
    until(is_routed, |is_routed| *is_routed).await;
    let scaling =
        "kubectl wait deployment/berth-api --for jsonpath={.status.readyReplicas}=2 --timeout 5m";
    tokio::select! {
        _ = shell.stdout_of(scaling) => {}
        () = keep_calling(&admin) => unreachable!(),
    }
    assert_mentions(
        &shell.stdout_of("kubectl describe hpa berth-api").await,
        &["New size: 2", "cpu resource utilization"],
    );
    shell.stdout_of(&format!("helm upgrade berth helm/berth {values}")).await;
    assert_eq!(
        shell
            .stdout_of("kubectl get deployment berth-api --output jsonpath={.spec.replicas}")
            .await,
        "2"
    );
}

#[tokio::test]
async fn workloads_and_berth_itself_scale_by_what_it_measures() {
    let _server = MetricsServer::start().await;
    tokio::join!(
        a_service_is_measured_and_follows_its_cpu(),
        the_charts_api_scales_out_under_load()
    );
}
