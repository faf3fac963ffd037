//! Requests that the vendor's tools and generated clients send.

use reqwest::Method;

use crate::harness::*;

#[tokio::test]
async fn initializing_lists_the_workloads_that_are_admitted_but_not_ready() {
    let install = Install::new().await;
    for status in ["submitted", "provisioning", "launching", "running"] {
        install.admin.create(&sample().with("/name", json!(status))).await;
    }
    install.database.execute("UPDATE workloads SET status = name::workload_status").await;
    let listed =
        install.admin.get("workloads/?status=initializing&status=running&orderBy=name").await;
    assert_eq!(listed.is(200)["data"].each("name"), ["launching", "provisioning", "running"]);
    let refusal = install.admin.get("workloads?status=starting").await;
    assert_mentions(&refusal.rejects_field("status[0]"), &["provisioning"]);
}

#[tokio::test]
async fn a_failed_replacement_is_errored_on_its_workload_and_failed_on_its_own_route() {
    let install = Install::new().await;
    install.fake_live_worker().await;
    let workload = install.admin.create(&sample()).await;
    workload.replace(&replacement_request(&install.admin, sample()).await).await.is(202);
    let fail = "UPDATE replacements SET status = 'failed', message = 'It crashed.'";
    install.database.execute(fail).await;
    let own = install.admin.get(&workload.sub("replacement")).await.is(200);
    let shown = workload.read().await["replacement"].take();
    assert_eq!([&own["status"], &shown["status"]], ["failed", "errored"]);
    assert_eq!([&own["message"], &shown["message"]], ["It crashed."; 2]);
}

#[tokio::test]
async fn a_reference_to_a_secure_configuration_is_refused_and_not_dropped() {
    let install = Install::new().await;
    let by_reference = json!({"name": "s3", "credentialType": "s3", "configId": "shared"});
    install.admin.post("credentials", &by_reference).await.rejects_field("configId");
    let with_keys = json!({"name": "s3", "credentialType": "s3", "configId": null, "awsAccessKeyId": "a", "awsSecretAccessKey": "b"});
    let created = install.admin.post("credentials", &with_keys).await.is(201);
    let path = format!("credentials/{}", created["credentialId"].text());
    install.admin.patch(&path, &json!({"configId": "shared"})).await.rejects_field("configId");
}

#[tokio::test]
async fn a_dry_run_has_a_route_of_its_own() {
    let install = Install::new().await;
    let preview = install.admin.post("workloads/dryRun", &sample()).await.is(200);
    assert_eq!(preview["runtime"], install.admin.dry_run(&sample()).await.is(200)["runtime"]);
    assert_eq!(install.database.count("workloads").await, 0);
}

#[tokio::test]
async fn a_client_that_accepts_several_formats_gets_the_one_that_it_ranks_first() {
    let install = Install::new().await;
    for (path, accept, expected) in [
        ("usage", "application/json, text/csv", "json"),
        ("usage", "application/json;q=0.5, text/csv", "csv"),
        ("usage", "*/*", "json"),
        ("admin/config", "application/json, application/yaml", "json"),
        ("admin/config", "application/yaml, application/json", "yaml"),
    ] {
        let answer = send(install.admin.request(Method::GET, path).header("accept", accept)).await;
        assert_eq!(answer.status, 200);
        assert_mentions(answer.headers["content-type"].to_str().unwrap(), &[expected]);
    }
}
