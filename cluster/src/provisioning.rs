//! Asks the cluster's autoscaler for all of a workload's nodes at once, with a ProvisioningRequest.

use berth_model::{
    admission::queueing::Provisioning, primitives::text::excerpt, workload::proton::Site,
};
use k8s_openapi::{
    api::core::v1::{PodTemplate, PodTemplateSpec},
    apimachinery::pkg::apis::meta::v1::OwnerReference,
};
use kube::{
    Api, Resource,
    api::{
        ApiResource, DeleteParams, DynamicObject, GroupVersionKind, ListParams, ObjectMeta,
        PostParams,
    },
};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Cluster, Error, LiveObjects, Result, labels, render::site_metadata};

const MESSAGE_CHARS: usize = 500;

#[derive(Debug, PartialEq, Eq)]
pub enum ProvisioningState {
    /// It holds the autoscaler's last word, which may be empty.
    Pending(String),
    Provisioned,
    Failed(String),
}

/// Returns the annotations by which pods claim the nodes that were added for them.
pub(crate) fn pod_annotations(Provisioning { name, config, .. }: &Provisioning) -> labels::Labels {
    labels::from_pairs([
        ("autoscaling.x-k8s.io/consume-provisioning-request", name),
        ("autoscaling.x-k8s.io/provisioning-class-name", &config.provisioning_class_name),
    ])
}

impl Cluster {
    /// Creates the request unless it exists. The Deployment or Job owns it, so Kubernetes deletes it with
    /// that.
    pub async fn provision(
        &self,
        site: &Site,
        live: &LiveObjects,
        wanted: &Provisioning,
        (template, pods): (&Value, u32),
    ) -> Result<ProvisioningState> {
        let pods = (PodTemplateSpec::deserialize(template)?, pods);
        match self.request_nodes(site, live, wanted, pods).await {
            // The request is invalid or forbidden, or the cluster has no such API. Other errors may pass.
            Err(kube::Error::Api(status)) if matches!(status.code, 400 | 403 | 404 | 422) => {
                Ok(ProvisioningState::Failed(Error::Refused(status.message).to_string()))
            }
            other => Ok(other?),
        }
    }

    async fn request_nodes(
        &self,
        site: &Site,
        live: &LiveObjects,
        wanted: &Provisioning,
        (template, pods): (PodTemplateSpec, u32),
    ) -> kube::Result<ProvisioningState> {
        let kind = ApiResource::from_gvk(&GroupVersionKind::gvk(
            "autoscaling.x-k8s.io",
            "v1",
            "ProvisioningRequest",
        ));
        let requests =
            Api::<DynamicObject>::namespaced_with(self.client.clone(), &site.namespace, &kind);
        if let Some(request) = requests.get_opt(&wanted.name).await? {
            return Ok(state_of(&request.data["status"]));
        }
        let Some(owner) = owner_of(live) else {
            return Ok(ProvisioningState::Pending(String::new()));
        };

        // A service that scales to zero keeps its Deployment, and with it the requests of earlier starts.
        let templates = self.api::<PodTemplate>(&site.namespace);
        let earlier = ListParams::default()
            .labels(&format!("{}={}", labels::DEPLOYMENT, site.deployment))
            .fields(&format!("metadata.name!={}", wanted.name));
        requests.delete_collection(&DeleteParams::default(), &earlier).await?;
        templates.delete_collection(&DeleteParams::default(), &earlier).await?;

        let metadata = ObjectMeta {
            name: Some(wanted.name.clone()),
            owner_references: Some(vec![owner]),
            ..site_metadata(self.install, site)
        };
        let template = PodTemplate { metadata: metadata.clone(), template: Some(template) };
        match templates.create(&PostParams::default(), &template).await {
            Err(kube::Error::Api(status)) if status.code == 409 => {}
            created => drop(created?),
        }
        let spec = json!({
            "provisioningClassName": wanted.config.provisioning_class_name,
            "parameters": wanted.config.parameters,
            "podSets": [{"count": pods, "podTemplateRef": {"name": wanted.name}}],
        });
        let request = DynamicObject { metadata, ..DynamicObject::new(&wanted.name, &kind) }
            .data(json!({"spec": spec}));
        requests.create(&PostParams::default(), &request).await?;
        Ok(ProvisioningState::Pending(String::new()))
    }
}

fn owner_of(live: &LiveObjects) -> Option<OwnerReference> {
    let deployment = live.deployment.as_ref().and_then(|deployment| deployment.owner_ref(&()));
    deployment.or_else(|| live.job.as_ref()?.owner_ref(&()))
}

/// A booking that has expired before any pod started no longer holds the nodes, so it counts as a failure.
fn state_of(status: &Value) -> ProvisioningState {
    let conditions = || status["conditions"].as_array().into_iter().flatten();
    let message = |condition: &Value| {
        excerpt(condition["message"].as_str().unwrap_or_default(), MESSAGE_CHARS)
    };
    let met =
        |kind: &str| conditions().find(|each| each["type"] == kind && each["status"] == "True");
    match ["Failed", "CapacityRevoked", "BookingExpired"].into_iter().find_map(met) {
        Some(failure) => ProvisioningState::Failed(message(failure)),
        None if met("Provisioned").is_some() => ProvisioningState::Provisioned,
        None => {
            let progress = conditions().find(|each| each["type"] == "Provisioned");
            ProvisioningState::Pending(progress.map(message).unwrap_or_default())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{ProvisioningState::*, *};

    #[test]
    fn a_failure_outweighs_an_earlier_success() {
        let cases = [
            (vec![], Pending(String::new())),
            (vec![("Accepted", "True"), ("Provisioned", "False")], Pending("Provisioned".into())),
            (vec![("Provisioned", "True"), ("Failed", "False")], Provisioned),
            (
                vec![("Provisioned", "True"), ("BookingExpired", "True")],
                Failed("BookingExpired".into()),
            ),
        ];
        for (conditions, expected) in cases {
            let conditions = conditions
                .iter()
                .map(|(kind, status)| json!({"type": kind, "status": status, "message": kind}));
            assert_eq!(state_of(&json!({"conditions": Vec::from_iter(conditions)})), expected);
        }
    }
}
