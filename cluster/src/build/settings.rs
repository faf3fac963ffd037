//! Where builds run, and where their images go.

use std::collections::BTreeMap;

use berth_model::{
    admission::budget::Requirements,
    artifact::build::{BuildRegistry, RegistryLogin},
    primitives::quantity::Memory,
};
use k8s_openapi::api::core::v1::{SecurityContext, Toleration};

use crate::render::Egress;

#[derive(Clone, Debug)]
pub struct BuilderSettings {
    pub image: Option<String>,
    pub namespace: String,
    pub size: Requirements,
    /// The size of a layer cache, and the most that a build without one may write.
    pub disk: Memory,
    pub cache: CacheStorage,
    /// Its fields replace those of the daemon's own security context.
    pub security_context: SecurityContext,
    pub node_selector: BTreeMap<String, String>,
    pub tolerations: Vec<Toleration>,
    pub runtime_class: Option<String>,
    pub egress: Egress,
}

/// Where layer caches get their volumes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CacheStorage {
    Off,
    DefaultClass,
    Class(String),
}

#[derive(Clone, Debug)]
pub struct RegistrySettings {
    pub location: BuildRegistry,
    /// The registry uses plain HTTP.
    pub is_insecure: bool,
    pub push_login: Option<RegistryLogin>,
    pub pull_login: Option<RegistryLogin>,
    /// The certificates that builds trust besides the public ones, as PEM.
    pub extra_ca: String,
}
