//! A Deployment's two Secrets: one for its variables, one for pulling its images.

use std::collections::BTreeMap;

use berth_model::{
    artifact::{EnvironmentVariable, VariableSource},
    credential::{SecretMaterial, Secrets},
    id::InstallId,
    proton::{ProtonSpec, Site},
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

/// Where in the Secret a variable's value is, unless it is plain text.
pub(super) fn key_of(variable: &EnvironmentVariable) -> Option<String> {
    match variable.source {
        VariableSource::String => None,
        VariableSource::DrCredential => {
            variable.credential().map(|(id, field)| format!("{id}.{field}"))
        }
        VariableSource::ApiKey => Some("api-key".into()),
    }
}

/// Only the fields that some variable uses leave the database.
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
    holding(entries.collect(), for_variables(install, site))
}

pub fn pull(
    install: InstallId,
    site: &Site,
    spec: &ProtonSpec,
    material: &SecretMaterial,
) -> Option<Secret> {
    let login = |fields: &Secrets| {
        let field = |name| fields.get(name).map(|secret| secret.expose());
        Some((
            field("server")?.to_owned(),
            json!({"username": field("user")?, "password": field("password")?}),
        ))
    };
    let auths: Map<_, _> = spec
        .pull_credentials
        .iter()
        .filter_map(|id| login(material.credentials.get(id)?))
        .collect();
    let entry = (!auths.is_empty())
        .then(|| (".dockerconfigjson".to_owned(), json!({"auths": auths}).to_string()));
    holding(entry.into_iter().collect(), for_pulling(install, site))
}

pub(super) fn without_data(
    install: InstallId,
    site: &Site,
    spec: &ProtonSpec,
) -> impl Iterator<Item = Secret> {
    let variables = spec.variables().find_map(key_of).map(|_| for_variables(install, site));
    variables.into_iter().chain(spec.pull_credentials.first().map(|_| for_pulling(install, site)))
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

fn holding(data: BTreeMap<String, String>, secret: Secret) -> Option<Secret> {
    let encoded = |(key, value): (String, String)| (key, ByteString(value.into_bytes()));
    (!data.is_empty())
        .then(|| Secret { data: Some(data.into_iter().map(encoded).collect()), ..secret })
}
