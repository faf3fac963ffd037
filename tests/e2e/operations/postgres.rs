//! The oldest Postgres that Berth supports, and the usual limit on its connections.

use std::fs;

use futures::future::join_all;
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection, SqlSafeStr};

use crate::harness::*;

#[tokio::test]
async fn the_oldest_release_takes_every_query_and_runs_a_service_and_a_job() {
    let postgres = Postgres::of_release("oldest-postgres").await;
    let install = Install::on(postgres.database(), &[]).await;
    assert!(install.database.scalar("SELECT version()").await.starts_with("PostgreSQL 14."));
    let mut connection = PgConnection::connect(&install.database.url).await.unwrap();
    let mut refused = Vec::new();
    for file in fs::read_dir(format!("{ROOT}/store/.sqlx")).unwrap() {
        let data: Value = serde_json::from_slice(&fs::read(file.unwrap().path()).unwrap()).unwrap();
        let query = data["query"].text();
        let prepared = connection.prepare(AssertSqlSafe(query).into_sql_str()).await;
        refused.extend(prepared.err().map(|error| format!("{error}: {query}")));
    }
    assert!(refused.is_empty(), "{}", refused.join("\n\n"));

    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let job = team.client.create(&job("seq 3", 1, json!({}))).await;
    let service = team.client.run(&sample()).await;
    service.invoke("").await.served();
    job.until("succeeded").await;
    until(async || job.log_lines().await, |lines| *lines == ["1", "2", "3"]).await;
    service.delete().await.is(204);
    until(async || team.everything_of(&service).await, Vec::is_empty).await;
}

#[tokio::test]
async fn an_older_release_is_refused_before_anything_is_written() {
    let postgres = Postgres::of_release("unsupported-postgres").await;
    let (database, cause) = (postgres.database(), ["Postgres 13", "14 or later"]);
    let output = database.command("migrate", &[]).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_mentions(&String::from_utf8_lossy(&output.stderr), &cause);
    assert_mentions(&database.doctor(&[]).await.out, &cause);
    assert_eq!(database.count("pg_stat_user_tables").await, 0);
}

/// Gives the chart's `databaseConnections`, and the most replicas of each autoscaler.
fn plan(values: Value) -> Result<(u64, Vec<u64>), String> {
    let objects = render_chart(&values, &["--set=database.existingSecret=db"])?;
    let settings = objects.iter().find_map(|it| it["data"]["settings.json"].as_str()).unwrap();
    let pool = serde_json::from_str::<Value>(settings).unwrap()["databaseConnections"].as_u64();
    Ok((
        pool.unwrap(),
        objects.iter().filter_map(|it| it["spec"]["maxReplicas"].as_u64()).collect(),
    ))
}

#[test]
fn the_chart_fits_pools_and_autoscalers_to_the_limit_or_says_what_it_needs() {
    for (values, expected) in [
        (json!({}), (6, vec![4])),
        (json!({"gateway": {"enabled": true}}), (5, vec![2, 2])),
        (json!({"database": {"maxConnections": 500}}), (16, vec![10])),
        (
            json!({"database": {"maxConnections": 200}, "settings": {"databaseConnections": 16}}),
            (16, vec![4]),
        ),
    ] {
        assert_eq!(plan(values.clone()), Ok(expected), "{values}");
    }
    let refusal = plan(json!({"api": {"autoscaling": {"maxReplicas": 10}}})).unwrap_err();
    assert_mentions(&refusal, &["148 connections", "database.maxConnections"]);
}

#[tokio::test]
async fn an_upgrade_at_the_autoscalers_maximum_stays_within_a_hundred_connections() {
    let (pool, replicas) = plan(json!({})).unwrap();
    let (size, replicas, install) = (pool.to_string(), replicas[0], Install::new().await);
    let teams = join_all(["a", "b", "c", "d"].map(|name| install.tenant(name))).await;
    let settings = |name| {
        [
            ("BERTH_DATABASE_CONNECTIONS", &*size),
            ("PGAPPNAME", name),
            ("BERTH_SHUTDOWN_DELAY_SECONDS", "600"),
        ]
    };
    let start = async |name, count| {
        let settings = settings(name);
        join_all((0..count).map(|_| install.another_api(&settings))).await
    };
    let count = async |names: &str| {
        let own = "pg_stat_activity WHERE datname = current_database()";
        install.database.count(&format!("{own} AND application_name ~ '{names}'")).await
    };
    let list_through = async |servers: &[Process]| {
        let clients = servers.iter().flat_map(|server| {
            teams.iter().map(|team| Client { origin: server.origin.clone(), ..team.client.clone() })
        });
        let clients = Vec::from_iter(clients.flat_map(|client| [client.clone(), client]));
        join_all(clients.iter().map(|client| client.get("workloads"))).await
    };
    // Calls that wait for a lock make each server open its whole pool.
    let fill_pools = async |name, servers: &[Process]| {
        let mut blocker = PgConnection::connect(&install.database.url).await.unwrap();
        blocker.execute("BEGIN; LOCK workloads").await.unwrap();
        let release = async {
            until(async || count(name).await, |open| *open >= (pool + 2) * servers.len() as u64)
                .await;
            blocker.close().await.unwrap();
        };
        tokio::join!(list_through(servers), release);
    };

    let old = start("old", replicas).await;
    fill_pools("old", &old).await;
    old.iter().for_each(|server| server.signal("TERM"));
    until(async || count("old").await, |open| *open <= 4 * replicas).await;
    let new = start("new", replicas + 1).await;
    let of_workers = settings("workers");
    let _workers = join_all((0..3).map(|_| install.worker_with(&of_workers))).await;
    fill_pools("new", &new).await;
    // Three are kept for superusers, and two old workers may hold four each.
    let open = count("old|new|workers").await;
    assert!(open <= 100 - 3 - 8, "{open}");
    for answer in list_through(&old).await.into_iter().chain(list_through(&new).await) {
        answer.is(200);
    }
}
