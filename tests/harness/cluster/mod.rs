//! Reading and changing Kubernetes and its registries directly.

mod chart;
mod images;
mod kubectl;
mod maintenance;
mod namespaces;
mod nodes;
mod registered;

pub use self::{
    chart::*, images::*, kubectl::*, maintenance::*, namespaces::*, nodes::*, registered::*,
};
