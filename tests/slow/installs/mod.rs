//! Berth as users get it: from a release's package or from git, and away from the checkout.

use std::{fs, process::Command};

use crate::{harness::*, released::command_of};

/// The image with Python and Node.js looks for packages here.
const INDEX: &str = "10.200.0.1:5003";
const FLASK: &str = "Flask 3.1.2";

/// Runs the README's commands against a new install of that binary.
async fn run_the_readmes_job(binary: &str) {
    let (database, folder) = (Database::create().await, tempfile::tempdir().unwrap());
    let command = |name| {
        let mut command = command_of(binary, &database, name, &[]);
        command.current_dir(&folder);
        command
    };
    let key = output_of(&mut command("bootstrap")).trim().to_owned();
    database.clean_up_later(&required_env("BERTH_TEST_KUBECONFIG")).await;
    let api = Process::start_berth(&mut command("serve")).await;
    let _worker = Process::start_berth(&mut command("work")).await;
    let admin = Client { origin: api.origin.clone(), key };
    let tiny =
        json!({"name": "Tiny", "cpu_count": 0.05, "memory_mb": 64, "use_cases": ["workload"]});
    admin.put("admin/bundles/cpu.tiny", &tiny).await.is(200);

    let readme = fs::read_to_string(format!("{ROOT}/README.md")).unwrap();
    let (_, job) = readme.split_once("eval \"$(./dev env)\"\n").unwrap();
    let script =
        format!("berth() {{ '{binary}' \"$@\"; }}\n{}berth get", job.split_once("```").unwrap().0);
    assert_mentions(&admin.terminal().stdout_of(&script).await, &["Hello from", "running"]);
}

#[tokio::test]
async fn the_binary_from_git_runs_the_readmes_job() {
    run_the_readmes_job(&required_env("BERTH_TEST_GIT_BINARY")).await;
}

#[tokio::test]
async fn the_packaged_binary_runs_the_readmes_job() {
    let (package, folder) = (required_env("BERTH_TEST_PACKAGE"), tempfile::tempdir().unwrap());
    let unpack = format!(
        "(cd '{package}' && sha256sum --check SHA256SUMS) && tar -xf '{package}'/berth-*.tar.gz --strip-components 1"
    );
    output_of(Command::new("sh").args(["-c", &unpack]).current_dir(&folder));
    run_the_readmes_job(folder.path().join("berth").to_str().unwrap()).await;
}

async fn serve_index() -> Process {
    let (host, port) = INDEX.split_once(':').unwrap();
    let mut server = Command::new(tool("python", "python"));
    server.args([
        "-Ium",
        "http.server",
        "--bind",
        host,
        "--directory",
        &required_env("BERTH_TEST_INDEX"),
        port,
    ]);
    Process::start(&mut server, |line| line.starts_with("Serving").then(|| INDEX.into())).await
}

/// A project for each of the generated Dockerfile's installers, with its entrypoint and its answer.
async fn projects(shell: &Terminal) -> [(Vec<u8>, Value, &'static str); 3] {
    let app = ("app.py", include_str!("app.py"));
    let project = "[project]\nname = 'app'\nversion = '1'\nrequires-python = '>=3.12'\ndependencies = ['flask']\n";
    shell.save("uv/pyproject.toml", project);
    let (python, index) = (tool("python", "python"), required_env("BERTH_TEST_INDEX"));
    let lock = format!(
        "cd uv; {python} -m zipfile --extract {index}/simple/uv/*.whl .; install */scripts/uv ./locker
         ./locker lock --quiet --python {python} --index-url http://{INDEX}/simple; cat uv.lock"
    );
    let uv_lock = shell.stdout_of(&lock).await;

    let package = json!({"name": "app", "dependencies": {"is-number": "7.0.0"}});
    let installed =
        json!({"version": "7.0.0", "resolved": format!("http://{INDEX}/is-number-7.0.0.tgz")});
    let npm_lock = json!({"lockfileVersion": 3, "packages": {"": package, "node_modules/is-number": installed}});
    let server = "require('http').createServer((_, answer) => answer.end(`${require('is-number')('7')}`)).listen(8080)";
    [
        (zip_of(&[app, ("requirements.txt", "flask\r\n")]), json!(["python3", "app.py"]), FLASK),
        (
            zip_of(&[app, ("pyproject.toml", project), ("uv.lock", &uv_lock)]),
            json!(["python3", "app.py"]),
            FLASK,
        ),
        (
            zip_of(&[
                ("app.js", server),
                ("package.json", &package.to_string()),
                ("package-lock.json", &npm_lock.to_string()),
            ]),
            json!(["node", "app.js"]),
            "true",
        ),
    ]
}

#[tokio::test]
async fn the_packaged_chart_builds_and_serves_applications_with_the_images_of_both_dockerfiles() {
    let (operator, _index) = (Operator::new().await, serve_index().await);
    let (shell, image, namespace) =
        (&operator.shell, required_env("BERTH_TEST_DOCKERFILE_IMAGE"), fresh_name("berth-builds"));
    let (repository, tag) = image.rsplit_once(':').unwrap();
    let values = json!({
        "image": {"repository": repository, "tag": tag},
        "postgres": {"enabled": true},
        "builds": {
            "registry": build_prefix(), "insecure": true, "builderImage": builder_image(),
            "pushLogin": format!("pusher:{PUSH_PASSWORD}"), "pullLogin": format!("tester:{PULL_PASSWORD}"),
        },
        "settings": {
            "builderNamespace": namespace, "builderNodeSelector": {"kubernetes.io/hostname": "testbed"},
            "builderCacheStorageClass": offer_cache_volume().await,
            "builderResources": {"cpu": 0.05, "cpuLimit": 2, "memory": "128Mi", "memoryLimit": "2Gi"},
        },
        "LRS_CPU_CONTAINER_SIZES": [{"id": "tiny", "name": "Tiny", "cpu_count": 0.2, "memory_mb": 256, "use_cases": ["workload"]}],
    });
    shell.save("values.yaml", values.to_string());
    let package = required_env("BERTH_TEST_PACKAGE");
    shell.stdout_of(&format!("helm install berth '{package}'/berth-*.tgz --values images.yaml --values values.yaml --wait")).await;

    let admin = operator.admin().await;
    let _team = admin.first_organization().await;
    let environment =
        json!({"name": "Debian", "imageUri": required_env("BERTH_TEST_LANGUAGES_IMAGE")});
    let environment = admin.post("admin/executionEnvironments", &environment).await.is(201);
    for (archive, entrypoint, answer) in projects(shell).await {
        let dockerfile = json!({
            "source": "generated", "entrypoint": entrypoint,
            "executionEnvironmentId": environment["id"], "executionEnvironmentVersionId": environment["latestVersion"]["id"],
        });
        let version = admin.upload(&archive).await.is(201);
        let draft = admin
            .draft(&artifact_built_by(
                json!({"codeRef": code_ref(&version), "dockerfile": dockerfile}),
            ))
            .await;
        draft.build().await.ends("COMPLETED").await;
        let workload = admin.run(&from_artifact(&draft.id)).await;
        assert_eq!(workload.invoke("").await.served(), answer);
        admin.delete(&workload.path).await.is(204);
    }
    let elsewhere = format!(
        "kubectl --as system:serviceaccount:$(kubectl config view --minify --output 'jsonpath={{..namespace}}'):berth-workers \
         --namespace {namespace} create job elsewhere --image none --dry-run=server"
    );
    assert_mentions(&shell.fails(1, &elsewhere).await, &["builderNodeSelector"]);
    discard_namespace(&namespace);
}
