//! A real registry that speaks TLS with a private CA and takes only tokens, and a mock of its token server.

use std::{
    fs,
    process::Command,
    sync::{Arc, Mutex},
};

use actix_web::{App, HttpRequest, HttpResponse, HttpServer, web};
use jsonwebtoken::{Algorithm, EncodingKey, Header, get_current_timestamp};
use tempfile::TempDir;
use tokio_rustls::rustls::pki_types::{PrivateKeyDer, pem::PemObject};

use crate::harness::*;

/// Pods and tests both reach the node at this address.
const NODE: &str = "10.200.0.1";

pub struct TokenRegistry {
    pub host: String,
    pub ca: PrivateCa,
    folder: TempDir,
    /// The `Authorization` header that the token server accepts.
    login: Arc<Mutex<String>>,
    _process: Process,
}

impl TokenRegistry {
    pub async fn start() -> Self {
        let (folder, ca) = (TempDir::new().unwrap(), PrivateCa::new());
        let certificate = ca.certificate().lines().filter(|line| !line.starts_with('-')).collect();
        let header = Header { x5c: Some(vec![certificate]), ..Header::new(Algorithm::ES256) };
        let key = PrivateKeyDer::from_pem_file(ca.path("ca.key")).unwrap();
        let key = EncodingKey::from_ec_der(key.secret_der());

        let login = Arc::new(Mutex::new(String::new()));
        let accepted = Arc::clone(&login);
        let issue = move |request: HttpRequest| {
            let is_known = request
                .headers()
                .get("authorization")
                .is_some_and(|it| it == &*accepted.lock().unwrap());
            let token =
                jsonwebtoken::encode(&header, &claims(request.query_string()), &key).unwrap();
            std::future::ready(match is_known {
                true => HttpResponse::Ok().json(json!({"token": token})),
                false => HttpResponse::Unauthorized().finish(),
            })
        };
        let server = HttpServer::new(move || App::new().default_service(web::to(issue.clone())));
        let server = server.workers(1).disable_signals().bind((NODE, 0)).unwrap();
        let settings = json!({
            "version": "0.1",
            "storage": {"filesystem": {"rootdirectory": folder.path()}, "delete": {"enabled": true}},
            "auth": {"token": {"realm": format!("http://{}/token", server.addrs()[0]), "service": "registry", "issuer": "test", "rootcertbundle": ca.path("trusted/ca.crt")}},
            "http": {"addr": format!("{NODE}:0"), "tls": {"certificate": ca.path("server.crt"), "key": ca.path("server.key")}},
        });
        tokio::spawn(server.run());
        fs::write(folder.path().join("registry.json"), settings.to_string()).unwrap();
        let mut command = Command::new(tool("debian/usr", "docker-registry"));
        command.args(["serve", "registry.json"]).current_dir(&folder).env_clear();
        let announced =
            |line: &str| Some(line.split_once("listening on ")?.1.split_once(',')?.0.to_owned());
        let process = Process::start(&mut command, announced).await;
        let host = process.origin.trim_start_matches("http://").into();
        Self { host, ca, folder, login, _process: process }
    }

    /// Ends the earlier password, and returns the file that holds the new login.
    pub fn renew_login(&self, password: &str) -> String {
        let request =
            reqwest::Client::builder().tls_certs_only([]).build().unwrap().get("http://unused");
        let request = request.basic_auth("berth", Some(password)).build().unwrap();
        *self.login.lock().unwrap() = request.headers()["authorization"].to_str().unwrap().into();
        let file = self.folder.path().join("login");
        fs::write(&file, format!("berth:{password}\r\n")).unwrap();
        file.display().to_string()
    }

    /// Counts a repository's manifests, on the registry's own disk.
    pub fn manifests(&self, repository: &str) -> usize {
        let folder =
            format!("docker/registry/v2/repositories/{repository}/_manifests/revisions/sha256");
        let revisions = fs::read_dir(self.folder.path().join(folder)).unwrap();
        revisions.filter(|revision| revision.as_ref().unwrap().path().join("link").exists()).count()
    }
}

/// Grants exactly the scopes that the query asks for.
fn claims(query: &str) -> Value {
    let scopes = url::form_urlencoded::parse(query.as_bytes()).filter(|(name, _)| name == "scope");
    let access = scopes.map(|(_, scope)| {
        let parts: Vec<_> = scope.split(':').collect();
        json!({"type": parts[0], "name": parts[1], "actions": parts[2].split(',').collect::<Vec<_>>()})
    });
    let now = get_current_timestamp();
    json!({"iss": "test", "sub": "berth", "aud": "registry", "nbf": now, "exp": now + 300, "access": access.collect::<Vec<_>>()})
}
