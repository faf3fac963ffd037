//! Clusters: their health, their namespaces, and what admins and workers record about them.

mod isolation;
pub(crate) mod namespaces;
mod objects;
mod registration;
mod stale_copies;
pub(crate) mod unknown_objects;
mod volumes;

use std::time::Duration;

use berth_model::{
    admission::{ClusterState, Node, queueing::FlavorName},
    cluster::{ClusterHealth, ClusterMode, ClusterName, ClusterView, isolation::NetworkPolicies},
    observability::audit::{AuditAction, AuditSubject},
};
use serde_json::json;
use sqlx::types::Json;

pub use self::registration::InspectedCluster;
pub(crate) use self::{
    isolation::claim_cluster_for_build,
    registration::{register, unregister},
};
use crate::{
    Error, Result, Store,
    access::caller::PlatformAdmin,
    outbox::{audit::Audit, scheduler_row::bump_revision},
};

const NOT_FOUND: Error = Error::NotFound("cluster");

impl Store {
    pub async fn clusters(&self, _: &PlatformAdmin) -> Result<Vec<ClusterView>> {
        self.cluster_views().await
    }

    /// Lists the clusters without an access check, because `berth doctor` runs as no user.
    pub async fn cluster_views(&self) -> Result<Vec<ClusterView>> {
        let clusters = sqlx::query!(
            r#"SELECT c.name, c.mode, c.observed, c.unreachable_since, c.is_lost, c.enforcement, c.probe_message, c.probed_at,
                      (SELECT coalesce(jsonb_agg(name ORDER BY name), '[]') FROM documents
                       WHERE kind = 'ResourceFlavor' AND coalesce(spec ->> 'cluster', 'default') = c.name) AS "flavors!: Json<Vec<FlavorName>>",
                      (SELECT count(DISTINCT p.workload_id) FROM reservations r JOIN protons p ON p.id = r.proton_id
                       WHERE r.cluster = c.name AND r.state <> 'pending') AS "workloads!",
                      (SELECT count(*) FROM stale_copies WHERE cluster = c.name AND may_have_pods) AS "stale_copies!"
               FROM clusters c ORDER BY c.name"#,
        );
        let clusters = clusters.map(|row| {
            let state = row.observed.map(|state| state.0);
            let autoscaler = state.as_ref().and_then(ClusterState::autoscaler);
            let (health, cause, node_count) = match state {
                None => (ClusterHealth::Unknown, None, None),
                Some(ClusterState::Available { nodes, .. }) => {
                    (ClusterHealth::Available, None, Some(nodes.len()))
                }
                Some(ClusterState::Unavailable { cause }) if row.is_lost => {
                    (ClusterHealth::Lost, Some(cause), None)
                }
                Some(ClusterState::Unavailable { cause }) => {
                    (ClusterHealth::Unreachable, Some(cause), None)
                }
            };
            ClusterView {
                name: row.name,
                mode: row.mode,
                health,
                cause,
                unreachable_since: row.unreachable_since,
                node_count,
                autoscaler,
                flavors: row.flavors.0,
                workload_count: row.workloads.unsigned_abs(),
                stale_copy_count: row.stale_copies.unsigned_abs(),
                network_policies: NetworkPolicies {
                    enforcement: row.enforcement,
                    message: row.probe_message,
                    probed_at: row.probed_at,
                },
            }
        });
        Ok(clusters.fetch_all(&self.pool).await?)
    }

    /// The default cluster's nodes, as a worker last saw them.
    pub async fn default_nodes(&self) -> Result<Vec<Node>> {
        let state = sqlx::query_scalar!("SELECT observed FROM clusters WHERE name = 'default'");
        Ok(match state.fetch_one(&self.pool).await? {
            Some(Json(ClusterState::Available { nodes, .. })) => nodes,
            _ => Vec::new(),
        })
    }

    pub async fn cluster(&self, admin: &PlatformAdmin, name: &ClusterName) -> Result<ClusterView> {
        self.clusters(admin)
            .await?
            .into_iter()
            .find(|cluster| cluster.name == *name)
            .ok_or(NOT_FOUND)
    }

    pub async fn set_cluster_mode(
        &self,
        admin: &PlatformAdmin,
        name: &ClusterName,
        mode: ClusterMode,
    ) -> Result<ClusterView> {
        let mut tx = self.pool.begin().await?;
        bump_revision(&mut tx).await?;
        let changed = sqlx::query!(
            "UPDATE clusters SET mode = $2 WHERE name = $1 AND mode <> $2",
            &**name,
            mode,
        );
        if changed.execute(&mut *tx).await?.rows_affected() > 0 {
            let audit = Audit::new(AuditAction::Update, AuditSubject::Cluster, name)
                .details(json!({"mode": mode}));
            audit.record_in(&mut tx, None, Some(&admin.0)).await?;
            tx.commit().await?;
            self.wake_everything(Some(name), Duration::ZERO).await?;
        } else {
            tx.rollback().await?;
        }
        self.cluster(admin, name).await
    }

    /// A cluster becomes lost only when a check fails, and never by time alone, since it may have
    /// come back while no worker ran. `default_loss_timeout` applies unless its document has
    /// `lossSeconds`.
    pub async fn set_cluster_state(
        &self,
        name: &ClusterName,
        state: &ClusterState,
        default_loss_timeout: Duration,
    ) -> Result<()> {
        let is_unreachable = matches!(state, ClusterState::Unavailable { .. });
        let change = sqlx::query_scalar!(
            r#"SELECT next.is_lost AS "is_lost!" FROM clusters c
               LEFT JOIN documents d ON d.kind = 'Cluster' AND d.name = c.name
               CROSS JOIN LATERAL (SELECT $3 AND coalesce(
                   c.unreachable_since + make_interval(secs => coalesce((d.spec ->> 'lossSeconds')::float8, $4)) <= now(), false
               )) AS next (is_lost)
               WHERE c.name = $1 AND (c.observed, c.is_lost) IS DISTINCT FROM ($2, next.is_lost)"#,
            &**name,
            Json(state) as _,
            is_unreachable,
            default_loss_timeout.as_secs_f64(),
        );
        let Some(is_lost) = change.fetch_optional(&self.pool).await? else { return Ok(()) };
        let mut tx = self.pool.begin().await?;
        bump_revision(&mut tx).await?;
        sqlx::query!(
            "UPDATE clusters SET observed = $2, is_lost = $4 AND unreachable_since IS NOT NULL,
                 unreachable_since = CASE WHEN $3 THEN coalesce(unreachable_since, now()) END
             WHERE name = $1",
            &**name,
            Json(state) as _,
            is_unreachable,
            is_lost,
        )
        .execute(&mut *tx)
        .await?;
        Ok(tx.commit().await?)
    }
}
