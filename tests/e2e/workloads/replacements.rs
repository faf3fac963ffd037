//! Replacements and settings changes, under load.

use reqwest::Method;

use crate::harness::*;

/// Makes each step of a replacement that moves traffic wait five seconds, so that a test can act during it.
async fn add_lagging_gateway(install: &Install) {
    install
        .database
        .execute(
            "INSERT INTO gateway_leases VALUES (gen_random_uuid(), -1, '{}', now());
             CREATE OR REPLACE FUNCTION renew_lagging_lease() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                 UPDATE gateway_leases SET expires_at = now() + interval '5 seconds' WHERE acknowledged_version = -1;
                 RETURN NULL;
             END $$;
             CREATE OR REPLACE TRIGGER lag AFTER INSERT ON route_changes EXECUTE FUNCTION renew_lagging_lease()",
        )
        .await;
}

async fn remove_lagging_gateway(install: &Install) {
    install.database.execute("DELETE FROM gateway_leases WHERE acknowledged_version = -1").await;
}

#[tokio::test]
async fn a_replacement_loses_no_request_and_leaves_no_gateway_on_the_old_version() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let other = install.another_api(&[("BERTH_DIAL_MODE", "portForward")]).await;
    let workload = team.client.run(&abrupt()).await;
    let (elsewhere, before) =
        (workload.seen_by(&team.client.at(&other.origin)), workload.read().await);
    let load = Load::on(&[&workload, &elsewhere]);
    let outlasting = Events::open(elsewhere.invocation(Method::GET, "events/24/500")).await;

    let request = replacement_request(&team.client, abrupt()).await.with("/unknown", json!(1));
    let begun = workload.replace(&request).await.is(202);
    let candidate = &begun["candidateProtonIds"][0];
    assert_eq!(
        workload.read().await["replacement"]["candidateProtonIds"],
        begun["candidateProtonIds"]
    );
    assert_mentions(&workload.replace(&request).await.refuses(409), &[begun["id"].text()]);
    workload.settings(&before["runtime"]).await.refuses(409);

    let after = workload.until_replacement("completed").await;
    for _ in 0..10 {
        workload.is_served_by(candidate).await;
        elsewhere.is_served_by(candidate).await;
    }
    assert_eq!(
        [&after["protonId"], &after["artifactId"], &after["endpoint"]],
        [candidate, &request["artifactId"], &before["endpoint"]]
    );
    assert_eq!(outlasting.count_to_end().await, 24);
    load.assert_nothing_was_lost().await;

    let protons = team.client.get(&workload.sub("protons")).await.is(200)["data"].take();
    assert_eq!(
        (protons.each("role"), protons.each("status")),
        (vec![&json!("active"), &Value::Null], vec![&json!("running"), &json!("stopped")])
    );
    let event = team.client.get(&workload.sub("events")).await.is(200)["data"][0].take();
    assert_eq!(
        (&event["eventType"], &event["details"]["replacementId"]),
        (&json!("Replacement Completed"), &begun["id"])
    );
    assert_eq!(
        event["details"]["protonStatuses"][candidate.text()]["overallStatus"]["state"],
        "running"
    );
    assert!(!workload.history().await.contains(&"Proton Not Ready".into()));
    assert_eq!(team.everything_of(&workload).await.len(), 4);
    until(
        async || team.client.get(&workload.sub("replacement")).await.status,
        |status| *status == 404,
    )
    .await;
    assert_eq!(workload.outcome_of(&begun).await["isDeleted"], true);
}

