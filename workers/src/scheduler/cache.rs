//! The leader's cache of everything that admission decides on. It also picks the decisions that are
//! worth writing.
//!
//! A pass covers only the organizations that have a change or a timer, and those that compete with them.

use std::{
    collections::{HashMap, HashSet},
    mem,
};

use berth_admission::{Competition, Snapshot, may_need_nodes, schedule};
use berth_lifecycle::{SchedulerDecision, StoredReservation, has_new_cause};
use berth_model::{
    admission::{AdmissionSettings, Decision, QuotaState, SchedulerInputs, WaitDetails},
    primitives::id::{OrganizationId, ReservationId, WorkloadId},
};
use berth_store::{Revisions, SchedulerUpdate};
use chrono::{DateTime, TimeDelta, Utc};

/// The most changed wait reasons that one pass writes, so that a long queue does not delay the next
/// admission.
const MAX_NEW_CAUSES: usize = 2_000;
/// The numbers in a wait reason change with every admission. They are refreshed only this often,
/// for a limited number of reservations, the stalest first.
const REFRESH_INTERVAL: TimeDelta = TimeDelta::seconds(1);
const MAX_REFRESHED: usize = 500;
/// The lower limit applies in a pass that also admits or evicts.
const MAX_REFRESHED_WHEN_BUSY: usize = 100;

pub type Decisions = Vec<(ReservationId, Decision)>;

pub struct SchedulerCache {
    settings: AdmissionSettings,
    inputs: SchedulerInputs,
    revisions: Option<Revisions>,
    /// Each reservation comes with the time when it last changed.
    reservations: HashMap<ReservationId, (StoredReservation, DateTime<Utc>)>,
    by_organization: HashMap<OrganizationId, HashSet<ReservationId>>,
    /// The reservations that hold or claim quota. Their pods take room from organizations that do not
    /// compete with them for quota.
    holders: HashSet<ReservationId>,
    waiting_for_room: HashSet<OrganizationId>,
    on_cordoned_nodes: HashSet<WorkloadId>,
    competition: Competition,
    now: DateTime<Utc>,
    /// The earliest time at which a pass could decide anything new for each organization.
    due: HashMap<OrganizationId, DateTime<Utc>>,
    refreshed_at: DateTime<Utc>,
}

/// How the reasons for a wait differ from the stored ones.
#[derive(Clone, Copy, PartialEq, Eq)]
enum WaitChange {
    None,
    Numbers,
    Cause,
}

impl SchedulerCache {
    /// It must get an update before its first pass, since the reservations are from different moments.
    pub fn new(settings: AdmissionSettings, reservations: Vec<StoredReservation>) -> Self {
        let mut cache = Self {
            settings,
            inputs: SchedulerInputs::default(),
            revisions: None,
            reservations: HashMap::new(),
            by_organization: HashMap::new(),
            holders: HashSet::new(),
            waiting_for_room: HashSet::new(),
            on_cordoned_nodes: HashSet::new(),
            competition: Competition::default(),
            now: DateTime::UNIX_EPOCH,
            due: HashMap::new(),
            refreshed_at: DateTime::UNIX_EPOCH,
        };
        reservations.into_iter().for_each(|stored| cache.insert(stored));
        cache
    }

    pub fn scheduler_inputs(&self) -> &SchedulerInputs {
        &self.inputs
    }

    pub fn revisions(&self) -> Option<Revisions> {
        self.revisions
    }

    pub fn apply(
        &mut self,
        SchedulerUpdate { now, inputs, node_use, usage, revisions, outdated, reservations }: SchedulerUpdate,
    ) {
        (self.now, self.revisions) = (now, Some(revisions));
        if node_use.is_some() || outdated.iter().any(|id| self.holders.contains(id)) {
            self.due.extend(self.waiting_for_room.iter().map(|id| (*id, now)));
        }
        outdated.into_iter().for_each(|id| self.remove(id));
        reservations.into_iter().for_each(|stored| self.insert(stored));
        if let Some(inputs) = inputs {
            self.competition = Competition::new(&inputs, self.settings);
            for (stored, _) in self.reservations.values() {
                self.competition.add(&stored.reservation);
            }
            self.due = self.by_organization.keys().map(|id| (*id, now)).collect();
            self.inputs = inputs;
        }
        if let Some(usage) = usage {
            self.due.extend(usage.averages.keys().map(|key| (key.organization, now)));
            self.inputs.usage = usage;
        }
        if let Some(node_use) = node_use {
            self.inputs.node_use = node_use;
            self.note_pods_on_cordoned_nodes();
        }
    }

    /// A pod that is seen on a node only after its cordon changes no reservation, but must be moved too.
    fn note_pods_on_cordoned_nodes(&mut self) {
        let present = self.inputs.pods_on_cordoned_nodes().map(|(_, pods)| pods.workload).collect();
        let known = mem::replace(&mut self.on_cordoned_nodes, present);
        if !self.on_cordoned_nodes.is_subset(&known) {
            self.due = self.by_organization.keys().map(|id| (*id, self.now)).collect();
        }
    }

