use std::{collections::HashMap, slice};

use berth_lifecycle::ReplicaSlot;
use berth_model::{
    admission::{Admission, AdmissionState, Reason},
    api::tag::Tag,
    artifact::{ArtifactSummary, ArtifactType},
    identity::{Role, UserSummary},
    observability::diagnosis::describe_set_aside,
    primitives::{
        id::{OrganizationId, UserId, WorkloadId},
        text::Name,
    },
    runtime::job::JobProgress,
    workload::{Origin, Workload, replacement::ReplacementSummary, status::StatusSummary},
};
use itertools::Itertools;
use sqlx::{PgConnection, PgPool, types::Json};

use super::NOT_FOUND;
use crate::{
    Result, Store,
    access::{caller::Caller, creator, roles},
    workloads::{arrays, positions, statistics},
};

/// Reads of a workload with more text than this would slow the other organizations in their batch.
const MAX_BATCHED_TEXT_BYTES: usize = 8 << 10;

#[derive(Clone)]
pub(crate) struct Lookup(Caller, WorkloadId, Origin);

/// The caller, the workload's id, and the origin from which its endpoint URL is built.
pub(super) type LookupRef<'a> = (&'a Caller, &'a str, &'a Origin);

impl Store {
    pub async fn workload(
        &self,
        caller: &Caller,
        id: WorkloadId,
        origin: &Origin,
    ) -> Result<Workload> {
        let lookup = Lookup(caller.clone(), id, origin.clone());
        let (organization, large_readers) = (caller.organization, &self.fair_shares.large_readers);
        let found = match large_readers.contains(organization) {
            true => {
                read_all(&mut *self.connect_for(caller).await?, &[lookup]).await?.pop().flatten()
            }
            false => self.batches.reads.of(organization).read(lookup).await?,
        };
        let mut workload = found.ok_or(NOT_FOUND)?;
        if text_bytes(&workload) > MAX_BATCHED_TEXT_BYTES {
            large_readers.add(organization);
        }
        // This stays out of the batch, where a long queue would slow other organizations' reads.
        if positions::waits_in_queue(&workload) {
            let mut db = self.connect_for(caller).await?;
            positions::attach(&mut db, slice::from_mut(&mut workload)).await?;
        }
        Ok(workload)
    }

    /// Succeeds if the caller may see the workload.
    pub async fn ensure_workload(&self, caller: &Caller, id: WorkloadId) -> Result<()> {
        roles::ensure_visible(&mut *self.connect_for(caller).await?, caller, id).await
    }
}

fn text_bytes(workload: &Workload) -> usize {
    let tags = workload.tags.iter().flat_map(|tag| [tag.name.as_str(), tag.value.as_str()]);
    let own =
        [workload.name.as_str(), workload.description.as_str(), workload.artifact.name.as_str()];
    tags.chain(own).map(str::len).sum()
}

pub(crate) async fn load_one(
    db: &mut PgConnection,
    caller: &Caller,
    id: WorkloadId,
    origin: &Origin,
) -> Result<Workload> {
    let found = load(db, &[(caller, id.as_str(), origin)]).await?.pop().flatten();
    let mut workload = found.ok_or(NOT_FOUND)?;
    positions::attach(db, slice::from_mut(&mut workload)).await?;
    Ok(workload)
}

pub(crate) async fn read_together(
    pool: PgPool,
    lookups: Vec<Lookup>,
) -> Result<Vec<Option<Workload>>> {
    read_all(&mut *pool.acquire().await?, &lookups).await
}

async fn read_all(db: &mut PgConnection, lookups: &[Lookup]) -> Result<Vec<Option<Workload>>> {
    let wanted = lookups
        .iter()
        .map(|Lookup(caller, id, origin)| (caller, id.as_str(), origin))
        .collect_vec();
    let mut found = load(db, &wanted).await?;
    statistics::attach(db, found.iter_mut().flatten().collect()).await?;
    Ok(found)
}

