//! Commits the scheduler's decisions, many to a transaction.

use std::{collections::HashSet, time::Duration};

use berth_model::{
    admission::{Assignment, Decision, Grant, Reason, ReasonCode, Reservation, Victim, waiting},
    event::EventType,
    id::{ReservationId, WorkloadId},
    proton::{ProtonSpec, Site, Size},
    status::{Verdict, WorkloadStatus},
};
use itertools::Itertools;
use serde_json::json;
use sqlx::types::Json;

use super::{Filed, Term, waits};
use crate::{
    Error, Result, Store, Subject, Transaction, clusters,
    events::NewEvent,
    evictions::{self, Eviction, evict},
    protons::set_status,
    replacements,
    reservations::raise_generation,
    routes, scale_ups, wakeups, workloads,
};

pub struct Ruling<'a> {
    pub subject: &'a Filed,
    pub decision: &'a Decision,
    /// Those that the decision names, in its order.
    pub victims: Vec<&'a Filed>,
}

/// What a pod template is made from.
pub struct Launch<'a> {
    pub site: Site,
    pub spec: &'a ProtonSpec,
    pub size: &'a Size,
    pub grant: &'a Grant,
    pub allows_root_images: bool,
}

/// What the workers add to an admission.
pub trait Launcher: Sync {
    /// The proton keeps it until it is released, unless it joins a Deployment that already has one.
    fn template(&self, launch: &Launch) -> serde_json::Value;

