//! `admin nodes`.

use berth_model::{admission::queueing::ResourceName, cluster::nodes::NodeView};
use itertools::Itertools;

use crate::{
    Api, Result,
    output::{Column, Printer, text},
};

const GIBIBYTE: f64 = (1u64 << 30) as f64;
const COLUMNS: &[Column<NodeView>] = &[
    ("NAME", |node| text(&node.name)),
    ("CLUSTER", |node| text(&node.cluster)),
    ("STATUS", |node| text(&node.status)),
    ("FLAVORS", |node| node.flavors.iter().join(",")),
    ("GPUS", |node| used(node, ResourceName::is_gpu, 1.0)),
    ("CPU", |node| used(node, |name| **name == *ResourceName::CPU, 1.0)),
    ("MEMORY (GiB)", |node| used(node, |name| **name == *ResourceName::MEMORY, GIBIBYTE)),
    ("WORKLOADS", |node| {
        let holders = node.workloads.iter().map(|holder| {
            format!(
                "{}/{}×{}",
                text(&holder.organization_name),
                text(&holder.workload_name),
                holder.pod_count
            )
        });
        holders.format(", ").to_string()
    }),
];

pub async fn list(api: &Api, printer: Printer) -> Result {
    printer.list(&api.list("admin/nodes", &[]).await?, COLUMNS, "No worker has seen a node.")
}

/// Gives the use and the size, as in `3/8`.
fn used(node: &NodeView, is_counted: fn(&ResourceName) -> bool, unit: f64) -> String {
    let [used, size] = [&node.used, &node.allocatable].map(|quantities| {
        let counted = quantities.0.iter().filter(|(name, _)| is_counted(name));
        (counted.fold(0.0, |sum, (_, amount)| sum + amount) / unit * 10.0).round() / 10.0
    });
    format!("{used}/{size}")
}
