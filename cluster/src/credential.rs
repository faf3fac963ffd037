//! Reads when a kubeconfig's credential expires.

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use chrono::{DateTime, Utc};
use kube::config::AuthInfo;
use secrecy::ExposeSecret;
use serde_json::Value;
use x509_cert::Certificate;

/// Only an embedded token or certificate counts. kube reads a token's file again, and runs an `exec` command again.
pub(crate) fn expiry(login: &AuthInfo) -> Option<DateTime<Utc>> {
    let token = login.token.as_ref().and_then(|token| of_token(token.expose_secret()));
    let certificate = login.client_certificate_data.as_deref().and_then(of_certificate);
    token.into_iter().chain(certificate).min()
}

/// A token that is no JSON Web Token does not say when it expires.
fn of_token(token: &str) -> Option<DateTime<Utc>> {
    let claims = BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?;
    let claims: Value = serde_json::from_slice(&claims).ok()?;
    DateTime::from_timestamp(claims["exp"].as_f64()? as i64, 0)
}

fn of_certificate(data: &str) -> Option<DateTime<Utc>> {
    let pem = BASE64_STANDARD.decode(data.split_whitespace().collect::<String>()).ok()?;
    let pem = String::from_utf8(pem).ok()?;
    // Tools often write a description above the certificate.
    let chain = Certificate::load_pem_chain(&pem.as_bytes()[pem.find("-----BEGIN")?..]).ok()?;
    let ends = chain.iter().map(|each| each.tbs_certificate().validity().not_after);
    ends.map(|end| end.to_system_time().into()).min()
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    const CERTIFICATE: &str = "-----BEGIN CERTIFICATE-----
MIHaMIGNAhQQE7mm/Lw405LVni4qhfrwXXiKrjAFBgMrZXAwEDEOMAwGA1UEAwwF
YmVydGgwHhcNMjYxMjMxMTYyMTI4WhcNMjcwMTMwMTYyMTI4WjAQMQ4wDAYDVQQD
DAViZXJ0aDAqMAUGAytlcAMhADJoaFHFfj2Q3B4j+QywRmwoF9DQgQvkw+MWVB/c
ctm6MAUGAytlcANBAIC++dKcxUUWfPrPm2Q/e3U77CPb8S9Cy5u1Bv6hPoOp+eUb
wQ5Lu6NCprHipwUqiwmuWa7E5X/uEeL9ftabTgw=
-----END CERTIFICATE-----
";

    #[test]
    fn the_earliest_end_of_a_token_or_a_certificate_counts() {
        let token = |claims: Value| {
            format!("e30.{}.c2ln", BASE64_URL_SAFE_NO_PAD.encode(claims.to_string()))
        };
        let [plain, described, windows, cut] = [
            CERTIFICATE.into(),
            format!("subject=CN=berth\n{CERTIFICATE}"),
            CERTIFICATE.replace('\n', "\r\n"),
            CERTIFICATE[..99].into(),
        ]
        .map(|pem: String| BASE64_STANDARD.encode(pem));
        let cases = [
            (json!({"token": token(json!({"exp": 1_800_000_000}))}), Some(1_800_000_000)),
            (json!({"token": token(json!({"sub": "lasting"}))}), None),
            (json!({"token": token(json!({"exp": 1e300}))}), None),
            (json!({"token": "sha256~opaque.to.us"}), None),
            (json!({"client-certificate-data": plain}), Some(1_801_326_088)),
            (json!({"client-certificate-data": described}), Some(1_801_326_088)),
            (json!({"client-certificate-data": windows}), Some(1_801_326_088)),
            (json!({"client-certificate-data": plain, "token": token(json!({"exp": 7}))}), Some(7)),
            (json!({"client-certificate-data": cut}), None),
            (json!({"client-certificate-data": ""}), None),
        ];
        for (login, expected) in cases {
            let found = expiry(&from_value(login.clone()).unwrap());
            assert_eq!(found.map(|at| at.timestamp()), expected, "{login}");
        }
    }
}
