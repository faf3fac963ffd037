//! How long a replica that is leaving may go on answering.

use futures::future::join_all;
use reqwest::Method;

use crate::harness::*;

const SHORT_DRAIN: Environment = &[("BERTH_DRAIN_TIMEOUT_SECONDS", "1")];

#[tokio::test]
async fn a_leaving_replica_finishes_its_streams_until_somebody_waits_for_its_quota() {
    let install = Install::new().await;
    let (gpus, _worker) =
        (Gpus::advertise(&install, 2).await, install.worker_with(SHORT_DRAIN).await);
    let team = install.tenant_owning("team", &gpus, 2).await;
    let workload = team.client.run(&abrupt().with("/runtime", on_gpus(2)["runtime"].take())).await;
    // The gateway may learn of the second pod a moment after the worker does.
    let greeting = async || workload.invoke("").await.served().to_owned();
    let first = greeting().await;
    until(greeting, |other| *other != first).await;
    let open = async |path| Events::open(workload.invocation(Method::GET, path)).await;
    let (finite, endless) = (["events/24/500"; 12], ["events/9999/500"; 12]);
    let (finite, mut endless) =
        (join_all(finite.map(open)).await, join_all(endless.map(open)).await);

    let begun = workload.settings(&runtime_with_count(1)).await.is(202);
    assert_eq!(workload.outcome_of(&begun).await["status"], "completed");
    assert_eq!(join_all(finite.into_iter().map(Events::count_to_end)).await, [24; 12]);
    assert_eq!(team.pod_names(&workload).await.len(), 2);

    // The streams on the replica that stays do not hold up the other.
    let on_gpu = team.client.create(&on_gpus(1)).await;
    on_gpu.until("running").await;
    assert_eq!(team.pod_names(&workload).await.len(), 1);
    let flows_on = async |stream: &mut Events| {
        for _ in 0..60 {
            stream.try_next().await.ok()??;
        }
        Some(())
    };
    let flowing = join_all(endless.iter_mut().map(flows_on)).await.into_iter().flatten().count();
    assert!((1..12).contains(&flowing), "{flowing} streams flow");
}

#[tokio::test]
async fn a_stream_on_a_replica_that_stays_holds_up_no_scale_down() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let workload = team.client.run(&abrupt()).await;
    let mut stream = Events::open(workload.invocation(Method::GET, "events/9999/500")).await;
    let first = team.pod_names(&workload).await;
    for count in [2, 1] {
        // A pod's age has whole seconds, and the newer pod is the one that goes.
        for _ in 0..3 {
            stream.next().await;
        }
        workload.outcome_of(&workload.settings(&runtime_with_count(count)).await.is(202)).await;
    }
    assert_eq!(team.pod_names(&workload).await, first);
    assert_eq!(workload.settled_count(&install).await, "1");
}

#[tokio::test]
async fn a_version_with_an_open_stream_keeps_its_quota_while_its_cluster_cannot_be_read() {
    let (install, relay) = (Install::new().await, Relay::to_kubernetes("workers").await);
    let settings = [("BERTH_KUBECONFIG", &*relay.setting), ("BERTH_RELEASE_TIMEOUT_SECONDS", "1")];
    let (team, _worker) = (install.tenant("team").await, install.worker_with(&settings).await);
    let workload = team.client.run(&abrupt()).await;
    let mut stream = Events::open(workload.invocation(Method::GET, "events/9999/500")).await;
    workload.stop().await.is(202);
    workload.until_reason("RequestsInFlight").await;

    relay.cut();
    // A release is forced after two failed runs.
    let failing = async || install.database.count("wakeups WHERE failures > 2").await;
    until(failing, |count| *count > 0).await;
    assert_eq!(workload.read().await["status"], "stopping");
    stream.next().await;

    relay.restore();
    drop(stream);
    workload.until("stopped").await;
}
