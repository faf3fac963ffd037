//! What the reconciler reads about a workload, and what it reports back.

use std::{net::IpAddr, time::Duration};

use berth_model::{
    admission::{AdmissionState, Reason},
    audit::AuditAction,
    diagnosis::Cause,
    event::EventType,
    id::{ProtonId, WorkloadId},
    identity::Namespace,
    proton::{ProtonSpec, Site},
    replica::Replica,
    status::{Verdict, WorkloadStatus},
};
use serde_json::json;
use sqlx::types::Json;

use crate::{
    JobEnd, Result, Run, Store, Subject, Transaction, autoscaling, events::NewEvent, jobs,
    protons::set_status, reservations, routes, seconds, wakeups, workloads,
};

/// One Deployment and the protons that it serves: two, while only the count is being changed.
#[derive(Debug)]
pub struct DeploymentState {
    pub namespace: Namespace,
    pub site: Site,
    pub protons: Vec<ProtonState>,
    /// Its cluster is known to be unreachable, and a call to it would hold up the workload's Deployment in another.
    pub is_passed_over: bool,

    pub leaving_pods: Vec<String>,
    generation: i64,
}

#[derive(Debug)]
pub struct ProtonState {
    pub id: ProtonId,
    pub spec: ProtonSpec,
    pub goal: Goal,
    pub is_active: bool,
    pub desired: u32,
    /// How long it has been charged for more replicas than it desires.
    pub shrinking_for: Option<Duration>,
    pub status: WorkloadStatus,
    /// What was last wrong with it, unless it has run well since.
    pub cause: Option<Cause>,
    /// How long it has been waiting to become ready.
    pub unready_for: Duration,
    pub reached_pod: Option<String>,
    /// Of a job. Each is a new Kubernetes Job.
    pub retries: u32,
}

/// What a proton should have in the cluster. Times are by the database's clock, which all workers share.
#[derive(Debug)]
pub enum Goal {
    Run {
        template: serde_json::Value,
        replicas: u32,
        /// More than `replicas` while it shrinks.
        charged: u32,
    },
    /// Nothing, and a reservation is charged until that is so.
    Release {
        since: Duration,
        /// It was evicted, and will wait for admission again.
        returns: bool,
    },
    Absent,
}

/// What a Deployment should run.
pub struct Wanted<'a> {
    pub spec: &'a ProtonSpec,
    pub template: &'a serde_json::Value,
    pub replicas: u32,
    pub charged: u32,
    pub retries: u32,
}

impl DeploymentState {
    pub fn wanted(&self) -> Option<Wanted<'_>> {
        let running = self.protons.iter().filter_map(|proton| match &proton.goal {
            Goal::Run { template, replicas, charged } => Some(Wanted {
                spec: &proton.spec,
                template,
                replicas: *replicas,
                charged: *charged,
                retries: proton.retries,
            }),
            Goal::Release { .. } | Goal::Absent => None,
        });
        running.reduce(|sum, more| Wanted {
            replicas: sum.replicas + more.replicas,
            charged: sum.charged + more.charged,
            ..sum
        })
    }
}

#[derive(Debug)]
pub enum Report {
    Observed(Observation),
    Ended(JobEnd),
    /// The pods that autoscaling has no more use for are gone.
    Shrunk,
    Removed,
    StillThere(Reason),
    /// Past its deadline: the reservation is released although pods may remain.
    GivenUp(Reason),
}

/// What was found of a proton that should run.
#[derive(Debug)]
pub struct Observation {
    pub verdict: Verdict,
    /// Each of these keeps its stored value when it is `None`.
    pub replicas: Option<Vec<Replica>>,
    pub log_tail: Option<Vec<String>>,
    pub service_address: Option<IpAddr>,
}

