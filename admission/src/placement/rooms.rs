//! How many pods of one size each domain has room for.

use std::ops::Range;

use berth_model::admission::{NodeCondition, PodDemand, queueing::Flavor};

use super::{
    layout::Layout,
    node_ledger::{Needs, NodeLedger, View},
    shortage::Scarcity,
};

/// Runs of `size` pods, each of which must share a domain of `level`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Slices {
    pub level: usize,
    pub size: u64,
}

/// The hosts that a placement may use.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Scope {
    pub hosts: Range<usize>,
    pub except: Vec<usize>,
}

pub struct Rooms {
    pub view: View,
    pub needs: Needs,
    pub slicing: Slices,
    pub is_usable: Vec<bool>,
    /// By level and domain, how many pods fit.
    pub pods: Vec<Vec<u64>>,
    /// How many whole slices fit, down to the level of slices.
    pub slices: Vec<Vec<u64>>,
    /// How many of the ledger's changes these numbers include.
    pub changes_seen: usize,
    /// It is worked out once in a pass, since that reads every node.
    pub scarcity: Option<Scarcity>,
}

impl Rooms {
    pub fn new(
        (ledger, layout): (&NodeLedger, &Layout),
        (demand, flavors): (&PodDemand, &[&Flavor]),
        view: View,
        slicing: Slices,
        scope: &Scope,
    ) -> Self {
        let is_usable = |(host, row): (usize, &usize)| {
            let node = ledger.nodes[*row];
            scope.hosts.contains(&host)
                && !scope.except.contains(&host)
                && (node.condition == NodeCondition::Ready || view == View::Empty)
                && demand.placement.selects(&node.labels)
                && node.taints.iter().all(|taint| {
                    demand.tolerates(taint) || flavors.iter().any(|flavor| flavor.tolerates(taint))
                })
        };
        let zeros = layout.levels.iter().map(|level| vec![0; level.len()]);
        let mut rooms = Self {
            view,
            needs: ledger.needs(demand),
            slicing,
            is_usable: layout.rows.iter().enumerate().map(is_usable).collect(),
            pods: zeros.clone().collect(),
            slices: zeros.take(slicing.level + 1).collect(),
            changes_seen: ledger.changes.len(),
            scarcity: None,
        };
        (0..layout.rows.len()).for_each(|host| rooms.count(ledger, layout, host));
        rooms
    }

    pub fn catch_up(&mut self, ledger: &NodeLedger, layout: &Layout) {
        match &ledger.changes[self.changes_seen..] {
            _ if matches!(self.view, View::Vacated | View::Empty) => {}
            rows if rows.len() > layout.rows.len() => {
                (0..layout.rows.len()).for_each(|host| self.count(ledger, layout, host))
            }
            rows => {
                let hosts = rows.iter().filter_map(|row| layout.host(*row));
                hosts.for_each(|host| self.count(ledger, layout, host))
            }
        }
        self.changes_seen = ledger.changes.len();
    }

    /// Counts a host's room again, and corrects the domains above it.
    fn count(&mut self, ledger: &NodeLedger, layout: &Layout, host: usize) {
        if !self.is_usable[host] {
            return;
        }
        let new = u64::from(ledger.room(self.view, layout.rows[host], &self.needs));
        let old = self.pods[layout.host_level()][host];
        if new == old {
            return;
        }
        let (mut domain, mut old_slices, mut new_slices) = (host, 0, 0);
        for (level, domains) in layout.levels.iter().enumerate().rev() {
            let pods = &mut self.pods[level][domain];
            *pods = *pods + new - old;
            if level == self.slicing.level {
                (old_slices, new_slices) = (self.slices[level][domain], *pods / self.slicing.size);
            }
            if let Some(slices) = self.slices.get_mut(level) {
                slices[domain] = slices[domain] + new_slices - old_slices;
            }
            domain = domains[domain].parent;
        }
    }
}
