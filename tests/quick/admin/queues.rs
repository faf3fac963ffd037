//! Who holds a queue's quota, and whose quota that is.

use crate::harness::*;

#[tokio::test]
async fn a_queue_shows_its_holders_what_it_lends_and_its_cohorts_total() {
    let install = Install::new().await;
    let (research, serving) =
        (install.tenant_with_l4s("research", 2).await, install.tenant_with_l4s("serving", 6).await);
    for (team, queue, name, gpus) in [
        (&research, "research", "small", 1),
        (&research, "research", "large", 4),
        (&serving, "research", "guest", 1),
    ] {
        let workload = team.client.create(&sample().with("/name", json!(name))).await;
        install.fake_holding(&workload, queue, gpus).await;
    }

    let own = research.client.get("queues/default").await.is(200);
    assert_eq!(own["holders"].each("workloadName"), ["large", "small"]);
    assert_eq!(
        own["holders"][0]["held"],
        json!({"replicas": 1, "gpus": 4, "cpu": 1.0, "memoryBytes": 1_073_741_824.0})
    );
    assert_eq!(
        (&own["quotas"][2]["borrowed"], &own["quotas"][2]["lent"]),
        (&json!(4.0), &json!(0.0))
    );
    assert_eq!(
        own["cohortTotal"]["quotas"][2],
        json!({"flavor": "l4", "resource": "nvidia.com/gpu", "nominalQuota": 8.0, "used": 6.0})
    );
    assert_eq!(serving.client.get("queues/default").await.is(200)["quotas"][2]["lent"], 4.0);
    assert_eq!(install.admin.get("queues/research").await.is(200)["holders"].list().len(), 3);
}
