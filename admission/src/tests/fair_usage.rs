//! Admission fair sharing. The first letter of each workload's name is its LocalQueue.

use berth_model::admission::{
    Decision,
    usage::{UsagePolicy, UsageSample},
};
use chrono::TimeDelta;
use itertools::Itertools;

use super::{random::Dice, world::*};

const LOCAL_QUEUES: [&str; 3] = ["a", "b", "c"];

/// A LocalQueue's weight, and the cores that it has used on average.
type Share = (u32, u32);

fn by_usage(more: Value) -> Value {
    merged(json!({"admissionScope": {"admissionMode": "UsageBasedAdmissionFairSharing"}}), more)
}

fn configuration(more: Value) -> Value {
    merged(json!({"apiVersion": "config.kueue.x-k8s.io/v1beta2", "kind": "Configuration"}), more)
}

/// The half-life is one sampling interval, so the past and the present count the same.
fn world(queue: Value, shares: &[Share], running: &[Value], pending: &[Value]) -> World {
    let mut world = World::new(&scenario(&[queue], running, pending));
    let local_queues = LOCAL_QUEUES.iter().zip(shares).map(|(name, (weight, _))| {
        let local = document(
            "LocalQueue",
            name,
            json!({"clusterQueue": "q", "fairSharing": {"weight": weight}}),
        );
        merged(local, json!({"metadata": {"name": name, "namespace": "team"}}))
    });
    let settings =
        json!({"admissionFairSharing": {"usageHalfLifeTime": "1m", "usageSamplingInterval": "1m"}});
    world.apply(&local_queues.chain([configuration(settings)]).collect_vec());
    for each in &mut world.simulation.reservations {
        each.scheduling.queue = Some(each.deployment[..1].to_owned().try_into().unwrap());
    }
    let inputs = &mut world.simulation.inputs;
    for (key, (_, used)) in UsagePolicy::of(&inputs.config).local_queues().zip(shares) {
        let average = serde_json::from_value(json!({"cpu": used})).unwrap();
        inputs.usage.averages.insert(key.clone(), average);
    }
    world
}

fn cores(names: &str) -> Vec<Value> {
    names.split_whitespace().map(|name| work(name, "q", 1, 0)).collect()
}

/// Runs a pass, and returns whom it admits, in order.
fn admitted(world: &mut World) -> String {
    let decisions = world.step().into_iter().filter(|(_, it)| matches!(it, Decision::Admit(_)));
    decisions.map(|(id, _)| world.by_id(id).deployment.clone()).join(" ")
}

#[test]
fn the_local_queue_that_has_used_least_goes_first() {
    let cases: [(&str, [Share; 2], &str, &str); 6] = [
        ("each admission counts at once", [(1, 0), (1, 0)], "", "a1 b1 a2 b2 a3 b3"),
        ("past usage counts", [(1, 2), (1, 0)], "", "b1 b2 a1 b3 a2 a3"),
        ("present usage counts", [(1, 0), (1, 0)], "a8 a9", "b1 b2 a1 b3 a2 a3"),
        ("a weight divides usage", [(1, 2), (4, 4)], "", "b1 b2 b3 a1 a2 a3"),
        ("a weight of zero goes last", [(0, 0), (1, 99)], "", "b1 b2 b3 a1 a2 a3"),
        ("age decides between weights of zero", [(0, 9), (0, 0)], "", "a1 a2 a3 b1 b2 b3"),
    ];
    for (case, shares, running, expected) in cases {
        let queue = queue("q", 9, by_usage(json!({})));
        let mut world = world(queue, &shares, &cores(running), &cores("a1 a2 a3 b1 b2 b3"));
        assert_eq!(admitted(&mut world), expected, "{case}");
    }
}

#[test]
fn priority_decides_within_a_local_queue_and_between_equal_ones() {
    let pending = [work("a1", "q", 1, 0), work("b1", "q", 1, 0), work("b2", "q", 1, 5)];
    for (used, expected) in [(0, "b2 a1 b1"), (9, "a1 b2 b1")] {
        let mut world =
            world(queue("q", 9, by_usage(json!({}))), &[(1, 0), (1, used)], &[], &pending);
        assert_eq!(admitted(&mut world), expected);
    }
}

#[test]
fn usage_changes_nothing_where_it_is_switched_off_or_weighs_nothing() {
    let cases = [
        (by_usage(json!({})), json!({}), "b1"),
        (json!({}), json!({}), "a1"),
        (by_usage(json!({})), json!({"featureGates": {"AdmissionFairSharing": false}}), "a1"),
        (
            by_usage(json!({})),
            json!({"admissionFairSharing": {"resourceWeights": {"cpu": 0}}}),
            "a1",
        ),
        (by_usage(json!({})), json!({"admissionFairSharing": {"usageHalfLifeTime": "0s"}}), "a1"),
    ];
    for (spec, settings, expected) in cases {
        let mut world =
            world(queue("q", 1, by_usage(json!({}))), &[(1, 5), (1, 0)], &[], &cores("a1 b1"));
        world.apply(&[queue("q", 1, spec), configuration(settings.clone())]);
        assert_eq!(admitted(&mut world), expected, "{settings}");
    }
}

#[test]
fn a_strict_queue_is_blocked_by_the_head_of_the_least_used_local_queue() {
    let strict = queue("q", 2, by_usage(json!({"queueingStrategy": "StrictFIFO"})));
    let pending = [work("a1", "q", 1, 0), work("b1", "q", 2, 0)];
    let mut world = world(strict, &[(1, 5), (1, 0)], &cores("a9"), &pending);
    assert_eq!(world.pass(), "?a1:BehindEarlierWorkload ?b1:InsufficientQuota");
}

