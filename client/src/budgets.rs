//! `budgets` and `admin budgets`.

use berth_model::{
    identity::Organization,
    oversight::budget::{BudgetState, SpendingBudget},
    primitives::decimal::Decimal,
};
use reqwest::Method;
use serde_json::{Value, json};

use crate::{
    Api, Result,
    api::{self, Received},
    failure::Exit,
    names,
    output::{Column, Printer, line, note, table, text},
};

const COLUMNS: &[Column<SpendingBudget>] = &[
    ("ORGANIZATION", |row| text(&row.organization_name)),
    ("QUEUE", |row| text(&row.queue)),
    ("PERIOD", |row| text(&row.period)),
    ("GPU HOURS", |row| out_of(row.spent.gpu_hours, row.terms.gpu_hours)),
    ("COST", |row| out_of(row.spent.cost, row.terms.cost)),
    ("SPENT", |row| format!("{}%", row.percent_spent.floor())),
    ("STATE", |row| text(&row.state)),
    ("THEN", |row| text(&row.terms.when_exhausted)),
    ("RESETS", |row| row.spent.resets_at.date_naive().to_string()),
];

fn out_of(spent: f64, limit: Option<Decimal>) -> String {
    format!("{spent:.2}{}", limit.map(|limit| format!("/{limit}")).unwrap_or_default())
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// List all budgets.
    List,
    /// Create a budget, or change the terms that you name.
    Set {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        changes: Changes,
    },
    /// Delete a budget.
    Delete(Target),
}

#[derive(clap::Args)]
#[group(required = true, multiple = true)]
pub struct Changes {
    /// The GPU-hours that may be spent in each period.
    #[arg(long)]
    gpu_hours: Option<f64>,
    /// The money that may be spent in each period, at the flavors' prices.
    #[arg(long)]
    cost: Option<f64>,
    /// Remove the limit on GPU-hours.
    #[arg(long, conflicts_with = "gpu_hours")]
    any_gpu_hours: bool,
    /// Remove the limit on money.
    #[arg(long, conflicts_with = "cost")]
    any_cost: bool,
    /// Whether running work is stopped too, once the budget is used up. New work always waits. A new budget has wait.
    #[arg(long, value_parser = ["wait", "stop"])]
    when_exhausted: Option<String>,
}

impl Changes {
    fn applied_to(&self, mut terms: Value) -> Value {
        for (field, value, is_removed) in [
            ("gpuHours", json!(self.gpu_hours), self.any_gpu_hours),
            ("cost", json!(self.cost), self.any_cost),
            ("whenExhausted", json!(self.when_exhausted), false),
        ] {
            if is_removed || !value.is_null() {
                terms[field] = value;
            }
        }
        terms
    }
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
            Self::Set { target, changes } => {
                let budget: Received<SpendingBudget> = match target.find(api).await? {
                    (_, Some(present)) => {
                        let path = format!("admin/budgets/{}", present.id);
                        let (present, unchanged) =
                            api.get_for_edit::<SpendingBudget>(&path).await?;
                        let terms = changes.applied_to(present.json["terms"].clone());
                        let request = api.request(Method::PUT, &format!("{path}/terms"));
                        api::json(request.headers(unchanged).json(&terms)).await?
                    }
                    (organization, None) => {
                        let id = organization.map(|organization| organization.id);
                        let terms = changes.applied_to(json!({}));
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
