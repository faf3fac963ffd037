//! Reads what admission decides on: all of it once, and after that only what has changed.

use std::{collections::BTreeMap, num::NonZeroU32};

use berth_lifecycle::StoredReservation;
use berth_model::{
    admission::{
        ClusterFacts, ClusterUse, SchedulerInputs, SizePool,
        budget::{Budget, Policies, Survey},
        queueing::DocumentKind,
        usage::UsageSample,
    },
    cluster::ClusterName,
    primitives::{
        id::{ProtonId, ReservationId, WorkloadId},
        text::Name,
    },
};
use chrono::{DateTime, Utc};
use itertools::Itertools;
use sqlx::{PgConnection, types::Json};

use super::{LeaderTerm, node_use, unreadable, usage};
use crate::{
    Result, Store,
    clusters::unknown_objects,
    config::{budgets, documents::documents},
    db::in_batches,
    state,
};

/// Workloads per statement, so that neither its time nor its memory grows with the install.
const LOAD_BATCH: usize = 500;

/// One step of a new leader's first read.
#[derive(Debug)]
pub struct ReservationPage {
    pub reservations: Vec<StoredReservation>,
    /// Where the next page begins, or `None` after the last.
    pub last: Option<ProtonId>,
}

/// These numbers show whether the scheduler's copies are current.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Revisions {
    inputs: i64,
    node_use: i64,
    usage: Option<DateTime<Utc>>,
}

/// What has changed since the scheduler last looked, all as of one moment.
#[derive(Debug)]
pub struct SchedulerUpdate {
    /// This is by the database's clock, which all workers share.
    pub now: DateTime<Utc>,
    /// This is `None` if the inputs have not changed.
    pub inputs: Option<SchedulerInputs>,
    /// This is `None` if neither the inputs nor any node's pods have changed.
    pub node_use: Option<BTreeMap<ClusterName, ClusterUse>>,
    /// A newer sample of usage. It is `None` if `inputs` has it.
    pub usage: Option<UsageSample>,
    pub revisions: Revisions,
    /// The scheduler must drop these from its cache, unless they are also in `reservations`.
    pub outdated: Vec<ReservationId>,
    pub reservations: Vec<StoredReservation>,
}

impl Store {
    /// Drops the changes from before a new leader's first read, which will show their results anyway.
    pub async fn discard_reservation_changes(&self, term: LeaderTerm) -> Result<()> {
        in_batches(&self.pool, |limit| {
            sqlx::query!(
                "DELETE FROM reservation_changes WHERE ctid = ANY(ARRAY(SELECT ctid FROM reservation_changes LIMIT $2))
                 AND EXISTS (SELECT FROM scheduler WHERE epoch = $1)",
                term.epoch,
                limit,
            )
        })
        .await
    }

    /// The pages are from different moments, and hold no transaction open between them. Whatever changes
    /// meanwhile comes again with the next [`SchedulerUpdate`], which makes them consistent.
    pub async fn reservations_after(
        &self,
        last: Option<ProtonId>,
        limit: NonZeroU32,
        sizes: &mut SizePool,
    ) -> Result<ReservationPage> {
        let mut db = self.pool.acquire().await?;
        let rows = sqlx::query!(
            r#"SELECT proton_id AS "proton: ProtonId", (SELECT workload_id FROM protons WHERE id = proton_id) AS "workload!: WorkloadId"
               FROM reservations WHERE proton_id > $1 ORDER BY proton_id LIMIT $2"#,
            last.as_ref().map_or("", ProtonId::as_str),
            i64::from(limit.get()),
        );
        let rows = rows.fetch_all(&mut *db).await?;
        let workloads = rows.iter().map(|row| row.workload).unique().collect_vec();
        let reservations = load(&mut db, &workloads, sizes).await?;
        Ok(ReservationPage { reservations, last: rows.last().map(|row| row.proton) })
    }

    /// Reads the inputs and the nodes' use too, unless `known` shows them unchanged.
    /// Gives `None` if the term is over.
    ///
    /// A leader that loses its term during this call consumes only the changes from before that
    /// moment. The next leader begins by reading everything, so it misses nothing.
    pub async fn take_scheduler_update(
        &self,
        term: LeaderTerm,
        known: Option<Revisions>,
        sizes: &mut SizePool,
    ) -> Result<Option<SchedulerUpdate>> {
        let mut tx = self.pool.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ").await?;
        let head = sqlx::query!(
            r#"SELECT revision, now() AS "now!", (SELECT coalesce(sum(version), 0)::bigint FROM node_use_versions) AS "node_use!",
                      (SELECT max(taken_at) FROM local_queue_usage) AS usage
               FROM scheduler WHERE epoch = $1"#,
            term.epoch,
        );
        let Some(head) = head.fetch_optional(&mut *tx).await? else { return Ok(None) };
        let changes = sqlx::query!(
            r#"DELETE FROM reservation_changes c RETURNING reservation_id AS id, (
                   SELECT workload_id FROM protons WHERE id = (
                       SELECT proton_id FROM reservations
                       WHERE id = coalesce((SELECT s.reservation_id FROM scale_ups s WHERE s.id = c.reservation_id), c.reservation_id)
                   )
               ) AS "workload: WorkloadId""#,
        );
        let changes = changes.fetch_all(&mut *tx).await?;
        let workloads = changes.iter().filter_map(|change| change.workload).unique().collect_vec();
        let reservations = load(&mut tx, &workloads, sizes).await?;
        let revisions =
            Revisions { inputs: head.revision, node_use: head.node_use, usage: head.usage };
        let has_inputs = known.filter(|known| known.inputs == revisions.inputs);
        let node_use = match has_inputs.is_some_and(|known| known.node_use == revisions.node_use) {
            true => None,
            false => Some(node_use::load(&mut tx, Some(term)).await?),
        };
        let (inputs, usage) = match has_inputs {
            None => (Some(scheduler_inputs(&mut tx).await?), None),
            Some(known) if known.usage != revisions.usage => {
                (None, Some(usage::load(&mut tx).await?))
            }
            Some(_) => (None, None),
        };
        tx.commit().await?;
        let outdated = changes.into_iter().map(|change| change.id).collect();
        Ok(Some(SchedulerUpdate {
            now: head.now,
            inputs,
            node_use,
            usage,
            revisions,
            outdated,
            reservations,
        }))
    }
}

