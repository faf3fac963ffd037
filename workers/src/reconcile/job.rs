//! What to report of a job whose attempt is over.

use berth_cluster::{AttemptState, Live};
use berth_store::{Goal, JobEnd, ProtonState};

use super::{converge::Outcome, observe::last_words, verdict::job};
use crate::Workers;

/// Whether it succeeded before its eviction reached it, and so must not run again.
pub fn has_outrun_eviction(proton: &ProtonState, live: &Live) -> bool {
    matches!(proton.goal, Goal::Release { returns: true, .. })
        && live
            .attempt(proton.retries)
            .is_some_and(|attempt| attempt.state == AttemptState::Succeeded)
}

/// Its logs are kept first, since its pods are removed once this is reported.
pub async fn end_of(workers: &Workers, outcome: &Outcome, proton: &ProtonState) -> Option<JobEnd> {
    let (site, live) = (&outcome.state.site, outcome.live.as_ref()?);
    let counts = matches!(proton.goal, Goal::Run { .. }) || has_outrun_eviction(proton, live);
    let attempt = live
        .attempt(proton.retries)
        .filter(|attempt| counts && attempt.state != AttemptState::Going)?;
    workers.archivist.keep_ended(site, live).await;
    if attempt.state == AttemptState::Succeeded {
        let verdict = job::succeeded(attempt.replicas.len());
        return Some(JobEnd {
            verdict,
            exit_code: Some(0),
            replicas: attempt.replicas,
            log_tail: Vec::new(),
        });
    }
    let failure = job::first_failure(&attempt.replicas);
    let primary = failure.and_then(|pod| pod.containers.first());
    let log_tail = match failure.zip(primary) {
        Some((pod, primary)) => last_words(workers, site, live, &pod.name, &primary.name).await,
        None => None,
    };
    Some(JobEnd {
        verdict: job::failed(failure),
        exit_code: primary.and_then(|primary| primary.exit_code),
        log_tail: log_tail.unwrap_or_default(),
        replicas: attempt.replicas,
    })
}
