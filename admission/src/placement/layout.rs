//! A flavor's nodes as a tree of domains.
//!
//! Level 0 has one domain with every node, the topology's levels follow, and the last level has the single
//! hosts. Each level is sorted by path, so the children and the hosts of a domain are ranges.

use std::ops::Range;

use berth_model::admission::queueing::{Flavor, LevelName, Topology};
use foldhash::HashMap;
use itertools::Itertools;

use super::node_ledger::NodeLedger;

pub struct Layout<'a> {
    pub topology: Option<&'a Topology>,
    /// The ledger's row of each host.
    pub rows: Vec<usize>,
    host_of_row: HashMap<usize, usize>,
    pub levels: Vec<Vec<Domain>>,
}

pub struct Domain {
    pub parent: usize,
    pub children: Range<usize>,
    pub hosts: Range<usize>,
}

impl<'a> Layout<'a> {
    /// Takes the nodes among `rows` that have the labels of all the flavors and of every level.
    pub fn new(
        ledger: &NodeLedger<'a>,
        rows: Range<usize>,
        flavors: &[&Flavor],
        topology: Option<&'a Topology>,
    ) -> Self {
        let labels = topology.into_iter().flat_map(Topology::labels).collect_vec();
        let ends_in_hosts = labels.last().is_some_and(|label| ***label == *LevelName::HOSTNAME);
        let path_of = |row: usize| {
            let node = ledger.nodes[row];
            flavors.iter().all(|flavor| flavor.selects(&node.labels)).then_some(())?;
            let values = labels.iter().map(|label| node.labels.get(&***label).map(String::as_str));
            Some((values.collect::<Option<Vec<_>>>()?, &node.name, row))
        };
        let paths = rows.filter_map(path_of).sorted_unstable().collect_vec();

        let host_level = labels.len() + usize::from(!ends_in_hosts);
        let mut levels = Vec::from_iter((0..=host_level).map(|_| Vec::new()));
        levels[0].push(Domain { parent: 0, children: 0..0, hosts: 0..0 });
        for (host, (path, ..)) in paths.iter().enumerate() {
            let previous = host.checked_sub(1).map_or(&[][..], |previous| &paths[previous].0);
            let shared = path.iter().zip(previous).take_while(|(one, other)| one == other).count();
            for level in (shared + 1).min(host_level)..=host_level {
                let parent = levels[level - 1].len() - 1;
                let first_child = levels.get(level + 1).map_or(0, Vec::len);
                levels[level].push(Domain {
                    parent,
                    children: first_child..first_child,
                    hosts: host..host,
                });
                levels[level - 1][parent].children.end += 1;
            }
            for domain in levels.iter_mut().filter_map(|level| level.last_mut()) {
                domain.hosts.end += 1;
            }
        }
        let rows = paths.into_iter().map(|(.., row)| row).collect_vec();
        Self { topology, host_of_row: rows.iter().copied().zip(0..).collect(), rows, levels }
    }

    pub fn host_level(&self) -> usize {
        self.levels.len() - 1
    }

    pub fn level(&self, label: &LevelName) -> Option<usize> {
        Some(self.topology?.position(label)? + 1)
    }

    pub fn host(&self, row: usize) -> Option<usize> {
        self.host_of_row.get(&row).copied()
    }

    /// Returns the hosts that share this host's domain at `level`.
    pub fn neighbours(&self, host: usize, level: usize) -> Range<usize> {
        let below = self.levels.iter().skip(level + 1).rev();
        let domain = below.fold(host, |domain, domains| domains[domain].parent);
        self.levels[level][domain].hosts.clone()
    }
}
