//! Gives all of a proton's pods the same digest and the right user, without Berth calling a
//! registry.
//!
//! 1. The first pods name the image by tag, and may run as any user but root.
//! 2. Their nodes report the digest, or refuse an image whose user is root or a name. [`resolve`]
//!    reads those results.
//! 3. A resolved user goes into the stored template, which replaces the pods.
//! 4. A resolved digest is added when objects are planned. [`Cluster::enforce_digests`] also adds
//!    it to the running ReplicaSet, which replaces no pods.

mod resolve;

use berth_model::{
    runtime::volume::HOME_PATH,
    workload::proton::{DEFAULT_UID, Digest, ImageUser, ProtonSpec, ResolvedImages, Site},
};
use k8s_openapi::api::{
    apps::v1::{Deployment, ReplicaSet},
    core::v1::{
        Container, DownwardAPIVolumeFile, DownwardAPIVolumeSource, ObjectFieldSelector, Pod,
        PodSpec, PodTemplateSpec, Volume, VolumeMount,
    },
};
use kube::ResourceExt;
use serde::Deserialize;
use serde_json::{Value, json};

pub(crate) use self::resolve::refused_user;
use crate::{
    Cluster, LiveObjects, Result,
    plan::{Write, deployment, steering},
    pods,
    render::container::plain,
};

/// Returns the stored template, with each container set to run as the user that `images` has for
/// it.
pub fn with_users(template: &Value, spec: &ProtonSpec, images: &ResolvedImages) -> Result<Value> {
    let mut template = PodTemplateSpec::deserialize(template)?;
    set_users(&mut template, spec, images);
    Ok(json!(template))
}

pub(crate) fn set_users(
    template: &mut PodTemplateSpec,
    spec: &ProtonSpec,
    images: &ResolvedImages,
) {
    let Some(pod) = &mut template.spec else { return };
    if pod.security_context.as_ref().is_none_or(|context| context.run_as_non_root != Some(true)) {
        return;
    }
    for (index, given) in spec.containers.iter().enumerate() {
        let name = given.name_in_pod(index);
        let Some(user) = images.get(&name).and_then(|image| image.user.as_ref()) else { continue };
        let lacks_user = |each: &&mut Container| {
            each.name == name
                && each
                    .security_context
                    .as_ref()
                    .is_none_or(|context| context.run_as_user.is_none())
        };
        let Some(container) = containers_mut(pod).find(lacks_user) else { continue };
        let is_given =
            |name: &str| given.environment_vars.iter().any(|each| each.name() == Some(name));
        run_as(container, user, is_given);
        if let ImageUser::Assigned { passwd: Some(passwd), .. } = user {
            let (volume, annotation) = (format!("passwd-{index}"), format!("berth/passwd-{index}"));
            container.volume_mounts.get_or_insert_default().push(VolumeMount {
                name: volume.clone(),
                mount_path: "/etc/passwd".into(),
                sub_path: Some("passwd".into()),
                ..Default::default()
            });
            pod.volumes.get_or_insert_default().push(passwd_volume(volume, &annotation));
            let annotations =
                template.metadata.get_or_insert_default().annotations.get_or_insert_default();
            annotations.insert(annotation, passwd.clone());
        }
    }
}

pub(crate) fn containers_mut(pod: &mut PodSpec) -> impl Iterator<Item = &mut Container> {
    pod.containers.iter_mut().chain(pod.init_containers.iter_mut().flatten())
}

pub(crate) fn pin(pod: &mut PodSpec, images: &ResolvedImages) {
    for container in containers_mut(pod) {
        let digest = images.get(&container.name).and_then(|image| image.digest.as_ref());
        if let Some((image, digest)) = container.image.as_mut().zip(digest) {
            *image = digest.pin(image);
        }
    }
}

fn run_as(container: &mut Container, user: &ImageUser, is_given: impl Fn(&str) -> bool) {
    let context = container.security_context.get_or_insert_default();
    let variables = match user {
        // The container runtime takes the groups and HOME from the image, as Docker does.
        ImageUser::Own { name, uid } => {
            context.run_as_user = Some((*uid).into());
            vec![plain("LOGNAME", name)]
        }
        ImageUser::Assigned { name, .. } => {
            (context.run_as_user, context.run_as_group) =
                (Some(DEFAULT_UID.into()), Some(DEFAULT_UID.into()));
            vec![plain("LOGNAME", name), plain("USER", name), plain("HOME", HOME_PATH)]
        }
    };
    let present = container.env.get_or_insert_default();
    for variable in variables.into_iter().filter(|each| !is_given(&each.name)) {
        present.retain(|each| each.name != variable.name);
        present.push(variable);
    }
}

/// Returns a volume that exposes a pod annotation as a file. Unlike a ConfigMap, it needs no extra
/// object.
fn passwd_volume(name: String, annotation: &str) -> Volume {
    let field_path = format!("metadata.annotations['{annotation}']");
    let file = DownwardAPIVolumeFile {
        path: "passwd".into(),
        field_ref: Some(ObjectFieldSelector { field_path, api_version: None }),
        ..Default::default()
    };
    let source = DownwardAPIVolumeSource { items: Some(vec![file]), default_mode: None };
    Volume { name, downward_api: Some(source), ..Default::default() }
}

/// Whether the pod named a tag and got a different image from the proton's. That happens if the tag
/// moved before the node pulled it, or before a container restarted.
fn runs_other_image(pod: &Pod, images: &ResolvedImages) -> bool {
    pods::containers(pod).any(|container| {
        let is_tag = container.image.as_ref().is_some_and(|image| !image.contains('@'));
        let pinned = images.get(&container.name).and_then(|image| image.digest.as_ref());
        let Some((pinned, status)) =
            pinned.filter(|_| is_tag).zip(pods::status_of(pod, &container.name))
        else {
            return false;
        };
        refused_user(status).is_some()
            || Digest::of(&status.image_id).is_some_and(|found| found != *pinned)
    })
}

/// Returns the write that gives a ReplicaSet the digests, and the steering of its paused Deployment. It
/// changes no pod, and makes the two match again.
fn aligned(
    set: &ReplicaSet,
    owner: &Deployment,
    images: &ResolvedImages,
) -> Option<Write<ReplicaSet>> {
    let mut edited = set.clone();
    let pod = edited.spec.as_mut()?.template.as_mut()?.spec.as_mut()?;
    pin(pod, images);
    steering::copy(owner.spec.as_ref()?.template.spec.as_ref()?, pod);
    (edited != *set).then_some(Write::Replace(edited))
}

impl Cluster {
    /// Makes all future pods use the proton's digests and steering, and deletes the pods that run other digests.
    pub async fn enforce_digests(
        &self,
        site: &Site,
        live: &LiveObjects,
        images: &ResolvedImages,
    ) -> Result<()> {
        if let Some(present) = &live.deployment {
            let digests = deployment::digests_annotation(images);
            if !deployment::is_paused(present)
                || present.annotations().get(deployment::DIGESTS) != digests.as_ref()
            {
                return Ok(());
            }
            for set in &live.replica_sets {
                self.write(&site.namespace, aligned(set, present, images)).await?;
            }
            // Until the rollout is complete, a deleted pod's replacement would use the tag again.
            if !deployment::has_rolled_out(present) {
                return Ok(());
            }
        }
        for pod in live.active_pods().filter(|pod| runs_other_image(pod, images)) {
            self.write(&site.namespace, Some(Write::Delete(pod.clone()))).await?;
        }
        Ok(())
    }
}
