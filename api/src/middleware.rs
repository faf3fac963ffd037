use actix_web::{
    HttpMessage,
    body::{BoxBody, MessageBody},
    dev::{ServiceRequest, ServiceResponse},
    http::header::{self, HeaderName, HeaderValue},
    middleware::Next,
    web::Data,
};
use berth_store::{Caller, KeyHash};
use uuid::Uuid;

use crate::{
    Api,
    error::{Error, Result},
};

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

/// Runs before any extractor, so a stranger's body is never read and gets no verdict but 401.
pub async fn authenticate(
    api: Data<Api>,
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> actix_web::Result<ServiceResponse<BoxBody>> {
    match caller(&api, &request).await {
        Ok(caller) => {
            request.extensions_mut().insert(caller);
            Ok(next.call(request).await?.map_into_boxed_body())
        }
        Err(error) => Ok(request.error_response(error)),
    }
}

async fn caller(api: &Api, request: &ServiceRequest) -> Result<Caller> {
    let header = request.headers().get(header::AUTHORIZATION);
    let key = header
        .and_then(|value| KeyHash::from_authorization(value.as_bytes()))
        .ok_or(Error::Unauthenticated)?;
    api.store.authenticate(key).await?.ok_or(Error::Unauthenticated)
}

/// Gives each answer an id, and logs the cause of each failure on our side under it.
pub async fn identify_request(
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> actix_web::Result<ServiceResponse<impl MessageBody>> {
    let id = Uuid::new_v4().to_string();
    let mut response = next.call(request).await?;
    if let Some(error) = response.response().error().filter(|_| response.status().is_server_error())
    {
        let (method, route) = (response.request().method(), response.request().match_pattern());
        tracing::error!(request_id = id, %method, route, %error, "a request failed");
    }
    if let Ok(id) = HeaderValue::try_from(id) {
        response.headers_mut().insert(REQUEST_ID, id);
    }
    Ok(response)
}
