//! Connects to pods. The gateway and the workers' readiness check both use this module.
//!
//! It never uses the API server's pod or service proxy, because that rewrites HTML.

use std::{
    io,
    net::{IpAddr, SocketAddr},
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use berth_model::{
    cluster::{ClusterName, DialMode},
    workload::proton::Site,
};
use bytes::Bytes;
use futures::future::BoxFuture;
use http::{Request, Response, Uri, Version, uri::PathAndQuery};
use http_body_util::combinators::UnsyncBoxBody;
use hyper::{body::Incoming, rt::ReadBufCursor};
use hyper_util::{
    client::legacy::{
        Client,
        connect::{Connected, Connection},
    },
    rt::{TokioExecutor, TokioIo, TokioTimer},
};
use k8s_openapi::api::core::v1::Pod;
use kube::Api;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
};
use tower::BoxError;

use crate::{Cluster, Fleet, client::root_cause};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// This is below the 2 s after which common Python servers close an idle connection. Through a
/// port-forward that close arrives late, and a request sent in the meantime would be lost.
const IDLE_TIMEOUT: Duration = Duration::from_millis(1_500);

/// The most data that one HTTP/2 stream may have on its way. The connection's own window is the largest
/// possible, so that a client which stops reading holds up no other stream.
pub const STREAM_WINDOW_BYTES: u32 = 256 << 10;
pub const CONNECTION_WINDOW_BYTES: u32 = i32::MAX.unsigned_abs();

pub type ProxyBody = UnsyncBoxBody<Bytes, io::Error>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Address(IpAddr),
    Pod { cluster: ClusterName, namespace: String, name: String },
}

impl Target {
    /// Returns the pod's name, or else the address.
    pub fn name(&self) -> String {
        match self {
            Self::Address(address) => address.to_string(),
            Self::Pod { name, .. } => name.clone(),
        }
    }

    pub(crate) fn new(mode: DialMode, site: &Site, pod: &str, address: IpAddr) -> Self {
        Self::in_namespace(mode, (&site.cluster, &site.namespace), pod, address)
    }

    pub(crate) fn in_namespace(
        mode: DialMode,
        (cluster, namespace): (&ClusterName, &str),
        pod: &str,
        address: IpAddr,
    ) -> Self {
        match mode {
            DialMode::Direct => Self::Address(address),
            DialMode::PortForward => Self::Pod {
                cluster: cluster.clone(),
                namespace: namespace.into(),
                name: pod.into(),
            },
        }
    }
}

impl Cluster {
    /// Returns how to reach a pod. `address` must be fresh, because an old address may now belong
    /// to another pod.
    pub fn target(&self, site: &Site, pod: &str, address: IpAddr) -> Target {
        Target::new(self.dial_mode, site, pod, address)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum DialError {
    /// The request was not sent, so it is safe to send elsewhere.
    #[error("cannot connect: {0}")]
    Connect(String),
    #[error("no answer: {0}")]
    Exchange(String),
}

/// A client for pods, with a pool of connections.
#[derive(Clone)]
pub struct Dialer {
    http1: Client<Connector, ProxyBody>,
    http2: Client<Connector, ProxyBody>,
}

impl Dialer {
    pub fn new(fleet: &Fleet) -> Self {
        let mut builder = Client::builder(TokioExecutor::new());
        builder.pool_timer(TokioTimer::new()).pool_idle_timeout(IDLE_TIMEOUT);
        let http1 = builder.build(Connector(fleet.clone().into()));
        builder
            .http2_only(true)
            .http2_initial_stream_window_size(STREAM_WINDOW_BYTES)
            .http2_initial_connection_window_size(CONNECTION_WINDOW_BYTES);
        Self { http1, http2: builder.build(Connector(fleet.clone().into())) }
    }

    /// Sends `request` to the target, in the request's version of HTTP. Only the path and query of its URI
    /// are used.
    pub async fn send(
        &self,
        target: &Target,
        port: u16,
        mut request: Request<ProxyBody>,
    ) -> Result<Response<Incoming>, DialError> {
        // The pool is keyed by authority, so the authority must encode everything that the
        // connector needs.
        let authority = match target {
            Target::Address(address) => SocketAddr::new(*address, port).to_string(),
            Target::Pod { cluster, namespace, name } => {
                format!("{name}.{namespace}.{cluster}:{port}")
            }
        };
        let path = request
            .uri()
            .path_and_query()
            .cloned()
            .unwrap_or_else(|| PathAndQuery::from_static("/"));
        let uri = Uri::builder().scheme("http").authority(authority).path_and_query(path).build();
        *request.uri_mut() = uri.map_err(|error| DialError::Connect(error.to_string()))?;
        let client = if request.version() == Version::HTTP_2 { &self.http2 } else { &self.http1 };
        client.request(request).await.map_err(|error| match error.is_connect() {
            true => DialError::Connect(root_cause(&error)),
            false => DialError::Exchange(root_cause(&error)),
        })
    }
}

/// hyper clones this for every request.
#[derive(Clone)]
struct Connector(Arc<Fleet>);

impl Connector {
    async fn connect(self, uri: Uri) -> Result<Box<dyn Duplex>, BoxError> {
        let authority = uri.authority().ok_or("no authority")?;
        if let Ok(address) = authority.as_str().parse::<SocketAddr>() {
            let stream = TcpStream::connect(address).await?;
            stream.set_nodelay(true)?;
            return Ok(Box::new(stream));
        }
        let (pod, cluster) = authority.host().rsplit_once('.').ok_or("no cluster")?;
        let (name, namespace) = pod.rsplit_once('.').ok_or("no namespace")?;
        let port = authority.port_u16().ok_or("no port")?;
        let pods = Api::<Pod>::namespaced(self.0.get(cluster)?.dial_client, namespace);
        // The port-forward's task keeps running until the stream is dropped.
        let mut forwarder = pods.portforward(name, &[port]).await?;
        Ok(Box::new(forwarder.take_stream(port).ok_or("no stream")?))
    }
}

impl tower::Service<Uri> for Connector {
    type Response = Stream;
    type Error = BoxError;
    type Future = BoxFuture<'static, Result<Stream, BoxError>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, uri: Uri) -> Self::Future {
        let connecting = tokio::time::timeout(CONNECT_TIMEOUT, self.clone().connect(uri));
        Box::pin(async { Ok(Stream(TokioIo::new(connecting.await??))) })
    }
}

trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}

struct Stream(TokioIo<Box<dyn Duplex>>);

impl Connection for Stream {
    fn connected(&self) -> Connected {
        Connected::new()
    }
}

impl hyper::rt::Read for Stream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: ReadBufCursor<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_read(cx, buffer)
    }
}

impl hyper::rt::Write for Stream {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.0).poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_shutdown(cx)
    }
}
