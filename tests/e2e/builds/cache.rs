//! An organization's layer cache.

use crate::harness::*;

const CLASS: &str = "BERTH_BUILDER_CACHE_STORAGE_CLASS";

/// Returns the random line that the slow step printed into the image, and the file that was copied after it.
async fn build_with(
    builder: &BuildInstall,
    client: &Client,
    file: &str,
    query: &str,
) -> (Build, Vec<String>) {
    let dockerfile = format!(
        "FROM {}\nRUN cat /proc/sys/kernel/random/uuid >/slow\nCOPY file /\nRUN cat /slow /file\n",
        busybox()
    );
    let draft = client.draft_from(&zip_of(&[("Dockerfile", &dockerfile), ("file", file)])).await;
    let build = draft.build_with(query).await;
    build.ends("COMPLETED").await;
    until(
        async || builder.install.database.count("builds WHERE namespace IS NOT NULL").await,
        |count| *count == 0,
    )
    .await;
    let printed = build.printed().await;
    (build, printed)
}

#[tokio::test]
async fn steps_are_cached_for_one_organization_until_it_stops_building() {
    let (builder, class) = (BuildInstall::new().await, offer_cache_volume().await);
    let _worker = builder.worker(&[(CLASS, &class), ("BERTH_SWEEP_INTERVAL_SECONDS", "2")]).await;
    let (client, database) = (&builder.install.admin, &builder.install.database);
    let (_, first) = build_with(&builder, client, "one\n", "").await;
    // The file has the same size and name, so only its content tells it apart.
    let (build, second) = build_with(&builder, client, "two\n", "").await;
    assert_eq!(second, [&first[0], "two"]);
    assert!(!build.output().await.join("\n").contains("extracting"));
    assert_ne!(build_with(&builder, client, "two\n", "noCache=true").await.1[0], first[0]);

    // No volume is left for another organization, whose build then does without.
    let other = builder.install.tenant("other").await;
    let waiting = async {
        until(async || builder.objects("pods").await, |pods| pods.len() == 1).await;
        database
            .execute("UPDATE builds SET started_at = now() - interval '3 minutes' WHERE is_open")
            .await;
    };
    let ((build, printed), ()) =
        tokio::join!(build_with(&builder, &other.client, "two\n", ""), waiting);
    assert_ne!(printed[0], first[0]);
    assert_mentions(&build.output().await[0], &["no layer cache", "did not work"]);

    assert_eq!(builder.objects("persistentvolumeclaims").await.len(), 1);
    database.execute("UPDATE builds SET started_at = now() - interval '8 days'").await;
    until(async || builder.objects("persistentvolumeclaims").await, Vec::is_empty).await;
}

#[tokio::test]
async fn without_a_storage_class_no_volume_is_claimed_and_the_log_says_so() {
    let builder = BuildInstall::new().await;
    let _worker = builder.worker(&[]).await;
    let (build, _) = build_with(&builder, &builder.install.admin, "", "").await;
    assert_mentions(&build.output().await[0], &["no layer cache", "builderCacheStorageClass"]);
    assert!(builder.objects("persistentvolumeclaims").await.is_empty());
}
