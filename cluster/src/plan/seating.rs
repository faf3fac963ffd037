//! Matches pods with the slots that Berth has placed, and plans the release of gated pods to their nodes.

use berth_model::admission::queueing::NodeName;
use chrono::{DateTime, TimeDelta, Utc};
use itertools::Itertools;
use k8s_openapi::api::core::v1::{Pod, PodSpec};
use kube::ResourceExt;
use serde_json::{Value, json};

use super::{is_terminating, steering};
use crate::{LiveObjects, attempt::rank_of, pods};

/// Annotations on a released pod: its node, and when it was released.
const NODE: &str = "berth/node";
const RELEASED_AT: &str = "berth/released-at";
/// kube-scheduler may refuse a pod for a moment, until it learns that another has left the node.
const BINDING_TIME: TimeDelta = TimeDelta::seconds(3);

/// A gated pod that may now be scheduled: to `node`, or else anywhere.
#[derive(Debug, PartialEq)]
pub struct Release {
    pub pod: Pod,
    pub node: Option<NodeName>,
    pub at: DateTime<Utc>,
}

/// A released pod that kube-scheduler will not bind to its node.
#[derive(Debug)]
pub struct Refusal<'a> {
    pub pod: &'a Pod,
    pub node: NodeName,
    pub cause: String,
}

/// How a service's pods fill its slots.
pub struct Seating<'a> {
    slots: &'a [Option<NodeName>],
    /// The slots that no pod fills or is on its way to.
    vacant: Vec<usize>,
    /// The pods that are bound to a node without a slot for them.
    pub strays: Vec<&'a Pod>,
    /// The pods that wait for a node on which they have no slot.
    pub(super) misdirected: Vec<&'a Pod>,
    gated: Vec<&'a Pod>,
    pub(super) is_settled: bool,
}

impl<'a> Seating<'a> {
    pub fn new(slots: &'a [Option<NodeName>], live: &'a LiveObjects) -> Self {
        let mut vacant = (0..slots.len()).collect_vec();
        let mut take = |node: Option<&str>| {
            let position = vacant.iter().position(|slot| slots[*slot].as_deref() == node);
            position.map(|position| vacant.remove(position)).is_some()
        };
        let (mut strays, unbound): (Vec<_>, Vec<_>) =
            live.active_pods().partition(|pod| pods::node_of(pod).is_some());
        let is_placed = slots.iter().any(Option::is_some);
        strays.retain(|pod| !take(pods::node_of(pod)) && is_placed);
        let has_unbound = !unbound.is_empty();
        let (gated, mut misdirected): (Vec<_>, Vec<_>) =
            unbound.into_iter().partition(|pod| spec_is(pod, steering::is_gated));
        misdirected.retain(|pod| match pod.annotations().get(NODE) {
            Some(node) => !take(Some(node)),
            None => spec_is(pod, steering::names_nodes) || (!take(None) && is_placed),
        });
        let is_settled = vacant.is_empty() && strays.is_empty() && !has_unbound;
        Self { slots, vacant, strays, misdirected, gated, is_settled }
    }

    /// Returns the slots with vacant ones moved to the strays, or `None` if there is none to move.
    pub fn following_strays(&self) -> Option<Vec<Option<NodeName>>> {
        let mut slots = self.slots.to_vec();
        let unplaced_first = self.vacant.iter().sorted_by_key(|slot| self.slots[**slot].is_some());
        for (slot, pod) in unplaced_first.zip(&self.strays) {
            slots[*slot] = pods::node_of(pod).and_then(|node| node.to_owned().try_into().ok());
        }
        (slots != self.slots).then_some(slots)
    }

    /// A slot whose last pod is still terminating gets its next one only when that is gone. Until then the
    /// new pod would take room that may be another workload's.
    pub(super) fn releases(&self, live: &LiveObjects, now: DateTime<Utc>) -> Vec<Release> {
        let is_leaving = |pod: &&Pod| {
            is_terminating(*pod) && pods::holds_node(pod) && !pods::is_overdue_by(pod, 0, now)
        };
        let mut leaving =
            live.pods.iter().filter(is_leaving).filter_map(pods::node_of).collect_vec();
        let free = self.vacant.iter().map(|slot| &self.slots[*slot]).filter(|node| {
            leaving.extract_if(.., |left| Some(*left) == node.as_deref()).next().is_none()
        });
        let release = |(pod, node): (&&Pod, &Option<NodeName>)| Release {
            pod: (*pod).clone(),
            node: node.clone(),
            at: now,
        };
        self.gated.iter().zip(free).map(release).collect()
    }
}

/// Gives each rank the slot of the same number. No pod is released until all exist, so that a job whose
/// last pods Kubernetes refuses does not start in part.
pub(super) fn job_releases(
    slots: &[Option<NodeName>],
    live: &LiveObjects,
    now: DateTime<Utc>,
) -> Vec<Release> {
    if live.job.as_ref().is_none_or(|job| !live.missing_ranks(job).is_empty()) {
        return Vec::new();
    }
    let release = |pod: &Pod| {
        let node = rank_of(pod).and_then(|rank| slots.get(rank as usize)?.clone());
        Release { pod: pod.clone(), node, at: now }
    };
    live.active_pods().filter(|pod| spec_is(pod, steering::is_gated)).map(release).collect()
}

