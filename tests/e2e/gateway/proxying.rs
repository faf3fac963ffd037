//! Requests through the gateway.

use std::collections::HashSet;

use reqwest::Method;

use crate::harness::*;

/// Sends what a well-behaved client would not: `rest` follows the request line and the key.
async fn raw(workload: &Workload, path: &str, rest: &str) -> String {
    let (path, rest) =
        (format!("endpoints/{}/{path}", workload.path), format!("Connection: close\r\n{rest}"));
    RawConnection::open(&workload.client, "GET", &path, &rest).await.read_through(b"").await
}

async fn requests_pass_through_unchanged(dial_mode: &str) {
    let mode = [("BERTH_DIAL_MODE", dial_mode)];
    let install = Install::with(&mode).await;
    let (team, _worker) = (install.tenant("team").await, install.worker_with(&mode).await);
    let workload = team.client.run(&sample_where("replicaCount", json!(2))).await;

    let request = workload
        .invocation(Method::PUT, "echo/a%2Fb//c/?q=%20&q=2")
        .header("x-own", "kept")
        .body("hello");
    let echo = send(request).await.served().to_owned();
    assert!(
        echo.starts_with("PUT /echo/a%2Fb//c/?q=%20&q=2 HTTP/1.1\r\n")
            && echo.ends_with("\r\n\r\nhello"),
        "{echo}"
    );
    assert_mentions(
        &echo,
        &["x-own: kept", &format!("x-forwarded-prefix: /api/v2/endpoints/{}\r\n", workload.path)],
    );
    assert!(!echo.contains(&team.client.key), "{echo}");

    let large = "0123456789".repeat(300_000);
    assert!(
        send(workload.invocation(Method::POST, "echo").body(large.clone()))
            .await
            .served()
            .ends_with(&large)
    );
    let chunked = raw(
        &workload,
        "echo",
        "Connection: x-hop\r\nX-Hop: 1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n",
    )
    .await;
    assert!(chunked.ends_with("\r\n\r\nhi") && !chunked.contains("x-hop"), "{chunked}");
    for status in [204, 304, 404, 500] {
        assert_eq!(workload.invoke(&format!("status/{status}")).await.status, status);
    }
    let head = send(workload.invocation(Method::HEAD, "status/200")).await;
    assert_eq!((head.served(), head.headers["content-length"].to_str().unwrap()), ("", "4"));
    assert_mentions(&raw(&workload, "a/%2e%2e/b", "\r\n").await, &["400 Bad Request"]);

    let greeters = async || {
        let answers = futures::future::join_all((0..20).map(|_| workload.invoke(""))).await;
        answers.iter().map(|answer| answer.served().to_owned()).collect::<HashSet<_>>()
    };
    until(greeters, |greeters| greeters.len() == 2).await;
    team.client.get(&format!("endpoints/{}", workload.path)).await.served();
}

#[tokio::test]
async fn requests_pass_to_pod_addresses() {
    requests_pass_through_unchanged("direct").await;
}

#[tokio::test]
async fn requests_pass_through_port_forwards() {
    requests_pass_through_unchanged("portForward").await;
}

#[tokio::test]
async fn every_gateway_has_forgotten_a_key_or_a_route_when_the_call_that_ends_it_returns() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let other = install.another_api(&[]).await;
    let (ann, bob) = (install.member(&team, "ann").await, install.member(&team, "bob").await);
    let workload = team.client.run(&sample()).await;
    let [for_ann, for_bob, for_boss] = [&ann.client, &bob.client, &team.client]
        .map(|client| workload.seen_by(&client.at(&other.origin)));
    for known in [&for_ann, &for_bob, &for_boss] {
        known.invoke("").await.served();
    }

    install.admin.delete(&format!("admin/users/{}/apiKeys/{}", ann.id, ann.key_id)).await.is(204);
    for_ann.invoke("").await.refuses(401);
    install.admin.delete(&format!("admin/users/{}", bob.id)).await.is(204);
    for_bob.invoke("").await.refuses(401);
    workload.stop().await.is(202);
    for_boss.invoke("").await.refuses(503);
}

#[tokio::test]
async fn a_listener_on_the_ipv6_wildcard_serves_both_families_and_names_each_client_plainly() {
    let install = Install::new().await;
    let (team, _worker) = (install.tenant("team").await, install.worker().await);
    let workload = team.client.run(&sample()).await;
    let mut command = install.database.command("gateway", &[("BERTH_GATEWAY_LISTEN", "[::]:0")]);
    let port = |line: &str| Some(line.split_once("[::]:")?.1.split_once('"')?.0.to_owned());
    let gateway = Process::start(&mut command, port).await;
    for (host, client) in [("127.0.0.1", "127.0.0.1"), ("[::1]", "::1")] {
        let origin = gateway.origin.replace("http://", &format!("http://{host}:"));
        let through = Client { origin, ..team.client.clone() };
        let echo = format!("endpoints/workloads/{}/echo", workload.id);
        let answer = until(async || through.get(&echo).await, |answer| answer.status == 200).await;
        assert_mentions(&answer.text, &[&format!("x-forwarded-for: {client}\r\n")]);
    }
}
