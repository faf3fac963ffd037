//! Finds things by their name or their id.

use berth_model::{
    cluster::volumes::ManagedVolume,
    identity::{ApiKey, MemberApiKey, Organization, User},
    oversight::{webhook::Webhook, workloads::WorkloadOverview},
    primitives::id::WorkloadId,
    workload::{Workload, schedule::Schedule},
};
use itertools::Itertools;
use serde::de::DeserializeOwned;

use crate::{Api, Failure, Result, api::Received, failure::Exit};

pub const ORGANIZATIONS: &str = "admin/organizations";
/// The longest `search` that the server accepts.
const MAX_SEARCH_CHARS: usize = 100;

/// Something that a user may refer to by its name or by its id.
pub trait Named {
    /// What messages call this kind of thing.
    const KIND: &str;

    fn id(&self) -> &str;
    fn name(&self) -> &str;
}

macro_rules! named {
    ($($type:ty: $kind:literal, $name:ident;)*) => {$(
        impl Named for $type {
            const KIND: &str = $kind;

            fn id(&self) -> &str {
                self.id.as_str()
            }

            fn name(&self) -> &str {
                self.$name.as_str()
            }
        }
    )*};
}

named! {
    Workload: "workload", name;
    Schedule: "schedule", name;
    WorkloadOverview: "workload", name;
    Webhook: "webhook", name;
    Organization: "organization", name;
    User: "user", username;
    ApiKey: "key", name;
    MemberApiKey: "key", name;
}

impl Named for ManagedVolume {
    const KIND: &str = "volume";

    fn id(&self) -> &str {
        self.id.as_str()
    }

    fn name(&self) -> &str {
        &self.name
    }
}

pub async fn workload(api: &Api, name: &str) -> Result<Received<Workload>> {
    // A name may look like an id, so an unknown id is also tried as a name.
    if let Ok(id) = name.parse::<WorkloadId>() {
        match api.get(&format!("workloads/{id}")).await {
            Err(failure) if failure.exit == Exit::NotFound => {}
            found => return found,
        }
    }
    workload_named(api, name).await?.ok_or_else(|| not_found::<Workload>(name))
}

pub async fn workload_named(api: &Api, name: &str) -> Result<Option<Received<Workload>>> {
    only_match(api.list("workloads", &[("search", &search_for(name))]).await?, name)
}

pub fn search_for(name: &str) -> String {
    name.chars().take(MAX_SEARCH_CHARS).collect()
}

pub async fn organization(api: &Api, name: &str) -> Result<Organization> {
    find(api, ORGANIZATIONS, name).await
}

/// Finds the one item of the list at `path` that has this name or id.
pub async fn find<T: Named + DeserializeOwned>(api: &Api, path: &str, name: &str) -> Result<T> {
    let found = only_match::<T>(api.list(path, &[]).await?, name)?;
    found.map(|item| item.value).ok_or_else(|| not_found::<T>(name))
}

pub fn path_of(workload: &Workload) -> String {
    format!("workloads/{}", workload.id)
}

/// Fails if several items have this name.
pub fn only_match<T: Named>(mut all: Vec<Received<T>>, name: &str) -> Result<Option<Received<T>>> {
    all.retain(|item| item.name() == name || item.id() == name);
    if all.len() > 1 {
        let (count, kind, ids) = (all.len(), T::KIND, all.iter().map(|item| item.id()).join(", "));
        return Err(Exit::Refused.because(format_args!(
            "{count} {kind}s are named {name:?}. Use one of their ids: {ids}."
        )));
    }
    Ok(all.pop())
}

pub fn not_found<T: Named>(name: &str) -> Failure {
    Exit::NotFound.because(format_args!("There is no {} {name:?}.", T::KIND))
}
