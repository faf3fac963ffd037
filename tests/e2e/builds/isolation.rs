//! What a Dockerfile and an artifact can reach of other tenants, and of Berth's logins.

use crate::harness::*;

#[tokio::test]
async fn a_run_step_finds_no_login_even_in_the_container_around_it() {
    let builder = BuildInstall::new().await;
    let (_worker, client) = (builder.worker(&[]).await, &builder.install.admin);
    let catalog = format!("http://{}/v2/_catalog", build_registry());
    let dockerfile =
        format!("FROM {}\nRUN wget -qO- {catalog} 2>&1; echo paused; sleep 600\n", busybox());
    let build = client.draft_with(&dockerfile).await.build().await;
    build.until_output_line("paused").await;
    assert_mentions(&build.output().await.join("\n"), &["401 Unauthorized"]);

    // All that a step would see if it left its own container. The file that it plants shows that the search works.
    let search = r#"
        user=$(printf %s "$1" | base64) && printf '%s\n' "$user" >/tmp/planted
        find / \( -path /proc -o -path /sys -o -path /dev -o -path /run/hidden -o -path /usr \) -prune -o -type f -size -1024k -print |
            xargs grep -lF -e "$user" -e "$(printf %s "$2" | base64)" -e "${1#*:}" -e "${2#*:}"
        grep -lF -e "${1#*:}" -e "${2#*:}" /proc/[0-9]*/environ 2>/dev/null
        ls /var/run/secrets 2>/dev/null || true"#;
    let (job, push, pull) = (
        format!("job/build-{}", build.id),
        format!("pusher:{PUSH_PASSWORD}"),
        format!("tester:{PULL_PASSWORD}"),
    );
    let found = kubectl(&[
        "exec",
        "--namespace",
        &builder.namespace,
        &job,
        "--container=buildkitd",
        "--",
        "sh",
        "-c",
        search,
        "-",
        &push,
        &pull,
    ])
    .await;
    assert_eq!(found, "/tmp/planted\n");
    let objects = json!(builder.objects("jobs,pods").await).to_string();
    assert!(!objects.contains(PUSH_PASSWORD) && !objects.contains(PULL_PASSWORD));
}

#[tokio::test]
async fn a_built_image_is_of_no_use_to_another_organization() {
    let builder = BuildInstall::new().await;
    let _worker = builder.worker(&[]).await;
    let (team, other) =
        (builder.install.tenant("team").await, builder.install.tenant("other").await);
    let archive = zip_of(&[("Dockerfile", "FROM scratch\nCOPY secret /\n"), ("secret", "theirs")]);
    let image =
        team.client.draft_from(&archive).await.build().await.ends("COMPLETED").await["imageUri"]
            .text()
            .to_owned();

    let running = |image: &str| sample_with(json!({"imageUri": image}));
    team.client.dry_run(&running(&image)).await.is(200);
    for image in [image.clone(), image.replace("/image:", "/source:")] {
        let refusal = other
            .client
            .post("workloads", &running(&image))
            .await
            .rejects_field("artifact.spec.containerGroups[0].containers[0].imageUri");
        assert_mentions(&refusal, &["another organization"]);
        let refusal = other
            .client
            .post_empty(&other.client.draft_with(&format!("FROM {image}")).await.builds())
            .await;
        assert_mentions(&refusal.is(422).to_string(), &["another organization"]);
    }
    // A base image's own instructions are past what Berth reads.
    let trojan = other
        .client
        .draft_with(&format!("FROM {}\nONBUILD COPY --from={image} /secret /\n", busybox()))
        .await;
    let trojan = trojan.build().await.ends("COMPLETED").await["imageUri"].text().to_owned();
    let failed = other
        .client
        .draft_with(&format!("FROM {trojan}\nRUN cat /secret\n"))
        .await
        .build()
        .await
        .ends("FAILED")
        .await;
    assert_mentions(failed["failureReason"].text(), &[&team.id, "failed to resolve"]);

    let own = other.client.draft_from(&archive).await.build().await.ends("COMPLETED").await;
    assert!(own["imageReused"] == false && own["imageUri"].text().contains(&other.id));
}

#[tokio::test]
async fn a_private_base_image_needs_the_artifacts_credential() {
    let builder = BuildInstall::new().await;
    let (_worker, client) = (builder.worker(&[]).await, &builder.install.admin);
    let server = required_env("BERTH_TEST_PRIVATE_REGISTRY");
    let draft = client.draft_with(&format!("FROM {server}/testbed/busybox\nRUN true\n")).await;
    assert_mentions(
        draft.build().await.ends("FAILED").await["failureReason"].text(),
        &["authentication required"],
    );

    let login = json!({"name": "r", "credentialType": "container_registry", "server": server, "user": "tester", "password": PULL_PASSWORD});
    let id = client.post("credentials", &login).await.is(201)["credentialId"].take();
    client.patch(&draft.path, &json!({"imagePullCredentialIds": [id]})).await.is(200);
    draft.build().await.ends("COMPLETED").await;
}
