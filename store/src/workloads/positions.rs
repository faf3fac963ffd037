//! The positions of waiting workloads in their queues.

use std::collections::HashMap;

use berth_model::{admission::AdmissionState, primitives::id::ProtonId, workload::Workload};
use itertools::Itertools;
use sqlx::PgConnection;

use crate::Result;

pub(super) fn waits_in_queue(workload: &Workload) -> bool {
    let admission = workload.admission.as_ref();
    admission.is_some_and(|it| it.state == AdmissionState::Pending && it.queue.is_some())
}

/// Fills in each workload's `admission.position`.
pub(super) async fn attach(db: &mut PgConnection, workloads: &mut [Workload]) -> Result<()> {
    let waiting = workloads.iter().filter(|each| waits_in_queue(each)).map(|each| each.proton_id);
    let positions = load(db, &waiting.collect_vec()).await?;
    for workload in workloads.iter_mut().filter(|each| waits_in_queue(each)) {
        if let Some(admission) = &mut workload.admission {
            admission.position = positions.get(&workload.proton_id).copied();
        }
    }
    Ok(())
}

/// Counts the gaps between these protons, so each queue is read once, as far as the last of them. Those that
/// wait in no queue are left out. A queue that is ordered by usage is read whole.
pub(crate) async fn load(
    db: &mut PgConnection,
    protons: &[ProtonId],
) -> Result<HashMap<ProtonId, u64>> {
    if protons.is_empty() {
        return Ok(HashMap::new());
    }
    let positions = sqlx::query!(
        r#"WITH sought AS (
               SELECT r.proton_id, r.queue, -r.priority::bigint AS rank, r.queued_at, r.id,
                      (SELECT true FROM local_queue_usage WHERE queue = r.queue LIMIT 1) IS NOT NULL AS is_by_usage
               FROM unnest((SELECT $1::text[])) AS given (proton),
               LATERAL (SELECT * FROM reservations WHERE proton_id = given.proton LIMIT 1) AS r
               WHERE r.state = 'pending' AND r.queue IS NOT NULL
           ), gaps AS (
               SELECT *, coalesce(lag(rank) OVER line, -1::bigint << 32) AS rank_ahead,
                      coalesce(lag(queued_at) OVER line, '-infinity') AS time_ahead, coalesce(lag(id) OVER line, '') AS id_ahead
               FROM sought WHERE NOT is_by_usage WINDOW line AS (PARTITION BY queue ORDER BY rank, queued_at, id)
           )
           SELECT proton_id AS "proton!: ProtonId", (sum((
               SELECT count(*) FROM reservations WHERE state = 'pending' AND queue = gap.queue
                 AND (-priority::bigint, queued_at, id) > (rank_ahead, time_ahead, id_ahead)
                 AND (-priority::bigint, queued_at, id) <= (gap.rank, gap.queued_at, gap.id)
           )) OVER (PARTITION BY queue ORDER BY rank, queued_at, id))::bigint AS "position!" FROM gaps AS gap
           UNION ALL SELECT line.proton_id, line.position
           FROM (SELECT DISTINCT queue FROM sought WHERE is_by_usage) AS queues, line_by_usage(queue) AS line
           WHERE line.proton_id = ANY($1)"#,
        &protons.iter().map(ProtonId::as_str).collect_vec() as &[&str],
    );
    let positions = positions.map(|row| (row.proton, row.position.unsigned_abs()));
    Ok(positions.fetch_all(db).await?.into_iter().collect())
}
