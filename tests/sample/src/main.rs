//! The server in the sample image: something real for workloads and tests to talk to.
//!
//! With `HTTP2=1` it speaks HTTP/2 without TLS, and nothing else.
//!
//! On SIGTERM it finishes the requests that it has, and exits. With `ABRUPT=1` it does not finish them.

mod grpc;
mod llm;
mod routes;
mod server;
#[cfg(test)]
mod tests;
mod websocket;

use std::{
    env,
    io::{self, Write},
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    process::{self, ExitCode},
    str::FromStr,
    time::Duration,
};

use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
};
use tokio_util::sync::CancellationToken;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    match run().await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("sample: {error}");
            ExitCode::FAILURE
        }
    }
}

async fn run() -> io::Result<()> {
    let draining = drain_on_signal(setting("ABRUPT", 0_u8)? != 0)?;
    let port = setting("PORT", 8080)?;
    let delay = Duration::try_from_secs_f64(setting("START_DELAY_SECONDS", 0.0)?)
        .map_err(|error| io::Error::other(format!("START_DELAY_SECONDS: {error}")))?;

    if draining.run_until_cancelled(tokio::time::sleep(delay)).await.is_some() {
        // IPv6's wildcard takes IPv4 too. A node without IPv6 gets the second address.
        let wildcards: [SocketAddr; 2] =
            [(Ipv6Addr::UNSPECIFIED, port).into(), (Ipv4Addr::UNSPECIFIED, port).into()];
        let listener = TcpListener::bind(&wildcards[..]).await?;
        log(&format!("listening on port {port}"));
        server::serve(listener, draining, setting("HTTP2", 0_u8)? != 0).await;
    }
    Ok(())
}

fn setting<T: FromStr>(name: &str, default: T) -> io::Result<T> {
    let Ok(text) = env::var(name) else { return Ok(default) };
    text.parse().map_err(|_| io::Error::other(format!("{name} cannot be {text:?}")))
}

/// Returns a token that SIGTERM or SIGINT cancels.
fn drain_on_signal(is_abrupt: bool) -> io::Result<CancellationToken> {
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let draining = CancellationToken::new();
    let trigger = draining.clone();
    tokio::spawn(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        if is_abrupt {
            process::exit(0);
        }
        log("draining");
        trigger.cancel();
    });
    Ok(draining)
}

/// Unlike `println!`, this survives a closed standard output.
fn log(line: &str) {
    let _ = writeln!(io::stdout(), "{line}");
}
