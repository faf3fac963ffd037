//! Creating, changing, starting, stopping and deleting a workload.

use std::sync::Arc;

use berth_model::{
    api::revision::Revision,
    identity::access::Shares,
    observability::{audit::AuditAction, event::EventType},
    primitives::id::{ArtifactId, ProtonId, UserId},
    runtime::volume::ClaimGrant,
    workload::{
        WorkloadPatch,
        proton::FrozenProton,
        status::{ForcedStop, Verdict, WorkloadStatus},
    },
};
use chrono::{DateTime, Utc};
use itertools::Itertools;
use serde_json::json;

use super::Editor;
use crate::{
    Actor, AfterRelease, Context, NewEvent, NewWorkload, Phase, ProtonState, Refusal, WorkloadState,
};

impl Editor {
    pub fn create(new: NewWorkload, now: DateTime<Utc>) -> Self {
        let NewWorkload { id, organization, actor, attributes, priority, proton, artifact, frozen } =
            new;
        let details = json!({"name": attributes.name});
        let state = WorkloadState {
            id,
            organization,
            creator: Some(actor.id),
            task: None,
            attributes,
            shares: Shares::owned_by(actor.id),
            revision: Revision::FIRST,
            generation: 1,
            active: ProtonState::new(proton, artifact, Some(actor.id), frozen, now),
            others: Vec::new(),
            replacement: None,
            draining: Default::default(),
            forced_stop: None,
            has_api_key: false,
            created_at: now,
            updated_at: now,
            deleted_at: None,
        };
        let mut editor = Self::new(state, now);
        editor.record(
            NewEvent::new(EventType::Created, proton, "The workload was created.").by(actor.id),
        );
        editor.audit(AuditAction::Create, actor, details);
        editor.begin(priority);
        editor.effects.wakes_reconciler = editor.state.active.reservation.is_none();
        editor
    }

    pub(super) fn update(&mut self, actor: Actor, patch: &WorkloadPatch, context: &Context) {
        let attributes = patch.applied_to(&self.state.attributes);
        if attributes == self.state.attributes {
            return;
        }
        if patch.importance.is_some() || patch.scheduling.is_some() {
            let priority = context.priorities.priority_of(&attributes);
            for reservation in self.state.protons_mut().flat_map(|proton| &mut proton.reservation) {
                reservation.priority = priority;
                // A reservation that was admitted keeps the constraints that it was admitted under.
                if let Phase::Pending(_) = reservation.phase {
                    reservation.scheduling = attributes.scheduling.clone();
                }
            }
        }
        self.state.attributes = attributes;
        self.state.revision = self.state.revision.next();
        let message = "The workload was updated.";
        self.record(NewEvent::new(EventType::Updated, self.state.active.id, message).by(actor.id));
        self.audit(AuditAction::Update, actor, json!(patch));
    }

    pub(super) fn start(&mut self, actor: Actor, context: &Context) -> Result<(), Refusal> {
        use WorkloadStatus::*;
        let status = self.state.status();
        let refuse =
            |advice| Err(Refusal::Conflict(format!("The workload is {status}; {advice}.")));
        match status {
            _ if self.state.task.is_some() => {
                return refuse("it is a task, so rerun its array's failed tasks");
            }
            Stopped => self.state.check_no_replacement()?,
            Submitted | Provisioning | Launching | Running => return Ok(()),
            Stopping => return refuse("start it once it has stopped"),
            Unknown | Errored => return refuse("stop it first"),
            Suspended | Interrupted => return refuse("it restarts by itself once it is admitted"),
            Terminated | Succeeded | Failed => return refuse("create a new workload instead"),
        }
        let proton = self.state.active.id;
        self.record(
            NewEvent::new(EventType::StartRequested, proton, "A start was requested.").by(actor.id),
        );
        self.audit(AuditAction::Start, actor, json!({}));
        self.state.revision = self.state.revision.next();
        self.begin(self.priority(context));
        Ok(())
    }

    pub(super) fn stop(&mut self, actor: Actor) {
        if self.state.status().is_wanted() {
            self.shut_down(self.stop_event("A stop was requested.").by(actor.id));
            self.audit(AuditAction::Stop, actor, json!({}));
        }
    }

