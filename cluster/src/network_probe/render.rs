//! Renders the objects of one probe. They have no install label, so that watches and cleanup do not
//! mistake them for a workload's.

use berth_model::primitives::id::InstallId;
use k8s_openapi::api::{
    batch::v1::Job,
    core::v1::{Namespace, Secret},
    networking::v1::NetworkPolicy,
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::api::ObjectMeta;
use serde_json::{from_value, json};

use super::{
    ProbeSettings, TIMEOUT,
    protocol::{EGRESS_PORT, INGRESS_PORT, OPEN_PORT},
};
use crate::{Result, labels};

/// The probe's namespace, which installs may share.
pub const NAMESPACE: &str = "berth-network-probe";
/// A label whose value is the install that runs the probe.
pub const PROBE_OF: &str = "berth/probe-of";
/// A label whose value is the name of the pod's Job.
pub const PROBE_POD: &str = "berth/probe-pod";

pub fn namespace() -> Result<Namespace> {
    let labels =
        json!({labels::MANAGED_BY: "berth", "pod-security.kubernetes.io/enforce": "restricted"});
    Ok(from_value(json!({"metadata": {"name": NAMESPACE, "labels": labels}}))?)
}

pub struct NetworkProbe<'a> {
    pub install: InstallId,
    /// A name that differs from that of every earlier probe.
    pub name: String,
    pub settings: &'a ProbeSettings,
    /// The server's policy, once it exists. It owns the other objects, so deleting it removes them
    /// all.
    pub owner: Option<OwnerReference>,
}

impl NetworkProbe<'_> {
    pub fn server(&self) -> String {
        format!("{}-server", self.name)
    }

    pub fn client(&self) -> String {
        format!("{}-client", self.name)
    }

    fn named(&self, name: &str) -> ObjectMeta {
        let labels = [(labels::MANAGED_BY, "berth"), (PROBE_OF, self.install.as_str())];
        let labels = Some(labels::from_pairs(labels));
        let owner_references = self.owner.clone().map(|owner| vec![owner]);
        ObjectMeta { name: Some(name.into()), labels, owner_references, ..Default::default() }
    }

    pub fn server_policy(&self) -> Result<NetworkPolicy> {
        self.policy(&self.server(), ("Ingress", "ingress"), EGRESS_PORT)
    }

    pub fn client_policy(&self) -> Result<NetworkPolicy> {
        self.policy(&self.client(), ("Egress", "egress"), INGRESS_PORT)
    }

    /// Renders one pod's policy. It allows the port that the other pod's policy blocks, so that
    /// each direction is tested separately.
    fn policy(&self, pod: &str, (kind, rules): (&str, &str), port: u16) -> Result<NetworkPolicy> {
        let spec = json!({
            "podSelector": {"matchLabels": {PROBE_POD: pod}},
            "policyTypes": [kind],
            rules: [{"ports": [{"port": OPEN_PORT}, {"port": port}]}],
        });
        Ok(from_value(json!({"metadata": self.named(pod), "spec": spec}))?)
    }

    pub fn pull_secret(&self, index: usize, original: Secret) -> Secret {
        Secret { metadata: self.named(&format!("{}-pull-{index}", self.name)), ..original }
    }

    pub fn job(
        &self,
        name: &str,
        (image, user): (&str, u32),
        arguments: &[&str],
        secrets: usize,
    ) -> Result<Job> {
        let secrets =
            (0..secrets).map(|index| json!({"name": format!("{}-pull-{index}", self.name)}));
        let container = json!({
            "name": "probe",
            "image": image,
            "imagePullPolicy": "IfNotPresent",
            "command": ["berth", "network-probe"],
            "args": arguments,
            "resources": {"requests": {"cpu": "10m", "memory": "16Mi"}, "limits": {"memory": "256Mi"}},
            "securityContext": {
                "allowPrivilegeEscalation": false, "readOnlyRootFilesystem": true, "capabilities": {"drop": ["ALL"]},
            },
        });
        let pod = json!({
            "containers": [container],
            "restartPolicy": "Never",
            "terminationGracePeriodSeconds": 1,
            "automountServiceAccountToken": false,
            "enableServiceLinks": false,
            "imagePullSecrets": Vec::from_iter(secrets),
            "nodeSelector": {"kubernetes.io/os": "linux"},
            "tolerations": self.settings.tolerations,
            "securityContext": {"runAsNonRoot": true, "runAsUser": user, "seccompProfile": {"type": "RuntimeDefault"}},
        });
        // A service mesh's proxy would accept every connection itself, which would spoil the test.
        let metadata = json!({
            "labels": {PROBE_POD: name, "sidecar.istio.io/inject": "false"},
            "annotations": {"linkerd.io/inject": "disabled"},
        });
        let spec = json!({
            "backoffLimit": 0,
            // These clean up if the worker dies.
            "activeDeadlineSeconds": TIMEOUT.as_secs(),
            "ttlSecondsAfterFinished": TIMEOUT.as_secs(),
            "template": {"metadata": metadata, "spec": pod},
        });
        Ok(from_value(json!({"metadata": self.named(name), "spec": spec}))?)
    }
}
