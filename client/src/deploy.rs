//! `deploy`: upload, build, and roll out.

use std::path::{Path, PathBuf};

use berth_model::{
    artifact::{
        Artifact, ArtifactInput, ArtifactStatus, ArtifactType,
        build::{Build, BuildOptions, BuildSecret, BuildStatus, StartedBuilds},
        source::VersionRef,
    },
    decode::{self, Dialect},
    primitives::id::ArtifactId,
    workload::{Workload, status::WorkloadStatus},
};
use chrono::{DateTime, Utc};
use reqwest::{
    Method,
    multipart::{Form, Part},
};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;

use crate::{
    Api, Failure, Result, api,
    api::Received,
    credential_field::CredentialField,
    failure::Exit,
    inspect::print_status,
    launch::Options,
    names::{self, path_of},
    output::{bytes, note},
    pack::pack,
    rollout::RolloutOptions,
    update::{self, CreateOutcome, Submitted, copy_of},
    wait::Poll,
};

#[derive(clap::Args)]
pub struct Deploy {
    /// The folder to upload and build.
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// The path of the Dockerfile within the folder.
    #[arg(long, default_value = "Dockerfile")]
    dockerfile: String,
    /// Set one of the Dockerfile's ARGs. Without a value, it takes that of your environment. You can repeat this option.
    #[arg(long, value_name = "NAME[=VALUE]", value_parser = build_argument)]
    build_arg: Vec<(String, String)>,
    /// Let RUN --mount=type=secret,id=ID read one field of a stored credential. You can repeat this option.
    #[arg(long, value_name = "ID=CREDENTIAL:FIELD", value_parser = CredentialField::parse)]
    build_secret: Vec<CredentialField>,
    /// The stage to build, instead of the last one.
    #[arg(long, value_name = "STAGE")]
    target: Option<String>,
    /// The platform to build on and for, as in linux/arm64.
    #[arg(long)]
    platform: Option<String>,
    /// Run every step, even if it was run before.
    #[arg(long)]
    no_cache: bool,
    #[command(flatten)]
    rollout: RolloutOptions,
    #[command(flatten)]
    options: Options,
}

fn build_argument(given: &str) -> Result<(String, String), &'static str> {
    match given.split_once('=') {
        Some((name, value)) => Ok((name.into(), value.into())),
        None => Ok((
            given.into(),
            std::env::var(given).map_err(|_| "it has no value, and no such variable is set")?,
        )),
    }
}

/// A line of a build's log, in the vendor's format.
#[derive(Deserialize)]
struct BuildLogLine {
    asctime: DateTime<Utc>,
    /// The container that wrote the line.
    name: String,
    message: String,
}

impl Deploy {
    pub async fn run(self, api: &Api) -> Result {
        let options = &self.options;
        let folder = self.folder.canonicalize().ok();
        let Some(folder) = folder.filter(|folder| folder.join(&self.dockerfile).is_file()) else {
            let path = self.folder.join(&self.dockerfile);
            return Err(Exit::Refused.because(format_args!("There is no file {}.", path.display())));
        };
        let name = (options.name.clone())
            .unwrap_or_else(|| folder.file_name().unwrap_or_default().to_string_lossy().into());
        let existing = names::workload_named(api, &name).await?.map(|workload| workload.value);

        let mut input = self.next_artifact(api, &name, existing.as_ref()).await?;
        // Only a draft can be built. It is locked afterwards if the one that it replaces is locked.
        let status = std::mem::replace(&mut input.status, ArtifactStatus::Draft);
        let primary = options.configure_primary(&mut input)?;
        let build_options = self.build_options(api).await?;
        let source = self.upload(api, &folder).await?;
        let config = json!({"codeRef": {"datarobot": source}, "dockerfile": {"path": self.dockerfile}, "options": build_options});
        primary.image_build_config = decode::from_value(&config, Dialect::BODY)?;
        primary.image_uri.clear();
        let id = api.post::<Artifact>("artifacts?temporary=true", &input).await?.id;
        self.build(api, id).await?;
        if status == ArtifactStatus::Locked {
            api.patch::<IgnoredAny>(&format!("artifacts/{id}"), &json!({"status": status})).await?;
        }

        let submitted = self.roll_out(api, &name, existing.as_ref(), id).await?;
        print_status(options.printer, &submitted.finish(api, options.wait).await?)
    }

    async fn build_options(&self, api: &Api) -> Result<BuildOptions> {
        let mut secrets = Vec::new();
        for field in &self.build_secret {
            let dr_credential_id = field.credential_id(api).await?;
            secrets.push(BuildSecret {
                id: field.alias.clone(),
                dr_credential_id,
                key: field.key.clone(),
            });
        }
        Ok(BuildOptions {
            build_args: (!self.build_arg.is_empty())
                .then(|| self.build_arg.iter().cloned().collect()),
            target: self.target.clone(),
            platform: self.platform.clone(),
            secrets: (!secrets.is_empty()).then_some(secrets),
        })
    }

