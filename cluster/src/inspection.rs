//! Facts about a cluster as a whole, for registering it and for `berth doctor`.

use std::pin::pin;

use berth_model::admission::ClusterState;
use futures::StreamExt;
use k8s_openapi::api::core::v1::Namespace;
use kube::Api;

use crate::{Cluster, Result};

impl Cluster {
    /// Gives a version such as `v1.34.3-eks-5d632ec`.
    pub async fn version(&self) -> Result<String> {
        Ok(self.client.apiserver_version().await?.git_version)
    }

    /// Returns an id that is the same at any address of the cluster: the uid of `kube-system`.
    pub async fn identity(&self) -> Result<String> {
        let system = Api::<Namespace>::all(self.client.clone()).get_metadata("kube-system").await?;
        Ok(system.metadata.uid.unwrap_or_default())
    }

    pub async fn state(&self) -> Option<ClusterState> {
        pin!(self.states()).next().await
    }
}
