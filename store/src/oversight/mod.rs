//! What platform admins see of every organization's work, and the rules that act on it for them.

mod idle;
mod policies;
mod workloads;