#[tokio::test]
async fn a_stop_waits_for_requests_in_flight_but_not_for_ever() {
    let install = Install::new().await;
    let (team, worker) = (install.tenant("team").await, install.worker().await);
    let body = abrupt();
    let (workload, endless) = tokio::join!(team.client.run(&body), team.client.run(&body));

    let stream = Events::open(workload.invocation(Method::GET, "events/12/500")).await;
    workload.stop().await.is(202);
    workload.invoke("").await.refuses(503);
    assert_eq!(stream.count_to_end().await, 12);
    workload.until("stopped").await;

    let mut stream = Events::open(endless.invocation(Method::GET, "events/9999/500")).await;
    endless.stop().await.is(202);
    assert_mentions(
        endless.until_reason("RequestsInFlight").await["statusDetails"]["summary"].text(),
        &["1 requests", "120 s"],
    );
    assert!(worker.terminate().await);
    let _impatient = install.worker_with(&[("BERTH_DRAIN_TIMEOUT_SECONDS", "1")]).await;
    endless.until("stopped").await;
    while stream
        .try_next()
        .await
        .is_ok_and(|event| event.expect("a cut stream must not look whole").is_number())
    {}
}

#[tokio::test]
async fn changing_only_the_count_restarts_no_pod_and_loses_no_request() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let workload =
        team.client.run(&abrupt().with("/runtime/startupTimeoutSeconds", json!(600))).await;
    let pods = async || {
        team.live_objects("pods", &workload)
            .await
            .iter()
            .map(|pod| pod["metadata"]["uid"].clone())
            .collect::<Vec<_>>()
    };
    let first = pods().await;
    // As a client would send it that does not know Berth's own field. Nor does a lost bundle matter.
    let runtime = team.client.get(&workload.sub("settings")).await.is(200)["runtime"]
        .take()
        .with("/startupTimeoutSeconds", Value::Null);
    let counting =
        |count: u32| runtime.clone().with("/containerGroups/0/replicaCount", json!(count));
    let tiny = install.admin.get("admin/bundles/tiny").await.is(200);
    install.admin.delete("admin/bundles/tiny").await.is(204);
    let load = Load::on(&[&workload]);

    assert_eq!(
        workload.outcome_of(&workload.settings(&counting(3)).await.is(202)).await["status"],
        "completed"
    );
    let three = pods().await;
    assert!(three.len() == 3 && three.contains(&first[0]), "{three:?}");
    assert_eq!(workload.settled_count(&install).await, "3");

    assert_eq!(
        workload.outcome_of(&workload.settings(&counting(2)).await.is(202)).await["status"],
        "completed"
    );
    let two = until(pods, |pods| pods.len() == 2).await;
    assert!(two.iter().all(|pod| three.contains(pod)));
    assert_eq!(workload.settled_count(&install).await, "2");
    assert_eq!(workload.read().await["runtime"]["startupTimeoutSeconds"], 600);
    assert!(!workload.history().await.contains(&"Proton Not Ready".into()));

    // An unchanged runtime is how pods are restarted.
    install.admin.put("admin/bundles/tiny", &tiny).await.is(200);
    workload.outcome_of(&workload.settings(&counting(2)).await.is(202)).await;
    assert!(until(pods, |pods| pods.len() == 2).await.iter().all(|pod| !two.contains(pod)));
    load.assert_nothing_was_lost().await;
}

#[tokio::test]
async fn a_scale_down_waits_for_long_requests() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let workload =
        team.client.run(&abrupt().with(&format!("{GROUP}/replicaCount"), json!(3))).await;
    let stream = async |_| Events::open(workload.invocation(Method::GET, "events/16/500")).await;
    let (streams, load) =
        (futures::future::join_all((0..12).map(stream)).await, Load::on(&[&workload]));

    let begun = workload.settings(&sample_where("replicaCount", json!(1))["runtime"]).await.is(202);
    for stream in streams {
        assert_eq!(stream.count_to_end().await, 16);
    }
    assert_eq!(workload.outcome_of(&begun).await["status"], "completed");
    team.object("pods", &workload).await;
    load.assert_nothing_was_lost().await;
}

