//! `budgets` and `admin budgets`.

use berth_model::{
    identity::Organization,
    oversight::budget::{BudgetState, SpendingBudget},
};
use serde_json::json;

use crate::{
    Api, Result,
    api::Received,
    failure::Exit,
    names,
    output::{Column, Printer, line, note, table, text},
};

const COLUMNS: &[Column<SpendingBudget>] = &[
    ("ORGANIZATION", |row| text(&row.organization_name)),
    ("QUEUE", |row| text(&row.queue)),
    ("PERIOD", |row| text(&row.period)),
    ("GPU HOURS", |row| format!("{:.1}/{}", row.spent.gpu_hours, text(&row.terms.gpu_hours))),
    ("COST", |row| format!("{:.2}/{}", row.spent.cost, text(&row.terms.cost))),
    ("SPENT", |row| format!("{}%", row.percent_spent.floor())),
    ("STATE", |row| text(&row.state)),
    ("THEN", |row| text(&row.terms.when_exhausted)),
    ("RESETS", |row| row.spent.resets_at.date_naive().to_string()),
];

#[derive(clap::Subcommand)]
pub enum Command {
    /// List all budgets.
    List,
    /// Create a budget, or replace its terms.
    Set {
        #[command(flatten)]
        target: Target,
        /// The GPU-hours that may be spent in each period.
        #[arg(long, required_unless_present = "cost")]
        gpu_hours: Option<f64>,
        /// The money that may be spent in each period, at the flavors' prices.
        #[arg(long)]
        cost: Option<f64>,
        /// Whether running work is stopped too, once the budget is used up. New work always waits.
        #[arg(long, default_value = "wait", value_parser = ["wait", "stop"])]
        when_exhausted: String,
    },
    /// Delete a budget.
    Delete(Target),
}

#[derive(clap::Args)]
pub struct Target {
    /// The organization's name or id.
    #[arg(
        long,
        visible_alias = "org",
        required_unless_present = "queue",
        conflicts_with = "queue"
    )]
    organization: Option<String>,
    /// The ClusterQueue's name.
    #[arg(long)]
    queue: Option<String>,
    /// The calendar period, in UTC, after which the budget resets.
    #[arg(long, default_value = "month", value_parser = ["day", "week", "month", "quarter", "year"])]
    period: String,
}

pub async fn list(api: &Api, printer: Printer) -> Result {
    printer.list(&api.list("budgets", &[]).await?, COLUMNS, "There are no budgets.")
}

/// Mentions the budgets that are nearly spent. It only informs, so a failure to read them fails no command.
pub async fn warn(api: &Api) {
    let budgets = api.list::<SpendingBudget>("budgets", &[]).await.unwrap_or_default();
    for budget in budgets.iter().filter(|budget| budget.state != BudgetState::Ok) {
        let owner = budget
            .queue
            .as_ref()
            .map_or(text(&budget.organization_name), |queue| format!("the queue {queue}"));
        note(format_args!(
            "{}% of the budget of {owner} is spent, and it resets on {}. See berth budgets.",
            budget.percent_spent.floor(),
            budget.spent.resets_at.date_naive()
        ));
    }
}

impl Command {
    pub async fn run(self, api: &Api, printer: Printer) -> Result {
        match self {
            Self::List => list(api, printer).await,
            Self::Set { target, gpu_hours, cost, when_exhausted } => {
                let terms =
                    json!({"gpuHours": gpu_hours, "cost": cost, "whenExhausted": when_exhausted});
                let budget: Received<SpendingBudget> = match target.find(api).await? {
                    (_, Some(present)) => {
                        api.put(&format!("admin/budgets/{}/terms", present.id), &terms).await?
                    }
                    (organization, None) => {
                        let id = organization.map(|organization| organization.id);
                        let body = json!({"organizationId": id, "queue": target.queue, "period": target.period, "terms": terms});
                        api.post("admin/budgets", &body).await?
                    }
                };
                printer.show(&budget, || table([&*budget], COLUMNS))
            }
            Self::Delete(target) => {
                let missing = || {
                    Exit::NotFound
                        .because(format_args!("It has no budget for each {}.", target.period))
                };
                let budget = target.find(api).await?.1.ok_or_else(missing)?;
                api.delete(&format!("admin/budgets/{}", budget.id)).await?;
                printer.show(&budget, || line("Deleted the budget."))
            }
        }
    }
}

impl Target {
    async fn find(
        &self,
        api: &Api,
    ) -> Result<(Option<Organization>, Option<Received<SpendingBudget>>)> {
        let organization = match &self.organization {
            Some(name) => Some(names::organization(api, name).await?),
            None => None,
        };
        let present =
            api.list::<SpendingBudget>("budgets", &[]).await?.into_iter().find(|budget| {
                budget.organization_id == organization.as_ref().map(|organization| organization.id)
                    && budget.queue.as_deref() == self.queue.as_deref()
                    && budget.period.to_string() == self.period
            });
        Ok((organization, present))
    }
}
