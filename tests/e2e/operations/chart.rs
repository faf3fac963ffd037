//! The chart, installed and operated as the docs say, from an image of the binary under test.

use std::fs;

use tempfile::NamedTempFile;

use crate::harness::*;

#[tokio::test]
async fn an_operator_installs_upgrades_under_load_rotates_keys_and_restores_a_backup() {
    let operator = Operator::new().await;
    let shell = &operator.shell;
    // Berth runs under ids like OpenShift's, which its image does not know.
    let (ca, images) = (PrivateCa::new(), shell.stdout_of("cat images.yaml").await);
    let values = (serde_json::from_str::<Value>(&images).unwrap())
        .with(
            "/podSecurityContext",
            json!({"runAsUser": 1_000_680_000, "runAsGroup": 0, "fsGroup": 1_000_680_000}),
        )
        .with("/privateCa", json!({"certificates": ca.certificate()}));
    shell.save("images.yaml", values.to_string());
    assert_mentions(&shell.run_docs("first-install.md").await, &["hello", "running"]);
    let trusted =
        r#"kubectl exec deployment/berth-workers -- sh -c 'id -u; cat "${SSL_CERT_DIR#*:}"/*'"#;
    assert_eq!(shell.stdout_of(trusted).await, format!("1000680000\n{}", ca.certificate()));
    let admin = operator.admin().await;
    let probed =
        async || admin.get("admin/clusters/default").await.is(200)["networkPolicies"].take();
    until(probed, |found| found["enforcement"] != "unknown").await;
    assert_mentions(&shell.run_docs("doctor.md#Running").await, &["confined", "Problems: 0."]);
    let team = admin.first_organization().await;
    let credential = json!({"name": "token", "credentialType": "bearer", "token": "kept"});
    let credential = admin.post("credentials", &credential).await.is(201)["credentialId"].take();
    let variables = json!([{"source": "dr-credential", "name": "TOKEN", "drCredentialId": credential, "key": "token"}]);
    let body = sample_with(json!({"environmentVars": variables}))
        .with(&format!("{GROUP}/resourceBundles"), json!(["cpu.tiny"]));
    let workload = admin.run(&body).await;
    let pods = team.pod_uids(&workload).await;

    let own_pods = "kubectl get pods --selector app.kubernetes.io/component=api --output name";
    let keys = "kubectl get secret berth-keys --output jsonpath={.data.BERTH_ENCRYPTION_KEYS}";
    let (before, old_keys, load) =
        (shell.stdout_of(own_pods).await, shell.stdout_of(keys).await, Load::on(&[&workload]));
    let upgrading = async {
        shell.run_docs("helm.md#Upgrading").await;
        let are_new = |now: &String| !before.lines().any(|pod| now.contains(pod));
        until(async || shell.stdout_of(own_pods).await, are_new).await;
        assert_eq!(shell.stdout_of(keys).await, old_keys);
        assert_mentions(&shell.run_docs("backup.md#Rotating").await, &["Encrypted 1 "]);
        assert_ne!(shell.stdout_of(keys).await, old_keys);
    };
    tokio::select! {
        () = upgrading => load.assert_nothing_was_lost().await,
        () = keep_calling(&admin) => unreachable!(),
    }

    shell.run_docs("backup.md#Backing").await;
    let forgotten = admin.run(&body).await;
    let more = json!({"containerGroups": [{"resourceBundles": ["cpu.tiny"], "replicaCount": 2}]});
    assert_eq!(
        workload.outcome_of(&workload.settings(&more).await.is(202)).await["status"],
        "completed"
    );
    shell.run_docs("backup.md#Restoring").await;
    // The node routes a Service to its first pods a moment after they are ready.
    let is_routed = async || admin.request(reqwest::Method::GET, "workloads").send().await.is_ok();
    until(is_routed, |is_routed| *is_routed).await;
    let unknown = async || admin.get("admin/unknownObjects").await.is(200)["data"].take();
    until(unknown, |listed| listed.each("id") == [forgotten.id.as_str()]).await;
    assert_eq!(team.pod_uids(&forgotten).await.len(), 1);
    admin.terminal().run_docs("backup.md#Unknown objects").await;
    until(async || team.everything_of(&forgotten).await, Vec::is_empty).await;
    admin.get(&forgotten.path).await.refuses(404);
    until(async || team.pod_uids(&workload).await, |now| *now == pods).await;
    assert_eq!(
        team.object("pods", &workload).await["status"]["containerStatuses"][0]["restartCount"],
        0
    );
    workload.invoke("").await.served();
    assert_eq!(team.shell(&admin.run(&body).await, "echo $TOKEN").await, "kept\n");

    // The first revision is from before the rotation. Argo CD applies what `helm template` prints.
    let secrets = operator.secrets().await;
    shell.stdout_of("helm rollback berth 1 --force-conflicts --wait").await;
    assert_eq!(operator.secrets().await, secrets);
    let sync = "helm template berth helm/berth --values images.yaml --values values.yaml |
        kubectl apply --server-side --force-conflicts --field-manager helm --filename -";
    shell.stdout_of(sync).await;
    shell.stdout_of("kubectl wait job --all --for condition=complete --timeout 2m").await;
    assert_eq!(operator.secrets().await, secrets);

    let printed = shell.run_docs("backup.md#A lost").await;
    let key = printed.lines().find(|line| line.starts_with("berth_")).unwrap().into();
    Client { key, ..admin }.get("admin/organizations").await.is(200);
    let fewer = "--reuse-values --set taskWorkers.replicaCount=1 --force-conflicts";
    shell.stdout_of(&format!("helm upgrade berth helm/berth {fewer}")).await;
}

