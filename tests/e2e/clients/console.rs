//! The console in Chromium. Each test sets up an install, and a script in tests/console/ drives the browser.

use reqwest::Method;

use crate::harness::*;

/// Also in the scripts. It would be an element, were it ever taken for HTML.
const HOSTILE: &str = "<img src=x onerror=alert(1)>";

const STORED_WORKLOADS: u32 = 10_000;

/// An install on which `research` has work in every state, and a year's history.
struct Scene {
    research: Tenant,
    receiver: MockServer,
    _others: (Tenant, Process),
    install: Install,
}

impl Scene {
    async fn new() -> Self {
        let install = Install::with(&[("BERTH_WORKLOAD_DOMAIN", "apps.localhost")]).await;
        let gpus = Gpus::advertise(&install, 3).await;
        let research = install.tenant_owning("research", &gpus, 1).await;
        let lender = install.tenant_owning("serving", &gpus, 2).await;
        store_history(&install, &install.member(&research, "ann").await).await;
        let receiver = MockServer::new(|_, _, _| actix_web::HttpResponse::NoContent().finish());
        let (admin, client) = (&install.admin, &research.client);
        admin
            .put(
                "admin/policies/webhooks",
                &json!({"allowedAddresses": [format!("{}/hooks", receiver.origin)]}),
            )
            .await
            .is(200);
        admin.post("admin/budgets", &json!({"organizationId": research.id, "period": "year", "terms": {"gpuHours": 30_000}})).await.is(201);
        admin.patch(&research.path, &json!({"maxVolumeBytes": "10Gi"})).await.is(200);
        let worker = install.worker().await;

        let named = |name: &str, body: Value| body.with("/name", json!(name));
        let of_llama =
            |body: Value| body.with("/tags", json!([{"name": "project", "value": "llama"}]));
        let sweep = job(
            "exit $BERTH_ARRAY_INDEX",
            1,
            json!({"maxRetries": 0, "array": {"count": 2, "maxParallel": 2}}),
        );
        client.create(&named("lr-sweep", sweep)).await;
        let crash = running_script(&format!(r"printf '\033[31mred\033[0m {HOSTILE}\n'; exit 3"));
        let hostile =
            client.create(&named(HOSTILE, crash).with("/description", json!(HOSTILE))).await;
        let failing = client.create(&named("checkout-api", sample())).await;
        let model = client.run(&named("llama-chat", of_llama(on_gpus(2)))).await;
        client
            .create(&named("fine-tune", of_llama(on_gpus(2))))
            .await
            .until_waiting_for("InsufficientQuota")
            .await;
        hostile.until("errored").await;
        failing.until("running").await;
        for _ in 0..7 {
            assert_eq!(failing.invoke("status/500").await.status, 500);
        }
        let last_hour = format!(
            "INSERT INTO resource_samples SELECT '{0}', date_trunc('minute', now()) - ago * interval '1 minute', 0.05 + 0.03 * sin(ago / 5.0), 9e7 - ago * 1e5, 60 + 25 * sin(ago / 5.0)
             FROM generate_series(1, 59) AS ago;
             INSERT INTO request_statistics SELECT id, minute, proton_id, 40 + 500 * cpu, 1, 0, 9e5, 3, '{{0, 0, 0, 0, 0, 0, 0, 0, 30, 20, 5}}', minute
             FROM workloads JOIN resource_samples ON workload_id = id WHERE id = '{0}' AND gpu_percent IS NOT NULL",
            model.id
        );
        install.database.execute(&last_hour).await;
        Self { research, receiver, _others: (lender, worker), install }
    }

    async fn play(&self, script: &str) {
        let address = format!("{}/hooks", self.receiver.origin);
        let scene = json!({"adminKey": self.install.admin.key, "image": sample_image(), "allowedAddress": address});
        self.research.client.browse(script, scene).await;
    }
}

