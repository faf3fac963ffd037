//! The client's commands, as people and scripts use them.

use crate::harness::*;

fn manifest(greeting: &str, group: &str) -> String {
    format!(
        "# A comment\n---\n---\nname: web\nartifact:\n  name: web\n  spec:\n    containerGroups:\n    - containers:\n      - name: web\n        primary: true\n        port: 8080\n        \
         imageUri: {}\n        environmentVars:\n        - name: GREETING\n          value: {greeting}\nruntime:\n  containerGroups:\n  - containers: [{{name: web, resourceAllocation: {{cpu: 50m, memory: 64Mi}}}}]\n    {group}\n",
        provided("BERTH_TEST_IMAGE")
    )
}

#[tokio::test]
async fn a_workload_is_run_read_scaled_and_removed_by_its_name() {
    let install = Install::new().await;
    let (_worker, team) = (install.worker().await, install.tenant("team").await);
    let shell = team.client.terminal();
    let run = "berth run $BERTH_SAMPLE_IMAGE --bundle tiny --wait";
    let id = shell.json(run).await["id"].take();
    assert_mentions(&shell.fails(5, run).await, &["already"]);
    assert_eq!(shell.json("berth scale sample 2 --wait").await["admission"]["replicaCount"], 2);
    let described = shell.says(&format!("berth describe {}", id.text())).await;
    assert_mentions(&described, &["running", "2/2", "64Mi", "Replacement Completed"]);
    assert_eq!(shell.json("berth stop sample -w").await["status"], "stopped");
    assert_mentions(&shell.says("berth why sample").await, &["Start it."]);
    assert_mentions(
        &shell.says("berth start sample -w").await,
        &["is running", "/api/v2/endpoints/"],
    );

    let hostile = "\u{1b}[2J\nFAKE";
    team.client.patch(&format!("workloads/{}", id.text()), &json!({"name": hostile})).await.is(200);
    let listed = shell.says("berth get").await;
    assert!(listed.lines().count() == 2 && listed.contains(r"\u{1b}[2J\nFAKE"), "{listed}");
    assert_eq!(shell.json("berth get").await[0]["name"], hostile);
    shell.says(&format!("berth delete {}", id.text())).await;
    shell.fails(4, "berth describe sample").await;
}

#[tokio::test]
async fn a_jobs_lines_are_followed_once_each_and_its_failure_is_the_exit_code() {
    let install = Install::new().await;
    let (_worker, team) = (install.worker().await, install.tenant("team").await);
    let shell = team.client.terminal();
    let job = "berth run $BERTH_SAMPLE_IMAGE --job -b tiny --name";
    shell
        .says(&format!(
            "{job} count -e N=4 -- sh -c 'for i in $(seq $N); do echo $i; sleep 1; done'"
        ))
        .await;
    assert_eq!(shell.says("berth logs -f count").await, "1\n2\n3\n4\n");
    assert_eq!(shell.says("berth logs count --tail 1").await, "4\n");
    assert_mentions(
        &shell.fails(1, &format!("{job} bad --wait -- sh -c 'exit 3'")).await,
        &["is failed", "code 3"],
    );
    let huge = "berth run $BERTH_SAMPLE_IMAGE --name huge -b $(berth bundles | tail -1 | cut -d ' ' -f 1) --wait --timeout 1";
    assert_mentions(&shell.fails(7, huge).await, &["Gave up after 1 s"]);
}

