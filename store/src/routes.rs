//! What gateways cache, and how they are made to forget it.
//!
//! Every change that makes a cached route wrong gets the next version. Each gateway holds a lease
//! that names the last version it has applied, so anyone can wait until all live gateways have.

use std::{net::IpAddr, time::Duration};

use berth_model::{id::WorkloadId, proton::Site, status::WorkloadStatus};
use uuid::Uuid;

use crate::{Caller, Result, Signal, Store, Transaction, workloads};

/// A gateway that has not renewed for this long is no longer waited for.
const LEASE: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RouteVersion(i64);

impl RouteVersion {
    /// Before any change.
    pub const NONE: Self = Self(0);
}

/// Where a workload's requests go.
#[derive(Clone, Debug)]
pub struct Route {
    pub site: Site,
    pub port: u16,
    /// Known from the first report on an admitted proton until it is released.
    pub service_address: Option<IpAddr>,
    pub status: WorkloadStatus,
    pub summary: String,
}

#[derive(Debug)]
pub struct RouteChanges {
    pub version: RouteVersion,
    /// The keys, users, organizations and workloads to forget. `None` means everything.
    pub subjects: Option<Vec<String>>,
}

impl Store {
    pub async fn route(&self, caller: &Caller, id: WorkloadId) -> Result<Route> {
        sqlx::query!(
            r#"SELECT n.name AS namespace, p.deployment, (p.spec ->> 'port')::integer AS "port!",
                      p.service_address, p.status, p.summary
               FROM workloads w
               JOIN protons p ON p.id = w.proton_id
               JOIN namespaces n ON n.organization_id = w.organization_id
               WHERE w.id = $1 AND w.organization_id = $2 AND w.deleted_at IS NULL"#,
            id.as_str(),
            caller.organization.as_str(),
        )
        .map(|row| Route {
            site: Site { workload: id, namespace: row.namespace, deployment: row.deployment },
            port: row.port as u16,
            service_address: row.service_address.and_then(|address| address.parse().ok()),
            status: row.status,
            summary: row.summary,
        })
        .fetch_optional(&self.pool)
        .await?
        .ok_or(workloads::NOT_FOUND)
    }

    pub async fn route_changes(&self, since: Option<RouteVersion>) -> Result<RouteChanges> {
        let since = since.map(|version| version.0);
        let row = sqlx::query!(
            r#"SELECT route_version, ARRAY(SELECT subject FROM route_changes WHERE version > $1) AS "subjects!"
               FROM install"#,
            since,
        )
        .fetch_one(&self.pool)
        .await?;
        // Changes are missing if they were pruned, or if the database was restored from a backup.
        let is_complete =
            since.is_some_and(|since| row.route_version - since == row.subjects.len() as i64);
        Ok(RouteChanges {
            version: RouteVersion(row.route_version),
            subjects: is_complete.then_some(row.subjects),
        })
    }

    pub async fn renew_lease(&self, gateway: Uuid, acknowledged: RouteVersion) -> Result<()> {
        sqlx::query!(
            "INSERT INTO gateway_leases (gateway, acknowledged_version, expires_at)
             VALUES ($1, $2, now() + make_interval(secs => $3))
             ON CONFLICT (gateway) DO UPDATE
             SET acknowledged_version = excluded.acknowledged_version, expires_at = excluded.expires_at",
            gateway,
            acknowledged.0,
            LEASE.as_secs_f64(),
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    pub async fn end_lease(&self, gateway: Uuid) -> Result<()> {
        sqlx::query!("DELETE FROM gateway_leases WHERE gateway = $1", gateway)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// Waits until every live gateway has applied every change committed so far.
    pub async fn await_all_route_changes(&self) -> Result<()> {
        self.await_gateways(self.route_changes(None).await?.version).await;
        Ok(())
    }

    /// Waits, for a lease's length at most, until every live gateway has applied `version`.
    /// The change is already committed, so a failure to wait is no failure of the call.
    pub(crate) async fn await_gateways(&self, version: RouteVersion) {
        let caught_up = async {
            let mut pause = Duration::from_millis(2);
            while self.has_lagging_gateway(version).await.unwrap_or(false) {
                tokio::time::sleep(pause).await;
                pause = (pause * 2).min(Duration::from_millis(100));
            }
        };
        tokio::time::timeout(LEASE, caught_up).await.ok();
    }

    async fn has_lagging_gateway(&self, version: RouteVersion) -> Result<bool> {
        let lagging = sqlx::query_scalar!(
            r#"SELECT EXISTS (SELECT FROM gateway_leases WHERE acknowledged_version < $1 AND expires_at > now()) AS "lags!""#,
            version.0,
        );
        Ok(lagging.fetch_one(&self.pool).await?)
    }
}

/// Tells gateways to forget what they cached under `subject`. It takes a lock that the whole install
/// shares, so it is the last thing that a transaction does.
pub(crate) async fn forget(tx: &mut Transaction, subject: &str) -> Result<RouteVersion> {
    Signal::Routes.send(tx).await?;
    let version = sqlx::query_scalar!(
        "WITH next AS (UPDATE install SET route_version = route_version + 1 RETURNING route_version)
         INSERT INTO route_changes (version, subject) SELECT route_version, $1 FROM next RETURNING version",
        subject,
    );
    Ok(RouteVersion(version.fetch_one(&mut **tx).await?))
}
