//! Calls to the server.

use std::{ops::Deref, time::Duration};

use berth_model::api::page::Page;
use reqwest::{
    Method, RequestBuilder, Response,
    header::{self, HeaderMap, HeaderValue},
};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, de::DeserializeOwned};
use serde_json::Value;
use url::Url;

use crate::{Failure, Result, failure::Exit, output};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// How long the server may send nothing. Storing a large upload takes the longest.
const READ_TIMEOUT: Duration = Duration::from_secs(600);
const PAGE_SIZE: usize = 100;

pub struct Api {
    http: reqwest::Client,
    base: Url,
    authorization: HeaderValue,
}

pub type Query<'a> = &'a [(&'a str, &'a str)];

/// An object from the server. It derefs to its typed form, and serializes as the JSON that the server sent,
/// so that `--output json` also prints the fields that this client does not know.
pub struct Received<T> {
    pub value: T,
    pub json: Value,
}

impl<T> Deref for Received<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Received<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Value::deserialize(deserializer)?;
        Ok(Self { value: T::deserialize(&json).map_err(de::Error::custom)?, json })
    }
}

impl<T> Serialize for Received<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json.serialize(serializer)
    }
}

impl Api {
    /// `origin` may end in `/api/v2`.
    pub fn new(origin: &str, key: &str) -> Result<Self> {
        let base = Url::parse(&format!(
            "{}/api/v2/",
            origin.trim_end_matches('/').trim_end_matches("/api/v2")
        ));
        let base = base.ok().filter(|base| matches!(base.scheme(), "http" | "https"));
        let base = base.ok_or_else(|| {
            Exit::Refused.because(format_args!(
                "The server's address is {origin:?}; it must start with https:// or http://."
            ))
        })?;
        let mut authorization = HeaderValue::try_from(format!("Bearer {}", key.trim()))
            .map_err(|_| Exit::Forbidden.because("The API key contains invalid characters."))?;
        authorization.set_sensitive(true);
        let http = reqwest::Client::builder()
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(READ_TIMEOUT)
            .redirect(reqwest::redirect::Policy::none());
        Ok(Self { http: http.build()?, base, authorization })
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http
            .request(method, format!("{}{path}", self.base))
            .header("authorization", &self.authorization)
    }

    /// Begins a request to a path outside the API, with no key.
    pub fn page(&self, method: Method, path: &str) -> RequestBuilder {
        let mut url = self.base.clone();
        url.set_path(path);
        self.http.request(method, url)
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.get_with(path, &[]).await
    }

    pub async fn get_with<T: DeserializeOwned>(&self, path: &str, query: Query<'_>) -> Result<T> {
        json(self.request(Method::GET, path).query(query)).await
    }

    /// Also gives the header with which a write fails if somebody has changed the resource meanwhile.
    pub async fn get_for_edit<T: DeserializeOwned>(
        &self,
        path: &str,
    ) -> Result<(Received<T>, HeaderMap)> {
        let response = send(self.request(Method::GET, path)).await?;
        let unchanged =
            response.headers().get(header::ETAG).map(|etag| (header::IF_MATCH, etag.clone()));
        Ok((decode(response).await?, unchanged.into_iter().collect()))
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        json(self.request(Method::POST, path).json(body)).await
    }

    pub async fn post_empty<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        json(self.request(Method::POST, path)).await
    }

    pub async fn patch<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        json(self.request(Method::PATCH, path).json(body)).await
    }

    pub async fn put<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        json(self.request(Method::PUT, path).json(body)).await
    }

    pub async fn delete(&self, path: &str) -> Result {
        text(self.request(Method::DELETE, path)).await.map(drop)
    }

    pub async fn list<T: DeserializeOwned>(
        &self,
        path: &str,
        query: Query<'_>,
    ) -> Result<Vec<Received<T>>> {
        self.list_first(usize::MAX, path, query).await
    }

    /// This counts the pages itself, because following a `next` link would send the key wherever it points.
    pub async fn list_first<T: DeserializeOwned>(
        &self,
        limit: usize,
        path: &str,
        query: Query<'_>,
    ) -> Result<Vec<Received<T>>> {
        let mut all = Vec::new();
        while all.len() < limit {
            let window = [("offset", all.len()), ("limit", PAGE_SIZE.min(limit - all.len()))];
            let page: Page<Received<T>> =
                json(self.request(Method::GET, path).query(query).query(&window)).await?;
            let is_last = page.next.is_none() || page.data.is_empty();
            all.extend(page.data);
            if is_last {
                break;
            }
        }
        Ok(all)
    }
}

/// Gives a response whose status is not a failure, with its body unread.
pub async fn send(request: RequestBuilder) -> Result<Response> {
    let response = request.send().await?;
    match response.status() {
        status if status.is_success() || status.is_informational() => Ok(response),
        status => {
            Err(Failure::from_response(status, serde_json::from_str(&response.text().await?).ok()))
        }
    }
}

pub async fn text(request: RequestBuilder) -> Result<String> {
    Ok(send(request).await?.text().await?)
}

pub async fn json<T: DeserializeOwned>(request: RequestBuilder) -> Result<T> {
    decode(send(request).await?).await
}

/// An empty answer is read as null.
pub async fn decode<T: DeserializeOwned>(response: Response) -> Result<T> {
    let body = response.text().await?;
    serde_json::from_str(if body.is_empty() { "null" } else { &body }).map_err(|error| match error.is_data() {
        // Waiting would not help, so this must not count as an unavailable server.
        true => Exit::Failed.because(format_args!(
            "This client cannot read the server's answer: {error}. Use the same version of berth as the server."
        )),
        false => Exit::Unavailable
            .because("The answer is not JSON. Check that the address is that of a Berth server."),
    })
}

/// Escapes a name that the user typed, for use as one segment of a path.
pub fn segment(name: &str) -> Result<String> {
    match name {
        "" | "." | ".." => Err(Exit::NotFound.because(format_args!("Nothing is named {name:?}."))),
        _ => Ok(url::form_urlencoded::byte_serialize(name.as_bytes())
            .collect::<String>()
            .replace('+', "%20")),
    }
}

#[derive(clap::Args)]
pub struct Call {
    /// The path below /api/v2, with any query, such as workloads?status=running
    path: String,
    /// The HTTP method. The default is GET, or POST with --data.
    #[arg(long, short = 'X')]
    method: Option<Method>,
    /// The request's body.
    #[arg(long, short)]
    data: Option<String>,
}

impl Call {
    pub async fn run(self, api: &Api) -> Result {
        let method =
            self.method.unwrap_or(if self.data.is_some() { Method::POST } else { Method::GET });
        let request = api
            .request(method, self.path.trim_start_matches('/'))
            .body(self.data.unwrap_or_default());
        output::document(&text(request).await?)
    }
}

#[cfg(test)]
mod tests {
    use berth_model::identity::UserSummary;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_received_object_keeps_the_fields_that_its_type_lacks() {
        let sent = json!({"id": "0".repeat(24), "username": "ann", "fromNewerServer": [1]});
        let user = Received::<UserSummary>::deserialize(&sent).unwrap();
        assert_eq!((user.username.as_str(), json!(user)), ("ann", sent));
    }
}
