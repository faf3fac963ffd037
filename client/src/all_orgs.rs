//! `get --all-orgs` and `stop --all-orgs`, with which a platform admin reaches every organization's workloads.

use berth_model::{oversight::workloads::WorkloadOverview, primitives::id::WorkloadId};
use reqwest::{Method, StatusCode};
use serde_json::json;

use crate::{
    Api, Result,
    api::{self, Received},
    failure::Exit,
    names,
    output::{Column, Printer, age, bytes, note, text},
    selection::{Selection, WorkloadFilter},
};

const PATH: &str = "admin/workloads";
const COLUMNS: &[Column<WorkloadOverview>] = &[
    ("ORGANIZATION", |row| text(&row.organization_name)),
    ("NAME", |row| text(&row.name)),
    ("ID", |row| text(&row.id)),
    ("OWNER", |row| text(&row.owners)),
    ("STATUS", |row| text(&row.status)),
    ("QUEUE", |row| text(&row.queue)),
    ("GPUS", |row| text(&row.held.gpus)),
    ("CPU", |row| text(&row.held.cpu)),
    ("MEMORY", |row| bytes(row.held.memory_bytes)),
    ("GPU USE", |row| {
        text(&row.measured.as_ref().and_then(|it| Some(format!("{:.0}%", it.gpu_percent?))))
    }),
    ("IDLE", |row| text(&row.idle_since.map(age))),
    ("AGE", |row| age(row.created_at)),
];

#[derive(clap::Args)]
#[command(next_help_heading = "For platform admins")]
pub struct AllOrgs {
    /// Choose among the workloads of all organizations.
    #[arg(long, short = 'A', conflicts_with = "tag")]
    pub all_orgs: bool,
    /// Choose only this organization's.
    #[arg(long, visible_alias = "org", requires = "all_orgs")]
    organization: Option<String>,
    /// Choose those that have a pod on this node.
    #[arg(long, requires = "all_orgs")]
    node: Option<String>,
    /// Choose those that hold GPUs.
    #[arg(long, requires = "all_orgs")]
    gpus: bool,
    /// Choose those that have held GPUs for this long without using them. The default is 30 minutes, or less if the
    /// idle policy warns sooner.
    #[arg(long, value_name = "MINUTES", requires = "all_orgs")]
    idle: Option<Option<u16>>,
}

impl AllOrgs {
    async fn find(
        &self,
        api: &Api,
        filter: &WorkloadFilter,
        name: Option<&str>,
    ) -> Result<Vec<Received<WorkloadOverview>>> {
        let organization = match &self.organization {
            Some(name) => Some(names::organization(api, name).await?.id.to_string()),
            None => None,
        };
        let own = [
            ("organizationId", organization),
            ("node", self.node.clone()),
            ("holdsGpus", self.gpus.then(|| true.to_string())),
            ("idle", self.idle.map(|_| true.to_string())),
            ("idleMinutes", self.idle.flatten().map(|minutes| minutes.to_string())),
            ("search", name.map(names::search_for)),
        ];
        let shared = filter
            .query()
            .into_iter()
            .map(|(key, value)| (if key == "createdBy" { "owner" } else { key }, value));
        let query = Vec::from_iter(
            own.iter().filter_map(|(key, value)| Some((*key, value.as_deref()?))).chain(shared),
        );
        let mut found = api.list::<WorkloadOverview>(PATH, &query).await?;
        found.retain(|row| {
            name.is_none_or(|name| row.name.as_str() == name || row.id.as_str() == name)
        });
        match name.filter(|_| found.is_empty()) {
            Some(name) => Err(names::not_found::<WorkloadOverview>(name)),
            None => Ok(found),
        }
    }

    pub async fn list(
        &self,
        api: &Api,
        filter: &WorkloadFilter,
        name: Option<&str>,
        printer: Printer,
    ) -> Result {
        printer.list(
            &self.find(api, filter, name).await?,
            COLUMNS,
            "No organization has such a workload.",
        )
    }

    /// Finds all of them first, so that a misspelt name changes nothing.
    pub async fn stop(
        &self,
        api: &Api,
        selection: &Selection,
        reason: &str,
        printer: Printer,
    ) -> Result {
        let mut ids = Vec::<WorkloadId>::new();
        if selection.workloads.is_empty() {
            ids.extend(self.find(api, &selection.filter, None).await?.iter().map(|row| row.id));
        }
        for name in &selection.workloads {
            let found = self.find(api, &selection.filter, Some(name)).await?;
            ids.extend(names::only_match(found, name)?.map(|row| row.id));
        }
        if ids.is_empty() {
            return Err(Exit::NotFound.because("No workload matches the filter."));
        }
        let mut stopped = Vec::new();
        for id in ids {
            let request = api.request(Method::POST, &format!("{PATH}/{id}/stop"));
            match api::send(request.json(&json!({"reason": reason}))).await {
                Ok(response) if response.status() == StatusCode::ACCEPTED => {}
                Ok(_) => note(format_args!(
                    "{id} was stopped already, so its users do not see your reason."
                )),
                // Its owner has deleted it meanwhile.
                Err(failure) if failure.exit == Exit::NotFound => continue,
                Err(failure) => return Err(failure),
            }
            stopped.extend(api.list(PATH, &[("ids", id.as_str())]).await?);
        }
        printer.list(&stopped, COLUMNS, "The workloads have been deleted.")
    }
}
