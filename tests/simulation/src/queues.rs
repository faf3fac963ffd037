//! The install's configuration: three queues in one cohort, each with an organization of its own.
//! Every pod requests one CPU, so quota is counted in pods.

use berth_lifecycle::{ClusterContext, Context};
use berth_model::{
    admission::queueing::{
        ClusterName, DocumentKey, DocumentKind, DocumentSpec, InstallConfig, QueueName,
    },
    decode::Dialect,
    identity::Namespace,
    primitives::id::{OrganizationId, RawId},
};
use serde_json::{from_value, json};

pub struct Queue {
    pub name: &'static str,
    pub quota: u32,
    pub borrowing_limit: u32,
}

pub const QUEUES: [Queue; 3] = [
    Queue { name: "research", quota: 4, borrowing_limit: 4 },
    Queue { name: "serving", quota: 3, borrowing_limit: 2 },
    Queue { name: "batch", quota: 3, borrowing_limit: 0 },
];

/// Gives the organization that uses the queue with this index.
pub fn organization(queue: usize) -> OrganizationId {
    RawId::new(0, queue as u64).into()
}

pub fn queue_of(owner: OrganizationId) -> usize {
    (0..QUEUES.len()).find(|queue| organization(*queue) == owner).unwrap()
}

/// With `has_racks` the flavor has a topology, so Berth places every pod.
pub fn config(
    shares_fairly: bool,
    has_racks: bool,
    draining_queue: Option<usize>,
) -> InstallConfig {
    let document = |kind, organization, name: &str, spec| {
        let key = DocumentKey { kind, organization, name: name.into() };
        (key, DocumentSpec::decode(kind, &spec, Dialect::FOREIGN).unwrap())
    };
    let sharing = json!({"fairSharing": shares_fairly.then(|| json!({}))});
    let mut documents = vec![
        document(
            DocumentKind::ResourceFlavor,
            None,
            "standard",
            json!({"nodeLabels": has_racks.then(|| json!({"pool": "all"})), "topologyName": has_racks.then_some("racks")}),
        ),
        document(DocumentKind::Topology, None, "racks", json!({"levels": [{"nodeLabel": "rack"}]})),
        document(DocumentKind::Configuration, None, "default", sharing),
    ];
    for (index, Queue { name, quota, borrowing_limit }) in QUEUES.into_iter().enumerate() {
        let resources = json!([
            {"name": "cpu", "nominalQuota": quota, "borrowingLimit": borrowing_limit},
            {"name": "memory", "nominalQuota": "1Gi"},
        ]);
        let flavors = json!([{"name": "standard", "resources": resources}]);
        let queue = json!({
            "cohortName": "all",
            "namespaceSelector": {},
            "resourceGroups": [{"coveredResources": ["cpu", "memory"], "flavors": flavors}],
            "preemption": {"withinClusterQueue": "LowerPriority", "reclaimWithinCohort": "Any"},
            "stopPolicy": if draining_queue == Some(index) { "HoldAndDrain" } else { "None" },
        });
        let (owner, grant) = (Some(organization(index)), json!({"clusterQueue": name}));
        documents.push(document(DocumentKind::ClusterQueue, None, name, queue));
        documents.push(document(DocumentKind::LocalQueue, owner, QueueName::DEFAULT, grant));
    }
    documents.into_iter().collect()
}

/// All organizations share it, since nothing in the model depends on a namespace.
pub fn context() -> Context {
    let namespace =
        Namespace { organization: organization(0), name: "berth".into(), is_bound: false };
    let cluster = ClusterContext { namespace, is_unreachable: false, is_draining: false };
    Context {
        // With a limit, a service that never becomes ready is stopped in the end.
        requeuing: from_value(json!({"backoffLimitCount": 1, "backoffBaseSeconds": 10})).unwrap(),
        clusters: [(ClusterName::default(), cluster)].into(),
        ..Context::default()
    }
}
