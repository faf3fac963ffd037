//! Fills a real cluster's nodes with the shapes of its pods. `./dev bench packing FILE` runs it;
//! docs/performance.md has the method.
#![allow(clippy::unwrap_used)]

use std::{error::Error, path::Path, process::ExitCode};

use berth_admission::{schedule, simulation::Simulation};
use berth_model::admission::{Decision, QuotaState, Reservation, add_pods};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

const GPU: &str = "nvidia.com/gpu";
const NODE_FILE: &str = "openb_node_list_gpu_node.csv";
const DEMAND_PERCENT: u64 = 130;
const SEEDS: u64 = 3;

/// The size of a node or of a pod.
#[derive(Clone, Copy, Deserialize)]
struct Size {
    cpu_milli: u64,
    memory_mib: u64,
    #[serde(alias = "num_gpu")]
    gpu: u64,
}

#[derive(Default)]
struct Outcome {
    placed_gpus: u64,
    /// The GPUs of the pods that hold quota and have no node.
    stranded_gpus: u64,
    /// The GPUs that had been asked for when an 8-GPU pod first found no node.
    first_large_miss: Option<u64>,
}

/// The nodes as kube-scheduler sees them.
struct Nodes<'a> {
    sizes: &'a [Size],
    free: Vec<Size>,
}

