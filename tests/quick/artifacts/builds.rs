//! Builds that are refused before they start.

use crate::harness::*;

const DOCKERFILE: &str = "spec.containerGroups[0].containers[0].imageBuildConfig.dockerfile";

#[tokio::test]
async fn what_could_never_be_built_is_refused_before_any_pod() {
    let builder = BuildInstall::new().await;
    let client = &builder.install.admin;
    let start = async |draft: Draft| client.post_empty(&draft.builds()).await;
    let misnamed = client.draft_from(&zip_of(&[("dockerfile.txt", "FROM a")])).await;
    assert_mentions(
        &start(misnamed.clone()).await.rejects_field(DOCKERFILE),
        &[r#"no file "Dockerfile""#, "dockerfile.txt"],
    );
    assert_mentions(
        &start(client.draft_with("FROM a\nRUM b").await).await.rejects_field(DOCKERFILE),
        &["line 2"],
    );
    start(client.draft(&artifact_built_by(json!({}))).await)
        .await
        .rejects_field(&DOCKERFILE.replace("dockerfile", "codeRef"));
    assert_mentions(
        &start(client.draft(&sample_artifact()).await).await.refuses(422),
        &["imageBuildConfig"],
    );
    let without_registry = builder.install.another_api(&[]).await;
    assert_mentions(
        &client.at(&without_registry.origin).post_empty(&misnamed.builds()).await.refuses(503),
        &["buildRegistry"],
    );
    assert_eq!(builder.install.database.count("builds").await, 0);
}

#[tokio::test]
async fn options_are_checked_and_survive_a_client_that_does_not_know_them() {
    let builder = BuildInstall::new().await;
    let (client, at) = (&builder.install.admin, DOCKERFILE.replace("dockerfile", "options"));
    let credential =
        client.post("credentials", &basic_credential("index")).await.is(201)["credentialId"].take();
    let secret = |id: &str, key: &str| json!({"id": id, "drCredentialId": credential, "key": key});
    let refused = [
        (json!({"buildArgs": {"A": "x".repeat(5_000)}}), "buildArgs.A"),
        (json!({"target": "a b"}), "target"),
        (json!({"platform": "windows/amd64"}), "platform"),
        (json!({"secrets": [secret("a,src=/secrets/push-login", "password")]}), "secrets[0].id"),
        (json!({"secrets": [secret("a", "password"), secret("a", "user")]}), "secrets"),
        (json!({"secrets": [secret("a", "absent")]}), "secrets[0].key"),
    ];
    for (options, field) in refused {
        let body = artifact_built_by(json!({"options": options}));
        client.post("artifacts", &body).await.rejects_field(&format!("{at}.{field}"));
    }

    let options =
        json!({"buildArgs": {"A": "1"}, "target": "prod", "secrets": [secret("a", "password")]});
    let draft =
        client.draft_with_options(&[("Dockerfile", "FROM a AS dev")], options.clone()).await;
    assert_mentions(
        &client.post_empty(&draft.builds()).await.rejects_field(DOCKERFILE),
        &["\"prod\"", "\"dev\""],
    );
    let options_after = async |config: Value| {
        client
            .patch(&draft.path, &json!({"spec": artifact_built_by(config)["spec"]}))
            .await
            .is(200);
        draft.container().await["imageBuildConfig"]["options"].take()
    };
    assert_eq!(options_after(json!({})).await, options);
    assert_eq!(
        options_after(json!({"options": {"buildArgs": {}}})).await,
        options.with("/buildArgs", json!({}))
    );
}
