//! Reads an image's digest and user from a pod. Where the pod's status is not enough, an ephemeral
//! container of the same image runs in it, which needs no new pod, no quota and no second download.

use berth_model::workload::proton::{
    DEFAULT_UID, Digest, ImageUser, ResolvedImage, ResolvedImages, Site,
};
use itertools::Itertools;
use k8s_openapi::api::core::v1::{
    Capabilities, ContainerStatus, EphemeralContainer, Pod, SecurityContext,
};
use kube::{
    ResourceExt,
    api::{Patch, PatchParams},
};
use serde_json::json;

use crate::{
    Cluster, LiveObjects, Result, pods,
    render::container::{literal, no_gpus},
};

/// Prints `/etc/passwd` using only shell built-ins, since the image may have no other programs.
const SHOW_PASSWD: &str = r#"while IFS= read -r line || [ -n "$line" ]; do printf '%s\n' "$line"; done </etc/passwd >/dev/termination-log"#;

/// The next step in resolving one container's image.
#[derive(Debug, PartialEq)]
enum ResolveStep {
    Resolved(ResolvedImage),
    /// Run `inspector` in the pod. If the cluster forbids that, use `otherwise` as the result.
    Inspect {
        inspector: Box<EphemeralContainer>,
        otherwise: ResolvedImage,
    },
}

/// Why the kubelet would not start a container as its image's user.
#[derive(Clone, Copy, Debug)]
pub(crate) enum RefusedUser<'a> {
    Root,
    /// The image's user is a name, so the kubelet cannot tell whether it is root.
    Named(&'a str),
}

pub(crate) fn refused_user(status: &ContainerStatus) -> Option<RefusedUser<'_>> {
    let message = status.state.as_ref()?.waiting.as_ref()?.message.as_ref()?;
    let cause = message.strip_prefix("container has runAsNonRoot and image ")?;
    Some(
        match cause.strip_prefix("has non-numeric user (").and_then(|rest| rest.split_once("), ")) {
            Some((name, _)) => RefusedUser::Named(name),
            None => RefusedUser::Root,
        },
    )
}

/// Returns an image's repository, without its tag, its digest and Docker Hub's optional prefixes.
fn repository(image: &str) -> &str {
    let image = image.split_once("://").map_or(image, |(_, rest)| rest);
    let image = image.split_once('@').map_or(image, |(name, _)| name);
    let name = image
        .rsplit_once(':')
        .filter(|(_, tag)| !tag.contains('/'))
        .map_or(image, |(name, _)| name);
    ["index.docker.io/", "docker.io/", "library/"]
        .iter()
        .fold(name, |name, prefix| name.strip_prefix(prefix).unwrap_or(name))
}

fn inspector(name: String, image: String) -> Box<EphemeralContainer> {
    let context = SecurityContext {
        run_as_user: Some(DEFAULT_UID.into()),
        allow_privilege_escalation: Some(false),
        capabilities: Some(Capabilities { add: None, drop: Some(vec!["ALL".into()]) }),
        ..Default::default()
    };
    Box::new(EphemeralContainer {
        name,
        image: Some(image),
        image_pull_policy: Some("Always".into()),
        command: Some(["/bin/sh", "-c", SHOW_PASSWD].map(literal).into()),
        env: Some(vec![no_gpus()]),
        security_context: Some(context),
        ..Default::default()
    })
}

/// The state of an inspector, which is an ephemeral container that examines the image.
enum Inspection<'a> {
    NotAdded,
    Running,
    CannotPull,
    /// `passwd` is empty for an image that has no shell.
    Done {
        image_id: &'a str,
        passwd: &'a str,
    },
}

fn inspection<'a>(pod: &'a Pod, name: &str) -> Inspection<'a> {
    let mut added = pod.spec.iter().flat_map(|spec| spec.ephemeral_containers.iter().flatten());
    if !added.any(|each| each.name == name) {
        return Inspection::NotAdded;
    }
    let Some((status, state)) =
        pods::status_of(pod, name).and_then(|status| Some((status, status.state.as_ref()?)))
    else {
        return Inspection::Running;
    };
    let image_id = &status.image_id;
    match (&state.terminated, state.waiting.as_ref().and_then(|waiting| waiting.reason.as_deref()))
    {
        (Some(ended), _) => {
            let passwd = ended.message.as_deref().filter(|_| ended.exit_code == 0);
            Inspection::Done { image_id, passwd: passwd.unwrap_or_default() }
        }
        (None, Some("ErrImagePull" | "ImagePullBackOff")) => Inspection::CannotPull,
        (None, Some("CreateContainerError" | "RunContainerError")) => {
            Inspection::Done { image_id, passwd: "" }
        }
        (None, _) => Inspection::Running,
    }
}

