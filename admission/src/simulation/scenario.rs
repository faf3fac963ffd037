//! Reads a scenario. All of its workloads belong to one organization, which may use every queue.

use std::collections::BTreeMap;

use berth_model::{
    admission::{
        Assignment, ClusterFacts, Flavors, HeldService, Movability, PodDemand, QuotaState,
        Reservation, SchedulerInputs, SizePool,
        queueing::{
            Amount, ClusterQueue, Configuration, Document, DocumentKey, DocumentKind, DocumentSet,
            DocumentSpec, FairSharing, FlavorName, InstallConfig, LocalQueue, NodeName, QueueName,
            ResourceName, Scheduling, Selector, TopologyRequest,
        },
    },
    api::fault::{Fault, Faults, Path},
    cluster::placement::{NodeGroups, Placement},
    decode::{self, Dialect},
    primitives::{
        id::{OrganizationId, RawId},
        text::{Name, Quoted},
    },
};
use chrono::{DateTime, Utc};
use foldhash::{HashMap, HashSet};
use serde::Deserialize;
use serde_json::Value;

use super::{
    Simulation,
    nodes::{self, ScenarioNode},
};

const MAX_COUNT: u32 = 1_000_000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Scenario {
    #[serde(default)]
    id: Value,
    fair_sharing: Option<FairSharing>,
    config: Vec<Value>,
    /// Without these, nodes are not checked.
    nodes: Option<Vec<ScenarioNode>>,
    #[serde(default)]
    running: Vec<ScenarioWorkload>,
    #[serde(default)]
    pending: Vec<ScenarioWorkload>,
    /// The current time. It defaults to the latest time in the scenario.
    now: Option<Time>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ScenarioWorkload {
    name: Name,
    queue: QueueName,
    #[serde(default)]
    priority: i32,
    count: Option<u32>,
    requests: BTreeMap<ResourceName, Amount>,
    #[serde(default)]
    created_at: Time,
    /// A service's pods are spread over two nodes, and a job's are not.
    #[serde(default)]
    service: bool,
    min_count: Option<u32>,
    topology: Option<Box<TopologyRequest>>,
    // These fields are for running workloads.
    flavor: Option<FlavorName>,
    #[serde(default)]
    flavors: BTreeMap<ResourceName, FlavorName>,
    admitted_at: Option<Time>,
    #[serde(default)]
    nodes: BTreeMap<NodeName, u32>,
    #[serde(default)]
    cannot_move: bool,
    // These fields are for pending workloads.
    #[serde(default)]
    cannot_borrow: bool,
    #[serde(default)]
    cannot_preempt: bool,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(try_from = "f64")]
struct Time(DateTime<Utc>);

impl TryFrom<f64> for Time {
    type Error = String;

    fn try_from(seconds: f64) -> Result<Self, String> {
        let time = DateTime::from_timestamp_micros((seconds * 1e6) as i64);
        time.map(Self)
            .ok_or_else(|| format!("is {seconds:e}, which is out of range for a time in seconds"))
    }
}

impl Simulation {
    /// Reads and validates a scenario. Unknown keys are ignored, except inside the documents in
    /// `config`.
    pub fn read(scenario: &Value) -> Result<Self, Faults> {
        let Scenario { id, fair_sharing, config, nodes, running, pending, now } =
            decode::from_value(scenario, Dialect::FOREIGN)?;
        let config = configure(&config, fair_sharing)?;
        let queues: HashMap<_, _> = config.queues().collect();
        let times = running
            .iter()
            .chain(&pending)
            .flat_map(|each| [Some(each.created_at), each.admitted_at])
            .flatten();
        let now = now.map(|now| now.0).or(times.map(|time| time.0).max()).unwrap_or_default();

        let node_names =
            nodes.as_ref().map(|nodes| nodes.iter().map(|node| node.name.clone()).collect());
        let (mut reservations, mut names, mut pool) =
            (Vec::new(), HashSet::default(), SizePool::default());
        Faults::collect(|faults| {
            for (field, workloads, is_running) in
                [("running", running, true), ("pending", pending, false)]
            {
                for (index, workload) in workloads.into_iter().enumerate() {
                    let read = match queues.get(&workload.queue) {
                        _ if !names.insert(workload.name.as_str().to_owned()) => {
                            Err(Fault::invalid(
                                Path::of("name"),
                                format!("{} is given twice", Quoted(workload.name.as_str())),
                            )
                            .into())
                        }
                        None => Err(Fault::not_found(
                            Path::of("queue"),
                            format!("there is no ClusterQueue {}", workload.queue),
                        )
                        .into()),
                        Some(queue) => workload.reservation(
                            reservations.len(),
                            &mut pool,
                            is_running.then_some((&config, *queue)),
                            node_names.as_ref(),
                        ),
                    };
                    match read {
                        Ok(reservation) => reservations.push(reservation),
                        Err(found) => found.iter().for_each(|fault| {
                            faults.push(fault.clone().under(&Path::of(field).index(index)))
                        }),
                    }
                }
            }
        })?;
        let clusters = config
            .flavors()
            .map(|(_, flavor)| (flavor.cluster.clone(), ClusterFacts::with_nodes(Vec::new())))
            .collect();
        let mut inputs = SchedulerInputs { config, clusters, ..SchedulerInputs::default() };
        if let Some(nodes) = nodes {
            nodes::add_to(&mut inputs, nodes, now)?;
            nodes::show_pods(&mut inputs, &reservations);
        }
        Ok(Self { id, inputs, reservations, now })
    }
}

fn organization() -> OrganizationId {
    RawId::new(0, 0).into()
}

/// Builds the scenario's configuration. Namespaces, LocalQueues and bundles are ignored, so that a
/// whole export can be pasted in.
fn configure(values: &[Value], fair_sharing: Option<FairSharing>) -> Result<InstallConfig, Faults> {
    let mut documents = DocumentSet::read(values)?.documents;
    documents.retain(|document| {
        !matches!(
            document.spec,
            DocumentSpec::Namespace(_) | DocumentSpec::LocalQueue(_) | DocumentSpec::Bundle(_)
        )
    });
    if let Some(sharing) = fair_sharing {
        documents.retain(|document| document.spec.kind() != DocumentKind::Configuration);
        documents.push(Document {
            name: Document::SOLE_NAME.into(),
            namespace: None,
            spec: DocumentSpec::Configuration(Configuration::sharing(sharing)),
        });
    }
    for document in &mut documents {
        if let DocumentSpec::ClusterQueue(queue) = &mut document.spec {
            queue.namespace_selector = Selector::default();
        }
    }
    let config = InstallConfig::default().apply(&documents, &[], &NodeGroups::default())?.config;
    let grants = config.queues().map(|(name, _)| {
        (
            DocumentKey {
                organization: Some(organization()),
                ..DocumentKey::new(DocumentKind::LocalQueue, &name)
            },
            DocumentSpec::LocalQueue(LocalQueue::to(name)),
        )
    });
    Ok(config.iter().map(|(key, spec)| (key.clone(), spec.clone())).chain(grants).collect())
}

impl ScenarioWorkload {
    fn reservation(
        self,
        number: usize,
        pool: &mut SizePool,
        runs_in: Option<(&InstallConfig, &ClusterQueue)>,
        node_names: Option<&HashSet<NodeName>>,
    ) -> Result<Reservation, Faults> {
        let count = self.count.unwrap_or(1);
        for (field, given, most) in
            [("count", count, MAX_COUNT), ("minCount", self.min_count.unwrap_or(1), count)]
        {
            if !(1..=most).contains(&given) {
                return Err(Fault::invalid(
                    Path::of(field),
                    format!("is {given}; it must be 1 to {most}"),
                )
                .into());
            }
        }
        if let Some(topology) = &self.topology {
            Faults::collect(|faults| topology.check(&Path::of("topology"), Some(count), faults))?;
        }
        let nodes = nodes::slots(&self.nodes, count, node_names.filter(|_| runs_in.is_some()))?;
        let demand = PodDemand::new(self.requests.clone(), Placement::default());
        let quota_state = match runs_in {
            None => QuotaState::NEW,
            Some((config, queue)) => {
                let flavors = self.flavors(&demand, config, queue)?;
                let cluster = config
                    .flavors_of(&flavors)
                    .first()
                    .map(|flavor| flavor.cluster.clone())
                    .unwrap_or_default();
                QuotaState::Admitted {
                    assignment: Assignment {
                        queue: Some(self.queue.clone()),
                        cluster,
                        size: 0,
                        flavors,
                    },
                    since: self.admitted_at.unwrap_or(self.created_at).0,
                }
            }
        };
        let is_whole = self.topology.as_ref().is_some_and(|asked| asked.pods_per_slice() > 1);
        let service = HeldService {
            min_count: self.min_count.filter(|_| !is_whole),
            movability: if self.cannot_move { Movability::Never } else { Movability::Ready },
            ..HeldService::default()
        };
        let id = RawId::new(0, number as u64);
        Ok(Reservation {
            id: id.into(),
            organization: organization(),
            workload: id.into(),
            deployment: self.name.as_str().into(),
            scheduling: Scheduling {
                queue: Some(self.queue),
                priority_class: None,
                cannot_borrow: self.cannot_borrow,
                cannot_preempt: self.cannot_preempt,
                cannot_move: self.cannot_move,
                min_replica_count: self.min_count,
                topology: self.topology,
            },
            priority: self.priority,
            queued_at: self.created_at.0,
            sizes: pool.share(vec![demand]),
            count,
            recreates: false,
            is_scale_up: false,
            is_growing_back: false,
            grows_to: None,
            may_run_twice: true,
            established_in: None,
            quota_state,
            displacers: Default::default(),
            is_job: !self.service,
            is_shrinking: false,
            nodes,
            failed_starts: Default::default(),
            service: (self.service && runs_in.is_some()).then(|| service.into()),
        })
    }

    /// Returns a running workload's flavors, from `flavors` or else from `flavor`. A resource group
    /// with only one flavor needs neither.
    fn flavors(
        &self,
        demand: &PodDemand,
        config: &InstallConfig,
        queue: &ClusterQueue,
    ) -> Result<Flavors, Fault> {
        let covered = queue.resource_groups.iter().flat_map(|group| &group.covered_resources);
        let charged = demand
            .requests()
            .iter()
            .map(|(resource, _)| resource)
            .filter(|resource| resource.is_device() || !queue.covers_only_devices())
            .chain(covered.filter(|resource| demand.of(resource).is_some()));
        let flavor_of = |resource: &ResourceName| {
            let group = queue
                .resource_groups
                .iter()
                .find(|group| group.covered_resources.contains(resource));
            let only = group
                .and_then(|group| group.flavors.first().filter(|_| group.flavors.len() == 1))
                .map(|listed| &listed.name);
            let is_of_another_group = |name: &&FlavorName| {
                only.is_some()
                    && queue
                        .resource_groups
                        .iter()
                        .flat_map(|group| &group.flavors)
                        .any(|listed| listed.name == **name)
            };
            let named = self
                .flavors
                .get(resource)
                .or(self.flavor.as_ref().filter(|name| !is_of_another_group(name)));
            match named.or(only) {
                None => {
                    Err(Fault::missing(Path::of("flavor"), format!("is required, for {resource}")))
                }
                Some(name) if config.flavor(name).is_none() => Err(Fault::not_found(
                    Path::of("flavor"),
                    format!("there is no ResourceFlavor {name}"),
                )),
                Some(name) => Ok((resource.clone(), name.clone())),
            }
        };
        charged.map(flavor_of).collect::<Result<_, _>>().map(Flavors)
    }
}
