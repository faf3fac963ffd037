//! What a workload may ask of a topology.

use crate::harness::*;

#[tokio::test]
async fn a_request_that_no_topology_can_meet_is_refused_at_once() {
    let install = Install::new().await;
    let team = install.tenant("team").await;
    let create = async |topology: Value| {
        let body = sample_where("replicaCount", json!(4))
            .with("/scheduling", json!({"topology": topology}));
        team.client.post("workloads", &body).await
    };
    let refusal = create(json!({"required": RACK})).await.rejects_field("scheduling.topology");
    assert_mentions(&refusal, &["no admin has applied a Topology"]);

    let levels = json!({"levels": [{"nodeLabel": RACK}, {"nodeLabel": HOSTNAME}]});
    install.apply(&[document("Topology", "racks", levels)]).await;
    let cases = [
        (json!({"required": "row"}), "", "has no level row, only example.com/rack"),
        (json!({"required": "a b"}), ".required", "must be a node label"),
        (json!({"required": RACK, "preferred": RACK}), "", "only one of"),
        (json!({"required": HOSTNAME, "sliceLevel": RACK, "sliceSize": 2}), "", "no slice fits"),
        (
            json!({"sliceLevel": HOSTNAME, "sliceSize": 3}),
            ".sliceSize",
            "does not divide the count of 4",
        ),
        (json!({"sliceLevel": HOSTNAME, "sliceSize": 0}), ".sliceSize", "at least 1"),
        (json!({"sliceLevel": HOSTNAME}), ".sliceSize", "is required"),
        (json!({"sliceSize": 2}), ".sliceLevel", "is required"),
    ];
    for (topology, field, cause) in cases {
        assert_mentions(
            &create(topology).await.rejects_field(&format!("scheduling.topology{field}")),
            &[cause],
        );
    }
    let created =
        create(json!({"preferred": RACK, "sliceLevel": HOSTNAME, "sliceSize": 2})).await.is(201);
    assert_eq!(created["scheduling"]["topology"]["preferred"], RACK);

    install.fake_live_worker().await;
    let settings = format!("workloads/{}/settings", created["id"].text());
    let three = json!({"runtime": sample_where("replicaCount", json!(3))["runtime"]});
    team.client.patch(&settings, &three).await.rejects_field("scheduling.topology.sliceSize");
}
