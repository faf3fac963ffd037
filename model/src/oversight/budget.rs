//! Budgets: how many GPU-hours, or how much money, an organization or a queue may spend in a period.

use std::fmt;

use chrono::{DateTime, Datelike, Months, Utc};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use super::webhook::{Notice, WebhookTopic};
use crate::{
    admission::{Reason, ReasonCode, queueing::QueueName},
    api::{
        fault::{Faults, Path},
        revision::Revision,
    },
    observability::statistics::{Period, Resolution},
    primitives::{
        decimal::Decimal,
        id::{BudgetId, OrganizationId},
        text::Name,
    },
    workload::status::{ForcedStop, StopCause},
};

const WARNING_PERCENT: f64 = 80.0;

/// A calendar period in UTC. Weeks begin on Monday.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type,
)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "budget_period", rename_all = "lowercase")]
pub enum BudgetPeriod {
    Day,
    Week,
    #[default]
    Month,
    Quarter,
    Year,
}

impl BudgetPeriod {
    pub fn around(self, time: DateTime<Utc>) -> Period {
        let months = |count: u32| {
            let start = Resolution::P1M.bucket(time).start - Months::new(time.month0() % count);
            Period { start, end: start + Months::new(count) }
        };
        match self {
            Self::Day => Resolution::P1D.bucket(time),
            Self::Week => Resolution::P7D.bucket(time),
            Self::Month => months(1),
            Self::Quarter => months(3),
            Self::Year => months(12),
        }
    }
}

impl fmt::Display for BudgetPeriod {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What happens when a budget is used up. With `wait`, new work waits and running work goes on. With `stop`,
/// running work is also stopped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum ExhaustionAction {
    #[default]
    Wait,
    Stop,
}

/// How much a budget allows. It needs `gpuHours`, `cost` or both, and is used up when either is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct BudgetTerms {
    pub gpu_hours: Option<Decimal>,
    /// An amount of money, in the currency of the flavors' prices.
    pub cost: Option<Decimal>,
    pub when_exhausted: ExhaustionAction,
}

impl BudgetTerms {
    pub fn check(&self, at: &Path, faults: &mut Faults) {
        if self.gpu_hours.is_none() && self.cost.is_none() {
            faults.missing(at.field("gpuHours"), "is required unless a cost is given");
        }
    }
}

/// A new budget. Give either `organizationId` or `queue`. Each can have one budget for each kind of period.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct BudgetInput {
    pub organization_id: Option<OrganizationId>,
    /// A ClusterQueue. The budget is shared by all the organizations that use it.
    pub queue: Option<QueueName>,
    #[serde(default)]
    pub period: BudgetPeriod,
    pub terms: BudgetTerms,
}

impl BudgetInput {
    pub fn check(&self, faults: &mut Faults) {
        match (self.organization_id, &self.queue) {
            (None, None) => {
                faults.missing(Path::of("organizationId"), "is required unless a queue is given")
            }
            (Some(_), Some(_)) => {
                faults.invalid(Path::of("queue"), "cannot be given together with an organization")
            }
            _ => {}
        }
        self.terms.check(&Path::of("terms"), faults);
    }
}

/// What has been spent in a budget's present period.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Spending {
    pub period_start: DateTime<Utc>,
    pub resets_at: DateTime<Utc>,
    pub measured_at: DateTime<Utc>,
    pub gpu_hours: f64,
    pub cost: f64,
}

/// A budget is in `warning` from 80%, and `exhausted` from 100%.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema, sqlx::Type,
)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "budget_state", rename_all = "lowercase")]
pub enum BudgetState {
    Ok,
    Warning,
    Exhausted,
}

/// A budget, and how much of it is spent.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SpendingBudget {
    pub id: BudgetId,
    pub organization_id: Option<OrganizationId>,
    pub organization_name: Option<Name>,
    pub queue: Option<QueueName>,
    pub period: BudgetPeriod,
    pub terms: BudgetTerms,
    pub spent: Spending,
    /// The larger of the shares of `gpuHours` and of `cost` that are spent.
    pub percent_spent: f64,
    pub state: BudgetState,
    #[serde(skip)]
    pub revision: Revision,
}

/// A budget that is used up, as the scheduler sees it.
#[derive(Clone, Debug, PartialEq)]
pub struct ExhaustedBudget {
    pub organization: Option<OrganizationId>,
    pub queue: Option<QueueName>,
    pub lacks_gpu_hours: bool,
    pub lacks_money: bool,
    pub reason: Reason,
}

impl BudgetTerms {
    /// Gives the shares of the GPU-hours and of the money. A limit of zero is used up from the start.
    fn percents(&self, spent: &Spending) -> [f64; 2] {
        [(self.gpu_hours, spent.gpu_hours), (self.cost, spent.cost)].map(|(limit, spent)| {
            match limit {
                None => 0.0,
                Some(limit) if limit.is_zero() => 100.0,
                Some(limit) => spent / f64::from(limit) * 100.0,
            }
        })
    }

