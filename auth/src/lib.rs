//! Turns an `Authorization` header or a session into a caller, for the API and the gateway alike.

mod claims;
mod code_flow;
pub mod cookie;
mod issuer;
mod membership;

use std::{num::NonZeroU32, sync::Arc};

use berth_model::identity::sign_in::{NoMembership, OrganizationChoice, SignIn};
use berth_store::{
    AuthMethod, Caller, KEY_PREFIX, KeyHash, KeyLookup, KeyRefusal, SESSION_PREFIX, Store,
};
use chrono::{DateTime, TimeDelta, Utc};
use url::Url;

pub use self::{
    claims::ClaimMapping,
    code_flow::{Attempt, ClientSettings, Provider},
    issuer::{Issuer, IssuerSettings},
    membership::Membership,
};

/// An API key or an OIDC token, not yet checked.
#[derive(Clone, Copy)]
pub struct Bearer<'a>(&'a str);

impl<'a> Bearer<'a> {
    /// Reads `Bearer <secret>` or `Token <secret>`.
    pub fn from_header(header: &'a [u8]) -> Option<Self> {
        let (scheme, secret) = str::from_utf8(header).ok()?.split_once(' ')?;
        let is_known = ["bearer", "token"].iter().any(|known| scheme.eq_ignore_ascii_case(known));
        is_known.then(|| Self(secret.trim()))
    }

    pub fn hash(self) -> KeyHash {
        KeyHash::of(self.0)
    }

    /// Returns the OIDC token, and the organization in front of it if it came as `NAME:TOKEN`.
    fn token(self) -> Option<(Option<&'a str>, &'a str)> {
        let (chosen, token) =
            self.0.rsplit_once(':').map_or((None, self.0), |(name, token)| (Some(name), token));
        (token.split('.').count() == 3).then_some((chosen, token))
    }
}

/// Why authentication failed.
#[derive(Debug, thiserror::Error)]
pub enum Denial {
    #[error("Send a valid API key, as `Authorization: Bearer <key>`.")]
    NoKey,
    #[error("This key is not valid. It may be mistyped or revoked, or its sign-in may have ended.")]
    UnknownKey,
    #[error("This key's organization is suspended. A platform admin can resume it.")]
    Suspended,
    #[error(
        "This key is paused, because its user has not signed in for {0} days. Sign in to the console, or call the API once, with a new token from your identity provider. The key then works again."
    )]
    SignInTooOld(NonZeroU32),
    #[error("This key expired at {0}.")]
    Expired(DateTime<Utc>),
    #[error("The token is refused: {0}.")]
    Token(String),
    #[error("The token is refused: {0}.")]
    Membership(NoMembership),
    #[error("The identity provider cannot be reached, so the token cannot be checked.")]
    IssuerUnavailable,
}

impl Denial {
    /// The organizations to choose from, if a choice is all that the token lacks.
    pub fn choices(&self) -> &[OrganizationChoice] {
        match self {
            Self::Membership(NoMembership::Ambiguous(choices)) => choices,
            _ => &[],
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Denied(#[from] Denial),
    #[error(transparent)]
    Store(#[from] berth_store::Error),
}

#[derive(Clone)]
pub struct Authenticator {
    store: Store,
    issuer: Option<Arc<Issuer>>,
    /// How long the keys of a user from the identity provider work after that user's last sign-in.
    max_sign_in_age_days: NonZeroU32,
}

impl Authenticator {
    pub fn new(store: Store, issuer: Option<Issuer>, max_sign_in_age_days: NonZeroU32) -> Self {
        Self { store, issuer: issuer.map(Arc::new), max_sign_in_age_days }
    }

    pub async fn caller(&self, bearer: Bearer<'_>) -> Result<Caller, Error> {
        match self.issuer.as_ref().zip(bearer.token()) {
            Some((issuer, (chosen, token))) => {
                self.sign_in(issuer.verify(token).await?, chosen).await
            }
            None if bearer.0.starts_with(SESSION_PREFIX) => self.session(bearer.hash()).await,
            None => self.key(bearer.hash()).await,
        }
    }

    pub async fn key(&self, key: KeyHash) -> Result<Caller, Error> {
        self.unless_expired(self.store.authenticate(key).await?)
    }

    pub async fn session(&self, session: KeyHash) -> Result<Caller, Error> {
        self.unless_expired(self.store.session_caller(session).await?)
    }

    fn unless_expired(&self, lookup: KeyLookup) -> Result<Caller, Error> {
        let caller = lookup.map_err(|refusal| match refusal {
            KeyRefusal::Unknown => Denial::UnknownKey,
            KeyRefusal::OrganizationSuspended => Denial::Suspended,
        })?;
        Ok(self.check_age(&caller).map(|()| caller)?)
    }

    /// Gives the identity provider, if browsers can sign in there.
    pub fn provider(&self) -> Option<Provider<'_>> {
        self.issuer.as_ref()?.provider()
    }

    /// Ends an attempt with the `code` that the provider sent to `callback`.
    pub async fn finish_sign_in(
        &self,
        (callback, code): (Url, String),
        attempt: Attempt,
        organization: Option<&str>,
    ) -> Result<Caller, Error> {
        let provider = self.provider().ok_or(Denial::NoKey)?;
        self.sign_in(provider.finish(callback, code, attempt).await?, organization).await
    }

    async fn sign_in(
        &self,
        mut person: SignIn,
        organization: Option<&str>,
    ) -> Result<Caller, Error> {
        person.claims.chosen = organization.map(Into::into);
        Ok(self.store.sign_in(&person).await?.map_err(Denial::Membership)?)
    }

    /// Fails if the caller's key, token or sign-in has expired. No change in the database announces that, so
    /// a cache must ask at each use.
    pub fn check_age(&self, caller: &Caller) -> Result<(), Denial> {
        let max_age = TimeDelta::days(self.max_sign_in_age_days.get().into());
        match caller.auth_method {
            AuthMethod::Key { expires_at: Some(end), .. } if end <= Utc::now() => {
                Err(Denial::Expired(end))
            }
            AuthMethod::Key { signed_in_at: Some(at), .. } if Utc::now() - at > max_age => {
                Err(Denial::SignInTooOld(self.max_sign_in_age_days))
            }
            AuthMethod::Token { expires_at } if expires_at < Utc::now() => {
                Err(Denial::Token("it has expired".into()))
            }
            _ => Ok(()),
        }
    }

    /// Whether the header looks meant for Berth, valid or not.
    pub fn is_addressed_by(&self, header: &[u8]) -> bool {
        header.windows(KEY_PREFIX.len()).any(|part| part == KEY_PREFIX.as_bytes())
            || self.is_token_for_berth(header)
    }

    /// Whether a header's value is an OIDC token with Berth's audience, with or without a scheme.
    pub fn is_token_for_berth(&self, value: &[u8]) -> bool {
        self.issuer.as_ref().is_some_and(|issuer| {
            let bearer = Bearer::from_header(value).or(str::from_utf8(value).ok().map(Bearer));
            bearer.and_then(Bearer::token).is_some_and(|(_, token)| issuer.is_audience_of(token))
        })
    }
}
