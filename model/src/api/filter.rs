//! Filtering and sorting of lists.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    api::fault::{Faults, Path},
    artifact::{ArtifactStatus, ArtifactType},
    primitives::id::{ArtifactId, RepositoryId, WorkloadId},
    workload::{
        Importance,
        status::{StatusFilter, WorkloadStatus},
    },
};

const MAX_SEARCH_CHARS: usize = 100;

/// The query parameters of a list, other than paging.
pub trait Filter {
    const DEFAULT_LIMIT: u32 = 10;
    const MAX_LIMIT: u32 = 100;
    /// Whether a `limit` above the maximum is lowered to it, instead of being refused.
    const CLAMPS_LIMIT: bool = false;

    fn check(&self, _faults: &mut Faults) {}
}

/// The filter of a list that supports only paging.
#[derive(Deserialize)]
pub struct Unfiltered {}

impl Filter for Unfiltered {}

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct TaskFilter {
    pub status: Vec<WorkloadStatus>,
}

impl Filter for TaskFilter {}

/// The sort order. A leading `-` means descending, and the default is newest first. Only workloads
/// can be sorted by importance, and repositories cannot be sorted by status.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum SortOrder {
    Name,
    CreatedAt,
    UpdatedAt,
    Status,
    Importance,
    #[serde(rename = "-name")]
    NameDescending,
    #[default]
    #[serde(rename = "-createdAt")]
    CreatedAtDescending,
    #[serde(rename = "-updatedAt")]
    UpdatedAtDescending,
    #[serde(rename = "-status")]
    StatusDescending,
    #[serde(rename = "-importance")]
    ImportanceDescending,
}

/// Formats the order as the API spells it.
impl fmt::Display for SortOrder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Reads a search. One that was pasted often has a space at one end.
pub(crate) fn trimmed<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<String>, D::Error> {
    Ok(Some(String::deserialize(deserializer)?.trim().into()))
}

pub(crate) fn check_search(search: Option<&str>, faults: &mut Faults) {
    let length = search.map_or(0, |search| search.chars().count());
    if length > MAX_SEARCH_CHARS {
        let message = format!("has {length} characters; the limit is {MAX_SEARCH_CHARS}");
        faults.invalid(Path::of("search"), message);
    }
}

/// Defines a filter with the common fields. This is a macro because `#[serde(flatten)]` would hide
/// unknown parameters and the path of an invalid one.
macro_rules! entity_filter {
    ($name:ident of $id:ident, not ordered by [$($lacked:ident),*] { $($own:tt)* }) => {
        /// An item is listed if it matches every filter. A repeated filter matches any of its
        /// values.
        #[derive(Debug, Default, PartialEq, Deserialize, IntoParams)]
        #[serde(rename_all = "camelCase", default)]
        #[into_params(parameter_in = Query)]
        pub struct $name {
            /// Matches part of the name or description, ignoring case and surrounding spaces, or the whole id.
            #[param(max_length = 100)]
            #[serde(deserialize_with = "trimmed")]
            pub search: Option<String>,
            /// The creator's id or username.
            pub created_by: Option<String>,
            pub ids: Vec<$id>,
            /// Matches items that have a tag with one of these names, and with one of `tagValues`
            /// if those are given.
            pub tag_keys: Vec<String>,
            /// Matches items that have a tag with one of these values.
            pub tag_values: Vec<String>,
            pub order_by: SortOrder,
            $($own)*
        }

        impl Filter for $name {
            // The vendor's CLI asks for 500.
            const CLAMPS_LIMIT: bool = true;

            fn check(&self, faults: &mut Faults) {
                check_search(self.search.as_deref(), faults);
                let lacked: &[SortOrder] = &[$(SortOrder::$lacked),*];
                if lacked.contains(&self.order_by) {
                    faults.invalid(Path::of("orderBy"), "names a field that these items do not have");
                }
            }
        }
    };
}

entity_filter! {
    WorkloadFilter of WorkloadId, not ordered by [] {
        pub status: Vec<StatusFilter>,
        pub artifact_status: Vec<ArtifactStatus>,
        pub importance: Vec<Importance>,
        /// The queue that a workload is in, or else the one that it names.
        pub queue: Option<String>,
        /// The id or username of a user who has been made an owner of the workload.
        pub owner: Option<String>,
        /// Whether to list only the running services whose diagnosis reports a high rate of server errors.
        pub failing_requests: bool,
        pub artifact_id: Option<ArtifactId>,
        pub repository_id: Option<RepositoryId>,
        /// The cluster in which a workload holds quota, as its `admission.cluster` shows.
        pub enclave: Option<String>,
        /// Whether to include each workload's `requestStats` and `lastResponse`.
        pub service_stats: bool,
    }
}

entity_filter! {
    ArtifactFilter of ArtifactId, not ordered by [Importance, ImportanceDescending] {
        #[serde(rename = "type")]
        pub kind: Vec<ArtifactType>,
        pub status: Vec<ArtifactStatus>,
        pub repository_id: Option<RepositoryId>,
    }
}

entity_filter! {
    RepositoryFilter of RepositoryId, not ordered by [Importance, ImportanceDescending, Status, StatusDescending] {
        #[serde(rename = "type")]
        pub kind: Vec<ArtifactType>,
    }
}
