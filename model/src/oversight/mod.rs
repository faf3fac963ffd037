//! What platform admins use to run the install: a view of all workloads, and the rules that act for them.

pub mod budget;
pub mod idle;
pub mod webhook;
pub mod workloads;

use serde::{Serialize, de::DeserializeOwned};

use crate::api::fault::Faults;

/// A set of rules of which the install has exactly one.
pub trait Policy: Serialize + DeserializeOwned {
    const NAME: &str;

    fn check(&self, faults: &mut Faults);
}
