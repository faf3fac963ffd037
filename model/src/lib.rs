//! Berth's data types and their validation, grouped by subject.
//!
//! Nothing here performs I/O or reads a clock.

pub mod admission;
pub mod api;
pub mod artifact;
pub mod cluster;
pub mod decode;
pub mod identity;
pub mod observability;
pub mod oversight;
pub mod primitives;
pub mod runtime;
pub mod workload;