#[tokio::test]
async fn a_failed_candidate_leaves_the_old_proton_serving_and_the_failure_readable() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let workload = team.client.run(&sample()).await;
    let (before, load) = (workload.read().await, Load::on(&[&workload]));
    let crashing = sample_with(json!({"entrypoint": ["/bin/sh", "-c", "echo no weights; exit 3"]}));
    let begun = workload.replace(&replacement_request(&team.client, crashing).await).await.is(202);

    let after = workload.until_replacement("errored").await;
    assert_eq!([&after["status"], &after["protonId"]], [&before["status"], &before["protonId"]]);
    assert_eq!(workload.settled_count(&install).await, "1");
    assert_mentions(
        team.client.get(&workload.sub("replacement")).await.is(200)["message"].text(),
        &["exit code 3"],
    );
    assert!(workload.history().await.contains(&"Replacement Failed".into()));
    let logs = format!(
        "otel/workload/{}/logs?searchKeys=proton_id&searchValues={}",
        workload.id,
        begun["candidateProtonIds"][0].text()
    );
    let page = async || team.client.get(&logs).await.is(200);
    until(page, |page| page["data"].each("message").contains(&&json!("no weights"))).await;
    team.client.delete(&workload.sub("replacement")).await.refuses(404);

    assert_eq!(
        workload
            .outcome_of(
                &workload.replace(&replacement_request(&team.client, sample()).await).await.is(202)
            )
            .await["status"],
        "completed"
    );
    load.assert_nothing_was_lost().await;
}

#[tokio::test]
async fn cancel_works_at_every_step() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let workload = team.client.run(&abrupt()).await;
    let (original, load) = (workload.read().await, Load::on(&[&workload]));
    let next = replacement_request(&team.client, abrupt()).await;
    let never_ready =
        sample_with(json!({"environmentVars": variables(&[("START_DELAY_SECONDS", "600")])}));
    let with_allocation = |cpu: u32| {
        let sized = json!({"containerGroups": [{"containers": [{"name": "web", "resourceAllocation": {"cpu": cpu}}]}]});
        next.clone().with("/runtime", sized)
    };
    let warming = |request: Value| request.with("/config", json!({"warmupDurationMinutes": 60}));
    let rescaled = json!({"artifactId": original["artifactId"], "runtime": original["runtime"].clone().with("/containerGroups/0/replicaCount", json!(2))});
    let cases = [
        ("submitted", with_allocation(4_096)),
        ("initializing", replacement_request(&team.client, never_ready).await),
        ("staged", warming(next.clone())),
        ("staged", warming(rescaled.clone())),
        ("promoting", next.clone()),
        ("finalizing", next.clone()),
        ("finalizing", rescaled),
    ];
    for (step, request) in cases {
        if matches!(step, "promoting" | "finalizing") {
            add_lagging_gateway(&install).await;
        }
        let begun = workload.replace(&request).await.is(202);
        workload.until_replacement(step).await;
        if step == "staged" {
            let proton = team.client.get(&workload.sub("protons")).await.is(200)["data"][0].take();
            assert_eq!([&proton["status"], &proton["role"]], ["warming", "candidate"]);
            send(anonymous(Method::GET, proton["endpoint"].text()).bearer_auth(&team.client.key))
                .await
                .served();
        }
        let replacement = workload.sub("replacement");
        let released = async {
            until(
                async || workload.read().await,
                |workload| workload["replacement"]["status"] != step,
            )
            .await;
            remove_lagging_gateway(&install).await;
        };
        assert_eq!(
            tokio::join!(team.client.delete(&replacement), released).0.is(202)["status"],
            "canceling",
            "{step}"
        );

        assert_mentions(workload.outcome_of(&begun).await["message"].text(), &["cancelled"]);
        team.client.get(&replacement).await.refuses(404);
        let after = workload.until("running").await;
        assert_eq!(
            [&after["protonId"], &after["runtime"]],
            [&original["protonId"], &original["runtime"]],
            "{step}"
        );
        assert_eq!(workload.settled_count(&install).await, "1", "{step}");
        workload.is_served_by(&original["protonId"]).await;
    }
    load.assert_nothing_was_lost().await;
    until(async || team.everything_of(&workload).await.len(), |objects| *objects == 4).await;
}

