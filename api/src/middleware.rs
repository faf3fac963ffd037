use actix_web::{
    HttpMessage,
    body::{BoxBody, MessageBody},
    dev::{ServiceRequest, ServiceResponse},
    http::header::{self, HeaderMap, HeaderValue},
    middleware::Next,
    web::Data,
};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use berth_overload::Permit;
use berth_store::Caller;

use crate::{
    Api,
    error::{Error, Result},
    extract::bearer_of,
    sending,
};

/// Refuses `If-Match` on a route that would ignore it, because the caller relies on the check. The
/// OpenAPI document says which routes support it, so a new route refuses it by default.
pub async fn refuse_unchecked_if_match(
    api: Data<Api>,
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> actix_web::Result<ServiceResponse<BoxBody>> {
    if request.headers().contains_key(header::IF_MATCH)
        && !api.reference.takes_if_match(request.method().as_str(), request.path())
    {
        let message = "This route does not support If-Match. Send the request without it.";
        return Ok(request.error_response(Error::BadHeader(message)));
    }
    Ok(next.call(request).await?.map_into_boxed_body())
}

/// Authenticates the caller. It runs before any extractor, so an unauthenticated request's body is
/// never read.
pub async fn authenticate(
    api: Data<Api>,
    mut request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> actix_web::Result<ServiceResponse<BoxBody>> {
    if let Some(authorization) = key_in_subprotocol(request.headers()) {
        request.headers_mut().insert(header::AUTHORIZATION, authorization);
    }
    match admit(&api, &request).await {
        Ok((caller, permit)) => {
            let organization = caller.organization;
            request.extensions_mut().insert(caller);
            let response = next.call(request).await?.map_into_boxed_body();
            Ok(sending::guard(response, permit, &api.unsent_bytes, organization))
        }
        Err(error) => Ok(request.error_response(error)),
    }
}

/// A browser cannot set a header on a WebSocket, so it offers its key as a subprotocol, as it would to Kubernetes.
fn key_in_subprotocol(headers: &HeaderMap) -> Option<HeaderValue> {
    const PREFIX: &str = "base64url.bearer.authorization.k8s.io.";
    let offered = headers.get(header::SEC_WEBSOCKET_PROTOCOL)?.to_str().ok()?;
    let encoded = offered.split(',').find_map(|protocol| protocol.trim().strip_prefix(PREFIX))?;
    let key = BASE64_URL_SAFE_NO_PAD.decode(encoded).ok()?;
    HeaderValue::from_bytes(&[b"Bearer ".as_slice(), &key].concat()).ok()
}

async fn admit(api: &Api, request: &ServiceRequest) -> Result<(Caller, Permit)> {
    let bearer = bearer_of(request.headers())?;
    if let Some(limit) = &api.rate_limit {
        limit.charge(bearer.hash())?;
    }
    let mut permit = api.requests.enter()?;
    let mut caller = api.authenticator.caller(bearer).await?;
    caller.require_scope_for_api(request.method().is_safe())?;
    permit.charge(caller.organization)?;
    let tags: Vec<_> = request
        .headers()
        .get_all(header::IF_MATCH)
        .map(|tags| tags.to_str().unwrap_or_default())
        .collect();
    caller.if_match = (!tags.is_empty()).then(|| tags.join(","));
    Ok((caller, permit))
}
