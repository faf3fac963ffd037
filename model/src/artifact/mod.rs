//! Artifacts say what to run.

pub mod build;
mod container;
mod environment;
mod probe;
mod repository;
mod route;
mod security;
pub mod source;

use std::collections::HashSet;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::{IntoParams, ToSchema};

pub use self::{container::*, environment::*, probe::*, repository::*, route::*, security::*};
use crate::{
    api::{
        fault::{Fault, Faults, Path},
        revision::Revision,
        tag::Tag,
    },
    artifact::build::ImageBuildConfig,
    decode::Ignored,
    identity::{UserSummary, access::Permission, limits::InstallLimits},
    primitives::{
        id::{ArtifactId, CredentialId, OrganizationId, RepositoryId},
        text::{Description, Name},
    },
};

/// Leaves room for escaping under the 1.5 MiB that etcd allows a Kubernetes object.
const MAX_SPEC_BYTES: usize = 512 << 10;

/// The kind of program. A `job` runs to completion, and all other types are services.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type,
)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "artifact_type", rename_all = "lowercase")]
pub enum ArtifactType {
    #[default]
    Service,
    Nim,
    Agent,
    Mcp,
    /// Runs to completion, and has no port.
    Job,
}

/// A draft can be edited, and can be used by one active service at a time or by any number of jobs.
/// A locked artifact has a version number, and any number of workloads can use it.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type,
)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "artifact_status", rename_all = "lowercase")]
pub enum ArtifactStatus {
    #[default]
    Draft,
    Locked,
}

/// What to run: a draft that may change, or a locked version.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Artifact {
    pub id: ArtifactId,
    pub name: Name,
    pub description: Description,
    #[serde(rename = "type")]
    pub kind: ArtifactType,
    pub status: ArtifactStatus,
    /// The version number within the repository, starting at 1. Null for a draft.
    pub version: Option<i32>,
    pub artifact_repository_id: RepositoryId,
    pub spec: ArtifactSpec,
    pub image_pull_credential_ids: Vec<CredentialId>,
    pub creator: Option<UserSummary>,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
    pub tags: Vec<Tag>,
    pub permissions: Vec<Permission>,
    #[serde(skip)]
    pub revision: Revision,
}

/// A summary of an artifact, as shown on a workload.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ArtifactSummary {
    pub id: ArtifactId,
    pub name: Name,
    #[serde(rename = "type")]
    pub kind: ArtifactType,
    pub status: ArtifactStatus,
    pub version: Option<i32>,
    pub artifact_repository_id: RepositoryId,
}

/// A new artifact, or the full replacement of a draft.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ArtifactInput {
    pub name: Name,
    #[serde(default)]
    pub description: Description,
    #[serde(default, rename = "type")]
    pub kind: ArtifactType,
    #[serde(default)]
    pub status: ArtifactStatus,
    /// The repository to add the artifact to. Omit it to create a new repository.
    pub artifact_repository_id: Option<RepositoryId>,
    pub spec: ArtifactSpec,
    /// Credentials of type `container_registry` for pulling the images. If an overwrite omits this
    /// field, the current list is kept.
    pub image_pull_credential_ids: Option<Vec<CredentialId>>,
}

/// A change to a draft. Omitted fields are unchanged. `spec` replaces all container groups, and
/// `status: locked` cannot be undone.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ArtifactPatch {
    pub name: Option<Name>,
    pub description: Option<Description>,
    pub spec: Option<ArtifactSpec>,
    pub status: Option<ArtifactStatus>,
    pub image_pull_credential_ids: Option<Vec<CredentialId>>,
}

/// The fields in which a clone differs from the original.
#[derive(Debug, Deserialize, ToSchema)]
pub struct CloneInput {
    pub name: Name,
}

impl From<ArtifactInput> for ArtifactPatch {
    fn from(input: ArtifactInput) -> Self {
        Self {
            name: Some(input.name),
            description: Some(input.description),
            spec: Some(input.spec),
            status: Some(input.status),
            image_pull_credential_ids: input.image_pull_credential_ids,
        }
    }
}

/// An artifact's containers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ArtifactSpec {
    /// A copy of the artifact's type. Ignored on input.
    #[serde(default, rename = "type")]
    pub kind: ArtifactType,
    /// Must have exactly one group.
    pub container_groups: Vec<ContainerGroup>,
    /// For `nim` artifacts. Berth stores it for clients, but does not use it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub template_id: Option<Name>,
    /// For `agent` artifacts. Berth stores it for clients, but does not use it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub a2a_enabled: Option<bool>,
    #[serde(skip_serializing)]
    storage: Option<Ignored>,
}

/// The containers of one pod.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ContainerGroup {
    #[serde(default = "default_group_name")]
    #[schema(value_type = Name)]
    pub name: String,
    #[serde(deserialize_with = "named_containers")]
    pub containers: Vec<Container>,
}

/// Gives each unnamed container a default name, because a runtime refers to containers by name. A
/// container stays unnamed if another one already has that name.
fn named_containers<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<Container>, D::Error> {
    let mut containers = Vec::<Container>::deserialize(deserializer)?;
    let mut taken: HashSet<String> =
        containers.iter().filter_map(|each| Some(each.name.as_ref()?.as_str().into())).collect();
    for (index, container) in
        containers.iter_mut().enumerate().filter(|(_, each)| each.name.is_none())
    {
        let name = if container.primary { "primary".into() } else { format!("container-{index}") };
        container.name =
            taken.insert(name.clone()).then_some(name).and_then(|name| name.try_into().ok());
    }
    Ok(containers)
}

