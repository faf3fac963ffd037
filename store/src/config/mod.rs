//! Stored configuration: documents, bundles, presets and queues.

pub(crate) mod bundles;
pub(crate) mod documents;
pub(crate) mod presets;
mod queue_views;
pub(crate) mod queues;