impl Store {
    /// Those that should exist or may, and the active proton's if it has ever been admitted.
    pub async fn deployments(&self, workload: WorkloadId) -> Result<Vec<DeploymentState>> {
        let rows = sqlx::query!(
            r#"SELECT p.id, w.organization_id, w.generation, w.leaving_pods, n.name AS namespace, p.deployment, p.spec, p.template, n.cluster, n.is_bound, p.hindrance, p.status, p.reached_pod, p.retries, r.state AS "state?", r.count AS "count?", coalesce(r.returns, false) AS "returns!", (SELECT unreachable_since IS NOT NULL FROM clusters WHERE name = p.cluster)
                          AND min(p.cluster) OVER () <> max(p.cluster) OVER () AS "is_passed_over!",
                      p.desired, p.id = w.proton_id AS "is_active!",
                      p.desired = 0 AND p.has_objects
                          AND (SELECT mode <> 'draining' FROM clusters WHERE name = p.cluster) AS "lies_ready!",
                      CASE WHEN r.state = 'admitted' AND r.count > p.desired
                          THEN extract(epoch FROM now() - p.scaled_at)::float8 END AS shrinking_for,
                      coalesce(extract(epoch FROM now() - p.unready_since), 0)::float8 AS "unready_for!",
                      coalesce(extract(epoch FROM now() - r.state_since), 0)::float8 AS "in_state_for!"
               FROM workloads w
               JOIN protons p ON p.workload_id = w.id
               JOIN namespaces n ON n.organization_id = w.organization_id AND n.cluster = p.cluster
               LEFT JOIN reservations r ON r.proton_id = p.id
               WHERE w.id = $1 AND (p.id = w.proton_id OR p.has_objects OR r.state <> 'pending')
               ORDER BY p.deployment, p.id"#,
            workload.as_str(),
        );
        let mut deployments: Vec<DeploymentState> = Vec::new();
        for row in rows.fetch_all(&self.pool).await? {
            let goal = match (row.state, row.template, row.count) {
                (Some(AdmissionState::Admitted), Some(template), Some(count)) => Goal::Run {
                    template,
                    replicas: count.min(row.desired).unsigned_abs(),
                    charged: count.unsigned_abs(),
                },
                // Its empty Deployment stays, so that it wakes with one write.
                (None, Some(template), _) if row.lies_ready => {
                    Goal::Run { template, replicas: 0, charged: 0 }
                }
                (Some(AdmissionState::Releasing), ..) => {
                    Goal::Release { since: seconds(row.in_state_for), returns: row.returns }
                }
                _ => Goal::Absent,
            };
            let proton = ProtonState {
                id: row.id,
                spec: row.spec.0,
                goal,
                is_active: row.is_active,
                desired: row.desired.unsigned_abs(),
                shrinking_for: row.shrinking_for.map(seconds),
                status: row.status,
                cause: row.hindrance.and_then(|verdict| verdict.0.cause),
                unready_for: seconds(row.unready_for),
                reached_pod: row.reached_pod,
                retries: row.retries.unsigned_abs(),
            };
            let namespace = Namespace {
                organization: row.organization_id,
                name: row.namespace.clone(),
                is_bound: row.is_bound,
            };
            let site = Site {
                workload,
                cluster: row.cluster,
                namespace: row.namespace,
                deployment: row.deployment,
            };
            match deployments.last_mut().filter(|last| last.site == site) {
                Some(shared) => shared.protons.push(proton),
                None => deployments.push(DeploymentState {
                    leaving_pods: row
                        .leaving_pods
                        .into_iter()
                        .filter(|pod| pod.starts_with(&site.deployment))
                        .collect(),
                    namespace,
                    site,
                    protons: vec![proton],
                    is_passed_over: row.is_passed_over,
                    generation: row.generation,
                }),
            }
        }
        Ok(deployments)
    }

    /// Records that objects may exist from now on. False if `state` is out of date, and none may be made.
    pub async fn dispatch(&self, state: &DeploymentState) -> Result<bool> {
        let Some(mut tx) = self.begin_if_current(state).await? else { return Ok(false) };
        sqlx::query!(
            "UPDATE protons p SET has_objects = true
             WHERE workload_id = $1 AND deployment = $2 AND NOT has_objects
               AND EXISTS (SELECT FROM reservations WHERE proton_id = p.id AND state = 'admitted')",
            state.site.workload.as_str(),
            state.site.deployment,
        )
        .execute(&mut *tx)
        .await?;
        tx.commit().await?;
        Ok(true)
    }

