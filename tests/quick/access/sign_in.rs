//! Bad OIDC tokens, the first admin's key, and rate limits.

use futures::future::join_all;
use jsonwebtoken::{Algorithm, EncodingKey, get_current_timestamp};

use crate::harness::*;

const SHARED_SECRET: &[u8] = b"0123456789abcdef0123456789abcdef";

#[tokio::test]
async fn a_bad_token_is_refused_with_the_cause_and_a_new_key_is_learnt() {
    let oidc = OidcInstall::new().await;
    let team = oidc.install.tenant("team").await;
    let [shared, confused] = ["shared", "first"].map(|id| {
        Signer::of(id, Algorithm::HS256, EncodingKey::from_secret(SHARED_SECRET).unwrap())
    });
    oidc.published.lock().unwrap().push(shared.published());
    let (now, next) = (get_current_timestamp(), Signer::new("next"));
    for (client, cause) in [
        (oidc.person(json!({"exp": now - 100})), "expired"),
        (oidc.person(json!({"exp": null})), "claim exp"),
        (oidc.person(json!({"nbf": now + 600})), "not valid yet"),
        (oidc.person(json!({"aud": "other"})), "another audience"),
        (oidc.person(json!({"aud": null})), "claim aud"),
        (oidc.person(json!({"iss": "https://elsewhere.example"})), "another issuer"),
        (oidc.person(json!({"sub": "a\0b"})), "claim sub"),
        (oidc.person(json!({"groups": null})), "claim groups"),
        (oidc.person(json!({"groups": null, "_claim_names": {"groups": "src1"}})), "group overage"),
        (oidc.person(json!({"groups": "nobody"})), "no organization"),
        (oidc.signed_by(&Signer::new("first"), json!({})), "signature"),
        (oidc.signed_by(&confused, json!({})), "signature"),
        (oidc.signed_by(&shared, json!({})), "does not publish"),
        (oidc.signed_by(&next, json!({})), "does not publish"),
        (Client { key: "a.b.c".into(), ..team.client.clone() }, "not a signed"),
    ] {
        assert_mentions(&client.get("version").await.refuses(401), &[cause]);
    }

    oidc.published.lock().unwrap().push(next.published());
    let rotated = oidc.signed_by(&next, json!({}));
    until(async || rotated.get("version").await, |answer| answer.status == 200).await;

    oidc.provider.stop().await;
    let unknown = oidc.signed_by(&Signer::new("third"), json!({}));
    let refusal = until(async || unknown.get("version").await, |answer| answer.status == 503).await;
    assert_mentions(&refusal.refuses(503), &["identity provider"]);
    rotated.get("version").await.is(200);
    team.client.get("version").await.is(200);
}

#[tokio::test]
async fn the_first_admins_key_is_made_once_and_stays_revoked() {
    let (database, key) = (Database::create().await, format!("berth_{}", "k".repeat(32)));
    let serve = async || {
        Process::start_berth(&mut database.command("serve", &[("BERTH_FIRST_ADMIN_KEY", &key)]))
            .await
    };
    let (first, _twin) = tokio::join!(serve(), serve());
    let admin = Client { origin: first.origin.clone(), key: key.clone() };
    let keys = admin.get("account/apiKeys").await.is(200);
    assert_eq!(keys["totalCount"], 1);
    admin.delete(&format!("account/apiKeys/{}", keys["data"][0]["id"].text())).await.is(204);
    let restarted = serve().await;
    admin.at(&restarted.origin).get("version").await.refuses(401);
}

#[tokio::test]
async fn a_key_over_its_rate_is_told_when_to_return_and_slows_no_other() {
    let install = Install::new().await;
    let team = install.tenant("team").await;
    let limited = install
        .another_api(&[("BERTH_RATE_LIMIT_PER_SECOND", "1"), ("BERTH_RATE_LIMIT_BURST", "3")])
        .await;
    let hasty = team.client.at(&limited.origin);
    let answers = join_all((0..60).map(|_| hasty.get("version"))).await;
    assert!(answers.iter().filter(|answer| answer.status == 200).count() >= 3);
    let refusal = answers.iter().find(|answer| answer.status != 200).unwrap();
    assert_mentions(&refusal.refuses(429), &["limit of 1 "]);
    install.admin.at(&limited.origin).get("version").await.is(200);

    let seconds = refusal.headers["retry-after"].to_str().unwrap().parse().unwrap();
    tokio::time::sleep(std::time::Duration::from_secs(seconds)).await;
    hasty.get("version").await.is(200);
}
