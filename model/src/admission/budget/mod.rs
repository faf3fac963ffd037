//! A namespace's budget: its ResourceQuotas and LimitRanges, evaluated as Kubernetes evaluates
//! them.

mod pod;
mod quota;
mod range;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use self::{
    pod::{Amounts, ContainerRole, Requirements},
    quota::{OtherPod, PodTraits, ResourceQuota},
    range::{Bounds, LimitRange, LimitType},
};
use crate::admission::{
    Reason, ReasonCode,
    queueing::{Amount, ResourceName},
};

/// A namespace's ResourceQuotas and LimitRanges, by name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Policies {
    pub quotas: BTreeMap<String, ResourceQuota>,
    pub ranges: BTreeMap<String, LimitRange>,
}

/// What a worker last found in a namespace.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Survey {
    pub is_missing: bool,
    /// The policies that Berth did not create.
    pub policies: Policies,
    /// For each quota, how much is used by pods that are not Berth's.
    pub used_by_others: BTreeMap<String, Amounts>,
}

/// All the restrictions that an organization's namespace puts on its pods.
#[derive(Clone, Debug, Default)]
pub struct Budget {
    pub policies: Policies,
    /// The entries of the quotas that cover Berth's pods.
    pub caps: Vec<Cap>,
    /// Set if the namespace cannot admit anything at all.
    pub closed_reason: Option<Reason>,
}

#[derive(Clone, Debug)]
pub struct Cap {
    pub quota: String,
    pub entry: ResourceName,
    pub limit: Amount,
    pub used_by_others: Amount,
}

impl Policies {
    /// Adds the policies that an admin applied through Berth. They take effect at once, even before
    /// a worker has written them to the cluster.
    pub fn with(mut self, documents: Self) -> Self {
        self.quotas.extend(documents.quotas);
        self.ranges.extend(documents.ranges);
        self
    }

    fn bounds(&self, subject: LimitType) -> impl Iterator<Item = (&str, &Bounds)> {
        let all = self.ranges.iter().flat_map(|(name, range)| {
            range.limits.iter().map(move |bounds| (name.as_str(), bounds))
        });
        all.filter(move |(_, bounds)| bounds.subject == subject)
    }

    /// Returns the default limit for a container, and the name of the LimitRange that sets it.
    pub fn default_limit(&self, resource: &str) -> Option<(Amount, &str)> {
        self.bounds(LimitType::Container)
            .find_map(|(name, bounds)| Some((*bounds.default.get(resource)?, name)))
    }

    /// Returns a container's default request and the name of its LimitRange, if a LimitRange
    /// changes it from Berth's `fallback`.
    ///
    /// Kubernetes turns a bare `min` or `max` into a default. Admins seldom intend that, so here
    /// those only clamp the fallback.
    pub fn default_request(&self, resource: &str, fallback: Amount) -> Option<(Amount, &str)> {
        self.bounds(LimitType::Container).find_map(|(name, bounds)| {
            let [least, stated, most] = [&bounds.min, &bounds.default_request, &bounds.max]
                .map(|amounts| amounts.get(resource).copied());
            let bounded =
                fallback.max(least.unwrap_or(fallback)).min(most.unwrap_or(Amount::MAX_VALUE));
            let is_bare =
                stated == most || (stated == least && !bounds.default.contains_key(resource));
            let stated = stated.filter(|_| !is_bare);
            Some((stated.or((bounded != fallback).then_some(bounded))?, name))
        })
    }

    /// Requests 0 of each device that a LimitRange would otherwise give to a container by default.
    pub fn zero_default_devices(&self, containers: &mut [Requirements]) {
        let defaulted =
            self.bounds(LimitType::Container).flat_map(|(_, bounds)| bounds.default_request.keys());
        let none: Amounts = defaulted
            .filter(|resource| resource.is_device())
            .map(|device| (device.clone(), Amount::ZERO))
            .collect();
        for container in containers {
            range::fill(&mut container.requests, &none);
            range::fill(&mut container.limits, &none);
        }
    }