    /// Records an answer to the readiness gate that came too late for the run that asked.
    pub async fn record_reached(
        &self,
        workload: WorkloadId,
        proton: ProtonId,
        pod: &str,
    ) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        workloads::lock_all(&mut tx, &[workload]).await?;
        sqlx::query!("UPDATE protons SET reached_pod = $2 WHERE id = $1", proton.as_str(), pod)
            .execute(&mut *tx)
            .await?;
        wakeups::wake(&mut tx, &[Subject::Workload(workload)]).await?;
        Ok(tx.commit().await?)
    }

    /// Dropped if the run or what it read is out of date. Whoever made it so has woken the job again.
    pub async fn report(
        &self,
        run: Run,
        state: &DeploymentState,
        reports: &[(&ProtonState, Report)],
    ) -> Result<()> {
        let Some(mut tx) = self.begin_if_current(state).await? else { return Ok(()) };
        if !wakeups::is_newest(&mut tx, run).await? {
            return Ok(());
        }
        let mut has_rerouted = false;
        for (proton, report) in reports {
            has_rerouted |= record(&mut tx, state, proton, report).await?;
        }
        if has_rerouted {
            routes::forget(&mut tx, state.site.workload.as_str()).await?;
        }
        Ok(tx.commit().await?)
    }

    async fn begin_if_current(&self, state: &DeploymentState) -> Result<Option<Transaction>> {
        let mut tx = self.pool.begin().await?;
        let generation = sqlx::query_scalar!(
            "SELECT generation FROM workloads WHERE id = $1 FOR NO KEY UPDATE",
            state.site.workload.as_str()
        );
        let is_current = generation.fetch_optional(&mut *tx).await? == Some(state.generation);
        Ok(is_current.then_some(tx))
    }
}

/// Returns whether gateways may now have something wrong.
async fn record(
    tx: &mut Transaction,
    state: &DeploymentState,
    proton: &ProtonState,
    report: &Report,
) -> Result<bool> {
    let is_releasing = matches!(proton.goal, Goal::Release { .. });
    match report {
        Report::Observed(seen) => return observe(tx, proton.id, seen).await,
        Report::Ended(end) => {
            return jobs::end_attempt(tx, proton.id, proton.spec.job().unwrap_or_default(), end)
                .await
                .map(|()| false);
        }
        Report::StillThere(reason) if is_releasing => {
            return reservations::keep_releasing(tx, proton.id, reason).await.map(|()| false);
        }
        Report::StillThere(_) => return Ok(false),
        Report::Shrunk => autoscaling::shrink(tx, proton.id).await?,
        Report::Removed => {
            sqlx::query!(
                "UPDATE protons SET has_objects = false WHERE id = $1 AND has_objects",
                proton.id.as_str()
            )
            .execute(&mut **tx)
            .await?;
        }
        Report::GivenUp(reason) => {
            NewEvent::new(EventType::ReleaseForced, proton.id, &reason.message)
                .because(&reason.code.to_string())
                .record(tx)
                .await?;
            let audit = workloads::audit(AuditAction::ForceRelease, state.site.workload)
                .details(json!(reason));
            audit.record_in(tx, Some(state.namespace.organization), None).await?;
        }
    }
    if is_releasing {
        reservations::release(tx, proton.id).await?;
    }
    // A release ends the workload's own key.
    Ok(is_releasing && proton.spec.needs_token())
}

async fn observe(tx: &mut Transaction, proton: ProtonId, seen: &Observation) -> Result<bool> {
    let has_moved = sqlx::query_scalar!(
        r#"UPDATE protons p
           SET replicas = coalesce($2, p.replicas), log_tail = coalesce($3, p.log_tail),
               service_address = coalesce($4, p.service_address), updated_at = now()
           FROM protons previous
           WHERE p.id = $1 AND previous.id = $1
             AND (p.replicas, p.log_tail, p.service_address) IS DISTINCT FROM
                 (coalesce($2, p.replicas), coalesce($3, p.log_tail), coalesce($4, p.service_address))
           RETURNING coalesce(previous.service_address <> $4, false) AS "has_moved!""#,
        proton.as_str(),
        seen.replicas.as_ref().map(Json) as _,
        seen.log_tail.as_deref(),
        seen.service_address.map(|address| address.to_string()),
    )
    .fetch_optional(&mut **tx)
    .await?;
    set_status(tx, proton, &seen.verdict).await?;
    Ok(has_moved == Some(true))
}
