//! `start`, `stop`, `wait`, `scale` and `delete`.

use berth_model::workload::Workload;
use serde::de::IgnoredAny;

use crate::{
    Api, Failure, Result,
    all_orgs::AllOrgs,
    api::Received,
    inspect::{WorkloadArgs, print_status},
    names::{self, path_of},
    output::{Printer, line},
    selection::Selection,
    update::Update,
    wait::Wait,
};

#[derive(clap::Args)]
#[command(mut_arg("workloads", |names| names.required_unless_present_any(["organization", "node", "gpus", "idle"])))]
#[command(mut_arg("all_orgs", |flag| flag.requires("reason").conflicts_with("wait")))]
pub struct Stop {
    #[command(flatten)]
    targets: Targets,
    #[command(flatten)]
    wait: Wait,
    #[command(flatten)]
    scope: AllOrgs,
    /// Why they are stopped. Their users see this, with your name.
    #[arg(long, requires = "all_orgs")]
    reason: Option<String>,
}

#[derive(clap::Args)]
pub struct Targets {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    printer: Printer,
}

#[derive(clap::Args)]
pub struct Await {
    #[command(flatten)]
    targets: Targets,
    /// Give up after this many seconds.
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u32>,
}

#[derive(clap::Args)]
pub struct Start {
    #[command(flatten)]
    target: WorkloadArgs,
    #[command(flatten)]
    wait: Wait,
}

#[derive(clap::Args)]
pub struct Scale {
    #[command(flatten)]
    target: WorkloadArgs,
    #[command(flatten)]
    wait: Wait,
    /// The new number of replicas. Setting it turns autoscaling off.
    replicas: u32,
}

impl Start {
    pub async fn run(self, api: &Api) -> Result {
        let workload = names::workload(api, &self.target.workload).await?;
        crate::budgets::warn(api).await;
        api.post_empty::<IgnoredAny>(&format!("{}/start", path_of(&workload))).await?;
        print_status(self.target.printer, &self.wait.until_up(api, &workload).await?)
    }
}

impl Stop {
    pub async fn run(self, api: &Api) -> Result {
        let Self { targets, wait, scope, reason } = self;
        if let Some(reason) = reason {
            return scope.stop(api, &targets.selection, &reason, targets.printer).await;
        }
        let (found, mut failures) = (targets.selection.find(api).await?, Vec::new());
        let stop = async |workload: Received<Workload>| {
            api.post_empty::<IgnoredAny>(&format!("{}/stop", path_of(&workload))).await?;
            Ok(workload)
        };
        let stopping = each(found, stop, &mut failures).await;
        let stopped =
            each(stopping, async |it| wait.until_down(api, &it).await, &mut failures).await;
        targets.report(&stopped, failures, |workload| print_status(targets.printer, workload))
    }
}

impl Await {
    pub async fn run(self, api: &Api) -> Result {
        let (Self { targets, timeout }, mut failures) = (self, Vec::new());
        let (wait, found) = (Wait::at_most(timeout), targets.selection.find(api).await?);
        let done = each(found, async |it| wait.until_up(api, &it).await, &mut failures).await;
        targets.report(&done, failures, |workload| print_status(targets.printer, workload))
    }
}

/// Goes on after a failure, so that one workload keeps no other from being stopped or deleted.
async fn each(
    workloads: Vec<Received<Workload>>,
    act: impl AsyncFn(Received<Workload>) -> Result<Received<Workload>>,
    failures: &mut Vec<Failure>,
) -> Vec<Received<Workload>> {
    let (mut done, is_single) = (Vec::new(), workloads.len() == 1);
    for workload in workloads {
        let name = workload.name.clone();
        match act(workload).await {
            Ok(workload) => done.push(workload),
            Err(failure) if is_single => failures.push(failure),
            Err(failure) => {
                failures.push(failure.exit.because(format_args!("{}: {failure}", name.as_str())))
            }
        }
    }
    done
}

impl Targets {
    pub async fn delete(self, api: &Api) -> Result {
        let mut failures = Vec::new();
        let delete = async |it: Received<Workload>| api.delete(&path_of(&it)).await.map(|()| it);
        let deleted = each(self.selection.find(api).await?, delete, &mut failures).await;
        self.report(&deleted, failures, |it| {
            line(format_args!("Deleted {} ({}).", it.name.as_str(), it.id))
        })
    }

    fn report(
        &self,
        done: &[Received<Workload>],
        failures: Vec<Failure>,
        print: impl Fn(&Received<Workload>) -> Result,
    ) -> Result {
        match done {
            [] => {}
            [one] if self.selection.is_single() => self.printer.show(one, || print(one))?,
            all => self.printer.show(&all, || all.iter().try_for_each(print))?,
        }
        failures
            .first()
            .map_or(Ok(()), |first| Err(first.exit.because(itertools::join(&failures, "\n"))))
    }
}

impl Scale {
    pub async fn run(self, api: &Api) -> Result {
        let Self { target, wait, replicas } = self;
        let mut update = Update::of(names::workload(api, &target.workload).await?);
        update.set_replicas(replicas);
        update.check(wait)?;
        print_status(
            target.printer,
            &update.submit(api, &Default::default()).await?.finish(api, wait).await?,
        )
    }
}
