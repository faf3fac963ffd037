//! The chart's alert rules, in a real Prometheus that scrapes real processes.

use std::{collections::BTreeSet, fs, net::TcpListener, process::Command};

use reqwest::Method;
use tempfile::TempDir;

use crate::harness::*;

struct Prometheus {
    process: Process,
    files: TempDir,
}

impl Prometheus {
    async fn start() -> Self {
        let files = TempDir::new().unwrap();
        let targets = json!([{"files": ["targets.json"], "refresh_interval": "1s"}]);
        let config = json!({
            "global": {"scrape_interval": "2s", "evaluation_interval": "1s"},
            "rule_files": [format!("{ROOT}/helm/berth/alerts.yaml")],
            "scrape_configs": [{"job_name": "berth", "file_sd_configs": targets}],
        });
        fs::write(files.path().join("prometheus.yml"), config.to_string()).unwrap();
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let mut command = Command::new(tool("prometheus", "prometheus"));
        command.current_dir(&files).arg(format!("--web.listen-address={address}"));
        let is_ready = |line: &str| line.contains("Server is ready").then(String::new);
        let mut process = Process::start(&mut command, is_ready).await;
        process.origin = format!("http://{address}");
        Self { process, files }
    }

    fn scrape(&self, processes: &[&Process]) {
        let targets = Vec::from_iter(processes.iter().map(|it| it.origin.replace("http://", "")));
        fs::write(
            self.files.path().join("targets.json"),
            json!([{"targets": targets}]).to_string(),
        )
        .unwrap();
    }

    async fn rules(&self) -> Value {
        let url = format!("{}/api/v1/rules", self.process.origin);
        send(anonymous(Method::GET, &url)).await.is(200)["data"]["groups"][0]["rules"].take()
    }

    /// An alert is pending until it has lasted for its minutes, which the test does not wait out.
    async fn active(&self) -> BTreeSet<String> {
        let rules = self.rules().await;
        let active = rules.list().iter().filter(|rule| rule["state"] != "inactive");
        active.map(|rule| rule["name"].text().into()).collect()
    }
}

#[tokio::test]
async fn no_alert_is_raised_for_a_healthy_install_and_each_is_for_its_fault() {
    let database = Database::migrated().await;
    let (postgres, prometheus) = (Relay::to_postgres(&database).await, Prometheus::start().await);
    let install = Install::on(database, &[("BERTH_DATABASE_URL", &postgres.setting)]).await;
    let until_raised = async |name: &str| {
        until(async || prometheus.active().await, |active| active.contains(name)).await;
    };
    until_raised("BerthHasNoScheduler").await;
    let worker = install.worker_with(&[("BERTH_SWEEP_INTERVAL_SECONDS", "5")]).await;
    prometheus.scrape(&[&install.api, &worker]);
    let team = install.tenant("team").await;
    let far = install.register("far", &NODELESS, &team).await;
    until_raised("BerthClusterCredentialExpires").await;

    // The test's own token for the default cluster expires too.
    let expiring = async || {
        let rules = prometheus.rules().await;
        let alerts = rules.list().iter().flat_map(|rule| rule["alerts"].list());
        BTreeSet::from_iter(alerts.map(|alert| {
            format!("{} {}", alert["labels"]["alertname"].text(), alert["labels"]["cluster"])
        }))
    };
    let of_default = r#"BerthClusterCredentialExpires "default""#;
    until(expiring, |alerts| alerts.contains(&of_default.replace("default", "far"))).await;
    let shell = install.admin.terminal().in_a_clone().with("KUBECONFIG", &NODELESS.admin);
    shell.run_docs("clusters.md#Registering").await;
    let lasting = shell
        .stdout_of("cat east.kubeconfig")
        .await
        .replace(NODELESS.cluster["server"].text(), &far.relay.setting);
    install.apply(&[cluster_document("far", json!({"kubeconfig": lasting}))]).await;
    until(expiring, |alerts| alerts.iter().eq([of_default])).await;

    let labels = json!({
        "berth/install": install.database.scalar("SELECT id FROM install").await,
        "berth/workload": "0".repeat(24), "berth/deployment": "stray",
    });
    let stray = team.manifest("Service", "stray", json!({"clusterIP": "None"}));
    kubectl_create(&[stray.with("/metadata/labels", labels)]).await;
    until_raised("BerthHasUnknownObjects").await;

    far.relay.cut();
    until_raised("BerthClusterIsUnreachable").await;
    for name in ["a", "b", "c", "d"] {
        install.admin.post("admin/organizations", &json!({"name": name})).await.is(201);
    }
    until_raised("BerthJobsAreFailing").await;

    let delay_jobs = async || {
        install
            .database
            .execute("UPDATE wakeups SET due_at = now() - interval '1 hour' WHERE cluster = 'far'")
            .await;
        prometheus.active().await
    };
    until(delay_jobs, |active| active.contains("BerthJobsAreLate")).await;

    postgres.cut();
    let fail_calls = async || {
        install.admin.get("workloads").await;
        prometheus.active().await
    };
    until(fail_calls, |active| active.contains("BerthApiIsFailing")).await;
    assert_eq!(prometheus.rules().await.each("health"), ["ok"; 7]);
}