    /// Returns the containers with the LimitRanges' defaults applied, as the API server would store
    /// them.
    pub fn with_defaults(&self, containers: &[Requirements]) -> Vec<Requirements> {
        let mut containers = containers.to_vec();
        for (_, bounds) in self.bounds(LimitType::Container) {
            for container in &mut containers {
                range::fill(&mut container.requests, &bounds.default_request);
                range::fill(&mut container.limits, &bounds.default);
            }
        }
        containers
    }

    /// Returns why Kubernetes would refuse a pod with these containers even in an empty namespace.
    pub fn violation(&self, containers: &[Requirements]) -> Option<String> {
        let containers = self.with_defaults(containers);
        let out_of = |subject, given: &Requirements| {
            self.bounds(subject).find_map(|(name, bounds)| {
                Some(format!("the LimitRange {name} has {}", bounds.violation(given)?))
            })
        };
        let of_container = |container| {
            self.default_limit_below_request(container)
                .or_else(|| out_of(LimitType::Container, container))
                .or_else(|| self.missing_limit(container))
        };
        containers
            .iter()
            .find_map(of_container)
            .or_else(|| out_of(LimitType::Pod, &Requirements::sum(&containers)))
    }

    fn default_limit_below_request(&self, container: &Requirements) -> Option<String> {
        container.requests.iter().find_map(|(resource, request)| {
            let limit = container.limits.get(resource).filter(|limit| *limit < request)?;
            let (_, name) = self.default_limit(resource)?;
            Some(format!("the LimitRange {name} gives {resource} a default limit of {limit}, below the request of {request}"))
        })
    }

    fn missing_limit(&self, container: &Requirements) -> Option<String> {
        self.own_quotas().find_map(|(name, quota)| {
            let resource = quota.missing_limit(container)?;
            Some(format!("the ResourceQuota {name} counts limits.{resource}, so every container needs that limit"))
        })
    }

    fn own_quotas(&self) -> impl Iterator<Item = (&String, &ResourceQuota)> {
        self.quotas.iter().filter(|(_, quota)| quota.covers(&PodTraits::default()))
    }
}

impl Budget {
    /// `survey` is `None` if no worker has inspected the namespace yet.
    pub fn new(namespace: &str, documents: Policies, survey: Option<Survey>) -> Self {
        let mut is_counted = survey.is_some();
        let Survey { is_missing, policies, used_by_others } = survey.unwrap_or_default();
        let (policies, mut caps) = (policies.with(documents), Vec::new());
        for (name, quota) in policies.own_quotas() {
            for (entry, limit) in &quota.hard {
                let used = used_by_others.get(name).and_then(|used| used.get(entry)).copied();
                is_counted &= used.is_some();
                caps.push(Cap {
                    quota: name.clone(),
                    entry: entry.clone(),
                    limit: *limit,
                    used_by_others: used.unwrap_or_default(),
                });
            }
        }
        let closed_reason = match (is_missing, is_counted) {
            (true, _) => Some(ReasonCode::NamespaceMissing.because(format!(
                "The organization is bound to the namespace {namespace}, which does not exist or is closed to Berth."
            ))),
            (_, false) => Some(ReasonCode::AwaitingScheduler.because(format!(
                "No worker has measured the usage of the namespace {namespace} yet."
            ))),
            _ => None,
        };
        Self { policies, caps, closed_reason }
    }

    /// Whether the budget restricts nothing.
    pub fn is_open(&self) -> bool {
        self.closed_reason.is_none() && self.policies == Policies::default()
    }

    /// Returns how much one pod uses of each entry of `caps`.
    pub fn charges(&self, containers: &[Requirements]) -> Vec<Amount> {
        let pod = Requirements::sum(&self.policies.with_defaults(containers));
        self.caps.iter().map(|cap| pod.charge(&cap.entry)).collect()
    }
}

#[cfg(test)]
mod tests;
