//! An organization's layer caches. Each is a volume that one build at a time uses, so there is one for
//! every build that the organization has run at once.

use berth_model::primitives::id::OrganizationId;
use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use kube::{
    ResourceExt,
    api::{DeleteParams, ListParams, ObjectMeta, PostParams},
};
use serde_json::json;

use super::{BuilderSettings, CacheStorage, ignore_conflict};
use crate::{Cluster, Error, Result, client::ignore_not_found, labels, plan::is_terminating};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LayerCache {
    pub organization: OrganizationId,
    pub slot: u16,
}

impl LayerCache {
    pub(super) fn claim_name(self) -> String {
        format!("cache-{}-{}", self.organization, self.slot)
    }

    fn of_claim(name: &str) -> Option<Self> {
        let (organization, slot) = name.strip_prefix("cache-")?.split_once('-')?;
        Some(Self { organization: organization.parse().ok()?, slot: slot.parse().ok()? })
    }
}

impl Cluster {
    /// Creates the cache's claim if it is absent. The inner error says why the build must do without it.
    pub(super) async fn claim_cache(
        &self,
        namespace: &str,
        cache: LayerCache,
        builder: &BuilderSettings,
    ) -> Result<Result<LayerCache, String>> {
        let class = match &builder.cache {
            CacheStorage::Off => return Ok(Err("builderCacheEnabled is false".into())),
            CacheStorage::DefaultClass => None,
            CacheStorage::Class(name) => Some(name),
        };
        match self.claim(namespace, &cache.claim_name()).await? {
            Some(claim) if is_terminating(&claim) => {
                return Ok(Err("its volume is being deleted".into()));
            }
            Some(_) => return Ok(Ok(cache)),
            None => {}
        }
        let claim = PersistentVolumeClaim {
            metadata: ObjectMeta {
                name: Some(cache.claim_name()),
                labels: Some(labels::of_install(self.install)),
                ..Default::default()
            },
            spec: serde_json::from_value(json!({
                "accessModes": ["ReadWriteOnce"],
                "storageClassName": class,
                "resources": {"requests": {"storage": builder.disk.bytes().to_string()}},
            }))?,
            status: None,
        };
        // A claim that gets no class would take any volume that an admin has prepared for somebody else.
        let api = self.api::<PersistentVolumeClaim>(namespace);
        let dry_run = PostParams { dry_run: true, ..Default::default() };
        match api.create(&dry_run, &claim).await.map_err(Error::from) {
            Ok(tried) if tried.spec.as_ref().is_some_and(|it| it.storage_class_name.is_some()) => {}
            Ok(_) => return Ok(Err(
                "the cluster has no default StorageClass, and builderCacheStorageClass is not set"
                    .into(),
            )),
            Err(refusal @ Error::Refused(_)) => return Ok(Err(refusal.to_string())),
            Err(error) => return Err(error),
        }
        let created = api.create(&PostParams::default(), &claim).await;
        ignore_conflict(created.map(drop).map_err(Error::from)).map(|()| Ok(cache))
    }

    pub async fn layer_caches(&self, namespace: &str) -> Result<Vec<LayerCache>> {
        let params = ListParams::default().labels(&labels::select_install(self.install));
        let claims = self.api::<PersistentVolumeClaim>(namespace).list_metadata(&params).await?;
        Ok(claims.iter().filter_map(|claim| LayerCache::of_claim(&claim.name_any())).collect())
    }

    pub async fn delete_layer_cache(&self, namespace: &str, cache: LayerCache) -> Result<()> {
        let api = self.api::<PersistentVolumeClaim>(namespace);
        ignore_not_found(api.delete(&cache.claim_name(), &DeleteParams::default()).await)
    }
}
