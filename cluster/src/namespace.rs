//! An organization's namespace, and the NetworkPolicy that closes it.

use berth_model::id::OrganizationId;
use k8s_openapi::api::core::v1::Namespace;
use kube::{Api, ResourceExt, api::PostParams};

use crate::{
    Cluster, Error, Peer, Result,
    client::unless_gone,
    labels::{self, Labels},
    objects::exactly,
    plan::{self, is_terminating},
    render,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NamespaceState {
    Terminating,
    Gone,
}

impl Cluster {
    /// Creates or repairs the namespace and its policy. It writes nothing if they are in line. Gives the
    /// labels that the namespace has.
    pub async fn ensure_namespace(
        &self,
        organization: OrganizationId,
        name: &str,
        berth: &Peer,
    ) -> Result<Labels> {
        let namespaces = Api::<Namespace>::all(self.client.clone());
        let wanted = render::namespace(self.install, organization, name);
        let namespace = match namespaces.get_opt(name).await? {
            None => namespaces.create(&PostParams::default(), &wanted).await?,
            Some(live) if is_terminating(&live) => {
                return Err(Error::Refused(format!(
                    "the namespace {name} is being deleted; it will be made again"
                )));
            }
            Some(live) if labels::are_kept(&wanted.metadata, &live.metadata) => live,
            Some(live) => {
                let repaired = Namespace {
                    metadata: plan::relabelled(&live.metadata, &wanted.metadata),
                    ..live
                };
                namespaces.replace(name, &PostParams::default(), &repaired).await?
            }
        };
        let wanted = render::namespace_policy(self.install, organization, name, berth);
        let live = self.get(name, &wanted.name_any()).await?;
        self.write(name, plan::policy(wanted, live.as_ref())).await?;
        Ok(namespace.metadata.labels.unwrap_or_default())
    }

    /// A namespace that this install did not make is left alone, and counts as gone.
    pub async fn remove_namespace(&self, name: &str) -> Result<NamespaceState> {
        let namespaces = Api::<Namespace>::all(self.client.clone());
        let is_ours = |live: &Namespace| {
            labels::get(&live.metadata, labels::INSTALL) == Some(self.install.as_str())
        };
        let Some(live) = namespaces.get_opt(name).await?.filter(is_ours) else {
            return Ok(NamespaceState::Gone);
        };
        if !is_terminating(&live) {
            unless_gone(namespaces.delete(name, &exactly(&live)).await)?;
        }
        Ok(NamespaceState::Terminating)
    }
}
