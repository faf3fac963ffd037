//! Sessions. [`berth_model::identity::session`] explains how they come about.

use berth_model::{
    identity::{limits::Limits, session::challenge_for},
    primitives::id::UserId,
};

use crate::{
    Result, Store,
    access::caller::{AuthMethod, Caller, KeyHash, KeyLookup, KeyRefusal},
    outbox::Outbox,
};

/// A session's secret begins like a key, so that it is kept from workloads and found by scanners too.
pub const SESSION_PREFIX: &str = "berth_session_";
const SIGN_IN_HOURS: i32 = 12;

/// Where a session is valid.
#[derive(Clone, Copy)]
pub enum Audience<'a> {
    /// Berth's sign-in page, which issues the codes for all others.
    SignIn,
    /// Wherever a key is.
    Bearer,
    /// The workload's host that has this label.
    Host(&'a str),
}

impl Audience<'_> {
    /// No header can hold a line break, so nothing that is sent as a bearer token has another audience's hash.
    pub fn hash(self, secret: &str) -> KeyHash {
        match self {
            Self::Bearer => KeyHash::of(secret),
            Self::SignIn => KeyHash::of(&format!("sign-in\n{secret}")),
            Self::Host(label) => KeyHash::of(&format!("host {label}\n{secret}")),
        }
    }

    fn hash_of_code(self, code: &str, challenge: &str) -> KeyHash {
        self.hash(&format!("code\n{code}\n{challenge}"))
    }
}

fn new_secret() -> String {
    format!("{SESSION_PREFIX}{}", hex::encode(rand::random::<[u8; 32]>()))
}

impl Store {
    /// Returns the secret of a session for the sign-in page.
    pub async fn begin_session(&self, caller: &Caller) -> Result<String> {
        caller.require_person()?;
        let (secret, key) = (new_secret(), caller.key());
        sqlx::query!(
            "INSERT INTO sessions (sha256, user_id, key_id, expires_at) VALUES ($1, $2, $3, now() + make_interval(hours => $4))",
            &Audience::SignIn.hash(&secret).0,
            caller.user.as_str(),
            key.as_ref().map(|key| key.as_str()),
            SIGN_IN_HOURS,
        )
        .execute(&self.pool)
        .await?;
        Ok(secret)
    }

    /// The code's session ends with the sign-in.
    pub async fn issue_code(
        &self,
        sign_in: &str,
        audience: Audience<'_>,
        challenge: &str,
    ) -> Result<String> {
        let code = hex::encode(rand::random::<[u8; 16]>());
        sqlx::query!(
            "INSERT INTO sessions (sha256, parent, user_id, key_id, redeem_by, expires_at)
             SELECT $2, sha256, user_id, key_id, now() + interval '5 minutes', expires_at FROM sessions WHERE sha256 = $1",
            &Audience::SignIn.hash(sign_in).0,
            &audience.hash_of_code(&code, challenge).0,
        )
        .execute(&self.pool)
        .await?;
        Ok(code)
    }

    /// Returns the session's secret, or `None` if the code is wrong, used or too old.
    pub async fn redeem_code(
        &self,
        audience: Audience<'_>,
        code: &str,
        verifier: &str,
    ) -> Result<Option<String>> {
        let secret = new_secret();
        let redeemed = sqlx::query!(
            "UPDATE sessions SET sha256 = $2, redeem_by = NULL WHERE sha256 = $1 AND redeem_by > now()",
            &audience.hash_of_code(code, &challenge_for(verifier)).0,
            &audience.hash(&secret).0,
        );
        Ok((redeemed.execute(&self.pool).await?.rows_affected() == 1).then_some(secret))
    }

    /// A session that began with a key has that key's restrictions.
    pub async fn session_caller(&self, session: KeyHash) -> Result<KeyLookup> {
        let row = sqlx::query!(
            r#"SELECT s.expires_at, k.sha256 AS "key?", u.id, u.username, u.role, u.platform_admin, u.organization_id,
                      o.tenant_id, o.max_concurrent_workloads, o.max_workload_replicas, o.allow_root_images, o.is_suspended
               FROM sessions s JOIN users u ON u.id = s.user_id JOIN organizations o ON o.id = u.organization_id
               LEFT JOIN api_keys k ON k.id = s.key_id
               WHERE s.sha256 = $1 AND s.redeem_by IS NULL AND s.expires_at > now() AND o.deleted_at IS NULL"#,
            &session.0,
        );
        let Some(row) = row.fetch_optional(&self.pool).await? else {
            return Ok(Err(KeyRefusal::Unknown));
        };
        if row.is_suspended {
            return Ok(Err(KeyRefusal::OrganizationSuspended));
        }
        if let Some(key) = row.key {
            let mut caller = self.authenticate(KeyHash(key.try_into().unwrap_or_default())).await?;
            if let Ok(Caller { auth_method: AuthMethod::Key { expires_at, .. }, .. }) = &mut caller
            {
                *expires_at = Some(expires_at.unwrap_or(row.expires_at).min(row.expires_at));
            }
            return Ok(caller);
        }
        Ok(Ok(Caller {
            auth_method: AuthMethod::Token { expires_at: row.expires_at },
            scope: None,
            user: row.id,
            username: row.username,
            role: row.role,
            is_platform_admin: row.platform_admin,
            workload: None,
            organization: row.organization_id,
            tenant: row.tenant_id,
            limits: Limits {
                max_concurrent_workloads: row.max_concurrent_workloads,
                max_workload_replicas: row.max_workload_replicas,
            },
            allows_root_images: row.allow_root_images,
            if_match: None,
            idempotency: None,
        }))
    }

    /// When this returns, no gateway that can reach the database accepts a session that came of the sign-in.
    pub async fn end_session(&self, sign_in: &str) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        let user = sqlx::query_scalar!(
            r#"DELETE FROM sessions WHERE sha256 = $1 RETURNING user_id AS "user: UserId""#,
            &Audience::SignIn.hash(sign_in).0,
        );
        let Some(user) = user.fetch_optional(&mut *tx).await? else { return Ok(()) };
        Outbox::default().invalidate(user).commit_and_await_invalidation(self, tx).await
    }
}
