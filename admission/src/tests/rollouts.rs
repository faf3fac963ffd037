//! Workloads with several reservations or several sizes, and organizations with and without queues.

use berth_model::{
    admission::{AdmissionSettings, Assignment, Decision, QuotaState},
    primitives::id::RawId,
};

use super::world::*;
use crate::{Snapshot, schedule};

/// `old` runs, and `new` is the next proton of the same workload.
fn rollout(queue: Value, others_pending: &[Value]) -> World {
    let pending = [others_pending, &[work("new", "q", 4, 5)]].concat();
    let mut world = World::new(&scenario(&[queue], &[work("old", "q", 4, 0)], &pending));
    world.get("new").workload = world.get("old").workload;
    world
}

#[test]
fn a_workload_never_preempts_itself() {
    assert_eq!(
        rollout(queue("q", 4, preempts("LowerPriority", "Any")), &[]).pass(),
        "?new:InsufficientQuota"
    );
}

#[test]
fn a_candidate_takes_no_second_place_under_the_cap() {
    assert_eq!(rollout(queue("q", 8, json!({"maxConcurrentWorkloads": 1})), &[]).pass(), "+new:x");
}

#[test]
fn recreating_ends_the_old_pods_first_and_keeps_their_quota_even_in_a_blocked_queue() {
    for (quota, rival_wants) in [(4, 4), (9, 9)] {
        let strict = queue("q", quota, json!({"queueingStrategy": "StrictFIFO"}));
        let mut world = rollout(strict, &[work("rival", "q", rival_wants, 9)]);
        world.get("new").recreates = true;
        assert_eq!(world.pass(), "?new:WaitingForRelease ?rival:InsufficientQuota");
        assert_eq!(world.pass(), "?rival:InsufficientQuota");
        assert!(matches!(world.get("old").quota_state, QuotaState::Releasing(_)));
        world.remove("old");
        assert_eq!(world.pass(), "+new:x ?rival:InsufficientQuota");
    }
}

#[test]
fn recreating_for_more_waits_its_turn_with_the_old_pods_running() {
    for (pods, expected) in [(2, "?new:BehindEarlierWorkload"), (3, "?new:ExceedsMaximumQuota")] {
        let strict = queue("q", 9, json!({"queueingStrategy": "StrictFIFO"}));
        let mut world = rollout(strict, &[work("rival", "q", 9, 9)]);
        (world.get("new").recreates, world.get("new").count) = (true, pods);
        assert_eq!(world.pass(), format!("{expected} ?rival:InsufficientQuota"));
        assert!(matches!(world.get("old").quota_state, QuotaState::Admitted { .. }));
    }
}

#[test]
fn a_rollout_does_not_settle_for_fewer_replicas_than_run() {
    for (quota, expected) in [(12, "?new:InsufficientQuota"), (16, "+new:x×2")] {
        let mut world = rollout(queue("q", quota, json!({})), &[]);
        (world.get("old").count, world.get("new").count) = (2, 3);
        world.get("new").scheduling.min_replica_count = Some(1);
        assert_eq!(world.pass(), expected);
    }
}

#[test]
fn added_replicas_wait_if_the_queue_has_dropped_their_flavor() {
    let mut world = rollout(queue_on("q", &[("y", 9.into())], json!({})), &[]);
    world.get("new").deployment = "old".into();
    assert_eq!(
        world.reasons("old"),
        [
            "FlavorMismatch: The workload's other replicas are on the flavor x, so new replicas must use it too."
        ]
    );
}

