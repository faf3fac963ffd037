//! One worker brings many workloads into a real API server, and is then left alone.

use std::time::{Duration, Instant};

use crate::{harness::*, load::Server, setup::teams};

const PER_ORGANIZATION: usize = 100;
const IDLE: Duration = Duration::from_secs(15);
const UNTHROTTLED: Environment = &[
    ("BERTH_NODES_ARE_AUTOSCALED", "true"),
    ("BERTH_KUBERNETES_CLIENT_CONFIG_QPS", "100000"),
    ("BERTH_KUBERNETES_CLIENT_CONFIG_BURST", "100000"),
];
const BUSY_JOBS: &str = "wakeups WHERE started_at IS NOT NULL OR due_at < now()";

/// Gives the seconds for 10,000 and for 1,000.
pub async fn run() -> (f64, f64) {
    let few = reconcile(1_000).await;
    (reconcile(10_000).await, few)
}

async fn reconcile(count: usize) -> f64 {
    let install = Install::new().await;
    let teams = teams(&install, count / PER_ORGANIZATION).await;
    Server::At(&install.api.origin)
        .fill(count, |number| teams[number % teams.len()].create())
        .await;

    let (before, start) = (calls().await, Instant::now());
    let worker = install.worker_with(UNTHROTTLED).await;
    settle(&install).await;
    let (took, settled, peak) = (start.elapsed(), calls().await, worker.megabytes("VmHWM"));
    println!(
        "{count} workloads: {took:.1?}, {} reads and {} writes; the worker at {peak:.0} MB at most",
        settled.reads - before.reads,
        settled.writes - before.writes,
    );

    // A new worker looks at everything once, as each sweep does.
    worker.terminate().await;
    let (start, successor) = (Instant::now(), install.worker_with(UNTHROTTLED).await);
    tokio::time::sleep(IDLE).await;
    settle(&install).await;
    let idle = calls().await;
    println!(
        "Idle for {:.1?}, with a restart: {} reads and {} writes; the worker at {:.0} MB at most",
        start.elapsed(),
        idle.reads - settled.reads,
        idle.writes - settled.writes,
        successor.megabytes("VmHWM"),
    );
    took.as_secs_f64()
}

/// A proton has an address once its objects are as they should be.
async fn settle(install: &Install) {
    for rows in ["protons WHERE service_address IS NULL", BUSY_JOBS] {
        while install.database.count(rows).await > 0 {
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
    }
}

struct Calls {
    reads: u64,
    writes: u64,
}

/// As the API server has counted them, less the writes that it makes for itself.
async fn calls() -> Calls {
    let page = kubectl(&["get", "--raw", "/metrics"]).await;
    let sum = |verbs: &[&str]| {
        let has = |line: &str, label: &str, values: &[&str]| {
            values.iter().any(|value| line.contains(&format!(r#"{label}="{value}""#)))
        };
        let lines = page
            .lines()
            .filter(|line| line.starts_with("apiserver_request_total") && has(line, "verb", verbs));
        let own = lines.filter(|line| !has(line, ",resource", &["leases", "ipaddresses", ""]));
        own.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap() as u64).sum()
    };
    Calls {
        reads: sum(&["GET", "LIST"]),
        writes: sum(&["POST", "PUT", "PATCH", "APPLY", "DELETE"]),
    }
}
