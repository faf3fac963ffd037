//! Benchmarks of whole installs, on the tests' harness. `./dev bench NAME` runs one.
//!
//! Each gives Berth's figure and its baseline's. docs/performance.md has the method.

#![cfg(test)]

mod admission;
mod create;
mod deploy;
mod fleet;
mod gateway;
#[path = "../../harness/mod.rs"]
mod harness;
mod load;
mod logs;
mod moves;
mod neighbours;
mod read;
mod routing;
mod setup;
mod start;
mod upload;
mod users;

use std::time::Duration;

use harness::json;

type Api = harness::Process;

const TIME_LIMIT: Duration = Duration::from_secs(30 * 60);

// One thread, so that the load takes as little as it can from what it measures.
#[tokio::main(flavor = "current_thread")]
async fn main() {
    let name = std::env::args().nth(1).unwrap_or_default();
    let (berth, baseline) =
        tokio::time::timeout(TIME_LIMIT, run(&name)).await.expect("it ran out of time");
    println!(
        "{}",
        json!({"name": name, "berth": berth, "baseline": baseline, "ratio": berth / baseline})
    );
}

async fn run(name: &str) -> (f64, f64) {
    match name {
        "admission" => admission::run().await,
        "create" => create::run().await,
        "deploy" => deploy::run().await,
        "faults" => faults().await,
        "fleet" => fleet::run().await,
        "gateway" => gateway::run().await,
        "logs" => logs::run().await,
        "moves" => moves::run().await,
        "neighbours" => neighbours::run().await,
        "read" => read::run().await,
        "routing" => routing::run().await,
        "start" => start::from_nothing().await,
        "topology" => admission::run_on_racks().await,
        "upload" => upload::run().await,
        "users" => users::run().await,
        "wake" => start::from_zero().await,
        _ => panic!("there is no benchmark {name:?}"),
    }
}

/// Gives the faults that were survived, and those injected.
async fn faults() -> (f64, f64) {
    const FAULTS: usize = 200;
    let seed = std::env::var("BERTH_BENCH_SEED")
        .map_or(1, |seed| seed.parse().expect("the seed is no number"));
    let violations = harness::faults::FaultHarness::new().await.run(seed, FAULTS).await;
    assert!(violations.is_empty(), "{violations:#?}");
    (FAULTS as f64, FAULTS as f64)
}
