//! Events in an order that a reader can resume.
//!
//! Transactions commit out of the order in which they wrote, so a cursor over `position` could pass an
//! event that is not yet visible. Sequence numbers are therefore given afterwards, to committed events
//! only, by one transaction at a time.

use berth_model::{
    event::Event,
    id::{OrganizationId, WorkloadId},
};
use itertools::Itertools;
use sqlx::PgPool;

use crate::{Caller, Error, Result, Store};

const SEQUENCE_BATCH: i64 = 5_000;
pub const EVENTS_PER_READ: usize = 200;

/// Where one reader stands.
pub(crate) struct Cursor {
    organization: OrganizationId,
    workload: Option<WorkloadId>,
    after: i64,
}

impl Store {
    /// Numbers every committed event that has no number, and gives the last number given.
    pub async fn sequence_events(&self) -> Result<i64> {
        loop {
            let state = sqlx::query!(
                r#"SELECT head, EXISTS (SELECT FROM events WHERE sequence IS NULL) AS "has_backlog!" FROM event_stream"#,
            )
            .fetch_one(&self.pool)
            .await?;
            if !state.has_backlog {
                return Ok(state.head);
            }
            let mut tx = self.pool.begin().await?;
            let head = sqlx::query_scalar!("SELECT head FROM event_stream FOR UPDATE")
                .fetch_one(&mut *tx)
                .await?;
            let new_head = sqlx::query_scalar!(
                "WITH batch AS (
                     SELECT position, row_number() OVER (ORDER BY position) AS place
                     FROM (SELECT position FROM events WHERE sequence IS NULL ORDER BY position LIMIT $2) AS oldest
                 ), numbered AS (
                     UPDATE events SET sequence = $1 + place FROM batch WHERE events.position = batch.position
                 )
                 UPDATE event_stream SET head = $1 + (SELECT count(*) FROM batch) RETURNING head",
                head,
                SEQUENCE_BATCH,
            )
            .fetch_one(&mut *tx)
            .await?;
            tx.commit().await?;
            if new_head - head < SEQUENCE_BATCH {
                return Ok(new_head);
            }
        }
    }

    /// The organizations that have events numbered after `after`.
    pub async fn organizations_with_events(&self, after: i64) -> Result<Vec<OrganizationId>> {
        let organizations = sqlx::query_scalar!(
            "SELECT DISTINCT organization_id FROM events WHERE sequence > $1",
            after,
        );
        Ok(organizations.fetch_all(&self.pool).await?)
    }

    /// Where a stream starts: after `resume` if nothing since then is lost, or else at the present.
    pub async fn open_stream(&self, resume: Option<i64>) -> Result<i64> {
        let head = self.sequence_events().await?;
        let pruned =
            sqlx::query_scalar!("SELECT pruned FROM event_stream").fetch_one(&self.pool).await?;
        match resume {
            Some(cursor) if !(pruned..=head).contains(&cursor) => Err(Error::CursorLost),
            _ => Ok(resume.unwrap_or(head)),
        }
    }

    /// The next of the caller's events, with their numbers. Fewer than [`EVENTS_PER_READ`] are the last.
    pub async fn events_after(
        &self,
        caller: &Caller,
        workload: Option<WorkloadId>,
        after: i64,
    ) -> Result<Vec<(i64, Event)>> {
        self.batches.events.ask(Cursor { organization: caller.organization, workload, after }).await
    }
}

pub(crate) async fn read_together(
    pool: PgPool,
    cursors: Vec<Cursor>,
) -> Result<Vec<Vec<(i64, Event)>>> {
    let (organizations, workloads, afters): (Vec<_>, Vec<_>, Vec<_>) = cursors
        .iter()
        .map(|at| {
            (at.organization.as_str(), at.workload.as_ref().map(WorkloadId::as_str), at.after)
        })
        .collect();
    let events = sqlx::query!(
        r#"SELECT place AS "place!", sequence AS "sequence!", id, workload_id, type AS kind, actor_id, details, created_at
           FROM unnest((SELECT $1::text[]), (SELECT $2::text[]), (SELECT $3::bigint[]))
               WITH ORDINALITY AS cursors (organization, workload, after, place)
           CROSS JOIN LATERAL (
               SELECT * FROM events
               WHERE organization_id = organization AND (workload IS NULL OR workload_id = workload) AND sequence > after
               ORDER BY sequence LIMIT (SELECT $4::bigint)
           ) AS next
           ORDER BY place, sequence"#,
        &organizations as &[&str],
        &workloads as &[Option<&str>],
        &afters,
        EVENTS_PER_READ as i64,
    )
    .map(|row| {
        let event = Event {
            id: row.id,
            workload_id: row.workload_id,
            timestamp: row.created_at,
            event_type: row.kind,
            actor_id: row.actor_id,
            details: row.details.0,
        };
        (row.place, (row.sequence, event))
    });
    let mut by_place = events.fetch_all(&pool).await?.into_iter().into_group_map();
    Ok((1..).take(cursors.len()).map(|place| by_place.remove(&place).unwrap_or_default()).collect())
}