/// Returns the next step for one container, or `None` if there is nothing to learn from it now.
/// `index` makes the names of its inspectors unique.
fn next_step(
    pod: &Pod,
    (index, name, image): (usize, &str, &str),
    known: Option<&ResolvedImage>,
) -> Option<ResolveStep> {
    let status = pods::status_of(pod, name)?;
    let refused = refused_user(status);
    let ResolvedImage { digest: known_digest, user: known_user } =
        known.cloned().unwrap_or_default();
    let is_tag = !image.contains('@');
    let (image_id, user) = match refused {
        None if status.image_id.is_empty() || known_digest.is_some() => return None,
        None => (status.image_id.as_str(), known_user),
        // The pod is about to be replaced, by one with the user or with the proton's digest.
        Some(_) if known_user.is_some() || (is_tag && known_digest.is_some()) => return None,
        Some(refused) => {
            let named = if let RefusedUser::Named(name) = refused { Some(name) } else { None };
            let reader = format!("berth-user-{index}");
            match inspection(pod, &reader) {
                Inspection::NotAdded => {
                    let otherwise = ResolvedImage {
                        digest: known_digest,
                        user: Some(ImageUser::choose(named, "")),
                    };
                    return Some(ResolveStep::Inspect {
                        inspector: inspector(reader, image.into()),
                        otherwise,
                    });
                }
                Inspection::Running | Inspection::CannotPull => return None,
                Inspection::Done { image_id, passwd } => {
                    (image_id, Some(ImageUser::choose(named, passwd)))
                }
            }
        }
    };
    let unpinned = ResolvedImage { digest: known_digest, user };
    let Some(digest) = Digest::of(image_id).filter(|_| is_tag) else {
        return Some(ResolveStep::Resolved(unpinned));
    };
    // A node that has the image under several names may report any of them. That name's digest may
    // not exist in this repository, so pull it from there once before pods depend on it.
    if repository(image_id) != repository(image) {
        let checker = format!("berth-digest-{index}");
        match inspection(pod, &checker) {
            Inspection::Done { .. } => {}
            Inspection::CannotPull => return Some(ResolveStep::Resolved(unpinned)),
            _ if pods::is_finished(pod) => return Some(ResolveStep::Resolved(unpinned)),
            Inspection::NotAdded => {
                return Some(ResolveStep::Inspect {
                    inspector: inspector(checker, digest.pin(image)),
                    otherwise: unpinned,
                });
            }
            Inspection::Running => return None,
        }
    }
    Some(ResolveStep::Resolved(ResolvedImage { digest: Some(digest), ..unpinned }))
}

/// Returns the next step for each container, based on the oldest pod that has pulled its image.
fn next_steps<'a>(
    live: &'a LiveObjects,
    known: &ResolvedImages,
) -> Vec<(&'a Pod, &'a str, ResolveStep)> {
    let lasting = live.pods.iter().filter(|pod| pods::deleted_at(pod).is_none());
    let oldest_first = lasting.sorted_by_key(|pod| (pod.creation_timestamp(), pod.name_any()));
    let pulled = oldest_first.flat_map(|pod| {
        let own = pods::containers(pod).filter(|each| !pods::is_injected(pod, &each.name));
        own.enumerate().filter_map(move |(index, container)| {
            let status = pods::status_of(pod, &container.name)?;
            let has_pulled = !status.image_id.is_empty()
                || (refused_user(status).is_some() && pods::holds_node(pod));
            has_pulled
                .then_some((pod, (index, container.name.as_str(), container.image.as_deref()?)))
        })
    });
    let steps = pulled.unique_by(|(_, (_, name, _))| *name).filter_map(
        |(pod, container @ (_, name, _))| {
            Some((pod, name, next_step(pod, container, known.get(name))?))
        },
    );
    steps.collect()
}

impl Cluster {
    /// Returns what the pods newly reveal about their images, and starts any inspectors that are
    /// needed.
    pub async fn resolve_images(
        &self,
        site: &Site,
        live: &LiveObjects,
        template: &serde_json::Value,
        known: &ResolvedImages,
    ) -> Result<ResolvedImages> {
        let mut found = ResolvedImages::new();
        // A node that did not ask the registry may report a digest that the registry no longer has.
        if template
            .pointer("/spec/containers/0/imagePullPolicy")
            .is_none_or(|policy| policy != "Always")
        {
            return Ok(found);
        }
        for (pod, container, step) in next_steps(live, known) {
            let resolved = match step {
                ResolveStep::Resolved(image) => Some(image),
                ResolveStep::Inspect { inspector, otherwise } => {
                    (!self.add_inspector(site, pod, *inspector).await?).then_some(otherwise)
                }
            };
            let resolved = resolved.filter(|image| known.get(container) != Some(image));
            found.extend(resolved.map(|image| (container.to_owned(), image)));
        }
        Ok(found)
    }

