//! The parts of Kueue's `Configuration` that apply to all queues: fair sharing and requeuing.

use std::{collections::BTreeMap, time::Duration};

use serde::{Deserialize, Serialize};

use super::{ResourceName, duration::GoDuration, multi_kueue_refusal, unsupported};
use crate::{
    api::fault::{Faults, Path},
    decode::Ignored,
};

/// Fields that configure Kueue's own process and integrations. They do not affect admission, so
/// Berth ignores them.
pub(super) const OPERATIONAL_FIELDS: [&str; 16] = [
    "clientConnection",
    "controller",
    "health",
    "integrations",
    "internalCertManagement",
    "leaderElection",
    "manageJobsWithoutQueueName",
    "managedJobsNamespaceSelector",
    "metrics",
    "namespace",
    "objectRetentionPolicies",
    "pprofBindAddress",
    "queueVisibility",
    "tls",
    "visibilityServer",
    "webhook",
];

const USAGE_GATE: &str = "AdmissionFairSharing";

/// The feature gates that may be on. Berth always has the feature, or checks the fields that the gate
/// unlocks, or the gate concerns only Kueue's own process.
const ACCEPTED_GATES: [&str; 22] = [
    "AdmissionCheckValidationRules",
    USAGE_GATE,
    "ConcurrentAdmission",
    "ConfigurableResourceTransformations",
    "ElasticJobsViaWorkloadSlices",
    "ExposeFlavorsInLocalQueue",
    "FlavorFungibility",
    "HierarchicalCohorts",
    "LendingLimit",
    "LocalQueueDefaulting",
    "LocalQueueMetrics",
    "ManagedJobsNamespaceSelector",
    "MultiKueue",
    "MultiplePreemptions",
    "ObjectRetentionPolicies",
    "PartialAdmission",
    "PrioritySortingWithinCohort",
    "ProvisioningACC",
    "QueueVisibility",
    "TopologyAwareScheduling",
    "VisibilityOnDemand",
    "WorkloadResourceRequestsSummary",
];

const MAX_RESOURCE_WEIGHT: f64 = 1e18;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Configuration {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fair_sharing: Option<FairSharing>,
    wait_for_pods_ready: Readiness,
    #[serde(skip_serializing_if = "Option::is_none")]
    admission_fair_sharing: Option<AdmissionFairSharing>,
    #[serde(skip_serializing)]
    multi_kueue: BTreeMap<String, Ignored>,
    #[serde(skip_serializing)]
    resources: ResourceRules,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    feature_gates: BTreeMap<String, bool>,
}

/// How to measure usage, for the queues that are ordered by it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct AdmissionFairSharing {
    #[serde(skip_serializing_if = "Option::is_none")]
    usage_half_life_time: Option<GoDuration>,
    #[serde(skip_serializing_if = "Option::is_none")]
    usage_sampling_interval: Option<GoDuration>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    resource_weights: BTreeMap<ResourceName, f64>,
}

/// Berth counts every resource as it is requested, so it accepts only the defaults of these.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct ResourceRules {
    quota_check_strategy: QuotaCheckStrategy,
    exclude_resource_prefixes: Vec<Ignored>,
    transformations: Vec<Ignored>,
    device_class_mappings: Vec<Ignored>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
enum QuotaCheckStrategy {
    #[default]
    BlockUndeclared,
    IgnoreUndeclared,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct FairSharing {
    /// Only `v1beta1` has this field. In `v1beta2`, the presence of the block enables fair sharing.
    #[serde(skip_serializing_if = "Option::is_none")]
    enable: Option<bool>,
    preemption_strategies: Vec<FairStrategy>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum FairStrategy {
    LessThanOrEqualToFinalShare,
    LessThanInitialShare,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Readiness {
    requeuing_strategy: Requeuing,
    /// Only `v1beta1` has this field.
    #[serde(skip_serializing)]
    enable: Option<bool>,
    #[serde(skip_serializing)]
    block_admission: bool,
    #[serde(skip_serializing)]
    timeout: Option<GoDuration>,
    #[serde(skip_serializing)]
    recovery_timeout: Option<GoDuration>,
    #[serde(skip_serializing)]
    unscheduled_timeout: Option<GoDuration>,
}

/// How to requeue a workload that was not ready in time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Requeuing {
    pub timestamp: RequeuingTimestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    backoff_limit_count: Option<u32>,
    backoff_base_seconds: u32,
    backoff_max_seconds: u32,
}

/// `Creation` keeps the workload's position in the queue, and `Eviction` moves it to the back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RequeuingTimestamp {
    Eviction,
    Creation,
}

impl Default for FairSharing {
    fn default() -> Self {
        use FairStrategy::*;
        Self {
            enable: None,
            preemption_strategies: vec![LessThanOrEqualToFinalShare, LessThanInitialShare],
        }
    }
}

impl Default for Requeuing {
    fn default() -> Self {
        Self {
            timestamp: RequeuingTimestamp::Eviction,
            backoff_limit_count: None,
            backoff_base_seconds: 60,
            backoff_max_seconds: 3_600,
        }
    }
}

impl Requeuing {
    /// Returns the delay after `earlier` consecutive requeues, or `None` if the limit has been
    /// reached.
    pub fn backoff(self, earlier: u32) -> Option<Duration> {
        let seconds = self.backoff_base_seconds.saturating_mul(2u32.saturating_pow(earlier));
        let is_allowed = self.backoff_limit_count.is_none_or(|limit| earlier < limit);
        is_allowed.then(|| Duration::from_secs(seconds.min(self.backoff_max_seconds).into()))
    }
}

impl Configuration {
    pub fn sharing(fair_sharing: FairSharing) -> Self {
        Self { fair_sharing: Some(fair_sharing), ..Self::default() }
    }

