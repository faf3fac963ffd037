//! Where Berth goes further than Kueue.

use berth_model::admission::QuotaState;
use chrono::{DateTime, TimeDelta};

use super::world::*;
use crate::{preemption::PreemptionMethod, schedule, schedule_by};

#[test]
fn one_pass_admits_all_that_fits_however_deep_it_stands() {
    let large = (0..1_000).map(|index| work(&format!("large{index}"), "q", 9, 1));
    let pending: Vec<_> =
        large.chain((0..50).map(|index| work(&format!("small{index}"), "q", 1, 0))).collect();
    let report =
        World::new(&scenario(&[queue("q", 17, json!({}))], &[], &pending)).simulation.run();
    assert_eq!((report.admit.len(), report.wait.len()), (1 + 8, 999 + 42));
}

#[test]
fn what_a_preemptor_frees_goes_to_nobody_else() {
    let config = [queue("owner", 4, preempts("Never", "Any")), queue("guest", 0, json!({}))];
    let running = [work("first", "guest", 2, 0), work("second", "guest", 2, 0)];
    let mut world = World::new(&scenario(
        &config,
        &running,
        &[work("new", "owner", 4, 0), work("urgent", "owner", 2, 9)],
    ));
    let urgent = world.simulation.reservations.pop().unwrap();
    assert_eq!(
        world.pass(),
        "-first:InCohortReclamation -second:InCohortReclamation ?new:WaitingForVictims"
    );

    world.simulation.reservations.push(urgent);
    world.get("first").quota_state = QuotaState::NEW;
    assert_eq!(world.pass(), "?first:InsufficientQuota ?urgent:InsufficientQuota");
    world.end_pods();
    assert_eq!(
        world.pass(),
        "+new:x ?first:InsufficientQuota ?second:InsufficientQuota ?urgent:InsufficientQuota"
    );
}

#[test]
fn quota_on_its_way_back_stays_charged_and_costs_no_further_victim() {
    let running = [work("ending", "q", 4, 5), work("low", "q", 4, 0)];
    let mut world = World::new(&scenario(
        &[queue("q", 8, preempts("LowerPriority", "Never"))],
        &running,
        &[work("new", "q", 4, 9)],
    ));
    world.stop("ending");
    assert_eq!(world.pass(), "?new:WaitingForRelease");
    world.remove("ending");
    assert_eq!(world.pass(), "+new:x");
}

#[test]
fn two_preemptors_share_one_large_victim() {
    let pending = [work("one", "q", 2, 9), work("two", "q", 2, 9)];
    let scenario = scenario(
        &[queue("q", 8, preempts("LowerPriority", "Never"))],
        &[work("kept", "q", 4, 1), work("old", "q", 4, 0)],
        &pending,
    );
    assert_eq!(
        outcome(&scenario),
        "-old:InClusterQueue ?one:WaitingForVictims ?two:WaitingForRelease"
    );
}

#[test]
fn a_claim_that_quota_no_longer_covers_is_given_up() {
    let with_quota = |quota: u32| {
        scenario(
            &[queue("q", quota, preempts("LowerPriority", "Never"))],
            &[work("old", "q", 4, 0)],
            &[work("new", "q", 4, 9)],
        )
    };
    let mut world = World::new(&with_quota(4));
    world.pass();
    world.simulation.inputs = World::new(&with_quota(3)).simulation.inputs;
    world.remove("old");
    assert_eq!(world.pass(), "?new:ExceedsMaximumQuota");
}

#[test]
fn victims_that_are_fair_only_without_a_restored_one_are_spared() {
    let config = [
        cohort("all", 10, json!({})),
        queue("a", 0, preempts("LowerPriority", "Any")),
        queue("b", 0, json!({})),
    ];
    // With `new`, a has 7 to b's 6, so it gives up `small` first. That leaves it 5, less than b's 6, so
    // `large` goes too. Then `small` is spare, and with it back a has 7 again.
    let running = [work("kept", "a", 1, 9), work("small", "a", 2, 0), work("large", "b", 6, 0)];
    let simulation =
        World::new(&sharing_fairly(scenario(&config, &running, &[work("new", "a", 4, 5)])))
            .simulation;
    let PreemptionMethod::Fair { strategies, .. } = PreemptionMethod::of(&simulation.inputs.config)
    else {
        panic!("not fair")
    };
    let unchecked = simulation.with_snapshot(|snapshot| {
        schedule_by(PreemptionMethod::Fair { strategies, rechecks_fairness: false }, snapshot)
    });
    assert_eq!(json!(simulation.report(unchecked).evict), json!({"large": "InCohortFairSharing"}));
    assert!(simulation.run().evict.is_empty());
}

