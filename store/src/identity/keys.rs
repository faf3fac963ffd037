use berth_model::{
    id::{ApiKeyId, UserId},
    identity::{ApiKey, ApiKeyInput, IssuedApiKey},
    page::{Slice, Window},
};

use super::lock_organization;
use crate::{Error, KeyHash, PlatformAdmin, Result, Store, Transaction, new_id, routes};

const NOT_FOUND: Error = Error::NotFound("API key");

impl Store {
    pub async fn create_key(
        &self,
        admin: &PlatformAdmin,
        user: UserId,
        input: &ApiKeyInput,
    ) -> Result<IssuedApiKey> {
        let organization = self.user(admin, user).await?.organization_id;
        let mut tx = self.pool.begin().await?;
        lock_organization(&mut tx, organization).await?;
        let key = issue(&mut tx, user, input.name.as_str()).await?;
        tx.commit().await?;
        Ok(key)
    }

    pub async fn keys(
        &self,
        admin: &PlatformAdmin,
        user: UserId,
        window: Window,
    ) -> Result<Slice<ApiKey>> {
        Ok(window.cut(self.all_keys(admin, user).await?))
    }

    pub async fn key(&self, admin: &PlatformAdmin, user: UserId, id: ApiKeyId) -> Result<ApiKey> {
        self.all_keys(admin, user).await?.into_iter().find(|key| key.id == id).ok_or(NOT_FOUND)
    }

    /// When this returns, no gateway that can reach the database accepts the key.
    pub async fn revoke_key(&self, _: &PlatformAdmin, user: UserId, id: ApiKeyId) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        sqlx::query!(
            "DELETE FROM api_keys WHERE id = $1 AND user_id = $2 RETURNING id",
            id.as_str(),
            user.as_str()
        )
        .fetch_optional(&mut *tx)
        .await?
        .ok_or(NOT_FOUND)?;
        let version = routes::forget(&mut tx, id.as_str()).await?;
        tx.commit().await?;
        self.await_gateways(version).await;
        Ok(())
    }

    async fn all_keys(&self, admin: &PlatformAdmin, user: UserId) -> Result<Vec<ApiKey>> {
        self.user(admin, user).await?;
        let keys = sqlx::query_as!(
            ApiKey,
            "SELECT id, user_id, name, created_at FROM api_keys WHERE user_id = $1 ORDER BY created_at DESC, id DESC",
            user.as_str(),
        );
        Ok(keys.fetch_all(&self.pool).await?)
    }
}

pub(super) async fn issue(tx: &mut Transaction, user: UserId, name: &str) -> Result<IssuedApiKey> {
    // The prefix lets secret scanners recognize a leaked key.
    let key = format!("berth_{}", hex::encode(rand::random::<[u8; 32]>()));
    let (id, hash): (ApiKeyId, _) = (new_id(), KeyHash::of(&key));
    let api_key = sqlx::query_as!(
        ApiKey,
        "INSERT INTO api_keys (id, user_id, name, sha256) SELECT $1, id, $3, $4 FROM users WHERE id = $2
         RETURNING id, user_id, name, created_at",
        id.as_str(),
        user.as_str(),
        name,
        hash.0.as_slice(),
    )
    .fetch_optional(&mut **tx)
    .await?
    .ok_or(Error::NotFound("user"))?;
    Ok(IssuedApiKey { api_key, key })
}
