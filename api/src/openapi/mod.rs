//! The OpenAPI document, made from the routes themselves.

mod reference;
mod schemas;

use actix_web::App;
use berth_model::{
    admission::queueing::DocumentKind,
    api::{filter::SortOrder, problem::Problem},
    observability::{
        logs::LogSearchKey,
        statistics::{MetricName, Resolution},
    },
    workload::status::StatusFilter,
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

pub use self::reference::{Reference, docs, json, unrouted, yaml};
use crate::{BASE_PATH, health, routes};

#[derive(utoipa::OpenApi)]
#[openapi(
    info(
        title = "Berth",
        description = "Runs containers for many tenants on Kubernetes.\n\nEvery path works with and \
            without a trailing slash. Each workload also has an `endpoint`, \
            `/api/v2/endpoints/workloads/{workloadId}/`, below which any method and path goes to \
            one of its ready replicas.\n\nAn operation that does not list `If-Match` refuses that \
            header with 400."
    ),
    servers((url = "/")),
    security(("apiKey" = [])),
    paths(health::live, health::ready),
    components(schemas(Problem, DocumentKind, SortOrder, LogSearchKey, MetricName, Resolution, StatusFilter)),
    tags(
        (name = "Workloads", description = "Run, find, stop and delete containers."),
        (name = "Replacements", description = "Change what a workload runs, without downtime."),
        (name = "Queues", description = "Quota, waiting workloads, usage and budgets."),
        (name = "Observability", description = "Events, logs, statistics and the audit trail."),
        (name = "Webhooks", description = "Signed messages about failures, rollbacks, preemptions and budgets."),
        (name = "Credentials", description = "Secrets for containers and their images."),
        (name = "Sharing", description = "Roles and tags."),
        (name = "Artifacts", description = "What to run."),
        (name = "Files", description = "Source to build images from."),
        (name = "Builds", description = "Build images from source."),
        (name = "Bundles", description = "The sizes that workloads can use."),
        (name = "Presets", description = "Named runtime settings to apply when creating a workload."),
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
    schemas::name_pages(&mut document);
    schemas::remove_defaults_of_references(&mut document);
    schemas::add_examples(&mut document);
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

fn takes_header(operation: &Operation, name: &str) -> bool {
    let mut parameters = operation.parameters.iter().flatten();
    parameters.any(|each| matches!(each, RefOr::T(each) if each.name == name))
}

/// Adds the error responses that follow from an operation's method, path, parameters and body. Each
/// route declares only its specific errors.
fn add_common_failures(method: &str, path: &str, operation: &mut Operation) {
    let (has_body, has_parameters) =
        (operation.request_body.is_some(), operation.parameters.is_some());
    let takes = |header| takes_header(operation, header);
    let failures = [
        ("400", takes("Idempotency-Key"), "The Idempotency-Key is malformed."),
        ("412", takes("If-Match"), "The resource has changed since the ETag in If-Match."),
        (
            "401",
            path.starts_with(BASE_PATH),
            "The key or token is missing, unknown, expired or revoked.",
        ),
        (
            "403",
            method != "GET" || path.contains("/admin/"),
            "The caller's role or the organization's limits forbid it.",
        ),
        ("404", path.contains('{'), "The resource does not exist, or the caller may not see it."),
        ("408", has_body, "The body did not arrive within 30 seconds."),
        ("413", has_body, "The body is larger than 1 MiB."),
        ("422", has_body || has_parameters, "A field or parameter is wrong; `detail` names it."),
        (
            "429",
            path.starts_with(BASE_PATH),
            "The key or its organization is over a limit on requests; see Retry-After.",
        ),
        (
            "503",
            path != "/healthz",
            "The server is overloaded, or a service that it depends on is unavailable.",
        ),
    ];
    for (status, _, description) in failures.into_iter().filter(|(_, applies, _)| *applies) {
        let content = Content::new(Some(Ref::from_schema_name("Problem")));
        let response =
            ResponseBuilder::new().description(description).content("application/json", content);
        operation.responses.responses.entry(status.into()).or_insert(response.build().into());
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    #[test]
    fn every_schema_has_a_description_and_every_json_request_an_example() {
        let document = json!(super::document());
        let members = |object: &Value| object.as_object().unwrap().clone();
        for (name, schema) in members(&document["components"]["schemas"]) {
            assert!(schema["description"].is_string(), "{name} has no description");
        }
        for (_, operation) in members(&document["paths"]).values().flat_map(members) {
            let body = &operation["requestBody"]["content"]["application/json"]["schema"];
            if let Some(schema) =
                body["$ref"].as_str().and_then(|name| document.pointer(&name[1..]))
            {
                assert!(
                    schema["type"] != "object" || schema["examples"].is_array(),
                    "{body} has no example"
                );
            }
        }
    }

    fn has_default_beside_reference(value: &Value) -> bool {
        match value {
            Value::Object(fields) if fields.contains_key("$ref") => fields.contains_key("default"),
            Value::Object(fields) => fields.values().any(has_default_beside_reference),
            Value::Array(items) => items.iter().any(has_default_beside_reference),
            _ => false,
        }
    }

    #[test]
    fn no_reference_has_a_default_and_no_operation_two_types_of_answer() {
        let document = json!(super::document());
        assert!(!has_default_beside_reference(&document));
        let members = |object: &Value| object.as_object().unwrap().clone();
        for (_, operation) in members(&document["paths"]).values().flat_map(members) {
            let answers = members(&operation["responses"]).into_iter();
            let mut bodies: Vec<_> = answers
                .filter(|(status, _)| status.starts_with('2'))
                .filter_map(|(_, answer)| answer.get("content").cloned())
                .collect();
            bodies.dedup();
            assert!(bodies.len() <= 1, "{} has {bodies:?}", operation["operationId"]);
        }
    }

    #[test]
    fn the_committed_document_is_what_the_code_generates() {
        let is_current =
            super::document().to_yaml().unwrap() == include_str!("../../../openapi/openapi.yaml");
        assert!(is_current, "openapi/openapi.yaml is out of date; run ./dev generate");
    }
}