#[test]
fn an_overdue_head_blocks_only_the_flavors_that_it_could_use() {
    let at = |strategy, now: u32| {
        let policy = json!({"queueingStrategy": strategy, "maxOvertakeSeconds": 60});
        let config = [queue_on("q", &[("x", 10.into()), ("y", 2.into())], policy)];
        let pending = [work("large", "q", 8, 0), work("one", "q", 2, 0), work("two", "q", 2, 0)];
        World::new(&merged(
            scenario(&config, &[work("old", "q", 4, 0)], &pending),
            json!({"now": now}),
        ))
    };
    assert_eq!(at("BestEffortFIFO", 60).pass(), "+one:x +two:x ?large:InsufficientQuota");
    assert_eq!(
        at("StrictFIFO", 60).pass(),
        "?large:InsufficientQuota ?one:BehindEarlierWorkload ?two:BehindEarlierWorkload"
    );
    for strategy in ["BestEffortFIFO", "StrictFIFO"] {
        assert_eq!(
            at(strategy, 61).pass(),
            "+one:y ?large:InsufficientQuota ?two:BehindEarlierWorkload"
        );
    }
    assert_eq!(
        at("StrictFIFO", 60).simulation.with_snapshot(schedule).next_due,
        DateTime::from_timestamp(61, 0)
    );
}

#[test]
fn a_constraint_skips_the_flavors_that_need_the_forbidden_step() {
    let cases = [
        (["x", "y"], json!({}), "+new:y"),
        (["x", "y"], json!({"cannotBorrow": true}), "-old:InClusterQueue ?new:WaitingForVictims"),
        (["y", "z"], json!({"cannotBorrow": true}), "+new:z"),
        (["x", "y"], json!({"cannotPreempt": true}), "+new:y"),
        (
            ["x", "y"],
            json!({"cannotBorrow": true, "cannotPreempt": true}),
            "?new:RequiresBorrowing",
        ),
    ];
    let asking = |flavors: [&str; 2], constraints: &Value| {
        let quotas = flavors.map(|flavor| (flavor, json!(if flavor == "y" { 0 } else { 4 })));
        let config = [
            queue_on("q", &quotas, preempts("LowerPriority", "Never")),
            queue_on("lender", &[("y", 4.into())], json!({})),
        ];
        World::new(&scenario(
            &config,
            &[work("old", "q", 4, 0)],
            &[merged(work("new", "q", 4, 5), constraints.clone())],
        ))
    };
    for (flavors, constraints, expected) in &cases {
        assert_eq!(asking(*flavors, constraints).pass(), *expected, "{flavors:?} {constraints}");
    }
    assert_eq!(
        asking(["x", "y"], &cases[4].1).reasons("new"),
        [
            "RequiresBorrowing: The workload needs 4 CPU on the flavor y and has cannotBorrow; the queue q owns 0 and uses 0.",
            "RequiresPreemption: The workload needs 4 CPU on the flavor x, where 0 is free, and has cannotPreempt; the queue q owns 4 and uses 4.",
        ]
    );
}

#[test]
fn a_constraint_gives_no_protection() {
    let meek = merged(work("old", "q", 4, 0), json!({"cannotBorrow": true, "cannotPreempt": true}));
    let scenario = scenario(
        &[queue("q", 4, preempts("LowerPriority", "Never"))],
        &[meek],
        &[work("new", "q", 4, 1)],
    );
    assert_eq!(outcome(&scenario), "-old:InClusterQueue ?new:WaitingForVictims");
}

#[test]
fn a_queue_caps_its_workloads_and_counts_those_that_are_ending() {
    let pending = [work("one", "q", 1, 0), work("two", "q", 1, 0)];
    let mut world = World::new(&scenario(
        &[queue("q", 9, json!({"maxConcurrentWorkloads": 2}))],
        &[work("old", "q", 1, 0)],
        &pending,
    ));
    world.stop("old");
    assert_eq!(world.pass(), "+one:x ?two:QueueFull");
    world.remove("old");
    assert_eq!(world.pass(), "+two:x");
}

#[test]
fn one_that_backs_off_blocks_nobody_and_is_looked_at_in_time() {
    let config = [queue("q", 1, json!({"queueingStrategy": "StrictFIFO"}))];
    let mut world =
        World::new(&scenario(&config, &[], &[work("late", "q", 1, 0), work("new", "q", 1, 0)]));
    let not_before = Some(world.simulation.now + TimeDelta::minutes(1));
    world.get("late").quota_state = QuotaState::Pending { not_before, is_retry: false };
    assert_eq!(world.simulation.with_snapshot(schedule).next_due, not_before);
    assert_eq!(world.pass(), "+new:x ?late:BackingOff");
}

