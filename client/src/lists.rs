//! `get`, `queues`, `usage` and `bundles`.

use berth_model::{
    admission::queueing::{Queue, QueueHolder, QuotaUse, ResourceName},
    artifact::{Artifact, build::ExecutionEnvironment},
    identity::{AccountInfo, credential::Credential},
    observability::usage::{self, UsageRow},
    runtime::{bundle::ResourceBundle, preset::NamedPreset},
    workload::Workload,
};
use reqwest::Method;
use serde::de::DeserializeOwned;

use crate::{
    Api, Result,
    all_orgs::AllOrgs,
    api::{self, Received},
    export,
    failure::Exit,
    inspect::{memory, ready_of_desired},
    output::{Column, Printer, age, bytes, document, line, table, table_or_note, text},
    selection::WorkloadFilter,
};

const WORKLOAD_COLUMNS: &[Column<Workload>] = &[
    ("NAME", |row| text(&row.name)),
    ("ID", |row| text(&row.id)),
    ("TYPE", |row| text(&row.kind)),
    ("STATUS", |row| text(&row.status)),
    ("REASON", |row| text(&row.status_details.reason)),
    ("READY", ready_of_desired),
    ("QUEUE", |row| text(&row.admission.as_ref().map(|admission| &admission.queue))),
    ("AGE", |row| age(row.created_at)),
];
const ARTIFACT_COLUMNS: &[Column<Artifact>] = &[
    ("NAME", |row| text(&row.name)),
    ("ID", |row| text(&row.id)),
    ("TYPE", |row| text(&row.kind)),
    ("STATUS", |row| text(&row.status)),
    ("VERSION", |row| text(&row.version)),
    ("AGE", |row| age(row.created_at)),
];
const CREDENTIAL_COLUMNS: &[Column<Credential>] = &[
    ("NAME", |row| text(&row.name)),
    ("ID", |row| text(&row.credential_id)),
    ("TYPE", |row| text(&row.credential_type)),
];
const PRESET_COLUMNS: &[Column<NamedPreset>] =
    &[("NAME", |row| text(&row.name)), ("DESCRIPTION", |row| text(&row.preset.description))];
const ENVIRONMENT_COLUMNS: &[Column<ExecutionEnvironment>] = &[
    ("NAME", |row| text(&row.name)),
    ("ID", |row| text(&row.id)),
    ("LANGUAGE", |row| text(&row.programming_language)),
];

#[derive(clap::Args)]
pub struct Get {
    /// What to list: workloads, artifacts, credentials, presets or environments. Any other word is taken
    /// as a workload's name.
    #[arg(default_value = "workloads")]
    kind: String,
    /// List only those with this name or id.
    name: Option<String>,
    #[command(flatten)]
    filter: WorkloadFilter,
    #[command(flatten)]
    printer: Printer,
    #[command(flatten)]
    scope: AllOrgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    #[value(alias = "workload")]
    Workloads,
    #[value(alias = "artifact")]
    Artifacts,
    #[value(alias = "credential")]
    Credentials,
    #[value(alias = "preset")]
    Presets,
    #[value(alias = "environment")]
    Environments,
}

impl Get {
    pub async fn run(mut self, api: &Api) -> Result {
        let kind = match (clap::ValueEnum::from_str(&self.kind, false), &self.name) {
            (Ok(kind), _) => kind,
            (Err(_), None) => {
                self.name = Some(self.kind.clone());
                Kind::Workloads
            }
            (Err(_), Some(_)) => {
                return Err(Exit::Usage.because(format_args!(
                    "{:?} is not a kind that can be listed. See berth get --help.",
                    self.kind
                )));
            }
        };
        match kind {
            Kind::Workloads if self.scope.all_orgs => {
                self.scope.list(api, &self.filter, self.name.as_deref(), self.printer).await
            }
            _ if self.scope.all_orgs => {
                Err(Exit::Usage.because("--all-orgs lists only workloads."))
            }
            Kind::Workloads if self.printer.is_yaml() => {
                let mut manifests = Vec::new();
                for workload in self.find(api, "workloads", WORKLOAD_COLUMNS).await? {
                    manifests.push(export::manifest(api, &workload).await?);
                }
                match manifests.as_slice() {
                    [one] => self.printer.show(one, || Ok(())),
                    all => self.printer.show(&all, || Ok(())),
                }
            }
            Kind::Workloads => self.list(api, "workloads", WORKLOAD_COLUMNS).await,
            Kind::Artifacts => self.list(api, "artifacts", ARTIFACT_COLUMNS).await,
            Kind::Credentials => self.list(api, "credentials", CREDENTIAL_COLUMNS).await,
            Kind::Presets => self.list(api, "presets", PRESET_COLUMNS).await,
            Kind::Environments => {
                self.list(api, "executionEnvironments", ENVIRONMENT_COLUMNS).await
            }
        }
    }

