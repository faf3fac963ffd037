//! Statistics at a shutdown, and over long periods, which are read from hourly sums.

use futures::future::join_all;

use crate::harness::*;

const MINUTES: u64 = 9 * 24 * 60;

/// Gives the workload one request in each minute of the last nine days.
async fn busy_workload(install: &Install) -> Workload {
    let workload = install.admin.create(&sample()).await;
    let traffic = format!(
        "INSERT INTO request_statistics
         SELECT id, minute, proton_id, 1, 0, 0, 1000, 1, '{{0, 1}}', minute FROM workloads,
         LATERAL (SELECT date_trunc('minute', now()) - ago * interval '1 minute' FROM generate_series(0, {MINUTES} - 1) AS ago) AS each (minute);
         ANALYZE"
    );
    install.database.execute(&traffic).await;
    workload
}

/// Gives the query for a period that begins and ends so many minutes before the last request.
async fn period(install: &Install, [start, end]: [u64; 2]) -> String {
    let ago = |minutes| {
        format!(
            r#"to_char(max(minute) AT TIME ZONE 'UTC' - interval '{minutes} minutes', 'YYYY-MM-DD"T"HH24:MI:SSZ')"#
        )
    };
    let query = format!(
        "SELECT 'startTime=' || {} || '&endTime=' || {} FROM request_statistics",
        ago(start),
        ago(end)
    );
    install.database.scalar(&query).await
}

#[tokio::test]
async fn a_period_is_exact_to_the_minute_also_after_a_part_of_it_is_reset() {
    let install = Install::new().await;
    let workload = busy_workload(&install).await;
    let path = async |minutes| workload.sub(&format!("stats?{}", period(&install, minutes).await));
    let requests = async |minutes| {
        install.admin.get(&path(minutes).await).await.is(200)["metrics"]["totalRequests"].take()
    };
    for [start, end] in [[10_007, 13], [61, 1], [200, 199]] {
        assert_eq!(requests([start, end]).await, start - end);
    }
    install.admin.delete(&path([1_000, 863]).await).await.is(204);
    assert_eq!(requests([10_007, 13]).await, 10_007 - 13 - 137);
    // The six earlier days end within an hour, which must be split between them.
    let days = workload.read().await["requestStats"]["requestRates"].take();
    assert_eq!(days.list()[..6], vec![json!(24 * 60); 6]);
}

#[tokio::test]
async fn a_reset_of_one_metric_keeps_those_of_other_counters() {
    let install = Install::new().await;
    let workload = install.admin.create(&sample()).await;
    let traffic = "DELETE FROM request_statistics;
        INSERT INTO request_statistics
        SELECT id, minute, proton_id, 10, 2, 1, 10000, 3, '{10}', minute FROM workloads,
        LATERAL (SELECT date_trunc('minute', now()) - ago * interval '1 minute' FROM generate_series(1, 200) AS ago) AS each (minute)";
    let read = async |path: &str| {
        let path = workload.sub(&format!("{path}?startTime=2000-01-01T00:00:00Z&resolution=PT1H"));
        install.admin.get(&path).await.is(200)
    };
    for (metric, expected) in [
        ("userErrors", json!([2000, 0, 200, 1, 3.0])),
        ("serverErrorRate", json!([2000, 400, 0, 1, 3.0])),
        ("totalErrorRate", json!([2000, 0, 0, 1, 3.0])),
        ("responseTime", json!([2000, 400, 200, 0, 3.0])),
        ("concurrentRequests", json!([2000, 400, 200, 1, 0.0])),
        ("totalRequests", json!([0, 0, 0, 0, null])),
    ] {
        install.database.execute(traffic).await;
        install.admin.delete(&workload.sub(&format!("stats/?metricName={metric}"))).await.is(204);
        let (all, peaks) =
            (read("stats").await["metrics"].take(), read("stats/concurrentRequests").await);
        let found = json!([
            all["totalRequests"],
            all["userErrors"],
            all["serverErrors"],
            all["responseTime"],
            peaks["buckets"][0]["value"]
        ]);
        assert_eq!(found, expected, "{metric}");
    }

    // The requests outside the period keep their errors and their response times.
    install.database.execute(traffic).await;
    for metric in ["serverErrors", "responseTime"] {
        let query = format!(
            "stats?metricName={metric}&resolution=P1D&{}",
            period(&install, [150, 10]).await
        );
        install.admin.delete(&workload.sub(&query)).await.is(204);
    }
    let all = read("stats").await["metrics"].take();
    assert_eq!([&all["serverErrors"], &all["responseTime"]], [60, 1]);
    install.admin.delete(&workload.sub("stats?metricName=other")).await.rejects_field("metricName");
}

#[tokio::test]
async fn a_week_is_not_read_by_the_minute() {
    let install = Install::new().await;
    let workload = busy_workload(&install).await;
    let week = workload.sub(&format!("stats?{}", period(&install, [7 * 24 * 60, 0]).await));
    for path in [&workload.path, &week] {
        let rows = install.rows_read_by(async || install.admin.get(path).await).await;
        assert!(rows < MINUTES / 8, "{path} read {rows} rows");
    }
}

#[tokio::test]
async fn a_gateway_that_shuts_down_stores_its_last_requests_and_ends_its_lease() {
    let install = Install::new().await;
    let workload = install.admin.create(&sample()).await;
    for round in 1..=4 {
        let other = install.another_api(&[]).await;
        let calls = [(); 8].map(|()| workload.seen_by(&install.admin.at(&other.origin)));
        for answer in join_all(calls.iter().map(|through| through.invoke(""))).await {
            answer.refuses(503);
        }
        assert!(other.terminate().await);
        let metrics = install.admin.get(&workload.sub("stats")).await.is(200)["metrics"].take();
        assert_eq!(metrics["totalRequests"], round * calls.len());
        assert_eq!(install.database.count("gateway_leases").await, 1);
    }
}
