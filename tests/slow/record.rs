//! Has the last release fill a database, and records its answers. `./dev record-release` copies the result to tests/release.

use std::{collections::BTreeMap, path::Path, process::Command};

use chrono::{SecondsFormat, TimeDelta, Utc};

use crate::{
    harness::{
        snapshot::{About, Recorded, Snapshot, answer_to},
        *,
    },
    released::{self, cpu_queue},
};

/// Routes whose answers do not come from the database, or never end.
const NOT_RECORDED: [&str; 2] = ["version", "events/stream"];

/// Who asks, a query for paths, and what is asked below each path. `PERIOD` stands for the hour before the snapshot.
const QUESTIONS: &[(&str, &str, &[&str])] = &[
    (
        "admin",
        "VALUES ('admin')",
        &[
            "/bundles",
            "/bundles/tiny",
            "/clusters",
            "/clusters/default",
            "/config",
            "/config/ClusterQueue/batch",
            "/organizations",
        ],
    ),
    ("admin", "SELECT 'admin/organizations/' || id FROM organizations", &["", "/users"]),
    ("admin", "SELECT 'admin/users/' || id FROM users", &["", "/apiKeys"]),
    (
        "admin",
        "SELECT format('admin/users/%s/apiKeys/%s', user_id, id) FROM api_keys WHERE workload_id IS NULL",
        &[""],
    ),
    ("admin", "VALUES ('')", &["auditTrail?limit=100", "usage?PERIOD"]),
    (
        "boss",
        "VALUES ('')",
        &[
            "account/apiKeys",
            "account/info",
            "artifactRepositories?limit=100",
            "artifacts?limit=100",
            "auditTrail",
            "credentials",
            "executionEnvironments",
            "mlops/compute/bundles",
            "mlops/compute/bundles/tiny",
            "presets",
            "presets/small",
            "queues",
            "queues/default",
            "queues/batch",
            "usage?PERIOD&groupBy=user&groupBy=queue",
            "usage?PERIOD&format=csv",
            "workloads?limit=100",
            "workloads/stats",
        ],
    ),
    (
        "boss",
        "SELECT 'artifactRepositories/' || id FROM artifact_repositories",
        &["", "/sharedRoles"],
    ),
    ("boss", "SELECT 'artifacts/' || id FROM artifacts", &["", "/builds", "/sharedRoles"]),
    (
        "boss",
        "SELECT format('artifacts/%s/builds/%s', artifact_id, id) FROM builds",
        &["", "/logs"],
    ),
    ("boss", "SELECT DISTINCT format('otel/artifact/%s/logs', artifact_id) FROM builds", &[""]),
    ("boss", "SELECT 'credentials/' || id FROM credentials", &[""]),
    ("boss", "SELECT 'executionEnvironments/' || id FROM environments", &[""]),
    ("boss", "SELECT 'files/' || id FROM catalogs", &["/allFiles", "/versions"]),
    (
        "boss",
        "SELECT format('files/%s/versions/%s', catalog_id, id) FROM source_trees",
        &["/allFiles", "/file?fileName=Dockerfile"],
    ),
    ("boss", "SELECT 'status/' || id FROM source_trees", &[""]),
    ("boss", "SELECT 'keyValues/' || id FROM tags", &[""]),
    ("boss", "SELECT 'keyValues?entityType=workload&entityId=' || entity_id FROM tags", &[""]),
    ("boss", "SELECT 'otel/workload/' || id FROM workloads", &["/logs"]),
    (
        "boss",
        "SELECT 'otel/workload/' || id FROM workloads WHERE name = 'running'",
        &["/metrics/autocollectedValues", "/traces"],
    ),
    (
        "boss",
        "SELECT 'workloads/' || id FROM workloads",
        &[
            "",
            "/diagnosis",
            "/events?limit=100",
            "/history",
            "/protons",
            "/related",
            "/replacement",
            "/settings",
            "/sharedRoles",
            "/stats?PERIOD",
            "/stats/totalRequests?PERIOD&resolution=PT1M",
        ],
    ),
    (
        "boss",
        "SELECT format('workloads/%s/protons/%s', workload_id, id) FROM protons",
        &["", "/statusDetails"],
    ),
    ("ann", "VALUES ('')", &["account/info", "auditTrail", "workloads?limit=100"]),
    ("workload", "SELECT 'workloads/' || id FROM workloads WHERE name = 'running'", &[""]),
];

