//! The routes below `/api/v2`, one file per resource. Doc comments here are the public reference.

mod account;
mod admin;
mod artifacts;
mod bundles;
mod protons;
mod workloads;

use utoipa_actix_web::service_config::ServiceConfig;

pub fn configure(config: &mut ServiceConfig) {
    config
        .configure(workloads::configure)
        .configure(protons::configure)
        .configure(artifacts::configure)
        .configure(bundles::configure)
        .configure(account::configure)
        .configure(admin::configure);
}