    fn insert(&mut self, stored: StoredReservation) {
        let (id, organization) = (stored.reservation.id, stored.reservation.organization);
        self.competition.add(&stored.reservation);
        self.by_organization.entry(organization).or_default().insert(id);
        self.due.insert(organization, self.now);
        match stored.reservation.quota_state {
            QuotaState::Pending { .. } => self.holders.remove(&id),
            _ => self.holders.insert(id),
        };
        self.reservations.insert(id, (stored, self.now));
    }

    fn remove(&mut self, id: ReservationId) {
        let Some((stored, _)) = self.reservations.remove(&id) else { return };
        let organization = stored.reservation.organization;
        self.holders.remove(&id);
        self.by_organization.entry(organization).or_default().remove(&id);
        self.due.insert(organization, self.now);
    }

    fn due_organizations(&self) -> impl Iterator<Item = OrganizationId> {
        self.due.iter().filter(|(_, due)| **due <= self.now).map(|(id, _)| *id)
    }

    pub fn needs_pass(&self) -> bool {
        let is_seen = self.inputs.clusters.values().any(|facts| facts.state.is_some());
        is_seen && self.due_organizations().next().is_some()
    }

    /// Runs a pass, and gives the decisions to commit.
    pub fn decide(&mut self) -> Decisions {
        let organizations = self.competition.with_competitors(self.due_organizations());
        let ids = organizations.iter().filter_map(|id| self.by_organization.get(id)).flatten();
        let stored = ids.filter_map(|id| self.reservations.get(id));
        let reservations: Vec<_> = stored.map(|(stored, _)| &stored.reservation).collect();
        let covered: HashSet<_> = organizations.iter().collect();
        let holders =
            self.holders.iter().filter_map(|id| Some(&self.reservations.get(id)?.0.reservation));
        let bystanders =
            || holders.clone().filter(|it| !covered.contains(&it.organization)).collect();
        let needs_nodes = may_need_nodes(&self.inputs, &reservations);
        let bystanders: Vec<_> = needs_nodes.then(bystanders).unwrap_or_default();
        let outcome = schedule(&Snapshot {
            inputs: &self.inputs,
            settings: self.settings,
            reservations: &reservations,
            bystanders: &bystanders,
            now: self.now,
        });
        self.waiting_for_room.retain(|id| !covered.contains(id));
        self.waiting_for_room.extend(outcome.waiting_for_room);
        let (mut actions, mut new_causes, mut new_numbers) = (Vec::new(), Vec::new(), Vec::new());
        for (id, decision) in outcome.decisions {
            match (&decision, self.reservations.get(&id)) {
                (Decision::Wait(wait), Some((stored, changed_at))) => {
                    match wait_change(stored, wait) {
                        WaitChange::None => {}
                        WaitChange::Numbers => new_numbers.push((*changed_at, (id, decision))),
                        WaitChange::Cause => new_causes.push((id, decision)),
                    }
                }
                _ => actions.push((id, decision)),
            }
        }
        let refresh_at = self.refreshed_at + REFRESH_INTERVAL;
        let leftovers = [
            (new_causes.len() > MAX_NEW_CAUSES).then_some(self.now),
            (!new_numbers.is_empty()).then_some(refresh_at),
        ];
        let due = leftovers.into_iter().chain([outcome.next_due]).flatten().min();
        for organization in organizations {
            match due {
                Some(due) => self.due.insert(organization, due),
                None => self.due.remove(&organization),
            };
        }
        let limit = if actions.is_empty() { MAX_REFRESHED } else { MAX_REFRESHED_WHEN_BUSY };
        actions.extend(new_causes.into_iter().take(MAX_NEW_CAUSES));
        if refresh_at <= self.now && !new_numbers.is_empty() {
            self.refreshed_at = self.now;
            new_numbers.sort_by_key(|(changed_at, _)| *changed_at);
            actions.extend(new_numbers.into_iter().take(limit).map(|(_, refreshed)| refreshed));
        }
        actions
    }

    pub fn with_reservations<'a>(&'a self, decisions: &'a Decisions) -> Vec<SchedulerDecision<'a>> {
        let stored = |id| self.reservations.get(&id).map(|(stored, _)| stored);
        let resolve = |(id, decision): &'a (ReservationId, Decision)| {
            let others = decision.others().into_iter().map(stored).collect::<Option<_>>()?;
            Some(SchedulerDecision { subject: stored(*id)?, decision, others })
        };
        decisions.iter().filter_map(resolve).collect()
    }
}

fn wait_change(stored: &StoredReservation, wait: &WaitDetails) -> WaitChange {
    let has_stored_reasons =
        matches!(stored.reservation.quota_state, QuotaState::Pending { is_retry: true, .. });
    match (
        has_stored_reasons && !has_new_cause(stored.queue.as_ref(), &stored.reasons, wait),
        stored.reasons == wait.reasons,
    ) {
        (true, true) => WaitChange::None,
        (true, false) => WaitChange::Numbers,
        (false, _) => WaitChange::Cause,
    }
}
