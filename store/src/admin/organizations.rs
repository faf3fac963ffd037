use berth_model::{
    admission::{budget::Survey, queueing::ClassName},
    api::{
        fault::{Faults, Path},
        page::{Slice, Window},
    },
    identity::{
        Organization, OrganizationInput, OrganizationPatch, OrganizationUse, limits::Limits,
    },
    observability::audit::{AuditAction, AuditSubject},
    primitives::{
        id::OrganizationId,
        quantity::{BurstFactor, Memory},
        text::{Name, Quoted},
    },
    runtime::volume::ClaimGrant,
};
use sqlx::{PgConnection, types::Json};

use super::wind_down::{self, Goal, WindDown};
use crate::{
    Error, Result, Store, Transaction,
    access::{
        caller::{Caller, PlatformAdmin},
        idempotency::{Claim, claim},
        organization_lock::lock_organization,
    },
    clusters::namespaces,
    new_id,
    outbox::{Outbox, audit::Audit, scheduler_row},
    workloads::volume_grants,
};

const NOT_FOUND: Error = Error::NotFound("organization");
const NAME_TAKEN: &str = "An organization with this name already exists.";

impl Store {
    pub async fn organization_name(&self, caller: &Caller) -> Result<Name> {
        let name = sqlx::query_scalar!(
            "SELECT name FROM organizations WHERE id = $1",
            caller.organization.as_str()
        );
        let name = name.fetch_optional(&mut *self.connect_for(caller).await?).await?;
        name.ok_or(Error::NotFound("organization"))
    }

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
        insert(&mut tx, id, input.name.as_str(), input.namespace.as_deref()).await?;
        let grants = Grants {
            limits: input.limits,
            allow_root_images: input.allow_root_images,
            allow_exec: input.allow_exec.unwrap_or(true),
            max_volume_bytes: input.max_volume_bytes.unwrap_or_default(),
            priority_classes: input.priority_classes.as_deref(),
            max_burst_factor: input.max_burst_factor,
            allow_unbounded_burst: input.allow_unbounded_burst,
            volume_claims: &input.volume_claims,
        };
        grants.store(&mut tx, id).await?;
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
            r#"SELECT count(*) AS "total!" FROM organizations WHERE deleted_at IS NULL"#,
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
        // A suspension stops every workload, even if it ends before a worker has reached them all.
        if patch.suspended == Some(false) {
            let current = load_one(&mut *self.pool.acquire().await?, id).await?;
            admin.0.check_if_match(current.revision)?;
            while self.wind_down(id).await? == WindDown::Continues {}
        }
        let mut tx = self.pool.begin().await?;
        lock_organization(&mut tx, id).await?;
        let current = load_one(&mut tx, id).await?;
        admin.0.check_if_match(current.revision)?;
        let is_suspended = patch.suspended.unwrap_or(current.suspended);
        if is_suspended && admin.0.organization == id {
            return Err(Error::Conflict("You cannot suspend your own organization.".into()));
        }
        sqlx::query!(
            "UPDATE organizations SET name = $2, is_suspended = $3, revision = revision + 1, updated_at = now() WHERE id = $1",
            id.as_str(),
            patch.name.as_ref().unwrap_or(&current.name).as_str(),
            is_suspended,
        )
        .execute(&mut *tx)
        .await.map_err(Error::conflict_if_taken(NAME_TAKEN))?;
        let grants = Grants {
            limits: current.limits.patched(patch.limits.unwrap_or_default()),
            allow_root_images: patch.allow_root_images.unwrap_or(current.allow_root_images),
            allow_exec: patch.allow_exec.unwrap_or(current.allow_exec),
            max_volume_bytes: patch.max_volume_bytes.unwrap_or(current.max_volume_bytes),
            priority_classes: patch
                .priority_classes
                .as_ref()
                .unwrap_or(&current.priority_classes)
                .as_deref(),
            max_burst_factor: patch.max_burst_factor.unwrap_or(current.max_burst_factor),
            allow_unbounded_burst: patch
                .allow_unbounded_burst
                .unwrap_or(current.allow_unbounded_burst),
            volume_claims: patch.volume_claims.as_ref().unwrap_or(&current.volume_claims),
        };
        grants.store(&mut tx, id).await?;
        if let Some(name) = patch.name.as_ref().filter(|name| **name != current.name) {
            Faults::collect(|faults| name.check_not_blank(Path::of("name"), faults))?;
            // A queue's `namespaceSelector` can match the name.
            scheduler_row::bump_revision(&mut tx).await?;
            refuse_similar_name(&mut tx, id, name.as_str()).await?;
        }
        let outbox = if patch.suspended == Some(true) {
            wind_down::begin(&mut tx, id, admin.0.user, Goal::Stop).await?
        } else if patch.volume_claims.is_some() {
            volume_grants::enforce(&mut tx, id, Some(admin.0.user)).await?
        } else {
            Outbox::default()
        };
        let organization = audit(&mut tx, admin, AuditAction::Update, id).await?;
        outbox.invalidate(id).commit_and_await_invalidation(self, tx).await?;
        self.continue_wind_down(id).await;
        Ok(organization)
    }

    /// The organization's keys and routes end at once, and the rest is deleted in steps.
    /// Its row stays until its pods and namespaces are gone.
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
        admin.0.check_if_match(audit(&mut tx, admin, AuditAction::Delete, id).await?.revision)?;
        let outbox = wind_down::begin(&mut tx, id, admin.0.user, Goal::Delete).await?;
        sqlx::query!(
            "WITH documents AS (DELETE FROM documents WHERE organization_id = $1)
             UPDATE organizations SET deleted_at = now(), deletes_volume_claims = $2 WHERE id = $1",
            id.as_str(),
            cascade,
        )
        .execute(&mut *tx)
        .await?;
        outbox.invalidate(id).commit_and_await_invalidation(self, tx).await?;
        self.continue_wind_down(id).await;
        Ok(())
    }
}

