//! The statements that write workloads, protons, reservations, scale-ups and events.

use berth_model::primitives::id::{EventId, UserId};
use itertools::Itertools;
use sqlx::types::Json;

use super::{
    RowChanges, WorkloadChange,
    proton_row::{self, ProtonRow},
    reservation_row::{self, ReservationRow, ScaleUpRow},
    workload_row::{self, WorkloadRow},
};
use crate::{Result, Transaction, new_id};

/// Triggers on reservations and scale-ups raise `version` once more, tell the scheduler, and keep the
/// usage records.
pub(super) async fn save(tx: &mut Transaction, changes: &[WorkloadChange]) -> Result<()> {
    let workloads = workload_row::changes(changes);
    let protons = proton_row::changes(changes);
    let reservations = reservation_row::changes(changes);
    update_workloads(tx, &workloads.changed).await?;
    update_protons(tx, &protons.changed).await?;
    // A proton has one reservation at most, so the old one goes before the new one comes.
    delete_reservations(tx, &reservations.removed).await?;
    update_reservations(tx, &reservations.changed).await?;
    insert(tx, &workloads.added, &protons.added, &reservations.added, changes).await?;
    save_scale_ups(tx, reservation_row::scale_up_changes(changes)).await
}

/// Inserts the new rows and the events of `changes`. It is one statement, because a create holds its
/// organization's lock through every round trip.
async fn insert(
    tx: &mut Transaction,
    workloads: &[Json<WorkloadRow>],
    protons: &[Json<ProtonRow>],
    reservations: &[Json<ReservationRow>],
    changes: &[WorkloadChange],
) -> Result<()> {
    let events = changes.iter().flat_map(|WorkloadChange { current, effects, .. }| {
        effects.events.iter().map(move |event| (current, event))
    });
    let (subjects, events): (Vec<_>, Vec<_>) = events.unzip();
    if workloads.is_empty() && protons.is_empty() && reservations.is_empty() && events.is_empty() {
        return Ok(());
    }
    // A new reservation is always pending, though a rollback gives it a claim at once.
    sqlx::query!(
        "WITH new_workloads AS (
             INSERT INTO workloads (
                 name, description, importance, scheduling, presets, parent_id, task,
                 id, organization_id, creator_id, shares, revision, generation, proton_id, status, created_at, updated_at
             )
             SELECT name, description, importance, scheduling, presets, parent_id, task,
                    id, organization_id, creator_id, shares, revision, generation, proton_id, status, created_at, updated_at
             FROM unnest((SELECT $1::jsonb[])) AS given, jsonb_populate_record(NULL::workloads, given)
         ), new_protons AS (
             INSERT INTO protons (
                 id, workload_id, artifact_id, creator_id, spec, runtime, credentials, desired, scaled_at, deployment,
                 images, diverted_percent, replica_limit, status, reason, summary, awaits_jobs, rerun_at, created_at, updated_at
             )
             SELECT id, workload_id, artifact_id, creator_id, spec, runtime, credentials, desired, scaled_at, deployment,
                    images, diverted_percent, replica_limit, status, reason, summary, awaits_jobs, rerun_at, created_at, updated_at
             FROM unnest((SELECT $2::jsonb[])) AS given, jsonb_populate_record(NULL::protons, given)
         ), new_reservations AS (
             INSERT INTO reservations (
                 id, proton_id, version, scheduling, priority, queued_at, state_since, count, queue, cluster, size, flavors,
                 claimed_count, reasons, recreates, not_before
             )
             SELECT id, proton_id, version, scheduling, priority, queued_at, state_since, count, queue, cluster, size, flavors,
                    claimed_count, reasons, recreates, not_before
             FROM unnest((SELECT $3::jsonb[])) AS given, jsonb_populate_record(NULL::reservations, given)
         )
         INSERT INTO events (id, organization_id, workload_id, type, actor_id, details)
         SELECT * FROM unnest((SELECT $4::text[]), $5::text[], $6::text[], $7::event_type[], $8::text[], $9::jsonb[])",
        workloads as _,
        protons as _,
        reservations as _,
        &events.iter().map(|_| new_id::<EventId>().to_string()).collect_vec(),
        &subjects.iter().map(|it| it.organization.as_str()).collect_vec() as &[&str],
        &subjects.iter().map(|it| it.id.as_str()).collect_vec() as &[&str],
        &events.iter().map(|it| it.kind).collect_vec() as _,
        &events.iter().map(|it| it.actor.as_ref().map(UserId::as_str)).collect_vec() as &[Option<&str>],
        &events.iter().map(|it| Json(&it.details)).collect_vec() as _,
    )
    .execute(&mut **tx)
    .await?;
    Ok(())
}

