//! Namespaces that Berth did not create, and objects in them that it does not manage.

use crate::harness::*;

/// Does what adding the namespace to the chart's `boundNamespaces` would. Tests share one release, so they cannot upgrade it.
pub async fn open_to_berth(namespace: &str) {
    let values = json!({"accountsOnly": true, "boundNamespaces": [namespace]});
    let mut objects = render_chart(&values, &[]).unwrap();
    objects.retain(|object| object["metadata"]["namespace"] == namespace);
    kubectl_create(&objects).await;
}

impl Install {
    /// An organization that is bound to a new namespace of its own name.
    pub async fn bound_tenant(&self, fields: Value) -> Tenant {
        let name = fresh_name("guest");
        kubectl(&["create", "namespace", &name]).await;
        open_to_berth(&name).await;
        let guest = self
            .tenant_from(fields.with("/name", json!(name)).with("/namespace", json!(name)))
            .await;
        // Pods are refused until it exists.
        until(
            async || guest.kubectl(&["get", "serviceaccounts", "--output=name"]).await,
            |all| !all.is_empty(),
        )
        .await;
        guest
    }
}

impl Tenant {
    /// An object of the core API in its namespace, which may also serve as a configuration document.
    pub fn manifest(&self, kind: &str, name: &str, spec: Value) -> Value {
        json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "namespace": self.namespace}, "spec": spec})
    }

    /// A pod that is not Berth's and stays pending, with a container for each of these `resources`.
    pub fn pending_pod(&self, name: &str, resources: &[Value]) -> Value {
        self.manifest(
            "Pod",
            name,
            json!({"schedulerName": "nobody", "containers": containers("main", resources)}),
        )
    }

    pub async fn finish_pod(&self, name: &str) {
        self.kubectl(&[
            "patch",
            "pod",
            name,
            "--subresource=status",
            "--patch",
            r#"{"status": {"phase": "Succeeded"}}"#,
        ])
        .await;
    }
}

pub fn containers(prefix: &str, resources: &[Value]) -> Value {
    let container = |(index, resources)| json!({"name": format!("{prefix}-{index}"), "image": busybox(), "resources": resources});
    resources.iter().enumerate().map(container).collect()
}
