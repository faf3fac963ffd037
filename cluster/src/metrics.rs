//! Reads which replicas are ready, and what containers use, from the resource metrics API.

use std::collections::HashMap;

use berth_model::{
    admission::queueing::Amount,
    observability::metrics::{ContainerUse, MetricName, MetricValue},
    primitives::quantity::{Memory, Quantity},
    workload::proton::Site,
};
use k8s_openapi::api::core::v1::Pod;
use kube::{
    Api, ResourceExt,
    api::{ApiResource, DynamicObject, GroupVersionKind, ListParams},
};

use crate::{Cluster, Dialer, Error, Result, Target, labels, plan::is_terminating, pods};

impl Cluster {
    /// Returns each ready pod's name, and how to reach it.
    pub async fn ready_replicas(&self, site: &Site) -> Result<Vec<(String, Target)>> {
        let pods = self.list::<Pod>(site).await?;
        let ready = pods
            .iter()
            .filter(|pod| !is_terminating(*pod))
            .map(pods::replica)
            .filter(|replica| replica.is_ready());
        Ok(ready
            .filter_map(|replica| {
                Some((
                    replica.name.clone(),
                    self.target(site, &replica.name, replica.address.parse().ok()?),
                ))
            })
            .collect())
    }

    /// The cores that each pod uses.
    pub async fn cpu_usage(&self, site: &Site) -> Result<HashMap<String, f64>> {
        let usage = |pod: &DynamicObject| {
            let containers =
                pod.data["containers"].as_array().filter(|containers| !containers.is_empty())?;
            containers
                .iter()
                .map(|container| cores(container["usage"]["cpu"].as_str()?))
                .sum::<Option<f64>>()
        };
        Ok(self
            .measured(site)
            .await?
            .iter()
            .filter_map(|pod| Some((pod.name_any(), usage(pod)?)))
            .collect())
    }

    /// Gives what each container of the site uses, beside its requests. A cluster without a metrics-server or a DCGM
    /// exporter has no such figures.
    pub async fn container_metrics(
        &self,
        site: &Site,
        dialer: &Dialer,
    ) -> Result<Vec<MetricValue>> {
        let (pods, mut values) = (self.list::<Pod>(site).await?, Vec::new());
        let measured = match self.measured(site).await {
            Err(Error::Refused(_)) => Vec::new(),
            measured => measured?,
        };
        for (measured, pod) in measured.iter().filter_map(|it| {
            Some((it, pods.iter().find(|pod| pod.metadata.name == it.metadata.name)?))
        }) {
            for container in pods::containers(pod) {
                let mut all = measured.data["containers"].as_array().into_iter().flatten();
                let Some(own) = all.find(|it| it["name"] == *container.name) else { continue };
                let requests = container.resources.as_ref().and_then(|it| it.requests.as_ref());
                for (name, resource, parse) in [
                    (MetricName::Cpu, "cpu", nanocores as fn(&str) -> _),
                    (MetricName::Memory, "memory", bytes),
                ] {
                    let Some(used) = own["usage"][resource].as_str().and_then(parse) else {
                        continue;
                    };
                    let request = requests.and_then(|all| parse(&all.get(resource)?.0));
                    values.push(
                        MetricValue { request, ..MetricValue::new(name, used) }
                            .of_container(&pod.name_any(), &container.name),
                    );
                }
            }
        }
        values.extend(self.gpu_metrics(site, &pods, dialer).await);
        Ok(values)
    }

    /// Gives what each container of this install uses.
    pub async fn container_usage(&self) -> Result<Vec<ContainerUse>> {
        let api = Api::<DynamicObject>::all_with(self.client.clone(), &pod_metrics());
        let measured =
            api.list(&ListParams::default().labels(&labels::select_install(self.install))).await?;
        let usage = measured.iter().flat_map(|pod| {
            let workload =
                labels::get(&pod.metadata, labels::WORKLOAD).and_then(|id| id.parse().ok());
            let containers = pod.data["containers"].as_array().into_iter().flatten();
            containers.filter_map(move |it| {
                Some(ContainerUse {
                    workload: workload?,
                    cpu: cores(it["usage"]["cpu"].as_str()?)?,
                    memory_bytes: bytes(it["usage"]["memory"].as_str()?)? as u64,
                })
            })
        });
        Ok(usage.collect())
    }

    async fn measured(&self, site: &Site) -> Result<Vec<DynamicObject>> {
        let api = Api::namespaced_with(self.client.clone(), &site.namespace, &pod_metrics());
        Ok(api
            .list(&ListParams::default().labels(&labels::select_workload(site.workload)))
            .await?
            .items)
    }
}

fn pod_metrics() -> ApiResource {
    ApiResource::from_gvk_with_plural(
        &GroupVersionKind::gvk("metrics.k8s.io", "v1beta1", "PodMetrics"),
        "pods",
    )
}

fn nanocores(quantity: &str) -> Option<f64> {
    cores(quantity).map(|cores| (cores * 1e9).round())
}

fn bytes(quantity: &str) -> Option<f64> {
    Some(Amount::parse(quantity).ok()?.to::<Memory>().bytes() as f64)
}

/// Parses CPU usage into cores. `Cpu` cannot be used, because usage is reported in nanocores.
fn cores(quantity: &str) -> Option<f64> {
    let scaled = [("n", 1e9), ("u", 1e6), ("m", 1e3), ("", 1.0)].into_iter().find_map(
        |(suffix, per_core)| Some(quantity.strip_suffix(suffix)?.parse::<f64>().ok()? / per_core),
    );
    scaled.filter(|cores| cores.is_finite() && *cores >= 0.0)
}

#[cfg(test)]
mod tests {
    #[test]
    fn usage_is_read_in_any_unit() {
        let cases = [
            ("250000000n", Some(0.25)),
            ("500u", Some(0.0005)),
            ("1500m", Some(1.5)),
            ("2", Some(2.0)),
            ("NaN", None),
            ("-1", None),
            ("", None),
        ];
        for (quantity, cores) in cases {
            assert_eq!(super::cores(quantity), cores, "{quantity}");
        }
    }
}
