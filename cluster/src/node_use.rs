//! Counts the pods on each node, whoever owns them.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    mem,
    time::Duration,
};

use berth_model::{
    admission::{
        NodeUse, NodeUseChanges, OwnPods, add_pods,
        budget::Amounts,
        queueing::{Amount, NodeName, ResourceName},
    },
    primitives::id::{InstallId, WorkloadId},
};
use futures::{Stream, StreamExt, stream};
use k8s_openapi::api::core::v1::Pod;
use kube::{
    ResourceExt,
    runtime::watcher::{Config, Event},
};
use tokio::time::{Instant, sleep_until};

use crate::{Cluster, budget::requirements_of, labels, plan::is_terminating, pods};

const BOUND_AND_UNFINISHED: &str = "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed";
const PAGE_SIZE: u32 = 100;
/// The scheduler reads every node again after each report, so a larger cluster reports less often.
const MIN_PAUSE: Duration = Duration::from_millis(50);
const PAUSE_PER_NODE: Duration = Duration::from_micros(200);

/// Turns the events of a watch on pods into the use of each node.
struct PodCounter {
    install: InstallId,
    /// The pods on each node, by uid.
    nodes: HashMap<NodeName, HashMap<String, CountedPod>>,
    changed: HashSet<NodeName>,
    progress: Progress,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Listing,
    /// The next report replaces all earlier ones.
    Listed,
    Reported,
}

#[derive(PartialEq)]
struct CountedPod {
    owner: Option<(WorkloadId, String)>,
    is_terminating: bool,
    requests: Amounts,
}

impl Cluster {
    /// Returns an endless stream of changes. It yields nothing while its watch is down.
    pub fn node_use(&self) -> impl Stream<Item = NodeUseChanges> + use<> {
        let events =
            self.watch::<Pod>(Config::default().fields(BOUND_AND_UNFINISHED).page_size(PAGE_SIZE));
        stream::unfold(
            (events, PodCounter::new(self.install)),
            async |(mut events, mut counter)| {
                let due = Instant::now() + MIN_PAUSE + PAUSE_PER_NODE * counter.nodes.len() as u32;
                loop {
                    tokio::select! {
                        event = events.next() => event?.into_iter().for_each(|event| counter.apply(event)),
                        () = sleep_until(due), if counter.has_changes() => break,
                    }
                }
                Some((counter.take_changes(), (events, counter)))
            },
        )
    }
}

impl PodCounter {
    fn new(install: InstallId) -> Self {
        Self {
            install,
            nodes: HashMap::new(),
            changed: HashSet::new(),
            progress: Progress::Listing,
        }
    }

    fn apply(&mut self, event: Event<Pod>) {
        match event {
            Event::Init => *self = Self::new(self.install),
            Event::InitApply(pod) | Event::Apply(pod) => self.set(&pod, self.count(&pod)),
            Event::Delete(pod) => self.set(&pod, None),
            Event::InitDone => self.progress = Progress::Listed,
        }
    }

    fn take_changes(&mut self) -> NodeUseChanges {
        let is_complete = mem::replace(&mut self.progress, Progress::Reported) == Progress::Listed;
        let use_of = |node: NodeName| {
            let used = self.nodes.get(&node).map(|pods| sum(pods.values())).unwrap_or_default();
            (node, used)
        };
        NodeUseChanges { is_complete, nodes: self.changed.drain().map(use_of).collect() }
    }

    fn has_changes(&self) -> bool {
        match self.progress {
            Progress::Listing => false,
            Progress::Listed => true,
            Progress::Reported => !self.changed.is_empty(),
        }
    }

    fn count(&self, pod: &Pod) -> Option<CountedPod> {
        let label = |key| labels::get(&pod.metadata, key);
        let is_own = label(labels::INSTALL) == Some(self.install.as_str());
        let owner =
            || Some((label(labels::WORKLOAD)?.parse().ok()?, label(labels::DEPLOYMENT)?.into()));
        let mut requests =
            requirements_of(pod, pod.spec.as_ref().filter(|_| pods::holds_node(pod))?).requests;
        requests.insert(ResourceName::pods(), Amount::ONE);
        Some(CountedPod {
            owner: is_own.then(owner).flatten(),
            is_terminating: is_terminating(pod),
            requests,
        })
    }

    fn set(&mut self, pod: &Pod, counted: Option<CountedPod>) {
        let node = pods::node_of(pod).and_then(|name| NodeName::try_from(name.to_owned()).ok());
        let Some((node, uid)) = node.zip(pod.uid()) else { return };
        let on_node = self.nodes.entry(node.clone()).or_default();
        if on_node.remove(&uid) != counted {
            self.changed.insert(node.clone());
        }
        on_node.extend(counted.map(|counted| (uid, counted)));
        if on_node.is_empty() {
            self.nodes.remove(&node);
        }
    }
}

fn sum<'a>(pods: impl Iterator<Item = &'a CountedPod>) -> NodeUse {
    let (mut others, mut own) = (Amounts::new(), BTreeMap::new());
    for CountedPod { owner, is_terminating, requests } in pods {
        let Some((workload, deployment)) = owner else {
            add_pods(&mut others, requests, 1);
            continue;
        };
        let pods = own.entry(deployment).or_insert_with(|| OwnPods {
            workload: *workload,
            deployment: deployment.clone(),
            running: 0,
            terminating: 0,
            requests: requests.clone(),
        });
        *(if *is_terminating { &mut pods.terminating } else { &mut pods.running }) += 1;
    }
    NodeUse { others, own: own.into_values().collect() }
}
