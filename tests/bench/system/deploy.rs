//! One source file of a Python service changes, and `berth deploy` ships it.

use std::time::{Duration, Instant};

use crate::harness::*;

const CHANGES: usize = 5;
const TARGET_SECONDS: f64 = 15.0;
const POLL: Duration = Duration::from_millis(50);

/// Gives the median seconds from the command to the first new answer on the smaller base, and the target.
pub async fn run() -> (f64, f64) {
    let smaller = median_seconds(
        "Debian with Python and Node.js",
        &required_env("BERTH_TEST_LANGUAGES_IMAGE"),
    )
    .await;
    median_seconds("Python with PyTorch", &required_env("BERTH_TEST_PYTHON_IMAGE")).await;
    (smaller, TARGET_SECONDS)
}

async fn median_seconds(name: &str, base: &str) -> f64 {
    let (builder, class) = (BuildInstall::new().await, offer_cache_volume().await);
    let resources =
        json!({"cpu": 0.1, "cpuLimit": 2, "memory": "256Mi", "memoryLimit": "4Gi"}).to_string();
    let settings =
        [("BERTH_BUILDER_CACHE_STORAGE_CLASS", &*class), ("BERTH_BUILDER_RESOURCES", &resources)];
    let (_worker, team) = (builder.worker(&settings).await, builder.install.tenant("team").await);
    let bundle =
        json!({"name": "Half", "cpu_count": 0.5, "memory_mb": 256, "use_cases": ["workload"]});
    builder.install.admin.put("admin/bundles/half", &bundle).await.is(200);
    let shell = team.client.terminal();
    shell.save(
        "app/Dockerfile",
        format!(
            "FROM {base}\nRUN du -xsm / >/size\nCOPY . /app\nWORKDIR /app\nRUN python3 -m compileall -q . && cp /size .\n\
             CMD [\"python3\", \"main.py\"]\n"
        ),
    );
    let deploy = async |version: usize| {
        shell.save(
            "app/main.py",
            include_str!("deploy.py").replace("VERSION", &format!("version {version}")),
        );
        shell.json("berth deploy app --bundle half --wait").await["id"].text().to_owned()
    };

    let start = Instant::now();
    let id = deploy(0).await;
    let first = start.elapsed();
    let workload = Workload { client: team.client.clone(), path: format!("workloads/{id}"), id };
    let mut seconds = Vec::new();
    for version in 1..=CHANGES {
        let start = Instant::now();
        let answered = async {
            while !workload.invoke("").await.served().contains(&format!("version {version}")) {
                tokio::time::sleep(POLL).await;
            }
            start.elapsed().as_secs_f64()
        };
        seconds.push(tokio::join!(deploy(version), answered).1);
        until(async || team.objects("pods", &workload).await.len(), |pods| *pods == 1).await;
    }
    let size = workload.invoke("").await.served().split('\t').next().unwrap().to_owned();
    println!(
        "{name}, {size} MB: the first deploy took {first:.1?}, and the changes {seconds:.1?} s."
    );
    seconds.sort_by(f64::total_cmp);
    seconds[CHANGES / 2]
}
