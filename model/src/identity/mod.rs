//! Organizations, their users, and the users' keys.

pub mod access;
pub mod credential;
mod key;
pub mod limits;
pub mod session;
pub mod sign_in;

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

pub use self::key::*;
use crate::{
    admission::queueing::ClassName,
    api::{
        fault::{Faults, Path},
        revision::Revision,
    },
    decode::present,
    identity::limits::{Limits, LimitsPatch},
    primitives::{
        id::{OrganizationId, UserId},
        quantity::{BurstFactor, Memory},
        text::{Name, Quoted, is_dns_label},
    },
    runtime::volume::ClaimGrant,
};

/// A tenant, with its own namespace and entitlements.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Organization {
    pub id: OrganizationId,
    pub name: Name,
    /// The Kubernetes namespace that its pods run in.
    pub namespace: String,
    /// Whether the organization uses an existing namespace that Berth does not manage.
    pub namespace_is_bound: bool,
    pub limits: Limits,
    /// Whether containers run as their image's own user, even if that is root.
    pub allow_root_images: bool,
    /// Whether its users may run commands in their containers, copy files and forward ports.
    pub allow_exec: bool,
    /// The total size of the volumes that its admins may create.
    pub max_volume_bytes: Memory,
    /// The WorkloadPriorityClasses that the organization may use. Null means all.
    pub priority_classes: Option<Vec<ClassName>>,
    /// The highest allowed ratio of a limit to its request. Null means that the install's setting
    /// applies.
    pub max_burst_factor: Option<BurstFactor>,
    /// Whether containers may burst with no limit. Null means that the install's setting applies.
    pub allow_unbounded_burst: Option<bool>,
    pub volume_claims: Vec<ClaimGrant>,
    pub suspended: bool,
    #[serde(default)]
    pub in_use: OrganizationUse,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
    #[serde(skip)]
    pub revision: Revision,
}

/// What counts against an organization's limits now.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct OrganizationUse {
    /// The workloads that count against `maxConcurrentWorkloads`.
    pub active_workloads: u64,
    /// The size of the volumes that count against `maxVolumeBytes`.
    pub volume_bytes: Memory,
}

/// A new tenant and its entitlements.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct OrganizationInput {
    /// The name, which must differ from the others by more than case and surrounding spaces.
    pub name: Name,
    #[serde(default)]
    pub limits: Limits,
    #[serde(default)]
    pub allow_root_images: bool,
    /// The default is true.
    pub allow_exec: Option<bool>,
    /// The default is 0.
    pub max_volume_bytes: Option<Memory>,
    /// The WorkloadPriorityClasses that the organization may use. Defaults to all.
    pub priority_classes: Option<Vec<ClassName>>,
    /// An existing namespace to bind the organization to permanently. By default, Berth creates
    /// one.
    pub namespace: Option<String>,
    /// The highest allowed ratio of a limit to its request. Defaults to the install's setting.
    pub max_burst_factor: Option<BurstFactor>,
    /// Whether containers may burst with no limit. Defaults to the install's setting.
    pub allow_unbounded_burst: Option<bool>,
    #[serde(default)]
    #[schema(max_items = 1000)]
    pub volume_claims: Vec<ClaimGrant>,
}

impl OrganizationInput {
    pub fn check(&self, faults: &mut Faults) {
        self.name.check_not_blank(Path::of("name"), faults);
        match self.namespace.as_deref() {
            Some(name) if !is_dns_label(name) => faults.invalid(
                Path::of("namespace"),
                format!("is {}, which is not a valid namespace name", Quoted(name)),
            ),
            Some(name) if name.starts_with("kube-") => faults.invalid(
                Path::of("namespace"),
                format!("is {name}, but the prefix kube- is reserved for Kubernetes"),
            ),
            _ => {}
        }
        ClaimGrant::check_all(&self.volume_claims, faults);
    }
}

/// A change to an organization. Omitted fields are unchanged.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct OrganizationPatch {
    pub name: Option<Name>,
    pub limits: Option<LimitsPatch>,
    /// True disables the organization's keys and stops its workloads. False enables the keys again,
    /// but restarts nothing.
    pub suspended: Option<bool>,
    /// Applies to each workload from its next start.
    pub allow_root_images: Option<bool>,
    /// Turning it off also ends the connections that are open.
    pub allow_exec: Option<bool>,
    /// Lowering it deletes no volume.
    pub max_volume_bytes: Option<Memory>,
    /// Null allows all classes. The change applies to each workload from its next start or update.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<Vec<ClassName>>)]
    pub priority_classes: Option<Option<Vec<ClassName>>>,
    /// Null restores the install's setting. Existing workloads keep their current size.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<BurstFactor>)]
    pub max_burst_factor: Option<Option<BurstFactor>>,
    /// Null restores the install's setting. Existing workloads keep their current size.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<bool>)]
    pub allow_unbounded_burst: Option<Option<bool>>,
    /// Replaces all grants. The change applies to each workload from its next start or update.
    #[schema(max_items = 1000)]
    pub volume_claims: Option<Vec<ClaimGrant>>,
}

/// Where an organization's pods run.
#[derive(Clone, Debug)]
pub struct Namespace {
    pub organization: OrganizationId,
    pub name: String,
    /// Berth did not create the namespace, and changes only its own objects in it.
    pub is_bound: bool,
}

/// A user's role. Members can read and call all of their organization's workloads, and manage their
/// own. Admins can manage all of them.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type,
)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "user_role", rename_all = "lowercase")]
#[schema(as = UserRole)]
pub enum Role {
    #[default]
    Member,
    Admin,
}

/// A member or an admin of an organization.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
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

/// A user to add.
#[derive(Debug, Deserialize, ToSchema)]
pub struct UserInput {
    /// The username, which must be unique in the organization.
    pub username: Name,
    #[serde(default)]
    pub role: Role,
}

/// A summary of a user, as shown on the resources that they created.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct UserSummary {
    pub id: UserId,
    pub username: Name,
}

/// Who the caller is and what their organization is entitled to.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct AccountInfo {
    pub uid: UserId,
    pub username: Name,
    /// The same as `username`, because Berth stores no email address.
    pub email: Name,
    /// Always empty.
    pub first_name: String,
    /// Always empty.
    pub last_name: String,
    pub org_id: OrganizationId,
    pub org_name: Name,
    pub tenant_id: Uuid,
    /// Whether the caller has `PLATFORM_ADMIN` and `ORGANIZATION_ADMIN`.
    pub permissions: BTreeMap<String, bool>,
    pub limits: Limits,
    /// The volume claims that the organization's workloads may mount.
    pub volume_claims: Vec<ClaimGrant>,
}