/// Gives one result for each lookup, which is `None` unless its caller may see the workload. The
/// position and the statistics are left empty.
pub(super) async fn load(
    db: &mut PgConnection,
    wanted: &[LookupRef<'_>],
) -> Result<Vec<Option<Workload>>> {
    let (ids, organizations): (Vec<_>, Vec<_>) =
        wanted.iter().map(|(caller, id, _)| (*id, caller.organization.as_str())).unzip();
    let rows = sqlx::query!(
        r#"SELECT sought.place AS "place!", w.organization_id, w.id, w.name, w.description, w.importance, w.status, w.proton_id, w.created_at, w.updated_at,
                  w.shares, w.revision, w.creator_id, (SELECT username FROM users WHERE id = w.creator_id) AS "username?: Name",
                  (SELECT * FROM tags_of(w.id)) AS "tags!: Json<Vec<Tag>>",
                  p.runtime, p.reason, p.summary, p.log_tail, p.artifact_id,
                  p.retries, p.exit_code, w.scheduling, w.presets, w.host_label AS "host_label!",
                  CASE WHEN w.status = 'running' AND p.desired > 1 THEN set_aside_pods(w.id) END AS set_aside,
                  CASE WHEN a.status = 'draft' OR a.type = 'job' THEN p.expires_at END AS expires_at,
                  a.name AS artifact_name, a.type AS kind, a.status AS artifact_status, a.version, a.repository_id,
                  r.state AS "admission?", r.reasons AS "reasons?", r.setback, r.queue, r.flavors AS "flavors?",
                  (SELECT reasons FROM scale_ups WHERE reservation_id = r.id) AS "held_back: Json<Vec<Reason>>",
                  CASE WHEN p.is_autoscaled AND w.holds_slot THEN p.desired END AS desired,
                  r.cluster AS "cluster?", r.priority AS "priority?",
                  CASE WHEN r.state <> 'pending' THEN nullif(r.slots, '[]') END AS "slots: Json<Vec<ReplicaSlot>>",
                  CASE WHEN r.state = 'admitted' THEN
                      least(p.desired, (
                          SELECT sum((SELECT count FROM reservations WHERE proton_id = shared.id AND state = 'admitted'))::integer
                          FROM protons shared WHERE shared.workload_id = w.id AND shared.deployment = p.deployment
                      ))
                  END AS admitted_replicas,
                  least(p.desired, (
                      SELECT coalesce(sum(jsonb_array_length(
                          jsonb_path_query_array(replicas, '$[*].conditions[*] ? (@.type == "Ready" && @.value == true)')
                      )), 0)::integer
                      FROM (VALUES (CASE WHEN r.state = 'admitted' THEN p.replicas END), (CASE WHEN s.is_open THEN (
                          SELECT replicas FROM protons WHERE id IN (s.candidate_id, s.previous_id) AND id <> p.id AND diverted_percent > 0
                      ) END)) AS serving (replicas)
                  )) AS ready_replicas,
                  s.status AS "replacement?", s.strategy AS "strategy?", s.candidate_id AS "candidate?", s.message AS "message?"
           FROM unnest((SELECT $1::text[]), (SELECT $2::text[])) WITH ORDINALITY AS sought (id, organization, place)
           JOIN LATERAL (SELECT * FROM workloads WHERE id = sought.id LIMIT 1) AS w ON w.organization_id = sought.organization
           CROSS JOIN LATERAL (SELECT * FROM protons WHERE id = w.proton_id LIMIT 1) AS p
           CROSS JOIN LATERAL (SELECT * FROM artifacts WHERE id = p.artifact_id LIMIT 1) AS a
           LEFT JOIN reservations r ON r.proton_id = p.id
           LEFT JOIN LATERAL (
               SELECT * FROM replacements WHERE workload_id = w.id AND (cleared_at IS NULL OR cleared_at > clock_timestamp()) LIMIT 1
           ) AS s ON true
           WHERE w.deleted_at IS NULL"#,
        &ids as &[&str],
        &organizations as &[&str],
    )
    .fetch_all(&mut *db)
    .await?;

    // Most workloads are owned only by their creator, whom the first query has already loaded.
    let shared = rows
        .iter()
        .filter(|row| row.creator_id.is_none() || row.shares.owners().ne(row.creator_id));
    let shared =
        shared.map(|row| (row.organization_id, row.shares.owners().collect())).collect_vec();
    let people = people(db, &shared).await?;

    let mut rows: HashMap<_, _> = rows.into_iter().map(|row| (row.place, row)).collect();
    let workloads = (1..).zip(wanted).map(|(place, (caller, _, origin))| {
        let row = rows.remove(&place)?;
        let (creator, named) =
            (creator(row.creator_id, row.username), row.shares.owners().collect_vec());
        let owners = match &creator {
            Some(creator) if named == [creator.id] => vec![creator.clone()],
            _ => owners(&named, people.get(&row.organization_id).map_or(&[], Vec::as_slice)),
        };
        let (is_service, set_aside) =
            (row.kind != ArtifactType::Job, row.set_aside.unwrap_or_default());
        Some(Workload {
            id: row.id,
            name: row.name,
            description: row.description,
            kind: row.kind,
            importance: row.importance,
            status: row.status,
            status_details: StatusSummary {
                reason: row.reason,
                summary: row.summary + &describe_set_aside(&set_aside),
                log_tail: row.log_tail,
            },
            scheduling: row.scheduling.0,
            presets: row.presets.0,
            admission: row.admission.map(|state| {
                let is_placed = state != AdmissionState::Pending;
                let flavors = row.flavors.filter(|_| is_placed).unwrap_or_default().0;
                let eviction_reason = row.setback.map(|eviction_reason| eviction_reason.0);
                Admission {
                    state,
                    queue: row.queue,
                    flavor: flavors.main_flavor().cloned(),
                    flavors,
                    cluster: row.cluster.filter(|_| is_placed),
                    position: None,
                    priority: row.priority.unwrap_or_default(),
                    replica_count: row.admitted_replicas.map(i32::unsigned_abs),
                    nodes: row
                        .slots
                        .unwrap_or_default()
                        .0
                        .into_iter()
                        .filter_map(|slot| slot.node)
                        .collect(),
                    reasons: eviction_reason
                        .into_iter()
                        .chain(
                            [row.reasons, row.held_back]
                                .into_iter()
                                .flatten()
                                .flat_map(|reasons| reasons.0),
                        )
                        .collect(),
                }
            }),
            job: (row.kind == ArtifactType::Job).then_some(JobProgress {
                retries: row.retries.unsigned_abs(),
                exit_code: row.exit_code,
                tasks: None,
            }),
            artifact_id: row.artifact_id,
            artifact: ArtifactSummary {
                id: row.artifact_id,
                name: row.artifact_name,
                kind: row.kind,
                status: row.artifact_status,
                version: row.version,
                artifact_repository_id: row.repository_id,
            },
            proton_id: row.proton_id,
            endpoint: is_service.then(|| origin.endpoint(row.id)),
            url: origin.url(&row.host_label).filter(|_| is_service),
            runtime: row.runtime.0,
            replacement: row.replacement.zip(row.message).map(|(status, message)| {
                ReplacementSummary {
                    status: status.into(),
                    strategy: row.strategy.unwrap_or_default(),
                    candidate_proton_ids: row.candidate.into_iter().collect(),
                    message,
                }
            }),
            desired_replica_count: row.desired.map(i32::unsigned_abs),
            ready_replica_count: row.ready_replicas.map_or(0, i32::unsigned_abs),
            set_aside_replicas: set_aside,
            expires_at: row.expires_at,
            request_stats: None,
            last_response: None,
            creator,
            owners,
            permissions: caller.access(&row.shares).permissions(),
            tags: row.tags.0,
            created_at: row.created_at,
            updated_at: row.updated_at,
            revision: row.revision,
        })
    });
    let mut workloads = workloads.collect_vec();
    for workload in workloads.iter_mut().flatten() {
        if let Some((job, array)) =
            workload.job.as_mut().zip(workload.runtime.job.as_ref().and_then(|it| it.array))
        {
            job.tasks = Some(arrays::count(db, workload.id, array).await?);
        }
    }
    Ok(workloads)
}

/// Loads the admins of each organization, and the named users.
async fn people(
    db: &mut PgConnection,
    named: &[(OrganizationId, Vec<UserId>)],
) -> Result<HashMap<OrganizationId, Vec<(UserSummary, Role)>>> {
    if named.is_empty() {
        return Ok(HashMap::new());
    }
    let people = sqlx::query!(
        "SELECT organization_id, id, username, role FROM users
         WHERE organization_id = ANY($1) AND (id = ANY($2) OR role = 'admin') ORDER BY id",
        &named.iter().map(|(organization, _)| organization.as_str()).collect_vec() as &[&str],
        &named.iter().flat_map(|(_, users)| users).map(UserId::as_str).collect_vec() as &[&str],
    )
    .map(|user| {
        (user.organization_id, (UserSummary { id: user.id, username: user.username }, user.role))
    });
    Ok(people.fetch_all(db).await?.into_iter().into_group_map())
}

/// Gives the users in `named` who still exist or, if none does, the organization's admins.
fn owners(named: &[UserId], people: &[(UserSummary, Role)]) -> Vec<UserSummary> {
    let is_orphaned = !people.iter().any(|(user, _)| named.contains(&user.id));
    let owns = |(user, role): &&(UserSummary, Role)| {
        if is_orphaned { *role == Role::Admin } else { named.contains(&user.id) }
    };
    people.iter().filter(owns).map(|(user, _)| user.clone()).collect()
}
