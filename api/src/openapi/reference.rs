//! Serves the document and the page that shows it, and tells a wrong method from a wrong path.

use std::sync::Arc;

use actix_web::{HttpRequest, HttpResponse, dev::ResourceDef, get, http::header::ContentType, web};

use super::{document, operations};
use crate::{
    Api,
    error::{Error, Result},
};

/// The document, rendered once.
pub struct Reference {
    yaml: String,
    json: String,
    /// Each path, and the methods that it takes.
    methods: Vec<(ResourceDef, String)>,
}

impl Reference {
    pub fn new() -> Self {
        let mut document = document();
        let methods = document.paths.paths.iter_mut().map(|(path, item)| {
            let methods: Vec<_> = operations(item).map(|(method, _)| method).collect();
            (ResourceDef::new(path.as_str()), methods.join(", "))
        });
        Self {
            methods: methods.collect(),
            yaml: document.to_yaml().unwrap_or_default(),
            json: document.to_json().unwrap_or_default(),
        }
    }
}

#[get("/api/v2/openapi.yaml")]
pub async fn yaml(api: web::Data<Api>) -> HttpResponse {
    HttpResponse::Ok().content_type("application/yaml").body(api.reference.yaml.clone())
}

#[get("/api/v2/openapi.json")]
pub async fn json(api: web::Data<Api>) -> HttpResponse {
    HttpResponse::Ok().content_type(ContentType::json()).body(api.reference.json.clone())
}

/// Swagger UI, from files in the binary.
#[get("/api/v2/docs{file:(/.*)?}")]
pub async fn docs(file: web::Path<String>) -> Result<HttpResponse> {
    // By default the page would send the document to an online validator.
    let config = utoipa_swagger_ui::Config::from("/api/v2/openapi.json")
        .validator_url("none")
        .use_base_layout();
    let name = file.trim_start_matches('/');
    let found =
        utoipa_swagger_ui::serve(name, Arc::new(config)).ok().flatten().ok_or(Error::NoSuchPath)?;
    let mut response = HttpResponse::Ok();
    response.content_type(found.content_type);
    if !name.is_empty() {
        return Ok(response.body(found.bytes.into_owned()));
    }
    // The page names its files relative to itself, and may be opened without a trailing slash.
    let page = String::from_utf8_lossy(&found.bytes).replacen(
        "<head>",
        r#"<head><base href="/api/v2/docs/">"#,
        1,
    );
    Ok(response.body(page))
}

pub async fn unrouted(api: web::Data<Api>, request: HttpRequest) -> Result<HttpResponse> {
    let known = api.reference.methods.iter().find(|(path, _)| path.is_match(request.path()));
    Err(known.map_or(Error::NoSuchPath, |(_, methods)| Error::WrongMethod(methods.clone())))
}
