//! The scheduler's decisions about a reservation that waits.

use std::{sync::Arc, time::Duration};

use berth_model::{
    admission::{Assignment, Grant, Reason, WaitDetails, queueing::NodeName, waiting},
    observability::event::EventType,
    primitives::id::ProtonId,
    workload::status::{Verdict, WorkloadStatus},
};
use itertools::Itertools;

use super::Editor;
use crate::{
    Allocation, Launch, Location, NewEvent, Phase, ProtonState, StartOrder, WaitingPlace,
    has_new_cause, time_after,
};

impl Editor {
    pub(super) fn admit(&mut self, id: ProtonId, grant: &Grant, launch: Launch) {
        let (now, Grant { assignment, count, .. }) = (self.now, grant);
        let Some(proton) = self.state.proton(id) else { return };
        let Some(Phase::Pending(pending)) = proton.phase() else { return };
        let (spec, deployment, order) =
            (Arc::clone(&proton.spec), proton.deployment.clone(), pending.order);
        let Some(size) = spec.sizes.get(assignment.size) else { return };
        let replicas = (self.state.admitted_replicas(&deployment) + count).min(proton.wanted());
        // A new template would restart the pods that the proton is about to share.
        let shared_template = self
            .state
            .protons_of(&deployment)
            .find_map(|other| other.admitted().and(other.template.clone()));
        let lifetime = match spec.job() {
            Some(job) => job.deadline_seconds.map(|seconds| Duration::from_secs(seconds.into())),
            None => launch.draft_lifetime,
        };
        self.leave_cluster(&deployment, Some(&assignment.cluster));

        let Some(proton) = self.state.proton_mut(id) else { return };
        if let Some(reservation) = &mut proton.reservation {
            let allocation = Allocation::new(grant.clone());
            reservation.phase = Phase::Admitted { allocation, scale_up: None };
            reservation.since = now;
            reservation.failed_starts.nodes_to_leave.clear();
            reservation.provisioning = launch.provisioning.filter(|_| shared_template.is_none());
        }
        let has_objects = proton.has_objects();
        proton.location = Some(Location { cluster: assignment.cluster.clone(), has_objects });
        proton.template = Some(shared_template.unwrap_or_else(|| Arc::new(launch.template)));
        proton.expires_at = proton.expires_at.or(lifetime.map(|time| time_after(now, time)));
        proton.unready_since = Some(now);
        Arc::make_mut(&mut proton.runtime).set_resolved_size(size);

        let (resources, nodes) = (size.shape.resources, describe_nodes(&grant.nodes));
        let summary =
            format!("Admitted for {replicas} × {resources}{}.{nodes}", describe(assignment));
        self.record(NewEvent::new(EventType::Admitted, id, &summary));
        self.set_status(id, Verdict::new(WorkloadStatus::Provisioning, "Admitted", summary));
        self.update_scale_up(id);
        if order == StartOrder::AfterOthers {
            self.stop_previous_for_recreate(id);
        }
    }

    /// Records why the reservation waits, which also ends any claim that it had.
    pub(super) fn wait(&mut self, id: ProtonId, wait: &WaitDetails) {
        let Some(reservation) = self.state.proton_mut(id).and_then(|it| it.reservation.as_mut())
        else {
            return;
        };
        let queue = reservation.queue().cloned();
        match &mut reservation.phase {
            Phase::Pending(pending) => {
                let is_new = has_new_cause(queue.as_ref(), &pending.reasons, wait);
                pending.place = WaitingPlace::InQueue(wait.queue.clone());
                (pending.reasons, pending.was_refused) = (wait.reasons.clone(), true);
                if is_new {
                    let Verdict { reason, summary, .. } = waiting(None, &wait.reasons);
                    self.record(NewEvent::new(EventType::Waiting, id, summary).because(reason));
                }
                self.show_wait(id);
            }
            Phase::Admitted { scale_up: Some(scale_up), .. } => {
                let is_new = has_new_cause(queue.as_ref(), &scale_up.reasons, wait);
                (scale_up.reasons, scale_up.claimed) = (wait.reasons.clone(), None);
                scale_up.claimed_nodes.clear();
                if is_new {
                    self.record_held_scale_up(id);
                }
            }
            Phase::Admitted { scale_up: None, .. } | Phase::Releasing { .. } => {}
        }
    }

    pub(super) fn claim(&mut self, id: ProtonId, claim: &Grant, reason: &Reason) {
        match self.state.proton_mut(id).and_then(ProtonState::phase_mut) {
            Some(Phase::Pending(pending)) => {
                pending.place = WaitingPlace::Claiming(claim.clone());
                pending.reasons = vec![reason.clone()];
                let order = pending.order;
                self.record(NewEvent::from_reason(EventType::Waiting, id, reason));
                self.show_wait(id);
                if order == StartOrder::AfterOthers {
                    self.stop_previous_for_recreate(id);
                }
            }
            Some(Phase::Admitted { scale_up: Some(scale_up), .. }) => {
                (scale_up.reasons, scale_up.claimed) = (vec![reason.clone()], Some(claim.count));
                scale_up.claimed_nodes.clone_from(&claim.nodes);
                self.record_held_scale_up(id);
            }
            _ => {}
        }
    }

    pub(super) fn adopt(&mut self, id: ProtonId, assignment: &Assignment) {
        let phase = self.state.proton_mut(id).and_then(ProtonState::phase_mut);
        if let Some(allocation) = phase.and_then(Phase::allocation_mut) {
            allocation.assignment = assignment.clone();
            let message = format!("It keeps running, and is now charged{}.", describe(assignment));
            self.record(NewEvent::new(EventType::Admitted, id, message));
        }
    }
}

fn describe_nodes(nodes: &[NodeName]) -> String {
    match nodes.iter().unique().collect_vec().as_slice() {
        [] => String::new(),
        few @ ([_] | [_, _] | [_, _, _]) => format!(" Placed on {}.", few.iter().join(", ")),
        many => format!(" Placed on {} nodes.", many.len()),
    }
}

/// Gives the end of a sentence, such as " in the queue research, on the flavor a100".
fn describe(Assignment { queue, cluster, flavors, .. }: &Assignment) -> String {
    let Some(queue) = queue else { return String::new() };
    let flavors: String =
        flavors.distinct().map(|flavor| format!(", on the flavor {flavor}")).collect();
    match cluster.is_default() {
        true => format!(" in the queue {queue}{flavors}"),
        false => format!(" in the queue {queue}{flavors} of the cluster {cluster}"),
    }
}
