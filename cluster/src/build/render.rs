//! Renders a build's Job, its Secret, and the namespace that they are in.

use std::time::Duration;

use berth_model::{
    artifact::build::{Architecture, BuildOptions, BuildPlan},
    identity::credential::{self, Logins},
    primitives::id::{BuildId, InstallId},
};
use k8s_openapi::api::{
    batch::v1::{Job, JobSpec},
    core::v1::{
        Affinity, KeyToPath, Namespace, PersistentVolumeClaimVolumeSource, PodAffinityTerm,
        PodAntiAffinity, PodSecurityContext, PodSpec, PodTemplateSpec, SeccompProfile, Secret,
        SecretVolumeSource, Sysctl, Volume,
    },
    networking::v1::{NetworkPolicy, NetworkPolicySpec},
};
use kube::{Resource, api::ObjectMeta};

use super::{BuilderSettings, LayerCache, RegistrySettings, containers::Containers, name_of};
use crate::{
    disruptions::{Protection, consolidation_annotations},
    labels,
    render::{secrets, selecting},
};

const CA_KEY: &str = "ca.crt";
/// The chart gives this label to Berth's own pods.
const BERTH_PODS: (&str, &str) = ("app.kubernetes.io/name", "berth");
/// Root in a user namespace has no power over the pod's network, so anyone may use low ports and ping, as in Docker.
const SYSCTLS: [(&str, &str); 2] =
    [("net.ipv4.ip_unprivileged_port_start", "0"), ("net.ipv4.ping_group_range", "0 2147483647")];
/// Added to the Job's deadline. A worker normally ends an overdue build and saves its log, and
/// Kubernetes steps in only if no worker does.
const DEADLINE_MARGIN: Duration = Duration::from_secs(60);
const FINISHED_JOB_TTL_SECONDS: i32 = 86_400;

/// What keeps the root of a Dockerfile's step from Berth's own pods.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isolation {
    /// On the node, it is an unprivileged user.
    UserNamespace,
    /// It is the root of an ordinary container, on a node that has none of those pods.
    OwnNode,
}

#[derive(Clone, Copy, Debug)]
pub struct BuildRequest<'a> {
    pub id: BuildId,
    pub namespace: &'a str,
    pub source_image: &'a str,
    pub destination: &'a str,
    pub plan: &'a BuildPlan,
    pub options: &'a BuildOptions,
    pub architecture: Architecture,
    pub isolation: Isolation,
    pub cache: Option<LayerCache>,
    /// Whether cached steps may be used.
    pub may_reuse: bool,
    /// The hashes of the base images with which this source was built before.
    pub built_before: &'a [String],
    pub time_left: Duration,
}

/// `cache` is the layer cache, or the reason why there is none.
pub(super) fn job(
    install: InstallId,
    request: BuildRequest,
    cache: Result<LayerCache, String>,
    builder: &BuilderSettings,
    registry: &RegistrySettings,
) -> Job {
    let no_cache_cause = cache.as_ref().err().map(String::as_str);
    let containers = Containers { request, builder, registry, no_cache_cause };
    let mut node_selector = builder.node_selector.clone();
    node_selector.insert(Architecture::NODE_LABEL.into(), request.architecture.to_string());
    let seccomp = SeccompProfile { type_: "RuntimeDefault".into(), localhost_profile: None };
    let pod = PodSpec {
        containers: vec![containers.daemon(), containers.client()],
        volumes: Some(volumes(request.id, cache.as_ref().ok())),
        security_context: Some(PodSecurityContext {
            seccomp_profile: Some(seccomp),
            sysctls: Some(
                SYSCTLS
                    .map(|(name, value)| Sysctl { name: name.into(), value: value.into() })
                    .into(),
            ),
            ..Default::default()
        }),
        restart_policy: Some("Never".into()),
        // A build has nothing to save on SIGTERM.
        termination_grace_period_seconds: Some(1),
        automount_service_account_token: Some(false),
        enable_service_links: Some(false),
        node_selector: Some(node_selector),
        affinity: (request.isolation == Isolation::OwnNode).then(apart_from_berth),
        tolerations: Some(builder.tolerations.clone()),
        runtime_class_name: builder.runtime_class.clone(),
        ..Default::default()
    };
    let labelled =
        ObjectMeta { labels: Some(labels::of_build(install, request.id)), ..Default::default() };
    let spec = JobSpec {
        backoff_limit: Some(0),
        active_deadline_seconds: Some(
            (request.time_left + DEADLINE_MARGIN).as_secs().cast_signed(),
        ),
        ttl_seconds_after_finished: Some(FINISHED_JOB_TTL_SECONDS),
        template: PodTemplateSpec {
            metadata: Some(ObjectMeta {
                annotations: Some(consolidation_annotations(Protection::On)),
                ..labelled.clone()
            }),
            spec: Some(pod),
        },
        ..Default::default()
    };
    let metadata = ObjectMeta {
        name: Some(name_of(request.id)),
        namespace: Some(request.namespace.into()),
        ..labelled
    };
    Job { metadata, spec: Some(spec), status: None }
}

