//! How much was reserved, by whom and for how long.

use std::iter;

use chrono::{DateTime, Datelike, NaiveDate, NaiveTime, TimeDelta, Utc};
use serde::{Deserialize, Deserializer, Serialize, de};
use utoipa::{IntoParams, ToSchema};

use crate::{
    api::fault::{Fault, Path},
    observability::statistics::{Period, Resolution},
    primitives::text::Quoted,
};

/// Each month is a query of its own.
const MAX_MONTHS: usize = 36;

#[derive(Debug, Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub struct UsageQuery {
    /// The start of the period. Defaults to the start of the month (UTC) in which the period ends.
    /// A date means midnight at its start.
    #[serde(default, deserialize_with = "time_or_date")]
    pub start_time: Option<DateTime<Utc>>,
    /// The end of the period. Defaults to now.
    #[serde(default, deserialize_with = "time_or_date")]
    pub end_time: Option<DateTime<Utc>>,
    /// What to group the rows by. It may be repeated, and defaults to `organization`.
    #[serde(default)]
    #[param(inline)]
    pub group_by: Vec<UsageGroup>,
    /// The name of the tag whose values `groupBy=tag` groups by.
    pub tag_key: Option<String>,
    /// The response format. Defaults to `json`, unless `Accept` is `text/csv`.
    #[param(inline)]
    pub format: Option<UsageFormat>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum UsageGroup {
    Organization,
    User,
    Queue,
    Flavor,
    Workload,
    Tag,
    Month,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum UsageFormat {
    Json,
    Csv,
}

fn time_or_date<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<DateTime<Utc>>, D::Error> {
    let text = String::deserialize(deserializer)?;
    let midnight = |_| text.parse().map(|date: NaiveDate| date.and_time(NaiveTime::MIN).and_utc());
    text.parse().or_else(midnight).map(Some).map_err(|_| {
        de::Error::custom(format_args!(
            "is {}; it must look like 2026-01-31 or 2026-01-31T12:00:00Z",
            Quoted(&text)
        ))
    })
}

impl UsageQuery {
    pub fn period(&self, now: DateTime<Utc>) -> Result<(DateTime<Utc>, DateTime<Utc>), Fault> {
        for (field, time) in [("startTime", self.start_time), ("endTime", self.end_time)] {
            if time.is_some_and(|time| !(1970..=9999).contains(&time.year())) {
                return Err(Fault::invalid(Path::of(field), "must be in the years 1970 to 9999"));
            }
        }
        match (self.groups_by(UsageGroup::Tag), &self.tag_key) {
            (true, None) => {
                return Err(Fault::missing(Path::of("tagKey"), "is required with groupBy=tag"));
            }
            (false, Some(_)) => {
                return Err(Fault::invalid(Path::of("tagKey"), "needs groupBy=tag"));
            }
            _ => {}
        }
        let end = self.end_time.unwrap_or(now);
        let month = (end - TimeDelta::nanoseconds(1))
            .date_naive()
            .with_day(1)
            .map(|first| first.and_time(NaiveTime::MIN).and_utc());
        match self.start_time.or(month).unwrap_or(end) {
            start if start > end => {
                Err(Fault::invalid(Path::of("startTime"), "must not be after endTime"))
            }
            start if self.parts((start, end)).nth(MAX_MONTHS).is_some() => Err(Fault::invalid(
                Path::of("startTime"),
                format!("must be within {MAX_MONTHS} months of endTime with groupBy=month"),
            )),
            start => Ok((start, end)),
        }
    }

    /// Cuts the period into its months if the report is grouped by them, and otherwise leaves it whole.
    pub fn parts(
        &self,
        (start, end): (DateTime<Utc>, DateTime<Utc>),
    ) -> impl Iterator<Item = Period> {
        let by_month = self.groups_by(UsageGroup::Month);
        let from = move |start| Period {
            start,
            end: if by_month { Resolution::P1M.bucket(start).end.min(end) } else { end },
        };
        iter::successors(Some(from(start)), move |last| (last.end < end).then(|| from(last.end)))
    }

    pub fn groups_by(&self, group: UsageGroup) -> bool {
        self.group_by.contains(&group)
            || (self.group_by.is_empty() && group == UsageGroup::Organization)
    }
}

/// A report of the resources that were reserved in a period.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    pub start_time: DateTime<Utc>,
    pub end_time: DateTime<Utc>,
    pub data: Vec<UsageRow>,
}

