//! One request's way through the gateway.

use std::{cell::Cell, io, sync::Arc, time::Duration};

use actix_web::{
    HttpRequest, HttpResponse,
    body::{BodyStream, SizedStream},
    http::{StatusCode, header},
    web,
};
use berth_cluster::{Body, DialError, Dialer, Target};
use berth_model::{id::WorkloadId, status::WorkloadStatus, workload::ENDPOINTS_PATH};
use berth_store::{KeyHash, Route};
use bytes::Bytes;
use futures::{SinkExt, StreamExt, TryStreamExt, channel::mpsc};
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Frame, Incoming};

use crate::{Gateway, headers, refusal::Refusal, routes::Grant};

/// A body up to this size is held, so that the request can be tried on another replica.
const REPLAYABLE_BYTES: u64 = 64 << 10;
const MOST_ATTEMPTS: usize = 3;
/// A worker may learn that a replica is ready a moment before this gateway's own watch does.
const WATCH_LAG: Duration = Duration::from_secs(2);

/// The gateway on one server thread.
pub struct Proxy {
    gateway: Arc<Gateway>,
    dialer: Dialer,
    turn: Cell<usize>,
}

pub async fn handle(
    request: HttpRequest,
    payload: web::Payload,
    proxy: web::Data<Proxy>,
) -> Result<HttpResponse, Refusal> {
    let authorization = request.headers().get(header::AUTHORIZATION);
    let key = authorization
        .and_then(|value| KeyHash::from_authorization(value.as_bytes()))
        .ok_or(Refusal::Unauthenticated)?;
    let (workload, tail) = split_path(request.uri().path());
    let grant = proxy.admit(key, workload).await?;
    if has_dot_segment(tail) {
        return Err(Refusal::Path);
    }
    let timeout = proxy.gateway.settings.timeout;
    let exchange = proxy.exchange(&grant.route, &request, tail, payload);
    let answer =
        tokio::time::timeout(timeout, exchange).await.map_err(|_| Refusal::Timeout(timeout))??;
    Ok(relay(answer))
}

impl Proxy {
    pub fn new(gateway: Arc<Gateway>, dialer: Dialer) -> Self {
        Self { gateway, dialer, turn: Cell::new(0) }
    }

    /// The grant for a workload that has a replica to send to.
    async fn admit(
        &self,
        key: KeyHash,
        workload: Option<WorkloadId>,
    ) -> Result<Arc<Grant>, Refusal> {
        let routes = &self.gateway.routes;
        let remembered = workload.and_then(|workload| routes.remembered(key, workload));
        if let Some(grant) = remembered.filter(|grant| self.target(&grant.route, 0).is_ok()) {
            return Ok(grant);
        }
        // Also where only the replicas are missing, so that the refusal gives today's reason.
        let grant = routes.look_up(key, workload).await?;
        if grant.route.status == WorkloadStatus::Running && self.target(&grant.route, 0).is_err() {
            tokio::time::timeout(
                WATCH_LAG,
                self.gateway.endpoints.await_replica(&grant.route.site),
            )
            .await
            .ok();
        }
        self.target(&grant.route, 0).map(|_| grant)
    }

    fn target(&self, route: &Route, turn: usize) -> Result<Target, Refusal> {
        let Gateway { endpoints, settings, .. } = &*self.gateway;
        let target = endpoints.target(settings.dial_mode, &route.site, route.service_address, turn);
        let not_ready =
            || Refusal::NotReady { status: route.status, summary: route.summary.clone() };
        target.filter(|_| route.status.is_wanted()).ok_or_else(not_ready)
    }

