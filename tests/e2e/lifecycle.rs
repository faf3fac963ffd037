use futures::future::join_all;

use crate::harness::*;

#[tokio::test]
async fn a_workload_runs_stops_starts_and_is_deleted() {
    let install = Install::new().await;
    let team = install.tenant("team").await;
    let workload = team.client.create(&sample()).await;

    let submitted = workload.read().await;
    assert_eq!(submitted["status"], "submitted");
    assert_eq!(submitted["admission"]["reasons"][0]["code"], "AwaitingScheduler");
    assert_eq!(submitted["endpoint"], team.client.url(&format!("endpoints/{}/", workload.path)));
    workload.status_details().await.is(204);
    assert_mentions(&workload.invoke("").await.refuses(503), &["submitted"]);

    let _worker = install.worker().await;
    let admission = workload.until("running").await["admission"].take();
    assert_eq!([&admission["state"], &admission["reasons"]], [&json!("admitted"), &json!([])]);
    let pod = team.object("pods", &workload).await;
    let name = pod["metadata"]["name"].text();
    assert_eq!(workload.invoke("").await.served(), format!("Hello from {name}\n"));
    workload.start().await.is(200);

    let details = workload.status_details().await.is(200);
    let replica = &details["replicas"][0];
    assert_eq!(details["overallStatus"]["state"], "running");
    assert_eq!((&replica["name"], &replica["address"]), (&json!(name), &pod["status"]["podIP"]));
    assert_eq!(
        (&replica["containers"][0]["name"], &replica["containers"][0]["ready"]),
        (&json!("web"), &json!(true))
    );
    let proton = team.client.get(&workload.sub("protons")).await.is(200)["data"][0].take();
    assert_eq!((&proton["id"], &proton["role"]), (&submitted["protonId"], &json!("active")));
    assert!(proton["runningSince"].is_string());

    let changes = json!({"name": "renamed", "importance": "high", "description": null});
    let renamed = team.client.patch(&workload.path, &changes).await.is(200);
    assert_eq!(
        [&renamed["name"], &renamed["importance"], &renamed["status"]],
        ["renamed", "high", "running"]
    );

    assert_eq!(workload.stop().await.is(202)["trackVia"], team.client.url(&workload.sub("")));
    assert_mentions(&workload.invoke("").await.refuses(503), &["stop"]);
    assert_eq!(workload.until("stopped").await["admission"], Value::Null);
    assert_eq!(team.everything_of(&workload).await, [] as [Value; 0]);
    workload.stop().await.is(200);

    workload.start().await.is(202);
    assert_eq!(workload.until("running").await["endpoint"], submitted["endpoint"]);
    workload.invoke("").await.served();
    let started = ["Proton Admitted", "Proton Running"];
    let paused = [
        "Workload Updated",
        "Workload Stop Requested",
        "Proton Stopped",
        "Workload Start Requested",
    ];
    assert_eq!(
        workload.history().await,
        [&["Workload Created"][..], &started, &paused, &started].concat()
    );

    workload.delete().await.is(204);
    team.client.get(&workload.path).await.refuses(404);
    workload.invoke("").await.refuses(404);
    until(async || install.database.count("workloads").await, |rows| *rows == 0).await;
    assert_eq!(team.everything_of(&workload).await, [] as [Value; 0]);
    team.client.get(&format!("artifacts/{}", submitted["artifactId"].text())).await.is(200);
}

