//! Lists the nodes of all clusters, with the workloads that hold them.

use std::collections::{BTreeMap, HashMap};

use berth_lifecycle::ReplicaSlot;
use berth_model::{
    admission::{
        ClusterState, NodeUse, PodDemand, PodShape, add_pods,
        budget::Amounts,
        queueing::{DocumentKind, InstallConfig, NodeName},
    },
    api::page::{Slice, Window},
    cluster::{
        ClusterName,
        nodes::{NodeHolder, NodeView},
    },
    primitives::id::WorkloadId,
};
use itertools::Itertools;
use sqlx::{PgConnection, types::Json};

use crate::{
    Result, Store, access::caller::PlatformAdmin, config::documents::documents, scheduler::node_use,
};

/// The pods that each of a workload's Deployments has on one node, with the requests of one.
type PodsOnNode = BTreeMap<(WorkloadId, String), (u32, Amounts)>;

impl Store {
    pub async fn nodes(&self, admin: &PlatformAdmin, window: Window) -> Result<Slice<NodeView>> {
        let mut db = self.connect_for(&admin.0).await?;
        let clusters = sqlx::query!("SELECT name, observed FROM clusters ORDER BY name");
        let nodes = clusters.fetch_all(&mut *db).await?.into_iter().flat_map(|row| {
            let nodes = match row.observed {
                Some(Json(ClusterState::Available { nodes, .. })) => nodes,
                _ => Vec::new(),
            };
            nodes.into_iter().map(move |node| (row.name.clone(), node))
        });
        let Slice { items: nodes, total } = window.cut(nodes.collect());
        let config: InstallConfig =
            documents(&mut db, &[DocumentKind::ResourceFlavor]).await?.into_iter().collect();
        let (mut uses, mut placed) =
            (node_use::load(&mut db, None).await?, placed_pods(&mut db).await?);

        let mut items = Vec::new();
        for (cluster, node) in nodes {
            let NodeUse { mut others, own } =
                uses.get_mut(&cluster).and_then(|uses| uses.remove(&node.name)).unwrap_or_default();
            let mut pods = placed.remove(&(cluster.clone(), node.name.clone())).unwrap_or_default();
            for seen in own {
                let (count, requests) = pods.entry((seen.workload, seen.deployment)).or_default();
                (*count, *requests) =
                    ((*count).max(seen.running + seen.terminating), seen.requests);
            }
            let used_by_others = (&others).into();
            pods.values().for_each(|(count, requests)| add_pods(&mut others, requests, *count));
            let flavors = config
                .flavors()
                .filter(|(_, flavor)| flavor.cluster == cluster && flavor.selects(&node.labels));
            let view = NodeView {
                status: node.condition.into(),
                flavors: flavors.filter_map(|(name, _)| name.to_owned().try_into().ok()).collect(),
                allocatable: (&node.allocatable).into(),
                used: (&others).into(),
                used_by_others,
                workloads: Vec::new(),
                name: node.name,
                labels: node.labels,
                cluster,
            };
            items.push((view, pods));
        }
        Ok(Slice { items: name_holders(&mut db, items).await?, total })
    }
}

async fn placed_pods(
    db: &mut PgConnection,
) -> Result<HashMap<(ClusterName, NodeName), PodsOnNode>> {
    let rows = sqlx::query!(
        r#"SELECT r.cluster, r.slots AS "slots: Json<Vec<ReplicaSlot>>", p.workload_id, p.deployment,
                  p.spec -> 'sizes' -> r.size -> 'shape' AS "shape!: Json<PodShape>"
           FROM reservations r JOIN protons p ON p.id = r.proton_id WHERE r.slots <> '[]' AND r.state <> 'pending'"#,
    );
    let mut placed = HashMap::<_, PodsOnNode>::new();
    for row in rows.fetch_all(db).await? {
        let requests = PodDemand::from(row.shape.0).node_amounts();
        for node in row.slots.0.into_iter().filter_map(|slot| slot.node) {
            let on_node = placed.entry((row.cluster.clone(), node)).or_default();
            on_node
                .entry((row.workload_id, row.deployment.clone()))
                .or_insert((0, requests.clone()))
                .0 += 1;
        }
    }
    Ok(placed)
}

async fn name_holders(
    db: &mut PgConnection,
    nodes: Vec<(NodeView, PodsOnNode)>,
) -> Result<Vec<NodeView>> {
    let ids = nodes.iter().flat_map(|(_, pods)| pods.keys()).map(|(id, _)| id.as_str()).unique();
    let rows = sqlx::query!(
        "SELECT w.id, w.name, o.id AS organization_id, o.name AS organization
         FROM workloads w JOIN organizations o ON o.id = w.organization_id WHERE w.id = ANY($1)",
        &ids.collect_vec() as &[&str],
    );
    let names: HashMap<_, _> =
        rows.map(|row| (row.id, row)).fetch_all(db).await?.into_iter().collect();
    let with_holders = |(view, pods): (NodeView, PodsOnNode)| {
        let by_workload = pods.iter().chunk_by(|((id, _), _)| id);
        let holders = by_workload.into_iter().filter_map(|(id, deployments)| {
            let (row, mut total, mut pod_count) = (names.get(id)?, Amounts::new(), 0);
            for (_, (count, requests)) in deployments {
                add_pods(&mut total, requests, *count);
                pod_count += count;
            }
            Some(NodeHolder {
                workload_id: row.id,
                workload_name: row.name.clone(),
                organization_id: row.organization_id,
                organization_name: row.organization.clone(),
                pod_count,
                requests: (&total).into(),
            })
        });
        NodeView { workloads: holders.collect(), ..view }
    };
    Ok(nodes.into_iter().map(with_holders).collect())
}
