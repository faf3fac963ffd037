//! Stored configuration: documents, bundles, budgets, presets and queues.

pub(crate) mod budgets;
pub(crate) mod bundles;
pub(crate) mod documents;
pub(crate) mod presets;
mod queue_views;
pub(crate) mod queues;
