//! What people write for Kueue, beyond the queues themselves.

use super::*;

fn object(api_version: &str, kind: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "a"}})
}

fn configuration(version: &str, field: &str, value: Value) -> Value {
    json!({"apiVersion": format!("config.kueue.x-k8s.io/{version}"), "kind": "Configuration", field: value})
}

fn refusal(given: &Value) -> Option<String> {
    apply(&base(), given.to_string()).err().map(|faults| faults.to_string())
}

#[test]
fn a_quota_too_large_to_count_is_unlimited_and_stays_so_in_an_export() {
    let limited = |units| QuotaAmount::Limited(Amount::whole(units));
    let cases = [
        ("1000000000Gi", QuotaAmount::Unlimited),
        ("9223372036854775807", QuotaAmount::Unlimited),
        ("'99999999999999999999999'", QuotaAmount::Unlimited),
        ("1e30", QuotaAmount::Unlimited),
        ("8Ei", QuotaAmount::Unlimited),
        ("9007199254740992", QuotaAmount::Unlimited),
        ("9007199254740991", limited((1 << 53) - 1)),
        ("1000000000", limited(1_000_000_000)),
    ];
    for (text, expected) in cases {
        let config = apply(&base(), BASE.replace("64Gi", text)).unwrap().config;
        let exported = apply(&base(), json!(config.export(&tenants())).to_string()).unwrap().config;
        for config in [config, exported] {
            let memory =
                quotas(&config.queue("research").unwrap().resource_groups).last().unwrap().1;
            assert_eq!(memory.nominal_quota, expected, "{text}");
        }
    }
    let budget = "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q, namespace: berth-1}, spec: {hard: {memory: 1000000000Gi}}}";
    assert_eq!(
        json!(apply(&base(), budget).unwrap().config.export(&tenants()).last())["spec"]["hard"]["memory"],
        "8388608Gi"
    );
}

#[test]
fn other_programs_kinds_are_skipped_and_misspellings_of_berths_are_refused() {
    let skipped = [
        ("monitoring.googleapis.com/v1", "PodMonitoring"),
        ("apps/v1", "Deployment"),
        ("v1", "Secret"),
        ("cluster.x-k8s.io/v1beta1", "Cluster"),
        ("serving.knative.dev/v1", "Configuration"),
        ("kueue.openshift.io/v1", "Kueue"),
        ("kueue.x-k8s.io/v1beta2", "Workload"),
    ];
    for (api_version, kind) in skipped {
        let set = DocumentSet::read(&[object(api_version, kind)]).unwrap();
        let expected = json!([{"kind": kind, "name": "a", "namespace": null, "advice": null}]);
        assert_eq!((set.documents.len(), json!(set.skipped)), (0, expected));
    }
    let refused = [
        ("kueu.x-k8s.io/v1beta2", "ClusterQueue", "apiVersion"),
        ("kueue.k8s.io/v1beta2", "Topology", "apiVersion"),
        ("v1", "Cluster", "apiVersion"),
        ("v1", "namespace", "kind"),
        ("v1", "Namespace.", "kind"),
        ("berth/v1", "Bundel", "kind"),
    ];
    for (api_version, kind, field) in refused {
        let refusal = refusal(&object(api_version, kind)).unwrap();
        assert!(refusal.contains(&format!(".{field}: ")), "{refusal}");
    }
}

#[test]
fn a_config_map_that_holds_kueues_configuration_is_pointed_out() {
    let mut map = object("v1", "ConfigMap");
    map["data"] = json!({"controller_manager_config.yaml": "kind: Configuration"});
    let advice = DocumentSet::read(&[map]).unwrap().skipped.pop().unwrap().advice.unwrap();
    assert!(advice.contains("a file of its own"), "{advice}");
}

#[test]
fn each_part_of_multi_kueue_is_refused_with_a_pointer_to_clusters() {
    let parts = [
        document("MultiKueueConfig", "a", json!({"clusters": ["b"]})),
        document("MultiKueueCluster", "b", json!({})),
        document("AdmissionCheck", "c", json!({"controllerName": "kueue.x-k8s.io/multikueue"})),
        configuration("v1beta2", "multiKueue", json!({"origin": "hub"})),
    ];
    for part in parts {
        let refusal = refusal(&part).unwrap();
        assert!(
            refusal.contains("a Cluster document") && refusal.contains("docs/clusters.md"),
            "{refusal}"
        );
    }
}

