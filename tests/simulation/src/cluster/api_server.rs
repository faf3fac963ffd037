//! Reads, and writes with the preconditions that a real API server enforces.

use std::net::Ipv4Addr;

use berth_cluster::{
    LiveObjects,
    plan::{Plan, Write},
};
use berth_model::{primitives::id::OrganizationId, workload::proton::Site};
use k8s_openapi::api::core::v1 as core;
use kube::Resource;

use super::{Cluster, Objects, Remover, pod::node_name};
use crate::agenda::Agenda;

impl Cluster {
    pub fn read(&self, site: &Site) -> LiveObjects {
        let mut live = LiveObjects::default();
        if let Some(objects) = self.sites.get(&site.deployment) {
            live.deployment = objects.deployment.as_deref().cloned();
            live.job = objects.job.as_deref().cloned();
            live.service = objects.service.as_deref().cloned();
            live.policy = objects.policy.as_deref().cloned();
            let pods = objects.pods.iter();
            live.pods = pods
                .map(|pod| pod.render(&site.deployment, !pod.is_on_any(&self.lost_nodes)))
                .collect();
            live.lost_nodes = self.lost_nodes.keys().copied().map(node_name).collect();
        }
        live
    }

    /// Only a plan that creates objects needs an `owner`. A write that conflicts is dropped, and Berth
    /// finds that out when it reads again.
    pub fn execute(
        &mut self,
        site: &Site,
        owner: Option<OrganizationId>,
        plan: Plan,
        checks_versions: bool,
        agenda: &mut Agenda,
    ) {
        if let Some(owner) = owner.filter(|_| plan.creates()) {
            let new = || Objects::new(site.clone(), owner);
            self.sites.entry(site.deployment.clone()).or_insert_with(new);
        }
        let Some(objects) = self.sites.get_mut(&site.deployment) else { return };
        let first_version = self.counter;
        let mut writer = Writer { counter: &mut self.counter, checks_versions };
        writer.write(&mut objects.policy, plan.policy, |_, _| {});
        writer.write(&mut objects.service, plan.service, |_, _| {});
        writer.write(&mut objects.deployment, plan.deployment, |old, new| new.status = old.status);
        writer.write(&mut objects.job, plan.job, |old, new| new.status = old.status);
        for pod in &mut objects.pods {
            let is_as_read =
                |read: &core::Pod| read.metadata.resource_version == Some(pod.version());
            if plan
                .ended
                .iter()
                .any(|write| matches!(write, Write::Delete(read) if is_as_read(read)))
            {
                // Its Deployment replaces it at once, as after an eviction.
                pod.delete(Remover::Cluster, &site.deployment, agenda);
                self.counter += 1;
            } else if let Some(release) =
                plan.releases.iter().find(|release| is_as_read(&release.pod))
            {
                pod.release(release);
                self.counter += 1;
            }
        }
        if let Some(spec) = objects.service.as_mut().and_then(|service| service.spec.as_mut()) {
            spec.cluster_ip.get_or_insert_with(|| Ipv4Addr::from(self.counter).to_string());
        }
        if self.counter != first_version {
            self.announce(&site.deployment, agenda);
        }
    }

    /// Sets the deletion cost that makes the controller remove these pods first.
    pub fn mark_surplus(&mut self, site: &Site, leaving: &[String]) {
        let pods = self.sites.get_mut(&site.deployment).into_iter().flat_map(|it| &mut it.pods);
        for pod in pods.filter(|pod| pod.deletion.is_none()) {
            pod.is_surplus = leaving.contains(&pod.name(&site.deployment));
        }
    }

    /// Deletes the terminating pods that `live` shows without waiting for their nodes, and their Job.
    pub fn abandon_pods(&mut self, site: &Site, live: &LiveObjects, agenda: &mut Agenda) {
        let Some(objects) = self.sites.get_mut(&site.deployment) else { return };
        let terminating = live.pods.iter().filter(|pod| pod.metadata.deletion_timestamp.is_some());
        for name in terminating.flat_map(|pod| &pod.metadata.name) {
            objects.pods.retain(|pod| pod.name(&site.deployment) != *name);
        }
        let seen = live.job.as_ref().map(|job| &job.metadata.uid);
        objects.job.take_if(|job| Some(&job.metadata.uid) == seen);
        self.announce(&site.deployment, agenda);
    }
}

struct Writer<'a> {
    counter: &'a mut u32,
    checks_versions: bool,
}

impl Writer<'_> {
    /// `keep_status` carries over what a replacement cannot change.
    fn write<K: Resource>(
        &mut self,
        stored: &mut Option<Box<K>>,
        write: Option<Write<K>>,
        keep_status: fn(K, &mut K),
    ) {
        let is_as_read = |stored: &K, read: &K| {
            let (stored, read) = (stored.meta(), read.meta());
            stored.uid == read.uid
                && (stored.resource_version == read.resource_version || !self.checks_versions)
        };
        let version = Some((*self.counter + 1).to_string());
        match (write, stored.take()) {
            (Some(Write::Create(mut new)), None) => {
                let metadata = new.meta_mut();
                (metadata.uid, metadata.resource_version) = (version.clone(), version);
                metadata.generation = Some(1);
                *stored = Some(new.into());
            }
            (Some(Write::Replace(mut new)), Some(old)) if is_as_read(&old, &new) => {
                new.meta_mut().resource_version = version;
                new.meta_mut().generation = old.meta().generation.map(|number| number + 1);
                keep_status(*old, &mut new);
                *stored = Some(new.into());
            }
            (Some(Write::Delete(read)), Some(old)) if is_as_read(&old, &read) => {}
            (_, unchanged) => return *stored = unchanged,
        }
        *self.counter += 1;
    }
}