    /// How long a service may run while its artifact is a draft.
    fn draft_lifetime(&self) -> Option<Duration>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Commit {
    Done,
    /// The term is over or the circumstances have changed, and nothing was written.
    Refused,
}

impl Store {
    /// A ruling on anything that has changed since it was read is dropped, victims and all. That change
    /// is news, so another pass follows.
    pub async fn commit_rulings(
        &self,
        term: Term,
        revision: i64,
        rulings: &[Ruling<'_>],
        launcher: &impl Launcher,
    ) -> Result<Commit> {
        let Some(mut tx) = self.begin_fenced(term, revision).await? else {
            return Ok(Commit::Refused);
        };
        let concerned: Vec<&Filed> = rulings.iter().flat_map(Ruling::concerned).collect();
        workloads::lock_all(
            &mut tx,
            &concerned.iter().map(|filed| filed.reservation.workload).collect_vec(),
        )
        .await?;
        let unchanged = unchanged(&mut tx, &concerned).await?;

        let (mut woken, mut rerouted, mut waits) =
            (Vec::new(), Vec::<WorkloadId>::new(), Vec::new());
        for ruling in rulings.iter().filter(|ruling| {
            ruling.concerned().all(|filed| unchanged.contains(&filed.reservation.id))
        }) {
            let subject = ruling.subject;
            let Reservation { id, workload, recreates, is_scale_up, .. } = subject.reservation;
            match ruling.decision {
                Decision::Wait(wait) if is_scale_up => {
                    scale_ups::hold(
                        &mut tx,
                        id,
                        &wait.reasons,
                        None,
                        subject.has_other_cause_than(wait),
                    )
                    .await?;
                    continue;
                }
                Decision::Admit(grant) if is_scale_up => {
                    scale_ups::admit(&mut tx, id, grant.count).await?
                }
                Decision::Wait(wait) => {
                    waits.push((subject, &**wait));
                    continue;
                }
                Decision::Admit(grant) => {
                    if clusters::leave_behind(
                        &mut tx,
                        subject.proton,
                        Some(&grant.assignment.cluster),
                    )
                    .await?
                    {
                        rerouted.push(workload);
                    }
                    admit(&mut tx, subject, grant, launcher).await?;
                }
                Decision::Adopt(assignment) => adopt(&mut tx, subject, assignment).await?,
                Decision::Drain(reason) => {
                    evict(
                        &mut tx,
                        subject.proton,
                        &Eviction::new(EventType::Requeued, reason.clone()),
                    )
                    .await?;
                    rerouted.push(workload);
                }
                Decision::Abandon(reason) => {
                    evictions::abandon(&mut tx, subject.proton, &subject.reservation, reason)
                        .await?;
                    rerouted.push(workload);
                }
                Decision::Preempt { claim, victims, reason } => {
                    for (filed, victim) in ruling.victims.iter().zip(victims) {
                        evict(&mut tx, filed.proton, &preemption(subject, filed, victim)).await?;
                        rerouted.push(filed.reservation.workload);
                    }
                    match is_scale_up {
                        true => {
                            scale_ups::hold(
                                &mut tx,
                                id,
                                std::slice::from_ref(reason),
                                Some(claim.count),
                                true,
                            )
                            .await?
                        }
                        false => stake_claim(&mut tx, subject, claim, reason).await?,
                    }
                }
            }

            if recreates && replacements::clear_way(&mut tx, workload, subject.proton).await? {
                rerouted.push(workload);
            }
            woken.push(workload);
        }
        woken.extend(waits::record(&mut tx, &waits).await?);
        wakeups::wake(
            &mut tx,
            &woken.iter().chain(&rerouted).copied().map(Subject::Workload).collect_vec(),
        )
        .await?;
        for workload in rerouted {
            routes::forget(&mut tx, workload.as_str()).await?;
        }
        tx.commit().await?;
        Ok(Commit::Done)
    }
}

impl<'a> Ruling<'a> {
    fn concerned(&self) -> impl Iterator<Item = &'a Filed> {
        self.victims.iter().copied().chain([self.subject])
    }
}

async fn unchanged(tx: &mut Transaction, filed: &[&Filed]) -> Result<HashSet<ReservationId>> {
    let (ids, versions): (Vec<_>, Vec<_>) =
        filed.iter().map(|filed| (filed.reservation.id.as_str(), filed.version)).unzip();
    let found = sqlx::query_scalar!(
        r#"SELECT id AS "id!: ReservationId" FROM unnest((SELECT $1::text[]), (SELECT $2::integer[])) AS seen (id, version)
           WHERE version = coalesce((SELECT version FROM reservations WHERE id = seen.id), (SELECT version FROM scale_ups WHERE id = seen.id))"#,
        &ids as &[&str],
        &versions,
    );
    Ok(found.fetch_all(&mut **tx).await?.into_iter().collect())
}

fn preemption<'a>(preemptor: &Filed, filed: &Filed, victim: &'a Victim) -> Eviction<'a> {
    let by = match preemptor.reservation.organization == filed.reservation.organization {
        true => format!("the workload {}", preemptor.reservation.workload),
        false => "a workload of another organization".into(),
    };
    let message =
        format!("Preempted by {by}: {} ({}).", victim.reason.explanation(), victim.reason);
    Eviction {
        displacers: Some(&victim.displacers),
        ..Eviction::new(EventType::Preempted, ReasonCode::Preempted.because(message))
    }
}

