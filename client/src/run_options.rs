//! The options of `run` that only a new workload takes.

use berth_model::{
    artifact::Container,
    decode::{self, Dialect},
};
use serde_json::{Value, json};

use crate::{Api, Result, credential_field::CredentialField};

#[derive(clap::Args)]
pub struct RunOptions {
    /// The cores of each replica, as in 0.5.
    #[arg(long)]
    cpu: Option<f64>,
    /// The memory of each replica, as in 4Gi.
    #[arg(long)]
    memory: Option<String>,
    /// The GPUs of each replica.
    #[arg(long)]
    gpus: Option<u32>,
    /// Mount one of the organization's volumes. You can repeat this option.
    #[arg(long, short, value_name = "NAME:PATH[:ro]", value_parser = volume)]
    volume: Vec<Value>,
    /// Set a variable to one field of a stored credential. You can repeat this option.
    #[arg(long, value_name = "VARIABLE=CREDENTIAL:FIELD", value_parser = CredentialField::parse)]
    credential: Vec<CredentialField>,
    /// One of low, moderate, high and critical, or the name of a priority class.
    #[arg(long)]
    priority: Option<String>,
    /// Tag the workload. You can repeat this option.
    #[arg(long, value_name = "NAME[=VALUE]")]
    tag: Vec<String>,
    /// How many times the job starts over after a failure.
    #[arg(long, requires = "job")]
    retries: Option<u32>,
    /// Run the job COUNT times, at most PARALLEL at once, each with its own BERTH_ARRAY_INDEX.
    #[arg(long, value_name = "COUNT[%PARALLEL]", requires = "job", value_parser = array)]
    array: Option<Value>,
    /// Start only when this job has succeeded. You can repeat this option.
    #[arg(long, value_name = "JOB", requires = "job")]
    after: Vec<String>,
}

fn volume(given: &str) -> Result<Value, &'static str> {
    let mount = given.strip_suffix(":ro");
    let (name, path) =
        mount.unwrap_or(given).split_once(':').ok_or("it must be NAME:PATH or NAME:PATH:ro")?;
    Ok(json!({"claimName": name, "mountPath": path, "readOnly": mount.map(|_| true)}))
}

fn array(given: &str) -> Result<Value, &'static str> {
    let numbers = given.splitn(2, '%').map(str::parse).collect::<Result<Vec<u32>, _>>();
    let numbers = numbers.map_err(|_| "it must be COUNT or COUNT%PARALLEL, as in 100%8")?;
    Ok(["count", "maxParallel"].into_iter().zip(numbers).collect())
}

impl RunOptions {
    pub async fn add_credentials(&self, api: &Api, container: &mut Container) -> Result {
        for field in &self.credential {
            let reference = json!({"source": "dr-credential", "name": field.alias, "drCredentialId": field.credential_id(api).await?, "key": field.key});
            container.environment_vars.push(decode::from_value(&reference, Dialect::BODY)?);
        }
        Ok(())
    }

    /// Adds only what was given, so that the server's defaults apply.
    pub fn add_to(&self, body: &mut Value) {
        let group = &mut body["runtime"]["containerGroups"][0];
        if self.cpu.is_some() || self.memory.is_some() || self.gpus.is_some() {
            let allocation = json!({"cpu": self.cpu, "memory": self.memory, "gpu": self.gpus});
            group["containers"] = json!([{"name": "main", "resourceAllocation": allocation}]);
        }
        if !self.volume.is_empty() {
            group["volumes"] = json!(self.volume);
        }
        if self.retries.is_some() || self.array.is_some() || !self.after.is_empty() {
            body["runtime"]["job"] = json!({"maxRetries": self.retries.unwrap_or(0), "array": self.array, "after": self.after});
        }
        match self.priority.as_deref() {
            Some(importance @ ("low" | "moderate" | "high" | "critical")) => {
                body["importance"] = json!(importance)
            }
            Some(class) => body["scheduling"]["priorityClass"] = json!(class),
            None => {}
        }
        let tag =
            |tag: &String| Value::from_iter(["name", "value"].into_iter().zip(tag.splitn(2, '=')));
        if !self.tag.is_empty() {
            body["tags"] = self.tag.iter().map(tag).collect();
        }
    }
}
