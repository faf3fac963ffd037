//! The workers' own behaviour, seen through a relay in front of the Kubernetes API.

use std::time::Instant;

use futures::future::join_all;

use crate::harness::*;

const READ_DEPLOYMENT: [&str; 2] = ["GET ", "/deployments/proton-"];

async fn relayed_worker(install: &Install, environment: Environment<'_>) -> (Relay, Process) {
    let relay = Relay::to_kubernetes("workers").await;
    let worker =
        install.worker_with(&[environment, &[("BERTH_KUBECONFIG", &relay.setting)]].concat()).await;
    (relay, worker)
}

fn count(lines: &[String], parts: &[&str]) -> usize {
    lines.iter().filter(|line| parts.iter().all(|part| line.contains(part))).count()
}

/// Waits until the worker has renewed the scheduler's lease so many times, which it does once a second.
/// Unlike a sleep, this lasts longer when the worker is slow.
async fn until_heartbeats(install: &Install, count: usize) {
    let lease = async || install.database.scalar("SELECT lease_ends_at FROM scheduler").await;
    let mut last = lease().await;
    for _ in 0..count {
        last = until(lease, |now| *now != last).await;
    }
}

#[tokio::test]
async fn a_worker_killed_in_mid_job_is_taken_over() {
    let install = Install::new().await;
    let team = install.tenant("team").await;
    let (relay, doomed) = relayed_worker(&install, &[]).await;
    relay.hold(&["PUT ", "/deployments/"]);
    let workload = team.client.create(&sample()).await;
    relay.until_holding(1).await;
    let _heir = install.worker().await;
    let replicas = async || team.object("deployments", &workload).await["spec"]["replicas"].take();
    assert_eq!(replicas().await, 0);

    drop(doomed);
    // The next sweep is further away than a test waits, so only the missed heartbeats can free the job.
    until(replicas, |replicas| *replicas == 1).await;
    workload.until("running").await;
    assert_eq!(install.database.count("reservations").await, 1);
}

#[tokio::test]
async fn a_worker_that_thaws_after_a_stop_starts_no_pod() {
    for stale_write in ["PUT ", "POST "] {
        let install = Install::new().await;
        let team = install.tenant("team").await;
        let (relay, frozen) = relayed_worker(&install, &[]).await;
        relay.hold(&[stale_write, "/deployments"]);
        let workload = team.client.create(&sample()).await;
        relay.until_holding(1).await;
        frozen.signal("STOP");

        let heir = install.worker().await;
        workload.stop().await.is(202);
        workload.until("stopped").await;
        drop(heir);
        let reads = count(&relay.seen(), &READ_DEPLOYMENT);
        relay.restore();
        frozen.signal("CONT");

        until(async || count(&relay.seen(), &READ_DEPLOYMENT), |now| *now > reads).await;
        until(async || team.everything_of(&workload).await, Vec::is_empty).await;
        assert_eq!(
            team.kubectl(&["get", "events", "--field-selector=reason=SuccessfulCreate"]).await,
            ""
        );
        assert_eq!(workload.read().await["status"], "stopped");
    }
}

#[tokio::test]
async fn reconcile_concurrency_binds() {
    let install = Install::new().await;
    let team = install.tenant("team").await;
    let (relay, _worker) =
        relayed_worker(&install, &[("BERTH_MAX_CONCURRENT_RECONCILES", "2")]).await;
    relay.hold(&["POST ", "/deployments"]);
    let (start, mut workloads) = (Instant::now(), Vec::new());
    for _ in 0..5 {
        let workload = team.client.create(&sample()).await;
        workload.until("provisioning").await;
        workloads.push(workload);
    }

    relay.until_holding(2).await;
    // The worker polls its queue several times per heartbeat, so a third job would begin meanwhile.
    until_heartbeats(&install, 3).await;
    // A held call times out after 15 s, and so frees its place.
    let (held, rounds) = (relay.held(), 1 + start.elapsed().as_secs() as usize / 15);
    assert!(held.len() <= 2 * rounds, "{held:#?}");
    relay.restore();
    for workload in workloads {
        workload.until("running").await;
    }
}

#[tokio::test]
async fn the_clients_rate_limit_binds() {
    let install = Install::new().await;
    let team = install.tenant("team").await;
    for _ in 0..3 {
        team.client.create(&sample()).await;
    }
    let (qps, burst) = (5, 4);
    let started = Instant::now();
    let limit = [
        ("BERTH_KUBERNETES_CLIENT_CONFIG_QPS", "5"),
        ("BERTH_KUBERNETES_CLIENT_CONFIG_BURST", "4"),
    ];
    let (relay, _worker) = relayed_worker(&install, &limit).await;

    // An upper bound, so a slow machine cannot fail it.
    let calls = async || {
        let (calls, seconds) = (relay.seen().len(), started.elapsed().as_secs_f64());
        assert!(
            calls as f64 <= f64::from(burst) + f64::from(qps) * seconds,
            "{calls} calls in {seconds} s"
        );
        calls
    };
    until(calls, |calls| *calls >= 40).await;
}

