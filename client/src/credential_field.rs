//! One field of a stored credential, as a command line names it.

use berth_model::{identity::credential::Credential, primitives::id::CredentialId};

use crate::{Api, Result, failure::Exit};

#[derive(Clone)]
pub struct CredentialField {
    /// The name under which a container or a build gets the value.
    pub alias: String,
    /// The credential's name or id.
    credential: String,
    pub key: String,
}

impl CredentialField {
    pub fn parse(given: &str) -> Result<Self, &'static str> {
        let parts =
            given.split_once('=').and_then(|(alias, rest)| Some((alias, rest.rsplit_once(':')?)));
        let (alias, (credential, key)) = parts.ok_or("it must be NAME=CREDENTIAL:FIELD")?;
        Ok(Self { alias: alias.into(), credential: credential.into(), key: key.into() })
    }

    pub async fn credential_id(&self, api: &Api) -> Result<CredentialId> {
        let (all, name) =
            (api.list::<Credential>("credentials", &[]).await?, self.credential.as_str());
        let found =
            all.iter().find(|it| [it.name.as_str(), it.credential_id.as_str()].contains(&name));
        found
            .map(|it| it.credential_id)
            .ok_or_else(|| Exit::NotFound.because(format_args!("There is no credential {name:?}.")))
    }
}
