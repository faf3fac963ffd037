//! Finding, warning and stopping workloads that hold GPUs without using them.

use crate::harness::*;

#[tokio::test]
async fn an_idle_holder_is_warned_and_then_stopped_and_a_used_one_is_left_alone() {
    let install = Install::new().await;
    let (gpus, _worker) = (Gpus::advertise(&install, 2).await, install.worker().await);
    let team = install.tenant_owning("team", &gpus, 2).await;
    let idle = team.client.run(&on_gpus(1).with("/name", json!("notebook"))).await;
    let used = team.client.run(&on_gpus(1).with("/name", json!("chat"))).await;
    let mut stream = Events::open(used.invocation(reqwest::Method::GET, "events/3000/200")).await;
    stream.next().await;
    let admin = install.admin.terminal();
    let find = async || admin.json("berth get --all-orgs --idle 0 --node testbed").await;
    until(find, |found| found.each("name") == ["notebook"]).await;

    for (table, column) in [
        ("usage_records", "started_at"),
        ("protons", "running_since"),
        ("request_statistics", "last_request_at"),
    ] {
        install
            .database
            .execute(&format!("UPDATE {table} SET {column} = {column} - interval '1 hour'"))
            .await;
    }
    let policy =
        async |policy: Value| install.admin.put("admin/policies/idle", &policy).await.is(200);
    policy(json!({"warnAfterSeconds": 600, "stopAfterWarningSeconds": 3600})).await;
    idle.until_event("Workload Idle", "1 GPU with no request").await;
    assert_mentions(idle.diagnosis().await["summary"].text(), &["will be stopped at"]);
    policy(json!({"warnAfterSeconds": 600, "stopAfterWarningSeconds": 1})).await;
    assert_eq!(idle.until("stopped").await["statusDetails"]["reason"], "Idle");
    assert_eq!(used.event_count("Workload Idle").await, 0);

    admin.stdout_of("berth admin idle-policy --off && berth stop --all-orgs chat --reason 'The node needs a repair.'").await;
    assert_mentions(summary(&used.read().await), &["needs a repair"]);
    drop(stream);
    assert_mentions(summary(&used.until("stopped").await), &["needs a repair"]);
}

/// A pod that serves a file stands in for NVIDIA's exporter.
#[tokio::test]
async fn a_job_can_be_idle_only_once_an_exporter_measures_its_gpus() {
    let install = Install::new().await;
    let gpus = Gpus::advertise(&install, 2).await;
    let (team, worker) = (install.tenant_owning("team", &gpus, 2).await, install.worker().await);
    let (mut jobs, mut page) = (Vec::new(), String::new());
    for (name, percent) in [("quiet", 1), ("busy", 90)] {
        let body = job("sleep 600", 1, json!({"gracePeriodSeconds": 0}))
            .with(&format!("{GROUP}/resourceBundles"), json!(["gpu"]));
        let job = team.client.run(&body.with("/name", json!(name))).await;
        let pod = team.object("pods", &job).await["metadata"]["name"].take();
        page += &format!(
            "DCGM_FI_DEV_GPU_UTIL{{container=\"web\",namespace=\"{}\",pod={pod}}} {percent}\n",
            team.namespace
        );
        jobs.push(job);
    }
    let idle = async || {
        install.admin.get("admin/workloads?idle=true&idleMinutes=0&orderBy=name").await.is(200)["data"].take()
    };
    assert_eq!(idle().await, json!([]));

    let exporter = fresh_name("exporter");
    let serve = r#"echo "$0" >/tmp/metrics && exec httpd -f -p 9400 -h /tmp"#;
    kubectl(&[
        "run",
        &exporter,
        "--image",
        &busybox(),
        "--labels=app=nvidia-dcgm-exporter",
        "--command",
        "--",
        "sh",
        "-c",
        serve,
        &page,
    ])
    .await;
    kubectl(&["wait", "--for=condition=Ready", "--timeout=120s", &format!("pod/{exporter}")]).await;
    // A new leader takes its first sample sooner than this one takes its next.
    worker.terminate().await;
    let _worker = install.worker().await;
    let history = async || team.client.get(&jobs[1].sub("resourceHistory")).await.is(200);
    until(history, |history| history["data"].each("gpuPercent").contains(&&json!(90.0))).await;
    assert_eq!(idle().await[1]["measured"]["gpuPercent"], 1.0);
    kubectl(&["delete", "pod", &exporter, "--now", "--wait=false"]).await;
}