    /// Returns the fair sharing strategies, or `None` for classic preemption.
    pub fn fair_strategies(&self) -> Option<&[FairStrategy]> {
        let sharing = self.fair_sharing.as_ref().filter(|sharing| sharing.enable != Some(false))?;
        Some(&sharing.preemption_strategies)
    }

    pub fn requeuing(&self) -> Requeuing {
        self.wait_for_pods_ready.requeuing_strategy
    }

    /// Returns `None` if the feature gate turns admission fair sharing off.
    pub fn admission_fair_sharing(&self) -> Option<AdmissionFairSharing> {
        let is_on = self.feature_gates.get(USAGE_GATE) != Some(&false);
        is_on.then(|| self.admission_fair_sharing.clone().unwrap_or_default())
    }

    /// In `v1beta1`, `waitForPodsReady` is off unless it says `enable: true`.
    pub(super) fn upgrade(&mut self) {
        let readiness = &mut self.wait_for_pods_ready;
        if readiness.enable.is_none() {
            *readiness = Readiness {
                requeuing_strategy: readiness.requeuing_strategy,
                ..Readiness::default()
            };
        }
    }

    pub(super) fn check(&self, at: &Path, faults: &mut Faults) {
        if self
            .fair_strategies()
            .is_some_and(|list| list.is_empty() || !list.is_sorted_by(|a, b| a < b))
        {
            faults.invalid(
                at.field("fairSharing").field("preemptionStrategies"),
                "must be LessThanOrEqualToFinalShare, LessThanInitialShare, or both in that order",
            );
        }
        if !self.multi_kueue.is_empty() {
            faults.push(multi_kueue_refusal(at.field("multiKueue")));
        }
        if self.resources != ResourceRules::default() {
            faults.push(unsupported(
                at.field("resources"),
                "excluded, transformed or mapped resources",
            ));
        }
        for (gate, is_on) in &self.feature_gates {
            if *is_on && !ACCEPTED_GATES.contains(&gate.as_str()) {
                faults.push(unsupported(at.field("featureGates").field(gate), "this feature"));
            }
        }
        for (resource, weight) in
            self.admission_fair_sharing.iter().flat_map(|it| &it.resource_weights)
        {
            let at = at.field("admissionFairSharing").field("resourceWeights").field(resource);
            faults.within(at, *weight, 0.0..=MAX_RESOURCE_WEIGHT);
        }
        self.wait_for_pods_ready.check(&at.field("waitForPodsReady"), faults);
    }
}

impl Readiness {
    fn check(&self, at: &Path, faults: &mut Faults) {
        if self.enable == Some(false) {
            return;
        }
        if self.block_admission {
            faults
                .push(unsupported(at.field("blockAdmission"), "admitting one workload at a time"));
        }
        let timeouts = [
            ("timeout", &self.timeout),
            ("recoveryTimeout", &self.recovery_timeout),
            ("unscheduledTimeout", &self.unscheduled_timeout),
        ];
        for (field, timeout) in timeouts {
            // A timeout of zero is switched off.
            if timeout.as_ref().is_some_and(|timeout| timeout.seconds > 0.0) {
                faults.push(unsupported(
                    at.field(field),
                    "a second timeout beside startupTimeoutSeconds, which bounds every wait for readiness",
                ));
            }
        }
    }
}

impl AdmissionFairSharing {
    const DEFAULT_HALF_LIFE_SECONDS: f64 = 7.0 * 86_400.0;
    const DEFAULT_INTERVAL_SECONDS: f64 = 300.0;
    /// A half-life of zero forgets usage at once. So does this one, and it can be divided by.
    const MIN_HALF_LIFE_SECONDS: f64 = 0.001;

    pub fn half_life_seconds(&self) -> f64 {
        let given = self.usage_half_life_time.as_ref().map(|given| given.seconds);
        given.unwrap_or(Self::DEFAULT_HALF_LIFE_SECONDS).max(Self::MIN_HALF_LIFE_SECONDS)
    }

    pub fn interval_seconds(&self) -> f64 {
        let given = self.usage_sampling_interval.as_ref().map(|given| given.seconds);
        given.filter(|seconds| *seconds > 0.0).unwrap_or(Self::DEFAULT_INTERVAL_SECONDS)
    }

    /// Returns the weight of one core, byte or device. By default a GiB weighs as much as a core, since
    /// a weight of 1 for each byte would make every other resource count for nothing.
    pub fn weight_of(&self, resource: &ResourceName) -> f64 {
        let default = if resource.is_bytes() { 1.0 / f64::from(1 << 30) } else { 1.0 };
        self.resource_weights.get(resource).copied().unwrap_or(default)
    }
}