#[tokio::test]
async fn a_draft_backs_one_active_workload_and_a_locked_artifact_any_number() {
    let install = Install::new().await;
    let client = &install.admin;
    let draft = client.post("artifacts", &sample_artifact()).await.is(201);
    assert_eq!((&draft["version"], &draft["spec"]["type"]), (&Value::Null, &json!("service")));

    let first = client.create(&from_artifact(&draft["id"])).await;
    assert_mentions(
        &client.post("workloads", &from_artifact(&draft["id"])).await.refuses(409),
        &[&first.id],
    );
    first.stop().await.is(202);
    let second = client.create(&from_artifact(&draft["id"])).await;
    assert_mentions(&first.start().await.refuses(409), &[&second.id]);

    // What a client read, it can send back.
    let copy = json!({"name": "v", "status": "locked", "spec": draft["spec"], "artifactRepositoryId": draft["artifactRepositoryId"]});
    for version in [1, 2] {
        let locked = client.post("artifacts", &copy).await.is(201);
        assert_eq!((&locked["version"], &locked["spec"]), (&json!(version), &draft["spec"]));
        let runtime = first.read().await["runtime"].take();
        for _ in 0..2 {
            let body = from_artifact(&locked["id"]).with("/runtime", runtime.clone());
            assert_eq!(client.create(&body).await.read().await["runtime"], runtime);
        }
    }
    client
        .post("artifacts", &copy.with("/type", json!("agent")))
        .await
        .blames("artifactRepositoryId");
}

#[tokio::test]
async fn what_never_reached_the_cluster_is_released_at_once() {
    let install = Install::new().await;
    let workload = install.admin.create(&sample()).await;
    workload.stop().await.is(202);
    assert_eq!(workload.read().await["status"], "stopped");
    assert_eq!(install.database.count("reservations").await, 0);
}

#[tokio::test]
async fn a_pod_that_fits_no_node_waits_with_the_figures() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let huge = json!([{"name": "web", "resourceAllocation": {"cpu": 4096, "memory": "1GB"}}]);
    let body =
        sample_where("containers", huge).with(&format!("{GROUP}/resourceBundles"), json!([]));
    let workload = team.client.create(&body).await;

    let waiting = workload.until_reason("NoNodeFits").await;
    assert_eq!([&waiting["status"], &waiting["admission"]["state"]], ["submitted", "pending"]);
    assert_mentions(
        waiting["admission"]["reasons"][0]["message"].text(),
        &["4096 CPU", "largest node", "testbed"],
    );
    assert_eq!(team.everything_of(&workload).await, [] as [Value; 0]);
}

#[tokio::test]
async fn stops_that_share_a_transaction_leave_what_one_alone_does() {
    let install = Install::new().await;
    let (team, stranger) = (install.tenant("team").await, install.tenant("stranger").await);
    let body = from_artifact(&team.client.locked_sample().await);
    let all = join_all((0..12).map(|_| team.client.create(&body))).await;
    // A retired proton takes the first out of any batch.
    let retire = format!(
        "INSERT INTO protons (id, workload_id, artifact_id, spec, runtime, desired, credentials, deployment)
         SELECT new_id(), workload_id, artifact_id, spec, runtime, 1, '{{}}', 'old' FROM protons WHERE workload_id = '{}'",
        all[0].id
    );
    install.database.execute(&retire).await;

    let stop = async |workload: &Workload| {
        let stolen = workload.seen_by(&stranger.client);
        let (theft, one, other) = tokio::join!(stolen.stop(), workload.stop(), workload.stop());
        theft.refuses(404);
        assert_eq!((one.status.min(other.status), one.status.max(other.status)), (200, 202));
        workload.history().await
    };
    let histories = join_all(all.iter().map(stop)).await;
    assert!(histories.iter().all(|history| *history == histories[0]), "{histories:?}");

    let own = "'{id,proton_id,workload_id,subject_id,position,deployment,created_at,updated_at,scaled_at}'::text[]";
    for (row, from, kinds) in [
        ("w", "workloads w", 1),
        ("p", "protons p JOIN workloads w ON w.proton_id = p.id", 1),
        ("a", "audit_entries a WHERE action = 'stop'", 1),
        ("e", "events e WHERE type <> 'created'", 2),
    ] {
        let shared = format!("(to_jsonb({row}) - {own}) #- '{{details,protonId}}'");
        let alike = format!("(SELECT FROM {from} GROUP BY {shared} HAVING count(*) = 12) AS alike");
        assert_eq!(install.database.count(&alike).await, kinds, "{from}");
    }
    assert_eq!(install.database.count("reservations").await, 0);
    assert_eq!(install.database.count("wakeups WHERE kind = 'workload'").await, 1);
}
