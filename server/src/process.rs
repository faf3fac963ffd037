//! What every long-running command sets up.

use std::{
    fmt::Display,
    io,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener},
    time::{Duration, Instant},
};

use actix_web::HttpResponse;
use anyhow::Result;
use berth_cluster::Fleet;
use berth_store::Store;
use berth_telemetry::{
    metrics::{self, Scrape},
    traces::{self, Exporter},
};
use secrecy::ExposeSecret;
use socket2::{Domain, Socket, Type};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use tracing_subscriber::{EnvFilter, Layer, layer::SubscriberExt, util::SubscriberInitExt};

use crate::{
    keys,
    settings::{Settings, invalid_setting},
};

/// Sets up the process's log, which is JSON so that no text in a field can pass for another line.
///
/// With a `service` and a collector, it also sends traces until the result is dropped.
pub fn start_telemetry(
    settings: &Settings,
    service: Option<&'static str>,
) -> Result<Option<Exporter>> {
    let filter = EnvFilter::try_new(&settings.log).map_err(invalid_setting("log"))?;
    let log = tracing_subscriber::fmt::layer()
        .json()
        .flatten_event(true)
        .with_span_list(false)
        .with_writer(io::stderr)
        .with_filter(filter.add_directive(format!("{}=off", traces::TARGET).parse()?));
    let exporter = (settings.trace_collector.as_ref().zip(service))
        .map(|(collector, service)| Exporter::new(collector, service))
        .transpose()
        .map_err(invalid_setting("otlpEndpoint"))?;
    let traces = exporter.as_ref().map(Exporter::layer);
    tracing_subscriber::registry().with(log).with(traces).try_init()?;
    Ok(exporter)
}

pub async fn open_store(settings: &Settings) -> Result<Store> {
    let url = settings.database_url.expose_secret();
    let (connections, resources) = (settings.database_connections, settings.max_stored_resources);
    let open = || Store::open(url, connections, resources, settings.keyring.clone());
    let opened =
        wait_for_postgres(settings.database_wait, open, |error| error.is_transient()).await;
    Ok(opened.map_err(invalid_setting("databaseUrl"))?.with_objects(settings.objects.clone()))
}

/// Repeats a step of the start while Postgres is unavailable, since it may go down again after
/// [`open_store`] has reached it.
pub async fn retry_while_unavailable<T, E, Step>(
    wait: Duration,
    step: impl Fn() -> Step,
) -> Result<T>
where
    E: Into<anyhow::Error>,
    Step: Future<Output = Result<T, E>>,
{
    let is_unavailable = |error: &anyhow::Error| {
        error.downcast_ref().is_some_and(berth_store::Error::is_unavailable)
    };
    wait_for_postgres(wait, || async { step().await.map_err(Into::into) }, is_unavailable).await
}

async fn wait_for_postgres<T, E: Display, Step: Future<Output = Result<T, E>>>(
    wait: Duration,
    step: impl Fn() -> Step,
    is_transient: impl Fn(&E) -> bool,
) -> Result<T, E> {
    let start = Instant::now();
    loop {
        match step().await {
            Err(error) if is_transient(&error) && start.elapsed() < wait => {
                tracing::warn!(%error, "waiting for Postgres");
            }
            outcome => return outcome,
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

pub fn metrics_page(scrape: &Scrape) -> HttpResponse {
    HttpResponse::Ok().content_type(metrics::CONTENT_TYPE).body(scrape.text())
}

/// Connects to Postgres and makes the clusters' clients, without calling a cluster. The fleet picks up
/// changes to the registered clusters until `stopped` is cancelled.
pub async fn connect(settings: &Settings, stopped: CancellationToken) -> Result<(Store, Fleet)> {
    let store = open_store(settings).await?;
    let read_install = || async {
        keys::check(&store, &settings.lost_keys).await?;
        anyhow::Ok((store.install_id().await?, store.registrations().await?))
    };
    let (install, registrations) =
        retry_while_unavailable(settings.database_wait, read_install).await?;
    let fleet = Fleet::connect(&settings.kubernetes, install)
        .await
        .map_err(invalid_setting("kubeconfig"))?;
    fleet.set_members(registrations).await;
    let following = follow_registrations(store.clone(), fleet.clone());
    tokio::spawn(stopped.run_until_cancelled_owned(following));
    Ok((store, fleet))
}

async fn follow_registrations(store: Store, fleet: Fleet) {
    const INTERVAL: Duration = Duration::from_secs(1);
    loop {
        tokio::time::sleep(INTERVAL).await;
        match store.registrations().await {
            Ok(registrations) => fleet.set_members(registrations).await,
            Err(error) => tracing::debug!(%error, "cannot read the registered clusters"),
        }
    }
}

/// Call this before any slower step of a start, so that a busy port is reported at once.
pub fn listen(key: &'static str, address: SocketAddr) -> Result<TcpListener> {
    let listener = bind(address)
        .map_err(|error| invalid_setting(key)(format!("cannot listen on {address}: {error}")))?;
    tracing::info!(address = %listener.local_addr()?, setting = key, "listening");
    Ok(listener)
}

/// `[::]` takes IPv4 too, and takes only that on a kernel without IPv6. So one setting suits every cluster.
fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    const BACKLOG: i32 = 4_096;
    let socket = match Socket::new(Domain::for_address(address), Type::STREAM, None) {
        Err(_) if address.ip() == Ipv6Addr::UNSPECIFIED => {
            return bind((Ipv4Addr::UNSPECIFIED, address.port()).into());
        }
        created => created?,
    };
    if address.is_ipv6() {
        socket.set_only_v6(false)?;
    }
    socket.set_reuse_address(true)?;
    socket.set_nonblocking(true)?;
    socket.bind(&address.into())?;
    socket.listen(BACKLOG)?;
    Ok(socket.into())
}

/// Once a shutdown has begun, leaves Postgres's connections to the process that takes over.
pub async fn shed_connections(store: Store, shutdown: CancellationToken) {
    shutdown.cancelled().await;
    store.shed_connections().await;
}

/// Each proxied request takes two sockets, and containers often start with a soft limit of 1,024.
pub fn raise_open_file_limit() {
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        tracing::warn!(%error, "cannot raise the limit on open files");
    }
}

/// Returns a token that SIGTERM or SIGINT cancels.
pub fn shutdown_signal() -> Result<CancellationToken> {
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let token = CancellationToken::new();
    let guard = token.clone().drop_guard();
    tokio::spawn(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        tracing::info!("shutting down");
        drop(guard);
    });
    Ok(token)
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[tokio::test]
    async fn only_an_unavailable_postgres_is_waited_for() {
        let unavailable = || berth_store::Error::from(sqlx::Error::PoolTimedOut);
        for (first_error, wait, succeeds) in [
            (unavailable(), Duration::MAX, true),
            (unavailable(), Duration::ZERO, false),
            (berth_store::Error::NotFound("install"), Duration::MAX, false),
        ] {
            let next = Cell::new(Err(first_error));
            let outcome = retry_while_unavailable(wait, || async { next.replace(Ok(())) }).await;
            assert_eq!(outcome.is_ok(), succeeds, "{outcome:?}");
        }
    }
}
