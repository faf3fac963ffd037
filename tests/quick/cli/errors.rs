//! The client's error messages and exit codes.

use crate::harness::*;

#[tokio::test]
async fn a_fault_is_told_with_its_file_its_line_and_an_exit_code() {
    let install = Install::new().await;
    let shell = install.admin.terminal();
    let flavor = "apiVersion: kueue.x-k8s.io/v1beta2\nkind: ResourceFlavor\nmetadata: {name: a}\n";
    let cases = [
        (
            workload_yaml("8080", ""),
            "bad.yaml, line 16: artifact.spec.containerGroups[0].containers[0].environmentVars[0].value",
        ),
        (
            workload_yaml("hi", "replicas: 2"),
            "bad.yaml, line 20: runtime.containerGroups[0].replicas",
        ),
        (
            workload_yaml("hi", "resourceBundles: [absent]"),
            "bad.yaml, line 20: runtime.containerGroups[0].resourceBundles[0]",
        ),
        (
            format!("{flavor}---\n{}spec:\n  cluster: far\n", flavor.replace(": a}", ": b}")),
            "bad.yaml, line 9: ResourceFlavor/b.spec.cluster",
        ),
        (format!("{flavor}---\nkind: Pod\n"), "bad.yaml, line 5"),
        (flavor.replace("kind:", "knid:"), "kind: is required"),
        (
            "apiVersion: config.kueue.x-k8s.io/v1beta2\nkind: Configuration\nmultiKueue: {origin: a}".into(),
            "bad.yaml, line 3: Configuration/default.multiKueue",
        ),
        ("a: [1\nb: 2".into(), "bad.yaml: is not valid YAML"),
        ("# nothing\n".into(), "bad.yaml: has no document"),
    ];
    for (text, part) in cases {
        shell.save("bad.yaml", text);
        assert_mentions(&shell.fails(5, "berth apply -f bad.yaml").await, &[part]);
    }
    assert_eq!(
        (install.database.count("workloads").await, install.database.count("documents").await),
        (0, 0)
    );

    let away = Relay::to_server(&install.api.origin.replace("http:", "https:")).await;
    away.cut();
    let away = away.setting.replace("https:", "http:");
    shell.fails(6, &format!("BERTH_URL={away} berth get")).await;
    shell.fails(3, "BERTH_TOKEN=wrong berth get").await;
    shell.fails(2, "berth scale web many").await;
    shell.fails(3, "echo wrong | berth login $BERTH_URL").await;
    let saved = shell.stdout_of("echo $BERTH_TOKEN | berth login $BERTH_URL/; unset BERTH_URL BERTH_TOKEN; berth get; stat -c %a .config/berth/*").await;
    assert_eq!(saved, "600\n");
    assert_mentions(
        &shell.fails(3, &format!("BERTH_TOKEN= BERTH_URL={away} berth get")).await,
        &["berth login"],
    );
    assert_eq!(
        shell
            .stdout_of("source <(berth completions bash); complete -p berth")
            .await
            .split_whitespace()
            .last(),
        Some("berth")
    );
}
