//! Lists this install's objects, so that they can be compared with the database.

use std::collections::{HashMap, HashSet};

use berth_model::{
    cluster::{ClusterName, unknown_objects::UnknownPod},
    identity,
    primitives::id::{BuildId, WorkloadId},
    workload::proton::Site,
};
use chrono::Utc;
use futures::{StreamExt, stream};
use itertools::Itertools;
use k8s_openapi::api::{
    apps::v1::Deployment,
    batch::v1::Job,
    core::v1::{Namespace, Pod, Secret, Service},
    networking::v1::NetworkPolicy,
};
use kube::{
    Api,
    api::{ListParams, ObjectMeta},
};

use crate::{
    Cluster, Freshness, Result, budget::convert::other_pod, cache::Cached,
    client::unless_forbidden, labels, watch::Watched,
};

const PAGE: u32 = 500;
const MAX_CONCURRENT_LISTS: usize = 8;

/// Everything in one cluster that has this install's label.
#[derive(Debug, Default)]
pub struct Inventory {
    pub sites: HashSet<Site>,
    /// The number of pods of each Deployment or Job, including finished pods.
    pub pod_counts: HashMap<String, usize>,
    /// The builds, each with its namespace.
    pub builds: HashSet<(BuildId, String)>,
    /// The organizations' namespaces, except terminating ones. A bound namespace is found by
    /// Berth's NetworkPolicy in it.
    pub namespaces: Vec<identity::Namespace>,
}

impl Cluster {
    pub async fn inventory(&self, freshness: Freshness) -> Result<Inventory> {
        let (deployments, jobs, services, policies, pods, namespaces) = tokio::try_join!(
            self.list_own::<Deployment>(freshness),
            self.list_own::<Job>(freshness),
            self.list_own::<Service>(freshness),
            self.list_own::<NetworkPolicy>(freshness),
            self.list_own::<Pod>(freshness),
            self.list_own::<Namespace>(freshness),
        )?;
        let namespaces = namespaces.iter().chain(&policies).filter_map(namespace_of).collect_vec();
        let secrets = self.own_secrets(&namespaces, freshness).await?;
        let all = [&deployments, &jobs, &services, &policies, &secrets, &pods];
        Ok(Inventory {
            sites: all.into_iter().flatten().filter_map(|each| site_of(&self.name, each)).collect(),
            pod_counts: count_pods(&pods),
            builds: jobs.iter().chain(&pods).filter_map(build_of).collect(),
            namespaces,
        })
    }

    /// The workload's pods that hold resources.
    pub async fn unknown_pods(
        &self,
        namespace: &str,
        workload: WorkloadId,
    ) -> Result<Vec<UnknownPod>> {
        let params = ListParams::default().labels(&labels::select_workload(workload));
        let pods = self.api::<Pod>(namespace).list(&params).await?.into_iter().filter_map(|pod| {
            Some(UnknownPod {
                requests: other_pod(&pod, Utc::now()).needs?.requests,
                node_selector: pod.spec?.node_selector.unwrap_or_default(),
            })
        });
        Ok(pods.collect())
    }

    async fn list_own<K: Watched + Cached>(&self, freshness: Freshness) -> Result<Vec<ObjectMeta>> {
        if freshness == Freshness::Cached
            && let Some(mut cached) = self.cache.all_metadata::<K>().await
        {
            cached.retain(|it| labels::get(it, labels::INSTALL) == Some(self.install.as_str()));
            return Ok(cached);
        }
        Ok(self.list_metadata(Api::<K>::all(self.client.clone())).await?)
    }

    /// The cache has the namespaces in which this process has read or written a Secret.
    async fn own_secrets(
        &self,
        namespaces: &[identity::Namespace],
        freshness: Freshness,
    ) -> Result<Vec<ObjectMeta>> {
        let mut all = Vec::new();
        if freshness == Freshness::Cached {
            for cache in self.secrets.caches() {
                all.extend(cache.all_metadata::<Secret>().await.unwrap_or_default());
            }
            return Ok(all);
        }
        let names = namespaces.iter().map(|namespace| &namespace.name).unique();
        let lists = names.map(|name| self.list_metadata(self.api::<Secret>(name))).collect_vec();
        let mut lists = stream::iter(lists).buffer_unordered(MAX_CONCURRENT_LISTS);
        while let Some(listed) = lists.next().await {
            all.extend(unless_forbidden(listed)?.unwrap_or_default());
        }
        Ok(all)
    }

    async fn list_metadata<K: Watched>(&self, api: Api<K>) -> kube::Result<Vec<ObjectMeta>> {
        let mut all = Vec::new();
        let mut params =
            ListParams::default().labels(&labels::select_install(self.install)).limit(PAGE);
        loop {
            let page = api.list_metadata(&params).await?;
            // The managed fields and the annotations are most of an object's metadata, and are not needed.
            all.extend(page.items.into_iter().map(|object| ObjectMeta {
                managed_fields: None,
                annotations: None,
                ..object.metadata
            }));
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                return Ok(all);
            }
        }
    }
}

/// A terminating pod does not count, since its Deployment needs quota to replace it.
fn count_pods(pods: &[ObjectMeta]) -> HashMap<String, usize> {
    let staying = pods.iter().filter(|pod| pod.deletion_timestamp.is_none());
    staying.filter_map(|pod| labels::get(pod, labels::DEPLOYMENT).map(str::to_owned)).counts()
}

fn build_of(metadata: &ObjectMeta) -> Option<(BuildId, String)> {
    Some((labels::get(metadata, labels::BUILD)?.parse().ok()?, metadata.namespace.clone()?))
}

/// Recognizes an organization's namespace from a Namespace that Berth created, or from Berth's
/// NetworkPolicy in a bound one.
fn namespace_of(metadata: &ObjectMeta) -> Option<identity::Namespace> {
    let organization = labels::get(metadata, labels::ORGANIZATION)?.parse().ok()?;
    let name = metadata.name.as_ref().filter(|name| **name == format!("berth-{organization}"))?;
    metadata.deletion_timestamp.is_none().then(|| identity::Namespace {
        organization,
        name: metadata.namespace.as_ref().unwrap_or(name).clone(),
        is_bound: metadata.namespace.is_some(),
    })
}

pub(crate) fn site_of(cluster: &ClusterName, metadata: &ObjectMeta) -> Option<Site> {
    Some(Site {
        workload: labels::get(metadata, labels::WORKLOAD)?.parse().ok()?,
        cluster: cluster.clone(),
        namespace: metadata.namespace.clone()?,
        deployment: labels::get(metadata, labels::DEPLOYMENT)?.into(),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn terminating_pods_are_not_counted() {
        let pods =
            [("a", false), ("a", true), ("a", false), ("b", true)].map(|(name, is_terminating)| {
                let deleted = is_terminating.then_some("2026-01-01T00:00:00Z");
                from_value(
                    json!({"labels": {labels::DEPLOYMENT: name}, "deletionTimestamp": deleted}),
                )
                .unwrap()
            });
        assert_eq!(count_pods(&pods), [("a".to_owned(), 2)].into());
    }
}
