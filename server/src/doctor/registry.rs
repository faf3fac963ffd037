//! Checks that the build registry answers, and that each login can do its job.

use berth_model::artifact::build::RegistryLogin;
use berth_workers::{BuildSettings, RegistryClient};
use reqwest::{Method, StatusCode, header::LOCATION};
use url::Url;

use super::report::{Finding, Section, in_time};

const TITLE: &str = "Build registry";
/// Nothing is stored in it.
const REPOSITORY: &str = "berth-doctor";

pub async fn check(settings: &BuildSettings) -> Section {
    let registry = match settings.current_registry().await {
        Ok(Some(registry)) => registry,
        Ok(None) => {
            return Section::new(TITLE, [Finding::fine("There is none, so builds are off.")]);
        }
        Err(cause) => {
            return Section::new(
                TITLE,
                [Finding::problem(format!("{cause}."), "Check that setting.")],
            );
        }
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
    let no_image = settings.builder.image.is_none().then(|| {
        Finding::problem(
            "There is no builderImage, so every build fails.",
            "Set it to the image that './dev images' makes.",
        )
    });
    Section::new(TITLE, findings.into_iter().chain(no_image))
}

type Login<'a> = Option<&'a RegistryLogin>;

struct Repository<'a> {
    origin: Url,
    name: &'a str,
    client: RegistryClient,
}

impl<'a> Repository<'a> {
    fn new(origin: Url, name: &'a str) -> reqwest::Result<Self> {
        Ok(Self { origin, name, client: RegistryClient::new()? })
    }

    async fn check(&self, (push, pull): (Login<'_>, Login<'_>)) -> anyhow::Result<Vec<Finding>> {
        let status =
            self.client.send(Method::GET, self.origin.join("/v2/")?.as_str(), None).await?.status();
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
        let absent = format!("manifests/sha256:{}", "0".repeat(64));
        let deletion =
            self.client.send(Method::DELETE, self.url(&absent)?.as_str(), push).await?.status();
        findings.extend((deletion != StatusCode::NOT_FOUND).then(|| {
            Finding::warning(
                format!("The push login cannot delete: {deletion}. Source and unused images stay in the registry."),
                "Turn deletion on in the registry, and allow it to that login.",
            )
        }));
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

    fn url(&self, path: &str) -> anyhow::Result<Url> {
        Ok(self.origin.join(&format!("/v2/{}/{path}", self.name))?)
    }

    async fn try_pull(&self, login: Login<'_>) -> anyhow::Result<StatusCode> {
        Ok(self.client.send(Method::GET, self.url("tags/list")?.as_str(), login).await?.status())
    }

    /// Begins an upload, and cancels it.
    async fn try_push(&self, login: Login<'_>) -> anyhow::Result<StatusCode> {
        let answer =
            self.client.send(Method::POST, self.url("blobs/uploads/")?.as_str(), login).await?;
        let upload =
            answer.headers().get(LOCATION).and_then(|it| self.origin.join(it.to_str().ok()?).ok());
        if let Some(upload) = upload.filter(|upload| upload.origin() == self.origin.origin()) {
            // A registry that cannot cancel an upload lets it expire.
            self.client.send(Method::DELETE, upload.as_str(), login).await.ok();
        }
        Ok(answer.status())
    }
}
