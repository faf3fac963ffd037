//! A database that the last release filled, and the answers that the release gave from it.

use std::{collections::BTreeMap, fs, path::Path};

use chrono::{DateTime, NaiveDateTime, TimeDelta, Utc};
use reqwest::Method;
use serde::{Deserialize, Serialize};

use crate::harness::*;

/// How long before a restore the snapshot seems to have been taken. Leases have ended by then, and no timeout has.
const AGE: TimeDelta = TimeDelta::minutes(2);

pub struct Snapshot {
    pub about: About,
    pub sql: String,
    pub answers: Vec<Recorded>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct About {
    pub taken_at: DateTime<Utc>,
    /// API keys, by the name of their holder.
    pub keys: BTreeMap<String, String>,
    /// The ids of the install and its organizations, which name and label objects in the cluster.
    pub cluster_wide_ids: Vec<String>,
}

/// A GET, and its answer.
#[derive(Deserialize, Serialize)]
pub struct Recorded {
    pub caller: String,
    pub path: String,
    pub answer: Value,
}

impl Snapshot {
    pub fn read(directory: &Path) -> Self {
        let read = |name| fs::read_to_string(directory.join(name)).unwrap();
        Self::parse([read("about.json"), read("database.sql"), read("answers.jsonl")])
    }

    pub fn write(&self, directory: &Path) {
        fs::create_dir_all(directory).unwrap();
        for (name, text) in ["about.json", "database.sql", "answers.jsonl"].iter().zip(self.texts())
        {
            fs::write(directory.join(name), text).unwrap();
        }
    }

    fn parse([about, sql, answers]: [String; 3]) -> Self {
        let answers = answers.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        Self { about: serde_json::from_str(&about).unwrap(), sql, answers }
    }

    fn texts(&self) -> [String; 3] {
        let answers = self.answers.iter().map(|each| serde_json::to_string(each).unwrap() + "\n");
        [
            serde_json::to_string_pretty(&self.about).unwrap() + "\n",
            self.sql.clone(),
            answers.collect(),
        ]
    }

    /// Loads a new database, and returns the snapshot as it is there. Its times are moved up to the present, so that
    /// nothing in it ever expires. Its cluster-wide ids are new, so that copies can share a cluster.
    pub async fn restore(&self) -> (Self, Database) {
        // Statistics are kept by the minute.
        let shift = TimeDelta::minutes(
            (Utc::now() - AGE - self.about.taken_at).num_seconds().div_euclid(60),
        );
        let suffix = format!("{:08x}", rand::random::<u32>());
        let renew = |text: String, id: &String| text.replace(id, &format!("{}{suffix}", &id[..16]));
        let rewrite = |text: String| {
            self.about.cluster_wide_ids.iter().fold(shift_times(&text, shift), renew)
        };
        let restored = Self::parse(self.texts().map(rewrite));
        let database = Database::create().await;
        database.execute(&restored.sql).await;
        (restored, database)
    }

    pub fn client(&self, caller: &str, api: &Process) -> Client {
        Client { origin: api.origin.clone(), key: self.about.keys[caller].clone() }
    }

    /// What `api` has changed or left out of the recorded answers.
    pub async fn differences_in(&self, api: &Process) -> Vec<String> {
        let mut found = Vec::new();
        for Recorded { caller, path, answer } in &self.answers {
            let now = answer_to(&self.client(caller, api), path).await;
            let [then, now] =
                [answer.clone(), now].map(|each| by_column(path, without_advice(path, each)));
            found.extend(differences(&format!("{path} as {caller}: "), &then, &now));
        }
        found
    }
}

/// A diagnosis's sentences are composed on each request, and a release may reword them. Only whether
/// they are present is compared. The stored text that they quote is compared in `statusDetails`.
fn without_advice(path: &str, mut answer: Value) -> Value {
    if path.ends_with("/diagnosis") && answer["status"] == 200 {
        for field in ["summary", "remedy"] {
            answer["body"][field] = json!(answer["body"][field].is_string());
        }
    }
    answer
}

/// Makes each line of a CSV an object of its numbered cells, so that it may gain columns only at its end.
fn by_column(path: &str, mut answer: Value) -> Value {
    if let Some(csv) = answer["body"].as_str().filter(|_| path.contains("format=csv")) {
        let cells = |line: &str| json!(BTreeMap::from_iter(line.split(',').enumerate()));
        answer["body"] = csv.lines().map(cells).collect();
    }
    answer
}

pub async fn answer_to(client: &Client, path: &str) -> Value {
    // Links repeat the host, whose port is new each time.
    let answer = send(client.request(Method::GET, path).header("host", "berth.example")).await;
    let body = serde_json::from_str(&answer.text).unwrap_or_else(|_| json!(answer.text));
    let mut recorded = json!({"status": answer.status, "body": body});
    if let Some(tag) = answer.headers.get("etag") {
        recorded["etag"] = json!(tag.to_str().unwrap());
    }
    recorded
}

/// An object may gain fields. Every other change is a difference.
pub fn differences(place: &str, old: &Value, new: &Value) -> Vec<String> {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => old
            .iter()
            .flat_map(|(field, old)| match new.get(field) {
                Some(new) => differences(&format!("{place}/{field}"), old, new),
                None => vec![format!("{place}/{field} was {old}, and is gone")],
            })
            .collect(),
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            (old.iter().zip(new).enumerate())
                .flat_map(|(index, (old, new))| differences(&format!("{place}/{index}"), old, new))
                .collect()
        }
        _ if old == new => Vec::new(),
        _ => vec![format!("{place} was {old}, and is {new}")],
    }
}

/// Moves every time in a text, whether Postgres or the API wrote it.
pub fn shift_times(text: &str, shift: TimeDelta) -> String {
    const LENGTH: usize = "2000-01-01T00:00:00".len();
    let mut shifted = text.to_owned();
    for (dash, _) in text.match_indices('-') {
        let Some(span) = dash.checked_sub(4).map(|start| start..start + LENGTH) else { continue };
        let Some(candidate) = text.get(span.clone()) else { continue };
        for format in ["%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S"] {
            if let Ok(time) = NaiveDateTime::parse_from_str(candidate, format) {
                shifted.replace_range(span.clone(), &(time + shift).format(format).to_string());
            }
        }
    }
    shifted
}
