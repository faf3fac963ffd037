//! A request to a workload that is scaled to zero, beside the same pod's start under plain Kubernetes.

use std::time::{Duration, Instant};

use reqwest::Method;

use crate::harness::*;

const ROUNDS: usize = 20;

/// A copy of Berth's Deployment that Berth knows nothing of.
struct Plain {
    proxy: Process,
    namespace: String,
}

/// Gives the two means, in seconds. The rounds take turns, so that both meet the same machine.
pub async fn run() -> (f64, f64) {
    let install = Install::new().await;
    let (_worker, team) = (install.worker().await, install.tenant("team").await);
    let workload = team.client.run(&asleep_after(1)).await;
    let plain = Plain::beside(&team, &workload).await;

    let (mut berth, mut baseline) = (Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        workload.until_asleep().await;
        // The kubelet looks at containers once a second, so the starts are spread over a second.
        let pause = Duration::from_secs(1).mul_f64(1.0 + round as f64 / ROUNDS as f64);
        tokio::time::sleep(pause).await;
        baseline.push(plain.wake().await);
        plain.sleep().await;
        tokio::time::sleep(pause).await;
        let start = Instant::now();
        workload.invoke("").await.served();
        berth.push(start.elapsed().as_secs_f64());
    }
    let (berth, baseline) = (summarize("Berth", berth), summarize("Kubernetes", baseline));
    println!("Berth takes {:.0} ms more; the aim is 300 at most.", (berth - baseline) * 1e3);
    (berth, baseline)
}

fn summarize(side: &str, mut seconds: Vec<f64>) -> f64 {
    seconds.sort_by(f64::total_cmp);
    let (mean, [least, median, most]) = (
        seconds.iter().sum::<f64>() / ROUNDS as f64,
        [0, ROUNDS / 2, ROUNDS - 1].map(|rank| seconds[rank]),
    );
    println!("{side}: mean {mean:.3} s, median {median:.3} s, from {least:.3} to {most:.3} s");
    mean
}

impl Plain {
    async fn beside(team: &Tenant, workload: &Workload) -> Self {
        let (labels, pod) = (
            json!({"app": "plain"}),
            team.object("deployments", workload).await["spec"]["template"]["spec"].take(),
        );
        let spec = json!({"replicas": 0, "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}});
        kubectl_create(&[team
            .manifest("Deployment", "plain", spec)
            .with("/apiVersion", json!("apps/v1"))])
        .await;
        Self { proxy: kubectl_proxy(kubectl_command()).await, namespace: team.namespace.clone() }
    }

    async fn scale(&self, replicas: u32) {
        let url = format!(
            "{}/apis/apps/v1/namespaces/{}/deployments/plain/scale",
            self.proxy.origin, self.namespace
        );
        let patch =
            anonymous(Method::PATCH, &url).header("content-type", "application/merge-patch+json");
        send(patch.body(json!({"spec": {"replicas": replicas}}).to_string())).await.served();
    }

    fn pods(&self) -> String {
        format!(
            "{}/api/v1/namespaces/{}/pods?labelSelector=app=plain",
            self.proxy.origin, self.namespace
        )
    }

    /// From the call that scales it up to the answer of the pod, which is called as soon as a watch shows it ready.
    async fn wake(&self) -> f64 {
        let mut watch =
            anonymous(Method::GET, &format!("{}&watch=true&resourceVersion=0", self.pods()))
                .send()
                .await
                .unwrap();
        let (start, mut unread) = (Instant::now(), Vec::new());
        self.scale(1).await;
        loop {
            let Some(end) = unread.iter().position(|byte| *byte == b'\n') else {
                unread.extend(watch.chunk().await.unwrap().unwrap());
                continue;
            };
            let event: Value =
                serde_json::from_slice(&Vec::from_iter(unread.drain(..=end))).unwrap();
            let status = &event["object"]["status"];
            if status["containerStatuses"][0]["ready"] == true {
                send(anonymous(Method::GET, &format!("http://{}:8080/", status["podIP"].text())))
                    .await
                    .served();
                return start.elapsed().as_secs_f64();
            }
        }
    }

    async fn sleep(&self) {
        self.scale(0).await;
        until(
            async || send(anonymous(Method::GET, &self.pods())).await.is(200),
            |pods| pods["items"].list().is_empty(),
        )
        .await;
    }
}
