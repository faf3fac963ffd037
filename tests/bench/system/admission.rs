//! The load of Kueue's own scalability test, through the REST API and the event stream.

use std::{cell::RefCell, collections::HashMap, time::Duration};

use futures::{StreamExt, future::join_all, stream::FuturesUnordered};
use reqwest::{Method, RequestBuilder};
use tokio::{
    sync::watch,
    time::{Instant, sleep, sleep_until, timeout},
};

use crate::{
    harness::*,
    load::Latencies,
    setup::{Team, WITHOUT_NODES, teams},
};

const COHORTS: usize = 5;
const QUEUES_PER_COHORT: usize = 6;
const NOMINAL_CPU: u32 = 20;
const NODES: u32 = 640;
const RACKS: u32 = 10;
const MAX_RETRIES: usize = 60;

const PEAK_OF_COHORTS: &str = "
    SELECT max(held)::integer FROM (
        SELECT sum(sign * (requests ->> 'cpu')::numeric) OVER (PARTITION BY spec -> 'cohortName' ORDER BY at) AS held
        FROM usage_records JOIN documents ON kind = 'ClusterQueue' AND name = queue,
             LATERAL (VALUES (started_at, 1), (ended_at, -1)) AS change (at, sign)
    ) AS timeline";

/// A preemption was of no use if its victim was admitted again at once, and an admission if it was preempted at once.
const PREEMPTIONS: &str = "
    SELECT coalesce(string_agg(line, E'\\n' ORDER BY line), '') FROM (
        SELECT format('%s of the %s class: %s preemptions, %s within 20 ms of the admission, %s undone within 20 ms; %s s of work lost',
                      reason, scheduling ->> 'priorityClass', count(*), count(*) FILTER (WHERE ran < '20 ms'),
                      count(*) FILTER (WHERE waited < '20 ms'), round(extract(epoch FROM sum(ran)))) AS line
        FROM (
            SELECT workload_id, type, substring(details ->> 'message', 'In[A-Z][A-Za-z]+') AS reason,
                   created_at - lag(created_at) OVER own AS ran, lead(created_at) OVER own - created_at AS waited
            FROM events WHERE type IN ('admitted', 'preempted') WINDOW own AS (PARTITION BY workload_id ORDER BY position)
        ) AS steps JOIN workloads ON id = workload_id
        WHERE type = 'preempted' GROUP BY reason, scheduling ->> 'priorityClass'
    ) AS lines";

struct Class {
    name: &'static str,
    count: u32,
    cpu: u32,
    priority: i32,
    interval: Duration,
    runtime: Duration,
}

const fn class(
    name: &'static str,
    count: u32,
    cpu: u32,
    priority: i32,
    interval: u64,
    runtime: u64,
) -> Class {
    Class {
        name,
        count,
        cpu,
        priority,
        interval: Duration::from_millis(interval),
        runtime: Duration::from_millis(runtime),
    }
}

const CLASSES: [Class; 3] = [
    class("small", 350, 1, 50, 100, 200),
    class("medium", 100, 5, 100, 500, 500),
    class("large", 50, 20, 200, 1_200, 1_000),
];

#[derive(Clone, Copy, PartialEq)]
enum Nodes {
    Unchecked,
    InRacks,
}

struct Driver {
    /// The workloads take turns with these.
    topology_requests: Vec<Value>,
    http: reqwest::Client,
    /// Whether each workload is admitted. Its first event may come before the answer to its create.
    admitted: RefCell<HashMap<String, watch::Sender<bool>>>,
}

/// Gives the seconds until all are done with jobs on, and the least that the quota allows.
pub async fn run() -> (f64, f64) {
    // Kueue's test frees a workload's quota the moment that it ends, with no objects to remove first.
    let alone =
        run_load(&[WITHOUT_NODES, &[("BERTH_JOBS_ENABLED", "false")]].concat(), Nodes::Unchecked)
            .await;
    println!("With jobs off, the load took {alone:.1} s. With jobs on:");
    let work: Duration = CLASSES.iter().map(|class| class.runtime * class.count * class.cpu).sum();
    (run_load(WITHOUT_NODES, Nodes::Unchecked).await, (work / NOMINAL_CPU).as_secs_f64())
}

/// Gives the seconds that the load takes with every pod placed by topology, and without nodes.
pub async fn run_on_racks() -> (f64, f64) {
    let without = run_load(WITHOUT_NODES, Nodes::Unchecked).await;
    println!("Without nodes, the load took {without:.1} s. On {NODES} nodes:");
    let node = |number: u32| {
        let (name, room) =
            (format!("node-{number}"), json!({"cpu": "32", "memory": "64Gi", "pods": "110"}));
        json!({
            "apiVersion": "v1", "kind": "Node",
            "metadata": {"name": name, "labels": {"pool": "all", RACK: (number % RACKS).to_string(), HOSTNAME: name}},
            "status": {"capacity": room, "allocatable": room, "conditions": [{"type": "Ready", "status": "True"}]},
        })
    };
    kubectl_create(&Vec::from_iter((0..NODES).map(node))).await;
    // No controller runs that would do this.
    kubectl(&["taint", "nodes", "--all", "node.kubernetes.io/not-ready-"]).await;
    (run_load(&[], Nodes::InRacks).await, without)
}

