//! Pods that get their nodes together, and the hosts that they may use.

use std::ops::Range;

use berth_model::admission::{
    PodDemand, Reservation,
    queueing::{ClusterName, Flavor, FlavorName, NodeName},
};
use itertools::Itertools;

use super::{
    choice::Goal,
    layout::Layout,
    node_ledger::NodeLedger,
    rooms::{Rooms, Scope, Slices},
};

#[derive(Clone, Copy)]
pub struct GangRequest<'r, 'a> {
    pub reservation: &'a Reservation,
    pub demand: &'a PodDemand,
    pub cluster: &'r ClusterName,
    pub flavors: &'r [(&'a FlavorName, &'a Flavor)],
    pub pods: u32,
    /// The nodes of the Deployment's other pods, as rows of the ledger.
    pub peers: &'r [usize],
    /// The node of another pod in the one slice that these pods complete.
    pub slice_peer: Option<&'r NodeName>,
    /// The nodes that victims were evicted from for these pods.
    pub claimed: &'r [NodeName],
}

pub struct Gang<'a> {
    pub pods: u32,
    pub(super) layout: usize,
    pub(super) demand: &'a PodDemand,
    pub(super) flavors: Vec<&'a Flavor>,
    pub(super) goal: Goal,
    pub(super) slicing: Slices,
    pub(super) is_pinned: bool,
    /// The hosts that the pods must stay within.
    bounds: Range<usize>,
    /// Narrower ranges to try first.
    nearby: Vec<Range<usize>>,
    refused: Vec<usize>,
    claimed: Vec<usize>,
    /// The hosts of a service's other pods. `None` if the pods need not be on several hosts.
    spread_from: Option<Vec<usize>>,
}

impl<'a> Gang<'a> {
    pub(super) fn new(
        request: GangRequest<'_, 'a>,
        flavors: Vec<&'a Flavor>,
        ledger: &NodeLedger,
        (id, layout): (usize, &Layout),
    ) -> Self {
        let GangRequest { reservation, demand, cluster, pods, .. } = request;
        let host_of = |node: &NodeName| layout.host(ledger.row(cluster, node)?);
        let asked = reservation.scheduling.topology.as_deref();
        let required = asked.and_then(|asked| layout.level(asked.required.as_ref()?));
        let preferred = asked.and_then(|asked| layout.level(asked.preferred.as_ref()?));
        let slices = asked.and_then(|asked| {
            let level = layout.level(asked.slice_level.as_ref()?)?;
            Some(Slices { level, size: asked.pods_per_slice().into() })
        });

        let peers = request.peers.iter().filter_map(|row| layout.host(*row)).collect_vec();
        let around_peers = |level| Some(layout.neighbours(*peers.first()?, level));
        let in_slice = request.slice_peer.and_then(host_of).zip(slices);
        let in_slice = in_slice.map(|(host, slices)| layout.neighbours(host, slices.level));
        let whole_slices = slices.filter(|slices| {
            let is_below_goal = required.or(preferred) <= Some(slices.level);
            in_slice.is_none() && is_below_goal && u64::from(pods).is_multiple_of(slices.size)
        });
        let top = if whole_slices.is_some() { 1 } else { layout.host_level() };
        let goal = required.map(Goal::Required).or(preferred.map(Goal::Preferred));
        let failed = &reservation.failed_starts;
        let is_binding = asked.is_some_and(|asked| asked.is_binding());
        let may_spread = !reservation.is_job && slices.is_none_or(|slices| slices.size == 1);
        Self {
            pods,
            layout: id,
            demand,
            flavors,
            goal: goal.unwrap_or(Goal::Unconstrained(top)),
            slicing: whole_slices.unwrap_or(Slices { level: layout.host_level(), size: 1 }),
            is_pinned: is_binding || !failed.is_refused_too_often(),
            nearby: match in_slice {
                Some(_) => Vec::new(),
                None => (1..=preferred.unwrap_or(0)).rev().filter_map(around_peers).collect(),
            },
            bounds: in_slice.or(required.and_then(around_peers)).unwrap_or(0..layout.rows.len()),
            refused: failed.refused_nodes.iter().filter_map(host_of).sorted().dedup().collect(),
            claimed: request.claimed.iter().filter_map(host_of).collect(),
            spread_from: may_spread.then_some(peers),
        }
    }

    /// Returns the scopes to try, in order. A host that has refused a pod is the last resort.
    pub(super) fn scopes(&self) -> impl Iterator<Item = Scope> {
        let ranges = self.nearby.iter().chain([&self.bounds]);
        let careful =
            ranges.map(|hosts| Scope { hosts: hosts.clone(), except: self.refused.clone() });
        careful.chain((!self.refused.is_empty()).then(|| self.widest_scope()))
    }

    pub(super) fn widest_scope(&self) -> Scope {
        Scope { hosts: self.bounds.clone(), except: Vec::new() }
    }

    /// Returns the hosts of the claim, if they all have room.
    pub(super) fn claimed_hosts(&self, layout: &Layout, rooms: &Rooms) -> Option<Vec<usize>> {
        let has_room =
            |(host, pods): (&usize, usize)| rooms.pods[layout.host_level()][*host] >= pods as u64;
        (self.claimed.len() == self.pods as usize
            && self.claimed.iter().counts().into_iter().all(has_room))
        .then(|| self.claimed.clone())
    }

    /// Puts all pods on the host that is left with the fewest GPUs. Kueue's rule counts pods instead, and so
    /// prefers a host whose CPU runs out before its GPUs do. A topology keeps that rule.
    pub(super) fn tightest_host(
        &self,
        ledger: &NodeLedger,
        layout: &Layout,
        rooms: &Rooms,
    ) -> Option<Vec<usize>> {
        let mut requests = self.demand.node_requests().filter(|_| layout.topology.is_none());
        let column = ledger.column(requests.find(|(resource, _)| resource.is_gpu())?.0);
        let fitting =
            rooms.pods[layout.host_level()].iter().positions(|room| *room >= self.pods.into());
        let host =
            fitting.min_by_key(|host| ledger.free(rooms.view, layout.rows[*host], column))?;
        Some(vec![host; self.pods as usize])
    }

    /// Moves one pod of a service to a second host, if all would otherwise fail with one node. It stays in
    /// the domain that was asked for.
    pub(super) fn spread(
        &self,
        layout: &Layout,
        rooms: &Rooms,
        mut hosts: Vec<usize>,
    ) -> Vec<usize> {
        let Some(peers) = self.spread_from.as_ref().filter(|peers| peers.len() + hosts.len() > 1)
        else {
            return hosts;
        };
        let Ok(&only) = peers.iter().chain(&hosts).all_equal_value() else { return hosts };
        let level = match self.goal {
            Goal::Required(level) | Goal::Preferred(level) => level,
            Goal::Unconstrained(_) => 0,
        };
        let room = &rooms.pods[layout.host_level()];
        let others = layout.neighbours(only, level).filter(|host| *host != only && room[*host] > 0);
        if let Some((last, other)) = hosts.last_mut().zip(others.min_by_key(|host| room[*host])) {
            *last = other;
        }
        hosts
    }
}