    async fn list<T: DeserializeOwned>(
        &self,
        api: &Api,
        path: &str,
        columns: &[Column<T>],
    ) -> Result {
        let which = if self.filter.query().is_empty() { "" } else { " that match the filter" };
        let rows = self.find(api, path, columns).await?;
        let mut when_empty = format!("There are no {path}{which}.");
        if rows.is_empty() && path == "workloads" && is_platform_admin(api).await {
            when_empty +=
                " That covers only your own organization; add --all-orgs for every organization.";
        }
        self.printer.list(&rows, columns, &when_empty)
    }

    async fn find<T: DeserializeOwned>(
        &self,
        api: &Api,
        path: &str,
        columns: &[Column<T>],
    ) -> Result<Vec<Received<T>>> {
        let mut rows = api.list::<T>(path, &self.filter.query()).await?;
        if let Some(name) = &self.name {
            let identifying =
                columns.iter().filter(|(heading, _)| matches!(*heading, "NAME" | "ID"));
            rows.retain(|row| identifying.clone().any(|(_, cell)| cell(row) == *name));
            if rows.is_empty() {
                return Err(
                    Exit::NotFound.because(format_args!("None of the {path} is named {name:?}."))
                );
            }
        }
        Ok(rows)
    }
}

async fn is_platform_admin(api: &Api) -> bool {
    let account = api.get::<AccountInfo>("account/info").await;
    account.is_ok_and(|account| account.permissions.get("PLATFORM_ADMIN") == Some(&true))
}

pub async fn bundles(api: &Api, printer: Printer) -> Result {
    const COLUMNS: &[Column<ResourceBundle>] = &[
        ("ID", |row| text(&row.id)),
        ("CPU", |row| text(&row.cpu_count)),
        ("MEMORY", |row| memory(row.memory_bytes)),
        ("GPUS", |row| text(&row.gpu_count)),
        ("DESCRIPTION", |row| text(&row.description)),
    ];
    let bundles = api.list("mlops/compute/bundles", &[("useCases", "workload")]).await?;
    printer.list(&bundles, COLUMNS, "There are no bundles for workloads.")
}

pub async fn queues(api: &Api, printer: Printer) -> Result {
    fn amount(quota: &QuotaUse, amount: f64) -> String {
        if &*quota.resource == ResourceName::MEMORY { bytes(amount) } else { text(&amount) }
    }
    const COLUMNS: &[Column<QuotaUse>] = &[
        ("  FLAVOR", |quota| format!("  {}", quota.flavor)),
        ("RESOURCE", |quota| text(&quota.resource)),
        ("OWNED", |quota| {
            quota.nominal_quota.map_or("unlimited".into(), |owned| amount(quota, owned))
        }),
        ("USED", |quota| amount(quota, quota.used)),
        ("BORROWED", |quota| amount(quota, quota.borrowed)),
        ("LENT", |quota| amount(quota, quota.lent)),
    ];
    const HOLDERS: &[Column<QueueHolder>] = &[
        ("  HELD BY", |holder| format!("  {}", text(&holder.workload_name))),
        ("ORGANIZATION", |holder| text(&holder.organization_name)),
        ("USER", |holder| text(&holder.username)),
        ("GPUS", |holder| text(&holder.held.gpus)),
        ("CPU", |holder| text(&holder.held.cpu)),
    ];
    let queues = api.list::<Queue>("queues", &[]).await?;
    if queues.is_empty() {
        return printer.list(&queues, &[], "The organization has no queue.");
    }
    printer.show(&queues, || {
        queues.iter().try_for_each(|queue| {
            let Queue { name, admitted, waiting, .. } = &queue.value;
            let default = if queue.is_default { " (default)" } else { "" };
            line(format_args!("{name}{default}: {admitted} admitted, {waiting} waiting"))?;
            table(&queue.quotas, COLUMNS)?;
            if queue.holders.is_empty() { Ok(()) } else { table(&queue.holders, HOLDERS) }
        })
    })
}

