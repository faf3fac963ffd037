//! Workloads that do not come up, and how each says why.

use crate::harness::*;

#[tokio::test]
async fn a_bad_image_is_errored_and_can_be_stopped() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let missing = format!("{}/no/such-image:1", open_registry());
    let workload = team.client.create(&sample_with(json!({"imageUri": missing}))).await;

    let errored = workload.until("errored").await;
    assert_mentions(errored["statusDetails"]["reason"].text(), &["ImagePull"]);
    assert_mentions(summary(&errored), &[&missing]);
    assert_mentions(&workload.invoke("").await.refuses(503), &["errored", &missing]);
    assert_mentions(&workload.start().await.refuses(409), &["errored"]);
    assert_eq!(team.objects("poddisruptionbudgets", &workload).await, [] as [Value; 0]);

    workload.stop().await.is(202);
    workload.until("stopped").await;
    assert_eq!(team.everything_of(&workload).await, [] as [Value; 0]);
    let events = team.client.get(&workload.sub("events")).await.is(200);
    let failure =
        events["data"].list().iter().find(|event| event["eventType"] == "Proton Errored").unwrap();
    assert_mentions(failure["details"]["message"].text(), &[&missing]);
}

#[tokio::test]
async fn a_crash_loop_is_errored_with_its_exit_code_and_last_lines() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let script = r"printf 'no model \0 \377 here\n' | tee /dev/termination-log; exit 3";
    let workload = team.client.create(&running_script(script)).await;

    let has_log = |workload: &Value| !workload["statusDetails"]["logTail"].list().is_empty();
    let errored = until(async || workload.read().await, has_log).await;
    assert_eq!(
        [&errored["status"], &errored["statusDetails"]["reason"]],
        ["errored", "CrashLoopBackOff"]
    );
    assert_mentions(summary(&errored), &["exit code 3"]);
    assert_eq!(errored["statusDetails"]["logTail"], json!(["no model \u{fffd} \u{fffd} here"]));
    assert!(!workload.history().await.contains(&"Proton Running".into()));
}

#[tokio::test]
async fn an_oom_kill_is_errored_as_such() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let workload =
        team.client.create(&running_script("exec dd if=/dev/zero of=/dev/null bs=200M")).await;
    assert_eq!(workload.until_reason("OOMKilled").await["status"], "errored");
}

#[tokio::test]
async fn a_start_past_its_timeout_is_errored_and_can_still_recover() {
    let install = Install::with(&[("BERTH_STARTUP_TIMEOUT_SECONDS", "2")]).await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let gated = running_script("until test -e /tmp/go; do sleep 0.2; done; exec /bin/sample");
    let patient =
        team.client.create(&gated.clone().with("/runtime/startupTimeoutSeconds", json!(600))).await;
    let workload = team.client.create(&gated).await;

    let is_late = |workload: &Value| {
        summary(workload).contains("(2)") && summary(workload).contains("does not answer")
    };
    let errored = until(async || workload.read().await, is_late).await;
    assert_eq!(
        [&errored["status"], &errored["statusDetails"]["reason"]],
        ["errored", "StartupTimeout"]
    );
    assert_eq!(patient.until_reason("NotReady").await["status"], "launching");

    team.shell(&workload, "touch /tmp/go").await;
    workload.until("running").await;
}

#[tokio::test]
async fn a_pod_that_kubernetes_calls_ready_is_not_running_until_a_request_reaches_it() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    // The probe passes on 8080, and nothing listens on the port that the gateway would use.
    let workload = team
        .client
        .create(&sample_with(json!({"port": 9000, "readinessProbe": eager_probe("/")})))
        .await;

    let unreached =
        until(async || workload.read().await, |it| summary(it).contains("refused")).await;
    assert_eq!(
        [&unreached["status"], &unreached["statusDetails"]["reason"]],
        ["launching", "Unreachable"]
    );
    assert_mentions(summary(&unreached), &["port 9000"]);
    assert_eq!(
        workload.status_details().await.is(200)["replicas"][0]["containers"][0]["ready"],
        true
    );

    team.shell(&workload, "httpd -p 9000").await;
    workload.until("running").await;
}