async fn admit(
    tx: &mut Transaction,
    subject: &Filed,
    grant: &Grant,
    launcher: &impl Launcher,
) -> Result<()> {
    let Grant { assignment: Assignment { queue, cluster, size, flavors }, count } = grant;
    let admitted = sqlx::query!(
        "UPDATE reservations r
         SET state = 'admitted', state_since = now(), reasons = '[]', count = $2, queue = $3, size = $4, flavors = $5,
             claimed_count = NULL, setback = NULL, returns = false, not_before = NULL, recreates = false, cluster = $7
         FROM protons p, organizations o JOIN namespaces n ON n.organization_id = o.id
         WHERE r.id = $1 AND r.state = 'pending' AND p.id = r.proton_id AND o.id = $6 AND n.cluster = $7
         RETURNING p.spec, n.name AS namespace, o.allow_root_images",
        subject.reservation.id.as_str(),
        count.cast_signed(),
        queue.as_deref(),
        *size as i32,
        Json(flavors) as _,
        subject.reservation.organization.as_str(),
        &**cluster,
    );
    // An eviction earlier in this transaction may have withdrawn it.
    let Some(row) = admitted.fetch_optional(&mut **tx).await? else { return Ok(()) };
    let (spec, size) = (&*row.spec, row.spec.sizes.get(*size).ok_or(Error::NotFound("size"))?);
    let site = Site {
        workload: subject.reservation.workload,
        cluster: cluster.clone(),
        namespace: row.namespace,
        deployment: subject.reservation.deployment.clone(),
    };
    let template = launcher.template(&Launch {
        site,
        spec,
        size,
        grant,
        allows_root_images: row.allow_root_images,
    });
    let lifetime = match spec.job() {
        Some(job) => job.deadline_seconds.map(f64::from),
        None => launcher.draft_lifetime().map(|lifetime| lifetime.as_secs_f64()),
    };
    let total = sqlx::query_scalar!(
        r#"UPDATE protons p
           SET expires_at = coalesce(expires_at, now() + make_interval(secs => $3)), unready_since = NULL, cluster = $5,
               runtime = jsonb_set(runtime, '{containerGroups,0}', (runtime #> '{containerGroups,0}') || $4),
               template = coalesce((
                   SELECT other.template FROM protons other JOIN reservations r ON r.proton_id = other.id
                   WHERE other.workload_id = p.workload_id AND other.deployment = p.deployment AND other.id <> p.id
                     AND r.state = 'admitted' LIMIT 1
               ), $2)
           WHERE id = $1 RETURNING least(admitted_replicas(workload_id, deployment), desired) AS "total!""#,
        subject.proton.as_str(),
        template,
        lifetime,
        json!({"resolvedBundle": size.bundle, "resolvedResources": size.resolved}),
        &**cluster,
    )
    .fetch_one(&mut **tx)
    .await?;
    raise_generation(tx, subject.proton).await?;
    if spec.scaler.is_some() {
        scale_ups::request(tx, subject.proton).await?;
    }
    let summary = format!(
        "Admitted for {total} × {}{}.",
        size.shape.resources,
        whereabouts(&grant.assignment)
    );
    NewEvent::new(EventType::Admitted, subject.proton, &summary).record(tx).await?;
    set_status(tx, subject.proton, &Verdict::new(WorkloadStatus::Provisioning, "Admitted", summary))
        .await
}

async fn adopt(tx: &mut Transaction, subject: &Filed, assignment: &Assignment) -> Result<()> {
    assign(tx, subject, assignment, None).await?;
    let message = format!("It runs on, and is now charged{}.", whereabouts(assignment));
    NewEvent::new(EventType::Admitted, subject.proton, &message).record(tx).await
}

async fn stake_claim(
    tx: &mut Transaction,
    subject: &Filed,
    claim: &Grant,
    reason: &Reason,
) -> Result<()> {
    if assign(tx, subject, &claim.assignment, Some((claim.count, reason))).await? {
        NewEvent::new(EventType::Waiting, subject.proton, &reason.message)
            .because(&reason.code.to_string())
            .record(tx)
            .await?;
        set_status(
            tx,
            subject.proton,
            &waiting(subject.setback.as_ref(), std::slice::from_ref(reason)),
        )
        .await?;
    }
    Ok(())
}

/// False if it is gone.
async fn assign(
    tx: &mut Transaction,
    subject: &Filed,
    assignment: &Assignment,
    claim: Option<(u32, &Reason)>,
) -> Result<bool> {
    let (count, reason) = claim.unzip();
    let assigned = sqlx::query!(
        "UPDATE reservations SET queue = $2, size = $3, flavors = $4, claimed_count = $5, reasons = $6, cluster = $7 WHERE id = $1",
        subject.reservation.id.as_str(),
        assignment.queue.as_deref(),
        assignment.size as i32,
        Json(&assignment.flavors) as _,
        count.map(u32::cast_signed),
        Json(reason.as_slice()) as _,
        &*assignment.cluster,
    );
    Ok(assigned.execute(&mut **tx).await?.rows_affected() > 0)
}

fn whereabouts(assignment: &Assignment) -> String {
    let on: String =
        assignment.flavors.distinct().map(|flavor| format!(", on the flavor {flavor}")).collect();
    let cluster = &assignment.cluster;
    let of =
        if cluster.is_default() { String::new() } else { format!(" of the cluster {cluster}") };
    assignment
        .queue
        .as_ref()
        .map(|queue| format!(" in the queue {queue}{on}{of}"))
        .unwrap_or_default()
}
