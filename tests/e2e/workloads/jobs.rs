//! Workloads that run to completion.

use crate::harness::*;

#[tokio::test]
async fn two_pods_exchange_data_and_their_success_frees_everything_but_their_logs() {
    let install = Install::new().await;
    let (gpus, worker) = (Gpus::advertise(&install, 2).await, install.worker().await);
    let team = install.tenant_owning("team", &gpus, 1).await;
    install
        .admin
        .patch(&team.path, &json!({"limits": {"maxConcurrentWorkloads": 1}}))
        .await
        .is(200);
    let script = r#"
        if [ "$RANK" = 0 ]; then heard=$(nc -l -p "$MASTER_PORT" -e sh -c 'read line; echo "$line" >/tmp/heard; echo weights'; cat /tmp/heard)
        else until heard=$({ echo gradients; sleep 1; } | nc "$MASTER_ADDR" "$MASTER_PORT" 2>/dev/null) && [ "$heard" ]; do sleep 0.2; done; fi
        echo "rank $RANK of $WORLD_SIZE heard $heard""#;
    let sidecar = json!({"name": "side", "imageUri": sample_image()});
    let body = job(script, 2, json!({}))
        .with(&format!("{GROUP}/resourceBundles"), json!(["gpu"]))
        .with(&format!("{CONTAINERS}/-"), sidecar);
    let training = team.client.create(&body).await;

    training.until_waiting_for("ExceedsMaximumQuota").await;
    assert_eq!(team.objects("jobs,pods", &training).await, [] as [Value; 0]);
    install.apply(&[gpus.queue("team", 2)]).await;
    let done = training.until("succeeded").await;
    assert_eq!(
        (&done["job"], &done["admission"], &done["endpoint"]),
        (&json!({"retries": 0, "exitCode": 0}), &Value::Null, &Value::Null)
    );
    assert_eq!(team.gpus_in_use().await, [0.0, 0.0]);
    until(
        async || team.objects("jobs,pods,services,networkpolicies", &training).await,
        Vec::is_empty,
    )
    .await;
    assert_mentions(
        &training.log_lines().await.join("\n"),
        &["rank 0 of 2 heard gradients", "rank 1 of 2 heard weights"],
    );
    training.invoke("").await.refuses(404);
    assert_mentions(&training.start().await.refuses(409), &["succeeded"]);
    team.client.patch(&training.sub("settings"), &json!({"runtime": {}})).await.refuses(409);

    // It has left its slot and its draft to another, and a new scheduler does not revive it.
    drop(worker);
    let _worker = install.worker().await;
    let again = body.with("/artifact", Value::Null).with("/artifactId", done["artifactId"].clone());
    team.client
        .create(&again.with(&format!("{GROUP}/replicaCount"), json!(3)))
        .await
        .until_waiting_for("ExceedsMaximumQuota")
        .await;
    assert_eq!(
        (training.read().await["status"].text(), training.event_count("Proton Admitted").await),
        ("succeeded", 1)
    );
}

#[tokio::test]
async fn one_pods_failure_restarts_all_until_the_retries_are_used_up() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let script = r#"
        echo "rank $RANK starts"
        if [ "$RANK" = 0 ]; then trap exit TERM; httpd -p "$MASTER_PORT" -h /www; sleep 600 & wait; fi
        until wget -qO- "$MASTER_ADDR:$MASTER_PORT" >/dev/null 2>&1; do sleep 0.2; done
        echo "loss is NaN"; exit 7"#;
    let training = team.client.create(&job(script, 2, json!({"maxRetries": 1}))).await;
    let failed = training.until("failed").await;
    assert_eq!(failed["job"], json!({"retries": 1, "exitCode": 7}));
    assert_mentions(summary(&failed), &["exit code 7"]);
    assert_eq!(failed["statusDetails"]["logTail"], json!(["rank 1 starts", "loss is NaN"]));
    assert_eq!(
        [
            training.event_count("Proton Retried").await,
            training.event_count("Proton Admitted").await
        ],
        [1, 1]
    );
    let lines = training.log_lines().await;
    assert_eq!(lines.iter().filter(|line| *line == "rank 1 starts").count(), 2, "{lines:?}");
}

#[tokio::test]
async fn a_preempted_job_gets_its_grace_uses_no_retry_and_starts_over() {
    let install = Install::new().await;
    let (gpus, _worker) = (Gpus::advertise(&install, 1).await, install.worker().await);
    let team = install.tenant_owning("team", &gpus, 1).await;
    let on_gpu = |body: Value| body.with(&format!("{GROUP}/resourceBundles"), json!(["gpu"]));
    // Its clean exit after the checkpoint must not pass for success.
    let script = "trap 'echo saving; until test -e /tmp/go; do sleep 0.2; done; echo checkpoint written; exit 0' TERM
        echo ready; until test -e /tmp/done; do sleep 0.2; done";
    let training =
        team.client.create(&on_gpu(job(script, 1, json!({"gracePeriodSeconds": 120})))).await;
    until(async || training.log_lines().await, |lines| lines.contains(&"ready".into())).await;
    assert_eq!(
        team.object("pods", &training).await["spec"]["terminationGracePeriodSeconds"],
        2 + 120
    );

    let first = team.pod_names(&training).await.remove(0);
    let urgent = team
        .client
        .create(&on_gpu(job("true", 1, json!({}))).with("/importance", json!("high")))
        .await;
    until(async || training.log_lines().await, |lines| lines.contains(&"saving".into())).await;
    team.end_container(&first, &["touch", "/tmp/go"]).await;
    urgent.until("succeeded").await;
    training.until("running").await;
    until(
        async || training.log_lines().await,
        |lines| lines.contains(&"checkpoint written".into()),
    )
    .await;
    team.finish_job(&training).await;
    assert_eq!(training.until("succeeded").await["job"]["retries"], 0);
    assert_eq!(training.event_count("Proton Preempted").await, 1);
}

#[tokio::test]
async fn a_job_ends_at_its_deadline_and_its_limits_are_checked() {
    let install = Install::with(&[("BERTH_MAX_JOB_GRACE_PERIOD_SECONDS", "60")]).await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let refusals = [
        (job("true", 1, json!({"gracePeriodSeconds": 61})), "runtime.job.gracePeriodSeconds"),
        (job("true", 1, json!({"deadlineSeconds": 0})), "runtime.job.deadlineSeconds"),
        (sample().with("/runtime/job", json!({})), "runtime.job"),
        (
            sample().with("/artifact/type", json!("job")),
            "artifact.spec.containerGroups[0].containers[0].port",
        ),
    ];
    for (body, path) in refusals {
        team.client.post("workloads", &body).await.rejects_field(path);
    }
    let endless = team
        .client
        .create(&job(
            "sleep 600",
            1,
            json!({"deadlineSeconds": 3, "gracePeriodSeconds": 1, "maxRetries": 5}),
        ))
        .await;
    let failed = endless.until("failed").await;
    assert_eq!(
        (&failed["statusDetails"]["reason"], &failed["job"]["retries"]),
        (&json!("DeadlineExceeded"), &json!(0))
    );
}
