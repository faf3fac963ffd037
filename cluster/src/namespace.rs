//! An organization's namespace, and the NetworkPolicies that isolate it.

use berth_model::{cluster::unknown_objects::VolumeClaims, identity};
use k8s_openapi::api::{
    core::v1::{Namespace, PersistentVolumeClaim},
    networking::v1::NetworkPolicy,
};
use kube::{
    Api, ResourceExt,
    api::{ListParams, PostParams},
};

use crate::{
    Cluster, Error, Peer, Result,
    client::ignore_not_found,
    labels::{self, Labels},
    objects::delete_preconditions,
    plan::{self, Write, is_terminating},
    render::{self, Egress},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NamespaceState {
    /// The namespace was kept, because deleting it would destroy volume claims.
    KeptForClaims,
    Terminating,
    Gone,
}

impl Cluster {
    /// Creates or repairs the namespace and its policies, and writes nothing if they are up to
    /// date. Returns the namespace's labels, or `None` for a bound namespace that does not exist or is closed to Berth.
    pub async fn ensure_namespace(
        &self,
        namespace: &identity::Namespace,
        berth: &Peer,
        egress: &Egress,
    ) -> Result<Option<Labels>> {
        let name = &namespace.name;
        // The cache can show that all is well. Anything else is decided on what the API server has.
        if let Some((live, policies)) = self.cached_namespace(name).await
            && !is_terminating(&live)
            && (namespace.is_bound || self.has_own_labels(namespace, &live))
            && self.policy_writes(namespace, (berth, egress), &policies).is_empty()
            && self.has_cached_bindings(name).await?
        {
            return Ok(Some(live.metadata.labels.unwrap_or_default()));
        }
        let live = Api::<Namespace>::all(self.client.clone()).get_opt(name).await?;
        let live = match namespace.is_bound {
            true => live.filter(|live| !is_terminating(live)),
            false => Some(self.ensure_own(namespace, live).await?),
        };
        let Some(live) = live else { return Ok(None) };
        if !namespace.is_bound {
            self.ensure_access(name).await?;
        } else if !self.is_granted(name).await? {
            return Ok(None);
        }
        // Skip the policies of protons, since there may be thousands.
        let params = ListParams::default().labels(&format!("!{}", labels::DEPLOYMENT));
        let policies = self.api::<NetworkPolicy>(name).list(&params).await?.items;
        for write in self.policy_writes(namespace, (berth, egress), &policies) {
            self.write(name, Some(write)).await?;
        }
        Ok(Some(live.metadata.labels.unwrap_or_default()))
    }

    /// Gives the namespace with its NetworkPolicies, except those of protons.
    async fn cached_namespace(&self, name: &str) -> Option<(Namespace, Vec<NetworkPolicy>)> {
        let mut policies = Vec::new();
        for cache in [&self.cache, &self.foreign_cache] {
            policies.extend(cache.list(name, |workload| workload.is_none()).await?);
        }
        Some((self.cache.get("", name).await??, policies))
    }

    fn policy_writes(
        &self,
        namespace: &identity::Namespace,
        (berth, egress): (&Peer, &Egress),
        policies: &[NetworkPolicy],
    ) -> Vec<Write<NetworkPolicy>> {
        let own = render::egress_policy_name(namespace);
        let others = policies.iter().filter(|policy| policy.name_any() != own);
        let wanted = [
            render::namespace_policy(self.install, namespace, berth),
            render::egress_policy(self.install, namespace, (berth, egress), others),
        ];
        let write = |wanted: NetworkPolicy| {
            let present = policies.iter().find(|policy| policy.name_any() == wanted.name_any());
            plan::policy(wanted, present)
        };
        wanted.into_iter().filter_map(write).collect()
    }

    fn has_own_labels(&self, namespace: &identity::Namespace, live: &Namespace) -> bool {
        let wanted = render::namespace(self.install, namespace.organization, &namespace.name);
        labels::contains_all(&wanted.metadata, &live.metadata)
    }

    async fn ensure_own(
        &self,
        namespace: &identity::Namespace,
        live: Option<Namespace>,
    ) -> Result<Namespace> {
        let (namespaces, name) = (Api::<Namespace>::all(self.client.clone()), &namespace.name);
        let wanted = render::namespace(self.install, namespace.organization, name);
        Ok(match live {
            None => namespaces.create(&PostParams::default(), &wanted).await?,
            Some(live) if is_terminating(&live) => {
                return Err(Error::Refused(format!(
                    "the namespace {name} is being deleted; Berth will create it again"
                )));
            }
            Some(live) if self.has_own_labels(namespace, &live) => live,
            Some(live) => {
                let repaired = Namespace {
                    metadata: plan::with_labels(&live.metadata, &wanted.metadata),
                    ..live
                };
                namespaces.replace(name, &PostParams::default(), &repaired).await?
            }
        })
    }

    /// Deletes an organization's namespace. A namespace that this install did not create is kept,
    /// and is reported as gone.
    pub async fn remove_namespace(
        &self,
        namespace: &identity::Namespace,
        claims: VolumeClaims,
    ) -> Result<NamespaceState> {
        let (namespaces, name) = (Api::<Namespace>::all(self.client.clone()), &namespace.name);
        if namespace.is_bound {
            let own =
                render::namespace_policy(self.install, namespace, &Peer::default()).name_any();
            for own in [own, render::egress_policy_name(namespace)] {
                let policy = self.get::<NetworkPolicy>(name, &own).await?;
                self.write(name, policy.map(Write::Delete)).await?;
            }
            return Ok(NamespaceState::Gone);
        }

        let Some(live) = namespaces.get_opt(name).await?.filter(|live| self.owns(live)) else {
            return Ok(NamespaceState::Gone);
        };
        if !is_terminating(&live) {
            if claims == VolumeClaims::Keep && !self.volume_claims(name).await?.is_empty() {
                return Ok(NamespaceState::KeptForClaims);
            }
            ignore_not_found(namespaces.delete(name, &delete_preconditions(&live)).await)?;
        }
        Ok(NamespaceState::Terminating)
    }

    /// The names of all claims in the namespace, whether or not a grant names them.
    pub async fn volume_claims(&self, namespace: &str) -> Result<Vec<String>> {
        let api = self.api::<PersistentVolumeClaim>(namespace);
        let claims = api.list_metadata(&ListParams::default()).await?.items;
        Ok(claims
            .iter()
            .filter(|claim| !is_terminating(*claim))
            .map(|claim| claim.name_any())
            .collect())
    }
}
