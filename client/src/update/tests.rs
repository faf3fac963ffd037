use berth_model::workload::WorkloadInput;

use super::*;

const ID: &str = "000000000000000000000001";
const OTHER_ID: &str = "000000000000000000000002";
const TIME: &str = "2026-01-01T00:00:00Z";

fn manifest() -> Value {
    let container = json!({"name": "web", "primary": true, "port": 80, "imageUri": "web:1"});
    json!({"name": "web", "artifact": {"name": "web", "spec": {"containerGroups": [{"containers": [container]}]}}})
}

fn artifact() -> Artifact {
    serde_json::from_value(json!({
        "id": ID, "name": "web", "description": "kept", "type": "agent", "status": "draft",
        "artifactRepositoryId": ID, "spec": manifest()["artifact"]["spec"], "imagePullCredentialIds": [],
        "createdAt": TIME, "updatedAt": TIME, "tags": [], "permissions": [],
    }))
    .unwrap()
}

fn workload(group: Value) -> Received<Workload> {
    serde_json::from_value(json!({
        "id": ID, "name": "web", "description": "kept", "type": "agent", "importance": "high",
        "status": "running", "statusDetails": {"reason": "", "summary": "", "logTail": []},
        "scheduling": {"cannotBorrow": true}, "presets": [], "artifactId": ID, "artifact": artifact(),
        "protonId": ID, "runtime": {"containerGroups": [group], "startupTimeoutSeconds": 9},
        "readyReplicaCount": 1, "owners": [], "permissions": [], "tags": [],
        "createdAt": TIME, "updatedAt": TIME,
    }))
    .unwrap()
}

/// Applies the manifest with one more field. Returns the paths that change, or the refusal.
async fn apply(group: Value, path: &str, value: Value) -> Result<Vec<String>, String> {
    let mut body = manifest();
    body["runtime"] = json!({"containerGroups": [{}]});
    *path.split('.').fold(&mut body, |at, step| match step.parse::<usize>() {
        Ok(index) => &mut at[index],
        Err(_) => &mut at[step],
    }) = value;
    let input = WorkloadInput::read(body).unwrap();
    let update = Update::from_manifest(workload(group), &input, async |_| Ok(artifact())).await;
    let changes = update.map_err(|failure| failure.message)?.changes();
    Ok(changes.into_iter().map(|change| change.path).collect())
}

fn fixed() -> Value {
    json!({"replicaCount": 2, "sharedMemory": 64 << 20, "resolvedBundle": {"id": "small"}})
}

#[tokio::test]
async fn what_a_manifest_leaves_out_or_spells_differently_is_no_change() {
    let cases = [
        ("description", Value::Null),
        ("scheduling", json!({})),
        ("runtime.containerGroups", json!([])),
        ("runtime.containerGroups.0.sharedMemory", json!("64Mi")),
        ("runtime.containerGroups.0.resolvedBundle", json!({"id": "large"})),
        ("artifact.spec.type", json!("agent")),
    ];
    for (path, value) in cases {
        assert_eq!(apply(fixed(), path, value).await, Ok(Vec::new()), "{path}");
    }
}

#[tokio::test]
async fn every_field_that_differs_is_a_change_or_a_refusal_that_names_it() {
    let changes = [
        ("description", json!("new")),
        ("importance", json!("low")),
        ("scheduling.cannotBorrow", json!(false)),
        ("scheduling.queue", json!("other")),
        ("runtime.startupTimeoutSeconds", json!(10)),
        ("runtime.job", json!({"maxRetries": 1})),
        ("runtime.enclaves", json!(["a"])),
        ("runtime.containerGroups.0.replicaCount", json!(3)),
        ("runtime.containerGroups.0.scratchSpace", json!("1Gi")),
        ("artifact.name", json!("renamed")),
        ("artifact.description", json!("new")),
        ("artifact.type", json!("service")),
        ("artifact.artifactRepositoryId", json!(OTHER_ID)),
        ("artifact.spec.a2aEnabled", json!(true)),
        ("artifact.spec.containerGroups.0.containers.0.imageUri", json!("web:2")),
    ];
    for (path, value) in changes {
        assert_eq!(apply(fixed(), path, value).await, Ok(vec![path.replace(".0", "[0]")]));
    }
    let refusals = [
        ("presets", json!(["small"])),
        ("artifactId", json!(OTHER_ID)),
        ("artifact.status", json!("locked")),
        ("artifact.spec.storage", json!({})),
        ("runtime.containerGroups", json!([{}, {"name": "second"}])),
        ("runtime.enclaves", json!(["a", "b"])),
    ];
    for (path, value) in refusals {
        let refusal = apply(fixed(), path, value).await.unwrap_err();
        assert!(refusal.starts_with(&format!("{path}: ")), "{refusal}");
    }
}

#[tokio::test]
async fn a_fixed_count_and_autoscaling_replace_each_other() {
    let autoscaling = json!({"enabled": true, "minReplicaCount": 1, "maxReplicaCount": 3,
        "policies": [{"scalingMetric": "httpRequestsConcurrency", "target": 5}]});
    let both =
        ["autoscaling", "replicaCount"].map(|field| format!("runtime.containerGroups[0].{field}"));
    let scaled = json!({"autoscaling": autoscaling});
    let to_fixed = apply(scaled, "runtime.containerGroups.0.replicaCount", json!(1)).await;
    let to_scaled = apply(fixed(), "runtime.containerGroups.0.autoscaling", autoscaling).await;
    assert_eq!([to_fixed, to_scaled], [Ok(both.to_vec()), Ok(both.to_vec())]);
}

#[test]
fn what_only_a_newer_server_knows_is_read_past_and_written_back() {
    let mut newer = workload(json!({"replicaCount": 1, "topology": "rack"})).json;
    newer["admission"] = json!({"state": "pending", "flavors": {}, "priority": 0, "reasons": [{"code": "New", "message": ""}]});
    let mut update = Update::of(serde_json::from_value(newer).unwrap());
    update.set_replicas(3);
    let group = update.bodies().1["containerGroups"][0].take();
    assert_eq!((&group["replicaCount"], &group["topology"]), (&json!(3), &json!("rack")));
}
