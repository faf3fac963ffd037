//! The flavors `x`, `y` and `z` are in the clusters `a`, `b` and `c`.

use berth_model::{
    admission::{ClusterState, budget::Budget},
    cluster::ClusterMode,
    primitives::id::RawId,
};
use itertools::Itertools;

use super::world::*;

fn spread(queues: &[Value], running: &[Value], pending: &[Value]) -> World {
    let clusters = [flavor_in("x", "a"), flavor_in("y", "b"), flavor_in("z", "c")].concat();
    World::new(&scenario(&[&clusters, queues].concat(), running, pending))
}

/// `a` fits, `b` would need borrowing, and `c` preemption.
fn example(order: &[&str], policy: Value, constraints: Value) -> World {
    let quotas = order
        .iter()
        .map(|flavor| (*flavor, json!(if *flavor == "y" { 0 } else { 2 })))
        .collect_vec();
    let team = queue_on(
        "team",
        &quotas,
        merged(preempts("LowerPriority", "Never"), json!({"flavorFungibility": policy})),
    );
    let victim = merged(work("low", "team", 2, 0), json!({"flavor": "z"}));
    spread(
        &[team, queue_on("lender", &[("y", json!(2))], json!({}))],
        &[victim],
        &[merged(work("new", "team", 2, 9), constraints)],
    )
}

fn plain_example() -> World {
    example(&["x", "y", "z"], json!({}), json!({}))
}

fn cut_off(world: &mut World, cluster: &str) {
    world.cluster(cluster).state = Some(ClusterState::Unavailable { cause: "no route".into() });
}

#[test]
fn a_fit_wins_in_any_order_and_the_queues_preference_decides_among_the_rest() {
    let eager = json!({"whenCanBorrow": "TryNextFlavor", "whenCanPreempt": "TryNextFlavor", "preference": "PreemptionOverBorrowing"});
    let hasty = json!({"whenCanBorrow": "MayStopSearch", "whenCanPreempt": "MayStopSearch"});
    let cases = [
        (json!({}), "+new:y"),
        (hasty, "+new:y"),
        (eager, "-low:InClusterQueue ?new:WaitingForVictims"),
    ];
    for (order, (policy, without_a)) in
        ["x", "y", "z"].into_iter().permutations(3).cartesian_product(cases)
    {
        assert_eq!(
            example(&order, policy.clone(), json!({})).pass(),
            "+new:x",
            "{order:?} {policy}"
        );
        let mut world = example(&order, policy.clone(), json!({}));
        cut_off(&mut world, "a");
        assert_eq!(world.pass(), without_a, "{order:?} {policy}");
    }
}

#[test]
fn one_that_waits_gives_a_reason_for_each_cluster() {
    let mut world =
        example(&["z", "y", "x"], json!({}), json!({"cannotBorrow": true, "cannotPreempt": true}));
    cut_off(&mut world, "a");
    assert_eq!(
        world.reasons("new"),
        [
            "ClusterUnavailable: The cluster a cannot be reached: no route",
            "RequiresBorrowing: Cluster b: The workload needs 2 CPU on the flavor y and has cannotBorrow; the queue team owns 0 and uses 0.",
            "RequiresPreemption: Cluster c: The workload needs 2 CPU on the flavor z, where 0 is free, and has cannotPreempt; the queue team owns 2 and uses 2.",
        ]
    );
}

#[test]
fn ties_go_to_the_queues_order_of_flavors() {
    for (first, second) in [("x", "y"), ("y", "x")] {
        let team = queue_on("team", &[(first, json!(1)), (second, json!(1))], json!({}));
        let mut world =
            spread(&[team], &[], &[work("one", "team", 1, 0), work("two", "team", 1, 0)]);
        assert_eq!(world.pass(), format!("+one:{first} +two:{second}"));
    }
}

#[test]
fn a_pod_takes_all_its_flavors_in_one_cluster() {
    let groups = json!({"resourceGroups": [group("cpu", &[("x", 9), ("y", 9)]), group("a.b/gpu", &[("gpu", 1)])]});
    let [_, gpu] = flavor_in("gpu", "b");
    let pod = merged(work("new", "team", 1, 0), json!({"requests": {"cpu": 1, "a.b/gpu": 1}}));
    let report =
        spread(&[gpu, document("ClusterQueue", "team", groups)], &[], &[pod]).simulation.run();
    assert_eq!(
        json!(report.admit["new"]),
        json!({"flavor": "gpu", "count": 1, "cluster": "b", "flavors": {"cpu": "y", "a.b/gpu": "gpu"}})
    );
}

