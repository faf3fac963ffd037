//! Scaling by what replicas and the cluster measure.

use crate::harness::*;

async fn pods(team: &Tenant, workload: &Workload) -> Vec<String> {
    team.live_objects("pods", workload)
        .await
        .iter()
        .map(|pod| pod["metadata"]["name"].text().to_owned())
        .collect()
}

#[tokio::test]
async fn replicas_are_scraped_and_one_that_says_nothing_keeps_all_from_scaling_down() {
    let install = Install::new().await;
    let (_worker, team) = (install.worker().await, install.tenant("team").await);
    let body = scaled_by(
        "gpuRequestQueueDepth",
        5,
        json!({"minReplicaCount": 1, "metricsPort": 9090, "scaleDownDelaySeconds": 0}),
    )
    .with(
        &format!("{GROUP}/autoscaling/policies/-"),
        json!({"scalingMetric": "jobs_open", "target": 10}),
    )
    .with(
        &format!("{PRIMARY}/entrypoint"),
        json!(["sh", "-c", "httpd -f -vv -p 9090 -h /tmp 2>>/tmp/requests & exec sample"]),
    );
    let workload = team.client.run(&body).await;
    let publish = async |pod: &str, waiting: u32, jobs: u32| {
        let page = format!("vllm:num_requests_waiting{{model=\"m\"}} {waiting}\njobs_open {jobs}");
        team.kubectl(&[
            "exec",
            pod,
            "--",
            "sh",
            "-c",
            r#"echo "$0" >/tmp/new && mv /tmp/new /tmp/metrics"#,
            &page,
        ])
        .await;
    };
    workload
        .until_event(
            "Proton Metric Missing",
            "/metrics on port 9090 cannot be read: it answered 404",
        )
        .await;

    let first = pods(&team, &workload).await.remove(0);
    publish(&first, 9, 0).await;
    workload
        .until_event(
            "Proton Scaled",
            "from 1 to 2 replicas, because gpuRequestQueueDepth is 9 in total",
        )
        .await;
    workload.until_replicas(2).await;
    publish(&first, 0, 0).await;
    // By the second scrape from now, the autoscaler has decided several times on the new figures.
    let scrapes = async || {
        let count = ["exec", &first, "--", "grep", "-c", "url:/metrics", "/tmp/requests"];
        team.kubectl(&count).await.trim().parse::<u32>().unwrap()
    };
    let before = scrapes().await;
    until(scrapes, |now| *now >= before + 2).await;
    publish(&first, 0, 25).await;
    workload
        .until_event("Proton Scaled", "from 2 to 3 replicas, because jobs_open is 25 in total")
        .await;
    assert_eq!(workload.event_count("Proton Scaled").await, 2);

    workload.until_replicas(3).await;
    for pod in pods(&team, &workload).await {
        publish(&pod, 0, 0).await;
    }
    workload.until_replicas(1).await;
}

/// Only the slow tests build a metrics-server, so here a custom resource has the API server give figures at the same path.
async fn serve_resource_metrics() {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let definition = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "pods.metrics.k8s.io", "annotations": {"api-approved.kubernetes.io": "unapproved, for a test"}},
        "spec": {
            "group": "metrics.k8s.io", "scope": "Namespaced", "names": {"kind": "PodMetrics", "plural": "pods"},
            "versions": [{"name": "v1beta1", "served": true, "storage": true, "schema": schema}],
        },
    });
    assert!(kubectl_on(&[definition], &["apply"]).await.status.success());
}

