//! The parts of a request, as handlers take them.

mod body;
mod query;

use std::future::{Ready, ready};

use actix_web::{FromRequest, HttpMessage, HttpRequest, dev::Payload};
use berth_model::workload::Origin;
use berth_store::{Caller, PlatformAdmin};

pub use self::{body::*, query::*};
use crate::error::{Error, Result};

/// Whoever holds the request's key.
pub struct Authenticated(pub Caller);

pub struct Admin(pub PlatformAdmin);

pub struct Called(pub Origin);

fn caller(request: &HttpRequest) -> Result<Caller> {
    request.extensions().get().cloned().ok_or(Error::Unauthenticated)
}

/// Honours `Forwarded` and `X-Forwarded-*`. A client that lies in them misleads only itself.
fn origin(request: &HttpRequest) -> Origin {
    let connection = request.connection_info();
    Origin(format!("{}://{}", connection.scheme(), connection.host()))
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
