//! Checks the queue and the priority class that a workload names.

use berth_lifecycle::Priorities;
use berth_model::{
    admission::queueing::{QueueName, Scheduling, Topology},
    api::fault::{Fault, Faults, Path},
};
use sqlx::{PgExecutor, types::Json};

use crate::{Error, Result, access::caller::Caller};

/// Refuses a queue that the organization does not have, a level that no Topology has, and a priority
/// class that does not exist or that the organization may not use.
pub(crate) async fn check_scheduling<'a>(
    db: impl PgExecutor<'a>,
    caller: &Caller,
    priorities: &Priorities,
    scheduling: &Scheduling,
    replicas: u32,
) -> Result<()> {
    Faults::collect(|faults| scheduling.check(&Path::ROOT, Some(replicas), faults))?;
    let unknown = |field, message: String| {
        Err(Fault::not_found(Path::of("scheduling").field(field), message).into())
    };
    let topology = scheduling.topology.as_deref().filter(|asked| asked.levels().next().is_some());
    if scheduling.queue.is_some() || topology.is_some() {
        let found = sqlx::query!(
            r#"SELECT EXISTS (
                   SELECT FROM documents
                   WHERE kind = 'LocalQueue' AND organization_id = $1 AND (name = $2 OR (spec ->> 'clusterQueue' = $2 AND $2 <> $3))
               ) AS "has_queue!",
               (SELECT coalesce(jsonb_agg(spec), '[]') FROM documents WHERE kind = 'Topology') AS "topologies!: Json<Vec<Topology>>""#,
            caller.organization.as_str(),
            scheduling.queue.as_deref(),
            QueueName::DEFAULT,
        );
        let found = found.fetch_one(db).await?;
        if let Some(queue) = scheduling.queue.as_ref().filter(|_| !found.has_queue) {
            return unknown("queue", format!("the organization has no queue {queue}; see /queues"));
        }
        if let Some(cause) = topology.and_then(|asked| asked.mismatch_with_all(&found.topologies)) {
            return unknown("topology", cause);
        }
    }
    match scheduling.priority_class.as_deref() {
        Some(class) if !priorities.values.contains_key(class) => unknown(
            "priorityClass",
            format!("there is no WorkloadPriorityClass or PriorityClass {class}"),
        ),
        Some(class) if !priorities.allows(class) => Err(Error::Forbidden(format!(
            "The organization's priorityClasses do not include {class}."
        ))),
        _ => Ok(()),
    }
}