pub(super) async fn scheduler_inputs(db: &mut PgConnection) -> Result<SchedulerInputs> {
    let revision =
        sqlx::query_scalar!("SELECT revision FROM scheduler").fetch_one(&mut *db).await?;
    let clusters = sqlx::query!(
        r#"SELECT name, observed, mode, is_lost, enforcement, first_tenant,
                  unreachable_since IS NULL AND surveyed_timeline < (SELECT timeline FROM install) AS "awaits_survey!",
                  (SELECT count(*) FROM stale_copies WHERE cluster = c.name AND may_have_pods) AS "stale_copies!"
           FROM clusters c"#,
    );
    let clusters = clusters
        .map(|row| {
            (
                row.name,
                ClusterFacts {
                    state: row.observed.map(|state| state.0).filter(|_| !row.awaits_survey),
                    mode: row.mode,
                    is_lost: row.is_lost,
                    stale_copies: row.stale_copies.unsigned_abs(),
                    budgets: Default::default(),
                    enforcement: row.enforcement,
                    first_tenant: row.first_tenant,
                },
            )
        })
        .fetch_all(&mut *db)
        .await?;
    let namespaces = sqlx::query!(
        r#"SELECT organization_id, cluster, name, labels, survey, (SELECT * FROM policies_of(organization_id)) AS "documents!: Json<Policies>",
                  (SELECT o.name FROM organizations o WHERE o.id = organization_id) AS "organization!: Name" FROM namespaces
           WHERE organization_id IN (SELECT organization_id FROM documents WHERE kind <> 'Preset') OR survey IS DISTINCT FROM $1"#,
        Json(Survey::default()) as _,
    )
    .fetch_all(&mut *db)
    .await?;
    let winding_down =
        sqlx::query_scalar!("SELECT organization_id FROM wind_downs").fetch_all(&mut *db).await?;
    let budgets = budgets::load(db, budgets::Selection::All).await?;
    let mut inputs = SchedulerInputs {
        exhausted_budgets: budgets.iter().filter_map(|(budget, _)| budget.exhaustion()).collect(),
        winding_down: winding_down.into_iter().collect(),
        revision,
        config: documents(db, &DocumentKind::OF_QUEUEING).await?.into_iter().collect(),
        clusters: clusters.into_iter().collect(),
        unknown_pods: unknown_objects::pods(db).await?,
        usage: usage::load(db).await?,
        ..SchedulerInputs::default()
    };
    for row in namespaces {
        let budget = Budget::new(&row.name, row.documents.0, row.survey.map(|survey| survey.0));
        if let Some(facts) = inputs.clusters.get_mut(&row.cluster).filter(|_| !budget.is_open()) {
            facts.budgets.insert(row.organization_id, budget);
        }
        if row.cluster.is_default() {
            inputs.labels.insert(row.organization_id, row.labels.0);
            inputs.organization_names.insert(row.organization_id, row.organization);
        }
    }
    Ok(inputs)
}

pub(super) async fn load(
    db: &mut PgConnection,
    workloads: &[WorkloadId],
    sizes: &mut SizePool,
) -> Result<Vec<StoredReservation>> {
    let mut all = Vec::with_capacity(workloads.len());
    for batch in workloads.chunks(LOAD_BATCH) {
        let loaded = state::load(db, batch).await?;
        all.extend(loaded.states.iter().flat_map(|state| state.reservations(sizes)));
        let unreadable = loaded.unreadable.into_keys().collect_vec();
        all.extend(unreadable::charged_reservations(db, &unreadable, sizes).await?);
    }
    Ok(all)
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use berth_lifecycle::Command;

    use super::*;
    use crate::tests::fixtures::{TestStore, stored_spec};

    #[tokio::test]
    async fn the_first_update_corrects_what_changed_between_the_pages() {
        let test = TestStore::new().await;
        let (store, sizes) = (&test.store, &mut SizePool::default());
        let mut workloads = test.create_many(stored_spec(), 5).await;
        let term = store.try_become_leader().await.unwrap().unwrap();
        store.discard_reservation_changes(term).await.unwrap();

        let two = NonZeroU32::new(2).unwrap();
        let mut page = store.reservations_after(None, two, sizes).await.unwrap();
        let stopped = page.reservations[0].reservation.workload;
        store.apply(stopped, Command::Stop { actor: test.admin.actor() }).await.unwrap();
        workloads.retain(|id| *id != stopped);
        workloads.push(test.create(stored_spec()).await);

        let ids = |stored: StoredReservation| (stored.reservation.id, stored.reservation.workload);
        let mut cache = HashMap::new();
        while page.last.is_some() {
            cache.extend(page.reservations.into_iter().map(ids));
            page = store.reservations_after(page.last, two, sizes).await.unwrap();
        }
        let update = store.take_scheduler_update(term, None, sizes).await.unwrap().unwrap();
        assert_eq!(update.reservations.len(), 1, "only the new workload is read again");
        cache.retain(|id, _| !update.outdated.contains(id));
        cache.extend(update.reservations.into_iter().map(ids));
        workloads.sort();
        assert_eq!(cache.into_values().sorted().collect_vec(), workloads);
    }
}