/// The limits and permissions that a platform admin sets for an organization.
struct Grants<'a> {
    limits: Limits,
    allow_root_images: bool,
    allow_exec: bool,
    max_volume_bytes: Memory,
    priority_classes: Option<&'a [ClassName]>,
    max_burst_factor: Option<BurstFactor>,
    allow_unbounded_burst: Option<bool>,
    volume_claims: &'a [ClaimGrant],
}

impl Grants<'_> {
    async fn store(self, tx: &mut Transaction, id: OrganizationId) -> Result<()> {
        sqlx::query!(
            "UPDATE organizations
             SET max_concurrent_workloads = $2, max_workload_replicas = $3, allow_root_images = $4, priority_classes = $5,
                 max_burst_factor = $6, allow_unbounded_burst = $7, volume_claims = $8, allow_exec = $9, max_volume_bytes = $10
             WHERE id = $1",
            id.as_str(),
            self.limits.max_concurrent_workloads as _,
            self.limits.max_workload_replicas as _,
            self.allow_root_images,
            self.priority_classes.map(Json) as _,
            self.max_burst_factor.map(Json) as _,
            self.allow_unbounded_burst,
            Json(self.volume_claims) as _,
            self.allow_exec,
            self.max_volume_bytes.bytes().cast_signed(),
        )
        .execute(&mut **tx)
        .await?;
        Ok(())
    }
}

/// Writes an audit entry with the organization's present fields, and returns the organization.
async fn audit(
    tx: &mut Transaction,
    admin: &PlatformAdmin,
    action: AuditAction,
    id: OrganizationId,
) -> Result<Organization> {
    let organization = load_one(tx, id).await?;
    let mut fields = serde_json::json!(organization);
    fields["inUse"].take();
    let audit = Audit::new(action, AuditSubject::Organization, id).details(fields);
    audit.record_in(tx, Some(id), Some(&admin.0)).await.map(|()| organization)
}

/// Creates an organization that has the default limits and permissions.
pub(super) async fn create_with_defaults(
    tx: &mut Transaction,
    admin: &PlatformAdmin,
    name: &str,
) -> Result<()> {
    let id = new_id();
    insert(tx, id, name, None).await?;
    audit(tx, admin, AuditAction::Create, id).await.map(drop)
}

/// Without `bound_to`, Berth creates a namespace for the organization.
pub(super) async fn insert(
    tx: &mut Transaction,
    id: OrganizationId,
    name: &str,
    bound_to: Option<&str>,
) -> Result<()> {
    sqlx::query!("INSERT INTO organizations (id, name) VALUES ($1, $2)", id.as_str(), name)
        .execute(&mut **tx)
        .await
        .map_err(Error::conflict_if_taken(NAME_TAKEN))?;
    // The lock also keeps a cluster from being registered meanwhile, which would get no namespace
    // row.
    scheduler_row::bump_revision(tx).await?;
    refuse_similar_name(tx, id, name).await?;
    sqlx::query!(
        "INSERT INTO namespaces (organization_id, cluster, name, is_bound, survey)
         SELECT $1, name, coalesce($2, 'berth-' || $1), $2 IS NOT NULL, $3 FROM clusters",
        id.as_str(),
        bound_to,
        bound_to.is_none().then(|| Json(Survey::default())) as _,
    )
    .execute(&mut **tx)
    .await
    .map_err(Error::conflict_if_taken(
        "Another organization has this namespace, or is still being removed from it.",
    ))?;
    namespaces::wake(tx, &[id]).await
}

