use berth_model::{
    audit::{AuditAction, AuditSubject},
    id::OrganizationId,
    identity::{Organization, OrganizationInput, OrganizationPatch},
    limits::Limits,
    page::{Slice, Window},
    queueing::ClassName,
};
use sqlx::{PgConnection, types::Json};

use crate::{
    Error, PlatformAdmin, Result, Store, Subject, Transaction, admission,
    audit::Audit,
    idempotency::{Claim, claim},
    routes, wakeups, workloads,
};

const NOT_FOUND: Error = Error::NotFound("organization");
const NAME_TAKEN: &str = "An organization with this name already exists.";

impl Store {
    pub async fn create_organization(
        &self,
        admin: &PlatformAdmin,
        input: &OrganizationInput,
    ) -> Result<Organization> {
        let mut tx = self.pool.begin().await?;
        let id = match claim(&mut tx, &admin.0).await? {
            Claim::Replayed(id) => return load_one(&mut tx, id).await,
            Claim::New(id) => id,
        };
        insert(&mut tx, id, input.name.as_str(), input.limits, input.allow_root_images).await?;
        set_priority_classes(&mut tx, id, input.priority_classes.as_deref()).await?;
        let organization = audit(&mut tx, admin, AuditAction::Create, id).await?;
        tx.commit().await?;
        Ok(organization)
    }

    pub async fn organization(
        &self,
        _: &PlatformAdmin,
        id: OrganizationId,
    ) -> Result<Organization> {
        load_one(&mut *self.pool.acquire().await?, id).await
    }

    pub async fn organizations(
        &self,
        _: &PlatformAdmin,
        window: Window,
    ) -> Result<Slice<Organization>> {
        let mut db = self.pool.acquire().await?;
        let total = sqlx::query_scalar!(
            r#"SELECT count(*) AS "total!" FROM organizations WHERE deleted_at IS NULL"#
        )
        .fetch_one(&mut *db)
        .await?;
        Ok(Slice { items: load(&mut db, None, window).await?, total: total.unsigned_abs() })
    }

    pub async fn update_organization(
        &self,
        admin: &PlatformAdmin,
        id: OrganizationId,
        patch: &OrganizationPatch,
    ) -> Result<Organization> {
        let mut tx = self.pool.begin().await?;
        lock_organization(&mut tx, id).await?;
        let current = load_one(&mut tx, id).await?;
        admin.0.expects(current.revision)?;
        let is_suspended = patch.suspended.unwrap_or(current.suspended);
        if is_suspended && admin.0.organization == id {
            return Err(Error::Conflict("You cannot suspend your own organization.".into()));
        }
        let limits = current.limits.patched(patch.limits.unwrap_or_default());
        sqlx::query!(
            "UPDATE organizations
             SET name = $2, max_concurrent_workloads = $3, max_workload_replicas = $4,
                 allow_root_images = $5, is_suspended = $6, revision = revision + 1, updated_at = now()
             WHERE id = $1",
            id.as_str(),
            patch.name.as_ref().unwrap_or(&current.name).as_str(),
            limits.max_concurrent_workloads as _,
            limits.max_workload_replicas as _,
            patch.allow_root_images.unwrap_or(current.allow_root_images),
            is_suspended,
        )
        .execute(&mut *tx)
        .await
        .map_err(Error::or_taken(NAME_TAKEN))?;
        if let Some(classes) = &patch.priority_classes {
            set_priority_classes(&mut tx, id, classes.as_deref()).await?;
        }
        if is_suspended {
            workloads::stop_all(&mut tx, id, admin.0.user).await?;
        }
        let organization = audit(&mut tx, admin, AuditAction::Update, id).await?;
        routes::commit_and_forget(self, tx, id.as_str()).await.map(|()| organization)
    }

    /// Its keys, credentials and artifacts end at once. Its row goes when its pods and its namespace have.
    pub async fn delete_organization(
        &self,
        admin: &PlatformAdmin,
        id: OrganizationId,
        cascade: bool,
    ) -> Result<()> {
        if admin.0.organization == id {
            return Err(Error::Conflict("You cannot delete your own organization.".into()));
        }
        let mut tx = self.pool.begin().await?;
        lock_organization(&mut tx, id).await?;
        if !cascade {
            refuse_unless_empty(&mut tx, id).await?;
        }
        admin.0.expects(audit(&mut tx, admin, AuditAction::Delete, id).await?.revision)?;
        admission::revise(&mut tx).await?;
        workloads::delete_all(&mut tx, id, admin.0.user).await?;
        sqlx::query!(
            "WITH credentials AS (DELETE FROM credentials WHERE organization_id = $1),
                  queues AS (DELETE FROM documents WHERE organization_id = $1),
                  artifacts AS (DELETE FROM artifact_repositories WHERE organization_id = $1)
             UPDATE organizations SET deleted_at = now() WHERE id = $1",
            id.as_str(),
        )
        .execute(&mut *tx)
        .await?;
        wakeups::wake(&mut tx, &[Subject::Namespace(id)]).await?;
        routes::commit_and_forget(self, tx, id.as_str()).await
    }
}

