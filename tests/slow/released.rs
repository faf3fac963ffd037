//! Runs the last release's binary.

use std::process::{Command, Stdio};

use crate::harness::*;

fn command(database: &Database, name: &str, environment: Environment) -> Command {
    let mut released =
        command_of(&required_env("BERTH_TEST_RELEASED_BINARY"), database, name, environment);
    // It needs permissions in all namespaces, which today's chart no longer gives.
    released.env("BERTH_KUBECONFIG", required_env("BERTH_TEST_KUBECONFIG"));
    released
}

/// As [`Database::command`], with another binary.
pub fn command_of(
    binary: &str,
    database: &Database,
    name: &str,
    environment: Environment,
) -> Command {
    let current = database.command(name, environment);
    let variables = current.get_envs().filter_map(|(name, value)| Some((name, value?)));
    let mut other = Command::new(binary);
    other.args(current.get_args()).env_clear().envs(variables).stdin(Stdio::null());
    other
}

/// Starts the release's `serve` or `work`.
pub async fn start(database: &Database, name: &str, environment: Environment<'_>) -> Process {
    Process::start_berth(&mut command(database, name, environment)).await
}

/// As [`Install::with`]. Today's binary has not touched its database.
pub async fn install(environment: Environment<'_>) -> Install {
    let database = Database::create().await;
    let key = output_of(&mut command(&database, "bootstrap", &[])).trim().to_owned();
    let api = start(&database, "serve", environment).await;
    let admin = Client { origin: api.origin.clone(), key };
    let tiny =
        json!({"name": "Tiny", "cpu_count": 0.05, "memory_mb": 64, "use_cases": ["workload"]});
    admin.put("admin/bundles/tiny", &tiny).await.is(200);
    Install { api, admin, database }
}

/// Starts the release's worker, and waits until some worker leads.
pub async fn worker(database: &Database, environment: Environment<'_>) -> Process {
    let worker = start(database, "work", environment).await;
    until(
        async || database.count("scheduler WHERE lease_ends_at > now()").await,
        |count| *count == 1,
    )
    .await;
    worker
}

/// A queue with this much CPU on the flavor `any`.
pub fn cpu_queue(name: &str, cpu: &str) -> Value {
    let resources =
        json!([{"name": "cpu", "nominalQuota": cpu}, {"name": "memory", "nominalQuota": "4Gi"}]);
    let group = json!({"coveredResources": ["cpu", "memory"], "flavors": [{"name": "any", "resources": resources}]});
    document("ClusterQueue", name, json!({"resourceGroups": [group]}))
}
