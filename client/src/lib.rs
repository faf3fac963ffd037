//! The client's commands. They know the server only through its public API.

mod admin;
mod all_orgs;
mod api;
mod apply;
mod batch;
mod budgets;
mod credential_field;
mod deploy;
mod dockerignore;
mod export;
mod failure;
mod inside;
mod inspect;
mod keys;
mod launch;
mod lifecycle;
mod lists;
mod login;
mod logs;
mod manifest;
mod names;
mod open;
mod output;
mod pack;
mod rollout;
mod run_options;
mod schedules;
mod selection;
mod top;
mod update;
mod volumes;
mod wait;
mod webhooks;

use self::api::Api;
pub use self::failure::Failure;

type Result<T = (), E = Failure> = std::result::Result<T, E>;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Sign in or check an API key, and save that with the server's address.
    Login(login::Login),
    /// Create or update the workloads and admin documents in files, and show what changes.
    Apply(apply::Apply),
    /// Run an image as a new workload.
    Run(Box<launch::Run>),
    /// Run a copy of a workload, or an array's failed tasks.
    Rerun(batch::Rerun),
    /// List the tasks of an array.
    Tasks(batch::Tasks),
    /// List and delete schedules. `run --schedule` makes one.
    Schedules(schedules::Schedules),
    /// Wait until jobs have ended or services are running, and fail if one of them does.
    Wait(lifecycle::Await),
    /// Build a folder's Dockerfile, and run the image or roll it out.
    Deploy(Box<deploy::Deploy>),
    /// List workloads, artifacts, credentials, presets or environments.
    Get(lists::Get),
    /// Show a workload, with its replicas and its latest events.
    Describe(inspect::WorkloadArgs),
    /// Print the address of a service, and open it in your browser.
    Open(open::Open),
    /// Explain why a workload is not running.
    Why(inspect::WorkloadArgs),
    /// Print the logs of a workload's containers.
    Logs(logs::Logs),
    /// Show what a workload's containers use, beside their requests.
    Top(inspect::WorkloadArgs),
    /// Run a command or a shell in a container.
    Exec(inside::Exec),
    /// Copy a file or a folder into or out of a container or a volume.
    Cp(inside::Copy),
    /// Reach a port of a replica from this machine.
    PortForward(inside::PortForward),
    /// Change a workload's number of replicas.
    Scale(lifecycle::Scale),
    /// List a workload's finished rollouts.
    History(inspect::WorkloadArgs),
    /// Return a service to an earlier version.
    Rollback(rollout::Rollback),
    /// Follow, advance or cancel a rollout.
    #[command(subcommand)]
    Rollout(rollout::Rollout),
    /// Start a workload that is stopped.
    Start(lifecycle::Start),
    /// Stop workloads.
    Stop(lifecycle::Stop),
    /// Delete workloads.
    Delete(lifecycle::Targets),
    /// Show the organization's queues and their quota.
    Queues(output::Printer),
    /// Show the GPU, CPU and memory hours that were reserved, and by whom.
    Usage(lists::UsageArgs),
    /// Show the budgets in GPU-hours and money, and how much of them is spent.
    Budgets(output::Printer),
    /// List, create, test and delete webhooks.
    Webhooks(webhooks::Webhooks),
    /// List the sizes that a workload can have.
    Bundles(output::Printer),
    /// List, create and delete volumes.
    Volumes(volumes::Volumes),
    /// Create, list and revoke API keys.
    Keys(keys::KeysArgs),
    /// Manage organizations, users, keys, clusters, budgets, policies and documents.
    Admin(admin::AdminArgs),
    /// Call any route of the API, and print its answer.
    Api(api::Call),
}

impl Command {
    pub async fn run(self) -> Result {
        let api = login::connect;
        match self {
            Self::Login(login) => login.run().await,
            Self::Apply(apply) => apply.run(&api()?).await,
            Self::Run(run) => run.run(&api()?).await,
            Self::Deploy(deploy) => deploy.run(&api()?).await,
            Self::Get(get) => get.run(&api()?).await,
            Self::Describe(target) => target.describe(&api()?).await,
            Self::Open(service) => service.run(&api()?).await,
            Self::Why(target) => target.diagnose(&api()?).await,
            Self::Logs(logs) => logs.run(&api()?).await,
            Self::Top(target) => top::run(&api()?, target).await,
            Self::Exec(exec) => exec.run(&api()?).await,
            Self::Cp(copy) => copy.run(&api()?).await,
            Self::PortForward(forward) => forward.run(&api()?).await,
            Self::Scale(scale) => scale.run(&api()?).await,
            Self::History(target) => rollout::history(&api()?, target).await,
            Self::Rollback(rollback) => rollback.run(&api()?).await,
            Self::Rollout(rollout) => rollout.run(&api()?).await,
            Self::Start(command) => command.run(&api()?).await,
            Self::Stop(command) => command.run(&api()?).await,
            Self::Delete(targets) => targets.delete(&api()?).await,
            Self::Rerun(rerun) => rerun.run(&api()?).await,
            Self::Tasks(tasks) => tasks.run(&api()?).await,
            Self::Schedules(schedules) => schedules.run(&api()?).await,
            Self::Wait(wait) => wait.run(&api()?).await,
            Self::Queues(printer) => lists::queues(&api()?, printer).await,
            Self::Usage(usage) => usage.run(&api()?).await,
            Self::Budgets(printer) => budgets::list(&api()?, printer).await,
            Self::Webhooks(webhooks) => webhooks.run(&api()?).await,
            Self::Bundles(printer) => lists::bundles(&api()?, printer).await,
            Self::Volumes(volumes) => volumes.run(&api()?).await,
            Self::Keys(keys) => keys.run(&api()?).await,
            Self::Admin(admin) => admin.run(&api()?).await,
            Self::Api(call) => call.run(&api()?).await,
        }
    }
}
