//! The OpenAPI document, made from the routes themselves, and the page that shows it.

use std::sync::Arc;

use actix_web::{
    App, HttpRequest, HttpResponse, dev::ResourceDef, get, http::header::ContentType, web,
};
use berth_model::{
    filter::Order, logs::LogSearchKey, problem::Problem, queueing::Kind, statistics::Resolution,
};
use utoipa::{
    OpenApi as _,
    openapi::{
        Content, OpenApi, PathItem, Ref, RefOr, ResponseBuilder,
        path::Operation,
        security::{Http, HttpAuthScheme, SecurityScheme},
    },
};
use utoipa_actix_web::{AppExt, scope};

use crate::{
    Api, BASE_PATH,
    error::{Error, Result},
    health, routes,
};

#[derive(utoipa::OpenApi)]
#[openapi(
    info(
        title = "Berth",
        description = "Runs containers for many tenants on Kubernetes.\n\nEvery path works with and \
            without a trailing slash. Each workload also has an `endpoint`, \
            `/api/v2/endpoints/workloads/{workloadId}/`, below which any method and path goes to \
            one of its ready replicas."
    ),
    servers((url = "/")),
    security(("apiKey" = [])),
    paths(health::live, health::ready),
    components(schemas(Problem, Kind, Order, LogSearchKey, Resolution)),
    tags(
        (name = "Workloads", description = "Run, find, stop and delete containers."),
        (name = "Replacements", description = "Change what a workload runs, without a gap."),
        (name = "Queues", description = "Quota, who waits for it, and what was used."),
        (name = "Observability", description = "Events, logs, statistics and the audit trail."),
        (name = "Credentials", description = "Secrets for containers and their images."),
        (name = "Sharing", description = "Roles and tags."),
        (name = "Artifacts", description = "What to run."),
        (name = "Files", description = "Source to build images from."),
        (name = "Builds", description = "From source to image."),
        (name = "Bundles", description = "The sizes on offer."),
        (name = "Presets", description = "Named parts of a runtime, for a create to use."),
        (name = "Account", description = "The server and the caller."),
        (name = "Administration", description = "For platform admins."),
        (name = "Health", description = "For probes. No key is needed."),
    )
)]
struct Preamble;

pub fn document() -> OpenApi {
    let app = App::new().into_utoipa_app().openapi(Preamble::openapi());
    let (_, mut document) =
        app.service(scope(BASE_PATH).configure(routes::configure)).split_for_parts();
    document.info.license = None;
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("apiKey", bearer);
    for (path, item) in &mut document.paths.paths {
        operations(item)
            .for_each(|(method, operation)| add_common_failures(method, path, operation));
    }
    document
}

fn operations(item: &mut PathItem) -> impl Iterator<Item = (&'static str, &mut Operation)> {
    let PathItem { get: read, post, put, patch, delete, .. } = item;
    let all = [("GET", read), ("POST", post), ("PUT", put), ("PATCH", patch), ("DELETE", delete)];
    all.into_iter().filter_map(|(method, operation)| Some((method, operation.as_mut()?)))
}

/// The failures that follow from an operation's shape. Each route lists only those of its own.
fn add_common_failures(method: &str, path: &str, operation: &mut Operation) {
    let (has_body, has_parameters) =
        (operation.request_body.is_some(), operation.parameters.is_some());
    let takes = |header: &str| {
        operation
            .parameters
            .iter()
            .flatten()
            .any(|each| matches!(each, RefOr::T(each) if each.name == header))
    };
    let failures = [
        ("400", takes("Idempotency-Key"), "The Idempotency-Key is malformed."),
        ("412", takes("If-Match"), "It has changed since the ETag in If-Match."),
        ("401", path.starts_with(BASE_PATH), "The key is missing, unknown or revoked."),
        (
            "403",
            method != "GET" || path.contains("/admin/"),
            "The caller's role or the organization's limits forbid it.",
        ),
        ("404", path.contains('{'), "It does not exist, or the caller may not see it."),
        ("408", has_body, "The body did not arrive within 30 seconds."),
        ("413", has_body, "The body is larger than 1 MiB."),
        ("422", has_body || has_parameters, "A field or parameter is wrong; `detail` names it."),
        ("503", path != "/healthz", "Something that Berth depends on is unavailable."),
    ];
    for (status, _, description) in failures.into_iter().filter(|(_, applies, _)| *applies) {
        let content = Content::new(Some(Ref::from_schema_name("Problem")));
        let response =
            ResponseBuilder::new().description(description).content("application/json", content);
        operation.responses.responses.entry(status.into()).or_insert(response.build().into());
    }
}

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

#[cfg(test)]
mod tests {
    #[test]
    fn the_committed_document_is_what_the_code_generates() {
        let is_current =
            super::document().to_yaml().unwrap() == include_str!("../../openapi/openapi.yaml");
        assert!(is_current, "openapi/openapi.yaml is out of date; run ./dev generate");
    }
}
