//! The harness that the quick, end-to-end and slow tests and the benchmarks share.
//!
//! Each of them includes it as a module, and defines `crate::Api` as the [`ApiServer`] that its installs use.

#![allow(dead_code, unused_imports, reason = "each suite uses only a part of the harness")]

mod api;
mod cluster;
pub mod faults;
mod servers;
pub mod snapshot;

use std::time::{Duration, Instant};

pub use serde_json::{Value, json};

pub use self::{api::*, cluster::*, servers::*};

/// Far longer than any wait should take. It only turns a hang into a failure.
pub const TIMEOUT: Duration = Duration::from_secs(120);

/// Whether this suite runs beside a cluster and its registries.
pub const HAS_CLUSTER: bool = <crate::Api as ApiServer>::HAS_CLUSTER;

/// Reads a variable that `./dev test` sets. A missing service fails the test, and does not skip it.
pub fn required_env(name: &str) -> String {
    std::env::var(name)
        .unwrap_or_else(|_| panic!("{name} is not set; run the tests with ./dev test"))
}

/// The path of a program in one of the sets that `./dev test` installs.
pub fn tool(set: &str, program: &str) -> String {
    format!("{}/{set}/bin/{program}", required_env("BERTH_TEST_TOOLS"))
}

/// Polls `read` until `is_done` holds, and returns the last value.
pub async fn until<T: std::fmt::Debug>(
    read: impl AsyncFn() -> T,
    is_done: impl Fn(&T) -> bool,
) -> T {
    let start = Instant::now();
    loop {
        let seen = read().await;
        if is_done(&seen) {
            return seen;
        }
        assert!(start.elapsed() < TIMEOUT, "gave up waiting; last saw {seen:#?}");
        tokio::time::sleep(
            (start.elapsed() / 10).clamp(Duration::from_millis(50), Duration::from_millis(500)),
        )
        .await;
    }
}

pub trait Json {
    fn text(&self) -> &str;
    fn list(&self) -> &[Value];
    /// The same field of each item of a list.
    fn each(&self, field: &str) -> Vec<&Value>;
    /// Sets the value at a JSON pointer, whose parent must exist.
    fn with(self, pointer: &str, value: Value) -> Value;
}

impl Json for Value {
    #[track_caller]
    fn text(&self) -> &str {
        self.as_str().unwrap_or_else(|| panic!("{self} is no string"))
    }

    #[track_caller]
    fn list(&self) -> &[Value] {
        self.as_array().unwrap_or_else(|| panic!("{self} is no list"))
    }

    fn each(&self, field: &str) -> Vec<&Value> {
        self.list().iter().map(|item| &item[field]).collect()
    }

    fn with(mut self, pointer: &str, value: Value) -> Value {
        let (parent, last) = pointer.rsplit_once('/').unwrap();
        match self.pointer_mut(parent).unwrap_or_else(|| panic!("no {parent}")) {
            Value::Array(items) if last == "-" => items.push(value),
            parent => parent[last] = value,
        }
        self
    }
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in {text:?}");
    }
}
