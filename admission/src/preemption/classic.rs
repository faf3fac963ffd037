//! Classic preemption: by what each queue owns, and by priority.

use berth_model::{admission::EvictionReason, queueing::Reclaim};
use itertools::Itertools;

use super::{Borrowing, Search};
use crate::{books::HolderId, ledger::Charge, tree::NodeId};

/// Another queue that has candidates.
#[derive(Clone, Copy)]
struct Outsider {
    queue: NodeId,
    /// The lowest cohort that holds both it and the preemptor's.
    common: NodeId,
    /// Whether it is outside a subtree whose total holds the preemptor's whole request.
    is_entitled: bool,
}

pub(super) fn search(search: &mut Search) -> bool {
    use Borrowing::{Allowed, Forbidden};
    let preempts_while_borrowing =
        search.preemptor.queue.spec.preemption.borrow_within_cohort.is_on();
    let outsiders = outsiders(search, preempts_while_borrowing || search.could_avoid_borrowing());
    let is_at_nominal = search
        .preemptor
        .contested
        .iter()
        .any(|id| search.ledger.used(*id) >= search.ledger.tree[*id].total);
    let attempts: &[_] = if outsiders.is_empty() || (!preempts_while_borrowing && is_at_nominal) {
        &[Allowed]
    } else if !preempts_while_borrowing && !outsiders.iter().any(|outsider| outsider.is_entitled) {
        &[Forbidden, Allowed]
    } else {
        &[Allowed, Forbidden]
    };
    attempts.iter().any(|borrowing| attempt(search, &outsiders, *borrowing))
}

fn attempt(search: &mut Search, outsiders: &[Outsider], borrowing: Borrowing) -> bool {
    for is_entitled in [true, false] {
        let class = outsiders.iter().filter(|outsider| outsider.is_entitled == is_entitled);
        let candidates =
            class.map(|outsider| search.candidates(outsider.queue).map(move |id| (id, outsider)));
        for (id, outsider) in itertools::kmerge_by(
            candidates.collect_vec(),
            |one: &(HolderId, _), other: &(HolderId, _)| one.0 < other.0,
        ) {
            let reason = reason_to_evict(search, id, outsider);
            let is_usable = is_entitled
                || borrowing == Borrowing::Forbidden
                || reason == EvictionReason::InCohortReclaimWhileBorrowing;
            if is_usable
                && is_still_borrowing(search, outsider)
                && suffices(search, id, reason, borrowing)
            {
                return true;
            }
        }
    }
    let mut own = search.candidates(search.preemptor.queue.node);
    if own.any(|id| suffices(search, id, EvictionReason::InClusterQueue, borrowing)) {
        return true;
    }
    search.put_all_back();
    false
}

/// Removes one more, and says whether that was enough.
fn suffices(
    search: &mut Search,
    id: HolderId,
    reason: EvictionReason,
    borrowing: Borrowing,
) -> bool {
    search.remove(id, reason);
    let fits = search.fits(borrowing);
    if fits {
        search.put_back_spare(borrowing);
    }
    fits
}

fn reason_to_evict(search: &Search, id: HolderId, outsider: &Outsider) -> EvictionReason {
    let policy = search.preemptor.queue.spec.preemption.borrow_within_cohort;
    match !outsider.is_entitled
        && policy
            .allows(search.preemptor.reservation.priority, search.holders[id].reservation.priority)
    {
        true => EvictionReason::InCohortReclaimWhileBorrowing,
        false => EvictionReason::InCohortReclamation,
    }
}

fn is_still_borrowing(search: &Search, outsider: &Outsider) -> bool {
    let mut below_common =
        search.ledger.tree.path(outsider.queue).take_while(|node| *node != outsider.common);
    below_common.all(|node| search.borrows_contested(node))
}

/// With `wants_all` false, only those that the preemptor is entitled to evict.
fn outsiders(search: &Search, wants_all: bool) -> Vec<Outsider> {
    let (ledger, queue) = (&*search.ledger, search.preemptor.queue);
    let mut found = Vec::new();
    if queue.spec.preemption.reclaim_within_cohort == Reclaim::Never {
        return found;
    }
    let (mut request, mut is_entitled): (Vec<Charge>, _) = (search.preemptor.charges.into(), false);
    for (own_side, common) in ledger.tree.path(queue.node).tuple_windows() {
        is_entitled |= request.iter().all(|charge| ledger.holds(*charge));
        request = request.iter().filter_map(|charge| ledger.passed_up(*charge)).collect();
        if is_entitled || wants_all {
            for (_, branch) in
                search.borrowers.under(common).filter(|(_, branch)| *branch != own_side)
            {
                descend(search, branch, &mut |queue| {
                    found.push(Outsider { queue, common, is_entitled })
                });
            }
        }
    }
    found
}

/// Visits the queues with candidates, along paths that borrow a contested pair all the way down.
fn descend(search: &Search, node: NodeId, visit: &mut impl FnMut(NodeId)) {
    if !search.borrows_contested(node) {
        return;
    }
    if search.candidates(node).next().is_some() {
        visit(node);
    }
    search.borrowers.under(node).for_each(|(_, child)| descend(search, child, visit));
}
