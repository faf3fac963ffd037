//! How the scripts of a build's pod say why they ended.

use k8s_openapi::api::core::v1::EnvVar;

use crate::render::container::plain;

/// An exit code of one of the pod's containers. A Dockerfile's steps cannot cause these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuildExit {
    FetchFailed = 70,
    BuildFailed,
    PushFailed,
    /// An earlier build made the same image.
    Reusable,
    NoUserNamespace,
    CannotMount,
}

impl BuildExit {
    /// Each code with the variable in which the scripts get it.
    const ALL: [(Self, &str); 6] = [
        (Self::FetchFailed, "FETCH_FAILED"),
        (Self::BuildFailed, "BUILD_FAILED"),
        (Self::PushFailed, "PUSH_FAILED"),
        (Self::Reusable, "REUSABLE"),
        (Self::NoUserNamespace, "NO_USER_NAMESPACE"),
        (Self::CannotMount, "CANNOT_MOUNT"),
    ];

    pub fn of_code(code: i32) -> Option<Self> {
        Self::ALL.into_iter().map(|(exit, _)| exit).find(|exit| *exit as i32 == code)
    }

    pub(super) fn variables() -> impl Iterator<Item = EnvVar> {
        Self::ALL.into_iter().map(|(exit, name)| plain(name, &(exit as i32).to_string()))
    }
}
