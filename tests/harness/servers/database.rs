//! One test's database, and the commands of Berth that run on it.

use std::{collections::BTreeMap, process::Command, sync::Mutex};

use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tokio::sync::OnceCell;
use url::Url;

use crate::harness::*;

pub const ENCRYPTION_KEY: &str = "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa";

/// The database itself stays until the tests' Postgres is discarded, so that a failure can be looked into.
pub struct Database {
    pub url: String,
    /// The kubeconfig of each cluster in which its workers make namespaces, and the install's id.
    clusters: Mutex<BTreeMap<String, String>>,
}

impl Database {
    pub fn at(url: String) -> Self {
        Self { url, clusters: Mutex::default() }
    }

    /// Creates a database without tables.
    pub async fn create() -> Self {
        Self::copy_of("template1").await
    }

    /// Creates a database with today's schema. The migrations run once, in a template that all tests copy.
    pub async fn migrated() -> Self {
        static TEMPLATE: OnceCell<String> = OnceCell::const_new();
        let migrate = async || {
            let template = Self::create().await;
            output_of(&mut template.command("migrate", &[]));
            template.scalar("SELECT current_database()").await
        };
        let database = Self::copy_of(TEMPLATE.get_or_init(migrate).await).await;
        // Otherwise Berth would take the copy for a restored backup of the template.
        let make_new_install = "UPDATE install SET id = new_id();
             DELETE FROM timeline_server; INSERT INTO timeline_server SELECT * FROM current_server";
        database.execute(make_new_install).await;
        database
    }

    async fn copy_of(template: &str) -> Self {
        let server = Self::at(required_env("BERTH_TEST_DATABASE_URL"));
        let name = format!("test_{:016x}", rand::random::<u64>());
        server.execute(&format!("CREATE DATABASE {name} TEMPLATE {template}")).await;
        let mut url = Url::parse(&server.url).unwrap();
        url.set_path(&name);
        Self::at(url.into())
    }

    pub async fn execute(&self, sql: &str) {
        let mut connection = PgConnection::connect(&self.url).await.unwrap();
        sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut connection).await.unwrap();
    }

    /// The one value that a query returns, as text.
    pub async fn scalar(&self, sql: &str) -> String {
        let mut connection = PgConnection::connect(&self.url).await.unwrap();
        sqlx::query_scalar(AssertSqlSafe(format!("SELECT ({sql})::text")))
            .fetch_one(&mut connection)
            .await
            .unwrap()
    }

    /// `rows` is what follows `FROM` in a query.
    pub async fn count(&self, rows: &str) -> u64 {
        self.scalar(&format!("SELECT count(*) FROM {rows}")).await.parse().unwrap()
    }

    /// Ends all other connections, which makes Postgres add their counts to its statistics.
    pub async fn end_connections(&self) {
        let end_others = "SELECT coalesce(string_agg(pid::text, ',') FILTER (WHERE pg_terminate_backend(pid)), '0')
             FROM pg_stat_activity
             WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()";
        let ended = self.scalar(end_others).await;
        let left = format!("pg_stat_activity WHERE pid IN ({ended})");
        until(async || self.count(&left).await, |count| *count == 0).await;
    }

    /// How many table rows and index entries have been read in this database. This ends all connections.
    pub async fn rows_read(&self) -> u64 {
        self.end_connections().await;
        let sum = "SELECT sum(seq_tup_read) + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes) FROM pg_stat_user_tables";
        self.scalar(sum).await.parse().unwrap()
    }

    /// The tests' usual settings for one of Berth's commands, overridden by `environment`.
    pub fn settings(&self, command: &str, environment: Environment) -> BTreeMap<String, String> {
        // Each process runs with no more permissions than the chart gives it.
        let kubeconfig =
            kubeconfig_for(if matches!(command, "work" | "doctor") { "workers" } else { "api" });
        let usual = [
            ("BERTH_DATABASE_URL", self.url.as_str()),
            ("BERTH_KUBECONFIG", kubeconfig.to_str().unwrap()),
            ("BERTH_ENCRYPTION_KEYS", ENCRYPTION_KEY),
            ("BERTH_DIAL_MODE", "direct"),
            // Otherwise every test with two organizations would wait for a network probe.
            ("BERTH_ALLOW_UNISOLATED_TENANTS", "true"),
        ];
        let all = usual.iter().chain(environment);
        all.map(|(name, value)| (name.to_string(), value.to_string())).collect()
    }

    pub fn command(&self, command: &str, environment: Environment) -> Command {
        let mut berth = berth(command);
        berth.envs(self.settings(command, environment));
        berth
    }

    pub async fn doctor(&self, environment: Environment<'_>) -> Printed {
        let mut doctor = tokio::process::Command::from(self.command("doctor", environment));
        let output = doctor.output().await.unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Printed { code: output.status.code().unwrap(), out, err }
    }

    /// Returns a new key of the first platform admin.
    pub fn bootstrap(&self) -> String {
        output_of(&mut self.command("bootstrap", &[])).trim().to_owned()
    }

    /// Has this install's namespaces in that cluster deleted when the test ends. Each namespace that stayed
    /// would slow all later tests, because the enforcer rewrites every NetworkPolicy whenever a pod changes.
    pub async fn clean_up_later(&self, kubeconfig: &str) {
        let install = self.scalar("SELECT id FROM install").await;
        self.clusters.lock().unwrap().insert(kubeconfig.into(), install);
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        for (kubeconfig, install) in self.clusters.get_mut().unwrap() {
            let selector = format!("--selector=berth/install={install}");
            let delete = ["delete", "namespaces", &selector, "--wait=false"];
            kubectl_for(kubeconfig).args(delete).output().ok();
        }
    }
}
