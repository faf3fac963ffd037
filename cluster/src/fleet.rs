//! The clusters that a process can use. Admins can add and remove them while it runs.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use berth_model::{
    cluster::{ClusterName, Registration},
    primitives::id::InstallId,
};
use futures::{
    StreamExt,
    future::{AbortHandle, abortable},
    stream::FuturesUnordered,
};
use tokio::sync::watch;

use crate::{
    ClientSettings, Cluster, ClusterConnectError, Error, Result, client::root_cause, kubeconfig,
};

/// A client for each cluster. Clones share the same set of clusters.
#[derive(Clone)]
pub struct Fleet {
    default: Cluster,
    settings: Arc<ClientSettings>,
    registered: watch::Sender<BTreeMap<ClusterName, FleetMember>>,
}

#[derive(Clone)]
struct FleetMember {
    registration: Registration,
    cluster: Cluster,
}

impl Fleet {
    /// Creates a fleet with only the default cluster. [`Self::set_members`] adds the others.
    pub async fn connect(
        settings: &ClientSettings,
        install: InstallId,
    ) -> Result<Self, ClusterConnectError> {
        let default = Cluster::connect(settings, install).await?;
        Ok(Self {
            default,
            settings: Arc::new(settings.clone()),
            registered: watch::Sender::default(),
        })
    }

    pub fn install(&self) -> InstallId {
        self.default.install
    }

    pub fn default_cluster(&self) -> &Cluster {
        &self.default
    }

    pub fn get(&self, name: &str) -> Result<Cluster> {
        if name == ClusterName::DEFAULT {
            return Ok(self.default.clone());
        }
        let cluster = self.registered.borrow().get(name).map(|member| member.cluster.clone());
        cluster.ok_or_else(|| {
            Error::Unreachable(format!("this process has no client for the cluster {name} yet"))
        })
    }

    /// Gives the default cluster, and then the others by name.
    pub fn all(&self) -> Vec<Cluster> {
        let registered = self.registered.borrow();
        let registered = registered.values().map(|member| &member.cluster);
        [&self.default].into_iter().chain(registered).cloned().collect()
    }

    /// Creates a client for a cluster without adding it to the fleet. It makes no call.
    pub async fn client_for(&self, registration: &Registration) -> Result<Cluster, String> {
        let config = kubeconfig::read(&registration.kubeconfig).await?;
        let cluster = Cluster::new(
            (registration.name.clone(), registration.dial_mode),
            config,
            &self.settings,
            self.install(),
        );
        cluster.map_err(|error| format!("cannot be used: {}", root_cause(&error)))
    }

    /// Replaces the registered clusters. A cluster whose registration is unchanged keeps its
    /// client.
    pub async fn set_members(&self, registrations: Vec<Registration>) {
        let (known, mut members) = (self.registered.borrow().clone(), BTreeMap::new());
        if known.values().map(|member| &member.registration).eq(&registrations) {
            return;
        }
        for registration in registrations {
            let cluster = match known
                .get(&registration.name)
                .filter(|member| member.registration == registration)
            {
                Some(member) => Ok(member.cluster.clone()),
                None => self.client_for(&registration).await,
            };
            match cluster {
                Ok(cluster) => drop(
                    members
                        .insert(registration.name.clone(), FleetMember { registration, cluster }),
                ),
                Err(cause) => {
                    tracing::error!(cluster = %registration.name, cause, "a stored kubeconfig cannot be used")
                }
            }
        }
        self.registered.send_replace(members);
    }

    /// Runs `task` concurrently for every cluster, and never returns. A task is cancelled when its
    /// cluster is removed, and restarted when its cluster gets a new client.
    pub async fn for_each<F: Future<Output = ()>>(&self, task: impl Fn(Cluster) -> F) {
        let (mut changes, mut running) = (self.registered.subscribe(), FuturesUnordered::new());
        let mut started = HashMap::<ClusterName, (Registration, AbortHandle)>::new();
        running.push(abortable(task(self.default.clone())).0);
        loop {
            let members = changes.borrow_and_update().clone();
            let is_outdated = |name: &ClusterName, (registration, _): &mut (Registration, _)| {
                members.get(name).is_none_or(|member| member.registration != *registration)
            };
            started.extract_if(is_outdated).for_each(|(_, (_, handle))| handle.abort());
            for (name, FleetMember { registration, cluster }) in members {
                started.entry(name).or_insert_with(|| {
                    let (future, handle) = abortable(task(cluster));
                    running.push(future);
                    (registration, handle)
                });
            }
            tokio::select! {
                _ = changes.changed() => {}
                Some(_) = running.next() => {}
            }
        }
    }
}
