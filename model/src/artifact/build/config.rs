use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::BuildOptions;
use crate::{
    api::fault::{Faults, Path},
    artifact::source::{SourcePath, VersionRef},
    primitives::id::{EnvironmentId, EnvironmentVersionId},
};

/// How the primary container's image is built.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ImageBuildConfig {
    /// The uploaded source. It must be set before a build can start.
    pub code_ref: Option<CodeRef>,
    pub dockerfile: DockerfileConfig,
    #[serde(skip_serializing_if = "BuildOptions::is_absent")]
    pub options: BuildOptions,
}

/// The source that an image is built from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CodeRef {
    #[serde(default, rename = "type")]
    kind: CodeProvider,
    #[serde(default)]
    provider: CodeProvider,
    pub datarobot: VersionRef,
}

/// The wire format's name for the Files API.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum CodeProvider {
    #[default]
    Datarobot,
}

/// The Dockerfile to build with, or what to generate one from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct DockerfileConfig {
    #[serde(default)]
    pub source: DockerfileSource,
    /// The path of a provided Dockerfile within the source. Defaults to `./Dockerfile`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// Required for a generated Dockerfile, as are `executionEnvironmentVersionId` and
    /// `entrypoint`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub execution_environment_id: Option<EnvironmentId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub execution_environment_version_id: Option<EnvironmentVersionId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entrypoint: Option<Vec<String>>,
}

/// Whether the source has a Dockerfile or Berth writes one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum DockerfileSource {
    #[default]
    Provided,
    Generated,
}

impl Default for DockerfileConfig {
    fn default() -> Self {
        Self {
            source: DockerfileSource::Provided,
            path: Some("./Dockerfile".into()),
            execution_environment_id: None,
            execution_environment_version_id: None,
            entrypoint: None,
        }
    }
}

impl ImageBuildConfig {
    pub fn version(&self) -> Option<VersionRef> {
        self.code_ref.map(|code| code.datarobot)
    }
}

impl DockerfileConfig {
    pub fn path(&self) -> Result<SourcePath, String> {
        self.path.clone().map_or(Ok(SourcePath::dockerfile()), SourcePath::try_from)
    }

    /// Returns the execution environment of a generated Dockerfile.
    pub fn environment(&self) -> Option<(EnvironmentId, EnvironmentVersionId)> {
        self.execution_environment_id.zip(self.execution_environment_version_id)
    }

    pub(crate) fn check(&self, at: &Path, faults: &mut Faults) {
        let is_generated = self.source == DockerfileSource::Generated;
        let for_generating = [
            ("executionEnvironmentId", self.execution_environment_id.is_some()),
            ("executionEnvironmentVersionId", self.execution_environment_version_id.is_some()),
            (
                "entrypoint",
                self.entrypoint.iter().flatten().next().is_some_and(|program| !program.is_empty()),
            ),
        ];
        for (field, is_given) in for_generating {
            match (is_generated, is_given) {
                (true, false) => {
                    faults.missing(at.field(field), "is required for a generated Dockerfile")
                }
                (false, true) => {
                    faults.invalid(at.field(field), "is only allowed when source is generated")
                }
                _ => {}
            }
        }
        if let Err(cause) = self.path() {
            faults.invalid(at.field("path"), cause);
        }
    }
}
