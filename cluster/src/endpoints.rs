//! Which replicas are ready, kept current by a watch.

use std::{
    collections::{BTreeMap, HashMap},
    mem,
    net::IpAddr,
};

use berth_model::proton::Site;
use futures::StreamExt;
use k8s_openapi::api::core::v1::Pod;
use kube::{
    ResourceExt,
    runtime::watcher::{Config, Event},
};
use tokio::sync::watch;

use crate::{Cluster, DialMode, Target, labels, orphans::site_of, plan::is_terminating, pods};

/// Ready pods by site. A site includes its namespace, so no pod can pose as another tenant's.
#[derive(Default)]
struct Ready(HashMap<Site, BTreeMap<String, IpAddr>>);

#[derive(Default)]
struct Index {
    ready: Ready,
    is_live: bool,
}

/// A view of the ready replicas of every proton.
#[derive(Clone)]
pub struct Endpoints(watch::Receiver<Index>);

impl Ready {
    fn update(&mut self, pod: &Pod, exists: bool) {
        let Some(site) = site_of(&pod.metadata) else { return };
        let replica = pods::replica(pod);
        let address = replica
            .address
            .parse()
            .ok()
            .filter(|_| exists && replica.is_ready() && !is_terminating(pod));
        let replicas = self.0.entry(site.clone()).or_default();
        match address {
            Some(address) => replicas.insert(pod.name_any(), address),
            None => replicas.remove(&replica.name),
        };
        if replicas.is_empty() {
            self.0.remove(&site);
        }
    }
}

impl Cluster {
    /// The view, and the future that keeps it current.
    pub fn endpoints(&self) -> (Endpoints, impl Future<Output = ()> + use<>) {
        let (sender, receiver) = watch::channel(Index::default());
        let mut events =
            self.watch::<Pod>(Config::default().labels(&labels::select_install(self.install)));
        let upkeep = async move {
            let mut relisted = Ready::default();
            while let Some(event) = events.next().await {
                match event {
                    Ok(Event::Init) => relisted = Ready::default(),
                    Ok(Event::InitApply(pod)) => relisted.update(&pod, true),
                    Ok(Event::InitDone) => {
                        sender
                            .send_replace(Index { ready: mem::take(&mut relisted), is_live: true });
                    }
                    Ok(Event::Apply(pod)) => {
                        sender.send_modify(|index| index.ready.update(&pod, true))
                    }
                    Ok(Event::Delete(pod)) => {
                        sender.send_modify(|index| index.ready.update(&pod, false))
                    }
                    Err(_) => sender.send_modify(|index| index.is_live = false),
                }
            }
        };
        (Endpoints(receiver), upkeep)
    }
}

impl Index {
    /// The `turn`th way to reach the site, counting round and round.
    fn target(
        &self,
        mode: DialMode,
        site: &Site,
        service: Option<IpAddr>,
        leaving: &[String],
        turn: usize,
    ) -> Option<Target> {
        // While the watch is down, a pod's address may have passed to another tenant. Its name cannot.
        if mode == DialMode::Direct && !self.is_live {
            return service.map(Target::Address);
        }
        let mut staying = self.ready.0.get(site)?.iter().filter(|(pod, _)| !leaving.contains(pod));
        let (pod, address) = staying.nth(turn.checked_rem(staying.clone().count())?)?;
        Some(mode.target(site, pod, *address))
    }
}

impl Endpoints {
    pub fn target(
        &self,
        mode: DialMode,
        site: &Site,
        service: Option<IpAddr>,
        leaving: &[String],
        turn: usize,
    ) -> Option<Target> {
        self.0.borrow().target(mode, site, service, leaving, turn)
    }

    /// Returns once the site has a ready replica.
    pub async fn await_replica(&self, site: &Site) {
        self.0.clone().wait_for(|index| index.ready.0.contains_key(site)).await.ok();
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;
    use crate::render::tests::{install, site};

    fn pod(namespace: &str, number: u8, is_ready: bool) -> Pod {
        from_value(json!({
            "metadata": {"name": format!("pod-{number}"), "namespace": namespace, "labels": labels::of_site(install(), &site())},
            "status": {"podIP": format!("192.0.2.{number}"),
                       "conditions": [{"type": "Ready", "status": if is_ready { "True" } else { "False" }}]},
        }))
        .unwrap()
    }

    fn address(number: u8) -> Option<Target> {
        Some(Target::Address([192, 0, 2, number].into()))
    }

    #[test]
    fn ready_replicas_of_the_sites_own_namespace_take_turns() {
        let mut index = Index { is_live: true, ..Index::default() };
        for pod in [
            pod("tenant", 1, true),
            pod("tenant", 2, false),
            pod("other", 3, true),
            pod("tenant", 4, true),
        ] {
            index.ready.update(&pod, true);
        }
        let targets =
            [0, 1, 2].map(|turn| index.target(DialMode::Direct, &site(), None, &[], turn));
        assert_eq!(targets, [address(1), address(4), address(1)]);
        assert_eq!(index.target(DialMode::Direct, &site(), None, &["pod-1".into()], 0), address(4));
    }

    #[test]
    fn no_pod_address_is_dialled_while_the_watch_is_down() {
        let mut index = Index::default();
        index.ready.update(&pod("tenant", 1, true), true);
        let target = |mode| index.target(mode, &site(), Some([192, 0, 2, 99].into()), &[], 0);
        assert_eq!(target(DialMode::Direct), address(99));
        assert_eq!(
            target(DialMode::PortForward),
            Some(Target::Pod { namespace: "tenant".into(), name: "pod-1".into() })
        );
    }
}
