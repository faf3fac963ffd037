//! The pods on each node. The scheduler's leader records them, for itself, for dry runs and for admins.

use std::collections::{BTreeMap, HashSet};

use berth_model::{
    admission::{ClusterUse, NodeUse, NodeUseChanges, queueing::NodeName},
    cluster::ClusterName,
};
use itertools::Itertools;
use sqlx::{PgConnection, types::Json};

use super::LeaderTerm;
use crate::{Result, Store};

impl Store {
    /// Does nothing once the term is over.
    pub async fn record_node_use(
        &self,
        term: LeaderTerm,
        cluster: &ClusterName,
        changes: &NodeUseChanges,
    ) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        // The row's lock and its epoch keep a former leader from overwriting its successor.
        let version = sqlx::query!(
            "INSERT INTO node_use_versions AS v (cluster, epoch) SELECT name, epoch FROM clusters, scheduler WHERE name = $1 AND epoch = $2
             ON CONFLICT (cluster) DO UPDATE SET epoch = $2, version = v.version + 1 WHERE v.epoch <= $2",
            &**cluster,
            term.epoch,
        );
        if version.execute(&mut *tx).await?.rows_affected() == 0 {
            return Ok(());
        }
        let (empty, used): (Vec<_>, Vec<_>) =
            changes.nodes.iter().partition(|(_, used)| **used == NodeUse::default());
        let (names, pods): (Vec<_>, Vec<_>) =
            used.into_iter().map(|(name, used)| (&**name, Json(used))).unzip();
        sqlx::query!(
            "WITH emptied AS (
                 DELETE FROM node_use WHERE cluster = $1 AND (node = ANY($4) OR $5 AND node NOT IN (SELECT unnest($2::text[])))
             )
             INSERT INTO node_use AS u SELECT $1, * FROM unnest($2::text[], $3::jsonb[])
             ON CONFLICT (cluster, node) DO UPDATE SET pods = excluded.pods WHERE u.pods <> excluded.pods",
            &**cluster,
            &names as &[&str],
            &pods as _,
            &empty.into_iter().map(|(name, _)| &**name).collect_vec() as &[&str],
            changes.is_complete,
        )
        .execute(&mut *tx)
        .await?;
        sqlx::query!("NOTIFY berth_admission").execute(&mut *tx).await?;
        Ok(tx.commit().await?)
    }
}

/// Loads the clusters that any leader has counted or, with `term`, those that its leader has. The pods of
/// workloads that the database does not know count as other people's.
pub(crate) async fn load(
    db: &mut PgConnection,
    term: Option<LeaderTerm>,
) -> Result<BTreeMap<ClusterName, ClusterUse>> {
    let rows = sqlx::query!(
        r#"SELECT v.cluster AS "cluster!: ClusterName", u.node AS "node?: NodeName", u.pods AS "pods?: Json<NodeUse>"
           FROM node_use_versions v LEFT JOIN node_use u USING (cluster) WHERE v.epoch = coalesce($1, v.epoch)"#,
        term.map(|term| term.epoch),
    );
    let rows = rows.fetch_all(&mut *db).await?;
    let unknown = sqlx::query_scalar!(r#"SELECT id AS "id: String" FROM unknown_objects"#)
        .fetch_all(db)
        .await?;
    let (unknown, mut all) = (HashSet::<_>::from_iter(unknown), BTreeMap::<_, ClusterUse>::new());
    for row in rows {
        let nodes = all.entry(row.cluster).or_default();
        if let Some((node, Json(mut used))) = row.node.zip(row.pods) {
            used.disown(|pods| unknown.contains(pods.workload.as_str()));
            nodes.insert(node, used);
        }
    }
    Ok(all)
}
