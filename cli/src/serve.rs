use actix_web::{App, HttpServer};
use anyhow::Result;
use berth_api::{AccountService, Api, Entitlements};
use berth_gateway::Gateway;
use tokio_util::sync::CancellationToken;

use crate::{
    process,
    settings::{Settings, blame},
};

/// Within the 30 seconds that Kubernetes gives a pod by default.
const SHUTDOWN_SECONDS: u64 = 25;

pub async fn run(settings: Settings) -> Result<()> {
    let listener = process::listen("listen", settings.listen)?;
    let (store, fleet) = process::connect(&settings).await?;
    let entitlements = match settings.account_service {
        Some(service) => Entitlements::Service(
            AccountService::new(service.url, service.token, service.timeout)
                .map_err(blame("entitlementsUrl"))?,
        ),
        None => Entitlements::Database,
    };
    let shutdown = process::shutdown_signal()?;
    let (api, feed) =
        Api::new(store.clone(), fleet.clone(), entitlements, settings.api, shutdown.clone());
    tokio::spawn(feed);
    // The gateway follows changes until its last request is done.
    let drained = CancellationToken::new();
    let (gateway, upkeep) = Gateway::new(store, fleet, settings.gateway, drained.clone());
    let upkeep = tokio::spawn(upkeep);

    let app = move || {
        App::new()
            .configure(|config| gateway.configure(config))
            .configure(|config| api.configure(config))
    };
    let server = HttpServer::new(app)
        .tcp_nodelay(true)
        // So that a client that leaves ends its request, even one that is waiting for an answer.
        .h1_allow_half_closed(false)
        .shutdown_signal(shutdown.cancelled_owned())
        .shutdown_timeout(SHUTDOWN_SECONDS);
    server.listen(listener)?.run().await?;
    drained.cancel();
    Ok(upkeep.await?)
}
