use actix_web::{
    HttpMessage,
    body::{BoxBody, MessageBody},
    dev::{ServiceRequest, ServiceResponse},
    http::header::{self, HeaderName, HeaderValue},
    middleware::Next,
    web::Data,
};
use berth_store::Caller;
use uuid::Uuid;

use crate::{
    Api,
    error::{Error, Result},
    extract::key_of,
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
    let mut caller =
        api.store.authenticate(key_of(request.headers())?).await?.ok_or(Error::Unauthenticated)?;
    let tags: Vec<_> = request
        .headers()
        .get_all(header::IF_MATCH)
        .map(|tags| tags.to_str().unwrap_or_default())
        .collect();
    caller.if_match = (!tags.is_empty()).then(|| tags.join(","));
    Ok(caller)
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
