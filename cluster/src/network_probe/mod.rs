//! Finds out whether a cluster enforces NetworkPolicies: one pod tries to connect to another, on ports
//! that policies close and on one that they leave open.

pub mod protocol;
mod render;

use std::time::Duration;

use berth_model::{
    cluster::isolation::{PolicyEnforcement, ProbeResult},
    primitives::text::excerpt,
    workload::replica::{Replica, ReplicaPhase},
};
use chrono::Utc;
use k8s_openapi::api::{
    core::v1::{Namespace, Pod, Secret, Toleration},
    networking::v1::NetworkPolicy,
};
use kube::{
    Api, Resource, ResourceExt,
    api::{DeleteParams, ListParams, PostParams},
};
use tokio::time::{Instant, sleep};

use self::render::{NAMESPACE, NetworkProbe, PROBE_OF, PROBE_POD};
use crate::{
    Cluster, Error, Result, build::ignore_conflict, client::ignore_not_found, plan::Write, pods,
};

/// This is long enough for an autoscaler to add a node, and for the node to pull the image.
const TIMEOUT: Duration = Duration::from_secs(300);
const IMAGE_UID: u32 = 65_532;
const POLL_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone, Debug)]
pub struct ProbeSettings {
    /// The image of Berth that the probe's pods run.
    pub image: Option<String>,
    /// Names of Secrets in Berth's own namespace.
    pub pull_secrets: Vec<String>,
    pub tolerations: Vec<Toleration>,
    pub interval: Duration,
}

/// Why a probe reached no conclusion.
#[derive(Debug, thiserror::Error)]
enum Inconclusive {
    #[error(transparent)]
    Cluster(#[from] Error),
    #[error("{0}")]
    Other(String),
}

impl Cluster {
    /// Runs one probe. `home` is the cluster and namespace that Berth runs in, from which pull
    /// secrets are copied.
    pub async fn probe_network(
        &self,
        settings: &ProbeSettings,
        home: (&Self, &str),
    ) -> ProbeResult {
        let Some(image) = &settings.image else {
            return ProbeResult::inconclusive(
                "No probe can run, since networkProbeImage is not set.",
            );
        };
        let result = Box::pin(self.run_probe(settings, image, home)).await;
        if let Err(error) = self.remove_probes().await {
            tracing::warn!(%error, cluster = %self.name, "cannot delete the network probe's objects; the next probe will retry");
        }
        result.unwrap_or_else(|cause| {
            let cause = excerpt(&cause.to_string(), 500);
            ProbeResult::inconclusive(format!("The last probe was inconclusive: {cause}"))
        })
    }

    async fn run_probe(
        &self,
        settings: &ProbeSettings,
        image: &str,
        (home, home_namespace): (&Self, &str),
    ) -> Result<ProbeResult, Inconclusive> {
        let deadline = Instant::now() + TIMEOUT;
        let name = format!("{}-{:x}", self.install, Utc::now().timestamp_millis());
        let mut probe = NetworkProbe { install: self.install, name, settings, owner: None };
        probe.owner = self.prepare_probe(&probe).await?.owner_ref(&());
        self.write(NAMESPACE, Some(Write::Create(probe.client_policy()?))).await?;
        let mut secrets = 0;
        for name in &settings.pull_secrets {
            // Skip a missing pull secret, as the kubelet does.
            let Some(original) = home.get::<Secret>(home_namespace, name).await? else { continue };
            self.write(NAMESPACE, Some(Write::Create(probe.pull_secret(secrets, original))))
                .await?;
            secrets += 1;
        }
        let user = self.assigned_ids(NAMESPACE).await?.map_or(IMAGE_UID, |ids| ids.user);
        let start = async |name: String, arguments: &[&str]| {
            let job = probe.job(&name, (image, user), arguments, secrets)?;
            self.write(NAMESPACE, Some(Write::Create(job))).await
        };
        start(probe.server(), &["listen"]).await?;
        let is_listening = |pod: &Replica| {
            (pod.status == ReplicaPhase::Running && !pod.address.is_empty())
                .then(|| pod.address.clone())
        };
        let address = self.await_pod(&probe.server(), deadline, is_listening).await?;
        start(probe.client(), &["connect", &address]).await?;
        let exit_code = |pod: &Replica| pod.containers.first()?.exit_code;
        conclusion(self.await_pod(&probe.client(), deadline, exit_code).await?)
    }

