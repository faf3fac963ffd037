//! Converts between Kubernetes' ResourceQuotas, LimitRanges and pods, and Berth's types for them.

use std::collections::BTreeMap;

use berth_model::{
    admission::{
        budget::{self, Amounts, Bounds, ContainerRole, OtherPod, PodTraits, Requirements},
        queueing::Amount,
    },
    primitives::quantity::Quantity as _,
};
use chrono::{DateTime, Utc};
use k8s_openapi::{
    api::core::v1::{Container, LimitRange, Pod, PodSpec, ResourceQuota, ResourceRequirements},
    apimachinery::pkg::api::resource::Quantity,
};
use kube::api::ObjectMeta;
use serde::{Serialize, de::DeserializeOwned};

use crate::{objects::Namespaced, pods};

pub trait Policy: Namespaced {
    type Spec: PartialEq;

    fn new(metadata: ObjectMeta, spec: &Self::Spec) -> serde_json::Result<Self>;

    /// Returns the object's spec, or `None` if Berth cannot represent it. Such a policy does not
    /// apply to pods.
    fn spec(&self) -> Option<Self::Spec>;

    /// Whether an update can give the object this spec. If not, it must be deleted and created
    /// again.
    fn can_become(&self, _: &Self::Spec) -> bool {
        true
    }
}

impl Policy for ResourceQuota {
    type Spec = budget::ResourceQuota;

    fn new(metadata: ObjectMeta, spec: &Self::Spec) -> serde_json::Result<Self> {
        Ok(Self { metadata, spec: convert_via_json(spec)?, status: None })
    }

    fn spec(&self) -> Option<Self::Spec> {
        let spec = self.spec.clone().unwrap_or_default();
        Some(budget::ResourceQuota {
            hard: amounts(&spec.hard),
            scopes: convert_via_json(&spec.scopes.unwrap_or_default()).ok()?,
            scope_selector: convert_via_json(&spec.scope_selector).ok()?,
        })
    }

    fn can_become(&self, wanted: &Self::Spec) -> bool {
        self.spec().is_some_and(|own| own.scopes == wanted.scopes)
    }
}

impl Policy for LimitRange {
    type Spec = budget::LimitRange;

    fn new(metadata: ObjectMeta, spec: &Self::Spec) -> serde_json::Result<Self> {
        Ok(Self { metadata, spec: convert_via_json(spec)? })
    }

    fn spec(&self) -> Option<Self::Spec> {
        let limits = self.spec.iter().flat_map(|spec| &spec.limits).filter_map(|item| {
            Some(Bounds {
                subject: convert_via_json(&item.type_).ok()?,
                min: amounts(&item.min),
                default_request: amounts(&item.default_request),
                default: amounts(&item.default),
                max: amounts(&item.max),
                max_limit_request_ratio: amounts(&item.max_limit_request_ratio),
            })
        });
        Some(budget::LimitRange { limits: limits.collect() })
    }
}

/// Converts between two types that have the same JSON form.
fn convert_via_json<T: DeserializeOwned>(value: &impl Serialize) -> serde_json::Result<T> {
    serde_json::to_value(value).and_then(serde_json::from_value)
}

/// Parses quantities. The API server has validated them, so one that fails to parse is just too
/// large, such as `1E` used to mean "no limit".
pub fn amounts(quantities: &Option<BTreeMap<String, Quantity>>) -> Amounts {
    let amount = |(name, quantity): (&String, &Quantity)| {
        Some((
            name.clone().try_into().ok()?,
            Amount::parse(&quantity.0).unwrap_or(Amount::MAX_VALUE),
        ))
    };
    quantities.iter().flatten().filter_map(amount).collect()
}

fn requirements(given: Option<&ResourceRequirements>) -> Requirements {
    given.map_or_else(Requirements::default, |given| Requirements {
        requests: amounts(&given.requests),
        limits: amounts(&given.limits),
    })
}

pub fn other_pod(pod: &Pod, now: DateTime<Utc>) -> OtherPod {
    let (spec, metadata) = (pod.spec.clone().unwrap_or_default(), &pod.metadata);
    // Kubernetes stops charging a stuck pod one more grace period after it should have ended.
    let is_written_off = metadata
        .deletion_grace_period_seconds
        .is_some_and(|grace| pods::is_overdue_by(pod, grace, now));
    let needs = requirements_of(pod, &spec);
    let traits = PodTraits {
        has_deadline: spec.active_deadline_seconds.is_some(),
        is_best_effort: pod.status.as_ref().and_then(|status| status.qos_class.as_deref())
            == Some("BestEffort"),
        priority_class: spec.priority_class_name.filter(|class| !class.is_empty()),
    };
    OtherPod { traits, needs: (!pods::is_finished(pod) && !is_written_off).then_some(needs) }
}

/// Returns what the pod takes from its node and from a ResourceQuota.
pub fn requirements_of(pod: &Pod, spec: &PodSpec) -> Requirements {
    let statuses = pod
        .status
        .iter()
        .flat_map(|status| [&status.container_statuses, &status.init_container_statuses])
        .flatten()
        .flatten();
    // While a container is being resized, it is charged the larger of its two sizes.
    let of = |container: &Container| {
        let present = statuses
            .clone()
            .find(|status| status.name == container.name)
            .and_then(|status| status.resources.as_ref());
        requirements(container.resources.as_ref()).at_least(&requirements(present))
    };
    let role = |init: &Container| match init.restart_policy.as_deref() {
        Some("Always") => ContainerRole::LongRunning,
        _ => ContainerRole::Init,
    };
    let first = spec.init_containers.iter().flatten().map(|init| (role(init), of(init)));
    let mut whole = Requirements::of_pod(
        first.chain(spec.containers.iter().map(|each| (ContainerRole::LongRunning, of(each)))),
    );

    let own = requirements(spec.resources.as_ref());
    whole.requests.extend(own.requests);
    whole.limits.extend(own.limits);
    let overhead = amounts(&spec.overhead);
    let mut limited = overhead.clone();
    limited.retain(|resource, _| {
        whole.limits.get(resource).is_some_and(|limit| *limit > Amount::ZERO)
    });
    whole.plus(&Requirements { requests: overhead, limits: limited })
}
