//! The clusters to which an organization may pin a workload.

use berth_model::{
    api::fault::{Fault, Path},
    cluster::ClusterName,
    runtime::Runtime,
};

use crate::{Result, Transaction, access::caller::Caller};

/// Refuses an enclave in which none of the organization's queues has a flavor. The answer is the same for a
/// cluster that does not exist, so that it tells nothing about other organizations' clusters.
pub(super) async fn check(tx: &mut Transaction, caller: &Caller, runtime: &Runtime) -> Result<()> {
    let Some(enclave) = runtime.enclave() else { return Ok(()) };
    let usable = sqlx::query_scalar!(
        r#"SELECT DISTINCT coalesce(flavor.spec ->> 'cluster', 'default') AS "cluster!"
           FROM documents own
           JOIN documents queue ON queue.kind = 'ClusterQueue' AND queue.name = own.spec ->> 'clusterQueue'
           CROSS JOIN jsonb_path_query(queue.spec, '$.resourceGroups[*].flavors[*]') AS listed
           JOIN documents flavor ON flavor.kind = 'ResourceFlavor' AND flavor.name = listed ->> 'name'
           WHERE own.kind = 'LocalQueue' AND own.organization_id = $1 ORDER BY 1"#,
        caller.organization.as_str(),
    );
    let mut usable = usable.fetch_all(&mut **tx).await?;
    if usable.is_empty() {
        usable.push(ClusterName::DEFAULT.into());
    }
    if usable.iter().any(|cluster| *cluster == **enclave) {
        return Ok(());
    }
    let message =
        format!("names {enclave}; the organization can use these clusters: {}", usable.join(", "));
    Err(Fault::not_found(Path::of("runtime").field("enclaves"), message).into())
}