#[derive(clap::Args)]
pub struct UsageArgs {
    /// The date or time at which the period starts. The default is the start of this month.
    #[arg(long)]
    from: Option<String>,
    /// The date or time at which the period ends. The default is now.
    #[arg(long)]
    to: Option<String>,
    /// What to group the rows by. Separate several values with commas.
    #[arg(long, value_delimiter = ',', default_value = "organization", value_parser = GROUPS.map(|(name, _)| name))]
    by: Vec<String>,
    /// The name of the tag whose values `--by tag` groups by.
    #[arg(long, value_name = "NAME", required_if_eq("by", "tag"))]
    tag: Option<String>,
    /// Print CSV, for a spreadsheet.
    #[arg(long, conflicts_with = "output")]
    csv: bool,
    #[command(flatten)]
    printer: Printer,
}

const GROUPS: [(&str, Column<UsageRow>); 7] = [
    ("organization", ("ORGANIZATION", |row| text(&row.organization_name))),
    ("user", ("USER", |row| text(&row.username))),
    ("queue", ("QUEUE", |row| text(&row.queue))),
    ("flavor", ("FLAVOR", |row| text(&row.flavor))),
    ("workload", ("WORKLOAD", |row| text(&row.workload_name))),
    ("tag", ("TAG", |row| row.tag.as_deref().unwrap_or("<none>").into())),
    ("month", ("MONTH", |row| text(&row.month))),
];
/// Several workloads can have one name.
const WORKLOAD_ID: (&str, Column<UsageRow>) = ("workload", ("ID", |row| text(&row.workload_id)));
const HOURS: [Column<UsageRow>; 5] = [
    ("GPU HOURS", |row| text(&row.gpu_hours)),
    ("BORROWED", |row| text(&row.gpu_hours_borrowed)),
    ("CPU HOURS", |row| text(&row.cpu_hours)),
    ("GIB HOURS", |row| text(&row.memory_gib_hours)),
    ("COST", |row| format!("{:.2}", row.cost)),
];

impl UsageArgs {
    fn groups_by(&self, name: &str) -> bool {
        self.by.iter().any(|group| group == name)
    }

    pub async fn run(self, api: &Api) -> Result {
        if self.tag.is_some() && !self.groups_by("tag") {
            return Err(Exit::Usage.because("--tag needs --by tag."));
        }
        let period = [("startTime", &self.from), ("endTime", &self.to), ("tagKey", &self.tag)]
            .into_iter()
            .filter_map(|(name, time)| Some((name, time.as_deref()?)));
        let query: Vec<_> =
            period.chain(self.by.iter().map(|group| ("groupBy", group.as_str()))).collect();
        if self.csv {
            return document(
                &api::text(api.request(Method::GET, "usage?format=csv").query(&query)).await?,
            );
        }
        let usage: Received<usage::Usage> = api.get_with("usage", &query).await?;
        let groups =
            GROUPS.into_iter().chain([WORKLOAD_ID]).filter(|(name, _)| self.groups_by(name));
        let columns: Vec<_> = groups.map(|(_, column)| column).chain(HOURS).collect();
        self.printer.show(&usage, || {
            table_or_note(usage.data.iter(), &columns, "Nothing was reserved in that period.")
        })
    }
}
