//! The cost of usage, and how much of a budget it has spent. tests/e2e/oversight has what budgets do to work.

use crate::harness::*;

fn priced(gpu: f64) -> [Value; 1] {
    [document(
        "ResourceFlavor",
        "l4",
        json!({"pricePerHour": {"gpu": gpu, "cpu": 0.5, "memoryGib": 0.004}}),
    )]
}

#[tokio::test]
async fn usage_is_grouped_by_workload_tag_and_month_at_the_prices_of_its_time() {
    let install = Install::new().await;
    let team = install.tenant_with_l4s("team", 8).await;
    for (gpu, time) in [(2.0, "2025-01-01"), (3.0, "2025-02-01")] {
        install.apply(&priced(gpu)).await;
        let backdate = format!(
            "UPDATE flavor_prices SET until = '{time}Z' WHERE until BETWEEN '2026-01-01' AND now();
             UPDATE flavor_prices SET since = '{time}Z' WHERE until = 'infinity'"
        );
        install.database.execute(&backdate).await;
    }
    let tagged = sample()
        .with("/name", json!("=train"))
        .with("/tags", json!([{"name": "project", "value": "llama"}]));
    let (train, chat) = (
        team.client.create(&tagged).await,
        team.client.create(&sample().with("/name", json!("chat"))).await,
    );
    install.fake_usage(&train, "team", 2, ["'2025-01-31 22:00Z'", "'2025-02-01 01:00Z'"]).await;
    install.fake_usage(&chat, "team", 1, ["'2025-02-10 00:00Z'", "'2025-02-10 10:00Z'"]).await;
    train.delete().await.is(204);
    install.database.execute("DELETE FROM workloads WHERE deleted_at IS NOT NULL").await;

    let path = |query: &str| format!("usage?startTime=2025-01-01&endTime=2025-03-01&{query}");
    for (query, field, expected) in [
        (
            "groupBy=workload",
            "workloadName",
            json!({"=train": [6.0, 15.512], "chat": [10.0, 35.04]}),
        ),
        (
            "groupBy=tag&tagKey=project",
            "tag",
            json!({"llama": [6.0, 15.512], "none": [10.0, 35.04]}),
        ),
        ("groupBy=month", "month", json!({"2025-01": [4.0, 9.008], "2025-02": [12.0, 41.544]})),
    ] {
        let usage = team.client.get(&path(query)).await.is(200);
        let rows = usage["data"].list().iter().map(|row| {
            (row[field].as_str().unwrap_or("none"), json!([row["gpuHours"], row["cost"]]))
        });
        assert_eq!(Value::from_iter(rows), expected, "{query}");
    }
    assert_mentions(
        &team.client.get(&path("groupBy=workload&format=csv")).await.text,
        &["15.512", ",'=train,"],
    );
    let (shell, command) = (team.client.terminal(), "berth usage --from 2025-01-01 --tag project");
    let table = shell.stdout_of(&format!("{command} --by workload,tag")).await;
    let row = table.lines().find(|row| row.starts_with("chat")).unwrap();
    assert_mentions(row, &["<none>", &chat.id, "35.04"]);
    assert_mentions(&shell.fails(2, command).await, &["--by tag"]);
    team.client.get(&path("groupBy=tag")).await.rejects_field("tagKey");
    team.client.get("usage?startTime=1990-01-01&groupBy=month").await.rejects_field("startTime");
    assert_eq!(
        team.client.get("queues/default").await.is(200)["quotas"].each("pricePerHour"),
        [0.5, 0.004, 3.0]
    );
}

#[tokio::test]
async fn a_budget_counts_only_its_own_period_and_is_seen_only_by_those_it_binds() {
    let install = Install::new().await;
    let (admin, team, other) = (
        &install.admin,
        install.tenant_with_l4s("team", 8).await,
        install.tenant_with_l4s("other", 8).await,
    );
    let workload = team.client.create(&sample()).await;
    // 3,600,000 GPUs spend an hour in the year's first millisecond, so the test may run at any time.
    let new_year = "date_trunc('year', now(), 'UTC')";
    let times = [format!("{new_year} - interval '1 day'"), format!("{new_year} + interval '9 ms'")];
    install.fake_usage(&workload, "team", 3_600_000, [&times[0], &times[1]]).await;

    let body = json!({"organizationId": team.id, "period": "year", "terms": {"gpuHours": 10}});
    let created = admin.post("admin/budgets", &body).await;
    let budget = created.is(201);
    assert_eq!((&budget["spent"]["gpuHours"], &budget["state"]), (&json!(9.0), &json!("warning")));
    admin.post("admin/budgets", &body).await.refuses(409);
    let of_queue = json!({"queue": "team", "period": "year", "terms": {"gpuHours": 9}});
    assert_eq!(admin.post("admin/budgets", &of_queue).await.is(201)["state"], "exhausted");
    admin
        .post("admin/budgets", &of_queue.with("/queue", json!("none")))
        .await
        .rejects_field("queue");
    admin
        .post("admin/budgets", &body.with("/terms", json!({})))
        .await
        .rejects_field("terms.gpuHours");
    for (client, count) in [(&team.client, 2), (&other.client, 0), (admin, 2)] {
        assert_eq!(client.get("budgets").await.is(200)["totalCount"], count);
    }

    let path = format!("admin/budgets/{}", budget["id"].text());
    for status in [200, 412] {
        let edit = admin
            .request(reqwest::Method::PUT, &format!("{path}/terms"))
            .header("if-match", &created.headers["etag"]);
        send(edit.json(&json!({"gpuHours": 100}))).await.is(status);
    }
    assert_eq!(admin.get(&path).await.is(200)["state"], "ok");
}

#[tokio::test]
async fn the_cli_changes_only_the_terms_that_it_is_given() {
    let install = Install::new().await;
    install.tenant("team").await;
    let admin = install.admin.terminal();
    for (options, expected) in [
        (
            "--cost 100 --when-exhausted stop",
            json!({"gpuHours": null, "cost": 100.0, "whenExhausted": "stop"}),
        ),
        ("--gpu-hours 30", json!({"gpuHours": 30.0, "cost": 100.0, "whenExhausted": "stop"})),
        (
            "--any-cost --when-exhausted wait",
            json!({"gpuHours": 30.0, "cost": null, "whenExhausted": "wait"}),
        ),
    ] {
        let budget = admin.json(&format!("berth admin budgets set --org team {options}")).await;
        assert_eq!(budget["terms"], expected, "{options}");
    }
}
