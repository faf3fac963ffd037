use crate::harness::*;

#[tokio::test]
async fn the_vendors_python_clients_drive_a_lifecycle() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let home = tempfile::tempdir().unwrap();
    let output = tokio::process::Command::new(provided("BERTH_TEST_PYTHON"))
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/clients/lifecycle.py"))
        .env_clear()
        .env("HOME", home.path())
        .env("DATAROBOT_ENDPOINT", format!("{}/api/v2", team.client.origin))
        .env("DATAROBOT_API_TOKEN", &team.client.key)
        .env("AUTH_RESOLUTION_STRATEGY", "config")
        .env("BERTH_TEST_IMAGE", provided("BERTH_TEST_IMAGE"))
        .output()
        .await
        .unwrap();
    assert!(
        output.status.success(),
        "{}{}",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
}

#[tokio::test]
async fn what_the_vendors_cli_relies_on_holds() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let missing = format!("{}/no/such:image", provided("BERTH_TEST_REGISTRY"));
    let body = sample_with(json!({"name": null, "imageUri": missing}))
        .with(&format!("{GROUP}/containers"), json!([{"name": "primary"}]));
    let workload = team.client.create(&body).await;

    let group = workload.until("errored").await["runtime"]["containerGroups"][0].take();
    assert_eq!(group.get("autoscaling"), None);
    let artifact = team.client.get("artifacts?limit=500").await.is(200)["data"][0].take();
    assert_eq!(artifact["spec"]["containerGroups"][0]["containers"][0]["name"], "primary");
    let errors = team.client.get(&format!("otel/workload/{}/logs?level=error", workload.id)).await;
    assert_mentions(errors.is(200)["data"][0]["message"].text(), &["no/such:image"]);
}

#[tokio::test]
async fn the_developers_first_page_runs_a_lifecycle_with_each_generated_client() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let tiny = install.admin.get("admin/bundles/tiny").await.is(200).with("/id", json!("cpu.tiny"));
    install.admin.put("admin/bundles/cpu.tiny", &tiny).await.is(200);
    let shell =
        team.client.terminal().in_a_clone().with("BERTH_DEV_DIR", provided("BERTH_DEV_DIR"));
    let printed = shell.follow("first-client.md").await;
    for language in ["Python", "TypeScript", "Go"] {
        let [served, gone] =
            ["Hello from", "There is no such workload."].map(|end| format!("{language}: {end}"));
        assert_mentions(&printed, &[&served, &gone]);
    }
}

#[tokio::test]
async fn no_generated_request_gets_a_500_or_an_answer_outside_the_schema() {
    let install = Install::with(&[("BERTH_BUILD_REGISTRY", &registry())]).await;
    install.feign_worker().await;
    let shell = install
        .admin
        .terminal()
        .in_a_clone()
        .with("SCHEMATHESIS", provided("BERTH_TEST_SCHEMATHESIS"));
    let run = r#""$SCHEMATHESIS" --config-file tests/clients/schemathesis.toml run openapi/openapi.yaml --url "$BERTH_URL""#;
    let printed = shell.run(run).await;
    assert_eq!(printed.code, 0, "{}{}", printed.out, printed.err);
    assert!(install.database.count("organizations").await > 1, "{}", printed.out);
}
