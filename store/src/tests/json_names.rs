//! Some queries read a field inside a JSON column, or build JSON for serde to read. The compiler sees
//! neither, so these tests hold each such name to the type that it belongs to.

use std::{collections::BTreeSet, fs};

use berth_lifecycle::ReplicaSlot;
use berth_model::{
    admission::{
        NodeUse, OwnPods, PodShape,
        budget::{Policies, Survey},
        queueing::{ClusterQueue, Flavor, LocalQueue, Prices, Scheduling},
    },
    api::tag::Tag,
    artifact::{Container, build::Recipe},
    cluster::{
        ClusterSpec,
        unknown_objects::{FoundObjects, OwnerKind},
    },
    identity::access::Shares,
    observability::logs::LogLine,
    oversight::budget::Spending,
    workload::{
        proton::{ProtonSpec, RunMode},
        replica::{Replica, ReplicaCondition},
    },
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, from_value, json};

use crate::{new_id, tests::fixtures::stored_spec};

/// A migration reads these from what the last release stored. The test of that release's data covers them.
const RELEASED_NAMES: [&str; 6] = ["available", "nodes", "devices", "labels", "storage", "taints"];

/// Gives what serde writes for a value that it has read from `json`.
fn rewritten<T: Serialize + DeserializeOwned>(json: Value) -> Value {
    json!(from_value::<T>(json).unwrap())
}

/// Gives a value of each type, with the JSON pointers that queries depend on.
fn dependencies() -> Vec<(Value, &'static [&'static str])> {
    let found = FoundObjects {
        id: new_id(),
        kind: OwnerKind::Build,
        namespace: String::new(),
        pods: Vec::new(),
        volume_claims: Some(Vec::new()),
    };
    let spec = &[
        "/containers",
        "/mode",
        "/scaler",
        "/volumes",
        "/sizes/0/shape/gpuResource",
        "/sizes/0/shape/resources/cpu",
        "/sizes/0/shape/resources/memory",
        "/sizes/0/shape/resources/gpus",
    ];
    let with_extras = PodShape {
        extra_resources: from_value(json!({"a.com/b": 1})).unwrap(),
        ..PodShape::default()
    };
    let own_pods = OwnPods {
        workload: new_id(),
        deployment: String::new(),
        running: 0,
        terminating: 0,
        requests: Default::default(),
    };
    let time = Default::default();
    let spending = Spending {
        period_start: time,
        resets_at: time,
        measured_at: time,
        gpu_hours: 0.0,
        cost: 0.0,
    };
    vec![
        (rewritten::<ProtonSpec>(stored_spec()), spec),
        (
            rewritten::<Scheduling>(json!({"queue": "a", "priorityClass": "b"})),
            &["/queue", "/priorityClass"],
        ),
        (rewritten::<LocalQueue>(json!({"clusterQueue": "a"})), &["/clusterQueue", "/stopPolicy"]),
        (rewritten::<Flavor>(json!({"cluster": "east"})), &["/cluster"]),
        (rewritten::<ClusterSpec>(json!({"lossSeconds": 5})), &["/lossSeconds"]),
        (rewritten::<Recipe>(json!({"dockerfile": "", "bases": []})), &["/bases"]),
        (json!(Container { image_uri: "a".into(), ..Container::default() }), &["/imageUri"]),
        (json!(Survey::default()), &["/isMissing"]),
        (
            rewritten::<ClusterQueue>(
                json!({"resourceGroups": [{"coveredResources": [], "flavors": []}]}),
            ),
            &["/resourceGroups/0/flavors"],
        ),
        (json!(Policies::default()), &["/quotas", "/ranges"]),
        (
            json!(LogLine { timestamp: Default::default(), message: String::new() }),
            &["/timestamp", "/message"],
        ),
        (
            json!(Replica { conditions: vec![ReplicaCondition::default()], ..Replica::default() }),
            &["/conditions/0/type", "/conditions/0/value"],
        ),
        (
            rewritten::<Tag>(json!({"id": "0".repeat(24), "name": "a", "value": "b"})),
            &["/id", "/name", "/value"],
        ),
        (json!(RunMode::Job(Default::default())), &["/job"]),
        (json!(Prices::default()), &["/gpu", "/cpu", "/memoryGib"]),
        (json!(Shares::owned_by(new_id())), &["/users"]),
        (rewritten::<ReplicaSlot>(json!({"node": "a"})), &["/node"]),
        (json!(NodeUse { own: vec![own_pods], ..NodeUse::default() }), &["/own/0/workload"]),
        (json!(spending), &["/measuredAt"]),
        (json!(with_extras), &["/extraResources"]),
        (json!(berth_lifecycle::Rollout::default()), &["/step"]),
        (json!(found), &["/id", "/kind", "/namespace", "/pods", "/volume_claims"]),
    ]
}

/// Finds the names in the literals that follow a JSON operator, and in JSON paths.
fn names_in(sql: &str) -> BTreeSet<String> {
    let code = sql.lines().filter_map(|line| line.split("--").next()).collect::<String>();
    let parts: Vec<_> = code.split('\'').collect();
    let word = |text: &str| text.split(|c: char| !c.is_alphabetic()).next().map(str::to_owned);
    let mut names = BTreeSet::new();
    for pair in parts.chunks_exact(2) {
        let (before, literal) = (pair[0].trim_end(), pair[1]);
        if literal.starts_with('$') {
            names.extend(literal.split('.').skip(1).filter_map(word));
        } else if ["->", "->>", "#>", "#>>", "?"].iter().any(|operator| before.ends_with(operator))
        {
            names.extend(literal.trim_start_matches('{').split(',').filter_map(word));
        }
    }
    names.remove("");
    names
}

#[test]
fn each_type_still_has_the_fields_that_queries_name() {
    for (value, pointers) in dependencies() {
        for pointer in pointers {
            assert!(value.pointer(pointer).is_some_and(|it| !it.is_null()), "{pointer} in {value}");
        }
    }
}

#[test]
fn every_field_that_a_query_names_is_checked() {
    let mut named = BTreeSet::new();
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../migrations")).unwrap() {
        named.extend(names_in(&fs::read_to_string(file.unwrap().path()).unwrap()));
    }
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.sqlx")).unwrap() {
        let data: Value = serde_json::from_slice(&fs::read(file.unwrap().path()).unwrap()).unwrap();
        named.extend(names_in(data["query"].as_str().unwrap()));
    }
    assert!(named.contains("clusterQueue") && named.contains("conditions"), "{named:?}");
    let pointers = dependencies().into_iter().flat_map(|(_, pointers)| pointers);
    for name in pointers.flat_map(|pointer| pointer.split('/')).chain(RELEASED_NAMES) {
        named.remove(name);
    }
    assert!(named.is_empty(), "add these to `dependencies`: {named:?}");
}
