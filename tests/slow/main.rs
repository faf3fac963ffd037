//! Tests that need the last release's binary, a large image or much data. `./dev test --slow` runs them.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod applications;
mod chart_upgrade;
#[path = "../harness/mod.rs"]
mod harness;
mod installs;
mod memory;
mod metrics_server;
mod record;
mod released;
mod upgrade;
mod web;
mod writer;

type Api = harness::Process;
