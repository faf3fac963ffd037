//! The envelope around each kind of configuration: `apiVersion`, `kind`, `metadata`, `spec`.

use std::fmt;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use super::{
    AdmissionCheck, ClusterQueue, Cohort, Configuration, Flavor, LocalQueue, NamespaceSpec,
    PriorityClass, ProvisioningConfig, QueueName, SkippedDocument, Topology, WorkloadPriorityClass,
    configuration::OPERATIONAL_FIELDS,
};
use crate::{
    admission::budget::{LimitRange, ResourceQuota},
    api::fault::{Fault, Faults, Path},
    cluster::{ClusterName, ClusterSpec, placement::NodeGroups},
    decode::{self, Dialect},
    primitives::text::Quoted,
    runtime::{
        bundle::{Bundle, BundleSource},
        preset::Preset,
    },
};

/// The kind of a configuration document. Each kind refers only to kinds that are listed before it.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    ToSchema,
    sqlx::Type,
)]
#[sqlx(type_name = "document_kind")]
pub enum DocumentKind {
    Configuration,
    Namespace,
    Bundle,
    PriorityClass,
    WorkloadPriorityClass,
    Cluster,
    Topology,
    ResourceFlavor,
    ProvisioningRequestConfig,
    AdmissionCheck,
    Cohort,
    ClusterQueue,
    LocalQueue,
    ResourceQuota,
    LimitRange,
    Preset,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum DocumentSpec {
    Configuration(Configuration),
    Namespace(NamespaceSpec),
    Bundle(Bundle),
    PriorityClass(PriorityClass),
    WorkloadPriorityClass(WorkloadPriorityClass),
    Cluster(ClusterSpec),
    Topology(Topology),
    Flavor(Flavor),
    Provisioning(ProvisioningConfig),
    AdmissionCheck(AdmissionCheck),
    Cohort(Cohort),
    ClusterQueue(ClusterQueue),
    LocalQueue(LocalQueue),
    ResourceQuota(ResourceQuota),
    LimitRange(LimitRange),
    Preset(Preset),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Document {
    pub name: String,
    /// For a document that belongs to an organization, the organization's name or namespace.
    pub namespace: Option<String>,
    pub spec: DocumentSpec,
}

/// The documents of one request.
#[derive(Debug, Default)]
pub struct DocumentSet {
    pub documents: Vec<Document>,
    pub skipped: Vec<SkippedDocument>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DocumentHeader {
    api_version: String,
    kind: DocumentKind,
    #[serde(default)]
    metadata: Metadata,
}

/// The part of `metadata` that names a document.
#[derive(Default, Deserialize)]
struct Metadata {
    name: Option<String>,
    namespace: Option<String>,
}

const ENVELOPE: [&str; 4] = ["apiVersion", "kind", "metadata", "status"];

impl DocumentKind {
    pub const OF_QUEUEING: [Self; 10] = [
        Self::Configuration,
        Self::Namespace,
        Self::WorkloadPriorityClass,
        Self::Topology,
        Self::ResourceFlavor,
        Self::ProvisioningRequestConfig,
        Self::AdmissionCheck,
        Self::Cohort,
        Self::ClusterQueue,
        Self::LocalQueue,
    ];
    const OTHERS: [Self; 6] = [
        Self::Bundle,
        Self::PriorityClass,
        Self::Cluster,
        Self::ResourceQuota,
        Self::LimitRange,
        Self::Preset,
    ];

    pub fn all() -> impl Iterator<Item = Self> {
        Self::OF_QUEUEING.into_iter().chain(Self::OTHERS)
    }

    /// Returns the accepted API versions. Exports use the first.
    fn api_versions(self) -> &'static [&'static str] {
        match self {
            Self::Configuration => {
                &["config.kueue.x-k8s.io/v1beta2", "config.kueue.x-k8s.io/v1beta1"]
            }
            Self::Bundle | Self::Cluster | Self::Preset => &["berth/v1"],
            Self::Namespace | Self::ResourceQuota | Self::LimitRange => &["v1"],
            Self::PriorityClass => &["scheduling.k8s.io/v1"],
            Self::Cohort | Self::Topology => {
                &["kueue.x-k8s.io/v1beta2", "kueue.x-k8s.io/v1beta1", "kueue.x-k8s.io/v1alpha1"]
            }
            _ => &["kueue.x-k8s.io/v1beta2", "kueue.x-k8s.io/v1beta1"],
        }
    }

    /// Whether every document of this kind belongs to an organization.
    pub fn needs_organization(self) -> bool {
        self == Self::LocalQueue || self.is_policy()
    }

    pub fn may_have_organization(self) -> bool {
        self.needs_organization() || self == Self::Preset
    }

    /// Whether a document of this kind becomes a Kubernetes object in the organization's namespace.
    pub fn is_policy(self) -> bool {
        matches!(self, Self::ResourceQuota | Self::LimitRange)
    }

    fn layout(self) -> Layout {
        match self {
            Self::Configuration | Self::PriorityClass | Self::WorkloadPriorityClass => {
                Layout::TopLevel
            }
            Self::Namespace => Layout::Metadata,
            _ => Layout::Spec,
        }
    }
}

/// Where a kind of document has its fields.
#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Spec,
    TopLevel,
    Metadata,
}

impl fmt::Display for DocumentKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl DocumentSpec {
    pub fn decode(kind: DocumentKind, fields: &Value, dialect: Dialect) -> Result<Self, Fault> {
        fn read<T: DeserializeOwned>(
            fields: &Value,
            dialect: Dialect,
            wrap: fn(T) -> DocumentSpec,
        ) -> Result<DocumentSpec, Fault> {
            decode::from_value(fields, dialect).map(wrap)
        }
        match kind {
            DocumentKind::Configuration => read(fields, dialect, Self::Configuration),
            DocumentKind::Bundle => read(fields, dialect, Self::Bundle),
            DocumentKind::Namespace => read(fields, dialect, Self::Namespace),
            DocumentKind::PriorityClass => read(fields, dialect, Self::PriorityClass),
            DocumentKind::WorkloadPriorityClass => {
                read(fields, dialect, Self::WorkloadPriorityClass)
            }
            DocumentKind::Cluster => read(fields, dialect, Self::Cluster),
            DocumentKind::ResourceFlavor => read(fields, dialect, Self::Flavor),
            DocumentKind::Topology => read(fields, dialect, Self::Topology),
            DocumentKind::ProvisioningRequestConfig => read(fields, dialect, Self::Provisioning),
            DocumentKind::AdmissionCheck => read(fields, dialect, Self::AdmissionCheck),
            DocumentKind::Cohort => read(fields, dialect, Self::Cohort),
            DocumentKind::ClusterQueue => read(fields, dialect, Self::ClusterQueue),
            DocumentKind::LocalQueue => read(fields, dialect, Self::LocalQueue),
            DocumentKind::ResourceQuota => read(fields, dialect, Self::ResourceQuota),
            DocumentKind::LimitRange => read(fields, dialect, Self::LimitRange),
            DocumentKind::Preset => read(fields, dialect, Self::Preset),
        }
    }

