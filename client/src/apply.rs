//! `apply`.

use std::path::PathBuf;

use berth_model::{
    admission::queueing::{
        ChangeAction, ConfigChanges, DocumentChange, FieldChange, SkippedDocument,
    },
    api::fault::PathStep,
    workload::WorkloadInput,
};
use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    Api, Failure, Result,
    api::Received,
    failure::Exit,
    manifest::{self, Manifest},
    names,
    output::{Printer, line, note, text},
    rollout::RolloutOptions,
    update::{self, CreateOutcome, Submitted, Update},
    wait::Wait,
};

#[derive(clap::Args)]
pub struct Apply {
    /// A YAML or JSON file, a folder of them, or - for standard input. A document with a `kind` is an admin's configuration,
    /// and any other is a workload.
    #[arg(long = "file", short, required = true)]
    files: Vec<PathBuf>,
    /// The organization of each LocalQueue, ResourceQuota, LimitRange and Preset that names none itself.
    #[arg(long, short, value_name = "ORGANIZATION")]
    namespace: Option<String>,
    /// Only show what would change.
    #[arg(long, conflicts_with = "wait")]
    dry_run: bool,
    #[command(flatten)]
    rollout: RolloutOptions,
    #[command(flatten)]
    wait: Wait,
    #[command(flatten)]
    printer: Printer,
}

/// What was done to one workload, in the form that the server uses for an admin's documents.
#[derive(Serialize)]
struct WorkloadChange {
    kind: &'static str,
    name: String,
    action: ChangeAction,
    fields: Vec<FieldChange>,
    #[serde(skip_serializing_if = "Option::is_none")]
    workload: Option<Value>,
}

impl Apply {
    /// The admin's documents go first, all or none, since the workloads may need them.
    pub async fn run(self, api: &Api) -> Result {
        let files: Vec<_> =
            self.files.iter().map(|path| manifest::files_at(path)).flatten_ok().try_collect()?;
        let mut all: Vec<_> =
            files.iter().map(|path| manifest::read(path)).flatten_ok().try_collect()?;
        if let Some(namespace) = &self.namespace {
            all.iter_mut().try_for_each(|each| each.default_namespace_to(namespace))?;
        }
        let (documents, workloads): (Vec<_>, Vec<_>) =
            all.iter().partition(|each| each.is_admin_document());
        let workloads = read_workloads(&workloads)?;

        let mut report = match documents.is_empty() {
            true => json!({"dryRun": self.dry_run}),
            false => self.apply_documents(api, &documents).await?,
        };
        let mut changes = report["changes"].as_array().cloned().unwrap_or_default();
        let mut applied = Vec::new();
        for (manifest, input) in workloads {
            let (change, submitted) = (self.apply_workload(api, &input).await)
                .map_err(|failure| manifest.with_location(failure))?;
            let label = format!("{}/{}", change.kind, change.name);
            self.print_change(&label, change.action, &change.fields)?;
            applied.push((change, submitted));
        }
        for (mut change, submitted) in applied {
            if let Some(submitted) = submitted {
                change.workload = Some(submitted.finish(api, self.wait).await?.json);
            }
            changes.push(json!(change));
        }
        report["changes"] = changes.into();
        self.printer.show(&report, || Ok(()))
    }

    /// Returns the server's answer.
    async fn apply_documents(&self, api: &Api, documents: &[&Manifest]) -> Result<Value> {
        let body = documents.iter().map(|each| &each.body).collect_vec();
        let applied: Received<ConfigChanges> =
            (api.post(&format!("admin/config?dryRun={}", self.dry_run), &body).await)
                .map_err(|failure| with_document_locations(documents, failure))?;
        applied.warnings.iter().for_each(|warning| note(format_args!("warning: {warning}")));
        let label = |parts: [Option<&str>; 3]| parts.into_iter().flatten().join("/");
        for name in &applied.created_organizations {
            self.print_change(&format!("Organization/{name}"), ChangeAction::Created, &[])?;
        }
        for DocumentChange { kind, name, namespace, action, fields } in &applied.changes {
            let label = label([Some(&text(kind)), namespace.as_deref(), Some(name)]);
            self.print_change(&label, *action, fields)?;
        }
        for SkippedDocument { kind, name, namespace, advice } in &applied.skipped {
            let label = label([Some(kind), namespace.as_deref(), name.as_deref()]);
            if self.printer.is_table() {
                line(format_args!("{label} skipped: it is not one of Berth's kinds"))?;
            }
            advice.iter().for_each(|advice| note(format_args!("warning: {label}: {advice}")));
        }
        Ok(applied.json)
    }