    /// Adds an ephemeral container to the pod. Returns false if a policy of the cluster forbids
    /// that.
    async fn add_inspector(
        &self,
        site: &Site,
        pod: &Pod,
        mut inspector: EphemeralContainer,
    ) -> Result<bool> {
        // A pod has a user of its own if its namespace allows no other.
        let user = pod.spec.as_ref().and_then(|spec| spec.security_context.as_ref()?.run_as_user);
        if user.is_some() {
            inspector.security_context.get_or_insert_default().run_as_user = user;
        }
        let patch = Patch::Strategic(json!({"spec": {"ephemeralContainers": [inspector]}}));
        let (api, params) = (self.api::<Pod>(&site.namespace), PatchParams::default());
        match api.patch_ephemeral_containers(&pod.name_any(), &params, &patch).await {
            Err(kube::Error::Api(status)) if matches!(status.code, 400 | 403 | 422) => {
                tracing::warn!(cause = status.message, "cannot inspect an image");
                Ok(false)
            }
            added => crate::client::ignore_not_found(added).map(|()| true),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value};

    use super::*;

    fn digest() -> String {
        format!("sha256:{}", "a".repeat(64))
    }

    /// A pod whose container `web` has this status, and whose inspectors have those.
    fn step(image: &str, web: Value, inspectors: &[(&str, Value)]) -> String {
        let status = |name: &str, mut fields: Value| {
            let image_id = fields["id"].take();
            json!({"name": name, "image": "", "imageID": image_id.as_str().unwrap_or(""), "ready": false, "restartCount": 0, "state": fields})
        };
        let statuses = inspectors.iter().map(|(name, fields)| status(name, fields.clone()));
        let pod = from_value(json!({
            "spec": {"containers": [], "ephemeralContainers": Vec::from_iter(inspectors.iter().map(|(name, _)| json!({"name": name})))},
            "status": {"containerStatuses": [status("web", web)], "ephemeralContainerStatuses": Vec::from_iter(statuses)},
        }));
        match next_step(&pod.unwrap(), (0, "web", image), None) {
            None => "wait".into(),
            Some(ResolveStep::Inspect { inspector, .. }) => inspector.name,
            Some(ResolveStep::Resolved(ResolvedImage { digest, user })) => {
                let user = user.map_or("as the image says".into(), |user| format!("{user:?}"));
                format!("{} {user}", if digest.is_some() { "pinned" } else { "unpinned" })
            }
        }
    }

    #[test]
    fn a_digest_counts_only_if_the_images_own_repository_has_it() {
        let running = |name: &str| json!({"id": format!("{name}@{}", digest()), "running": {}});
        let (pinned, unpinned) = ("pinned as the image says", "unpinned as the image says");
        assert_eq!(step("nginx:1", running("docker.io/library/nginx"), &[]), pinned);
        assert_eq!(step("host:5000/app", running("docker-pullable://host:5000/app"), &[]), pinned);
        assert_eq!(step("app:1", json!({"id": digest(), "running": {}}), &[]), unpinned);
        assert_eq!(step("app:1", json!({"waiting": {"reason": "ErrImagePull"}}), &[]), "wait");

        let checked = |state| step("app:1", running("other"), &[("berth-digest-0", state)]);
        assert_eq!(step("app:1", running("other"), &[]), "berth-digest-0");
        assert_eq!(checked(json!({"running": {}})), "wait");
        assert_eq!(checked(json!({"terminated": {"exitCode": 128}})), pinned);
        assert_eq!(checked(json!({"waiting": {"reason": "ErrImagePull"}})), unpinned);
    }

    #[test]
    fn a_digest_is_still_learned_after_the_user_was_chosen_without_an_inspector() {
        let web = json!({"name": "web", "image": "", "imageID": format!("app@{}", digest()), "ready": true, "restartCount": 0});
        let pod = from_value(json!({"status": {"containerStatuses": [web]}})).unwrap();
        let known = ResolvedImage { digest: None, user: Some(ImageUser::choose(None, "")) };
        let pinned =
            ResolvedImage { digest: Digest::of(&format!("@{}", digest())), ..known.clone() };
        let after = |known| next_step(&pod, (0, "web", "app:1"), Some(known));
        assert_eq!(after(&known), Some(ResolveStep::Resolved(pinned.clone())));
        assert_eq!(after(&pinned), None);
    }

    #[test]
    fn a_refused_user_is_looked_up_in_the_image() {
        let message = "container has runAsNonRoot and image has non-numeric user (app), cannot verify user is non-root";
        let refused = || json!({"waiting": {"message": message}});
        let read = |code: i32| {
            let ended = json!({"id": format!("app@{}", digest()), "terminated": {"exitCode": code, "message": "app:x:7:7"}});
            step("app:1", refused(), &[("berth-user-0", ended)])
        };
        assert_eq!(step("app:1", refused(), &[]), "berth-user-0");
        assert_eq!(read(0), r#"pinned Own { name: "app", uid: 7 }"#);
        assert_eq!(read(128), r#"pinned Assigned { name: "berth", passwd: None }"#);
    }
}
