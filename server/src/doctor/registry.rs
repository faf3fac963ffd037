//! Checks that the build registry answers, and that each login can do its job.

use berth_model::artifact::build::RegistryLogin;
use berth_workers::BuildSettings;
use oci_client::{
    Reference, RegistryOperation,
    client::{ClientConfig, ClientProtocol},
    errors::OciDistributionError,
    secrets::RegistryAuth,
};
use reqwest::{
    Method, Response, StatusCode,
    header::{CONTENT_LENGTH, LOCATION},
};
use url::Url;

use super::report::{Finding, Section, in_time};

const TITLE: &str = "Build registry";
/// Nothing is stored in it.
const REPOSITORY: &str = "berth-doctor";

pub async fn check(settings: &BuildSettings) -> Section {
    let Some(registry) = &settings.registry else {
        return Section::new(TITLE, [Finding::fine("There is none, so builds are off.")]);
    };
    let scheme = if registry.is_insecure { "http" } else { "https" };
    let origin = format!("{scheme}://{}", registry.location.host());
    let origin = settings.registry_url.as_ref().map_or(&*origin, Url::as_str);
    let repository = format!("{}/{REPOSITORY}", registry.location.as_str());
    let repository = repository.split_once('/').map_or(REPOSITORY, |(_, path)| path);
    let logins = (registry.push_login.as_ref(), registry.pull_login.as_ref());
    let checking = async { Repository::new(origin.parse()?, repository)?.check(logins).await };
    let findings = in_time(checking);
    let advice = "Check buildRegistry. If it speaks plain HTTP, set buildRegistryInsecure.";
    let findings =
        findings.await.unwrap_or_else(|cause| vec![Finding::failed_call(&cause, advice)]);
    Section::new(TITLE, findings)
}

type Login<'a> = Option<&'a RegistryLogin>;

struct Repository<'a> {
    origin: Url,
    name: &'a str,
    http: reqwest::Client,
}

impl<'a> Repository<'a> {
    fn new(origin: Url, name: &'a str) -> reqwest::Result<Self> {
        Ok(Self { origin, name, http: reqwest::Client::builder().build()? })
    }

    async fn check(&self, (push, pull): (Login<'_>, Login<'_>)) -> anyhow::Result<Vec<Finding>> {
        let status = self.http.get(self.origin.join("/v2/")?).send().await?.status();
        anyhow::ensure!(
            matches!(status, StatusCode::OK | StatusCode::UNAUTHORIZED),
            "it answers {status} at /v2/, which no registry does"
        );
        let mut findings = vec![match self.origin.scheme() {
            "https" => Finding::fine("It answers, and its certificate is trusted."),
            _ => Finding::warning(
                "It answers over plain HTTP, so logins and source travel unencrypted.",
                "Serve it with TLS, unless the network between is private.",
            ),
        }];
        findings.push(match self.try_push(push).await? {
            StatusCode::ACCEPTED => Finding::fine("The push login can push."),
            status => Finding::problem(
                format!("The push login cannot push to {}: {status}.", self.name),
                "Set buildPushLogin to a login that may create repositories below buildRegistry.",
            ),
        });
        findings.push(match self.try_pull(pull).await? {
            // Only a caller who may read learns that the repository is empty.
            StatusCode::OK | StatusCode::NOT_FOUND if self.try_push(pull).await?.is_success() => {
                Finding::warning(
                    "The pull login can push too, and it is stored in tenants' namespaces.",
                    "Set buildPullLogin to a login that can only read.",
                )
            }
            StatusCode::OK | StatusCode::NOT_FOUND => {
                Finding::fine("The pull login can only read.")
            }
            status if pull.is_none() => Finding::warning(
                format!("There is no pull login, and reading without one gives {status}."),
                "Set buildPullLogin, unless the nodes have a login of their own.",
            ),
            status => Finding::problem(
                format!("The pull login cannot read {}: {status}.", self.name),
                "Set buildPullLogin to a login that may read the repositories below buildRegistry.",
            ),
        });
        Ok(findings)
    }

    async fn try_pull(&self, login: Login<'_>) -> anyhow::Result<StatusCode> {
        let url = self.origin.join(&format!("/v2/{}/tags/list", self.name))?;
        let answer = self.send(Method::GET, url, login).await?;
        Ok(answer.map_or(StatusCode::UNAUTHORIZED, |answer| answer.status()))
    }

    /// Begins an upload, and cancels it.
    async fn try_push(&self, login: Login<'_>) -> anyhow::Result<StatusCode> {
        let url = self.origin.join(&format!("/v2/{}/blobs/uploads/", self.name))?;
        let Some(answer) = self.send(Method::POST, url, login).await? else {
            return Ok(StatusCode::UNAUTHORIZED);
        };
        let upload =
            answer.headers().get(LOCATION).and_then(|it| self.origin.join(it.to_str().ok()?).ok());
        if let Some(upload) = upload.filter(|upload| upload.origin() == self.origin.origin()) {
            // A registry that cannot cancel an upload lets it expire.
            self.send(Method::DELETE, upload, login).await.ok();
        }
        Ok(answer.status())
    }

    /// Gives `None` if the registry's token service refuses the login.
    async fn send(
        &self,
        method: Method,
        url: Url,
        login: Login<'_>,
    ) -> anyhow::Result<Option<Response>> {
        let protocol =
            if url.scheme() == "http" { ClientProtocol::Http } else { ClientProtocol::Https };
        let client = oci_client::Client::try_from(ClientConfig { protocol, ..Default::default() })?;
        let image = Reference::with_tag(url.authority().into(), self.name.into(), "latest".into());
        let auth = login.map_or(RegistryAuth::Anonymous, |login| {
            RegistryAuth::Basic(login.user.clone(), login.password.expose().into())
        });
        let operation =
            if method == Method::GET { RegistryOperation::Pull } else { RegistryOperation::Push };
        let request = self.http.request(method, url).header(CONTENT_LENGTH, 0);
        let request = match (client.auth(&image, &auth, operation).await, auth) {
            (Err(OciDistributionError::AuthenticationFailure(_)), _) => return Ok(None),
            (Err(error), _) => return Err(error.into()),
            (Ok(Some(token)), _) => request.bearer_auth(token),
            (Ok(None), RegistryAuth::Basic(user, password)) => {
                request.basic_auth(user, Some(password))
            }
            (Ok(None), _) => request,
        };
        Ok(Some(request.send().await?))
    }
}