pub(crate) fn default_group_name() -> String {
    "default".into()
}

/// What the install and the caller's organization allow in a spec.
#[derive(Clone, Copy, Debug, Default)]
pub struct Allowances {
    pub limits: InstallLimits,
    /// The organization whose built images the spec may use.
    pub organization: Option<OrganizationId>,
    pub privilege_escalation: bool,
    pub routes: bool,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ArtifactLifetime {
    /// Delete the draft once it is `imageRetentionDays` old and no workload's history or schedule uses it. Editing or
    /// locking it makes it lasting.
    #[serde(default)]
    pub temporary: bool,
}

impl ArtifactSpec {
    /// Returns every variable with its path in the request. `at` is the artifact's path.
    pub fn variables(&self, at: &Path) -> impl Iterator<Item = (Path, &EnvironmentVariable)> {
        let containers = at.field("spec").field("containerGroups").index(0).field("containers");
        self.containers().enumerate().flat_map(move |(index, container)| {
            let at = containers.index(index).field("environmentVars");
            container
                .environment_vars
                .iter()
                .enumerate()
                .map(move |(index, variable)| (at.index(index), variable))
        })
    }

    pub fn containers(&self) -> impl Iterator<Item = &Container> {
        self.container_groups.iter().flat_map(|group| &group.containers)
    }

    /// Returns the build configuration with its path in the request. `at` is the artifact's path.
    pub fn build_config(&self, at: &Path) -> Option<(Path, &ImageBuildConfig)> {
        let containers = at.field("spec").field("containerGroups").index(0).field("containers");
        self.containers().enumerate().find_map(|(index, container)| {
            Some((
                containers.index(index).field("imageBuildConfig"),
                container.image_build_config.as_ref()?,
            ))
        })
    }

    /// The container that is built from source.
    pub fn built_container(&mut self) -> Option<&mut Container> {
        let mut containers =
            self.container_groups.iter_mut().flat_map(|group| &mut group.containers);
        containers.find(|container| container.image_build_config.is_some())
    }

    /// Carries over the image that was built for `previous`, if this spec also builds its image and
    /// does not name one. It also keeps the protocol and the build's options, which the vendor's
    /// clients do not write back.
    pub fn following(mut self, mut previous: Self) -> Self {
        let protocol = previous.containers().find_map(|container| container.protocol);
        let containers = self.container_groups.iter_mut().flat_map(|group| &mut group.containers);
        for container in containers.filter(|container| container.port.is_some()) {
            container.protocol = container.protocol.or(protocol);
        }
        if let Some((next, previous)) = self.built_container().zip(previous.built_container()) {
            if next.awaits_build() && !previous.awaits_build() {
                next.image_uri.clone_from(&previous.image_uri);
            }
            let configs = next.image_build_config.as_mut().zip(previous.image_build_config.take());
            if let Some((next, previous)) = configs {
                next.options.inherit(previous.options);
            }
        }
        self
    }

    /// Refuses to lock an artifact whose image is not built yet, because a locked artifact cannot
    /// be built.
    pub fn check_lockable(&self) -> Result<(), Fault> {
        let is_unfinished = |container: &Container| {
            container.awaits_build()
                || container
                    .image_build_config
                    .as_ref()
                    .is_some_and(|config| config.code_ref.is_none())
        };
        match self.containers().any(is_unfinished) {
            true => Err(Fault::invalid(
                Path::of("status"),
                "cannot be locked before it has a codeRef and a build that is COMPLETED",
            )),
            false => Ok(()),
        }
    }

    /// Validates the spec. `at` is the artifact's path in the request.
    pub fn check(
        &self,
        kind: ArtifactType,
        at: &Path,
        allowances: Allowances,
        faults: &mut Faults,
    ) {
        let at = at.field("spec");
        if self.storage.is_some() {
            faults.invalid(at.field("storage"), "is not supported: Berth provisions no volumes. Mount a granted claim with the runtime's volumes instead");
        }
        match self.container_groups.as_slice() {
            [group] => group.check(kind, &at.field("containerGroups").index(0), allowances, faults),
            groups => faults.invalid(
                at.field("containerGroups"),
                format!("has {} groups; it must have exactly one", groups.len()),
            ),
        }
        let size = serde_json::to_vec(self).map_or(0, |json| json.len());
        if size > MAX_SPEC_BYTES {
            faults.invalid(at, format!("takes {size} bytes; the limit is {MAX_SPEC_BYTES}"));
        }
    }
}

impl ContainerGroup {
    fn check(&self, kind: ArtifactType, at: &Path, allowances: Allowances, faults: &mut Faults) {
        if let Err(cause) = Name::try_from(self.name.clone()) {
            faults.invalid(at.field("name"), cause);
        }
        let at = at.field("containers");
        let (count, limit) = (self.containers.len(), allowances.limits.max_containers_per_group);
        if count > limit as usize {
            return faults
                .invalid(at, format!("has {count} containers; maxContainersPerGroup is {limit}"));
        }
        let primaries = self.containers.iter().filter(|container| container.primary).count();
        if primaries != 1 {
            let message =
                format!("has {primaries} containers with primary: true; it must have exactly one");
            faults.invalid(at.clone(), message);
        }
        let mut names = HashSet::new();
        for (index, container) in self.containers.iter().enumerate() {
            let at = at.index(index);
            if container.name.as_ref().is_some_and(|name| !names.insert(name.as_str())) {
                faults.invalid(at.field("name"), "is also the name of an earlier container");
            }
            container.check(kind, &at, allowances, faults);
        }
    }
}

#[cfg(test)]
mod tests;
