//! The routes below `/api/v2`, one file per resource. Doc comments here are the public reference.

mod account;
mod admin;
mod artifacts;
mod audit;
mod budgets;
mod build_logs;
mod builds;
mod bundles;
mod credentials;
mod environments;
mod events;
mod files;
mod keys;
mod logs;
mod member_keys;
mod members;
mod presets;
mod protons;
mod queues;
mod replacements;
mod repositories;
mod schedules;
mod sharing;
mod statistics;
mod tags;
mod tasks;
mod telemetry;
mod tunnels;
mod uploads;
mod usage;
mod volumes;
mod webhooks;
mod workloads;

use actix_web::{HttpResponse, HttpResponseBuilder, http::header::ETAG};
use berth_model::api::revision::Revision;
use serde::Serialize;
use utoipa_actix_web::service_config::ServiceConfig;

pub fn configure(config: &mut ServiceConfig) {
    config
        // This must come first, or `stats` would be read as a workload's id. The busiest routes
        // come next.
        .service(statistics::overview)
        .configure(workloads::configure)
        .configure(statistics::configure)
        .configure(tasks::configure)
        .configure(tunnels::configure)
        .configure(protons::configure)
        .configure(replacements::configure)
        .configure(events::configure)
        .configure(logs::configure)
        .configure(telemetry::configure)
        .configure(artifacts::configure)
        .configure(repositories::configure)
        .configure(builds::configure)
        .configure(build_logs::configure)
        .configure(uploads::configure)
        .configure(files::configure)
        .configure(environments::configure)
        .configure(credentials::configure)
        .configure(schedules::configure)
        .configure(volumes::configure)
        .configure(sharing::configure)
        .configure(tags::configure)
        .configure(bundles::configure)
        .configure(presets::configure)
        .configure(queues::configure)
        .configure(usage::configure)
        .configure(budgets::configure)
        .configure(webhooks::configure)
        .configure(account::configure)
        .configure(keys::configure)
        .configure(member_keys::configure)
        .configure(members::configure)
        .configure(audit::configure)
        .configure(admin::configure);
}

trait Tagged {
    /// A JSON body, with the `ETag` that a later `If-Match` can name.
    fn tagged(&mut self, revision: Revision, body: &impl Serialize) -> HttpResponse;
}

impl Tagged for HttpResponseBuilder {
    fn tagged(&mut self, revision: Revision, body: &impl Serialize) -> HttpResponse {
        self.insert_header((ETAG, revision.to_string())).json(body)
    }
}
