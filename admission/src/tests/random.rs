//! Small random configurations, and an independent implementation of the quota rules to check
//! results against.

use berth_model::admission::{Grant, QuotaState, Reservation};
use itertools::{Itertools, iproduct};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use super::world::*;

const FLAVORS: [&str; 2] = ["x", "y"];
const RESOURCES: [&str; 2] = ["cpu", "a.b/gpu"];

pub struct Dice(StdRng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(StdRng::seed_from_u64(seed))
    }

    pub fn up_to(&mut self, most: u32) -> u32 {
        self.0.random_range(0..=most)
    }

    pub fn one_in(&mut self, times: u32) -> bool {
        self.up_to(times - 1) == 0
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options.choose(&mut self.0).unwrap().clone()
    }

    /// Up to four queues in a tree of cohorts, and workloads that all wait.
    pub fn scenario(&mut self, workloads: u32) -> Value {
        let cohorts = [("all", None), ("left", Some("all")), ("right", Some("all"))];
        let mut config = cohorts.map(|(name, parent)| {
            let owns = self.one_in(3).then(|| self.groups(parent.is_some()));
            document("Cohort", name, json!({"parentName": parent, "resourceGroups": owns, "fairSharing": self.weight()}))
        }).to_vec();
        let queues = &["a", "b", "c", "d"][..2 + self.up_to(2) as usize];
        config.extend(queues.iter().map(|name| self.queue(name)));
        let pending = (0..workloads).map(|index| self.workload(index, queues)).collect_vec();
        let strategies: [&[_]; 3] = [
            &["LessThanOrEqualToFinalShare"],
            &["LessThanInitialShare"],
            &["LessThanOrEqualToFinalShare", "LessThanInitialShare"],
        ];
        let fair = self.one_in(2).then(|| json!({"preemptionStrategies": self.pick(&strategies)}));
        merged(scenario(&config, &[], &pending), json!({"fairSharing": fair}))
    }

    fn weight(&mut self) -> Value {
        json!({"weight": self.pick(&["0", "1", "1", "1", "2", "1e9"])})
    }

    fn groups(&mut self, has_parent: bool) -> Value {
        let flavors = FLAVORS[..1 + self.up_to(1) as usize].iter().map(|flavor| {
            let quotas = RESOURCES.map(|name| {
                let nominal = self.up_to(8);
                let borrowing = (has_parent && self.one_in(4)).then(|| self.up_to(6));
                let lending = (has_parent && self.one_in(4)).then(|| self.up_to(nominal));
                json!({"name": name, "nominalQuota": nominal, "borrowingLimit": borrowing, "lendingLimit": lending})
            });
            json!({"name": flavor, "resources": quotas})
        });
        json!([{"coveredResources": RESOURCES, "flavors": flavors.collect_vec()}])
    }

    fn queue(&mut self, name: &str) -> Value {
        let reclaim = self.pick(&["Never", "LowerPriority", "Any", "Any"]);
        let while_borrowing =
            (reclaim != "Never" && self.one_in(3)).then(|| json!({"policy": "LowerPriority"}));
        let within = self.pick(&["Never", "LowerPriority", "LowerOrNewerEqualPriority"]);
        let scans =
            [(); 2].map(|()| self.pick(&["MayStopSearch", "TryNextFlavor", "TryNextFlavor"]));
        let preference = (scans == ["TryNextFlavor"; 2])
            .then(|| self.pick(&["BorrowingOverPreemption", "PreemptionOverBorrowing"]));
        let spec = json!({
            "cohortName": self.pick(&["all", "all", "left", "right"]),
            "resourceGroups": self.groups(true),
            "queueingStrategy": self.pick(&["BestEffortFIFO", "BestEffortFIFO", "StrictFIFO"]),
            "preemption": {"withinClusterQueue": within, "reclaimWithinCohort": reclaim, "borrowWithinCohort": while_borrowing},
            "flavorFungibility": {"whenCanBorrow": scans[0], "whenCanPreempt": scans[1], "preference": preference},
            "fairSharing": self.weight(),
        });
        document("ClusterQueue", name, spec)
    }

    fn workload(&mut self, index: u32, queues: &[&str]) -> Value {
        json!({
            "name": format!("w{index}"), "queue": self.pick(queues), "priority": self.up_to(3), "count": 1 + self.up_to(1),
            "requests": {RESOURCES[0]: 1 + self.up_to(3), RESOURCES[1]: self.up_to(3)},
            "minCount": self.one_in(5).then_some(1), "cannotBorrow": self.one_in(6), "cannotPreempt": self.one_in(6),
        })
    }
}

