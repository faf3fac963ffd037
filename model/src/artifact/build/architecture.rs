//! The processor that an image is built for.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize, de::IntoDeserializer};
use utoipa::ToSchema;

use crate::primitives::text::Quoted;

/// A processor architecture, by the name that Kubernetes and image registries use.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Architecture {
    #[default]
    Amd64,
    Arm64,
    Ppc64le,
    Riscv64,
    S390x,
}

impl Architecture {
    /// The label that the kubelet puts on its node.
    pub const NODE_LABEL: &str = "kubernetes.io/arch";

    /// Reads a platform as Docker writes it, such as `linux/arm64/v8`.
    pub fn of_platform(platform: &str) -> Result<Self, String> {
        let lowercase = platform.to_lowercase();
        let name = lowercase.strip_prefix("linux/").unwrap_or(&lowercase).split('/').next();
        match name.unwrap_or_default() {
            "x86_64" | "x86-64" => Ok(Self::Amd64),
            "aarch64" => Ok(Self::Arm64),
            name => name.parse().map_err(|_| {
                format!(
                    "{} is not a platform of Kubernetes nodes, such as linux/amd64",
                    Quoted(platform)
                )
            }),
        }
    }
}

impl FromStr for Architecture {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(name.into_deserializer())
    }
}

impl fmt::Display for Architecture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
