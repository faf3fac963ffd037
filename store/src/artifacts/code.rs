//! What ties an artifact to its source, and to the image that is built from it.

use berth_model::{
    artifact::ArtifactSpec,
    fault::{Fault, Path},
    id::{ArtifactId, TreeId},
};
use sqlx::types::Json;

use crate::{Caller, Result, Transaction, environments, source};

/// Checks what a spec's `imageBuildConfig` names, and keeps that version for as long as it does.
pub(super) async fn link(
    tx: &mut Transaction,
    caller: &Caller,
    id: ArtifactId,
    spec: &ArtifactSpec,
    at: &Path,
) -> Result<()> {
    let (mut tree, mut shares_source) = (None, false);
    if let Some((at, config)) = spec.build_config(at) {
        environments::base_image(tx, &config.dockerfile, &at).await?;
        if let Some(version) = config.version() {
            let absent = || Fault::not_found(at.field("codeRef"), "names no version of a catalog");
            tree = Some(source::hold_version(tx, caller, version).await?.ok_or_else(absent)?);
            // Or anyone could gain the right to a catalog by naming it in an artifact of their own.
            shares_source = source::may_change(tx, caller, version.catalog_id).await?;
        }
    }
    sqlx::query!(
        "UPDATE artifacts SET source_id = $2, shares_source = $3
         WHERE id = $1 AND (source_id, shares_source) IS DISTINCT FROM ($2, $3)",
        id.as_str(),
        tree.as_ref().map(TreeId::as_str),
        shares_source,
    )
    .execute(&mut **tx)
    .await?;
    Ok(())
}

/// False if the draft has meanwhile stopped asking for a built image.
pub(crate) async fn apply_image(tx: &mut Transaction, id: ArtifactId, image: &str) -> Result<bool> {
    let mut spec = sqlx::query_scalar!("SELECT spec FROM artifacts WHERE id = $1", id.as_str())
        .fetch_one(&mut **tx)
        .await?
        .0;
    let Some(container) = spec.built_container() else { return Ok(false) };
    container.image_uri = image.into();
    sqlx::query!(
        "UPDATE artifacts SET spec = $2, revision = revision + 1, updated_at = now() WHERE id = $1",
        id.as_str(),
        Json(spec) as _,
    )
    .execute(&mut **tx)
    .await?;
    Ok(true)
}
