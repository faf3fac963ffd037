//! `admin idle-policy` and `admin webhook-addresses`.

use berth_model::oversight::{idle::IdlePolicy, webhook::WebhookPolicy};
use reqwest::Method;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{
    Api, Result,
    api::{self, Received},
    failure::Exit,
    names,
    output::{Printer, fields, table_or_note, text},
};

#[derive(clap::Args)]
pub struct Idle {
    /// Warn a workload that has held GPUs for this long without using them.
    #[arg(long, value_name = "MINUTES", value_parser = clap::value_parser!(u16).range(1..))]
    warn_after: Option<u16>,
    /// Stop it this long after the warning, if it is still idle.
    #[arg(long, value_name = "MINUTES", value_parser = clap::value_parser!(u16).range(1..))]
    stop_after: Option<u16>,
    /// Warn, but never stop.
    #[arg(long, conflicts_with = "stop_after")]
    warn_only: bool,
    /// Turn the policy off.
    #[arg(long, conflicts_with_all = ["warn_after", "stop_after"])]
    off: bool,
    /// Replace the exempt organizations with these. With no value, none is exempt.
    #[arg(long, value_name = "ORGANIZATION", num_args = 0..)]
    exempt_orgs: Option<Vec<String>>,
    /// Replace the exempt workloads with these ids. With no value, none is exempt.
    #[arg(long, value_name = "ID", num_args = 0..)]
    exempt_workloads: Option<Vec<String>>,
}

impl Idle {
    pub async fn run(self, api: &Api, printer: Printer) -> Result {
        let mut organizations = Vec::new();
        for name in self.exempt_orgs.iter().flatten() {
            organizations.push(names::organization(api, name).await?.id);
        }
        let seconds = |minutes: Option<u16>, is_off: bool| match minutes {
            Some(minutes) => Some(json!(u32::from(minutes) * 60)),
            None => is_off.then_some(Value::Null),
        };
        let changes = [
            ("warnAfterSeconds", seconds(self.warn_after, self.off)),
            ("stopAfterWarningSeconds", seconds(self.stop_after, self.off || self.warn_only)),
            ("exemptOrganizationIds", self.exempt_orgs.map(|_| json!(organizations))),
            ("exemptWorkloadIds", self.exempt_workloads.map(Value::from)),
        ];
        let policy: Received<IdlePolicy> = edit(api, "idle", |policy| {
            changes
                .into_iter()
                .filter_map(|(field, value)| Some((field, value?)))
                .for_each(|(field, value)| policy[field] = value);
            match self.stop_after.is_some() && policy["warnAfterSeconds"].is_null() {
                true => {
                    Err(Exit::Usage.because("A stop follows a warning, so give --warn-after too."))
                }
                false => Ok(()),
            }
        })
        .await?;
        let minutes = |seconds: Option<u32>| {
            seconds.map_or("never".into(), |seconds| format!("{} min", f64::from(seconds) / 60.0))
        };
        printer.show(&policy, || {
            fields([
                ("Warn after", minutes(policy.warn_after_seconds)),
                ("Stop after the warning", minutes(policy.stop_after_warning_seconds)),
                ("Exempt organizations", text(&policy.exempt_organization_ids)),
                ("Exempt workloads", text(&policy.exempt_workload_ids)),
            ])
        })
    }
}

#[derive(clap::Args)]
pub struct WebhookAddresses {
    /// Allow this address, and every path below it.
    #[arg(long, value_name = "URL")]
    allow: Vec<reqwest::Url>,
    /// Take this address off the list.
    #[arg(long, value_name = "URL")]
    remove: Vec<reqwest::Url>,
}

impl WebhookAddresses {
    pub async fn run(self, api: &Api, printer: Printer) -> Result {
        let policy: Received<WebhookPolicy> = edit(api, "webhooks", |policy| {
            let mut addresses = policy["allowedAddresses"].as_array().cloned().unwrap_or_default();
            if let Some(absent) = self.remove.iter().find(|url| !addresses.contains(&json!(url))) {
                return Err(Exit::NotFound.because(format_args!("{absent} is not on the list.")));
            }
            addresses.retain(|address| {
                !self.remove.iter().chain(&self.allow).any(|url| address == url.as_str())
            });
            addresses.extend(self.allow.iter().map(|url| json!(url)));
            policy["allowedAddresses"] = addresses.into();
            Ok(())
        })
        .await?;
        printer.show(&policy, || {
            table_or_note(
                policy.allowed_addresses.iter(),
                &[("ADDRESS", |url| text(url))],
                "Webhooks may call no address.",
            )
        })
    }
}

/// Changes the policy as JSON, which keeps the fields that only a newer server knows.
async fn edit<P: DeserializeOwned>(
    api: &Api,
    name: &str,
    change: impl FnOnce(&mut Value) -> Result,
) -> Result<Received<P>> {
    let path = format!("admin/policies/{name}");
    let (present, unchanged) = api.get_for_edit::<P>(&path).await?;
    let mut changed = present.json.clone();
    change(&mut changed)?;
    if changed == present.json {
        return Ok(present);
    }
    api::json(api.request(Method::PUT, &path).headers(unchanged).json(&changed)).await
}
