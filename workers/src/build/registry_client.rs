//! Sends a request to a registry, with a password or a token as the registry asks.

use std::time::Duration;

use berth_model::artifact::build::RegistryLogin;
use http::{
    Method, StatusCode,
    header::{ACCEPT, CONTENT_LENGTH, WWW_AUTHENTICATE},
};
use oci_client::manifest::{IMAGE_MANIFEST_MEDIA_TYPE, OCI_IMAGE_MEDIA_TYPE};
use reqwest::{RequestBuilder, Response};
use serde::Deserialize;
use url::Url;

pub(super) const TIMEOUT: Duration = Duration::from_secs(10);

/// `oci_client` can only pull and push.
pub struct RegistryClient {
    http: reqwest::Client,
}

/// A token server may use either name.
#[derive(Deserialize)]
struct Token {
    token: Option<String>,
    access_token: Option<String>,
}

impl RegistryClient {
    pub fn new() -> reqwest::Result<Self> {
        Ok(Self { http: reqwest::Client::builder().timeout(TIMEOUT).build()? })
    }

    /// Registries name their permissions differently, so the request is first sent without a login, and the
    /// refusal says which token to ask for. If the token server refuses, the result is the first refusal.
    pub async fn send(
        &self,
        method: Method,
        url: &str,
        login: Option<&RegistryLogin>,
    ) -> reqwest::Result<Response> {
        let accepted = format!("{OCI_IMAGE_MEDIA_TYPE}, {IMAGE_MANIFEST_MEDIA_TYPE}");
        let request = || {
            self.http
                .request(method.clone(), url)
                .header(ACCEPT, &accepted)
                .header(CONTENT_LENGTH, 0)
        };
        let logged_in = |request: RequestBuilder| match login {
            Some(login) => request.basic_auth(&login.user, Some(login.password.expose())),
            None => request,
        };
        let first = request().send().await?;
        if first.status() != StatusCode::UNAUTHORIZED {
            return Ok(first);
        }
        let challenge = first.headers().get(WWW_AUTHENTICATE).and_then(|it| it.to_str().ok());
        let Some(token_url) = challenge.and_then(token_url) else {
            return logged_in(request()).send().await;
        };
        let answer = logged_in(self.http.get(token_url)).send().await?;
        if !answer.status().is_success() {
            return Ok(first);
        }
        let Token { token, access_token } = answer.json().await?;
        request().bearer_auth(token.or(access_token).unwrap_or_default()).send().await
    }
}

/// Returns where to get the token that a `WWW-Authenticate` header asks for.
fn token_url(header: &str) -> Option<Url> {
    let challenges = http_auth::parse_challenges(header).ok()?;
    let bearer = challenges.iter().find(|it| it.scheme.eq_ignore_ascii_case("bearer"))?;
    let value =
        |name| Some((name, bearer.params.iter().find(|(key, _)| *key == name)?.1.to_unescaped()));
    Url::parse_with_params(&value("realm")?.1, ["service", "scope"].into_iter().filter_map(value))
        .ok()
}
