//! The rules that apply to an organization's new protons: burst limits, volume claims, namespace
//! policies and priorities.

use std::collections::HashMap;

use berth_lifecycle::Priorities;
use berth_model::{
    admission::budget::Policies,
    api::revision::Revision,
    artifact::{ArtifactSpec, ArtifactType},
    primitives::id::{ArtifactId, OrganizationId},
    runtime::volume::ClaimGrant,
    workload::proton::OrganizationPolicy,
};
use chrono::{DateTime, Utc};
use itertools::Itertools;
use sqlx::{PgExecutor, types::Json};

use crate::{
    Error, Result, Transaction,
    state::{StoredClasses, priorities},
};

pub(super) struct OrganizationRules {
    pub policy: OrganizationPolicy,
    pub priorities: Priorities,
    /// The organization's revision. Any change of its grants raises it.
    pub revision: Revision,
    /// The start of the transaction that read the rules, by the database's clock.
    pub read_at: DateTime<Utc>,
}

/// An organization, and the stored artifact that its create names.
pub(crate) type RulesKey = (OrganizationId, Option<ArtifactId>);

pub(crate) struct RulesAndArtifact {
    pub(super) rules: OrganizationRules,
    /// This is `None` unless the artifact is locked and is pulled without a credential.
    pub(super) artifact: Option<(ArtifactType, ArtifactSpec)>,
}

pub(super) async fn load(tx: &mut Transaction, id: OrganizationId) -> Result<OrganizationRules> {
    let found = load_all(&mut **tx, &[(id, None)]).await?.into_values().next();
    found.map(|found| found.rules).ok_or(Error::NotFound("organization"))
}

/// The artifacts come with the rules, because a second query would slow every batch of creates.
pub(super) async fn load_all<'a>(
    db: impl PgExecutor<'a>,
    keys: &[RulesKey],
) -> Result<HashMap<RulesKey, RulesAndArtifact>> {
    let (organizations, artifacts): (Vec<_>, Vec<_>) = keys
        .iter()
        .unique()
        .map(|(id, artifact)| (id.as_str(), artifact.as_ref().map(ArtifactId::as_str)))
        .unzip();
    let rows = sqlx::query!(
        r#"SELECT o.id, o.revision, o.max_burst_factor, o.allow_unbounded_burst, o.priority_classes, n.survey,
                  grants_of(o.id) AS "volume_claims!: Json<Vec<ClaimGrant>>",
                  (SELECT * FROM policies_of(o.id)) AS "documents!: Json<Policies>",
                  (SELECT jsonb_agg(jsonb_build_array(kind, name, spec)) FROM documents
                   WHERE kind IN ('PriorityClass', 'WorkloadPriorityClass')) AS "classes: StoredClasses",
                  wanted.artifact AS "artifact: ArtifactId", a.type AS "kind?", a.spec AS "spec?", now() AS "now!"
           FROM unnest((SELECT $1::text[]), $2::text[]) AS wanted (organization, artifact)
           CROSS JOIN LATERAL (SELECT * FROM organizations WHERE id = wanted.organization LIMIT 1) AS o
           CROSS JOIN LATERAL (SELECT survey FROM namespaces WHERE organization_id = o.id AND cluster = 'default' LIMIT 1) AS n
           LEFT JOIN LATERAL (
               SELECT type, spec FROM artifacts
               WHERE id = wanted.artifact AND organization_id = o.id AND status = 'locked' AND pull_credentials = '[]' LIMIT 1
           ) AS a ON true"#,
        &organizations as &[&str],
        &artifacts as &[Option<&str>],
    );
    let found = rows.map(|row| {
        let rules = OrganizationRules {
            policy: OrganizationPolicy {
                max_burst_factor: row.max_burst_factor.map(|factor| factor.0),
                allows_unbounded_burst: row.allow_unbounded_burst,
                claims: row.volume_claims.0,
                policies: row.survey.unwrap_or_default().0.policies.with(row.documents.0),
            },
            priorities: priorities(row.classes, row.priority_classes),
            revision: row.revision,
            read_at: row.now,
        };
        let artifact = row.kind.zip(row.spec.map(|spec| spec.0));
        ((row.id, row.artifact), RulesAndArtifact { rules, artifact })
    });
    Ok(found.fetch_all(db).await?.into_iter().collect())
}
