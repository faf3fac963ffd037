//! Reading and writing the objects of one proton.

use std::{fmt::Debug, net::IpAddr};

use berth_model::{proton::Site, replica::Replica, text::excerpt};
use k8s_openapi::{
    NamespaceResourceScope,
    api::{
        apps::v1::{Deployment, ReplicaSet},
        core::v1::{Pod, Service},
        networking::v1::NetworkPolicy,
    },
};
use kube::{
    Api, Resource, ResourceExt,
    api::{DeleteParams, ListParams, LogParams, PostParams, Preconditions},
};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Cluster, Error, Result,
    client::unless_gone,
    labels,
    plan::{Plan, Write, is_terminating},
    pods,
};

const LOG_TAIL_LINES: i64 = 30;
const LOG_TAIL_BYTES: i64 = 256 << 10;
const LOG_LINE_CHARS: usize = 500;

/// A proton's objects, read from the API server rather than from a cache.
#[derive(Debug, Default)]
pub struct Live {
    pub(crate) deployment: Option<Deployment>,
    pub(crate) service: Option<Service>,
    pub(crate) policy: Option<NetworkPolicy>,
    pub(crate) pods: Vec<Pod>,
}

impl Live {
    /// The pods that are not on their way out.
    pub fn replicas(&self) -> Vec<Replica> {
        self.pods.iter().filter(|pod| !is_terminating(*pod)).map(pods::replica).collect()
    }

    /// The pods that still use a node, or may come to.
    pub fn pods_remaining(&self) -> usize {
        self.pods.iter().filter(|pod| !pods::is_finished(pod)).count()
    }

    pub fn is_gone(&self) -> bool {
        self.deployment.is_none()
            && self.service.is_none()
            && self.policy.is_none()
            && self.pods_remaining() == 0
    }

    pub fn service_address(&self) -> Option<IpAddr> {
        self.service.as_ref()?.spec.as_ref()?.cluster_ip.as_ref()?.parse().ok()
    }

    /// Why Kubernetes will not create the pods, such as a ResourceQuota.
    pub fn refusal(&self) -> Option<&str> {
        let conditions = self.deployment.as_ref()?.status.as_ref()?.conditions.as_ref()?;
        conditions
            .iter()
            .find(|each| each.type_ == "ReplicaFailure" && each.status == "True")?
            .message
            .as_deref()
    }

    pub(crate) fn has_lasting_pod(&self) -> bool {
        self.pods.iter().any(|pod| !is_terminating(pod))
    }

    pub(crate) fn has_unowned_pod(&self) -> bool {
        self.pods.iter().any(is_stray)
    }
}

fn is_stray(object: &impl Resource) -> bool {
    object.owner_references().is_empty() && !is_terminating(object)
}

pub(crate) trait Namespaced:
    Resource<Scope = NamespaceResourceScope, DynamicType = ()>
    + Clone
    + Debug
    + Serialize
    + DeserializeOwned
{
}

impl<K> Namespaced for K where
    K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>
        + Clone
        + Debug
        + Serialize
        + DeserializeOwned
{
}

impl Cluster {
    pub(crate) fn api<K: Namespaced>(&self, namespace: &str) -> Api<K> {
        Api::namespaced(self.client.clone(), namespace)
    }

    pub async fn read(&self, site: &Site) -> Result<Live> {
        let (namespace, name) = (&site.namespace, &site.deployment);
        let (deployment, service, policy, pods) = tokio::try_join!(
            self.get(namespace, name),
            self.get(namespace, name),
            self.get(namespace, name),
            self.list(site),
        )?;
        Ok(Live { deployment, service, policy, pods })
    }

    /// The policy goes first, so that no pod is ever without it.
    pub async fn execute(&self, site: &Site, plan: Plan) -> Result<()> {
        let namespace = &site.namespace;
        self.write(namespace, plan.policy).await?;
        tokio::try_join!(
            self.write(namespace, plan.service),
            self.write(namespace, plan.deployment)
        )?;
        if plan.strays {
            self.delete_strays::<ReplicaSet>(site).await?;
            self.delete_strays::<Pod>(site).await?;
        }
        Ok(())
    }

    /// Deletes the pods without waiting for their node to confirm that they have ended.
    pub async fn abandon_pods(&self, site: &Site, live: &Live) -> Result<()> {
        for pod in &live.pods {
            let at_once = DeleteParams { grace_period_seconds: Some(0), ..exactly(pod) };
            unless_gone(self.api::<Pod>(&site.namespace).delete(&pod.name_any(), &at_once).await)?;
        }
        Ok(())
    }

    /// The last lines of a container's present run or, with `previous`, of the one before.
    pub async fn log_tail(
        &self,
        site: &Site,
        pod: &str,
        container: &str,
        previous: bool,
    ) -> Result<Vec<String>> {
        let params = LogParams {
            container: Some(container.into()),
            previous,
            tail_lines: Some(LOG_TAIL_LINES),
            limit_bytes: Some(LOG_TAIL_BYTES),
            ..Default::default()
        };
        // As a stream, since a log need not be UTF-8.
        let mut log = self.api::<Pod>(&site.namespace).log_stream(pod, &params).await?;
        let mut bytes = Vec::new();
        let read = futures::AsyncReadExt::read_to_end(&mut log, &mut bytes).await;
        read.map_err(|error| Error::Unreachable(error.to_string()))?;
        let text = String::from_utf8_lossy(&bytes);
        // The kubelet says this with status 200 once it has removed the container.
        if text.starts_with("unable to retrieve container logs for ") {
            return Err(Error::Stale);
        }
        Ok(text.lines().map(|line| excerpt(line, LOG_LINE_CHARS)).collect())
    }

    pub(crate) async fn get<K: Namespaced>(
        &self,
        namespace: &str,
        name: &str,
    ) -> Result<Option<K>> {
        Ok(self.api(namespace).get_opt(name).await?)
    }

    pub(crate) async fn write<K: Namespaced>(
        &self,
        namespace: &str,
        write: Option<Write<K>>,
    ) -> Result<()> {
        let api = self.api::<K>(namespace);
        let params = PostParams { field_manager: Some("berth".into()), dry_run: false };
        match write {
            Some(Write::Create(object)) => Ok(api.create(&params, &object).await.map(drop)?),
            Some(Write::Replace(object)) => {
                unless_gone(api.replace(&object.name_any(), &params, &object).await)
            }
            Some(Write::Delete(object)) => {
                unless_gone(api.delete(&object.name_any(), &exactly(&object)).await)
            }
            None => Ok(()),
        }
    }

    async fn list<K: Namespaced>(&self, site: &Site) -> Result<Vec<K>> {
        let params = ListParams::default().labels(&labels::select_site(site));
        Ok(self.api(&site.namespace).list(&params).await?.items)
    }

    async fn delete_strays<K: Namespaced>(&self, site: &Site) -> Result<()> {
        for stray in self.list::<K>(site).await?.into_iter().filter(is_stray) {
            self.write(&site.namespace, Some(Write::Delete(stray))).await?;
        }
        Ok(())
    }
}

/// Deletes the object only as it was read.
pub(crate) fn exactly(object: &impl Resource) -> DeleteParams {
    DeleteParams::background().preconditions(Preconditions {
        uid: object.uid(),
        resource_version: object.resource_version(),
    })
}
