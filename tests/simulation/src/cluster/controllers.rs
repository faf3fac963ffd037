//! Kubernetes' controllers for Deployments and Jobs, and its garbage collector.

use std::{cmp::Reverse, collections::BTreeMap};

use itertools::Itertools;
use k8s_openapi::api::{
    apps::v1::DeploymentStatus,
    batch::v1::{JobCondition, JobStatus},
    core::v1::PodSpec,
};

use super::{BROKEN_IMAGE, Cluster, Objects, Pod, PodPhase, Remover, nodes::NODES, pod::timestamp};
use crate::agenda::{Agenda, Time};

/// One turn of the controllers on one Deployment or Job.
struct Controllers<'a> {
    objects: &'a mut Objects,
    lost_nodes: &'a BTreeMap<usize, Time>,
    are_nodes_limited: bool,
    /// Every change takes a number from it.
    counter: &'a mut u32,
    agenda: &'a mut Agenda,
}

impl Cluster {
    pub(super) fn run_controllers(&mut self, name: &str, agenda: &mut Agenda) {
        let Some(objects) = self.sites.get_mut(name) else { return };
        let first_version = self.counter;
        let mut controllers = Controllers {
            objects,
            lost_nodes: &self.lost_nodes,
            are_nodes_limited: self.are_nodes_limited,
            counter: &mut self.counter,
            agenda,
        };
        controllers.collect_garbage();
        controllers.sync_deployment();
        controllers.sync_job();
        if self.counter != first_version {
            self.announce(name, agenda);
        }
    }
}

impl Controllers<'_> {
    fn collect_garbage(&mut self) {
        let owner = self.owner();
        let count = self.objects.pods.len();
        self.objects.pods.retain(|pod| pod.holds_node() || Some(&pod.owner) == owner.as_ref());
        *self.counter += (count - self.objects.pods.len()) as u32;
        self.delete_pods(|pod| Some(&pod.owner) != owner.as_ref());
    }

    fn sync_deployment(&mut self) {
        let Some(deployment) = &self.objects.deployment else { return };
        let template = deployment.spec.as_ref().and_then(|spec| spec.template.spec.as_ref());
        let mut containers = template.into_iter().flat_map(|spec| &spec.containers);
        let is_broken = containers.any(|it| it.image.as_deref() == Some(BROKEN_IMAGE));
        let wanted = self.objects.requested_pods() as usize;

        let active = self.objects.pods.iter().filter(|pod| pod.is_active());
        let best_first = active.sorted_by_key(|pod| {
            let is_ready = pod.phase == PodPhase::Running && !pod.is_on_any(self.lost_nodes);
            (pod.node.is_none(), Reverse(is_ready), pod.is_surplus, pod.number)
        });
        let best_first = best_first.map(|pod| pod.number).collect_vec();
        self.delete_pods(|pod| best_first.iter().skip(wanted).contains(&pod.number));
        (best_first.len()..wanted).for_each(|_| self.create_pod(None, is_broken));

        let Some(deployment) = &mut self.objects.deployment else { return };
        let status = Some(DeploymentStatus {
            observed_generation: deployment.metadata.generation,
            replicas: Some(wanted as i32),
            updated_replicas: Some(wanted as i32),
            ..Default::default()
        });
        if deployment.status != status {
            *self.counter += 1;
            deployment.status = status;
            deployment.metadata.resource_version = Some(self.counter.to_string());
        }
    }

    /// Berth's Jobs have a `backoffLimit` of 0, and a deleted pod counts as a failed one.
    fn sync_job(&mut self) {
        let Some(job) = &self.objects.job else { return };
        let mut status = job.status.clone().unwrap_or_default();
        let (owner, wanted) = (self.owner(), self.objects.requested_pods());
        let pods = self.objects.pods.iter().filter(|pod| Some(&pod.owner) == owner.as_ref());
        // The pods that a suspension has ended count for nothing.
        let pods = pods.filter(|pod| pod.deletion.is_none_or(|it| it.by == Remover::Cluster));
        let exit_code = |pod: &Pod| match pod.phase {
            PodPhase::Exited { code, .. } => Some(code),
            PodPhase::Starting | PodPhase::Running => None,
        };
        let has_failed = pods.clone().any(|pod| pod.deletion.is_some() || exit_code(pod) > Some(0));
        let successes = pods.clone().filter(|pod| exit_code(pod) == Some(0)).count();
        let ranks = pods.filter_map(|pod| pod.rank).collect_vec();

        if status.conditions.is_some() {
            return;
        } else if wanted == 0 {
            self.delete_pods(Pod::holds_node);
        } else if has_failed {
            self.end_job(&mut status, "FailureTarget");
            self.delete_pods(Pod::holds_node);
        } else if successes == wanted as usize {
            self.end_job(&mut status, "Complete");
        } else {
            status.start_time.get_or_insert(timestamp(self.agenda.now));
            let missing = (0..wanted).filter(|rank| !ranks.contains(rank));
            missing.for_each(|rank| self.create_pod(Some(rank), false));
        }
        if let Some(job) =
            self.objects.job.as_mut().filter(|it| it.status.as_ref() != Some(&status))
        {
            *self.counter += 1;
            job.status = Some(status);
            job.metadata.resource_version = Some(self.counter.to_string());
        }
    }

    fn end_job(&self, status: &mut JobStatus, condition: &str) {
        status.conditions = Some(vec![JobCondition {
            type_: condition.into(),
            status: "True".into(),
            last_transition_time: Some(timestamp(self.agenda.now)),
            ..Default::default()
        }]);
    }

    fn owner(&self) -> Option<String> {
        let Objects { deployment, job, .. } = &*self.objects;
        let of_deployment = deployment.as_ref().map(|it| &it.metadata);
        of_deployment.or(job.as_ref().map(|it| &it.metadata))?.uid.clone()
    }

    fn create_pod(&mut self, rank: Option<u32>, is_broken: bool) {
        *self.counter += 1;
        let nodes = (0..NODES)
            .filter(|node| !self.are_nodes_limited && !self.lost_nodes.contains_key(node));
        let Objects { deployment, job, .. } = &*self.objects;
        let of_deployment =
            deployment.as_ref().and_then(|it| it.spec.as_ref()?.template.spec.clone());
        let template =
            of_deployment.or_else(|| job.as_ref()?.spec.as_ref()?.template.spec.clone()).unwrap();
        let mut pod = Pod {
            number: *self.counter,
            owner: self.owner().unwrap(),
            rank,
            node: self.agenda.choose(nodes),
            spec: PodSpec { containers: Vec::new(), ..template }.into(),
            annotations: BTreeMap::new(),
            is_unschedulable: false,
            is_broken,
            is_surplus: false,
            created_at: self.agenda.now,
            phase: PodPhase::Starting,
            deletion: None,
            next_change: None,
            is_written_off: false,
        };
        if pod.node.is_some() {
            pod.change_after(1..3, &self.objects.site.deployment, self.agenda);
        }
        self.objects.pods.push(pod);
    }

    fn delete_pods(&mut self, is_unwanted: impl Fn(&Pod) -> bool) {
        let Objects { pods, site, .. } = &mut *self.objects;
        for pod in pods.iter_mut().filter(|pod| pod.deletion.is_none() && is_unwanted(pod)) {
            *self.counter += 1;
            pod.delete(Remover::Berth, &site.deployment, self.agenda);
        }
    }
}
