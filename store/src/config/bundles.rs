//! Bundles are read on every request, so an edit takes effect at once on every replica.

use berth_model::{
    observability::audit::{AuditAction, AuditSubject},
    primitives::text::Quoted,
    runtime::bundle::{Bundle, BundleEdit, Catalog, EnvironmentBundles},
};
use sqlx::{PgExecutor, PgPool, types::Json};

use crate::{
    Error, Result, Store, Transaction, access::caller::PlatformAdmin, outbox::audit::Audit,
};

impl Store {
    pub async fn catalog(&self, environment: &EnvironmentBundles) -> Result<Catalog> {
        Ok(Catalog::new(self.batches.bundle_edits.ask(()).await?, environment))
    }

    /// Gives the bundle as it was stored.
    pub async fn put_bundle(
        &self,
        admin: &PlatformAdmin,
        environment: &EnvironmentBundles,
        bundle: Bundle,
        must_be_new: bool,
    ) -> Result<Bundle> {
        let mut tx = self.pool.begin().await?;
        let catalog = lock_catalog(&mut tx, environment).await?;
        let present = catalog.get(&bundle.id);
        match present {
            Some(_) if must_be_new => {
                return Err(Error::Precondition("A bundle with this id already exists."));
            }
            Some(present) => admin.0.check_if_match(present.revision())?,
            None if admin.0.if_match.is_some() => {
                return Err(Error::Precondition("The bundle has been removed."));
            }
            None => {}
        }
        let bundle = bundle.replacing(present)?;
        edit(&mut tx, admin, environment, &bundle.id, Some(&bundle)).await?;
        tx.commit().await?;
        Ok(bundle)
    }

    pub async fn remove_bundle(
        &self,
        admin: &PlatformAdmin,
        environment: &EnvironmentBundles,
        id: &str,
    ) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        let catalog = lock_catalog(&mut tx, environment).await?;
        admin.0.check_if_match(catalog.get(id).ok_or(Error::NotFound("bundle"))?.revision())?;
        edit(&mut tx, admin, environment, id, None).await?;
        Ok(tx.commit().await?)
    }
}

/// Locks the whole table against other writers, because a built-in or a new bundle has no row to lock.
pub(crate) async fn lock_catalog(
    tx: &mut Transaction,
    environment: &EnvironmentBundles,
) -> Result<Catalog> {
    sqlx::query!("LOCK bundles IN SHARE ROW EXCLUSIVE MODE").execute(&mut **tx).await?;
    Ok(Catalog::new(load_edits(&mut **tx).await?, environment))
}

pub(crate) async fn edits(pool: PgPool, requests: Vec<()>) -> Result<Vec<Vec<BundleEdit>>> {
    Ok(vec![load_edits(&pool).await?; requests.len()])
}

async fn load_edits(db: impl PgExecutor<'_>) -> Result<Vec<BundleEdit>> {
    let edits =
        sqlx::query!("SELECT id, definition FROM bundles").map(|row| match row.definition {
            Some(Json(bundle)) => BundleEdit::Put(bundle.into()),
            None => BundleEdit::Removed(row.id),
        });
    Ok(edits.fetch_all(db).await?)
}

pub(crate) async fn edit(
    tx: &mut Transaction,
    admin: &PlatformAdmin,
    environment: &EnvironmentBundles,
    id: &str,
    definition: Option<&Bundle>,
) -> Result<()> {
    if let Some(variable) = environment.variable_setting(id) {
        let shown = Quoted(id);
        return Err(Error::Forbidden(format!(
            "The bundle {shown} is set by {variable} and is read-only here. Change that variable instead."
        )));
    }
    sqlx::query!(
        "INSERT INTO bundles (id, definition) VALUES ($1, $2)
         ON CONFLICT (id) DO UPDATE SET definition = excluded.definition",
        id,
        definition.map(Json) as _,
    )
    .execute(&mut **tx)
    .await?;
    let audit = match definition {
        Some(bundle) => Audit::new(AuditAction::Update, AuditSubject::Bundle, id)
            .details(serde_json::json!(bundle)),
        None => Audit::new(AuditAction::Delete, AuditSubject::Bundle, id),
    };
    audit.record_in(tx, None, Some(&admin.0)).await
}
