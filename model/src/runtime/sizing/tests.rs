use std::sync::LazyLock;

use itertools::Itertools;
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, from_value, json};

use super::*;
use crate::{
    admission::budget::LimitRange,
    runtime::{
        GroupRuntime,
        bundle::{BundleEdit, EnvironmentBundles},
    },
};

fn catalog(extra: Value) -> Catalog {
    let bundles = [
        json!({"id": "tiny", "name": "T", "cpu_count": 0.05, "memory_mb": 64, "use_cases": ["workload"]}),
        json!({"id": "models", "name": "M", "cpu_count": 1, "memory_mb": 64, "use_cases": ["customModel"]}),
        json!({"id": "l4", "name": "G", "cpu_count": 4, "memory_mb": 8192, "use_cases": ["workload"],
               "gpu_count": 2, "gpu_memory_mb": 24576}),
    ];
    let bundles = bundles.into_iter().chain(extra.as_array().unwrap().clone());
    let edits = bundles.map(|bundle| BundleEdit::Put(from_value(bundle).unwrap()));
    Catalog::new(edits.collect(), &EnvironmentBundles::default())
}

/// Sizes a primary and, if `sidecar` is an object, a sidecar.
fn sized<'a>(
    catalog: &'a Catalog,
    bundles: &[&str],
    primary: Value,
    sidecar: Value,
) -> Result<Sizing<'a>, Faults> {
    let count = 1 + usize::from(sidecar.is_object());
    let containers = [json!({"name": "main", "primary": true}), json!({"name": "side"})];
    let group = from_value(json!({"containers": containers[..count]})).unwrap();
    let runtime = from_value(json!({"resourceBundles": bundles, "containers": [
        {"name": "main", "resourceAllocation": primary}, {"name": "side", "resourceAllocation": sidecar}]}));
    static OPEN: LazyLock<(Policies, Attribution)> = LazyLock::new(Default::default);
    let rules = SizingRules {
        catalog,
        bursting: Bursting::default(),
        policies: &OPEN.0,
        attribution: &OPEN.1,
    };
    alternatives(&Path::ROOT, &group, &runtime.unwrap(), rules).map(|mut all| all.remove(0))
}

fn summary(sizing: &Sizing) -> String {
    let containers = sizing
        .resolved
        .containers
        .iter()
        .map(|each| format!("{}/{}/{}", each.cpu, each.memory, each.gpu));
    let bundle = sizing.bundle.map_or("none", |bundle| &bundle.id);
    format!("{} in {bundle}", containers.collect::<Vec<_>>().join(" + "))
}

#[test]
fn pods_are_sized_by_the_bundle_or_by_their_allocations() {
    let none = || Value::Null;
    let cases: [(&[&str], _, _, _); 10] = [
        (&["cpu.small"], none(), none(), "1/512Mi/0 in cpu.small"),
        (
            &["cpu.small", "tiny"],
            json!({"cpu": 9, "memory": "9GB"}),
            none(),
            "1/512Mi/0 in cpu.small",
        ),
        (
            &["cpu.small"],
            none(),
            json!({"cpu": 0.25, "memory": "12Mi"}),
            "750m/500Mi/0 + 250m/12Mi/0 in cpu.small",
        ),
        (&["cpu.small"], none(), json!({}), "900m/384Mi/0 + 100m/128Mi/0 in cpu.small"),
        (&["tiny"], none(), json!({}), "25m/32Mi/0 + 25m/32Mi/0 in tiny"),
        (&["l4"], none(), json!({"gpu": 1}), "3900m/8064Mi/1 + 100m/128Mi/1 in l4"),
        (&[], none(), none(), "500m/512Mi/0 in cpu.small"),
        (&[], json!({"cpu": 0.1, "memory": "200MB"}), none(), "100m/200M/0 in cpu.micro"),
        (&[], json!({"cpu": 64, "memory": 0}), none(), "64/512Mi/0 in none"),
        (&[], json!({"cpu": 1, "memory": "1Gi", "gpu": 1}), none(), "1/1Gi/1 in l4"),
    ];
    let catalog = catalog(json!([]));
    for (bundles, primary, sidecar, expected) in cases {
        assert_eq!(summary(&sized(&catalog, bundles, primary, sidecar).unwrap()), expected);
    }
}

