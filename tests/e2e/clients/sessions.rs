//! Signing in with a browser.

use crate::harness::*;

#[tokio::test]
async fn one_sign_in_serves_workloads_the_console_and_the_cli_and_no_page_can_use_anothers_session()
{
    let install = BrowserInstall::new().await;
    let run = async |name| install.team.client.run(&sample().with("/name", json!(name))).await;
    let (victim, attacker) = tokio::join!(run("victim"), run("attacker"));
    let scene =
        json!({"victim": victim.read().await["url"], "attacker": attacker.read().await["url"]});
    install.browse("sessions.js", scene).await;

    victim.invoke("echo/last").await.served();
    let log =
        until(async || victim.log_lines().await.join("\n"), |log| log.contains("/echo/last")).await;
    assert!(!log.contains("ridden"), "{log}");
}

#[tokio::test]
async fn someone_in_several_organizations_chooses_one_in_the_browser_the_console_and_the_cli() {
    let (browser, oidc) = tokio::join!(BrowserInstall::new(), OidcInstall::new());
    browser.install.tenant("<lab>").await;
    for name in ["staff", "team"] {
        oidc.install.tenant(name).await;
    }
    let Client { origin, key } = oidc.person(json!({}));
    browser.browse("choice.js", json!({"pasted": {"origin": origin, "token": key}})).await;
}
