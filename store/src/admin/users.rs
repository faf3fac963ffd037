use berth_model::{
    api::{
        fault::{Faults, Path},
        page::{Slice, Window},
    },
    identity::{User, UserInput},
    observability::audit::{AuditAction, AuditSubject},
    primitives::id::{OrganizationId, UserId},
};
use serde_json::json;
use sqlx::PgConnection;

use super::organizations;
use crate::{
    Error, Result, Store, Transaction,
    access::{
        caller::{Caller, PlatformAdmin},
        idempotency::{Claim, claim},
        organization_lock::lock_organization,
    },
    outbox::{
        Outbox,
        audit::Audit,
        wakeups::{self, JobSubject},
    },
};

const NOT_FOUND: Error = Error::NotFound("user");

impl Store {
    pub async fn create_user(
        &self,
        admin: &PlatformAdmin,
        organization: OrganizationId,
        input: &UserInput,
    ) -> Result<User> {
        Faults::collect(|faults| input.username.check_not_blank(Path::of("username"), faults))?;
        let mut tx = self.pool.begin().await?;
        lock_organization(&mut tx, organization).await?;
        let id: UserId = match claim(&mut tx, &admin.0).await? {
            Claim::Replayed(id) => return load(&mut tx, id).await,
            Claim::New(id) => id,
        };
        let user = sqlx::query_as!(
            User,
            "INSERT INTO users (id, organization_id, username, role) VALUES ($1, $2, $3, $4)
             RETURNING id, organization_id, username, role, platform_admin, created_at",
            id.as_str(),
            organization.as_str(),
            input.username.as_str(),
            input.role,
        )
        .fetch_one(&mut *tx)
        .await
        .map_err(Error::conflict_if_taken(
            "The organization already has a user with this username.",
        ))?;
        audit(&mut tx, admin, AuditAction::Create, &user).await?;
        tx.commit().await?;
        Ok(user)
    }

    pub async fn user(&self, _: &PlatformAdmin, id: UserId) -> Result<User> {
        load(&mut *self.pool.acquire().await?, id).await
    }

    pub async fn users(
        &self,
        _: &PlatformAdmin,
        organization: OrganizationId,
        window: Window,
    ) -> Result<Slice<User>> {
        let mut db = self.pool.acquire().await?;
        organizations::load_one(&mut db, organization).await?;
        list(&mut db, organization, window).await
    }

    /// Lists the users of the caller's own organization, with whom its resources can be shared.
    pub async fn members(&self, caller: &Caller, window: Window) -> Result<Slice<User>> {
        list(&mut *self.connect_for(caller).await?, caller.organization, window).await
    }

    /// Also revokes the user's keys. What they created keeps running, and passes to the
    /// organization's admins.
    pub async fn delete_user(&self, admin: &PlatformAdmin, id: UserId) -> Result<()> {
        if admin.0.user == id {
            return Err(Error::Conflict("You cannot delete yourself.".into()));
        }
        let mut tx = self.pool.begin().await?;
        let user = load(&mut tx, id).await?;
        lock_organization(&mut tx, user.organization_id).await?;
        // Lock the workloads in the usual order. The foreign keys would lock them and their protons
        // in another, which could deadlock.
        let touched = sqlx::query_scalar!(
            "SELECT id FROM workloads w
             WHERE organization_id = $1 AND (creator_id = $2
                   OR EXISTS (SELECT FROM protons WHERE workload_id = w.id AND creator_id = $2)
                   OR EXISTS (SELECT FROM api_keys WHERE workload_id = w.id AND user_id = $2))
             ORDER BY id FOR NO KEY UPDATE",
            user.organization_id.as_str(),
            id.as_str(),
        )
        .fetch_all(&mut *tx)
        .await?;
        // Pods read a workload's key only when they start, so the key must outlive the user.
        sqlx::query!(
            "UPDATE api_keys SET user_id = heir.id
             FROM (SELECT id FROM users WHERE organization_id = $1 AND role = 'admin' AND id <> $2 ORDER BY id LIMIT 1) AS heir
             WHERE user_id = $2 AND workload_id IS NOT NULL",
            user.organization_id.as_str(),
            id.as_str(),
        )
        .execute(&mut *tx)
        .await?;
        sqlx::query!("DELETE FROM users WHERE id = $1", id.as_str()).execute(&mut *tx).await?;
        audit(&mut tx, admin, AuditAction::Delete, &user).await?;
        // If no admin could inherit a workload's own key, the key is gone and its Secret must be
        // removed.
        wakeups::wake(&mut tx, &touched.into_iter().map(JobSubject::Workload).collect::<Vec<_>>())
            .await?;
        Outbox::default().invalidate(id).commit_and_await_invalidation(self, tx).await
    }
}

async fn audit(
    tx: &mut Transaction,
    admin: &PlatformAdmin,
    action: AuditAction,
    user: &User,
) -> Result<()> {
    let audit = Audit::new(action, AuditSubject::User, user.id)
        .details(json!({"username": user.username, "role": user.role}));
    audit.record_in(tx, Some(user.organization_id), Some(&admin.0)).await
}

async fn load(db: &mut PgConnection, id: UserId) -> Result<User> {
    sqlx::query_as!(
        User,
        "SELECT u.id, u.organization_id, u.username, u.role, u.platform_admin, u.created_at
         FROM users u JOIN organizations o ON o.id = u.organization_id
         WHERE u.id = $1 AND o.deleted_at IS NULL",
        id.as_str(),
    )
    .fetch_optional(db)
    .await?
    .ok_or(NOT_FOUND)
}

async fn list(
    db: &mut PgConnection,
    organization: OrganizationId,
    window: Window,
) -> Result<Slice<User>> {
    let total = sqlx::query_scalar!(
        r#"SELECT count(*) AS "total!" FROM users WHERE organization_id = $1"#,
        organization.as_str(),
    )
    .fetch_one(&mut *db)
    .await?;
    let items = sqlx::query_as!(
        User,
        "SELECT id, organization_id, username, role, platform_admin, created_at
             FROM users WHERE organization_id = $1
             ORDER BY created_at DESC, id DESC OFFSET $2 LIMIT $3",
        organization.as_str(),
        i64::from(window.offset),
        i64::from(window.limit),
    )
    .fetch_all(&mut *db)
    .await?;
    Ok(Slice { items, total: total.unsigned_abs() })
}