    async fn apply_workload(
        &self,
        api: &Api,
        input: &WorkloadInput,
    ) -> Result<(WorkloadChange, Option<Submitted>)> {
        let name = input.name.as_str();
        let change = |action, fields| WorkloadChange {
            kind: "Workload",
            name: name.into(),
            action,
            fields,
            workload: None,
        };
        let created = change(ChangeAction::Created, Vec::new());
        let existing = match names::workload_named(api, name).await? {
            Some(existing) => existing,
            None if self.dry_run => {
                note_forecast(name, &api.post("workloads?dryRun=true", &input.body).await?);
                return Ok((created, None));
            }
            None => match update::create(api, name, &input.body).await? {
                CreateOutcome::Created(submitted) => return Ok((created, Some(submitted))),
                CreateOutcome::NameTaken(existing) => existing,
            },
        };
        let read_artifact = async |id| api.get(&format!("artifacts/{id}")).await;
        let update = Update::from_manifest(existing, input, read_artifact).await?;
        update.check(self.wait)?;
        let fields = update.changes();
        let action =
            if fields.is_empty() { ChangeAction::Unchanged } else { ChangeAction::Updated };
        let submitted =
            if self.dry_run { None } else { Some(update.submit(api, &self.rollout).await?) };
        Ok((change(action, fields), submitted))
    }

    fn print_change(&self, label: &str, action: ChangeAction, fields: &[FieldChange]) -> Result {
        if !self.printer.is_table() {
            return Ok(());
        }
        let suffix = if self.dry_run { " (dry run)" } else { "" };
        line(format_args!("{label} {}{suffix}", text(&action)))?;
        fields.iter().try_for_each(|FieldChange { path, before, after }| {
            line(format_args!("  {path}: {before} → {after}"))
        })
    }
}

/// Says what admission would decide.
fn note_forecast(name: &str, forecast: &Value) {
    let each = |field: &str| forecast[field].as_array().into_iter().flatten();
    if forecast["admitted"] != true {
        let reasons = each("reasons").map(|reason| text(&reason["message"])).join(" ");
        return note(format_args!("{name} would wait. {reasons}"));
    }
    match each("nodes").unique().map(text).join(", ") {
        nodes if nodes.is_empty() => note(format_args!("{name} would be admitted.")),
        nodes => note(format_args!("{name} would be admitted, and placed on {nodes}.")),
    }
    if forecast["moves"] != 0 {
        note(format_args!("Replicas of other services that would move: {}.", forecast["moves"]));
    }
    for eviction in each("evictions") {
        let victim = eviction["workloadId"].as_str().unwrap_or("another organization's workload");
        match eviction["replicaCount"].as_u64() {
            Some(count) => note(format_args!("It would take {count} of the replicas of {victim}.")),
            None => note(format_args!("It would evict {victim}.")),
        }
    }
}

/// Reads all the workloads before any is applied, so that a misspelt field in the last one stops the first.
fn read_workloads<'a>(manifests: &[&'a Manifest]) -> Result<Vec<(&'a Manifest, WorkloadInput)>> {
    let read = |manifest: &&'a Manifest| match WorkloadInput::read(manifest.body.clone()) {
        Ok(input) => Ok((*manifest, input)),
        Err(faults) => Err(manifest.with_location(faults.into())),
    };
    let workloads: Vec<_> = manifests.iter().map(read).try_collect()?;
    let duplicate = workloads.iter().duplicates_by(|(_, input)| input.name.as_str()).next();
    if let Some((manifest, input)) = duplicate {
        let cause = format!("the workload {:?} is given twice", input.name.as_str());
        return Err(manifest.with_location(Exit::Refused.because(cause)));
    }
    in_order_of_dependencies(workloads)
}

/// Moves each job behind those that it waits for.
fn in_order_of_dependencies(
    mut left: Vec<(&Manifest, WorkloadInput)>,
) -> Result<Vec<(&Manifest, WorkloadInput)>> {
    let mut ordered = Vec::new();
    while let Some((first, _)) = left.first() {
        let waits = |input: &WorkloadInput| {
            let mut after = input.runtime.job.iter().flat_map(|job| &job.after);
            after.any(|name| left.iter().any(|(_, other)| other.name == *name))
        };
        let Some(next) = left.iter().position(|(_, input)| !waits(input)) else {
            let names =
                left.iter().map(|(_, input)| format!("{:?}", input.name.as_str())).join(", ");
            let cause =
                format!("runtime.job.after has a cycle, so none of these jobs can start: {names}");
            return Err(first.with_location(Exit::Refused.because(cause)));
        };
        ordered.push(left.remove(next));
    }
    Ok(ordered)
}

/// The server refers to a document by its index, or by a label such as `LocalQueue/team/default`.
fn with_document_locations(documents: &[&Manifest], failure: Failure) -> Failure {
    let locate = |steps: &[PathStep]| match steps {
        [PathStep::Field(list), PathStep::Index(index), rest @ ..] if list == "documents" => {
            Some(documents.get(*index)?.locate(rest))
        }
        [PathStep::Field(label), rest @ ..] => {
            Some(documents.iter().find(|each| each.has_label(label))?.locate(rest))
        }
        _ => None,
    };
    let mut lines = failure
        .faults
        .iter()
        .map(|(steps, message)| locate(steps).into_iter().chain([message.clone()]).join(": "));
    if failure.faults.is_empty() { failure } else { failure.exit.because(lines.join("\n")) }
}
