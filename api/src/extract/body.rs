use std::{num::NonZeroU32, time::Duration};

use actix_web::{FromRequest, HttpRequest, dev::Payload, http::header, web};
use berth_model::{
    admission::queueing::DocumentSet,
    api::fault::{Fault, Path},
    decode::{self, Dialect},
};
use berth_store::{Caller, Idempotency, PlatformAdmin};
use futures::{StreamExt, future::LocalBoxFuture};
use serde::de::DeserializeOwned;

use super::caller;
use crate::{
    Api,
    error::{Error, Result},
};

const MAX_BYTES: usize = 1 << 20;
const MAX_DOCUMENTS_BYTES: usize = 8 << 20;
/// Only a limited number of larger bodies are read at a time, which bounds the memory that slow senders hold.
const SMALL_BYTES: usize = 64 << 10;
pub const MAX_LARGE_BODIES: NonZeroU32 = NonZeroU32::new(64).unwrap();
pub const BODY_TIMEOUT: Duration = Duration::from_secs(30);

/// A JSON body, whatever its `Content-Type` says. A null field counts as omitted.
pub struct Body<T>(pub T);

/// A JSON body in which a null field means "remove".
pub struct MergePatch<T>(pub T);

/// A [`Body`] that creates something, and its caller, who carries the `Idempotency-Key`.
pub struct Creation<T> {
    pub caller: Caller,
    pub input: T,
}

/// A [`Creation`] whose unknown fields are ignored, with the paths of those.
pub struct LenientCreation<T>(pub Creation<T>, pub Vec<Path>);

/// A [`Creation`] whose body may be left out.
pub struct OptionalCreation<T>(pub Creation<T>);

impl<T: DeserializeOwned + Default + 'static> FromRequest for OptionalCreation<T> {
    type Error = Error;
    type Future = LocalBoxFuture<'static, Result<Self>>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        let (request, payload) = (request.clone(), payload.take());
        Box::pin(async move {
            let bytes = read(&request, payload, MAX_BYTES).await?;
            let input = if bytes.is_empty() {
                T::default()
            } else {
                decode::from_json(&bytes, Dialect::BODY)?
            };
            Ok(Self(Creation { caller: creator(&request, &bytes)?, input }))
        })
    }
}

macro_rules! from_body {
    ($($extractor:ident: $dialect:ident, |$request:pat_param, $bytes:pat_param, $input:ident| $make:expr;)*) => {$(
        impl<T: DeserializeOwned + 'static> FromRequest for $extractor<T> {
            type Error = Error;
            type Future = LocalBoxFuture<'static, Result<Self>>;

            fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
                let (request, payload) = (request.clone(), payload.take());
                Box::pin(async move {
                    let bytes = read(&request, payload, MAX_BYTES).await?;
                    if bytes.is_empty() {
                        return Err(Fault::missing(Path::ROOT, "A JSON body is required.").into());
                    }
                    let $input = decode::from_json(&bytes, Dialect::$dialect)?;
                    let ($request, $bytes) = (&request, &bytes);
                    Ok($make)
                })
            }
        }
    )*};
}

from_body! {
    Body: BODY, |_, _, input| Self(input);
    MergePatch: MERGE_PATCH, |_, _, input| Self(input);
    Creation: BODY, |request, bytes, input| Self { caller: creator(request, bytes)?, input };
    LenientCreation: FOREIGN, |request, bytes, input| {
        let unknown = decode::unknown_fields::<T>(decode::parse_json(bytes)?);
        Self(Creation { caller: creator(request, bytes)?, input }, unknown)
    };
}

fn creator(request: &HttpRequest, body: &[u8]) -> Result<Caller> {
    let mut caller = caller(request)?;
    if let Some(key) = request.headers().get("idempotency-key") {
        let key = key.to_str().ok().filter(|key| (1..=255).contains(&key.len()));
        let key =
            key.ok_or(Error::BadHeader("Idempotency-Key must be 1 to 255 ASCII characters."))?;
        let authorization =
            request.headers().get(header::AUTHORIZATION).map_or(&[][..], |value| value.as_bytes());
        caller.idempotency =
            Some(Idempotency::new(key.into(), authorization, request.path(), body));
    }
    Ok(caller)
}

/// Configuration documents, as YAML or JSON, from a platform admin.
pub struct Documents(pub PlatformAdmin, pub DocumentSet);

impl FromRequest for Documents {
    type Error = Error;
    type Future = LocalBoxFuture<'static, Result<Self>>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        let (request, payload) = (request.clone(), payload.take());
        Box::pin(async move {
            // The caller is checked first, so that only an admin can have such a large body parsed.
            let admin = caller(&request)?.into_platform_admin()?;
            let bytes = read(&request, payload, MAX_DOCUMENTS_BYTES).await?;
            let parse = move || match decode::parse_documents(&bytes)?.as_slice() {
                [] => Err(Fault::missing(
                    Path::ROOT,
                    "At least one YAML or JSON document is required.",
                )
                .into()),
                values => DocumentSet::read(values),
            };
            Ok(Self(admin, web::block(parse).await.map_err(Error::internal)??))
        })
    }
}

/// Checks `Content-Length`, so that a body that is too long is refused before it is read.
pub fn refuse_if_longer(request: &HttpRequest, limit: usize) -> Result<()> {
    let announced = request
        .headers()
        .get(header::CONTENT_LENGTH)
        .and_then(|value| value.to_str().ok()?.parse().ok());
    match announced.is_some_and(|length: u64| length > limit as u64) {
        true => Err(Error::TooLarge(limit)),
        false => Ok(()),
    }
}

async fn read(request: &HttpRequest, payload: Payload, limit: usize) -> Result<Vec<u8>> {
    refuse_if_longer(request, limit)?;
    tokio::time::timeout(BODY_TIMEOUT, gather(request, payload, limit))
        .await
        .map_err(|_| Error::SlowBody)?
}

async fn gather(request: &HttpRequest, mut payload: Payload, limit: usize) -> Result<Vec<u8>> {
    let (mut bytes, mut permit) = (Vec::new(), None);
    while let Some(chunk) = payload.next().await {
        let chunk = chunk
            .map_err(|error| Fault::invalid(Path::ROOT, format!("The body broke off: {error}")))?;
        if bytes.len() + chunk.len() > limit {
            return Err(Error::TooLarge(limit));
        }
        bytes.extend_from_slice(&chunk);
        if bytes.len() > SMALL_BYTES
            && permit.is_none()
            && let Some(api) = request.app_data::<web::Data<Api>>()
        {
            permit.insert(api.large_bodies.enter()?).charge(caller(request)?.organization)?;
        }
    }
    Ok(bytes)
}
