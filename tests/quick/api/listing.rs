//! Filtering, ordering and paging.

use reqwest::Method;

use crate::harness::*;

#[tokio::test]
async fn lists_are_filtered_and_ordered() {
    let install = Install::new().await;
    let team = install.tenant("team").await;
    let ann = install.member(&team, "ann").await;
    let named = |name: &str, importance: &str| {
        sample().with("/name", json!(name)).with("/importance", json!(importance))
    };
    let b = team
        .client
        .create(&named("b 100%", "critical").with("/artifact/status", json!("locked")))
        .await;
    let c = ann.client.create(&named("C", "low").with("/description", json!("Needle"))).await;
    let a = team.client.create(&named("a", "high")).await;
    c.stop().await.is(202);
    let artifact = a.read().await["artifact"].take();

    let cases = [
        (String::new(), "aCb"),
        ("orderBy=name".into(), "abC"),
        ("orderBy=-name".into(), "Cba"),
        ("orderBy=createdAt".into(), "bCa"),
        ("orderBy=-updatedAt".into(), "Cab"),
        ("orderBy=-importance".into(), "baC"),
        ("orderBy=status".into(), "Cab"),
        ("status=stopped".into(), "C"),
        ("status=stopped&status=submitted&importance=high&importance=low".into(), "aC"),
        ("artifactStatus=locked".into(), "b"),
        ("search=nEEd".into(), "C"),
        ("search=%25".into(), "b"),
        ("search=_".into(), ""),
        ("createdBy=ann".into(), "C"),
        (format!("createdBy={}", ann.id), "C"),
        (format!("ids={}&ids={}", a.id, b.id), "ab"),
        (format!("artifactId={}", artifact["id"].text()), "a"),
        (format!("repositoryId={}", artifact["artifactRepositoryId"].text()), "a"),
        ("tagKeys=team".into(), ""),
    ];
    for (query, expected) in cases {
        let page = team.client.get(&format!("workloads/?{query}")).await.is(200);
        let initials: String =
            page["data"].each("name").iter().map(|name| &name.text()[..1]).collect();
        assert_eq!(
            (initials.as_str(), &page["totalCount"]),
            (expected, &json!(expected.len())),
            "{query}"
        );
    }
}

#[tokio::test]
async fn links_walk_a_filtered_list_in_both_directions() {
    let install = Install::new().await;
    let client = &install.admin;
    for number in 0..12 {
        client.create(&sample().with("/name", json!(format!("a&b {number:02}")))).await;
    }
    client.create(&sample()).await;
    let follow = async |link: &Value| {
        send(anonymous(Method::GET, link.text()).bearer_auth(&client.key)).await.is(200)
    };

    let first = client.get("workloads?search=a%26b&orderBy=name").await.is(200);
    assert_eq!(
        [&first["count"], &first["totalCount"], &first["previous"]],
        [&json!(10), &json!(12), &Value::Null]
    );
    let second = follow(&first["next"]).await;
    assert_eq!(second["data"].each("name"), ["a&b 10", "a&b 11"]);
    assert_eq!(second["next"], Value::Null);
    assert_eq!(follow(&second["previous"]).await, first);

    let beyond = client.get("workloads?offset=4294967295&limit=100").await.is(200);
    assert_eq!([&beyond["data"], &beyond["totalCount"]], [&json!([]), &json!(13)]);
}

#[tokio::test]
async fn a_bad_parameter_is_named() {
    let install = Install::new().await;
    let cases = [
        ("limit=0", "limit"),
        ("limit=many", "limit"),
        ("limit=1&limit=2", "limit"),
        ("offset=-1", "offset"),
        ("status=running&status=asleep", "status[1]"),
        ("orderBy=id;drop", "orderBy"),
        ("ids=1", "ids[0]"),
        ("search=%00", "search"),
        (&format!("search={}", "a".repeat(101)), "search"),
        ("colour=red", "colour"),
    ];
    for (query, path) in cases {
        install.admin.get(&format!("workloads?{query}")).await.rejects_field(path);
    }
}

#[tokio::test]
async fn a_page_of_credentials_loads_no_others() {
    let install = Install::new().await;
    for name in ["a", "b", "c"] {
        install.admin.post("credentials", &basic_credential(name)).await.is(201);
    }
    // Loading this row would fail the call.
    install.database.execute("ALTER TYPE credential_type ADD VALUE 'unknown'").await;
    install.database.execute("UPDATE credentials SET type = 'unknown' WHERE name = 'a'").await;
    let page = install.admin.get("credentials?offset=1&limit=1").await.is(200);
    assert_eq!((page["data"].each("name"), &page["totalCount"]), (vec![&json!("b")], &json!(3)));
    assert_eq!(install.admin.get("credentials").await.status, 500);
}

#[tokio::test]
async fn workloads_are_found_by_a_padded_search_by_owner_and_by_failing_requests() {
    let install = Install::new().await;
    let team = install.tenant("team").await;
    let ann = install.member(&team, "ann").await;
    let chat = ann.client.create(&sample().with("/name", json!("chat"))).await;
    let broken = team.client.create(&sample().with("/name", json!("broken"))).await;
    install.fake_requests(&chat, 1_000, 10).await;
    install.fake_requests(&broken, 10, 10).await;
    let names = async |query: &str| {
        json!(team.client.get(&format!("workloads?{query}")).await.is(200)["data"].each("name"))
    };
    assert_eq!(names("search=%20chat%20").await, json!(["chat"]));
    assert_eq!(names("failingRequests=true").await, json!(["broken"]));
    assert_eq!(names("owner=ann").await, json!(["chat"]));

    let roles = json!({"operation": "updateRoles", "roles": [{"username": "ann", "role": "OWNER", "shareRecipientType": "user"}]});
    assert!(team.client.patch(&broken.sub("sharedRoles"), &roles).await.status < 300);
    assert_eq!(names("owner=ann&orderBy=name").await, json!(["broken", "chat"]));
}
