//! Turns an `Authorization` header into a caller, and finds them room, for the API and the gateway alike.

mod capacity;
mod claims;
mod issuer;

use std::sync::Arc;

use berth_store::{Caller, KEY_PREFIX, KeyHash, Store};

pub use self::{
    capacity::{Capacity, Overload, Seat},
    claims::ClaimMapping,
    issuer::{Issuer, IssuerSettings},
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

    fn is_token(self) -> bool {
        self.0.split('.').count() == 3
    }
}

/// Why the bearer is not let in.
#[derive(Debug, thiserror::Error)]
pub enum Denial {
    #[error("Send a valid API key, as `Authorization: Bearer <key>`.")]
    NoKey,
    #[error("The token is refused: {0}.")]
    Token(String),
    #[error("The identity provider cannot be reached, so the token cannot be checked.")]
    IssuerUnavailable,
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
}

impl Authenticator {
    pub fn new(store: Store, issuer: Option<Issuer>) -> Self {
        Self { store, issuer: issuer.map(Arc::new) }
    }

    pub async fn caller(&self, bearer: Bearer<'_>) -> Result<Caller, Error> {
        let Some(issuer) = self.issuer.as_ref().filter(|_| bearer.is_token()) else {
            return Ok(self.store.authenticate(bearer.hash()).await?.ok_or(Denial::NoKey)?);
        };
        let person = issuer.verify(bearer.0).await?;
        let homeless = || Denial::Token("it names no organization that is active here".into());
        Ok(self.store.sign_in(&person).await?.ok_or_else(homeless)?)
    }

    /// Whether the header looks meant for Berth, valid or not.
    pub fn is_addressed_by(&self, header: &[u8]) -> bool {
        let token = Bearer::from_header(header).zip(self.issuer.as_ref());
        header.windows(KEY_PREFIX.len()).any(|part| part == KEY_PREFIX.as_bytes())
            || token.is_some_and(|(token, issuer)| issuer.is_audience_of(token.0))
    }
}
