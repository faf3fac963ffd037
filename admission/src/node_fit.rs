//! A pod that no node could hold, even empty, is not admitted: it would never start.

use berth_model::{
    admission::{Node, PodShape},
    sizing::Resources,
};

/// Why no node can hold the pod, if none can.
pub(crate) fn misfit(shape: &PodShape, nodes: &[Node]) -> Option<String> {
    let needed = shape.resources;
    let selected = nodes.iter().filter(|node| shape.placement.selects(&node.labels));
    let usable = selected
        .clone()
        .filter(|node| node.taints.iter().all(|taint| shape.placement.tolerates(taint)));
    let rooms = usable.map(|node| (node, room(node, shape)));
    if rooms.clone().any(|(_, room)| needed.fits_in(room)) {
        return None;
    }
    let gpus = shape.gpu_resource.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
    let cause = match rooms.max_by_key(|(_, room)| (room.gpus, room.cpu, room.memory)) {
        Some((node, room)) => {
            format!("the largest node that it may use, {}, has {room}", node.name)
        }
        None => match selected.count() {
            0 => format!("none of the {} nodes has the labels of its node groups", nodes.len()),
            count => {
                format!("all {count} nodes that it may use have taints that it does not tolerate")
            }
        },
    };
    Some(format!("A replica needs {needed}{gpus}, and {cause}."))
}

fn room(node: &Node, shape: &PodShape) -> Resources {
    let gpus = shape.gpu_resource.as_ref().and_then(|name| node.devices.get(name));
    Resources { cpu: node.cpu, memory: node.memory, gpus: gpus.copied().unwrap_or(0) }
}
