//! Encrypts the stored secrets again after the encryption key has changed.

use berth_model::observability::audit::{AuditAction, AuditSubject};
use serde_json::{Value, json};

use super::kubeconfig_owner;
use crate::{Result, Store, outbox::audit::Audit};

impl Store {
    /// Encrypts with the first key every secret that another key encrypted, and returns how many
    /// there were. It can run while Berth does, and can be run again if it is interrupted.
    pub async fn reseal_secrets(&self) -> Result<usize> {
        let prefix = self.keyring.prefix()?;
        let stale = sqlx::query!(
            r#"SELECT id AS "id!", sealed AS "sealed!"
               FROM (SELECT id, sealed FROM credentials UNION ALL SELECT id, sealed FROM api_keys
                     UNION ALL SELECT id, sealed FROM webhooks UNION ALL SELECT $2 || name, sealed FROM clusters) AS secrets
               WHERE substring(sealed FOR length($1::bytea)) <> $1"#,
            prefix,
            kubeconfig_owner(""),
        )
        .fetch_all(&self.pool)
        .await?;
        for row in &stale {
            let resealed =
                self.keyring.seal(&row.id, &self.keyring.open::<Value>(&row.id, &row.sealed)?)?;
            sqlx::query!(
                "WITH credential AS (UPDATE credentials SET sealed = $3 WHERE id = $1 AND sealed = $2),
                 webhook AS (UPDATE webhooks SET sealed = $3 WHERE id = $1 AND sealed = $2),
                 cluster AS (UPDATE clusters SET sealed = $3 WHERE sealed = $2)
                 UPDATE api_keys SET sealed = $3 WHERE id = $1 AND sealed = $2",
                row.id,
                row.sealed,
                resealed,
            )
            .execute(&self.pool)
            .await?;
        }
        let mut tx = self.pool.begin().await?;
        let audit =
            Audit::new(AuditAction::Update, AuditSubject::EncryptionKey, hex::encode(prefix));
        audit.details(json!({"resealed": stale.len()})).record_in(&mut tx, None, None).await?;
        tx.commit().await?;
        Ok(stale.len())
    }
}