    /// Creates the namespace, removes anything left by a worker that died, and creates the server's
    /// policy.
    async fn prepare_probe(&self, probe: &NetworkProbe<'_>) -> Result<NetworkPolicy> {
        let (namespaces, params) =
            (Api::<Namespace>::all(self.client.clone()), PostParams::default());
        if namespaces.get_opt(NAMESPACE).await?.is_none() {
            let created = namespaces.create(&params, &render::namespace()?).await;
            ignore_conflict(created.map(drop).map_err(Error::from))?;
        }
        self.ensure_access(NAMESPACE).await?;
        self.remove_probes().await?;
        Ok(self.api(NAMESPACE).create(&params, &probe.server_policy()?).await?)
    }

    async fn remove_probes(&self) -> Result<()> {
        let policies = self.api::<NetworkPolicy>(NAMESPACE);
        let own = ListParams::default().labels(&format!("{PROBE_OF}={}", self.install));
        for policy in policies.list_metadata(&own).await? {
            ignore_not_found(
                policies.delete(&policy.name_any(), &DeleteParams::background()).await,
            )?;
        }
        Ok(())
    }

    /// Waits until `read` finds something in the pod of a Job.
    async fn await_pod<T>(
        &self,
        job: &str,
        deadline: Instant,
        read: impl Fn(&Replica) -> Option<T>,
    ) -> Result<T, Inconclusive> {
        let params = ListParams::default().labels(&format!("{PROBE_POD}={job}"));
        loop {
            let listed = self.api::<Pod>(NAMESPACE).list(&params).await.map_err(Error::from)?;
            let pod = listed.items.first().map(pods::replica);
            if let Some(found) = pod.as_ref().and_then(&read) {
                return Ok(found);
            }
            if pod.as_ref().is_some_and(is_hopeless) || Instant::now() >= deadline {
                return Err(Inconclusive::Other(why_not_running(pod.as_ref())));
            }
            sleep(POLL_INTERVAL).await;
        }
    }
}

fn is_hopeless(pod: &Replica) -> bool {
    let reason = pod.containers.first().and_then(|container| container.reason.as_deref());
    matches!(pod.status, ReplicaPhase::Failed | ReplicaPhase::Succeeded)
        || matches!(reason, Some("ErrImagePull" | "ImagePullBackOff" | "InvalidImageName"))
}

fn why_not_running(pod: Option<&Replica>) -> String {
    let Some(pod) = pod else {
        return format!(
            "Kubernetes created no pod for it. See the events in the namespace {NAMESPACE}."
        );
    };
    let containers = pod.containers.iter().map(|each| (&each.reason, &each.message));
    let conditions = pod.conditions.iter().map(|each| (&each.reason, &each.message));
    let mut causes = [(&pod.reason, &pod.message)].into_iter().chain(containers).chain(conditions);
    match causes.find_map(|(reason, message)| Some((reason.as_ref()?, message.as_deref()))) {
        Some((reason, Some(message))) => format!("its pod did not run ({reason}): {message}"),
        Some((reason, None)) => format!("its pod did not run ({reason})."),
        None => format!("its pod did not end within {} s.", TIMEOUT.as_secs()),
    }
}

fn conclusion(exit_code: i32) -> Result<ProbeResult, Inconclusive> {
    use PolicyEnforcement::{Enforced, NotEnforced};
    let (enforcement, message) = match u8::try_from(exit_code) {
        Ok(protocol::ENFORCED) => {
            (Enforced, "An ingress policy and an egress policy each stopped a connection.")
        }
        Ok(protocol::INGRESS_IS_OPEN) => {
            (NotEnforced, "A pod accepted a connection that its ingress policy forbids.")
        }
        Ok(protocol::EGRESS_IS_OPEN) => {
            (NotEnforced, "A pod made a connection that its egress policy forbids.")
        }
        Ok(protocol::NO_CONNECTION) => {
            return Err(Inconclusive::Other(
                "its pods could not connect even where policies allow it.".into(),
            ));
        }
        _ => return Err(Inconclusive::Other(format!("its pod ended with exit code {exit_code}."))),
    };
    Ok(ProbeResult { enforcement, message: message.into() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pod_that_ends_in_any_other_way_proves_nothing() {
        let enforced = (-1..=300).filter(|code| {
            conclusion(*code).is_ok_and(|result| result.enforcement == PolicyEnforcement::Enforced)
        });
        assert_eq!(Vec::from_iter(enforced), [i32::from(protocol::ENFORCED)]);
        assert!([0, 1, 2, 137].into_iter().all(|code| conclusion(code).is_err()));
    }
}
