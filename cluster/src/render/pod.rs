use std::collections::BTreeSet;

use berth_model::{
    id::InstallId,
    placement::{NodeGroup, Placement, TaintEffect},
    proton::{ProtonSpec, Site},
};
use k8s_openapi::api::core::v1::{
    Affinity, EmptyDirVolumeSource, LocalObjectReference, NodeAffinity, NodeSelector,
    NodeSelectorRequirement, NodeSelectorTerm, PodSecurityContext, PodSpec, PodTemplateSpec,
    SeccompProfile, Sysctl, Toleration, Volume,
};
use kube::api::ObjectMeta;

use super::{container, secrets, unless_empty};
use crate::labels;

/// The first ordinary user of most images, so files that an image made for "its" user stay readable.
const UID: i64 = 1_000;
/// From SIGTERM to SIGKILL.
const GRACE_SECONDS: i64 = 30;

/// Whom a pod's processes run as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RunAs {
    Unprivileged,
    ImageUser,
}

/// What the organization and the install add to a spec.
#[derive(Clone, Copy, Debug, Default)]
pub struct PodOptions<'a> {
    pub allows_root_images: bool,
    pub otlp_endpoint: Option<&'a str>,
}

/// The pod template, as JSON for the store to keep.
pub fn pod_template(
    install: InstallId,
    site: &Site,
    spec: &ProtonSpec,
    options: PodOptions,
) -> serde_json::Value {
    let run_as = if options.allows_root_images { RunAs::ImageUser } else { RunAs::Unprivileged };
    let placement = &spec.shape.placement;
    let home = Volume {
        name: container::HOME_VOLUME.into(),
        empty_dir: Some(EmptyDirVolumeSource::default()),
        ..Default::default()
    };
    let pod = PodSpec {
        containers: container::render_all(site, spec, run_as, options.otlp_endpoint),
        image_pull_secrets: (!spec.pull_credentials.is_empty())
            .then(|| vec![LocalObjectReference { name: secrets::pull_name(site) }]),
        termination_grace_period_seconds: Some(container::LINGER_SECONDS + GRACE_SECONDS),
        automount_service_account_token: Some(false),
        // They would tell each workload the addresses of all the others.
        enable_service_links: Some(false),
        security_context: Some(security_context(run_as)),
        volumes: (run_as == RunAs::Unprivileged).then(|| vec![home]),
        node_selector: match placement.groups.as_slice() {
            [only] => Some(only.labels.clone()),
            _ => None,
        },
        affinity: (placement.groups.len() > 1).then(|| any_of(&placement.groups)),
        tolerations: unless_empty(tolerations(placement)),
        ..Default::default()
    };
    let metadata =
        ObjectMeta { labels: Some(labels::of_site(install, site)), ..Default::default() };
    serde_json::json!(PodTemplateSpec { metadata: Some(metadata), spec: Some(pod) })
}

fn security_context(run_as: RunAs) -> PodSecurityContext {
    let uid = (run_as == RunAs::Unprivileged).then_some(UID);
    PodSecurityContext {
        run_as_non_root: uid.map(|_| true),
        run_as_user: uid,
        run_as_group: uid,
        fs_group: uid,
        seccomp_profile: Some(SeccompProfile {
            type_: "RuntimeDefault".into(),
            localhost_profile: None,
        }),
        // Lets any user listen below port 1024, in this pod's network namespace alone.
        sysctls: Some(vec![Sysctl {
            name: "net.ipv4.ip_unprivileged_port_start".into(),
            value: "0".into(),
        }]),
        ..Default::default()
    }
}

/// A node selector can only say "and"; the terms of an affinity say "or".
fn any_of(groups: &[NodeGroup]) -> Affinity {
    let term = |group: &NodeGroup| {
        let requirements = group.labels.iter().map(|(key, value)| NodeSelectorRequirement {
            key: key.clone(),
            operator: "In".into(),
            values: Some(vec![value.clone()]),
        });
        NodeSelectorTerm { match_expressions: Some(requirements.collect()), match_fields: None }
    };
    let required = NodeSelector { node_selector_terms: groups.iter().map(term).collect() };
    Affinity {
        node_affinity: Some(NodeAffinity {
            required_during_scheduling_ignored_during_execution: Some(required),
            ..Default::default()
        }),
        ..Default::default()
    }
}

fn tolerations(placement: &Placement) -> Vec<Toleration> {
    let distinct: BTreeSet<_> = placement.tolerated().collect();
    let tolerations = distinct.into_iter().map(|taint| Toleration {
        key: Some(taint.key.clone()),
        operator: Some(if taint.value.is_some() { "Equal" } else { "Exists" }.into()),
        value: taint.value.clone(),
        effect: Some(
            match taint.effect {
                TaintEffect::NoSchedule => "NoSchedule",
                TaintEffect::PreferNoSchedule => "PreferNoSchedule",
                TaintEffect::NoExecute => "NoExecute",
            }
            .into(),
        ),
        toleration_seconds: None,
    });
    tolerations.collect()
}