/// The caller holds the scheduler's row, so no other name appears meanwhile. A unique index cannot do this,
/// because earlier releases have stored names that differ only in case.
async fn refuse_similar_name(tx: &mut Transaction, id: OrganizationId, name: &str) -> Result<()> {
    let others = sqlx::query_scalar!(
        "SELECT name FROM organizations WHERE id <> $1 AND deleted_at IS NULL",
        id.as_str()
    );
    // Postgres would fold only ASCII in a database with the C locale.
    let folded = |name: &str| name.trim().to_lowercase();
    let wanted = folded(name);
    match others.fetch_all(&mut **tx).await?.iter().find(|other| folded(other.as_str()) == wanted) {
        Some(other) => Err(Error::Conflict(format!(
            "An organization named {} already exists.",
            Quoted(other.as_str())
        ))),
        None => Ok(()),
    }
}

async fn refuse_unless_empty(tx: &mut Transaction, id: OrganizationId) -> Result<()> {
    let remaining = sqlx::query!(
        r#"SELECT kind AS "kind!", count(*) AS "count!", (array_agg(id ORDER BY id))[:10] AS "ids!"
           FROM (SELECT 'workloads' AS kind, id FROM workloads WHERE organization_id = $1 AND deleted_at IS NULL
                 UNION ALL SELECT 'artifacts', id FROM artifacts WHERE organization_id = $1
                 UNION ALL SELECT 'catalogs', id FROM catalogs WHERE organization_id = $1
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
        "The organization still has {}. Add ?cascade=true (--cascade in the CLI) to delete them with it.",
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
        r#"SELECT o.id, o.name, n.name AS namespace, o.max_concurrent_workloads, o.max_workload_replicas,
                n.is_bound, o.max_burst_factor, o.allow_unbounded_burst, o.volume_claims,
                o.allow_root_images, o.allow_exec, o.max_volume_bytes, o.priority_classes, o.is_suspended, o.revision, o.created_at, o.updated_at,
                (SELECT count(*) FROM workloads WHERE organization_id = o.id AND holds_slot AND parent_id IS NULL) AS "active_workloads!",
                (SELECT coalesce(sum(bytes), 0)::bigint FROM volumes WHERE organization_id = o.id) AS "volume_bytes!"
         FROM organizations o JOIN namespaces n ON n.organization_id = o.id AND n.cluster = 'default'
         WHERE o.deleted_at IS NULL AND ($1::text IS NULL OR o.id = $1)
         ORDER BY o.created_at DESC, o.id DESC OFFSET $2 LIMIT $3"#,
        id.as_ref().map(OrganizationId::as_str),
        i64::from(window.offset),
        i64::from(window.limit),
    );
    let organizations = organizations.map(|row| Organization {
        id: row.id,
        name: row.name,
        namespace: row.namespace,
        limits: Limits {
            max_concurrent_workloads: row.max_concurrent_workloads,
            max_workload_replicas: row.max_workload_replicas,
        },
        allow_root_images: row.allow_root_images,
        allow_exec: row.allow_exec,
        max_volume_bytes: Memory::from_bytes(row.max_volume_bytes.unsigned_abs()),
        priority_classes: row.priority_classes.map(|classes| classes.0),
        namespace_is_bound: row.is_bound,
        max_burst_factor: row.max_burst_factor.map(|factor| factor.0),
        allow_unbounded_burst: row.allow_unbounded_burst,
        volume_claims: row.volume_claims.0,
        suspended: row.is_suspended,
        in_use: OrganizationUse {
            active_workloads: row.active_workloads.unsigned_abs(),
            volume_bytes: Memory::from_bytes(row.volume_bytes.unsigned_abs()),
        },
        revision: row.revision,
        created_at: row.created_at,
        updated_at: row.updated_at,
    });
    Ok(organizations.fetch_all(db).await?)
}
