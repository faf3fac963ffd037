//! Samples the usage records, for the queues that are ordered by usage.

use std::collections::BTreeMap;

use berth_model::{
    admission::{
        queueing::{QueueName, ResourceName},
        usage::{LocalQueueKey, ResourceUsage, UsagePolicy, UsageSample},
    },
    primitives::id::OrganizationId,
};
use chrono::{DateTime, Utc};
use itertools::Itertools;
use serde_json::json;
use sqlx::{PgConnection, types::Json};

use super::LeaderTerm;
use crate::{Result, Store};

/// A first sample reads about a day of records with each statement, but in no more steps than this.
const MAX_STEPS: i64 = 200;

/// The sums of the records of one resource that name the same queue.
struct RecordSums {
    queue: QueueName,
    organization: OrganizationId,
    named_queue: Option<String>,
    resource: ResourceName,
    /// What these records add to the average.
    added: f64,
    /// The amount in those that are still open.
    held: f64,
}

impl Store {
    /// Brings the stored sample up to the present. It stores nothing if the term is over.
    pub async fn sample_usage(&self, term: LeaderTerm, policy: &UsagePolicy) -> Result<()> {
        let mut db = self.pool.acquire().await?;
        let last = load(&mut db).await?;
        let now = sqlx::query_scalar!(r#"SELECT now() AS "now!""#).fetch_one(&mut *db).await?;
        let (mut sample, since) = policy.begin_sample(last, now);
        let mut held = BTreeMap::<_, ResourceUsage>::new();
        for sums in read_records(&mut db, policy, &sample, since).await? {
            let RecordSums { queue, organization, named_queue, resource, .. } = &sums;
            let Some(key) = policy.local_queue(queue, *organization, named_queue.as_deref()) else {
                continue;
            };
            *sample
                .averages
                .entry(key.clone())
                .or_default()
                .entry(resource.clone())
                .or_default() += sums.added;
            *held.entry(key).or_default().entry(resource.clone()).or_default() += sums.held;
        }
        let rows = sample.averages.iter().map(|(key, averages)| {
            // JSON has no infinity.
            let score = policy.score(key, &sample, &held.remove(key).unwrap_or_default()).min(f64::MAX);
            json!({"queue": key.queue, "organization_id": key.organization, "name": key.name, "averages": averages, "score": score})
        });
        sqlx::query!(
            r#"WITH given AS (
                   SELECT * FROM jsonb_to_recordset($2) AS given (queue text, organization_id text, name text, averages jsonb, score float8)
               ), removed AS (
                   DELETE FROM local_queue_usage WHERE EXISTS (SELECT FROM scheduler WHERE epoch = $1)
                   AND (queue, organization_id, name) NOT IN (SELECT queue, organization_id, name FROM given)
               )
               INSERT INTO local_queue_usage SELECT *, $3, $4 FROM given WHERE EXISTS (SELECT FROM scheduler WHERE epoch = $1)
               ON CONFLICT (queue, organization_id, name) DO UPDATE
               SET averages = excluded.averages, score = excluded.score, half_life_seconds = $3, taken_at = $4"#,
            term.epoch,
            json!(rows.collect_vec()),
            sample.half_life_seconds,
            sample.taken_at,
        )
        .execute(&mut *db)
        .await?;
        Ok(())
    }
}

pub(super) async fn load(db: &mut PgConnection) -> Result<UsageSample> {
    let rows = sqlx::query!(
        r#"SELECT queue AS "queue: QueueName", organization_id AS "organization: OrganizationId", name,
                  averages AS "averages: Json<ResourceUsage>", half_life_seconds, taken_at
           FROM local_queue_usage"#,
    );
    let mut sample = UsageSample::default();
    for row in rows.fetch_all(db).await? {
        (sample.taken_at, sample.half_life_seconds) = (row.taken_at, row.half_life_seconds);
        let key =
            LocalQueueKey { queue: row.queue, organization: row.organization, name: row.name };
        sample.averages.insert(key, row.averages.0);
    }
    Ok(sample)
}

