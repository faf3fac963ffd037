//! One pass of the admission function over 100,000 waiting workloads in 1,000 queues, and over a tenth of
//! that. `./dev bench pass` runs it; docs/performance.md has the method.
#![allow(clippy::unwrap_used)]

use std::time::Instant;

use berth_admission::{schedule, simulation::Simulation};
use berth_model::{
    admission::{
        Decision, PodDemand, Reservation, SizePool,
        queueing::{Amount, Scheduling},
    },
    primitives::id::RawId,
};
use chrono::TimeDelta;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};

/// As in the binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const QUEUES: usize = 1_000;
const WAITING_PER_QUEUE: usize = 100;
const NODES_PER_QUEUE: usize = 5;
const RUNS: usize = 7;
const FLAVORS: [&str; 2] = ["reserved", "spot"];
const GPU: &str = "nvidia.com/gpu";

#[derive(Clone, Copy)]
struct Load {
    name: &'static str,
    queues_per_cohort: usize,
    shares_fairly: bool,
    /// Of each flavor, in each queue.
    gpus: u32,
    /// Half the queues have borrowed all that the others own.
    is_lent_out: bool,
    /// Otherwise there are twelve shapes, as bundles and replica counts make them.
    has_unique_shapes: bool,
    /// There are five 8-GPU nodes for each queue, and a third each of the workloads require, prefer or ignore racks.
    has_nodes: bool,
}

const USUAL: Load = Load {
    name: "idle cohorts of 10",
    queues_per_cohort: 10,
    shares_fairly: false,
    gpus: 16,
    is_lent_out: false,
    has_unique_shapes: false,
    has_nodes: false,
};

const LOADS: [Load; 10] = [
    USUAL,
    Load { name: "lent-out cohorts of 10", is_lent_out: true, ..USUAL },
    Load { name: "lent-out cohorts of 10, fair", is_lent_out: true, shares_fairly: true, ..USUAL },
    Load { name: "one lent-out cohort", queues_per_cohort: QUEUES, is_lent_out: true, ..USUAL },
    Load {
        name: "one lent-out cohort, fair",
        queues_per_cohort: QUEUES,
        is_lent_out: true,
        shares_fairly: true,
        ..USUAL
    },
    Load { name: "everything fits", gpus: 1_000, ..USUAL },
    Load { name: "no two shapes alike", has_unique_shapes: true, ..USUAL },
    Load { name: "nodes, idle cohorts of 10", has_nodes: true, ..USUAL },
    Load { name: "nodes, lent-out cohorts of 10", has_nodes: true, is_lent_out: true, ..USUAL },
    Load { name: "nodes, more quota than room", has_nodes: true, gpus: 1_000, ..USUAL },
];

fn main() {
    println!(
        "{:30} {:>9} {:>9} {:>7} {:>9} {:>10}",
        "load", "tenth, ms", "whole, ms", "growth", "admitted", "preempting"
    );
    let (mut slowest, mut its_tenth) = (0.0, 0.0);
    let only = std::env::var("BERTH_BENCH_LOAD").ok();
    for load in LOADS.into_iter().filter(|load| only.as_ref().is_none_or(|name| name == load.name))
    {
        let (tenth, _) = measure(&load.simulation(QUEUES / 10));
        let (whole, [admitted, preempting]) = measure(&load.simulation(QUEUES));
        println!(
            "{:30} {:9.1} {:9.1} {:6.1}× {admitted:9} {preempting:10}",
            load.name,
            tenth * 1e3,
            whole * 1e3,
            whole / tenth
        );
        if whole > slowest {
            (slowest, its_tenth) = (whole, tenth);
        }
    }
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    println!(
        "peak memory: {}",
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or("unknown").trim()
    );
    println!(
        "{}",
        json!({"name": "pass", "berth": slowest, "baseline": its_tenth * 10.0, "ratio": slowest / its_tenth / 10.0})
    );
}

/// The median in seconds, and how many are admitted and preempt.
fn measure(simulation: &Simulation) -> (f64, [usize; 2]) {
    let mut counts = [0; 2];
    let mut times = [(); RUNS].map(|()| {
        let start = Instant::now();
        let outcome = simulation.with_snapshot(schedule);
        let elapsed = start.elapsed().as_secs_f64();
        let count = |is_so: fn(&Decision) -> bool| {
            outcome.decisions.iter().filter(|(_, decision)| is_so(decision)).count()
        };
        counts = [
            count(|each| matches!(each, Decision::Admit(_))),
            count(|each| matches!(each, Decision::Preempt { .. })),
        ];
        elapsed
    });
    times.sort_by(f64::total_cmp);
    (times[RUNS / 2], counts)
}