#[test]
fn a_cluster_is_passed_over_when_it_is_closed_and_waited_for_when_it_is_unknown() {
    type Change = fn(&mut World);
    let small = |world: &mut World| {
        let nodes = json!([{"name": "small", "allocatable": {"cpu": 1}, "labels": {}, "taints": [], "condition": "ready"}]);
        world.cluster("a").state = Some(ClusterState::Available {
            nodes: serde_json::from_value(nodes).unwrap(),
            autoscaler: None,
        });
    };
    let uncounted = |world: &mut World| {
        let organization = world.get("new").organization;
        world
            .cluster("a")
            .budgets
            .insert(organization, Budget::new("team", Default::default(), None));
    };
    let cases: [(Change, _); 5] = [
        (|world| world.cluster("a").mode = ClusterMode::Cordoned, "+new:y"),
        (|world| world.cluster("a").stale_copies = 1, "+new:y"),
        (small, "+new:y"),
        (|world| world.cluster("a").state = None, "?new:AwaitingScheduler"),
        (uncounted, "?new:AwaitingScheduler"),
    ];
    for (change, expected) in cases {
        let mut world = plain_example();
        change(&mut world);
        assert_eq!(world.pass(), expected);
    }
}

#[test]
fn a_lost_cluster_is_left_only_by_what_may_run_twice_and_has_somewhere_to_go() {
    let outcome = |is_lost, may_run_twice, also_down: &[&str]| {
        let mut world = plain_example();
        world.remove("new");
        ["c"].iter().chain(also_down).for_each(|cluster| cut_off(&mut world, cluster));
        (world.cluster("c").is_lost, world.get("low").may_run_twice) = (is_lost, may_run_twice);
        [world.pass(), world.pass()].join(" ")
    };
    assert_eq!(outcome(true, true, &[]), "-low:ClusterLost +low:x");
    assert_eq!(
        [outcome(false, true, &[]), outcome(true, false, &[]), outcome(true, true, &["a", "b"])],
        [" "; 3]
    );

    let mut world = plain_example();
    world.remove("new");
    world.stop("low");
    world.cluster("c").is_lost = true;
    assert_eq!(world.pass(), "-low:ClusterLost");
}

#[test]
fn a_scale_up_takes_what_there_is_beside_its_other_replicas() {
    let team = queue_on("team", &[("x", json!(9)), ("y", json!(3))], json!({}));
    let running = merged(work("some", "team", 1, 0), json!({"flavor": "y"}));
    let mut world =
        spread(&[team], &[running], &[merged(work("more", "team", 1, 0), json!({"count": 5}))]);
    let workload = world.get("some").workload;
    let more = world.get("more");
    (more.workload, more.deployment, more.is_scale_up) = (workload, "some".into(), true);
    assert_eq!(world.pass(), "+some:y×2");
}

#[test]
fn nothing_is_admitted_for_an_organization_that_is_winding_down() {
    let mut world = plain_example();
    let organization = world.get("new").organization;
    world.simulation.inputs.winding_down.insert(organization);
    assert_eq!(world.pass(), "");
}

#[test]
fn a_workload_that_is_tied_to_a_cluster_runs_there_or_waits() {
    let cases = [
        ("b", true, "+new:y"),
        ("c", true, "-low:InClusterQueue ?new:WaitingForVictims"),
        ("default", true, "?new:FlavorMismatch"),
        ("b", false, "?new:NoQueue"),
    ];
    for (cluster, has_queue, expected) in cases {
        let mut world = plain_example();
        let new = world.get("new");
        let mut demand = new.sizes[0].clone();
        demand.cluster = Some(cluster.to_owned().try_into().unwrap());
        new.sizes = [demand].into();
        if !has_queue {
            (new.organization, new.scheduling.queue) = (RawId::new(1, 1).into(), None);
        }
        assert_eq!(world.pass(), expected, "{cluster}");
    }
}
