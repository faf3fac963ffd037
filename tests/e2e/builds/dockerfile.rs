//! What Dockerfile's reference allows, and the options of a build.

use std::io::Write;

use zip::write::SimpleFileOptions;

use crate::harness::*;

/// Each step checks what the one before it did. The last prints to stderr, as the shell's trace does, because BuildKit
/// can put a line of stdout into the middle of a line of stderr.
const REFERENCE: &str = r#"# syntax=docker/dockerfile:1
# check=skip=all
ARG IMAGE=BUSYBOX-suffix OTHER="a b"
FROM --platform=$BUILDPLATFORM ${IMAGE%-suffix} AS stage-amd64
FROM absent.invalid/other AS stage-arm64
FROM absent.invalid/unused AS unused

FROM stage-${TARGETARCH} AS tools
ARG OTHER TARGETOS
RUN <<FIRST cat >/made && <<-SECOND cat >>/made
$OTHER
FIRST
	$TARGETOS
	SECOND
ONBUILD RUN touch /triggered

FROM tools
SHELL ["/bin/sh", "-euxc"]
RUN test -e /triggered -a "$(xargs </made)" = "a b linux"
RUN <<END
#!/bin/awk -f
BEGIN { print "script" >"/awk" }
END
COPY --chmod=u+x <<"END" /bin/hello
#!/bin/sh
echo $0
END
RUN test "$(hello)" = /bin/hello -a -s /awk
COPY --link --chown=70000:2 src/a.py /linked/
COPY --parents src/./deep/*.py /parents/
COPY --exclude=*.txt src /excluded/
RUN test "$(stat -c %u:%g /linked/a.py)" = 70000:2 -a -e /parents/deep/b.py -a -e /excluded/a.py -a ! -e /excluded/c.txt
COPY --from=BUSYBOX /www/index.html /copied
RUN --mount=type=bind,source=src,target=/bound,rw --mount=type=cache,target=/cache,sharing=locked \
    # a comment inside an instruction
    --mount=type=tmpfs,target=/memory --mount=from=stage-amd64,target=/stage \
    touch /bound/new /cache/x /memory/x && test -e /stage/bin/sh -a -s /copied
RUN --network=none test "$(ip -o link | wc -l)" = 1
RUN httpd -p 127.0.0.1:80 && chroot / true && test -d /sys/devices/system/cpu
ADD packed.tar.xz /unpacked/
RUN test -d /unpacked/empty
ENV VERSION=3.12.1
WORKDIR /app/${VERSION%.*}
VOLUME /data
RUN test "$PWD" = /app/3.12 && mkdir -p /data && touch /data/kept
LABEL a="b c"
EXPOSE 8080-8081/udp
STOPSIGNAL SIGQUIT
HEALTHCHECK --start-interval=1s CMD true
USER 1234
RUN test -e /data/kept -a "$(id -u)" = 1234 && echo all is well >&2
"#;

#[tokio::test]
async fn the_reference_builds_and_only_the_images_of_used_stages_are_pulled() {
    let builder = BuildInstall::new().await;
    let (_worker, client) = (builder.worker(&[]).await, &builder.install.admin);
    let dockerfile = REFERENCE.replace("BUSYBOX", &busybox());
    let files = [
        ("Dockerfile", &*dockerfile),
        ("src/a.py", ""),
        ("src/deep/b.py", ""),
        ("src/c.txt", ""),
        (".wh.odd", ""),
    ];
    let packed = client
        .terminal()
        .stdout_of("mkdir empty; tar --create --xz empty | od -An -v -tx1 | tr -d ' \n'")
        .await;
    let archive = zip_with(&files, |archive| {
        archive.start_file("packed.tar.xz", SimpleFileOptions::default()).unwrap();
        archive.write_all(&hex::decode(packed).unwrap()).unwrap();
    });
    let build = client.draft_from(&archive).await.build().await;
    build.ends("COMPLETED").await;
    assert!(build.printed().await.contains(&"all is well".into()));
}

#[tokio::test]
async fn arguments_a_target_and_secrets_reach_the_build_and_the_secret_stays_out_of_the_image() {
    let builder = BuildInstall::new().await;
    let (_worker, client) = (builder.worker(&[]).await, &builder.install.admin);
    let credential = json!({"name": "index", "credentialType": "bearer", "token": "hunter2"});
    let credential = client.post("credentials", &credential).await.is(201)["credentialId"].take();
    let dockerfile = r#"ARG BASE
        FROM $BASE AS chosen
        USER 0
        ARG GREETING
        RUN --mount=type=secret,id=token --mount=type=secret,id=token,env=TOKEN,required \
            echo "$GREETING $(tr a-z A-Z </run/secrets/token) ${#TOKEN}" >/www/made
        RUN test ! -e /run/secrets/token -a -z "$TOKEN"
        USER 1000
        FROM absent.invalid/last"#;
    let terminal = client.terminal().with("GREETING", "a, $(b) \"c\"");
    terminal.save("app/Dockerfile", dockerfile);
    let deploy = "berth deploy app --bundle tiny --wait --target chosen --build-arg BASE=$BERTH_SAMPLE_IMAGE \
                  --build-arg GREETING --build-secret token=index:token --platform linux/amd64";
    let printed = terminal.run(deploy).await;
    assert!(printed.code == 0 && !printed.err.contains("hunter2"), "{printed:#?}");
    let workload = client.get("workloads").await.is(200)["data"][0].take();
    let made = anonymous(reqwest::Method::GET, &format!("{}www/made", workload["endpoint"].text()));
    assert_eq!(send(made.bearer_auth(&client.key)).await.served(), "a, $(b) \"c\" HUNTER2 7\n");

    client.delete(&format!("credentials/{}", credential.text())).await.is(204);
    let id = workload["artifactId"].clone();
    let draft = Draft { client: client.clone(), path: format!("artifacts/{}", id.text()), id };
    assert_mentions(
        draft.build().await.ends("FAILED").await["failureReason"].text(),
        &["\"token\"", "no longer"],
    );
}
