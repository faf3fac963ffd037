//! What a workload's containers use, now and over the last day.

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::primitives::id::WorkloadId;

/// How long samples are kept. A longer history is a job for Prometheus.
pub const SAMPLE_LIFETIME: TimeDelta = TimeDelta::days(1);

/// What all of a workload's containers used at one moment. A figure is null if nothing measured it.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ResourceSample {
    /// The start of the minute in which it was taken.
    pub time: DateTime<Utc>,
    /// The CPU, in cores.
    pub cpu: Option<f64>,
    pub memory_bytes: Option<f64>,
    /// The mean utilization of the GPUs.
    pub gpu_percent: Option<f64>,
}

/// A workload's samples, oldest first.
#[derive(Debug, Serialize, ToSchema)]
pub struct ResourceHistory {
    pub data: Vec<ResourceSample>,
}

/// What one container uses now.
#[derive(Clone, Copy, Debug)]
pub struct ContainerUse {
    pub workload: WorkloadId,
    pub cpu: f64,
    pub memory_bytes: u64,
}

/// The utilization of each GPU of one pod, in percent.
#[derive(Clone, Debug)]
pub struct PodGpuUse {
    pub workload: WorkloadId,
    pub percents: Vec<f64>,
}

/// One measurement of a container, or a job's peak memory.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct MetricValue {
    pub otel_name: MetricName,
    pub display_name: String,
    pub unit: MetricUnit,
    pub current_value: f64,
    /// What the container has requested, in the same unit.
    pub request: Option<f64>,
    pub replica: Option<String>,
    pub container: Option<String>,
}

/// What was measured. A container has the GPU figures once for each of its GPUs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub enum MetricName {
    #[serde(rename = "container.cpu.usage")]
    Cpu,
    #[serde(rename = "container.memory.working_set")]
    Memory,
    #[serde(rename = "container.memory.peak")]
    PeakMemory,
    #[serde(rename = "hw.gpu.utilization")]
    Gpu,
    #[serde(rename = "hw.gpu.memory.usage")]
    GpuMemory,
}

/// The unit of a measurement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum MetricUnit {
    Nanocores,
    Bytes,
    Percentage,
}

impl MetricValue {
    pub fn new(name: MetricName, value: f64) -> Self {
        let (display_name, unit) = match name {
            MetricName::Cpu => ("CPU", MetricUnit::Nanocores),
            MetricName::Memory => ("Memory", MetricUnit::Bytes),
            MetricName::PeakMemory => ("Peak memory", MetricUnit::Bytes),
            MetricName::Gpu => ("GPU", MetricUnit::Percentage),
            MetricName::GpuMemory => ("GPU memory", MetricUnit::Bytes),
        };
        let display_name = display_name.into();
        Self {
            otel_name: name,
            display_name,
            unit,
            current_value: value,
            request: None,
            replica: None,
            container: None,
        }
    }

    pub fn of_container(self, pod: &str, container: &str) -> Self {
        Self { replica: Some(pod.into()), container: Some(container.into()), ..self }
    }
}
