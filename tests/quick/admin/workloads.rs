//! A platform admin's view of every organization's workloads.

use crate::harness::*;

#[tokio::test]
async fn all_workloads_are_listed_with_their_owners_and_use_but_nothing_private() {
    let install = Install::new().await;
    let (research, serving) =
        (install.tenant_with_l4s("research", 8).await, install.tenant_with_l4s("serving", 8).await);
    let ann = install.member(&research, "ann").await;
    let private = sample_with(json!({"environmentVars": variables(&[("TOKEN", "private-value")])}));
    let notebook = ann.client.create(&private.with("/name", json!("notebook"))).await;
    let chat = serving.client.create(&sample().with("/name", json!("chat"))).await;
    let training = research.client.create(&as_job(sample()).with("/name", json!("training"))).await;
    research.client.create(&sample().with("/name", json!("waiting"))).await;
    for (workload, queue, gpus) in
        [(&notebook, "research", 1), (&chat, "serving", 2), (&training, "research", 4)]
    {
        install.fake_running(workload).await;
        install.fake_holding(workload, queue, gpus).await;
    }
    install.fake_requests(&chat, 10, 10).await;
    let seen = format!(
        r#"UPDATE protons SET summary = 'private-line', log_tail = '{{private-line}}';
           INSERT INTO node_use VALUES ('default', 'gpu-7', '{{"others": {{}}, "own": [{{"workload": "{}"}}]}}')"#,
        chat.id
    );
    install.database.execute(&seen).await;

    let list = async |query: &str| {
        install.admin.get(&format!("admin/workloads?{query}")).await.is(200)["data"].take()
    };
    let of_research = format!("organizationId={}&orderBy=name", research.id);
    for (query, expected) in [
        ("orderBy=-gpus", json!(["training", "chat", "notebook", "waiting"])),
        (&of_research, json!(["notebook", "training", "waiting"])),
        ("status=submitted", json!(["waiting"])),
        ("queue=serving", json!(["chat"])),
        ("node=gpu-7", json!(["chat"])),
        ("holdsGpus=false", json!(["waiting"])),
        ("owner=ann", json!(["notebook"])),
        ("search=%20CHAT", json!(["chat"])),
        ("failingRequests=true", json!(["chat"])),
        // Nothing measures the job's GPUs, so it is not known to be idle.
        ("idle=true", json!(["notebook"])),
        ("idle=true&idleMinutes=2000", json!([])),
    ] {
        assert_eq!(json!(list(query).await.each("name")), expected, "{query}");
    }
    let all = list("orderBy=name").await;
    assert!(!all.to_string().contains("private"), "{all}");
    assert_eq!(
        (&all[0]["nodes"], &all[0]["held"]["gpus"], &all[0]["recentServerErrors"]),
        (&json!(["gpu-7"]), &json!(2), &json!(10))
    );
    assert_eq!(
        (&all[1]["organizationName"], &all[1]["owners"]),
        (&json!("research"), &json!(["ann"]))
    );
    assert_eq!(all[3]["requested"]["cpu"], 0.05);

    install
        .database
        .execute("UPDATE protons SET running_since = now() - interval '5 minutes'")
        .await;
    assert_eq!(list("idle=true").await, json!([]));
    install.admin.put("admin/policies/idle", &json!({"warnAfterSeconds": 120})).await.is(200);
    let shell = install.admin.terminal();
    assert_eq!(shell.json("berth get --all-orgs --idle").await.each("name"), ["notebook"]);
    let stopped = shell.json("berth stop --all-orgs --org research --reason Closed.").await;
    assert_eq!(stopped.each("organizationName"), ["research"; 3]);
}

#[tokio::test]
async fn an_admins_stop_shows_its_reason_until_the_workload_starts_again() {
    let install = Install::new().await;
    let team = install.tenant("team").await;
    let workload = team.client.create(&sample()).await;
    let (path, reason) = (
        format!("admin/workloads/{}/stop", workload.id),
        json!({"reason": "It floods the file server."}),
    );
    for refused in [json!({}), json!({"reason": " "}), json!({"reason": "a".repeat(501)})] {
        install.admin.post(&path, &refused).await.rejects_field("reason");
    }
    install.admin.post(&path, &reason).await.is(202);
    install.admin.post(&path, &reason).await.is(200);

    let admin = install.admin.get("account/info").await.is(200);
    let stopped = workload.read().await;
    assert_eq!(
        (&stopped["status"], &stopped["statusDetails"]["reason"]),
        (&json!("stopped"), &json!("StoppedByAdmin"))
    );
    assert_mentions(summary(&stopped), &[admin["username"].text(), "floods the file server"]);
    let entry = team.client.get("auditTrail").await.is(200)["data"][0].take();
    assert_eq!((&entry["action"], &entry["actorId"]), (&json!("stop"), &admin["uid"]));

    workload.start().await.is(202);
    workload.stop().await.is(202);
    assert_eq!(workload.read().await["statusDetails"]["reason"], "Stopped");
    workload.delete().await.is(204);
    install.admin.post(&path, &reason).await.refuses(404);
}

#[tokio::test]
async fn a_policy_is_checked_and_is_not_overwritten_unseen() {
    let install = Install::new().await;
    let (admin, path) = (&install.admin, "admin/policies/idle");
    let read = admin.get(path).await;
    assert_eq!(read.is(200)["warnAfterSeconds"], Value::Null);
    admin
        .put(path, &json!({"stopAfterWarningSeconds": 60}))
        .await
        .rejects_field("warnAfterSeconds");
    for status in [200, 412] {
        let edit =
            admin.request(reqwest::Method::PUT, path).header("if-match", &read.headers["etag"]);
        send(edit.json(&json!({"warnAfterSeconds": 60}))).await.is(status);
    }
}