async fn update_workloads(tx: &mut Transaction, rows: &[Json<WorkloadRow>]) -> Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    sqlx::query!(
        "UPDATE workloads w
         SET name = new.name, description = new.description, importance = new.importance, scheduling = new.scheduling,
             revision = new.revision, generation = new.generation, proton_id = new.proton_id, status = new.status,
             leaving_pods = new.leaving_pods, drain = new.drain, forced_stop = new.forced_stop,
             updated_at = new.updated_at, deleted_at = new.deleted_at
         FROM unnest((SELECT $1::jsonb[])) AS given, jsonb_populate_record(NULL::workloads, given) AS new
         WHERE w.id = new.id",
        rows as _,
    )
    .execute(&mut **tx)
    .await?;
    Ok(())
}

async fn update_protons(tx: &mut Transaction, rows: &[Json<ProtonRow>]) -> Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    sqlx::query!(
        "UPDATE protons p
         SET runtime = coalesce(new.runtime, p.runtime), template = coalesce(new.template, p.template),
             replicas = coalesce(new.replicas, p.replicas),
             desired = new.desired, scaled_at = new.scaled_at, images = new.images, expires_at = new.expires_at,
             diverted_percent = new.diverted_percent, cluster = new.cluster, has_objects = new.has_objects,
             status = new.status, reason = new.reason, summary = new.summary, log_tail = new.log_tail,
             hindrance = new.hindrance, hindered_since = new.hindered_since, service_address = new.service_address,
             reached_pod = new.reached_pod, requeues = new.requeues, retries = new.retries, exit_code = new.exit_code,
             awaits_jobs = new.awaits_jobs, rerun_at = new.rerun_at, running_since = new.running_since, unready_since = new.unready_since,
             replica_limit = new.replica_limit, updated_at = new.updated_at
         FROM unnest((SELECT $1::jsonb[])) AS given, jsonb_populate_record(NULL::protons, given) AS new
         WHERE p.id = new.id",
        rows as _,
    )
    .execute(&mut **tx)
    .await?;
    Ok(())
}

async fn update_reservations(tx: &mut Transaction, rows: &[Json<ReservationRow>]) -> Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    sqlx::query!(
        "UPDATE reservations r
         SET version = new.version, scheduling = new.scheduling, priority = new.priority, queued_at = new.queued_at,
             displacers = new.displacers, state = new.state, state_since = new.state_since, count = new.count,
             slots = new.slots, queue = new.queue, cluster = new.cluster, size = new.size, flavors = new.flavors,
             claimed_count = new.claimed_count, reasons = new.reasons, recreates = new.recreates, is_retry = new.is_retry,
             not_before = new.not_before, setback = new.setback, returns = new.returns,
             outcome = new.outcome, failed_starts = new.failed_starts, provisioning = new.provisioning,
             awaited_since = new.awaited_since, handovers = new.handovers, mobility = new.mobility,
             grows_back_to = new.grows_back_to
         FROM unnest((SELECT $1::jsonb[])) AS given, jsonb_populate_record(NULL::reservations, given) AS new
         WHERE r.id = new.id",
        rows as _,
    )
    .execute(&mut **tx)
    .await?;
    Ok(())
}

async fn delete_reservations(tx: &mut Transaction, ids: &[String]) -> Result<()> {
    if !ids.is_empty() {
        sqlx::query!("DELETE FROM reservations WHERE id = ANY((SELECT $1::text[])::text[])", ids)
            .execute(&mut **tx)
            .await?;
    }
    Ok(())
}

async fn save_scale_ups(tx: &mut Transaction, rows: RowChanges<ScaleUpRow>) -> Result<()> {
    let RowChanges { mut added, changed, removed } = rows;
    if !removed.is_empty() {
        sqlx::query!("DELETE FROM scale_ups WHERE id = ANY($1)", &removed)
            .execute(&mut **tx)
            .await?;
    }
    added.extend(changed);
    if !added.is_empty() {
        sqlx::query!(
            "INSERT INTO scale_ups (id, reservation_id, version, count, claimed_count, claimed_nodes, reasons, queued_at)
             SELECT id, reservation_id, version, count, claimed_count, claimed_nodes, reasons, queued_at
             FROM unnest($1::jsonb[]) AS given, jsonb_populate_record(NULL::scale_ups, given)
             ON CONFLICT (id) DO UPDATE
             SET version = excluded.version, count = excluded.count, claimed_count = excluded.claimed_count,
                 claimed_nodes = excluded.claimed_nodes, reasons = excluded.reasons",
            &added as _,
        )
        .execute(&mut **tx)
        .await?;
    }
    Ok(())
}
