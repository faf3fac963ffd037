//! Configuration documents: applying, exporting and deleting them.

use berth_model::{
    admission::queueing::{
        Applied, ChangeAction, ConfigChanges, Document, DocumentKey, DocumentKind, DocumentSet,
        DocumentSpec, InstallConfig, OrganizationRef, QueueName,
    },
    api::fault::{Fault, Path},
    cluster::placement::NodeGroups,
    primitives::id::{OrganizationId, WorkloadId},
    runtime::bundle::EnvironmentBundles,
};
use itertools::Itertools;
use serde_json::json;
use sqlx::PgConnection;

use super::organizations;
use crate::{
    Error, Result, Store, Transaction,
    access::caller::PlatformAdmin,
    clusters::{self, InspectedCluster, namespaces},
    config::{
        bundles,
        documents::{documents, label, write},
    },
    db::error::MAX_LISTED_IDS,
    outbox::{Outbox, scheduler_row::bump_revision},
};

const NOT_FOUND: Error = Error::NotFound("document");

/// The install's settings that documents are checked against.
#[derive(Clone, Copy)]
pub struct ConfigContext<'a> {
    pub node_groups: &'a NodeGroups,
    pub bundles: &'a EnvironmentBundles,
    pub requires_queue: bool,
    /// This has an entry for each `Cluster` document that has a kubeconfig.
    pub clusters: &'a [InspectedCluster],
}

#[derive(Clone, Copy)]
pub struct DocumentName<'a> {
    pub kind: DocumentKind,
    /// The organization's name or namespace, for a document that belongs to one.
    pub namespace: Option<&'a str>,
    pub name: &'a str,
}

impl Store {
    /// Applies all the documents or none of them. A dry run does everything except commit.
    pub async fn apply_config(
        &self,
        admin: &PlatformAdmin,
        DocumentSet { documents, skipped }: DocumentSet,
        context: ConfigContext<'_>,
        dry_run: bool,
    ) -> Result<ConfigChanges> {
        let mut tx = self.pool.begin().await?;
        bump_revision(&mut tx).await?;
        let created_organizations = create_organizations(&mut tx, admin, &documents).await?;
        let (present, tenants) = load(&mut tx).await?;
        let Applied { config, mut changes } =
            present.apply(&documents, &tenants, context.node_groups)?;
        for ((key, change), document) in changes.iter_mut().zip(&documents) {
            match (present.get(key), &document.spec) {
                (before, DocumentSpec::Cluster(_)) => {
                    match context.clusters.iter().find(|each| *each.registration.name == key.name) {
                        Some(inspected)
                            if clusters::register(&mut tx, &self.keyring, inspected).await? =>
                        {
                            change.note_secret("kubeconfig")
                        }
                        None if before.is_none() => {
                            return Err(Fault::missing(
                                document.spec_path().field("kubeconfig"),
                                "is required",
                            )
                            .into());
                        }
                        _ => {}
                    }
                }
                (Some(before @ DocumentSpec::Flavor(old)), DocumentSpec::Flavor(new))
                    if old.cluster != new.cluster =>
                {
                    let what = format!("ResourceFlavor {}, whose cluster would change,", key.name);
                    Error::refuse_if_in_use(&what, &workloads_using(&mut tx, key, before).await?)?;
                }
                _ => {}
            }
        }
        for (key, change) in
            changes.iter().filter(|(_, change)| change.action != ChangeAction::Unchanged)
        {
            match config.get(key) {
                Some(DocumentSpec::Bundle(bundle)) => {
                    let catalog = bundles::lock_catalog(&mut tx, context.bundles).await?;
                    let bundle = (bundle.clone().replacing(catalog.get(&key.name)))
                        .map_err(|fault| fault.under(&Path::of(&label(key))))?;
                    bundles::edit(&mut tx, admin, context.bundles, &key.name, Some(&bundle)).await?
                }
                spec => {
                    write(
                        &mut tx,
                        &admin.0,
                        key,
                        (present.get(key), spec),
                        json!({"fields": change.fields}),
                    )
                    .await?
                }
            }
        }
        let changed = changes.iter().filter(|(_, change)| change.action != ChangeAction::Unchanged);
        namespaces::wake(&mut tx, &changed.filter_map(|(key, _)| namespaces_of(key)).collect_vec())
            .await?;
        if !dry_run {
            tx.commit().await?;
        }
        let changes = changes.into_iter().map(|(_, change)| change).collect();
        Ok(ConfigChanges {
            dry_run,
            changes,
            created_organizations,
            skipped,
            warnings: config.warnings(&tenants, context.requires_queue),
        })
    }

    pub async fn export_config(&self, _: &PlatformAdmin) -> Result<Vec<Document>> {
        let (config, tenants) = load(&mut *self.pool.acquire().await?).await?;
        Ok(config.export(&tenants))
    }

    pub async fn document(&self, _: &PlatformAdmin, name: DocumentName<'_>) -> Result<Document> {
        let (config, tenants) = load(&mut *self.pool.acquire().await?).await?;
        let (key, spec) = name.find(&config, &tenants)?;
        InstallConfig::from_iter([(key, spec.clone())]).export(&tenants).pop().ok_or(NOT_FOUND)
    }

