//! The settings of builds. Logins and certificates in files are read at each use, so they can be renewed.

use std::{
    num::NonZeroU32,
    path::{Path, PathBuf},
    time::Duration,
};

use berth_cluster::{BuilderSettings, RegistrySettings};
use berth_model::{artifact::build::RegistryLogin, decode};
use url::Url;

#[derive(Clone, Debug)]
pub struct BuildSettings {
    /// What `files` hold is absent here. [`Self::current_registry`] has it.
    pub registry: Option<RegistrySettings>,
    pub files: RegistryFiles,
    /// Where workers reach the registry, if not under the name that nodes use.
    pub registry_url: Option<Url>,
    pub builder: BuilderSettings,
    pub timeout: Duration,
    /// The most builds that one organization may run at once.
    pub max_concurrent: NonZeroU32,
}

#[derive(Clone, Debug)]
pub struct RegistryFiles {
    pub push_login: Option<PathBuf>,
    pub pull_login: Option<PathBuf>,
    pub extra_ca: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
#[error("{setting} cannot be used: {cause}")]
pub struct UnusableFile {
    setting: &'static str,
    cause: String,
}

impl BuildSettings {
    pub async fn current_registry(&self) -> Result<Option<RegistrySettings>, UnusableFile> {
        let Some(mut registry) = self.registry.clone() else { return Ok(None) };
        if let Some(path) = &self.files.push_login {
            registry.push_login = read_login("buildPushLoginFile", path).await?;
        }
        if let Some(path) = &self.files.pull_login {
            registry.pull_login = read_login("buildPullLoginFile", path).await?;
        }
        if let Some(path) = &self.files.extra_ca {
            registry.extra_ca = read_directory("builderCaDirectory", path).await?;
        }
        Ok(Some(registry))
    }
}

/// An empty file means no login.
async fn read_login(
    setting: &'static str,
    path: &Path,
) -> Result<Option<RegistryLogin>, UnusableFile> {
    let text = read(setting, path).await?;
    let login =
        Some(text.trim()).filter(|text| !text.is_empty()).map(|text| text.to_owned().try_into());
    login.transpose().map_err(|rule| UnusableFile { setting, cause: format!("its text {rule}") })
}

async fn read_directory(setting: &'static str, path: &Path) -> Result<String, UnusableFile> {
    let entries =
        path.read_dir().map_err(|error| UnusableFile { setting, cause: error.to_string() })?;
    let mut texts = Vec::new();
    for file in entries.flatten().map(|entry| entry.path()).filter(|path| path.is_file()) {
        texts.push(read(setting, &file).await?);
    }
    Ok(texts.join("\n"))
}

async fn read(setting: &'static str, path: &Path) -> Result<String, UnusableFile> {
    let unusable = |cause: String| UnusableFile { setting, cause };
    let bytes = tokio::fs::read(path).await.map_err(|error| unusable(error.to_string()))?;
    Ok(decode::parse_text(&bytes).map_err(|fault| unusable(fault.to_string()))?.into())
}
