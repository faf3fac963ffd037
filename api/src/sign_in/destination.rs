//! Where a sign-in leads back to, which can only be one of Berth's own hosts.

use berth_model::{
    identity::session::RETURN_PATH, primitives::text::is_dns_label,
    workload::domain::WorkloadDomain,
};
use berth_store::Audience;
use serde::{Deserialize, Serialize};
use url::{Position, Url};

/// This must fit a cookie, together with the secrets of an attempt.
const MAX_RETURN_BYTES: usize = 2_000;

/// The query of the sign-in page.
#[derive(Clone, Serialize, Deserialize)]
pub struct Request {
    /// This is `console`, `terminal`, or an address under a workload's `url`.
    #[serde(rename = "return")]
    pub return_to: String,
    pub challenge: String,
    /// The name or id of the organization that the person has chosen.
    pub organization: Option<String>,
}

#[derive(Debug, PartialEq)]
pub enum Destination {
    Console,
    /// The page shows the code, for pasting into `berth login`.
    Terminal,
    Workload {
        label: String,
        page: Url,
    },
}

impl Request {
    pub fn query(&self) -> String {
        let pairs = [("return", &self.return_to), ("challenge", &self.challenge)];
        let chosen = self.organization.iter().map(|chosen| ("organization", chosen));
        form_urlencoded::Serializer::new(String::new())
            .extend_pairs(pairs)
            .extend_pairs(chosen)
            .finish()
    }

    pub fn destination(&self, domain: Option<&WorkloadDomain>) -> Option<Destination> {
        let is_hash = self.challenge.len() == 64
            && self.challenge.bytes().all(|byte| byte.is_ascii_hexdigit());
        match self.return_to.as_str() {
            _ if !is_hash => None,
            "console" => Some(Destination::Console),
            "terminal" => Some(Destination::Terminal),
            address => {
                let (page, domain) = (Url::parse(address).ok()?, domain?);
                let label = domain
                    .label_in(page.host_str()?)
                    .filter(|label| is_dns_label(label))?
                    .to_owned();
                page.as_str()
                    .starts_with(&domain.url(&label))
                    .then_some(Destination::Workload { label, page })
            }
        }
    }

    /// Drops the path of an address that is too long to keep while the browser is at the provider.
    pub fn shortened(mut self) -> Self {
        if let Some(page) =
            Url::parse(&self.return_to).ok().filter(|_| self.query().len() > MAX_RETURN_BYTES)
        {
            self.return_to = page[..Position::BeforePath].into();
        }
        self
    }
}

impl Destination {
    pub fn audience(&self) -> Audience<'_> {
        match self {
            Self::Console | Self::Terminal => Audience::Bearer,
            Self::Workload { label, .. } => Audience::Host(label),
        }
    }

    /// Gives the address that takes the code, if a browser is to bring it there.
    pub fn location(&self, code: &str) -> Option<String> {
        match self {
            Self::Console => Some(format!("/#code={code}")),
            Self::Terminal => None,
            Self::Workload { page, .. } => {
                let pairs = [("code", code), ("path", &page[Position::BeforePath..])];
                let query =
                    form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish();
                Some(format!("{}{RETURN_PATH}?{query}", &page[..Position::BeforePath]))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sign_in_returns_only_to_a_workloads_own_origin() {
        let domain = "apps.example".parse().unwrap();
        for (address, expected) in [
            (
                "https://a.apps.example/lab?x=1",
                Some("https://a.apps.example/.berth/sign-in?code=c&path=%2Flab%3Fx%3D1"),
            ),
            (
                "HTTPS://A.apps.example:443",
                Some("https://a.apps.example/.berth/sign-in?code=c&path=%2F"),
            ),
            ("http://a.apps.example/", None),
            ("https://a.apps.example:8443/", None),
            ("https://a.apps.example.evil.example/", None),
            ("https://a.apps.example@evil.example/", None),
            ("https://user@a.apps.example/", None),
            ("https://evil.example\\.a.apps.example/", None),
            ("https://a.b.apps.example/", None),
            ("//a.apps.example/", None),
            ("javascript:alert(1)", None),
        ] {
            let request = Request {
                return_to: address.into(),
                challenge: "0".repeat(64),
                organization: None,
            };
            let location = request.destination(Some(&domain)).and_then(|it| it.location("c"));
            assert_eq!(location.as_deref(), expected, "{address}");
        }
    }
}
