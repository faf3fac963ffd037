//! `berth doctor`, and the private CA that it asks for.

use std::sync::{Arc, OnceLock};

use actix_web::HttpResponse;

use crate::harness::*;

/// The lines of one part of the report.
fn section<'a>(report: &'a Printed, title: &str) -> &'a str {
    let found = report.out.split("\n\n").find(|section| section.starts_with(title));
    found.unwrap_or_else(|| panic!("no {title} in {report:#?}"))
}

#[tokio::test]
async fn each_fault_is_named_with_what_to_change() {
    let empty = Database::create().await;
    assert_mentions(section(&empty.doctor(&[]).await, "Postgres"), &["berth migrate"]);
    assert_eq!(empty.count("pg_stat_user_tables").await, 0);

    let install = Install::new().await;
    let report = install.database.doctor(&[]).await;
    assert_eq!(report.code, 1);
    assert_mentions(section(&report, "Postgres"), &["PROBLEM  No worker"]);
    let (_worker, team) = (install.worker().await, install.tenant("team").await);
    let far = install.register("far", &NODELESS, &team).await;
    let report = install.database.doctor(&[]).await;
    assert_eq!(report.code, 0, "{report:#?}");
    assert_mentions(
        section(&report, "Cluster far"),
        &["warning  Its credential expires", "is confined", "metrics-server"],
    );

    let (api, admin) = (kubeconfig_for("api"), required_env("BERTH_TEST_KUBECONFIG"));
    let (registry, push) = (build_prefix(), format!("pusher:{PUSH_PASSWORD}"));
    let usual = [
        ("BERTH_BUILD_REGISTRY", &*registry),
        ("BERTH_BUILD_REGISTRY_INSECURE", "true"),
        ("BERTH_BUILD_PUSH_LOGIN", &push),
        ("BERTH_BUILDER_IMAGE", "builder"),
    ];
    let (read_only, nowhere) =
        (required_env("BERTH_TEST_PRIVATE_REGISTRY"), Relay::to_postgres(&install.database).await);
    nowhere.cut();
    let cases = [
        (("BERTH_DATABASE_URL", &*nowhere.setting), "Postgres", "Check databaseUrl", 1),
        (
            ("BERTH_DATABASE_MAX_CONNECTIONS", "9000"),
            "Postgres",
            "database.maxConnections to 500",
            0,
        ),
        (
            ("BERTH_ENCRYPTION_KEYS", &"b".repeat(64)),
            "Postgres",
            "cannot decrypt 1 stored secret",
            1,
        ),
        (
            ("BERTH_KUBECONFIG", api.to_str().unwrap()),
            "Cluster default",
            "create deployments.apps",
            1,
        ),
        (("BERTH_KUBECONFIG", &admin), "Cluster default", "may get secrets", 0),
        (("BERTH_BUILD_PUSH_LOGIN", "pusher:hunter2"), "Build", "Set buildPushLogin", 1),
        (("BERTH_BUILD_PULL_LOGIN", "tester:hunter2"), "Build", "pull login cannot read", 1),
        (("BERTH_BUILD_PULL_LOGIN", &push), "Build", "can push too", 0),
        (("BERTH_BUILD_REGISTRY", &read_only), "Build", "cannot delete: 405", 1),
        (("BERTH_BUILDER_IMAGE", ""), "Build", "no builderImage", 1),
        (("BERTH_BUILD_REGISTRY_INSECURE", "false"), "Build", "set buildRegistryInsecure", 1),
    ];
    for (setting, title, expected, code) in cases {
        let report = install.database.doctor(&[&usual[..], &[setting]].concat()).await;
        assert_mentions(section(&report, title), &[expected]);
        assert_eq!(report.code, code, "{report:#?}");
        assert!(![&*report.out, &report.err].concat().contains("hunter2"));
    }
    far.relay.cut();
    assert_mentions(
        section(&install.database.doctor(&[]).await, "Cluster far"),
        &["PROBLEM", "kubeconfig"],
    );
}

#[tokio::test]
async fn a_private_ca_is_asked_for_and_then_trusted_for_every_server() {
    let (ca, minio, issuer) =
        (PrivateCa::new(), Minio::start().await, Arc::new(OnceLock::<String>::new()));
    let (known, key) = (Arc::clone(&issuer), Signer::new("first").published());
    let provider = MockServer::new(move |_, _, _| {
        let issuer = known.get().unwrap();
        HttpResponse::Ok().json(json!({"issuer": issuer, "jwks_uri": issuer, "keys": [key]}))
    });
    let provider = ca.in_front_of(&provider.origin.replace("http://", "")).await;
    let database = Database::migrated().await;
    let url = ca.in_front_of_postgres(&database).await;
    let registry = ca.in_front_of(&required_env("BERTH_TEST_BUILD_REGISTRY")).await;
    let endpoint = format!("https://{}", ca.in_front_of(&minio.address).await);
    let (push, directories) = (format!("pusher:{PUSH_PASSWORD}"), ca.directories());
    let mut settings = vec![
        ("BERTH_DATABASE_URL", &*url),
        ("BERTH_OIDC_ISSUER", issuer.get_or_init(|| format!("https://{provider}"))),
        ("BERTH_OIDC_AUDIENCE", "berth"),
        ("BERTH_BUILD_REGISTRY", &registry),
        ("BERTH_BUILD_PUSH_LOGIN", &push),
        ("BERTH_BUILDER_IMAGE", "builder"),
        ("AWS_ENDPOINT", &endpoint),
    ];
    settings.extend(Minio::SETTINGS);

    let report = database.doctor(&settings).await;
    for title in ["Postgres", "Build registry", "Identity provider", "Object store"] {
        assert_mentions(section(&report, title), &["PROBLEM", "privateCa"]);
    }
    settings.push(("SSL_CERT_DIR", &directories));
    let install = Install::on(database, &settings).await;
    let _worker = install.worker_with(&settings).await;
    let report = install.database.doctor(&settings).await;
    assert_eq!(report.code, 0, "{report:#?}");
    assert_mentions(&report.out, &["certificate is trusted", "signing keys", "delete objects"]);
}
