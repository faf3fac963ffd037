//! Organizations, their users, and the users' keys.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    decode::present,
    id::{ApiKeyId, OrganizationId, UserId},
    limits::{Limits, LimitsPatch},
    queueing::ClassName,
    revision::Revision,
    text::Name,
};

/// A tenant, with its own namespace and entitlements.
#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Organization {
    pub id: OrganizationId,
    pub name: Name,
    /// The Kubernetes namespace that its pods run in.
    pub namespace: String,
    pub limits: Limits,
    /// Whether its containers run as their image's own user, even root.
    pub allow_root_images: bool,
    /// The WorkloadPriorityClasses that it may use. Null means all.
    pub priority_classes: Option<Vec<ClassName>>,
    pub suspended: bool,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
    #[serde(skip)]
    pub revision: Revision,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct OrganizationInput {
    /// Unique in the install.
    pub name: Name,
    #[serde(default)]
    pub limits: Limits,
    #[serde(default)]
    pub allow_root_images: bool,
    /// The WorkloadPriorityClasses that it may use. By default, all.
    pub priority_classes: Option<Vec<ClassName>>,
}

/// What is omitted stays as it is.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct OrganizationPatch {
    pub name: Option<Name>,
    pub limits: Option<LimitsPatch>,
    /// True disables its keys and stops its workloads. False enables the keys and starts nothing.
    pub suspended: Option<bool>,
    /// Applies to each workload from its next start.
    pub allow_root_images: Option<bool>,
    /// Null allows all. It holds from each workload's next start or change.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<Vec<ClassName>>)]
    pub priority_classes: Option<Option<Vec<ClassName>>>,
}

/// Members read and call their organization's workloads and manage their own. Admins manage all.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type,
)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "user_role", rename_all = "lowercase")]
pub enum Role {
    #[default]
    Member,
    Admin,
}

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct User {
    pub id: UserId,
    pub organization_id: OrganizationId,
    pub username: Name,
    pub role: Role,
    /// Whether the user may call the `/admin` routes.
    pub platform_admin: bool,
    pub created_at: DateTime<Utc>,
}

#[derive(Debug, Deserialize, ToSchema)]
pub struct UserInput {
    /// Unique in the organization.
    pub username: Name,
    #[serde(default)]
    pub role: Role,
}

/// A user, as named on the things that they made.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct UserSummary {
    pub id: UserId,
    pub username: Name,
}

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ApiKey {
    pub id: ApiKeyId,
    pub user_id: UserId,
    pub name: Name,
    pub created_at: DateTime<Utc>,
}

/// A new key. It has no `Debug`, so that the secret cannot reach a log.
#[derive(Serialize, ToSchema)]
pub struct IssuedApiKey {
    #[serde(flatten)]
    pub api_key: ApiKey,
    /// The secret. It is shown this once; Berth keeps only its hash.
    pub key: String,
}

#[derive(Debug, Deserialize, ToSchema)]
pub struct ApiKeyInput {
    pub name: Name,
}

/// Who the caller is and what their organization is entitled to.
#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct AccountInfo {
    pub uid: UserId,
    pub username: Name,
    /// The username; Berth keeps no other address.
    pub email: Name,
    /// Always empty.
    pub first_name: String,
    /// Always empty.
    pub last_name: String,
    pub org_id: OrganizationId,
    pub tenant_id: Uuid,
    /// `PLATFORM_ADMIN` and `ORGANIZATION_ADMIN`.
    pub permissions: BTreeMap<String, bool>,
    pub limits: Limits,
}