    /// Refuses while another document refers to this one, or a workload holds or waits for quota
    /// through it.
    pub async fn delete_document(
        &self,
        admin: &PlatformAdmin,
        name: DocumentName<'_>,
        environment: &EnvironmentBundles,
    ) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        bump_revision(&mut tx).await?;
        let (config, tenants) = load(&mut tx).await?;
        let (key, spec) = name.find(&config, &tenants)?;
        Error::refuse_if_in_use(
            &key.kind.to_string(),
            &workloads_using(&mut tx, &key, spec).await?,
        )?;
        let dependents = config.dependents(&key).take(MAX_LISTED_IDS).map(label).join(", ");
        if !dependents.is_empty() {
            return Err(Error::Conflict(format!("The {} is named by {dependents}.", key.kind)));
        }
        match key.kind {
            DocumentKind::Bundle => {
                bundles::edit(&mut tx, admin, environment, &key.name, None).await?
            }
            _ => write(&mut tx, &admin.0, &key, (Some(spec), None), json!({})).await?,
        }
        let outbox = match (key.kind, key.name.clone().try_into()) {
            (DocumentKind::Cluster, Ok(cluster)) => clusters::unregister(&mut tx, &cluster).await?,
            _ => Outbox::default(),
        };
        let namespaces = namespaces::subjects(&mut tx, namespaces_of(&key).as_slice()).await?;
        outbox.wake(namespaces).commit(tx).await.map(drop)
    }
}

impl DocumentName<'_> {
    fn find<'c>(
        self,
        config: &'c InstallConfig,
        tenants: &[OrganizationRef],
    ) -> Result<(DocumentKey, &'c DocumentSpec)> {
        if self.kind.needs_organization() && self.namespace.is_none() {
            return Err(Error::Unprocessable(format!(
                "A {} needs ?namespace=, with its organization's name or namespace.",
                self.kind
            )));
        }
        let namespace = self.namespace.filter(|_| self.kind.may_have_organization());
        let tenant = namespace
            .map(|name| OrganizationRef::named(tenants, name).ok_or(NOT_FOUND))
            .transpose()?;
        let key = match self.kind {
            DocumentKind::Namespace => {
                DocumentKey::of_namespace_named(tenants, self.name).ok_or(NOT_FOUND)?
            }
            kind => DocumentKey {
                organization: tenant.map(|tenant| tenant.id),
                ..DocumentKey::new(kind, self.name)
            },
        };
        config.get(&key).map(|spec| (key, spec)).ok_or(NOT_FOUND)
    }
}

/// Gives the organization whose namespaces must be reconciled when this document changes.
fn namespaces_of(key: &DocumentKey) -> Option<OrganizationId> {
    key.organization.filter(|_| key.kind.is_policy())
}

async fn load(db: &mut PgConnection) -> Result<(InstallConfig, Vec<OrganizationRef>)> {
    let bundles = sqlx::query!(
        r#"SELECT id, definition AS "definition!" FROM bundles WHERE definition IS NOT NULL"#,
    )
    .map(|row| {
        (DocumentKey::new(DocumentKind::Bundle, &row.id), DocumentSpec::Bundle(row.definition.0))
    })
    .fetch_all(&mut *db)
    .await?;
    let others = documents(db, &DocumentKind::all().collect_vec()).await?;
    Ok((others.into_iter().chain(bundles).collect(), tenants(db).await?))
}

async fn tenants(db: &mut PgConnection) -> Result<Vec<OrganizationRef>> {
    let tenants = sqlx::query_as!(
        OrganizationRef,
        "SELECT o.id, o.name, n.name AS namespace, n.is_bound FROM organizations o JOIN namespaces n ON n.organization_id = o.id
         WHERE o.deleted_at IS NULL AND n.cluster = 'default' ORDER BY o.id",
    );
    Ok(tenants.fetch_all(db).await?)
}

/// Creates an organization for each `Namespace` document that names none yet, and returns their names.
async fn create_organizations(
    tx: &mut Transaction,
    admin: &PlatformAdmin,
    documents: &[Document],
) -> Result<Vec<String>> {
    let tenants = tenants(tx).await?;
    let missing = documents.iter().filter_map(|document| document.missing_organization(&tenants));
    let names = missing.unique().map(String::from).collect_vec();
    for name in &names {
        organizations::create_with_defaults(tx, admin, name).await?;
    }
    Ok(names)
}

async fn workloads_using(
    tx: &mut Transaction,
    key: &DocumentKey,
    spec: &DocumentSpec,
) -> Result<Vec<WorkloadId>> {
    // A workload may name the ClusterQueue instead, but `default` always means the LocalQueue of that name.
    let granted = match spec {
        DocumentSpec::LocalQueue(local) => {
            Some(&*local.cluster_queue).filter(|name| *name != QueueName::DEFAULT)
        }
        _ => None,
    };
    let workloads = sqlx::query_scalar!(
        "SELECT DISTINCT w.id FROM protons p LEFT JOIN reservations r ON r.proton_id = p.id JOIN workloads w ON w.id = p.workload_id
         WHERE (r.id IS NOT NULL OR p.desired = 0 OR $1::document_kind = 'Cluster') AND CASE $1
             WHEN 'Cluster' THEN p.cluster = $2 AND (r.state <> 'pending'
                 OR p.has_objects AND (SELECT unreachable_since IS NULL FROM clusters WHERE name = $2))
             WHEN 'ClusterQueue' THEN r.queue = $2
             WHEN 'LocalQueue' THEN w.organization_id = $3 AND coalesce(coalesce(r.scheduling, w.scheduling) ->> 'queue', $5) IN ($2, $4)
             WHEN 'ResourceFlavor' THEN $2 IN (SELECT value FROM jsonb_each_text(r.flavors))
             WHEN 'WorkloadPriorityClass' THEN w.scheduling ->> 'priorityClass' = $2
             WHEN 'PriorityClass' THEN w.scheduling ->> 'priorityClass' = $2
         END ORDER BY w.id",
        key.kind,
        key.name,
        key.organization.as_ref().map(OrganizationId::as_str),
        granted,
        QueueName::DEFAULT,
    );
    Ok(workloads.fetch_all(&mut **tx).await?)
}