    pub fn kind(&self) -> DocumentKind {
        match self {
            Self::Configuration(_) => DocumentKind::Configuration,
            Self::Bundle(_) => DocumentKind::Bundle,
            Self::Namespace(_) => DocumentKind::Namespace,
            Self::PriorityClass(_) => DocumentKind::PriorityClass,
            Self::WorkloadPriorityClass(_) => DocumentKind::WorkloadPriorityClass,
            Self::Cluster(_) => DocumentKind::Cluster,
            Self::Flavor(_) => DocumentKind::ResourceFlavor,
            Self::Topology(_) => DocumentKind::Topology,
            Self::Provisioning(_) => DocumentKind::ProvisioningRequestConfig,
            Self::AdmissionCheck(_) => DocumentKind::AdmissionCheck,
            Self::Cohort(_) => DocumentKind::Cohort,
            Self::ClusterQueue(_) => DocumentKind::ClusterQueue,
            Self::LocalQueue(_) => DocumentKind::LocalQueue,
            Self::ResourceQuota(_) => DocumentKind::ResourceQuota,
            Self::LimitRange(_) => DocumentKind::LimitRange,
            Self::Preset(_) => DocumentKind::Preset,
        }
    }
}

impl DocumentSet {
    /// Reads documents, and those inside any `List` among them.
    pub fn read(values: &[Value]) -> Result<Self, Faults> {
        let mut set = Self::default();
        Faults::collect(|faults| {
            for (index, value) in values.iter().flat_map(list_items).enumerate() {
                if let Err(fault) = set.add(value, &Path::of("documents").index(index)) {
                    faults.push(fault);
                }
            }
        })?;
        Ok(set)
    }

