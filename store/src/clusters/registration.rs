//! Registers and unregisters the cluster of a `Cluster` document. The caller holds the scheduler's
//! lock.

use berth_lifecycle::Command;
use berth_model::{
    admission::{ClusterState, budget::Survey},
    cluster::{ClusterName, ClusterSpec, Registration},
    identity::credential::Secret,
};
use itertools::Itertools;
use sqlx::types::Json;

use crate::{
    Error, Result, Store, Transaction,
    clusters::namespaces,
    credentials::{Keyring, kubeconfig_owner},
    outbox::{
        Outbox,
        wakeups::{self, JobQueue, JobSubject},
    },
    state::LockedWorkloads,
};

/// A cluster that has just answered, and gives Berth the permissions that it needs.
#[derive(Debug)]
pub struct InspectedCluster {
    pub registration: Registration,
    pub identity: String,
    pub state: ClusterState,
}

impl Store {
    /// Stores the default cluster's identity, so that a new cluster can be compared with it even
    /// while it is unreachable.
    pub async fn set_default_cluster_identity(&self, identity: &str) -> Result<()> {
        sqlx::query!(
            "UPDATE clusters SET identity = $1 WHERE name = 'default' AND identity IS DISTINCT FROM $1",
            identity,
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Lists the registered clusters by name. One whose kubeconfig this process cannot decrypt is
    /// left out.
    pub async fn registrations(&self) -> Result<Vec<Registration>> {
        let rows = sqlx::query!(
            r#"SELECT c.name, c.sealed AS "sealed!", d.spec AS "spec: Json<ClusterSpec>"
               FROM clusters c JOIN documents d ON d.kind = 'Cluster' AND d.name = c.name ORDER BY c.name COLLATE "C""#,
        );
        let opened = rows.fetch_all(&self.pool).await?.into_iter().filter_map(|row| {
            let kubeconfig = self.keyring.open(&kubeconfig_owner(&row.name), &row.sealed);
            let kubeconfig = kubeconfig.inspect_err(
                |error| tracing::error!(%error, cluster = %row.name, "cannot use a cluster"),
            );
            Some(Registration {
                kubeconfig: kubeconfig.ok()?,
                dial_mode: row.spec.dial_mode,
                name: row.name,
            })
        });
        Ok(opened.collect())
    }
}

/// Returns whether its kubeconfig is new.
pub(crate) async fn register(
    tx: &mut Transaction,
    keyring: &Keyring,
    inspected: &InspectedCluster,
) -> Result<bool> {
    let InspectedCluster { registration: Registration { name, kubeconfig, .. }, identity, state } =
        inspected;
    let related = sqlx::query!(
        r#"SELECT name, sealed, identity, unreachable_since IS NULL
                      AND EXISTS (SELECT FROM protons WHERE cluster = c.name AND has_objects) AS "is_in_use!"
           FROM clusters c WHERE name = $1 OR identity = $2"#,
        &**name,
        identity,
    );
    let mut is_new = true;
    for row in related.fetch_all(&mut **tx).await? {
        if row.name != *name {
            // Registered under two names, the cluster would have each remove the other's pods as
            // orphans.
            return Err(Error::Conflict(format!(
                "The kubeconfig of {name} leads to the cluster {}, which is registered already.",
                row.name
            )));
        } else if row.is_in_use && row.identity.as_ref() != Some(identity) {
            return Err(Error::Conflict(format!(
                "The kubeconfig of {name} leads to a different cluster from the one that runs its workloads. Drain that cluster first."
            )));
        }
        is_new = keyring
            .open::<Secret>(&kubeconfig_owner(name), &row.sealed.unwrap_or_default())
            .ok()
            .as_ref()
            != Some(kubeconfig);
    }
    let namespaces = sqlx::query_scalar!(
        "WITH cluster AS (
             INSERT INTO clusters (name, sealed, identity, observed) VALUES ($1, $2, $3, $4)
             ON CONFLICT (name) DO UPDATE SET sealed = $2, identity = $3, observed = $4, unreachable_since = NULL, is_lost = false,
                 enforcement = CASE WHEN clusters.identity = $3 THEN clusters.enforcement ELSE 'unknown' END,
                 probe_due_at = CASE WHEN clusters.identity = $3 THEN clusters.probe_due_at ELSE now() END
         )
         INSERT INTO namespaces (organization_id, cluster, name, is_bound, survey)
         SELECT o.id, $1, n.name, n.is_bound, CASE WHEN NOT n.is_bound THEN $5::jsonb END
         FROM organizations o JOIN namespaces n ON n.organization_id = o.id AND n.cluster = 'default'
         WHERE o.deleted_at IS NULL ON CONFLICT DO NOTHING RETURNING id",
        &**name,
        keyring.seal(&kubeconfig_owner(name), kubeconfig)?,
        identity,
        Json(state) as _,
        Json(Survey::default()) as _,
    );
    let namespaces = namespaces.fetch_all(&mut **tx).await?;
    wakeups::wake(tx, &namespaces.into_iter().map(JobSubject::Namespace).collect_vec()).await?;
    Ok(is_new)
}

/// Changes nothing in the cluster itself. Berth forgets any objects that it had yet to remove from
/// an unreachable one.
pub(crate) async fn unregister(tx: &mut Transaction, name: &ClusterName) -> Result<Outbox> {
    // Deleting the cluster changes every row that names it, so their workloads are locked first. A stop
    // would otherwise hold one of those rows while it waits for a wake-up that this transaction holds.
    let concerned = sqlx::query_scalar!(
        "SELECT workload_id FROM protons WHERE cluster = $1 OR id IN (SELECT proton_id FROM reservations WHERE cluster = $1)",
        &**name,
    );
    let concerned = concerned.fetch_all(&mut **tx).await?;
    let mut locked = LockedWorkloads::lock(tx, &concerned).await?;
    locked.apply_to_all(|| Command::ClusterRemoved(name))?;
    let outbox = locked.save(tx).await?;

    let removed = sqlx::query_scalar!(
        "WITH cluster AS (DELETE FROM clusters WHERE name = $1) SELECT id FROM namespaces WHERE cluster = $1",
        &**name,
    );
    let removed = removed.fetch_all(&mut **tx).await?;
    namespaces::purge_empty_organizations(tx).await?;
    // This is not checked at compile time, since apalis makes the table.
    let stranded = sqlx::query("DELETE FROM apalis.jobs WHERE job_type = $1");
    stranded.bind(JobQueue::Reconcile(name.clone()).name()).execute(&mut **tx).await?;
    // The jobs of these workloads were on the cluster's queue.
    let outbox = outbox.wake(concerned.into_iter().map(JobSubject::Workload));
    Ok(outbox.forget(removed.into_iter().map(JobSubject::Namespace)))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use berth_model::primitives::id::{NamespaceId, WorkloadId};

    use super::*;
    use crate::tests::fixtures::{TestStore, stored_spec};

    /// Makes the cluster `east`, in which one workload has run and another has a claim.
    async fn with_east() -> (TestStore, [WorkloadId; 2], NamespaceId) {
        let test = TestStore::new().await;
        let [placed, claiming] =
            [test.create(stored_spec()).await, test.create(stored_spec()).await];
        let namespace: NamespaceId = crate::new_id();
        test.execute(format!(
            "INSERT INTO clusters (name) VALUES ('east');
             INSERT INTO namespaces (id, organization_id, cluster, name, is_bound) SELECT '{namespace}', id, 'east', 'team', false FROM organizations;
             UPDATE protons SET cluster = 'east' WHERE workload_id = '{placed}';
             UPDATE reservations SET cluster = 'east', claimed_count = 1 WHERE proton_id IN (SELECT id FROM protons WHERE workload_id = '{claiming}')"
        ))
        .await;
        let subjects = vec![JobSubject::Workload(placed), JobSubject::Namespace(namespace)];
        test.store.wake(subjects, crate::outbox::priority::Urgency::Prompt).await.unwrap();
        (test, [placed, claiming], namespace)
    }

    /// Removes `east`, and runs `other` as soon as the removal waits for a lock. Both must succeed.
    async fn remove_east_against(test: &TestStore, other: impl Future<Output = Result<()>>) {
        let pool = &test.store.pool;
        let remove = async {
            let mut tx = pool.begin().await?;
            let east = ClusterName::try_from("east".to_owned()).unwrap();
            unregister(&mut tx, &east).await?.commit(tx).await
        };
        let other = async {
            let waits = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
            while sqlx::query(waits).fetch_optional(pool).await.unwrap().is_none() {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
            other.await
        };
        tokio::try_join!(remove, other).unwrap();
    }

    #[tokio::test]
    async fn a_removal_does_not_deadlock_with_a_sweep() {
        let (test, [placed, _], namespace) = with_east().await;
        let mut sweep = test.store.pool.begin().await.unwrap();
        wakeups::wake(&mut sweep, &[JobSubject::Workload(placed)]).await.unwrap();
        let rest = async {
            wakeups::wake(&mut sweep, &[JobSubject::Namespace(namespace)]).await?;
            Ok(sweep.commit().await?)
        };
        remove_east_against(&test, rest).await;
        assert_eq!(test.load(placed).await.active.location, None);
    }

    #[tokio::test]
    async fn a_removal_does_not_deadlock_with_a_stop() {
        let (test, [placed, claiming], _) = with_east().await;
        let mut tx = test.store.pool.begin().await.unwrap();
        let mut locked = LockedWorkloads::lock(&mut tx, &[claiming]).await.unwrap();
        locked.apply(claiming, Command::Stop { actor: test.admin.actor() }).unwrap();
        let outbox = locked.save(&mut tx).await.unwrap();
        // A batch of stops goes on to lock other workloads' rows.
        let rest = async { outbox.wake([JobSubject::Workload(placed)]).commit(tx).await.map(drop) };
        remove_east_against(&test, rest).await;
        assert_eq!(test.load(claiming).await.active.reservation, None);
    }
}
