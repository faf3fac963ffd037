//! The parts of a request, as handlers take them.

mod body;
mod query;

use std::future::{Ready, ready};

use actix_web::{
    FromRequest, HttpMessage, HttpRequest,
    dev::Payload,
    http::header::{AUTHORIZATION, Accept, HeaderMap},
    web::Data,
};
use berth_auth::{Bearer, Denial};
use berth_model::workload::Origin;
use berth_store::{Caller, PlatformAdmin};
use utoipa::IntoParams;

pub use self::{body::*, query::*};
use crate::{
    Api,
    error::{Error, Result},
};

/// The caller that the request's key or token belongs to.
pub struct Authenticated(pub Caller);

/// A caller who is a platform admin.
pub struct Admin(pub PlatformAdmin);

/// The scheme, host and port that the client called.
pub struct Called(pub Origin);

/// Describes the header for OpenAPI. [`Creation`] reads it.
#[derive(IntoParams)]
#[into_params(parameter_in = Header)]
#[expect(dead_code, reason = "it only describes")]
pub struct IdempotencyKey {
    /// Sent again with the same body and API key within 24 hours, it gives what the first request made.
    #[param(rename = "Idempotency-Key", max_length = 255)]
    key: Option<String>,
}

/// Describes the header for OpenAPI. The store checks it.
#[derive(IntoParams)]
#[into_params(parameter_in = Header)]
#[expect(dead_code, reason = "it only describes")]
pub struct IfMatch {
    /// The `ETag` that was read. If someone has made a change since, the answer is 412.
    #[param(rename = "If-Match")]
    tags: Option<String>,
}

pub fn bearer_of(headers: &HeaderMap) -> Result<Bearer<'_>> {
    let bearer = headers.get(AUTHORIZATION).and_then(|value| Bearer::from_header(value.as_bytes()));
    Ok(bearer.ok_or(Denial::NoKey)?)
}

/// Whether `Accept` ranks a media type whose name contains `format` above JSON. A generated client lists all of
/// an operation's types, and then reads the answer as the first.
pub fn prefers(request: &HttpRequest, format: &str) -> bool {
    let ranked = request.get_header::<Accept>().map(|accept| accept.ranked()).unwrap_or_default();
    let mut names = ranked.iter().map(|media_type| media_type.essence_str());
    names
        .find(|name| name.contains(format) || *name == "application/json")
        .is_some_and(|name| name.contains(format))
}

fn caller(request: &HttpRequest) -> Result<Caller> {
    Ok(request.extensions().get().cloned().ok_or(Denial::NoKey)?)
}

/// Honours `Forwarded` and `X-Forwarded-*`. A client that lies in them misleads only itself.
fn origin(request: &HttpRequest) -> Origin {
    let connection = request.connection_info();
    let api = request.app_data::<Data<Api>>();
    Origin {
        called: format!("{}://{}", connection.scheme(), connection.host()),
        workload_domain: api.and_then(|api| api.settings.workload_domain.clone()),
    }
}

impl FromRequest for Authenticated {
    type Error = Error;
    type Future = Ready<Result<Self>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(caller(request).map(Self))
    }
}

impl FromRequest for Admin {
    type Error = Error;
    type Future = Ready<Result<Self>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(caller(request).and_then(|caller| Ok(Self(caller.into_platform_admin()?))))
    }
}

impl FromRequest for Called {
    type Error = Error;
    type Future = Ready<Result<Self>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(Ok(Self(origin(request))))
    }
}
