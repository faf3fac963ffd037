//! Who is calling, and what that lets them do.

use std::collections::HashMap;

use berth_lifecycle::Actor;
use berth_model::{
    api::revision::Revision,
    identity::{
        KeyRateLimit, KeyScope, Role,
        access::{Access, Shares},
        limits::Limits,
    },
    primitives::{
        id::{ApiKeyId, OrganizationId, UserId, WorkloadId},
        text::Name,
    },
};
use chrono::{DateTime, Utc};
use sha2::{Digest, Sha256};
use sqlx::PgPool;
use uuid::Uuid;

use crate::{
    Error, Result, Store, Transaction,
    access::{idempotency::Idempotency, key_use, organization_lock::lock_organization},
    db::fair_share::SharedConnection,
};

/// The prefix of every API key. Secret scanners use it to find a leaked key, and the gateway to
/// avoid forwarding one.
pub const KEY_PREFIX: &str = "berth_";

/// The hash of an API key, which is all that Berth stores. Keys are 256 random bits, so a fast hash
/// is enough.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct KeyHash(pub(crate) [u8; 32]);

impl KeyHash {
    pub fn of(key: &str) -> Self {
        Self(Sha256::digest(key).into())
    }
}

#[derive(Clone, Copy, Debug)]
pub enum AuthMethod {
    Key {
        id: ApiKeyId,
        /// When its user last signed in through the identity provider. A workload's own key has none, so
        /// that a service does not fail because its creator is away.
        signed_in_at: Option<DateTime<Utc>>,
        expires_at: Option<DateTime<Utc>>,
        rate_limit: Option<KeyRateLimit>,
    },
    Token {
        expires_at: DateTime<Utc>,
    },
}

/// The holder of a valid key or token, with the preconditions of their request. Only
/// [`Store::authenticate`] and [`Store::sign_in`] make one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Caller {
    pub auth_method: AuthMethod,
    pub scope: Option<KeyScope>,
    pub user: UserId,
    pub username: Name,
    pub role: Role,
    pub is_platform_admin: bool,
    /// Set if the key is a workload's own, which may read and call but change nothing.
    pub workload: Option<WorkloadId>,
    pub organization: OrganizationId,
    pub tenant: Uuid,
    /// The entitlements in Berth's own database, as of this request.
    pub limits: Limits,
    pub allows_root_images: bool,
    pub if_match: Option<String>,
    pub idempotency: Option<Idempotency>,
}

/// Why a key or a session gives no caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyRefusal {
    Unknown,
    OrganizationSuspended,
}

pub type KeyLookup = Result<Caller, KeyRefusal>;

/// Proof that the caller administers the platform.
#[derive(Clone, Debug)]
pub struct PlatformAdmin(pub(crate) Caller);

impl PlatformAdmin {
    pub fn caller(&self) -> &Caller {
        &self.0
    }
}

impl Caller {
    /// Gives the id of the caller's key, or the user's id if the caller has a token.
    pub fn holder(&self) -> &str {
        match &self.auth_method {
            AuthMethod::Key { id, .. } => id.as_str(),
            AuthMethod::Token { .. } => self.user.as_str(),
        }
    }

    pub fn key(&self) -> Option<ApiKeyId> {
        match self.auth_method {
            AuthMethod::Key { id, .. } => Some(id),
            AuthMethod::Token { .. } => None,
        }
    }

    /// Refuses a call to the API that the key's scope does not cover.
    pub fn require_scope_for_api(&self, only_reads: bool) -> Result<()> {
        let refusal = match &self.scope {
            Some(KeyScope { read_only: false, .. }) => "This key can only call its workloads.",
            Some(_) if !only_reads => "This key can only read.",
            _ => return Ok(()),
        };
        Err(Error::Forbidden(refusal.into()))
    }

    pub(crate) fn require_scope_to_invoke(&self, workload: WorkloadId) -> Result<()> {
        match self.scope.as_ref().map(|scope| &scope.invoke) {
            Some(None) => {
                Err(Error::Forbidden("This key can only read, and not call a workload.".into()))
            }
            Some(Some(allowed)) if !allowed.contains(&workload) => Err(Error::NotFound("workload")),
            _ => Ok(()),
        }
    }

    pub(crate) fn actor(&self) -> Actor {
        Actor { id: self.user, username: self.username.clone() }
    }

    pub fn into_platform_admin(self) -> Result<PlatformAdmin> {
        match self.is_platform_admin {
            true => Ok(PlatformAdmin(self)),
            false => Err(Error::Forbidden("Only a platform admin may do this.".into())),
        }
    }

    /// Gives the caller's access to something that belongs to their own organization.
    pub(crate) fn access(&self, shares: &Shares) -> Access {
        match (self.workload, self.role) {
            (Some(_), _) => shares.access_of(self.user).min(Access::Invoke),
            (None, Role::Admin) => Access::Own,
            (None, Role::Member) => shares.access_of(self.user),
        }
    }

    pub(crate) fn require_access(&self, needed: Access, what: &str, shares: &Shares) -> Result<()> {
        let role = match needed {
            _ if self.access(shares) >= needed => return Ok(()),
            Access::Own => "OWNER",
            Access::Edit => "READ_WRITE",
            Access::Invoke | Access::View => "USER",
        };
        Err(Error::Forbidden(format!(
            "This needs the role {role} on the {what}, or an organization admin."
        )))
    }

