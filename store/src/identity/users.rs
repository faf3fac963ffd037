use berth_model::{
    id::{OrganizationId, UserId},
    identity::{User, UserInput},
    page::{Slice, Window},
};

use super::{lock_organization, organizations};
use crate::{Error, PlatformAdmin, Result, Store, new_id, routes};

const NOT_FOUND: Error = Error::NotFound("user");

impl Store {
    pub async fn create_user(
        &self,
        _: &PlatformAdmin,
        organization: OrganizationId,
        input: &UserInput,
    ) -> Result<User> {
        let mut tx = self.pool.begin().await?;
        lock_organization(&mut tx, organization).await?;
        let id: UserId = new_id();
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
        .map_err(Error::or_taken("The organization already has a user with this username."))?;
        tx.commit().await?;
        Ok(user)
    }

    pub async fn user(&self, _: &PlatformAdmin, id: UserId) -> Result<User> {
        sqlx::query_as!(
            User,
            "SELECT u.id, u.organization_id, u.username, u.role, u.platform_admin, u.created_at
             FROM users u JOIN organizations o ON o.id = u.organization_id
             WHERE u.id = $1 AND o.deleted_at IS NULL",
            id.as_str(),
        )
        .fetch_optional(&self.pool)
        .await?
        .ok_or(NOT_FOUND)
    }

    pub async fn users(
        &self,
        _: &PlatformAdmin,
        organization: OrganizationId,
        window: Window,
    ) -> Result<Slice<User>> {
        let mut db = self.pool.acquire().await?;
        organizations::load_one(&mut db, organization).await?;
        let total = sqlx::query_scalar!(
            r#"SELECT count(*) AS "total!" FROM users WHERE organization_id = $1"#,
            organization.as_str()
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

    /// Their keys end with them. What they made keeps running, and passes to the organization's admins.
    pub async fn delete_user(&self, admin: &PlatformAdmin, id: UserId) -> Result<()> {
        if admin.0.user == id {
            return Err(Error::Conflict("You cannot delete yourself.".into()));
        }
        let organization = self.user(admin, id).await?.organization_id;
        let mut tx = self.pool.begin().await?;
        lock_organization(&mut tx, organization).await?;
        // In the usual order, before the foreign keys lock them in their own.
        sqlx::query!(
            "SELECT FROM workloads WHERE organization_id = $1 AND creator_id = $2 ORDER BY id FOR NO KEY UPDATE",
            organization.as_str(),
            id.as_str(),
        )
        .execute(&mut *tx)
        .await?;
        sqlx::query!("DELETE FROM users WHERE id = $1", id.as_str()).execute(&mut *tx).await?;
        let version = routes::forget(&mut tx, id.as_str()).await?;
        tx.commit().await?;
        self.await_gateways(version).await;
        Ok(())
    }
}
