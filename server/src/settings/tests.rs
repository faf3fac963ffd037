use std::io::Write;

use super::*;

fn load(file: impl AsRef<[u8]>, environment: &[(&str, &str)]) -> Result<Settings, String> {
    let mut saved = tempfile::NamedTempFile::new().unwrap();
    saved.write_all(file.as_ref()).unwrap();
    let environment = [("BERTH_DATABASE_URL", "postgres://db")].iter().chain(environment);
    let environment = environment.map(|(name, value)| (name.into(), value.into())).collect();
    let outcome = Settings::read(Some(saved.path()), &Environment(environment));
    outcome.map_err(|error| error.to_string().replace(saved.path().to_str().unwrap(), "FILE"))
}

#[test]
fn the_defaults_are_the_documented_ones() {
    let Settings { api, workers, kubernetes, .. } = load("", &[]).unwrap();
    assert_eq!(
        (api.limits.max_containers_per_group, api.limits.max_credentials_per_container),
        (10, 10)
    );
    assert_eq!(api.startup_timeout_seconds, 1_800);
    assert_eq!(workers.max_concurrent_reconciles.get(), 10);
    assert_eq!((kubernetes.qps.get(), kubernetes.burst.get()), (150, 250));
}

#[test]
fn the_api_and_the_workers_get_the_same_collector_from_a_file() {
    let Settings { api, workers, .. } = load("workloadOtlpEndpoint: http://otel", &[]).unwrap();
    assert_eq!(api.otlp_endpoint.as_deref(), Some("http://otel"));
    assert_eq!(workers.otlp_endpoint, api.otlp_endpoint);
}

#[test]
fn the_environment_beats_the_file_unless_it_is_empty() {
    let file = "kubernetesClientConfigQPS: 1\nkubernetesClientConfigBurst: 2\n";
    let environment = [
        ("BERTH_KUBERNETES_CLIENT_CONFIG_QPS", "\u{feff}3\r\n"),
        ("BERTH_KUBERNETES_CLIENT_CONFIG_BURST", ""),
    ];
    let kubernetes = load(file, &environment).unwrap().kubernetes;
    assert_eq!((kubernetes.qps.get(), kubernetes.burst.get()), (3, 2));
}

#[test]
fn a_file_means_the_same_however_it_was_saved() {
    let clean = "# Limits\nmaxContainersPerGroup: 3\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let files = [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into_bytes(),
        utf16,
        b"---\nmaxContainersPerGroup: '3'\nlisten:\n".to_vec(),
        br#"{"maxContainersPerGroup": 3}"#.to_vec(),
    ];
    for file in files {
        assert_eq!(load(&file, &[]).unwrap().api.limits.max_containers_per_group, 3, "{file:?}");
    }
}

#[test]
fn a_bad_file_is_refused_with_the_line_the_key_and_the_cause() {
    let cases: [(&[u8], &str); 7] = [
        (
            b"\nmaxConcurrentReconciles: 0",
            "FILE, line 2, maxConcurrentReconciles: is 0; it must be a whole number from 1 to 1000",
        ),
        (
            b"dialMode: proxy",
            r#"FILE, line 1, dialMode: is "proxy"; it must be one of: direct, portForward"#,
        ),
        (b"log: info\nmaxContainers: 3", "FILE, line 2, maxContainers: is not a known setting"),
        (
            b"oidcOrganizationMap: {/ml: {organization: ml, role: boss}}",
            r#"role: is "boss"; it must be one of: member, admin"#,
        ),
        (
            b"nodeGroups: {labelToNodeGroupMap: {l4: pool}}",
            r#"FILE, line 1, nodeGroups: labelToNodeGroupMap.l4: names "pool", which is not in nodeGroupsByName"#,
        ),
        (b"log: info\n# caf\xe9", "FILE: line 2: is not valid UTF-8"),
        (b"log: info\nlog: warn", "line 2"),
    ];
    for (file, expected) in cases {
        let refusal = load(file, &[]).err().unwrap();
        assert!(refusal.contains(expected), "{refusal}");
    }
}

#[test]
fn a_bad_variable_is_refused_with_its_name_the_position_and_the_cause() {
    let sizes = "LRS_CPU_CONTAINER_SIZES";
    let cases = [
        ("BERTH_LISTEN", "8080", "BERTH_LISTEN: invalid socket address"),
        (
            "BERTH_STARTUP_TIMEOUT_SECONDS",
            "30m",
            r#"BERTH_STARTUP_TIMEOUT_SECONDS: is "30m"; it must be a whole number"#,
        ),
        (
            "BERTH_ENTITLEMENTS_URL",
            "ftp://accounts",
            "(BERTH_ENTITLEMENTS_URL): must start with http",
        ),
        ("BERTH_DATABASE_URL", "", "(BERTH_DATABASE_URL): is required"),
        (
            sizes,
            "[\r\n{\"id\": cpu}]",
            "LRS_CPU_CONTAINER_SIZES: [0].id: is not valid JSON: expected value at line 2 column 8",
        ),
        (
            sizes,
            r#"[{"id": "a", "name": "A", "cpu_count": 1, "use_cases": []}]"#,
            "[0].memory_mb: is required",
        ),
        (
            sizes,
            r#"[{"id": "a", "name": "A", "cpu_count": 0, "memory_mb": 1, "use_cases": []}]"#,
            "LRS_CPU_CONTAINER_SIZES: [0].cpu_count: must be more than 0",
        ),
    ];
    for (name, value, expected) in cases {
        let refusal = load("", &[(name, value)]).err().unwrap();
        assert!(refusal.contains(expected), "{refusal}");
    }
}