fn render(values: &Value) -> Result<Vec<Value>, String> {
    // A dry run needs the release's namespace.
    kubeconfig_for("api");
    render_chart(values, &[])
}

async fn assert_valid(objects: &[Value]) {
    let options = ["apply", "--server-side", "--force-conflicts", "--dry-run=server"];
    let checked = kubectl_on(objects, &options).await;
    assert!(checked.status.success(), "{checked:?}");
}

fn find<'a>(objects: &'a [Value], kind: &str, name: &str) -> &'a Value {
    objects.iter().find(|it| it["kind"] == kind && it["metadata"]["name"] == name).unwrap()
}

#[test]
fn every_render_is_the_same_and_holds_no_generated_secret() {
    let values = json!({"postgres": {"enabled": true}});
    let objects = render(&values).unwrap();
    assert!(objects == render(&values).unwrap(), "two renders differ");
    assert!(objects.iter().all(|object| object["kind"] != "Secret"));
}

#[tokio::test]
async fn values_reach_berth_and_wrong_ones_are_refused() {
    let bundle = json!({"id": "gpu.l4", "name": "L4", "cpu_count": 4, "memory_mb": 1_048_576, "use_cases": ["workload"], "gpu_type_label": "l4"});
    let values = json!({
        "database": {"existingSecret": "db"}, "existingSecret": "keys", "taskWorkers": {"enabled": false},
        "builds": {"registry": "registry.example/team", "existingSecret": "logins"},
        "ingress": {"enabled": true, "host": "berth.example", "tlsSecretName": "tls"}, "monitoring": {"enabled": true, "labels": {"a": "b"}},
        "oidc": {"issuer": "https://id.example", "audience": "berth"}, "workloads": {"maxContainersPerGroup": 1},
        "LRS_GPU_CONTAINER_SIZES": [bundle], "LRS_CPU_CONTAINER_SIZES": "[]",
        "nodeGroups": {"labelToNodeGroupMap": {"l4": "a"}, "nodeGroupsByName": {"a": {"labels": {"gpu": "l4"}}}},
    });
    let objects = render(&values).unwrap();
    let all =
        |kind: &str| objects.iter().filter(|object| object["kind"] == kind).collect::<Vec<_>>();
    let counts = ["Secret", "Deployment", "Ingress", "HorizontalPodAutoscaler", "PrometheusRule"]
        .map(|kind| all(kind).len());
    assert_eq!(counts, [0, 1, 1, 1, 1]);
    let built_in =
        objects.iter().filter(|object| !object["apiVersion"].text().starts_with("monitoring."));
    assert_valid(&built_in.cloned().collect::<Vec<_>>()).await;

    let settings = NamedTempFile::new().unwrap();
    fs::write(&settings, all("ConfigMap")[0]["data"]["settings.json"].text()).unwrap();
    let given =
        all("Deployment")[0]["spec"]["template"]["spec"]["containers"][0]["env"].list().iter();
    let mut environment: Vec<_> =
        given.filter_map(|each| Some((each["name"].text(), each["value"].as_str()?))).collect();
    environment.extend([
        ("BERTH_CONFIG", settings.path().to_str().unwrap()),
        ("BERTH_METRICS_LISTEN", "127.0.0.1:0"),
    ]);
    let install = Install::with(&environment).await;
    let admin = &install.admin;
    assert_eq!(admin.get("admin/bundles/gpu.l4").await.is(200)["memory_mb"], 1_048_576);
    let sidecar = json!({"name": "side", "imageUri": busybox()});
    admin.post("workloads", &sample().with(&format!("{CONTAINERS}/-"), sidecar)).await.is(422);

    for (pointer, value, cause) in [
        ("/database", json!({}), "exactly one of database.url"),
        ("/taskWorker", json!({}), "taskWorker"),
        ("/maxConcurrentReconciles", json!(0), "maxConcurrentReconciles"),
        ("/ingress/host", json!(""), "ingress.host"),
        ("/image", json!({"tag": 2.0}), "/image/tag"),
    ] {
        assert_mentions(&render(&values.clone().with(pointer, value)).unwrap_err(), &[cause]);
    }
}

