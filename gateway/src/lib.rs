//! The proxy in front of workloads: it checks the caller's key, then streams to a ready replica.

mod forward;
mod headers;
mod refusal;
mod routes;

use std::{sync::Arc, time::Duration};

use actix_web::web;
use berth_cluster::{Cluster, DialMode, Dialer, Endpoints};
use berth_model::workload::ENDPOINTS_PATH;
use berth_store::Store;
use tokio_util::sync::CancellationToken;

use self::routes::Routes;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub dial_mode: DialMode,
    /// How long a replica may take to begin its answer.
    pub timeout: Duration,
    /// How long known keys and routes are honoured without word from Postgres.
    pub stale_limit: Duration,
}

/// What all of a process's server threads share.
pub struct Gateway {
    cluster: Cluster,
    routes: Routes,
    endpoints: Endpoints,
    settings: Settings,
}

impl Gateway {
    /// The gateway, and the future that keeps its routes and replicas current until `shutdown`.
    pub fn new(
        store: Store,
        cluster: Cluster,
        settings: Settings,
        shutdown: CancellationToken,
    ) -> (Arc<Self>, impl Future<Output = ()>) {
        let (endpoints, watch) = cluster.endpoints();
        let routes = Routes::new(store, settings.stale_limit);
        let gateway = Arc::new(Self { cluster, routes, endpoints, settings });
        let shared = Arc::clone(&gateway);
        let upkeep = async move {
            shutdown
                .run_until_cancelled(async { tokio::join!(watch, shared.routes.follow_changes()) })
                .await;
            shared.routes.end_lease().await;
        };
        (gateway, upkeep)
    }

    /// Mounts the gateway on one server thread, which gets its own pool of connections to pods.
    pub fn configure(self: &Arc<Self>, config: &mut web::ServiceConfig) {
        let proxy = forward::Proxy::new(Arc::clone(self), Dialer::new(&self.cluster));
        let scope = web::scope(ENDPOINTS_PATH).app_data(web::Data::new(proxy));
        config.service(scope.default_service(web::to(forward::handle)));
    }
}