/// This is a part of the test below, which must first see a cluster that serves no metrics.
async fn a_jobs_use_is_shown_and_its_peak_outlasts_it(team: &Tenant) {
    let job = team.client.run(&job("sleep 600", 1, json!({"gracePeriodSeconds": 0}))).await;
    let pod = team.object("pods", &job).await["metadata"].take();
    let metadata =
        json!({"name": pod["name"], "namespace": team.namespace, "labels": pod["labels"]});
    let containers = json!([{"name": "web", "usage": {"cpu": "12000000n", "memory": "40960Ki"}}]);
    let figures = [
        json!({"apiVersion": "metrics.k8s.io/v1beta1", "kind": "PodMetrics", "metadata": metadata, "containers": containers}),
    ];
    until(async || kubectl_on(&figures, &["apply"]).await, |output| output.status.success()).await;
    let (shell, top) = (team.client.terminal(), format!("berth top {}", job.id));
    let shown = until(async || shell.stdout_of(&top).await, |shown| shown.contains("Peak")).await;
    assert_mentions(&shown, &["0.012", "40Mi", "64Mi"]);
    let history =
        async || team.client.get(&job.sub("resourceHistory")).await.is(200)["data"].take();
    let samples = until(history, |samples| !samples.list().is_empty()).await;
    assert_eq!(
        (&samples[0]["cpu"], &samples[0]["memoryBytes"]),
        (&json!(0.012), &json!(41_943_040.0))
    );
    job.stop().await.is(202);
    job.until("stopped").await;
    assert_eq!(shell.json(&top).await.each("currentValue"), [41_943_040.0]);
}

#[tokio::test]
async fn cpu_is_read_from_the_cluster_in_percent_of_the_request() {
    let install = Install::new().await;
    let (_worker, team) = (install.worker().await, install.tenant("team").await);
    let workload = team
        .client
        .run(&scaled_by("cpuAverageUtilization", 50, json!({"minReplicaCount": 1})))
        .await;
    workload.until_event("Proton Metric Missing", "metrics.k8s.io").await;
    serve_resource_metrics().await;
    a_jobs_use_is_shown_and_its_peak_outlasts_it(&team).await;
    let measure = async |cpu: &str| {
        let figures = |pod: String| {
            let metadata = json!({"name": pod, "namespace": team.namespace, "labels": {"berth/workload": workload.id}});
            json!({"apiVersion": "metrics.k8s.io/v1beta1", "kind": "PodMetrics", "metadata": metadata, "containers": [{"name": "web", "usage": {"cpu": cpu}}]})
        };
        let all: Vec<_> = pods(&team, &workload).await.into_iter().map(figures).collect();
        until(async || kubectl_on(&all, &["apply"]).await, |output| output.status.success()).await;
    };
    measure("45000000n").await;
    workload
        .until_event(
            "Proton Scaled",
            "from 1 to 2 replicas, because cpuAverageUtilization is 90 in total",
        )
        .await;
    workload.until_replicas(2).await;
    measure("1m").await;
    workload.until_replicas(1).await;
}

#[tokio::test]
async fn an_added_replica_that_finds_no_node_is_explained_and_given_up_again() {
    let install = Install::new().await;
    let _worker = install.worker().await;
    let team = install.tenant_owning("team", &Gpus::advertise(&install, 1).await, 3).await;
    let body = scaled_by("jobs_open", 1, json!({"minReplicaCount": 1, "metricsPort": 9090}))
        .with(&format!("{GROUP}/resourceBundles"), json!(["gpu"]))
        .with(
            &format!("{PRIMARY}/entrypoint"),
            json!([
                "sh",
                "-c",
                "echo jobs_open 2 >/tmp/metrics; httpd -p 9090 -h /tmp && exec sample"
            ]),
        );
    let workload = team.client.run(&body).await;
    workload.until_event("Proton Scaled", "from 1 to 2").await;
    workload.until_blocked_at("nodeFit", "NoRoomOnNodes").await;
    assert_eq!(workload.read().await["status"], "running");

    let serving = workload.invoke("").await.served().trim().replace("Hello from ", "");
    team.kubectl(&["exec", &serving, "--", "sh", "-c", "echo jobs_open 0 >/tmp/metrics"]).await;
    workload.until_replicas(1).await;
    assert_eq!(pods(&team, &workload).await.iter().filter(|pod| **pod == serving).count(), 1);
    until(async || workload.diagnosis().await, |found| found["stage"] == "none").await;
}
