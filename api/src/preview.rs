//! Builds the response to a dry run of creating a workload.

use berth_admission::Snapshot;
use berth_cluster::render::{self, Blueprint};
use berth_model::{
    admission::{Assignment, Grant, Preview},
    workload::proton::FrozenProton,
};
use berth_store::{Caller, DryRunSnapshot};

use crate::Api;

impl Api {
    /// Previews a workload. This runs a whole admission pass, so call it on a blocking thread.
    pub(crate) fn preview(&self, caller: &Caller, dry_run: DryRunSnapshot) -> Preview {
        let DryRunSnapshot {
            now,
            inputs,
            others,
            newcomer,
            site,
            frozen: FrozenProton { spec, mut runtime },
            turn: _held_until_done,
        } = dry_run;
        let reservations: Vec<_> = others.iter().collect();
        let snapshot = Snapshot {
            inputs: &inputs,
            settings: self.settings.admission,
            reservations: &reservations,
            bystanders: &[],
            now,
        };
        let (forecast, grant) = berth_admission::forecast(&snapshot, &newcomer, &spec.sizes);

        // A workload that would wait is shown with its first size and no flavor.
        let Grant { assignment, count, nodes } =
            grant.unwrap_or(Grant::unplaced(Assignment::default(), spec.replica_count));
        let mut objects = Vec::new();
        if let Some(size) = spec.sizes.get(assignment.size) {
            runtime.set_resolved_size(size);
            let blueprint = Blueprint {
                site: &site,
                spec: &spec,
                size,
                pods: count,
                flavors: &inputs.config.flavors_of(&assignment.flavors),
                shared_levels: &inputs.config.shared_levels(
                    &newcomer.scheduling,
                    &assignment.flavors,
                    &nodes,
                ),
                provisioning: None,
                allows_root_images: caller.allows_root_images,
                images: &Default::default(),
                otlp_endpoint: self.settings.otlp_endpoint.as_deref(),
            };
            objects = render::preview(self.fleet.install(), blueprint);
        }
        Preview { forecast, runtime, scheduling: newcomer.scheduling, objects }
    }
}
