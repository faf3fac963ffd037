//! Chromium, and an install at which it can sign in through a real OpenID Connect provider.

use std::process::Command;

use crate::harness::*;

impl Client {
    /// Runs a script of tests/console. Its screenshots are left in target/tmp/console.
    pub async fn browse(&self, script: &str, scene: Value) {
        let shell = self.terminal().in_a_clone().with("SCENE", scene);
        let shell = shell.with("SCREENSHOTS", concat!(env!("CARGO_TARGET_TMPDIR"), "/console"));
        let printed = shell.run(&format!("node tests/console/{script}")).await;
        assert_eq!(printed.code, 0, "{}{}", printed.out, printed.err);
    }
}

/// It has the settings of `./dev up`, and the gateway is a process of its own.
pub struct BrowserInstall {
    pub team: Tenant,
    pub gateway: Process,
    _others: [Process; 2],
    pub install: Install,
}

impl BrowserInstall {
    pub async fn new() -> Self {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/console/provider.js");
        let provider = Process::start(Command::new("node").arg(script), |line| {
            Some(line.strip_prefix("listening on ")?.into())
        })
        .await;
        let settings = [
            ("BERTH_WORKLOAD_DOMAIN", "apps.localhost"),
            ("BERTH_DIAL_MODE", "portForward"),
            ("BERTH_ROUTES_ENABLED", "true"),
            ("BERTH_OIDC_ISSUER", &provider.origin),
            ("BERTH_OIDC_AUDIENCE", "berth"),
            ("BERTH_OIDC_CLIENT_ID", "berth-web"),
            ("BERTH_OIDC_CLIENT_SECRET", "s3cret"),
        ];
        let install = Install::with(&settings).await;
        let gateway = install
            .gateway(&[&settings[..], &[("BERTH_PUBLIC_URL", &install.api.origin)]].concat())
            .await;
        let (team, worker) = (install.tenant("team").await, install.worker_with(&settings).await);
        Self { team, gateway, _others: [provider, worker], install }
    }

    pub fn gateway_address(&self) -> &str {
        self.gateway.origin.trim_start_matches("http://")
    }

    pub async fn browse(&self, script: &str, scene: Value) {
        self.team
            .client
            .browse(script, scene.with("/gateway", json!(self.gateway_address())))
            .await;
    }
}
