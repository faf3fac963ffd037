//! The proxy in front of workloads: it checks the caller's key, then streams to a ready replica.

mod exchange;
mod headers;
mod proxy;
mod refusal;
mod relay;
mod routes;
mod traffic;

use std::{sync::Arc, time::Duration};

use actix_web::web;
use berth_cluster::{Cluster, DialMode, Dialer, Endpoints};
use berth_model::workload::ENDPOINTS_PATH;
use berth_store::Store;
use tokio_util::sync::CancellationToken;

use self::{routes::Routes, traffic::Traffic};

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub dial_mode: DialMode,
    /// How long a replica may take to begin its answer, from the last byte of the request.
    pub timeout: Duration,
    /// How long an answer or a WebSocket may carry nothing in either direction.
    pub idle_timeout: Duration,
    /// How long known keys and routes are honoured without word from Postgres.
    pub stale_limit: Duration,
    /// Whether an artifact's `routes` may open paths to callers without a key.
    pub routes_enabled: bool,
}

/// What all of a process's server threads share.
pub struct Gateway {
    cluster: Cluster,
    routes: Routes,
    endpoints: Endpoints,
    traffic: Traffic,
    settings: Settings,
}

impl Gateway {
    /// The gateway, and the future that keeps it current and reports its traffic until `shutdown`.
    pub fn new(
        store: Store,
        cluster: Cluster,
        settings: Settings,
        shutdown: CancellationToken,
    ) -> (Arc<Self>, impl Future<Output = ()>) {
        let (endpoints, watch) = cluster.endpoints();
        let routes = Routes::new(store.clone(), settings.stale_limit);
        let gateway =
            Arc::new(Self { cluster, routes, endpoints, traffic: Traffic::default(), settings });
        let shared = Arc::clone(&gateway);
        let upkeep = async move {
            let Self { routes, traffic, .. } = &*shared;
            let following = shutdown
                .run_until_cancelled(async { tokio::join!(watch, routes.follow_changes(traffic)) });
            tokio::join!(following, traffic.report(&store, &shutdown));
            routes.end_lease().await;
        };
        (gateway, upkeep)
    }

    /// Mounts the gateway on one server thread, which gets its own pool of connections to pods.
    pub fn configure(self: &Arc<Self>, config: &mut web::ServiceConfig) {
        let proxy = proxy::Proxy::new(Arc::clone(self), Dialer::new(&self.cluster));
        let scope = web::scope(ENDPOINTS_PATH).app_data(web::Data::new(proxy));
        config.service(scope.default_service(web::to(proxy::handle)));
    }
}
