//! Reads and replaces the install's policies.

use berth_model::{
    api::{fault::Faults, revision::Revision},
    observability::audit::{AuditAction, AuditSubject},
    oversight::Policy,
};
use serde_json::json;
use sqlx::PgExecutor;

use crate::{Result, Store, access::caller::PlatformAdmin, outbox::audit::Audit};

impl Store {
    pub async fn policy<P: Policy>(&self, _: &PlatformAdmin) -> Result<P> {
        load(&self.pool).await
    }

    pub async fn put_policy<P: Policy>(&self, admin: &PlatformAdmin, policy: &P) -> Result<()> {
        Faults::collect(|faults| policy.check(faults))?;
        let mut tx = self.pool.begin().await?;
        sqlx::query!("SELECT name FROM policies WHERE name = $1 FOR UPDATE", P::NAME)
            .fetch_one(&mut *tx)
            .await?;
        admin.0.check_if_match(Revision::of_content(&load::<P>(&mut *tx).await?))?;
        sqlx::query!("UPDATE policies SET spec = $2 WHERE name = $1", P::NAME, json!(policy))
            .execute(&mut *tx)
            .await?;
        let audit =
            Audit::new(AuditAction::Update, AuditSubject::Policy, P::NAME).details(json!(policy));
        audit.record_in(&mut tx, None, Some(&admin.0)).await?;
        Ok(tx.commit().await?)
    }
}

pub(super) async fn load<P: Policy>(db: impl PgExecutor<'_>) -> Result<P> {
    let spec = sqlx::query_scalar!("SELECT spec FROM policies WHERE name = $1", P::NAME)
        .fetch_one(db)
        .await?;
    Ok(serde_json::from_value(spec).map_err(|error| sqlx::Error::Decode(error.into()))?)
}
