//! `berth serve`, which has the API and the gateway, and `berth gateway`.

use std::{
    io,
    net::{SocketAddr, TcpListener},
    sync::Arc,
    time::Duration,
};

use actix_web::{App, HttpServer, dev::Service, http::ConnectionType, web};
use anyhow::Result;
use berth_api::{AccountService, Api, Entitlements};
use berth_auth::{Authenticator, Issuer};
use berth_gateway::{Gateway, Shutdown};
use berth_telemetry::metrics::Scrape;
use tokio::task::JoinHandle;
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use crate::{
    http_thread::HttpThread,
    process,
    settings::{AccountServiceSettings, Settings, invalid_setting},
};

const DEFAULT_GATEWAY_LISTEN: ([u8; 4], u16) = ([127, 0, 0, 1], 8082);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    ApiAndGateway,
    Gateway,
}

pub async fn run(settings: Settings, role: Role) -> Result<()> {
    let service = if role == Role::Gateway { "berth-gateway" } else { "berth-api" };
    let _traces = process::start_telemetry(&settings, Some(service))?;
    process::raise_open_file_limit();
    let server = Server::start(settings, role).await?;
    server.run_until(process::shutdown_signal()?.cancelled()).await
}

/// A running gateway, with or without the API. Dropping it stops them without waiting.
///
/// Its background tasks run on the Tokio runtime that started it.
pub struct Server {
    address: Option<SocketAddr>,
    api_port: Option<HttpThread>,
    gateway_port: Option<AbortOnDropHandle<()>>,
    _metrics: Option<HttpThread>,
    gateway_upkeep: JoinHandle<()>,
    /// Ends the event streams, and after the shutdown delay closes the ports.
    shutdown: CancellationToken,
    /// Ends the background tasks, which the gateway needs until its last request is done.
    stopped: CancellationToken,
}

impl Server {
    /// Migrates the database and starts serving. With port 0 in an address, the system picks a free port.
    ///
    /// This needs a kubeconfig or a service account, but the cluster need not be reachable.
    pub async fn start(mut settings: Settings, role: Role) -> Result<Self> {
        let listen =
            |key, address: Option<_>| address.map(|it| process::listen(key, it)).transpose();
        let (api_address, gateway_address) = match role {
            Role::ApiAndGateway => (Some(settings.listen), settings.gateway_listen),
            Role::Gateway => {
                (None, settings.gateway_listen.or(Some(DEFAULT_GATEWAY_LISTEN.into())))
            }
        };
        let api_listener = listen("listen", api_address)?;
        let gateway_listener = listen("gatewayListen", gateway_address)?;
        let metrics_listener = listen("metricsListen", settings.metrics_listen)?;
        let address = api_listener.as_ref().map(TcpListener::local_addr).transpose()?;
        address.into_iter().for_each(|address| settings.assume_public_url(address));
        let stopped = CancellationToken::new();
        let stop_on_failure = stopped.clone().drop_guard();
        let shutdown = Shutdown {
            begun: stopped.child_token(),
            delay: settings.shutdown_delay,
            timeout: settings.shutdown_timeout,
        };

        let (store, fleet) = process::connect(&settings, stopped.clone()).await?;
        let shedding = process::shed_connections(store.clone(), shutdown.begun.clone());
        tokio::spawn(stopped.clone().run_until_cancelled_owned(shedding));
        if let Some(key) = settings.first_admin_key {
            process::retry_while_unavailable(settings.database_wait, || store.bootstrap_once(key))
                .await?;
        }
        let entitlements = entitlements(settings.account_service)?;
        let issuer =
            settings.issuer.map(Issuer::new).transpose().map_err(invalid_setting("oidcIssuer"))?;
        let authenticator =
            Authenticator::new(store.clone(), issuer, settings.max_sign_in_age_days);

        let keep_alive = settings.gateway.keep_alive;
        let (gateway, upkeep) = Gateway::new(
            store.clone(),
            fleet.clone(),
            authenticator.clone(),
            settings.gateway,
            stopped.clone(),
        );
        let gateway_upkeep = tokio::spawn(upkeep);
        let gateway_port =
            gateway_listener.map(|it| gateway.serve(it, shutdown.clone())).transpose()?;
        let serve_api = |listener| {
            let (api, feed) = Api::new(
                store,
                fleet,
                authenticator,
                entitlements,
                settings.api,
                shutdown.begun.clone(),
            );
            tokio::spawn(feed);
            let routes = Routes { api, gateway, has_metrics: metrics_listener.is_none() };
            routes.serve(listener, keep_alive, shutdown.clone())
        };
        Ok(Self {
            address,
            api_port: api_listener.map(serve_api).transpose()?,
            gateway_port: gateway_port.map(tokio::spawn).map(AbortOnDropHandle::new),
            _metrics: metrics_listener.map(serve_metrics).transpose()?,
            gateway_upkeep,
            shutdown: shutdown.begun,
            stopped: stop_on_failure.disarm(),
        })
    }