#[tokio::test]
async fn restarting_berth_writes_nothing_and_a_sweep_reads_nothing() {
    let install = Install::new().await;
    let (team, first) = (install.tenant("team").await, install.worker().await);
    let workload = team.client.run(&sample()).await;
    let pod = team.object("pods", &workload).await["metadata"]["uid"].take();
    team.until_paused(&workload).await;
    assert!(first.terminate().await);

    let (relay, _worker) = relayed_worker(&install, &[("BERTH_SWEEP_INTERVAL_SECONDS", "1")]).await;
    let runs = format!("SELECT run FROM wakeups WHERE subject = '{}'", workload.id);
    let runs = async || install.database.scalar(&runs).await.parse::<u64>().unwrap();
    let until_sweeps = async |count| {
        let before = runs().await;
        until(runs, |now| *now >= before + count).await;
    };
    let reads = || relay.seen().iter().filter(|line| !line.contains("watch=true")).count();
    // A job that runs before the watches have listed the cluster reads the API server.
    let reads_of_sweeps = async || {
        let before = reads();
        until_sweeps(3).await;
        reads() - before
    };
    until(reads_of_sweeps, |reads| *reads == 0).await;
    // A review only asks who the account is, or what it may do.
    let is_read = |line: &String| line.starts_with("GET ") || line.contains("/selfsubject");
    assert!(relay.seen().iter().all(is_read), "{:#?}", relay.seen());
    assert_eq!(team.object("pods", &workload).await["metadata"]["uid"], pod);
    assert_eq!(workload.history().await, ["Workload Created", "Proton Admitted", "Proton Running"]);
}

#[tokio::test]
async fn between_sweeps_an_idle_worker_reads_nothing() {
    let install = Install::new().await;
    let team = install.tenant("team").await;
    let (relay, _worker) = relayed_worker(&install, &[]).await;
    team.until_paused(&team.client.run(&sample()).await).await;
    // Other tests change the cluster, and watches report that. Reads of this namespace have no such cause.
    let reads = || count(&relay.seen(), &[&format!("/namespaces/{}", team.namespace)]);
    assert!(reads() > 0);
    // The last events of the start may still be on their way.
    let reads_of_ten_seconds = async || {
        let before = reads();
        until_heartbeats(&install, 10).await;
        reads() - before
    };
    until(reads_of_ten_seconds, |reads| *reads == 0).await;
}

#[tokio::test]
async fn failures_are_retried_less_and_less_often_until_they_pass() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    team.client.run(&sample()).await;
    team.kubectl(&["create", "quota", "budget", "--hard=services=1"]).await;
    team.kubectl(&["wait", "quota/budget", "--for=jsonpath={.status.used.services}=1"]).await;
    let workload = team.client.create(&sample()).await;
    let refused = workload.until_reason("FailedCreate").await;
    assert_mentions(refused["statusDetails"]["summary"].text(), &["exceeded quota: budget"]);

    let subject = format!("wakeups WHERE subject = '{}'", workload.id);
    let backed_off = format!("{subject} AND failures >= 3 AND due_at > now() + interval '2 s'");
    until(async || install.database.count(&backed_off).await, |rows| *rows == 1).await;
    team.kubectl(&["delete", "quota", "budget"]).await;
    workload.until("running").await;
    until(
        async || install.database.count(&format!("{subject} AND failures = 0")).await,
        |rows| *rows == 1,
    )
    .await;
}

#[tokio::test]
async fn with_no_live_worker_replacements_and_builds_are_refused_with_the_cause() {
    let builder = BuildInstall::new().await;
    let team = builder.install.tenant("team").await;
    let (workload, draft) =
        (team.client.create(&sample()).await, team.client.draft_with("FROM scratch").await);
    let assert_both_are_refused = async || {
        for answer in [
            workload.settings(&sample()["runtime"]).await,
            team.client.post_empty(&draft.builds()).await,
        ] {
            assert_mentions(&answer.refuses(503), &["No worker", "taskWorkers.enabled"]);
        }
    };
    assert_both_are_refused().await;

    let worker = builder.worker(&[]).await;
    workload.outcome_of(&workload.settings(&sample()["runtime"]).await.is(202)).await;
    drop(worker);
    let lease_ended_long_ago = "UPDATE scheduler SET lease_ends_at = now() - interval '11 seconds'";
    builder.install.database.execute(lease_ended_long_ago).await;
    assert_both_are_refused().await;
    assert_eq!(builder.install.database.count("builds").await, 0);
}

#[tokio::test]
async fn processes_that_start_together_migrate_an_empty_database_once() {
    let database = Database::create().await;
    let mut commands =
        ["serve", "work", "serve", "work"].map(|command| database.command(command, &[]));
    for process in join_all(commands.iter_mut().map(Process::start_berth)).await {
        until(async || process.probe("readyz").await, |status| *status == 200).await;
        assert!(process.terminate().await);
    }
    assert_eq!((database.count("install").await, database.count("gateway_leases").await), (1, 0));
}
