//! A real S3-compatible store, with one bucket.

use std::{fs, net::TcpListener, process::Command};

use tempfile::TempDir;

use crate::harness::*;

pub struct Minio {
    _process: Process,
    pub address: String,
    pub data: TempDir,
}

impl Minio {
    /// All that Berth needs to use it, except `AWS_ENDPOINT`.
    pub const SETTINGS: Environment<'static> = &[
        ("BERTH_OBJECT_STORE_URL", "s3://bucket/berth"),
        ("AWS_ALLOW_HTTP", "true"),
        ("AWS_ACCESS_KEY_ID", "minioadmin"),
        ("AWS_SECRET_ACCESS_KEY", "minioadmin"),
    ];

    pub async fn start() -> Self {
        let data = tempfile::tempdir().unwrap();
        fs::create_dir(data.path().join("bucket")).unwrap();
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let mut command = Command::new(required_env("BERTH_TEST_MINIO"));
        command.args(["server", "--address", &address]).arg(data.path()).env_clear();
        command
            .envs([("MINIO_UPDATE", "off"), ("MINIO_BROWSER", "off"), ("MINIO_CI_CD", "on")])
            .env("HOME", data.path());
        let _process =
            Process::start(&mut command, |line| line.starts_with("API:").then(String::new)).await;
        Self { _process, address, data }
    }
}
