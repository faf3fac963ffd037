//! The command line of `admin`.

use clap::Subcommand;
use serde::Serialize;

#[derive(Subcommand)]
pub enum Topic {
    /// Manage organizations and their limits.
    #[command(subcommand, visible_alias = "orgs")]
    Organizations(Organizations),
    /// Manage an organization's users.
    #[command(subcommand)]
    Users(Users),
    /// Manage a user's API keys.
    #[command(subcommand)]
    Keys(Keys),
    /// List, cordon and drain clusters.
    #[command(subcommand)]
    Clusters(Clusters),
    /// Export or delete the configuration documents that `berth apply` has stored.
    #[command(subcommand)]
    Config(Config),
    /// List, set and delete budgets in GPU-hours and money.
    #[command(subcommand)]
    Budgets(crate::budgets::Command),
    /// Show or change what happens to workloads that hold GPUs without using them.
    IdlePolicy(super::policies::Idle),
    /// Show or change the addresses that webhooks may call.
    WebhookAddresses(super::policies::WebhookAddresses),
    /// List the nodes, with their use and the workloads that hold them.
    Nodes,
    /// List or delete objects in the clusters that the database does not know, as after a restore or a failover.
    #[command(subcommand)]
    UnknownObjects(super::unknown_objects::Command),
    /// Show who changed what, newest first.
    Audit {
        /// How many entries to show.
        #[arg(long, default_value_t = 50)]
        limit: usize,
    },
}

#[derive(Subcommand)]
pub enum Organizations {
    /// List the organizations.
    List,
    /// Create an organization.
    Create {
        /// The organization's name.
        name: String,
        /// Use this existing Kubernetes namespace for its workloads.
        #[arg(long)]
        namespace: Option<String>,
        #[command(flatten)]
        limits: LimitArgs,
    },
    /// Change an organization's limits.
    Limit {
        organization: String,
        #[command(flatten)]
        limits: LimitArgs,
    },
    /// Disable an organization's keys and stop its workloads.
    Suspend { organization: String },
    /// Enable a suspended organization's keys again.
    Resume { organization: String },
    /// Delete an organization.
    Delete {
        organization: String,
        /// Also delete all its workloads, artifacts, source, credentials and volume claims.
        #[arg(long)]
        cascade: bool,
    },
}

#[derive(clap::Args, Serialize)]
pub struct LimitArgs {
    /// The maximum number of workloads that are not stopped, or `none` for no limit.
    #[arg(long, value_name = "N", value_parser = limit)]
    #[serde(rename = "maxConcurrentWorkloads", skip_serializing_if = "Option::is_none")]
    max_workloads: Option<Limit>,
    /// The maximum number of replicas of one workload, or `none` for no limit.
    #[arg(long, value_name = "N", value_parser = limit)]
    #[serde(rename = "maxWorkloadReplicas", skip_serializing_if = "Option::is_none")]
    max_replicas: Option<Limit>,
}

/// `None` is sent as null, which removes the limit.
#[derive(Clone, Copy, Serialize)]
struct Limit(Option<u32>);

fn limit(given: &str) -> Result<Limit, &'static str> {
    match given {
        "none" => Ok(Limit(None)),
        _ => given.parse().map(Some).map(Limit).map_err(|_| "it must be a whole number, or none"),
    }
}

#[derive(clap::Args)]
pub struct UserArgs {
    pub organization: String,
    pub username: String,
}

#[derive(Subcommand)]
pub enum Users {
    /// List an organization's users.
    List { organization: String },
    /// Add a user to an organization.
    Create {
        #[command(flatten)]
        user: UserArgs,
        /// Let the user manage everything in the organization.
        #[arg(long)]
        admin: bool,
    },
    /// Delete a user.
    Delete(UserArgs),
}

#[derive(Subcommand)]
pub enum Keys {
    /// List a user's keys.
    List(UserArgs),
    /// Create a key and print it. It cannot be shown again.
    Create {
        #[command(flatten)]
        user: UserArgs,
        #[arg(long, default_value = "cli")]
        name: String,
    },
    /// Revoke a key, given by its name or its id.
    Delete {
        #[command(flatten)]
        user: UserArgs,
        key: String,
    },
}

#[derive(Subcommand)]
pub enum Clusters {
    /// List the clusters and their health.
    List,
    /// Stop admitting workloads to a cluster.
    Cordon { cluster: String },
    /// Cordon a cluster, move its services to other clusters, and evict the rest.
    Drain { cluster: String },
    /// Admit workloads to a cluster again.
    Uncordon { cluster: String },
}

#[derive(Subcommand)]
pub enum Config {
    /// Print all the documents, in a form that `berth apply` accepts.
    Export,
    /// Delete one document.
    Delete {
        kind: String,
        name: String,
        /// The organization of a LocalQueue, ResourceQuota, LimitRange or Preset.
        #[arg(long, short)]
        namespace: Option<String>,
    },
}
