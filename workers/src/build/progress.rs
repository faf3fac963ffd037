//! Works out a build's progress from the status of its pod.

use std::time::Duration;

use berth_cluster::{
    AttemptState, BuildExit, CLIENT_CONTAINER, DAEMON_CONTAINER, Isolation, Warning,
};
use berth_model::{
    artifact::build::Architecture,
    workload::replica::{ContainerPhase, ContainerReport, Replica},
};
use berth_store::BuilderChange;

/// How long a pod may wait for its cache's volume.
const VOLUME_TIMEOUT: Duration = Duration::from_secs(120);
/// How long a pod may wait for a node of its own, which is long enough for an autoscaler to add one.
const OWN_NODE_TIMEOUT: Duration = Duration::from_secs(600);

const NEEDS_OWN_NODE: &str = "The node allows no user namespace (see its sysctl user.max_user_namespaces), so the build \
    needs a node that runs none of Berth's own pods. Allow user namespaces, or choose other nodes with \
    builderNodeSelector and builderTolerations.";
const CANNOT_MOUNT: &str = "The node's seccomp, AppArmor or SELinux policy does not let the builder mount file systems. \
    Name a profile that does in builderSecurityContext, or choose other nodes with builderNodeSelector.";
const POD_REFUSED: &str = "The cluster refuses the builder's pod, which starts as root with CAP_SYS_ADMIN. Allow that \
    in the namespace that builderNamespace names.";
/// How Pod Security Admission, OpenShift and admission policies word a refusal that will not pass.
const REFUSALS: [&str; 4] =
    ["violates PodSecurity", "security context constraint", "denied request", "denied the request"];

/// What is known of a build that has started.
#[derive(Clone, Copy)]
pub struct Observation<'a> {
    pub job: Option<AttemptState>,
    pub pod: Option<&'a Replica>,
    pub warning: Option<&'a Warning>,
    pub architecture: Architecture,
    pub has_cache: bool,
    pub isolation: Isolation,
    pub elapsed: Duration,
}

#[derive(Debug, PartialEq, Eq)]
pub enum BuildProgress {
    /// The pod has not started, for this reason.
    Waiting(String),
    Running,
    /// The pod cannot work, and another kind of pod might.
    Retry(BuilderChange),
    Reusable {
        bases: String,
    },
    Pushed {
        digest: String,
        bases: String,
    },
    /// The output of `container` says more.
    Failed {
        container: &'static str,
        cause: String,
    },
}

