//! Servers that run as child processes.

use std::{
    fs,
    process::{Child, Command, Stdio},
};

use reqwest::Method;
use tempfile::NamedTempFile;

use crate::harness::*;

pub type Environment<'a> = &'a [(&'a str, &'a str)];

/// The binary, with nothing of the developer's own environment.
pub fn berth(command: &str) -> Command {
    let mut berth = Command::new(env!("CARGO_BIN_EXE_berth"));
    berth.arg(command).env_clear().stdin(Stdio::null());
    berth
}

/// A running server. Dropping it sends SIGKILL, and prints its log if the test is failing.
pub struct Process {
    child: Child,
    log: NamedTempFile,
    pub origin: String,
}

impl Process {
    /// Starts `command` and waits for the address that `address_in` finds in a line of its output.
    pub async fn start(command: &mut Command, address_in: fn(&str) -> Option<String>) -> Self {
        let log = NamedTempFile::new().unwrap();
        let output = log.as_file().try_clone().unwrap();
        let child = command.stdout(output.try_clone().unwrap()).stderr(output).spawn().unwrap();
        let mut process = Self { child, log, origin: String::new() };
        let address =
            until(async || process.log().lines().find_map(address_in), Option::is_some).await;
        process.origin = format!("http://{}", address.unwrap());
        process
    }

    /// Starts `berth serve` or `berth work` on a free port and waits until it answers.
    pub async fn start_berth(command: &mut Command) -> Self {
        command.envs([("BERTH_LISTEN", "127.0.0.1:0"), ("BERTH_WORKER_LISTEN", "127.0.0.1:0")]);
        let announced = |line: &str| {
            Some(serde_json::from_str::<Value>(line).ok()?.get("address")?.text().to_owned())
        };
        let process = Self::start(command, announced).await;
        assert_eq!(process.probe("healthz").await, 200);
        process
    }

    pub async fn probe(&self, path: &str) -> u16 {
        crate::harness::send(anonymous(Method::GET, &format!("{}/{path}", self.origin)))
            .await
            .status
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// A field of /proc/PID/status, such as `VmRSS`.
    pub fn megabytes(&self, field: &str) -> f64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.id())).unwrap();
        let line = status.lines().find(|line| line.starts_with(field)).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() * 1024.0 / 1e6
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.log.path()).unwrap()
    }

    pub fn signal(&self, name: &str) {
        let sent = Command::new("kill").args(["-s", name, &self.id().to_string()]).status();
        assert!(sent.unwrap().success());
    }

    /// Sends SIGTERM, and returns whether the process then exits with 0.
    pub async fn terminate(self) -> bool {
        tokio::task::spawn_blocking(move || self.terminate_blocking()).await.unwrap()
    }

    pub fn terminate_blocking(mut self) -> bool {
        self.signal("TERM");
        self.child.wait().unwrap().success()
    }
}

impl ApiServer for Process {
    const HAS_CLUSTER: bool = true;

    async fn serve(database: &Database, environment: Environment<'_>) -> Self {
        Self::start_berth(&mut database.command("serve", environment)).await
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
        if std::thread::panicking() {
            eprintln!("--- log of {}\n{}", self.origin, self.log());
        }
    }
}
