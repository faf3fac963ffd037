//! Finds stored secrets that the keyring cannot open.

use super::KeyId;
use crate::{Result, Store};

/// A key that stored secrets were encrypted with, and that the keyring lacks.
pub struct MissingKey {
    pub id: KeyId,
    pub secret_count: i64,
}

impl Store {
    pub async fn missing_keys(&self) -> Result<Vec<MissingKey>> {
        let in_use = sqlx::query!(
            r#"SELECT substring(sealed FOR 8) AS "id!", count(*) AS "count!"
               FROM (SELECT sealed FROM credentials UNION ALL SELECT sealed FROM api_keys
                     UNION ALL SELECT sealed FROM webhooks UNION ALL SELECT sealed FROM clusters) AS secrets
               WHERE sealed IS NOT NULL GROUP BY 1 ORDER BY 1"#,
        );
        let in_use = in_use.fetch_all(&self.pool).await?.into_iter().filter_map(|row| {
            Some(MissingKey { id: KeyId(row.id.try_into().ok()?), secret_count: row.count })
        });
        Ok(in_use.filter(|key| !self.keyring.has(key.id)).collect())
    }
}
