//! Logins that expire, and the deletion of what nothing refers to.

use tempfile::NamedTempFile;

use crate::harness::*;

const SWEEP_OFTEN: (&str, &str) = ("BERTH_SWEEP_INTERVAL_SECONDS", "2");

#[tokio::test]
async fn a_registry_with_tokens_a_private_ca_and_expiring_logins_loses_only_what_nothing_refers_to()
{
    let (builder, registry) = (BuildInstall::new().await, TokenRegistry::start().await);
    let login = registry.renew_login("first");
    let settings = [
        ("BERTH_BUILD_REGISTRY", &*registry.host),
        ("BERTH_BUILD_REGISTRY_INSECURE", "false"),
        ("BERTH_BUILD_PUSH_LOGIN", ""),
        ("BERTH_BUILD_PULL_LOGIN", ""),
        ("BERTH_BUILD_PUSH_LOGIN_FILE", &login),
        ("BERTH_BUILD_PULL_LOGIN_FILE", &login),
        ("BERTH_BUILDER_CA_DIRECTORY", &registry.ca.path("trusted")),
        ("SSL_CERT_DIR", &registry.ca.directories()),
        SWEEP_OFTEN,
    ];
    let (_worker, team) = (builder.worker(&settings).await, builder.install.tenant("team").await);
    let (client, database) = (&team.client, &builder.install.database);
    let manifests =
        async |repository: &str| registry.manifests(&format!("berth-{}/{repository}", team.id));
    let built = async |dockerfile: &str| {
        let draft = client.draft_with(dockerfile).await;
        let image = draft.build().await.ends("COMPLETED").await["imageUri"].text().to_owned();
        until(async || manifests("source").await, |count| *count == 0).await;
        (draft, image)
    };
    let (first, base) = built("FROM scratch\nCOPY Dockerfile /first").await;
    registry.renew_login("second");
    let (derived, _) = built(&format!("FROM {base}\nCOPY Dockerfile /second")).await;
    let (third, named) = built("FROM scratch\nCOPY Dockerfile /third").await;
    let naming =
        client.draft(&sample_artifact().with(&format!("{BUILT}/imageUri"), json!(named))).await;
    let after_days = async |days: u32| {
        let ago = format!("now() - interval '{days} days'");
        database
            .execute(&format!("UPDATE pushed_images SET used_at = {ago}, checked_at = {ago}"))
            .await;
        let unfinished =
            "pushed_images WHERE delete_at IS NOT NULL OR checked_at < now() - interval '1 day'";
        until(async || database.count(unfinished).await, |count| *count == 0).await;
        manifests("image").await
    };

    for draft in [first, third] {
        client.delete(&draft.path).await.is(204);
    }
    assert_eq!(after_days(8).await, 3);
    for draft in [derived, naming] {
        client.delete(&draft.path).await.is(204);
    }
    assert_eq!(after_days(6).await, 3);
    assert_eq!(after_days(8).await, 0);
    let again = client.draft_with("FROM scratch\nCOPY Dockerfile /first").await.build().await;
    assert_eq!(again.ends("COMPLETED").await["imageReused"], false);
}

#[tokio::test]
async fn a_renewed_pull_login_reaches_a_workload_and_its_image_outlives_the_artifacts_next_build() {
    let (builder, login) = (BuildInstall::new().await, NamedTempFile::new().unwrap());
    std::fs::write(&login, format!("tester:{PULL_PASSWORD}")).unwrap();
    let file = ("BERTH_BUILD_PULL_LOGIN_FILE", login.path().to_str().unwrap());
    let _worker = builder.worker(&[("BERTH_BUILD_PULL_LOGIN", ""), file, SWEEP_OFTEN]).await;
    let (team, database) = (builder.install.tenant("team").await, &builder.install.database);
    let draft = team.client.draft_with(&format!("FROM {}", sample_image())).await;
    draft.build().await.ends("COMPLETED").await;
    let workload = team.client.run(&from_artifact(&draft.id)).await;
    let secret = async || team.object("secrets", &workload).await["data"].take();
    let before = secret().await;
    std::fs::write(&login, format!("pusher:{PUSH_PASSWORD}")).unwrap();
    until(secret, |now| *now != before).await;

    draft.build_with("noCache=true").await.ends("COMPLETED").await;
    let images = "pushed_images WHERE digest IS NOT NULL";
    database.execute("UPDATE pushed_images SET used_at = now() - interval '8 days', checked_at = now() - interval '8 days'").await;
    until(
        async || database.count(&format!("{images} AND used_at > now() - interval '1 day'")).await,
        |count| *count == 2,
    )
    .await;
}

#[tokio::test]
async fn what_berth_deploy_made_is_deleted_once_nothing_uses_it() {
    let builder = BuildInstall::new().await;
    let (_worker, team) =
        (builder.worker(&[SWEEP_OFTEN]).await, builder.install.tenant("team").await);
    let (client, shell, database) =
        (&team.client, team.client.terminal(), &builder.install.database);
    shell.save("app/Dockerfile", "FROM misspelled\nRUM true");
    shell.fails(5, "berth deploy app --bundle tiny").await;
    shell.save("app/Dockerfile", format!("FROM {}", sample_image()));
    let running = shell.json("berth deploy app --bundle tiny").await["artifactId"].take();
    let lasting = client.draft(&sample_artifact()).await.id;
    let ids = async || json!(client.get("artifacts").await.is(200)["data"].each("id"));
    assert_eq!(ids().await.list().len(), 3);

    database.execute("UPDATE artifacts SET updated_at = now() - interval '8 days'").await;
    assert!(until(ids, |ids| ids.list().len() == 2).await.list().contains(&running));
    shell.stdout_of("berth delete app").await;
    until(ids, |ids| *ids == json!([lasting])).await;
}