#[tokio::test]
async fn a_refusal_by_kubernetes_reaches_the_status_and_the_events() {
    let install = Install::new().await;
    let (team, _worker) =
        (install.bound_tenant(json!({"allowRootImages": true})).await, install.worker().await);
    let enforce = async |level: &str| {
        let label = format!("pod-security.kubernetes.io/enforce={level}");
        kubectl(&["label", "--overwrite", "namespace", &team.namespace, &label]).await
    };
    enforce("restricted").await;
    let (service, job) = (
        team.client.create(&sample()).await,
        team.client.create(&as_job(running_script("true"))).await,
    );
    for workload in [&service, &job] {
        let refused = workload.until_reason("FailedCreate").await;
        assert_eq!(refused["status"], "provisioning");
        assert_mentions(summary(&refused), &["violates PodSecurity"]);
        let events = team.client.get(&workload.sub("events")).await.is(200);
        assert_eq!(events["data"][0]["eventType"], "Proton Refused");
        assert_mentions(events["data"][0]["details"]["message"].text(), &["violates PodSecurity"]);
        workload.until_blocked_at("namespaceQuota", "FailedCreate").await;
    }

    enforce("baseline").await;
    service.until("running").await;
    job.until("succeeded").await;
}

#[tokio::test]
async fn a_release_that_hangs_says_why_and_is_forced_at_its_deadline() {
    let install = Install::new().await;
    let team =
        install.tenant_from(json!({"name": "team", "limits": {"maxConcurrentWorkloads": 1}})).await;
    let patient = install.worker().await;
    let workload = team.client.run(&sample()).await;
    // Not the pod: the node would end its containers, and an ended pod holds nothing.
    let service = team.object("services", &workload).await;
    let service = format!("service/{}", service["metadata"]["name"].text());
    let set_finalizers = async |finalizers: Value| {
        let patch = json!({"metadata": {"finalizers": finalizers}}).to_string();
        team.kubectl(&["patch", &service, "--type=merge", "--patch", &patch]).await
    };
    set_finalizers(json!(["example.com/hold"])).await;

    workload.stop().await.is(202);
    let stuck = until(
        async || workload.read().await,
        |workload| summary(workload).contains("A finalizer is blocking"),
    )
    .await;
    assert_eq!([&stuck["status"], &stuck["admission"]["state"]], ["stopping", "releasing"]);
    assert_mentions(stuck["admission"]["reasons"][0]["message"].text(), &["forced 300 s after"]);
    assert_mentions(&workload.start().await.refuses(409), &["stopping"]);
    team.client.post("workloads", &sample()).await.refuses(403);

    assert!(patient.terminate().await);
    let _worker = install.worker_with(&[("BERTH_RELEASE_TIMEOUT_SECONDS", "1")]).await;
    workload.until("stopped").await;
    assert!(
        workload
            .history()
            .await
            .ends_with(&["Proton Release Forced".into(), "Proton Stopped".into()])
    );
    let trail = team.client.get("auditTrail").await.is(200);
    assert_eq!(trail["data"][0]["subjectId"], workload.id);
    assert_mentions(&trail["data"][0]["details"].to_string(), &["forced after 1 s"]);
    set_finalizers(Value::Null).await;
    until(async || team.everything_of(&workload).await, Vec::is_empty).await;
}

#[tokio::test]
async fn a_server_that_is_slow_to_answer_runs_and_holds_up_no_other() {
    let install = Install::new().await;
    let team = install.tenant("team").await;
    let _worker = install.worker_with(&[("BERTH_MAX_CONCURRENT_RECONCILES", "1")]).await;
    // It listens at once, as a model server may, and answers only when it is told to.
    let serve = r"until test -e /tmp/go; do sleep 0.2; done; printf 'HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n'; sleep 1";
    let script = format!("trap exit TERM; nc -ll -p 8080 -e /bin/sh -c \"{serve}\" & wait");
    let slow = team.client.create(&running_script(&script)).await;
    assert_mentions(summary(&slow.until_reason("Unreachable").await), &["not answered yet"]);

    team.client.run(&sample()).await;
    assert_eq!(slow.read().await["status"], "launching");
    team.shell(&slow, "touch /tmp/go").await;
    slow.until("running").await;
}
