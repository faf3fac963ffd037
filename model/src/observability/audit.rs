//! The audit trail. An entry is kept even after its actor, subject or organization is deleted.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    api::filter::Filter,
    primitives::id::{AuditId, OrganizationId, UserId},
};

/// One change, and who made it.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct AuditEntry {
    pub id: AuditId,
    pub timestamp: DateTime<Utc>,
    /// The organization that owns the changed resource. Null if it belongs to the install.
    pub organization_id: Option<OrganizationId>,
    /// The user who made the change. Null if Berth made it, or if it was made with a server
    /// command.
    pub actor_id: Option<UserId>,
    /// The actor's username at the time.
    pub actor_name: Option<String>,
    pub action: AuditAction,
    pub subject_type: AuditSubject,
    pub subject_id: String,
    /// The names of the changed fields, with their values if those are short and not secret.
    #[schema(value_type = Object)]
    pub details: serde_json::Value,
}

/// The kind of change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "camelCase")]
#[sqlx(type_name = "audit_action", rename_all = "snake_case")]
pub enum AuditAction {
    Create,
    Update,
    Delete,
    Start,
    Stop,
    Replace,
    CancelReplacement,
    AdvanceReplacement,
    CancelBuild,
    Promote,
    Share,
    ResetStatistics,
    ForceRelease,
    Exec,
    PortForward,
}

/// The kind of resource that was changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "camelCase")]
#[sqlx(type_name = "audit_subject", rename_all = "snake_case")]
pub enum AuditSubject {
    Organization,
    User,
    ApiKey,
    Bundle,
    Workload,
    Artifact,
    ArtifactRepository,
    Credential,
    Tag,
    EncryptionKey,
    ConfigDocument,
    Catalog,
    Build,
    ExecutionEnvironment,
    Cluster,
    Schedule,
    Volume,
    Policy,
    Webhook,
    Budget,
}

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub struct AuditFilter {
    pub organization_id: Option<OrganizationId>,
    pub actor_id: Option<UserId>,
    pub subject_type: Option<AuditSubject>,
    pub subject_id: Option<String>,
}

impl Filter for AuditFilter {}