/// Checks sets of grants against a scenario's documents, without using the code under test.
pub struct Judge<'a>(pub &'a Value);

pub type Held<'a> = (&'a Reservation, Grant);

pub fn held(reservation: &Reservation, counts_releasing: bool) -> Option<Held<'_>> {
    let assignment = match &reservation.quota_state {
        QuotaState::Admitted { assignment, .. } => assignment,
        QuotaState::Releasing(assignment) if counts_releasing => assignment,
        _ => return None,
    };
    Some((reservation, Grant::unplaced(assignment.clone(), reservation.count)))
}

impl Judge<'_> {
    pub fn is_within_limits(&self, held: &[Held]) -> bool {
        iproduct!(self.nodes(), FLAVORS, RESOURCES).all(|(node, flavor, resource)| {
            let (total, _, used) = self.quota_state(node, (flavor, resource), held);
            let limit = if parent(node).is_none() {
                Some(0)
            } else {
                quota(node, (flavor, resource))["borrowingLimit"].as_i64()
            };
            limit.is_none_or(|limit| used <= total + limit)
        })
    }

    /// Whether the grant's queue is beyond its own quota on anything that the grant takes.
    pub fn borrows(&self, grant: &Grant, held: &[Held]) -> bool {
        let queue = self
            .nodes()
            .find(|node| node["metadata"]["name"].as_str() == grant.assignment.queue.as_deref())
            .unwrap();
        grant.assignment.flavors.0.iter().any(|(resource, flavor)| {
            let (total, _, used) = self.quota_state(queue, (flavor, resource), held);
            used > total
        })
    }

    fn nodes(&self) -> impl Iterator<Item = &Value> + Clone {
        self.0["config"].as_array().unwrap().iter().filter(|each| each["kind"] != "ResourceFlavor")
    }

    /// Returns a node's total quota, the part that it does not lend, and its usage.
    fn quota_state(&self, node: &Value, pair: (&str, &str), held: &[Held]) -> (i64, i64, i64) {
        let name = node["metadata"]["name"].as_str();
        let is_here = |grant: &Grant| {
            grant.assignment.queue.as_deref() == name
                && grant.assignment.flavors.0.get(pair.1).is_some_and(|flavor| **flavor == *pair.0)
        };
        let own = held.iter().filter(|(_, grant)| is_here(grant));
        let mut used: i64 = own
            .map(|(each, grant)| (each.sizes[0].of(pair.1).unwrap() * grant.count).as_f64() as i64)
            .sum();
        let mut total = quota(node, pair)["nominalQuota"].as_i64().unwrap_or(0);
        for child in self.nodes().filter(|child| parent(child) == name) {
            let (its_total, kept, its_use) = self.quota_state(child, pair, held);
            total += its_total - kept;
            used += (its_use - kept).max(0);
        }
        (
            total,
            quota(node, pair)["lendingLimit"].as_i64().map_or(0, |limit| (total - limit).max(0)),
            used,
        )
    }
}

fn parent(node: &Value) -> Option<&str> {
    node["spec"]["cohortName"].as_str().or(node["spec"]["parentName"].as_str())
}

fn quota<'a>(node: &'a Value, (flavor, resource): (&str, &str)) -> &'a Value {
    let named = |list: &'a Value, name: &str| {
        list.as_array()
            .into_iter()
            .flatten()
            .find(|each| each["name"] == name)
            .unwrap_or(&Value::Null)
    };
    named(&named(&node["spec"]["resourceGroups"][0]["flavors"], flavor)["resources"], resource)
}