impl Observation<'_> {
    pub fn progress(self) -> BuildProgress {
        let (client, daemon) = (self.report(CLIENT_CONTAINER), self.report(DAEMON_CONTAINER));
        let eviction =
            self.pod.filter(|pod| pod.is_finished()).and_then(|pod| pod.message.as_ref());
        if let Some(result) = client.and_then(result) {
            result
        } else if let Some(why) = eviction {
            let hint =
                if why.contains("ephemeral") { " builderDisk limits a build's disk." } else { "" };
            failed(CLIENT_CONTAINER, format!("Its node ended the build's pod: {why}{hint}"))
        } else if let Some(failure) = daemon.and_then(|daemon| self.daemon_failure(daemon)) {
            failure
        } else if let Some(cause) = client.and_then(client_failure) {
            failed(CLIENT_CONTAINER, cause)
        } else if self.job.is_some_and(|state| state != AttemptState::Running) {
            failed(CLIENT_CONTAINER, "The build's pod was removed before it had finished.")
        } else if client.is_some_and(|client| client.status == ContainerPhase::Running) {
            BuildProgress::Running
        } else {
            self.wait(daemon)
        }
    }

    fn report(&self, container: &str) -> Option<&ContainerReport> {
        self.pod?.containers.iter().find(|report| report.name == container)
    }

    fn daemon_failure(self, daemon: &ContainerReport) -> Option<BuildProgress> {
        let code = daemon.exit_code.filter(|code| *code != 0)?;
        Some(match (BuildExit::of_code(code), runtime_failure(daemon)) {
            (Some(BuildExit::NoUserNamespace), _) => BuildProgress::Retry(BuilderChange::OnOwnNode),
            (Some(BuildExit::CannotMount), _) => failed(DAEMON_CONTAINER, CANNOT_MOUNT),
            (_, Some(cause)) => failed(CLIENT_CONTAINER, cause),
            // The cache may be damaged, or on a file system that cannot hold layers.
            (_, None) if self.has_cache && code == 1 => {
                BuildProgress::Retry(BuilderChange::WithoutCache)
            }
            (_, None) => failed(
                DAEMON_CONTAINER,
                format!(
                    "The builder ended with exit code {code}. Check builderImage and builderSecurityContext."
                ),
            ),
        })
    }

    fn wait(self, daemon: Option<&ContainerReport>) -> BuildProgress {
        let scheduling = self.pod.and_then(|pod| pod.condition("PodScheduled"));
        let is_scheduled = scheduling.is_some_and(|condition| condition.met);
        let why = (daemon.and_then(|report| report.message.as_ref()))
            .or(scheduling.and_then(|condition| condition.message.as_ref()))
            .or(self.warning.map(|warning| &warning.message));
        // The scheduler says nothing while it waits for a volume to be made.
        let awaits_volume = why.map_or(!is_scheduled, |why| {
            why.to_lowercase().contains("volume") && !why.contains("secret")
        });
        let awaits_own_node = self.isolation == Isolation::OwnNode && !is_scheduled;
        let why = why.map_or(".".into(), |why| format!(": {why}"));
        if self.pod.is_none() && REFUSALS.iter().any(|words| why.contains(words)) {
            failed(CLIENT_CONTAINER, format!("{POD_REFUSED} Kubernetes says{why}"))
        } else if self.has_cache && awaits_volume && self.elapsed > VOLUME_TIMEOUT {
            BuildProgress::Retry(BuilderChange::WithoutCache)
        } else if awaits_own_node && self.elapsed > OWN_NODE_TIMEOUT {
            failed(CLIENT_CONTAINER, format!("{NEEDS_OWN_NODE} No such node was found{why}"))
        } else if awaits_own_node {
            BuildProgress::Waiting(format!("{NEEDS_OWN_NODE} Waiting for such a node{why}"))
        } else if why.contains("Pod's node affinity") || why.contains("untolerated taint") {
            BuildProgress::Waiting(format!(
                "Waiting for a node for the platform linux/{} that builderNodeSelector and builderTolerations allow{why}",
                self.architecture
            ))
        } else {
            BuildProgress::Waiting(format!("Waiting for its pod to start{why}"))
        }
    }
}

fn failed(container: &'static str, cause: impl Into<String>) -> BuildProgress {
    BuildProgress::Failed { container, cause: cause.into() }
}

/// Reads the termination message of a client that has succeeded.
fn result(client: &ContainerReport) -> Option<BuildProgress> {
    let mut words = client.message.as_deref()?.split_whitespace();
    let bases = words.next().filter(|hash| is_hash(hash))?.into();
    let digest = words.next().filter(|digest| digest.strip_prefix("sha256:").is_some_and(is_hash));
    match client.exit_code? {
        0 => Some(BuildProgress::Pushed { digest: digest?.into(), bases }),
        code => (BuildExit::of_code(code)? == BuildExit::Reusable)
            .then_some(BuildProgress::Reusable { bases }),
    }
}

fn client_failure(client: &ContainerReport) -> Option<String> {
    let code = client.exit_code?;
    Some(runtime_failure(client).unwrap_or_else(|| match BuildExit::of_code(code) {
        Some(BuildExit::FetchFailed) => "Pulling the source or a base image failed.".into(),
        Some(BuildExit::BuildFailed) => "Running the Dockerfile failed.".into(),
        Some(BuildExit::PushFailed) => "Pushing the image failed.".into(),
        _ => format!("The builder ended with exit code {code} and no image. Check builderImage."),
    }))
}

fn runtime_failure(ended: &ContainerReport) -> Option<String> {
    match ended.reason.as_deref()? {
        "OOMKilled" => Some("The build took more memory than builderResources allows.".into()),
        "StartError" => Some(format!(
            "The builder cannot start, so check builderImage and builderSecurityContext: {}",
            ended.message.as_deref().unwrap_or_default()
        )),
        _ => None,
    }
}

fn is_hash(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}

#[cfg(test)]
mod tests {
    use berth_model::workload::replica::{ReplicaCondition, ReplicaPhase};

    use super::*;