#[tokio::test]
async fn a_workload_domain_adds_gateway_pods_and_a_wildcard_route_to_them() {
    let values = json!({
        "database": {"existingSecret": "db"}, "workloadDomain": "https://apps.example:8443",
        "ingress": {"enabled": true, "host": "berth.example", "workloadTlsSecretName": "tls"},
        "httpRoute": {"parentRefs": [{"name": "edge"}]},
    });
    let (routes, objects): (Vec<_>, Vec<_>) =
        render(&values).unwrap().into_iter().partition(|it| it["kind"] == "HTTPRoute");
    assert_eq!(routes[0]["spec"]["hostnames"], json!(["*.apps.example"]));
    let spec = |kind| &find(&objects, kind, "berth-gateway")["spec"];
    assert_eq!(spec("Ingress")["rules"][0]["host"], "*.apps.example");
    assert_eq!(spec("HorizontalPodAutoscaler")["scaleTargetRef"]["name"], "berth-gateway");
    let pod = &spec("Deployment")["template"];
    assert_eq!(spec("Service")["selector"], pod["metadata"]["labels"]);
    assert_eq!(pod["spec"]["containers"][0]["command"], json!(["berth", "gateway"]));
    assert_eq!(pod["spec"]["terminationGracePeriodSeconds"], 3_621);
    assert_valid(&objects).await;
}

#[tokio::test]
async fn a_platforms_additions_reach_every_pod_and_cannot_break_a_selector() {
    let values = json!({
        "database": {"existingSecret": "db"}, "workloadDomain": "apps.example",
        "commonLabels": {"team": "ml", "app.kubernetes.io/name": "other"},
        "api": {"podLabels": {"tier": "front"}, "serviceAccount": {"annotations": {"iam": "reader"}}},
        "taskWorkers": {"serviceAccount": {"annotations": {"iam": "writer"}}},
        "privateCa": {"existingConfigMap": "bundle", "existingSecret": "issuer"},
        "sidecars": [{"name": "proxy", "image": "proxy:1"}],
        "extraVolumes": [{"name": "sockets", "emptyDir": {}}],
        "extraVolumeMounts": [{"name": "sockets", "mountPath": "/sockets"}],
        "ingress": {"enabled": true, "host": "berth.example", "annotations": {"nginx.ingress.kubernetes.io/proxy-read-timeout": "90"}},
    });
    let objects = render(&values).unwrap();
    assert_valid(&objects).await;
    assert!(objects.iter().all(|object| object["metadata"]["labels"]["team"] == "ml"));
    for name in ["berth-api", "berth-gateway", "berth-workers"] {
        let Value::Object(template) = &find(&objects, "Deployment", name)["spec"]["template"]
        else {
            panic!()
        };
        let (labels, pod) = (&template["metadata"]["labels"], &template["spec"]);
        assert_eq!([&labels["team"], &labels["app.kubernetes.io/name"]], ["ml", "berth"]);
        assert_eq!(labels["tier"] == "front", name == "berth-api");
        assert_eq!(
            pod["initContainers"],
            json!([{"name": "proxy", "image": "proxy:1", "restartPolicy": "Always"}])
        );
        assert_eq!(
            pod["containers"][0]["volumeMounts"].each("mountPath")[2..],
            ["/etc/berth-ca", "/sockets"]
        );
    }
    let annotations = |kind, name| &find(&objects, kind, name)["metadata"]["annotations"];
    assert_eq!(
        ["berth-api", "berth-workers"].map(|name| &annotations("ServiceAccount", name)["iam"]),
        ["reader", "writer"]
    );
    for name in ["berth", "berth-gateway"] {
        let nginx =
            |key| &annotations("Ingress", name)[format!("nginx.ingress.kubernetes.io/proxy-{key}")];
        assert_eq!(
            ["body-size", "request-buffering", "read-timeout"].map(nginx),
            ["0", "off", "90"]
        );
    }
    let path = values.with("/privateCa", json!({"certificates": "ca.crt"}));
    assert_mentions(&render(&path).unwrap_err(), &["--set-file"]);
}

#[test]
fn on_openshift_no_pod_asks_for_an_id() {
    let values = json!({"postgres": {"enabled": true}, "gateway": {"enabled": true}});
    for (options, ids) in [(&[][..], 3), (&["--api-versions=security.openshift.io/v1"], 0)] {
        let objects = render_chart(&values, options).unwrap();
        let contexts =
            objects.iter().filter_map(|it| it.pointer("/spec/template/spec/securityContext"));
        let count = |context: &Value| {
            ["runAsUser", "runAsGroup", "fsGroup"].iter().filter_map(|key| context.get(key)).count()
        };
        assert_eq!(Vec::from_iter(contexts.map(count)), [ids; 5]);
    }
}
