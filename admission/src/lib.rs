//! The scheduler as a pure function: a snapshot in, decisions with reasons out.
//!
//! It performs no I/O and reads neither a clock nor a random source.

mod node_fit;

use std::collections::BTreeMap;

use berth_model::{
    admission::{ClusterState, PodShape, Reason, ReasonCode},
    id::ReservationId,
};

/// Everything that one pass decides on.
#[derive(Debug)]
pub struct Snapshot<'a> {
    pub cluster: &'a ClusterState,
    /// The cluster adds nodes on demand, so the present ones say nothing about what can run.
    pub nodes_are_autoscaled: bool,
    pub pending: &'a [Request],
}

#[derive(Clone, Debug)]
pub struct Request {
    pub reservation: ReservationId,
    pub shape: PodShape,
    /// Pods, beyond those that it takes over from another reservation.
    pub count: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    Admit,
    Wait(Reason),
}

/// Decides every pending request.
pub fn schedule(snapshot: &Snapshot) -> BTreeMap<ReservationId, Decision> {
    let decide = |request: &Request| match obstacle(snapshot, &request.shape)
        .filter(|_| request.count > 0)
    {
        Some(reason) => (request.reservation, Decision::Wait(reason)),
        None => (request.reservation, Decision::Admit),
    };
    snapshot.pending.iter().map(decide).collect()
}

fn obstacle(snapshot: &Snapshot, shape: &PodShape) -> Option<Reason> {
    match snapshot.cluster {
        ClusterState::Unavailable { cause } => Some(Reason {
            code: ReasonCode::ClusterUnavailable,
            message: format!("The cluster cannot be reached: {cause}"),
        }),
        // With no node at all there is no size to compare with, and Kubernetes says so itself.
        ClusterState::Available { nodes } if snapshot.nodes_are_autoscaled || nodes.is_empty() => {
            None
        }
        ClusterState::Available { nodes } => node_fit::misfit(shape, nodes)
            .map(|message| Reason { code: ReasonCode::NoNodeFits, message }),
    }
}

#[cfg(test)]
mod tests;
