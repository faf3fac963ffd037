//! Checks whether a cluster that an admin is registering can be used.

use std::pin::pin;

use berth_model::admission::ClusterState;
use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::api::{
    authorization::v1::{ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec},
    core::v1::Namespace,
};
use kube::{Api, api::PostParams};

use crate::{Cluster, Result};

const MAX_CONCURRENT_CALLS: usize = 16;
const ALL: &[&str] = &["get", "list", "watch", "create", "update", "delete"];
/// The verbs that Berth needs, by API group and resource. The Helm chart grants the same to the
/// workers.
const PERMISSIONS: [(&str, &str, &[&str]); 16] = [
    ("", "namespaces", ALL),
    ("", "secrets", ALL),
    ("", "services", ALL),
    ("apps", "deployments", ALL),
    ("batch", "jobs", ALL),
    ("networking.k8s.io", "networkpolicies", ALL),
    ("apps", "replicasets", &["list", "update", "delete"]),
    ("", "pods", &["list", "watch", "patch", "delete"]),
    ("", "pods/log", &["get"]),
    ("", "pods/portforward", &["get", "create"]),
    ("", "limitranges", &["list", "watch", "create", "update", "delete"]),
    ("", "resourcequotas", &["list", "watch", "create", "update", "delete"]),
    ("", "persistentvolumeclaims", &["list"]),
    ("", "events", &["list", "watch"]),
    ("", "nodes", &["list", "watch"]),
    ("metrics.k8s.io", "pods", &["list"]),
];

impl Cluster {
    /// Returns the permissions that Berth lacks, each in the form that `kubectl auth can-i` takes,
    /// such as `create deployments.apps`.
    pub async fn missing_permissions(&self) -> Result<Vec<String>> {
        let needed = PERMISSIONS.into_iter().flat_map(|(group, resource, verbs)| {
            verbs.iter().map(move |verb| (*verb, group, resource))
        });
        let ask = async |(verb, group, resource): (&str, &str, &str)| {
            let name = || format!("{verb} {resource}.{group}").trim_end_matches('.').to_owned();
            self.may(verb, group, resource).await.map(|is_allowed| (!is_allowed).then(name))
        };
        let answers: Vec<_> =
            stream::iter(needed).map(ask).buffered(MAX_CONCURRENT_CALLS).try_collect().await?;
        Ok(answers.into_iter().flatten().collect())
    }

    async fn may(&self, verb: &str, group: &str, resource: &str) -> Result<bool> {
        let (resource, subresource) = resource.split_once('/').unwrap_or((resource, ""));
        let attributes = ResourceAttributes {
            verb: Some(verb.into()),
            group: Some(group.into()),
            resource: Some(resource.into()),
            subresource: Some(subresource.into()),
            ..Default::default()
        };
        let spec = SelfSubjectAccessReviewSpec {
            resource_attributes: Some(attributes),
            ..Default::default()
        };
        let review = SelfSubjectAccessReview { spec, ..Default::default() };
        let answer = Api::all(self.client.clone()).create(&PostParams::default(), &review).await?;
        Ok(answer.status.is_some_and(|status| status.allowed))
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
