//! Reads the settings, and wires the other crates into the processes `berth serve`, `berth gateway` and
//! `berth work`.
//!
//! [`Command`] owns a whole process, with its logger and its signal handlers. [`Server`] touches neither, so a
//! test can start many in one process.

mod doctor;
mod http_thread;
mod keys;
mod network_probe;
mod process;
mod serve;
mod settings;
mod work;

use std::{
    io::{self, Write},
    path::Path,
};

use anyhow::Result;

pub use self::{
    process::open_store,
    serve::{Role, Server},
    settings::{Error as SettingsError, Settings},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Serve the REST API and the gateway.
    Serve,
    /// Serve only the gateway, so that it can scale apart from the API.
    Gateway,
    /// Admit workloads and keep Kubernetes in line with the database.
    Work,
    /// Bring the database's schema up to date. The other server commands also do this when they start.
    Migrate,
    /// Print a new API key for the first platform admin, and create that admin if there is none.
    Bootstrap,
    /// Encrypt every stored secret with the first of the encryptionKeys, so that you can remove the others.
    RotateKeys,
    /// Check the database, the clusters and the registry, and say what to change. Run it with the workers' settings.
    Doctor,
    /// Create the Helm chart's Secrets with random values, unless they exist. The chart runs this in a pod.
    #[command(hide = true)]
    CreateSecrets(keys::SecretNames),
    /// Run one side of the probe with which workers test a cluster's NetworkPolicies.
    #[command(hide = true, subcommand)]
    NetworkProbe(network_probe::ProbeRole),
    /// Print the OpenAPI document.
    Openapi,
}

impl Command {
    pub async fn run(self, settings_file: Option<&Path>) -> Result<()> {
        let settings = || Settings::load(settings_file);
        let store = async || {
            let settings = settings()?;
            process::start_telemetry(&settings, None)?;
            open_store(&settings).await
        };
        match self {
            Self::Serve => serve::run(settings()?, Role::ApiAndGateway).await,
            Self::Gateway => serve::run(settings()?, Role::Gateway).await,
            Self::Work => work::run(settings()?).await,
            Self::Migrate => store().await.map(drop),
            Self::Bootstrap => {
                let issued = store().await?.bootstrap().await?;
                Ok(writeln!(io::stdout(), "{}", issued.key)?)
            }
            Self::RotateKeys => {
                let count = store().await?.reseal_secrets().await?;
                Ok(writeln!(
                    io::stdout(),
                    "Encrypted {count} secrets again. All now use the first key."
                )?)
            }
            Self::Doctor => Box::pin(doctor::run(settings()?)).await,
            Self::CreateSecrets(names) => keys::create_secrets(names).await,
            Self::NetworkProbe(role) => Ok(network_probe::run(&role)?),
            Self::Openapi => Ok(write!(io::stdout(), "{}", berth_api::document().to_yaml()?)?),
        }
    }
}