    pub fn rate(&self, spent: &Spending) -> (f64, BudgetState) {
        let [of_hours, of_money] = self.percents(spent);
        let percent = of_hours.max(of_money);
        let state = match percent {
            100.0.. => BudgetState::Exhausted,
            WARNING_PERCENT.. => BudgetState::Warning,
            _ => BudgetState::Ok,
        };
        (percent, state)
    }
}

impl SpendingBudget {
    pub fn with(self, terms: BudgetTerms, spent: Spending) -> Self {
        let (percent_spent, state) = terms.rate(&spent);
        Self { terms, spent, percent_spent, state, ..self }
    }

    /// Names the limits that have reached `percent`. It has no figure that changes as time passes, so that
    /// the waiting workloads are not rewritten at each measurement.
    fn describe(&self, percent: f64) -> String {
        let limits = [(self.terms.gpu_hours, "GPU-hours"), (self.terms.cost, "in cost")];
        let reached = limits
            .into_iter()
            .zip(self.terms.percents(&self.spent))
            .filter(|(_, own)| *own >= percent);
        let limits = reached
            .filter_map(|((limit, unit), _)| Some(format!("{} {unit}", limit?)))
            .join(" and ");
        let owner = self
            .queue
            .as_ref()
            .map_or("the organization".into(), |queue| format!("the queue {queue}"));
        format!("{owner}'s budget of {limits} a {}", self.period)
    }

    fn reset(&self) -> String {
        format!("It resets on {} at 00:00 UTC.", self.spent.resets_at.date_naive())
    }

    pub fn exhaustion(&self) -> Option<ExhaustedBudget> {
        let [lacks_gpu_hours, lacks_money] =
            self.terms.percents(&self.spent).map(|percent| percent >= 100.0);
        (lacks_gpu_hours || lacks_money).then(|| ExhaustedBudget {
            organization: self.organization_id,
            queue: self.queue.clone(),
            lacks_gpu_hours,
            lacks_money,
            reason: ReasonCode::BudgetExhausted.because(format!(
                "New work waits, because {} is used up. {}",
                self.describe(100.0),
                self.reset()
            )),
        })
    }

    /// Gives the stop for the running work, if the admin chose that.
    pub fn forced_stop(&self) -> Option<ForcedStop> {
        (self.state == BudgetState::Exhausted
            && self.terms.when_exhausted == ExhaustionAction::Stop)
            .then(|| ForcedStop {
                cause: StopCause::BudgetExhausted,
                message: format!(
                    "Stopped, because {} is used up. {}",
                    self.describe(100.0),
                    self.reset()
                ),
            })
    }

    /// Gives what webhooks must be told, if the state is higher than the one that they were told of last.
    pub fn notice(&self, announced: BudgetState) -> Option<Notice> {
        let (topic, message) = match self.exhaustion() {
            _ if self.state <= announced => return None,
            Some(exhausted) => (WebhookTopic::BudgetExhausted, exhausted.reason.message),
            None => (
                WebhookTopic::BudgetWarning,
                format!(
                    "{}% of {} is spent. {}",
                    self.percent_spent.floor(),
                    self.describe(WARNING_PERCENT),
                    self.reset()
                ),
            ),
        };
        Some(Notice {
            topic,
            time: self.spent.measured_at,
            subject: json!({"budget": self}),
            message,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::{BudgetPeriod::*, BudgetState::*, *};

    #[test]
    fn a_period_follows_the_calendar() {
        for (period, expected) in [
            (Day, "2026-11-05 2026-11-06"),
            (Week, "2026-11-02 2026-11-09"),
            (Month, "2026-11-01 2026-12-01"),
            (Quarter, "2026-10-01 2027-01-01"),
            (Year, "2026-01-01 2027-01-01"),
        ] {
            let Period { start, end } = period.around("2026-11-05T23:59:59Z".parse().unwrap());
            assert_eq!(format!("{} {}", start.date_naive(), end.date_naive()), expected);
        }
    }

    #[test]
    fn the_limit_that_is_most_spent_decides() {
        let time = DateTime::UNIX_EPOCH;
        for (terms, gpu_hours, cost, expected) in [
            (json!({"gpuHours": 100}), 79.9, 1e6, Ok),
            (json!({"gpuHours": 100}), 80.0, 0.0, Warning),
            (json!({"gpuHours": 100}), 100.0, 0.0, Exhausted),
            (json!({"gpuHours": 100, "cost": 50}), 1.0, 50.0, Exhausted),
            (json!({"gpuHours": 0}), 0.0, 0.0, Exhausted),
        ] {
            let spent = Spending {
                period_start: time,
                resets_at: time,
                measured_at: time,
                gpu_hours,
                cost,
            };
            assert_eq!(
                serde_json::from_value::<BudgetTerms>(terms).unwrap().rate(&spent).1,
                expected
            );
        }
    }
}
