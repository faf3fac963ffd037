//! Tests that need only Postgres. The API runs inside the test process. `./dev test --quick` runs them.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

#[path = "../harness/mod.rs"]
mod harness;
mod in_process;

mod access {
    mod credentials;
    mod identity;
    mod keys;
    mod membership;
    mod operations;
    mod sessions;
    mod sign_in;
}

mod admin {
    mod bundles;
    mod config;
    mod organizations;
    mod presets;
    mod queues;
    mod spending;
    mod webhooks;
    mod workloads;
}

mod api {
    mod bad_input;
    mod clients;
    mod conditions;
    mod events;
    mod listing;
    mod neighbours;
    mod overload;
    mod schedules;
    mod tags;
}

mod artifacts {
    mod builds;
    mod drafts;
    mod files;
}

mod cli {
    mod errors;
    mod manifests;
    mod races;
    mod simulate;
}

mod operations {
    mod encryption_keys;
    mod snapshot;
    mod startup;
}

mod workloads {
    mod addresses;
    mod enclaves;
    mod lifecycle;
    mod limits;
    mod replacements;
    mod settings;
    mod statistics;
    mod topology;
}

type Api = in_process::InProcessApi;
