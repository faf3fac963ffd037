//! Clusters that grow. The tests stand in for the autoscaler.

use super::placement::{gpu_job, team_on};
use crate::harness::*;

fn any_objects(group: &str, kind: &str, plural: &str) -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}"), "annotations": {"api-approved.kubernetes.io": "unapproved, for tests"}},
        "spec": {
            "group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema, "subresources": {"status": {}}}],
        },
    })
}

#[tokio::test]
async fn an_autoscaler_is_noticed() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let remote = install.register("remote", &NODELESS, &team).await;
    let status = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "cluster-autoscaler-status", "namespace": "kube-system"}});
    let traces = [
        (any_objects("karpenter.sh", "NodePool", "nodepools"), "karpenter"),
        (status, "cluster-autoscaler"),
    ];
    let file = tempfile::NamedTempFile::new().unwrap();
    let run =
        |verb| output_of(kubectl_for(&NODELESS.admin).args([verb, "--filename"]).arg(file.path()));
    for (trace, name) in traces {
        std::fs::write(&file, trace.to_string()).unwrap();
        run("apply");
        until(
            async || install.admin.get(&remote.path).await.is(200),
            |cluster| cluster["autoscaler"] == name,
        )
        .await;
        run("delete");
    }
    assert_eq!(
        install.admin.get("admin/clusters/default").await.is(200)["autoscaler"],
        Value::Null
    );
}

#[tokio::test]
async fn a_pool_at_zero_gets_pending_pods_that_keep_to_one_rack() {
    let install = Install::new().await;
    let pool = FakePool::new(&install).await;
    let _worker = install.worker_with(&[("BERTH_NODES_ARE_AUTOSCALED", "true")]).await;
    let team = team_on(&install, &pool, &["racks"]).await;
    let gang = team
        .client
        .create(&gpu_job("gpu", 2).with("/scheduling", json!({"topology": {"required": RACK}})))
        .await;
    gang.until_reason("Unschedulable").await;
    pool.add(&[("a", 2), ("b", 2)]).await;
    until(async || team.pod_nodes(&gang).await, |nodes| nodes == "a a" || nodes == "b b").await;
}

#[tokio::test]
async fn pods_wait_for_a_provisioning_request_and_a_failure_tries_the_next_flavor() {
    let kind = "provisioningrequests";
    kubectl_on(&[any_objects("autoscaling.x-k8s.io", "ProvisioningRequest", kind)], &["apply"])
        .await;
    kubectl(&[
        "wait",
        "--for=condition=Established",
        "crd/provisioningrequests.autoscaling.x-k8s.io",
    ])
    .await;
    let install = Install::new().await;
    let (pool, _worker) = (FakePool::new(&install).await, install.worker().await);
    let team = team_on(&install, &pool, &["a", "b"]).await;
    let class = "best-effort-atomic-scale-up.autoscaling.x-k8s.io";
    let parameters = json!({"apiGroup": "kueue.x-k8s.io", "kind": "ProvisioningRequestConfig", "name": "atomic"});
    let config = json!({"provisioningClassName": class, "parameters": {"a": "b"}, "retryStrategy": {"backoffLimitCount": 1, "backoffBaseSeconds": 600}});
    install
        .apply(&[
            document("ProvisioningRequestConfig", "atomic", config.clone()),
            document("AdmissionCheck", "nodes", json!({"controllerName": "kueue.x-k8s.io/provisioning-request", "parameters": parameters})),
            pool.gpus.only_queue(&["a", "b"]).with("/spec/admissionChecksStrategy", json!({"admissionChecks": [{"name": "nodes"}]})),
        ])
        .await;

    // The job's request for this rack gets this condition.
    let answer = async |gang: &Workload, rack: &str, condition: &str| {
        let is_for_rack = |seen: &Value| {
            seen["admission"]["flavor"] == rack
                && seen["statusDetails"]["reason"] == "AwaitingNodes"
        };
        let waiting = until(async || gang.read().await, is_for_rack).await;
        let is_current =
            |request: &Value| summary(&waiting).contains(request["metadata"]["name"].text());
        let request = until(async || team.object(kind, gang).await, is_current).await;
        let (name, template) =
            (request["metadata"]["name"].text(), team.object("podtemplates", gang).await);
        let pod_sets =
            json!([{"count": 2, "podTemplateRef": {"name": template["metadata"]["name"]}}]);
        assert_eq!(
            request["spec"],
            json!({"provisioningClassName": class, "parameters": {"a": "b"}, "podSets": pod_sets})
        );
        assert_eq!(template["template"]["spec"]["nodeSelector"][RACK], rack);
        assert_eq!(team.pod_nodes(gang).await, "");
        let status = json!({"status": {"conditions": [{"type": condition, "status": "True", "message": "out of stock"}]}});
        team.kubectl(&[
            "patch",
            kind,
            name,
            "--subresource=status",
            "--type=merge",
            "--patch",
            &status.to_string(),
        ])
        .await;
        name.to_owned()
    };
    let gang = team.client.create(&gpu_job("gpu2", 2)).await;
    answer(&gang, "a", "Failed").await;
    gang.until_event("Proton Requeued", "out of stock").await;
    pool.add(&[("b1", 2), ("b2", 2)]).await;
    let request = answer(&gang, "b", "Provisioned").await;
    gang.until("running").await;
    let annotations = &team.objects("pods", &gang).await[0]["metadata"]["annotations"];
    assert_eq!(annotations["autoscaling.x-k8s.io/consume-provisioning-request"], request);

    let checked = json!({"admissionChecks": [{"name": "nodes", "onFlavors": ["a"]}]});
    gang.stop().await.is(202);
    gang.until("stopped").await;
    install
        .apply(&[pool.gpus.only_queue(&["a"]).with("/spec/admissionChecksStrategy", checked)])
        .await;
    let hasty = config.with("/retryStrategy/backoffBaseSeconds", json!(1));
    install.apply(&[document("ProvisioningRequestConfig", "atomic", hasty)]).await;
    gang.start().await.is(202);
    answer(&gang, "a", "Failed").await;
    until(async || gang.event_count("Proton Requeued").await, |count| *count == 2).await;
    answer(&gang, "a", "Failed").await;
    gang.until("stopped").await;
}