fn document(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

fn workload(name: String, queue: usize, gpus: u32) -> Value {
    let requests = json!({"cpu": 4 * gpus, "memory": format!("{}Gi", 16 * gpus), GPU: gpus});
    json!({"name": name, "queue": format!("q{queue}"), "requests": requests})
}

fn node(flavor: &str, index: usize) -> Value {
    let name = format!("{flavor}-{index}");
    let labels = json!({"pool": flavor, "block": (index / 256).to_string(), "rack": (index / 16).to_string(), "kubernetes.io/hostname": name});
    json!({"name": name, "labels": labels, "allocatable": {"cpu": 64, "memory": "512Gi", GPU: 8, "pods": 110}})
}

impl Load {
    fn queue(self, index: usize) -> Value {
        let quotas = json!([
            {"name": "cpu", "nominalQuota": 8 * self.gpus},
            {"name": "memory", "nominalQuota": format!("{}Gi", 32 * self.gpus)},
            {"name": GPU, "nominalQuota": self.gpus},
        ]);
        let flavors = FLAVORS.map(|name| json!({"name": name, "resources": quotas}));
        let spec = json!({
            "cohortName": format!("c{}", index / self.queues_per_cohort),
            "resourceGroups": [{"coveredResources": ["cpu", "memory", GPU], "flavors": flavors}],
            "preemption": {"withinClusterQueue": "LowerPriority", "reclaimWithinCohort": "Any"},
        });
        document("ClusterQueue", &format!("q{index}"), spec)
    }

    fn simulation(self, queues: usize) -> Simulation {
        let mut random = StdRng::seed_from_u64(1);
        let spec = |name| {
            if self.has_nodes {
                json!({"nodeLabels": {"pool": name}, "topologyName": "racks"})
            } else {
                json!({})
            }
        };
        let flavors = FLAVORS.map(|name| document("ResourceFlavor", name, spec(name)));
        let levels =
            ["block", "rack", "kubernetes.io/hostname"].map(|label| json!({"nodeLabel": label}));
        let topology = document("Topology", "racks", json!({"levels": levels}));
        let nodes_per_flavor = queues * NODES_PER_QUEUE / FLAVORS.len();
        let nodes = itertools::iproduct!(FLAVORS, 0..nodes_per_flavor)
            .map(|(flavor, index)| node(flavor, index));
        let config: Vec<_> = flavors
            .into_iter()
            .chain([topology])
            .chain((0..queues).map(|index| self.queue(index)))
            .collect();
        let borrowers = (0..queues).step_by(2).filter(|_| self.is_lent_out);
        let running = itertools::iproduct!(borrowers, FLAVORS, 0..self.gpus / 2).map(
            |(queue, flavor, index)| {
                let mut running = workload(format!("{queue}-{flavor}-{index}"), queue, 4);
                (running["flavor"], running["priority"]) =
                    (flavor.into(), random.random_range(0..4).into());
                let node = (queue / 2 * (self.gpus / 2) as usize + index as usize) / 2;
                running["nodes"] = json!({format!("{flavor}-{node}"): 1});
                running
            },
        );
        let kinds = itertools::iproduct!(0..queues, [1, 2, 4, 8])
            .map(|(queue, gpus)| workload(format!("{queue}-{gpus}"), queue, gpus));
        let (running, kinds): (Vec<_>, Vec<_>) = (running.collect(), kinds.collect());
        let scenario = json!({"config": config, "nodes": self.has_nodes.then(|| Vec::from_iter(nodes)), "running": running, "pending": kinds, "fairSharing": self.shares_fairly.then(|| json!({}))});
        let mut simulation = Simulation::read(&scenario).unwrap();

        // The waiting are copies of those few, since reading as many would be most of the peak memory.
        let kinds = simulation.reservations.split_off(running.len());
        let mut pool = SizePool::default();
        let asks = [json!({"required": "rack"}), json!({"preferred": "rack"}), Value::Null];
        let asks: [Option<_>; 3] = asks.map(|ask| serde_json::from_value(ask).unwrap());
        let waiting = (0..queues * WAITING_PER_QUEUE).map(|number| {
            let (kind, id) =
                (&kinds[random.random_range(0..kinds.len())], RawId::new(1, number as u64));
            let extra = Amount::whole(if self.has_unique_shapes { number as u64 } else { 0 });
            let requests = kind.sizes[0].requests().iter().map(|(name, amount)| {
                (name.clone(), if **name == *"memory" { *amount + extra } else { *amount })
            });
            Reservation {
                id: id.into(),
                workload: id.into(),
                priority: random.random_range(0..4),
                queued_at: kind.queued_at + TimeDelta::seconds(number as i64),
                sizes: pool.share(vec![PodDemand::new(requests, Default::default())]),
                scheduling: Scheduling {
                    queue: kind
                        .scheduling
                        .queue
                        .as_deref()
                        .map(|name| name.to_owned().try_into().unwrap()),
                    topology: asks[number % asks.len()].clone().filter(|_| self.has_nodes),
                    ..Scheduling::default()
                },
                count: random.random_range(1..=3),
                ..kind.clone()
            }
        });
        simulation.reservations.extend(waiting);
        simulation
    }
}