/// Copies one stopped workload many times, and gives the first copies some usage in each of the last twelve months.
async fn store_history(install: &Install, owner: &Member) {
    let original = owner.client.create(&from_artifact(&owner.client.locked_sample().await)).await;
    original.stop().await.is(202);
    let copies = format!(
        r#"CREATE TEMPORARY TABLE copies AS SELECT n, new_id() AS id, new_id() AS proton FROM generate_series(1, {STORED_WORKLOADS}) AS n;
           INSERT INTO workloads (id, organization_id, creator_id, name, description, importance, scheduling, presets, shares, proton_id, status, created_at)
           SELECT c.id, organization_id, creator_id, 'experiment-' || n, '', importance, scheduling, presets, shares, c.proton, status, now() - n * interval '1 hour'
           FROM workloads, copies c;
           INSERT INTO protons (id, workload_id, artifact_id, spec, runtime, desired, credentials, deployment, status, reason, summary)
           SELECT c.proton, c.id, artifact_id, spec, runtime, desired, credentials, 'proton-' || c.proton, status, reason, summary FROM protons, copies c;
           INSERT INTO flavor_prices VALUES ('fake', '{{"gpu": 2.5, "cpu": 0.03, "memoryGib": 0.004}}', '2000-01-01', now());
           INSERT INTO usage_records
           SELECT new_id(), c.id, o.id, o.name, w.creator_id, 'ann', 'default', NULL, '{{"nvidia.com/gpu": "fake"}}', 1, '{{"nvidia.com/gpu": 8}}',
                  now() - n * interval '30 days', now() - n * interval '30 days' + (300 - 20 * n) * interval '1 hour'
           FROM copies c JOIN workloads w USING (id) JOIN organizations o ON o.id = w.organization_id WHERE n <= 12;
           ANALYZE"#
    );
    install.database.execute(&copies).await;
    original.delete().await.is(204);
}

#[tokio::test]
async fn a_team_does_its_work_by_keyboard() {
    Scene::new().await.play("team.js").await;
}

#[tokio::test]
async fn a_workload_is_fixed_scaled_rolled_out_and_deleted_by_keyboard() {
    Scene::new().await.play("workload.js").await;
}

#[tokio::test]
async fn a_platform_admin_runs_the_install_by_keyboard() {
    Scene::new().await.play("platform.js").await;
}

#[tokio::test]
async fn conflicts_outages_and_lost_access_are_explained_and_an_edit_ships_nothing_else() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let workload = team.client.run(&sample()).await;
    let draft = format!("artifacts/{}", workload.read().await["artifactId"].text());
    let edited = sample_with(
        json!({"environmentVars": variables(&[("UNRELEASED", "1")]), "description": "UNRELEASED"}),
    );
    team.client.patch(&draft, &json!({"spec": edited["artifact"]["spec"]})).await.is(200);
    let tripwire = "ALTER TABLE protons ADD CHECK (spec::text NOT LIKE '%UNRELEASED%')";
    install.database.execute(tripwire).await;

    let scene =
        json!({"id": workload.id, "adminKey": install.admin.key, "organization": team.path});
    team.client.browse("faults.js", scene).await;
}

#[tokio::test]
async fn the_consoles_own_functions_pass_their_tests() {
    Install::new().await.admin.browse("units.js", Value::Null).await;
}

#[tokio::test]
async fn a_workloads_page_can_neither_read_nor_use_a_sign_in() {
    let install = Install::with(&[("BERTH_ROUTES_ENABLED", "true")]).await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let serve = "echo '<h1>A workload</h1>' >/tmp/index.html; exec httpd -f -p 8080 -h /tmp";
    let body = running_script(serve)
        .with(&format!("{PRIMARY}/routes"), json!([{"path": "/", "auth": "disabled"}]));
    let workload = team.client.run(&body).await;
    team.client
        .browse("isolation.js", json!({"endpoint": workload.read().await["endpoint"]}))
        .await;

    // With a host of its own for the console, pages elsewhere keep their origin.
    let apart = install.another_api(&[("BERTH_CONSOLE_HOST", "console.example")]).await;
    for (host, has_console) in [("Console.example", true), ("apps.example", false)] {
        let page = workload.seen_by(&team.client.at(&apart.origin)).invocation(Method::GET, "");
        let page =
            send(page.header("host", host).header("x-forwarded-host", "other.example")).await;
        assert_eq!(
            (page.status, page.headers.contains_key("content-security-policy")),
            (200, has_console)
        );
        let console = send(anonymous(Method::GET, &apart.origin).header("host", host)).await;
        assert_eq!(console.status == 200, has_console);
    }

    // The sandbox also keeps workloads' pages from each other, so it does not go with the console.
    let without = install.another_api(&[("BERTH_CONSOLE_ENABLED", "false")]).await;
    let page = workload.seen_by(&team.client.at(&without.origin)).invoke("").await;
    assert!(page.headers.contains_key("content-security-policy"), "{page:?}");
}
