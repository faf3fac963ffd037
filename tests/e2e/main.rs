//! End-to-end tests: real `berth` processes, Postgres and pods, driven over HTTP. `./dev test` runs them.
//!
//! Each test has its own install and database, and all tests share one cluster. scripts/test.sh decides
//! from the module names what else to install and start, such as a second cluster or Chromium.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

#[path = "../harness/mod.rs"]
mod harness;

mod access {
    mod credentials;
    mod organizations;
    mod sign_in;
}

mod admission {
    mod budget_arithmetic;
    mod budgets;
    mod fair_usage;
    mod handovers;
    mod long_answers;
    mod preemption;
    mod queues;
    mod rollouts;
    mod scheduler;
    mod usage;
}

mod builds {
    mod cache;
    mod dockerfile;
    mod isolation;
    mod lifecycle;
    mod nodes;
    mod registry;
}

mod clients {
    mod cli;
    mod console;
    mod generated;
    mod inside;
    mod sessions;
    mod vendor;
}

mod clusters {
    mod isolation;
    mod placement;
    mod registration;
}

mod faults {
    mod failover;
    mod outages;
    mod random;
}

mod gateway {
    mod grpc;
    mod keys;
    mod own_address;
    mod proxying;
    mod routing;
    mod shared_origin;
    mod streaming;
}

mod nodes {
    mod failures;
    mod growth;
    mod moves;
    mod placement;
}

mod observability {
    mod diagnosis;
    mod logs;
    mod object_store;
    mod retention;
    mod statistics;
    mod telemetry;
}

mod operations {
    mod alerts;
    mod chart;
    mod doctor;
    mod maintenance;
    mod permissions;
    mod postgres;
    mod release;
    mod repair;
    mod unknown_objects;
    mod workers;
}

mod oversight {
    mod budgets;
    mod idle;
    mod webhooks;
}

mod pods {
    mod assigned_ids;
    mod bundles;
    mod bursting;
    mod egress;
    mod images;
    mod presets;
    mod spec;
    mod storage;
}

mod scaling {
    mod metrics;
    mod requests;
}

mod workloads {
    mod arrays;
    mod failures;
    mod job_disruptions;
    mod jobs;
    mod lifecycle;
    mod readiness;
    mod replacements;
}

type Api = harness::Process;
