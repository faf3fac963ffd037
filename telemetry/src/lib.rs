//! Berth's own metrics and traces. Those of workloads are in the store.

pub mod metrics;
pub mod traces;
