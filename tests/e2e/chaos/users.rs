//! Users who change their own workloads at random, and remember what Berth acknowledged.

use std::time::Duration;

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use reqwest::Method;

use super::{Stage, Team};
use crate::harness::*;

const MOST_WORKLOADS: usize = 4;

pub struct User<'a> {
    stage: &'a Stage,
    pub team: &'a Team,
    random: StdRng,
    pub kept: Vec<Promise>,
    pub deleted: Vec<String>,
}

/// What must be so of one workload.
pub struct Promise {
    pub id: String,
    pub description: String,
    pub is_wanted: bool,
    pub replacements: Vec<Value>,
}

impl<'a> User<'a> {
    pub fn new(stage: &'a Stage, team: &'a Team, seed: u64) -> Self {
        Self {
            stage,
            team,
            random: StdRng::seed_from_u64(seed),
            kept: Vec::new(),
            deleted: Vec::new(),
        }
    }

    pub async fn work(&mut self) {
        while !self.stage.is_over.get() {
            let choice = self.random.random_range(0..MOST_WORKLOADS);
            match choice < self.kept.len() {
                true => self.change(choice).await,
                false => self.create().await,
            }
            tokio::time::sleep(Duration::from_millis(self.random.random_range(0..1_500))).await;
        }
    }

    async fn create(&mut self) {
        let (stage, client, name) = (self.stage, &self.team.tenant.client, fresh_name("work"));
        let importance = ["low", "moderate", "high"].choose(&mut self.random);
        let runtime = on_gpus(self.random.random_range(1..=2))["runtime"].take();
        let body = json!({"name": name, "artifactId": self.team.artifacts[0], "runtime": runtime, "importance": importance});
        let post = |client: &Client| client.request(Method::POST, "workloads").json(&body);
        let answer = match self.random.random() {
            true => Some(
                stage.insist(client, |client| post(client).header("idempotency-key", &name)).await,
            ),
            false => stage.call(client, post).await,
        };
        let made = match answer {
            Some(answer) if answer.status == 403 => return stage.count("refused at the limit"),
            Some(answer) if answer.status < 500 => answer.is(201),
            _ => stage.get(client, &format!("workloads?search={name}")).await.is(200)["data"][0]
                .clone(),
        };
        if let Some(id) = made["id"].as_str() {
            stage.count("create");
            self.kept.push(Promise {
                id: id.into(),
                description: String::new(),
                is_wanted: true,
                replacements: Vec::new(),
            });
        }
    }

    async fn change(&mut self, choice: usize) {
        let (stage, client, promise) =
            (self.stage, &self.team.tenant.client, &mut self.kept[choice]);
        let path = format!("workloads/{}", promise.id);
        let insist = async |method: Method, below: &str, body: Value| {
            stage
                .insist(client, |client| {
                    client.request(method.clone(), &format!("{path}/{below}")).json(&body)
                })
                .await
        };
        match (self.random.random_range(0..10), promise.is_wanted) {
            (0, _) => {
                let answer = insist(Method::DELETE, "", Value::Null).await;
                assert!(matches!(answer.status, 204 | 404), "{answer:?}");
                self.deleted.push(self.kept.remove(choice).id);
                stage.count("delete");
            }
            (1..=4, _) => {
                promise.description = fresh_name("note");
                insist(Method::PATCH, "", json!({"description": promise.description}))
                    .await
                    .is(200);
                stage.count("update");
            }
            (5 | 6, true) => {
                assert!(insist(Method::POST, "stop", Value::Null).await.status < 300);
                promise.is_wanted = false;
                stage.count("stop");
            }
            (_, false) => {
                // A try whose answer was lost may have started it.
                promise.is_wanted = insist(Method::POST, "start", Value::Null).await.status < 300
                    || !matches!(
                        stage.get(client, &path).await.is(200)["status"].text(),
                        "stopping" | "stopped"
                    );
                stage.count(if promise.is_wanted { "start" } else { "start refused" });
            }
            (_, true) => {
                let runtime = on_gpus(self.random.random_range(1..=2))["runtime"].take();
                let answer = if self.random.random() {
                    insist(Method::PATCH, "settings", json!({"runtime": runtime})).await
                } else {
                    let (artifact, strategy) = (
                        self.team.artifacts.choose(&mut self.random),
                        ["rolling", "recreate"].choose(&mut self.random),
                    );
                    insist(
                        Method::POST,
                        "replacement",
                        json!({"artifactId": artifact, "strategy": strategy}),
                    )
                    .await
                };
                if answer.status == 202 {
                    promise.replacements.push(answer.is(202)["id"].take());
                    stage.count("replace");
                }
            }
        }
    }
}
