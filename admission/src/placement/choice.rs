//! Chooses a host for each pod, by Kueue's rules for topology-aware scheduling.
//!
//! It picks domains at one level, shares the slices out among their children level by level, and below the
//! level of slices shares out single pods. Ties go to less room for pods, and then to the first path.

use std::{cmp::Reverse, collections::BinaryHeap, iter::repeat_n};

use itertools::Itertools;

use super::{layout::Layout, rooms::Rooms};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    Required(usize),
    Preferred(usize),
    /// The pods fill the smallest gaps, starting from this level.
    Unconstrained(usize),
}

/// Domains of one level, each with the number of slices or pods that it takes.
type Shares = Vec<(usize, u64)>;

/// The room of each domain of one level.
#[derive(Clone, Copy)]
struct Level<'r> {
    room: &'r [u64],
    pod_room: &'r [u64],
}

pub fn fits(rooms: &Rooms, goal: Goal, pods: u32) -> bool {
    let wanted = u64::from(pods) / rooms.slicing.size;
    let level = if let Goal::Required(level) = goal { level } else { 0 };
    rooms.slices[0][0] >= wanted && rooms.slices[level].iter().any(|room| *room >= wanted)
}

/// Returns the host of each pod, in the layout's order.
pub fn choose(layout: &Layout, rooms: &Rooms, goal: Goal, pods: u32) -> Option<Vec<usize>> {
    let wanted = u64::from(pods) / rooms.slicing.size;
    if rooms.slices[0][0] < wanted {
        return None;
    }
    let by_slices =
        |level: usize| Level { room: &rooms.slices[level], pod_room: &rooms.pods[level] };
    let all = |level: usize| 0..layout.levels[level].len();
    let single =
        |level| Some((level, vec![(by_slices(level).single(all(level), wanted)?, wanted)]));
    let (start, mut shares) = match goal {
        Goal::Required(level) => single(level)?,
        Goal::Preferred(level) => (1..=level)
            .rev()
            .find_map(single)
            .unwrap_or_else(|| (1, by_slices(1).largest_first(all(1), wanted))),
        Goal::Unconstrained(level) => single(level)
            .unwrap_or_else(|| (level, by_slices(level).smallest_first(all(level), wanted))),
    };
    let children = |level: usize, domain: usize| layout.levels[level - 1][domain].children.clone();
    for level in start + 1..=rooms.slicing.level {
        let pooled = shares.iter().flat_map(|(domain, _)| children(level, *domain));
        shares = match goal {
            Goal::Unconstrained(_) => by_slices(level).smallest_first(pooled, wanted),
            _ => by_slices(level).largest_first(pooled, wanted),
        };
    }
    shares.iter_mut().for_each(|(_, count)| *count *= rooms.slicing.size);
    for level in rooms.slicing.level + 1..=layout.host_level() {
        let by_pods = Level { room: &rooms.pods[level], pod_room: &rooms.pods[level] };
        let divide = |(domain, count)| by_pods.smallest_first(children(level, domain), count);
        shares = shares.into_iter().flat_map(divide).collect();
    }
    shares.sort_unstable();
    Some(shares.into_iter().flat_map(|(host, count)| repeat_n(host, count as usize)).collect())
}

impl Level<'_> {
    /// Returns the domain with the least room that holds all.
    fn single(self, domains: impl Iterator<Item = usize>, wanted: u64) -> Option<usize> {
        domains
            .filter(|domain| self.room[*domain] >= wanted)
            .min_by_key(|domain| self.rank(*domain))
    }

    /// Fills the roomiest domains, until a single one holds the rest.
    fn largest_first(self, domains: impl Iterator<Item = usize>, mut wanted: u64) -> Shares {
        let mut unused = domains.filter(|domain| self.room[*domain] > 0).collect_vec();
        unused.sort_unstable_by_key(|&domain| {
            (Reverse(self.room[domain]), self.pod_room[domain], domain)
        });
        let mut shares = Shares::new();
        for (index, roomiest) in unused.iter().copied().enumerate() {
            if self.room[roomiest] >= wanted {
                let last = self.single(unused[index..].iter().copied(), wanted);
                shares.extend(last.map(|domain| (domain, wanted)));
                break;
            }
            shares.push((roomiest, self.room[roomiest]));
            wanted -= self.room[roomiest];
        }
        shares
    }

    fn smallest_first(self, domains: impl Iterator<Item = usize>, mut wanted: u64) -> Shares {
        let with_room = domains.filter(|domain| self.room[*domain] > 0);
        let mut unused: BinaryHeap<_> =
            with_room.map(|domain| Reverse(self.rank(domain))).collect();
        let mut shares = Shares::new();
        while wanted > 0
            && let Some(Reverse((room, _, domain))) = unused.pop()
        {
            shares.push((domain, room.min(wanted)));
            wanted -= room.min(wanted);
        }
        shares
    }

    fn rank(self, domain: usize) -> (u64, u64, usize) {
        (self.room[domain], self.pod_room[domain], domain)
    }
}
