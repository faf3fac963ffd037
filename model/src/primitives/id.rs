//! Ids: 24 lowercase hex characters, the first eight being the creation time in Unix seconds.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use sqlx::{
    Postgres,
    error::BoxDynError,
    postgres::{PgTypeInfo, PgValueRef},
};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("must be an id of 24 lowercase hexadecimal characters")]
pub struct MalformedId;

/// The representation of every id. Each kind of id wraps it in its own type, so that kinds cannot
/// be mixed up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RawId([u8; 24]);

impl RawId {
    pub fn new(unix_seconds: u32, entropy: u64) -> Self {
        let number = u128::from(unix_seconds) << 64 | u128::from(entropy);
        let nibble = |place: usize| (number >> (4 * (23 - place))) as usize & 0xf;
        Self(std::array::from_fn(|place| b"0123456789abcdef"[nibble(place)]))
    }

    fn as_str(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or_default()
    }
}

impl FromStr for RawId {
    type Err = MalformedId;

    fn from_str(text: &str) -> Result<Self, MalformedId> {
        let digits: [u8; 24] = text.as_bytes().try_into().map_err(|_| MalformedId)?;
        let is_hex = digits.iter().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'));
        is_hex.then_some(Self(digits)).ok_or(MalformedId)
    }
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, utoipa::ToSchema)]
        #[schema(value_type = String, pattern = "^[0-9a-f]{24}$", examples("6b2e43a0c1d94f27a85e10b3"))]
        pub struct $name(RawId);

        impl $name {
            pub fn as_str(&self) -> &str {
                self.0.as_str()
            }
        }

        impl From<RawId> for $name {
            fn from(raw: RawId) -> Self {
                Self(raw)
            }
        }

        impl FromStr for $name {
            type Err = MalformedId;

            fn from_str(text: &str) -> Result<Self, MalformedId> {
                text.parse().map(Self)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(self.as_str())
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(self.as_str())
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
            }
        }

        impl sqlx::Type<Postgres> for $name {
            fn type_info() -> PgTypeInfo {
                <&str as sqlx::Type<Postgres>>::type_info()
            }
        }

        impl<'r> sqlx::Decode<'r, Postgres> for $name {
            fn decode(value: PgValueRef<'r>) -> Result<Self, BoxDynError> {
                Ok(value.as_str()?.parse()?)
            }
        }
    )*};
}

ids! {
    /// Identifies an API key. It is not the secret.
    ApiKeyId,
    /// Identifies an artifact.
    ArtifactId,
    /// Identifies an entry of the audit trail.
    AuditId,
    /// Identifies a budget.
    BudgetId,
    /// Identifies a build.
    BuildId,
    /// Identifies a catalog.
    CatalogId,
    /// Identifies a credential.
    CredentialId,
    /// Identifies one message to a webhook, through all its attempts.
    DeliveryId,
    /// Identifies a workload, an artifact or an artifact repository.
    EntityId,
    /// Identifies an execution environment.
    EnvironmentId,
    /// Identifies a version of an execution environment.
    EnvironmentVersionId,
    /// Identifies an event.
    EventId,
    /// Identifies one installation of Berth, which is one database.
    InstallId,
    /// Identifies an organization's namespace in one cluster.
    NamespaceId,
    /// Identifies an organization.
    OrganizationId,
    /// Identifies a workload, a build or an organization.
    OwnerId,
    /// Identifies a proton.
    ProtonId,
    /// Identifies a replacement.
    ReplacementId,
    /// Identifies an artifact repository.
    RepositoryId,
    /// Identifies a reservation.
    ReservationId,
    /// Identifies a schedule.
    ScheduleId,
    /// Identifies a tag.
    TagId,
    /// Identifies a version of a catalog, or a stage.
    TreeId,
    /// Identifies a webhook.
    WebhookId,
    /// Identifies a user.
    UserId,
    /// Identifies a volume.
    VolumeId,
    /// Identifies a workload.
    WorkloadId,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_starts_with_its_creation_time() {
        let id = WorkloadId::from(RawId::new(0x6b2e_43a0, 0xff));
        assert_eq!(id.as_str(), "6b2e43a000000000000000ff");
        assert_eq!(id.as_str().parse(), Ok(id));
    }

    #[test]
    fn anything_but_24_lowercase_hex_digits_is_refused() {
        for text in
            ["", "abc", "6B2E43A000000000000000FF", "6b2e43a000000000000000ff0", "éééééééééééé"]
        {
            assert_eq!(text.parse::<WorkloadId>(), Err(MalformedId), "{text}");
        }
    }
}