/// Sums what the records add to the sample after `since`. A record from `a` to `b` half-lives ago adds its
/// amount times `2^-b − 2^-a`. Each is read in the step in which it ends, and the open ones in the last.
async fn read_records(
    db: &mut PgConnection,
    policy: &UsagePolicy,
    sample: &UsageSample,
    since: DateTime<Utc>,
) -> Result<Vec<RecordSums>> {
    let queues = policy.local_queues().map(|key| &*key.queue).dedup().collect_vec();
    let period = sample.taken_at - since;
    let steps = period.num_days().clamp(1, MAX_STEPS) as i32;
    let starts = (0..steps).map(|step| Some(since + period / steps * step));
    let mut all = Vec::new();
    for (after, until) in starts.chain([None]).tuple_windows().filter(|_| !policy.is_unused()) {
        let sums = sqlx::query_as!(
            RecordSums,
            r#"SELECT queue AS "queue!: QueueName", organization_id AS "organization: OrganizationId", named_queue,
                      resource AS "resource!: ResourceName",
                      sum(amount * greatest(power(0.5::float8, age_of_end / $4) - power(0.5::float8, age_of_start / $4), 0)) AS "added!",
                      coalesce(sum(amount) FILTER (WHERE ended_at IS NULL), 0) AS "held!"
               FROM usage_records,
                    jsonb_each(requests || coalesce(extra_requests, '{}') || '{"pods": 1}') AS request (resource, per_pod),
                    LATERAL (
                        SELECT per_pod::float8 * pods, date_part('epoch', $3::timestamptz - least(ended_at, $3)),
                               date_part('epoch', $3 - greatest(started_at, $2))
                    ) AS span (amount, age_of_end, age_of_start)
               WHERE queue = ANY($1) AND started_at <= $3::timestamptz AND flavors ? resource
                 AND coalesce(ended_at, 'infinity') > $5 AND coalesce(ended_at, 'infinity') <= coalesce($6::timestamptz, 'infinity')
               GROUP BY queue, organization_id, named_queue, resource"#,
            &queues as &[&str],
            since,
            sample.taken_at,
            sample.half_life_seconds,
            after,
            until,
        );
        all.extend(sums.fetch_all(&mut *db).await?);
    }
    Ok(all)
}

#[cfg(test)]
mod tests {
    use berth_model::admission::queueing::{
        DocumentKey, DocumentKind, DocumentSpec, InstallConfig,
    };
    use serde_json::from_value;

    use super::*;
    use crate::tests::fixtures::TestStore;

    /// The LocalQueues `a` and `b` lead to `q`, and the half-life is a week.
    fn policy(organization: OrganizationId) -> UsagePolicy {
        let scope = json!({"admissionScope": {"admissionMode": "UsageBasedAdmissionFairSharing"}});
        let queue = (
            DocumentKey::new(DocumentKind::ClusterQueue, "q"),
            DocumentSpec::ClusterQueue(from_value(scope).unwrap()),
        );
        let local_queues = ["a", "b"].map(|name| {
            let key = DocumentKey {
                organization: Some(organization),
                ..DocumentKey::new(DocumentKind::LocalQueue, name)
            };
            (key, DocumentSpec::LocalQueue(from_value(json!({"clusterQueue": "q"})).unwrap()))
        });
        UsagePolicy::of(&InstallConfig::from_iter(local_queues.into_iter().chain([queue])))
    }

    #[tokio::test]
    async fn a_sample_is_the_decayed_average_of_the_records_however_often_it_is_taken() {
        let test = TestStore::new().await;
        let (store, organization) = (&test.store, test.admin.organization);
        let (term, policy) =
            (store.try_become_leader().await.unwrap().unwrap(), policy(organization));
        test.execute(format!(
            r#"INSERT INTO usage_records
               SELECT new_id(), new_id(), '{organization}', '', NULL, NULL, 'default', queue, '{{"cpu": "x"}}', 2,
                      '{{"cpu": 4, "memory": 9}}', now() - first * interval '168 hours', now() - last * interval '168 hours', NULL, named
               FROM (VALUES ('q', 'a', 2, 1), ('q', NULL, 3, 2), ('q', 'b', 1, NULL), ('q', 'b', 30, 20), ('other', 'b', 1, 0))
                   AS records (queue, named, first, last)"#
        ))
        .await;
        let sample = async |term, policy| {
            store.sample_usage(term, policy).await.unwrap();
            let sample = load(&mut store.pool.acquire().await.unwrap()).await.unwrap();
            let all = sample.averages.values().flat_map(|used| used.values());
            all.map(|cores| (cores * 100.0).round() / 100.0).collect_vec()
        };
        assert_eq!(sample(term, &policy).await, [3.0, 4.0]);
        assert_eq!(sample(term, &policy).await, [3.0, 4.0]);

        // A week passes, in which only the open record of `b` runs.
        test.execute(
            "UPDATE usage_records SET started_at = started_at - interval '168 hours', ended_at = ended_at - interval '168 hours';
             UPDATE local_queue_usage SET taken_at = taken_at - interval '168 hours'",
        )
        .await;
        assert_eq!(sample(term, &policy).await, [1.5, 6.0]);

        let (unused, ended) = (UsagePolicy::default(), LeaderTerm { epoch: term.epoch - 1 });
        assert_eq!(sample(ended, &unused).await, [1.5, 6.0]);
        assert_eq!(sample(term, &unused).await, [0.0; 0]);
    }
}
