//! Stops a node drain or a node autoscaler from evicting too many of a workload's pods. A broken
//! workload loses this protection, since it could otherwise block cluster maintenance forever.

use std::time::Duration;

use berth_model::workload::{proton::Site, replica::ReplicaPhase};
use chrono::{DateTime, Utc};
use k8s_openapi::{
    api::{
        apps::v1::Deployment,
        core::v1::Pod,
        policy::v1::{PodDisruptionBudget, PodDisruptionBudgetSpec},
    },
    apimachinery::pkg::util::intstr::IntOrString,
};
use kube::{
    Resource, ResourceExt,
    api::{ListParams, ObjectMeta, Patch, PatchParams},
    core::{Selector, SelectorExt},
};
use serde_json::json;

use crate::{
    Cluster, LiveObjects, Result,
    client::ignore_not_found,
    labels::{self, Labels},
    plan::{Write, deployment, is_terminating, with_labels},
    pods, render,
};

pub(crate) const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protection {
    /// No ready pod may be evicted, since Berth hands it over once its node is cordoned.
    Full,
    On,
    Off,
}

/// Returns the annotations that stop Karpenter and the cluster autoscaler from evicting a pod to
/// save money. Jobs and builds need them, since they would lose their work.
pub(crate) fn consolidation_annotations(protection: Protection) -> Labels {
    let is_on = protection != Protection::Off;
    labels::from_pairs([
        ("karpenter.sh/do-not-disrupt", &is_on.to_string()),
        (SAFE_TO_EVICT, &(!is_on).to_string()),
    ])
}

/// Renders the PodDisruptionBudget. The Deployment owns it, so it is deleted with the Deployment.
fn budget(owner: &Deployment, metadata: ObjectMeta, protection: Protection) -> PodDisruptionBudget {
    let max_unavailable = match protection {
        Protection::Full => "0%",
        // Kubernetes rounds the percentage up, so at least one replica can always be evicted.
        Protection::On => "25%",
        Protection::Off => "100%",
    };
    let spec = PodDisruptionBudgetSpec {
        selector: owner.spec.as_ref().map(|spec| spec.selector.clone()),
        max_unavailable: Some(IntOrString::String(max_unavailable.into())),
        unhealthy_pod_eviction_policy: Some("AlwaysAllow".into()),
        min_available: None,
    };
    let owner_references = owner.owner_ref(&()).map(|owner| vec![owner]);
    PodDisruptionBudget {
        metadata: ObjectMeta { owner_references, ..metadata },
        spec: Some(spec),
        status: None,
    }
}

fn plan_budget(
    wanted: PodDisruptionBudget,
    present: Option<PodDisruptionBudget>,
) -> Option<Write<PodDisruptionBudget>> {
    let Some(present) = present else { return Some(Write::Create(wanted)) };
    let is_up_to_date = present.spec == wanted.spec
        && present.owner_references() == wanted.owner_references()
        && labels::contains_all(&wanted.metadata, &present.metadata);
    let metadata = ObjectMeta {
        owner_references: wanted.metadata.owner_references.clone(),
        ..with_labels(&present.metadata, &wanted.metadata)
    };
    (!is_up_to_date).then_some(Write::Replace(PodDisruptionBudget { metadata, ..wanted }))
}

fn selects_any(budget: &PodDisruptionBudget, live: &LiveObjects) -> bool {
    let selector =
        budget.spec.as_ref().and_then(|spec| Selector::try_from(spec.selector.clone()?).ok());
    selector.is_some_and(|selector| live.pods.iter().any(|pod| selector.matches(pod.labels())))
}

impl LiveObjects {
    /// Returns the longest time that any pod has been not ready.
    pub fn longest_unready(&self, now: DateTime<Utc>) -> Duration {
        let unready_since = |pod: &Pod| {
            let replica = pods::replica(pod);
            let since = replica.condition("Ready").and_then(|ready| ready.since);
            since.or(pods::time(pod.creation_timestamp())).filter(|_| !replica.is_ready())
        };
        let earliest = self.active_pods().filter_map(unready_since).min();
        earliest.and_then(|since| (now - since).to_std().ok()).unwrap_or_default()
    }

    /// The pods that run or are about to.
    pub(crate) fn active_pods(&self) -> impl Iterator<Item = &Pod> {
        self.pods.iter().filter(|pod| pods::holds_node(pod) && !is_terminating(*pod))
    }
}

impl Cluster {
    pub async fn protect(
        &self,
        site: &Site,
        live: &LiveObjects,
        protection: Protection,
    ) -> Result<()> {
        if live.job.is_some() {
            return self.annotate_pods(site, live, consolidation_annotations(protection)).await;
        }
        let Some(owner) = live.deployment.as_ref().filter(|each| deployment::replicas(each) > 0)
        else {
            return Ok(());
        };
        let wanted = budget(owner, render::site_metadata(self.install, site), protection);
        let (present, others): (Vec<_>, Vec<_>) = self
            .budgets_near(site)
            .await?
            .into_iter()
            .partition(|it| it.name_any() == site.deployment);
        let present = present.into_iter().next();
        // A budget guards only ready pods. Until one runs, the rate limit is better spent on starting others.
        let is_running = |pod| pods::phase(pod) == ReplicaPhase::Running;
        if present.is_none() && !live.active_pods().any(is_running) {
            return Ok(());
        }
        // Kubernetes refuses every eviction of a pod that has two budgets.
        let is_covered = others.iter().any(|other| selects_any(other, live));
        let write =
            if is_covered { present.map(Write::Delete) } else { plan_budget(wanted, present) };
        self.write(&site.namespace, write).await
    }

    /// Gives the budgets that may select the site's pods: its workload's, and those that Berth did not make.
    async fn budgets_near(&self, site: &Site) -> Result<Vec<PodDisruptionBudget>> {
        let is_near = |workload: Option<_>| workload.is_none_or(|id| id == site.workload);
        if let Some(cached) = self.cache.list(&site.namespace, is_near).await {
            return Ok(cached);
        }
        let params = ListParams::default().labels(&labels::select_others(self.install));
        let others = self.api(&site.namespace).list(&params).await?;
        Ok(self.get(&site.namespace, &site.deployment).await?.into_iter().chain(others).collect())
    }

    async fn annotate_pods(&self, site: &Site, live: &LiveObjects, wanted: Labels) -> Result<()> {
        let (api, params) = (self.api::<Pod>(&site.namespace), PatchParams::default());
        let patch = Patch::Merge(json!({"metadata": {"annotations": wanted}}));
        for pod in live.active_pods() {
            if wanted.iter().any(|(key, value)| pod.annotations().get(key) != Some(value)) {
                ignore_not_found(api.patch(&pod.name_any(), &params, &patch).await)?;
            }
        }
        Ok(())
    }
}