async fn run_load(worker_settings: Environment<'_>, nodes: Nodes) -> f64 {
    let install = Install::new().await;
    let teams = teams(&install, COHORTS * QUEUES_PER_COHORT).await;
    install.apply(&documents(&teams, nodes)).await;
    let _worker = install.worker_with(worker_settings).await;
    let streams = join_all(
        teams
            .iter()
            .map(|team| Events::open(team.tenant.client.request(Method::GET, "events/stream"))),
    )
    .await;

    // Below the server's five seconds, so that no call meets a connection that is closing.
    let http = reqwest::Client::builder()
        .no_proxy()
        .pool_idle_timeout(Duration::from_secs(2))
        .build()
        .unwrap();
    let topology_requests = match nodes {
        Nodes::Unchecked => vec![Value::Null],
        Nodes::InRacks => vec![
            json!({"required": RACK}),
            json!({"preferred": RACK}),
            json!({"unconstrained": true}),
        ],
    };
    let (driver, start) =
        (Driver { topology_requests, http, admitted: RefCell::default() }, Instant::now());
    let mut following: FuturesUnordered<_> =
        streams.into_iter().map(|events| driver.follow_events(events)).collect();
    let waits = tokio::select! {
        waits = join_all(CLASSES.iter().map(|class| driver.run_class(&teams, class, start))) => waits,
        _ = following.next() => unreachable!(),
    };
    let took = start.elapsed().as_secs_f64();

    for (class, waits) in CLASSES.iter().zip(waits) {
        println!("The {} class's wait for its last admission: {waits}", class.name);
    }
    println!("{} preemptions", install.database.count("events WHERE type = 'preempted'").await);
    println!("{}", install.database.scalar(PREEMPTIONS).await);
    let peak: u32 = install.database.scalar(PEAK_OF_COHORTS).await.parse().unwrap();
    assert!(peak <= NOMINAL_CPU * QUEUES_PER_COHORT as u32, "a cohort held {peak} CPU");
    took
}

fn documents(teams: &[Team], nodes: Nodes) -> Vec<Value> {
    let flavor = match nodes {
        Nodes::Unchecked => json!({"autoscaled": true}),
        Nodes::InRacks => json!({"nodeLabels": {"pool": "all"}, "topologyName": "racks"}),
    };
    let levels = json!({"levels": [{"nodeLabel": RACK}, {"nodeLabel": HOSTNAME}]});
    let mut all =
        vec![document("Topology", "racks", levels), document("ResourceFlavor", "any", flavor)];
    for Class { name, cpu, priority, .. } in CLASSES {
        let bundle =
            json!({"name": name, "cpu_count": cpu, "memory_mb": 64, "use_cases": ["workload"]});
        all.extend([
            document("Bundle", name, bundle).with("/apiVersion", json!("berth/v1")),
            priority_class(name, priority),
        ]);
    }
    for (number, team) in teams.iter().enumerate() {
        let quotas = json!([{"name": "cpu", "nominalQuota": NOMINAL_CPU, "borrowingLimit": 100}, {"name": "memory", "nominalQuota": "1Ti"}]);
        let spec = json!({
            "cohortName": format!("cohort-{}", number / QUEUES_PER_COHORT),
            "resourceGroups": [{"coveredResources": ["cpu", "memory"], "flavors": [{"name": "any", "resources": quotas}]}],
            "preemption": {"withinClusterQueue": "LowerPriority", "reclaimWithinCohort": "Any"},
        });
        let name = format!("queue-{number}");
        all.extend([document("ClusterQueue", &name, spec), grant(&team.tenant, "default", &name)]);
    }
    all
}

/// Workloads arrive on a schedule, so a slow machine falls behind until Berth sheds calls. Clients then try again.
async fn send_until_taken(request: RequestBuilder) -> Answer {
    for _ in 0..MAX_RETRIES {
        let answer = send(request.try_clone().unwrap()).await;
        let Some(seconds) = answer.headers.get("retry-after") else { return answer };
        sleep(Duration::from_secs(seconds.to_str().unwrap().parse().unwrap())).await;
    }
    send(request).await
}

impl Driver {
    fn state_of(&self, workload: &str) -> watch::Sender<bool> {
        self.admitted.borrow_mut().entry(workload.into()).or_default().clone()
    }

    async fn follow_events(&self, mut events: Events) {
        loop {
            let event = events.next().await;
            if let kind @ ("Proton Admitted" | "Proton Preempted") = event["eventType"].text() {
                self.state_of(event["workloadId"].text()).send_replace(kind == "Proton Admitted");
            }
        }
    }

    async fn run_class(&self, teams: &[Team], class: &Class, start: Instant) -> Latencies {
        let dues = (0..class.count).map(|number| start + class.interval * number);
        let all = dues.zip(self.topology_requests.iter().cycle()).flat_map(|(due, topology)| {
            teams.iter().map(move |team| self.run_one(team, class, topology, due))
        });
        Latencies::new(all.collect::<FuturesUnordered<_>>().collect().await)
    }

    /// Gives the time from when it was due to the admission under which it ran to its end.
    async fn run_one(
        &self,
        team: &Team,
        class: &Class,
        topology: &Value,
        due: Instant,
    ) -> Duration {
        sleep_until(due).await;
        let client = &team.tenant.client;
        let post = |path: &str| self.http.post(client.url(path)).bearer_auth(&client.key);
        let body = team.body.clone().with(&format!("{GROUP}/resourceBundles"), json!([class.name]));
        let body =
            body.with("/scheduling", json!({"priorityClass": class.name, "topology": topology}));
        let id = send_until_taken(post("workloads").json(&body)).await.is(201)["id"].take();
        let mut state = self.state_of(id.text()).subscribe();
        loop {
            state.wait_for(|is_admitted| *is_admitted).await.unwrap();
            let wait = due.elapsed();
            if timeout(class.runtime, state.changed()).await.is_err() {
                send_until_taken(post(&format!("workloads/{}/stop", id.text()))).await.is(202);
                return wait;
            }
        }
    }
}
