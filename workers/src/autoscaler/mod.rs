//! Checks every autoscaled workload once a second. The history of readings is kept only in memory,
//! so a new leader waits longer before it scales down.

mod prometheus;
mod sampler;

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use berth_cluster::Dialer;
use berth_model::{
    observability::event::EventType,
    primitives::id::ProtonId,
    runtime::autoscaling::{Reading, ScalingHistory, ScalingMetric},
};
use berth_store::{AutoscaledProton, Result, Store};

use self::sampler::{MetricTotal, Sampler};
use crate::Workers;

const INTERVAL: Duration = Duration::from_secs(1);
/// A metric's first failure may pass, and hide the lasting one. But causes that keep changing must not flood the events.
const MAX_REPORTED_CAUSES: usize = 3;

struct Tracker {
    history: ScalingHistory,
    sampler: Sampler,
    /// These say which problems have already been reported in an event and still hold.
    is_denied: bool,
    missing_metric_causes: Vec<String>,
}

pub async fn run(workers: &Workers) {
    let (store, dialer, began) = (&workers.store, Dialer::new(&workers.fleet), Instant::now());
    let mut trackers = HashMap::<ProtonId, Tracker>::new();
    loop {
        tokio::time::sleep(INTERVAL).await;
        let protons = store.autoscaled_protons(workers.settings.autoscaler).await;
        let Ok(protons) = protons
            .inspect_err(|error| tracing::warn!(%error, "cannot list the autoscaled workloads"))
        else {
            continue;
        };
        let mut earlier = std::mem::take(&mut trackers);
        for proton in protons {
            let known = earlier
                .remove(&proton.proton)
                .filter(|tracker| tracker.sampler.site == proton.site);
            let mut tracker = known.unwrap_or_else(|| Tracker {
                history: ScalingHistory::default(),
                sampler: Sampler::start(&workers.fleet, &dialer, &proton),
                is_denied: false,
                missing_metric_causes: Vec::new(),
            });
            if let Err(error) = tracker.evaluate(store, &proton, began.elapsed()).await {
                tracing::warn!(%error, workload = %proton.site.workload, "cannot scale a workload");
            }
            trackers.insert(proton.proton, tracker);
        }
    }
}

impl Tracker {
    async fn evaluate(
        &mut self,
        store: &Store,
        autoscaled: &AutoscaledProton,
        now: Duration,
    ) -> Result<()> {
        let &AutoscaledProton { proton, ref site, ref scaler, inputs, concurrency, .. } =
            autoscaled;
        let mut missing_metric = None;
        let mut read = |metric: &ScalingMetric| match self.sampler.latest(metric) {
            _ if *metric == ScalingMetric::HttpRequestsConcurrency => concurrency,
            None => Reading::default(),
            Some(MetricTotal { total, missing_reason }) => {
                if let Some(cause) = missing_reason.as_ref().filter(|_| inputs.is_running) {
                    missing_metric = Some(format!(
                        "A replica does not report {metric}, so the workload will not scale down: {cause}"
                    ));
                }
                Reading { total, is_complete: missing_reason.is_none() }
            }
        };
        let readings: Vec<_> = scaler.goals.iter().map(|goal| read(&goal.metric)).collect();
        let advice = self.history.advise(scaler, inputs, &readings, now);

        if let Some(change) = advice.change {
            store.scale(site.workload, proton, change).await?;
        }
        let reported = &mut self.missing_metric_causes;
        match missing_metric {
            None => reported.clear(),
            Some(message)
                if reported.len() < MAX_REPORTED_CAUSES && !reported.contains(&message) =>
            {
                let event = (EventType::MetricMissing, message.as_str());
                store.record_scaling_blocked((site.workload, proton), event, None).await?;
                reported.push(message);
            }
            Some(_) => {}
        }
        if let Some((wanted, limit)) =
            advice.denied.as_ref().zip(inputs.entitled).filter(|_| !self.is_denied)
        {
            let message = format!(
                "It would scale {wanted}, but the organization's maxWorkloadReplicas is {limit}."
            );
            store
                .record_scaling_blocked(
                    (site.workload, proton),
                    (EventType::ScaleUpHeld, &message),
                    Some(wanted.clone()),
                )
                .await?;
        }
        self.is_denied = advice.denied.is_some();
        Ok(())
    }
}
