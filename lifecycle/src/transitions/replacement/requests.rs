//! What users ask for: a replacement, its cancellation, and a promotion.

use berth_model::{
    artifact::{Artifact, ArtifactStatus},
    observability::{audit::AuditAction, event::EventType},
    primitives::id::{ReplacementId, UserId},
    workload::{
        replacement::{Candidate, ReplacementKind, ReplacementStatus, Strategy},
        status::WorkloadStatus,
    },
};
use serde_json::json;

use crate::{
    Actor, Context, EndedReplacement, NewEvent, NewReplacement, ProtonState, Refusal,
    ReplacementPhase, ReplacementState, Rollout, StartOrder, WorkloadState, transitions::Editor,
};

impl WorkloadState {
    /// Refuses unless a replacement may begin now.
    pub fn check_replaceable(&self) -> Result<(), Refusal> {
        self.check_no_replacement()?;
        match self.status() {
            status @ (WorkloadStatus::Stopping | WorkloadStatus::Terminated) => {
                Err(Refusal::Conflict(format!(
                    "The workload is {status}, so it cannot be replaced now."
                )))
            }
            _ if self.active.spec.job().is_some() => Err(Refusal::Conflict(
                "A job cannot be replaced or resized. Create a new one instead.".into(),
            )),
            _ => Ok(()),
        }
    }

    /// Whether the candidate would take over the active proton's pods, and start none with a new spec.
    pub fn would_share_pods(&self, candidate: &Candidate) -> bool {
        self.active.admitted().is_some() && candidate.only_rescales(&self.active.spec)
    }

    pub(crate) fn check_no_replacement(&self) -> Result<(), Refusal> {
        match &self.replacement {
            Some(ReplacementState { id, phase, message, .. }) => Err(Refusal::Conflict(format!(
                "The replacement {id} is {}, and must end first. {message}",
                phase.status()
            ))),
            None => Ok(()),
        }
    }
}

impl ProtonState {
    /// Whether the candidate could wait forever for a volume that this proton has mounted on another node. The modes
    /// of the claims are read only once a pod is ready, so a proton that never was gets no benefit of the doubt.
    fn would_keep_volume_from(&self, candidate: &Candidate) -> bool {
        let are_shared = self.reservation.as_ref().and_then(|it| it.mobility.has_shared_volumes);
        let mut own = self.spec.volumes.iter().map(|volume| &volume.claim_name);
        self.has_objects()
            && !are_shared.unwrap_or(self.status == WorkloadStatus::Running)
            && own.any(|name| candidate.frozen.spec.volumes.iter().any(|it| it.claim_name == *name))
    }
}

impl Editor {
    pub(crate) fn replace(
        &mut self,
        actor: Actor,
        new: NewReplacement,
        context: &Context,
    ) -> Result<(), Refusal> {
        self.state.check_replaceable()?;
        let NewReplacement { id, kind, strategy, config, proton, artifact, candidate } = new;
        let previous = &self.state.active;
        let (previous_id, is_serving) = (previous.id, previous.admitted().is_some());
        let was_stopped = previous.status == WorkloadStatus::Stopped;
        let only_rescales = candidate.only_rescales(&previous.spec);
        let shares_pods = self.state.would_share_pods(&candidate);
        let serving_replicas = previous.running_replicas();
        let place_in_line = previous.place_in_line();
        // A canary needs pods of its own, and a version to be compared with.
        let (strategy, remark) = match strategy {
            Strategy::Rolling if place_in_line.is_some() => (
                Strategy::Recreate,
                " The old version was still waiting, so the new one takes its place in line.",
            ),
            Strategy::Rolling | Strategy::Canary
                if !shares_pods && previous.would_keep_volume_from(&candidate) =>
            {
                (
                    Strategy::Recreate,
                    " Only one node can mount its volume, so the old version ends before the new one starts.",
                )
            }
            Strategy::Canary if was_stopped => {
                (Strategy::Rolling, " The workload was stopped, so there is no canary.")
            }
            Strategy::Canary if shares_pods => {
                (Strategy::Rolling, " Only the count changes, so there is no canary.")
            }
            other => (other, ""),
        };
        // A canary is compared with the previous version, so that must go on waiting.
        let place_in_line = place_in_line.filter(|_| strategy == Strategy::Recreate);
        let (capped_from, count) = (candidate.capped_from, candidate.frozen.spec.max_replicas());

        let mut added =
            ProtonState::new(proton, artifact, Some(actor.id), candidate.frozen, self.now);
        added.desired = added.spec.replicas_after(previous.running_replicas());
        added.images = candidate.images.unwrap_or_default();
        if only_rescales {
            // A change of the count must not bring in the image that a tag has come to mean since.
            added.images = previous.images.clone();
        }
        if shares_pods {
            added.deployment = previous.deployment.clone();
            self.pause_autoscaling(previous_id);
        }
        self.state.others.push(added);

        let open = ReplacementState {
            kind,
            strategy,
            config: config.settled_for(strategy),
            rollout: Rollout { serving_replicas, place_in_line, ..Rollout::default() },
            candidate: proton,
            was_stopped,
            ..self.new_replacement(
                id,
                actor.id,
                &format!("Waiting for the candidate to be admitted.{remark}"),
            )
        };
        let started = "A replacement was requested.";
        self.record(
            self.replacement_event(&open, EventType::ReplacementStarted, started).by(actor.id),
        );
        if let Some(requested) = capped_from {
            let message = format!(
                "{requested} replicas were requested; maxWorkloadReplicas caps them at {count}."
            );
            self.record(self.replacement_event(&open, EventType::ReplacementCapped, &message));
        }
        let details = json!({"replacementId": id, "artifactId": artifact, "replicaCount": count});
        self.audit(AuditAction::Replace, actor, details);
        self.state.revision = self.state.revision.next();
        let recreates = self.state.recreates(&open);
        self.state.replacement = Some(open);
        self.size_canary();

        if was_stopped {
            self.switch_to(proton);
        }
        let order = if recreates { StartOrder::AfterOthers } else { StartOrder::BesideOthers };
        self.request(proton, order, self.priority(context));
        self.take_place_in_line(proton, place_in_line);
        self.update_scale_up(previous_id);
        // The previous proton serves nothing, so `recreate` has no reason to wait for the scheduler.
        if !is_serving {
            self.stop_previous_for_recreate(proton);
        }
        Ok(())
    }

