//! What the sweep removes, and when.

use reqwest::Method;

use crate::harness::*;

#[tokio::test]
async fn content_is_stored_once_and_goes_when_nothing_refers_to_it() {
    let install = Install::new().await;
    let (team, database) = (install.tenant("team").await, &install.database);
    let client = &team.client;
    let archive = zip_of(&[("a", "shared"), ("b", "shared"), ("c", "first")]);
    let uploads = futures::future::join_all([(); 4].map(|()| client.upload(&archive))).await;
    let used = uploads.iter().map(|upload| upload.is(201)).next_back().unwrap();
    assert_eq!((database.count("catalogs").await, database.count("blob_chunks").await), (4, 2));

    let draft = client.draft(&artifact_built_by(json!({"codeRef": code_ref(&used)}))).await;
    let catalog = catalog_path(&used);
    for content in ["passing", "latest"] {
        client
            .post_file(
                &format!("{catalog}/fromFile?overwrite=REPLACE&useArchiveContents=false"),
                ("c", content.as_bytes()),
                &[],
            )
            .await
            .is(201);
    }
    client.post_empty(&format!("{catalog}/stages")).await.is(201);
    assert_mentions(&client.delete(&catalog).await.refuses(409), &[draft.id.text()]);

    database.execute("UPDATE source_trees SET created_at = now() - interval '8 days'").await;
    let start_worker = async || install.worker_with(&[("BERTH_SWEEP_INTERVAL_SECONDS", "1")]).await;
    let worker = start_worker().await;
    let kept =
        "SELECT string_agg(convert_from(content, 'UTF8'), ' ' ORDER BY content) FROM blob_chunks";
    until(async || database.scalar(kept).await, |kept| kept == "first latest shared").await;
    assert_eq!((database.count("catalogs").await, database.count("source_trees").await), (1, 2));

    client.delete(&draft.path).await.is(204);
    until(async || database.count("blobs").await, |count| *count == 0).await;
    // A deletion skips the blobs that a running sweep has locked.
    assert!(worker.terminate().await);
    let version = client.upload(&archive).await.is(201);
    client.delete(&catalog_path(&version)).await.is(204);
    assert_eq!(database.count("blobs").await, 0);
    let _worker = start_worker().await;

    client.draft_from(&archive).await;
    assert_mentions(&install.admin.delete(&team.path).await.refuses(409), &["1 catalogs"]);
    assert!(install.admin.delete(&format!("{}?cascade=true", team.path)).await.status < 300);
    until(async || database.count("blob_chunks").await, |count| *count == 0).await;
}

#[tokio::test]
async fn records_go_when_their_retention_is_over() {
    let install = Install::new().await;
    let (team, worker) = (install.tenant("team").await, install.worker().await);
    let workload = team.client.run(&sample()).await;
    workload.invoke("").await.served();
    let settings = team
        .client
        .request(Method::PATCH, &workload.sub("settings"))
        .json(&json!({"runtime": sample()["runtime"]}));
    send(settings.header("idempotency-key", "once")).await.is(202);
    until(
        async || install.database.count("replacements WHERE NOT is_open").await,
        |rows| *rows == 1,
    )
    .await;
    workload.stop().await.is(202);
    workload.until("stopped").await;
    // A log that is completed later would be young again.
    let unfinished = async || install.database.count("log_runs WHERE NOT is_complete").await;
    until(unfinished, |rows| *rows == 0).await;
    assert!(worker.terminate().await);

    // A table, its column of age, and the days after which its rows go.
    let records = [
        ("idempotency_keys", "created_at", 1),
        ("log_runs", "updated_at", 7),
        ("request_statistics", "minute", 30),
        ("events", "created_at", 30),
        ("replacements", "cleared_at", 30),
        ("protons", "updated_at", 30),
        ("audit_entries", "created_at", 365),
        ("usage_records", "ended_at", 3_660),
    ];
    let _sweeping = install.worker_with(&[("BERTH_SWEEP_INTERVAL_SECONDS", "1")]).await;
    for (days, gone) in [
        (2, "idempotency_keys"),
        (8, "log_runs"),
        (31, "events"),
        (366, "audit_entries"),
        (3_661, "usage_records"),
    ] {
        let ageing = records.map(|(table, column, _)| format!("UPDATE {table} SET {column} = now() - interval '{days} days' - random() * interval '1 hour';"));
        for statement in ageing {
            install.database.execute(&statement).await;
        }
        until(async || install.database.count(gone).await, |rows| *rows == 0).await;
        for (table, ..) in records.iter().filter(|(.., kept)| *kept > days) {
            assert!(install.database.count(table).await > 0, "{table} went after {days} days");
        }
    }
    let left = async || {
        futures::future::join_all(
            ["request_statistics", "replacements", "protons"]
                .map(|table| install.database.count(table)),
        )
        .await
    };
    until(left, |rows| *rows == [0, 0, 1]).await;
    team.client.get("events/stream?after=0").await.refuses(410);

    install.database.execute("UPDATE apalis.jobs SET done_at = done_at - interval '1 hour'").await;
    until(
        async || {
            install
                .database
                .count("apalis.jobs WHERE done_at < now() - interval '10 minutes'")
                .await
        },
        |rows| *rows == 0,
    )
    .await;
    workload.start().await.is(202);
    workload.until("running").await;
}
