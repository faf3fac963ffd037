//! A LocalQueue is what lets an organization use a queue.

use berth_model::{
    admission::{Reason, ReasonCode, Reservation},
    id::OrganizationId,
    queueing::{QueueName, StopPolicy},
};
use foldhash::{HashMap, HashSet};

use crate::{
    Snapshot,
    tree::{Queue, Tree},
};

pub struct Access<'a> {
    entrances: HashMap<(OrganizationId, &'a str), Entrance<'a>>,
    with_queues: HashSet<OrganizationId>,
    requires_queue: bool,
}

#[derive(Clone, Copy)]
pub struct Entrance<'a> {
    pub queue: &'a Queue<'a>,
    /// The stricter of the LocalQueue's and the ClusterQueue's.
    pub stop_policy: StopPolicy,
    is_selected: bool,
}

impl<'a> Access<'a> {
    pub fn new(snapshot: &Snapshot<'a>, tree: &'a Tree<'a>) -> Self {
        let (mut entrances, no_labels) = (HashMap::default(), Default::default());
        for (organization, name, local) in snapshot.circumstances.config.local_queues() {
            let Some(queue) = tree.queue(&local.cluster_queue) else { continue };
            let labels = snapshot.circumstances.labels.get(&organization).unwrap_or(&no_labels);
            let entrance = Entrance {
                queue,
                stop_policy: local.stop_policy.max(queue.spec.stop_policy),
                is_selected: queue.spec.namespace_selector.matches(labels),
            };
            entrances.insert((organization, name), entrance);
            // A ClusterQueue's name will do as well, unless a LocalQueue has it. It is never the default.
            if *queue.name != *QueueName::DEFAULT {
                entrances.entry((organization, &*queue.name)).or_insert(entrance);
            }
        }
        let with_queues = entrances.keys().map(|(organization, _)| *organization).collect();
        Self { entrances, with_queues, requires_queue: snapshot.settings.requires_queue }
    }

    /// `None` where no quota applies.
    pub fn entrance(&self, reservation: &Reservation) -> Result<Option<Entrance<'a>>, Reason> {
        let (organization, named) =
            (reservation.organization, reservation.scheduling.queue.as_deref());
        let found = self.entrances.get(&(organization, named.unwrap_or(QueueName::DEFAULT)));
        let message = match (found, named) {
            (Some(entrance), _) => return Ok(Some(*entrance)),
            (None, Some(name)) => format!("The organization has no queue {name}."),
            (None, None) if self.with_queues.contains(&organization) => {
                "The organization has no LocalQueue named default. Name one of its queues in scheduling.queue.".into()
            }
            (None, None) if self.requires_queue => "The organization has no queue, and this install requires one.".into(),
            (None, None) => return Ok(None),
        };
        Err(ReasonCode::NoQueue.because(message))
    }

    /// For one with pods in `queue`, whichever queue it names by now.
    pub fn entrance_to(&self, queue: &'a Queue<'a>, reservation: &Reservation) -> Entrance<'a> {
        let named = self.entrance(reservation).ok().flatten();
        named.filter(|named| named.queue.node == queue.node).unwrap_or(queue.into())
    }
}

/// For one who is inside already.
impl<'a> From<&'a Queue<'a>> for Entrance<'a> {
    fn from(queue: &'a Queue<'a>) -> Self {
        Self { queue, stop_policy: queue.spec.stop_policy, is_selected: true }
    }
}

impl Entrance<'_> {
    /// Why nothing gets through, if that is so.
    pub fn closure(&self) -> Option<Reason> {
        let name = &self.queue.name;
        if self.stop_policy != StopPolicy::None {
            return Some(
                ReasonCode::QueueHeld
                    .because(format!("An admin holds the queue {name}, so it admits nothing.")),
            );
        }
        (!self.is_selected).then(|| {
            ReasonCode::NamespaceNotSelected.because(format!(
                "The namespaceSelector of the queue {name} does not match the labels of the organization's namespace."
            ))
        })
    }
}
