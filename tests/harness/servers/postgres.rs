//! Postgres servers that one test may crash, freeze or replicate.

use std::{cell::RefCell, path::PathBuf, process::Command};

use tempfile::TempDir;

use crate::harness::*;

/// An address that leads to one Postgres server at a time, as a name in DNS does. No other test uses it.
pub struct Postgres {
    server: RefCell<PostgresServer>,
    links: TempDir,
}

/// One server, with durable commits.
pub struct PostgresServer {
    /// A set of programs in scripts/tools.sh.
    release: &'static str,
    directory: String,
    /// Apart from that, since the path of a socket must be short.
    links: TempDir,
}

fn database_at(links: &TempDir) -> Database {
    let sockets = links.path().join("sockets");
    Database::at(format!("postgres://postgres@localhost/postgres?host={}", sockets.display()))
}

impl Postgres {
    pub async fn start() -> Self {
        Self::of_release("postgres").await
    }

    pub async fn of_release(release: &'static str) -> Self {
        let (server, links) = (PostgresServer::new(release), tempfile::tempdir_in("/tmp").unwrap());
        run(server.command("up")).await;
        let postgres = Self { server: RefCell::new(server), links };
        postgres.update_link();
        postgres
    }

    pub fn database(&self) -> Database {
        database_at(&self.links)
    }

    pub fn sockets(&self) -> PathBuf {
        self.links.path().join("sockets")
    }

    /// One of the actions of `tests/testbed/postgres`, on the server that the address leads to.
    pub async fn control(&self, action: &str) {
        let command = self.server.borrow().command(action);
        run(command).await;
    }

    pub async fn crash_and_restart(&self) {
        self.control("crash").await;
        self.control("up").await;
    }

    /// Starts a standby, and waits until it streams.
    pub async fn replica(&self) -> PostgresServer {
        let replica = PostgresServer::new(self.server.borrow().release);
        let mut command = replica.command("replicate");
        command.arg(&self.server.borrow().directory);
        run(command).await;
        let streams =
            async || self.database().count("pg_stat_replication WHERE state = 'streaming'").await;
        until(streams, |count| *count == 1).await;
        replica
    }

    /// New connections go to `server`, and those that exist stay where they are. Returns the former server.
    pub fn switch_to(&self, server: PostgresServer) -> PostgresServer {
        let former = self.server.replace(server);
        self.update_link();
        former
    }

    /// A failover that loses no commit: a primary that shuts down first sends its standby everything.
    pub async fn fail_over(&self) {
        let replica = self.replica().await;
        self.control("stop").await;
        replica.promote().await;
        // Removing a server takes seconds, in which this thread's half-sent requests would time out.
        let former = self.switch_to(replica);
        tokio::task::spawn_blocking(move || drop(former)).await.unwrap();
    }

    fn update_link(&self) {
        let next = self.links.path().join("next");
        std::os::unix::fs::symlink(self.server.borrow().links.path().join("sockets"), &next)
            .unwrap();
        std::fs::rename(next, self.sockets()).unwrap();
    }
}

impl PostgresServer {
    fn new(release: &'static str) -> Self {
        let directory =
            format!("{}/test/{}", required_env("BERTH_DEV_DIR"), fresh_name("crashable"));
        Self { release, directory, links: tempfile::tempdir_in("/tmp").unwrap() }
    }

    pub fn database(&self) -> Database {
        database_at(&self.links)
    }

    /// Lets a standby get what `primary` has so far, and nothing after that.
    pub async fn fall_behind(&self, primary: &Database) {
        let (own, position) =
            (self.database(), primary.scalar("SELECT pg_current_wal_lsn()").await);
        let has_it = format!("SELECT pg_last_wal_replay_lsn() >= '{position}'");
        until(async || own.scalar(&has_it).await, |has_it| has_it == "true").await;
        own.execute("ALTER SYSTEM SET primary_conninfo = ''").await;
        own.execute("SELECT pg_reload_conf()").await;
        until(async || primary.count("pg_stat_replication").await, |count| *count == 0).await;
    }

    pub async fn promote(&self) {
        assert_eq!(self.database().scalar("SELECT pg_promote()").await, "true");
    }

    pub async fn thaw(&self) {
        run(self.command("thaw")).await;
    }

    fn command(&self, action: &str) -> Command {
        let mut command = Command::new("bash");
        command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/testbed/postgres"));
        command.env("BERTH_TEST_POSTGRES_SET", self.release);
        command.args([action, &self.directory]).arg(self.links.path().join("sockets"));
        command
    }
}

async fn run(mut command: Command) {
    tokio::task::spawn_blocking(move || output_of(&mut command)).await.unwrap();
}

impl Drop for PostgresServer {
    fn drop(&mut self) {
        self.command("down").output().ok();
    }
}