#[test]
fn a_retry_goes_on_where_the_first_try_got_nowhere() {
    let owning = |flavors: &[(&str, u32, u32)]| {
        let quotas = |cpu, memory| json!([{"name": "cpu", "nominalQuota": cpu}, {"name": "memory", "nominalQuota": memory}]);
        let flavors: Vec<_> = flavors
            .iter()
            .map(|(name, cpu, memory)| json!({"name": name, "resources": quotas(cpu, memory)}))
            .collect();
        json!({"resourceGroups": [{"coveredResources": ["cpu", "memory"], "flavors": flavors}]})
    };
    let policy = merged(
        preempts("Never", "Any"),
        json!({"flavorFungibility": {"whenCanPreempt": "MayStopSearch"}}),
    );
    let config = [
        queue("q", 0, merged(owning(&[("x", 4, 0), ("y", 4, 4)]), policy)),
        queue("other", 0, owning(&[("x", 0, 4)])),
    ];
    // On x it could reclaim the CPU alone, but not while it borrows memory.
    let new = merged(work("new", "q", 0, 0), json!({"requests": {"cpu": 4, "memory": 4}}));
    let mut world = World::new(&scenario(&config, &[work("old", "other", 4, 0)], &[new]));
    assert_eq!([world.pass(), world.pass()], ["?new:InsufficientQuota", "+new:y"]);
}

#[test]
fn the_largest_quantities_neither_overflow_nor_round() {
    // One more would mean "unlimited".
    let most = (1u64 << 53) - 1;
    let weighing = |weight: Value| {
        merged(preempts("Never", "Any"), json!({"fairSharing": {"weight": weight}}))
    };
    let config = [
        queue("owner", most, json!({})),
        queue("a", 0, weighing(json!("1e9"))),
        queue("b", 0, weighing(json!("1e9"))),
    ];
    let asking = |name, queue, cpu: u64, count: u32| {
        merged(work(name, queue, 0, 0), json!({"requests": {"cpu": cpu}, "count": count}))
    };
    let pending = [
        asking("huge", "a", most, 1_000_000),
        asking("more", "a", most / 2 + 2, 1),
        asking("less", "b", most / 2 + 1, 1),
    ];
    assert_eq!(
        outcome(&sharing_fairly(scenario(&config, &[], &pending))),
        "+less:x ?huge:ExceedsMaximumQuota ?more:InsufficientQuota"
    );
}

#[test]
fn a_victim_spares_its_displacer_only_while_demand_is_the_same() {
    let config = [queue("q", 4, preempts("LowerPriority", "Never"))];
    let mut world =
        World::new(&scenario(&config, &[work("old", "q", 4, 0)], &[work("new", "q", 4, 5)]));
    world.pass();
    world.end_pods();
    assert_eq!(world.pass(), "+new:x ?old:InsufficientQuota");
    assert_eq!(world.get("old").displacers.workloads.len(), 1);
    world.get("old").priority = 9;
    assert_eq!(world.pass(), "-new:InClusterQueue ?old:WaitingForVictims");
}

#[test]
fn an_overdue_head_blocks_only_the_groups_where_it_is_short_and_none_if_it_can_never_fit() {
    let asking = |name, gpus: u32| {
        merged(
            work(name, "q", 0, 0),
            json!({"requests": {"cpu": 1, "a.b/gpu": gpus}, "flavor": "y"}),
        )
    };
    let under = |head_wants, cap: u32| {
        let groups = [group("cpu", &[("x", 8)]), group("a.b/gpu", &[("y", 2)])];
        let config = [queue(
            "q",
            0,
            json!({"resourceGroups": groups, "maxOvertakeSeconds": 0, "maxConcurrentWorkloads": cap}),
        )];
        outcome(&scenario(
            &config,
            &[asking("old", 1)],
            &[asking("head", head_wants), asking("plain", 0), asking("small", 1)],
        ))
    };
    assert_eq!(under(2, 9), "+plain:x ?head:InsufficientQuota ?small:BehindEarlierWorkload");
    assert_eq!(under(5, 9), "+plain:x +small:y ?head:ExceedsMaximumQuota");
    assert_eq!(under(5, 1), "?head:ExceedsMaximumQuota ?plain:QueueFull ?small:QueueFull");
}

#[test]
fn nobody_is_preempted_before_the_queues_minimum_runtime() {
    let at = |now: u32| {
        let policy = merged(preempts("LowerPriority", "Any"), json!({"minRuntimeSeconds": 60}));
        let scenario = scenario(
            &[queue("q", 1, policy)],
            &[work("low", "q", 1, 0)],
            &[work("high", "q", 1, 1)],
        );
        World::new(&merged(scenario, json!({"now": now})))
    };
    assert_eq!(at(59).pass(), "?high:VictimsProtected");
    assert_eq!(at(59).simulation.with_snapshot(schedule).next_due, Some(at(60).simulation.now));
    assert_eq!(at(60).pass(), "-low:InClusterQueue ?high:WaitingForVictims");
}