    async fn exchange(
        &self,
        route: &Route,
        request: &HttpRequest,
        tail: &str,
        payload: web::Payload,
    ) -> Result<http::Response<Incoming>, Refusal> {
        let head = head_for_replica(request, route.site.workload, tail).ok_or(Refusal::Path)?;
        let turn = self.turn.replace(self.turn.get().wrapping_add(1));
        let is_chunked = request.headers().contains_key(header::TRANSFER_ENCODING);
        if is_chunked
            || content_length(&head.headers).is_some_and(|length| length > REPLAYABLE_BYTES)
        {
            let mut request = http::Request::from_parts(head, stream(payload));
            if is_chunked {
                // Or hyper would take a GET to have no body.
                request
                    .headers_mut()
                    .insert("transfer-encoding", http::HeaderValue::from_static("chunked"));
            }
            return Ok(self.dialer.send(&self.target(route, turn)?, route.port, request).await?);
        }

        let body = match content_length(&head.headers) {
            Some(1..) => {
                payload.to_bytes().await.map_err(|error| DialError::Exchange(error.to_string()))?
            }
            _ => Bytes::new(),
        };
        let mut attempt = 0;
        loop {
            let target = self.target(route, turn.wrapping_add(attempt))?;
            let whole = Full::new(body.clone()).map_err(io::Error::other).boxed_unsync();
            attempt += 1;
            match self
                .dialer
                .send(&target, route.port, http::Request::from_parts(head.clone(), whole))
                .await
            {
                Err(DialError::Connect(_)) if attempt < MOST_ATTEMPTS => {}
                Err(DialError::Exchange(_)) if attempt < MOST_ATTEMPTS && head.method.is_safe() => {
                }
                outcome => return Ok(outcome?),
            }
        }
    }
}

/// The workload, and what follows its endpoint. Nothing is decoded: the replica gets what was sent.
fn split_path(path: &str) -> (Option<WorkloadId>, &str) {
    let below = path
        .strip_prefix(ENDPOINTS_PATH)
        .and_then(|rest| rest.strip_prefix('/'))
        .unwrap_or_default();
    let (id, tail) = below.split_once('/').unwrap_or((below, ""));
    (id.parse().ok(), tail)
}

fn has_dot_segment(tail: &str) -> bool {
    let plain =
        tail.to_ascii_lowercase().replace("%2e", ".").replace("%2f", "/").replace("%5c", "/");
    plain.split(['/', '\\']).any(|segment| matches!(segment, "." | ".."))
}

fn head_for_replica(
    request: &HttpRequest,
    workload: WorkloadId,
    tail: &str,
) -> Option<http::request::Parts> {
    let query = request.uri().query().map(|query| format!("?{query}")).unwrap_or_default();
    let builder =
        http::Request::builder().method(request.method().as_str()).uri(format!("/{tail}{query}"));
    let (mut head, ()) = builder.body(()).ok()?.into_parts();
    head.headers = headers::for_replica(request, &format!("{ENDPOINTS_PATH}/{workload}"));
    Some(head)
}

fn content_length(headers: &http::HeaderMap) -> Option<u64> {
    headers.get(http::header::CONTENT_LENGTH)?.to_str().ok()?.parse().ok()
}

/// actix's payload cannot leave its thread, so it is pumped through a channel that holds one chunk.
fn stream(payload: web::Payload) -> Body {
    let (mut sender, receiver) = mpsc::channel(0);
    actix_web::rt::spawn(async move {
        let mut frames = payload
            .map_ok(Frame::data)
            .map_err(|error| io::Error::other(error.to_string()))
            .map(Ok);
        sender.send_all(&mut frames).await.ok();
    });
    StreamBody::new(receiver).boxed_unsync()
}

fn relay(answer: http::Response<Incoming>) -> HttpResponse {
    let (head, body) = answer.into_parts();
    let mut response = HttpResponse::build(
        StatusCode::from_u16(head.status.as_u16()).unwrap_or(StatusCode::BAD_GATEWAY),
    );
    headers::to_client(&head.headers, &mut response);
    match content_length(&head.headers).filter(|_| !head.headers.contains_key("transfer-encoding"))
    {
        Some(length) => response.body(SizedStream::new(length, body.into_data_stream())),
        None => response.body(BodyStream::new(body.into_data_stream())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tail_is_passed_on_as_it_was_sent() {
        let id = "6b2e43a0c1d94f27a85e10b3";
        for (rest, tail) in [("", ""), ("/", ""), ("/a%2Fb//c/", "a%2Fb//c/")] {
            assert_eq!(
                split_path(&format!("{ENDPOINTS_PATH}/{id}{rest}")),
                (id.parse().ok(), tail)
            );
        }
        assert_eq!(split_path(&format!("{ENDPOINTS_PATH}/{id}x/")).0, None);
    }

    #[test]
    fn dot_segments_are_found_however_they_are_spelled() {
        for tail in ["..", "a/../b", "./a", "%2E%2e/a", "a%2f..%2fb", "a\\..", "a%5C.%2e"] {
            assert!(has_dot_segment(tail), "{tail}");
        }
        for tail in ["", "a..b", ".well-known/x", "..."] {
            assert!(!has_dot_segment(tail), "{tail}");
        }
    }
}
