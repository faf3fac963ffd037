//! Organizations, users and keys.

mod keys;
mod organizations;
mod users;

use berth_model::{
    audit::AuditAction,
    id::{OrganizationId, UserId},
    identity::{IssuedApiKey, UserSummary},
    text::Name,
};

pub(crate) use self::{keys::new_secret, organizations::lock_organization};
use crate::{Result, Store, new_id};

impl Store {
    /// Issues a key to the first platform admin, who is made if there is none. Whoever can reach the
    /// database may do this, so it is also the way back in after the last key is lost.
    pub async fn bootstrap(&self) -> Result<IssuedApiKey> {
        let mut tx = self.pool.begin().await?;
        // Two first runs take turns, so that the second finds what the first made.
        sqlx::query!("SELECT FROM clusters FOR NO KEY UPDATE").execute(&mut *tx).await?;
        let existing = sqlx::query!(
            "SELECT id, organization_id FROM users WHERE platform_admin ORDER BY created_at LIMIT 1"
        )
        .fetch_optional(&mut *tx)
        .await?;
        let (admin, organization) = match existing {
            Some(admin) => (admin.id, admin.organization_id),
            None => {
                let organization: OrganizationId = new_id();
                organizations::insert(&mut tx, organization, "platform", None).await?;
                let admin: UserId = new_id();
                sqlx::query!(
                    "INSERT INTO users (id, organization_id, username, role, platform_admin)
                     VALUES ($1, $2, 'admin', 'admin', true)",
                    admin.as_str(),
                    organization.as_str(),
                )
                .execute(&mut *tx)
                .await?;
                (admin, organization)
            }
        };
        let key = keys::issue(&mut tx, admin, "bootstrap").await?;
        keys::audit(AuditAction::Create, &key.api_key)
            .record_in(&mut tx, Some(organization), None)
            .await?;
        tx.commit().await?;
        Ok(key)
    }
}

/// The creator of something, from a left join on `users`.
pub(crate) fn creator(id: Option<UserId>, username: Option<Name>) -> Option<UserSummary> {
    Some(UserSummary { id: id?, username: username? })
}
