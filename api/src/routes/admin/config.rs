use actix_web::{
    HttpRequest, HttpResponse, delete, get, post,
    web::{Data, Json, Path},
};
use berth_model::{
    admission::queueing::{ConfigChanges, Document, DocumentKind},
    api::problem::Problem,
};
use berth_store::{ConfigContext, DocumentName};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{
    Api,
    error::{Error, Result},
    extract::{Admin, Documents, DryRun, Query, prefers},
    inspection::inspect_clusters,
};

pub fn configure(config: &mut ServiceConfig) {
    config.service(apply).service(export).service(read).service(remove);
}

/// Documents, as `kubectl get` prints them.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct DocumentList {
    #[schema(examples("v1"))]
    api_version: &'static str,
    #[schema(examples("List"))]
    kind: &'static str,
    /// The documents. Each has `apiVersion`, `kind`, `metadata` and, for most kinds, `spec`.
    #[schema(value_type = Vec<Object>)]
    items: Vec<Document>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ExportQuery {
    /// The response format. Defaults to `json`, unless `Accept` names YAML.
    #[param(inline)]
    format: Option<ExportFormat>,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum ExportFormat {
    Json,
    Yaml,
}

#[derive(Deserialize, IntoParams)]
struct DocumentPath {
    kind: DocumentKind,
    name: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct NamespaceQuery {
    /// For a document that belongs to an organization, the organization's name or namespace.
    namespace: Option<String>,
}

fn named<'a>(path: &'a DocumentPath, scope: &'a NamespaceQuery) -> DocumentName<'a> {
    DocumentName { kind: path.kind, namespace: scope.namespace.as_deref(), name: &path.name }
}

/// Apply configuration documents
///
/// Applies Kueue's manifests, ResourceQuotas, LimitRanges and Berth's own kinds, all or nothing.
/// The body is YAML documents, a JSON array, or a `List`. Each document replaces the one with the
/// same kind and name, and all others are kept. Lowering a quota evicts no workload. A `Namespace`
/// creates the organization of its name. Kinds that are meant for other programs are skipped and listed.
#[utoipa::path(tag = "Administration", operation_id = "applyConfig", params(DryRun),
    request_body(content((DocumentList = "application/json"), (String = "application/yaml"))), responses(
    (status = OK, description = "What changed, or would change in a dry run.", body = ConfigChanges),
    (status = CONFLICT, description = "A cluster is already registered, or a change would cut workloads off from their cluster.", body = Problem),
        (status = PAYLOAD_TOO_LARGE, description = "The body is larger than 8 MiB.", body = Problem),
))]
#[post("/admin/config")]
async fn apply(
    api: Data<Api>,
    Query(DryRun { dry_run }): Query<DryRun>,
    Documents(admin, set): Documents,
) -> Result<Json<ConfigChanges>> {
    let (settings, clusters) = (&api.settings, inspect_clusters(&api.fleet, &set.documents).await?);
    let context = ConfigContext {
        node_groups: &settings.node_groups,
        bundles: &settings.bundles,
        requires_queue: settings.admission.requires_queue,
        clusters: &clusters,
    };
    Ok(Json(api.store.apply_config(&admin, set, context, dry_run).await?))
}

/// Export the configuration
///
/// The documents use the newest API version, with defaults filled in. They can be applied
/// unchanged.
#[utoipa::path(tag = "Administration", operation_id = "exportConfig", params(ExportQuery), responses(
    (status = OK, description = "Every document.", content((DocumentList = "application/json"), (DocumentList = "application/yaml"))),
))]
#[get("/admin/config")]
async fn export(
    api: Data<Api>,
    Admin(admin): Admin,
    Query(ExportQuery { format }): Query<ExportQuery>,
    request: HttpRequest,
) -> Result<HttpResponse> {
    let list = DocumentList {
        api_version: "v1",
        kind: "List",
        items: api.store.export_config(&admin).await?,
    };
    Ok(match format.or(prefers(&request, "yaml").then_some(ExportFormat::Yaml)) {
        Some(ExportFormat::Yaml) => HttpResponse::Ok()
            .content_type("application/yaml")
            .body(serde_saphyr::to_string(&list).map_err(Error::internal)?),
        Some(ExportFormat::Json) | None => HttpResponse::Ok().json(list),
    })
}

/// Read a configuration document
#[utoipa::path(tag = "Administration", operation_id = "getConfigDocument", params(DocumentPath, NamespaceQuery),
    responses((status = OK, description = "The document.", body = Object)))]
#[get("/admin/config/{kind}/{name}")]
async fn read(
    api: Data<Api>,
    Admin(admin): Admin,
    path: Path<DocumentPath>,
    Query(scope): Query<NamespaceQuery>,
) -> Result<Json<Document>> {
    Ok(Json(api.store.document(&admin, named(&path, &scope)).await?))
}

/// Delete a configuration document
#[utoipa::path(tag = "Administration", operation_id = "deleteConfigDocument", params(DocumentPath, NamespaceQuery), responses(
    (status = NO_CONTENT, description = "The document is deleted."),
    (status = CONFLICT, description = "Workloads use the document, or other documents refer to it.", body = Problem),
))]
#[delete("/admin/config/{kind}/{name}")]
async fn remove(
    api: Data<Api>,
    Admin(admin): Admin,
    path: Path<DocumentPath>,
    Query(scope): Query<NamespaceQuery>,
) -> Result<HttpResponse> {
    api.store.delete_document(&admin, named(&path, &scope), &api.settings.bundles).await?;
    Ok(HttpResponse::NoContent().finish())
}
