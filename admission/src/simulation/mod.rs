//! "What would happen?", offline: a scenario in, and the result of one pass out.

mod scenario;

use std::collections::BTreeMap;

use berth_model::{
    admission::{
        AdmissionSettings, Circumstances, Decision, EvictionReason, Flavors, Grant, Reason,
        ReasonCode, Reservation,
    },
    id::ReservationId,
    queueing::{ClusterName, FlavorName},
};
use chrono::{DateTime, Utc};
use foldhash::HashMap;
use serde::Serialize;
use serde_json::Value;

use crate::{Outcome, Snapshot, schedule};

/// A scenario that has been read and checked. Each workload's name is its reservation's `deployment`.
#[derive(Clone, Debug)]
pub struct Simulation {
    id: Value,
    pub circumstances: Circumstances,
    pub reservations: Vec<Reservation>,
    pub now: DateTime<Utc>,
}

/// By the workloads' names.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub id: Value,
    pub admit: BTreeMap<String, Admitted>,
    pub evict: BTreeMap<String, Eviction>,
    pub wait: BTreeMap<String, Vec<Reason>>,
}

#[derive(Debug, Serialize)]
pub struct Admitted {
    pub flavor: Option<FlavorName>,
    pub count: u32,
    #[serde(skip_serializing_if = "ClusterName::is_default")]
    pub cluster: ClusterName,
    /// Where its queue has several resource groups.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flavors: Option<Flavors>,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(untagged)]
pub enum Eviction {
    Preempted(EvictionReason),
    Drained(ReasonCode),
}

impl Simulation {
    pub fn run(&self) -> Report {
        self.report(self.with_snapshot(schedule))
    }

    pub fn with_snapshot<T>(&self, look: impl FnOnce(&Snapshot) -> T) -> T {
        let reservations: Vec<_> = self.reservations.iter().collect();
        look(&Snapshot {
            circumstances: &self.circumstances,
            settings: AdmissionSettings::default(),
            reservations: &reservations,
            now: self.now,
        })
    }

    pub(crate) fn report(&self, outcome: Outcome) -> Report {
        let names: HashMap<_, _> =
            self.reservations.iter().map(|each| (each.id, each.deployment.as_str())).collect();
        let name = |id: ReservationId| names.get(&id).copied().unwrap_or_default().to_owned();
        let queues: HashMap<_, _> = self.circumstances.config.queues().collect();
        let admitted = |Grant { assignment, count }| {
            let has_groups = assignment
                .queue
                .and_then(|queue| queues.get(&queue))
                .is_some_and(|queue| queue.resource_groups.len() > 1);
            Admitted {
                flavor: assignment.flavors.foremost().cloned(),
                count,
                cluster: assignment.cluster,
                flavors: has_groups.then_some(assignment.flavors),
            }
        };
        let mut report = Report { id: self.id.clone(), ..Report::default() };
        for (id, decision) in outcome.decisions {
            match decision {
                Decision::Admit(grant) => {
                    report.admit.insert(name(id), admitted(grant));
                }
                Decision::Wait(wait) => {
                    report.wait.insert(name(id), wait.reasons.clone());
                }
                Decision::Preempt { victims, reason, .. } => {
                    report.evict.extend(victims.iter().map(|victim| {
                        (name(victim.reservation), Eviction::Preempted(victim.reason))
                    }));
                    report.wait.insert(name(id), vec![reason]);
                }
                Decision::Drain(reason) | Decision::Abandon(reason) => {
                    report.evict.insert(name(id), Eviction::Drained(reason.code));
                }
                Decision::Adopt(_) => {}
            }
        }
        report
    }
}

impl std::fmt::Display for Eviction {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}
