//! What to report of a proton that should run.

use berth_cluster::{Live, Tail};
use berth_model::{
    proton::Site,
    status::{Verdict, WorkloadStatus},
    text::excerpt,
};
use berth_store::{Next, Observation, ProtonState, Report};
use chrono::Utc;

use super::{
    converge::Outcome,
    verdict::{self, Facts, Finding, Wait},
};
use crate::Workers;

const TAIL_LINES: usize = 30;
const TAIL_BYTES: usize = 256 << 10;
const TAIL_LINE_CHARS: usize = 500;

pub async fn observe(
    workers: &Workers,
    outcome: &Outcome,
    proton: &ProtonState,
) -> (Option<Report>, Next) {
    let wait = Wait { so_far: proton.unready_for, limit: proton.spec.startup_timeout() };
    let failure = outcome.failure.as_ref().map(ToString::to_string);
    let Some(live) = &outcome.live else {
        // Not seeing the cluster says nothing about pods that were running, or failing.
        let is_starting =
            !matches!(proton.status, WorkloadStatus::Running | WorkloadStatus::Errored);
        let verdict = wait.unless_over(Verdict::new(
            proton.status,
            "ClusterUnavailable",
            failure.unwrap_or_default(),
        ));
        let observation =
            Observation { verdict, replicas: None, log_tail: None, service_address: None };
        return (is_starting.then_some(Report::Observed(observation)), Next::WhenWoken);
    };

    let (site, wanted, replicas) =
        (&outcome.state.site, proton.spec.replica_count, live.replicas());
    let refusal = failure.as_deref().or(live.refusal());
    let (verdict, log_tail, next) =
        match verdict::examine(&Facts { wanted, replicas: &replicas, refusal, now: Utc::now() }) {
            Finding::Ready(replica) => match workers.gate.pass(site, proton, replica).await {
                Ok(()) => (verdict::running(wanted), Some(Vec::new()), Next::WhenWoken),
                Err(cause) => {
                    let verdict = verdict::unreachable(proton.spec.port, &cause);
                    (wait.unless_over(verdict), None, Next::After(wait.until_next_knock()))
                }
            },
            Finding::Starting(verdict) => (
                wait.unless_over(verdict),
                None,
                wait.until_over().map_or(Next::WhenWoken, Next::After),
            ),
            Finding::Broken(verdict) => (verdict, None, Next::WhenWoken),
            Finding::Crashing { verdict, pod, container } => (
                verdict,
                last_words(workers, site, live, pod, container).await,
                Next::After(verdict::STEADY_AFTER),
            ),
        };
    let service_address = live.service_address();
    (
        Some(Report::Observed(Observation {
            verdict,
            replicas: Some(replicas),
            log_tail,
            service_address,
        })),
        next,
    )
}

/// The end of the container's last run that is over, if its node still has any of it.
async fn last_words(
    workers: &Workers,
    site: &Site,
    live: &Live,
    pod: &str,
    container: &str,
) -> Option<Vec<String>> {
    let run = live
        .runs()
        .filter(|run| run.pod == pod && run.container == container && run.is_over())
        .last()?;
    let mut tail = Tail::new(TAIL_LINES, TAIL_BYTES);
    workers.cluster.read_log(site, &run, None, &mut tail).await.ok()?;
    let lines: Vec<_> =
        tail.into_lines().iter().map(|line| excerpt(&line.message, TAIL_LINE_CHARS)).collect();
    (!lines.is_empty()).then_some(lines)
}
