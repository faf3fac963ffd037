//! The workloads that wait in one queue, and the results that a pass caches while it goes through
//! them.

use std::{cmp::Reverse, ptr, rc::Rc, sync::Arc};

use berth_model::{
    admission::{
        PodDemand, Reason, ReasonCode, Reservation,
        queueing::{FlavorName, QueueingStrategy, TopologyRequest},
    },
    primitives::id::{OrganizationId, ReservationId, WorkloadId},
};
use chrono::{DateTime, TimeDelta, Utc};
use foldhash::HashMap;

use crate::{
    assess::{Proposal, QuotaRequest, Rejection},
    budgets::BudgetId,
    isolation::Isolation,
    ledger::Charge,
    line::Line,
    options::ClusterOptions,
    tree::{AccountId, QueueNode},
};

/// Limits the cache of failed victim searches, because it is scanned linearly.
const MAX_CACHED_FAILURES: usize = 32;
/// A queue with more sizes than this seldom repeats one, and keeping them all would only evict the CPU's cache.
const MAX_CACHED_SIZES: usize = 16;

/// The order within a queue: higher priority first, then older first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct QueueRank(Reverse<i32>, DateTime<Utc>, ReservationId);

impl QueueRank {
    pub fn id(self) -> ReservationId {
        self.2
    }

    pub fn of(reservation: &Reservation) -> Self {
        Self(Reverse(reservation.priority), reservation.queued_at, reservation.id)
    }
}

pub struct Waitlist<'a> {
    pub queue: &'a QueueNode<'a>,
    pub line: Line<'a>,
    /// The rank of the waiter that last left the line.
    last_rank: Option<QueueRank>,
    pub head: Option<Nominee<'a>>,
    pub blocked_flavors: BlockedFlavors<'a>,
    pub cache: AssessmentCache<'a>,
}

pub struct Waiter<'a> {
    pub rank: QueueRank,
    pub request: QuotaRequest<'a>,
    /// The key for reusing an identical request's result, or `None` if this request is unique. Most
    /// waiters are answered from this and `rank` alone, which avoids a cache miss on their
    /// reservation.
    pub shape: Option<Shape<'a>>,
    /// The waiter's quota is being released for it. It stays in the waitlist only to keep its
    /// position.
    pub has_claim: bool,
}

/// A queue's first waiter that can be admitted, can preempt, or must hold quota back.
pub struct Nominee<'a> {
    pub waiter: Waiter<'a>,
    pub plan: Result<Proposal, Rc<Rejection<'a>>>,
    /// The version of the ledgers when the waiter was assessed.
    pub ledgers_version: u64,
}

impl<'a> Waitlist<'a> {
    pub fn new(queue: &'a QueueNode<'a>) -> Self {
        Self {
            queue,
            line: Line::default(),
            last_rank: None,
            head: None,
            blocked_flavors: BlockedFlavors::default(),
            cache: AssessmentCache::default(),
        }
    }

    /// Takes the next waiter from the line. In a queue that is ordered by usage, it may outrank the last one. It
    /// may then preempt where earlier waiters could not, so their failures are forgotten.
    pub fn next_waiter(&mut self) -> Option<Waiter<'a>> {
        let waiter = self.line.pop()?;
        if self.last_rank.replace(waiter.rank) > Some(waiter.rank) {
            self.cache.rejections.clear();
            self.cache.failed_searches.clear();
        }
        Some(waiter)
    }

    /// Returns when a reservation will have waited for the queue's `maxOvertakeSeconds`.
    pub fn overdue_at(&self, reservation: &Reservation) -> Option<DateTime<Utc>> {
        let max_wait = TimeDelta::seconds(self.queue.spec.max_overtake_seconds?.into());
        reservation.queued_at.checked_add_signed(max_wait)
    }

    pub fn is_strict(&self) -> bool {
        self.queue.spec.queueing_strategy == QueueingStrategy::Strict
    }

    /// Whether a rejected reservation keeps later ones from overtaking it.
    pub fn is_blocked_by(
        &self,
        reservation: &Reservation,
        rejection: &Rejection,
        now: DateTime<Utc>,
    ) -> bool {
        let codes = rejection.wait.reasons.iter().map(|reason| reason.code);
        // More quota would not help with these reasons, so blocking others would gain nothing.
        let is_not_about_quota = || {
            codes.clone().any(|code| code == ReasonCode::QueueFull)
                || codes.clone().all(|code| {
                    (code == ReasonCode::NoRoomOnNodes && rejection.usable.is_empty())
                        || matches!(
                            code,
                            ReasonCode::AwaitingScheduler
                                | ReasonCode::ClusterUnavailable
                                | ReasonCode::ClusterCordoned
                                | ReasonCode::NamespaceMissing
                                | ReasonCode::NoNodeFits
                                | ReasonCode::ProvisioningFailed
                                | ReasonCode::ExceedsNamespaceQuota
                                | ReasonCode::RefusedByNamespace
                        )
                })
        };
        (self.is_strict() || self.is_overdue(reservation, now)) && !is_not_about_quota()
    }

    /// Makes a waiting reservation block later ones. Once it is overdue, it blocks the flavors that
    /// it could use. Before that, it blocks the whole queue only under `StrictFIFO`.
    pub fn block(
        &mut self,
        reservation: &Reservation,
        usable: &[&'a FlavorName],
        now: DateTime<Utc>,
    ) {
        let by = reservation.workload;
        let before = self.blocked_flavors.0.len();
        if self.is_overdue(reservation, now) {
            usable.iter().for_each(|flavor| self.blocked_flavors.add(by, Some(flavor)));
        } else if self.is_strict() {
            self.blocked_flavors.add(by, None);
        }
        if self.blocked_flavors.0.len() > before {
            self.cache.rejections.clear();
        }
    }

    fn is_overdue(&self, reservation: &Reservation, now: DateTime<Utc>) -> bool {
        self.overdue_at(reservation).is_some_and(|time| time <= now)
    }
}

