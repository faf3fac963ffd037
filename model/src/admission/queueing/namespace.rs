//! A `Namespace` document, which stands for an organization.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Document, DocumentSpec, OrganizationRef};
use crate::{
    api::fault::{Faults, Path},
    cluster::placement::check_labels,
    primitives::text::is_dns_label,
};

/// The part of the document's `metadata` that Berth keeps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct NamespaceSpec {
    /// Only the `namespaceSelector` of queues reads these. They never reach the cluster, where a label
    /// could weaken the namespace's pod security.
    pub labels: BTreeMap<String, String>,
}

impl NamespaceSpec {
    pub(super) fn check(&self, at: &Path, faults: &mut Faults) {
        check_labels(&at.field("labels"), &self.labels, faults);
    }
}

impl Document {
    /// Returns the name of the organization that must be created before this document is applied.
    pub fn missing_organization(&self, tenants: &[OrganizationRef]) -> Option<&str> {
        let is_missing = matches!(self.spec, DocumentSpec::Namespace(_))
            && is_dns_label(&self.name)
            && OrganizationRef::named(tenants, &self.name).is_none();
        is_missing.then_some(&self.name)
    }
}
