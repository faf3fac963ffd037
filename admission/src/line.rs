//! The order in which one queue's waiters get their turns.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use berth_model::admission::{
    Assignment, QuotaState, Reservation,
    queueing::{Amount, QueueName, ResourceName},
    usage::{LocalQueueKey, UsagePolicy, UsageSample},
};

use crate::{
    Snapshot,
    waitlist::{QueueRank, Waiter},
};

#[derive(Default)]
pub struct Line<'a> {
    /// The waiters in the order of their ranks. A queue that is ordered by usage moves them to its lanes.
    by_rank: VecDeque<Waiter<'a>>,
    by_usage: Option<Box<UsageOrder<'a>>>,
}

/// What admission fair sharing knows at the start of a pass.
pub struct FairUsage<'a> {
    policy: &'a UsagePolicy,
    sample: &'a UsageSample,
    held: BTreeMap<&'a LocalQueueKey, Held<'a>>,
}

/// The sums are exact, so that a score does not depend on the order of the reservations.
type Held<'a> = BTreeMap<&'a ResourceName, Amount>;

/// The LocalQueue with the lowest score goes first. Ranks break ties.
struct UsageOrder<'a> {
    queue: &'a QueueName,
    policy: &'a UsagePolicy,
    sample: &'a UsageSample,
    lanes: BTreeMap<LaneKey<'a>, Lane<'a>>,
    /// The first waiter of each lane that has one.
    heads: BTreeSet<(Score, QueueRank, LaneKey<'a>)>,
}

/// `None` is for an organization that adds replicas in a queue to which it no longer has a LocalQueue.
type LaneKey<'a> = Option<&'a LocalQueueKey>;

/// The waiters of one LocalQueue.
struct Lane<'a> {
    waiters: VecDeque<Waiter<'a>>,
    held: Held<'a>,
    score: Score,
}

/// A score's bits. Floats that are not negative have the same order as their bits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Score(u64);

impl<'a> FairUsage<'a> {
    /// Returns `None` if no queue is ordered by usage.
    pub fn new(snapshot: &Snapshot<'a>, policy: &'a UsagePolicy) -> Option<Self> {
        if policy.is_unused() {
            return None;
        }
        let mut held = BTreeMap::<_, Held>::new();
        for reservation in snapshot.reservations.iter().copied() {
            let Some((assignment, pods)) = holding(reservation) else { continue };
            let key =
                assignment.queue.as_ref().and_then(|queue| lane_of(policy, queue, reservation));
            let Some((key, demand)) = key.zip(reservation.sizes.get(assignment.size)) else {
                continue;
            };
            for resource in assignment.flavors.0.keys() {
                *held.entry(key).or_default().entry(resource).or_default() +=
                    demand.of(resource).unwrap_or_default() * pods;
            }
        }
        Some(Self { policy, sample: &snapshot.inputs.usage, held })
    }
}

/// Returns the quota that a reservation holds or has claimed, and for how many pods.
fn holding(reservation: &Reservation) -> Option<(&Assignment, u32)> {
    match &reservation.quota_state {
        QuotaState::Pending { .. } => None,
        QuotaState::Claiming(claim) => Some((&claim.assignment, claim.count)),
        QuotaState::Admitted { assignment, .. } | QuotaState::Releasing(assignment) => {
            Some((assignment, reservation.count))
        }
    }
}

fn lane_of<'a>(
    policy: &'a UsagePolicy,
    queue: &QueueName,
    reservation: &Reservation,
) -> LaneKey<'a> {
    policy.local_queue(queue, reservation.organization, reservation.scheduling.queue.as_deref())
}

impl<'a> Line<'a> {
    /// Adds a waiter before the line is sorted.
    pub fn add(&mut self, waiter: Waiter<'a>) {
        self.by_rank.push_back(waiter);
    }

    pub fn sort_by_rank(&mut self) {
        self.by_rank.make_contiguous().sort_unstable_by_key(|waiter| waiter.rank);
    }

    /// Splits a line that is sorted by rank into one lane for each LocalQueue.
    pub fn sort_by_usage(&mut self, queue: &'a QueueName, usage: &mut FairUsage<'a>) {
        let FairUsage { policy, sample, .. } = *usage;
        let mut lanes = BTreeMap::new();
        for waiter in self.by_rank.drain(..) {
            let key = lane_of(policy, queue, waiter.request.reservation);
            let lane = lanes.entry(key).or_insert_with(|| {
                let held = key.and_then(|key| usage.held.remove(key)).unwrap_or_default();
                Lane {
                    waiters: VecDeque::new(),
                    score: Score::of(policy, sample, key, &held),
                    held,
                }
            });
            lane.waiters.push_back(waiter);
        }
        let heads = lanes.iter().filter_map(|(key, lane)| lane.head(*key)).collect();
        self.by_usage = Some(Box::new(UsageOrder { queue, policy, sample, lanes, heads }));
    }

    pub fn first_rank(&self) -> Option<QueueRank> {
        match &self.by_usage {
            None => self.by_rank.front().map(|waiter| waiter.rank),
            Some(order) => order.heads.first().map(|(_, rank, _)| *rank),
        }
    }

    pub fn pop(&mut self) -> Option<Waiter<'a>> {
        let Some(order) = &mut self.by_usage else { return self.by_rank.pop_front() };
        let (.., key) = *order.heads.first()?;
        order.change(key, |lane| lane.waiters.pop_front())?
    }

    /// Undoes the last `pop`.
    pub fn put_back(&mut self, waiter: Waiter<'a>) {
        let Some(order) = &mut self.by_usage else { return self.by_rank.push_front(waiter) };
        let key = lane_of(order.policy, order.queue, waiter.request.reservation);
        order.change(key, |lane| lane.waiters.push_front(waiter));
    }

    /// Counts the quota that a waiter has just been given against its LocalQueue.
    pub fn charge(
        &mut self,
        reservation: &Reservation,
        amounts: impl Iterator<Item = (&'a ResourceName, Amount)>,
    ) {
        let Some(order) = &mut self.by_usage else { return };
        let UsageOrder { queue, policy, sample, .. } = **order;
        let key = lane_of(policy, queue, reservation);
        order.change(key, |lane| {
            amounts
                .for_each(|(resource, amount)| *lane.held.entry(resource).or_default() += amount);
            lane.score = Score::of(policy, sample, key, &lane.held);
        });
    }
}

impl<'a> UsageOrder<'a> {
    fn change<T>(
        &mut self,
        key: LaneKey<'a>,
        change: impl FnOnce(&mut Lane<'a>) -> T,
    ) -> Option<T> {
        let lane = self.lanes.get_mut(&key)?;
        if let Some(head) = lane.head(key) {
            self.heads.remove(&head);
        }
        let result = change(lane);
        self.heads.extend(lane.head(key));
        Some(result)
    }
}

impl<'a> Lane<'a> {
    fn head(&self, key: LaneKey<'a>) -> Option<(Score, QueueRank, LaneKey<'a>)> {
        self.waiters.front().map(|waiter| (self.score, waiter.rank, key))
    }
}

impl Score {
    fn of(policy: &UsagePolicy, sample: &UsageSample, key: LaneKey, held: &Held) -> Self {
        let held =
            held.iter().map(|(resource, amount)| ((*resource).clone(), amount.as_f64())).collect();
        Self(key.map_or(f64::INFINITY, |key| policy.score(key, sample, &held)).to_bits())
    }
}
