//! The REST API. Handlers read a request, call the store once or twice, and shape the answer.

mod entitlements;
mod error;
mod extract;
mod health;
mod middleware;
mod openapi;
mod routes;

use std::sync::Arc;

use actix_web::{
    middleware::{NormalizePath, from_fn},
    web,
};
use berth_model::{bundle::EnvironmentBundles, limits::InstallLimits, placement::NodeGroups};
use berth_store::Store;
use utoipa_actix_web::service_config::ServiceConfig;

use self::error::Error;
pub use self::{
    entitlements::{AccountService, Entitlements},
    openapi::document,
};

const BASE_PATH: &str = "/api/v2";

#[derive(Clone, Debug)]
pub struct Settings {
    pub limits: InstallLimits,
    pub bundles: EnvironmentBundles,
    pub node_groups: NodeGroups,
    pub startup_timeout_seconds: u32,
}

/// What all of a process's server threads share.
pub struct Api {
    store: Store,
    entitlements: Entitlements,
    settings: Settings,
    reference: openapi::Reference,
}

impl Api {
    pub fn new(store: Store, entitlements: Entitlements, settings: Settings) -> Arc<Self> {
        Arc::new(Self { store, entitlements, settings, reference: openapi::Reference::new() })
    }

    /// Mounts the API. It answers every path, so it goes last.
    pub fn configure(self: &Arc<Self>, config: &mut web::ServiceConfig) {
        let authenticated = web::scope(BASE_PATH)
            .wrap(from_fn(middleware::authenticate))
            .configure(|config| routes::configure(&mut ServiceConfig::new(config)))
            .default_service(web::to(openapi::unrouted));
        let everything = web::scope("")
            .wrap(from_fn(middleware::identify_request))
            // Clients mix both spellings of a path, and some take a redirect for an error.
            .wrap(NormalizePath::trim())
            .service((health::live, health::ready, openapi::yaml, openapi::json, openapi::docs))
            .service(authenticated)
            .default_service(web::to(openapi::unrouted));
        config
            .app_data(web::Data::from(Arc::clone(self)))
            .app_data(web::PathConfig::default().error_handler(|_, _| Error::NoSuchPath.into()))
            .service(everything);
    }
}
