//! Presets, and what a dry run shows.

use crate::harness::*;

fn sizing(strategy: &str, allocation: Value) -> Value {
    let containers = json!([{"name": "primary", "resourceAllocation": allocation}]);
    json!({"patchStrategy": strategy, "runtime": {"containerGroups": [{"containers": containers}]}})
}

fn for_the_install(name: &str, spec: Value) -> Value {
    document("Preset", name, spec).with("/apiVersion", json!("berth/v1"))
}

#[tokio::test]
async fn presets_apply_in_order_a_dry_run_shows_the_outcome_and_an_edit_changes_nothing() {
    let install = Install::new().await;
    let gpus = Gpus::advertise(&install, 1).await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let small = sizing("isnull", json!({"cpu": 0.5, "memory": "48Mi", "gpu": 1}))
        .with("/scheduling", json!({"queue": "fast"}));
    install
        .apply(&[
            gpus.queue("shared", 1),
            grant(&team, "fast", "shared"),
            for_the_install("small", small),
        ])
        .await;
    team.client
        .put("presets/roomy", &sizing("post_merge", json!({"memoryLimit": "96Mi"})))
        .await
        .is(200);
    let credential = team
        .client
        .post("credentials", &json!({"name": "a", "credentialType": "bearer", "token": "hunter2"}))
        .await
        .is(201);
    let secret = json!({"source": "dr-credential", "name": "TOKEN", "drCredentialId": credential["credentialId"], "key": "token"});
    let body = allocating(json!({"cpu": 0.05, "memoryLimit": "64Mi"}))
        .with("/presets", json!(["small", "roomy"]))
        .with(&format!("{PRIMARY}/environmentVars"), json!([secret]));

    let preview = until(
        async || team.client.rehearse(&body).await.is(200),
        |preview| preview["admitted"] == true,
    )
    .await;
    let preset = |name| json!({"kind": "preset", "name": name});
    let expected = json!({
        "name": "web", "primary": true, "qos": "burstable", "cpu": 0.05, "cpuLimit": 0.05, "memory": 48 << 20, "memoryLimit": 96 << 20, "gpu": 1,
        "sources": {"cpu": {"kind": "allocation"}, "cpuLimit": {"kind": "request"}, "memory": preset("small"), "memoryLimit": preset("roomy"), "gpu": preset("small")},
    });
    assert_eq!(
        preview["runtime"]["containerGroups"][0]["resolvedResources"]["containers"],
        json!([expected])
    );
    assert_eq!([&preview["scheduling"]["queue"], &preview["queue"]], ["fast", "shared"]);
    assert_eq!(
        preview["objects"].each("kind"),
        ["Deployment", "Service", "NetworkPolicy", "Secret"]
    );
    assert!(!preview.to_string().contains("hunter2") && preview["objects"][3]["data"].is_null());
    assert_eq!(install.database.count("workloads").await, 0);

    let workload = team.client.run(&body).await;
    let (before, pod) = (workload.read().await, team.object("pods", &workload).await);
    assert_eq!((&before["runtime"], &before["presets"]), (&preview["runtime"], &body["presets"]));
    for field in ["/containers/0/resources", "/nodeSelector", "/volumes"] {
        assert_eq!(
            preview["objects"][0]["spec"]["template"]["spec"].pointer(field).unwrap(),
            pod["spec"].pointer(field).unwrap()
        );
    }

    team.client
        .put("presets/roomy", &sizing("post_merge", json!({"memoryLimit": "200Mi"})))
        .await
        .is(200);
    install.admin.delete("admin/config/Preset/small").await.is(204);
    assert_eq!(team.pod_uids(&workload).await, [pod["metadata"]["uid"].clone()]);
    workload.stop().await.is(202);
    workload.until("stopped").await;
    workload.start().await.is(202);
    assert_eq!(workload.until("running").await["runtime"], before["runtime"]);
    team.client.post("workloads", &body).await.blames("presets[0]");
}

#[tokio::test]
async fn an_organization_sees_its_own_presets_and_the_installs_and_only_its_admins_change_them() {
    let install = Install::new().await;
    let (team, other) = (install.tenant("team").await, install.tenant("other").await);
    let member = install.member(&team, "ann").await.client;
    let described = |words: &str| json!({"description": words});
    let of_team =
        for_the_install("private", described("ours")).with("/metadata/namespace", json!("team"));
    install.apply(&[for_the_install("usual", described("everyone's")), of_team]).await;
    let listed = async |client: &Client| {
        json!(client.get("presets").await.is(200)["data"].each("description"))
    };

    member.put("presets/usual", &described("mine")).await.refuses(403);
    team.client.delete("presets/usual").await.refuses(404);
    let written = team.client.put("presets/usual", &described("better")).await.is(200);
    assert_eq!(
        team.client.put("presets/usual", &written).await.is(200),
        member.get("presets/usual").await.is(200)
    );
    assert_eq!(
        [listed(&member).await, listed(&other.client).await],
        [json!(["ours", "better"]), json!(["everyone's"])]
    );
    other.client.get("presets/private").await.refuses(404);
    other
        .client
        .post("workloads", &sample().with("/presets", json!(["private"])))
        .await
        .blames("presets[0]");
    team.client
        .post("workloads", &sample().with("/scheduling", json!({"queue": "private"})))
        .await
        .blames("scheduling.queue");

    team.client
        .put("presets/bad", &json!({"runtime": {"replicas": 1}}))
        .await
        .blames("runtime.replicas");
    team.client.put("presets/Bad", &described("")).await.blames("presetName");
    team.client
        .post("workloads", &sample().with("/presets", json!(vec!["usual"; 17])))
        .await
        .blames("presets");
    let doubled =
        sample().with("/presets", json!(["usual"])).with("/runtime/containerGroups/-", json!({}));
    team.client.post("workloads", &doubled).await.blames("runtime.containerGroups");
    install.admin.delete("admin/config/Preset/usual?namespace=nobody").await.refuses(404);
    team.client.delete("presets/usual").await.is(204);
    assert_eq!(member.get("presets/usual").await.is(200)["scope"], "install");
}
