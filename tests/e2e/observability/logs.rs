//! Containers' logs.

use std::collections::HashSet;

use crate::harness::*;

async fn logs(workload: &Workload, query: &str) -> Value {
    workload.client.get(&format!("otel/workload/{}/logs/?{query}", workload.id)).await.is(200)
}

async fn messages(workload: &Workload, query: &str) -> Vec<String> {
    logs(workload, query).await["data"]
        .each("message")
        .into_iter()
        .map(|message| message.text().to_owned())
        .collect()
}

#[tokio::test]
async fn the_logs_of_all_replicas_are_merged_filtered_and_outlive_their_pods() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    // The node removes a log with its pod, so the delay after SIGTERM lets even a slow worker begin to follow it.
    let script = r#"echo 'DEBUG warming'; echo '{"level": "error", "trace": "abc"}' >&2; printf '%020000d\n' 0
        /bin/sample & trap "sleep 8; kill $!; wait $!" TERM; wait"#;
    let body = sample_with(json!({"entrypoint": ["/bin/sh", "-c", script]}))
        .with(&format!("{GROUP}/replicaCount"), json!(2));
    let workload = team.client.run(&body).await;

    until(async || messages(&workload, "includes=00000").await, |long| long.len() == 2).await;
    until(async || messages(&workload, "level=warn").await, |errors| errors.len() == 2).await;
    let errors = logs(&workload, "level=warn").await["data"].take();
    assert_eq!(errors.each("level"), ["error", "error"]);
    assert_eq!(errors.each("replica").into_iter().collect::<HashSet<_>>().len(), 2);
    assert_eq!(
        messages(&workload, "searchKeys=message&searchValues=WARMING").await,
        ["DEBUG warming"; 2]
    );
    assert_eq!(messages(&workload, "traceId=abc&excludes=error").await, [""; 0]);
    assert!(messages(&workload, "includes=00000").await.iter().all(|long| long.len() == 20_000));
    team.client
        .get(&format!("otel/workload/{}/logs?limit=1001", workload.id))
        .await
        .rejects_field("limit");
    team.client
        .get(&format!("otel/workload/{}/logs?searchKeys=message", workload.id))
        .await
        .rejects_field("searchValues");

    // A line gets its time when the node reads it from its pod's pipe, so each must be read before the next is written.
    let mut calls = Value::Null;
    for (count, status) in (1..).zip([201, 202, 203]) {
        workload.invoke(&format!("status/{status}")).await;
        let page = async || logs(&workload, "includes=/status/").await;
        calls = until(page, |page| page["count"] == count).await["data"].take();
    }
    assert_eq!(
        calls.each("message"),
        ["GET /status/203 203", "GET /status/202 202", "GET /status/201 201"]
    );
    let middle = calls[1]["timestamp"].text();
    assert_eq!(
        messages(&workload, &format!("includes=/status/&startTime={middle}&endTime={middle}"))
            .await,
        ["GET /status/202 202"]
    );
    let page = logs(&workload, "includes=/status/&limit=1&offset=1").await;
    assert!(
        page["data"][0] == calls[1] && page["next"].is_string() && page["previous"].is_string(),
        "{page}"
    );

    workload.stop().await.is(202);
    workload.until("stopped").await;
    until(async || logs(&workload, "includes=/status/").await, |page| page["data"] == calls).await;
    // Their very last words, written after SIGTERM.
    until(async || messages(&workload, "includes=draining").await.len(), |count| *count == 2).await;
}

#[tokio::test]
async fn every_run_of_a_crashing_container_stays_readable_once() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    // The node removes a run's log when the next run ends, so each run lasts until the test ends it.
    let script = "cd /home/berth; echo run >>runs; echo attempt $(wc -l <runs)
        until rm crash 2>/dev/null; do sleep 0.2; done; exit 1";
    let workload = team.client.create(&running_script(script)).await;
    let until_logged = async |expected: &[&str]| {
        until(async || messages(&workload, "").await, |lines| lines == expected).await;
    };
    let crash = async || {
        let pod = team.pod_names(&workload).await.remove(0);
        team.end_container(&pod, &["touch", "/home/berth/crash"]).await;
    };
    until_logged(&["attempt 1"]).await;
    crash().await;
    until_logged(&["attempt 2", "attempt 1"]).await;

    crash().await;
    until_logged(&["attempt 3", "attempt 2", "attempt 1"]).await;
    assert_eq!(logs(&workload, "limit=1").await["totalCount"], 3);
}

#[tokio::test]
async fn the_log_of_a_crash_is_saved_before_its_pod_is_removed() {
    let install = Install::new().await;
    let (team, leader) = (install.tenant("team").await, install.worker().await);
    let script =
        "cd /home/berth; until rm crash 2>/dev/null; do sleep 0.2; done; echo no weights; exit 1";
    let workload = team.client.create(&running_script(script)).await;
    let container = async || {
        let pod = team.object("pods", &workload).await;
        pod["status"]["containerStatuses"][0].clone()
    };
    until(container, |container| container["state"]["running"].is_object()).await;

    // Only the leader follows logs, so from here on nothing does.
    drop(leader);
    install.database.execute("UPDATE scheduler SET epoch = epoch + 1").await;
    install.fake_live_worker().await;
    let pod = team.pod_names(&workload).await.remove(0);
    team.end_container(&pod, &["touch", "/home/berth/crash"]).await;
    until(container, |container| container["restartCount"] == 1).await;
    workload.stop().await.is(202);
    let _worker = install.worker().await;

    workload.until("stopped").await;
    assert_eq!(messages(&workload, "").await, ["no weights"]);
}

