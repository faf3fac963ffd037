//! Building an image from uploaded source.

mod architecture;
mod arguments;
mod config;
mod dockerfile;
mod environment;
mod generated;
mod image;
mod instructions;
mod options;
mod recipe;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::{
    architecture::*,
    config::*,
    dockerfile::{BaseImage, BuildPlan},
    environment::*,
    image::*,
    options::*,
    recipe::*,
};
use crate::{
    artifact::source::VersionRef,
    identity::UserSummary,
    primitives::id::{ArtifactId, BuildId},
};

/// The state of a build. A `PENDING` build has not started, and a `BUILT` one is not yet pushed.
/// `COMPLETED`, `FAILED` and `CANCELLED` are final.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[sqlx(type_name = "build_status", rename_all = "snake_case")]
pub enum BuildStatus {
    Pending,
    InProgress,
    Built,
    Completed,
    Failed,
    Cancelled,
}

impl BuildStatus {
    pub fn is_final(self) -> bool {
        matches!(self, Self::Completed | Self::Failed | Self::Cancelled)
    }
}

/// One attempt to make a draft's image from its source.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Build {
    pub id: BuildId,
    pub name: String,
    pub artifact_id: ArtifactId,
    pub status: BuildStatus,
    /// What the build is doing or waiting for, or how it ended.
    pub message: String,
    /// The step that failed, and the end of its output.
    pub failure_reason: Option<String>,
    /// The source version that was built. Null if that version has been removed.
    pub source: Option<VersionRef>,
    /// The built image, named by its digest.
    pub image_uri: Option<String>,
    /// Whether the artifact was updated to use the image.
    pub image_applied: bool,
    /// Whether the image was reused from an earlier build of the same source and base images.
    pub image_reused: bool,
    pub creator: Option<UserSummary>,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
    pub started_at: Option<DateTime<Utc>>,
    pub ended_at: Option<DateTime<Utc>>,
}

/// An artifact's newest build.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct BuildSummary {
    pub artifact_image_build_id: BuildId,
    pub status: BuildStatus,
    pub created_at: DateTime<Utc>,
}

/// The builds that were started.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct StartedBuilds {
    /// Always has one id, because only the primary container is built.
    pub build_ids: Vec<BuildId>,
}

#[cfg(test)]
mod tests;
