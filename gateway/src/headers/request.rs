//! The headers that a replica receives.

use std::net::IpAddr;

use berth_auth::cookie;
use berth_store::Caller;
use http::{HeaderMap, HeaderName, HeaderValue, header};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::{end_to_end, items, lists};
use crate::{
    Gateway, authorize::AuthorizedRequest, cookies, credential::Credential, mount::Mount,
    proxy_headers::is_proxy_cookie,
};

/// Headers that are not forwarded as sent. The gateway handles `Expect` itself, and writes the others.
const CONSUMED: [&str; 4] = ["expect", "forwarded", "cookie", "host"];
const FORWARDED_FOR: HeaderName = HeaderName::from_static("x-forwarded-for");
const FORWARDED_HOST: HeaderName = HeaderName::from_static("x-forwarded-host");
const FORWARDED_PROTO: HeaderName = HeaderName::from_static("x-forwarded-proto");
const FORWARDED_PREFIX: HeaderName = HeaderName::from_static("x-forwarded-prefix");
const USER_ID: HeaderName = HeaderName::from_static("x-berth-user-id");
const USERNAME: HeaderName = HeaderName::from_static("x-berth-username");
const KEY_ID: HeaderName = HeaderName::from_static("x-berth-key-id");
const ESCAPED_IN_USERNAME: &AsciiSet = &CONTROLS.add(b'%').add(b' ');

/// CGI and WSGI servers read `x_berth_user_id` as the same header, so any separator counts.
pub fn is_identity(name: &str) -> bool {
    let mut words = name.split(|c: char| !c.is_ascii_alphanumeric());
    words.next() == Some("x") && words.next() == Some("berth")
}

pub fn for_replica(
    sent: &HeaderMap,
    (mount, peer): (&Mount, Option<IpAddr>),
    authorized: &AuthorizedRequest,
    Gateway { authenticator, settings, .. }: &Gateway,
) -> HeaderMap {
    // Where Berth has not needed it, `Authorization` is forwarded for the workload's own use.
    // Berth's keys and tokens are never forwarded.
    let is_for_berth = |value: &HeaderValue| {
        matches!(authorized.credential(), Some(Credential::Header(_)))
            || authenticator.is_addressed_by(value.as_bytes())
    };
    let mut headers = end_to_end(sent, |name, value| {
        let stays_here = CONSUMED.contains(&name)
            || is_identity(name)
            || (name == "authorization" && is_for_berth(value))
            || settings.proxy_headers.removes(name, sent)
            || authenticator.is_token_for_berth(value.as_bytes());
        !stays_here
    });
    let mut set = |name, value: &[u8]| {
        if let Some(value) = HeaderValue::from_bytes(value).ok().filter(|value| !value.is_empty()) {
            headers.insert(name, value);
        }
    };
    set(header::HOST, mount.host.as_bytes());
    set(header::COOKIE, &own_cookies(sent, mount, authorized));
    // gRPC servers refuse a call without this header.
    if lists(sent, header::TE, "trailers") {
        set(header::TE, b"trailers");
    }

    // A listener on `[::]` sees an IPv4 client as `::ffff:a.b.c.d`.
    let peer = peer.map(|address| address.to_canonical().to_string());
    let clients = items(sent, FORWARDED_FOR).chain(peer.as_ref().map(String::as_bytes));
    set(FORWARDED_FOR, &Vec::from_iter(clients).join(&b", "[..]));
    set(FORWARDED_PREFIX, mount.prefix.as_bytes());
    let (host, scheme) = match settings.workload_domain.as_ref().filter(|_| mount.is_own_host) {
        Some(domain) => (None, Some(domain.scheme().as_bytes())),
        None => (stated(sent, "host", FORWARDED_HOST), stated(sent, "proto", FORWARDED_PROTO)),
    };
    set(FORWARDED_HOST, host.unwrap_or(mount.host.as_bytes()));
    set(FORWARDED_PROTO, scheme.unwrap_or(b"http"));

    if let Some(caller @ Caller { user, username, .. }) = authorized.caller() {
        set(USER_ID, user.as_str().as_bytes());
        set(
            USERNAME,
            utf8_percent_encode(username.as_str(), ESCAPED_IN_USERNAME).to_string().as_bytes(),
        );
        caller.key().iter().for_each(|key| set(KEY_ID, key.as_str().as_bytes()));
    }
    headers
}

fn own_cookies(sent: &HeaderMap, mount: &Mount, authorized: &AuthorizedRequest) -> Vec<u8> {
    let values = sent.get_all(header::COOKIE).into_iter().map(HeaderValue::as_bytes);
    if !mount.is_own_host {
        return authorized.cookie_scope(mount).own_cookies(values).unwrap_or_default();
    }
    let is_foreign = |cookie: &[u8]| {
        [cookies::NAME_PREFIX, cookie::PREFIX]
            .iter()
            .any(|start| cookie.starts_with(start.as_bytes()))
            || is_proxy_cookie(cookie, sent)
    };
    let own = values.flat_map(cookies::fields).filter(|cookie| !is_foreign(cookie));
    Vec::from_iter(own).join(&b"; "[..])
}

/// Gives what the first proxy stated, in `Forwarded` or else in the older header.
fn stated<'a>(sent: &'a HeaderMap, parameter: &str, older: HeaderName) -> Option<&'a [u8]> {
    let mut pairs = items(sent, header::FORWARDED).flat_map(cookies::fields);
    let value_of = |pair: &'a [u8]| {
        let (name, value) = str::from_utf8(pair).ok()?.split_once('=')?;
        name.eq_ignore_ascii_case(parameter).then(|| value.trim_matches('"').as_bytes())
    };
    pairs.find_map(value_of).or_else(|| items(sent, older).next())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_spelling_of_an_identity_header_passes() {
        for (name, is_removed) in [
            ("x-berth-user-id", true),
            ("x_berth_user_id", true),
            ("x.berth-username", true),
            ("x-berthing", false),
            ("berth-user-id", false),
        ] {
            assert_eq!(is_identity(name), is_removed, "{name}");
        }
    }

    #[test]
    fn the_first_proxy_states_the_host() {
        let mut sent = HeaderMap::new();
        sent.insert(FORWARDED_HOST, HeaderValue::from_static("a.example, b.example"));
        assert_eq!(stated(&sent, "host", FORWARDED_HOST), Some(&b"a.example"[..]));
        sent.insert(
            header::FORWARDED,
            HeaderValue::from_static(r#"for=x;Host="c.example:1", host=d"#),
        );
        assert_eq!(stated(&sent, "host", FORWARDED_HOST), Some(&b"c.example:1"[..]));
    }
}
