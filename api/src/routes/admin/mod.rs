mod bundles;
mod claims;
mod clusters;
mod config;
mod keys;
mod nodes;
mod organizations;
mod policies;
mod unknown_objects;
mod users;
mod workloads;

use utoipa_actix_web::service_config::ServiceConfig;

pub fn configure(config: &mut ServiceConfig) {
    config
        .configure(organizations::configure)
        .configure(users::configure)
        .configure(keys::configure)
        .configure(bundles::configure)
        .configure(clusters::configure)
        .configure(nodes::configure)
        .configure(workloads::configure)
        .configure(policies::configure)
        .configure(unknown_objects::configure)
        .configure(config::configure);
}
