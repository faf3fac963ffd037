//! Deletes what builds have left in the registry and the cluster, once nothing needs it.

use berth_model::primitives::id::BuildId;

use super::registry::Registry;
use crate::{Error, Workers};

/// Deletes unwanted images: all that are due, or only what one build has left. One that the
/// registry does not delete is tried again by a later sweep.
pub async fn delete_images(workers: &Workers, only_of: Option<BuildId>) -> Result<(), Error> {
    let Workers { store, settings, .. } = workers;
    let Some(registry) = settings.builds.current_registry().await? else { return Ok(()) };
    let client = Registry::new(&registry, settings.builds.registry_url.as_ref())?;
    for image in store.claim_unwanted_images(registry.location.as_str(), only_of).await? {
        match client.delete(&image).await {
            Ok(()) => store.forget_image(&image).await?,
            Err(error) => tracing::warn!(%error, image, "cannot delete an image from the registry"),
        }
    }
    Ok(())
}

pub async fn delete_caches(workers: &Workers) -> Result<(), Error> {
    let Workers { store, fleet, settings, .. } = workers;
    if settings.builds.registry.is_none() {
        return Ok(());
    }
    let (cluster, namespace) = (fleet.default_cluster(), &settings.builds.builder.namespace);
    // The cluster is read first: a build takes its slot before it claims the volume.
    let caches = cluster.layer_caches(namespace).await?;
    let in_use = store.caches_in_use(settings.retention.images).await?;
    for cache in caches.into_iter().filter(|it| !in_use.contains(&(it.organization, it.slot))) {
        cluster.delete_layer_cache(namespace, cache).await?;
    }
    Ok(())
}
