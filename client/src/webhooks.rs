//! `webhooks`.

use berth_model::oversight::webhook::{Webhook, WebhookDelivery};
use serde_json::json;

use crate::{
    Api, Result,
    api::Received,
    names,
    output::{Column, Printer, age, line, note, table, text},
};

const PATH: &str = "webhooks";
const DELIVERIES_SHOWN: usize = 50;
const COLUMNS: &[Column<Webhook>] = &[
    ("NAME", |row| text(&row.name)),
    ("ID", |row| text(&row.id)),
    ("ORIGIN", |row| text(&row.origin)),
    ("TOPICS", |row| if row.topics.is_empty() { "all".into() } else { text(&row.topics) }),
    ("ORGANIZATIONS", |row| if row.all_organizations { "all" } else { "own" }.into()),
    ("FAILURE", |row| text(&row.failure)),
];
const DELIVERY_COLUMNS: &[Column<WebhookDelivery>] = &[
    ("AGE", |row| age(row.created_at)),
    ("ID", |row| text(&row.id)),
    ("TOPIC", |row| text(&row.topic)),
    ("STATUS", |row| text(&row.status)),
    ("ATTEMPTS", |row| text(&row.attempts)),
    ("FAILURE", |row| text(&row.failure)),
];

#[derive(clap::Args)]
pub struct Webhooks {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    printer: Printer,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the webhooks.
    List,
    /// Create a webhook, and print its signing secret.
    Create {
        name: String,
        /// The address that gets a POST. A platform admin must have allowed it.
        url: String,
        /// Tell it only of this topic, such as workload.failed. You can repeat this option.
        #[arg(long = "topic", value_name = "TOPIC")]
        topics: Vec<String>,
        /// Tell it of every organization. This needs a platform admin.
        #[arg(long)]
        all_orgs: bool,
    },
    /// Send a test message.
    Ping { webhook: String },
    /// Show the newest messages, and whether they arrived.
    Deliveries { webhook: String },
    /// Delete a webhook.
    Delete { webhook: String },
}

impl Webhooks {
    pub async fn run(self, api: &Api) -> Result {
        let printer = self.printer;
        let path_of = async |name: &str| {
            names::find::<Webhook>(api, PATH, name)
                .await
                .map(|found| format!("{PATH}/{}", found.id))
        };
        match self.command.unwrap_or(Command::List) {
            Command::List => {
                printer.list(&api.list(PATH, &[]).await?, COLUMNS, "There are no webhooks.")
            }
            Command::Create { name, url, topics, all_orgs } => {
                let body = json!({"name": name, "url": url, "topics": topics, "allOrganizations": all_orgs});
                let webhook: Received<Webhook> = api.post(PATH, &body).await?;
                printer.show(&webhook, || {
                    note("Its messages are signed with this secret, which is not shown again.");
                    line(text(&webhook.secret))
                })
            }
            Command::Ping { webhook } => {
                let delivery: Received<WebhookDelivery> =
                    api.post_empty(&format!("{}/ping", path_of(&webhook).await?)).await?;
                printer.show(&delivery, || table([&*delivery], DELIVERY_COLUMNS))
            }
            Command::Deliveries { webhook } => {
                let path = format!("{}/deliveries", path_of(&webhook).await?);
                printer.list(
                    &api.list_first(DELIVERIES_SHOWN, &path, &[]).await?,
                    DELIVERY_COLUMNS,
                    "It has had no messages.",
                )
            }
            Command::Delete { webhook } => {
                api.delete(&path_of(&webhook).await?).await?;
                note("Deleted the webhook.");
                Ok(())
            }
        }
    }
}
