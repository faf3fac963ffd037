//! Credentials: named secrets that containers get as variables, or that pull their images.

use std::{collections::BTreeMap, fmt};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Deserializer, Serialize, de};
use utoipa::{IntoParams, ToSchema};

use crate::{
    api::{
        fault::{Fault, Faults, Path},
        filter::Filter,
        revision::Revision,
    },
    artifact::build::RegistryLogin,
    decode::Ignored,
    primitives::{
        id::CredentialId,
        text::{Description, Name},
    },
};

const MAX_SECRET_BYTES: usize = 32 << 10;

/// A credential. No route ever returns its secret fields.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Credential {
    pub credential_id: CredentialId,
    pub name: Name,
    pub credential_type: CredentialType,
    pub description: Description,
    pub creation_date: DateTime<Utc>,
    #[serde(skip)]
    pub revision: Revision,
}

/// The kind of credential. `container_registry` is a Berth extension, with `server`, `user` and
/// `password` for pulling private images.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "credential_type", rename_all = "snake_case")]
pub enum CredentialType {
    ApiToken,
    Basic,
    Bearer,
    Oauth,
    S3,
    Gcp,
    Azure,
    AzureServicePrincipal,
    DatabricksAccessTokenAccount,
    SnowflakeKeyPairUserAccount,
    ContainerRegistry,
}

impl CredentialType {
    /// Returns the type's required secret fields and its optional ones.
    fn fields(self) -> (&'static [&'static str], &'static [&'static str]) {
        match self {
            Self::ApiToken => (&["apiToken"], &[]),
            Self::Basic => (&["user", "password"], &[]),
            Self::Bearer => (&["token"], &[]),
            Self::Oauth => (&["token"], &["refreshToken"]),
            Self::S3 => (&["awsAccessKeyId", "awsSecretAccessKey"], &["awsSessionToken"]),
            Self::Gcp => (&["gcpKey"], &[]),
            Self::Azure => (&["azureConnectionString"], &[]),
            Self::AzureServicePrincipal => (&["azureTenantId", "clientId", "clientSecret"], &[]),
            Self::DatabricksAccessTokenAccount => (&["databricksAccessToken"], &[]),
            Self::SnowflakeKeyPairUserAccount => (&["user", "privateKeyStr"], &["passphrase"]),
            Self::ContainerRegistry => (&["server", "user", "password"], &[]),
        }
    }

    pub fn check(self, secrets: &Secrets, faults: &mut Faults) {
        let (required, optional) = self.fields();
        let is_missing =
            |field: &&&str| secrets.get(**field).is_none_or(|secret| secret.0.is_empty());
        for field in required.iter().filter(is_missing) {
            faults.missing(Path::of(field), "is required for this credentialType");
        }
        let is_in_address = |c: char| c.is_ascii_alphanumeric() || "._-/:[]".contains(c);
        if secrets.get("server").is_some_and(|server| !server.0.chars().all(is_in_address)) {
            faults.invalid(
                Path::of("server"),
                "must be a registry's address, such as registry.example:5000",
            );
        }
        let known = [required, optional].concat();
        for field in secrets.keys().filter(|field| !known.contains(&field.as_str())) {
            faults.invalid(
                Path::of(field),
                format!("is not a field of this credentialType, which has {}", known.join(", ")),
            );
        }
    }
}

/// A secret value. On input it may also be a JSON object, such as a service account's key.
// Its `Debug` hides the value, so that it cannot reach a log.
#[derive(Clone, PartialEq, Eq, Serialize, ToSchema)]
#[schema(format = Password)]
pub struct Secret(String);

/// A credential's secret fields, by their names on the wire.
pub type Secrets = BTreeMap<String, Secret>;

impl Secret {
    pub fn new(text: String) -> Self {
        Self(text)
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<secret>")
    }
}

impl<'de> Deserialize<'de> for Secret {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = match serde_json::Value::deserialize(deserializer)? {
            serde_json::Value::String(text) => text,
            object @ serde_json::Value::Object(_) => object.to_string(),
            _ => return Err(de::Error::custom("must be a string or an object")),
        };
        match text.len() {
            size if size > MAX_SECRET_BYTES => Err(de::Error::custom(format_args!(
                "takes {size} bytes; the limit is {MAX_SECRET_BYTES}"
            ))),
            _ => Ok(Self(text)),
        }
    }
}

macro_rules! credential_input {
    ($($field:ident = $wire:literal,)*) => {
        /// A new credential, or a change to one. To create one, give `name`, `credentialType` and
        /// that type's secret fields. In a change, omitted fields are kept, and the type cannot
        /// change.
        #[derive(Debug, Deserialize, ToSchema)]
        #[serde(rename_all = "camelCase")]
        pub struct CredentialInput {
            /// The name, which must be unique in the organization.
            pub name: Option<Name>,
            pub credential_type: Option<CredentialType>,
            pub description: Option<Description>,
            #[serde(skip_serializing)]
            config_id: Option<Ignored>,
            $(#[serde(rename = $wire)] $field: Option<Secret>,)*
        }

        impl CredentialInput {
            /// Refuses the vendor's reference to a secret that is kept elsewhere, which would otherwise be dropped.
            pub fn refuse_config_id(&self) -> Result<(), Fault> {
                let message = "is not supported: Berth has no secure configurations, so give the secret fields themselves";
                self.config_id.map_or(Ok(()), |_| Err(Fault::invalid(Path::of("configId"), message)))
            }

            pub fn secrets(&self) -> Secrets {
                let fields = [$(($wire, &self.$field)),*];
                fields.into_iter().filter_map(|(name, secret)| Some((name.into(), secret.clone()?))).collect()
            }
        }
    };
}

credential_input! {
    api_token = "apiToken",
    user = "user",
    password = "password",
    token = "token",
    refresh_token = "refreshToken",
    aws_access_key_id = "awsAccessKeyId",
    aws_secret_access_key = "awsSecretAccessKey",
    aws_session_token = "awsSessionToken",
    gcp_key = "gcpKey",
    azure_connection_string = "azureConnectionString",
    azure_tenant_id = "azureTenantId",
    client_id = "clientId",
    client_secret = "clientSecret",
    databricks_access_token = "databricksAccessToken",
    private_key_str = "privateKeyStr",
    passphrase = "passphrase",
    server = "server",
}

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct CredentialFilter {
    pub types: Vec<CredentialType>,
}

/// The vendor's clients request larger pages of credentials than of other resources.
impl Filter for CredentialFilter {
    const DEFAULT_LIMIT: u32 = 100;
    const MAX_LIMIT: u32 = 1_000;
}

/// The decrypted secrets that a proton's containers need in order to start.
#[derive(Debug, Default)]
pub struct SecretMaterial {
    pub credentials: BTreeMap<CredentialId, Secrets>,
    /// The workload's own API key.
    pub token: Option<Secret>,
    /// The logins for pulling images, keyed by registry or by a folder in a registry.
    pub logins: Logins,
}

pub type Logins = BTreeMap<String, RegistryLogin>;

/// Returns the server and the login of a `container_registry` credential.
pub fn login_of(fields: &Secrets) -> Option<(String, RegistryLogin)> {
    let text = |name| fields.get(name).map(|secret| secret.expose().to_owned());
    Some((
        text("server")?,
        RegistryLogin { user: text("user")?, password: fields.get("password")?.clone() },
    ))
}
