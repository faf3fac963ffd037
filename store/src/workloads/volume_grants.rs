//! The volume claims that an organization is granted, and stopping the workloads that mount more.

use berth_lifecycle::Command;
use berth_model::{
    primitives::id::{OrganizationId, UserId},
    runtime::volume::ClaimGrant,
};
use sqlx::{PgConnection, types::Json};

use crate::{
    Result, Store, Transaction,
    access::{caller::Caller, organization_lock::lock_organization},
    outbox::Outbox,
    state::LockedWorkloads,
};

impl Store {
    pub async fn volume_claims(&self, caller: &Caller) -> Result<Vec<ClaimGrant>> {
        load(&mut *self.connect_for(caller).await?, caller.organization).await
    }

    /// Covers the grants that were withdrawn under an earlier release, which stopped nothing.
    pub async fn enforce_volume_grants(&self) -> Result<()> {
        // Postgres expects nearly every proton to match, and would otherwise look one up for each workload.
        let organizations = sqlx::query_scalar!(
            "SELECT DISTINCT w.organization_id FROM protons p, LATERAL (SELECT * FROM workloads WHERE id = p.workload_id LIMIT 1) AS w
             WHERE p.spec -> 'volumes' <> '[]' AND w.holds_slot",
        );
        for organization in organizations.fetch_all(&self.pool).await? {
            let mut tx = self.pool.begin().await?;
            lock_organization(&mut tx, organization).await?;
            enforce(&mut tx, organization, None).await?.commit(tx).await?;
        }
        Ok(())
    }
}

/// `tx` holds the organization's lock, so no new proton appears meanwhile.
pub(crate) async fn enforce(
    tx: &mut Transaction,
    organization: OrganizationId,
    admin: Option<UserId>,
) -> Result<Outbox> {
    let grants = &load(tx, organization).await?;
    let mounting = sqlx::query_scalar!(
        "SELECT DISTINCT w.id FROM workloads w JOIN protons p ON p.workload_id = w.id
         WHERE w.organization_id = $1 AND w.holds_slot AND p.spec -> 'volumes' <> '[]'",
        organization.as_str(),
    );
    let mounting = mounting.fetch_all(&mut **tx).await?;
    let mut locked = LockedWorkloads::lock(tx, &mounting).await?;
    if admin.is_some() {
        locked.require_readable()?;
    }
    locked.apply_to_all(|| Command::EnforceVolumeGrants { grants, admin })?;
    locked.save(tx).await
}

async fn load(db: &mut PgConnection, organization: OrganizationId) -> Result<Vec<ClaimGrant>> {
    let grants = sqlx::query_scalar!(
        r#"SELECT grants_of($1) AS "grants!: Json<Vec<ClaimGrant>>""#,
        organization.as_str(),
    );
    Ok(grants.fetch_one(db).await?.0)
}
