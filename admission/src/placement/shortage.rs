//! Says with figures why the nodes have no room for some pods.

use berth_model::admission::{
    DisplayAmount, PodDemand,
    queueing::{Amount, LevelName, ResourceName},
};
use itertools::Itertools;

use super::{
    choice::Goal,
    layout::Layout,
    node_ledger::{NodeLedger, View},
    rooms::Rooms,
};

/// A resource of which no node has enough for one pod.
#[derive(Clone)]
pub enum Scarcity {
    NoUsableNode,
    Of {
        resource: ResourceName,
        needed: Amount,
        free: Amount,
        most_on_one: Amount,
    },
    /// Each resource is free somewhere.
    Combination,
}

impl Scarcity {
    fn find(ledger: &NodeLedger, layout: &Layout, rooms: &Rooms, demand: &PodDemand) -> Self {
        let usable = layout.rows.iter().zip(&rooms.is_usable).filter(|(_, is_usable)| **is_usable);
        let rows = usable.map(|(row, _)| *row).collect_vec();
        if rows.is_empty() {
            return Self::NoUsableNode;
        }
        let pods = ResourceName::pods();
        let requests = demand.node_requests().chain([(&pods, Amount::ONE)]);
        let scarce = |(resource, needed): (&ResourceName, Amount)| {
            let column = ledger.column(resource);
            let each =
                rows.iter().map(|row| ledger.free(rooms.view, *row, column).max(Amount::ZERO));
            let most_on_one = each.clone().max().filter(|most| *most < needed)?;
            Some(Self::Of { resource: resource.clone(), needed, free: each.sum(), most_on_one })
        };
        let mut devices_first = requests.sorted_by_key(|(resource, _)| !resource.is_device());
        devices_first.find_map(scarce).unwrap_or(Self::Combination)
    }
}

/// Returns a sentence without its full stop.
pub fn describe(
    (ledger, layout): (&NodeLedger, &Layout),
    rooms: &mut Rooms,
    demand: &PodDemand,
    goal: Goal,
    pods: u32,
) -> String {
    let size = demand.node_requests().map(|(resource, amount)| count(resource, amount)).join(", ");
    let (fitting, when) =
        (rooms.pods[0][0], if rooms.view == View::Empty { " when empty" } else { "" });
    if layout.rows.is_empty() {
        let levels = layout
            .topology
            .map(|topology| format!(", and the labels {}", topology.labels().join(", ")));
        return format!("No node has the flavor's nodeLabels{}", levels.unwrap_or_default());
    }
    if fitting == 0 {
        let scarcity =
            rooms.scarcity.take().unwrap_or_else(|| Scarcity::find(ledger, layout, rooms, demand));
        return match rooms.scarcity.insert(scarcity) {
            Scarcity::NoUsableNode => {
                format!("A replica needs {size}, and no node that it may use takes new pods")
            }
            Scarcity::Combination => format!(
                "A replica needs {size} on one node, and no node has all of that free{when}"
            ),
            Scarcity::Of { resource, needed, free, most_on_one } => {
                let needs = format!("A replica needs {} on one node", count(resource, *needed));
                match *free {
                    Amount::ZERO => format!("{needs}; none are free{when}"),
                    Amount::ONE => format!("{needs}; only 1 is free{when}"),
                    _ => format!(
                        "{needs}; {free} are free{when}, but at most {most_on_one} on any one"
                    ),
                }
            }
        };
    }
    let label = |level: usize| {
        let label =
            layout.topology.and_then(|topology| topology.labels().nth(level.checked_sub(1)?));
        label.map_or(LevelName::HOSTNAME, |label| label)
    };
    let per_slice = rooms.slicing.size;
    let sliced = match per_slice {
        1 => String::new(),
        _ => format!(", in runs of {per_slice} that each share a {}", label(rooms.slicing.level)),
    };
    let needs = format!("The workload needs room for {pods} pods of {size} each");
    let total = rooms.slices[0][0] * per_slice;
    match goal {
        Goal::Required(level) if total >= pods.into() => {
            let most = rooms.slices[level].iter().max().map_or(0, |most| most * per_slice);
            format!(
                "{needs} in one {}{sliced}; the nodes have room for {total}{when}, but for at most {most} in any one",
                label(level)
            )
        }
        _ => format!("{needs}{sliced}; the nodes have room for {total}{when}"),
    }
}

fn count(resource: &ResourceName, amount: Amount) -> String {
    match amount {
        Amount::ONE if **resource == *ResourceName::PODS => "1 pod slot".into(),
        _ if !resource.is_gpu() => DisplayAmount(resource, amount).to_string(),
        Amount::ONE => "1 GPU".into(),
        _ => format!("{amount} GPUs"),
    }
}
