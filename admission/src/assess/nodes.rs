//! Gives the pods of a proposal their nodes, which may take victims although quota is free.

use berth_model::admission::{PodDemand, ReasonCode, queueing::FlavorName};
use chrono::SecondsFormat;
use itertools::Itertools;

use super::{Assessor, Effort, Proposal, obstacle::Obstacle, rating::FitMode, scan::Choice};
use crate::{
    options::FlavorOption,
    placement::{Gang, GangRequest, View},
};

impl<'a> Assessor<'_, 'a> {
    /// Returns why the flavor is not for this request, whatever is free there.
    pub(super) fn unsuitability(&self, option: &FlavorOption<'a>) -> Option<Obstacle<'a>> {
        let (reservation, name) = (self.request.reservation, option.name);
        if self.request.adds_to_pods {
            return None;
        }
        let mut failed = reservation.failed_starts.unprovisioned_flavors.iter();
        if let Some(failed) = failed.find(|it| it.name == *name && it.retry_at > self.catalog.now) {
            let time = failed.retry_at.to_rfc3339_opts(SecondsFormat::Secs, true);
            return Some(Obstacle::Other(ReasonCode::ProvisioningFailed.because(format!(
                "No nodes could be added for the flavor {name}, which is tried again at {time}."
            ))));
        }
        let cause = match (&reservation.scheduling.topology, option.topology) {
            (Some(asked), Some(topology)) => topology.mismatch(asked)?,
            (Some(_), None) if option.is_in_mixed_group => "has no topology".into(),
            (None, Some(_)) if option.is_in_mixed_group => {
                "has a topology, and in this queue takes only workloads with scheduling.topology"
                    .into()
            }
            _ => return None,
        };
        Some(Obstacle::Other(
            ReasonCode::FlavorMismatch.because(format!("The flavor {name} {cause}.")),
        ))
    }

    /// Completes a proposal that has only quota. It fails with the flavor to give up, if another is worth
    /// trying.
    pub(super) fn complete(
        &mut self,
        proposal: Proposal,
        demand: &'a PodDemand,
        choices: &[Choice<'_, 'a>],
        effort: Effort,
    ) -> Result<Proposal, Option<&'a FlavorName>> {
        let unready = choices.iter().find(|choice| !choice.is_free());
        if let Some(choice) = unready.filter(|_| effort == Effort::FreeRoomOnly) {
            return Err(Some(choice.option.name));
        }
        let has_device = |choice: &&Choice| {
            choice
                .parts
                .iter()
                .any(|(charge, _)| self.catalog.tree[charge.account].resource.is_device())
        };
        let main = choices.iter().find(has_device).or(choices.first()).map(|it| it.option.name);
        let flavors = choices.iter().map(|it| (it.option.name, it.option.flavor)).collect_vec();
        let is_provisioned =
            !self.request.adds_to_pods && choices.iter().any(|choice| choice.option.is_provisioned);
        let request = GangRequest {
            reservation: self.request.reservation,
            demand,
            cluster: &proposal.cluster,
            flavors: &flavors,
            pods: proposal.pods,
            peers: self.peers,
            slice_peer: None,
            claimed: self.request.claimed_nodes,
        };
        let gang = if is_provisioned { Ok(None) } else { self.ledgers.placer.gang(request) };
        self.has_asked_nodes |= !matches!(gang, Ok(None));
        let Some(gang) = gang.map_err(|reason| self.note(&reason)).map_err(|()| main)? else {
            return self.with_quota_victims(proposal, choices);
        };

        let needs_victims = choices.iter().any(Choice::needs_victims);
        let placer = &mut self.ledgers.placer;
        if !needs_victims && let Some(nodes) = placer.place(&gang, View::Now) {
            return Ok(Proposal { nodes, ..proposal });
        }
        self.lacks_room |= !needs_victims;
        if effort == Effort::FreeRoomOnly {
            return Err(main);
        }
        let has_room = placer.fits(&gang, View::Settled);
        if has_room && !self.seeks_victims(choices) {
            let nodes = self.ledgers.placer.place(&gang, View::Settled).ok_or(main)?;
            return Ok(
                Proposal { nodes, is_ready: false, ..proposal }.rated_at_least(FitMode::Await)
            );
        }
        if !has_room && self.catalog.nodes.may_add_for(request) {
            return self.with_quota_victims(proposal, choices);
        }
        self.with_node_victims(proposal, &gang).ok_or_else(|| {
            if !has_room {
                let shortage = self.ledgers.placer.shortage(&gang, main);
                self.usable.extend(main.filter(|_| shortage.code == ReasonCode::NoRoomOnNodes));
                self.note(&shortage);
            }
            main
        })
    }

    /// Every resource counts as contested here, since any holder may be the one in the way.
    fn with_node_victims(&mut self, proposal: Proposal, gang: &Gang<'a>) -> Option<Proposal> {
        let may_evict =
            self.request.may_evict && !self.request.reservation.scheduling.cannot_preempt;
        if !may_evict || !self.ledgers.placer.fits(gang, View::Empty) {
            return None;
        }
        let contested = proposal.charges.iter().map(|charge| charge.account).collect_vec();
        let proposal = Proposal { is_ready: false, ..proposal }.rated_at_least(FitMode::Preempt);
        self.with_victims(proposal, &contested, Some(gang))
    }
}
