//! Pushes source to the registry, and deletes images from it. Source reaches a build's pod as an image,
//! since that pod can reach the registry and need not reach Berth.

use berth_cluster::RegistrySettings;
use berth_model::{artifact::build::RegistryLogin, primitives::id::BuildId};
use futures::TryStreamExt;
use http::{HeaderValue, Method, StatusCode};
use itertools::Itertools;
use oci_client::{
    Client, Reference, RegistryOperation,
    client::{ClientConfig, ClientProtocol},
    manifest::{IMAGE_CONFIG_MEDIA_TYPE, IMAGE_LAYER_MEDIA_TYPE, OCI_IMAGE_MEDIA_TYPE},
    secrets::RegistryAuth,
};
use reqwest::Response;
use serde_json::json;
use sha2::{Digest, Sha256};
use tokio_util::io::ReaderStream;
use url::Url;

use super::{
    layer::Layer,
    registry_client::{RegistryClient, TIMEOUT},
};
use crate::Error;

const CHUNK_BYTES: usize = 256 << 10;

/// The build registry, as workers reach it with the push login.
pub struct Registry {
    client: Client,
    requests: RegistryClient,
    login: Option<RegistryLogin>,
    scheme: &'static str,
    host: String,
}

fn failed(error: impl std::error::Error) -> Error {
    let first: &dyn std::error::Error = &error;
    Error::Registry(std::iter::successors(Some(first), |error| error.source()).join(": "))
}

fn digest_of(document: &str) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(document)))
}

impl Registry {
    pub fn new(settings: &RegistrySettings, url: Option<&Url>) -> Result<Self, Error> {
        let is_plain = url.map_or(settings.is_insecure, |url| url.scheme() == "http");
        let (scheme, protocol) = if is_plain {
            ("http", ClientProtocol::Http)
        } else {
            ("https", ClientProtocol::Https)
        };
        let config = ClientConfig {
            protocol,
            use_monolithic_push: true,
            connect_timeout: Some(TIMEOUT),
            ..Default::default()
        };
        Ok(Self {
            client: config.try_into().map_err(failed)?,
            requests: RegistryClient::new().map_err(failed)?,
            login: settings.push_login.clone(),
            scheme,
            host: url.map_or(settings.location.host(), Url::authority).into(),
        })
    }

    /// Pushes the layer under that name, and gives the image's digest.
    pub async fn push_source(
        &self,
        name: &str,
        build: BuildId,
        layer: Layer,
    ) -> Result<String, Error> {
        let (repository, tag) = repository_and_reference(name);
        let image = Reference::with_tag(self.host.clone(), repository.into(), tag.into());
        let client = &self.client;
        // The label makes the image unique to this build, so it is safe to delete when the build
        // ends.
        let config = json!({
            "os": "linux",
            "architecture": "amd64",
            "config": {"Labels": {"berth/build": build}},
            "rootfs": {"type": "layers", "diff_ids": [layer.digest]},
        })
        .to_string();
        let config_digest = digest_of(&config);
        let manifest = json!({
            "schemaVersion": 2,
            "mediaType": OCI_IMAGE_MEDIA_TYPE,
            "config": {"mediaType": IMAGE_CONFIG_MEDIA_TYPE, "digest": config_digest, "size": config.len()},
            "layers": [{"mediaType": IMAGE_LAYER_MEDIA_TYPE, "digest": layer.digest, "size": layer.size}],
        }).to_string();
        let digest = digest_of(&manifest);

        let auth = self.login.as_ref().map_or(RegistryAuth::Anonymous, |login| {
            RegistryAuth::Basic(login.user.clone(), login.password.expose().into())
        });
        client.auth(&image, &auth, RegistryOperation::Push).await.map_err(failed)?;
        let chunks =
            ReaderStream::with_capacity(tokio::fs::File::from_std(layer.file), CHUNK_BYTES)
                .map_err(Into::into);
        client
            .push_blob_stream(&image, chunks, &layer.digest, Some(layer.size))
            .await
            .map_err(failed)?;
        client.push_blob(&image, config, &config_digest).await.map_err(failed)?;
        let media_type = HeaderValue::from_static(OCI_IMAGE_MEDIA_TYPE);
        client.push_manifest_raw(&image, manifest, media_type).await.map_err(failed)?;
        Ok(digest)
    }

    /// Deletes an image's manifest, if it exists. The registry's own garbage collection then frees the layers.
    pub async fn delete(&self, name: &str) -> Result<(), Error> {
        let (repository, reference) = repository_and_reference(name);
        let found = self.call(Method::HEAD, repository, reference).await?;
        if found.status() == StatusCode::NOT_FOUND {
            return Ok(());
        }
        let found = found.error_for_status().map_err(failed)?;
        let digest = found.headers().get("docker-content-digest").and_then(|it| it.to_str().ok());
        // Some registries delete no manifest that has a tag, and others cannot delete a tag alone.
        let mut answer = self.call(Method::DELETE, repository, reference).await?;
        if let Some(digest) = digest.filter(|digest| *digest != reference) {
            answer = self.call(Method::DELETE, repository, digest).await?;
        }
        match answer.status() {
            StatusCode::NOT_FOUND => Ok(()),
            _ => answer.error_for_status().map(drop).map_err(failed),
        }
    }

    async fn call(
        &self,
        method: Method,
        repository: &str,
        reference: &str,
    ) -> Result<Response, Error> {
        let url = format!("{}://{}/v2/{repository}/manifests/{reference}", self.scheme, self.host);
        self.requests.send(method, &url, self.login.as_ref()).await.map_err(failed)
    }
}

/// Splits `host/repository:tag` or `host/repository@digest`.
fn repository_and_reference(name: &str) -> (&str, &str) {
    let (_host, path) = name.split_once('/').unwrap_or_default();
    path.split_once(['@', ':']).unwrap_or_default()
}