async fn set_priority_classes(
    tx: &mut Transaction,
    id: OrganizationId,
    classes: Option<&[ClassName]>,
) -> Result<()> {
    sqlx::query!(
        "UPDATE organizations SET priority_classes = $2 WHERE id = $1",
        id.as_str(),
        classes.map(Json) as _
    )
    .execute(&mut **tx)
    .await?;
    Ok(())
}

/// Records the organization as it is now, and gives that.
async fn audit(
    tx: &mut Transaction,
    admin: &PlatformAdmin,
    action: AuditAction,
    id: OrganizationId,
) -> Result<Organization> {
    let organization = load_one(tx, id).await?;
    let audit =
        Audit::new(action, AuditSubject::Organization, id).details(serde_json::json!(organization));
    audit.record_in(tx, Some(id), Some(&admin.0)).await.map(|()| organization)
}

pub(crate) struct Standing {
    pub is_suspended: bool,
}

pub(crate) async fn lock_organization(
    tx: &mut Transaction,
    id: OrganizationId,
) -> Result<Standing> {
    sqlx::query_as!(Standing, "SELECT is_suspended FROM organizations WHERE id = $1 AND deleted_at IS NULL FOR NO KEY UPDATE", id.as_str())
        .fetch_optional(&mut **tx)
        .await?
        .ok_or(NOT_FOUND)
}

pub(super) async fn insert(
    tx: &mut Transaction,
    id: OrganizationId,
    name: &str,
    limits: Limits,
    allow_root_images: bool,
) -> Result<()> {
    sqlx::query!(
        "WITH organization AS (
             INSERT INTO organizations (id, name, max_concurrent_workloads, max_workload_replicas, allow_root_images)
             VALUES ($1, $2, $3, $4, $5)
         )
         INSERT INTO namespaces (organization_id, name) VALUES ($1, 'berth-' || $1)",
        id.as_str(),
        name,
        limits.max_concurrent_workloads as _,
        limits.max_workload_replicas as _,
        allow_root_images,
    )
    .execute(&mut **tx)
    .await
    .map_err(Error::or_taken(NAME_TAKEN))?;
    wakeups::wake(tx, &[Subject::Namespace(id)]).await
}

async fn refuse_unless_empty(tx: &mut Transaction, id: OrganizationId) -> Result<()> {
    let remaining = sqlx::query!(
        r#"SELECT kind AS "kind!", count(*) AS "count!", (array_agg(id ORDER BY id))[:10] AS "ids!"
           FROM (SELECT 'workloads' AS kind, id FROM workloads WHERE organization_id = $1 AND deleted_at IS NULL
                 UNION ALL SELECT 'artifacts', id FROM artifacts WHERE organization_id = $1
                 UNION ALL SELECT 'credentials', id FROM credentials WHERE organization_id = $1) AS remaining
           GROUP BY kind ORDER BY kind"#,
        id.as_str(),
    )
    .map(|row| {
        let more = if row.count > row.ids.len() as i64 { ", ..." } else { "" };
        format!("{} {} ({}{more})", row.count, row.kind, row.ids.join(", "))
    })
    .fetch_all(&mut **tx)
    .await?;
    if remaining.is_empty() {
        return Ok(());
    }
    Err(Error::Conflict(format!(
        "The organization still has {}. Add ?cascade=true to delete them with it.",
        remaining.join("; ")
    )))
}

pub(super) async fn load_one(db: &mut PgConnection, id: OrganizationId) -> Result<Organization> {
    load(db, Some(id), Window::FIRST).await?.pop().ok_or(NOT_FOUND)
}

async fn load(
    db: &mut PgConnection,
    id: Option<OrganizationId>,
    window: Window,
) -> Result<Vec<Organization>> {
    let organizations = sqlx::query!(
        "SELECT o.id, o.name, n.name AS namespace, o.max_concurrent_workloads, o.max_workload_replicas,
                o.allow_root_images, o.priority_classes, o.is_suspended, o.revision, o.created_at, o.updated_at
         FROM organizations o JOIN namespaces n ON n.organization_id = o.id
         WHERE o.deleted_at IS NULL AND ($1::text IS NULL OR o.id = $1)
         ORDER BY o.created_at DESC, o.id DESC OFFSET $2 LIMIT $3",
        id.as_ref().map(OrganizationId::as_str),
        i64::from(window.offset),
        i64::from(window.limit),
    )
    .map(|row| Organization {
        id: row.id,
        name: row.name,
        namespace: row.namespace,
        limits: Limits {
            max_concurrent_workloads: row.max_concurrent_workloads,
            max_workload_replicas: row.max_workload_replicas,
        },
        allow_root_images: row.allow_root_images,
        priority_classes: row.priority_classes.map(|classes| classes.0),
        suspended: row.is_suspended,
        revision: row.revision,
        created_at: row.created_at,
        updated_at: row.updated_at,
    });
    Ok(organizations.fetch_all(db).await?)
}
