//! Logs and source in a real S3-compatible store.

use std::fs;

use crate::harness::*;

#[tokio::test]
async fn logs_and_source_move_to_the_bucket_are_read_from_there_and_leave_it_when_unused() {
    let minio = Minio::start().await;
    let endpoint = format!("http://{}", minio.address);
    let settings = [Minio::SETTINGS, &[("AWS_ENDPOINT", &endpoint)]].concat();
    let install = Install::with(&settings).await;
    let (team, _worker) = (install.tenant("team").await, install.worker_with(&settings).await);
    let source = "abc".repeat(400_000);
    let version = team.client.upload(&zip_of(&[("large", &source)])).await.is(201);
    let job = team.client.create(&job("seq 3", 1, json!({}))).await;
    job.until("succeeded").await;

    let count = async |rows| install.database.count(rows).await;
    for rows in ["log_chunks WHERE content IS NOT NULL", "blob_chunks WHERE content IS NOT NULL"] {
        until(async || count(rows).await, |left| *left == 0).await;
    }
    assert_eq!(job.log_lines().await, ["1", "2", "3"]);
    let file = format!("{}/file?fileName=large", version_path(&version));
    assert!(team.client.get(&file).await.text == source);

    let logs_in_bucket =
        || fs::read_dir(minio.data.path().join("bucket/berth/logs")).map_or(0, Iterator::count);
    job.delete().await.is(204);
    until(async || count("unused_objects").await, |unused| *unused == 1).await;
    assert_eq!(logs_in_bucket(), 1);
    install
        .database
        .execute("UPDATE unused_objects SET unused_since = now() - interval '8 days'")
        .await;
    until(async || logs_in_bucket(), |left| *left == 0).await;
}
