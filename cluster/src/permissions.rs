//! Asks a cluster what Berth's account may do: whether that is enough, and whether it is too much.

use std::fmt;

use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::api::authorization::v1::{
    ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec,
};
use kube::{Api, api::PostParams};

use crate::{Cluster, Error, Result};

const MAX_CONCURRENT_CALLS: usize = 16;
const RBAC: &str = "rbac.authorization.k8s.io";
const READ: &[&str] = &["get", "list", "watch"];
const WRITE: &[&str] = &["create", "update", "delete"];

/// Verbs, by API group and resource.
type Rule = (&'static str, &'static str, &'static [&'static str]);

const IN_ALL_NAMESPACES: &[Rule] = &[
    ("", "namespaces", READ),
    ("", "namespaces", WRITE),
    ("", "services", READ),
    ("apps", "deployments", READ),
    ("batch", "jobs", READ),
    ("networking.k8s.io", "networkpolicies", READ),
    ("apps", "replicasets", &["list"]),
    ("", "pods", &["list", "watch"]),
    ("", "limitranges", &["list", "watch"]),
    ("", "resourcequotas", &["list", "watch"]),
    ("", "persistentvolumeclaims", &["list"]),
    ("", "events", &["list", "watch"]),
    ("", "nodes", &["list", "watch"]),
    ("metrics.k8s.io", "pods", &["list"]),
];
/// The chart's workers give themselves these in each namespace. Any other account needs them everywhere.
const IN_OWN_NAMESPACES: &[Rule] = &[
    ("", "secrets", READ),
    ("", "secrets", WRITE),
    ("", "services", WRITE),
    ("apps", "deployments", WRITE),
    ("batch", "jobs", WRITE),
    ("networking.k8s.io", "networkpolicies", WRITE),
    ("apps", "replicasets", &["update", "delete"]),
    ("", "pods", &["patch", "delete"]),
    ("", "pods/log", &["get"]),
    ("", "pods/portforward", &["get", "create"]),
    ("", "limitranges", WRITE),
    ("", "resourcequotas", WRITE),
];
const TO_BIND: &[Rule] =
    &[(RBAC, "rolebindings", READ), (RBAC, "rolebindings", &["create", "delete"])];
/// Each of these is as good as being the cluster's admin.
const EXCESSIVE: &[Rule] = &[
    ("", "secrets", &["get", "list"]),
    ("", "pods", &["create"]),
    ("", "pods/exec", &["create"]),
    ("apps", "deployments", &["create"]),
    ("", "nodes/proxy", &["get"]),
];

/// An empty `namespace` or `name` stands for all of them.
#[derive(Clone, Copy)]
pub(crate) struct Permission<'a> {
    pub verb: &'a str,
    pub group: &'a str,
    pub resource: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
}

impl<'a> Permission<'a> {
    pub fn new(verb: &'a str, group: &'a str, resource: &'a str) -> Self {
        Self { verb, group, resource, namespace: "", name: "" }
    }
}

/// The form that `kubectl auth can-i` takes, such as `create deployments.apps`.
impl fmt::Display for Permission<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let dot = if self.group.is_empty() { "" } else { "." };
        write!(f, "{} {}{dot}{}", self.verb, self.resource, self.group)
    }
}

impl Cluster {
    /// Names the permissions that the workers need and this account lacks.
    pub async fn missing_permissions(&self) -> Result<Vec<String>> {
        let may_bind = match self.release().await? {
            Some(release) => {
                let name = &release.namespaced_role("workers");
                self.may(Permission { name, ..Permission::new("bind", RBAC, "clusterroles") })
                    .await?
            }
            None => false,
        };
        let rest = if may_bind { TO_BIND } else { IN_OWN_NAMESPACES };
        self.permissions_where(&[IN_ALL_NAMESPACES, rest].concat(), false).await
    }

    /// Names what this account may do outside Berth's namespaces, and should not. It changes nothing.
    pub async fn excessive_permissions(&self) -> Result<Vec<String>> {
        let mut excessive = self.permissions_where(EXCESSIVE, true).await?;
        // Only the chart's admission policy refuses this, so an access review would not tell.
        if let Some(release) = self.release().await? {
            let dry_run = PostParams { dry_run: true, field_manager: None };
            let bound = self.api("kube-system").create(&dry_run, &release.binding("workers")).await;
            match bound.map_err(Error::from) {
                Ok(_) | Err(Error::Stale) => excessive.push(format!("create rolebindings.{RBAC}")),
                Err(Error::Refused(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(excessive)
    }

    async fn permissions_where(&self, rules: &[Rule], is_allowed: bool) -> Result<Vec<String>> {
        let mut questions = Vec::new();
        for (group, resource, verbs) in rules {
            for verb in *verbs {
                let permission = Permission::new(verb, group, resource);
                questions.push(async move {
                    let answer = self.may(permission).await?;
                    Ok::<_, Error>((answer == is_allowed).then(|| permission.to_string()))
                });
            }
        }
        let answers: Vec<_> =
            stream::iter(questions).buffered(MAX_CONCURRENT_CALLS).try_collect().await?;
        Ok(answers.into_iter().flatten().collect())
    }

    pub(crate) async fn may(&self, permission: Permission<'_>) -> Result<bool> {
        let Permission { verb, group, resource, namespace, name } = permission;
        let (resource, subresource) = resource.split_once('/').unwrap_or((resource, ""));
        let attributes = ResourceAttributes {
            verb: Some(verb.into()),
            group: Some(group.into()),
            resource: Some(resource.into()),
            subresource: Some(subresource.into()),
            namespace: Some(namespace.into()),
            name: Some(name.into()),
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
}
