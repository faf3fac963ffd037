//! Reads the facts from outside a workload that its transitions depend on.

use std::collections::HashMap;

use berth_lifecycle::{ClusterContext, Context, Priorities};
use berth_model::{
    admission::queueing::{ClassName, Configuration, DocumentKind, PriorityClass},
    identity::Namespace,
    primitives::id::OrganizationId,
};
use itertools::Itertools;
use sqlx::{PgConnection, types::Json};

use crate::{Error, Result};

pub(crate) async fn load_context(db: &mut PgConnection, id: OrganizationId) -> Result<Context> {
    load_contexts(db, &[id]).await?.remove(&id).ok_or(Error::NotFound("organization"))
}

pub(crate) async fn load_contexts(
    db: &mut PgConnection,
    organizations: &[OrganizationId],
) -> Result<HashMap<OrganizationId, Context>> {
    let mut contexts = HashMap::new();
    if organizations.is_empty() {
        return Ok(contexts);
    }
    let rows = sqlx::query!(
        r#"SELECT o.id, o.priority_classes, o.allow_root_images, n.cluster, n.name AS namespace, n.is_bound,
                  c.unreachable_since IS NOT NULL AS "is_unreachable!", c.mode = 'draining' AS "is_draining!",
                  (SELECT jsonb_agg(jsonb_build_array(kind, name, spec)) FROM documents
                   WHERE kind IN ('PriorityClass', 'WorkloadPriorityClass')) AS "classes: StoredClasses",
                  (SELECT spec FROM documents WHERE kind = 'Configuration' LIMIT 1) AS "configuration: Json<Configuration>"
           FROM organizations o JOIN namespaces n ON n.organization_id = o.id JOIN clusters c ON c.name = n.cluster
           WHERE o.id = ANY((SELECT $1::text[])::text[])"#,
        &organizations.iter().map(OrganizationId::as_str).collect_vec() as &[&str],
    );
    for row in rows.fetch_all(db).await? {
        let context = contexts.entry(row.id).or_insert_with(|| Context {
            priorities: priorities(row.classes, row.priority_classes),
            requeuing: row.configuration.map(|it| it.requeuing()).unwrap_or_default(),
            allows_root_images: row.allow_root_images,
            clusters: Default::default(),
        });
        let cluster = ClusterContext {
            namespace: Namespace {
                organization: row.id,
                name: row.namespace,
                is_bound: row.is_bound,
            },
            is_unreachable: row.is_unreachable,
            is_draining: row.is_draining,
        };
        context.clusters.insert(row.cluster, cluster);
    }
    Ok(contexts)
}

/// The install's classes of both kinds. A WorkloadPriorityClass has some of the fields of a PriorityClass.
pub(crate) type StoredClasses = Json<Vec<(DocumentKind, String, PriorityClass)>>;

/// Takes the install's classes, and the names of those that an organization may use.
pub(crate) fn priorities(
    classes: Option<StoredClasses>,
    allowed: Option<Json<Vec<ClassName>>>,
) -> Priorities {
    Priorities::new(classes.unwrap_or_default().0, allowed.map(|allowed| allowed.0))
}
