//! Chooses workloads by their names, or by a filter.

use berth_model::workload::Workload;

use crate::{Api, Result, api::Received, failure::Exit, names};

#[derive(clap::Args)]
pub struct WorkloadFilter {
    /// Choose the workloads that have this status. You can repeat this option.
    #[arg(long)]
    status: Vec<String>,
    /// Choose the workloads that this user created, or with --all-orgs, owns.
    #[arg(long, value_name = "USERNAME")]
    owner: Option<String>,
    /// Choose the workloads that have this tag.
    #[arg(long, value_name = "NAME[=VALUE]")]
    tag: Option<String>,
    /// Choose the workloads in this queue.
    #[arg(long)]
    queue: Option<String>,
}

impl WorkloadFilter {
    pub fn query(&self) -> Vec<(&str, &str)> {
        let tag = self
            .tag
            .iter()
            .flat_map(|tag| ["tagKeys", "tagValues"].into_iter().zip(tag.splitn(2, '=')));
        let single = [("createdBy", &self.owner), ("queue", &self.queue)];
        let single = single.into_iter().filter_map(|(name, value)| Some((name, value.as_deref()?)));
        self.status
            .iter()
            .map(|status| ("status", status.as_str()))
            .chain(single)
            .chain(tag)
            .collect()
    }
}

#[derive(clap::Args)]
pub struct Selection {
    /// The names or ids of the workloads.
    #[arg(
        required_unless_present_any = ["status", "owner", "tag", "queue"],
        conflicts_with_all = ["status", "owner", "tag", "queue"],
    )]
    pub workloads: Vec<String>,
    #[command(flatten)]
    pub filter: WorkloadFilter,
}

impl Selection {
    /// A script that names one workload gets one object, and otherwise a list.
    pub fn is_single(&self) -> bool {
        self.workloads.len() == 1
    }

    /// Finds all of them first, so that a misspelt name changes nothing.
    pub async fn find(&self, api: &Api) -> Result<Vec<Received<Workload>>> {
        let mut found = match self.workloads.is_empty() {
            true => api.list("workloads", &self.filter.query()).await?,
            false => Vec::new(),
        };
        for name in &self.workloads {
            found.push(names::workload(api, name).await?);
        }
        if found.is_empty() {
            return Err(Exit::NotFound.because("No workload matches the filter."));
        }
        Ok(found)
    }
}
