use reqwest::Method;

use crate::harness::*;

#[tokio::test]
async fn one_organization_can_neither_see_nor_reach_anothers_workload() {
    let install = Install::new().await;
    let (ours, theirs) = (install.tenant("ours").await, install.tenant("theirs").await);
    let _worker = install.worker().await;
    let workload = ours.client.run(&sample().with("/artifact/status", json!("locked"))).await;
    workload.invoke("").await.served();
    let before = until(
        async || workload.read().await,
        |read| {
            read["requestStats"]["totalRequests"] == 1
                && read["requestStats"]["concurrentRequests"] == 0
        },
    )
    .await;
    let (proton, artifact) =
        (format!("protons/{}", before["protonId"].text()), &before["artifact"]);
    assert_ne!(ours.namespace, theirs.namespace);

    let calls = [
        (Method::GET, workload.path.clone()),
        (Method::PATCH, workload.path.clone()),
        (Method::DELETE, workload.path.clone()),
        (Method::POST, workload.sub("start")),
        (Method::POST, workload.sub("stop")),
        (Method::GET, workload.sub("events")),
        (Method::GET, workload.sub("protons")),
        (Method::GET, workload.sub(&proton)),
        (Method::GET, workload.sub(&format!("{proton}/statusDetails"))),
        (Method::GET, format!("artifacts/{}", artifact["id"].text())),
        (Method::GET, format!("endpoints/{}/", workload.path)),
        (Method::GET, format!("endpoints/{proton}/")),
    ];
    // A platform admin is a stranger to an organization's workloads too.
    for outsider in [&theirs.client, &install.admin] {
        for (method, path) in &calls {
            let call = |path: &str| send(outsider.request(method.clone(), path).json(&json!({})));
            let absent = path
                .replace(&workload.id, &"0".repeat(24))
                .replace(artifact["id"].text(), &"0".repeat(24));
            assert_eq!(call(path).await.is(404), call(&absent).await.is(404), "{method} {path}");
            send(anonymous(method.clone(), &outsider.url(path))).await.is(401);
        }
        assert_eq!(
            outsider.get(&format!("workloads?ids={}", workload.id)).await.is(200)["totalCount"],
            0
        );
        outsider.post("workloads", &from_artifact(&artifact["id"])).await.blames("artifactId");
        let intruding = sample_artifact()
            .with("/artifactRepositoryId", artifact["artifactRepositoryId"].clone());
        outsider.post("artifacts", &intruding).await.refuses(404);

        let own = outsider.create(&sample()).await;
        outsider.get(&own.sub(&proton)).await.refuses(404);
        outsider.get(&own.sub(&format!("{proton}/statusDetails"))).await.refuses(404);
        own.delete().await.is(204);
    }
    assert_eq!(workload.read().await, before);
}

#[tokio::test]
async fn members_read_their_organizations_workloads_and_manage_their_own() {
    let install = Install::new().await;
    let team = install.tenant("team").await;
    let (ann, bob) = (install.member(&team, "ann").await, install.member(&team, "bob").await);
    let workload = ann.client.create(&sample()).await;
    assert_eq!(workload.read().await["permissions"], json!(["*"]));

    let for_bob = workload.seen_by(&bob.client);
    assert_eq!(for_bob.read().await["permissions"], json!(["CAN_VIEW", "CAN_MAKE_PREDICTIONS"]));
    let renaming = bob.client.patch(&workload.path, &json!({"name": "mine"})).await;
    for refused in [for_bob.stop().await, for_bob.start().await, for_bob.delete().await, renaming] {
        refused.refuses(403);
    }

    install.admin.delete(&format!("admin/users/{}", ann.id)).await.is(204);
    let inherited = workload.seen_by(&team.client);
    assert_eq!(inherited.read().await["owners"].each("username"), ["boss"]);
    inherited.stop().await.is(202);
}