#[tokio::test]
async fn a_database_that_the_release_fills_today_gives_the_same_answers_after_an_upgrade() {
    let builds = build_prefix();
    let environment = [("BERTH_BUILD_REGISTRY", builds.as_str())];
    let (mut snapshot, database) =
        fill(released::install(&environment).await).await.restore().await;
    let api = released::start(&database, "serve", &environment).await;
    snapshot.answers = ask(&snapshot, &database, &api).await;
    assert_every_route_is_asked(&snapshot, &api).await;
    snapshot.write(&Path::new(env!("CARGO_TARGET_TMPDIR")).join("release"));

    let written = Snapshot::read(&Path::new(env!("CARGO_TARGET_TMPDIR")).join("release"));
    let (snapshot, database) = written.restore().await;
    let api = Process::start_berth(&mut database.command("serve", &environment)).await;
    let differences = snapshot.differences_in(&api).await;
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

/// The sample's own tag changes with its source, and the snapshot has to outlive that.
fn named(name: &str, body: Value) -> Value {
    let image = format!("{}/testbed/sample:latest", open_registry());
    body.with("/name", json!(name)).with(&format!("{PRIMARY}/imageUri"), json!(image))
}

fn job(name: &str, script: &str) -> Value {
    named(name, as_job(running_script(script)))
}

async fn configure(install: &Install, team: &Tenant) {
    let preset = document(
        "Preset",
        "small",
        json!({"description": "One small replica", "runtime": sample()["runtime"]}),
    );
    install
        .apply(&[
            document("ResourceFlavor", "any", json!({})),
            cpu_queue("services", "1"),
            cpu_queue("batch", "50m"),
            grant(team, "default", "services"),
            grant(team, "batch", "batch"),
            priority_class("urgent", 1000),
            preset.with("/apiVersion", json!("berth/v1")),
            team.manifest("ResourceQuota", "budget", json!({"hard": {"pods": 20}})),
        ])
        .await;
    let environment = json!({"name": "Shell", "programmingLanguage": "sh", "imageUri": busybox()});
    install.admin.post("admin/executionEnvironments", &environment).await.is(201);
}

async fn building_worker(database: &Database, namespace: &str) -> Process {
    let resources = json!({"cpu": "20m", "cpuLimit": 1, "memory": "64Mi", "memoryLimit": "512Mi"});
    let environment = [
        ("BERTH_BUILD_REGISTRY", &*build_prefix()),
        ("BERTH_BUILD_REGISTRY_INSECURE", "true"),
        ("BERTH_BUILD_PUSH_LOGIN", &format!("pusher:{PUSH_PASSWORD}")),
        ("BERTH_BUILD_PULL_LOGIN", &format!("tester:{PULL_PASSWORD}")),
        ("BERTH_BUILDER_IMAGE", &required_env("BERTH_TEST_RELEASED_BUILDER")),
        ("BERTH_BUILDER_NAMESPACE", namespace),
        ("BERTH_BUILDER_RESOURCES", &resources.to_string()),
    ];
    released::worker(database, &environment).await
}

/// Leaves a workload in each state, named after it. The snapshot has no answers yet.
async fn fill(install: Install) -> Snapshot {
    let builder = BuildInstall { install, namespace: fresh_name("berth-builds") };
    let (install, database) = (&builder.install, &builder.install.database);
    let worker = building_worker(database, &builder.namespace).await;
    let team = install.tenant("team").await;
    let (boss, ann) = (&team.client, install.member(&team, "ann").await.client);
    configure(install, &team).await;

    let dockerfile = |word| format!("FROM {}\nRUN echo {word} | tee /www/index.html\n", busybox());
    let build = boss.draft_with(&dockerfile("first")).await.build().await;

    let credential = json!({"name": "db", "credentialType": "basic", "user": "app", "password": "stored by the release"});
    let credential = boss.post("credentials", &credential).await.is(201)["credentialId"].take();
    let secrets = json!([
        {"source": "dr-credential", "name": "PASSWORD", "drCredentialId": credential, "key": "password"}, {"source": "api-key"},
    ]);
    let locked =
        sample_with(json!({"environmentVars": secrets})).with("/artifact/status", json!("locked"));
    let in_batch = |body: Value| body.with("/scheduling", json!({"queue": "batch"}));
    let training = job("training", "until test -e /tmp/done; do sleep 0.2; done")
        .with("/runtime/job", json!({"maxRetries": 1}));
    let running = boss.create(&named("running", locked)).await;
    let stopped = ann.create(&named("stopped", sample())).await;
    let at_zero = boss.create(&named("at-zero", scaled_to_zero_after(5))).await;
    let replacing = boss.create(&named("replacing", sample())).await;
    let succeeded = ann.create(&job("succeeded", "echo trained; sleep 2")).await;
    let failed = boss.create(&job("failed", "echo loss is NaN; sleep 2; exit 7")).await;
    boss.run(&in_batch(training)).await;
    boss.create(&in_batch(job("waiting", "true")))
        .await
        .until_waiting_for("InsufficientQuota")
        .await;

    running.until("running").await;
    for (path, status) in [("", 200), ("", 200), ("status/404", 404), ("status/500", 500)] {
        assert_eq!(running.invoke(path).await.status, status);
    }
    let tag = json!({"entityType": "workload", "entityId": running.id, "name": "équipe", "value": "it's \"ours\""});
    boss.post("keyValues", &tag).await.is(201);
    let roles = json!({"operation": "updateRoles", "roles": [{"username": "ann", "role": "READ_WRITE", "shareRecipientType": "user"}]});
    assert!(boss.patch(&running.sub("sharedRoles"), &roles).await.status < 300);
    let workload_key = team.shell(&running, "printf %s $DATAROBOT_API_TOKEN").await;

    stopped.until("running").await;
    let restart = stopped.settings(&sample()["runtime"]).await.is(202);
    assert_eq!(stopped.outcome_of(&restart).await["status"], "completed");
    stopped.stop().await.is(202);
    stopped.until("stopped").await;
    succeeded.until("succeeded").await;
    failed.until("failed").await;
    at_zero.until_scaled_to_zero().await;
    build.ends("COMPLETED").await;
    builder.until_empty().await;

    replacing.until("running").await;
    let slow = sample_with(json!({"environmentVars": variables(&[("START_DELAY_SECONDS", "10")])}));
    let candidate = boss.post("artifacts", &named("", slow)["artifact"]).await.is(201)["id"].take();
    boss.post(
        &replacing.sub("replacement"),
        &json!({"artifactId": candidate, "strategy": "rolling"}),
    )
    .await
    .is(202);
    until(async || team.objects("pods", &replacing).await, |pods| pods.len() == 2).await;
    drop(worker);
    assert_eq!(replacing.read().await["replacement"]["status"], "initializing");

    // No worker has seen these two.
    install.fake_live_worker().await;
    boss.draft_with(&dockerfile("second")).await.build().await;
    boss.create(&job("submitted", "true")).await;
    database.execute("UPDATE scheduler SET lease_ends_at = now()").await;

    let keys = [
        ("admin", &install.admin.key),
        ("boss", &boss.key),
        ("ann", &ann.key),
        ("workload", &workload_key),
    ];
    let about = About {
        keys: BTreeMap::from(keys.map(|(holder, key)| (holder.into(), key.clone()))),
        cluster_wide_ids: column(
            database,
            "SELECT id FROM install UNION SELECT id FROM organizations",
        )
        .await,
        taken_at: Utc::now(),
    };
    Snapshot { about, sql: dump(database), answers: Vec::new() }
}

/// Plain SQL, without the commands that only psql understands.
fn dump(database: &Database) -> String {
    let mut pg_dump = Command::new(required_env("BERTH_TEST_PG_DUMP"));
    pg_dump.args(["--inserts", "--no-owner", "--no-privileges", &database.url]).env("PGTZ", "UTC");
    let is_sql =
        |line: &&str| !["\\restrict ", "\\unrestrict "].iter().any(|start| line.starts_with(start));
    output_of(&mut pg_dump).lines().filter(is_sql).flat_map(|line| [line, "\n"]).collect()
}

async fn column(database: &Database, query: &str) -> Vec<String> {
    let all = format!("SELECT json_agg(value ORDER BY value) FROM ({query}) AS found (value)");
    serde_json::from_str(&database.scalar(&all).await).unwrap()
}

async fn ask(snapshot: &Snapshot, database: &Database, api: &Process) -> Vec<Recorded> {
    let end = snapshot.about.taken_at;
    let [start, end] = [end - TimeDelta::hours(1), end]
        .map(|time| time.to_rfc3339_opts(SecondsFormat::Secs, true));
    let period = format!("startTime={start}&endTime={end}");
    let mut answers = Vec::new();
    for (caller, query, suffixes) in QUESTIONS {
        for prefix in column(database, query).await {
            for suffix in *suffixes {
                let path = format!("{prefix}{}", suffix.replace("PERIOD", &period));
                let answer = answer_to(&snapshot.client(caller, api), &path).await;
                answers.push(Recorded { caller: (*caller).into(), path, answer });
            }
        }
    }
    answers
}

/// Each GET of the release's own OpenAPI document must have answered 200 at least once.
async fn assert_every_route_is_asked(snapshot: &Snapshot, api: &Process) {
    let document = snapshot.client("admin", api).get("openapi.json").await.is(200);
    let is_asked = |route: &str| {
        snapshot.answers.iter().filter(|each| each.answer["status"] == 200).any(|each| {
            let path = each.path.split('?').next().unwrap();
            path.split('/').count() == route.split('/').count()
                && path
                    .split('/')
                    .zip(route.split('/'))
                    .all(|(part, pattern)| part == pattern || pattern.starts_with('{'))
        })
    };
    let missing: Vec<_> = (document["paths"].as_object().unwrap().iter())
        .filter(|(_, methods)| methods.get("get").is_some())
        .filter_map(|(route, _)| route.strip_prefix("/api/v2/"))
        .filter(|route| !NOT_RECORDED.contains(route) && !is_asked(route))
        .collect();
    assert!(missing.is_empty(), "{missing:?}");
}
