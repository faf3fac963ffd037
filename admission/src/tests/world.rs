//! Helpers that build scenarios, and a stand-in for the store that applies decisions.

use berth_model::{
    admission::{
        ClusterFacts, Decision, Evacuation, Movability, QuotaState, Relocation, ReplicaMove,
        Reservation,
        queueing::{DocumentSet, NodeName, OrganizationRef},
    },
    primitives::id::{RawId, ReservationId},
};
use chrono::TimeDelta;
use itertools::Itertools;
pub use serde_json::{Value, json};

use crate::{schedule, simulation::Simulation};

pub fn document(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

/// Returns the documents of a flavor and of its cluster.
pub fn flavor_in(name: &str, cluster: &str) -> [Value; 2] {
    [
        merged(document("Cluster", cluster, json!({})), json!({"apiVersion": "berth/v1"})),
        document("ResourceFlavor", name, json!({"cluster": cluster})),
    ]
}

pub fn merged(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

/// Returns one resource group that covers only CPU. A quota is a number, or an object with its
/// limits.
pub fn groups(quotas: &[(&str, Value)]) -> Value {
    let flavors = quotas.iter().map(|(flavor, quota)| {
        let quota = if quota.is_object() { quota.clone() } else { json!({"nominalQuota": quota}) };
        json!({"name": flavor, "resources": [merged(quota, json!({"name": "cpu"}))]})
    });
    json!([{"coveredResources": ["cpu"], "flavors": flavors.collect_vec()}])
}

/// A group of one resource.
pub fn group(resource: &str, flavors: &[(&str, u32)]) -> Value {
    let flavors = flavors.iter().map(|(name, quota)| json!({"name": name, "resources": [{"name": resource, "nominalQuota": quota}]}));
    json!({"coveredResources": [resource], "flavors": flavors.collect_vec()})
}

/// Returns a queue in the cohort `all`, unless `more` overrides that.
pub fn queue_on(name: &str, quotas: &[(&str, Value)], more: Value) -> Value {
    document(
        "ClusterQueue",
        name,
        merged(json!({"cohortName": "all", "resourceGroups": groups(quotas)}), more),
    )
}

pub fn queue(name: &str, quota: impl Into<Value>, more: Value) -> Value {
    queue_on(name, &[("x", quota.into())], more)
}

pub fn cohort(name: &str, quota: u32, more: Value) -> Value {
    document(
        "Cohort",
        name,
        merged(json!({"resourceGroups": groups(&[("x", quota.into())])}), more),
    )
}

pub fn preempts(within: &str, reclaim: &str) -> Value {
    json!({"preemption": {"withinClusterQueue": within, "reclaimWithinCohort": reclaim}})
}

/// Returns a workload. If it is listed as running, it runs on the flavor `x`.
pub fn work(name: &str, queue: &str, cpu: u32, priority: i32) -> Value {
    json!({"name": name, "queue": queue, "requests": {"cpu": cpu}, "priority": priority, "flavor": "x"})
}

/// Returns a scenario with the flavors `x`, `y` and `z`. Each workload is a second newer than the
/// one before.
pub fn scenario(config: &[Value], running: &[Value], pending: &[Value]) -> Value {
    let flavors = ["x", "y", "z"].map(|name| document("ResourceFlavor", name, json!({})));
    let is_declared =
        |flavor: &&Value| config.iter().any(|given| given["metadata"] == flavor["metadata"]);
    let config = flavors.iter().filter(|flavor| !is_declared(flavor)).chain(config).collect_vec();
    let timed = |workloads: &[Value], first| {
        (first..)
            .zip(workloads)
            .map(|(time, each)| merged(json!({"createdAt": time}), each.clone()))
            .collect_vec()
    };
    json!({"config": config, "running": timed(running, 0), "pending": timed(pending, running.len())})
}

pub fn sharing_fairly(scenario: Value) -> Value {
    merged(scenario, json!({"fairSharing": {}}))
}

pub struct World {
    pub simulation: Simulation,
    pub evictions: usize,
}

/// One pass, as `+admitted:flavor -evicted:reason <shrunk:replicas moved:from>to ?waiting:code`.
pub fn outcome(scenario: &Value) -> String {
    World::new(scenario).pass()
}

impl World {
    pub fn new(scenario: &Value) -> Self {
        Self { simulation: Simulation::read(scenario).unwrap(), evictions: 0 }
    }

    pub fn get(&mut self, name: &str) -> &mut Reservation {
        self.simulation.reservations.iter_mut().find(|each| each.deployment == name).unwrap()
    }

    pub fn cluster(&mut self, name: &str) -> &mut ClusterFacts {
        self.simulation
            .inputs
            .clusters
            .entry(name.to_owned().try_into().unwrap())
            .or_insert(ClusterFacts::with_nodes(Vec::new()))
    }

    /// Applies documents as an admin would. The scenario's organization is called `team`.
    pub fn apply(&mut self, documents: &[Value]) {
        let team = OrganizationRef {
            id: RawId::new(0, 0).into(),
            name: "team".to_owned().try_into().unwrap(),
            namespace: "berth-0".into(),
            is_bound: false,
        };
        let (inputs, set) = (&mut self.simulation.inputs, DocumentSet::read(documents).unwrap());
        inputs.organization_names.insert(team.id, team.name.clone());
        inputs.config =
            inputs.config.apply(&set.documents, &[team], &Default::default()).unwrap().config;
    }

    pub fn reasons(&self, name: &str) -> Vec<String> {
        self.simulation.run().wait[name]
            .iter()
            .map(|reason| format!("{}: {}", reason.code, reason.message))
            .collect()
    }

    /// Runs one pass. Its victims stay in the releasing state until `end_pods`.
    pub fn pass(&mut self) -> String {
        let report = self.simulation.run();
        self.step();
        let admitted = report.admit.iter().map(|(name, admitted)| {
            let flavor = admitted.flavor.as_deref().unwrap_or_default();
            if admitted.count == 1 {
                format!("+{name}:{flavor}")
            } else {
                format!("+{name}:{flavor}×{}", admitted.count)
            }
        });
        let evicted = report.evict.iter().map(|(name, reason)| format!("-{name}:{reason}"));
        let waiting =
            report.wait.iter().map(|(name, reasons)| format!("?{name}:{}", reasons[0].code));
        let shrunk = report.shrink.iter().map(|(name, replicas)| format!("<{name}:{replicas}"));
        let moved = report.moves.iter().flat_map(|(name, moves)| {
            moves
                .iter()
                .map(move |it| format!("{name}:{}>{}", it.from, it.to.as_deref().unwrap_or("-")))
        });
        admitted.chain(evicted).chain(shrunk).chain(moved).chain(waiting).join(" ")
    }

    pub fn step(&mut self) -> Vec<(ReservationId, Decision)> {
        let decisions = self.simulation.with_snapshot(schedule).decisions;
        self.simulation.now += TimeDelta::seconds(1);
        decisions.iter().for_each(|(id, decision)| self.carry_out(*id, decision));
        decisions
    }

    pub fn carry_out(&mut self, id: ReservationId, decision: &Decision) {
        let since = self.simulation.now;
        match decision {
            Decision::Admit(grant) => {
                self.by_id(id).quota_state =
                    QuotaState::Admitted { assignment: grant.assignment.clone(), since };
                self.by_id(id).count = grant.count;
                self.by_id(id).nodes = grant.nodes.iter().cloned().map(Some).collect();
            }
            Decision::Adopt(assignment) => {
                self.by_id(id).quota_state =
                    QuotaState::Admitted { assignment: assignment.clone(), since }
            }
            Decision::Preempt { claim, victims, .. } => {
                self.by_id(id).quota_state = QuotaState::Claiming(claim.clone());
                for victim in victims {
                    match &victim.replicas {
                        Some(nodes) => nodes
                            .iter()
                            .for_each(|node| self.take_replica(victim.reservation, node)),
                        None => self.begin_release(victim.reservation),
                    }
                    self.by_id(victim.reservation).displacers = victim.displacers.clone();
                }
                self.evictions += victims.len();
                let Reservation { workload, recreates, .. } = *self.by_id(id);
                let is_predecessor = |each: &&Reservation| {
                    recreates
                        && each.workload == workload
                        && matches!(each.quota_state, QuotaState::Admitted { .. })
                };
                if let Some(predecessor) = self.simulation.reservations.iter().find(is_predecessor)
                {
                    self.begin_release(predecessor.id);
                }
            }
            Decision::Move(nodes) => self.by_id(id).nodes = nodes.clone(),
            Decision::Hurry => self.by_id(id).service.as_mut().unwrap().lingers = false,
            Decision::Evacuate(step) => {
                let waits = (*step != Evacuation::End).then_some(since);
                self.by_id(id).service.as_mut().unwrap().mobility.drain_waits_since = waits;
                if *step == Evacuation::Relocate {
                    self.by_id(id).service.as_mut().unwrap().relocation = Relocation::Held;
                }
                if let Evacuation::HandOver(moves) = step {
                    moves.iter().for_each(|each| self.hand_over(id, each));
                }
            }
            Decision::Defragment { claim, moves, .. } => {
                self.by_id(id).quota_state = QuotaState::Claiming(claim.clone());
                for (moved, each) in moves {
                    self.hand_over(*moved, each);
                    self.by_id(*moved)
                        .service
                        .as_mut()
                        .unwrap()
                        .mobility
                        .moved_for_room
                        .push(since);
                }
            }
            Decision::Drain(_) => self.begin_release(id),
            Decision::Abandon(_) => self.by_id(id).quota_state = QuotaState::NEW,
            Decision::Wait(_) => match &mut self.by_id(id).quota_state {
                QuotaState::Pending { is_retry, .. } => *is_retry = true,
                claiming => *claiming = QuotaState::NEW,
            },
        }
    }

    pub fn begin_release(&mut self, id: ReservationId) {
        let reservation = self.by_id(id);
        let QuotaState::Admitted { assignment, .. } = reservation.quota_state.clone() else {
            panic!("{reservation:?} is not admitted")
        };
        reservation.quota_state = QuotaState::Releasing(assignment);
    }

    fn take_replica(&mut self, id: ReservationId, node: &Option<NodeName>) {
        let reservation = self.by_id(id);
        reservation.nodes.extract_if(.., |slot| slot == node).next();
        reservation.service.as_mut().unwrap().leaving.push(node.clone());
    }

    fn hand_over(&mut self, id: ReservationId, ReplicaMove { from, to }: &ReplicaMove) {
        self.take_replica(id, &Some(from.clone()));
        let reservation = self.by_id(id);
        reservation.count += 1;
        reservation.nodes.push(to.clone());
        reservation.service.as_mut().unwrap().movability = Movability::Busy;
    }

    pub fn stop(&mut self, name: &str) {
        let id = self.get(name).id;
        self.begin_release(id);
    }

    pub fn remove(&mut self, name: &str) {
        self.simulation.reservations.retain(|each| each.deployment != name);
    }

    /// Ends the pods of releasing reservations, which then wait again.
    pub fn end_pods(&mut self) {
        for reservation in &mut self.simulation.reservations {
            reservation.count = reservation.staying();
            let Some(service) = &mut reservation.service else { continue };
            if service.movability == Movability::Busy {
                service.movability = Movability::Ready;
            }
            for node in service.leaving.drain(..).flatten() {
                let uses = self
                    .simulation
                    .inputs
                    .node_use
                    .values_mut()
                    .filter_map(|uses| uses.get_mut(&node));
                let own = uses.flat_map(|used| &mut used.own);
                own.filter(|pods| pods.deployment == reservation.deployment)
                    .for_each(|pods| pods.running -= 1);
            }
        }
        let releasing = self
            .simulation
            .reservations
            .iter_mut()
            .filter(|each| matches!(each.quota_state, QuotaState::Releasing(_)));
        releasing.for_each(|each| (each.quota_state, each.nodes) = (QuotaState::NEW, Vec::new()));
    }

    pub fn by_id(&mut self, id: ReservationId) -> &mut Reservation {
        self.simulation.reservations.iter_mut().find(|each| each.id == id).unwrap()
    }
}
