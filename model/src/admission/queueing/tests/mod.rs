mod from_kueue;

use std::time::Duration;

use serde_json::{Value, json};

use super::*;
use crate::{
    api::fault::Faults, cluster::placement::NodeGroups, decode::parse_documents,
    primitives::id::RawId,
};

const BASE: &str = "
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: y}
---
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: research}
spec:
  cohortName: all
  resourceGroups:
  - coveredResources: [cpu, memory]
    flavors:
    - name: y
      resources: [{name: cpu, nominalQuota: 1500m}, {name: memory, nominalQuota: 64Gi}]
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: default, namespace: berth-1}
spec: {clusterQueue: research}
";

fn tenants() -> Vec<OrganizationRef> {
    let tenant = |number, name: &str| OrganizationRef {
        is_bound: name == "idle",
        id: RawId::new(0, number).into(),
        name: name.to_owned().try_into().unwrap(),
        namespace: format!("berth-{number}"),
    };
    vec![tenant(1, "Team One"), tenant(2, "idle")]
}

fn apply(to: &InstallConfig, text: impl AsRef<[u8]>) -> Result<Applied, Faults> {
    to.apply(
        &DocumentSet::read(&parse_documents(text.as_ref())?)?.documents,
        &tenants(),
        &NodeGroups::default(),
    )
}

fn base() -> InstallConfig {
    apply(&InstallConfig::default(), BASE).unwrap().config
}