#[test]
fn a_later_waiter_of_higher_priority_still_preempts() {
    let queue = queue("q", 1, by_usage(preempts("LowerPriority", "Never")));
    let pending = [work("a1", "q", 1, 5), work("b1", "q", 1, 0)];
    let mut world = world(queue, &[(1, 5), (1, 0)], &cores("a9"), &pending);
    assert_eq!(world.pass(), "-a9:InClusterQueue ?a1:WaitingForVictims ?b1:InsufficientQuota");
}

#[test]
fn naming_the_cluster_queue_does_not_escape_a_local_queues_usage() {
    let mut world =
        world(queue("q", 1, by_usage(json!({}))), &[(1, 5), (1, 1)], &[], &cores("a1 b1"));
    let config = &mut world.simulation.inputs.config;
    let others = config.iter().filter(|(key, _)| key.organization.is_none() || key.name != "q");
    *config = others.map(|(key, spec)| (key.clone(), spec.clone())).collect();
    world.get("a1").scheduling.queue = Some("q".to_owned().try_into().unwrap());
    assert_eq!(admitted(&mut world), "b1");
}

#[test]
fn a_sample_halves_with_each_half_life_and_starts_over_when_the_configuration_changes() {
    let mut world = world(queue("q", 1, by_usage(json!({}))), &[(1, 8)], &[], &[]);
    let (start, minutes) = (world.simulation.now, TimeDelta::minutes);
    let policy = UsagePolicy::of(&world.simulation.inputs.config);
    let (mut last, _) = policy.begin_sample(UsageSample::default(), start);
    last.averages.extend(world.simulation.inputs.usage.averages.clone());
    let next = |policy: &UsagePolicy, after| {
        let (sample, since) = policy.begin_sample(last.clone(), start + minutes(after));
        (
            sample.averages.values().flat_map(|used| used.values()).sum::<f64>(),
            (since - start).num_minutes(),
        )
    };
    assert_eq!(
        [1, 3, 11, -1].map(|after| next(&policy, after)),
        [(4.0, 0), (1.0, 0), (0.0, 1), (0.0, -11)]
    );
    world.apply(&[configuration(json!({"admissionFairSharing": {"usageHalfLifeTime": "2m"}}))]);
    assert_eq!(next(&UsagePolicy::of(&world.simulation.inputs.config), 1), (0.0, -19));
}

/// Admits one workload at a time, without the code under test. Weights are powers of two, so that its
/// floats are exact.
fn expected_order(
    mut free: u32,
    mut shares: [Share; 3],
    mut waiting: Vec<(String, usize, u32, i32)>,
) -> String {
    let mut order = Vec::new();
    while let Some(next) = waiting.iter().position_min_by_key(|(_, local, _, priority)| {
        let (weight, used) = shares[*local];
        ((4 * used).checked_div(weight).unwrap_or(u32::MAX), -priority)
    }) {
        let (name, local, cpu, _) = waiting.remove(next);
        if let Some(left) = free.checked_sub(cpu) {
            (free, shares[local].1) = (left, shares[local].1 + cpu);
            order.push(name);
        }
    }
    order.join(" ")
}

#[test]
fn a_pass_admits_what_taking_one_workload_at_a_time_would_in_any_order_of_the_snapshot() {
    let mut unlike_fifo = 0;
    for seed in 0..300 {
        let mut dice = Dice::new(seed);
        let shares = [(); 3].map(|()| ([0, 1, 2, 4][dice.up_to(3) as usize], dice.up_to(6)));
        let waiter = |index| {
            let local = dice.up_to(2) as usize;
            (
                format!("{}{index}", LOCAL_QUEUES[local]),
                local,
                1 + dice.up_to(3),
                dice.up_to(2) as i32,
            )
        };
        let waiting = (0..12).map(waiter).collect_vec();
        let pending =
            waiting.iter().map(|(name, _, cpu, priority)| work(name, "q", *cpu, *priority));
        let quota = 4 + dice.up_to(20);
        let mut world =
            world(queue("q", quota, by_usage(json!({}))), &shares, &[], &pending.collect_vec());
        world.simulation.reservations.rotate_left(dice.up_to(11) as usize);
        let expected = expected_order(quota, shares, waiting.clone());
        assert_eq!(admitted(&mut world), expected, "seed {seed}");
        unlike_fifo += usize::from(expected != expected_order(quota, [(0, 0); 3], waiting));
    }
    assert!(unlike_fifo > 200, "{unlike_fifo}");
}

#[test]
fn every_waiter_is_answered_once_and_evictions_end() {
    let mut evictions = 0;
    for seed in 0..200 {
        let mut dice = Dice::new(seed);
        let shares = [(); 3].map(|()| (dice.up_to(3), dice.up_to(6)));
        let mut workload = |index| {
            let name = format!("{}{index}", LOCAL_QUEUES[dice.up_to(2) as usize]);
            work(&name, "q", 1 + dice.up_to(2), dice.up_to(3) as i32)
        };
        let pending = (0..10).map(&mut workload).collect_vec();
        let queue = queue("q", 6, by_usage(preempts("LowerOrNewerEqualPriority", "Never")));
        let mut world = world(queue, &shares, &[], &pending);
        let answered = world.step().into_iter().map(|(id, _)| id).collect_vec();
        assert!(answered.len() == 10 && answered.iter().all_unique(), "seed {seed}");
        let mut is_quiet = || {
            world.end_pods();
            world.step().iter().all(|(_, decision)| matches!(decision, Decision::Wait(_)))
        };
        assert!((0..100).any(|_| is_quiet() && is_quiet()), "seed {seed}");
        evictions += world.evictions;
    }
    assert!(evictions > 100, "{evictions}");
}
