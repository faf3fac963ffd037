//! An install that builds, with a registry that asks for passwords.

use crate::harness::*;

pub const PUSH_PASSWORD: &str = "push-only-secret";
pub const PULL_PASSWORD: &str = "open-sesame";
pub const BUILT: &str = "/spec/containerGroups/0/containers/0";

pub struct BuildInstall {
    pub install: Install,
    pub namespace: String,
}

impl BuildInstall {
    pub async fn new() -> Self {
        let install = Install::with(&[("BERTH_BUILD_REGISTRY", &build_prefix())]).await;
        Self { install, namespace: fresh_name("berth-builds") }
    }

    pub async fn worker(&self, environment: Environment<'_>) -> Process {
        let usual = [
            ("BERTH_BUILD_REGISTRY", build_prefix()),
            ("BERTH_BUILD_REGISTRY_INSECURE", "true".into()),
            ("BERTH_BUILD_PUSH_LOGIN", format!("pusher:{PUSH_PASSWORD}")),
            ("BERTH_BUILD_PULL_LOGIN", format!("tester:{PULL_PASSWORD}")),
            ("BERTH_BUILDER_IMAGE", builder_image()),
            ("BERTH_BUILDER_NAMESPACE", self.namespace.clone()),
            (
                "BERTH_BUILDER_RESOURCES",
                json!({"cpu": "20m", "cpuLimit": 1, "memory": "64Mi", "memoryLimit": "512Mi"})
                    .to_string(),
            ),
        ];
        let usual = usual.iter().map(|(name, value)| (*name, value.as_str()));
        self.install
            .worker_with(&usual.chain(environment.iter().copied()).collect::<Vec<_>>())
            .await
    }

    pub async fn objects(&self, kinds: &str) -> Vec<Value> {
        kubectl_json(&["get", kinds, "--namespace", &self.namespace]).await["items"].list().to_vec()
    }

    pub async fn until_empty(&self) {
        until(async || self.objects("jobs,pods,secrets").await, Vec::is_empty).await;
    }
}

impl Drop for BuildInstall {
    fn drop(&mut self) {
        crate::harness::discard_namespace(&self.namespace);
    }
}

pub fn builder_image() -> String {
    format!("{}/testbed/builder:latest", open_registry())
}

/// Offers one volume for a layer cache, and returns its StorageClass. It is on the node's own disk.
pub async fn offer_cache_volume() -> String {
    let name = fresh_name("cache");
    let disk = json!({
        "capacity": {"storage": "40Gi"}, "accessModes": ["ReadWriteOnce"], "storageClassName": name,
        "hostPath": {"path": format!("/var/lib/{name}"), "type": "DirectoryOrCreate"},
    });
    kubectl_create(&[json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": disk})]).await;
    name
}

/// The value of `BERTH_BUILD_REGISTRY`.
pub fn build_prefix() -> String {
    format!("{}/team", build_registry())
}

/// The sample artifact, with an `imageBuildConfig` in place of its image.
pub fn artifact_built_by(config: Value) -> Value {
    sample_artifact()
        .with(&format!("{BUILT}/imageUri"), Value::Null)
        .with(&format!("{BUILT}/imageBuildConfig"), config)
}

#[derive(Clone)]
pub struct Draft {
    pub client: Client,
    pub id: Value,
    pub path: String,
}

pub struct Build {
    client: Client,
    pub id: String,
    pub path: String,
}

impl Client {
    pub async fn draft(&self, body: &Value) -> Draft {
        let id = self.post("artifacts", body).await.is(201)["id"].take();
        Draft { client: self.clone(), path: format!("artifacts/{}", id.text()), id }
    }

    pub async fn draft_from(&self, archive: &[u8]) -> Draft {
        let version = self.upload(archive).await.is(201);
        self.draft(&artifact_built_by(json!({"codeRef": code_ref(&version)}))).await
    }

    pub async fn draft_with_options(&self, files: &[(&str, &str)], options: Value) -> Draft {
        let version = self.upload(&zip_of(files)).await.is(201);
        self.draft(&artifact_built_by(json!({"codeRef": code_ref(&version), "options": options})))
            .await
    }

    pub async fn draft_with(&self, dockerfile: &str) -> Draft {
        self.draft_from(&zip_of(&[("Dockerfile", dockerfile)])).await
    }
}

impl Draft {
    pub async fn container(&self) -> Value {
        self.client.get(&self.path).await.is(200).pointer(BUILT).unwrap().clone()
    }

    pub fn builds(&self) -> String {
        format!("{}/builds", self.path)
    }

    pub async fn build(&self) -> Build {
        self.build_with("").await
    }

    pub async fn build_with(&self, query: &str) -> Build {
        let id =
            self.client.post_empty(&format!("{}?{query}", self.builds())).await.is(202)["buildIds"]
                [0]
            .text()
            .to_owned();
        Build { client: self.client.clone(), path: format!("{}/{id}", self.builds()), id }
    }
}

impl Build {
    pub async fn read(&self) -> Value {
        self.client.get(&self.path).await.is(200)
    }

    /// Waits for the build to end, and asserts its status.
    pub async fn ends(&self, status: &str) -> Value {
        let build = until(async || self.read().await, |build| !build["endedAt"].is_null()).await;
        assert_eq!(build["status"], status, "{build:#}\n{}", self.output().await.join("\n"));
        build
    }

    pub async fn until_message(&self, part: &str) -> Value {
        until(async || self.read().await, |build| build["message"].text().contains(part)).await
    }

    pub async fn output(&self) -> Vec<String> {
        let log = self.client.get(&format!("{}/logs", self.path)).await;
        let message =
            |line| serde_json::from_str::<Value>(line).unwrap()["message"].text().to_owned();
        log.served().lines().map(message).collect()
    }

    /// What the Dockerfile's steps have printed, without BuildKit's `#STEP SECONDS` before each line.
    pub async fn printed(&self) -> Vec<String> {
        let of_step = |line: &String| {
            let (seconds, text) = line.strip_prefix('#')?.split_once(' ')?.1.split_once(' ')?;
            seconds.parse::<f64>().ok().map(|_| text.to_owned())
        };
        self.output().await.iter().filter_map(of_step).collect()
    }

    pub async fn until_output_line(&self, line: &str) {
        until(async || self.printed().await, |output| output.iter().any(|each| each == line)).await;
    }
}
