//! Checks tokens against the keys that an OpenID Connect provider publishes.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use berth_model::identity::sign_in::SignIn;
use chrono::Utc;
use jsonwebtoken::{
    AlgorithmFamily, DecodingKey, Validation,
    errors::ErrorKind,
    jwk::{Jwk, PublicKeyUse},
};
use parking_lot::RwLock;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use url::Url;

use crate::{ClaimMapping, ClientSettings, Denial, Provider, claims};

/// After this long, a key that the provider has withdrawn stops working.
const KEY_LIFETIME: Duration = Duration::from_secs(300);
/// The minimum time between two fetches, so that tokens with made-up key ids cannot flood the provider.
const FETCH_PAUSE: Duration = Duration::from_secs(5);
const FETCH_TIMEOUT: Duration = Duration::from_secs(4);
const CLOCK_SKEW_SECONDS: u64 = 30;
const MAX_DOCUMENT_BYTES: usize = 1 << 20;

#[derive(Clone, Debug)]
pub struct IssuerSettings {
    /// The issuer's URL, which must equal a token's `iss` exactly.
    pub issuer: String,
    pub audience: String,
    pub claims: ClaimMapping,
    /// Without this, Berth only checks the tokens that people bring.
    pub client: Option<ClientSettings>,
}

pub struct Issuer {
    settings: IssuerSettings,
    pub(crate) client: reqwest::Client,
    known: RwLock<Arc<KeySet>>,
    /// This lock is held during a fetch, so that only one runs at a time.
    last_attempt: tokio::sync::Mutex<Option<Instant>>,
}

#[derive(Default)]
struct KeySet {
    keys: Vec<(Option<String>, DecodingKey)>,
    fetched_at: Option<Instant>,
}

impl KeySet {
    /// A token need not name the key if there is only one.
    fn find(&self, id: Option<&str>) -> Option<&DecodingKey> {
        match (id, self.keys.as_slice()) {
            (None, [(_, only)]) => Some(only),
            (_, keys) => keys.iter().find(|(known, _)| known.as_deref() == id).map(|(_, key)| key),
        }
    }
}

#[derive(Deserialize)]
pub(crate) struct Discovery {
    issuer: String,
    jwks_uri: Url,
    pub authorization_endpoint: Option<Url>,
    pub token_endpoint: Option<Url>,
}

/// Keys of a kind that cannot be read are skipped, so each stays a `Value` at first.
#[derive(Deserialize)]
struct Published {
    keys: Vec<Value>,
}

impl Issuer {
    /// The provider is first asked when a token arrives, so API keys work while it is unreachable.
    pub fn new(settings: IssuerSettings) -> reqwest::Result<Self> {
        let client = reqwest::Client::builder().timeout(FETCH_TIMEOUT).build()?;
        Ok(Self { settings, client, known: RwLock::default(), last_attempt: None.into() })
    }

    /// Asks the provider how many usable keys it publishes.
    pub async fn count_keys(&self) -> Result<usize, String> {
        Ok(self.fetch_keys().await?.len())
    }

