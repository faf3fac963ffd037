//! Namespaces with a range of ids, as on OpenShift. An admission policy stands in for its constraint `restricted-v2`.

use crate::harness::*;

const RANGE: &str = "openshift.io/sa.scc.uid-range=1000680000/10000";

#[tokio::test]
async fn services_and_jobs_run_with_the_namespaces_ids_whatever_user_their_image_has() {
    let install = Install::new().await;
    let (_worker, team) = (install.worker().await, install.bound_tenant(json!({})).await);
    kubectl(&["annotate", "namespace", &team.namespace, RANGE]).await;
    let contexts = "([object.spec] + object.spec.containers + object.spec.?ephemeralContainers.orValue([])).map(it, dyn(it).?securityContext.orValue({}))";
    let in_range = format!(
        "{contexts}.all(it, [it.?runAsUser, it.?fsGroup].all(id, !id.hasValue() || id.value() / 10000 == 100068))"
    );
    let object = |kind: &str, spec: Value| json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": team.namespace}, "spec": spec});
    let pods = json!({
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": team.namespace}},
        "resourceRules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE", "UPDATE"], "resources": ["pods", "pods/ephemeralcontainers"]}],
    });
    let policy = [
        object(
            "ValidatingAdmissionPolicy",
            json!({"matchConstraints": pods, "validations": [{"expression": in_range, "message": "out of range"}]}),
        ),
        object(
            "ValidatingAdmissionPolicyBinding",
            json!({"policyName": team.namespace, "validationActions": ["Deny"]}),
        ),
    ];
    kubectl_create(&policy).await;
    let outsider = [team
        .pending_pod("outsider", &[json!({})])
        .with("/spec/securityContext", json!({"fsGroup": 1_000}))];
    let refusal = async || {
        String::from_utf8(kubectl_on(&outsider, &["create", "--dry-run=server"]).await.stderr)
            .unwrap()
    };
    until(refusal, |refusal| refusal.contains("out of range")).await;

    let job = team.client.create(&job("id -u", 1, json!({}))).await;
    let of_root = sample_with(json!({"imageUri": busybox()}));
    for body in [sample(), of_root] {
        let service = team.client.run(&body).await;
        assert_eq!(team.shell(&service, "id -u; touch /home/berth/writable").await, "1000680000\n");
    }
    job.until("succeeded").await;
    until(async || job.log_lines().await, |lines| *lines == ["1000680000"]).await;
    kubectl_on(&policy, &["delete"]).await;
}

#[tokio::test]
async fn the_network_probe_takes_its_namespaces_id() {
    let (install, relay) = (Install::new().await, Relay::to_kubernetes("workers").await);
    let labels = json!({"pod-security.kubernetes.io/enforce": "restricted"});
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "berth-network-probe", "labels": labels}});
    // Another test's probe may have created it.
    kubectl_on(&[namespace], &["create"]).await;
    kubectl(&["annotate", "--overwrite", "namespace", "berth-network-probe", RANGE]).await;
    relay.hold(&["DELETE ", "berth-network-probe"]);
    let _worker = install
        .worker_with(&[
            ("BERTH_KUBECONFIG", &relay.setting),
            ("BERTH_NETWORK_PROBE_IMAGE", &busybox()),
        ])
        .await;
    let own = format!(
        "--selector=berth/probe-of={}",
        install.database.scalar("SELECT id FROM install").await
    );
    let users = "--output=jsonpath={.items[*].spec.template.spec.securityContext.runAsUser}";
    let read =
        async || kubectl(&["get", "jobs", "--namespace=berth-network-probe", &own, users]).await;
    assert!(
        until(read, |users| !users.is_empty()).await.split(' ').all(|user| user == "1000680000")
    );
}
