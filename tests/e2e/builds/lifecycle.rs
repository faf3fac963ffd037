//! From source to a running service, and every way that a build ends.

use std::io::Write;

use zip::write::SimpleFileOptions;

use crate::harness::*;

const DOCKERFILE: &str = "spec.containerGroups[0].containers[0].imageBuildConfig.dockerfile";

fn running(script: &str) -> String {
    format!("FROM {}\nRUN {script}\n", busybox())
}

/// Until the test lets it go on.
fn pausing(name: &str) -> String {
    running(&format!("echo {name} && {{ sleep 600 || true; }}"))
}

async fn resume_build(builder: &BuildInstall, build: &Build) {
    let job = format!("job/build-{}", build.id);
    let script = r#"for each in /proc/[0-9]*; do [ "$(tr '\0' ' ' <$each/cmdline)" != "sleep 600 " ] || kill ${each#/proc/}; done; true"#;
    let command = [
        "exec",
        "--namespace",
        &builder.namespace,
        &job,
        "--container=buildkitd",
        "--",
        "sh",
        "-c",
        script,
    ];
    kubectl(&command).await;
}

#[tokio::test]
async fn source_is_built_served_changed_rebuilt_and_replaced_without_a_lost_request() {
    let builder = BuildInstall::new().await;
    let (_worker, team) = (builder.worker(&[]).await, builder.install.tenant("team").await);
    let client = &team.client;
    let dockerfile = format!(
        "\u{feff}FROM {}\r\nUSER 0\r\nCOPY . /src\r\nRUN /src/tools/shout \\\r\n  </src/link >/www/greeting\r\n",
        sample_image()
    );
    let archive = zip_with(
        &[(r"app\Dockerfile", &dockerfile), (r"app\grüße", "one"), ("__MACOSX/app/._x", "")],
        |archive| {
            archive
                .start_file("app/tools/shout", SimpleFileOptions::default().unix_permissions(0o755))
                .unwrap();
            archive.write_all(b"tr a-z A-Z").unwrap();
            archive.add_symlink("app/link", "grüße", SimpleFileOptions::default()).unwrap();
        },
    );
    let draft = client.draft_from(&archive).await;
    let lock = async || client.patch(&draft.path, &json!({"status": "locked"})).await;
    assert_mentions(
        &client.post("workloads", &from_artifact(&draft.id)).await.rejects_field("artifact"),
        &["no image yet"],
    );
    lock().await.rejects_field("status");

    let build = draft.build().await;
    let first = build.ends("COMPLETED").await;
    let container = draft.container().await;
    assert_eq!(
        (&container["imageUri"], &first["imageApplied"]),
        (&first["imageUri"], &json!(true))
    );
    assert_eq!(
        (container["build"]["artifactImageBuildId"].text(), container["build"]["status"].text()),
        (build.id.as_str(), "COMPLETED")
    );
    assert!(first["imageUri"].text().starts_with(&format!(
        "{}/berth-{}/image:{}-amd64@sha256:",
        build_prefix(),
        team.id,
        build.id
    )));
    let workload = client.run(&from_artifact(&draft.id)).await;
    assert_eq!(workload.invoke("www/greeting").await.served(), "ONE");

    assert_eq!(
        team.object("pods", &workload).await["spec"]["nodeSelector"],
        json!({"kubernetes.io/arch": "amd64"})
    );

    let load = Load::on(&[&workload]);
    let change = format!("{}/fromFile?overwrite=REPLACE", catalog_path(&first["source"]));
    let version =
        client.post_file(&change, ("a.zip", &zip_of(&[("app/grüße", "two")])), &[]).await.is(201);
    let spec = artifact_built_by(json!({"codeRef": code_ref(&version)}))["spec"].take();
    client.patch(&draft.path, &json!({"spec": spec})).await.is(200);
    assert_eq!(draft.container().await["imageUri"], first["imageUri"]);
    assert_mentions(&lock().await.rejects_field("status"), &["earlier imageBuildConfig"]);
    draft.build().await.ends("COMPLETED").await;
    assert_eq!(workload.invoke("www/greeting").await.served(), "ONE");
    let replacement =
        client.post(&workload.sub("replacement"), &json!({"artifactId": draft.id})).await.is(202);
    assert_eq!(workload.outcome_of(&replacement).await["status"], "completed");
    assert_eq!(workload.invoke("www/greeting").await.served(), "TWO");
    load.assert_nothing_was_lost().await;

    builder.until_empty().await;
    let tags = format!("http://{}/v2/team/berth-{}/source/tags/list", build_registry(), team.id);
    let read_tags = async || {
        send(anonymous(reqwest::Method::GET, &tags).basic_auth("tester", Some(PULL_PASSWORD)))
            .await
            .text
    };
    until(read_tags, |tags| tags.contains(r#""tags":null"#)).await;
    assert!(build.output().await.iter().any(|line| line.contains("] RUN /src/tools/shout")));
    assert!(client.post_empty(&workload.sub("promote")).await.status < 300);
    assert_mentions(&client.post_empty(&draft.builds()).await.refuses(422), &["locked"]);
}

#[tokio::test]
async fn a_build_is_read_as_it_runs_and_outlives_its_worker() {
    let builder = BuildInstall::new().await;
    let (worker, client) = (builder.worker(&[]).await, &builder.install.admin);
    let draft = client.draft_with(&pausing("begun")).await;
    let build = draft.build().await;
    build.until_message("] RUN echo begun").await;
    let job = builder.objects("jobs").await.remove(0);
    drop(worker);
    build.until_output_line("begun").await;
    let otel = format!(
        "otel/artifact/{}/logs/?searchKeys=external_build_id&searchValues={}&limit=1",
        draft.id.text(),
        build.id
    );
    assert!(client.get(&otel).await.is(200)["data"][0]["message"].text().ends_with(" begun"));

    // A second Job would pause again, and never end.
    resume_build(&builder, &build).await;
    let _worker = builder.worker(&[]).await;
    build.ends("COMPLETED").await;
    let pod = &job["spec"]["template"]["spec"];
    for container in pod["containers"].list() {
        assert_eq!(container["resources"]["limits"]["memory"], "512Mi");
    }
    builder.until_empty().await;
    build.until_output_line("begun").await;
    client.delete(&build.path).await.is(204);
    client.get(&build.path).await.refuses(404);
}

#[tokio::test]
async fn builds_take_turns_and_a_cancelled_one_frees_its_place() {
    let builder = BuildInstall::new().await;
    let cap = [("BERTH_MAX_CONCURRENT_BUILDS", "1")];
    let _workers = (builder.worker(&cap).await, builder.worker(&cap).await);
    let (client, other) = (&builder.install.admin, builder.install.tenant("other").await);
    let drafts = futures::future::join_all(
        ["a", "b", "c"].map(async |name| client.draft_with(&pausing(name)).await),
    )
    .await;
    let (a, b, c) = (drafts[0].build().await, drafts[1].build().await, drafts[2].build().await);
    a.until_output_line("a").await;
    let waiting =
        c.until_message("1 builds running and 1 ahead of this one; maxConcurrentBuilds is 1").await;
    assert_eq!((waiting["status"].text(), builder.objects("jobs").await.len()), ("PENDING", 1));
    other.client.draft_with(&running("true")).await.build().await.ends("COMPLETED").await;

    client.delete(&a.path).await.is(204);
    a.ends("CANCELLED").await;
    b.until_output_line("b").await;
    assert!(
        builder
            .objects("pods")
            .await
            .iter()
            .all(|pod| pod["metadata"]["labels"]["berth/build"] != a.id.as_str())
    );
    a.until_output_line("a").await;

    let newer = drafts[2].build().await;
    assert_mentions(c.ends("CANCELLED").await["message"].text(), &[&newer.id]);
    client.delete(&drafts[1].path).await.is(204);
    newer.until_output_line("c").await;
    kubectl(&["delete", "pods", "--all", "--namespace", &builder.namespace]).await;
    assert_mentions(newer.ends("FAILED").await["failureReason"].text(), &["pod was removed"]);
    builder.until_empty().await;
    assert!(drafts[0].container().await["imageUri"].is_null());
}

#[tokio::test]
async fn the_same_source_and_base_image_are_built_once() {
    let builder = BuildInstall::new().await;
    let (_worker, client) = (builder.worker(&[]).await, &builder.install.admin);
    // Each build of the base gives a new image, and the tag `moving` is pointed at it.
    let base = client.draft_with(&running("cat /proc/sys/kernel/random/uuid >/id")).await;
    let move_tag = async || {
        let image = base.build_with("noCache=true").await.ends("COMPLETED").await["imageUri"]
            .text()
            .to_owned();
        let (name, digest) = image.split_once('@').unwrap();
        let (repository, _) = name.rsplit_once(':').unwrap();
        let manifests = format!("http://{}/manifests", repository.replacen('/', "/v2/", 1));
        let call = |method, name: &str| {
            anonymous(method, &format!("{manifests}/{name}"))
                .basic_auth("pusher", Some(PUSH_PASSWORD))
        };
        let kind = "application/vnd.oci.image.manifest.v1+json";
        let manifest = send(call(reqwest::Method::GET, digest).header("accept", kind)).await.text;
        assert_eq!(
            send(call(reqwest::Method::PUT, "moving").header("content-type", kind).body(manifest))
                .await
                .status,
            201
        );
        format!("FROM {repository}:moving\nRUN cat /id\n")
    };
    let dockerfile = move_tag().await;
    let (one, two) = (client.draft_with(&dockerfile).await, client.draft_with(&dockerfile).await);
    let (first, second) = (one.build().await, two.build().await);
    let ended = [first.ends("COMPLETED").await, second.ends("COMPLETED").await];
    assert_eq!(ended[0]["imageUri"], two.container().await["imageUri"]);
    assert_eq!(ended.iter().filter(|build| build["imageReused"] == true).count(), 1);

    move_tag().await;
    let rebuilt = two.build().await.ends("COMPLETED").await;
    assert!(rebuilt["imageReused"] == false && rebuilt["imageUri"] != ended[0]["imageUri"]);
}

#[tokio::test]
async fn a_failure_says_which_step_and_what_it_wrote() {
    let builder = BuildInstall::new().await;
    let (_worker, client) = (
        builder
            .worker(&[(
                "BERTH_BUILDER_RESOURCES",
                r#"{"cpu": "20m", "cpuLimit": 1, "memory": "200Mi"}"#,
            )])
            .await,
        &builder.install.admin,
    );
    let cases = [
        (
            running("seq 100 >&2 && echo no such $((6 * 7)) >&2 && exit 3"),
            vec!["] RUN seq 100", "no such 42", "exit code: 3"],
        ),
        (
            format!("FROM {}-absent", busybox()),
            vec!["Pulling", "latest-absent", "manifest unknown"],
        ),
        (
            running("dd if=/dev/zero of=/dev/null bs=400M count=1"),
            vec!["more memory than builderResources", "RUN dd"],
        ),
    ];
    for (dockerfile, parts) in cases {
        let draft = client.draft_with(&dockerfile).await;
        let failed = draft.build().await.ends("FAILED").await;
        assert_mentions(failed["failureReason"].text(), &parts);
        assert!(failed["imageApplied"] == false && draft.container().await["imageUri"].is_null());
    }
}

#[tokio::test]
async fn a_build_that_cannot_go_on_says_why_until_its_time_is_up() {
    let builder = BuildInstall::new().await;
    let draft = builder.install.admin.draft_with(&pausing("begun")).await;
    let run_out = async || {
        builder
            .install
            .database
            .execute("UPDATE builds SET started_at = now() - interval '1 hour'")
            .await
    };
    let cases = [
        (("BERTH_BUILD_PUSH_LOGIN", "pusher:wrong"), "the registry failed"),
        (
            ("BERTH_BUILDER_NODE_SELECTOR", r#"{"pool": "absent"}"#),
            "didn't match Pod's node affinity",
        ),
        (("BERTH_BUILD_TIMEOUT_SECONDS", "1000"), "Running the Dockerfile"),
    ];
    for (setting, why) in cases {
        let (_worker, build) = (builder.worker(&[setting]).await, draft.build().await);
        build.until_message(why).await;
        run_out().await;
        let reason = build.ends("FAILED").await["failureReason"].text().to_owned();
        assert!(reason.contains("buildTimeoutSeconds") && !reason.contains("wrong"), "{reason}");
        builder.until_empty().await;
    }
}

#[tokio::test]
async fn a_dockerfile_is_generated_from_an_environment() {
    let builder = BuildInstall::new().await;
    let (_worker, admin, team) =
        (builder.worker(&[]).await, &builder.install.admin, builder.install.tenant("team").await);
    let body =
        json!({"name": "Shell", "programmingLanguage": "sh", "imageUri": "absent.invalid/old:1"});
    let id = admin.post("admin/executionEnvironments", &body).await.is(201)["id"].take();
    admin.post("admin/executionEnvironments", &body).await.refuses(409);
    let path = format!("admin/executionEnvironments/{}", id.text());
    admin.post(&format!("{path}/versions"), &json!({"imageUri": busybox()})).await.is(201);
    let listed =
        team.client.get("executionEnvironments/?limit=100").await.is(200)["data"][0].take();

    let version =
        team.client.upload(&zip_of(&[("main.sh", r#"touch new && echo "$PWD $1""#)])).await.is(201);
    let dockerfile = json!({
        "source": "generated", "entrypoint": ["sh", "main.sh", "$HOME \"é\""],
        "executionEnvironmentId": id, "executionEnvironmentVersionId": listed["latestSuccessfulVersion"]["id"],
    });
    let artifact =
        artifact_built_by(json!({"codeRef": code_ref(&version), "dockerfile": dockerfile}));
    let draft = team
        .client
        .draft(&artifact.with("/type", json!("job")).with(&format!("{BUILT}/port"), Value::Null))
        .await;
    draft.build().await.ends("COMPLETED").await;
    let job = team.client.create(&from_artifact(&draft.id)).await;
    job.until("succeeded").await;
    assert_eq!(job.log_lines().await, ["/app $HOME \"é\""]);

    admin.delete(&path).await.is(204);
    team.client
        .post_empty(&draft.builds())
        .await
        .rejects_field(&format!("{DOCKERFILE}.executionEnvironmentVersionId"));
}

#[tokio::test]
async fn a_build_is_of_what_the_artifact_says() {
    let builder = BuildInstall::new().await;
    let client = &builder.install.admin;
    let draft = client.draft_with(&format!("FROM {}", busybox())).await;
    builder.install.fake_live_worker().await;
    let outdated = draft.build().await;
    let spec = draft.container().await["imageBuildConfig"]
        .take()
        .with("/dockerfile/path", json!("Dockerfile"));
    client.patch(&draft.path, &json!({"spec": artifact_built_by(spec)["spec"]})).await.is(200);
    assert_mentions(outdated.ends("CANCELLED").await["message"].text(), &["imageBuildConfig"]);

    let _worker = builder.worker(&[]).await;
    let base = draft.build().await.ends("COMPLETED").await;
    let pinned = base["imageUri"].text();
    let dockerfile =
        format!("FROM {pinned}\nCOPY . /src\nRUN test -e /src/kept -a ! -e /src/.env\n");
    let files = [
        ("Dockerfile", dockerfile.as_str()),
        ("Dockerfile.dockerignore", ".env"),
        (".dockerignore", "kept"),
        (".env", ""),
        ("kept", ""),
    ];
    client.draft_from(&zip_of(&files)).await.build().await.ends("COMPLETED").await;
}
