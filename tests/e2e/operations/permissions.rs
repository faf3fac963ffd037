//! What the chart's accounts may not do. All other end-to-end tests run under them, and so show that they may do enough.

use crate::harness::*;

/// A shell in which kubectl signs in as one of the chart's accounts.
fn shell_of(account: &str) -> Terminal {
    let nobody = Client { origin: String::new(), key: String::new() };
    nobody.terminal().with("KUBECONFIG", kubeconfig_for(account).display())
}

async fn assert_refused(shell: &Terminal, arguments: &str, cause: &str) {
    assert_mentions(&shell.fails(1, &format!("kubectl {arguments}")).await, &[cause]);
}

#[tokio::test]
async fn neither_account_works_in_another_namespace_or_gets_itself_in() {
    let (install, workers, api) = (Install::new().await, shell_of("workers"), shell_of("api"));
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let workload = team.client.run(&sample()).await;
    let (own, other) = (&team.namespace, fresh_name("other"));
    kubectl(&["create", "namespace", &other]).await;
    kubectl(&["create", "secret", "generic", "private", "--namespace", &other]).await;

    let bind = |role: &str, account: &str| {
        format!(
            "create rolebinding more --clusterrole {role} --serviceaccount {account} --dry-run=server"
        )
    };
    let to_itself = bind("berth:berth-workers:namespaced", "berth:berth-workers");
    for (command, cause) in [
        ("get secrets", "forbidden"),
        ("create secret generic new --dry-run=server", "forbidden"),
        ("run pod --image none --dry-run=server", "forbidden"),
        ("create deployment new --image none --dry-run=server", "forbidden"),
        ("create job new --image none --dry-run=server", "forbidden"),
        (&to_itself, "only in its own namespaces"),
    ] {
        workers.stdout_of(&format!("kubectl --namespace {own} {command}")).await;
        assert_refused(&workers, &format!("--namespace {other} {command}"), cause).await;
    }
    let relabel = |name: &str, labels: Value| {
        let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}});
        format!("replace --dry-run=server --filename - <<<'{namespace}'")
    };
    let as_own = json!({"app.kubernetes.io/managed-by": "berth", "pod-security.kubernetes.io/enforce": "baseline"});
    for (command, cause) in [
        ("get secrets --all-namespaces".into(), "forbidden"),
        ("get secret berth-workers-token --namespace berth".into(), "forbidden"),
        (format!("delete namespace {other} --dry-run=server"), "only its own namespaces"),
        (relabel(&other, as_own), "only its own namespaces"),
        (relabel(own, json!({})), "must enforce Pod Security"),
        (
            format!("--namespace {own} run root --image none --privileged --dry-run=server"),
            "PodSecurity",
        ),
        (
            format!("--namespace {own} {}", bind("cluster-admin", "berth:berth-workers")),
            "not currently held",
        ),
        (
            format!("--namespace {own} {}", bind("berth:berth-api:namespaced", "default:default")),
            "its own accounts",
        ),
        (to_itself.replace("rolebinding", "clusterrolebinding"), "forbidden"),
        (
            "delete validatingadmissionpolicy bindings.berth.berth --dry-run=server".into(),
            "forbidden",
        ),
    ] {
        assert_refused(&workers, &command, cause).await;
    }
    for shell in [&workers, &api] {
        for permission in [
            "create pods --subresource exec",
            "create pods --subresource portforward",
            "get pods --subresource log",
        ] {
            let ask = async |namespace: &str| {
                shell
                    .run(&format!("kubectl auth can-i {permission} --namespace {namespace}"))
                    .await
                    .out
            };
            assert_eq!([ask(own).await, ask(&other).await], ["yes\n", "no\n"], "{permission}");
        }
    }
    assert_refused(&api, &format!("get secrets --namespace {own}"), "forbidden").await;

    let pod = team.object("pods", &workload).await;
    let [name, uid] = ["name", "uid"].map(|key| pod["metadata"][key].text());
    let node = format!("get --raw /api/v1/nodes/{}/proxy", pod["spec"]["nodeName"].text());
    let (reader, log) = ("--as berth:berth-workers:logs", format!("{name}_{uid}/web/0.log"));
    workers.stdout_of(&format!("kubectl {reader} {node}/logs/pods/{own}_{log}")).await;
    assert_refused(&workers, &format!("{node}/logs/pods/{own}_{log}"), "forbidden").await;
    for path in [format!("logs/pods/{other}_{log}"), "logs/".into(), "pods".into()] {
        assert_refused(&workers, &format!("{reader} {node}/{path}"), "only the log files").await;
    }
    discard_namespace(&other);
}

#[tokio::test]
async fn a_pod_in_the_namespace_for_builds_gets_no_more_than_the_builder_needs() {
    let (workers, builds) = (shell_of("workers"), fresh_name("berth-builds"));
    workers.stdout_of(&format!("kubectl create namespace {builds}")).await;
    open_to_berth(&builds).await;
    let create = |pod: Value, context: Value| {
        let container = json!({"name": "a", "image": "none", "securityContext": context});
        let pod =
            pod.with("/containers", json!([container])).with("/restartPolicy", json!("Never"));
        let job = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "a"}, "spec": {"template": {"spec": pod}}});
        format!("create --namespace {builds} --dry-run=server --filename - <<<'{job}'")
    };
    let with = |capability| json!({"capabilities": {"add": [capability]}});
    for allowed in [
        create(json!({}), with("SYS_ADMIN")),
        create(json!({"hostUsers": false}), with("SYS_MODULE")),
    ] {
        until(async || workers.run(&format!("kubectl {allowed}")).await, |it| it.code == 0).await;
    }
    for (pod, context) in [
        (json!({}), with("SYS_MODULE")),
        (json!({}), json!({"privileged": true})),
        (json!({"hostPID": true}), json!({})),
        (json!({"volumes": [{"name": "a", "hostPath": {"path": "/tmp"}}]}), json!({})),
    ] {
        assert_refused(&workers, &create(pod, context), "build may not").await;
    }
    discard_namespace(&builds);
    let without_builds = render_chart(&json!({"accountsOnly": true}), &[]).unwrap();
    assert!(!json!(without_builds).to_string().contains("SYS_ADMIN"));
}

#[tokio::test]
async fn deleted_bindings_and_secrets_are_made_again_without_a_sweep() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let credential = json!({"name": "token", "credentialType": "bearer", "token": "kept"});
    let credential =
        team.client.post("credentials", &credential).await.is(201)["credentialId"].take();
    let variables = json!([{"source": "dr-credential", "name": "TOKEN", "drCredentialId": credential, "key": "token"}]);
    let workload = team.client.run(&sample_with(json!({"environmentVars": variables}))).await;
    team.until_paused(&workload).await;
    for kind in ["secrets", "rolebindings"] {
        let names = async || team.kubectl(&["get", kind, "--output=name"]).await;
        let before = names().await;
        assert_mentions(&team.kubectl(&["delete", kind, "--all"]).await, &["deleted"]);
        until(names, |after| *after == before).await;
    }
    workload.stop().await.is(202);
    until(async || team.everything_of(&workload).await, Vec::is_empty).await;
}
