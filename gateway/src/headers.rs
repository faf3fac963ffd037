//! Which headers cross the gateway. actix and hyper use different versions of `http`, hence the bytes.

use actix_web::{HttpRequest, HttpResponse, HttpResponseBuilder, http::header};
use berth_auth::Authenticator;
use berth_model::artifact::PathAuth;
use http::{HeaderMap, HeaderName, HeaderValue};

/// They describe one connection, not the message (RFC 9110, section 7.6.1).
const HOP_BY_HOP: [&str; 9] = [
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];
/// The gateway answers the first itself, and states what the second would.
const CONSUMED: [&str; 2] = ["expect", "forwarded"];
const FORWARDED: [HeaderName; 4] = [
    HeaderName::from_static("x-forwarded-for"),
    HeaderName::from_static("x-forwarded-host"),
    HeaderName::from_static("x-forwarded-proto"),
    HeaderName::from_static("x-forwarded-prefix"),
];

/// Tells whether a header is meant for the next hop only, given the values of `Connection`.
fn hop_by_hop<'a>(connection: impl Iterator<Item = &'a [u8]>) -> impl Fn(&str) -> bool {
    let listed: Vec<_> = connection
        .flat_map(|value| value.split(|byte| *byte == b','))
        .map(<[u8]>::trim_ascii)
        .collect();
    // Were its length dropped, the two sides could disagree on where the body ends.
    move |name| {
        HOP_BY_HOP.contains(&name)
            || (name != "content-length"
                && listed.iter().any(|listed| listed.eq_ignore_ascii_case(name.as_bytes())))
    }
}

pub fn for_replica(
    request: &HttpRequest,
    prefix: &str,
    auth: PathAuth,
    authenticator: &Authenticator,
) -> HeaderMap {
    // Where Berth checks no key, a workload may have its own scheme. It still never gets a key or token of Berth's.
    let is_for_berth = |value| auth != PathAuth::Disabled || authenticator.is_addressed_by(value);
    let is_hop_by_hop =
        hop_by_hop(request.headers().get_all("connection").map(|value| value.as_bytes()));
    let mut headers = HeaderMap::with_capacity(request.headers().len() + 4);
    for (name, value) in request.headers() {
        let stays_here = is_hop_by_hop(name.as_str())
            || CONSUMED.contains(&name.as_str())
            || (name == "authorization" && is_for_berth(value.as_bytes()));
        if !stays_here
            && let Ok(name) = HeaderName::from_bytes(name.as_str().as_bytes())
            && let Ok(value) = HeaderValue::from_bytes(value.as_bytes())
        {
            headers.append(name, value);
        }
    }

    let connection = request.connection_info();
    let earlier =
        request.headers().get_all("x-forwarded-for").filter_map(|value| value.to_str().ok());
    let clients = earlier.chain(connection.peer_addr()).collect::<Vec<_>>().join(", ");
    let stated = [clients.as_str(), connection.host(), connection.scheme(), prefix];
    for (name, value) in FORWARDED.into_iter().zip(stated) {
        if let Ok(value) = HeaderValue::from_str(value) {
            headers.insert(name, value);
        }
    }
    headers
}

pub fn to_client(headers: &HeaderMap, response: &mut HttpResponseBuilder) {
    let is_hop_by_hop = hop_by_hop(headers.get_all("connection").iter().map(HeaderValue::as_bytes));
    // A worker with a wider scope than the workload's prefix would see other pages' requests.
    let passes = |name: &str| !is_hop_by_hop(name) && name != "service-worker-allowed";
    for (name, value) in headers.iter().filter(|(name, _)| passes(name.as_str())) {
        response.append_header((name.as_str(), value.as_bytes()));
    }
}

/// Gives a page an origin of its own, so that it can reach nothing of the console's, with which it
/// shares a host. A policy that the workload sent holds as well.
pub fn sandbox(response: &mut HttpResponse) {
    const POLICY: &str =
        "sandbox allow-scripts allow-forms allow-popups allow-modals allow-downloads";
    response.headers_mut().remove("clear-site-data");
    response
        .headers_mut()
        .append(header::CONTENT_SECURITY_POLICY, header::HeaderValue::from_static(POLICY));
}

pub fn content_length(headers: &HeaderMap) -> Option<u64> {
    headers.get(http::header::CONTENT_LENGTH)?.to_str().ok()?.parse().ok()
}