#[test]
fn a_refusal_never_quotes_a_password() {
    let refusal = load("databaseUrl: postgres://berth:hunter2@db\n  log: [", &[]).err().unwrap();
    assert!(refusal.contains("line") && !refusal.contains("hunter2"), "{refusal}");
}

#[test]
fn a_fuzzed_file_is_read_or_refused_with_its_place() {
    let sample = "listen: 127.0.0.1:80\nmaxBurstFactor: 1.5\nmaxSourceBytes: 1Gi\nshutdownDelaySeconds: 6\nrateLimitPerSecond: 9\n\
                  builderResources: {cpu: 1, memory: 1Gi}\nnetworkPolicyPeer: {namespace: a, cidrs: [10.0.0.0/8]}\n";
    berth_fuzz::fuzz(&[sample], |bytes| {
        load(bytes, &[])
            .inspect_err(|error| {
                assert!(error.contains("FILE") || error.contains("BERTH_"), "{error}")
            })
            .is_ok()
    });
}

#[test]
fn a_pause_may_be_a_variable_and_may_be_zero() {
    let environment = [("BERTH_DATABASE_WAIT_SECONDS", "9"), ("BERTH_SHUTDOWN_DELAY_SECONDS", "0")];
    let Settings { database_wait, shutdown_delay, .. } = load("", &environment).unwrap();
    assert_eq!([database_wait, shutdown_delay], [9, 0].map(Duration::from_secs));
}

#[test]
fn isolation_is_required_by_default_and_a_misspelt_egress_rule_opens_nothing() {
    assert!(load("", &[]).unwrap().workers.admission.requires_isolation);
    load("workloadEgress: [{to: [{ipBlock: {cidr: 10.0.0.0/8}}], ports: [{port: 443}]}]", &[])
        .unwrap();
    for file in ["workloadEgress: [{too: []}]", "buildEgress: [{to: [{}]}]", "metadataCidrs: [all]"]
    {
        let refusal = load(file, &[]).err().unwrap();
        assert!(refusal.contains(file.split(':').next().unwrap()), "{refusal}");
    }
}

#[test]
fn the_manual_names_every_key() {
    let keys = serde_aux::serde_introspection::serde_introspect::<Schema>();
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs");
    let pages = std::fs::read_dir(docs).unwrap();
    let manual: String =
        pages.filter_map(|page| std::fs::read_to_string(page.unwrap().path()).ok()).collect();
    let undocumented: Vec<_> =
        keys.iter().filter(|key| !manual.contains(&format!("`{key}`"))).collect();
    assert!(!keys.is_empty() && undocumented.is_empty(), "{undocumented:?}");
}

#[test]
fn a_structure_keeps_its_keys_and_a_variable_replaces_it_whole() {
    let file = "builderNodeSelector: {example.com/Pool: a, b: c}\nrequireQueue: yes\n\
                workloadEgress: []\nbuildEgress: [{}]\nbuilderSecurityContext: {privileged: on}";
    let workers = load(file, &[]).unwrap().workers;
    let builder = workers.builds.builder;
    assert_eq!(Vec::from_iter(builder.node_selector.keys()), ["b", "example.com/Pool"]);
    assert_eq!(builder.security_context.privileged, Some(true));
    assert!(workers.admission.requires_queue);
    assert_ne!(format!("{:?}", workers.workload_egress), format!("{:?}", builder.egress));

    let replaced = load(file, &[("BERTH_BUILDER_NODE_SELECTOR", r#"{"d": "e"}"#)]).unwrap();
    assert_eq!(Vec::from_iter(replaced.workers.builds.builder.node_selector.keys()), ["d"]);
}

#[test]
fn no_value_is_converted_into_a_different_one() {
    let cases = [
        ("entitlementsToken: 12e34", "12"),
        ("entitlementsToken: 123456", "123456"),
        ("requireQueue: 2", "must be a boolean"),
        ("maxHeldRequests: 1.5", "is 1.5"),
    ];
    for (file, text) in cases {
        let refusal = load(file, &[]).err().unwrap();
        // A secret's refusal must not quote it.
        assert_eq!(refusal.contains(text), !file.contains("Token"), "{refusal}");
    }
}
