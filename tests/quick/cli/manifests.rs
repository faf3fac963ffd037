//! `berth apply` with files that were written for Kueue and `kubectl`.

use crate::harness::*;

const QUEUES: &str = "
apiVersion: kueue.x-k8s.io/v1beta1
kind: ResourceFlavor
metadata: {name: any}
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: ClusterQueue
metadata: {name: shared}
spec:
  resourceGroups:
  - coveredResources: [cpu, memory]
    flavors:
    - name: any
      resources: [{name: cpu, nominalQuota: 12}, {name: memory, nominalQuota: 1000000000Gi}]
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: LocalQueue
metadata: {name: default}
spec: {clusterQueue: shared}
";

const SURROUNDINGS: &str = "
apiVersion: monitoring.googleapis.com/v1
kind: PodMonitoring
metadata: {name: scrape, namespace: monitoring}
spec: {endpoints: [{port: metrics}]}
---
apiVersion: v1
kind: Namespace
metadata: {name: lab, labels: {tier: gold}}
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: LocalQueue
metadata: {name: default, namespace: platform}
spec: {clusterQueue: shared}
";

#[tokio::test]
async fn a_folder_of_manifests_creates_its_organization_and_skips_what_is_not_for_berth() {
    let install = Install::new().await;
    let shell = install.admin.terminal();
    shell.save("set/queues.yaml", QUEUES);
    shell.save("set/surroundings.yml", SURROUNDINGS);
    shell.save("set/README.md", "Not: a: manifest");
    let organizations = async || install.database.count("organizations").await;

    assert_mentions(
        &shell.fails(5, "berth apply -f set").await,
        &["set/queues.yaml, line 18", "berth apply -n"],
    );
    assert_mentions(
        &shell.fails(5, "berth apply -f set -n absent").await,
        &["berth admin organizations create absent"],
    );
    let planned = shell.json("berth apply -f set -n lab --dry-run").await;
    assert_eq!(
        (&planned["createdOrganizations"], &planned["skipped"][0]["kind"]),
        (&json!(["lab"]), &json!("PodMonitoring"))
    );
    assert_eq!(organizations().await, 1, "neither a refusal nor a dry run creates one");

    let lines = [
        "Organization/lab created",
        "LocalQueue/lab/default created",
        "LocalQueue/platform/default created",
        "PodMonitoring/monitoring/scrape skipped",
    ];
    assert_mentions(&shell.stdout_of("berth apply -f set -n lab").await, &lines);
    assert_mentions(&shell.stdout_of("berth queues").await, &["unlimited"]);
    let quotas = install.admin.get("queues/shared").await.is(200)["quotas"].take();
    assert_eq!(json!(quotas.each("nominalQuota")), json!([12.0, null]));
    // The export also has the harness's bundle.
    for (again, count) in
        [("berth apply -f set -n lab", 5), ("berth admin config export | berth apply -f -", 6)]
    {
        let changes = shell.json(again).await["changes"].take();
        assert_eq!(changes.each("action"), vec![&json!("unchanged"); count]);
    }

    let namespace = install.admin.get("admin/config/Namespace/lab").await.is(200);
    assert_eq!(namespace["metadata"]["labels"], json!({"tier": "gold"}));
    shell.stdout_of("berth admin config delete Namespace lab").await;
    assert_eq!(organizations().await, 2);

    shell.save("web.yaml", workload_yaml("hi", ""));
    assert_mentions(
        &shell.fails(5, "berth apply -f web.yaml -n lab").await,
        &["your own organization"],
    );
}

#[tokio::test]
async fn a_workload_takes_its_priority_from_a_priority_class() {
    let install = Install::new().await;
    let class = |name, value, is_default| {
        json!({
            "apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": name},
            "value": value, "globalDefault": is_default, "preemptionPolicy": "Never",
        })
    };
    install.apply(&[class("urgent", 900, false), class("usual", 40, true)]).await;
    let urgent = sample().with("/scheduling", json!({"priorityClass": "urgent"}));
    for (body, priority) in [(urgent, 900), (sample(), 40)] {
        assert_eq!(
            install.admin.create(&body).await.read().await["admission"]["priority"],
            priority
        );
    }
    install.admin.delete("admin/config/PriorityClass/urgent").await.refuses(409);
}
