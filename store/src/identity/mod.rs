//! Organizations, users and keys.

mod keys;
mod organizations;
mod users;

use berth_model::{
    id::UserId,
    identity::{IssuedApiKey, UserSummary},
    text::Name,
};

pub(crate) use self::organizations::lock_organization;
use crate::{Result, Store, new_id};

impl Store {
    /// Issues a key to the first platform admin, who is made if there is none. Whoever can reach the
    /// database may do this, so it is also the way back in after the last key is lost.
    pub async fn bootstrap(&self) -> Result<IssuedApiKey> {
        let mut tx = self.pool.begin().await?;
        sqlx::query!("SELECT FROM install FOR UPDATE").execute(&mut *tx).await?;
        let existing = sqlx::query_scalar!(
            "SELECT id FROM users WHERE platform_admin ORDER BY created_at LIMIT 1"
        )
        .fetch_optional(&mut *tx)
        .await?;
        let admin = match existing {
            Some(admin) => admin,
            None => {
                let organization =
                    organizations::insert(&mut tx, "platform", Default::default(), false).await?;
                let admin: UserId = new_id();
                sqlx::query!(
                    "INSERT INTO users (id, organization_id, username, role, platform_admin)
                     VALUES ($1, $2, 'admin', 'admin', true)",
                    admin.as_str(),
                    organization.as_str(),
                )
                .execute(&mut *tx)
                .await?;
                admin
            }
        };
        let key = keys::issue(&mut tx, admin, "bootstrap").await?;
        tx.commit().await?;
        Ok(key)
    }
}

/// The creator of something, from a left join on `users`.
pub(crate) fn creator(id: Option<UserId>, username: Option<Name>) -> Option<UserSummary> {
    Some(UserSummary { id: id?, username: username? })
}
