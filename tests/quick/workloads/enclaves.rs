//! Pinning a workload to a cluster, with the vendor's enclaves.

use crate::harness::*;

/// The organization's queue has flavors in `default` and `east`. The cluster `west` is someone else's.
async fn team_with_two_clusters(install: &Install) -> Tenant {
    let team = install.tenant("team").await;
    install.database.execute("INSERT INTO clusters (name) VALUES ('east'), ('west')").await;
    install.database.execute("INSERT INTO documents (kind, name, spec) VALUES ('Cluster', 'east', '{}'), ('Cluster', 'west', '{}')").await;
    let flavor = |name| document("ResourceFlavor", name, json!({"cluster": name}));
    install.apply(&["default", "east", "west"].map(flavor)).await;
    install.apply(&[spanning_queue("other", &[("west", 1)])]).await;
    install
        .apply(&[
            spanning_queue("team", &[("default", 1), ("east", 1)]),
            grant(&team, "default", "team"),
        ])
        .await;
    team
}

#[tokio::test]
async fn an_enclave_must_be_one_cluster_that_the_organization_can_use() {
    let install = Install::new().await;
    let (team, queueless) =
        (team_with_two_clusters(&install).await, install.tenant("queueless").await);
    let in_enclaves = |policy: Value, enclaves: Value| {
        sample().with("/runtime/enclaveSelectionPolicy", policy).with("/runtime/enclaves", enclaves)
    };
    for (policy, enclaves, cause) in [
        ("manual", json!([]), "must name a cluster"),
        ("manual", json!(["default", "east"]), "the limit is 1"),
        ("availability", json!(["east"]), "must be empty"),
        ("manual", json!(["west"]), "these clusters: default, east"),
        ("manual", json!(["nowhere"]), "these clusters: default, east"),
    ] {
        let refusal = team.client.post("workloads", &in_enclaves(json!(policy), enclaves)).await;
        assert_mentions(&refusal.rejects_field("runtime.enclaves"), &[cause]);
    }
    let [in_default, in_east] =
        ["default", "east"].map(|name| in_enclaves(json!("manual"), json!([name])));
    queueless.client.post("workloads", &in_east).await.rejects_field("runtime.enclaves");
    queueless.client.create(&in_default).await;
    team.client.create(&in_enclaves(json!("availability"), json!([]))).await;
    let runtime = team.client.create(&in_east).await.read().await["runtime"].take();
    assert_eq!(
        json!([runtime["enclaveSelectionPolicy"], runtime["enclaves"]]),
        json!(["manual", ["east"]])
    );
}

#[tokio::test]
async fn a_new_runtime_keeps_the_enclave_unless_it_says_otherwise() {
    let install = Install::new().await;
    install.fake_live_worker().await;
    let team = team_with_two_clusters(&install).await;
    let pinned = sample().with("/runtime/enclaves", json!(["east"]));
    for (runtime, expected) in [
        (json!({"startupTimeoutSeconds": 9}), json!(["east"])),
        (json!({"enclaves": ["default"]}), json!(["default"])),
        (json!({"enclaveSelectionPolicy": "availability"}), Value::Null),
    ] {
        let workload = team.client.create(&pinned).await;
        workload.settings(&json!({"enclaves": ["west"]})).await.rejects_field("runtime.enclaves");
        assert_eq!(
            workload.settings(&runtime).await.is(202)["runtime"]["enclaves"],
            expected,
            "{runtime}"
        );
    }
}