    /// After the switch, the previous proton is brought back before it gets the traffic again.
    pub(crate) fn cancel_replacement(
        &mut self,
        actor: Actor,
        context: &Context,
    ) -> Result<(), Refusal> {
        let open = self.state.replacement.clone().ok_or(Refusal::NoReplacement)?;
        let status = self.state.status();
        if !status.is_wanted() {
            return Err(Refusal::Conflict(format!(
                "The workload is {status}, and its replacement ends by itself."
            )));
        }
        if open.phase != ReplacementPhase::Canceling {
            self.audit(AuditAction::CancelReplacement, actor, json!({"replacementId": open.id}));
            self.turn_back("Going back to the previous version.");
        }
        let is_switched = self.state.active.id == open.candidate;
        if open.was_stopped {
            // The candidate stays active, so the workload keeps its slot until the pods are gone.
            self.withdraw(open.candidate);
        } else if is_switched && self.state.recreates(&open) {
            self.roll_back(&open, context);
        } else if is_switched {
            self.reinstate(open.previous, StartOrder::BesideOthers, self.priority(context));
        }
        Ok(())
    }

    /// A promotion restarts nothing. It shows in the history as a replacement that completed at once.
    pub(crate) fn promote(
        &mut self,
        actor: Actor,
        id: ReplacementId,
        artifact: &Artifact,
    ) -> Result<(), Refusal> {
        let refuse = |cause: &str| Err(Refusal::NotPromotable(cause.into()));
        if artifact.status == ArtifactStatus::Locked {
            return refuse("its artifact is already locked");
        } else if let Some(open) = &self.state.replacement {
            return refuse(&format!("a replacement is {}", open.phase.status()));
        } else if self.state.status() != WorkloadStatus::Running {
            return refuse(&format!("it is {}", self.state.status()));
        } else if !self.state.active.spec.is_of(artifact) {
            // The locked version would name something that has never run.
            return refuse(
                "its draft was edited after it started. Replace it with the draft first",
            );
        }
        let message = "The running draft was locked.";
        self.effects.ended_replacements.push(EndedReplacement {
            replacement: self.new_replacement(id, actor.id, message),
            status: ReplacementStatus::Completed,
            shown_until: Some(self.now),
        });
        self.state.revision = self.state.revision.next();
        self.record(NewEvent::new(EventType::Promoted, self.state.active.id, message).by(actor.id));
        self.audit(AuditAction::Promote, actor, json!({"artifactId": artifact.id}));
        Ok(())
    }

    /// Makes a replacement of the active proton by itself, which is what a promotion is.
    pub(super) fn new_replacement(
        &self,
        id: ReplacementId,
        user: UserId,
        message: &str,
    ) -> ReplacementState {
        ReplacementState {
            id,
            kind: ReplacementKind::Promotion,
            strategy: Default::default(),
            config: Default::default(),
            requested_by: user,
            candidate: self.state.active.id,
            previous: self.state.active.id,
            was_stopped: false,
            previous_grant: None,
            rollout: Rollout::default(),
            phase: ReplacementPhase::Submitted,
            since: self.now,
            message: message.into(),
            switched_at: None,
            created_at: self.now,
        }
    }
}
