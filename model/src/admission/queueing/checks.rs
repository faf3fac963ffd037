//! Admission checks. Berth has one kind: it asks the cluster's autoscaler for all of a workload's nodes
//! before any pod starts.

use std::{collections::BTreeMap, time::Duration};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::{CheckName, FlavorName, ResourceName, multi_kueue_refusal, unsupported};
use crate::{
    admission::PodDemand,
    api::fault::{Faults, Path},
    decode::Ignored,
    primitives::text::{Quoted, is_dns_subdomain},
};

const CONTROLLER: &str = "kueue.x-k8s.io/provisioning-request";
const MULTI_KUEUE_CONTROLLER: &str = "kueue.x-k8s.io/multikueue";
const API_GROUP: &str = "kueue.x-k8s.io";
const CONFIG_KIND: &str = "ProvisioningRequestConfig";
/// These are the limits of a ProvisioningRequest.
const MAX_PARAMETERS: usize = 100;
const MAX_PARAMETER_CHARS: usize = 255;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AdmissionCheck {
    controller_name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    parameters: Option<CheckParameters>,
    /// Only `v1beta1` has this field, and it has no effect there.
    #[serde(skip_serializing)]
    retry_delay_minutes: Option<Ignored>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct CheckParameters {
    api_group: String,
    kind: String,
    name: CheckName,
}

/// The checks of a ClusterQueue.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ChecksStrategy {
    pub admission_checks: Vec<CheckRule>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CheckRule {
    pub name: CheckName,
    /// An empty list means all of the queue's flavors.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub on_flavors: Vec<FlavorName>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ProvisioningConfig {
    pub provisioning_class_name: String,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub parameters: BTreeMap<String, String>,
    /// If this is not empty, a workload that requests none of these skips the check.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    managed_resources: Vec<ResourceName>,
    #[serde(default)]
    pub retry_strategy: RetryStrategy,
    /// A workload has only one set of pods, so there is nothing to merge.
    #[serde(skip_serializing)]
    pod_set_merge_policy: Option<Ignored>,
    #[serde(default, skip_serializing)]
    pod_set_updates: PodSetUpdates,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct PodSetUpdates {
    node_selector: Vec<Ignored>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct RetryStrategy {
    backoff_limit_count: u32,
    backoff_base_seconds: u32,
    backoff_max_seconds: u32,
}

/// The ProvisioningRequest for an admitted workload's nodes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Provisioning {
    pub name: String,
    pub flavor: FlavorName,
    pub config: ProvisioningConfig,
    pub provisioned_at: Option<DateTime<Utc>>,
}

impl Provisioning {
    /// Whether the pods must still wait.
    pub fn is_pending(&self) -> bool {
        self.provisioned_at.is_none()
    }
}

impl AdmissionCheck {
    pub fn config_name(&self) -> Option<&CheckName> {
        self.parameters.as_ref().map(|parameters| &parameters.name)
    }

    pub(super) fn check(&self, at: &Path, faults: &mut Faults) {
        let (controller_at, parameters_at) = (at.field("controllerName"), at.field("parameters"));
        let names_config =
            |given: &CheckParameters| given.api_group == API_GROUP && given.kind == CONFIG_KIND;
        let rule = format!("must name a {CONFIG_KIND} of the apiGroup {API_GROUP}");
        match (self.controller_name.as_str(), &self.parameters) {
            (MULTI_KUEUE_CONTROLLER, _) => faults.push(multi_kueue_refusal(controller_at)),
            // Such parameters say all that the check does, whatever its controller is called.
            (_, Some(given)) if names_config(given) => {}
            (CONTROLLER, Some(_)) => faults.invalid(parameters_at, rule),
            (CONTROLLER, None) => faults.missing(parameters_at, rule),
            (other, _) => faults.invalid(
                controller_at,
                format!("is {}; the only controller that Berth has is {CONTROLLER}", Quoted(other)),
            ),
        }
    }
}

impl ChecksStrategy {
    pub(super) fn is_empty(&self) -> bool {
        self.admission_checks.is_empty()
    }
}

impl ProvisioningConfig {
    pub fn applies_to(&self, demand: &PodDemand) -> bool {
        self.managed_resources.is_empty()
            || self.managed_resources.iter().any(|resource| demand.of(resource).is_some())
    }

    pub(super) fn check(&self, at: &Path, faults: &mut Faults) {
        if !is_dns_subdomain(&self.provisioning_class_name) {
            let rule = "must be a name such as best-effort-atomic-scale-up.autoscaling.x-k8s.io";
            faults.invalid(at.field("provisioningClassName"), rule);
        }
        let is_too_long = |value: &String| value.chars().count() > MAX_PARAMETER_CHARS;
        if self.parameters.len() > MAX_PARAMETERS || self.parameters.values().any(is_too_long) {
            let rule = format!(
                "can have {MAX_PARAMETERS} values of {MAX_PARAMETER_CHARS} characters at most"
            );
            faults.invalid(at.field("parameters"), rule);
        }
        if !self.pod_set_updates.node_selector.is_empty() {
            faults.push(unsupported(
                at.field("podSetUpdates"),
                "node selectors from a request's details",
            ));
        }
    }
}

impl Default for RetryStrategy {
    fn default() -> Self {
        Self { backoff_limit_count: 3, backoff_base_seconds: 60, backoff_max_seconds: 1_800 }
    }
}

impl RetryStrategy {
    /// Returns the delay after a failure that follows `earlier` ones, or `None` if no retry is left.
    pub fn backoff(self, earlier: u32) -> Option<Duration> {
        let seconds = self.backoff_base_seconds.saturating_mul(2u32.saturating_pow(earlier));
        (earlier < self.backoff_limit_count)
            .then(|| Duration::from_secs(seconds.min(self.backoff_max_seconds).into()))
    }
}
