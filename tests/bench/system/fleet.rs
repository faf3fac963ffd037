//! One worker brings many workloads into a real API server, and is then left alone.

use std::time::{Duration, Instant};

use crate::{harness::*, load::Server, setup::teams};

const PER_ORGANIZATION: usize = 100;
const STRIDE: usize = 1_000;
const POLL_INTERVAL: Duration = Duration::from_millis(500);
const IDLE: Duration = Duration::from_secs(15);
const UNTHROTTLED: Environment = &[
    ("BERTH_NODES_ARE_AUTOSCALED", "true"),
    ("BERTH_KUBERNETES_CLIENT_CONFIG_QPS", "100000"),
    ("BERTH_KUBERNETES_CLIENT_CONFIG_BURST", "100000"),
];
const ADDRESSED: &str = "protons WHERE service_address IS NOT NULL";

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
    for done in (STRIDE..=count).step_by(STRIDE) {
        // A proton has an address once its objects are as they should be.
        while install.database.count(ADDRESSED).await < done as u64 {
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        println!(
            "{done} after {:.0?}; processor time: the worker {:.0} s, kube-apiserver {:.0} s",
            start.elapsed(),
            worker.processor_seconds(),
            calls().await.processor_seconds - before.processor_seconds,
        );
    }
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

/// Waits for the jobs that are due by now. With a sweep under way, some later one always is.
async fn settle(install: &Install) {
    let now = install.database.scalar("SELECT now()").await;
    let unfinished = format!("wakeups WHERE least(started_at, due_at) < '{now}'");
    while install.database.count(&unfinished).await > 0 {
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}

struct Calls {
    reads: u64,
    writes: u64,
    processor_seconds: f64,
}

/// As the API server has counted them, less the writes that it makes for itself.
async fn calls() -> Calls {
    let page = kubectl(&["get", "--raw", "/metrics"]).await;
    let value = |line: &str| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap();
    let processor = page.lines().find(|line| line.starts_with("process_cpu_seconds_total"));
    let sum = |verbs: &[&str]| {
        let has = |line: &str, label: &str, values: &[&str]| {
            values.iter().any(|value| line.contains(&format!(r#"{label}="{value}""#)))
        };
        let lines = page
            .lines()
            .filter(|line| line.starts_with("apiserver_request_total") && has(line, "verb", verbs));
        let own = lines.filter(|line| !has(line, ",resource", &["leases", "ipaddresses", ""]));
        own.map(|line| value(line) as u64).sum()
    };
    Calls {
        reads: sum(&["GET", "LIST"]),
        writes: sum(&["POST", "PUT", "PATCH", "APPLY", "DELETE"]),
        processor_seconds: value(processor.unwrap()),
    }
}
