//! Decrypts the secrets that a pod needs.

use std::collections::BTreeMap;

use berth_model::{
    artifact::build::BuildSecret,
    identity::credential::{Logins, Secret, SecretMaterial, Secrets, login_of},
    primitives::id::{ApiKeyId, CredentialId, OrganizationId, WorkloadId},
    workload::proton::ProtonSpec,
};

use crate::{
    Result, Store,
    access::caller::{KeyHash, new_secret},
    new_id, state,
};

impl Store {
    pub async fn secret_material(
        &self,
        organization: OrganizationId,
        workload: WorkloadId,
        spec: &ProtonSpec,
    ) -> Result<SecretMaterial> {
        let credentials = self.open_credentials(organization, spec.credentials().iter()).await?;
        let logins =
            spec.pull_credentials.iter().filter_map(|id| login_of(credentials.get(id)?)).collect();
        let mut material = SecretMaterial { credentials, logins, token: None };
        if spec.needs_token() {
            material.token = self.workload_token(workload).await?;
        }
        Ok(material)
    }

    pub async fn logins(
        &self,
        organization: OrganizationId,
        ids: &[CredentialId],
    ) -> Result<Logins> {
        Ok(self
            .open_credentials(organization, ids.iter())
            .await?
            .values()
            .filter_map(login_of)
            .collect())
    }

    /// Returns the secrets' values in order, and `None` for one whose credential or field is gone.
    pub async fn build_secrets(
        &self,
        organization: OrganizationId,
        secrets: &[BuildSecret],
    ) -> Result<Vec<Option<Secret>>> {
        let ids = secrets.iter().map(|secret| &secret.dr_credential_id);
        let credentials = self.open_credentials(organization, ids).await?;
        let value = |it: &BuildSecret| credentials.get(&it.dr_credential_id)?.get(&it.key).cloned();
        Ok(secrets.iter().map(value).collect())
    }

    /// Loads the logins of all the organization's `container_registry` credentials.
    pub async fn all_logins(&self, organization: OrganizationId) -> Result<Logins> {
        let ids = sqlx::query_scalar!(
            "SELECT id FROM credentials WHERE organization_id = $1 AND type = 'container_registry'",
            organization.as_str(),
        );
        self.logins(organization, &ids.fetch_all(&self.pool).await?).await
    }

    async fn open_credentials(
        &self,
        organization: OrganizationId,
        ids: impl Iterator<Item = &CredentialId>,
    ) -> Result<BTreeMap<CredentialId, Secrets>> {
        let ids: Vec<_> = ids.map(CredentialId::as_str).collect();
        if ids.is_empty() {
            return Ok(BTreeMap::new());
        }
        let rows = sqlx::query!(
            "SELECT id, sealed FROM credentials WHERE organization_id = $1 AND id = ANY($2)",
            organization.as_str(),
            &ids as &[&str],
        );
        let rows = rows.fetch_all(&self.pool).await?.into_iter();
        rows.map(|row| Ok((row.id, self.keyring.open(row.id.as_str(), &row.sealed)?))).collect()
    }

    /// Issues the workload's own API key when it is first needed, in the name of its creator or
    /// else of an admin. The key is revoked when the workload stops.
    async fn workload_token(&self, workload: WorkloadId) -> Result<Option<Secret>> {
        let mut tx = self.pool.begin().await?;
        state::lock_rows(&mut tx, &[workload], None).await?;
        let (id, secret): (ApiKeyId, _) = (new_id(), new_secret());
        let hash = KeyHash::of(&secret);
        sqlx::query!(
            "INSERT INTO api_keys (id, user_id, name, sha256, workload_id, sealed)
             SELECT $1, u.id, 'workload', $3, w.id, $4
             FROM workloads w JOIN users u ON u.organization_id = w.organization_id AND (u.id = w.creator_id OR u.role = 'admin')
             WHERE w.id = $2 AND w.holds_slot ORDER BY u.id = w.creator_id DESC, u.id LIMIT 1
             ON CONFLICT (workload_id) DO NOTHING",
            id.as_str(),
            workload.as_str(),
            hash.0.as_slice(),
            self.keyring.seal(id.as_str(), &secret)?,
        )
        .execute(&mut *tx)
        .await?;
        let stored = sqlx::query!(
            r#"SELECT id, sealed AS "sealed!" FROM api_keys WHERE workload_id = $1"#,
            workload.as_str(),
        )
        .fetch_optional(&mut *tx)
        .await?;
        tx.commit().await?;
        stored.map(|row| self.keyring.open(row.id.as_str(), &row.sealed)).transpose()
    }
}
