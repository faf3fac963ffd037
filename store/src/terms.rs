//! What holds for one organization when a proton is made.

use berth_model::{budget::Policies, id::OrganizationId, proton::Terms, volume::ClaimGrant};
use sqlx::{PgConnection, types::Json};

use crate::{Caller, Result, Store};

impl Store {
    pub async fn volume_claims(&self, caller: &Caller) -> Result<Vec<ClaimGrant>> {
        Ok(load(&mut *self.pool.acquire().await?, caller.organization).await?.claims)
    }
}

pub(crate) async fn load(db: &mut PgConnection, organization: OrganizationId) -> Result<Terms> {
    let terms = sqlx::query!(
        r#"SELECT o.max_burst_factor, o.allow_unbounded_burst, o.volume_claims, n.survey, policies_of(o.id) AS "documents!: Json<Policies>"
           FROM organizations o JOIN namespaces n ON n.organization_id = o.id AND n.cluster = 'default' WHERE o.id = $1"#,
        organization.as_str(),
    )
    .map(|row| Terms {
        max_burst_factor: row.max_burst_factor.map(|factor| factor.0),
        allows_unbounded_burst: row.allow_unbounded_burst,
        claims: row.volume_claims.0,
        policies: row.survey.unwrap_or_default().0.policies.with(row.documents.0),
    });
    Ok(terms.fetch_one(db).await?)
}
