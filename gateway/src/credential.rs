//! Finds who sends a request, and notices when that no longer holds.

use std::{sync::Arc, time::Duration};

use berth_auth::{Bearer, Denial};
use berth_store::{Caller, KeyHash};
use http::{HeaderValue, header, request::Parts};
use tokio::time::sleep;

use crate::{Gateway, browser::BrowserHost, error::GatewayError, mount::Mount};

const RECHECK_INTERVAL: Duration = Duration::from_secs(2);

/// What a caller was found by.
#[derive(Clone)]
pub enum Credential {
    /// The value of `Authorization`.
    Header(HeaderValue),
    /// A browser's session.
    Cookie(KeyHash),
}

#[derive(Clone)]
pub struct Identity {
    pub caller: Arc<Caller>,
    pub credential: Credential,
}

impl Gateway {
    pub(crate) async fn bearer(&self, sent: &Parts) -> Result<Identity, GatewayError> {
        let value = sent.headers.get(header::AUTHORIZATION).ok_or(Denial::NoKey)?;
        Ok(self.identify(Credential::Header(value.clone())).await?.ok_or(Denial::NoKey)?)
    }

    pub(crate) fn has_bearer_for_berth(&self, sent: &Parts) -> bool {
        let value = sent.headers.get(header::AUTHORIZATION);
        value.is_some_and(|value| self.authenticator.is_addressed_by(value.as_bytes()))
    }

    /// Finds the caller by a browser's session, unless the request has a key or a token for Berth.
    pub(crate) async fn visitor(
        &self,
        sent: &Parts,
        mount: &Mount<'_>,
    ) -> Result<Option<Identity>, GatewayError> {
        let session = BrowserHost::of(self, mount).and_then(|host| host.session(sent));
        match session.filter(|_| !self.has_bearer_for_berth(sent)) {
            Some(session) => self.identify(Credential::Cookie(session)).await,
            None => Ok(None),
        }
    }

    async fn identify(&self, credential: Credential) -> Result<Option<Identity>, GatewayError> {
        let Self { routes, authenticator, .. } = self;
        let caller = match &credential {
            Credential::Header(value) => {
                let bearer = Bearer::from_header(value.as_bytes()).ok_or(Denial::NoKey)?;
                routes.caller(authenticator, bearer.hash(), || authenticator.caller(bearer)).await?
            }
            Credential::Cookie(session) => {
                routes.caller(authenticator, *session, || authenticator.session(*session)).await?
            }
        };
        Ok(caller.map(|caller| Identity { caller, credential }))
    }

    /// Returns when the key or the session has ended, so that an open terminal or stream does not outlast it.
    pub(crate) async fn revocation(self: Arc<Self>, credential: Credential) {
        loop {
            sleep(RECHECK_INTERVAL).await;
            match self.identify(credential.clone()).await {
                // A provider's token may last only minutes, and a stream has no way to renew it.
                Err(GatewayError::Denied(Denial::Token(_) | Denial::Membership(_))) => {
                    std::future::pending().await
                }
                Ok(None)
                | Err(GatewayError::Denied(Denial::Expired(_) | Denial::SignInTooOld(_))) => return,
                Ok(Some(_)) | Err(_) => {}
            }
        }
    }
}
