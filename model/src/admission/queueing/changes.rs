//! The changes that applying configuration documents makes.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::{Document, DocumentKind, DocumentSpec, SkippedDocument};
use crate::api::fault::Path;

/// What applying the documents changed, or would change in a dry run.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ConfigChanges {
    /// Whether this was a dry run, which stores nothing.
    pub dry_run: bool,
    /// One entry for each document that is not skipped, in the order given.
    pub changes: Vec<DocumentChange>,
    /// The names of the organizations that `Namespace` documents create.
    #[serde(default)]
    pub created_organizations: Vec<String>,
    /// The documents that are meant for other programs. Berth stores nothing of them.
    #[serde(default)]
    pub skipped: Vec<SkippedDocument>,
    /// Warnings about the whole resulting configuration, such as organizations without a queue.
    pub warnings: Vec<String>,
}

/// The change to one document.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct DocumentChange {
    pub kind: DocumentKind,
    pub name: String,
    pub namespace: Option<String>,
    pub action: ChangeAction,
    /// The fields that differ, if the document is updated.
    pub fields: Vec<FieldChange>,
}

/// Whether a document is created, updated or unchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum ChangeAction {
    Created,
    Updated,
    Unchanged,
}

/// A changed field. Null means that the field is absent.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct FieldChange {
    #[schema(examples("resourceGroups[0].flavors[0].resources[2].nominalQuota"))]
    pub path: String,
    pub before: Value,
    pub after: Value,
}

impl DocumentChange {
    /// Records that a secret field changed, without showing its values.
    pub fn note_secret(&mut self, path: &str) {
        if self.action != ChangeAction::Created {
            self.action = ChangeAction::Updated;
            self.fields.push(FieldChange {
                path: path.into(),
                before: json!("<secret>"),
                after: json!("<secret>"),
            });
        }
    }

    pub(super) fn between(present: Option<&DocumentSpec>, document: &Document) -> Self {
        let mut fields = Vec::new();
        if let Some(present) = present {
            compare(&Path::ROOT, &json!(present), &json!(document.spec), &mut fields);
        }
        let action = match (present, fields.is_empty()) {
            (None, _) => ChangeAction::Created,
            (Some(_), true) => ChangeAction::Unchanged,
            (Some(_), false) => ChangeAction::Updated,
        };
        Self {
            kind: document.spec.kind(),
            name: document.name.clone(),
            namespace: document.namespace.clone(),
            action,
            fields,
        }
    }
}

impl FieldChange {
    /// Returns the differences between two values of `field`.
    pub fn between(field: &str, before: &Value, after: &Value) -> Vec<Self> {
        let mut found = Vec::new();
        compare(&Path::of(field), before, after, &mut found);
        found
    }
}

fn compare(at: &Path, before: &Value, after: &Value, found: &mut Vec<FieldChange>) {
    match (before, after) {
        _ if before == after => {}
        (Value::Object(old), Value::Object(new)) => {
            for key in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
                compare(&at.field(key), &before[key], &after[key], found);
            }
        }
        (Value::Array(old), Value::Array(new)) => {
            for index in 0..old.len().max(new.len()) {
                compare(&at.index(index), &before[index], &after[index], found);
            }
        }
        _ => found.push(FieldChange {
            path: at.to_string(),
            before: before.clone(),
            after: after.clone(),
        }),
    }
}
