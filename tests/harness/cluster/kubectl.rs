//! kubectl, and kubeconfigs for Berth.

use std::{
    fs,
    net::TcpListener,
    path::{Path, PathBuf},
    process::{Command, Output},
    sync::LazyLock,
};

use tempfile::NamedTempFile;

use crate::harness::*;

pub fn kubectl_command() -> Command {
    kubectl_for(&required_env("BERTH_TEST_KUBECONFIG"))
}

pub fn kubectl_for(kubeconfig: &str) -> Command {
    let mut kubectl = Command::new("kubectl");
    kubectl.env("KUBECONFIG", kubeconfig);
    kubectl
}

pub fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Runs kubectl as the cluster's admin.
pub async fn kubectl(arguments: &[&str]) -> String {
    let mut command = kubectl_command();
    command.args(arguments);
    tokio::task::spawn_blocking(move || output_of(&mut command)).await.unwrap()
}

/// The API server over plain HTTP, on loopback.
pub async fn kubectl_proxy(mut kubectl: Command) -> Process {
    kubectl.args(["proxy", "--port=0", "--reject-paths=^$"]);
    Process::start(&mut kubectl, |line| Some(line.strip_prefix("Starting to serve on ")?.into()))
        .await
}

pub async fn kubectl_json(arguments: &[&str]) -> Value {
    serde_json::from_str(&kubectl(&[arguments, &["--output=json"]].concat()).await).unwrap()
}

/// Runs kubectl on these objects. It may fail.
pub async fn kubectl_on(objects: &[Value], arguments: &[&str]) -> Output {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string())
        .unwrap();
    let mut command = kubectl_command();
    command.args(arguments).arg("--filename").arg(file.path());
    tokio::task::spawn_blocking(move || command.output().unwrap()).await.unwrap()
}

pub async fn kubectl_create(objects: &[Value]) {
    let output = kubectl_on(objects, &["create"]).await;
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// Deletes a namespace without waiting, which frees the shared node for the other tests.
pub fn discard_namespace(name: &str) {
    if !HAS_CLUSTER {
        return;
    }
    kubectl_command()
        .args(["delete", "namespace", name, "--ignore-not-found", "--wait=false"])
        .output()
        .ok();
}

/// A name that no other test uses, since the cluster is shared and may outlive this run.
pub fn fresh_name(prefix: &str) -> String {
    format!("{prefix}-{:x}", rand::random::<u32>())
}

pub fn kubeconfig(cluster: Value, user: Value) -> String {
    let config = json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "test",
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": user}],
    });
    config.to_string()
}

/// Installs the chart's service accounts, and returns the `cluster` entry of the kubeconfig `admin`.
pub fn install_chart(admin: &str) -> Value {
    let chart = concat!(env!("CARGO_MANIFEST_DIR"), "/../helm/berth");
    let install = [
        "upgrade",
        "--install",
        "berth",
        chart,
        "--namespace=berth",
        "--create-namespace",
        "--set=accountsOnly=true,builds.registry=registry.example",
    ];
    output_of(Command::new("helm").env("KUBECONFIG", admin).args(install));
    let view = output_of(kubectl_for(admin).args([
        "config",
        "view",
        "--raw",
        "--minify",
        "--output=json",
    ]));
    serde_json::from_str::<Value>(&view).unwrap()["clusters"][0]["cluster"].take()
}

/// A kubeconfig's `user` for one of the chart's service accounts.
pub fn login_of(admin: &str, account: &str) -> Value {
    let issue =
        ["create", "token", &format!("berth-{account}"), "--namespace=berth", "--duration=6h"];
    json!({"token": output_of(kubectl_for(admin).args(issue)).trim()})
}

/// A kubeconfig for one of the chart's service accounts, `api` or `workers`.
pub fn kubeconfig_for(account: &str) -> PathBuf {
    static DIRECTORY: LazyLock<PathBuf> = LazyLock::new(|| {
        let admin = required_env("BERTH_TEST_KUBECONFIG");
        let (cluster, directory) = (install_chart(&admin), Path::new(env!("CARGO_TARGET_TMPDIR")));
        for account in ["api", "workers"] {
            fs::write(
                directory.join(account),
                kubeconfig(cluster.clone(), login_of(&admin, account)),
            )
            .unwrap();
        }
        directory.into()
    });
    if HAS_CLUSTER { DIRECTORY.join(account) } else { kubeconfig_without_cluster() }
}

/// Berth needs a kubeconfig to start. This one names a port of the test process, which closes every connection.
fn kubeconfig_without_cluster() -> PathBuf {
    static FILE: LazyLock<PathBuf> = LazyLock::new(|| {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = format!("http://{}", listener.local_addr().unwrap());
        std::thread::spawn(move || listener.incoming().for_each(drop));
        let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join("no-cluster");
        fs::write(&file, kubeconfig(json!({"server": server}), json!({}))).unwrap();
        file
    });
    FILE.clone()
}

impl Tenant {
    pub async fn kubectl(&self, arguments: &[&str]) -> String {
        kubectl(&[&["--namespace", &self.namespace], arguments].concat()).await
    }

    /// The workload's objects of these kinds.
    pub async fn objects(&self, kinds: &str, workload: &Workload) -> Vec<Value> {
        let selector = format!("berth/workload={}", workload.id);
        kubectl_json(&["get", kinds, "--namespace", &self.namespace, "--selector", &selector]).await
            ["items"]
            .list()
            .to_vec()
    }

    /// Waits until the workload has exactly one object of this kind.
    pub async fn object(&self, kind: &str, workload: &Workload) -> Value {
        until(async || self.objects(kind, workload).await, |objects| objects.len() == 1)
            .await
            .remove(0)
    }

    /// Without pods that have ended, which hold nothing and may linger until the kubelet deletes them.
    pub async fn live_objects(&self, kinds: &str, workload: &Workload) -> Vec<Value> {
        let mut all = self.objects(kinds, workload).await;
        all.retain(|object| {
            !matches!(object["status"]["phase"].as_str(), Some("Succeeded" | "Failed"))
        });
        all
    }

    pub async fn everything_of(&self, workload: &Workload) -> Vec<Value> {
        self.live_objects("deployments,jobs,services,networkpolicies,secrets,pods", workload).await
    }

    /// Runs a shell command in the first container of the workload's only pod.
    pub async fn shell(&self, workload: &Workload, script: &str) -> String {
        let pod = self.object("pods", workload).await;
        self.kubectl(&["exec", pod["metadata"]["name"].text(), "--", "/bin/sh", "-c", script]).await
    }

    /// Runs a command that makes the pod's container end. The command may be killed with the container, so its
    /// status says nothing, and the caller must wait for the effect.
    pub async fn end_container(&self, pod: &str, command: &[&str]) {
        let mut kubectl = tokio::process::Command::from(kubectl_command());
        kubectl.args(["exec", "--namespace", &self.namespace, pod, "--"]).args(command);
        kubectl.output().await.unwrap();
    }

    /// Ends a job whose pods wait for the file /tmp/done.
    pub async fn finish_job(&self, job: &Workload) {
        for pod in self.pod_names(job).await {
            self.end_container(&pod, &["touch", "/tmp/done"]).await;
        }
    }
}
