//! Keeps a namespace's ResourceQuotas and LimitRanges as admins wrote them, and surveys what else
//! uses the namespace.

pub(crate) mod convert;

use std::collections::BTreeMap;

use berth_model::{
    admission::budget::{Policies, Survey},
    identity::Namespace,
};
use k8s_openapi::api::core::v1::{LimitRange, Pod, ResourceQuota};
use kube::{Resource, ResourceExt, api::ListParams};

use self::convert::Policy;
pub(crate) use self::convert::{amounts, requirements_of};
use crate::{
    Cluster, Result, labels,
    plan::{Write, with_labels},
    render,
};

/// A namespace's policies, as they were read.
pub struct LivePolicies {
    quotas: Vec<ResourceQuota>,
    ranges: Vec<LimitRange>,
}

impl Cluster {
    pub async fn read_policies(&self, namespace: &Namespace) -> Result<LivePolicies> {
        let name = &namespace.name;
        let (quotas, ranges) = tokio::try_join!(self.find_all(name), self.find_all(name))?;
        Ok(LivePolicies { quotas, ranges })
    }

    async fn find_all<K: Policy>(&self, namespace: &str) -> Result<Vec<K>> {
        match self.cache.list(namespace, |_| true).await {
            Some(cached) => Ok(cached),
            None => Ok(self.api(namespace).list(&ListParams::default()).await?.items),
        }
    }

    /// Makes the namespace's policies match `wanted`. If Kubernetes refuses one, the others are
    /// still written.
    pub async fn enforce(
        &self,
        namespace: &Namespace,
        wanted: &Policies,
        live: &LivePolicies,
    ) -> Result<()> {
        let quotas = self.enforce_kind(namespace, &wanted.quotas, &live.quotas).await;
        quotas.and(self.enforce_kind(namespace, &wanted.ranges, &live.ranges).await)
    }

    async fn enforce_kind<K: Policy>(
        &self,
        namespace: &Namespace,
        wanted: &BTreeMap<String, K::Spec>,
        live: &[K],
    ) -> Result<()> {
        let unwanted =
            live.iter().filter(|live| self.owns(*live) && !wanted.contains_key(&live.name_any()));
        let mut writes: Vec<_> = unwanted.cloned().map(Write::Delete).collect();
        for (name, spec) in wanted {
            let metadata = render::namespace_metadata(self.install, namespace, name);
            writes.extend(match live.iter().find(|live| live.meta().name == metadata.name) {
                None => Some(Write::Create(K::new(metadata, spec)?)),
                // The deletion wakes this job again, which then creates the new object.
                Some(live) if !live.can_become(spec) => Some(Write::Delete(live.clone())),
                Some(live)
                    if live.spec().as_ref() == Some(spec)
                        && labels::contains_all(&metadata, live.meta()) =>
                {
                    None
                }
                Some(live) => {
                    Some(Write::Replace(K::new(with_labels(live.meta(), &metadata), spec)?))
                }
            });
        }
        let mut outcome = Ok(());
        for write in writes {
            outcome = outcome.and(self.write(&namespace.name, Some(write)).await);
        }
        outcome
    }

    /// Returns the namespace's other policies, and the usage of pods that are not Berth's.
    pub async fn survey(
        &self,
        namespace: &Namespace,
        wanted: &Policies,
        live: &LivePolicies,
    ) -> Result<Survey> {
        let policies =
            Policies { quotas: self.of_others(&live.quotas), ranges: self.of_others(&live.ranges) };
        let quotas = policies.clone().with(wanted.clone()).quotas;
        let mut pods = Vec::new();
        if !quotas.is_empty() {
            let others = ListParams::default().labels(&labels::select_others(self.install));
            let (listed, now) =
                (self.api::<Pod>(&namespace.name).list(&others).await?, chrono::Utc::now());
            pods.extend(listed.iter().map(|pod| convert::other_pod(pod, now)));
        }
        let used_by_others =
            quotas.into_iter().map(|(name, quota)| (name, quota.used_by(&pods))).collect();
        Ok(Survey { is_missing: false, policies, used_by_others })
    }

    fn of_others<K: Policy>(&self, live: &[K]) -> BTreeMap<String, K::Spec> {
        live.iter()
            .filter(|live| !self.owns(*live))
            .filter_map(|live| Some((live.name_any(), live.spec()?)))
            .collect()
    }

    pub(crate) fn owns(&self, object: &impl Resource) -> bool {
        labels::get(object.meta(), labels::INSTALL) == Some(self.install.as_str())
    }
}
