//! A Deployment's two Secrets: one for its variables, one for pulling its images.

use std::collections::BTreeMap;

use berth_model::{
    artifact::{EnvironmentVariable, VariableSource, build::RegistryLogin},
    identity::credential::{Logins, SecretMaterial},
    primitives::id::InstallId,
    workload::proton::{ProtonSpec, Site},
};
use k8s_openapi::{ByteString, api::core::v1::Secret};
use kube::api::ObjectMeta;
use serde_json::{Map, json};

use super::site_metadata;

pub fn variables_name(site: &Site) -> String {
    site.deployment.clone()
}

pub fn pull_name(site: &Site) -> String {
    format!("{}-pull", site.deployment)
}

/// Returns the Secret's key for a variable, or `None` if the variable is plain text.
pub(super) fn key_of(variable: &EnvironmentVariable) -> Option<String> {
    match variable.source {
        VariableSource::String => None,
        VariableSource::DrCredential => {
            variable.credential().map(|(id, field)| format!("{id}.{field}"))
        }
        VariableSource::ApiKey => Some("api-key".into()),
    }
}

/// Renders the Secret for variables. It contains only the credential fields that some variable
/// uses.
pub fn variables(
    install: InstallId,
    site: &Site,
    spec: &ProtonSpec,
    material: &SecretMaterial,
) -> Option<Secret> {
    let entries = spec.variables().filter_map(|variable| {
        let key = key_of(variable)?;
        let value = match variable.credential() {
            Some((id, field)) => material.credentials.get(&id)?.get(field)?,
            None => material.token.as_ref()?,
        };
        Some((key, value.expose().to_owned()))
    });
    with_data(entries.collect(), for_variables(install, site))
}

pub fn pull(
    install: InstallId,
    site: &Site,
    spec: &ProtonSpec,
    material: &SecretMaterial,
) -> Option<Secret> {
    let entry = spec
        .needs_pull_secret()
        .then(|| (".dockerconfigjson".to_owned(), auth_file(&material.logins)));
    with_data(entry.into_iter().collect(), for_pulling(install, site))
}

/// Renders logins in Docker's config format, which both the kubelet and skopeo read.
pub(crate) fn auth_file(logins: &Logins) -> String {
    let entry = |RegistryLogin { user, password }: &RegistryLogin| json!({"auth": ByteString(format!("{user}:{}", password.expose()).into_bytes())});
    let auths: Map<_, _> =
        logins.iter().map(|(scope, login)| (scope.clone(), entry(login))).collect();
    json!({"auths": auths}).to_string()
}

pub(super) fn without_data(
    install: InstallId,
    site: &Site,
    spec: &ProtonSpec,
) -> impl Iterator<Item = Secret> {
    let variables = spec.variables().find_map(key_of).map(|_| for_variables(install, site));
    variables.into_iter().chain(spec.needs_pull_secret().then(|| for_pulling(install, site)))
}

fn for_variables(install: InstallId, site: &Site) -> Secret {
    empty(install, site, variables_name(site), "Opaque")
}

fn for_pulling(install: InstallId, site: &Site) -> Secret {
    empty(install, site, pull_name(site), "kubernetes.io/dockerconfigjson")
}

fn empty(install: InstallId, site: &Site, name: String, kind: &str) -> Secret {
    let metadata = ObjectMeta { name: Some(name), ..site_metadata(install, site) };
    Secret { metadata, type_: Some(kind.into()), ..Default::default() }
}

pub(crate) fn with_data(data: BTreeMap<String, String>, secret: Secret) -> Option<Secret> {
    let encoded = |(key, value): (String, String)| (key, ByteString(value.into_bytes()));
    (!data.is_empty())
        .then(|| Secret { data: Some(data.into_iter().map(encoded).collect()), ..secret })
}
