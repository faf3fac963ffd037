//! Checks each cluster, and Berth's account in it.

use berth_cluster::{Cluster, Fleet};
use berth_model::{
    cluster::{
        ClusterView,
        isolation::{NetworkPolicies, PolicyEnforcement},
    },
    primitives::id::RawId,
};
use berth_store::Store;
use chrono::{DateTime, TimeDelta, Utc};
use futures::future::join_all;

use super::report::{Finding, Section, in_time};
use crate::settings::Settings;

const OLDEST_MINOR_VERSION: u32 = 33;
/// The alert `BerthClusterCredentialExpires` has the same notice.
const EXPIRY_NOTICE: TimeDelta = TimeDelta::days(14);
const LASTING_TOKEN: &str = "Use a kubeconfig with the token from the Secret <release>-workers-token, which the chart creates with accountsOnly.";

/// Without a store, only the default cluster is known.
pub async fn check(settings: &Settings, store: Option<&Store>) -> Vec<Section> {
    match in_time(connect(settings, store)).await {
        Ok(fleet) => {
            join_all(fleet.all().iter().map(|cluster| check_one(settings, store, cluster))).await
        }
        Err(cause) => {
            vec![Section::new(
                "Cluster default",
                [Finding::failed_call(&cause, "Check the setting kubeconfig.")],
            )]
        }
    }
}

async fn connect(settings: &Settings, store: Option<&Store>) -> anyhow::Result<Fleet> {
    let (install, registrations) = match store {
        Some(store) => (store.install_id().await?, store.registrations().await?),
        None => (RawId::new(0, Default::default()).into(), Vec::new()),
    };
    let fleet = Fleet::connect(&settings.kubernetes, install).await?;
    fleet.set_members(registrations).await;
    Ok(fleet)
}

async fn check_one(settings: &Settings, store: Option<&Store>, cluster: &Cluster) -> Section {
    let mut findings = vec![credential(cluster.credential_expires_at(), Utc::now())];
    let ask = async {
        findings.push(version(&cluster.version().await?));
        findings.push(permissions(
            &cluster.missing_permissions().await?,
            &cluster.excessive_permissions().await?,
        ));
        findings.push(match cluster.container_usage().await {
            Ok(_) => Finding::fine("It serves the metrics API."),
            Err(_) => Finding::warning(
                "Its metrics API does not answer, so nothing scales by CPU and `berth top` is empty.",
                "Install or repair metrics-server.",
            ),
        });
        let Some(store) = store else { return anyhow::Ok(()) };
        let views = store.cluster_views().await?;
        for ClusterView { network_policies, .. } in
            views.iter().filter(|it| it.name == *cluster.name())
        {
            findings
                .push(isolation(network_policies, settings.workers.admission.requires_isolation));
        }
        for name in store.unusable_namespaces(cluster.name()).await? {
            findings.push(Finding::warning(
                format!("An organization is bound to the namespace {name}, which is missing here or closed to Berth."),
                "Create it, and add it to the chart's boundNamespaces.",
            ));
        }
        Ok(())
    };
    if let Err(cause) = in_time(ask).await {
        findings.push(Finding::problem(
            format!("It cannot be used: {cause}"),
            "Check the address, the CA and the credential in its kubeconfig.",
        ));
    }
    Section::new(format!("Cluster {}", cluster.name()), findings)
}

fn credential(expires_at: Option<DateTime<Utc>>, now: DateTime<Utc>) -> Finding {
    let Some(at) = expires_at else {
        return Finding::fine("Its credential names no expiry, or is renewed.");
    };
    let fact = |verb| format!("Its credential {verb} at {}.", at.format("%F %R UTC"));
    match at - now {
        left if left <= TimeDelta::zero() => Finding::problem(fact("expired"), LASTING_TOKEN),
        left if left < EXPIRY_NOTICE => Finding::warning(fact("expires"), LASTING_TOKEN),
        _ => Finding::fine(fact("expires")),
    }
}

fn version(version: &str) -> Finding {
    let minor = version.strip_prefix("v1.").and_then(|rest| rest.split('.').next()?.parse().ok());
    let fact = format!("It runs Kubernetes {version}.");
    match minor.is_some_and(|minor: u32| minor < OLDEST_MINOR_VERSION) {
        true => Finding::problem(fact, format!("Upgrade it to 1.{OLDEST_MINOR_VERSION} or later.")),
        false => Finding::fine(fact),
    }
}

fn permissions(missing: &[String], excessive: &[String]) -> Finding {
    const ADVICE: &str =
        "Install this release's chart in the cluster, and use its account <release>-workers.";
    match (missing, excessive) {
        ([], []) => Finding::fine(
            "The account has what the workers need, and is confined to Berth's namespaces.",
        ),
        ([], _) => Finding::warning(
            format!("Outside Berth's namespaces, the account may {}.", excessive.join(", ")),
            ADVICE,
        ),
        _ => Finding::problem(format!("The account may not {}.", missing.join(", ")), ADVICE),
    }
}

fn isolation(policies: &NetworkPolicies, is_required: bool) -> Finding {
    let seen = policies.message.as_deref().unwrap_or("No probe has ended yet.");
    let effect = match is_required {
        true => "Until then, only one organization can use the cluster.",
        false => "Until then, organizations may be able to reach each other's pods.",
    };
    match policies.enforcement {
        PolicyEnforcement::Enforced => Finding::fine("It enforces NetworkPolicies."),
        PolicyEnforcement::NotEnforced => Finding::warning(
            format!("It does not enforce NetworkPolicies. {seen}"),
            format!("Install a network plugin that does. {effect}"),
        ),
        PolicyEnforcement::Unknown => Finding::warning(
            format!("It has not been shown to enforce NetworkPolicies. {seen}"),
            format!("Make sure that its nodes can run networkProbeImage. {effect}"),
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::{super::report::Level::*, *};

    #[test]
    fn a_credential_gets_two_weeks_of_notice() {
        let now = DateTime::UNIX_EPOCH;
        for (days, level) in
            [(None, Fine), (Some(14), Fine), (Some(13), Warning), (Some(0), Problem)]
        {
            assert_eq!(credential(days.map(|days| now + TimeDelta::days(days)), now).level, level);
        }
    }

    #[test]
    fn a_vendors_suffix_does_not_hide_an_old_version() {
        for (text, level) in [
            ("v1.32.9-eks-113cf36", Problem),
            ("v1.33.0+k3s1", Fine),
            ("v1.100.1", Fine),
            ("", Fine),
        ] {
            assert_eq!(version(text).level, level, "{text}");
        }
    }
}
