//! Builds on nodes and in namespaces that allow more or less.

use std::fs;

use crate::harness::*;

const CLONE_NEWUSER: u64 = 0x1000_0000;

/// Prints the first id that the step's root has on the node, and whether seccomp filters the step.
fn showing_its_user() -> String {
    format!(
        "FROM {}\nRUN awk '{{print $2}}' /proc/self/uid_map && awk '/^Seccomp:/ {{print $2}}' /proc/self/status\n",
        busybox()
    )
}

/// Returns a security context whose seccomp profile fails one call, as the node's own policy or sysctl would.
fn refusing(rule: Value) -> String {
    let name = fresh_name("profile");
    let folder =
        format!("{}/state/var/lib/kubelet/seccomp", required_env("BERTH_TEST_CLUSTER_DIR"));
    let rule = rule.with("/action", json!("SCMP_ACT_ERRNO"));
    fs::create_dir_all(&folder).unwrap();
    fs::write(
        format!("{folder}/{name}"),
        json!({"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [rule]}).to_string(),
    )
    .unwrap();
    json!({"seccompProfile": {"type": "Localhost", "localhostProfile": name}}).to_string()
}

#[tokio::test]
async fn a_steps_root_is_nobody_on_the_node_and_seccomp_is_on() {
    let builder = BuildInstall::new().await;
    let tolerations = json!([{"key": "builds", "operator": "Exists"}]);
    let _worker = builder.worker(&[("BERTH_BUILDER_TOLERATIONS", &tolerations.to_string())]).await;
    let build = builder
        .install
        .admin
        .draft_with(&format!("{}RUN sleep 600", showing_its_user()))
        .await
        .build()
        .await;
    build.until_message("RUN sleep").await;
    assert_eq!(build.printed().await, ["1500000000", "2"]);

    let job = builder.objects("jobs").await.remove(0);
    let pod = &job["spec"]["template"]["spec"];
    assert_eq!(
        (&pod["tolerations"], &pod["securityContext"]["seccompProfile"]["type"]),
        (&tolerations, &json!("RuntimeDefault"))
    );
    assert_eq!(pod["containers"][0]["resources"]["requests"]["ephemeral-storage"], "10737418240");
    let job = format!("job/build-{}", build.id);
    let owners = kubectl(&[
        "exec",
        "--namespace",
        &builder.namespace,
        &job,
        "--container=buildkitd",
        "--",
        "stat",
        "-c",
        "%u",
        "/proc/1",
    ])
    .await;
    assert_eq!(owners, "1500000000\n");
}

#[tokio::test]
async fn without_user_namespaces_a_build_keeps_off_the_nodes_of_berths_own_pods() {
    let builder = BuildInstall::new().await;
    let new_user = json!({"index": 0, "value": CLONE_NEWUSER, "valueTwo": CLONE_NEWUSER, "op": "SCMP_CMP_MASKED_EQ"});
    let context = refusing(json!({"names": ["unshare"], "args": [new_user]}));
    let _worker = builder.worker(&[("BERTH_BUILDER_SECURITY_CONTEXT", &context)]).await;
    let team = builder.install.tenant("team").await;
    let draft = team.client.draft_with(&showing_its_user()).await;

    let labels = json!({"app.kubernetes.io/name": "berth"});
    let container = json!({"name": "worker", "image": busybox()});
    kubectl_create(&[
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": builder.namespace}}),
        json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "worker", "namespace": builder.namespace}}),
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "worker", "namespace": builder.namespace, "labels": labels},
            "spec": {"nodeName": "testbed", "serviceAccountName": "worker", "terminationGracePeriodSeconds": 0, "containers": [container]}}),
    ])
    .await;
    let build = draft.build().await;
    build.until_message("anti-affinity").await;
    builder
        .install
        .database
        .execute("UPDATE builds SET started_at = now() - interval '11 minutes'")
        .await;
    assert_mentions(
        build.ends("FAILED").await["failureReason"].text(),
        &["user.max_user_namespaces", "builderNodeSelector"],
    );

    kubectl(&["delete", "pod", "worker", "--namespace", &builder.namespace]).await;
    let build = draft.build().await;
    build.ends("COMPLETED").await;
    assert_eq!(build.printed().await, ["0", "2"]);
}

#[tokio::test]
async fn a_node_or_a_namespace_that_cannot_build_is_named_with_the_setting() {
    let builder = BuildInstall::new().await;
    let draft = builder.install.admin.draft_with(&showing_its_user()).await;
    let reason_with = async |environment: Environment<'_>| {
        let _worker = builder.worker(environment).await;
        let reason = draft.build().await.ends("FAILED").await["failureReason"].text().to_owned();
        builder.until_empty().await;
        reason
    };
    let context = refusing(json!({"names": ["mount", "fsopen"]}));
    assert_mentions(
        &reason_with(&[("BERTH_BUILDER_SECURITY_CONTEXT", &context)]).await,
        &["AppArmor", "builderSecurityContext", "mount:"],
    );
    assert_mentions(&reason_with(&[("BERTH_BUILDER_IMAGE", "")]).await, &["no builderImage"]);
    kubectl(&[
        "label",
        "--overwrite",
        "namespace",
        &builder.namespace,
        "pod-security.kubernetes.io/enforce=baseline",
    ])
    .await;
    assert_mentions(&reason_with(&[]).await, &["builderNamespace", "violates PodSecurity"]);
}
