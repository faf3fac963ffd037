//! What each command does. Each file adds the methods for one subject to [`Editor`].

mod admission;
mod autoscaling;
mod batch;
mod draining;
mod eviction;
mod job;
mod moves;
mod nodes;
mod replacement;
mod report;
mod reservation;
mod status;
mod timers;
mod workload;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use berth_model::{
    observability::{audit::AuditAction, event::EventType},
    primitives::id::{ProtonId, RawId, ReservationId},
};
use chrono::{DateTime, Utc};

use self::eviction::EvictionRequest;
use crate::{Actor, Command, Effects, NewAuditEntry, NewEvent, Refusal, Transition, WorkloadState};

/// A copy of the state that one command changes, and the effects that it has had so far.
pub(crate) struct Editor {
    state: WorkloadState,
    effects: Effects,
    now: DateTime<Utc>,
}

impl Editor {
    pub fn new(state: WorkloadState, now: DateTime<Utc>) -> Self {
        Self { state, effects: Effects::default(), now }
    }

    pub fn into_transition(self) -> Transition {
        Transition { state: self.state, effects: self.effects }
    }

    pub fn apply(&mut self, command: Command) -> Result<(), Refusal> {
        match command {
            Command::Update { actor, patch, context } => self.update(actor, patch, context),
            Command::Start { actor, context } => self.start(actor, context)?,
            Command::Stop { actor } => self.stop(actor),
            Command::Delete { actor } => {
                self.delete(actor.id);
                self.audit(AuditAction::Delete, actor, serde_json::json!({}));
            }
            Command::Replace { actor, new, context } => self.replace(actor, *new, context)?,
            Command::CancelReplacement { actor, context } => {
                self.cancel_replacement(actor, context)?
            }
            Command::AdvanceReplacement { actor } => self.advance_by_hand(actor)?,
            Command::Promote { actor, id, artifact } => self.promote(actor, id, artifact)?,
            Command::RerunFailedTasks { actor, context } => {
                self.rerun_failed_tasks(actor, context)?
            }

            Command::FollowDependencies { dependencies, context } => {
                self.follow_dependencies(dependencies, context)
            }
            Command::FollowTasks { counts, wait } => self.follow_tasks(counts, wait),
            Command::EndTask { is_deleted } => self.end_task(is_deleted),

            Command::ForceStop { admin, stop } => self.force_stop(admin, stop),
            Command::WarnIdle(message) => {
                self.record(NewEvent::new(EventType::Idle, self.state.active.id, message))
            }
            Command::OrganizationSuspended { admin } => self.suspend(admin),
            Command::OrganizationDeleted { admin } => self.delete(admin),
            Command::EnforceVolumeGrants { grants, admin } => {
                self.enforce_volume_grants(grants, admin)
            }
            Command::ClusterRemoved(cluster) => self.forget_cluster(cluster),

            Command::Admit { reservation, grant, launch } => {
                self.on_reservation(reservation, |editor, id| editor.admit(id, grant, launch))
            }
            Command::AdmitScaleUp { scale_up, grant } => {
                self.on_reservation(scale_up, |editor, id| editor.admit_scale_up(id, grant))
            }
            Command::Move { reservation, nodes } => {
                self.on_reservation(reservation, |editor, id| editor.move_replicas(id, nodes))
            }
            Command::MakeRoom { reservation, replica, waiter } => self
                .on_reservation(reservation, |editor, id| editor.make_room(id, replica, &waiter)),
            Command::Evacuate { reservation, step } => {
                self.on_reservation(reservation, |editor, id| editor.evacuate(id, step))
            }
            Command::Hurry { reservation } => self.on_reservation(reservation, Self::hurry),
            Command::Wait { reservation, wait } => {
                self.on_reservation(reservation, |editor, id| editor.wait(id, wait))
            }
            Command::Claim { reservation, claim, reason } => {
                self.on_reservation(reservation, |editor, id| editor.claim(id, claim, reason))
            }
            Command::Adopt { reservation, assignment } => {
                self.on_reservation(reservation, |editor, id| editor.adopt(id, assignment))
            }
            Command::Preempt { reservation, reason, displacers } => {
                let request = EvictionRequest {
                    event: EventType::Preempted,
                    displacers: Some(displacers),
                    ..EvictionRequest::requeue(reason)
                };
                self.on_reservation(reservation, |editor, id| editor.evict(id, &request))
            }
            Command::PreemptReplicas { reservation, nodes, reason } => self
                .on_reservation(reservation, |editor, id| {
                    editor.preempt_replicas(id, nodes, &reason)
                }),
            Command::Requeue { reservation, reason } => {
                let request = EvictionRequest::requeue(reason.clone());
                self.on_reservation(reservation, |editor, id| editor.evict(id, &request))
            }
            Command::Abandon { reservation, reason } => {
                self.on_reservation(reservation, |editor, id| editor.abandon(id, reason))
            }

            Command::RequeueIfShortOfPods { cluster, pods } => {
                self.requeue_if_short_of_pods(cluster, pods)
            }

            Command::Scale { proton, scaling, context } => self.scale(proton, scaling, context),
            Command::ScalingBlocked { proton, kind, message, wish } => {
                self.record(NewEvent::new(kind, proton, message).with_scaling(wish))
            }

            // What the reconciler found is about a goal that has changed since it read it.
            Command::Dispatch { generation, .. }
            | Command::RecordImages { generation, .. }
            | Command::RecordNodes { generation, .. }
            | Command::RecordRefusal { generation, .. }
            | Command::Report { generation, .. }
                if generation != self.state.generation => {}
            Command::Dispatch { deployment, .. } => self.dispatch(deployment),
            Command::RecordImages { deployment, found, template, .. } => {
                self.record_images(deployment, found, &template)
            }
            Command::RecordNodes { deployment, nodes, .. } => self.record_nodes(deployment, nodes),
            Command::RecordRefusal { deployment, node, cause, .. } => {
                self.record_refusal(deployment, node, cause)
            }
            Command::Report { reports, .. } => {
                reports.into_iter().for_each(|(proton, report)| self.report(proton, report))
            }
            Command::RecordReachedPod { proton, pod } => self.record_reached_pod(proton, pod),
            Command::SetDrainingPods { deployment, pods } => {
                self.set_draining_pods(deployment, pods)
            }
            Command::Advance(timers) => self.advance(timers),
        }
        self.update_awaited();
        Ok(())
    }

    /// Does nothing if the reservation is gone, as it is after an eviction earlier in the same pass.
    fn on_reservation(&mut self, id: ReservationId, edit: impl FnOnce(&mut Self, ProtonId)) {
        if let Some(proton) = self.state.proton_with(id).map(|proton| proton.id) {
            edit(self, proton);
        }
    }

    fn record(&mut self, event: NewEvent) {
        self.effects.events.push(event);
    }

    fn audit(
        &mut self,
        action: AuditAction,
        actor: impl Into<Option<Actor>>,
        details: serde_json::Value,
    ) {
        self.effects.audit.push(NewAuditEntry { action, actor: actor.into(), details });
    }

    /// Derives an id in place of drawing a random one, which keeps `decide` pure. `purpose` tells apart the
    /// ids that one command can need.
    fn new_id<Id: From<RawId>>(&self, purpose: impl Hash) -> Id {
        let seed = (self.state.id, purpose, self.state.generation, self.now);
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(seed);
        RawId::new(self.now.timestamp() as u32, hash).into()
    }
}
