//! `start`, `stop`, `scale` and `delete`.

use berth_model::workload::Workload;
use serde::de::IgnoredAny;

use crate::{
    Api, Result,
    inspect::{WorkloadArgs, print_status},
    names::{self, path_of},
    output::line,
    update::Update,
    wait::Wait,
};

#[derive(clap::Args)]
pub struct StartOrStop {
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

impl StartOrStop {
    pub async fn start(self, api: &Api) -> Result {
        let workload = self.request(api, "start").await?;
        print_status(self.target.printer, &self.wait.until_up(api, &workload).await?)
    }

    pub async fn stop(self, api: &Api) -> Result {
        let workload = self.request(api, "stop").await?;
        print_status(self.target.printer, &self.wait.until_down(api, &workload).await?)
    }

    async fn request(&self, api: &Api, action: &str) -> Result<Workload> {
        let workload = names::workload(api, &self.target.workload).await?.value;
        api.post_empty::<IgnoredAny>(&format!("{}/{action}", path_of(&workload))).await?;
        Ok(workload)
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

pub async fn delete(api: &Api, target: WorkloadArgs) -> Result {
    let workload = names::workload(api, &target.workload).await?;
    api.delete(&path_of(&workload)).await?;
    target.printer.show(&workload, || {
        line(format_args!("Deleted {} ({}).", workload.name.as_str(), workload.id))
    })
}
