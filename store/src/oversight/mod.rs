//! What platform admins see of every organization's work, and the rules that act on it for them.

pub(crate) mod deliveries;
mod idle;
mod policies;
mod webhooks;
mod workloads;
