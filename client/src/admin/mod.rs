//! `admin`. Bundles, queues, namespace budgets, presets and clusters are written with `apply` instead.

mod commands;
mod nodes;
mod policies;
mod unknown_objects;

use berth_model::{
    cluster::ClusterView,
    identity::{ApiKey, IssuedApiKey, Organization, Role, User},
    observability::audit::AuditEntry,
};
use reqwest::Method;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use self::commands::{Clusters, Config, Keys, Organizations, Topic, UserArgs, Users};
use crate::{
    Api, Result,
    api::{self, Received, segment},
    names::{self, ORGANIZATIONS},
    output::{Column, Printer, age, document, line, note, table, text},
};

const ORGANIZATION_COLUMNS: &[Column<Organization>] = &[
    ("NAME", |row| text(&row.name)),
    ("ID", |row| text(&row.id)),
    ("WORKLOADS", |row| text(&row.in_use.active_workloads)),
    ("MAX WORKLOADS", |row| text(&row.limits.max_concurrent_workloads)),
    ("MAX REPLICAS", |row| text(&row.limits.max_workload_replicas)),
    ("STATE", |row| if row.suspended { "suspended" } else { "active" }.into()),
    ("NAMESPACE", |row| text(&row.namespace)),
];
const USER_COLUMNS: &[Column<User>] = &[
    ("USERNAME", |row| text(&row.username)),
    ("ID", |row| text(&row.id)),
    ("ROLE", |row| text(&row.role)),
    ("AGE", |row| age(row.created_at)),
];
const KEY_COLUMNS: &[Column<ApiKey>] = &[
    ("NAME", |row| text(&row.name)),
    ("ID", |row| text(&row.id)),
    ("AGE", |row| age(row.created_at)),
];
const CLUSTER_COLUMNS: &[Column<ClusterView>] = &[
    ("NAME", |row| text(&row.name)),
    ("HEALTH", |row| text(&row.health)),
    ("MODE", |row| text(&row.mode)),
    ("NODES", |row| text(&row.node_count)),
    ("WORKLOADS", |row| text(&row.workload_count)),
    ("NETWORK POLICIES", |row| text(&row.network_policies.enforcement)),
    ("FLAVORS", |row| text(&row.flavors)),
    ("CAUSE", |row| text(&row.cause)),
];
const AUDIT_COLUMNS: &[Column<AuditEntry>] = &[
    ("AGE", |row| age(row.timestamp)),
    ("ACTOR", |row| text(&row.actor_name)),
    ("ACTION", |row| text(&row.action)),
    ("TYPE", |row| text(&row.subject_type)),
    ("SUBJECT", |row| text(&row.subject_id)),
];

#[derive(clap::Args)]
pub struct AdminArgs {
    #[command(subcommand)]
    topic: Topic,
    #[command(flatten)]
    printer: Printer,
}

impl AdminArgs {
    pub async fn run(self, api: &Api) -> Result {
        let client = AdminClient { api, printer: self.printer };
        match self.topic {
            Topic::Organizations(command) => client.organizations(command).await,
            Topic::Budgets(command) => command.run(api, self.printer).await,
            Topic::IdlePolicy(policy) => policy.run(api, self.printer).await,
            Topic::WebhookAddresses(addresses) => addresses.run(api, self.printer).await,
            Topic::Users(command) => client.users(command).await,
            Topic::Keys(command) => client.keys(command).await,
            Topic::Clusters(command) => client.clusters(command).await,
            Topic::Config(command) => client.config(command).await,
            Topic::Nodes => nodes::list(api, self.printer).await,
            Topic::UnknownObjects(command) => command.run(api, self.printer).await,
            Topic::Audit { limit } => {
                let entries = api.list_first(limit, "auditTrail", &[]).await?;
                self.printer.list(&entries, AUDIT_COLUMNS, "Nothing has been changed.")
            }
        }
    }
}

struct AdminClient<'a> {
    api: &'a Api,
    printer: Printer,
}

