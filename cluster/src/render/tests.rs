use berth_model::id::RawId;
use serde_json::{Value, from_value, json};

use super::*;

pub fn install() -> InstallId {
    RawId::new(1, 1).into()
}

pub fn site() -> Site {
    Site {
        workload: RawId::new(2, 2).into(),
        namespace: "tenant".into(),
        deployment: "proton-3".into(),
    }
}

/// A spec whose containers each have these fields, and the whole pod's resources.
pub fn spec(containers: Value, groups: Value) -> ProtonSpec {
    let resources = json!({"cpu": 0.5, "memory": 512_000_000, "gpus": 1});
    let sized = containers
        .as_array()
        .unwrap()
        .iter()
        .map(|each| json!({"container": each, "resources": resources}));
    from_value(json!({
        "containers": sized.collect::<Vec<_>>(),
        "shape": {"resources": resources, "gpuResource": "amd.com/gpu", "placement": {"groups": groups}},
        "pullCredentials": [], "port": 80, "replicaCount": 2, "startupTimeoutSeconds": 600,
    }))
    .unwrap()
}

fn pod(containers: Value, groups: Value) -> Value {
    pod_template(install(), &site(), &spec(containers, groups), PodOptions::default())["spec"]
        .take()
}

fn container(fields: Value) -> Value {
    pod(json!([fields]), json!([]))["containers"][0].take()
}

#[test]
fn requests_equal_limits_under_the_bundles_gpu_name() {
    let amounts = json!({"cpu": "500m", "memory": "512M", "amd.com/gpu": "1"});
    assert_eq!(container(json!({}))["resources"], json!({"requests": amounts, "limits": amounts}));
}

#[test]
fn any_container_name_becomes_a_distinct_label() {
    let pod = pod(
        json!([{"name": "Web 🚢"}, {"name": "container-0"}, {}, {"name": "log-shipper"}]),
        json!([]),
    );
    let names: Vec<_> =
        pod["containers"].as_array().unwrap().iter().map(|each| &each["name"]).collect();
    assert_eq!(names, ["container-0", "container-1", "container-2", "log-shipper"]);
}

#[test]
fn users_text_is_not_expanded() {
    let container = container(json!({
        "entrypoint": ["echo", "$(HOME)"],
        "environmentVars": [{"name": "HOME", "value": "/pa$$"}],
    }));
    assert_eq!(container["command"], json!(["echo", "$$(HOME)"]));
    let workload = json!({"name": "WORKLOAD_ID", "value": site().workload});
    assert_eq!(container["env"], json!([workload, {"name": "HOME", "value": "/pa$$$$"}]));
}

#[test]
fn liveness_waits_for_the_first_answer_unless_the_user_says_how() {
    let liveness = json!({"path": "/alive", "host": "localhost", "initialDelaySeconds": 5});
    let startup = container(json!({"livenessProbe": liveness}))["startupProbe"].take();
    assert_eq!(startup["httpGet"], json!({"path": "/alive", "port": 8080, "scheme": "HTTP"}));
    assert_eq!((&startup["periodSeconds"], &startup["failureThreshold"]), (&json!(1), &json!(605)));

    let own = container(json!({"livenessProbe": liveness, "startupProbe": {"path": "/up"}}));
    assert_eq!(own["startupProbe"]["httpGet"]["path"], "/up");
    assert_eq!(container(json!({}))["startupProbe"], Value::Null);
}

#[test]
fn only_the_primary_gets_a_readiness_probe_by_default() {
    assert_eq!(container(json!({"port": 81}))["readinessProbe"]["tcpSocket"], json!({"port": 81}));
    assert_eq!(container(json!({}))["readinessProbe"], Value::Null);
}

#[test]
fn one_node_group_is_a_selector_and_several_are_alternatives() {
    let taints = json!([{"key": "gpu", "effect": "NoSchedule"}]);
    let group = |pool: &str| json!({"labels": {"pool": pool}, "taints": taints});
    let tolerations = json!([{"key": "gpu", "operator": "Exists", "effect": "NoSchedule"}]);

    let one = pod(json!([{}]), json!([group("a")]));
    assert_eq!((&one["nodeSelector"], &one["affinity"]), (&json!({"pool": "a"}), &Value::Null));

    let two = pod(json!([{}]), json!([group("a"), group("b")]));
    let term = |pool: &str| json!({"matchExpressions": [{"key": "pool", "operator": "In", "values": [pool]}]});
    let required =
        &two["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
    assert_eq!(required["nodeSelectorTerms"], json!([term("a"), term("b")]));
    assert_eq!((&two["nodeSelector"], &two["tolerations"]), (&Value::Null, &tolerations));
}
