//! Tells Berth's documents from those that people keep in the same files for other programs.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{DocumentKind, multi_kueue_refusal};
use crate::{
    api::fault::{Fault, Path},
    decode::{self, Dialect},
    primitives::text::excerpt,
};

const KUEUE_GROUP: &str = "kueue.x-k8s.io";
/// Kueue is installed with its `Configuration` in a ConfigMap, under this key.
const CONFIGURATION_KEY: &str = "controller_manager_config.yaml";
const MAX_SHOWN_CHARS: usize = 253;

/// A document that is meant for another program.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct SkippedDocument {
    #[schema(examples("PodMonitoring"))]
    pub kind: String,
    pub name: Option<String>,
    pub namespace: Option<String>,
    /// Says what to do if the document holds something that Berth could use.
    pub advice: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TypeMeta {
    api_version: String,
    kind: String,
}

impl SkippedDocument {
    /// Returns `None` for a document that Berth must read. That includes one that only looks like a
    /// misspelling of Berth's, because skipping it would hide the mistake.
    pub(super) fn of(document: &Value) -> Result<Option<Self>, Fault> {
        let TypeMeta { api_version, kind } = decode::from_value(document, Dialect::FOREIGN)?;
        let group = api_version.split('/').next().unwrap_or_default();
        let known = DocumentKind::all().find(|known| known.to_string().eq_ignore_ascii_case(&kind));
        let is_foreign = match (group, known) {
            (KUEUE_GROUP, _) if kind.starts_with("MultiKueue") => {
                return Err(multi_kueue_refusal(Path::of("kind")));
            }
            // Kueue makes one of these for each job that it manages.
            (KUEUE_GROUP, _) => kind == "Workload",
            ("config.kueue.x-k8s.io" | "berth", _) => false,
            (_, Some(known)) => {
                has_common_name(known) && group.contains('.') && !group.contains("kueue")
            }
            // Kubernetes allows no other characters in a kind.
            (_, None) => kind.chars().all(|c| c.is_ascii_alphanumeric() || c == '-'),
        };
        let shown = |text: &str| excerpt(text, MAX_SHOWN_CHARS);
        let holds_configuration =
            kind == "ConfigMap" && !document["data"][CONFIGURATION_KEY].is_null();
        Ok(is_foreign.then(|| Self {
            kind: shown(&kind),
            name: document["metadata"]["name"].as_str().map(shown),
            namespace: document["metadata"]["namespace"].as_str().map(shown),
            advice: holds_configuration.then(|| {
                format!("If {CONFIGURATION_KEY} is Kueue's Configuration, apply it as a file of its own.")
            }),
        }))
    }
}

/// Whether other projects have kinds of the same name, as Cluster API has a `Cluster`.
fn has_common_name(kind: DocumentKind) -> bool {
    use DocumentKind::{Bundle, Cluster, Configuration, Namespace, Preset, Topology};
    matches!(kind, Bundle | Cluster | Configuration | Namespace | Preset | Topology)
}
