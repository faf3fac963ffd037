//! Reads the use of GPUs from the DCGM exporters on the nodes.

use std::time::Duration;

use berth_model::{
    observability::metrics::{MetricName, MetricValue, PodGpuUse},
    workload::proton::Site,
};
use futures::{StreamExt, future::join_all, stream};
use http::Request;
use http_body_util::{BodyExt, Limited};
use itertools::Itertools;
use k8s_openapi::api::core::v1::Pod;
use kube::{Api, ResourceExt, api::ListParams};
use tokio::time::timeout;

use crate::{Cluster, Dialer, ProxyBody, Target, labels, pods};

/// The labels that the GPU Operator and the exporter's own chart give its pods.
const EXPORTERS: [&str; 2] = ["app=nvidia-dcgm-exporter", "app.kubernetes.io/name=dcgm-exporter"];
const PORT: u16 = 9400;
const TIMEOUT: Duration = Duration::from_secs(3);
const SCRAPES_AT_ONCE: usize = 32;
const MAX_PAGE_BYTES: usize = 1 << 20;
/// The exporter gives memory in mebibytes.
const SERIES: [(&str, MetricName, f64); 2] = [
    ("DCGM_FI_DEV_GPU_UTIL", MetricName::Gpu, 1.0),
    ("DCGM_FI_DEV_FB_USED", MetricName::GpuMemory, 1_048_576.0),
];

fn has_gpus(pod: &&Pod) -> bool {
    let limits = pods::containers(pod).filter_map(|it| it.resources.as_ref()?.limits.as_ref());
    limits
        .flatten()
        .any(|(resource, amount)| resource.starts_with("nvidia.com/") && amount.0 != "0")
}

impl Cluster {
    pub(crate) async fn gpu_metrics(
        &self,
        site: &Site,
        pods: &[Pod],
        dialer: &Dialer,
    ) -> Vec<MetricValue> {
        let nodes =
            pods.iter().filter(has_gpus).filter_map(|pod| pod.spec.as_ref()?.node_name.as_ref());
        let pages =
            join_all(nodes.unique().map(|node| self.exporter_pages(Some(node), dialer))).await;
        let names = pods.iter().map(Pod::name_any).collect_vec();
        pages.iter().flatten().flat_map(|page| read(page, &site.namespace, &names)).collect()
    }

    /// Gives the utilization of the GPUs of each of this install's pods that an exporter reports.
    pub async fn gpu_usage(&self, dialer: &Dialer) -> Vec<PodGpuUse> {
        let pages = self.exporter_pages(None, dialer).await;
        let series = pages.iter().flat_map(|page| page.lines()).filter_map(Series::parse);
        let utilization = series.filter(|series| series.name == MetricName::Gpu);
        let mut by_pod = utilization.map(|it| ((it.namespace, it.pod), it.value)).into_group_map();
        if by_pod.is_empty() {
            return Vec::new();
        }
        let pods = self.cache.all_metadata::<Pod>().await.unwrap_or_default();
        let usage = pods.iter().filter_map(|pod| {
            Some(PodGpuUse {
                workload: labels::get(pod, labels::WORKLOAD)?.parse().ok()?,
                percents: by_pod.remove(&(pod.namespace.as_deref()?, pod.name.as_deref()?))?,
            })
        });
        usage.collect()
    }

    /// Reads the exporters on one node, or on all of them. One that does not answer in time is left out.
    async fn exporter_pages(&self, node: Option<&String>, dialer: &Dialer) -> Vec<String> {
        let mut exporters = Vec::new();
        for labels in EXPORTERS {
            let params = ListParams {
                field_selector: node.map(|node| format!("spec.nodeName={node}")),
                ..ListParams::default().labels(labels)
            };
            let listed = timeout(TIMEOUT, Api::<Pod>::all(self.client.clone()).list(&params)).await;
            exporters.extend(listed.into_iter().flatten().flatten());
        }
        let scrapes = exporters
            .iter()
            .unique_by(|pod| pod.uid())
            .map(|pod| timeout(TIMEOUT, self.scrape(pod, dialer)));
        let pages: Vec<_> =
            stream::iter(scrapes.collect_vec()).buffer_unordered(SCRAPES_AT_ONCE).collect().await;
        pages.into_iter().flatten().flatten().collect()
    }

    async fn scrape(&self, exporter: &Pod, dialer: &Dialer) -> Option<String> {
        let address = pods::replica(exporter).address.parse().ok()?;
        let target = Target::in_namespace(
            self.dial_mode,
            (self.name(), &exporter.namespace()?),
            &exporter.name_any(),
            address,
        );
        let request = Request::get("/metrics").body(ProxyBody::default()).ok()?;
        let body = dialer.send(&target, PORT, request).await.ok()?.into_body();
        String::from_utf8(
            Limited::new(body, MAX_PAGE_BYTES).collect().await.ok()?.to_bytes().into(),
        )
        .ok()
    }
}

/// One figure of one GPU that a pod holds.
struct Series<'a> {
    name: MetricName,
    value: f64,
    namespace: &'a str,
    pod: &'a str,
    container: &'a str,
}

impl<'a> Series<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (series, rest) = line.split_once('{')?;
        let (_, name, factor) = SERIES.into_iter().find(|(known, ..)| *known == series)?;
        let (labels, value) = rest.rsplit_once('}')?;
        let label = |key| {
            labels
                .split(',')
                .find_map(|pair| pair.strip_prefix(key)?.strip_prefix("=\"")?.strip_suffix('"'))
        };
        let value =
            value.split_whitespace().next()?.parse::<f64>().ok().filter(|it| it.is_finite())?;
        Some(Self {
            name,
            value: value * factor,
            namespace: label("namespace")?,
            pod: label("pod")?,
            container: label("container")?,
        })
    }
}

/// The page has the GPUs of every tenant on the node, so only the series of these pods count.
fn read(page: &str, namespace: &str, pods: &[String]) -> Vec<MetricValue> {
    let series = page.lines().filter_map(Series::parse);
    let own = series.filter(|it| it.namespace == namespace && pods.iter().any(|own| own == it.pod));
    own.map(|it| MetricValue::new(it.name, it.value).of_container(it.pod, it.container)).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_gpus_of_the_sites_own_pods_are_read() {
        let page = r#"# HELP DCGM_FI_DEV_GPU_UTIL GPU utilization (in %).
DCGM_FI_DEV_GPU_UTIL{gpu="0",modelName="NVIDIA L4",container="main",namespace="team",pod="a"} 57
DCGM_FI_DEV_GPU_UTIL{gpu="1",container="main",namespace="other",pod="a"} 99
DCGM_FI_DEV_GPU_UTIL{gpu="2",container="main",namespace="team",pod="b"} 98
DCGM_FI_DEV_GPU_TEMP{gpu="0",container="main",namespace="team",pod="a"} 60
DCGM_FI_DEV_FB_USED{gpu="0",container="main",namespace="team",pod="a"} 2"#;
        let values = super::read(page, "team", &["a".into()]);
        assert_eq!(Vec::from_iter(values.iter().map(|it| it.current_value)), [57.0, 2_097_152.0]);
    }
}
