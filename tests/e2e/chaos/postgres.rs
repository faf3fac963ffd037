use std::process::Command;

use tempfile::TempDir;

use crate::harness::*;

/// A server that no other test uses, with durable commits.
pub struct Postgres {
    directory: String,
    /// Apart from that, since the path of a socket must be short.
    links: TempDir,
}

impl Postgres {
    pub async fn start() -> Self {
        let directory = format!("{}/test/{}", provided("BERTH_DEV_DIR"), fresh_name("crashable"));
        let postgres = Self { directory, links: tempfile::tempdir_in("/tmp").unwrap() };
        postgres.run("up").await;
        postgres
    }

    pub fn database(&self) -> Database {
        Database {
            url: format!(
                "postgres://postgres@localhost/postgres?host={}/sockets",
                self.links.path().display()
            ),
        }
    }

    pub async fn crash_and_restart(&self) {
        self.run("crash").await;
        self.run("up").await;
    }

    async fn run(&self, action: &str) {
        let mut command = self.command(action);
        tokio::task::spawn_blocking(move || output_of(&mut command)).await.unwrap();
    }

    fn command(&self, action: &str) -> Command {
        let mut command = Command::new("bash");
        command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/testbed/postgres"));
        command.args([action, &self.directory]).arg(self.links.path().join("sockets"));
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.command("down").output().ok();
    }
}
