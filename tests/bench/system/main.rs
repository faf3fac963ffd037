//! Benchmarks of whole installs, on the end-to-end tests' harness. `./dev bench NAME` runs one.

#![cfg(test)]

#[path = "../../e2e/harness/mod.rs"]
#[allow(dead_code, unused_imports, reason = "most of it serves the tests")]
mod harness;
mod upload;
mod wake;

use harness::json;

#[tokio::main]
async fn main() {
    let name = std::env::args().nth(1).unwrap_or_default();
    let (berth, baseline) = match name.as_str() {
        "upload" => upload::run().await,
        "wake" => wake::run().await,
        _ => panic!("there is no benchmark {name:?}"),
    };
    println!(
        "{}",
        json!({"name": name, "berth": berth, "baseline": baseline, "ratio": berth / baseline})
    );
}