/// The usage of one group. Fields that the report is not grouped by are null. While a queue uses
/// more than its own quota, the same fraction of each of its reservations counts as borrowed. Usage
/// without a queue counts as owned.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct UsageRow {
    pub organization_id: Option<String>,
    pub organization_name: Option<String>,
    /// The user who created the workload.
    pub user_id: Option<String>,
    pub username: Option<String>,
    pub queue: Option<String>,
    pub flavor: Option<String>,
    pub gpu_hours: f64,
    pub gpu_hours_owned: f64,
    pub gpu_hours_borrowed: f64,
    pub cpu_hours: f64,
    pub cpu_hours_owned: f64,
    pub cpu_hours_borrowed: f64,
    pub memory_gib_hours: f64,
    pub memory_gib_hours_owned: f64,
    pub memory_gib_hours_borrowed: f64,
    /// The hours at the prices that their flavors had at the time. Usage without a flavor costs nothing.
    #[serde(default)]
    pub cost: f64,
    /// The workload, or the array that a task belongs to.
    pub workload_id: Option<String>,
    pub workload_name: Option<String>,
    /// The value of the tag `tagKey`, as the workload has it now or had it when it was deleted.
    pub tag: Option<String>,
    /// The month in UTC.
    #[schema(examples("2026-12"))]
    pub month: Option<String>,
}

impl Usage {
    /// Writes the report as CSV. The header is written even if there are no rows.
    pub fn into_csv(self) -> csv::Result<Vec<u8>> {
        let is_empty = self.data.is_empty();
        let mut text = Vec::new();
        let mut writer = csv::Writer::from_writer(&mut text);
        for row in self.data.into_iter().chain(is_empty.then(UsageRow::default)) {
            writer.serialize(UsageRow {
                organization_name: row.organization_name.map(escape_formula),
                username: row.username.map(escape_formula),
                workload_name: row.workload_name.map(escape_formula),
                tag: row.tag.map(escape_formula),
                ..row
            })?;
        }
        writer.flush()?;
        drop(writer);
        if is_empty {
            text.truncate(text.iter().position(|byte| *byte == b'\n').map_or(0, |end| end + 1));
        }
        Ok(text)
    }
}

/// Escapes a cell that a spreadsheet would otherwise run as a formula.
fn escape_formula(text: String) -> String {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r', '\n']) { format!("'{text}") } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(data: Vec<UsageRow>) -> Vec<String> {
        let usage =
            Usage { start_time: DateTime::UNIX_EPOCH, end_time: DateTime::UNIX_EPOCH, data };
        String::from_utf8(usage.into_csv().unwrap()).unwrap().lines().map(Into::into).collect()
    }

    #[test]
    fn a_name_stays_text_in_a_spreadsheet() {
        let row = UsageRow {
            organization_name: Some("=SUM(1,\"2\")".into()),
            gpu_hours: 1.5,
            ..UsageRow::default()
        };
        let lines = lines(vec![row]);
        assert!(lines[1].starts_with(r#","'=SUM(1,""2"")",,,,,1.5,"#), "{lines:?}");
    }

    #[test]
    fn a_period_that_ends_with_a_month_covers_that_month() {
        let query: UsageQuery = serde_json::from_str(r#"{"endTime": "2027-01-01"}"#).unwrap();
        let (start, end) = query.period(DateTime::UNIX_EPOCH).unwrap();
        assert_eq!(
            [start.to_string(), end.to_string()],
            ["2026-12-01 00:00:00 UTC", "2027-01-01 00:00:00 UTC"]
        );
    }

    #[test]
    fn no_usage_is_a_header_alone() {
        assert_eq!(lines(Vec::new()), lines(vec![UsageRow::default()])[..1]);
    }
}