    async fn next_artifact(
        &self,
        api: &Api,
        name: &str,
        existing: Option<&Workload>,
    ) -> Result<ArtifactInput> {
        let refusal = |what: &str| {
            Exit::Refused
                .because(format_args!("{name:?} is {what}. Delete it, or choose another --name."))
        };
        match existing {
            Some(workload) if workload.kind == ArtifactType::Job => {
                Err(refusal("a job, which cannot be replaced"))
            }
            Some(_) if self.options.job => Err(refusal("a service, which a job cannot replace")),
            Some(workload) => {
                Ok(copy_of(&api.get(&format!("artifacts/{}", workload.artifact_id)).await?))
            }
            None => self.options.new_artifact(name),
        }
    }

    /// Each upload gets a new catalog, so that deleted files are gone. The server stores equal content once.
    async fn upload(&self, api: &Api, folder: &Path) -> Result<VersionRef> {
        let (archive, files) = pack(folder, &self.dockerfile)?;
        let size = archive.metadata()?.len();
        note(format_args!("Uploading {files} files, {}B.", bytes(size as f64)));
        let part = Part::stream_with_length(tokio::fs::File::from_std(archive), size)
            .file_name("source.zip");
        let form = Form::new().part("file", part);
        let uploaded = api::json(api.request(Method::POST, "files/fromFile").multipart(form)).await;
        uploaded.map_err(|failure| match failure.exit {
            Exit::Refused => failure.exit.because(format_args!(
                "{failure}\nTo leave a file or a folder out, add it to .dockerignore."
            )),
            _ => failure,
        })
    }

    async fn build(&self, api: &Api, artifact: ArtifactId) -> Result {
        let builds = format!("artifacts/{artifact}/builds");
        let started: StartedBuilds =
            api.post_empty(&format!("{builds}?noCache={}", self.no_cache)).await?;
        let id = (started.build_ids.first())
            .ok_or_else(|| Exit::Failed.because("The server started no build."))?;
        let (path, mut printed_until) = (format!("{builds}/{id}"), None);
        let check = async || {
            let build: Build = api.get(&path).await?;
            // The log only shows progress, so a failure to read it does not fail the build.
            let log = api::text(api.request(Method::GET, &format!("{path}/logs")))
                .await
                .unwrap_or_default();
            let lines =
                log.lines().filter_map(|line| serde_json::from_str::<BuildLogLine>(line).ok());
            let since = printed_until;
            for line in lines.filter(|line| line.name == "build" && Some(line.asctime) > since) {
                note(format_args!("  | {}", line.message));
                printed_until = Some(line.asctime);
            }
            match build.status {
                BuildStatus::Completed => Ok(Poll::Done(build.message)),
                BuildStatus::Failed | BuildStatus::Cancelled => {
                    Err(Exit::Failed.because(build.message))
                }
                BuildStatus::Pending | BuildStatus::InProgress | BuildStatus::Built => {
                    Ok(Poll::Pending(build.message))
                }
            }
        };
        self.options.wait.poll(check).await.map(note).map_err(|failure| match failure.exit {
            Exit::TimedOut => not_rolled_out(failure),
            _ => failure,
        })
    }

    /// `before` is the workload as it was before the build.
    async fn roll_out(
        &self,
        api: &Api,
        name: &str,
        before: Option<&Workload>,
        artifact: ArtifactId,
    ) -> Result<Submitted> {
        let refusal = |cause: String| not_rolled_out(Exit::Refused.because(cause));
        let Some(before) = before else {
            let body = self.options.new_workload(name, ("artifactId", json!(artifact)));
            return match update::create(api, name, &body).await? {
                CreateOutcome::Created(submitted) => Ok(submitted),
                CreateOutcome::NameTaken(_) => {
                    Err(refusal(format!("Someone else created {name:?} during the build.")))
                }
            };
        };
        // A build takes minutes, and what others changed meanwhile must not be undone.
        let workload: Received<Workload> = api.get(&path_of(before)).await?;
        if is_stopped(&workload) && !is_stopped(before) {
            return Err(refusal(format!("{name:?} was stopped during the build.")));
        }
        let mut update = self.options.update(workload)?;
        update.set_artifact(artifact);
        update.submit(api, &self.rollout).await
    }
}

fn is_stopped(workload: &Workload) -> bool {
    matches!(workload.status, WorkloadStatus::Stopping | WorkloadStatus::Stopped)
}

/// This command does the rollout, not the server, so a build that ends later is not rolled out.
fn not_rolled_out(failure: Failure) -> Failure {
    failure.exit.because(format_args!(
        "{failure}\nNothing was rolled out, and nothing will be. To roll out, run berth deploy again; it reuses a finished build of the same files."
    ))
}