    fn add(&mut self, value: &Value, position: &Path) -> Result<(), Fault> {
        match SkippedDocument::of(value).map_err(|fault| fault.under(position))? {
            Some(skipped) => self.skipped.push(skipped),
            None => self.documents.push(Document::read(value, position)?),
        }
        Ok(())
    }
}

impl Document {
    /// The name of the `Configuration`, of which an install has only one.
    pub const SOLE_NAME: &str = "default";

    /// Reads one document. `position` identifies it in faults until its name has been read.
    fn read(value: &Value, position: &Path) -> Result<Self, Fault> {
        let DocumentHeader { api_version, kind, metadata } =
            decode::from_value(value, Dialect::FOREIGN).map_err(|fault| fault.under(position))?;
        let name = checked_name(kind, metadata.name)
            .map_err(|fault| fault.under(&position.field("metadata").field("name")))?;
        let namespace = metadata.namespace.filter(|_| kind.may_have_organization());
        let at = label(kind, namespace.as_deref(), &name);
        if !kind.api_versions().contains(&api_version.as_str()) {
            let message = format!(
                "is {}; it must be one of: {}",
                Quoted(&api_version),
                kind.api_versions().join(", ")
            );
            return Err(Fault::invalid(at.field("apiVersion"), message));
        }
        let fields = fields_of(kind, value).map_err(|fault| fault.under(&at))?;
        let mut spec = DocumentSpec::decode(kind, &fields, Dialect::BODY)
            .map_err(|fault| fault.under(&spec_path(kind, at)))?;
        match &mut spec {
            DocumentSpec::Bundle(bundle) => {
                (bundle.id, bundle.source) = (name.clone(), BundleSource::Api)
            }
            DocumentSpec::LimitRange(range) => range.complete(),
            DocumentSpec::ClusterQueue(queue) => queue.upgrade_checks(),
            DocumentSpec::Configuration(configuration) if api_version.ends_with("/v1beta1") => {
                configuration.upgrade()
            }
            _ => {}
        }
        Ok(Self { name, namespace, spec })
    }

    /// Returns the path by which faults identify the document, such as `ClusterQueue/research`.
    pub fn path(&self) -> Path {
        label(self.spec.kind(), self.namespace.as_deref(), &self.name)
    }

    pub fn spec_path(&self) -> Path {
        spec_path(self.spec.kind(), self.path())
    }

