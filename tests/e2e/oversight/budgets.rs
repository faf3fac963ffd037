//! What a budget does to new and to running work.

use crate::harness::*;

#[tokio::test]
async fn a_spent_budget_holds_new_work_and_stops_running_work_only_if_the_admin_chose_that() {
    let install = Install::new().await;
    let (gpus, _worker) = (Gpus::advertise(&install, 2).await, install.worker().await);
    let team = install.tenant_owning("team", &gpus, 2).await;
    let (admin, user) = (install.admin.terminal(), team.client.terminal());
    let running = team.client.run(&on_gpus(1)).await;

    // The budget has a few seconds left, which only the running workload spends.
    let spent = team.client.get("usage").await.is(200)["data"][0]["gpuHours"].as_f64().unwrap();
    let set = format!(
        "berth admin budgets set --org team --period year --gpu-hours {:.6}",
        spent + 0.001
    );
    admin.stdout_of(&set).await;
    until(async || user.json("berth budgets").await, |budgets| budgets[0]["state"] == "exhausted")
        .await;
    let new = team.client.create(&on_gpus(1)).await;
    assert_mentions(
        summary(&new.until_waiting_for("BudgetExhausted").await),
        &["GPU-hours", "-01-01"],
    );
    let without_gpus = team.client.run(&sample()).await;
    assert_eq!(running.read().await["status"], "running");

    admin.stdout_of(&format!("{set} --when-exhausted stop")).await;
    assert_eq!(running.until("stopped").await["statusDetails"]["reason"], "BudgetExhausted");
    assert_eq!(without_gpus.read().await["status"], "running");
    assert_mentions(
        &user.stdout_of(&format!("berth why {}", running.id)).await,
        &["until the budget resets"],
    );

    // This stands in for the new year: the last measurement has the budget spent, and all usage lies before the period.
    admin
        .stdout_of(
            "berth admin budgets set --org team --period year --gpu-hours 0 --when-exhausted wait",
        )
        .await;
    let new_year = r#"UPDATE usage_records SET started_at = started_at - interval '2 years', ended_at = ended_at - interval '2 years';
        UPDATE budgets SET revision = revision + 1, terms = '{"gpuHours": 1}', spending = spending || '{"gpuHours": 1}'"#;
    install.database.execute(new_year).await;
    new.until("running").await;
}
