//! Assesses a request in each cluster separately, and picks the best result.

use std::cmp::Reverse;

use berth_model::admission::{PodDemand, Reason, ReasonCode, queueing::ClusterName};
use itertools::Itertools;

use super::{Assessor, Proposal, obstacle::Obstacle};
use crate::options::ClusterOptions;

/// Limits the reasons for one workload, since a queue may list hundreds of flavors.
const MAX_REASONS: usize = 8;

impl<'a> Assessor<'_, 'a> {
    /// Returns the best proposal for one size across clusters: the one with the most pods, then by
    /// the queue's preference, then by its order of flavors.
    pub(super) fn propose_size(&mut self, size: usize, demand: &'a PodDemand) -> Option<Proposal> {
        let cluster_options =
            self.cache.cluster_options(demand, || self.catalog.cluster_options(self.queue, demand));
        let cluster_options = cluster_options
            .as_ref()
            .as_ref()
            .map_err(Reason::clone)
            .and_then(|cluster_options| self.shortlist(cluster_options));
        let cluster_options = cluster_options
            .map_err(|reason| self.all_obstacles.push((None, Obstacle::Other(reason))))
            .ok()?;

        let policy = &self.queue.spec.flavor_fungibility;
        let proposals = cluster_options.iter().filter_map(|options| {
            let proposal = self.propose_in_cluster(size, demand, options);
            let cluster = (cluster_options.len() > 1).then_some(options.cluster);
            self.all_obstacles.extend(self.obstacles.drain(..).map(|obstacle| (cluster, obstacle)));
            proposal
        });
        proposals.min_by_key(|proposal| {
            (Reverse(proposal.pods), proposal.rating.rank(policy), proposal.index)
        })
    }

    fn shortlist<'m>(
        &mut self,
        cluster_options: &'m [ClusterOptions<'a>],
    ) -> Result<&'m [ClusterOptions<'a>], Reason> {
        if let Some(pinned) = &self.request.pinned {
            let own = cluster_options.iter().find(|options| *options.cluster == pinned.cluster);
            return own.map(std::slice::from_ref).ok_or_else(|| {
                ReasonCode::FlavorMismatch.because(format!(
                    "The workload's other replicas are in the cluster {}, where the queue {} \
                     has no flavor.",
                    pinned.cluster, self.queue.name
                ))
            });
        }
        // Wait until every cluster has been checked. Otherwise the first cluster to report would
        // always win.
        let mut closed_clusters =
            cluster_options.iter().filter_map(|options| self.closed_reason(options.cluster));
        closed_clusters
            .find(|reason| reason.code == ReasonCode::AwaitingScheduler)
            .map_or(Ok(cluster_options), Err)
    }

    fn closed_reason(&mut self, cluster: &ClusterName) -> Option<Reason> {
        let closed_reason = self.catalog.closed_clusters.get(cluster).cloned();
        let reservation = self.request.reservation;
        closed_reason
            .or_else(|| self.budgets.closed_reason(reservation, cluster))
            .or_else(|| self.isolation.closed_reason(reservation, cluster))
    }

    fn propose_in_cluster(
        &mut self,
        size: usize,
        demand: &'a PodDemand,
        options: &ClusterOptions<'a>,
    ) -> Option<Proposal> {
        if let Some(closed_reason) = self.closed_reason(options.cluster) {
            self.note(&closed_reason);
            return None;
        }
        let proposal = self.propose_best_count(size, demand, options)?;
        // A first attempt can rate a flavor as fitting without searching for victims, so confirm
        // that it fits.
        let mut charges = proposal.charges.iter().filter(|_| proposal.victims.is_empty());
        match charges.find(|charge| !self.ledgers.settled.fits(**charge)) {
            Some(short) => self.obstacles.push(Obstacle::Shortage(*short)),
            None => return Some(proposal),
        }
        None
    }
}

/// Returns the most important reasons, with at least one for each cluster.
pub(super) fn top_reasons(mut all: Vec<(Option<&ClusterName>, Reason)>) -> Vec<Reason> {
    let clusters = all.iter().map(|(cluster, _)| cluster).unique().count();
    let max_per_cluster = MAX_REASONS.div_ceil(clusters.max(1));
    all.sort_by_key(|(_, reason)| reason.code);
    let mut kept: Vec<(Option<&ClusterName>, Reason)> = Vec::new();
    for each in all {
        let has_room =
            kept.iter().filter(|(cluster, _)| *cluster == each.0).count() < max_per_cluster;
        if has_room && !kept.contains(&each) {
            kept.push(each);
        }
    }
    kept.into_iter().map(|(cluster, reason)| cluster.into_iter().fold(reason, Reason::on)).collect()
}
