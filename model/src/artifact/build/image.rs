//! Image names, and which organization owns a built image.

use serde::Deserialize;

use super::Architecture;
use crate::{
    identity::credential::Secret,
    primitives::{
        id::{BuildId, OrganizationId},
        text::Quoted,
    },
};

const FOLDER_PREFIX: &str = "berth-";

/// A registry's host with an optional path. Each organization has a folder below it.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct BuildRegistry(String);

impl TryFrom<String> for BuildRegistry {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let text = text.trim_end_matches('/');
        let mut parts = text.split('/');
        let is_host =
            |host: &str| host.contains(['.', ':']) && !host.ends_with(':') && !host.contains('@');
        let is_folder = |name: &str| {
            !name.is_empty()
                && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '.' | '_' | '-'))
        };
        match check_image(text, None).is_ok()
            && parts.next().is_some_and(is_host)
            && parts.all(is_folder)
        {
            true => Ok(Self(text.into())),
            false => Err("must look like registry.example or registry.example:5000/team"),
        }
    }
}

impl BuildRegistry {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn host(&self) -> &str {
        self.0.split('/').next().unwrap_or_default()
    }

    pub fn folder(&self, organization: OrganizationId) -> String {
        format!("{}/{FOLDER_PREFIX}{organization}", self.0)
    }

    pub fn images(&self, organization: OrganizationId) -> String {
        format!("{}/image", self.folder(organization))
    }

    /// The tag says which nodes can run the image, wherever its name is copied to.
    pub fn image(
        &self,
        organization: OrganizationId,
        build: BuildId,
        architecture: Architecture,
    ) -> String {
        format!("{}:{build}-{architecture}", self.images(organization))
    }

    pub fn sources(&self, organization: OrganizationId) -> String {
        format!("{}/source", self.folder(organization))
    }
}

/// A user and password for a registry, written as `user:password`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct RegistryLogin {
    pub user: String,
    pub password: Secret,
}

impl TryFrom<String> for RegistryLogin {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let (user, password) = text.split_once(':').ok_or("must be written user:password")?;
        Ok(Self { user: user.into(), password: Secret::new(password.into()) })
    }
}

/// Returns the organizations whose folders appear in an image's name. The host is ignored, because
/// a registry can have many names and the setting may change.
fn owners(image: &str) -> impl Iterator<Item = OrganizationId> {
    image.split('/').filter_map(|folder| folder.strip_prefix(FOLDER_PREFIX)?.parse().ok())
}

/// Whether Berth built the image, which shows in it being in an organization's folder.
pub fn is_built(image: &str) -> bool {
    owners(image).next().is_some()
}

/// Returns the architecture of an image that Berth built, if its tag has one.
pub fn architecture_of(image: &str) -> Option<Architecture> {
    let (name, _digest) = image.split_once('@').unwrap_or((image, ""));
    let (build, architecture) = name.rsplit_once(':')?.1.split_once('-')?;
    architecture.parse().ok().filter(|_| is_built(image) && build.parse::<BuildId>().is_ok())
}

/// Refuses a malformed image name, and an image built for an organization other than `user`. It
/// does not check that the image exists.
pub fn check_image(image: &str, user: Option<OrganizationId>) -> Result<(), String> {
    let is_plausible = image.len() <= 1_024
        && image.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '[')
        && !image.contains("://")
        // A node would read this as an image id, and could then run any tenant's cached image.
        && !image.starts_with("sha256:")
        && image.chars().all(|c| c.is_ascii_alphanumeric() || "._-/:@[]".contains(c));
    let shown = Quoted(image);
    if !is_plausible {
        Err(format!("is {shown}; it must look like registry.example/team/app:1.0"))
    } else if owners(image).any(|owner| Some(owner) != user) {
        Err(format!("is {shown}, which belongs to another organization"))
    } else {
        Ok(())
    }
}
