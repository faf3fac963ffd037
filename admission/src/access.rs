//! Finds the queue that a workload uses. A LocalQueue is what gives an organization access to a
//! queue.

use std::{collections::BTreeMap, slice};

use berth_model::{
    admission::{
        PodDemand, Reason, ReasonCode, Reservation,
        queueing::{Flavor, FlavorName, QueueName, ResourceName, StopPolicy, quotas},
    },
    primitives::id::OrganizationId,
};
use foldhash::{HashMap, HashSet};

use crate::{
    Snapshot,
    tree::{CohortTree, QueueNode},
};

pub struct QueueAccess<'a> {
    accessible_queues: HashMap<(OrganizationId, &'a str), AccessibleQueue<'a>>,
    with_queues: HashSet<OrganizationId>,
    requires_queue: bool,
    /// The devices that a queue or cohort has quota for in the default cluster, which is where
    /// workloads without a queue run.
    covered_devices: BTreeMap<(&'a ResourceName, &'a FlavorName), &'a Flavor>,
}

#[derive(Clone, Copy)]
pub struct AccessibleQueue<'a> {
    pub queue: &'a QueueNode<'a>,
    /// The stricter of the LocalQueue's and the ClusterQueue's stop policies.
    pub stop_policy: StopPolicy,
    is_selected: bool,
}

impl<'a> QueueAccess<'a> {
    pub fn new(snapshot: &Snapshot<'a>, tree: &'a CohortTree<'a>) -> Self {
        let mut accessible_queues = HashMap::default();
        for (organization, name, local) in snapshot.inputs.config.local_queues() {
            let Some(queue) = tree.queue(&local.cluster_queue) else { continue };
            let accessible_queue = AccessibleQueue {
                queue,
                stop_policy: local.stop_policy.max(queue.spec.stop_policy),
                is_selected: snapshot
                    .inputs
                    .is_selected(organization, &queue.spec.namespace_selector),
            };
            accessible_queues.insert((organization, name), accessible_queue);
            // A workload may also name the ClusterQueue, unless a LocalQueue has that name. A
            // ClusterQueue named `default` is not a default queue.
            if *queue.name != *QueueName::DEFAULT {
                accessible_queues.entry((organization, &*queue.name)).or_insert(accessible_queue);
            }
        }
        let with_queues = accessible_queues.keys().map(|(organization, _)| *organization).collect();
        let config = &snapshot.inputs.config;
        let covered = config.resource_groups().flat_map(|group| quotas(slice::from_ref(group)));
        let covered_devices = covered
            .filter(|(_, quota)| quota.name.is_device())
            .filter_map(|(name, quota)| Some(((&quota.name, name), config.flavor(name)?)))
            .filter(|(_, flavor)| flavor.cluster.is_default())
            .collect();
        let requires_queue = snapshot.settings.requires_queue;
        Self { accessible_queues, with_queues, requires_queue, covered_devices }
    }

    /// Returns a reason to wait if a pod without a queue would take devices that belong to a
    /// queue's quota.
    pub fn needs_queue(&self, demand: &PodDemand) -> Option<Reason> {
        let ((device, _), _) = self.covered_devices.iter().find(|((device, _), flavor)| {
            demand.of(device).is_some() && flavor.matches(&demand.placement)
        })?;
        Some(ReasonCode::NoQueue.because(format!(
            "The workload needs {device}, which only queues can grant, and the organization has \
             no queue. Ask an admin for a LocalQueue."
        )))
    }

    /// Returns the queue that the reservation asks for, or `None` if no quota applies.
    pub fn accessible_queue(
        &self,
        reservation: &Reservation,
    ) -> Result<Option<AccessibleQueue<'a>>, Reason> {
        let (organization, named) =
            (reservation.organization, reservation.scheduling.queue.as_deref());
        let found =
            self.accessible_queues.get(&(organization, named.unwrap_or(QueueName::DEFAULT)));
        let message = match (found, named) {
            (Some(accessible_queue), _) => return Ok(Some(*accessible_queue)),
            (None, Some(name)) => format!("The organization has no queue {name}."),
            (None, None) if self.with_queues.contains(&organization) => {
                "The organization has no LocalQueue named default. Name one of its queues in scheduling.queue.".into()
            }
            (None, None) if self.requires_queue => "The organization has no queue, and this install requires one.".into(),
            (None, None) => return Ok(None),
        };
        Err(ReasonCode::NoQueue.because(message))
    }

    /// Returns the access to `queue` for a reservation that already has pods there, even if it now
    /// names another queue.
    pub fn access_to(
        &self,
        queue: &'a QueueNode<'a>,
        reservation: &Reservation,
    ) -> AccessibleQueue<'a> {
        let named = self.accessible_queue(reservation).ok().flatten();
        named.filter(|named| named.queue.node == queue.node).unwrap_or(queue.into())
    }
}

/// Grants access without a LocalQueue, for a workload that is already admitted to the queue.
impl<'a> From<&'a QueueNode<'a>> for AccessibleQueue<'a> {
    fn from(queue: &'a QueueNode<'a>) -> Self {
        Self { queue, stop_policy: queue.spec.stop_policy, is_selected: true }
    }
}

impl AccessibleQueue<'_> {
    /// Returns why the queue admits nothing for this organization, or `None` if it is open.
    pub fn closed_reason(&self) -> Option<Reason> {
        let name = &self.queue.name;
        if self.stop_policy != StopPolicy::None {
            return Some(ReasonCode::QueueHeld.because(format!(
                "An admin has put the queue {name} on hold, so it admits nothing."
            )));
        }
        (!self.is_selected).then(|| {
            ReasonCode::NamespaceNotSelected.because(format!(
                "The namespaceSelector of the queue {name} does not match the labels of the organization's namespace."
            ))
        })
    }
}
