//! Request statistics: one row per proton and minute, which every gateway adds to. Triggers keep their
//! sums by the hour, and a read takes minutes only where it needs a part of an hour.

use std::collections::BTreeMap;

use berth_lifecycle::ReplacementState;
use berth_model::{
    api::{filter::WorkloadFilter, page::Window},
    observability::{
        diagnosis::RECENT_MINUTES,
        statistics::{
            Measurements, Overview, Period, RequestStats, Resolution, StatisticsQuery, Tally,
            WorkloadCounts,
        },
    },
    primitives::id::{ApiKeyId, ProtonId, WorkloadId},
    workload::{Workload, replacement::Comparison},
};
use chrono::{DateTime, Utc};
use futures::TryStreamExt;
use sqlx::PgConnection;

use crate::{
    Error, Result, Store,
    access::{caller::Caller, key_use, roles},
    workloads::{self, key_statistics},
};

const DAYS_SHOWN: usize = 7;

/// The requests to one proton in the minute of `last_request_at`.
#[derive(Debug)]
pub struct RequestSample {
    pub workload: WorkloadId,
    pub proton: ProtonId,
    pub last_request_at: DateTime<Utc>,
    pub tally: Tally,
    /// The part of `tally` that came with each API key.
    pub by_key: BTreeMap<ApiKeyId, Tally>,
}

impl Store {
    /// `samples` must be sorted by workload, proton and minute, so that two gateways cannot deadlock.
    pub async fn add_statistics(
        &self,
        samples: impl Iterator<Item = &RequestSample>,
    ) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        let mut used_keys = Vec::new();
        for sample @ RequestSample { workload, proton, last_request_at, tally, by_key } in samples {
            sqlx::query!(
                "INSERT INTO request_statistics AS kept (workload_id, proton_id, minute, last_request_at, requests,
                     user_errors, server_errors, total_micros, peak_concurrency, histogram, abandoned)
                 SELECT id, $2, date_trunc('minute', $3::timestamptz), $3, $4, $5, $6, $7, $8, $9, $10
                 FROM workloads WHERE id = $1 FOR KEY SHARE
                 ON CONFLICT (workload_id, minute, proton_id) DO UPDATE
                 SET last_request_at = greatest(kept.last_request_at, $3), requests = kept.requests + $4,
                     user_errors = kept.user_errors + $5, server_errors = kept.server_errors + $6,
                     total_micros = kept.total_micros + $7, peak_concurrency = greatest(kept.peak_concurrency, $8),
                     histogram = add_histograms(kept.histogram, $9), abandoned = kept.abandoned + $10",
                workload.as_str(),
                proton.as_str(),
                last_request_at,
                tally.requests,
                tally.user_errors,
                tally.server_errors,
                tally.total_micros,
                tally.peak_concurrency,
                &tally.histogram,
                tally.abandoned,
            )
            .execute(&mut *tx)
            .await?;
            key_statistics::add(&mut tx, sample).await?;
            used_keys.extend(by_key.keys());
        }
        tx.commit().await?;
        key_use::record_in_background(&self.pool, used_keys);
        Ok(())
    }

    pub async fn measurements(
        &self,
        caller: &Caller,
        id: WorkloadId,
        query: &StatisticsQuery,
    ) -> Result<Measurements> {
        let mut db = self.connect_for(caller).await?;
        roles::ensure_visible(&mut db, caller, id).await?;
        check_range(query)?;
        let known = sqlx::query!(
            r#"SELECT created_at, in_flight(id) AS "in_flight!", set_aside_pods(id) AS "set_aside!" FROM workloads WHERE id = $1"#,
            id.as_str(),
        )
        .fetch_optional(&mut *db)
        .await?
        .ok_or(workloads::NOT_FOUND)?;
        let end = query.end_time.unwrap_or_else(Utc::now);
        let period = Period { start: query.start_time.unwrap_or(known.created_at.min(end)), end };

        let mut rows = sqlx::query!(
            r#"SELECT part.minute AS "minute!", part.requests AS "requests!", part.user_errors AS "user_errors!",
                      part.server_errors AS "server_errors!", part.total_micros AS "total_micros!",
                      part.peak_concurrency AS "peak_concurrency!", part.histogram AS "histogram!", part.abandoned AS "abandoned!"
               FROM hourly_statistics h,
               LATERAL (SELECT $5 AND hour >= date_trunc('minute', $3::timestamptz) AND hour + interval '1 hour' <= $4) AS fit (is_whole),
               LATERAL (
                   SELECT * FROM request_statistics
                   WHERE NOT is_whole AND (workload_id, proton_id) = (h.workload_id, h.proton_id)
                     AND minute >= greatest(hour, date_trunc('minute', $3)) AND minute < least(hour + interval '1 hour', $4)
                   UNION ALL SELECT h.* WHERE is_whole
               ) AS part
               WHERE h.workload_id = $1 AND ($2::text IS NULL OR h.proton_id = $2)
                 AND hour > $3 - interval '1 hour' AND hour < $4
               ORDER BY part.minute"#,
            id.as_str(),
            query.proton_id.as_ref().map(ProtonId::as_str),
            period.start,
            period.end,
            !matches!(query.resolution, Resolution::PT1M | Resolution::PT5M),
        )
        .fetch(&mut *db);
        let mut buckets: Vec<(Period, Tally)> = Vec::new();
        while let Some(row) = rows.try_next().await? {
            let bucket = query.resolution.bucket(row.minute);
            let tally = Tally {
                requests: row.requests,
                user_errors: row.user_errors,
                server_errors: row.server_errors,
                abandoned: row.abandoned,
                total_micros: row.total_micros,
                peak_concurrency: row.peak_concurrency,
                histogram: row.histogram,
            };
            match buckets.last_mut().filter(|(last, _)| *last == bucket) {
                Some((_, sum)) => sum.add(&tally),
                None => buckets.push((bucket, tally)),
            }
        }
        Ok(Measurements {
            period,
            buckets,
            in_flight: known.in_flight,
            set_aside_replicas: known.set_aside.len(),
        })
    }

    pub async fn overview(&self, caller: &Caller, filter: &WorkloadFilter) -> Result<Overview> {
        let mut db = self.connect_for(caller).await?;
        let ids = workloads::matching(&mut db, caller, filter, Window::ALL).await?.items;
        let counts = sqlx::query!(
            r#"SELECT count(*) AS "total!", count(*) FILTER (WHERE holds_slot) AS "active!",
                      coalesce(sum(in_flight(id)), 0)::bigint AS "in_flight!"
               FROM workloads WHERE id = ANY($1)"#,
            &ids,
        )
        .fetch_one(&mut *db)
        .await?;
        let mut weeks = [Tally::default(), Tally::default()];
        for day in days(&mut db, &ids, 2 * DAYS_SHOWN).await? {
            weeks[usize::from(day.ago >= DAYS_SHOWN)].add(&day.tally);
        }
        let workloads = WorkloadCounts { total: counts.total, active: counts.active };
        Ok(Overview::new(workloads, &weeks[0], &weeks[1], counts.in_flight))
    }
}

