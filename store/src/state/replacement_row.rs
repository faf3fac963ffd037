//! The table `replacements`.

use berth_lifecycle::{ReplacementPhase, ReplacementState, Rollout};
use berth_model::{
    admission::{Assignment, Flavors, Grant, queueing::QueueName},
    cluster::ClusterName,
    primitives::id::{ProtonId, ReplacementId, UserId, WorkloadId},
    workload::replacement::{ReplacementConfig, ReplacementKind, ReplacementStatus, Strategy},
};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sqlx::types::Json;

use super::WorkloadChange;
use crate::{Result, Transaction};

#[derive(Serialize, Deserialize)]
pub(super) struct ReplacementRow {
    id: ReplacementId,
    workload_id: WorkloadId,
    kind: ReplacementKind,
    strategy: Strategy,
    config: ReplacementConfig,
    user_id: UserId,
    candidate_id: ProtonId,
    previous_id: ProtonId,
    was_stopped: bool,
    previous_grant: Option<StoredGrant>,
    rollout: Rollout,
    status: ReplacementStatus,
    status_since: DateTime<Utc>,
    message: String,
    switched_at: Option<DateTime<Utc>>,
    /// From this time on, it shows only in the workload's history.
    cleared_at: Option<DateTime<Utc>>,
    created_at: DateTime<Utc>,
}

#[derive(Serialize, Deserialize)]
struct StoredGrant {
    queue: Option<QueueName>,
    cluster: ClusterName,
    size: usize,
    flavors: Flavors,
    count: u32,
}

impl ReplacementRow {
    pub fn of(workload: WorkloadId, replacement: &ReplacementState) -> Self {
        let previous_grant = replacement.previous_grant.clone().map(|grant| {
            let Assignment { queue, cluster, size, flavors } = grant.assignment;
            StoredGrant { queue, cluster, size, flavors, count: grant.count }
        });
        Self {
            id: replacement.id,
            workload_id: workload,
            kind: replacement.kind,
            strategy: replacement.strategy,
            config: replacement.config.clone(),
            rollout: replacement.rollout.clone(),
            user_id: replacement.requested_by,
            candidate_id: replacement.candidate,
            previous_id: replacement.previous,
            was_stopped: replacement.was_stopped,
            previous_grant,
            status: replacement.phase.status(),
            status_since: replacement.since,
            message: replacement.message.clone(),
            switched_at: replacement.switched_at,
            cleared_at: None,
            created_at: replacement.created_at,
        }
    }

    /// Gives `None` for a replacement that has ended.
    pub fn into_state(self) -> Option<ReplacementState> {
        let previous_grant = self.previous_grant.map(|stored| {
            let StoredGrant { queue, cluster, size, flavors, count } = stored;
            Grant::unplaced(Assignment { queue, cluster, size, flavors }, count)
        });
        Some(ReplacementState {
            id: self.id,
            kind: self.kind,
            strategy: self.strategy,
            config: self.config,
            rollout: self.rollout,
            requested_by: self.user_id,
            candidate: self.candidate_id,
            previous: self.previous_id,
            was_stopped: self.was_stopped,
            previous_grant,
            phase: ReplacementPhase::of(self.status)?,
            since: self.status_since,
            message: self.message,
            switched_at: self.switched_at,
            created_at: self.created_at,
        })
    }
}

pub(super) async fn save(tx: &mut Transaction, changes: &[WorkloadChange]) -> Result<()> {
    let mut rows = Vec::new();
    for WorkloadChange { stored, current, effects } in changes {
        rows.extend(effects.ended_replacements.iter().map(|ended| {
            let row = ReplacementRow::of(current.id, &ended.replacement);
            Json(ReplacementRow { status: ended.status, cleared_at: ended.shown_until, ..row })
        }));
        let stored = stored.as_ref().and_then(|stored| stored.replacement.as_ref());
        let open = current.replacement.as_ref().filter(|open| Some(*open) != stored);
        rows.extend(open.map(|open| Json(ReplacementRow::of(current.id, open))));
    }
    if rows.is_empty() {
        return Ok(());
    }
    // A workload shows one replacement, so a new one takes the place of any that still shows.
    sqlx::query!(
        "WITH new AS (
             SELECT new.* FROM unnest($1::jsonb[]) AS given, jsonb_populate_record(NULL::replacements, given) AS new
         ), earlier AS (
             UPDATE replacements SET cleared_at = now()
             WHERE workload_id = ANY(ARRAY(SELECT workload_id FROM new)) AND id NOT IN (SELECT id FROM new)
               AND (cleared_at IS NULL OR cleared_at > now())
         )
         INSERT INTO replacements (
             id, workload_id, kind, strategy, config, user_id, candidate_id, previous_id, was_stopped, previous_grant,
             rollout, status, status_since, message, switched_at, cleared_at, created_at
         )
         SELECT id, workload_id, kind, strategy, config, user_id, candidate_id, previous_id, was_stopped, previous_grant,
                rollout, status, status_since, message, switched_at, cleared_at, created_at
         FROM new
         ON CONFLICT (id) DO UPDATE
         SET previous_grant = excluded.previous_grant, status = excluded.status, status_since = excluded.status_since,
             message = excluded.message, switched_at = excluded.switched_at, cleared_at = excluded.cleared_at,
             rollout = excluded.rollout",
        &rows as _,
    )
    .execute(&mut **tx)
    .await?;
    Ok(())
}
