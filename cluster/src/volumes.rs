//! Makes and deletes the claims of Berth's own volumes, and reads the access modes of any.

use berth_model::{
    cluster::volumes::{ManagedVolume, VolumeStatus},
    identity::Namespace,
    runtime::volume::Volume,
};
use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use kube::api::{ListParams, PostParams};
use serde_json::json;

use crate::{
    Cluster, Error, Result, client::ignore_not_found, labels, objects::delete_preconditions, render,
};

impl Cluster {
    /// Takes a step towards what the volume's status asks, and returns whether that is reached. A claim that is not
    /// this volume's is neither used nor deleted.
    pub async fn settle_volume(
        &self,
        namespace: &Namespace,
        volume: &ManagedVolume,
    ) -> Result<bool> {
        let api = self.api::<PersistentVolumeClaim>(&namespace.name);
        let is_own = |claim: &PersistentVolumeClaim| {
            labels::get(&claim.metadata, labels::VOLUME) == Some(volume.id.as_str())
        };
        match (volume.status, self.claim(&namespace.name, &volume.name).await?) {
            (VolumeStatus::Deleting, Some(claim)) if is_own(&claim) => {
                ignore_not_found(api.delete(&volume.name, &delete_preconditions(&claim)).await)
                    .map(|()| false)
            }
            (VolumeStatus::Deleting, _) => Ok(true),
            (_, Some(claim)) if is_own(&claim) => Ok(true),
            (_, Some(_)) => {
                Err(Error::Refused("the namespace already has a claim with this name".into()))
            }
            (_, None) => {
                let mut metadata =
                    render::namespace_metadata(self.install, namespace, &volume.name);
                metadata
                    .labels
                    .get_or_insert_default()
                    .insert(labels::VOLUME.into(), volume.id.to_string());
                let mode = if volume.shared { "ReadWriteMany" } else { "ReadWriteOnce" };
                let spec = json!({"accessModes": [mode], "resources": {"requests": {"storage": volume.size.bytes().to_string()}}});
                let claim = PersistentVolumeClaim {
                    metadata,
                    spec: serde_json::from_value(spec)?,
                    status: None,
                };
                Ok(api.create(&PostParams::default(), &claim).await.map(|_| true)?)
            }
        }
    }

    /// The workers may list claims, but not get one.
    pub(crate) async fn claim(
        &self,
        namespace: &str,
        name: &str,
    ) -> Result<Option<PersistentVolumeClaim>> {
        let params = ListParams::default().fields(&format!("metadata.name={name}"));
        Ok(self.api::<PersistentVolumeClaim>(namespace).list(&params).await?.items.pop())
    }

    /// Whether the volumes let a service run on two nodes at once.
    pub async fn are_volumes_shared(&self, namespace: &str, volumes: &[Volume]) -> Result<bool> {
        for volume in volumes {
            let claim = self.claim(namespace, &volume.claim_name).await?;
            let mut modes = claim.and_then(|claim| claim.spec?.access_modes).into_iter().flatten();
            if !modes.any(|mode| allows_two_nodes(&mode, volume.read_only == Some(true))) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn allows_two_nodes(access_mode: &str, is_read_only: bool) -> bool {
    access_mode == "ReadWriteMany" || (access_mode == "ReadOnlyMany" && is_read_only)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_mode_for_many_nodes_lets_a_replica_move() {
        for (mode, when_read_only, when_written) in [
            ("ReadWriteMany", true, true),
            ("ReadOnlyMany", true, false),
            ("ReadWriteOnce", false, false),
            ("ReadWriteOncePod", false, false),
        ] {
            let found = (allows_two_nodes(mode, true), allows_two_nodes(mode, false));
            assert_eq!(found, (when_read_only, when_written), "{mode}");
        }
    }
}
