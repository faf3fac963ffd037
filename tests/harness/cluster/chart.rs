//! Installing the Helm chart as an operator does.

use std::{
    fs,
    net::{IpAddr, SocketAddr},
    os::unix::fs::PermissionsExt,
    process::Command,
};

use tempfile::{NamedTempFile, TempDir};

use crate::harness::*;

/// Renders the release that [`install_chart`] installs, with these values and further options of `helm template`.
pub fn render_chart(values: &Value, options: &[&str]) -> Result<Vec<Value>, String> {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, values.to_string()).unwrap();
    let mut helm = Command::new("helm");
    helm.args(["template", "berth", &format!("{ROOT}/helm/berth"), "--namespace=berth"]);
    let output = helm.args(options).arg("--values").arg(file.path()).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    output.status.success().then(|| serde_saphyr::from_multiple(&out).unwrap()).ok_or(err)
}

/// An operator whose context names a new namespace, which admits only restricted pods.
pub struct Operator {
    pub shell: Terminal,
    namespace: String,
    _volume: TempDir,
}

impl Operator {
    pub async fn new() -> Self {
        let (namespace, volume) = (fresh_name("chart"), TempDir::new().unwrap());
        fs::set_permissions(&volume, fs::Permissions::from_mode(0o777)).unwrap();
        let labels = json!({"pod-security.kubernetes.io/enforce": "restricted"});
        let disk = json!({
            "capacity": {"storage": "8Gi"}, "accessModes": ["ReadWriteOnce"], "hostPath": {"path": volume.path()},
            "claimRef": {"namespace": namespace, "name": "data-berth-postgres-0"},
        });
        kubectl_create(&[
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace, "labels": labels}}),
            json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": namespace}, "spec": disk}),
        ]).await;

        let nobody = Client { origin: String::new(), key: String::new() };
        let shell = nobody.terminal().in_a_clone();
        shell.save(".kube/config", fs::read(required_env("BERTH_TEST_KUBECONFIG")).unwrap());
        shell
            .stdout_of(&format!("kubectl config set-context --current --namespace {namespace}"))
            .await;
        let image = required_env("BERTH_TEST_BERTH_IMAGE");
        let (repository, tag) = image.rsplit_once(':').unwrap();
        // Leaves room on the node's two cores for a rollout's old and new pods.
        let resources = json!({"requests": {"cpu": "20m"}});
        let values = json!({
            "image": {"repository": repository, "tag": tag},
            "api": {"resources": resources}, "taskWorkers": {"resources": resources},
            "postgres": {"image": required_env("BERTH_TEST_POSTGRES_IMAGE"), "resources": resources},
            "settings": {"sweepIntervalSeconds": 5},
        });
        shell.save("images.yaml", values.to_string());
        Self { shell, namespace, _volume: volume }
    }

    /// The keys and the trial database's password.
    pub async fn secrets(&self) -> String {
        self.shell
            .stdout_of(
                "kubectl get secret berth-keys berth-postgres --output 'jsonpath={.items[*].data}'",
            )
            .await
    }

    /// Through the Service, with the key that the chart made.
    pub async fn admin(&self) -> Client {
        let read = async |what| self.shell.stdout_of(&format!("kubectl get {what}")).await;
        let address = read("service berth --output jsonpath={.spec.clusterIP}").await;
        let key =
            read("secret berth-keys --template '{{.data.BERTH_FIRST_ADMIN_KEY | base64decode}}'")
                .await;
        Client {
            origin: format!("http://{}", SocketAddr::new(address.parse::<IpAddr>().unwrap(), 80)),
            key,
        }
    }
}

impl Client {
    /// The organization that an install begins with, as its first admin sees it.
    pub async fn first_organization(&self) -> Tenant {
        let platform = self.get("admin/organizations").await.is(200)["data"][0].take();
        let id = platform["id"].text().to_owned();
        let (namespace, path) =
            (platform["namespace"].text().into(), format!("admin/organizations/{id}"));
        Tenant { id, namespace, path, client: self.clone() }
    }
}

impl Drop for Operator {
    fn drop(&mut self) {
        if std::thread::panicking() {
            for asked in [
                &["get", "pods,events"][..],
                &["logs", "--selector=app.kubernetes.io/name=berth", "--prefix"],
            ] {
                let output =
                    kubectl_command().args(asked).args(["--namespace", &self.namespace]).output();
                eprintln!("{}", String::from_utf8_lossy(&output.unwrap().stdout));
            }
        }
        discard_namespace(&self.namespace);
    }
}

/// Calls the API over one connection for as long as it lasts, as a proxy in front would.
pub async fn keep_calling(client: &Client) {
    let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    loop {
        let request = http.post(client.url("entitlements/evaluate")).bearer_auth(&client.key);
        send(request.json(&json!({"entitlements": []}))).await.is(200);
        tokio::time::sleep(std::time::Duration::from_millis(50)).await;
    }
}
