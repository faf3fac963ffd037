//! The client's commands, as people and scripts use them.

use crate::harness::*;

#[tokio::test]
async fn a_workload_is_run_read_scaled_and_removed_by_its_name() {
    let install = Install::new().await;
    let (_worker, team) = (install.worker().await, install.tenant("team").await);
    let shell = team.client.terminal();
    let run = "berth run $BERTH_SAMPLE_IMAGE --bundle tiny --wait";
    let id = shell.json(run).await["id"].take();
    assert_mentions(&shell.fails(5, run).await, &["already"]);
    assert_eq!(shell.json("berth scale sample 2 --wait").await["admission"]["replicaCount"], 2);
    let described = shell.stdout_of(&format!("berth describe {}", id.text())).await;
    assert_mentions(&described, &["running", "2/2", "64Mi", "Replacement Completed"]);
    assert_eq!(shell.json("berth stop sample -w").await["status"], "stopped");
    assert_mentions(&shell.stdout_of("berth why sample").await, &["Start the workload."]);
    assert_mentions(
        &shell.stdout_of("berth start sample -w").await,
        &["is running", "/api/v2/endpoints/"],
    );

    let hostile = "\u{1b}[2J\nFAKE";
    team.client.patch(&format!("workloads/{}", id.text()), &json!({"name": hostile})).await.is(200);
    let listed = shell.stdout_of("berth get").await;
    assert!(listed.lines().count() == 2 && listed.contains(r"\u{1b}[2J\nFAKE"), "{listed}");
    assert_eq!(shell.json("berth get").await[0]["name"], hostile);
    shell.stdout_of(&format!("berth delete {}", id.text())).await;
    shell.fails(4, "berth describe sample").await;
}

#[tokio::test]
async fn a_jobs_lines_are_followed_once_each_and_its_failure_is_the_exit_code() {
    let install = Install::new().await;
    let (_worker, team) = (install.worker().await, install.tenant("team").await);
    let shell = team.client.terminal();
    let job = "berth run $BERTH_SAMPLE_IMAGE --job -b tiny --name";
    shell
        .stdout_of(&format!(
            "{job} count -e N=4 -- sh -c 'for i in $(seq $N); do echo $i; sleep 1; done'"
        ))
        .await;
    assert_eq!(shell.stdout_of("berth logs -f count").await, "1\n2\n3\n4\n");
    assert_eq!(shell.stdout_of("berth logs count --tail 1").await, "4\n");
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
        shell.stdout_of(&format!("berth apply -f web.yaml {options}")).await
    };
    assert_eq!(
        apply(workload_yaml("hi", ""), "--dry-run").await,
        "Workload/web created (dry run)\n"
    );
    assert_eq!(apply(workload_yaml("hi", ""), "--wait").await, "Workload/web created\n");
    let powershell = format!("\u{feff}{}", workload_yaml("hi", "").replace('\n', "\r\n"));
    shell.save(
        "wide.yaml",
        powershell.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    assert_eq!(shell.stdout_of("berth apply -f - <wide.yaml").await, "Workload/web unchanged\n");

    let scaled = apply(workload_yaml("hi", "replicaCount: 2"), "--wait").await;
    assert_eq!(scaled, "Workload/web updated\n  runtime.containerGroups[0].replicaCount: 1 → 2\n");
    assert_mentions(
        &apply(workload_yaml("ho", ""), "--dry-run").await,
        &[r#"environmentVars[0].value: "hi" → "ho""#],
    );
    let changed = apply(workload_yaml("ho", ""), "--wait").await;
    assert_eq!(changed.lines().count(), 2, "{changed}");
    assert_eq!(apply(workload_yaml("ho", "replicaCount: 2"), "").await, "Workload/web unchanged\n");
    let id = shell.json("berth get workload web").await[0]["id"].take();
    let history = team.client.get(&format!("workloads/{}/history", id.text())).await.is(200);
    assert_eq!(history["data"].each("kind"), ["replacement", "settings"]);
}

#[tokio::test]
async fn a_folder_is_deployed_changed_and_deployed_again() {
    let builder = BuildInstall::new().await;
    let (_worker, team) = (builder.worker(&[]).await, builder.install.tenant("team").await);
    let shell = team.client.terminal();
    let dockerfile = format!("FROM {}\nCOPY www /www\n", sample_image());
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
        &["oh no", "exit code: 9"],
    );
    assert_eq!(workload.read().await["artifactId"], again["artifactId"]);
    assert_mentions(&shell.fails(5, "berth deploy site/www").await, &["site/www/Dockerfile"]);
    assert_mentions(&shell.fails(5, "berth deploy site --job").await, &["is a service"]);
}

#[tokio::test]
async fn the_admins_first_page_works_as_it_is_written() {
    let install = Install::new().await;
    let (_worker, shell) = (install.worker().await, install.admin.terminal());
    let printed = shell.run_docs("first-teams.md").await;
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
    assert!(
        !shell.stdout_of("berth admin config export | berth apply -f -").await.contains("updated")
    );
    assert_eq!(shell.json("berth admin clusters cordon default").await["mode"], "cordoned");
    assert_eq!(shell.json("berth admin audit --limit 1").await[0]["subjectType"], "cluster");
    shell
        .stdout_of("berth admin keys delete serving sam cli; berth admin users delete serving sam")
        .await;
    assert_eq!(shell.json("berth admin users list serving").await, json!([]));
}

#[tokio::test]
async fn waiting_for_a_workload_that_will_not_run_is_refused() {
    let install = Install::new().await;
    let (_worker, team) = (install.worker().await, install.tenant("team").await);
    let shell = team.client.terminal();
    let job = |script| as_job(running_script(script)).with("/name", json!("train")).to_string();
    shell.save("job.json", job("true"));
    shell.stdout_of("berth apply -f job.json --wait").await;
    let again = shell.run("berth apply -f job.json --wait").await;
    assert_eq!((again.code, again.out.as_str()), (5, ""), "{again:?}");
    assert_mentions(&again.err, &["succeeded", "delete it"]);
    assert_mentions(
        &shell.stdout_of("berth apply -f job.json 2>&1").await,
        &["unchanged", "succeeded"],
    );
    shell.save("job.json", job("false"));
    assert_mentions(&shell.fails(5, "berth apply -f job.json --dry-run").await, &["is a job"]);

    shell.save("service.json", sample().to_string());
    shell.stdout_of("berth apply -f service.json; berth stop sample --wait").await;
    for command in ["berth apply -f service.json --wait", "berth scale sample 1 --wait"] {
        assert_mentions(&shell.fails(5, command).await, &["stopped", "berth start"]);
    }
}

#[tokio::test]
async fn only_ready_replicas_are_counted() {
    let install = Install::new().await;
    let (_worker, team) = (install.worker().await, install.tenant("team").await);
    let never_ready = sample_with(json!({"readinessProbe": eager_probe("/status/500")}));
    let workload =
        team.client.create(&never_ready.with(&format!("{GROUP}/replicaCount"), json!(2))).await;
    assert_eq!(workload.until_reason("NotReady").await["admission"]["replicaCount"], 2);
    for command in ["berth get", "berth describe sample"] {
        assert_mentions(&team.client.terminal().stdout_of(command).await, &[" 0/2"]);
    }
}
