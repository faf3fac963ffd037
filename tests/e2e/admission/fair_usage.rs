//! Admission fair sharing, from the usage records to the order of admission.

use crate::harness::*;

#[tokio::test]
async fn a_local_queue_that_has_used_the_gpu_waits_behind_one_that_has_not() {
    let install = Install::new().await;
    let (gpus, _worker) = (Gpus::advertise(&install, 1).await, install.worker().await);
    let team = install.tenant("team").await;
    let queue = |stop_policy: &str| {
        gpus.queue("shared", 1)
            .with(
                "/spec/admissionScope",
                json!({"admissionMode": "UsageBasedAdmissionFairSharing"}),
            )
            .with(
                "/spec/namespaceSelector",
                json!({"matchLabels": {"kubernetes.io/metadata.name": "team"}}),
            )
            .with("/spec/stopPolicy", json!(stop_policy))
    };
    let settings = json!({
        "apiVersion": "config.kueue.x-k8s.io/v1beta2", "kind": "Configuration",
        "admissionFairSharing": {"usageHalfLifeTime": "1h", "usageSamplingInterval": "1s"},
    });
    install
        .apply(&[settings, queue("None"), grant(&team, "a", "shared"), grant(&team, "b", "shared")])
        .await;
    let through = |name: &str| on_gpus(1).with("/scheduling", json!({"queue": name}));

    // The queue is held until `b` has given the GPU back, so that only its past usage can count against it.
    let earlier = team.client.run(&through("b")).await;
    install.apply(&[queue("Hold")]).await;
    earlier.stop().await.is(202);
    earlier.until("stopped").await;
    let (older, newer) =
        (team.client.create(&through("b")).await, team.client.create(&through("a")).await);
    until(async || older.read().await, |workload| workload["admission"]["position"] == 2).await;
    let positions = team.client.get("queues/shared").await.is(200)["positions"].take();
    assert_eq!(json!(positions.each("workloadId")), json!([newer.id, older.id]));

    install.apply(&[queue("None")]).await;
    newer.until("running").await;
    older.until_waiting_for("InsufficientQuota").await;
}