    pub(crate) fn provider(&self) -> Option<Provider<'_>> {
        Some(Provider { issuer: self, settings: self.settings.client.as_ref()? })
    }

    pub(crate) async fn verify(&self, token: &str) -> Result<SignIn, Denial> {
        self.verify_for(token, &self.settings.audience, None).await
    }

    pub(crate) async fn verify_for(
        &self,
        token: &str,
        audience: &str,
        nonce: Option<&str>,
    ) -> Result<SignIn, Denial> {
        let header = jsonwebtoken::decode_header(token).map_err(explain)?;
        let keys = self.keys_for(header.kid.as_deref()).await?;
        let key = keys
            .find(header.kid.as_deref())
            .ok_or(Denial::Token("the identity provider does not publish its key".into()))?;
        // The key's type decides the algorithms, so a token cannot pass a public key off as a shared secret.
        let mut validation = Validation::new_for_family(key.family());
        validation.set_issuer(&[&self.settings.issuer]);
        validation.set_audience(&[audience]);
        validation.set_required_spec_claims(&["iss", "aud", "exp"]);
        (validation.leeway, validation.validate_nbf) = (CLOCK_SKEW_SECONDS, true);
        let token = jsonwebtoken::decode::<Value>(token, key, &validation).map_err(explain)?;
        // An ID token may have several audiences, and then `azp` says which client asked for it.
        let is_for_another_client = token.claims.get("azp").is_some_and(|party| party != audience);
        if nonce.is_some_and(|nonce| token.claims["nonce"] != nonce || is_for_another_client) {
            return Err(Denial::Token("it was issued for another sign-in".into()));
        }
        self.settings.claims.read(&token.claims, Utc::now()).map_err(Denial::Token)
    }

    pub(crate) fn is_audience_of(&self, token: &str) -> bool {
        jsonwebtoken::dangerous::insecure_decode_claims::<Value>(token).is_ok_and(|claims| {
            claims::texts(&claims, "aud").contains(&self.settings.audience.as_str())
        })
    }

    /// While the provider is unreachable, the known keys stay in use.
    async fn keys_for(&self, id: Option<&str>) -> Result<Arc<KeySet>, Denial> {
        let known = Arc::clone(&self.known.read());
        let has_key = known.find(id).is_some();
        if has_key && known.fetched_at.is_some_and(|at| at.elapsed() < KEY_LIFETIME) {
            return Ok(known);
        }
        let mut last_attempt = match self.last_attempt.try_lock() {
            Ok(turn) => turn,
            Err(_) if has_key => return Ok(known),
            Err(_) => self.last_attempt.lock().await,
        };
        if last_attempt.is_none_or(|at| at.elapsed() >= FETCH_PAUSE) {
            let fetched = self.fetch_keys().await;
            let now = Some(Instant::now());
            *last_attempt = now;
            match fetched {
                Ok(keys) => *self.known.write() = Arc::new(KeySet { keys, fetched_at: now }),
                Err(cause) => tracing::warn!(cause, "cannot fetch the identity provider's keys"),
            }
        }
        let known = Arc::clone(&self.known.read());
        let is_current = known.fetched_at == *last_attempt;
        (is_current || known.find(id).is_some()).then_some(known).ok_or(Denial::IssuerUnavailable)
    }

    pub(crate) async fn discover(&self) -> Result<Discovery, String> {
        let issuer = &self.settings.issuer;
        let address = format!("{}/.well-known/openid-configuration", issuer.trim_end_matches('/'));
        let discovery: Discovery = self.fetch(&address).await?;
        if discovery.issuer != *issuer {
            return Err(format!("it calls itself {:?}, not {issuer:?}", discovery.issuer));
        }
        Ok(discovery)
    }

    async fn fetch_keys(&self) -> Result<Vec<(Option<String>, DecodingKey)>, String> {
        let published: Published = self.fetch(self.discover().await?.jwks_uri.as_str()).await?;
        Ok(published.keys.into_iter().filter_map(signing_key).collect())
    }

    async fn fetch<T: DeserializeOwned>(&self, address: &str) -> Result<T, String> {
        let describe = |error: reqwest::Error| format!("{error:?}");
        let response = self.client.get(address).send().await;
        let mut response = response.and_then(|it| it.error_for_status()).map_err(describe)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(describe)? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_DOCUMENT_BYTES {
                return Err(format!("{address} has more than {MAX_DOCUMENT_BYTES} bytes"));
            }
        }
        serde_json::from_slice(&body).map_err(|error| format!("{address}: {error}"))
    }
}

fn signing_key(published: Value) -> Option<(Option<String>, DecodingKey)> {
    let jwk: Jwk = serde_json::from_value(published).ok()?;
    let key = DecodingKey::from_jwk(&jwk).ok()?;
    // Anyone could sign with a secret that is published.
    let is_fit = key.family() != AlgorithmFamily::Hmac
        && jwk.common.public_key_use != Some(PublicKeyUse::Encryption);
    is_fit.then_some((jwk.common.key_id, key))
}

fn explain(error: jsonwebtoken::errors::Error) -> Denial {
    Denial::Token(match error.kind() {
        ErrorKind::ExpiredSignature => "it has expired".into(),
        ErrorKind::ImmatureSignature => "it is not valid yet".into(),
        ErrorKind::InvalidIssuer => "it is from another issuer".into(),
        ErrorKind::InvalidAudience => "it is for another audience".into(),
        ErrorKind::InvalidSignature | ErrorKind::InvalidAlgorithm => {
            "its signature is wrong".into()
        }
        ErrorKind::MissingRequiredClaim(claim) => format!("it lacks the claim {claim}"),
        _ => "it is not a signed JSON Web Token".into(),
    })
}
