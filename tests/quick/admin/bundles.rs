//! The bundles that an install offers, and the bounds on bursting.

use crate::harness::*;

const CPU_SIZES: &str = r#"[
    {"id": "cpu.small", "name": "Small", "cpu_count": 1, "memory_mb": 4096, "use_cases": ["customModel", "workload"], "other": 1},
    {"id": "cpu.models", "name": "Models", "description": "", "cpu_count": 1, "memory_mb": 1024, "use_cases": ["customModel"]}
]"#;

#[tokio::test]
async fn the_environment_overrides_and_extends_the_built_in_bundles() {
    let as_windows_saves_it = format!("\u{feff}{}", CPU_SIZES.replace('\n', "\r\n"));
    let install = Install::with(&[("LRS_CPU_CONTAINER_SIZES", &as_windows_saves_it)]).await;
    let client = &install.admin;

    let all = client.get("mlops/compute/bundles/").await.is(200);
    assert_eq!((&all["count"], &all["next"]), (&json!(14 + 2), &Value::Null));
    assert!(all["data"].each("hasGpu").iter().all(|has_gpu| **has_gpu == false));
    let usable = client.get("mlops/compute/bundles?useCases=workload").await.is(200);
    assert_eq!(usable["count"], 14 + 1);
    assert!(!usable["data"].each("id").contains(&&json!("cpu.models")));
    assert_eq!(
        client.get("mlops/compute/bundles?limit=2&offset=1").await.is(200)["data"].list(),
        &all["data"].list()[1..3]
    );
    assert_eq!(
        client.get("mlops/compute/bundles/cpu.small").await.is(200)["memoryBytes"],
        4u64 << 30
    );
    assert!(client.get("mlops/compute/bundles/none").await.is(404)["message"].is_string());

    let named = "runtime.containerGroups[0].resourceBundles[0]";
    for unusable in ["cpu.models", "none"] {
        assert_mentions(
            &client
                .post("workloads", &sample_where("resourceBundles", json!([unusable])))
                .await
                .rejects_field(named),
            &[unusable],
        );
    }

    let small = client.get("admin/bundles/cpu.small").await.is(200);
    for refused in [
        client.put("admin/bundles/cpu.small", &small).await,
        client.delete("admin/bundles/cpu.small").await,
    ] {
        assert_mentions(&refused.refuses(403), &["LRS_CPU_CONTAINER_SIZES"]);
    }
    client.put("admin/bundles/other", &small).await.rejects_field("id");
    client.delete("admin/bundles/cpu.nano").await.is(204);
    client.delete("admin/bundles/cpu.nano").await.refuses(404);
}

const ALLOCATION: &str = "runtime.containerGroups[0].containers[0].resourceAllocation";

fn resolved(workload: &Value) -> &Value {
    &workload["runtime"]["containerGroups"][0]["resolvedResources"]["containers"][0]
}

#[tokio::test]
async fn admins_bound_what_users_may_ask() {
    let install = Install::with(&[("BERTH_MAX_BURST_FACTOR", "2.5")]).await;
    let team = install.tenant("team").await;
    let create = async |allocation| team.client.post("workloads", &allocating(allocation)).await;
    let refusals = [
        (json!({"memory": "512Mi", "memoryLimit": "512MB"}), "memoryLimit", ["512Mi", "512M,"]),
        (
            json!({"cpu": "500m", "cpuLimit": 1, "qos": "guaranteed"}),
            "cpuLimit",
            ["limit of 1", "request of 500m"],
        ),
        (json!({"burstFactor": 3}), "burstFactor", ["maxBurstFactor", "2.5"]),
        (json!({"burstFactor": 0.5}), "burstFactor", ["0.5", "from 1"]),
        (json!({"qos": "burstable"}), "qos", ["no ceiling", "allowUnboundedBurst"]),
    ];
    for (allocation, field, figures) in refusals {
        assert_mentions(
            &create(allocation).await.rejects_field(&format!("{ALLOCATION}.{field}")),
            &figures,
        );
    }

    install
        .admin
        .patch(&team.path, &json!({"maxBurstFactor": 3, "allowUnboundedBurst": true}))
        .await
        .is(200);
    assert_eq!(resolved(&create(json!({"burstFactor": 3})).await.is(201))["cpuLimit"], 1.5);
    let unbounded = team.client.dry_run(&allocating(json!({"qos": "burstable"}))).await.is(200);
    let resources =
        &unbounded["objects"][0]["spec"]["template"]["spec"]["containers"][0]["resources"];
    assert_eq!(*resources, json!({"requests": {"cpu": "500m", "memory": "512Mi"}}));
    assert_eq!(
        install.admin.patch(&team.path, &json!({"maxBurstFactor": null})).await.is(200)["allowUnboundedBurst"],
        true
    );
    create(json!({"burstFactor": 3})).await.is(422);
}

#[tokio::test]
async fn an_edit_of_a_bundle_can_require_that_nobody_else_has_changed_it() {
    let install = Install::new().await;
    let (admin, path) = (&install.admin, "admin/bundles/cpu.small");
    let put = async |path: &str, body: &Value, (header, value): (&str, &str)| {
        send(admin.request(reqwest::Method::PUT, path).header(header, value).json(body)).await
    };
    let read = admin.get(path).await;
    let (bundle, etag) = (read.is(200), read.headers["etag"].to_str().unwrap());
    let edits = [0.5, 0.25].map(|cpu| bundle.clone().with("/cpu_count", json!(cpu)));
    let answers =
        futures::future::join_all(edits.iter().map(|edit| put(path, edit, ("if-match", etag))))
            .await;
    let mut statuses = Vec::from_iter(answers.iter().map(|answer| answer.status));
    statuses.sort();
    assert_eq!(statuses, [200, 412]);
    let shown = admin.get("mlops/compute/bundles/cpu.small").await.is(200);
    assert!(!shown["description"].text().starts_with("1 CPU"), "{shown}");

    let new = bundle.with("/id", json!(""));
    assert_mentions(&put(path, &new, ("if-none-match", "*")).await.refuses(412), &["exists"]);
    put("admin/bundles/other", &new, ("if-none-match", "*")).await.is(200);
    assert_mentions(
        &put("admin/bundles/gone", &new, ("if-match", etag)).await.refuses(412),
        &["removed"],
    );
}

#[tokio::test]
async fn a_new_bundle_needs_a_plain_id_but_a_stored_one_keeps_its_own() {
    let install = Install::new().await;
    let (admin, path) = (&install.admin, "admin/bundles/GPU%20L4!");
    let body = json!({"name": "L4", "cpu_count": 1, "memory_mb": 64, "use_cases": ["workload"]});
    admin.put(path, &body).await.rejects_field("id");
    let applied =
        document("Bundle", "GPU L4!", body.clone()).with("/apiVersion", json!("berth/v1"));
    assert_mentions(
        &admin.post("admin/config", &applied).await.rejects_field("Bundle/GPU L4!.id"),
        &["letters"],
    );

    let stored =
        r#"UPDATE bundles SET id = 'GPU L4!', definition = definition || '{"id": "GPU L4!"}'"#;
    install.database.execute(stored).await;
    assert_eq!(admin.put(path, &body).await.is(200)["name"], "L4");
}
