//! What the reconciler reads about a proton, and what it reports back.

use std::{net::IpAddr, time::Duration};

use berth_model::{
    admission::{AdmissionState, Reason},
    event::EventType,
    id::{OrganizationId, ProtonId},
    proton::{ProtonSpec, Site},
    replica::Replica,
    status::{Verdict, WorkloadStatus},
};
use sqlx::types::Json;

use crate::{
    Next, Result, Run, Store, Subject, Transaction, admission, events::NewEvent,
    protons::set_status, routes, wakeups, workloads,
};

/// A proton as the database has it.
#[derive(Debug)]
pub struct ProtonState {
    pub id: ProtonId,
    pub organization: OrganizationId,
    pub site: Site,
    pub spec: ProtonSpec,
    pub goal: Goal,
    pub status: WorkloadStatus,
    /// How long it has been waiting to become ready.
    pub unready_for: Duration,
    generation: i64,
}

/// What should be in the cluster. Times are by the database's clock, which all workers share.
#[derive(Debug)]
pub enum Goal {
    Run {
        template: serde_json::Value,
        replicas: u32,
    },
    /// Nothing, and a reservation is charged until that is so.
    Release {
        since: Duration,
    },
    Absent,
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

/// How far the removal of a proton's objects has come.
#[derive(Debug)]
pub enum Removal {
    Done,
    Waiting(Reason),
    /// Past its deadline: the reservation is released although pods may remain.
    Forced(Reason),
}

impl Store {
    /// `None` once the proton has been purged.
    pub async fn proton_state(&self, id: ProtonId) -> Result<Option<ProtonState>> {
        let seconds = |seconds: f64| Duration::try_from_secs_f64(seconds).unwrap_or_default();
        let state = sqlx::query!(
            r#"SELECT p.workload_id, w.organization_id, n.name AS namespace, p.deployment, p.spec, p.template,
                      p.status, p.generation, r.state AS "state?", r.count AS "count?",
                      coalesce(extract(epoch FROM now() - p.unready_since), 0)::float8 AS "unready_for!",
                      coalesce(extract(epoch FROM now() - r.state_since), 0)::float8 AS "in_state_for!"
               FROM protons p
               JOIN workloads w ON w.id = p.workload_id
               JOIN namespaces n ON n.organization_id = w.organization_id
               LEFT JOIN reservations r ON r.proton_id = p.id
               WHERE p.id = $1"#,
            id.as_str(),
        )
        .map(|row| ProtonState {
            id,
            organization: row.organization_id,
            site: Site { workload: row.workload_id, namespace: row.namespace, deployment: row.deployment },
            spec: row.spec.0,
            goal: match (row.state, row.template, row.count) {
                (Some(AdmissionState::Admitted), Some(template), Some(count)) => {
                    Goal::Run { template, replicas: count.unsigned_abs() }
                }
                (Some(AdmissionState::Releasing), ..) => Goal::Release { since: seconds(row.in_state_for) },
                _ => Goal::Absent,
            },
            status: row.status,
            unready_for: seconds(row.unready_for),
            generation: row.generation,
        });
        Ok(state.fetch_optional(&self.pool).await?)
    }

    /// Records that pods may exist from now on. False if `proton` is out of date, and none may be made.
    pub async fn dispatch(&self, proton: &ProtonState) -> Result<bool> {
        let mut tx = self.pool.begin().await?;
        let is_current = lock_if_current(&mut tx, proton).await?;
        if is_current {
            sqlx::query!(
                "UPDATE reservations SET is_dispatched = true WHERE proton_id = $1 AND NOT is_dispatched",
                proton.id.as_str(),
            )
            .execute(&mut *tx)
            .await?;
        }
        tx.commit().await?;
        Ok(is_current)
    }