impl Release {
    /// Returns a merge patch that fails if the pod has changed.
    pub fn patch(&self) -> Value {
        let spec = self.pod.spec.clone().unwrap_or_default();
        let gates =
            spec.scheduling_gates.iter().flatten().filter(|gate| gate.name != steering::GATE);
        let mut patch = json!({
            "metadata": {"resourceVersion": self.pod.resource_version()},
            "spec": {"schedulingGates": gates.collect_vec()},
        });
        if let Some(node) = &self.node {
            patch["metadata"]["annotations"] = json!({NODE: node, RELEASED_AT: self.at});
            patch["spec"]["affinity"] = json!(steering::narrowed(&spec, node));
        }
        patch
    }
}

impl LiveObjects {
    /// Whether a released pod has yet to be bound. No event tells when it has waited too long.
    pub fn awaits_binding(&self) -> bool {
        self.unbound_releases().next().is_some()
    }

    pub fn refusal_to_bind(&self, now: DateTime<Utc>) -> Option<Refusal<'_>> {
        self.unbound_releases().find_map(|pod| {
            let released_at: DateTime<Utc> = pod.annotations().get(RELEASED_AT)?.parse().ok()?;
            let node = pod.annotations().get(NODE)?.clone().try_into().ok()?;
            let cause = why_unschedulable(pod)?;
            (now - released_at >= BINDING_TIME).then_some(Refusal { pod, node, cause })
        })
    }

    /// Returns what kube-scheduler says about the first pod for which it finds no node.
    pub fn why_unschedulable(&self) -> Option<String> {
        self.active_pods().find_map(why_unschedulable)
    }

    fn unbound_releases(&self) -> impl Iterator<Item = &Pod> {
        self.active_pods()
            .filter(|pod| pods::node_of(pod).is_none() && pod.annotations().contains_key(NODE))
    }
}

fn why_unschedulable(pod: &Pod) -> Option<String> {
    let mut conditions = pods::replica(pod).conditions.into_iter();
    let refused = conditions.find(|each| each.reason.as_deref() == Some("Unschedulable"))?;
    Some(refused.message.unwrap_or_default())
}

pub(super) fn was_released(pod: &Pod) -> bool {
    pod.annotations().contains_key(NODE)
}

fn spec_is(pod: &Pod, test: fn(&PodSpec) -> bool) -> bool {
    pod.spec.as_ref().is_some_and(test)
}

#[cfg(test)]
mod tests {
    use serde_json::from_value;

    use super::*;

    /// A pod is `gated`, `on:NODE`, `for:NODE` if it is released, or `leaving:NODE`.
    fn pod(text: &str) -> Pod {
        let (metadata, spec) = match text.split_once(':') {
            Some(("on", node)) => (json!({}), json!({"nodeName": node})),
            Some(("for", node)) => (json!({"annotations": {NODE: node}}), json!({})),
            Some((_, node)) => {
                (json!({"deletionTimestamp": "2026-01-01T00:00:00Z"}), json!({"nodeName": node}))
            }
            None => (json!({}), json!({"schedulingGates": [{"name": steering::GATE}]})),
        };
        from_value(json!({"metadata": metadata, "spec": spec})).unwrap()
    }

    fn names<'a>(nodes: impl IntoIterator<Item = &'a Option<NodeName>>) -> String {
        nodes.into_iter().map(|node| node.as_deref().unwrap_or("-")).join(" ")
    }

    #[test]
    fn gated_pods_get_the_slots_that_no_other_pod_has() {
        // The slots and the pods; then the releases, the misdirected pods, and the slots after following strays.
        let cases = [
            ("a a b", "gated gated gated", "a a b", 0, ""),
            ("a a b", "on:a for:b gated", "a", 0, ""),
            ("a b", "leaving:a on:b gated", "", 0, ""),
            ("c b", "leaving:a on:b gated", "c", 0, ""),
            ("c b", "for:a on:b", "", 1, ""),
            ("- b", "gated on:b", "-", 0, ""),
            ("a -", "on:c gated", "a", 0, "a c"),
            ("a b", "on:b on:b", "", 0, "b b"),
            ("- -", "on:a on:b", "", 0, ""),
        ];
        for (slots, pods, released, misdirected, followed) in cases {
            let slots = slots.split(' ').map(|node| node.to_owned().try_into().ok()).collect_vec();
            let live =
                LiveObjects { pods: pods.split(' ').map(pod).collect(), ..LiveObjects::default() };
            let seating = Seating::new(&slots, &live);
            let releases = seating.releases(&live, DateTime::UNIX_EPOCH);
            assert_eq!(names(releases.iter().map(|release| &release.node)), released, "{pods}");
            assert_eq!(seating.misdirected.len(), misdirected, "{pods}");
            assert_eq!(names(&seating.following_strays().unwrap_or_default()), followed, "{pods}");
        }
    }
}
