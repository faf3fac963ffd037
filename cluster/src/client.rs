//! Kubernetes clients, and their errors.

use std::{num::NonZeroU32, path::PathBuf};

use berth_model::{
    cluster::{ClusterName, DialMode},
    primitives::id::InstallId,
};
use kube::{
    Config,
    config::{InClusterError, KubeConfigOptions, Kubeconfig, KubeconfigError},
};

use crate::{Cluster, credential, throttle};

#[derive(Clone, Debug)]
pub struct ClientSettings {
    /// If `None`, the pod's own service account is used. `KUBECONFIG` and `~/.kube` are never read.
    pub kubeconfig: Option<PathBuf>,
    pub dial_mode: DialMode,
    pub qps: NonZeroU32,
    pub burst: NonZeroU32,
}

#[derive(Debug, thiserror::Error)]
pub enum ClusterConnectError {
    #[error(transparent)]
    Kubeconfig(#[from] KubeconfigError),
    #[error("it is not set, and this process is not running in a pod")]
    NotInCluster(#[from] InClusterError),
    #[error(transparent)]
    Client(#[from] kube::Error),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The object was changed, created or deleted since it was read. The caller should read it
    /// again.
    #[error("the object changed after it was read")]
    Stale,
    #[error("Kubernetes refused: {0}")]
    Refused(String),
    #[error("Kubernetes did not answer: {0}")]
    Unreachable(String),
    #[error("a stored template or policy cannot be read: {0}")]
    Template(#[from] serde_json::Error),
}

impl From<kube::Error> for Error {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) if status.code == 409 => Self::Stale,
            // The API server or a proxy in front of it is overloaded, which says nothing about the request.
            kube::Error::Api(status) if matches!(status.code, 429 | 502..=504) => {
                Self::Unreachable(status.message)
            }
            kube::Error::Api(status) => Self::Refused(status.message),
            other => Self::Unreachable(root_cause(&other)),
        }
    }
}

pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}

/// Treats a 404 as success, for a delete or patch of an object that is already gone.
pub(crate) fn ignore_not_found<T>(result: kube::Result<T>) -> Result<()> {
    match result {
        Err(kube::Error::Api(status)) if status.code == 404 => Ok(()),
        other => Ok(other.map(drop)?),
    }
}

/// Gives `None` for a 403.
pub(crate) fn unless_forbidden<T>(result: kube::Result<T>) -> Result<Option<T>> {
    match result {
        Err(kube::Error::Api(status)) if status.code == 403 => Ok(None),
        other => Ok(Some(other?)),
    }
}

impl Cluster {
    /// Creates a client for the default cluster. It makes no call, so it succeeds even while the
    /// cluster is down.
    pub(crate) async fn connect(
        settings: &ClientSettings,
        install: InstallId,
    ) -> Result<Self, ClusterConnectError> {
        let config = match &settings.kubeconfig {
            Some(path) => {
                Config::from_custom_kubeconfig(
                    Kubeconfig::read_from(path)?,
                    &KubeConfigOptions::default(),
                )
                .await?
            }
            None => Config::incluster()?,
        };
        Ok(Self::new((ClusterName::default(), settings.dial_mode), config, settings, install)?)
    }

    pub(crate) fn new(
        (name, dial_mode): (ClusterName, DialMode),
        config: Config,
        settings: &ClientSettings,
        install: InstallId,
    ) -> kube::Result<Self> {
        let credential_expires_at = credential::expiry(&config.auth_info);
        let client = throttle::client(config.clone(), settings)?;
        let dial_client = throttle::client(config.clone(), settings)?;
        let log_client = throttle::client(config, settings)?;
        let (cache, foreign_cache, secrets, warnings, release) = Default::default();
        Ok(Self {
            name,
            dial_mode,
            client,
            dial_client,
            log_client,
            install,
            cache,
            foreign_cache,
            secrets,
            warnings,
            release,
            credential_expires_at,
        })
    }
}