    /// Runs the checks that need no other document.
    pub(super) fn check(&self, node_groups: &NodeGroups, faults: &mut Faults) {
        let at = self.spec_path();
        match &self.spec {
            DocumentSpec::Configuration(configuration) => configuration.check(&at, faults),
            DocumentSpec::Bundle(bundle) => bundle.check(&at, node_groups, faults),
            DocumentSpec::Namespace(namespace) => namespace.check(&at, faults),
            DocumentSpec::PriorityClass(_) | DocumentSpec::WorkloadPriorityClass(_) => {}
            DocumentSpec::Cluster(cluster) => cluster.check(&at, faults),
            DocumentSpec::Flavor(flavor) => flavor.check(&at, faults),
            DocumentSpec::Topology(topology) => topology.check(&at, faults),
            DocumentSpec::Provisioning(config) => config.check(&at, faults),
            DocumentSpec::AdmissionCheck(check) => check.check(&at, faults),
            DocumentSpec::Cohort(cohort) => cohort.check(&at, faults),
            DocumentSpec::ClusterQueue(queue) => queue.check(&at, faults),
            DocumentSpec::LocalQueue(queue) => queue.check(&at, faults),
            DocumentSpec::ResourceQuota(quota) => quota.check(&at, faults),
            DocumentSpec::LimitRange(range) => range.check(&at, faults),
            DocumentSpec::Preset(preset) => preset.check(&at, faults),
        }
    }
}

/// Writes the document in the newest API version, with every default filled in.
impl Serialize for Document {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Written<'a> {
            api_version: Option<&'a &'a str>,
            kind: DocumentKind,
            metadata: Value,
            #[serde(skip_serializing_if = "Option::is_none")]
            spec: Option<&'a DocumentSpec>,
            #[serde(flatten)]
            fields: Option<&'a DocumentSpec>,
        }
        let (kind, spec) = (self.spec.kind(), Some(&self.spec));
        let metadata = match (&self.spec, &self.namespace) {
            (DocumentSpec::Namespace(it), _) => json!({"name": self.name, "labels": it.labels}),
            (_, Some(namespace)) => json!({"name": self.name, "namespace": namespace}),
            (_, None) => json!({"name": self.name}),
        };
        let [spec, fields] =
            [Layout::Spec, Layout::TopLevel].map(|layout| spec.filter(|_| kind.layout() == layout));
        Written { api_version: kind.api_versions().first(), kind, metadata, spec, fields }
            .serialize(serializer)
    }
}

/// Returns the items of a JSON array or of a `List` from `kubectl get`, or else the document
/// itself.
fn list_items(value: &Value) -> &[Value] {
    let is_list = value["kind"].as_str().is_some_and(|kind| kind.ends_with("List"));
    let items = if is_list { &value["items"] } else { value };
    items.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn checked_name(kind: DocumentKind, name: Option<String>) -> Result<String, Fault> {
    match (kind, name) {
        (DocumentKind::Configuration, _) => Ok(Document::SOLE_NAME.into()),
        (_, None) => Err(Fault::missing(Path::ROOT, "is required")),
        // A bundle's id follows different rules, which `Bundle::check` applies.
        (DocumentKind::Bundle, Some(id)) => Ok(id),
        // An organization that already exists can have any name.
        (DocumentKind::Namespace, Some(name)) => Ok(name),
        (DocumentKind::Cluster, Some(name)) => match ClusterName::try_from(name.clone()) {
            Ok(cluster) if cluster.is_default() => Err(Fault::invalid(
                Path::ROOT,
                "is taken by the cluster that the install's settings name",
            )),
            other => other.map(|_| name).map_err(|cause| Fault::invalid(Path::ROOT, cause)),
        },
        (_, Some(name)) => QueueName::try_from(name.clone())
            .map(|_| name)
            .map_err(|cause| Fault::invalid(Path::ROOT, cause)),
    }
}

fn fields_of(kind: DocumentKind, document: &Value) -> Result<Value, Fault> {
    let is_ignored = |key: &str| {
        ENVELOPE.contains(&key)
            || (kind == DocumentKind::Configuration && OPERATIONAL_FIELDS.contains(&key))
    };
    let given = document
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, value)| !is_ignored(key) && !value.is_null());
    let mut fields: Map<_, _> = given.map(|(key, value)| (key.clone(), value.clone())).collect();
    if kind.layout() == Layout::TopLevel {
        return Ok(fields.into());
    }
    let spec = fields.remove("spec").unwrap_or_else(|| json!({}));
    match fields.keys().next() {
        Some(stray) => Err(Fault::unknown_field(stray)),
        // A Namespace's `spec` has only finalizers.
        None if kind.layout() == Layout::Metadata => {
            Ok(json!({"labels": document["metadata"]["labels"]}))
        }
        None => Ok(spec),
    }
}

fn label(kind: DocumentKind, namespace: Option<&str>, name: &str) -> Path {
    Path::of(&match namespace {
        Some(namespace) => format!("{kind}/{namespace}/{name}"),
        None => format!("{kind}/{name}"),
    })
}

fn spec_path(kind: DocumentKind, document: Path) -> Path {
    match kind.layout() {
        Layout::Spec => document.field("spec"),
        Layout::TopLevel => document,
        Layout::Metadata => document.field("metadata"),
    }
}
