//! Admission fair sharing: how much each LocalQueue has used, as a score by which its queue is ordered.
//!
//! Usage is an average over time, in which a moment counts half as much with each half-life that has
//! passed. So a sample follows from the one before it and the usage records between them.

use std::{collections::BTreeMap, time::Duration};

use chrono::{DateTime, TimeDelta, Utc};

use crate::{
    admission::queueing::{
        AdmissionFairSharing, Amount, Configuration, InstallConfig, QueueName, ResourceName,
    },
    primitives::id::OrganizationId,
};

/// Older usage has less than a thousandth of its weight left, so a first sample does not read it.
const HALF_LIVES_READ: f64 = 10.0;
/// The bounds on the seconds between samples. The positions that users see are as old as the last one.
const SAMPLE_PERIOD: (f64, f64) = (1.0, 10.0);

/// Cores, bytes and devices, by resource.
pub type ResourceUsage = BTreeMap<ResourceName, f64>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LocalQueueKey {
    pub queue: QueueName,
    pub organization: OrganizationId,
    pub name: String,
}

/// The average usage of each LocalQueue up to one moment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct UsageSample {
    pub taken_at: DateTime<Utc>,
    pub half_life_seconds: f64,
    pub averages: BTreeMap<LocalQueueKey, ResourceUsage>,
}

/// The part of the configuration that admission fair sharing depends on.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct UsagePolicy {
    settings: AdmissionFairSharing,
    /// The LocalQueues of the queues that are ordered by usage, sorted, with their weights.
    weights: Vec<(LocalQueueKey, Amount)>,
}

impl UsagePolicy {
    pub fn of(config: &InstallConfig) -> Self {
        let default = Configuration::default();
        let settings = config.configuration().unwrap_or(&default).admission_fair_sharing();
        let Some(settings) = settings.filter(|_| config.orders_any_queue_by_usage()) else {
            return Self::default();
        };
        let weights = config.local_queues().filter_map(|(organization, name, local)| {
            config.queue(&local.cluster_queue).filter(|queue| queue.is_ordered_by_usage())?;
            let queue = local.cluster_queue.clone();
            Some((
                LocalQueueKey { queue, organization, name: name.into() },
                local.fair_sharing.weight,
            ))
        });
        Self { settings, weights: weights.collect::<BTreeMap<_, _>>().into_iter().collect() }
    }

    pub fn is_unused(&self) -> bool {
        self.weights.is_empty()
    }

    pub fn local_queues(&self) -> impl Iterator<Item = &LocalQueueKey> {
        self.weights.iter().map(|(key, _)| key)
    }

    pub fn sample_period(&self) -> Duration {
        Duration::from_secs_f64(
            self.settings.interval_seconds().clamp(SAMPLE_PERIOD.0, SAMPLE_PERIOD.1),
        )
    }

    /// Returns the LocalQueue that counts a workload's usage of `queue`. That is the one that the workload
    /// names, or else its organization's first, so that no name escapes the count.
    pub fn local_queue(
        &self,
        queue: &QueueName,
        organization: OrganizationId,
        named: Option<&str>,
    ) -> Option<&LocalQueueKey> {
        let owner = (queue, organization);
        let first = self.weights.partition_point(|(key, _)| (&key.queue, key.organization) < owner);
        let keys = self.weights.iter().skip(first).map(|(key, _)| key);
        let mut own = keys.take_while(|key| (&key.queue, key.organization) == owner);
        own.clone().find(|key| key.name == named.unwrap_or(QueueName::DEFAULT)).or(own.next())
    }

    /// Returns the LocalQueue's score, of which the lowest goes first. It counts what is `held` now as if it
    /// were kept for one more sampling interval, so each admission raises the score at once.
    pub fn score(&self, key: &LocalQueueKey, sample: &UsageSample, held: &ResourceUsage) -> f64 {
        let weighted = |usage: &ResourceUsage| {
            let parts =
                usage.iter().map(|(resource, amount)| self.settings.weight_of(resource) * amount);
            parts.fold(0.0, |sum, part| sum + part)
        };
        let kept = self.decay(self.settings.interval_seconds());
        let usage =
            kept * sample.averages.get(key).map_or(0.0, weighted) + (1.0 - kept) * weighted(held);
        let found = self.weights.binary_search_by(|(other, _)| other.cmp(key));
        match found.ok().and_then(|index| self.weights.get(index)) {
            Some((_, weight)) if *weight > Amount::ZERO => usage / weight.as_f64(),
            _ => f64::INFINITY,
        }
    }

    /// Begins the sample for `now`, and returns the time from which usage records must be added to it. It starts
    /// over if `last` was taken under another configuration, so a sample always equals what the records give.
    pub fn begin_sample(
        &self,
        last: UsageSample,
        now: DateTime<Utc>,
    ) -> (UsageSample, DateTime<Utc>) {
        let half_life_seconds = self.settings.half_life_seconds();
        let horizon =
            now - TimeDelta::milliseconds((HALF_LIVES_READ * half_life_seconds * 1e3) as i64);
        let is_usable = last.half_life_seconds == half_life_seconds
            && (horizon..=now).contains(&last.taken_at)
            && last.averages.keys().eq(self.local_queues());
        let (mut averages, since) = match is_usable {
            true => (last.averages, last.taken_at),
            false => (
                self.local_queues().map(|key| (key.clone(), ResourceUsage::new())).collect(),
                horizon,
            ),
        };
        let kept = self.decay((now - since).as_seconds_f64());
        averages.values_mut().flat_map(BTreeMap::values_mut).for_each(|amount| *amount *= kept);
        (UsageSample { taken_at: now, half_life_seconds, averages }, since)
    }

    /// Returns the fraction of an average that is left after this long.
    fn decay(&self, seconds: f64) -> f64 {
        (-seconds / self.settings.half_life_seconds()).exp2()
    }
}