/// Which workload blocks which flavor. `None` means all flavors.
#[derive(Default)]
pub struct BlockedFlavors<'a>(Vec<(WorkloadId, Option<&'a FlavorName>)>);

impl<'a> BlockedFlavors<'a> {
    fn add(&mut self, by: WorkloadId, flavor: Option<&'a FlavorName>) {
        if !self.0.iter().any(|(_, blocked)| *blocked == flavor) {
            self.0.push((by, flavor));
        }
    }

    /// Returns the block that applies to this workload on `flavor`. A workload's own block does not
    /// apply to it, or it could never be replaced with a version that fits.
    pub fn stops(
        &self,
        workload: WorkloadId,
        flavor: &FlavorName,
    ) -> Option<Option<&'a FlavorName>> {
        let mut others =
            self.0.iter().filter(|(by, _)| *by != workload).map(|(_, blocked)| *blocked);
        others.find(|blocked| blocked.is_none_or(|blocked| blocked == flavor))
    }

    pub fn is_by(&self, reservation: &Reservation) -> bool {
        self.0.iter().any(|(by, _)| *by == reservation.workload)
    }
}

/// Caches one queue's failures during a pass. A later waiter has no more rights than an earlier
/// one, so what failed once is not tried again. Sizes are keyed by pointer, which works because
/// equal sizes are interned.
#[derive(Default)]
pub struct AssessmentCache<'a> {
    cluster_options: HashMap<*const PodDemand, Rc<Result<Vec<ClusterOptions<'a>>, Reason>>>,
    pub rejections: HashMap<Shape<'a>, Rc<Rejection<'a>>>,
    failed_searches: Vec<(Vec<Charge>, Vec<AccountId>)>,
}

/// Everything that distinguishes two requests in one queue, other than their positions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Shape<'a> {
    sizes: *const [PodDemand],
    pods: (u32, u32),
    flags: [bool; 5],
    topology: Option<&'a TopologyRequest>,
    budget: Option<BudgetId>,
    /// Set only if a cluster may be closed to some organizations.
    organization: Option<OrganizationId>,
}

impl<'a> Shape<'a> {
    pub fn of(
        request: &QuotaRequest<'a>,
        budget: Option<BudgetId>,
        isolation: &Isolation,
    ) -> Option<Self> {
        let Reservation {
            organization, sizes, scheduling, displacers, failed_starts, is_job, ..
        } = request.reservation;
        let is_exempt = isolation.applies() && Isolation::exempts(request.reservation);
        let has_history = !displacers.workloads.is_empty() || !failed_starts.is_empty();
        let is_rollout = request.holds_quota || request.reservation.grows_to.is_some();
        (!is_rollout && !is_exempt && !has_history).then_some(Self {
            sizes: Arc::as_ptr(sizes),
            pods: (request.min_pods, request.max_pods),
            flags: [
                scheduling.cannot_borrow,
                scheduling.cannot_preempt,
                request.is_retry,
                request.may_evict,
                *is_job,
            ],
            topology: scheduling.topology.as_deref(),
            budget,
            organization: isolation.applies().then_some(*organization),
        })
    }
}

impl<'a> AssessmentCache<'a> {
    pub fn cluster_options(
        &mut self,
        demand: &'a PodDemand,
        make: impl FnOnce() -> Result<Vec<ClusterOptions<'a>>, Reason>,
    ) -> Rc<Result<Vec<ClusterOptions<'a>>, Reason>> {
        if let Some(known) = self.cluster_options.get(&ptr::from_ref(demand)) {
            return Rc::clone(known);
        }
        if self.cluster_options.len() == MAX_CACHED_SIZES {
            self.cluster_options.clear();
        }
        let options = Rc::new(make());
        self.cluster_options.insert(demand, Rc::clone(&options));
        options
    }

    /// Whether a victim search has already failed for these amounts, or for smaller ones.
    pub fn has_failed(&self, charges: &[Charge], contested: &[AccountId]) -> bool {
        let is_within = |(failed, wanted): (&Charge, &Charge)| {
            failed.account == wanted.account && failed.amount <= wanted.amount
        };
        self.failed_searches.iter().any(|(failed, accounts)| {
            accounts == contested
                && failed.len() == charges.len()
                && failed.iter().zip(charges).all(is_within)
        })
    }

    pub fn note_failure(&mut self, charges: &[Charge], contested: &[AccountId]) {
        if self.failed_searches.len() < MAX_CACHED_FAILURES {
            self.failed_searches.push((charges.into(), contested.into()));
        }
    }
}
