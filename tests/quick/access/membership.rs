//! Which organization and role a token gives, and who may revoke a member's keys.

use crate::harness::*;

/// The organization's id, and whether they are its admin.
async fn membership(person: &Client) -> (String, bool) {
    let account = person.get("account/info").await.is(200);
    (account["orgId"].text().into(), account["permissions"]["ORGANIZATION_ADMIN"] == true)
}

fn choosing(organization: &str, person: &Client) -> Client {
    Client { key: format!("{organization}:{}", person.key), ..person.clone() }
}

async fn new_key(person: &Client, name: &str) -> (Client, String) {
    let issued = person.post("account/apiKeys", &json!({"name": name})).await.is(201);
    (Client { key: issued["key"].text().into(), ..person.clone() }, issued["id"].text().into())
}

#[tokio::test]
async fn a_token_that_names_several_organizations_gets_nothing_by_their_order() {
    let oidc = OidcInstall::new().await;
    let (a, b) = (oidc.install.tenant("a").await, oidc.install.tenant("b").await);
    let _unnamed = oidc.install.tenant("c").await;
    for groups in [json!(["a", "b"]), json!(["b", "a"]), json!({"b": {"id": "1"}, "a": {}})] {
        let roles = json!({"roles": ["admin", "a:admin", "c:admin"]});
        let person = oidc.person(json!({"groups": groups, "access": roles}));
        assert_mentions(&person.get("version").await.refuses(401), &[r#""a", "b""#, "NAME:TOKEN"]);
        let choices = person.get("version").await.is(401)["organizations"].take();
        assert_eq!(choices, json!([{"id": a.id, "name": "a"}, {"id": b.id, "name": "b"}]));
        assert_eq!(membership(&choosing("a", &person)).await, (a.id.clone(), true));
        assert_eq!(membership(&choosing(&b.id, &person)).await, (b.id.clone(), false));
        choosing("c", &person).get("version").await.refuses(401);
    }
    let by_path = oidc.person(json!({"groups": ["/a", "/staff/b"], "access": {"roles": "admin"}}));
    assert_eq!(membership(&by_path).await, (a.id.clone(), true));
}

#[tokio::test]
async fn no_claim_joins_the_first_admins_organization_by_its_name() {
    let oidc = OidcInstall::new().await;
    let (admin, team) = (&oidc.install.admin, oidc.install.tenant("team").await);
    let (platform, _) = membership(admin).await;
    for name in ["platform", "renamed"] {
        let path = format!("admin/organizations/{platform}");
        admin.patch(&path, &json!({"name": name})).await.is(200);
        oidc.person(json!({"groups": [name]})).get("version").await.refuses(401);
        assert_eq!(membership(&oidc.person(json!({"groups": [name, "team"]}))).await.0, team.id);
        let operator = oidc.person(json!({"groups": [name], "access": {"roles": ["operator"]}}));
        assert_eq!(membership(&operator).await.0, platform);
    }
    assert_eq!(membership(&oidc.person(json!({"groups": [platform]}))).await.0, platform);
}

#[tokio::test]
async fn with_a_map_only_the_groups_in_it_name_organizations() {
    const GROUP_ID: &str = "3f6c1b0e-52a7-4c19-9d34-7be08a1c55d2";
    let map = json!({GROUP_ID: "team", "/ops": "platform"}).to_string();
    let oidc = OidcInstall::with(&[("BERTH_OIDC_ORGANIZATION_MAP", &map)]).await;
    let (team, _other) = (oidc.install.tenant("team").await, oidc.install.tenant("other").await);
    assert_eq!(membership(&oidc.person(json!({"groups": [GROUP_ID, "other"]}))).await.0, team.id);
    oidc.person(json!({"groups": ["team"]})).get("version").await.refuses(401);
    let in_ops = oidc.person(json!({"groups": ["/ops"]}));
    assert_eq!(membership(&in_ops).await.0, membership(&oidc.install.admin).await.0);
}

#[tokio::test]
async fn a_map_gives_a_role_in_one_organization_and_the_cli_chooses_among_them() {
    let map =
        json!({"/ml": "ml", "/ml/leads": {"organization": "ml", "role": "admin"}, "/web": "web"});
    let oidc = OidcInstall::with(&[("BERTH_OIDC_ORGANIZATION_MAP", &map.to_string())]).await;
    let (ml, web) = (oidc.install.tenant("ml").await, oidc.install.tenant("web").await);
    assert_eq!(membership(&oidc.person(json!({"groups": ["/ml"]}))).await, (ml.id.clone(), false));
    let lead = oidc.person(json!({"groups": ["/ml", "/ml/leads", "/web"]}));
    assert_eq!(membership(&choosing("ml", &lead)).await, (ml.id.clone(), true));
    assert_eq!(membership(&choosing("web", &lead)).await, (web.id.clone(), false));

    let login = r#"key=$BERTH_TOKEN; unset BERTH_TOKEN; echo "$key" | berth login "$BERTH_URL""#;
    let shell = lead.terminal();
    assert_mentions(&shell.fails(3, login).await, &[r#""ml", "web""#]);
    let account =
        shell.stdout_of(&format!("{login} --organization web; berth api account/info")).await;
    assert_eq!(serde_json::from_str::<Value>(&account).unwrap()["orgName"], "web");
    let with_another_key =
        ml.client.terminal().fails(3, &format!("{login} --organization web")).await;
    assert_mentions(&with_another_key, &[r#"organization "ml""#]);
}

#[tokio::test]
async fn an_organizations_admin_revokes_its_members_keys_but_no_platform_admins() {
    let oidc = OidcInstall::new().await;
    let (team, other) = (oidc.install.tenant("team").await, oidc.install.tenant("other").await);
    let (ann, ann_id) = new_key(&oidc.person(json!({})), "laptop").await;
    let operator =
        json!({"sub": "u-2", "preferred_username": "op", "access": {"roles": ["operator"]}});
    let (operator, operator_id) = new_key(&oidc.person(operator), "root").await;

    let listed = team.client.get("organization/apiKeys").await.is(200);
    assert_eq!(listed["data"].each("username"), ["ann", "boss"]);
    assert_eq!(listed["totalCount"], 2);
    team.client.delete(&format!("organization/apiKeys/{operator_id}")).await.refuses(404);
    other.client.delete(&format!("organization/apiKeys/{ann_id}")).await.refuses(404);
    operator.get("admin/organizations").await.is(200);

    // A key that the gateway accepts gets 404 for this workload, which does not exist.
    let endpoint = "endpoints/workloads/000000000000000000000000/";
    ann.get(endpoint).await.refuses(404);
    let shell = team.client.terminal();
    assert_eq!(shell.json("berth keys list ann").await.each("id"), [ann_id.as_str()]);
    ann.terminal().fails(3, "berth keys list").await;
    shell.fails(4, "berth keys revoke op root").await;
    shell.stdout_of("berth keys revoke ann laptop").await;
    ann.get(endpoint).await.refuses(401);
    ann.get("version").await.refuses(401);
    let entry = team.client.get("auditTrail").await.is(200)["data"][0].take();
    assert_eq!((entry["actorName"].text(), entry["subjectId"].text()), ("boss", ann_id.as_str()));
}
