use std::time::Duration;

use actix_web::{FromRequest, HttpRequest, dev::Payload, http::header};
use berth_model::{
    decode::{self, Dialect},
    fault::{Fault, Path},
};
use futures::{FutureExt, StreamExt, future::LocalBoxFuture};
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

const MAX_BYTES: usize = 1 << 20;
const PATIENCE: Duration = Duration::from_secs(30);

/// A JSON body, whatever its `Content-Type` says. A null field counts as omitted.
pub struct Body<T>(pub T);

/// A JSON body in which a null field means "remove".
pub struct MergePatch<T>(pub T);

impl<T: DeserializeOwned + 'static> FromRequest for Body<T> {
    type Error = Error;
    type Future = LocalBoxFuture<'static, Result<Self>>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        read(request.clone(), payload.take(), Dialect::BODY)
            .map(|body| body.map(Self))
            .boxed_local()
    }
}

impl<T: DeserializeOwned + 'static> FromRequest for MergePatch<T> {
    type Error = Error;
    type Future = LocalBoxFuture<'static, Result<Self>>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        read(request.clone(), payload.take(), Dialect::MERGE_PATCH)
            .map(|body| body.map(Self))
            .boxed_local()
    }
}

async fn read<T: DeserializeOwned>(
    request: HttpRequest,
    payload: Payload,
    dialect: Dialect,
) -> Result<T> {
    let announced = request
        .headers()
        .get(header::CONTENT_LENGTH)
        .and_then(|value| value.to_str().ok()?.parse().ok());
    if announced.is_some_and(|length: u64| length > MAX_BYTES as u64) {
        return Err(Error::TooLarge(MAX_BYTES));
    }
    let bytes =
        tokio::time::timeout(PATIENCE, gather(payload)).await.map_err(|_| Error::SlowBody)??;
    if bytes.is_empty() {
        return Err(Fault::missing(Path::ROOT, "A JSON body is required.").into());
    }
    Ok(decode::from_json(&bytes, dialect)?)
}

async fn gather(mut payload: Payload) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while let Some(chunk) = payload.next().await {
        let chunk = chunk
            .map_err(|error| Fault::invalid(Path::ROOT, format!("The body broke off: {error}")))?;
        if bytes.len() + chunk.len() > MAX_BYTES {
            return Err(Error::TooLarge(MAX_BYTES));
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}