pub(super) fn check_range(query: &StatisticsQuery) -> Result<()> {
    match query.start_time {
        Some(start) if start >= query.end_time.unwrap_or_else(Utc::now) => Err(Error::Rule(
            "startTime must be before endTime, which is now unless it is given.".into(),
        )),
        _ => Ok(()),
    }
}

/// Sums the requests to a replacement's two versions, from the hour in which it began.
pub(crate) async fn of_both_versions(
    db: &mut PgConnection,
    workload: WorkloadId,
    open: &ReplacementState,
) -> Result<Comparison> {
    let hours = sqlx::query!(
        "SELECT proton_id, requests, server_errors, histogram FROM hourly_statistics
         WHERE workload_id = $1 AND proton_id IN ($2, $3) AND hour > $4::timestamptz - interval '1 hour'",
        workload.as_str(),
        open.candidate.as_str(),
        open.previous.as_str(),
        open.created_at,
    );
    let mut sums = Comparison::default();
    for hour in hours.fetch_all(db).await? {
        let sum = if hour.proton_id.as_str() == open.candidate.as_str() {
            &mut sums.candidate
        } else {
            &mut sums.previous
        };
        sum.add(&Tally {
            requests: hour.requests,
            server_errors: hour.server_errors,
            histogram: hour.histogram,
            ..Tally::default()
        });
    }
    Ok(sums)
}

/// Counts the last minutes' requests to the workload's active proton, if that is running.
pub(crate) async fn recent(db: &mut PgConnection, workload: WorkloadId) -> Result<Tally> {
    let sums = sqlx::query!(
        r#"SELECT requests AS "requests!", server_errors AS "server_errors!" FROM recent_requests($1, $2)"#,
        workload.as_str(),
        i32::from(RECENT_MINUTES),
    );
    let sums = sums.fetch_one(db).await?;
    Ok(Tally { requests: sums.requests, server_errors: sums.server_errors, ..Tally::default() })
}

