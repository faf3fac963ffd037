//! Commits the scheduler's decisions, many in one transaction.

use berth_lifecycle::{Context, Launch, SchedulerDecision, StoredReservation, WorkloadState};
use berth_model::{
    admission::{Decision, Grant},
    workload::proton::{ProtonSpec, ResolvedImages, Site, Size},
};
use itertools::Itertools;

use super::LeaderTerm;
use crate::{
    Result, Store,
    state::{LockedWorkloads, load_contexts},
};

/// What a pod template is made from.
pub struct PodTemplateInput<'a> {
    pub site: Site,
    pub spec: &'a ProtonSpec,
    pub size: &'a Size,
    pub grant: &'a Grant,
    pub reservation: &'a StoredReservation,
    pub allows_root_images: bool,
    pub images: &'a ResolvedImages,
}

/// Supplies what an admission needs from the workers' settings.
pub trait Launcher: Sync {
    fn launch(&self, input: &PodTemplateInput) -> Launch;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommitOutcome {
    Done,
    /// The term has ended or the scheduler's inputs have changed, so nothing was written.
    Refused,
}

impl Store {
    /// Drops a decision, with its evictions, if any of its reservations has changed since it was read.
    /// That change causes another pass.
    pub async fn commit_decisions(
        &self,
        term: LeaderTerm,
        revision: i64,
        decisions: &[SchedulerDecision<'_>],
        launcher: &impl Launcher,
    ) -> Result<CommitOutcome> {
        let Some(mut tx) = self.begin_fenced(term, revision).await? else {
            return Ok(CommitOutcome::Refused);
        };
        let concerned = decisions.iter().flat_map(SchedulerDecision::reservations);
        let workloads = concerned.map(|read| read.reservation.workload).collect_vec();
        let mut locked = LockedWorkloads::lock(&mut tx, &workloads).await?;
        let admitted = decisions.iter().filter(|each| matches!(each.decision, Decision::Admit(_)));
        let organizations = admitted.map(|each| each.subject.reservation.organization).unique();
        let contexts = load_contexts(&mut tx, &organizations.collect_vec()).await?;

        for decision in decisions {
            let is_unchanged = |read: &StoredReservation| {
                let stored = locked.stored(read.reservation.workload);
                stored.is_some_and(|state| state.is_unchanged(read))
            };
            if !decision.reservations().all(is_unchanged) {
                continue;
            }
            let subject = &decision.subject.reservation;
            let state = locked.get(subject.workload)?;
            let commands = decision.commands(|grant| {
                launch(launcher, state, contexts.get(&subject.organization)?, decision, grant)
            });
            for (workload, command) in commands {
                locked.apply(workload, command)?;
            }
        }
        locked.save(&mut tx).await?.commit(tx).await?;
        Ok(CommitOutcome::Done)
    }
}

fn launch(
    launcher: &impl Launcher,
    state: &WorkloadState,
    context: &Context,
    decision: &SchedulerDecision,
    grant: &Grant,
) -> Option<Launch> {
    let proton = state.proton_with(decision.subject.reservation.id)?;
    let cluster = &grant.assignment.cluster;
    let input = PodTemplateInput {
        site: Site {
            workload: state.id,
            cluster: cluster.clone(),
            namespace: context.clusters.get(cluster)?.namespace.name.clone(),
            deployment: proton.deployment.clone(),
        },
        spec: &proton.spec,
        size: proton.spec.sizes.get(grant.assignment.size)?,
        grant,
        reservation: decision.subject,
        allows_root_images: context.allows_root_images,
        images: &proton.images,
    };
    Some(launcher.launch(&input))
}
