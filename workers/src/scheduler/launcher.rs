//! Renders a proton's pod template at its admission.

use berth_cluster::render::{self, Blueprint};
use berth_lifecycle::{Launch, StoredReservation};
use berth_model::admission::queueing::{InstallConfig, Provisioning};
use berth_store::{Launcher, PodTemplateInput};

use crate::Workers;

pub struct Renderer<'a> {
    pub workers: &'a Workers,
    pub config: &'a InstallConfig,
}

impl Launcher for Renderer<'_> {
    fn launch(&self, input: &PodTemplateInput) -> Launch {
        let PodTemplateInput {
            ref site,
            spec,
            size,
            grant,
            reservation,
            allows_root_images,
            images,
        } = *input;
        let (settings, flavors) = (&self.workers.settings, &grant.assignment.flavors);
        let provisioning = self.provisioning(input);
        let blueprint = Blueprint {
            site,
            spec,
            size,
            pods: grant.count,
            flavors: &self.config.flavors_of(flavors),
            shared_levels: &self.config.shared_levels(
                &reservation.reservation.scheduling,
                flavors,
                &grant.nodes,
            ),
            provisioning: provisioning.as_ref(),
            allows_root_images,
            images,
            otlp_endpoint: settings.otlp_endpoint.as_deref(),
        };
        let template = render::pod_template(self.workers.fleet.install(), blueprint);
        Launch { template, draft_lifetime: settings.draft_lifetime, provisioning }
    }
}

impl Renderer<'_> {
    fn provisioning(&self, input: &PodTemplateInput) -> Option<Provisioning> {
        let (StoredReservation { reservation, version, .. }, assignment) =
            (input.reservation, &input.grant.assignment);
        let queue = self.config.queue(assignment.queue.as_ref()?)?;
        let demand = reservation.sizes.get(assignment.size).filter(|_| input.grant.count > 0)?;
        assignment.flavors.distinct().find_map(|flavor| {
            let config = self.config.provisioning(queue, flavor, demand)?.clone();
            // A request is used only once, so each admission needs a name of its own.
            let name = format!("berth-{}-{version}", reservation.id);
            Some(Provisioning { name, flavor: flavor.clone(), config, provisioned_at: None })
        })
    }
}