/// Fills in each workload's `requestStats` and `lastResponse`.
pub(crate) async fn attach(db: &mut PgConnection, workloads: Vec<&mut Workload>) -> Result<()> {
    let ids: Vec<_> = workloads.iter().map(|workload| workload.id.to_string()).collect();
    let days = days(db, &ids, DAYS_SHOWN).await?;
    // The SQL function `in_flight` is not used here, since it would read the leases once for each
    // workload.
    let in_flight = sqlx::query!(
        r#"SELECT workload AS "workload!", sum(requests::bigint)::bigint AS "requests!"
           FROM gateway_leases, jsonb_each(in_flight) AS own (workload, lanes), jsonb_each_text(lanes) AS lane (name, requests)
           WHERE expires_at > now() AND workload = ANY((SELECT $1::text[])::text[]) GROUP BY 1"#,
        &ids,
    );
    let in_flight = in_flight.fetch_all(db).await?;
    for workload in workloads {
        let concurrent_requests = in_flight
            .iter()
            .find(|row| row.workload == workload.id.as_str())
            .map_or(0, |row| row.requests);
        let own = || days.iter().filter(|day| day.workload == workload.id);
        let by_day = |figure: fn(&Tally) -> i64| {
            let on = |ago| own().find(|day| day.ago == ago).map_or(0, |day| figure(&day.tally));
            (0..DAYS_SHOWN).rev().map(on).collect()
        };
        let mut week = Tally::default();
        own().for_each(|day| week.add(&day.tally));
        let last_request_at = own().map(|day| day.last_request_at).max();
        let stats = RequestStats {
            total_requests: week.requests,
            concurrent_requests,
            response_time: week.mean_millis(),
            error_rate: week.share(week.errors()),
            last_request_at,
            request_rates: by_day(|tally| tally.requests),
            error_rates: by_day(Tally::errors),
        };
        (workload.request_stats, workload.last_response) = (Some(stats), last_request_at);
    }
    Ok(())
}

/// One workload's requests in 24 hours, without their histogram.
struct Day {
    workload: WorkloadId,
    ago: usize,
    last_request_at: DateTime<Utc>,
    tally: Tally,
}

async fn days(db: &mut PgConnection, workloads: &[String], count: usize) -> Result<Vec<Day>> {
    let days = sqlx::query!(
        r#"SELECT h.workload_id, greatest(floor(extract(epoch FROM now() - minute) / 86400), 0)::integer AS "ago!",
                  max(part.last_request_at) AS "last_request_at!", sum(part.requests)::bigint AS "requests!",
                  sum(part.user_errors)::bigint AS "user_errors!", sum(part.server_errors)::bigint AS "server_errors!",
                  sum(part.total_micros)::bigint AS "total_micros!", max(part.peak_concurrency) AS "peak_concurrency!"
           FROM hourly_statistics h,
           -- The days are counted back from now, so each earlier day begins within an hour.
           LATERAL (SELECT floor(extract(epoch FROM now() - hour) / 3600)::integer) AS age (hours),
           LATERAL (SELECT hours <= 0 OR hours % 24 <> 0) AS fit (is_whole),
           LATERAL (
               SELECT * FROM request_statistics
               WHERE NOT is_whole AND (workload_id, proton_id) = (h.workload_id, h.proton_id)
                 AND minute >= hour AND minute < hour + interval '1 hour' AND minute > now() - make_interval(hours => 24 * $2)
               UNION ALL SELECT h.* WHERE is_whole
           ) AS part
           WHERE h.workload_id = ANY((SELECT $1::text[])::text[]) AND hour > now() - make_interval(hours => 24 * $2 + 1)
           GROUP BY 1, 2"#,
        workloads,
        count as i32,
    )
    .map(|row| Day {
        workload: row.workload_id,
        ago: row.ago as usize,
        last_request_at: row.last_request_at,
        tally: Tally {
            requests: row.requests,
            user_errors: row.user_errors,
            server_errors: row.server_errors,
            total_micros: row.total_micros,
            peak_concurrency: row.peak_concurrency,
            ..Tally::default()
        },
    });
    Ok(days.fetch_all(db).await?)
}
