use crate::harness::*;

#[tokio::test]
async fn the_vendors_python_clients_drive_a_lifecycle() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let home = tempfile::tempdir().unwrap();
    let output = tokio::process::Command::new(provided("BERTH_TEST_PYTHON"))
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/clients/lifecycle.py"))
        .env_clear()
        .env("HOME", home.path())
        .env("DATAROBOT_ENDPOINT", format!("{}/api/v2", team.client.origin))
        .env("DATAROBOT_API_TOKEN", &team.client.key)
        .env("AUTH_RESOLUTION_STRATEGY", "config")
        .env("BERTH_TEST_IMAGE", provided("BERTH_TEST_IMAGE"))
        .output()
        .await
        .unwrap();
    assert!(
        output.status.success(),
        "{}{}",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
}
