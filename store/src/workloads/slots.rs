//! Entitlement slots. They are counted by a statement that begins after the organization's lock was
//! taken, so it sees every workload that got in before, and the count holds until the commit.

use std::collections::HashMap;

use berth_model::{
    id::OrganizationId,
    limits::{LimitExceeded, Limits},
};
use itertools::Itertools;

use crate::{Caller, Result, Transaction};

#[derive(Default)]
pub(super) struct Slots(HashMap<OrganizationId, u64>);

impl Slots {
    pub fn claim(
        &mut self,
        organization: OrganizationId,
        limits: Limits,
    ) -> Result<(), LimitExceeded> {
        let used = self.0.entry(organization).or_default();
        limits.allow_another_workload(*used).map(|()| *used += 1)
    }
}

/// Only those with a limit are counted.
pub(super) async fn held(
    tx: &mut Transaction,
    organizations: Vec<(OrganizationId, Limits)>,
) -> Result<Slots> {
    let limited =
        organizations.iter().filter(|(_, limits)| limits.max_concurrent_workloads.is_some());
    let limited = limited.map(|(organization, _)| organization.as_str()).unique().collect_vec();
    if limited.is_empty() {
        return Ok(Slots::default());
    }
    let counts = sqlx::query!(
        r#"SELECT id AS "id!: OrganizationId", (SELECT count(*) FROM workloads WHERE organization_id = given.id AND holds_slot) AS "used!"
           FROM unnest((SELECT $1::text[])) AS given (id)"#,
        &limited as &[&str],
    )
    .map(|row| (row.id, row.used.unsigned_abs()));
    Ok(Slots(counts.fetch_all(&mut **tx).await?.into_iter().collect()))
}

/// Refuses unless the organization has room for one more active workload.
pub(crate) async fn claim_slot(
    tx: &mut Transaction,
    caller: &Caller,
    limits: Limits,
) -> Result<()> {
    let mut slots = held(tx, vec![(caller.organization, limits)]).await?;
    Ok(slots.claim(caller.organization, limits)?)
}
