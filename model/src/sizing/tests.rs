use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, from_value, json};

use super::*;
use crate::bundle::{BundleEdit, EnvironmentBundles};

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
) -> Result<Sizing<'a>, Fault> {
    let count = 1 + usize::from(sidecar.is_object());
    let containers = [json!({"name": "main", "primary": true}), json!({"name": "side"})];
    let group = from_value(json!({"containers": containers[..count]})).unwrap();
    let runtime = from_value(json!({"resourceBundles": bundles, "containers": [
        {"name": "main", "resourceAllocation": primary}, {"name": "side", "resourceAllocation": sidecar}]}));
    alternatives(&Path::ROOT, &group, &runtime.unwrap(), catalog).map(|mut all| all.remove(0))
}

fn summary(sizing: &Sizing) -> String {
    let containers =
        sizing.containers.iter().map(|each| format!("{}/{}/{}", each.cpu, each.memory, each.gpus));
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
    let cases: [(&[&str], _, _, _); 7] = [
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

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_named_bundle_is_used_up_exactly(millicores in 0..5_000u32, mebibytes in 0..9_000u32, gpu in 0..4u32) {
        let catalog = catalog(json!([]));
        let sidecar = json!({"cpu": format!("{millicores}m"), "memory": format!("{mebibytes}Mi"), "gpu": gpu});
        let sizing = sized(&catalog, &["l4"], Value::Null, sidecar);
        prop_assert_eq!(sizing.is_ok(), millicores < 4_000 && mebibytes < 8_192 && gpu <= 2);
        if let Ok(sizing) = sizing {
            let pod: Resources = sizing.containers.into_iter().sum();
            prop_assert_eq!(pod, catalog.get("l4").unwrap().resources());
        }
    }
}
