//! Gives the chart's service accounts their permissions inside a namespace of Berth's.
//!
//! The chart lets the workers change nothing but their own namespaces, and bind two roles in them. The names here must
//! match those in its templates.

use std::time::Duration;

use k8s_openapi::api::{
    authentication::v1::SelfSubjectReview,
    rbac::v1::{RoleBinding, RoleRef, Subject},
};
use kube::{
    Api, ResourceExt,
    api::{ObjectMeta, PostParams},
};

use crate::{Cluster, Error, Result, labels, permissions::Permission, plan::Write};

/// The API server takes a moment to act on a new namespace or binding. These add up to about three seconds.
const RETRY_DELAYS_MS: [u64; 8] = [0, 20, 50, 100, 200, 400, 800, 1_600];
/// The workers come last, so that their access shows that the API has its own.
const COMPONENTS: [&str; 2] = ["api", "workers"];

/// The Helm release whose workers' account a client signs in with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Release {
    namespace: String,
    name: String,
}

impl Release {
    fn of_user(username: &str) -> Option<Self> {
        let account = username.strip_prefix("system:serviceaccount:")?.strip_suffix("-workers")?;
        let (namespace, name) = account.split_once(':')?;
        Some(Self { namespace: namespace.into(), name: name.into() })
    }

    fn qualified(&self, component: &str) -> String {
        format!("{}:{}-{component}", self.namespace, self.name)
    }

    pub fn namespaced_role(&self, component: &str) -> String {
        format!("{}:namespaced", self.qualified(component))
    }

    /// The user that the workers impersonate to read log files. Only the API server honours that, so the workers'
    /// token opens no kubelet directly, where no admission policy would apply.
    pub fn log_reader(&self) -> String {
        format!("{}:logs", self.qualified("workers"))
    }

    pub fn binding(&self, component: &str) -> RoleBinding {
        let metadata = ObjectMeta {
            name: Some(self.qualified(component)),
            labels: Some(labels::from_pairs([(labels::MANAGED_BY, "berth")])),
            ..Default::default()
        };
        let role_ref = RoleRef {
            api_group: "rbac.authorization.k8s.io".into(),
            kind: "ClusterRole".into(),
            name: self.namespaced_role(component),
        };
        let account = Subject {
            kind: "ServiceAccount".into(),
            name: format!("{}-{component}", self.name),
            namespace: Some(self.namespace.clone()),
            api_group: None,
        };
        RoleBinding { metadata, role_ref, subjects: Some(vec![account]) }
    }
}

fn grants_the_same(a: &RoleBinding, b: &RoleBinding) -> bool {
    a.role_ref == b.role_ref && a.subjects == b.subjects
}

impl Cluster {
    /// Gives `None` for any other user, such as a cluster's admin. That user must bring its own permissions.
    pub(crate) async fn release(&self) -> Result<Option<&Release>> {
        let ask = async || {
            let reviews = Api::<SelfSubjectReview>::all(self.client.clone());
            let review = reviews.create(&PostParams::default(), &Default::default()).await?;
            let username = review.status.and_then(|status| status.user_info?.username);
            Ok::<_, Error>(Release::of_user(&username.unwrap_or_default()))
        };
        Ok(self.release.get_or_try_init(ask).await?.as_ref())
    }

    /// Whether the cache shows that the namespace lacks no binding.
    pub(crate) async fn has_cached_bindings(&self, namespace: &str) -> Result<bool> {
        let Some(release) = self.release().await? else { return Ok(true) };
        let present = self.cache.list(namespace, |_| true).await.unwrap_or_default();
        let is_present = |wanted| present.iter().any(|each| grants_the_same(each, &wanted));
        Ok(COMPONENTS.map(|component| release.binding(component)).into_iter().all(is_present))
    }

    /// Returns once Berth may work in a namespace that it has created. Call it before any other write there.
    pub(crate) async fn ensure_access(&self, namespace: &str) -> Result<()> {
        let mut refusal = format!("Berth's account may not work in the namespace {namespace}");
        for delay in RETRY_DELAYS_MS.map(Duration::from_millis) {
            tokio::time::sleep(delay).await;
            match self.bind_roles(namespace).await {
                Ok(()) | Err(Error::Stale) => {}
                // An account whose role covers the whole cluster needs no binding.
                Err(Error::Refused(cause)) => refusal = cause,
                Err(error) => return Err(error),
            }
            if self.may_work_in(namespace).await? {
                return Ok(());
            }
        }
        Err(Error::Refused(refusal))
    }

    /// Whether the owner of a bound namespace has let Berth in.
    pub(crate) async fn is_granted(&self, namespace: &str) -> Result<bool> {
        for delay in RETRY_DELAYS_MS.map(Duration::from_millis) {
            tokio::time::sleep(delay).await;
            if self.may_work_in(namespace).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn may_work_in(&self, namespace: &str) -> Result<bool> {
        self.may(Permission { namespace, ..Permission::new("create", "", "secrets") }).await
    }

    async fn bind_roles(&self, namespace: &str) -> Result<()> {
        let Some(release) = self.release().await? else { return Ok(()) };
        for wanted in COMPONENTS.map(|component| release.binding(component)) {
            let present = self.get(namespace, &wanted.name_any()).await?;
            if !present.as_ref().is_some_and(|present| grants_the_same(present, &wanted)) {
                // A binding's role cannot be changed.
                self.write(namespace, present.map(Write::Delete)).await?;
                self.write(namespace, Some(Write::Create(wanted))).await?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_charts_workers_have_a_release() {
        let release = Release::of_user("system:serviceaccount:ops:my-workers-workers").unwrap();
        assert_eq!(release.binding("api").role_ref.name, "ops:my-workers-api:namespaced");
        for other in ["admin", "ops:berth-workers", "system:serviceaccount:ops:berth-api", ""] {
            assert_eq!(Release::of_user(other), None, "{other}");
        }
    }
}