/// containerd 1.6 drops what is still in a container's pipe when that exits, so a burst needs a pause after it.
const EXIT: &str = "sleep 3; exit 0";

#[tokio::test]
async fn a_million_lines_are_each_kept_once_through_rotation_a_preemption_and_two_killed_workers() {
    let install = Install::new().await;
    let (gpus, worker) = (Gpus::advertise(&install, 1).await, install.worker().await);
    let team = install.tenant_owning("team", &gpus, 1).await;
    // The test gives each attempt its commands, so that the second goes on where the first ended.
    let script = "cd /home/berth; trap '. ./last; exit 0' TERM
        while :; do mv next now 2>/dev/null && . ./now && touch done; sleep 0.1; done";
    let body = job(script, 1, json!({})).with("/runtime", on_gpus(1)["runtime"].take());
    let workload = team.client.run(&body).await;
    let shell = async |script: String| {
        let pod = team.pod_names(&workload).await.remove(0);
        let script = format!("cd /home/berth; {script}");
        team.kubectl(&["exec", &pod, "--", "/bin/sh", "-c", &script]).await;
    };
    let order = async |command: &str| {
        shell(format!("rm -f done; echo '{command}' >new; mv new next")).await
    };
    let until_stored = async |lines: u64| {
        until(
            async || logs(&workload, "limit=1").await["totalCount"].as_u64(),
            |count| *count >= Some(lines),
        )
        .await;
    };

    order("seq 300000").await;
    until_stored(1).await;
    drop(worker);
    // The kubelet looks for files of more than 10 MiB every ten seconds.
    shell("until [ -e done ]; do sleep 0.1; done; sleep 11".into()).await;
    order("seq 300001 600000").await;
    shell("until [ -e done ]; do sleep 0.1; done; sleep 11".into()).await;
    let worker = install.worker().await;
    until_stored(600_000).await;

    let last =
        format!("echo 600001; until [ -e go ]; do sleep 0.1; done; seq 600002 601000; {EXIT}");
    shell(format!("echo '{last}' >last")).await;
    let preempted = team.pod_names(&workload).await.remove(0);
    let urgent =
        as_job(on_gpus(1)).with(&format!("{PRIMARY}/entrypoint"), json!(["/bin/sh", "-c", ":"]));
    let urgent = team.client.create(&urgent.with("/importance", json!("high"))).await;
    until_stored(600_001).await;
    team.end_container(&preempted, &["touch", "/home/berth/go"]).await;
    urgent.until("succeeded").await;
    workload.until("running").await;
    order(&format!("seq 601001 1000000; {EXIT}")).await;
    until_stored(601_001).await;
    drop(worker);
    let _worker = install.worker().await;
    workload.until("succeeded").await;

    let all = team.client.get(&workload.sub("logs")).await.text;
    let wrong = all.lines().zip(1..).find(|(line, number)| line.parse() != Ok(*number));
    assert_eq!((wrong, all.lines().count()), (None, 1_000_000));
    assert_eq!(team.client.get(&workload.sub("logs?attempt=1&tail=1")).await.text, "601000\n");
}

#[tokio::test]
async fn a_log_past_its_cap_keeps_its_beginning_and_its_end_and_says_what_is_missing() {
    let install = Install::new().await;
    let team = install.tenant("team").await;
    let _worker = install.worker_with(&[("BERTH_MAX_WORKLOAD_LOG_BYTES", "100Ki")]).await;
    let workload = team.client.create(&job(&format!("seq 50000; {EXIT}"), 1, json!({}))).await;
    workload.until("succeeded").await;
    let kept = format!("log_runs WHERE is_complete AND kept_bytes <= {}", 100 << 10);
    until(async || install.database.count(&kept).await, |runs| *runs == 1).await;

    let all = team.client.terminal().stdout_of(&format!("berth logs --all {}", workload.id)).await;
    let (head, rest) = all.split_once("WARNING Berth removed ").unwrap();
    let (removed, tail) = (rest.split(' ').next().unwrap(), rest.split_once('\n').unwrap().1);
    assert!(head.starts_with("1\n2\n") && tail.ends_with("\n50000\n"));
    assert_eq!(
        head.lines().count() + removed.parse::<usize>().unwrap() + tail.lines().count(),
        50_000
    );
}

#[tokio::test]
async fn a_job_is_followed_and_filtered_and_reads_as_on_a_terminal() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let shell = team.client.terminal();
    shell.save("script", r"for i in $(seq 4000); do printf '\r%5d' $i >&2; done; sleep 1; echo val_acc=0.9$RANK; sleep 1; echo >&2");
    let run = format!(
        r#"berth run {} --name bar --job -r 2 -b tiny --follow -- sh -c "$(cat script)""#,
        sample_image()
    );
    assert_mentions(&shell.stdout_of(&run).await, &["val_acc=0.90\n", "val_acc=0.91\n", " 4000\n"]);
    // The node reads stdout and stderr from two pipes, so either line may come first.
    let tail = shell.stdout_of("berth logs bar --replica 1 --tail 2").await;
    assert!(
        ["val_acc=0.91\n 4000\n", " 4000\nval_acc=0.91\n"].contains(&tail.as_str()),
        "{tail:?}"
    );
    assert_eq!(
        shell.stdout_of("berth logs bar --grep ACC=0.90 --since 1h").await,
        "val_acc=0.90\n"
    );
    assert_eq!(shell.stdout_of("berth logs bar --until 1h; berth logs bar --attempt 2").await, "");
}