impl AdminClient<'_> {
    async fn organizations(&self, command: Organizations) -> Result {
        let patch = async |name: &str, body: Value| {
            self.api.patch(&self.organization_path(name).await?, &body).await
        };
        let organization = match command {
            Organizations::List => return self.list(ORGANIZATIONS, ORGANIZATION_COLUMNS).await,
            Organizations::Delete { organization, cascade } => {
                let path = self.organization_path(&organization).await?;
                return self.delete(&format!("{path}?cascade={cascade}")).await;
            }
            Organizations::Create { name, namespace, limits } => {
                let body = json!({"name": name, "namespace": namespace, "limits": limits});
                self.api.post(ORGANIZATIONS, &body).await
            }
            Organizations::Limit { organization, limits } => {
                patch(&organization, json!({"limits": limits})).await
            }
            Organizations::Suspend { organization } => {
                patch(&organization, json!({"suspended": true})).await
            }
            Organizations::Resume { organization } => {
                patch(&organization, json!({"suspended": false})).await
            }
        };
        self.show(&organization?, ORGANIZATION_COLUMNS)
    }

    async fn users(&self, command: Users) -> Result {
        match command {
            Users::List { organization } => {
                self.list(&self.users_path(&organization).await?, USER_COLUMNS).await
            }
            Users::Create { user, admin } => {
                let role = if admin { Role::Admin } else { Role::Member };
                let body = json!({"username": user.username, "role": role});
                let path = self.users_path(&user.organization).await?;
                self.show(&self.api.post(&path, &body).await?, USER_COLUMNS)
            }
            Users::Delete(user) => self.delete(&self.user_path(&user).await?).await,
        }
    }

    async fn keys(&self, command: Keys) -> Result {
        let (Keys::List(user) | Keys::Create { user, .. } | Keys::Delete { user, .. }) = &command;
        let path = format!("{}/apiKeys", self.user_path(user).await?);
        match command {
            Keys::List(_) => self.list(&path, KEY_COLUMNS).await,
            Keys::Create { name, .. } => {
                let issued: Received<IssuedApiKey> =
                    self.api.post(&path, &json!({"name": name})).await?;
                self.printer.show(&issued, || line(&issued.key))
            }
            Keys::Delete { key, .. } => {
                let key: ApiKey = names::find(self.api, &path, &key).await?;
                self.delete(&format!("{path}/{}", key.id)).await
            }
        }
    }

    async fn clusters(&self, command: Clusters) -> Result {
        let (cluster, action) = match command {
            Clusters::List => return self.list("admin/clusters", CLUSTER_COLUMNS).await,
            Clusters::Cordon { cluster } => (cluster, "cordon"),
            Clusters::Drain { cluster } => (cluster, "drain"),
            Clusters::Uncordon { cluster } => (cluster, "uncordon"),
        };
        let path = format!("admin/clusters/{}/{action}", segment(&cluster)?);
        self.show(&self.api.post_empty(&path).await?, CLUSTER_COLUMNS)
    }

    async fn config(&self, command: Config) -> Result {
        match command {
            Config::Export => {
                let format = if self.printer.is_table() { "yaml" } else { "json" };
                let request =
                    self.api.request(Method::GET, &format!("admin/config?format={format}"));
                document(&api::text(request).await?)
            }
            Config::Delete { kind, name, namespace } => {
                let mut path = format!("admin/config/{}/{}", segment(&kind)?, segment(&name)?);
                if let Some(namespace) = namespace {
                    path += &format!("?namespace={}", segment(&namespace)?);
                }
                self.delete(&path).await
            }
        }
    }

    async fn organization_path(&self, name: &str) -> Result<String> {
        Ok(format!("{ORGANIZATIONS}/{}", names::organization(self.api, name).await?.id))
    }

    async fn users_path(&self, organization: &str) -> Result<String> {
        Ok(format!("{}/users", self.organization_path(organization).await?))
    }

    async fn user_path(&self, UserArgs { organization, username }: &UserArgs) -> Result<String> {
        let user: User =
            names::find(self.api, &self.users_path(organization).await?, username).await?;
        Ok(format!("admin/users/{}", user.id))
    }

    async fn list<T: DeserializeOwned>(&self, path: &str, columns: &[Column<T>]) -> Result {
        self.printer.list(&self.api.list(path, &[]).await?, columns, "There are none.")
    }

    fn show<T>(&self, item: &Received<T>, columns: &[Column<T>]) -> Result {
        self.printer.show(item, || table([&item.value], columns))
    }

    async fn delete(&self, path: &str) -> Result {
        self.api.delete(path).await.map(|()| note("Deleted."))
    }
}