#[tokio::test]
async fn a_replacement_survives_the_death_of_its_worker_at_every_step() {
    let install = Install::new().await;
    let (team, mut worker) = (install.tenant("team").await, Some(install.worker().await));
    let workload = team.client.run(&abrupt()).await;
    let load = Load::on(&[&workload]);
    drop(worker.take());
    add_lagging_gateway(&install).await;
    // A slow start and a warm-up make the first two steps last.
    let slow = variables(&[("ABRUPT", "1"), ("START_DELAY_SECONDS", "5")]);
    let request = replacement_request(&team.client, sample_with(json!({"environmentVars": slow})));
    let request = request.await.with("/config", json!({"warmupDurationMinutes": 60}));
    let begun = workload.replace(&request).await.is(202);

    for step in ["initializing", "staged", "promoting", "finalizing"] {
        if step == "promoting" {
            install.database.execute("UPDATE replacements SET config = '{}'").await;
        }
        let _doomed = install.worker().await;
        workload.until_replacement(step).await;
    }
    remove_lagging_gateway(&install).await;
    let _survivor = install.worker().await;
    assert_eq!(workload.outcome_of(&begun).await["status"], "completed");
    workload.is_served_by(&begun["candidateProtonIds"][0]).await;
    assert_eq!(workload.settled_count(&install).await, "1");
    load.assert_nothing_was_lost().await;
}

#[tokio::test]
async fn settings_start_a_stopped_workload_and_a_stop_ends_a_replacement() {
    let install = Install::new().await;
    install.fake_live_worker().await;
    let team =
        install.tenant_from(json!({"name": "team", "limits": {"maxConcurrentWorkloads": 1}})).await;
    let (workload, runtime) = (team.client.create(&sample()).await, sample()["runtime"].take());
    let original = workload.read().await["protonId"].take();
    workload.stop().await.is(202);
    let holder = team.client.create(&sample()).await;
    assert_mentions(&workload.settings(&runtime).await.refuses(403), &["maxConcurrentWorkloads"]);
    holder.delete().await.is(204);

    let cancelled = workload.settings(&runtime).await.is(202);
    team.client.delete(&workload.sub("replacement")).await.is(202);
    assert_mentions(&workload.start().await.refuses(409), &["canceling"]);
    let _worker = install.worker().await;
    workload.outcome_of(&cancelled).await;
    assert_eq!(workload.until("stopped").await["protonId"], original);

    assert_eq!(
        workload.outcome_of(&workload.settings(&runtime).await.is(202)).await["status"],
        "completed"
    );
    workload.invoke("").await.served();

    let warming = replacement_request(&team.client, sample())
        .await
        .with("/config", json!({"warmupDurationMinutes": 60}));
    let begun = workload.replace(&warming).await.is(202);
    workload.until_replacement("staged").await;
    workload.stop().await.is(202);
    assert_mentions(workload.outcome_of(&begun).await["message"].text(), &["stopped"]);
    until(async || install.database.count("reservations").await, |rows| *rows == 0).await;
    assert_eq!(team.everything_of(&workload).await, [] as [Value; 0]);
}

#[tokio::test]
async fn a_count_alone_keeps_the_pods_and_ships_no_edit_of_the_draft() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let workload = team.client.run(&small_workload()).await;
    let first = team.object("pods", &workload).await["metadata"]["uid"].take();
    let draft = format!("artifacts/{}", workload.read().await["artifactId"].text());
    let edit = async |mut body: Value| {
        team.client.patch(&draft, &json!({"spec": body["artifact"]["spec"].take()})).await.is(200)
    };
    edit(sample_with(json!({"name": "unreleased"}))).await;

    let begun = workload.settings(&runtime_with_count(2)).await.is(202);
    assert_eq!(cpu_and_count(&begun), (Some(0.05), Some(2)));
    assert_eq!(workload.outcome_of(&begun).await["status"], "completed");
    let pods = team.live_objects("pods", &workload).await;
    assert!(pods.len() == 2 && pods.iter().any(|pod| pod["metadata"]["uid"] == first));
    assert!(pods.iter().all(|pod| pod["spec"]["containers"][0]["name"] == "web"));

    edit(sample()).await;
    workload.until("running").await;
    let promoted = team.client.post_empty(&workload.sub("promote")).await.is(202);
    assert_eq!(cpu_and_count(&promoted), (Some(0.05), Some(2)));
}
