//! Clients and requests that are generated from the OpenAPI document.

use crate::harness::*;

#[tokio::test]
async fn the_developers_first_page_runs_a_lifecycle_with_each_generated_client() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let tiny = install.admin.get("admin/bundles/tiny").await.is(200).with("/id", json!("cpu.tiny"));
    install.admin.put("admin/bundles/cpu.tiny", &tiny).await.is(200);
    let shell =
        team.client.terminal().in_a_clone().with("BERTH_DEV_DIR", required_env("BERTH_DEV_DIR"));
    let printed = shell.run_docs("first-client.md").await;
    for language in ["Python", "TypeScript", "Go", "Java"] {
        let [served, gone] =
            ["Hello from", "There is no such workload."].map(|end| format!("{language}: {end}"));
        assert_mentions(&printed, &[&served, &gone]);
    }
}

#[tokio::test]
async fn no_generated_request_gets_a_500_or_an_answer_outside_the_schema() {
    let install = Install::with(&[("BERTH_BUILD_REGISTRY", &build_prefix())]).await;
    install.fake_live_worker().await;
    let account = install.admin.get("account/info").await.is(200);
    let keys = install.admin.get("account/apiKeys").await.is(200);
    let own_ids = [&keys["data"][0]["id"], &account["uid"], &account["orgId"]].map(|id| id.text());
    let workload = install.admin.create(&sample()).await.read().await;
    let existing = json!({"workloadId": workload["id"], "artifactId": workload["artifactId"], "protonId": workload["protonId"]});
    let shell = install
        .admin
        .terminal()
        .in_a_clone()
        .with("BERTH_OWN_IDS", own_ids.join(" "))
        .with("BERTH_EXISTING_IDS", existing)
        .with("PYTHONDONTWRITEBYTECODE", 1)
        .with("SCHEMATHESIS", required_env("BERTH_TEST_SCHEMATHESIS"));
    let run = r#""$SCHEMATHESIS" --config-file tests/clients/schemathesis.toml run openapi/openapi.yaml --url "$BERTH_URL""#;
    let printed = shell.run(run).await;
    assert_eq!(printed.code, 0, "{}{}", printed.out, printed.err);
    // Sequences that are refused at their first step would pass, and show nothing.
    let (_, succeeded) = printed.out.split_once("Succeeded in sequences:").unwrap();
    assert!(succeeded.split_whitespace().count() >= 20, "{}", printed.out);
    install.admin.get("admin/organizations").await.is(200);
    assert!(install.database.count("organizations").await > 1, "{}", printed.out);
}