fn document(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

fn with_quota(quota: Value) -> Value {
    json!({"cohortName": "all", "resourceGroups": [{"coveredResources": ["cpu"], "flavors": [{"name": "y", "resources": [quota]}]}]})
}

#[test]
fn a_bad_document_is_refused_with_its_name_its_field_and_the_cause() {
    let topology = |labels: &[&str]| {
        let levels = Vec::from_iter(labels.iter().map(|label| json!({"nodeLabel": label})));
        document("Topology", "t", json!({"levels": levels}))
    };
    let queue = |spec| document("ClusterQueue", "q", spec);
    let cpu = |nominal: Value| queue(with_quota(json!({"name": "cpu", "nominalQuota": nominal})));
    let nominal = "ClusterQueue/q.spec.resourceGroups[0].flavors[0].resources[0].nominalQuota";
    let all = |mut more: Value| {
        (more["whenCanBorrow"], more["whenCanPreempt"]) =
            ("TryNextFlavor".into(), "TryNextFlavor".into());
        queue(json!({"flavorFungibility": more}))
    };
    let mut alone = with_quota(json!({"name": "cpu", "nominalQuota": 1, "borrowingLimit": 1}));
    alone["cohortName"] = Value::Null;
    let mut elsewhere = with_quota(json!({"name": "cpu", "nominalQuota": 1}));
    elsewhere["resourceGroups"][0]["flavors"][0]["name"] = "nope".into();
    let configuration = |field: &str, value| json!({"apiVersion": "config.kueue.x-k8s.io/v1beta2", "kind": "Configuration", field: value});
    let child = |name, parent| document("Cohort", name, json!({"parentName": parent}));
    let cases = [
        (cpu(json!(-1)), nominal, "not negative"),
        (cpu(json!("lots")), nominal, "must be a quantity"),
        (queue(alone), ".borrowingLimit", "needs a cohort"),
        (queue(elsewhere), ".flavors[0].name", "there is no ResourceFlavor nope"),
        (
            queue(with_quota(json!({"name": "cpu", "nominalQuota": 1, "lendingLimit": 2}))),
            ".lendingLimit",
            "more than the nominalQuota of 1",
        ),
        (
            queue(with_quota(json!({"name": "memory", "nominalQuota": 1}))),
            ".resources",
            "each covered resource: cpu",
        ),
        (
            queue(json!({"flavorFungibility": {"preference": "PreemptionOverBorrowing"}})),
            ".preference",
            "TryNextFlavor",
        ),
        (
            all(json!({"preferenceOrder": ["Borrow", "Borrow", "Preempt"]})),
            ".preferenceOrder",
            "once",
        ),
        (
            all(json!({"preference": "BorrowingOverPreemption", "preferenceOrder": []})),
            ".preferenceOrder",
            "together",
        ),
        (
            queue(json!({"preemption": {"borrowWithinCohort": {"policy": "LowerPriority"}}})),
            ".borrowWithinCohort",
            "Never",
        ),
        (
            queue(json!({"admissionChecksStrategy": {"admissionChecks": [{"name": "a"}]}})),
            ".admissionChecksStrategy.admissionChecks[0].name",
            "there is no AdmissionCheck a",
        ),
        (
            queue(json!({"admissionScope": {"admissionMode": "UsageBased"}})),
            ".admissionScope.admissionMode",
            "UsageBasedAdmissionFairSharing",
        ),
        (
            queue(
                json!({"namespaceSelector": {"matchExpressions": [{"key": "a", "operator": "In"}]}}),
            ),
            ".values",
            "In and NotIn",
        ),
        (queue(json!({"stopPolcy": "Hold"})), "ClusterQueue/q.spec.stopPolcy", "not a known field"),
        (queue(json!({"maxConcurrentWorkloads": 0})), ".maxConcurrentWorkloads", "Hold"),
        (queue(json!({"fairSharing": {"weight": "1e12"}})), ".weight", "0 to 1G"),
        (topology(&[]), "Topology/t.spec.levels", "1 to 16"),
        (topology(&["a", "a"]), "Topology/t.spec.levels[1].nodeLabel", "twice"),
        (topology(&["kubernetes.io/hostname", "a"]), "levels[0].nodeLabel", "the last level"),
        (
            json!([
                topology(&["a"]),
                document("ResourceFlavor", "f", json!({"topologyName": "t"}))
            ]),
            "ResourceFlavor/f.spec.nodeLabels",
            "is required with topologyName",
        ),
        (
            document("ResourceFlavor", "f", json!({"nodeLabels": {"a": "b"}, "topologyName": "t"})),
            "ResourceFlavor/f.spec.topologyName",
            "there is no Topology t",
        ),
        (
            document("AdmissionCheck", "a", json!({"controllerName": "example.com/approval"})),
            "AdmissionCheck/a.spec.controllerName",
            "the only controller",
        ),
        (
            document("ResourceFlavor", "f", json!({"tolerations": [{"value": "v"}]})),
            ".tolerations[0]",
            "needs a key",
        ),
        (
            document("LocalQueue", "l", json!({"clusterQueue": "research"})),
            ".namespace",
            "berth apply -n",
        ),
        (document("ClusterQeue", "a", json!({})), "documents[0].kind", "must be one of"),
        (document("Cohort", "A b", json!({})), "documents[0].metadata.name", "lowercase"),
        (
            json!([child("a", "b"), child("b", "c"), child("c", "a")]),
            "Cohort/a.spec.parentName",
            "a → b → c → a",
        ),
        (child("a", "a"), "Cohort/a.spec.parentName", "a → a"),
        (
            (0..40)
                .map(|depth| {
                    document(
                        "Cohort",
                        &format!("c{depth}"),
                        json!({"parentName": format!("c{}", depth + 1)}),
                    )
                })
                .collect(),
            ".parentName",
            "32 cohorts deep",
        ),
        (json!([child("a", "b"), child("a", "c")]), "Cohort/a", "twice"),
        (
            configuration("waitForPodsReady", json!({"blockAdmission": true})),
            ".blockAdmission",
            "not supported",
        ),
        (
            configuration(
                "fairSharing",
                json!({"preemptionStrategies": ["LessThanInitialShare", "LessThanOrEqualToFinalShare"]}),
            ),
            ".preemptionStrategies",
            "in that order",
        ),
    ];
    for (given, path, cause) in cases {
        let faults = apply(&base(), given.to_string()).unwrap_err();
        let fault = faults.iter().next().unwrap();
        assert!(
            fault.path.to_string().ends_with(path) && fault.message.contains(cause),
            "{fault} for {given}"
        );
    }
}

#[test]
fn what_kubectl_prints_of_the_older_version_means_the_same() {
    let printed = r#"
apiVersion: v1
kind: List
metadata: {resourceVersion: ""}
items:
- apiVersion: kueue.x-k8s.io/v1beta1
  kind: ClusterQueue
  metadata:
    name: research
    creationTimestamp: "2026-01-01T00:00:00Z"
    finalizers: [kueue.x-k8s.io/resource-in-use]
    managedFields: [{manager: kubectl, fieldsV1: {"f:spec": {".": {}}}}]
  spec:
    cohort: all
    namespaceSelector: {}
    flavorFungibility: {whenCanBorrow: Borrow, whenCanPreempt: TryNextFlavor}
    preemption: {borrowWithinCohort: {policy: Never}, reclaimWithinCohort: Never, withinClusterQueue: Never}
    queueingStrategy: BestEffortFIFO
    stopPolicy: None
    resourceGroups:
    - coveredResources: [cpu, memory]
      flavors:
      - name: y
        resources: [{name: cpu, nominalQuota: 1.5}, {name: memory, nominalQuota: "68719476736"}]
  status: {pendingWorkloads: 3}
"#;
    let as_powershell_saves_it: Vec<_> = format!("\u{feff}{}", printed.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for text in [printed.as_bytes(), &as_powershell_saves_it] {
        assert_eq!(apply(&base(), text).unwrap().changes[0].1.action, ChangeAction::Unchanged);
    }
}

#[test]
fn an_export_applies_to_the_same_configuration() {
    let more = json!([
        {"apiVersion": "kueue.x-k8s.io/v1beta1", "kind": "WorkloadPriorityClass", "metadata": {"name": "spot"}, "value": -5},
        {"apiVersion": "config.kueue.x-k8s.io/v1beta1", "kind": "Configuration", "webhook": {"port": 1}, "fairSharing": {"enable": true}},
        {"apiVersion": "berth/v1", "kind": "Bundle", "metadata": {"name": "Tiny 1"}, "spec": {"name": "T", "cpu_count": 1, "memory_mb": 1, "use_cases": []}},
    ]);
    let config = apply(&base(), more.to_string()).unwrap().config;
    assert_eq!(config.configuration().unwrap().fair_strategies().unwrap().len(), 2);
    let again = apply(&InstallConfig::default(), json!(config.export(&tenants())).to_string())
        .unwrap()
        .config;
    assert!(again.iter().eq(config.iter()));
}

#[test]
fn an_export_keeps_documents_with_an_organization_whose_name_is_anothers_namespace() {
    let mut tenants = tenants();
    tenants[0].name = tenants[1].namespace.clone().try_into().unwrap();
    let (config, documents) = (base(), base().export(&tenants));
    assert!(config.iter().any(|(key, _)| key.organization == Some(tenants[0].id)));
    let again =
        InstallConfig::default().apply(&documents, &tenants, &NodeGroups::default()).unwrap();
    assert!(again.config.iter().eq(config.iter()));
}

#[test]
fn a_change_names_the_fields_that_differ() {
    let changes = apply(&base(), BASE.replace("64Gi", "1Ti")).unwrap().changes;
    let actions: Vec<_> = changes.iter().map(|(_, change)| change.action).collect();
    assert_eq!(actions, [ChangeAction::Unchanged, ChangeAction::Updated, ChangeAction::Unchanged]);
    let path = "resourceGroups[0].flavors[0].resources[1].nominalQuota";
    assert_eq!(
        json!(changes[1].1.fields),
        json!([{"path": path, "before": "64Gi", "after": "1024Gi"}])
    );
}

#[test]
fn whoever_is_left_without_a_queue_is_warned_of() {
    assert_eq!(InstallConfig::default().warnings(&tenants(), false), [""; 0]);
    let config = apply(
        &base(),
        document("ClusterQueue", "q", with_quota(json!({"name": "cpu", "nominalQuota": 1})))
            .to_string(),
    )
    .unwrap()
    .config;
    assert_eq!(
        config.warnings(&tenants(), false),
        [
            r#"The organization "idle" (000000000000000000000002) has no queue, so no quota applies to it, and it gets no devices that a queue covers."#,
            "The ClusterQueue q does not cover memory, which every workload requests, so it admits none.",
        ]
    );
}

#[test]
fn aliases_cannot_blow_a_file_up() {
    let levels = (1..12)
        .map(|level| format!("a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(9)));
    let bomb = format!("a0: &a0 [x]\n{}", levels.collect::<String>());
    assert!(parse_documents(bomb.as_bytes()).unwrap_err().message.contains("is not valid YAML"));
}

#[test]
fn the_back_off_doubles_up_to_its_most_and_then_ends() {
    let requeuing: Requeuing =
        serde_json::from_value(json!({"backoffMaxSeconds": 200, "backoffLimitCount": 99})).unwrap();
    let seconds =
        [0, 1, 2, 98, 99].map(|earlier| requeuing.backoff(earlier).as_ref().map(Duration::as_secs));
    assert_eq!(seconds, [Some(60), Some(120), Some(200), Some(200), None]);
}

#[test]
fn policies_belong_to_an_organization_whose_namespace_is_berths_own() {
    let quota = |namespace: Value| json!({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "q", "namespace": namespace}, "spec": {"hard": {"pods": 1}}});
    let applied = |namespace| apply(&base(), quota(namespace).to_string());
    assert_eq!(
        applied(json!("Team One")).unwrap().changes[0].0.organization,
        Some(tenants()[0].id)
    );
    for (namespace, cause) in
        [(Value::Null, "must name an organization"), (json!("idle"), "Berth never changes")]
    {
        let refusal = applied(namespace).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn fuzzed_documents_are_refused_or_export_as_what_they_mean() {
    const OTHERS: &str = "
{apiVersion: berth/v1, kind: Bundle, metadata: {name: b}, spec: {name: B, cpu_count: 0.5, memory_mb: 64, burst_factor: 2, use_cases: [workload]}}
---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: WorkloadPriorityClass, metadata: {name: high}, value: 100}
---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: Cohort, metadata: {name: all}, spec: {parentName: top, fairSharing: {weight: 0.5}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: team, labels: {tier: gold}}}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: usual}, value: 10, globalDefault: true}
---
{apiVersion: config.kueue.x-k8s.io/v1beta2, kind: Configuration, admissionFairSharing: {usageHalfLifeTime: 1h30m, resourceWeights: {cpu: 2}}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: q, namespace: berth-1}, spec: {hard: {requests.cpu: 4, limits.memory: 8Gi, pods: 10}}}
---
{apiVersion: v1, kind: LimitRange, metadata: {name: r, namespace: berth-1}, spec: {limits: [{type: Container, max: {cpu: 2}, maxLimitRequestRatio: {cpu: 4}}]}}
";
    let name = "team".to_owned().try_into().unwrap();
    let tenants = [OrganizationRef {
        id: RawId::new(1, 1).into(),
        name,
        namespace: "berth-1".into(),
        is_bound: false,
    }];
    let read = |bytes: &[u8]| {
        let documents = DocumentSet::read(&parse_documents(bytes).ok()?).ok()?.documents;
        let applied =
            InstallConfig::default().apply(&documents, &tenants, &NodeGroups::default()).ok()?;
        Some(json!(applied.config.export(&tenants)).to_string())
    };
    berth_fuzz::fuzz(&[BASE, OTHERS], |bytes| {
        let exported = read(bytes).filter(|exported| exported != "[]");
        exported
            .inspect(|exported| assert_eq!(read(exported.as_bytes()).as_ref(), Some(exported)))
            .is_some()
    });
}

#[test]
fn an_organization_shares_quota_with_the_whole_tree_of_its_cohort() {
    let document = |kind, name, spec| json!({"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": kind, "metadata": {"name": name}, "spec": spec});
    let more = json!([
        document("Cohort", "all", json!({"parentName": "top"})),
        document("Cohort", "side", json!({"parentName": "top"})),
        document("ClusterQueue", "cousin", json!({"cohortName": "side"})),
        document("ClusterQueue", "elsewhere", json!({"cohortName": "other"})),
        document("ClusterQueue", "alone", json!({})),
    ]);
    let base = apply(&InstallConfig::default(), BASE).unwrap().config;
    let config = apply(&base, more.to_string()).unwrap().config;
    let shared = |tenant: usize| {
        let queues = config.queues_sharing_quota_with(tenants()[tenant].id);
        queues.iter().map(ToString::to_string).collect::<Vec<_>>()
    };
    assert_eq!(shared(0), ["cousin", "research"]);
    assert!(shared(1).is_empty());
}
