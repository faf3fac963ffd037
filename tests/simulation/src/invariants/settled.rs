//! The state in which everything must end up once users and faults have stopped.

use berth_lifecycle::{Phase, ProtonState, ReplacementPhase, ReplacementState, WorkloadState};
use berth_model::workload::status::WorkloadStatus::Running;

use super::{Checked, Invariant, Violation};
use crate::{
    cluster::Objects,
    trace::{describe, short},
    world::World,
};

impl World {
    pub fn check_settled(&self) -> Checked {
        if let Some(state) = self.database.workloads.values().find(|it| !self.is_settled(it)) {
            return Err(Violation::new(Invariant::Settles, state.id, describe(state)));
        }
        let is_left_over = |it: &&Objects| it.is_from_lost_time || !self.database.claims(&it.site);
        if let Some(objects) = self.cluster.all().find(is_left_over) {
            let details =
                format!("d{} does not match the database", short(&objects.site.deployment));
            return Err(Violation::new(Invariant::Settles, objects.site.workload, details));
        }
        match self.decide_pass().decisions.first() {
            Some((_, decision)) => Err(Violation::new(
                Invariant::Settles,
                None,
                format!("the scheduler has missed {decision:?}"),
            )),
            None => Ok(()),
        }
    }

    fn is_settled(&self, state: &WorkloadState) -> bool {
        let has_nothing =
            |proton: &ProtonState| proton.reservation.is_none() && !proton.has_objects();
        let proton = &state.active;
        let objects = self.cluster.get(&proton.deployment);
        let pods = objects.map_or(0, |objects| objects.pods.len() as u32);
        let is_at_rest = match proton.phase() {
            // Every job ends.
            Some(Phase::Admitted { allocation, scale_up }) => {
                let waiting =
                    scale_up.as_ref().filter(|it| !it.reasons.is_empty() && it.claimed.is_none());
                proton.spec.job().is_none()
                    && proton.status == Running
                    && pods == allocation.count()
                    && allocation.handovers.is_empty()
                    && scale_up.is_some() == waiting.is_some()
            }
            Some(Phase::Pending(pending)) => pending.was_refused && pods == 0,
            Some(Phase::Releasing { .. }) => false,
            None if proton.is_scaled_to_zero() => proton.status == Running && pods == 0,
            None => has_nothing(proton),
        };
        // A candidate that has taken the place of a waiting version waits for as long as that would have.
        let waits_in_its_place = |open: &ReplacementState| {
            (open.phase, open.candidate) == (ReplacementPhase::Submitted, proton.id)
                && matches!(proton.phase(), Some(Phase::Pending(_)))
                && open.rollout.place_in_line.is_some()
        };
        is_at_rest
            && state.deleted_at.is_none()
            && state.replacement.as_ref().is_none_or(waits_in_its_place)
            && state.others.iter().all(has_nothing)
    }
}
