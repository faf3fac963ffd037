//! Berth's vocabulary: wire types, their validation, quantities, bundles and state machines.
//!
//! Nothing here performs I/O or reads a clock.

pub mod admission;
pub mod artifact;
pub mod bundle;
pub mod decode;
pub mod event;
pub mod fault;
pub mod id;
pub mod identity;
pub mod limits;
pub mod page;
pub mod placement;
pub mod problem;
pub mod proton;
pub mod quantity;
pub mod replica;
pub mod runtime;
pub mod sizing;
pub mod status;
pub mod text;
pub mod workload;
