//! A private CA, and ports that put TLS with its certificate in front of other servers.

use std::{fs, process::Command, sync::Arc};

use tempfile::TempDir;
use tokio::{
    io::{self, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    net::{TcpListener, TcpStream, UnixStream},
};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        ServerConfig,
        crypto::aws_lc_rs,
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    },
};
use url::Url;

use crate::harness::*;

pub struct PrivateCa {
    files: TempDir,
    acceptor: TlsAcceptor,
}

impl PrivateCa {
    pub fn new() -> Self {
        let files = TempDir::new().unwrap();
        fs::create_dir(files.path().join("trusted")).unwrap();
        for options in [
            "-keyout ca.key -out trusted/ca.crt -subj /CN=private -addext basicConstraints=critical,CA:TRUE",
            "-keyout server.key -out server.crt -subj /CN=server -CA trusted/ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1,IP:10.200.0.1",
        ] {
            let mut openssl = Command::new(tool("control-plane", "openssl"));
            openssl.current_dir(&files).env("OPENSSL_CONF", "/dev/null");
            openssl.args("req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes".split(' '));
            output_of(openssl.args(options.split(' ')));
        }
        let chain = vec![CertificateDer::from_pem_file(files.path().join("server.crt")).unwrap()];
        let key = PrivateKeyDer::from_pem_file(files.path().join("server.key")).unwrap();
        let config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into());
        let config = config
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(chain, key);
        Self { files, acceptor: Arc::new(config.unwrap()).into() }
    }

    pub fn certificate(&self) -> String {
        fs::read_to_string(self.files.path().join("trusted/ca.crt")).unwrap()
    }

    /// One of `trusted/ca.crt`, `ca.key`, `server.crt` and `server.key`.
    pub fn path(&self, file: &str) -> String {
        self.files.path().join(file).display().to_string()
    }

    /// A value for `SSL_CERT_DIR`, of the form that the chart gives it.
    pub fn directories(&self) -> String {
        format!("/etc/ssl/certs:{}", self.files.path().join("trusted").display())
    }

    /// Gives the address to use in place of `address`.
    pub async fn in_front_of(&self, address: &str) -> String {
        let address = address.to_owned();
        self.listen(move |client| {
            let connecting = TcpStream::connect(address.clone());
            async { Ok((client, connecting.await?)) }
        })
        .await
    }

    /// Gives a URL with `sslmode=verify-full`. The tests' Postgres has only a Unix socket, on which it offers no TLS.
    pub async fn in_front_of_postgres(&self, database: &Database) -> String {
        let url = Url::parse(&database.url).unwrap();
        let directory = url.query_pairs().find(|(key, _)| key == "host").unwrap().1.into_owned();
        let agree_to_tls = move |mut client: TcpStream| {
            let connecting = UnixStream::connect(format!("{directory}/.s.PGSQL.5432"));
            async move {
                client.read_u64().await?;
                client.write_u8(b'S').await?;
                Ok((client, connecting.await?))
            }
        };
        let address = self.listen(agree_to_tls).await;
        format!("postgres://{}@{address}{}?sslmode=verify-full", url.username(), url.path())
    }

    /// The port stays open until the test ends.
    async fn listen<S, F>(&self, begin: impl Fn(TcpStream) -> F + Send + 'static) -> String
    where
        S: AsyncRead + AsyncWrite + Send + Unpin + 'static,
        F: Future<Output = io::Result<(TcpStream, S)>> + Send + 'static,
    {
        let (listener, acceptor) =
            (TcpListener::bind("127.0.0.1:0").await.unwrap(), self.acceptor.clone());
        let address = listener.local_addr().unwrap().to_string();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                let (beginning, acceptor) = (begin(client), acceptor.clone());
                tokio::spawn(async move {
                    let (client, mut server) = beginning.await?;
                    io::copy_bidirectional(&mut acceptor.accept(client).await?, &mut server).await
                });
            }
        });
        address
    }
}
