//! Finds this install's objects, so that those of unknown workloads can be removed.

use std::collections::HashSet;

use berth_model::{cluster::ClusterName, proton::Site};
use k8s_openapi::api::{
    apps::v1::Deployment,
    batch::v1::Job,
    core::v1::{Pod, Secret, Service},
    networking::v1::NetworkPolicy,
};
use kube::{
    Api,
    api::{ListParams, ObjectMeta},
};

use crate::{Cluster, Result, labels, objects::Namespaced};

const PAGE: u32 = 500;

impl Cluster {
    /// Every site that has an object with this install's label.
    pub async fn sites(&self) -> Result<HashSet<Site>> {
        let mut sites = HashSet::new();
        self.collect_sites::<Deployment>(&mut sites).await?;
        self.collect_sites::<Job>(&mut sites).await?;
        self.collect_sites::<Service>(&mut sites).await?;
        self.collect_sites::<NetworkPolicy>(&mut sites).await?;
        self.collect_sites::<Secret>(&mut sites).await?;
        self.collect_sites::<Pod>(&mut sites).await?;
        Ok(sites)
    }

    async fn collect_sites<K: Namespaced>(&self, sites: &mut HashSet<Site>) -> Result<()> {
        let api = Api::<K>::all(self.client.clone());
        let mut params =
            ListParams::default().labels(&labels::select_install(self.install)).limit(PAGE);
        loop {
            let page = api.list_metadata(&params).await?;
            sites.extend(
                page.items.iter().filter_map(|object| site_of(&self.name, &object.metadata)),
            );
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                return Ok(());
            }
        }
    }
}

pub(crate) fn site_of(cluster: &ClusterName, metadata: &ObjectMeta) -> Option<Site> {
    Some(Site {
        workload: labels::get(metadata, labels::WORKLOAD)?.parse().ok()?,
        cluster: cluster.clone(),
        namespace: metadata.namespace.clone()?,
        deployment: labels::get(metadata, labels::DEPLOYMENT)?.into(),
    })
}
