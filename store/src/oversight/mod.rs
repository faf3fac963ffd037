//! What platform admins see of every organization's work, and the rules that act on it for them.

mod budgets;
pub(crate) mod deliveries;
mod idle;
mod policies;
mod spending;
mod webhooks;
mod workloads;