    /// Gives the API's address, if this server has the API.
    pub fn address(&self) -> Option<SocketAddr> {
        self.address
    }

    /// Serves until `signal` completes, and then lets the requests in progress finish.
    pub async fn run_until(mut self, signal: impl Future<Output = ()>) -> Result<()> {
        tokio::select! {
            () = signal => self.shutdown.cancel(),
            Some(failure) = async { Some(self.api_port.as_mut()?.ended().await) } => return Ok(failure?),
        }
        self.wait().await
    }

    /// Cuts off the requests in progress, and returns when the API's port is closed and the gateway's lease has
    /// ended.
    pub async fn stop(mut self) -> Result<()> {
        self.api_port.iter().for_each(HttpThread::abort);
        self.gateway_port = None;
        self.wait().await
    }

    async fn wait(mut self) -> Result<()> {
        if let Some(port) = &mut self.api_port {
            port.ended().await?;
        }
        if let Some(port) = self.gateway_port.take() {
            port.await?;
        }
        self.stopped.cancel();
        Ok((&mut self.gateway_upkeep).await?)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopped.cancel();
    }
}

fn entitlements(service: Option<AccountServiceSettings>) -> Result<Entitlements> {
    let Some(AccountServiceSettings { url, token, timeout }) = service else {
        return Ok(Entitlements::Database);
    };
    let service =
        AccountService::new(url, token, timeout).map_err(invalid_setting("entitlementsUrl"))?;
    Ok(Entitlements::Service(service))
}

struct Routes {
    api: Arc<Api>,
    gateway: Arc<Gateway>,
    has_metrics: bool,
}

impl Routes {
    fn serve(
        self,
        listener: TcpListener,
        keep_alive: Duration,
        shutdown: Shutdown,
    ) -> io::Result<HttpThread> {
        let (Self { api, gateway, has_metrics }, begun) = (self, shutdown.begun.clone());
        let app = move || {
            let begun = begun.clone();
            App::new()
                // During a shutdown each answer tells its client to reconnect. Closing an idle connection
                // instead could race with the client's next request.
                .wrap_fn(move |request, service| {
                    let (is_shutting_down, answer) = (begun.is_cancelled(), service.call(request));
                    async move {
                        let mut answer = answer.await?;
                        let head = answer.response_mut().head_mut();
                        if is_shutting_down && !head.upgrade() {
                            head.set_connection_type(ConnectionType::Close);
                        }
                        Ok(answer)
                    }
                })
                .configure(|config| gateway.configure(config))
                .configure(|config| {
                    if has_metrics {
                        mount_metrics(config)
                    }
                })
                .configure(|config| api.configure(config))
        };
        let server = HttpServer::new(app)
            .tcp_nodelay(true)
            // A client that disconnects ends its request, even one that is waiting for an answer.
            .h1_allow_half_closed(false)
            .keep_alive(keep_alive)
            .shutdown_timeout(shutdown.timeout.as_secs())
            .shutdown_signal(shutdown.port_closes());
        HttpThread::spawn(server.listen(listener)?.run())
    }
}

fn mount_metrics(config: &mut web::ServiceConfig) {
    config.route("/metrics", web::get().to(async || process::metrics_page(&Scrape::of_api())));
}

fn serve_metrics(listener: TcpListener) -> io::Result<HttpThread> {
    let server = HttpServer::new(|| App::new().configure(mount_metrics));
    HttpThread::spawn(server.workers(1).disable_signals().listen(listener)?.run())
}