fn volumes(build: BuildId, cache: Option<&LayerCache>) -> Vec<Volume> {
    let named = |name: &str| Volume { name: name.into(), ..Default::default() };
    let empty = |name| Volume { empty_dir: Some(Default::default()), ..named(name) };
    let of_secret = |name, items| Volume {
        secret: Some(SecretVolumeSource {
            secret_name: Some(name_of(build)),
            items,
            ..Default::default()
        }),
        ..named(name)
    };
    let claimed = |cache: &LayerCache| Volume {
        persistent_volume_claim: Some(PersistentVolumeClaimVolumeSource {
            claim_name: cache.claim_name(),
            read_only: None,
        }),
        ..named("cache")
    };
    let only_ca = vec![KeyToPath { key: CA_KEY.into(), path: CA_KEY.into(), mode: None }];
    vec![
        cache.map_or_else(|| empty("cache"), claimed),
        empty("shared"),
        of_secret("secrets", None),
        of_secret("ca", Some(only_ca)),
    ]
}

/// The scheduler applies this both ways, so Berth's pods also keep off the build's node.
fn apart_from_berth() -> Affinity {
    let term = PodAffinityTerm {
        label_selector: Some(selecting(labels::from_pairs([BERTH_PODS]))),
        namespace_selector: Some(Default::default()),
        topology_key: "kubernetes.io/hostname".into(),
        ..Default::default()
    };
    let apart = PodAntiAffinity {
        required_during_scheduling_ignored_during_execution: Some(vec![term]),
        ..Default::default()
    };
    Affinity { pod_anti_affinity: Some(apart), ..Default::default() }
}

/// The key of one of the build's own secrets.
pub(super) fn secret_key(index: usize) -> String {
    format!("secret-{index}")
}

/// Renders the Secret with the logins and the build's own secrets. The Job owns it, so it is deleted with the Job.
pub(super) fn secret(
    job: &Job,
    mut pull: Logins,
    own: &[credential::Secret],
    registry: &RegistrySettings,
) -> Option<Secret> {
    let scope = registry.location.as_str();
    pull.extend(registry.pull_login.clone().map(|login| (scope.into(), login)));
    let push: Logins =
        registry.push_login.clone().map(|login| (scope.into(), login)).into_iter().collect();
    let metadata = ObjectMeta {
        name: job.metadata.name.clone(),
        labels: job.metadata.labels.clone(),
        owner_references: Some(vec![job.owner_ref(&())?]),
        ..Default::default()
    };
    let files = [
        ("pull-login".into(), secrets::auth_file(&pull)),
        ("push-login".into(), secrets::auth_file(&push)),
        (CA_KEY.into(), registry.extra_ca.clone()),
    ];
    let own = own.iter().enumerate().map(|(index, it)| (secret_key(index), it.expose().into()));
    secrets::with_data(own.chain(files).collect(), Secret { metadata, ..Default::default() })
}

/// Returns metadata for an object that installs may share, and that therefore has no install label.
fn shared_metadata(name: &str) -> ObjectMeta {
    ObjectMeta {
        name: Some(name.into()),
        labels: Some(labels::from_pairs([(labels::MANAGED_BY, "berth")])),
        ..Default::default()
    }
}

/// No other Pod Security Standard allows the daemon's SYS_ADMIN.
pub(super) fn namespace(name: &str) -> Namespace {
    let mut metadata = shared_metadata(name);
    let standard = labels::from_pairs([("pod-security.kubernetes.io/enforce", "privileged")]);
    metadata.labels.get_or_insert_default().extend(standard);
    Namespace { metadata, ..Default::default() }
}

/// Renders the policy that blocks all connections to builds, including those from other builds.
pub(super) fn policy() -> NetworkPolicy {
    let spec = NetworkPolicySpec {
        pod_selector: Some(selecting(labels::from_pairs([(labels::MANAGED_BY, "berth")]))),
        policy_types: Some(vec!["Ingress".into()]),
        ..Default::default()
    };
    NetworkPolicy { metadata: shared_metadata("berth-builds"), spec: Some(spec) }
}
