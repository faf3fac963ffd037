//! `--wait`: polls until a workload reaches a status, and prints each step on the way.

use std::time::Duration;

use berth_model::{
    api::page::Page,
    artifact::ArtifactType,
    observability::diagnosis::Diagnosis,
    primitives::id::ReplacementId,
    workload::{
        Workload,
        replacement::{Replacement, ReplacementStatus},
        status::WorkloadStatus::{self, *},
    },
};
use tokio::time::Instant;

use crate::{Api, Result, api::Received, failure::Exit, names::path_of, output::note};

const INTERVAL: Duration = Duration::from_millis(400);
pub const ENDED: [WorkloadStatus; 4] = [Stopped, Succeeded, Failed, Terminated];

#[derive(Clone, Copy, clap::Args)]
pub struct Wait {
    /// Wait until the service has started or stopped, the job has ended, or the rollout is complete.
    #[arg(long, short)]
    wait: bool,
    /// Give up waiting after this many seconds. This cancels nothing, but a deploy that times out during
    /// its build rolls nothing out.
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u32>,
    #[arg(skip = Instant::now())]
    started: Instant,
}

pub enum Poll<T> {
    Done(T),
    /// Holds a line of progress for the user.
    Pending(String),
}

/// The methods named `until_*` wait only with `--wait`, and return the workload as it is afterwards.
impl Wait {
    /// Polls with or without `--wait`, and keeps polling while the server is unavailable.
    pub async fn poll<T>(self, mut check: impl AsyncFnMut() -> Result<Poll<T>>) -> Result<T> {
        let mut printed = String::new();
        let polling = async {
            loop {
                let progress = match check().await {
                    Ok(Poll::Done(outcome)) => return Ok(outcome),
                    Ok(Poll::Pending(progress)) => progress,
                    Err(failure) if failure.exit == Exit::Unavailable => failure.message,
                    Err(failure) => return Err(failure),
                };
                if progress != printed {
                    note(&progress);
                    printed = progress;
                }
                tokio::time::sleep(INTERVAL).await;
            }
        };
        let limit =
            self.timeout.map_or(Duration::MAX, |seconds| Duration::from_secs(seconds.into()));
        let outcome =
            tokio::time::timeout(limit.saturating_sub(self.started.elapsed()), polling).await;
        outcome.unwrap_or_else(|_| {
            Err(Exit::TimedOut
                .because(format_args!("Gave up after {} s. {printed}", limit.as_secs())))
        })
    }

    /// Call this when a command starts nothing. If the workload has already ended, the result of its earlier
    /// run must not be reported as the result of this command.
    pub fn check_not_ended(self, workload: &Workload) -> Result {
        let remedy = match workload.status {
            Stopping if workload.kind == ArtifactType::Job => {
                "Its pods are ending. Try again when they have ended."
            }
            Stopping | Stopped => "Use berth start to run it.",
            status if ENDED.contains(&status) => {
                "To run it again, delete it or choose another name."
            }
            _ => return Ok(()),
        };
        let (name, status) = (workload.name.as_str(), workload.status);
        let message =
            format!("{name:?} already has the status {status}, so nothing runs. {remedy}");
        if self.wait {
            return Err(Exit::Refused.because(message));
        }
        note(message);
        Ok(())
    }

    pub async fn until_up(self, api: &Api, workload: &Workload) -> Result<Received<Workload>> {
        let goal = if workload.kind == ArtifactType::Job { Succeeded } else { Running };
        self.until(api, workload, &[goal], &[Errored, Failed, Stopped, Terminated]).await
    }

    pub async fn until_down(self, api: &Api, workload: &Workload) -> Result<Received<Workload>> {
        self.until(api, workload, &ENDED, &[]).await
    }

    /// For a workload that needed no change. An earlier command may have left it starting, rolling out or broken.
    pub async fn until_settled(self, api: &Api, workload: &Workload) -> Result<Received<Workload>> {
        let is_rolling_out = workload.replacement.as_ref().is_some_and(|it| !it.status.has_ended());
        if self.wait && is_rolling_out {
            let replacement: Replacement =
                api.get(&format!("{}/replacement", path_of(workload))).await?;
            return self.until_replaced(api, workload, replacement.id).await;
        }
        self.until_up(api, workload).await
    }

    pub fn at_most(timeout: Option<u32>) -> Self {
        Self { wait: true, timeout, started: Instant::now() }
    }

    pub fn insisting(self) -> Self {
        Self { wait: true, ..self }
    }

    pub fn is_asked_for(self) -> bool {
        self.wait
    }

    pub async fn until_replaced(
        self,
        api: &Api,
        workload: &Workload,
        replacement: ReplacementId,
    ) -> Result<Received<Workload>> {
        self.until_ended(api, workload, replacement, ReplacementStatus::Completed).await
    }

    /// A cancelled replacement ends as `failed`, unless the old version could not come back.
    pub async fn until_cancelled(
        self,
        api: &Api,
        workload: &Workload,
        replacement: ReplacementId,
    ) -> Result<Received<Workload>> {
        self.until_ended(api, workload, replacement, ReplacementStatus::Failed).await
    }

    async fn until_ended(
        self,
        api: &Api,
        workload: &Workload,
        replacement: ReplacementId,
        goal: ReplacementStatus,
    ) -> Result<Received<Workload>> {
        let path = path_of(workload);
        let check = async || {
            let history: Page<Replacement> = api.get(&format!("{path}/history")).await?;
            match history.data.iter().find(|entry| entry.id == replacement) {
                Some(ended) if ended.status == goal => Ok(Poll::Done(())),
                Some(ended) => Err(Exit::Failed.because(&ended.message)),
                None => {
                    let current = api.get::<Workload>(&path).await?.replacement;
                    Ok(Poll::Pending(current.map(|current| current.message).unwrap_or_default()))
                }
            }
        };
        match self.wait {
            true => self.poll(check).await?,
            false => note("A rollout is under way. To follow it, use berth rollout status."),
        }
        api.get(&path).await
    }

    pub async fn until(
        self,
        api: &Api,
        workload: &Workload,
        goals: &[WorkloadStatus],
        failures: &[WorkloadStatus],
    ) -> Result<Received<Workload>> {
        let path = path_of(workload);
        let check = async || {
            let workload: Received<Workload> = api.get(&path).await?;
            let status = workload.status;
            if goals.contains(&status) {
                return Ok(Poll::Done(workload));
            }
            if failures.contains(&status) {
                let Diagnosis { summary, remedy, .. } =
                    api.get(&format!("{path}/diagnosis")).await?;
                let (name, remedy) = (workload.name.as_str(), remedy.unwrap_or_default());
                return Err(
                    Exit::Failed.because(format_args!("{name:?} is {status}. {summary}\n{remedy}"))
                );
            }
            Ok(Poll::Pending(format!("{status}: {}", workload.status_details.summary)))
        };
        if self.wait { self.poll(check).await } else { api.get(&path).await }
    }
}
