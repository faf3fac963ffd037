//! What the last release stored opens whole. `./dev record-release` writes tests/release.

use std::path::Path;

use crate::harness::{snapshot::Snapshot, *};

/// Migrates the release's database, and serves it with no worker.
async fn upgraded() -> (Snapshot, Install) {
    let (snapshot, database) =
        Snapshot::read(&Path::new(ROOT).join("tests/release")).restore().await;
    let mut serve = database.command("serve", &[("BERTH_BUILD_REGISTRY", &build_prefix())]);
    let api = Process::start_berth(&mut serve).await;
    let admin = snapshot.client("admin", &api);
    (snapshot, Install { api, admin, database })
}

#[tokio::test]
async fn the_last_releases_database_gives_the_answers_that_it_gave_then() {
    let (snapshot, install) = upgraded().await;
    assert!(snapshot.answers.len() > 100);
    let differences = snapshot.differences_in(&install.api).await;
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

/// The cluster has none of the release's objects, so the workers make them from the templates that it stored.
#[tokio::test]
async fn the_last_releases_work_carries_on() {
    let (snapshot, install) = upgraded().await;
    let team = {
        let id = install.database.scalar("SELECT id FROM organizations WHERE name = 'team'").await;
        let path = format!("admin/organizations/{id}");
        let namespace = install.admin.get(&path).await.is(200)["namespace"].text().into();
        Tenant { id, namespace, path, client: snapshot.client("boss", &install.api) }
    };
    let client = &team.client;
    let listed = client.get("workloads?limit=100").await.is(200)["data"].take();
    let named = |name: &str| {
        let id = listed.list().iter().find(|each| each["name"] == name).expect(name)["id"].text();
        Workload { client: client.clone(), id: id.into(), path: format!("workloads/{id}") }
    };
    let until_served = async |workload: &Workload| {
        until(async || workload.invoke("").await, |answer| answer.status == 200).await.text
    };
    let replacement = client.get(&named("replacing").sub("replacement")).await.is(200);
    assert_eq!(replacement["status"], "initializing");
    let open_build =
        "SELECT format('artifacts/%s/builds/%s', artifact_id, id) FROM builds WHERE is_open";
    let build = install.database.scalar(open_build).await;
    let builder = BuildInstall { install, namespace: fresh_name("berth-builds") };
    let _worker = builder.worker(&[]).await;

    let running = named("running");
    until_served(&running).await;
    assert_eq!(
        team.shell(&running, "echo $PASSWORD $DATAROBOT_API_TOKEN").await,
        format!("stored by the release {}\n", snapshot.about.keys["workload"])
    );

    assert_eq!(named("replacing").outcome_of(&replacement).await["status"], "completed");
    assert_mentions(
        &until_served(&named("replacing")).await,
        &[replacement["candidateProtonIds"][0].text()],
    );

    // The waiting job needs the quota that this one holds.
    let training = named("training");
    let has_started =
        |pods: &Vec<Value>| pods.len() == 1 && pods[0]["status"]["phase"] == "Running";
    until(async || team.objects("pods", &training).await, has_started).await;
    team.finish_job(&training).await;
    training.until("succeeded").await;
    named("waiting").until("succeeded").await;
    named("submitted").until("succeeded").await;

    for (name, status) in [("stopped", "stopped"), ("succeeded", "succeeded"), ("failed", "failed")]
    {
        assert_eq!(named(name).read().await["status"], status);
    }
    for name in ["stopped", "succeeded", "failed", "at-zero"] {
        assert_eq!(team.objects("pods", &named(name)).await, [] as [Value; 0], "{name}");
    }
    named("stopped").start().await.is(202);
    until_served(&named("stopped")).await;
    until_served(&named("at-zero")).await;

    let built =
        until(async || client.get(&build).await.is(200), |build| !build["endedAt"].is_null()).await;
    assert_eq!(built["status"], "COMPLETED", "{built:#}");

    // A record that the release opened is closed when its workload stops.
    let open = format!("usage_records WHERE workload_id = '{}' AND ended_at IS NULL", running.id);
    assert_eq!(builder.install.database.count(&open).await, 1);
    running.stop().await.is(202);
    running.until("stopped").await;
    assert_eq!(builder.install.database.count(&open).await, 0);
}
