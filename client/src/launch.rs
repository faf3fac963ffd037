//! `run`, and the options that it shares with `deploy`.

use berth_model::{
    admission::queueing::Scheduling,
    api::fault::Path,
    artifact::{ArtifactInput, ArtifactType, Container, EnvironmentVariable},
    decode::{self, Dialect},
    workload::Workload,
};
use serde_json::{Value, json};

use crate::{
    Api, Result,
    api::Received,
    failure::Exit,
    inspect::print_status,
    output::Printer,
    run_options::RunOptions,
    schedules::ScheduleOptions,
    update::{self, CreateOutcome, Update},
    wait::Wait,
};

const DEFAULT_PORT: u16 = 8080;

#[derive(clap::Args)]
pub struct Options {
    /// The workload's name. The default is the name of the image or of the folder.
    #[arg(long)]
    pub name: Option<String>,
    /// The port that the container listens on. The default is 8080.
    #[arg(long, short, conflicts_with = "job")]
    port: Option<u16>,
    /// Run to completion as a job, rather than as a service.
    #[arg(long)]
    pub job: bool,
    /// The size of each replica; see `berth bundles`. If you give several, the first that can be admitted is used.
    #[arg(long, short)]
    bundle: Vec<String>,
    /// The number of replicas.
    #[arg(long, short)]
    replicas: Option<u32>,
    /// Set an environment variable in the container. You can repeat this option.
    #[arg(long, short, value_name = "NAME=VALUE", value_parser = variable)]
    env: Vec<(String, String)>,
    /// The queue to wait in; see `berth queues`.
    #[arg(long, short)]
    queue: Option<String>,
    #[command(flatten)]
    pub wait: Wait,
    #[command(flatten)]
    pub printer: Printer,
    /// The command to run instead of the image's own.
    #[arg(last = true)]
    command: Vec<String>,
}

pub fn variable(given: &str) -> Result<(String, String), &'static str> {
    given
        .split_once('=')
        .map(|(name, value)| (name.into(), value.into()))
        .ok_or("it must be NAME=VALUE")
}

pub fn primary_of(artifact: &mut ArtifactInput) -> Result<&mut Container> {
    let groups = artifact.spec.container_groups.iter_mut();
    (groups.flat_map(|group| &mut group.containers).find(|each| each.primary))
        .ok_or_else(|| Exit::Refused.because("The artifact has no primary container."))
}

pub fn set_variables(container: &mut Container, pairs: &[(String, String)]) {
    let variables = &mut container.environment_vars;
    variables.retain(|each| !pairs.iter().any(|(name, _)| each.name.as_ref() == Some(name)));
    variables
        .extend(pairs.iter().cloned().map(|(name, value)| EnvironmentVariable::plain(name, value)));
}

impl Options {
    /// An artifact with one container, which has no image yet.
    pub fn new_artifact(&self, name: &str) -> Result<ArtifactInput> {
        let kind = if self.job { ArtifactType::Job } else { ArtifactType::Service };
        let container =
            json!({"name": "main", "primary": true, "port": (!self.job).then_some(DEFAULT_PORT)});
        let spec = json!({"containerGroups": [{"containers": [container]}]});
        Ok(decode::from_value(&json!({"name": name, "type": kind, "spec": spec}), Dialect::BODY)?)
    }

    /// Sets the options on the artifact's primary container, and returns that container.
    pub fn configure_primary<'a>(
        &self,
        artifact: &'a mut ArtifactInput,
    ) -> Result<&'a mut Container> {
        let primary = primary_of(artifact)?;
        primary.port = self.port.or(primary.port);
        if !self.command.is_empty() {
            primary.entrypoint = Some(self.command.clone());
        }
        set_variables(primary, &self.env);
        Ok(primary)
    }

    /// The body that creates a workload. The options that were not given are null, so that presets and the
    /// server's defaults apply.
    pub fn new_workload(&self, name: &str, artifact: (&str, Value)) -> Value {
        let bundles = (!self.bundle.is_empty()).then_some(&self.bundle);
        let group = json!({"replicaCount": self.replicas, "resourceBundles": bundles});
        let (artifact_field, artifact) = artifact;
        json!({
            "name": name,
            artifact_field: artifact,
            "runtime": {"containerGroups": [group]},
            "scheduling": {"queue": self.queue},
        })
    }

    /// An existing workload keeps whatever the options do not set.
    pub fn update(&self, workload: Received<Workload>) -> Result<Update> {
        let scheduling = workload.scheduling.clone();
        let mut update = Update::of(workload);
        if let Some(count) = self.replicas {
            update.set_replicas(count);
        }
        if !self.bundle.is_empty() {
            update.set_bundles(&self.bundle);
        }
        if let Some(queue) = &self.queue {
            let queue = decode::from_value(&json!(queue), Dialect::BODY)
                .map_err(|fault| fault.under(&Path::of("scheduling").field("queue")))?;
            update.set_scheduling(Scheduling { queue, ..scheduling });
        }
        Ok(update)
    }
}

#[derive(clap::Args)]
pub struct Run {
    /// The container image.
    image: String,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    more: RunOptions,
    #[command(flatten)]
    schedule: ScheduleOptions,
    /// Print the log until the workload ends, and fail if it does.
    #[arg(long, short)]
    follow: bool,
}

impl Run {
    pub async fn run(self, api: &Api) -> Result {
        let Self { image, options, more, schedule, follow } = self;
        let image_name = || image.split('@').next()?.rsplit('/').next()?.split(':').next();
        let name = options.name.as_deref().or_else(image_name).unwrap_or_default();
        let mut artifact = options.new_artifact(name)?;
        let primary = options.configure_primary(&mut artifact)?;
        primary.image_uri.clone_from(&image);
        more.add_credentials(api, primary).await?;
        let mut body = options.new_workload(name, ("artifact", json!(artifact)));
        more.add_to(&mut body);
        if schedule.is_given() {
            return schedule.create(api, &body, options.printer).await;
        }
        crate::budgets::warn(api).await;
        match update::create(api, name, &body).await? {
            CreateOutcome::Created(submitted) if follow => {
                crate::logs::follow(api, &submitted.workload, options.printer).await?;
                options.wait.insisting().until_up(api, &submitted.workload).await.map(drop)
            }
            CreateOutcome::Created(submitted) => {
                print_status(options.printer, &submitted.finish(api, options.wait).await?)
            }
            CreateOutcome::NameTaken(_) => Err(Exit::Refused.because(format_args!(
                "A workload named {name:?} already exists. Choose another --name."
            ))),
        }
    }
}