    const STARTED: Observation = Observation {
        job: Some(AttemptState::Running),
        pod: None,
        warning: None,
        architecture: Architecture::Arm64,
        has_cache: true,
        isolation: Isolation::UserNamespace,
        elapsed: Duration::ZERO,
    };

    /// A container without an exit code runs.
    fn pod(daemon: Option<i32>, client: Option<i32>, message: &str) -> Replica {
        let report = |(name, exit_code): (&str, Option<i32>)| ContainerReport {
            name: name.into(),
            status: exit_code.map_or(ContainerPhase::Running, |_| ContainerPhase::Terminated),
            exit_code,
            message: Some(format!("{message}\n")),
            ..Default::default()
        };
        let containers = [(DAEMON_CONTAINER, daemon), (CLIENT_CONTAINER, client)].map(report);
        Replica { containers: containers.into(), ..Default::default() }
    }

    fn assert_progress(observation: Observation, part: &str) {
        let progress = format!("{:?}", observation.progress());
        assert!(progress.contains(part), "{progress} lacks {part}");
    }

    #[test]
    fn the_containers_exits_decide() {
        let (bases, exit) = ("b".repeat(64), |exit: BuildExit| Some(exit as i32));
        let pushed = format!("{bases} sha256:{}", "d".repeat(64));
        let cases = [
            (pod(None, None, ""), "Running"),
            (pod(None, Some(0), &pushed), "Pushed"),
            (pod(Some(1), Some(0), &pushed), "Pushed"),
            (pod(None, Some(0), &bases), "no image"),
            (pod(None, exit(BuildExit::Reusable), &bases), "Reusable"),
            (pod(Some(0), exit(BuildExit::BuildFailed), &bases), "Running the Dockerfile failed"),
            (pod(Some(1), exit(BuildExit::BuildFailed), &bases), "Retry(WithoutCache)"),
            (pod(exit(BuildExit::NoUserNamespace), None, ""), "Retry(OnOwnNode)"),
            (pod(exit(BuildExit::CannotMount), None, ""), "builderSecurityContext"),
        ];
        for (pod, part) in cases {
            assert_progress(Observation { pod: Some(&pod), ..STARTED }, part);
        }
        let pod = Some(&pod(Some(1), None, ""));
        assert_progress(Observation { pod, has_cache: false, ..STARTED }, "exit code 1");
    }

    #[test]
    fn a_pod_that_is_absent_or_evicted_has_a_reason() {
        for (message, part) in [("violates PodSecurity", "Failed"), ("exceeded quota", "Waiting")] {
            let warning = Warning { message: message.into(), ..Default::default() };
            assert_progress(Observation { warning: Some(&warning), ..STARTED }, part);
        }
        let ended = Observation { job: Some(AttemptState::Failed), ..STARTED };
        assert_progress(ended, "was removed");
        let message = Some("ephemeral local storage".into());
        let evicted =
            Replica { status: ReplicaPhase::Failed, message, ..pod(Some(137), Some(137), "") };
        assert_progress(Observation { pod: Some(&evicted), ..ended }, "builderDisk");
    }

    #[test]
    fn a_pod_waits_for_a_volume_or_a_node_of_its_own_only_so_long() {
        let cases = [
            ("unbound immediate PersistentVolumeClaims", Isolation::UserNamespace, 100, "Waiting"),
            (
                "unbound immediate PersistentVolumeClaims",
                Isolation::UserNamespace,
                200,
                "WithoutCache",
            ),
            (
                "didn't match Pod's node affinity",
                Isolation::UserNamespace,
                1,
                "platform linux/arm64",
            ),
            ("Insufficient cpu", Isolation::UserNamespace, 900, "Waiting"),
            (
                "didn't match pod anti-affinity rules",
                Isolation::OwnNode,
                200,
                "Waiting for such a node",
            ),
            ("didn't match pod anti-affinity rules", Isolation::OwnNode, 900, "No such node"),
        ];
        for (message, isolation, seconds, part) in cases {
            let condition = ReplicaCondition {
                kind: "PodScheduled".into(),
                message: Some(message.into()),
                ..Default::default()
            };
            let pod = Replica { conditions: vec![condition], ..Default::default() };
            let elapsed = Duration::from_secs(seconds);
            assert_progress(Observation { pod: Some(&pod), isolation, elapsed, ..STARTED }, part);
        }
    }
}