fn main() -> ExitCode {
    let paths: Vec<_> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let result = match paths.as_slice() {
        [pods] => run(Path::new(pods), &Path::new(pods).with_file_name(NODE_FILE)),
        [pods, nodes] => run(Path::new(pods), Path::new(nodes)),
        _ => {
            Err("give the CSV file of the pods, and that of the nodes unless it lies beside it"
                .into())
        }
    };
    result
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn read<Row: DeserializeOwned>(path: &Path) -> Result<Vec<Row>, String> {
    let rows = csv::Reader::from_path(path).and_then(|file| file.into_deserialize().collect());
    rows.map_err(|error| format!("{}: {error}", path.display()))
}

fn run(pods: &Path, nodes: &Path) -> Result<(), Box<dyn Error>> {
    let (shapes, nodes): (Vec<Size>, Vec<Size>) = (read(pods)?, read(nodes)?);
    let gpus: u64 = nodes.iter().map(|node| node.gpu).sum();
    if gpus == 0 || shapes.iter().all(|shape| shape.gpu == 0) {
        return Err("both the pods and the nodes must have GPUs".into());
    }
    let percent = |count: u64| count as f64 * 100.0 / gpus as f64;
    let mut worst = [f64::MAX; 3];
    for seed in 0..SEEDS {
        let (mut random, mut pods, mut asked) = (StdRng::seed_from_u64(seed), Vec::new(), 0);
        while asked * 100 < gpus * DEMAND_PERCENT {
            pods.push(shapes[random.random_range(0..shapes.len())]);
            asked += pods[pods.len() - 1].gpu;
        }
        // The usual taint keeps the other pods off GPU nodes.
        let with_gpus = Vec::from_iter(pods.iter().copied().filter(|pod| pod.gpu > 0));
        let outcomes = [
            ("Berth", with_berth(&nodes, &with_gpus, gpus)?),
            ("quota and spreading", with_quota_alone(&nodes, &with_gpus, gpus)),
            ("Berth, nodes without a taint", with_berth(&nodes, &pods, gpus)?),
        ];
        for ((name, outcome), worst) in outcomes.into_iter().zip(&mut worst) {
            println!(
                "seed {seed}, {name}: {:.1}% of the GPUs placed, {:.1}% held without a node; every 8-GPU pod found a node up to {:.1}% demand",
                percent(outcome.placed_gpus),
                percent(outcome.stranded_gpus),
                percent(outcome.first_large_miss.unwrap_or(asked)),
            );
            *worst = worst.min(percent(outcome.placed_gpus));
        }
    }
    let [berth, baseline, _] = worst;
    println!(
        "{}",
        json!({"name": "packing", "berth": berth, "baseline": baseline, "ratio": berth / baseline})
    );
    Ok(())
}

/// Each pod arrives alone, and is dropped if it is not admitted at once.
fn with_berth(sizes: &[Size], pods: &[Size], gpus: u64) -> Result<Outcome, Box<dyn Error>> {
    let mut simulation =
        Simulation::read(&scenario(sizes, pods, gpus)).map_err(|faults| format!("{faults:?}"))?;
    let (mut nodes, mut outcome, mut asked) = (Nodes::new(sizes), Outcome::default(), 0);
    for (pod, reservation) in pods.iter().zip(std::mem::take(&mut simulation.reservations)) {
        asked += pod.gpu;
        simulation.reservations.push(reservation);
        let decision = simulation.with_snapshot(schedule).decisions.pop();
        let reservation = simulation.reservations.pop().unwrap();
        let Some((_, Decision::Admit(grant))) = decision else {
            outcome.note_miss(pod, asked);
            continue;
        };
        let Some(name) = grant.nodes.first() else {
            // Berth leaves such a pod to kube-scheduler, and then sees it on its node.
            match nodes.spread(pod) {
                Some(node) => {
                    let uses = simulation.inputs.node_use.values_mut().next().unwrap();
                    let used = uses.get_mut(node_name(node).as_str()).unwrap();
                    add_pods(&mut used.others, &reservation.sizes[0].node_amounts(), 1);
                }
                None => outcome.stranded_gpus += pod.gpu,
            }
            continue;
        };
        match nodes.bind(name[1..].parse()?, pod) {
            Some(()) => outcome.placed_gpus += pod.gpu,
            None => outcome.stranded_gpus += pod.gpu,
        }
        let quota_state =
            QuotaState::Admitted { assignment: grant.assignment, since: simulation.now };
        simulation.reservations.push(Reservation {
            quota_state,
            nodes: vec![Some(name.clone())],
            ..reservation
        });
    }
    Ok(outcome)
}

fn with_quota_alone(sizes: &[Size], pods: &[Size], gpus: u64) -> Outcome {
    let (mut nodes, mut outcome, mut asked) = (Nodes::new(sizes), Outcome::default(), 0);
    for pod in pods {
        asked += pod.gpu;
        let has_quota = outcome.placed_gpus + outcome.stranded_gpus + pod.gpu <= gpus;
        if has_quota && nodes.spread(pod).is_some() {
            outcome.placed_gpus += pod.gpu;
        } else {
            outcome.stranded_gpus += if has_quota { pod.gpu } else { 0 };
            outcome.note_miss(pod, asked);
        }
    }
    outcome
}

fn node_name(index: usize) -> String {
    format!("n{index:05}")
}

fn scenario(nodes: &[Size], pods: &[Size], gpus: u64) -> Value {
    let amounts = |size: &Size| json!({"cpu": format!("{}m", size.cpu_milli), "memory": format!("{}Mi", size.memory_mib), GPU: size.gpu, "pods": 110});
    let document = |kind, spec| json!({"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": kind, "metadata": {"name": "all"}, "spec": spec});
    let group = json!({"coveredResources": [GPU], "flavors": [{"name": "all", "resources": [{"name": GPU, "nominalQuota": gpus}]}]});
    let nodes = nodes
        .iter()
        .enumerate()
        .map(|(index, size)| json!({"name": node_name(index), "allocatable": amounts(size)}));
    let pods = pods.iter().enumerate().map(|(index, size)| json!({"name": index.to_string(), "queue": "all", "requests": amounts(size)}));
    json!({
        "config": [document("ResourceFlavor", json!({})), document("ClusterQueue", json!({"resourceGroups": [group]}))],
        "nodes": Vec::from_iter(nodes), "pending": Vec::from_iter(pods),
    })
}

impl Outcome {
    fn note_miss(&mut self, pod: &Size, asked: u64) {
        self.first_large_miss = self.first_large_miss.or((pod.gpu == 8).then_some(asked));
    }
}

impl Size {
    fn minus(self, pod: &Self) -> Option<Self> {
        Some(Self {
            cpu_milli: self.cpu_milli.checked_sub(pod.cpu_milli)?,
            memory_mib: self.memory_mib.checked_sub(pod.memory_mib)?,
            gpu: self.gpu.checked_sub(pod.gpu)?,
        })
    }
}

impl<'a> Nodes<'a> {
    fn new(sizes: &'a [Size]) -> Self {
        Self { sizes, free: sizes.to_vec() }
    }

    fn bind(&mut self, node: usize, pod: &Size) -> Option<()> {
        self.free[node] = self.free[node].minus(pod)?;
        Some(())
    }

    /// Takes the node with the largest share of its CPU and memory left, as kube-scheduler's default does.
    fn spread(&mut self, pod: &Size) -> Option<usize> {
        let score = |node: usize| {
            let (left, size) = (self.free[node].minus(pod)?, self.sizes[node]);
            Some((
                left.cpu_milli * 1_000 / size.cpu_milli.max(1)
                    + left.memory_mib * 1_000 / size.memory_mib.max(1),
                node,
            ))
        };
        let (_, node) = (0..self.free.len()).filter_map(score).max()?;
        self.bind(node, pod).map(|()| node)
    }
}