#[test]
fn the_default_bundle_sizes_only_what_says_nothing() {
    let catalog = catalog(json!([{"id": "usual", "name": "U", "cpu_count": 3, "memory_mb": 1024,
                                  "use_cases": ["workload"], "is_default": true}]));
    let with = |primary| summary(&sized(&catalog, &[], primary, Value::Null).unwrap());
    assert_eq!(with(Value::Null), "3/1Gi/0 in usual");
    assert_eq!(with(json!({"cpu": 1})), "1/512Mi/0 in cpu.small");
}

#[test]
fn what_cannot_be_sized_is_refused_with_the_figures() {
    let none = || Value::Null;
    let cases: [(&[&str], _, _, _); 8] = [
        (&[], json!({"cpu": 100_000}), json!({}), "the maximum is 100000 CPU"),
        (&["tiny", "gone"], none(), none(), r#"resourceBundles[1]: there is no bundle "gone""#),
        (&["models"], none(), none(), r#"lacks the use case "workload""#),
        (
            &["tiny"],
            none(),
            json!({"cpu": 0.05}),
            "has 50m CPU, 64Mi of memory; the sidecars take 50m CPU",
        ),
        (&["tiny"], json!({"gpu": 1}), none(), "has 0 GPU"),
        (
            &["l4"],
            json!({"gpuMemory": "80Gi"}),
            none(),
            "24Gi of GPU memory; the containers ask for 0 with 80Gi",
        ),
        (&[], json!({"gpu": 3}), none(), "no GPU bundle holds 500m CPU, 512Mi of memory, 3 GPU"),
        (&[], json!({"gpuMemory": "1Gi"}), none(), "gpuMemory needs a gpu count"),
    ];
    let catalog = catalog(json!([]));
    for (bundles, primary, sidecar, expected) in cases {
        let refusal = sized(&catalog, bundles, primary, sidecar).unwrap_err().to_string();
        assert!(refusal.contains(expected), "{refusal}");
    }
}

/// Sizes one container, under a cap of 4 and perhaps a LimitRange with these bounds.
fn alone(
    group: Value,
    allocation: Value,
    bounds: Value,
    allows_unbounded: bool,
) -> Result<ResolvedResources, String> {
    let catalog = catalog(json!([
        {"id": "elastic", "name": "E", "cpu_count": 1, "memory_mb": 1024, "use_cases": ["workload"], "cpu_limit": 8},
        {"id": "double", "name": "D", "cpu_count": 1, "memory_mb": 1024, "use_cases": ["workload"], "burst_factor": 2, "memory_limit_mb": 1536},
    ]));
    let mut policies = Policies::default();
    if let Value::Object(mut bounds) = bounds {
        bounds.insert("type".into(), json!("Container"));
        let mut range: LimitRange = from_value(json!({"limits": [bounds]})).unwrap();
        range.complete();
        policies.ranges.insert("usual".into(), range);
    }
    let mut runtime: GroupRuntime = from_value(group).unwrap();
    runtime.containers =
        from_value(json!([{"name": "main", "resourceAllocation": allocation}])).unwrap();
    let group = from_value(json!({"containers": [{"name": "main", "primary": true}]})).unwrap();
    let bursting = Bursting { max_factor: from_value(json!(4)).unwrap(), allows_unbounded };
    let rules = SizingRules {
        catalog: &catalog,
        bursting,
        policies: &policies,
        attribution: &Attribution::default(),
    };
    alternatives(&Path::ROOT, &group, &runtime, rules)
        .map(|mut all| all.remove(0).resolved)
        .map_err(|faults| faults.to_string())
}

/// `request..limit` of CPU and of memory, then the first letter of each figure's source.
fn figures(resolved: &ResolvedResources) -> String {
    let ResolvedContainer { cpu, cpu_limit, memory, memory_limit, sources, qos, .. } =
        &resolved.containers[0];
    let letters = [&sources.cpu, &sources.cpu_limit, &sources.memory, &sources.memory_limit]
        .map(|source| format!("{:?}", source.kind).remove(0));
    let (cpu_limit, memory_limit) = (cpu_limit.iter().join(""), memory_limit.iter().join(""));
    format!("{cpu}..{cpu_limit} {memory}..{memory_limit} {} {qos:?}", String::from_iter(letters))
}

fn in_bundle(id: &str) -> Value {
    json!({"resourceBundles": [id]})
}

fn small_defaults() -> Value {
    json!({"defaultRequest": {"cpu": "100m", "memory": "128Mi"}, "default": {"cpu": 1, "memory": "512Mi"}})
}

#[test]
fn each_ceiling_comes_from_the_first_thing_that_gives_one() {
    let (none, open) = (|| json!({}), || Value::Null);
    let cases = [
        (
            none(),
            json!({"cpu": "1m", "memory": "4Mi", "qos": "burstable"}),
            small_defaults(),
            "1m..4m 4Mi..16Mi ALAL Burstable",
        ),
        (
            none(),
            none(),
            json!({"min": {"cpu": 0.1}, "defaultRequest": {"cpu": 0.1}, "default": {"cpu": 0.2}}),
            "100m..200m 512Mi..512Mi LLDR Burstable",
        ),
        (none(), json!({"cpu": 1, "memory": "1Gi"}), open(), "1..1 1Gi..1Gi ARAR Guaranteed"),
        (
            none(),
            json!({"cpu": "500m", "cpuLimit": 2}),
            open(),
            "500m..2 512Mi..512Mi AADR Burstable",
        ),
        (
            none(),
            json!({"memory": "0.5Gi", "memoryLimit": "512Mi", "qos": "guaranteed"}),
            open(),
            "500m..500m 512Mi..512Mi DRAA Guaranteed",
        ),
        (
            none(),
            json!({"cpu": 0.333, "memory": "512MB", "burstFactor": 1.5}),
            open(),
            "333m..499m 512M..768M AAAA Burstable",
        ),
        (
            none(),
            json!({"burstFactor": 4, "memoryLimit": "1Gi"}),
            open(),
            "500m..2 512Mi..1Gi DADA Burstable",
        ),
        (
            none(),
            json!({"cpuLimit": 0.2, "memoryLimit": 0}),
            open(),
            "200m..200m 512Mi..512Mi AADR Guaranteed",
        ),
        (
            none(),
            json!({"qos": "burstable", "cpuLimit": 1}),
            open(),
            "500m..1 512Mi..512Mi DADR Burstable",
        ),
        (none(), json!({"qos": "burstable"}), open(), "500m.. 512Mi.. DADA Burstable"),
        (
            in_bundle("cpu.small"),
            json!({"memoryLimit": "1Gi"}),
            open(),
            "1..1 512Mi..1Gi BRBA Burstable",
        ),
        (in_bundle("elastic"), json!({"qos": "burstable"}), open(), "1..8 1Gi..1Gi BBBB Burstable"),
        (in_bundle("double"), none(), open(), "1..2 1Gi..1536Mi BBBB Burstable"),
        (in_bundle("double"), json!({"cpuLimit": 3}), open(), "1..3 1Gi..1536Mi BABB Burstable"),
        (
            in_bundle("double"),
            json!({"qos": "guaranteed"}),
            open(),
            "1..1 1Gi..1Gi BRBR Guaranteed",
        ),
        (none(), none(), small_defaults(), "100m..1 128Mi..512Mi LLLL Burstable"),
        (none(), json!({"memory": "8Gi"}), small_defaults(), "100m..100m 8Gi..8Gi LRAR Guaranteed"),
        (
            none(),
            json!({"memory": "256Mi", "qos": "burstable"}),
            small_defaults(),
            "100m..1 256Mi..512Mi LLAL Burstable",
        ),
        (in_bundle("cpu.medium"), none(), small_defaults(), "1..1 1Gi..1Gi BRBR Guaranteed"),
        (
            none(),
            none(),
            json!({"min": {"cpu": "10m"}, "max": {"memory": "64Gi"}}),
            "500m..500m 512Mi..512Mi DRDR Guaranteed",
        ),
        (
            none(),
            none(),
            json!({"min": {"cpu": 1}, "max": {"memory": "256Mi"}}),
            "1..1 256Mi..256Mi LRLL Guaranteed",
        ),
    ];
    for (group, allocation, bounds, expected) in cases {
        assert_eq!(
            figures(&alone(group, allocation.clone(), bounds, true).unwrap()),
            expected,
            "{allocation}"
        );
    }
}

#[test]
fn a_ceiling_that_cannot_hold_is_refused_with_both_figures() {
    let open = || Value::Null;
    let cases = [
        (
            json!({"cpu": 2, "cpuLimit": 1.5}),
            open(),
            "cpuLimit: gives cpu a limit of 1500m, below its request of 2",
        ),
        (
            json!({"memory": "512Mi", "memoryLimit": "512MB"}),
            open(),
            "memoryLimit: gives memory a limit of 512M, below its request of 512Mi",
        ),
        (
            json!({"memory": "1Gi", "memoryLimit": "2Gi", "qos": "guaranteed"}),
            open(),
            "limit of 2Gi, above its request of 1Gi, but qos is guaranteed",
        ),
        (
            json!({"cpu": 1, "burstFactor": 2, "qos": "guaranteed"}),
            open(),
            "burstFactor: gives cpu a limit of 2, above its request of 1",
        ),
        (
            json!({"cpu": 1, "cpuLimit": 4.001}),
            open(),
            "limit of 4001m for a request of 1; maxBurstFactor is 4, which allows 4",
        ),
        (
            json!({"qos": "burstable"}),
            open(),
            "qos: is burstable with no ceiling, which needs an admin to set allowUnboundedBurst",
        ),
        (
            json!({"memory": "8Gi", "qos": "burstable"}),
            small_defaults(),
            "LimitRange usual would give memory its default limit of 512Mi, below the request of 8Gi",
        ),
    ];
    for (allocation, bounds, expected) in cases {
        let refusal = alone(json!({}), allocation, bounds, false).unwrap_err();
        assert!(refusal.contains(expected), "{refusal}");
    }
}

#[test]
fn shared_memory_lies_within_memory() {
    let cases = [
        (in_bundle("cpu.small"), Ok(None)),
        (in_bundle("l4"), Ok(Some(2_048))),
        (json!({"resourceBundles": ["l4"], "sharedMemory": 0}), Ok(None)),
        (json!({"resourceBundles": ["double"], "sharedMemory": "1536Mi"}), Ok(Some(1_536))),
        (json!({"sharedMemory": "1Gi"}), Err("sharedMemory: is 1Gi, but it counts toward the primary container's memory, which is limited to 512Mi".into())),
    ];
    for (group, mebibytes) in cases {
        let size =
            alone(group, json!({}), Value::Null, false).map(|resolved| resolved.shared_memory);
        assert_eq!(size, mebibytes.map(|size| size.map(Memory::from_mebibytes)));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_user_never_gets_past_the_cap_and_gpus_never_burst(request in 0..3_000u32, limit in 0..15_000u32, tenths in prop::option::of(10..60u32)) {
        let factor = tenths.map(|tenths| f64::from(tenths) / 10.0);
        let allocation = json!({"cpu": format!("{request}m"), "cpuLimit": format!("{limit}m"), "burstFactor": factor, "gpu": 1});
        if let Ok(resolved) = alone(json!({}), allocation, Value::Null, false) {
            let sent = resolved.requirements(Some("a.com/gpu"), &Default::default()).remove(0);
            for (resource, most) in [("cpu", 4), ("memory", 4), ("a.com/gpu", 1)] {
                prop_assert!((sent.requests[resource]..=sent.requests[resource] * most).contains(&sent.limits[resource]));
            }
        } else {
            prop_assert!(limit > 0 || tenths > Some(40));
        }
    }

    #[test]
    fn a_named_bundle_is_used_up_exactly(millicores in 0..5_000u32, mebibytes in 0..9_000u32, gpu in 0..4u32) {
        let catalog = catalog(json!([]));
        let sidecar = json!({"cpu": format!("{millicores}m"), "memory": format!("{mebibytes}Mi"), "gpu": gpu});
        let sizing = sized(&catalog, &["l4"], Value::Null, sidecar);
        prop_assert_eq!(sizing.is_ok(), millicores < 4_000 && mebibytes < 8_192 && gpu <= 2);
        if let Ok(sizing) = sizing {
            let pod: Resources = sizing.resolved.containers.iter().map(|each| Resources { cpu: each.cpu, memory: each.memory, gpus: each.gpu }).sum();
            prop_assert_eq!(pod, catalog.get("l4").unwrap().resources());
        }
    }
}