#[test]
fn added_replicas_take_the_flavor_of_the_others_or_wait() {
    for (on_x, added, is_admitted) in [(8, 1, true), (4, 1, false), (1, 0, true)] {
        let mut world =
            rollout(queue_on("q", &[("y", 9.into()), ("x", on_x.into())], json!({})), &[]);
        let QuotaState::Admitted { assignment, .. } = world.get("old").quota_state.clone() else {
            panic!("not admitted")
        };
        world.get("new").count = added;
        world.get("new").deployment = "old".into();
        match world.step().as_slice() {
            [(_, Decision::Admit(grant))] => assert!(is_admitted && grant.assignment == assignment),
            [(_, Decision::Wait(_))] => assert!(!is_admitted),
            other => panic!("{other:?}"),
        }
    }
}

#[test]
fn sizes_are_tried_in_order_and_one_that_is_free_beats_one_that_evicts() {
    for (quota, within, expected) in [
        (8, "Never", Some(0)),
        (6, "Never", Some(1)),
        (6, "LowerPriority", Some(1)),
        (4, "Never", None),
    ] {
        let pending = [work("new", "q", 4, 5), work("smaller", "q", 2, 5)];
        let mut world = World::new(&scenario(
            &[queue("q", quota, preempts(within, "Never"))],
            &[work("old", "q", 4, 0)],
            &pending,
        ));
        let smaller = world.simulation.reservations.pop().unwrap();
        world.get("new").sizes = [world.get("new").sizes.clone(), smaller.sizes].concat().into();
        let size = match world.step().remove(0).1 {
            Decision::Admit(grant) => Some(grant.assignment.size),
            _ => None,
        };
        assert_eq!(size, expected, "{quota} {within}");
    }
}

#[test]
fn what_ran_without_a_queue_is_charged_to_it_and_not_evicted() {
    let mut world = World::new(&scenario(
        &[queue_on("q", &[("y", 1.into()), ("x", 2.into())], json!({}))],
        &[],
        &[work("old", "q", 2, 0), work("huge", "q", 9, 0), work("new", "q", 1, 0)],
    ));
    for name in ["old", "huge"] {
        world.get(name).quota_state =
            QuotaState::Admitted { assignment: Assignment::default(), since: world.simulation.now };
    }
    assert_eq!(world.pass(), "?new:InsufficientQuota");
    let flavors = ["old", "huge"].map(|name| match &world.get(name).quota_state {
        QuotaState::Admitted { assignment, .. } => {
            assignment.flavors.main_flavor().unwrap().to_string()
        }
        other => panic!("{other:?}"),
    });
    assert_eq!(flavors, ["x", "y"]);
}

#[test]
fn only_an_organization_without_any_queue_runs_free_of_quota() {
    let answer = |is_stranger: bool, named: Option<&str>, requires_queue| {
        let mut world =
            World::new(&scenario(&[queue("q", 1, json!({}))], &[], &[work("new", "q", 9, 0)]));
        world.get("new").scheduling.queue = named.map(|name| name.to_owned().try_into().unwrap());
        if is_stranger {
            world.get("new").organization = RawId::new(1, 1).into();
        }
        let settings = AdmissionSettings { requires_queue, ..AdmissionSettings::default() };
        let outcome = world
            .simulation
            .with_snapshot(|snapshot| schedule(&Snapshot { settings, ..*snapshot }));
        world
            .simulation
            .report(outcome)
            .wait
            .remove("new")
            .map(|reasons| reasons[0].code.to_string())
    };
    assert_eq!(answer(true, None, false), None);
    for refused in
        [answer(true, None, true), answer(true, Some("q"), false), answer(false, None, false)]
    {
        assert_eq!(refused.as_deref(), Some("NoQueue"));
    }
}

#[test]
fn a_candidate_that_can_grow_starts_in_what_is_spare_unless_it_could_never_be_whole() {
    for (quota, pods, expected) in
        [(10, 2, "+new:x"), (12, 2, "+new:x×2"), (10, 3, "?new:ExceedsMaximumQuota")]
    {
        let mut world = rollout(queue("q", quota, json!({})), &[]);
        (world.get("new").count, world.get("new").grows_to) = (pods, Some(pods));
        assert_eq!(world.pass(), expected);
    }
}
