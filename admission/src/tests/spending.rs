//! Budgets that are used up.

use berth_model::{admission::ReasonCode, oversight::budget::ExhaustedBudget};

use super::world::*;

/// `old` runs with 4 CPUs, and `new` asks for `cpu` in the same queue, whose money is spent.
fn without_money(price: u32, cpu: u32) -> World {
    let mut world = World::new(&scenario(
        &[queue("q", 20, json!({}))],
        &[work("old", "q", 4, 0)],
        &[work("new", "q", cpu, 0)],
    ));
    world.apply(&[document("ResourceFlavor", "x", json!({"pricePerHour": {"cpu": price}}))]);
    world.simulation.inputs.exhausted_budgets.push(ExhaustedBudget {
        organization: None,
        queue: Some("q".to_owned().try_into().unwrap()),
        lacks_gpu_hours: false,
        lacks_money: true,
        reason: ReasonCode::BudgetExhausted.because(""),
    });
    world
}

#[test]
fn only_work_that_would_spend_the_budget_waits() {
    assert_eq!(without_money(1, 4).pass(), "?new:BudgetExhausted");
    assert_eq!(without_money(0, 4).pass(), "+new:x");

    let mut without_gpu_hours = without_money(1, 4);
    let budget = &mut without_gpu_hours.simulation.inputs.exhausted_budgets[0];
    (budget.lacks_gpu_hours, budget.lacks_money) = (true, false);
    assert_eq!(without_gpu_hours.pass(), "+new:x");
}

#[test]
fn a_running_service_may_roll_out_but_not_grow() {
    // A reservation is named after its Deployment, so one that adds pods is called `old` too.
    for (cpu, shares_pods, expected) in [
        (4, false, "+new:x"),
        (5, false, "?new:BudgetExhausted"),
        (4, true, "?old:BudgetExhausted"),
    ] {
        let mut world = without_money(1, cpu);
        world.get("new").workload = world.get("old").workload;
        if shares_pods {
            world.get("new").deployment = world.get("old").deployment.clone();
        }
        assert_eq!(world.pass(), expected, "{cpu} {shares_pods}");
    }
}