    pub async fn report(
        &self,
        run: Run,
        proton: &ProtonState,
        seen: &Observation,
        next: Next,
    ) -> Result<()> {
        let Some(mut tx) = self.begin_report(run, proton, next).await? else { return Ok(()) };
        let has_moved = sqlx::query_scalar!(
            r#"UPDATE protons p
               SET replicas = coalesce($2, p.replicas), log_tail = coalesce($3, p.log_tail),
                   service_address = coalesce($4, p.service_address), updated_at = now()
               FROM protons previous
               WHERE p.id = $1 AND previous.id = $1
                 AND (p.replicas, p.log_tail, p.service_address) IS DISTINCT FROM
                     (coalesce($2, p.replicas), coalesce($3, p.log_tail), coalesce($4, p.service_address))
               RETURNING coalesce(previous.service_address <> $4, false) AS "has_moved!""#,
            proton.id.as_str(),
            seen.replicas.as_ref().map(Json) as _,
            seen.log_tail.as_deref(),
            seen.service_address.map(|address| address.to_string()),
        )
        .fetch_optional(&mut *tx)
        .await?;
        set_status(&mut tx, proton.id, &seen.verdict).await?;
        if has_moved == Some(true) {
            routes::forget(&mut tx, proton.site.workload.as_str()).await?;
        }
        Ok(tx.commit().await?)
    }

    pub async fn report_removal(
        &self,
        run: Run,
        proton: &ProtonState,
        removal: &Removal,
        next: Next,
    ) -> Result<()> {
        let Some(mut tx) = self.begin_report(run, proton, next).await? else { return Ok(()) };
        if let Goal::Release { .. } = proton.goal {
            match removal {
                Removal::Waiting(reason) => {
                    admission::keep_releasing(&mut tx, proton.id, reason).await?
                }
                Removal::Done => admission::release(&mut tx, proton.id).await?,
                Removal::Forced(reason) => {
                    let event = NewEvent::new(EventType::ReleaseForced, proton.id, &reason.message);
                    event.because(&reason.code.to_string()).record(&mut tx).await?;
                    admission::release(&mut tx, proton.id).await?;
                }
            }
        }
        if let Removal::Done = removal {
            purge_if_deleted(&mut tx, run, proton).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Ends a run whose subject no longer exists.
    pub async fn forget_run(&self, run: Run) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        wakeups::forget(&mut tx, run).await?;
        Ok(tx.commit().await?)
    }

    /// Ends the run. Gives its transaction only if neither the run nor what it read is out of date.
    async fn begin_report(
        &self,
        run: Run,
        proton: &ProtonState,
        next: Next,
    ) -> Result<Option<Transaction>> {
        let mut tx = self.pool.begin().await?;
        let is_current = lock_if_current(&mut tx, proton).await?;
        let next = if is_current { next } else { Next::After(Duration::ZERO) };
        if wakeups::end(&mut tx, run, next).await? && is_current {
            return Ok(Some(tx));
        }
        tx.commit().await?;
        Ok(None)
    }
}

async fn lock_if_current(tx: &mut Transaction, proton: &ProtonState) -> Result<bool> {
    workloads::lock_all(tx, &[proton.site.workload]).await?;
    let generation =
        sqlx::query_scalar!("SELECT generation FROM protons WHERE id = $1", proton.id.as_str());
    Ok(generation.fetch_optional(&mut **tx).await? == Some(proton.generation))
}

async fn purge_if_deleted(tx: &mut Transaction, run: Run, proton: &ProtonState) -> Result<()> {
    let purged = sqlx::query!(
        r#"DELETE FROM workloads w USING organizations o
           WHERE w.id = $1 AND w.deleted_at IS NOT NULL AND o.id = w.organization_id
           RETURNING o.deleted_at IS NOT NULL AS "organization_waits!""#,
        proton.site.workload.as_str(),
    )
    .fetch_optional(&mut **tx)
    .await?;
    let Some(purged) = purged else { return Ok(()) };
    wakeups::forget(tx, run).await?;
    if purged.organization_waits {
        wakeups::wake(tx, &[Subject::Namespace(proton.organization)]).await?;
    }
    Ok(())
}