#[test]
fn a_feature_that_berth_lacks_is_accepted_only_while_it_is_off() {
    let queue = |mode| {
        document(
            "ClusterQueue",
            "q",
            json!({"concurrentAdmissionPolicy": {"migration": {"mode": mode}}}),
        )
    };
    let provisioning = |selector| {
        let spec =
            json!({"provisioningClassName": "a", "podSetUpdates": {"nodeSelector": selector}});
        document("ProvisioningRequestConfig", "p", spec)
    };
    let old = |readiness| configuration("v1beta1", "waitForPodsReady", readiness);
    let new = |field, value| configuration("v1beta2", field, value);
    let cases = [
        (queue("RetainFirstAdmission"), queue("TryPreferredFlavors")),
        (provisioning(json!([])), provisioning(json!([{"key": "a"}]))),
        (
            old(json!({"enable": false, "timeout": "5m"})),
            old(json!({"enable": true, "timeout": "5m"})),
        ),
        (
            old(json!({"blockAdmission": true})),
            new("waitForPodsReady", json!({"blockAdmission": true})),
        ),
        (
            new("waitForPodsReady", json!({"recoveryTimeout": "0s"})),
            new("waitForPodsReady", json!({"recoveryTimeout": "3m"})),
        ),
        (
            new(
                "featureGates",
                json!({"DynamicResourceAllocation": false, "TopologyAwareScheduling": true}),
            ),
            new("featureGates", json!({"DynamicResourceAllocation": true})),
        ),
        (
            new(
                "resources",
                json!({"transformations": [], "quotaCheckStrategy": "BlockUndeclared"}),
            ),
            new("resources", json!({"excludeResourcePrefixes": ["example.com"]})),
        ),
    ];
    for (off, on) in cases {
        assert_eq!(refusal(&off), None, "{off}");
        assert!(refusal(&on).unwrap().contains("is not supported"), "{on}");
    }
    assert_eq!(refusal(&new("multiKueue", json!({}))), None);
    let alone = apply(&base(), BASE.replace("cohortName: all", "cohortName: ''")).unwrap().config;
    assert_eq!(alone.queue("research").unwrap().cohort_name, None);
}

#[test]
fn durations_are_read_as_go_writes_them() {
    let half_life = |text: &str| {
        let given =
            configuration("v1beta2", "admissionFairSharing", json!({"usageHalfLifeTime": text}));
        let config = apply(&base(), given.to_string()).ok()?.config;
        Some(config.configuration()?.admission_fair_sharing()?.half_life_seconds())
    };
    let read = ["168h", "1h30m0s", "1.5h", "500ms", "0"].map(half_life);
    assert_eq!(read, [604_800.0, 5_400.0, 5_400.0, 0.5, 0.001].map(Some));
    assert_eq!(["", "5", "7d", "-1h", "87601h"].map(half_life), [None; 5]);
}

#[test]
fn a_namespace_belongs_to_the_organization_of_its_name_even_after_that_is_renamed() {
    let namespace = |name: &str| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": {"tier": "gold"}}});
    let missing = |name| {
        let set = DocumentSet::read(&[namespace(name)]).unwrap();
        set.documents[0].missing_organization(&tenants()).is_some()
    };
    assert_eq!(["new", "idle", "berth-1", "${TEAM}"].map(missing), [true, false, false, false]);
    assert!(refusal(&namespace("${TEAM}")).unwrap().contains("metadata.name: must be at most 63"));

    let config = apply(&InstallConfig::default(), namespace("idle").to_string()).unwrap().config;
    let mut renamed = tenants();
    renamed[1].name = "Now Busy".to_owned().try_into().unwrap();
    assert_eq!(json!(config.export(&renamed)), json!([namespace("Now Busy")]));
}

#[test]
fn a_missing_organization_comes_with_a_command_that_is_safe_to_paste() {
    for (name, argument) in [("lab", "lab"), ("a; reboot", "NAME")] {
        let refusal = apply(&base(), BASE.replace("berth-1", name)).unwrap_err().to_string();
        assert!(
            refusal.ends_with(&format!("berth admin organizations create {argument}")),
            "{refusal}"
        );
    }
}

#[test]
fn a_document_that_is_repeated_unchanged_counts_once() {
    let flavor = document("ResourceFlavor", "f", json!({}));
    let changes = apply(&base(), json!([flavor, flavor]).to_string()).unwrap().changes;
    let actions: Vec<_> = changes.iter().map(|(_, change)| change.action).collect();
    assert_eq!(actions, [ChangeAction::Created, ChangeAction::Unchanged]);
}