    pub(crate) fn require_admin(&self, action: &str) -> Result<()> {
        match self.role {
            Role::Admin => Ok(()),
            Role::Member => {
                Err(Error::Forbidden(format!("Only an organization admin may {action}.")))
            }
        }
    }

    pub(crate) fn require_person(&self) -> Result<()> {
        match self.workload {
            Some(_) => Err(Error::Forbidden("A workload's own key can only read and call.".into())),
            None => Ok(()),
        }
    }

    pub(crate) async fn lock_own_organization(&self, tx: &mut Transaction) -> Result<()> {
        self.require_person()?;
        match lock_organization(tx, self.organization).await?.is_suspended {
            true => Err(Error::Forbidden("The organization is suspended.".into())),
            false => Ok(()),
        }
    }

    /// Refuses if the request has an `If-Match` that does not name `current`.
    pub(crate) fn check_if_match(&self, current: Revision) -> Result<()> {
        match &self.if_match {
            Some(header) if !current.is_among(header) => Err(Error::Changed(current)),
            _ => Ok(()),
        }
    }
}

impl Store {
    pub async fn authenticate(&self, key: KeyHash) -> Result<KeyLookup> {
        let caller = self.batches.callers.read(key).await?;
        Ok(caller.inspect(|caller| self.note_call(caller.organization)))
    }

    /// Records that the organization is active, so that the slow calls of others are paced.
    pub fn note_call(&self, organization: OrganizationId) {
        self.fair_shares.pacing.note_call(organization);
    }

    /// Gives a connection for the caller's reads, once their organization has one to spare.
    pub(crate) async fn connect_for(&self, caller: &Caller) -> Result<SharedConnection> {
        self.fair_shares.connect(&self.pool, caller.organization).await
    }

    /// Begins a transaction that holds the lock of the caller's organization. Such transactions run
    /// one at a time, so whatever one counts or finds in use is still true when it commits.
    pub(crate) async fn begin_for(&self, caller: &Caller) -> Result<Transaction> {
        let _turn = self.fair_shares.changes.acquire(caller.organization).await?;
        let mut tx = self.pool.begin().await?;
        caller.lock_own_organization(&mut tx).await.map(|()| tx)
    }
}

pub(crate) async fn load_callers(pool: PgPool, keys: Vec<KeyHash>) -> Result<Vec<KeyLookup>> {
    let hashes: Vec<_> = keys.iter().map(|key| key.0.to_vec()).collect();
    let callers = sqlx::query!(
        "SELECT holder.* FROM unnest((SELECT $1::bytea[])) AS hash CROSS JOIN LATERAL (
             SELECT k.sha256, k.id AS key, k.workload_id, k.expires_at, k.scope, k.rate_limit, k.last_used_at,
                    u.id AS user, u.username, u.role, u.platform_admin,
                    u.organization_id, o.tenant_id, o.max_concurrent_workloads, o.max_workload_replicas,
                    o.allow_root_images, o.is_suspended, o.deleted_at IS NULL AS is_active,
                    CASE WHEN u.sign_in IS NOT NULL AND k.workload_id IS NULL THEN coalesce(u.vouched_at, u.created_at) END AS signed_in_at
             FROM api_keys k
             JOIN users u ON u.id = k.user_id
             JOIN organizations o ON o.id = u.organization_id
             WHERE k.sha256 = hash LIMIT 1
         ) AS holder WHERE is_active",
        &hashes,
    )
    .map(|row| {
        let caller = Caller {
            auth_method: AuthMethod::Key { id: row.key, signed_in_at: row.signed_in_at, expires_at: row.expires_at, rate_limit: row.rate_limit.map(|limit| limit.0) },
            scope: row.scope.map(|scope| scope.0),
            user: row.user,
            username: row.username,
            role: if row.workload_id.is_some() { Role::Member } else { row.role },
            is_platform_admin: row.platform_admin && row.workload_id.is_none(),
            workload: row.workload_id,
            organization: row.organization_id,
            tenant: row.tenant_id,
            limits: Limits {
                max_concurrent_workloads: row.max_concurrent_workloads,
                max_workload_replicas: row.max_workload_replicas,
            },
            allows_root_images: row.allow_root_images,
            if_match: None,
            idempotency: None,
        };
        let lookup = if row.is_suspended { Err(KeyRefusal::OrganizationSuspended) } else { Ok(caller) };
        (row.sha256, lookup, row.last_used_at)
    });
    let rows = callers.fetch_all(&pool).await?;
    let is_due = |last_used_at: &Option<_>| last_used_at.is_none_or(key_use::is_outdated);
    let used = rows
        .iter()
        .filter(|(.., at)| is_due(at))
        .filter_map(|(_, caller, _)| caller.as_ref().ok()?.key());
    key_use::record_in_background(&pool, used.collect());
    let callers: HashMap<_, _> = rows.into_iter().map(|(hash, caller, _)| (hash, caller)).collect();
    Ok(hashes
        .iter()
        .map(|hash| callers.get(hash).cloned().unwrap_or(Err(KeyRefusal::Unknown)))
        .collect())
}

pub(crate) fn new_secret() -> String {
    format!("{KEY_PREFIX}{}", hex::encode(rand::random::<[u8; 32]>()))
}
