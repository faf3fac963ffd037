use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    fault::{Fault, Faults, Path},
    id::CredentialId,
    limits::InstallLimits,
    text::Quoted,
};

/// Berth sets this variable in every container.
pub const WORKLOAD_ID_VARIABLE: &str = "WORKLOAD_ID";

/// Linux starts no program with a longer `NAME=value`.
const MAX_VARIABLE_BYTES: usize = (128 << 10) - 2;

/// Where a variable's value comes from. Only `string` can be used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum VariableSource {
    #[default]
    String,
    DrCredential,
    ApiKey,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct EnvironmentVariable {
    #[serde(default)]
    pub source: VariableSource,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// For `string`. It reaches the container as written; `$(OTHER)` is not expanded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    /// For `dr-credential`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dr_credential_id: Option<CredentialId>,
    /// For `dr-credential`: which of its secret fields.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
}

pub(super) fn check(
    at: &Path,
    variables: &[EnvironmentVariable],
    limits: InstallLimits,
    faults: &mut Faults,
) {
    let credentials: HashSet<_> =
        variables.iter().filter_map(|each| each.dr_credential_id).collect();
    let (count, limit) = (credentials.len(), limits.max_credentials_per_container);
    if count > limit as usize {
        let message = format!("uses {count} credentials; maxCredentialsPerContainer is {limit}");
        return faults.invalid(at.clone(), message);
    }
    let mut names = HashSet::new();
    for (index, variable) in variables.iter().enumerate() {
        let at = at.index(index);
        if variable.name.as_ref().is_some_and(|name| !names.insert(name)) {
            faults.invalid(at.field("name"), "is also the name of an earlier variable");
        }
        match variable.source {
            VariableSource::String => variable.check_literal(&at, faults),
            VariableSource::DrCredential => faults.push(Fault::not_found(
                at.field("drCredentialId"),
                "names no credential: Berth stores none",
            )),
            VariableSource::ApiKey => {
                faults.invalid(
                    at.field("source"),
                    "is not supported: Berth issues no keys to workloads",
                );
            }
        }
    }
}

impl EnvironmentVariable {
    fn check_literal(&self, at: &Path, faults: &mut Faults) {
        if self.dr_credential_id.is_some() || self.key.is_some() {
            faults
                .invalid(at.field("source"), "must be dr-credential to use drCredentialId or key");
        }
        let Some(name) = &self.name else { return faults.missing(at.field("name"), "is required") };
        let Some(value) = &self.value else {
            return faults.missing(at.field("value"), "is required");
        };
        let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
        if !is_name {
            let rule = "it must start with a letter or _ and go on with letters, digits, _, - or .";
            faults.invalid(at.field("name"), format!("is {}; {rule}", Quoted(name)));
        }
        if name == WORKLOAD_ID_VARIABLE {
            faults.invalid(at.field("name"), "is set by Berth, to the workload's id");
        }
        let size = name.len() + value.len();
        if size > MAX_VARIABLE_BYTES {
            let message =
                format!("takes {size} bytes with its name; the limit is {MAX_VARIABLE_BYTES}");
            faults.invalid(at.field("value"), message);
        }
    }
}