    pub(super) fn force_stop(&mut self, admin: Option<Actor>, stop: ForcedStop) {
        if !self.state.status().is_wanted() {
            return;
        }
        let event = self.stop_event(&stop.message).because(stop.cause);
        self.shut_down(event.by(admin.as_ref().map(|admin| admin.id)));
        self.audit(AuditAction::Stop, admin, json!(stop));
        self.state.forced_stop = Some(stop);
        let ProtonState { id, status, reason, summary, .. } = &self.state.active;
        self.set_status(*id, Verdict::new(*status, reason, summary));
    }

    pub(super) fn suspend(&mut self, admin: UserId) {
        if self.state.status().is_wanted() {
            self.shut_down(self.stop_event("The organization was suspended.").by(admin));
        }
    }

    pub(super) fn delete(&mut self, actor: UserId) {
        if self.state.deleted_at.is_none() {
            self.state.deleted_at = Some(self.now);
            self.state.has_api_key = false;
            let (proton, message) = (self.state.active.id, "The workload was deleted.");
            self.shut_down(NewEvent::new(EventType::Deleted, proton, message).by(actor));
        }
    }

    /// Kubernetes recreates a pod from its template without asking Berth, so a grant is withdrawn only
    /// once no Deployment or Job has that template.
    pub(super) fn enforce_volume_grants(&mut self, grants: &[ClaimGrant], admin: Option<UserId>) {
        let state = &self.state;
        let may_run = |proton: &&ProtonState| {
            let mut in_replacement =
                state.replacement.iter().flat_map(|open| [open.candidate, open.previous]);
            proton.id == state.active.id || in_replacement.contains(&proton.id)
        };
        let violation = state.protons().filter(may_run).find_map(|proton| {
            let cause = proton.spec.volumes.iter().find_map(|volume| volume.withdrawal(grants))?;
            Some((proton.id, cause))
        });
        match violation.filter(|_| state.status().is_wanted()) {
            Some((proton, cause)) if proton == state.active.id => {
                let event = self.stop_event(format!("Stopped, since {cause}."));
                self.shut_down(event.because("VolumeGrantWithdrawn").by(admin));
            }
            Some((proton, cause)) => self.drop_from_replacement(proton, &cause),
            None => {}
        }
    }

    /// Ends everything that the workload has running or waiting. `event` says why.
    pub(super) fn shut_down(&mut self, event: NewEvent) {
        self.record(event);
        self.state.forced_stop = None;
        // New settings start a stopped workload, so an `If-Match` from before the stop must fail.
        self.state.revision = self.state.revision.next();
        self.end_replacement_for_stop();
        self.stop_without_pods();
        let is_wanted = |proton: &&ProtonState| match proton.phase() {
            Some(Phase::Releasing { then, .. }) => matches!(then, AfterRelease::Requeue(_)),
            Some(Phase::Pending(_) | Phase::Admitted { .. }) => true,
            None => proton.is_scaled_to_zero(),
        };
        for id in self.state.protons().filter(is_wanted).map(|proton| proton.id).collect_vec() {
            self.withdraw(id);
        }
    }

    pub(super) fn stop_event(&self, message: impl Into<String>) -> NewEvent {
        NewEvent::new(EventType::StopRequested, self.state.active.id, message)
    }

    pub(super) fn priority(&self, context: &Context) -> i32 {
        context.priorities.priority_of(&self.state.attributes)
    }
}

impl ProtonState {
    /// Makes a proton that has a Deployment of its own, and has not asked for quota yet.
    pub(super) fn new(
        id: ProtonId,
        artifact: ArtifactId,
        creator: Option<UserId>,
        FrozenProton { spec, runtime }: FrozenProton,
        now: DateTime<Utc>,
    ) -> Self {
        Self {
            id,
            artifact,
            creator,
            created_at: now,
            updated_at: now,
            desired: spec.replica_count,
            retries: 0,
            exit_code: None,
            awaits_jobs: false,
            rerun_at: None,
            spec: Arc::new(spec),
            runtime: Arc::new(runtime),
            scaled_at: now,
            deployment: format!("proton-{id}"),
            template: None,
            images: Default::default(),
            expires_at: None,
            diverted_percent: 0,
            replica_limit: None,
            reservation: None,
            location: None,
            status: WorkloadStatus::Submitted,
            reason: String::new(),
            summary: String::new(),
            replicas: None,
            log_tail: Vec::new(),
            last_failure: None,
            service_address: None,
            reached_pod: None,
            requeues: 0,
            running_since: None,
            unready_since: None,
        }
    }
}
