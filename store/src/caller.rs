//! Who is calling, and what that lets them do.

use berth_model::{
    id::{ApiKeyId, OrganizationId, UserId},
    identity::{Permission, Role},
    limits::Limits,
    text::Name,
};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::{Error, Result, Store};

/// All that Berth keeps of a key. Keys are 256 random bits, so a fast hash is enough.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct KeyHash(pub(crate) [u8; 32]);

impl KeyHash {
    pub(crate) fn of(key: &str) -> Self {
        Self(Sha256::digest(key).into())
    }

    /// Reads `Bearer <key>` or `Token <key>`.
    pub fn from_authorization(header: &[u8]) -> Option<Self> {
        let (scheme, key) = str::from_utf8(header).ok()?.split_once(' ')?;
        let is_known = ["bearer", "token"].iter().any(|known| scheme.eq_ignore_ascii_case(known));
        is_known.then(|| Self::of(key.trim()))
    }
}

/// The holder of a valid key. Only [`Store::authenticate`] makes one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Caller {
    pub key: ApiKeyId,
    pub user: UserId,
    pub username: Name,
    pub role: Role,
    pub is_platform_admin: bool,
    pub organization: OrganizationId,
    pub tenant: Uuid,
    /// The entitlements in Berth's own database, as of this request.
    pub limits: Limits,
    pub allows_root_images: bool,
}

/// Proof that the caller administers the platform.
#[derive(Clone, Debug)]
pub struct PlatformAdmin(pub(crate) Caller);

impl Caller {
    pub fn into_platform_admin(self) -> Result<PlatformAdmin> {
        match self.is_platform_admin {
            true => Ok(PlatformAdmin(self)),
            false => Err(Error::Forbidden("Only a platform admin may do this.".into())),
        }
    }

    /// Whether they may change something of their organization that `creator` made.
    fn manages(&self, creator: Option<UserId>) -> bool {
        self.role == Role::Admin || creator == Some(self.user)
    }

    pub(crate) fn must_manage(&self, what: &str, creator: Option<UserId>) -> Result<()> {
        self.manages(creator).then_some(()).ok_or_else(|| {
            Error::Forbidden(format!(
                "Only the {what}'s creator or an organization admin may do this."
            ))
        })
    }

    pub(crate) fn permissions(
        &self,
        creator: Option<UserId>,
        otherwise: &[Permission],
    ) -> Vec<Permission> {
        if self.manages(creator) { vec![Permission::All] } else { otherwise.to_vec() }
    }
}

impl Store {
    pub async fn authenticate(&self, key: KeyHash) -> Result<Option<Caller>> {
        let row = sqlx::query!(
            "SELECT k.id AS key, u.id AS user, u.username, u.role, u.platform_admin, u.organization_id,
                    o.tenant_id, o.max_concurrent_workloads, o.max_workload_replicas, o.allow_root_images
             FROM api_keys k
             JOIN users u ON u.id = k.user_id
             JOIN organizations o ON o.id = u.organization_id
             WHERE k.sha256 = $1 AND o.deleted_at IS NULL",
            key.0.as_slice(),
        )
        .fetch_optional(&self.pool)
        .await?;
        Ok(row.map(|row| Caller {
            key: row.key,
            user: row.user,
            username: row.username,
            role: row.role,
            is_platform_admin: row.platform_admin,
            organization: row.organization_id,
            tenant: row.tenant_id,
            limits: Limits {
                max_concurrent_workloads: row.max_concurrent_workloads,
                max_workload_replicas: row.max_workload_replicas,
            },
            allows_root_images: row.allow_root_images,
        }))
    }
}