#[tokio::test]
async fn apply_shows_what_changes_and_changes_only_that() {
    let install = Install::new().await;
    let (_worker, team) = (install.worker().await, install.tenant("team").await);
    let shell = team.client.terminal();
    let apply = async |text: String, options: &str| {
        shell.save("web.yaml", text);
        shell.says(&format!("berth apply -f web.yaml {options}")).await
    };
    assert_eq!(apply(manifest("hi", ""), "--dry-run").await, "Workload/web created (dry run)\n");
    assert_eq!(apply(manifest("hi", ""), "--wait").await, "Workload/web created\n");
    let powershell = format!("\u{feff}{}", manifest("hi", "").replace('\n', "\r\n"));
    shell.save(
        "wide.yaml",
        powershell.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    assert_eq!(shell.says("berth apply -f - <wide.yaml").await, "Workload/web unchanged\n");

    let scaled = apply(manifest("hi", "replicaCount: 2"), "--wait").await;
    assert_eq!(scaled, "Workload/web updated\n  runtime.containerGroups[0].replicaCount: 1 → 2\n");
    assert_mentions(
        &apply(manifest("ho", ""), "--dry-run").await,
        &[r#"environmentVars[0].value: "hi" → "ho""#],
    );
    let changed = apply(manifest("ho", ""), "--wait").await;
    assert_eq!(changed.lines().count(), 2, "{changed}");
    assert_eq!(apply(manifest("ho", "replicaCount: 2"), "").await, "Workload/web unchanged\n");
    let id = shell.json("berth get workload web").await[0]["id"].take();
    let history = team.client.get(&format!("workloads/{}/history", id.text())).await.is(200);
    assert_eq!(history["data"].each("kind"), ["replacement", "settings"]);
}

#[tokio::test]
async fn a_fault_is_told_with_its_file_its_line_and_an_exit_code() {
    let install = Install::new().await;
    let shell = install.admin.terminal();
    let flavor = "apiVersion: kueue.x-k8s.io/v1beta2\nkind: ResourceFlavor\nmetadata: {name: a}\n";
    let cases = [
        (
            manifest("8080", ""),
            "bad.yaml, line 16: artifact.spec.containerGroups[0].containers[0].environmentVars[0].value",
        ),
        (manifest("hi", "replicas: 2"), "bad.yaml, line 20: runtime.containerGroups[0].replicas"),
        (
            manifest("hi", "resourceBundles: [absent]"),
            "bad.yaml, line 20: runtime.containerGroups[0].resourceBundles[0]",
        ),
        (
            format!("{flavor}---\n{}spec:\n  cluster: far\n", flavor.replace(": a}", ": b}")),
            "bad.yaml, line 9: ResourceFlavor/b.spec.cluster",
        ),
        (format!("{flavor}---\nkind: Pod\n"), "bad.yaml, line 5"),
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
    let saved = shell.says("echo $BERTH_TOKEN | berth login $BERTH_URL/; unset BERTH_URL BERTH_TOKEN; berth get; stat -c %a .config/berth/*").await;
    assert_eq!(saved, "600\n");
    assert_mentions(
        &shell.fails(3, &format!("BERTH_TOKEN= BERTH_URL={away} berth get")).await,
        &["berth login"],
    );
    assert_eq!(
        shell
            .says("source <(berth completions bash); complete -p berth")
            .await
            .split_whitespace()
            .last(),
        Some("berth")
    );
}

#[tokio::test]
async fn a_folder_is_deployed_changed_and_deployed_again() {
    let yard = Yard::new().await;
    let (_worker, team) = (yard.worker(&[]).await, yard.install.tenant("team").await);
    let shell = team.client.terminal();
    let dockerfile = format!("FROM {}\nCOPY www /www\n", provided("BERTH_TEST_IMAGE"));
    for (name, content) in
        [("site/Dockerfile", dockerfile.as_str()), ("site/www/page", "one"), ("site/www/old", "")]
    {
        shell.save(name, content);
    }
    let id = shell.json("berth deploy site --bundle tiny --env A=1 --wait").await["id"]
        .text()
        .to_owned();
    let workload = Workload { client: team.client.clone(), path: format!("workloads/{id}"), id };
    assert_eq!(workload.invoke("www/page").await.served(), "one");

    let again = shell
        .json("cd site; printf two >www/page; rm www/old; berth deploy --env B=2 --wait")
        .await;
    assert_eq!(
        (workload.invoke("www/page").await.served(), workload.invoke("www/old").await.status),
        ("two", 404)
    );
    assert_eq!(again.pointer(&format!("{GROUP}/resourceBundles")), Some(&json!(["tiny"])));
    until(async || team.objects("pods", &workload).await.len(), |pods| *pods == 1).await;
    assert_eq!(team.shell(&workload, "echo $A$B").await, "12\n");

    assert_mentions(
        &shell.fails(1, "echo 'RUN echo oh no; exit 9' >>site/Dockerfile; berth deploy site").await,
        &["oh no", "exit code 9"],
    );
    assert_eq!(workload.read().await["artifactId"], again["artifactId"]);
    assert_mentions(&shell.fails(5, "berth deploy site/www").await, &["site/www/Dockerfile"]);
    assert_mentions(&shell.fails(5, "berth deploy site --job").await, &["is a service"]);
}

#[tokio::test]
async fn the_admins_first_page_works_as_it_is_written() {
    let install = Install::new().await;
    let (_worker, shell) = (install.worker().await, install.admin.terminal());
    let printed = shell.follow("first-teams.md").await;
    assert_mentions(
        &printed,
        &["ClusterQueue/research created", "Hello from", "trained", "BORROWED", "CPU HOURS"],
    );
    let left = shell.json("berth admin orgs list").await;
    assert_eq!((left.list().len(), left[0]["name"].text()), (2, "serving"));
    discard_namespace(left[0]["namespace"].text());

    let limits = shell
        .json("berth admin orgs limit serving --max-workloads none --max-replicas 4")
        .await["limits"]
        .take();
    assert_eq!(limits, json!({"maxConcurrentWorkloads": null, "maxWorkloadReplicas": 4}));
    assert!(!shell.says("berth admin config export | berth apply -f -").await.contains("updated"));
    assert_eq!(shell.json("berth admin clusters cordon default").await["mode"], "cordoned");
    assert_eq!(shell.json("berth admin audit --limit 1").await[0]["subjectType"], "cluster");
    shell
        .says("berth admin keys delete serving sam cli; berth admin users delete serving sam")
        .await;
    assert_eq!(shell.json("berth admin users list serving").await, json!([]));
}
