//! What `docker build` takes as options.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Architecture;
use crate::{
    api::fault::{Faults, Path},
    primitives::{id::CredentialId, text::Quoted},
};

const MAX_ARGUMENTS: usize = 100;
const MAX_ARGUMENT_BYTES: usize = 4 << 10;
const MAX_SECRETS: usize = 32;
const MAX_NAME_BYTES: usize = 128;

/// The options of a build. An edit that leaves one out keeps its value, and an empty value removes it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct BuildOptions {
    /// Values for the Dockerfile's `ARG`s. The image's history shows them, so they must not be secret.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub build_args: Option<BTreeMap<String, String>>,
    /// The stage to build. Defaults to the last one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// The platform to build on and for. Defaults to that of the cluster's nodes.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(examples("linux/arm64"))]
    pub platform: Option<String>,
    /// What `RUN --mount=type=secret` can read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secrets: Option<Vec<BuildSecret>>,
}

/// One field of a credential, which a Dockerfile's step may read and the image does not keep.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct BuildSecret {
    /// The `id` that the Dockerfile's mount names.
    pub id: String,
    pub dr_credential_id: CredentialId,
    /// The credential's field.
    pub key: String,
}

impl BuildOptions {
    pub fn is_absent(&self) -> bool {
        *self == Self::default()
    }

    pub fn target(&self) -> Option<&str> {
        self.target.as_deref().filter(|target| !target.is_empty())
    }

    pub fn architecture(&self) -> Result<Option<Architecture>, String> {
        let platform = self.platform.as_deref().filter(|platform| !platform.is_empty());
        platform.map(Architecture::of_platform).transpose()
    }

    pub fn secrets(&self) -> &[BuildSecret] {
        self.secrets.as_deref().unwrap_or_default()
    }

    /// Fills in what a client that does not know these options has not written back.
    pub(crate) fn inherit(&mut self, previous: Self) {
        self.build_args = self.build_args.take().or(previous.build_args);
        self.target = self.target.take().or(previous.target);
        self.platform = self.platform.take().or(previous.platform);
        self.secrets = self.secrets.take().or(previous.secrets);
    }

    pub(crate) fn check(&self, at: &Path, faults: &mut Faults) {
        let counts = [
            ("buildArgs", self.build_args.as_ref().map_or(0, BTreeMap::len), MAX_ARGUMENTS),
            ("secrets", self.secrets().len(), MAX_SECRETS),
        ];
        if let Some((field, count, limit)) = counts.iter().find(|(_, count, limit)| count > limit) {
            return faults
                .invalid(at.field(field), format!("has {count} entries; the limit is {limit}"));
        }
        for (name, value) in self.build_args.iter().flatten() {
            let at = at.field("buildArgs").field(name);
            check_name(at.clone(), name, faults);
            if value.len() > MAX_ARGUMENT_BYTES {
                faults.invalid(
                    at,
                    format!("has {} bytes; the limit is {MAX_ARGUMENT_BYTES}", value.len()),
                );
            }
        }
        if let Some(target) = self.target() {
            check_name(at.field("target"), target, faults);
        }
        if let Err(cause) = self.architecture() {
            faults.invalid(at.field("platform"), cause);
        }
        for (index, secret) in self.secrets().iter().enumerate() {
            check_name(at.field("secrets").index(index).field("id"), &secret.id, faults);
        }
        if let Some(id) = self.secrets().iter().map(|secret| &secret.id).duplicates().next() {
            faults.invalid(at.field("secrets"), format!("has the id {} twice", Quoted(id)));
        }
    }
}

fn check_name(at: Path, name: &str, faults: &mut Faults) {
    let is_name = (1..=MAX_NAME_BYTES).contains(&name.len())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
    if !is_name {
        let rule = format!("it must be up to {MAX_NAME_BYTES} letters, digits, _, - or .");
        faults.invalid(at, format!("is {}; {rule}", Quoted(name)));
    }
}
